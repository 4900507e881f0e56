/* What the parts of region forming share. */
#ifndef SCHEDULER_REGION_TRACES_H
#define SCHEDULER_REGION_TRACES_H
#include "scheduler/region/region.h"

typedef struct {
    IdArray nodes;
    uint32_t own_count; /* the rest are copies */
    uint32_t size;      /* of its own nodes, in steps */
    float frequency;
    uint32_t follower, leader; /* in its chain */
    uint32_t chain_end;        /* of the first or last of a chain: the other end */
    bool is_reached;
} Trace;

typedef struct {
    Function *function;
    const Cfg *cfg;
    ARRAY(Trace) traces;
    uint32_t *trace_of; /* by node: the trace that it heads, or NO_ID */
} Former;

/* superblocks.c */
bool is_self_loop(const Cfg *cfg, NodeId id);
/* Whether a region can go on after the node. */
bool is_open_ended(const Cfg *cfg, NodeId id);
const Edge *likeliest_edge(const Node *node);
/* The chance that a run of the path reaches its last node. */
float chance_of_end(const Cfg *cfg, IdArray nodes);

/* tail_duplication.c: adds copies to the traces, and sets their frequencies anew. */
void duplicate_tails(Former *former);
/* block_order.c: sets `follower` and `leader` of the traces that are reached. */
void chain_traces(Former *former);
#endif
