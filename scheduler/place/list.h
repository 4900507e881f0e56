/* List scheduling of a piece of a region, as a search over plans. */
#ifndef SCHEDULER_PLACE_LIST_H
#define SCHEDULER_PLACE_LIST_H
#include "scheduler/place/board.h"

/* The best schedule found with about that effort, or NULL if none fits. */
const Board *list_schedule(Arena *arena, const Graph *graph, int64_t effort);
#endif
