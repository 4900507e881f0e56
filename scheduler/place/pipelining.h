/* Modulo scheduling: iterations of a one-node loop start a fixed interval apart, and overlap. */
#ifndef SCHEDULER_PLACE_PIPELINING_H
#define SCHEDULER_PLACE_PIPELINING_H
#include "scheduler/graph/graph.h"
#include "scheduler/region/schedule.h"

/* The least intervals that the loop's operations allow. */
typedef struct {
    int32_t by_resources, by_recurrence;
    const char *resource;   /* that sets `by_resources` */
    const char *recurrence; /* for remarks: the chain that sets `by_recurrence`, if that is the larger */
} Bounds;

Bounds modulo_find_bounds(Arena *arena, const Graph *graph);
/* recurrence.c. A cycle of dependences that does not fit the interval, as operations with their source lines.
 */
const char *modulo_describe_recurrence(Arena *arena, const Graph *graph, int32_t interval);
/* Raises `earliest`, by vertex, to what the dependences demand. Returns false if a recurrence does not fit.
 */
bool modulo_find_earliest(const Graph *graph, int32_t interval, int32_t *earliest);
/* The schedule that takes the fewest cycles for so many iterations, if fewer than `to_beat`; else NULL. */
const Schedule *modulo_schedule(Arena *arena, const Graph *graph, Bounds bounds, float iterations,
                                float to_beat, int64_t effort);
#endif
