/* How much of a run goes into operations that the machine lacks. */
#ifndef PROGRAM_EMULATION_H
#define PROGRAM_EMULATION_H
#include "program/program.h"

/* On a move, the name of the operation that it helps to emulate: that of a base operation, or words such as
 * "wide mul". The compiler adds it only on request. */
enum { ANNOTATION_EMULATION = 0x7A0010 };

typedef struct {
    const char *operation;
    double cycles;
} Emulation;
typedef ARRAY(Emulation) EmulationArray; /* the most cycles first */

/* Until the moves are made, such code is known by its place, which every pass carries along. A place that has
 * a mark keeps it. */
Place emulation_mark(Arena *arena, Place place, const char *operation);
/* Returns the operation, or NULL if there is no mark. */
const char *emulation_unmark(Arena *arena, Place *place);

/* NULL if it is none. */
const char *move_emulated_operation(const Move *move);
/* Of the instructions from `first` up to `end`, each as often as `runs` says by address. A cycle is shared
 * among the operations that start in it. One in which none starts counts as the cycle before it. */
EmulationArray emulation_count(Arena *arena, const Program *program, uint32_t first, uint32_t end,
                               const uint64_t *runs);
void emulation_add(Arena *arena, EmulationArray *all, Emulation more);
/* The base operations that would do it on that machine, separated by commas; or NULL if there are none. */
const char *emulation_remedy(const Machine *machine, const char *operation);
#endif
