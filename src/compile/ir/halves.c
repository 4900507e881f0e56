/* Half-precision operations, on the machine's units for them. What it lacks is left to selection, which
 * computes in single precision by routines; with 24 bits, rounding twice gives the same sum, product,
 * quotient or root.
 *
 * The units follow IEEE 754 only where each input is zero or normal, and the result is normal. So that is
 * tested, and the routines take every other case, unless fast math is allowed. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "shim/ir.h"

#include <string.h>

#define LEFT_TO_ROUTINES "tta.exact"
enum { LEAST_NORMAL = 0x400, INFINITE = 0x7c00, MAGNITUDE = 0x7fff, USUAL_ODDS = 15 };

static bool is_half(IrValue value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMHalfTypeKind;
}

/* By LLVM's predicate. */
static const OperationId COMPARISONS[LLVMRealPredicateTrue + 1] = {
    [LLVMRealOEQ] = OPERATION_EQH, [LLVMRealOGT] = OPERATION_GTH, [LLVMRealOGE] = OPERATION_GEH,
    [LLVMRealOLT] = OPERATION_LTH, [LLVMRealOLE] = OPERATION_LEH, [LLVMRealONE] = OPERATION_NEH,
    [LLVMRealUNE] = OPERATION_NEUH};

static OperationId find_operation(const Ir *ir, IrValue instruction)
{
    IrValue source = LLVMGetOperand(instruction, 0);
    bool from_word = LLVMTypeOf(source) == ir->i32, to_word = LLVMTypeOf(instruction) == ir->i32;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMFAdd:
        return OPERATION_ADDH;
    case LLVMFSub:
        return OPERATION_SUBH;
    case LLVMFMul:
        return OPERATION_MULH;
    case LLVMFDiv:
        return OPERATION_DIVH;
    case LLVMFCmp:
        return COMPARISONS[LLVMGetFCmpPredicate(instruction)] ? COMPARISONS[LLVMGetFCmpPredicate(instruction)]
                                                              : NO_ID;
    case LLVMFPExt:
        return LLVMTypeOf(instruction) == ir->f32 ? OPERATION_CHF : NO_ID;
    case LLVMFPTrunc:
        return LLVMTypeOf(source) == ir->f32 ? OPERATION_CFH : NO_ID;
    case LLVMSIToFP:
        return from_word ? OPERATION_CIH : NO_ID;
    case LLVMUIToFP:
        return from_word ? OPERATION_CIHU : NO_ID;
    case LLVMFPToSI:
        return to_word ? OPERATION_CHI : NO_ID;
    case LLVMFPToUI:
        return to_word ? OPERATION_CHIU : NO_ID;
    default:
        return is_intrinsic_call(instruction, "llvm.sqrt") ? OPERATION_SQRTH : NO_ID;
    }
}

/* So that the conversions and the float unit are used, if the machine has those. */
static IrValue compute_in_single(const Ir *ir, IrValue instruction)
{
    IrValue a = LLVMBuildFPExt(ir->builder, LLVMGetOperand(instruction, 0), ir->f32, ""),
            b = LLVMBuildFPExt(ir->builder, LLVMGetOperand(instruction, 1), ir->f32, "");
    if (LLVMIsAFCmpInst(instruction))
        return LLVMBuildFCmp(ir->builder, LLVMGetFCmpPredicate(instruction), a, b, "");
    return LLVMBuildFPTrunc(ir->builder, ir_binary(ir, LLVMGetInstructionOpcode(instruction), a, b),
                            LLVMTypeOf(instruction), "");
}

static IrValue is_ordinary(const Ir *ir, IrValue word, bool may_be_zero)
{
    IrValue size = ir_binary_constant(ir, LLVMAnd, word, MAGNITUDE),
            is_normal = ir_compare_constant(
                ir, LLVMIntULT, ir_binary_constant(ir, LLVMSub, size, LEAST_NORMAL), INFINITE - LEAST_NORMAL);
    return may_be_zero ? ir_binary(ir, LLVMOr, is_normal, ir_compare_constant(ir, LLVMIntEQ, size, 0))
                       : is_normal;
}

static unsigned metadata_kind(const Ir *ir, const char *name)
{
    return LLVMGetMDKindIDInContext(ir->context, name, strlen(name));
}

/* The result if the condition holds, and else that of a copy of the instruction. */
static IrValue unless_odd(Compilation *compilation, IrValue instruction, IrValue condition, IrValue result)
{
    const Ir *ir = &compilation->ir;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(instruction), after = shim_split_block(instruction),
                      odd = LLVMInsertBasicBlockInContext(ir->context, after, "odd.half");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    ir_enter(ir, before);
    IrValue branch = LLVMBuildCondBr(ir->builder, LLVMBuildFreeze(ir->builder, condition, ""), after, odd);
    ir_set_odds(ir, branch, USUAL_ODDS, 1);

    /* LLVM would take the copy for cheap, and run it on both paths. */
    ir_enter(ir, odd);
    Step model = {.opcode = MACHINE_COPY, .operation = NO_ID, .unit = NO_ID};
    IrValue source = LLVMGetOperand(instruction, 0), copy = LLVMInstructionClone(instruction),
            pinned = call_instruction(compilation, "copy", &model, EFFECTS_UNMOVED, ir->address,
                                      IR_VALUES(ir_reinterpret(ir, source, ir->address, false)));
    LLVMSetOperand(copy, 0, ir_reinterpret(ir, pinned, LLVMTypeOf(source), false));
    LLVMInsertIntoBuilder(ir->builder, copy);
    LLVMSetMetadata(copy, metadata_kind(ir, LEFT_TO_ROUTINES),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, NULL, 0)));
    LLVMBuildBr(ir->builder, after);

    ir_before(ir, instruction);
    IrValue chosen = LLVMBuildPhi(ir->builder, LLVMTypeOf(instruction), "");
    LLVMAddIncoming(chosen, (IrValue[]){result, copy}, (LLVMBasicBlockRef[]){before, odd}, 2);
    return chosen;
}

IrValue lower_half(Compilation *compilation, IrValue instruction)
{
    const Ir *ir = &compilation->ir;
    const Target *target = &compilation->target;
    if (!LLVMGetNumOperands(instruction) ||
        (!is_half(instruction) && !is_half(LLVMGetOperand(instruction, 0))) ||
        LLVMGetMetadata(instruction, metadata_kind(ir, LEFT_TO_ROUTINES)))
        return NULL;
    OperationId operation = find_operation(ir, instruction);
    if (!target_has(target, operation)) {
        bool is_binary =
            LLVMIsAFCmpInst(instruction) || (LLVMIsABinaryOperator(instruction) && operation != NO_ID);
        return is_binary && target_has(target, OPERATION_CHF) ? compute_in_single(ir, instruction) : NULL;
    }
    IrValue inputs[2], is_usual = ir_constant(ir->i1, true);
    uint32_t count = target_operation(target, operation)->input_count;
    for (uint32_t index = 0; index < count; index++) {
        inputs[index] = ir_reinterpret(ir, LLVMGetOperand(instruction, index), ir->address, false);
        if (is_half(LLVMGetOperand(instruction, index)))
            is_usual = ir_binary(ir, LLVMAnd, is_ordinary(ir, inputs[index], true), is_usual);
    }
    IrValue word = call_operation(compilation, operation, ir->address, inputs, count),
            result = ir_reinterpret(ir, word, LLVMTypeOf(instruction), false);
    if (LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction) == LLVMFastMathAll)
        return result;
    return unless_odd(compilation, instruction,
                      is_half(instruction) ? ir_binary(ir, LLVMAnd, is_ordinary(ir, word, false), is_usual)
                                           : is_usual,
                      result);
}

void expose_half_conversion(Compilation *compilation, IrValue call)
{
    const Ir *ir = &compilation->ir;
    const Target *target = &compilation->target;
    bool widens = is_intrinsic_call(call, "llvm.convert.from.fp16"), has_units = false;
    if (!widens && !is_intrinsic_call(call, "llvm.convert.to.fp16"))
        return;
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        for (uint32_t index = 0; target_has(target, id) &&
                                 index < base_operations[id].input_count + base_operations[id].output_count;
             index++)
            has_units |= base_operations[id].operands[index].type == OPERAND_TYPE_FLOAT &&
                         base_operations[id].operands[index].width_bits == 16;
    if (!has_units)
        return;
    LLVMTypeRef half = LLVMHalfTypeInContext(ir->context);
    IrValue source = LLVMGetOperand(call, 0);
    ir_before(ir, call);
    replace_instruction(
        call, widens ? LLVMBuildFPExt(ir->builder, ir_bitcast(ir, source, half), LLVMTypeOf(call), "")
                     : ir_bitcast(ir, LLVMBuildFPTrunc(ir->builder, source, half, ""), LLVMTypeOf(call)));
}
