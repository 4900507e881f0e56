/* What the parts of graph_build() share. */
#ifndef SCHEDULER_GRAPH_BUILDER_H
#define SCHEDULER_GRAPH_BUILDER_H
#include "scheduler/graph/graph.h"

enum { TRANSIENT_RING = 16 };

typedef struct {
    Graph *graph;
    const Target *target;
    ValueId registers[REGISTER_LIMIT], entries[REGISTER_LIMIT], transients[TRANSIENT_RING];
    TaskId commits[REGISTER_LIMIT]; /* the latest to each */
    Map numbers;
    const Step *step;
    uint32_t epoch;
    float probability; /* of coming this far */
} Builder;

/* build.c */
ValueId graph_add_value(Builder *builder, ValueKind kind);
/* The pointer lasts until the next task is added. */
Task *graph_add_task(Builder *builder, TaskKind kind, const ValueId *inputs, uint32_t input_count,
                     uint32_t output_count);
void graph_set_operation(Builder *builder, Task *task, OperationId operation);
/* An operation that the source does not have. */
ValueId graph_compute(Builder *builder, OperationId operation, ValueId first, ValueId second);
ValueId graph_negate(Builder *builder, ValueId condition);
ValueId graph_read(Builder *builder, Operand operand);

/* constants.c */
ValueId graph_number(Builder *builder, int64_t number);
ValueId graph_address(Builder *builder, Operand address);
ValueId graph_late_immediate(Builder *builder, Late late, uint32_t bits);
/* Stands for a smaller number, which is filled in once the schedule is known. */
ValueId graph_upper_bound(Builder *builder, uint32_t number);

/* exits.c */
void graph_add_exit(Builder *builder, const Item *item, const RegisterSet *live);

/* choices.c: sets each task's `choice`, before uses are counted. */
void graph_find_choices(Graph *graph);

/* dependences.c */
void graph_find_sum(Graph *graph, const Task *task);
void graph_add_dependences(Graph *graph);
#endif
