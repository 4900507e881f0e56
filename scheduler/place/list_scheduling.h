/* List scheduling of a piece of a region, as a search over plans. */
#ifndef SCHEDULER_PLACE_LIST_SCHEDULING_H
#define SCHEDULER_PLACE_LIST_SCHEDULING_H
#include "scheduler/graph/graph.h"
#include "scheduler/region/schedule.h"

/* The best schedule found with about that effort, or NULL if none fits. */
const Schedule *list_schedule(Arena *arena, const Graph *graph, int64_t effort);
#endif
