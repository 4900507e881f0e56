/* Follows the calls of a run from its transfers alone, so that it also sees tail calls, and calls on machines
 * that only jump. */
#ifndef SIM_TRACE_CALLS_H
#define SIM_TRACE_CALLS_H
#include "sim/code_map.h"
#include "sim/simulator.h"

/* All calls from one instruction to one function. */
typedef struct {
    uint32_t site, target;
    uint64_t count, cycles; /* `cycles`: within those that have returned */
} CallArc;

typedef struct {
    uint32_t arc;
    uint64_t first_cycle;
} OpenCall;

typedef struct {
    Arena *arena;
    const Program *program;
    CodeMap map;
    uint32_t *functions; /* by address: the position in `map.functions` */
    ARRAY(CallArc) arcs;
    Map arc_ids;
    ARRAY(OpenCall) stack; /* the outermost first */
} Calls;

Calls *calls_create(Arena *arena, const Program *program);
void calls_follow(Calls *calls, Transfer transfer);
#endif
