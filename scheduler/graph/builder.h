/* What the parts of graph_build() share. */
#ifndef SCHEDULER_GRAPH_BUILDER_H
#define SCHEDULER_GRAPH_BUILDER_H
#include "scheduler/graph/graph.h"

enum { TRANSIENT_RING = 16 };

typedef struct {
    ValueId value;
    bool is_inverted;
} Condition;

typedef struct {
    Graph *graph;
    const Target *target;
    ValueId registers[REGISTER_LIMIT], entries[REGISTER_LIMIT], transients[TRANSIENT_RING];
    VertexId commits[REGISTER_LIMIT]; /* the latest to each */
    Map numbers;
    const Step *step;
    uint32_t epoch;
    float probability; /* of coming this far */

    /* For overlapped jumps. The cycles are the earliest that the values allow. */
    bool overlaps_jumps;
    Condition last_branch; /* on which it is taken; no value if it has no guard */
    int32_t last_jumps[2]; /* the latest first */
    int32_t work_end;      /* of the effects so far */
} Builder;

/* build.c */
ValueId graph_add_value(Builder *builder, ValueKind kind);
/* The pointer lasts until the next vertex is added. */
Vertex *graph_add_vertex(Builder *builder, VertexKind kind, const ValueId *inputs, uint32_t input_count,
                         uint32_t output_count);
void graph_set_operation(Builder *builder, Vertex *vertex, OperationId operation);
/* An operation that the source does not have. */
ValueId graph_compute(Builder *builder, OperationId operation, ValueId first, ValueId second);
ValueId graph_negate(Builder *builder, ValueId condition);
ValueId graph_read(Builder *builder, Operand operand);

/* constants.c */
ValueId graph_number(Builder *builder, int64_t number);
ValueId graph_address(Builder *builder, Operand address);
ValueId graph_late_immediate(Builder *builder, LateAddress late, uint32_t bits);
/* Stands for a smaller number, which is filled in once the schedule is known. */
ValueId graph_upper_bound(Builder *builder, uint32_t number);

/* exits.c */
void graph_add_exit(Builder *builder, const RegionStep *item, const RegisterSet *live);

/* choices.c: sets each vertex's `port_select`, before uses are counted. */
void graph_find_port_selects(Graph *graph);

/* overlapped_jumps.c */
/* Takes the condition of the next branch. Returns true, with another, if it may overlap the previous branch.
 */
bool graph_overlap_branch(Builder *builder, Condition *branch);
/* Sets `earliest` for the outputs of a vertex that has a step. */
void graph_note_earliest(Builder *builder, const Vertex *vertex);

/* dependences.c */
void graph_find_sum(Graph *graph, const Vertex *vertex);
void graph_add_dependences(Graph *graph);
#endif
