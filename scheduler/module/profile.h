/* Measured branch odds. Each conditional jump carries an annotation that names its branch and says which way
 * it leads; `ttasim --profile-out` counts how often the moves with each annotation ran and were squashed.
 *
 * The name holds for one version of a function. Where the branch comes from one in the source, " from TAKEN
 * else OTHER" follows, with the names of its edges there, or "-"; those hold however it is inlined or
 * unrolled. */
#ifndef SCHEDULER_MODULE_PROFILE_H
#define SCHEDULER_MODULE_PROFILE_H
#include "cfg/cfg.h"
#include "program/program.h"

typedef struct Profile Profile;

/* Returns NULL after an error. */
const Profile *profile_load(Arena *arena, const char *path, Diagnostics *diagnostics);
/* How often all copies of an edge of the source were followed; negative if the profile does not have it. */
double profile_source_count(const Profile *profile, const char *edge);
/* How often the function was called; 0 if the profile does not have it. */
double profile_entries(const Profile *profile, const char *function);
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
