/* Flow recovery: the blocks and edges of one guest function, found by following branches.
 * Start with `FlowGraph graph = {.arena = arena, .name = name};`. Block 0 is the entry. Ids never change, and
 * every edge is in both its source's `successors` and its target's `predecessors` after every call. */
#ifndef GUEST_FLOW_H
#define GUEST_FLOW_H
#include "support/array.h"
#include "support/text.h"

typedef enum {
    FLOW_FALL,  /* on to the next instruction; after a conditional branch, the way not taken */
    FLOW_JUMP,  /* unconditional */
    FLOW_TAKEN, /* a conditional branch, taken */
    FLOW_CASE,  /* an entry of a jump table, or one of the targets of a pop */
} FlowEdgeKind;

typedef struct {
    uint32_t from, to; /* blocks */
    FlowEdgeKind kind;
    uint64_t value;    /* the guest's own: a case number, a selector */
    const char *label; /* for dumps, such as "scc"; may be NULL */
} FlowEdge;

/* How control can leave the function at a block's end. A block may have successors too, if that is
 * conditional. */
typedef enum {
    FLOW_STAYS,
    FLOW_RETURNS, /* or ends the program */
    FLOW_DISCARDS,
    FLOW_TAIL_CALLS,
    FLOW_TRAPS,   /* an instruction that is unknown or never completes */
    FLOW_UNKNOWN, /* a computed branch whose targets were not found */
} FlowExit;

typedef struct {
    uint64_t start, end;              /* `end` is past the last instruction; equal to `start` until decoded */
    IdArray successors, predecessors; /* edges, in the order added */
    FlowExit exit;
} FlowBlock;

typedef struct {
    Arena *arena;
    const char *name;
    ARRAY(FlowBlock) blocks;
    ARRAY(FlowEdge) edges;
    IdArray by_address;      /* the blocks, sorted by start */
    uint32_t explored_count; /* flow_explore has dealt with the blocks before this one */
} FlowGraph;

/* The block that starts at or holds the address, or NO_ID. */
uint32_t flow_find(const FlowGraph *graph, uint64_t address);
/* The block that starts at the address: an existing one, a new empty one, or the second half of a block that
 * held it. The second half takes the successors and the exit, and the first falls into it. */
uint32_t flow_block_at(FlowGraph *graph, uint64_t address);
uint32_t flow_add_edge(FlowGraph *graph, FlowEdge edge);
/* Adds an edge from the block that ends with the instruction at `branch_address` to the block at `target`,
 * which may split that very block. */
uint32_t flow_link(FlowGraph *graph, uint64_t branch_address, uint64_t target, FlowEdgeKind kind,
                   uint64_t value, const char *label);
/* NULL if the blocks are disjoint and in order and the edge lists agree; else what is wrong. */
const char *flow_verify(const FlowGraph *graph);

/* Exploring */

typedef struct {
    uint64_t address;
    FlowEdgeKind kind;
    uint64_t value;
    const char *label;
} FlowTarget;

/* What one instruction does to the flow. It ends its block if it has targets, an exit, or `ends_block`. Such
 * an instruction falls through only if it lists a FLOW_FALL target. */
typedef struct {
    uint64_t next; /* the address after it */
    bool ends_block;
    FlowExit exit;
    ARRAY(FlowTarget) targets; /* in the graph's arena */
} FlowStep;

/* Fills the zeroed `step`. Returns false to give up. */
typedef bool (*FlowDecoder)(void *context, const FlowGraph *graph, uint64_t address, FlowStep *step);

/* Decodes every block that is still empty, and all that those reach; each instruction once. Make the entry
 * with flow_block_at first. Edges that need the whole graph (tables, pops) can be linked afterwards, and it
 * called again. */
bool flow_explore(FlowGraph *graph, FlowDecoder decode, void *context);

/* Dumps */

/* Appends a block's instructions, each a line of plain text that ends in a newline. */
typedef void (*FlowPrinter)(void *context, const FlowBlock *block, Text *out);

/* Blocks in address order, with their edges. `print` may be NULL. */
void flow_print(const FlowGraph *graph, FlowPrinter print, void *context, Text *out);
/* One Graphviz digraph. */
void flow_print_dot(const FlowGraph *graph, FlowPrinter print, void *context, Text *out);
#endif
