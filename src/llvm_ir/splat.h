/* Short ways to build IR on LLVM's vectors. */
#ifndef LLVM_IR_SPLAT_H
#define LLVM_IR_SPLAT_H
#include "llvm_ir/builder.h"

static inline IrValue splat(const Ir *ir, IrValue scalar, uint32_t lanes)
{
    IrValue none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
    return LLVMBuildShuffleVector(ir->builder,
                                  LLVMBuildInsertElement(ir->builder, none, scalar, ir_i32(ir, 0), ""), none,
                                  LLVMConstNull(LLVMVectorType(ir->i32, lanes)), "");
}

/* A constant of the type of `model`, a vector of integers. */
static inline IrValue numbers_like(const Ir *ir, IrValue model, uint64_t number)
{
    return splat(ir, ir_constant(LLVMGetElementType(LLVMTypeOf(model)), number),
                 LLVMGetVectorSize(LLVMTypeOf(model)));
}

static inline IrValue reals_like(const Ir *ir, IrValue model, double real)
{
    return splat(ir, LLVMConstReal(LLVMGetElementType(LLVMTypeOf(model)), real),
                 LLVMGetVectorSize(LLVMTypeOf(model)));
}

static inline IrValue with_number(const Ir *ir, LLVMOpcode opcode, IrValue vector, uint64_t number)
{
    return ir_binary(ir, opcode, vector, numbers_like(ir, vector, number));
}

static inline IrValue cast_lanes(const Ir *ir, LLVMOpcode opcode, IrValue vector, LLVMTypeRef element)
{
    return LLVMBuildCast(ir->builder, opcode, vector,
                         LLVMVectorType(element, LLVMGetVectorSize(LLVMTypeOf(vector))), "");
}

static inline IrValue compare_reals(const Ir *ir, LLVMRealPredicate predicate, IrValue left, IrValue right)
{
    return LLVMBuildFCmp(ir->builder, predicate, left, right, "");
}

/* Whether any lane of a mask is set, or all. The lanes are words, as those of most comparisons are. */
static inline IrValue test_mask(const Ir *ir, IrValue mask, bool needs_all)
{
    IrValue joined = ir_intrinsic(ir, needs_all ? "llvm.vector.reduce.and" : "llvm.vector.reduce.or",
                                  IR_VALUES(cast_lanes(ir, LLVMSExt, mask, ir->i32)));
    return ir_compare_constant(ir, LLVMIntNE, joined, 0);
}
#endif
