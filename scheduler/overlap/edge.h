/* The overlap of two regions on one edge. */
#ifndef SCHEDULER_OVERLAP_EDGE_H
#define SCHEDULER_OVERLAP_EDGE_H
#include "scheduler/overlap/replay.h"

/* What the edges of a function share. */
typedef struct {
    const Target *target;
    Arena *arena;
    const ReplayModel *model;
    Replay *start, *expected, *actual;
} Overlapper;

/* Merges as many of the destination's first instructions as fit, up to `limit`, with the last ones before the
 * exit, and sets the exit's `offset` and `copied`. The region's instructions before `frozen` do not change.
 */
void overlap_edge(Overlapper *overlapper, Region *region, LayoutExit *exit, const Region *destination,
                  uint32_t limit, uint32_t frozen);

/* In overlap/liveness.c. The locations that the region may still read from that instruction on. */
BitSet layout_live_locations(Arena *arena, const ReplayModel *model, const Layout *layout, uint32_t from);
/* Those that the code beyond the exit may read. */
void layout_add_live_beyond(const LayoutExit *exit, BitSet live);
#endif
