/* Optimisers compute an address on each way to a join, if one way has it already. Lanes that come by
 * different ways then seem to have unrelated addresses. So a phi whose inputs are all the same expression
 * becomes that expression again.
 *
 * What must hold: the inputs have the same operations and flags, down to values that are the very same. Those
 * reach the join by every way, and so dominate it. */
#include "compile/ir/lockstep/row.h"

enum { EXPRESSION_DEPTH = 4 };

static bool have_same_flags(IrValue first, IrValue second)
{
    switch (LLVMGetInstructionOpcode(first)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
        return LLVMGetNUW(first) == LLVMGetNUW(second) && LLVMGetNSW(first) == LLVMGetNSW(second);
    case LLVMOr:
        return LLVMGetIsDisjoint(first) == LLVMGetIsDisjoint(second);
    case LLVMGetElementPtr:
        return LLVMGEPGetNoWrapFlags(first) == LLVMGEPGetNoWrapFlags(second) &&
               LLVMGetGEPSourceElementType(first) == LLVMGetGEPSourceElementType(second);
    default:
        return LLVMIsAIntToPtrInst(first);
    }
}

static bool are_alike(IrValue first, IrValue second, unsigned depth)
{
    if (first == second)
        return true;
    if (!depth || !LLVMIsAInstruction(first) ||
        LLVMGetInstructionOpcode(first) != LLVMGetInstructionOpcode(second) ||
        LLVMGetNumOperands(first) != LLVMGetNumOperands(second) || !have_same_flags(first, second))
        return false;
    for (int index = 0; index < LLVMGetNumOperands(first); index++)
        if (!are_alike(LLVMGetOperand(first, index), LLVMGetOperand(second, index), depth - 1))
            return false;
    return true;
}

static IrValue rebuild(const Ir *ir, Arena *arena, const IrValue *values, uint32_t count)
{
    uint32_t same = 1;
    while (same < count && values[same] == values[0])
        same++;
    if (same == count)
        return values[0];
    IrValue copy = LLVMInstructionClone(values[0]), *operands = ARENA_NEW(arena, IrValue, count);
    for (int index = 0; index < LLVMGetNumOperands(copy); index++) {
        for (uint32_t way = 0; way < count; way++)
            operands[way] = LLVMGetOperand(values[way], index);
        LLVMSetOperand(copy, index, rebuild(ir, arena, operands, count));
    }
    LLVMInsertIntoBuilder(ir->builder, copy);
    return copy;
}

static bool merge_phi(const Ir *ir, Arena *arena, IrValue phi)
{
    uint32_t count = LLVMCountIncoming(phi);
    IrValue *values = ARENA_NEW(arena, IrValue, count), place = phi;
    for (uint32_t way = 0; way < count; way++) {
        values[way] = LLVMGetIncomingValue(phi, way);
        for (uint32_t other = 0; other < way; other++)
            if (!are_alike(values[way], values[other], EXPRESSION_DEPTH))
                return false;
    }
    while (LLVMIsAPHINode(place))
        place = LLVMGetNextInstruction(place);
    ir_before(ir, place);
    replace_instruction(phi, rebuild(ir, arena, values, count));
    return true;
}

void merge_joined_expressions(Compilation *compilation, IrValue function)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        INSTRUCTIONS_EACH(phi, function)
        has_changed |= LLVMIsAPHINode(phi) && merge_phi(&compilation->ir, compilation->scratch, phi);
    }
}
