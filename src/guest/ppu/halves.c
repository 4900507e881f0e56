#include "guest/ppu/halves.h"

static bool is_ones(IrValue value)
{
    return LLVMIsAConstantInt(value) && LLVMConstIntGetSExtValue(value) == -1;
}

IrValue ppu_fold(const Ir *ir, LLVMOpcode opcode, IrValue left, IrValue right)
{
    bool commutes =
        opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMAdd || opcode == LLVMMul;
    if (commutes && LLVMIsAConstantInt(left) && !LLVMIsAConstantInt(right))
        return ppu_fold(ir, opcode, right, left);
    if (LLVMIsNull(right))
        return opcode == LLVMAnd || opcode == LLVMMul ? right : left;
    if ((opcode == LLVMAnd && is_ones(right)) || (opcode == LLVMOr && left == right))
        return left;
    return ir_binary(ir, opcode, left, right);
}

static IrValue half(const Ir *ir, IrValue value, bool is_high);

static IrValue shift(const Ir *ir, LLVMOpcode opcode, IrValue value, unsigned count)
{
    return ppu_fold(ir, opcode, value, ir_i32(ir, count));
}

static IrValue half_of_shift(const Ir *ir, LLVMOpcode opcode, IrValue source, unsigned count, bool is_high)
{
    /* Bits leave the `from` half for the other. */
    bool from = opcode != LLVMShl;
    if (is_high == from && count >= 32)
        return opcode == LLVMAShr ? shift(ir, opcode, half(ir, source, from), 31) : ir_i32(ir, 0);
    if (is_high == from || count >= 32)
        return shift(ir, opcode, half(ir, source, from), count % 32);
    if (count == 0)
        return half(ir, source, is_high);
    return ppu_fold(ir, LLVMOr, shift(ir, from ? LLVMLShr : LLVMShl, half(ir, source, is_high), count),
                    shift(ir, from ? LLVMShl : LLVMLShr, half(ir, source, from), 32 - count));
}

static IrValue high_of_sum(const Ir *ir, LLVMOpcode opcode, IrValue left, IrValue right)
{
    IrValue first = half(ir, left, false), second = half(ir, right, false);
    IrValue carry = opcode == LLVMAdd
                        ? ir_compare(ir, LLVMIntULT, ppu_fold(ir, LLVMAdd, first, second), second)
                        : ir_compare(ir, LLVMIntULT, first, second);
    IrValue high = ppu_fold(ir, opcode, half(ir, left, true), half(ir, right, true));
    return ppu_fold(ir, opcode, high, ir_resize(ir, carry, 32));
}

/* NULL if the instruction is not of a kind that can be taken apart. */
static IrValue half_of_instruction(const Ir *ir, IrValue value, bool is_high)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    switch (opcode) {
    case LLVMZExt:
        return is_high ? ir_i32(ir, 0) : ir_resize(ir, LLVMGetOperand(value, 0), 32);
    case LLVMSExt:
        return shift(ir, LLVMAShr, ir_resize_signed(ir, LLVMGetOperand(value, 0), 32), is_high ? 31 : 0);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor: {
        IrValue left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
        if (is_high && opcode == LLVMMul)
            return NULL;
        if (is_high && (opcode == LLVMAdd || opcode == LLVMSub))
            return high_of_sum(ir, opcode, left, right);
        IrValue first = half(ir, left, is_high);
        return ppu_fold(ir, opcode, first, half(ir, right, is_high));
    }
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr: {
        IrValue count = LLVMGetOperand(value, 1);
        if (!LLVMIsAConstantInt(count))
            return NULL;
        return half_of_shift(ir, opcode, LLVMGetOperand(value, 0), (unsigned)LLVMConstIntGetZExtValue(count),
                             is_high);
    }
    case LLVMSelect: {
        IrValue if_true = half(ir, LLVMGetOperand(value, 1), is_high);
        return ir_select(ir, LLVMGetOperand(value, 0), if_true, half(ir, LLVMGetOperand(value, 2), is_high));
    }
    default:
        return NULL;
    }
}

static IrValue half(const Ir *ir, IrValue value, bool is_high)
{
    IrValue part = LLVMIsAInstruction(value) ? half_of_instruction(ir, value, is_high) : NULL;
    return part ? part : ir_field(ir, value, is_high ? 32 : 0, 32);
}

IrValue ppu_low_half(const Ir *ir, IrValue value)
{
    return half(ir, value, false);
}

IrValue ppu_high_half(const Ir *ir, IrValue value)
{
    return half(ir, value, true);
}
