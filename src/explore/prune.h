/* Takes from a machine what a set of programs never used. */
#ifndef EXPLORE_PRUNE_H
#define EXPLORE_PRUNE_H
#include "explore/study.h"

/* The study has begun on `base`. The result can still run any C, and the programs were run on it again, with
 * the same output. A note says what that did to their cycles and to the area. */
bool prune_machine(Arena *arena, const Study *study, const Adf *base, Adf *result, Diagnostics *diagnostics);
#endif
