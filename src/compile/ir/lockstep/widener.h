/* What the parts of the widening share: see flow.c. */
#ifndef COMPILE_LOCKSTEP_WIDENER_H
#define COMPILE_LOCKSTEP_WIDENER_H
#include "compile/ir/lockstep/row.h"
#include "compile/ir/vectors/lowering.h"
#include "llvm_ir/splat.h"

/* A value of the body, for all lanes. A vector holds pointers as integers. */
typedef struct {
    IrValue scalar; /* lane 0, if the value is strided; else NULL, or a pointer to which `vector` is added */
    IrValue vector;
    IrValue *lanes; /* if it was computed one lane at a time */
} Wide;

typedef struct {
    const Row *row;
    const Ir *ir;
    uint32_t lanes;
    Wide *values;  /* by id */
    IrValue mask;  /* of the lanes that run the node at hand; NULL for all */
    IrValue spare; /* a variable that the other lanes load and store */
} Widener;

/* values.c. All build where the builder is. */
Wide *wide_slot(const Widener *widener, IrValue value);
/* NULL if no vector can hold the type. */
LLVMTypeRef wide_type(const Widener *widener, LLVMTypeRef type);
/* Lane 0 of a strided value. */
IrValue scalar_of(const Widener *widener, IrValue value);
IrValue vector_of(const Widener *widener, IrValue value);
IrValue lane_of(const Widener *widener, IrValue value, uint32_t lane);
/* Any but a phi or a terminator. It may leave the builder in a new block. */
void widen_instruction(Widener *widener, IrValue instruction);

/* memory.c. A load or store that is not uniform. */
Wide widen_access(Widener *widener, IrValue original);
#endif
