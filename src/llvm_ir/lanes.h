/* What a built-in vector operation computes, as LLVM's vectors: for the simulator and for the compiler. */
#ifndef LLVM_IR_LANES_H
#define LLVM_IR_LANES_H
#include "llvm_ir/builder.h"
#include "machine/vector_meaning.h"

typedef struct {
    const Ir *ir;
    Term (*expand)(LaneReader *reader); /* vector_lanes(), to which the simulator's module is not linked */
    bool spells_nans;                   /* else their bits are left open, as in C */
} LaneBuilder;

/* Element i of each vector is the lane at position i. An input is an integer, or any value of a vector's
 * size. The result is a vector of integers, with one of 64 bits for a scalar. NULL only for some that spell
 * NaNs. */
IrValue ir_vector_operation(LaneBuilder builder, const Operation *operation, const IrValue *inputs);
#endif
