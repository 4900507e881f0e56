/* One vector of trips of a widened loop, while it is built. */
#ifndef COMPILE_VECTORS_WIDEN_BODY_H
#define COMPILE_VECTORS_WIDEN_BODY_H
#include "compile/ir/vectors/widen/plan.h"

typedef struct {
    Plan *plan;
    const Ir *ir;
    IrValue trip;   /* that of lane 0 */
    IrValue active; /* the lanes that count, or NULL for all */
    /* By member: a scalar if it is uniform, and else a vector, if it is needed. Whoever starts the body sets
     * those of the folds and the extremes. */
    IrValue *values;
    LLVMBasicBlockRef *blocks; /* by block */
    IrValue *masks;            /* by block that is masked */
    IrValue *counters;         /* by inner loop: the trips that it has completed */
    ValueArray *made;          /* by stream: its loads and stores */
} Body;

/* body.c. Goes on in the builder's block, and leaves the builder in the copy of the latch. */
void build_body(Body *body);
IrValue widened_value(const Body *body, IrValue old);
/* 0, 1, 2 and so on. */
IrValue lane_numbers(const Plan *plan, LLVMTypeRef element);
/* Of a counter or a place. */
IrValue counter_at(const Plan *plan, const Carried *carried, IrValue trip);

/* groups.c. At each access in turn. */
void build_access(const Body *body, const Access *access);
#endif
