/* What the machine cannot do on vectors is done lane by lane. */
#include "compile/ir/vectors/lowering.h"

enum { OPERAND_LIMIT = 8 };

bool is_elementwise(IrValue call)
{
    static const char *const NAMES[] = {"llvm.bitreverse", "llvm.bswap", "llvm.copysign", "llvm.ctlz",
                                        "llvm.ctpop",      "llvm.cttz",  "llvm.fma",      "llvm.fmuladd",
                                        "llvm.fshl",       "llvm.fshr",  "llvm.maxnum",   "llvm.minnum"};
    for (size_t index = 0; index < COUNT_OF(NAMES); index++)
        if (is_intrinsic_call(call, NAMES[index]))
            return true;
    return family_of(call) != VECTOR_NONE;
}

static bool has_scalar_form(IrValue instruction)
{
    if (LLVMIsACastInst(instruction))
        return is_vector(LLVMTypeOf(LLVMGetOperand(instruction, 0))) &&
               lane_count(LLVMGetOperand(instruction, 0)) == lane_count(instruction);
    return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
           LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) || LLVMIsAFreezeInst(instruction) ||
           LLVMIsAInsertElementInst(instruction) ||
           (LLVMIsAGetElementPtrInst(instruction) && LLVMGetNumOperands(instruction) <= OPERAND_LIMIT) ||
           (LLVMIsACallInst(instruction) && is_elementwise(instruction));
}

IrValue rebuild_instruction(const Ir *ir, IrValue instruction, IrValue *inputs, LLVMTypeRef type)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    uint32_t count = (uint32_t)LLVMGetNumOperands(instruction);
    switch (opcode) {
    case LLVMICmp:
        return ir_compare(ir, LLVMGetICmpPredicate(instruction), inputs[0], inputs[1]);
    case LLVMFCmp:
        return LLVMBuildFCmp(ir->builder, LLVMGetFCmpPredicate(instruction), inputs[0], inputs[1], "");
    case LLVMSelect:
        return ir_select(ir, inputs[0], inputs[1], inputs[2]);
    case LLVMFNeg:
        return LLVMBuildFNeg(ir->builder, inputs[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(ir->builder, inputs[0], "");
    case LLVMGetElementPtr:
        return LLVMBuildGEP2(ir->builder, LLVMGetGEPSourceElementType(instruction), inputs[0], inputs + 1,
                             count - 1, "");
    case LLVMCall:
        return ir_call(ir, LLVMGetIntrinsicDeclaration(ir->module, intrinsic_of(instruction), &type, 1),
                       inputs, count - 1);
    default:
        return LLVMIsACastInst(instruction) ? LLVMBuildCast(ir->builder, opcode, inputs[0], type, "")
                                            : ir_binary(ir, opcode, inputs[0], inputs[1]);
    }
}

IrValue *split_whole(Lowering *lowering, IrValue vector)
{
    IrValue *lanes = new_list(lowering, lane_count(vector));
    for (uint32_t lane = 0; lane < lane_count(vector); lane++)
        lanes[lane] = LLVMBuildExtractElement(lowering->ir->builder, vector, ir_i32(lowering->ir, lane), "");
    return lanes;
}

static IrValue make_whole(Lowering *lowering, IrValue value)
{
    if (LLVMTypeOf(value) == lowering->builder.units->type)
        return registers_of(lowering, value, element_bits(lowering, value))[0];
    IrValue whole = LLVMGetPoison(LLVMTypeOf(value)), *lanes = lanes_of(lowering, value);
    for (uint32_t lane = 0; lane < lane_count(value); lane++)
        whole =
            LLVMBuildInsertElement(lowering->ir->builder, whole, lanes[lane], ir_i32(lowering->ir, lane), "");
    return whole;
}

IrValue copy_with_vectors(Lowering *lowering, IrValue instruction)
{
    IrValue copy = LLVMInstructionClone(instruction);
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
        if (is_vector(LLVMTypeOf(LLVMGetOperand(instruction, index))))
            LLVMSetOperand(copy, index, make_whole(lowering, LLVMGetOperand(instruction, index)));
    LLVMInsertIntoBuilder(lowering->ir->builder, copy);
    return copy;
}

IrValue *compute_lanes(Lowering *lowering, IrValue instruction)
{
    if (!has_scalar_form(instruction))
        return split_whole(lowering, copy_with_vectors(lowering, instruction));
    const Ir *ir = lowering->ir;
    uint32_t count = (uint32_t)LLVMGetNumOperands(instruction);
    IrValue *lanes = new_list(lowering, lane_count(instruction));
    for (uint32_t lane = 0; lane < lane_count(instruction); lane++) {
        IrValue inputs[OPERAND_LIMIT] = {0};
        for (uint32_t index = 0; index < count; index++) {
            IrValue operand = LLVMGetOperand(instruction, index);
            inputs[index] = is_vector(LLVMTypeOf(operand)) ? lanes_of(lowering, operand)[lane] : operand;
        }
        lanes[lane] =
            LLVMIsAInsertElementInst(instruction)
                ? ir_select(ir, ir_compare_constant(ir, LLVMIntEQ, ir_resize(ir, inputs[2], 32), lane),
                            inputs[1], inputs[0])
                : rebuild_instruction(ir, instruction, inputs, element_type(instruction));
    }
    return lanes;
}
