/* Vector arithmetic. */
#include "guest/ppu/lanes.h"

#include <string.h>

static IrValue extend(const Ir *ir, IrValue value, unsigned width_bits, bool is_signed)
{
    return is_signed ? ir_resize_signed(ir, value, width_bits) : ir_resize(ir, value, width_bits);
}

/* An element of the variant's size and sign, in 32 bits. */
static IrValue element(PpuLanes *lanes, unsigned field, IrValue index)
{
    return extend(lanes->ir, ppu_element(lanes, field, lanes->size_bytes, index), 32,
                  lanes->variant & SIGNED);
}

/* Part `part` of the `count` that lie under the element of the result. */
static IrValue part_index(const PpuLanes *lanes, unsigned count, unsigned part)
{
    return ir_binary_constant(lanes->ir, LLVMAdd, ir_binary_constant(lanes->ir, LLVMMul, lanes->index, count),
                              part);
}

static IrValue exact_sum(PpuLanes *lanes, LLVMOpcode opcode, IrValue left, IrValue right)
{
    unsigned width_bits = lanes->size_bytes == WORD ? 64 : 32;
    left = extend(lanes->ir, left, width_bits, lanes->variant & SIGNED);
    return ir_binary(lanes->ir, opcode, left, extend(lanes->ir, right, width_bits, lanes->variant & SIGNED));
}

static IrValue shifted(PpuLanes *lanes, IrValue value, IrValue count)
{
    const Ir *ir = lanes->ir;
    unsigned operation = lanes->variant & OP_MASK, width_bits = 8 * lanes->size_bytes;
    count = ir_binary_constant(ir, LLVMAnd, count, width_bits - 1);
    if (operation == OP_SHIFT_RIGHT)
        return ir_binary(ir, lanes->variant & SIGNED ? LLVMAShr : LLVMLShr, value, count);
    IrValue left = ir_binary(ir, LLVMShl, value, count);
    if (operation == OP_SHIFT_LEFT)
        return left;
    IrValue back = ir_binary_constant(ir, LLVMAnd, LLVMBuildNeg(ir->builder, count, ""), width_bits - 1);
    return ir_binary(ir, LLVMOr, left, ir_binary(ir, LLVMLShr, value, back));
}

static IrValue binary(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    unsigned operation = lanes->variant & OP_MASK;
    bool is_signed = lanes->variant & SIGNED;
    IrValue left = element(lanes, FIELD_A, lanes->index), right = element(lanes, FIELD_B, lanes->index);
    LLVMIntPredicate greater = is_signed ? LLVMIntSGT : LLVMIntUGT;
    LLVMOpcode sum = operation == OP_SUBTRACT ? LLVMSub : LLVMAdd;
    switch (operation) {
    case OP_ADD:
    case OP_SUBTRACT:
        if (lanes->variant & SATURATES)
            return ppu_saturate(lanes, exact_sum(lanes, sum, left, right), lanes->size_bytes, is_signed);
        return ir_binary(ir, sum, left, right);
    case OP_AVERAGE:
        return ir_binary_constant(ir, LLVMLShr,
                                  ir_binary_constant(ir, LLVMAdd, exact_sum(lanes, sum, left, right), 1), 1);
    case OP_MAXIMUM:
        return ir_select(ir, ir_compare(ir, greater, left, right), left, right);
    case OP_MINIMUM:
        return ir_select(ir, ir_compare(ir, greater, left, right), right, left);
    case OP_ROTATE:
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return shifted(lanes, left, right);
    case OP_EQUAL:
    case OP_GREATER:
        return ir_resize_signed(ir, ir_compare(ir, operation == OP_EQUAL ? LLVMIntEQ : greater, left, right),
                                32);
    case OP_CARRY:
        return ir_compare(ir, LLVMIntUGT, right, ir_not(ir, left));
    case OP_NO_BORROW:
        return ir_compare(ir, LLVMIntUGE, left, right);
    default:
        return ppu_logic(ir, lanes->variant, left, right);
    }
}

static void emit_lanes(PpuEmitter *emitter, unsigned variant, unsigned size_bytes, PpuLaneFunction function)
{
    PpuLanes lanes = ppu_lanes(emitter, variant);
    ppu_lanes_set(&lanes, size_bytes, function);
}

void ppu_emit_vector_binary(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, variant & SIZE_MASK, binary);
}

static IrValue selected(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue left = element(lanes, FIELD_A, lanes->index), right = element(lanes, FIELD_B, lanes->index);
    IrValue mask = element(lanes, FIELD_C, lanes->index);
    return ir_binary(ir, LLVMXor, left, ir_binary(ir, LLVMAnd, ir_binary(ir, LLVMXor, left, right), mask));
}

void ppu_emit_vector_select(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, WORD, selected);
}

static IrValue product_at(PpuLanes *lanes, IrValue index)
{
    IrValue left = element(lanes, FIELD_A, index),
            right = ppu_element(lanes, FIELD_B, lanes->size_bytes, index);
    return ir_binary(lanes->ir, LLVMMul, left,
                     extend(lanes->ir, right, 32, (lanes->variant & (SIGNED | MIXED)) == SIGNED));
}

static IrValue product(PpuLanes *lanes)
{
    return product_at(lanes, part_index(lanes, 2, (lanes->variant & SECOND) != 0));
}

void ppu_emit_vector_multiply(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, 2 * (variant & SIZE_MASK), product);
}

static IrValue product_and_sum(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue term = product_at(lanes, lanes->index), other = element(lanes, FIELD_C, lanes->index);
    if (!(lanes->variant & SATURATES))
        return ir_binary(ir, LLVMAdd, term, other);
    term = ir_binary_constant(ir, LLVMAdd, term, lanes->variant & ROUNDS ? 1 << 14 : 0);
    return ppu_saturate(lanes, ir_binary(ir, LLVMAdd, ir_binary_constant(ir, LLVMAShr, term, 15), other),
                        HALF, true);
}

void ppu_emit_vector_multiply_add(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant | SIGNED, HALF, product_and_sum);
}

static IrValue sum_of_products(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    bool is_signed = lanes->variant & SIGNED;
    unsigned count = WORD / lanes->size_bytes, width_bits = lanes->variant & SATURATES ? 64 : 32;
    IrValue sum = extend(ir, ppu_element(lanes, FIELD_C, WORD, lanes->index), width_bits, is_signed);
    for (unsigned part = 0; part < count; part++)
        sum = ir_binary(ir, LLVMAdd, sum,
                        extend(ir, product_at(lanes, part_index(lanes, count, part)), width_bits, is_signed));
    return lanes->variant & SATURATES ? ppu_saturate(lanes, sum, WORD, is_signed) : sum;
}

void ppu_emit_vector_multiply_sum(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, WORD, sum_of_products);
}

/* Each sum covers one, two or four words, and goes to the last of them. */
static IrValue sum_across(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    bool is_signed = lanes->variant & SIGNED;
    unsigned words = lanes->variant & WIDE       ? 4
                     : lanes->size_bytes == WORD ? 2
                                                 : 1,
             per_word = WORD / lanes->size_bytes;
    IrValue sum = extend(ir, ppu_element(lanes, FIELD_B, WORD, lanes->index), 64, is_signed);
    for (unsigned part = 0; part < words * per_word; part++) {
        IrValue term = element(lanes, FIELD_A, part_index(lanes, per_word, part - (words - 1)));
        sum = ir_binary(ir, LLVMAdd, sum, extend(ir, term, 64, is_signed));
    }
    IrValue is_last = ir_compare_constant(
        ir, LLVMIntEQ, ir_binary_constant(ir, LLVMAnd, lanes->index, words - 1), words - 1);
    return ppu_saturate(lanes, ir_select(ir, is_last, sum, ir_i64(ir, 0)), WORD, is_signed);
}

void ppu_emit_vector_sum(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, WORD, sum_across);
}

static IrValue float_element(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    const char *operands = lanes->emitter->instruction->operands;
    IrValue first = strchr(operands, 'y') ? ppu_element(lanes, FIELD_A, WORD, lanes->index)
                                          : ppu_bits(lanes->emitter, FIELD_A, 5);
    IrValue second = ppu_element(lanes, FIELD_B, WORD, lanes->index);
    IrValue third = strchr(operands, 'w') ? ppu_element(lanes, FIELD_C, WORD, lanes->index) : ir_i32(ir, 0);
    return ppu_call(lanes->emitter, "__ppu_vector_float", ir->i32,
                    IR_VALUES(ir_i32(ir, lanes->variant), first, second, third));
}

void ppu_emit_vector_float(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, WORD, float_element);
}

static IrValue status(PpuLanes *lanes)
{
    IrValue is_last = ir_compare_constant(lanes->ir, LLVMIntEQ, lanes->index, VECTOR_WORDS - 1);
    return ir_select(lanes->ir, is_last, ppu_fixed_cell(lanes->emitter, PPU_VSCR), ir_i32(lanes->ir, 0));
}

void ppu_emit_vector_status(PpuEmitter *emitter, unsigned variant)
{
    PpuLanes lanes = ppu_lanes(emitter, variant);
    if (variant & STORES)
        ppu_set_fixed_cell(emitter, PPU_VSCR,
                           ppu_element(&lanes, FIELD_B, WORD, ir_i32(emitter->ir, VECTOR_WORDS - 1)));
    else
        ppu_lanes_set(&lanes, WORD, status);
}
