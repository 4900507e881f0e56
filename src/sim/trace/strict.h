/* Watches a run for what the simulator defines but hardware would get wrong in silence. Unlike the checker of
 * src/program, it knows the guards' values and the addresses, but sees only the paths that are taken. */
#ifndef SIM_TRACE_STRICT_H
#define SIM_TRACE_STRICT_H
#include "sim/inspect.h"

typedef struct Strict Strict;

/* The simulator is to be observed, and to check every pipeline. */
Strict *strict_create(Arena *arena, const Program *program);
/* Call it before each cycle. Returns NULL, or the rule that the cycle would break. */
const char *strict_check(Strict *strict, const Simulator *simulator, const Cycle *cycle);
/* The next check reports what is wrong with a transfer. */
void strict_follow(Strict *strict, Transfer transfer);
#endif
