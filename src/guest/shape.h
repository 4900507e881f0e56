/* The order, dominators and natural loops of a flow graph. All arrays are by block. */
#ifndef GUEST_SHAPE_H
#define GUEST_SHAPE_H
#include "guest/flow.h"

typedef struct {
    IdArray order;          /* the reachable blocks in reverse postorder */
    uint32_t *position;     /* in `order`; NO_ID for an unreachable block */
    IdArray *sources;       /* the reachable predecessors, an entry for each edge, latest first */
    uint32_t *dominator;    /* the immediate one; the entry's is itself */
    uint32_t *first, *size; /* the numbers that the block's subtree of the dominator tree takes */
    uint32_t *loop;         /* the header of the innermost loop that holds the block, or NO_ID */
    uint32_t *outer_loop;   /* for a header: that of the next loop outwards, or NO_ID */
} FlowShape;

/* The graph must have a block. */
FlowShape shape_find(Arena *arena, const FlowGraph *graph);

static inline bool shape_dominates(const FlowShape *shape, uint32_t dominator, uint32_t block)
{
    return shape->first[block] - shape->first[dominator] < shape->size[dominator];
}
#endif
