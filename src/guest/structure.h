/* The structurizer: any flow graph as a tree of sequences, conditions, loops, breaks and returns.
 * Every reachable block appears once, the blocks of a loop lie together, and every edge that is not a
 * CONTINUE or a GOTO leads forward in the tree. Nothing here recurses, so a graph may nest to any depth. */
#ifndef GUEST_STRUCTURE_H
#define GUEST_STRUCTURE_H
#include "guest/flow.h"

typedef enum {
    STRUCTURE_SEQUENCE, /* its children in turn */
    STRUCTURE_BLOCK,    /* the instructions of `block` */
    STRUCTURE_BRANCH,   /* if/else or switch: child N is the way taken along successor N of `block`, and a
                           last extra child is its conditional exit */
    STRUCTURE_LOOP,     /* its children in turn, over and over; `block` is its header */
    STRUCTURE_BREAK,    /* on to what follows `target`, a sequence or loop that encloses it */
    STRUCTURE_CONTINUE, /* back to the start of the enclosing loop `target` */
    STRUCTURE_DISPATCH, /* irreducible flow: a loop round a selector, which starts at the first child */
    STRUCTURE_GOTO,     /* selects `target`, a child of an enclosing dispatch */
    STRUCTURE_RETURN,   /* leaves the function as `block`'s exit says */
    STRUCTURE_UNKNOWN,  /* `block` goes on to a target that is not known */
} StructureKind;

typedef struct {
    StructureKind kind;
    uint32_t block, target;
    uint32_t parent, first_child, next_sibling; /* nodes, or NO_ID */
    bool is_target;
} StructureNode;

/* Node 0, the root, is a sequence. */
typedef struct {
    ARRAY(StructureNode) nodes;
} StructureTree;

/* Never fails. Addresses play no part, so the graph may be made of bare blocks and flow_add_edge. */
StructureTree structure_build(Arena *arena, const FlowGraph *graph);
/* The node after `node` in reading order, or NO_ID. */
uint32_t structure_next(const StructureTree *tree, uint32_t node);
/* Indented text. `print` may be NULL. */
void structure_print(const StructureTree *tree, const FlowGraph *graph, FlowPrinter print, void *context,
                     Text *out);
#endif
