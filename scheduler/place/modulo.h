/* Modulo scheduling: iterations of a one-node loop start a fixed interval apart, and overlap. */
#ifndef SCHEDULER_PLACE_MODULO_H
#define SCHEDULER_PLACE_MODULO_H
#include "scheduler/place/board.h"

/* The least intervals that the loop's operations allow. */
typedef struct {
    int32_t by_resources, by_recurrence;
    const char *resource; /* that sets `by_resources` */
} Bounds;

Bounds modulo_find_bounds(Arena *arena, const Graph *graph);
/* Raises `earliest`, by task, to what the dependences demand. Returns false if a recurrence does not fit. */
bool modulo_find_earliest(const Graph *graph, int32_t interval, int32_t *earliest);
/* The schedule that takes the fewest cycles for so many iterations, if fewer than `to_beat`; else NULL. */
const Board *modulo_schedule(Arena *arena, const Graph *graph, Bounds bounds, float iterations, float to_beat,
                             int64_t effort);

/* In place/pipeline.c. The cycles that a run of the loop takes beyond one interval for each iteration. */
int32_t pipeline_overhead(const Board *board);
uint32_t pipeline_stage_count(const Board *board);
/* Appends prologue, kernel and epilogues. `leave` appends a jump to the code after the loop. `trip_count` is
 * 0 if it is not known. */
void pipeline_emit(Region *region, const Board *board, uint32_t trip_count, void (*leave)(Region *));
#endif
