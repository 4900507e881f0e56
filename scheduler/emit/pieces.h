/* What the scheduling of straight regions and of loops share. */
#ifndef SCHEDULER_EMIT_PIECES_H
#define SCHEDULER_EMIT_PIECES_H
#include "scheduler/emit/layout.h"

/* The moves that the search may try for so many steps of the region. */
int64_t effort_for(const Region *region, uint32_t count);
/* Appends the steps to the region's layout, or sets `lacks_registers`. */
void schedule_piece(Region *region, const RegionStep *items, uint32_t count);
/* In emit/schedule_loop.c. */
void schedule_loop(Region *region, Arena *scratch);
#endif
