/* From a region to its instructions. */
#ifndef SCHEDULER_EMIT_SCHEDULE_REGION_H
#define SCHEDULER_EMIT_SCHEDULE_REGION_H
#include "scheduler/region/region.h"

/* Sets the region's `layout`. Regions may be scheduled on different threads. */
void region_schedule(Region *region);
/* Gives it an empty `layout` instead. */
void region_leave_unscheduled(Region *region);
/* So that no thread is left alone with a slow one at the end. */
void regions_sort_slowest_first(Region **regions, uint32_t count);
#endif
