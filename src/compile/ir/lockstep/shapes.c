/* Which values are the same in all lanes, or grow by a constant from each to the next. Such a value is
 * computed once, for lane 0.
 *
 * What must hold: a stride is true modulo the range of the type, whatever the flags say, since lane 0 may be
 * one that does not run. So an extension has none. */
#include "compile/ir/lockstep/row.h"
#include "support/bits.h"

static const Shape UNIFORM = {SHAPE_STRIDED, 0}, VARYING = {SHAPE_VARYING, 0};

Shape shape_of(const Row *row, IrValue value)
{
    uint32_t id = map_get_number(&row->ids, (uintptr_t)value);
    return id == NO_ID ? UNIFORM : row->shapes.items[id];
}

Shape join_shapes(Shape first, Shape second)
{
    if (first.kind == SHAPE_UNKNOWN || second.kind == SHAPE_UNKNOWN)
        return first.kind == SHAPE_UNKNOWN ? second : first;
    return first.kind == second.kind && first.stride == second.stride ? first : VARYING;
}

bool is_harmless(IrValue instruction)
{
    uint64_t divisor;
    if (is_division(instruction))
        return is_number(LLVMGetOperand(instruction, 1), &divisor) && divisor &&
               divisor != bits_mask(ir_width(instruction));
    if (LLVMIsACallInst(instruction))
        return direct_callee(instruction) && has_attribute(direct_callee(instruction), "speculatable");
    return !LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction) &&
           !LLVMIsAUnreachableInst(instruction);
}

uint64_t variable_stride(const Row *row, IrValue variable)
{
    return bits_align_up(type_size_bytes(row->ir, LLVMGetAllocatedType(variable)),
                         LLVMGetAlignment(variable));
}

uint64_t index_scale(const Row *row, IrValue instruction)
{
    return LLVMIsAGetElementPtrInst(instruction) && LLVMGetNumOperands(instruction) == 2 &&
                   LLVMTypeOf(LLVMGetOperand(instruction, 1)) == row->ir->address
               ? type_size_bytes(row->ir, LLVMGetGEPSourceElementType(instruction))
               : 0;
}

static uint64_t stride_of(const Row *row, IrValue instruction, unsigned operand)
{
    return (uint64_t)shape_of(row, LLVMGetOperand(instruction, operand)).stride;
}

/* All operands are strided, and not all uniform. */
static bool find_stride(const Row *row, IrValue instruction, uint64_t width_bits, uint64_t *stride)
{
    uint64_t first = stride_of(row, instruction, 0), number = 0,
             second = LLVMGetNumOperands(instruction) > 1 ? stride_of(row, instruction, 1) : 0;
    bool has_number =
        LLVMIsABinaryOperator(instruction) && is_number(LLVMGetOperand(instruction, 1), &number);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMOr:
        *stride = first + second;
        return LLVMGetInstructionOpcode(instruction) == LLVMAdd || LLVMGetIsDisjoint(instruction);
    case LLVMSub:
        *stride = first - second;
        return true;
    case LLVMXor:
        *stride = -first;
        return has_number && number == bits_mask(width_bits);
    case LLVMMul:
        *stride = first * number;
        return has_number;
    case LLVMShl:
        *stride = first << number % width_bits;
        return has_number && number < width_bits;
    case LLVMGetElementPtr:
        *stride = first + second * index_scale(row, instruction);
        return index_scale(row, instruction) != 0;
    case LLVMSelect:
        *stride = second;
        return !first && second == stride_of(row, instruction, 2);
    case LLVMTrunc:
    case LLVMFreeze:
    case LLVMIntToPtr:
    case LLVMPtrToInt:
        *stride = first;
        return width_bits <= type_width_bits(row->ir, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    default:
        return false;
    }
}

Shape derive_shape(const Row *row, IrValue instruction)
{
    bool are_uniform = true;
    if (LLVMIsACallInst(instruction) && !is_harmless(instruction))
        return VARYING;
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++) {
        Shape operand = shape_of(row, LLVMGetOperand(instruction, index));
        if (operand.kind != SHAPE_STRIDED)
            return operand;
        are_uniform &= is_uniform(operand);
    }
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (are_uniform || (!is_integer(type) && type != row->ir->pointer))
        return are_uniform ? UNIFORM : VARYING;
    uint64_t width_bits = type_width_bits(row->ir, type), stride;
    return width_bits > 1 && width_bits <= 64 && find_stride(row, instruction, width_bits, &stride)
               ? (Shape){SHAPE_STRIDED, bits_sign_extend(stride, width_bits)}
               : VARYING;
}
