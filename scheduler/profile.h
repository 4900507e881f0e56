/* Measured branch odds. Each conditional jump carries an annotation that names its branch and says which way
 * it leads; `ttasim --profile-out` counts how often the moves with each annotation ran and were squashed. */
#ifndef SCHEDULER_PROFILE_H
#define SCHEDULER_PROFILE_H
#include "cfg/cfg.h"
#include "program/program.h"

typedef struct Profile Profile;

/* Returns NULL after an error. */
const Profile *profile_load(Arena *arena, const char *path, Diagnostics *diagnostics);
/* Sets the probabilities of a graph fresh from the builder, and returns for how many branches. `profile` may
 * be NULL. */
uint32_t profile_apply(const Profile *profile, Cfg *cfg);
/* For a jump that follows the edge `successor` of the branch with that site. */
Annotation profile_annotation(Arena *arena, const MachineFunction *function, uint32_t site,
                              uint32_t successor);

/* A site is twice the branch's number, plus one once its two edges have traded places. */
static inline uint32_t site_flipped(uint32_t site)
{
    return site ? site ^ 1 : 0;
}
#endif
