/* Integer arithmetic, logic, shifts and rotations. Where the architecture leaves a result undefined, a PS3
 * program gets the Cell's and a Linux program QEMU's. */
#include "guest/ppu/emit.h"

enum { OVERFLOW_BIT = 1 << 10 };

static bool if_overflow_enabled(PpuEmitter *emitter, PpuIf *scope)
{
    return emitter->instruction->form == FORM_XO &&
           ppu_if(emitter->ir, ppu_has(emitter, OVERFLOW_BIT), PPU_EVEN, scope);
}

static void end_overflow(PpuEmitter *emitter, const PpuIf *scope, IrValue overflows)
{
    const Ir *ir = emitter->ir;
    ppu_set_fixed_cell(emitter, PPU_OVERFLOW, overflows);
    IrValue before = ppu_fixed_cell(emitter, PPU_SUMMARY_OVERFLOW);
    ppu_set_fixed_cell(emitter, PPU_SUMMARY_OVERFLOW,
                       ir_binary(ir, LLVMOr, before, ir_resize(ir, overflows, 32)));
    ppu_end_if(ir, scope);
}

static IrValue addend(PpuEmitter *emitter, unsigned variant)
{
    if (variant & IMMEDIATE)
        return ppu_fold(emitter->ir, LLVMShl, ppu_immediate(emitter),
                        ir_i64(emitter->ir, variant & SHIFTED ? 16 : 0));
    if (variant & (WITH_ZERO | WITH_ONES))
        return ir_i64(emitter->ir, variant & WITH_ONES ? UINT64_MAX : 0);
    return ppu_gpr(emitter, FIELD_B);
}

void ppu_emit_add(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue source = variant & BASE ? ppu_base(emitter) : ppu_gpr(emitter, FIELD_A);
    IrValue left = variant & SUBTRACTS ? ir_not(ir, source) : source, right = addend(emitter, variant);
    IrValue carry = variant & ADDS_CARRY
                        ? ir_resize(ir, ppu_fixed_cell(emitter, PPU_CARRY * PPU_SLOT_CELLS), 1)
                        : ir_constant(ir->i1, (variant & SUBTRACTS) != 0);
    IrValue result =
        (variant & (SUBTRACTS | ADDS_CARRY)) == SUBTRACTS
            ? ppu_fold(ir, LLVMSub, right, source)
            : ppu_fold(ir, LLVMAdd, ppu_fold(ir, LLVMAdd, left, right), ir_resize(ir, carry, 64));
    if (variant & SETS_CARRY) {
        IrValue room = variant & SUBTRACTS ? source : ir_not(ir, left);
        IrValue with_carry = ir_compare(ir, LLVMIntUGE, right, room);
        ppu_set_fixed_cell(emitter, PPU_CARRY * PPU_SLOT_CELLS,
                           ir_select(ir, carry, with_carry, ir_compare(ir, LLVMIntUGT, right, room)));
    }
    PpuIf scope;
    if (if_overflow_enabled(emitter, &scope)) {
        IrValue from_left = ir_binary(ir, LLVMXor, left, result);
        IrValue signs = ir_binary(ir, LLVMAnd, from_left, ir_binary(ir, LLVMXor, right, result));
        end_overflow(emitter, &scope, ir_compare_constant(ir, LLVMIntSLT, signs, 0));
    }
    ppu_set_result(emitter, FIELD_T, result);
}

static IrValue extend(const Ir *ir, IrValue value, bool is_signed)
{
    return is_signed ? ir_resize_signed(ir, value, 64) : ir_resize(ir, value, 64);
}

/* A register, or without WIDE its lower half extended. */
static IrValue operand(PpuEmitter *emitter, unsigned field, unsigned variant)
{
    return variant & WIDE ? ppu_gpr(emitter, field)
                          : extend(emitter->ir, ppu_gpr_word(emitter, field), variant & SIGNED);
}

static IrValue high_product(const Ir *ir, IrValue left, IrValue right, bool is_signed)
{
    return ppu_call_pure(ir, "__ppu_multiply_high", ir->i64, IR_VALUES(left, right, ir_i32(ir, is_signed)));
}

void ppu_emit_multiply(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue left = operand(emitter, FIELD_A, variant | SIGNED);
    IrValue right =
        variant & IMMEDIATE ? ppu_immediate(emitter) : operand(emitter, FIELD_B, variant | SIGNED);
    IrValue result = ir_binary(ir, LLVMMul, left, right);
    PpuIf scope;
    if (if_overflow_enabled(emitter, &scope)) {
        IrValue high = variant & WIDE ? high_product(ir, left, right, true) : ppu_high_half(ir, result);
        IrValue low = variant & WIDE ? result : ppu_low_half(ir, result);
        end_overflow(
            emitter, &scope,
            ir_compare(ir, LLVMIntNE, high, ir_binary_constant(ir, LLVMAShr, low, ir_width(low) - 1)));
    }
    ppu_set_result(emitter, FIELD_T, result);
}

void ppu_emit_multiply_high(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue left = operand(emitter, FIELD_A, variant), right = operand(emitter, FIELD_B, variant);
    ppu_set_result(emitter, FIELD_T,
                   variant & WIDE ? high_product(ir, left, right, variant & SIGNED)
                                  : extend(ir, ppu_high_half(ir, ir_binary(ir, LLVMMul, left, right)),
                                           variant & SIGNED && emitter->image->is_ps3));
}

void ppu_emit_divide(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue left = variant & WIDE ? ppu_gpr(emitter, FIELD_A) : ppu_gpr_word(emitter, FIELD_A);
    IrValue right = variant & WIDE ? ppu_gpr(emitter, FIELD_B) : ppu_gpr_word(emitter, FIELD_B);
    IrValue overflows = ir_compare_constant(ir, LLVMIntEQ, right, 0);
    if (variant & SIGNED) {
        IrValue is_least = ir_compare_constant(ir, LLVMIntEQ, left, UINT64_C(1) << (ir_width(left) - 1));
        IrValue by_minus_one = ir_compare_constant(ir, LLVMIntEQ, right, UINT64_MAX);
        overflows = ppu_fold(ir, LLVMOr, overflows, ppu_fold(ir, LLVMAnd, is_least, by_minus_one));
    }
    LLVMTypeRef type = LLVMTypeOf(left);
    IrValue quotient = ir_binary(ir, variant & SIGNED ? LLVMSDiv : LLVMUDiv, left,
                                 ir_select(ir, overflows, ir_constant(type, 1), right));
    if (emitter->image->is_ps3)
        quotient = ir_select(ir, overflows, ir_constant(type, 0), quotient);
    PpuIf scope;
    if (if_overflow_enabled(emitter, &scope))
        end_overflow(emitter, &scope, overflows);
    ppu_set_result(emitter, FIELD_T, extend(ir, quotient, false));
}

void ppu_emit_compare(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue is_wide = ppu_has(emitter, WIDE_COMPARISON_BIT), sides[2];
    for (unsigned i = 0; i < 2; i++) {
        IrValue whole = i == 0 || !(variant & IMMEDIATE) ? ppu_gpr(emitter, i ? FIELD_B : FIELD_A)
                        : variant & SIGNED               ? ppu_immediate(emitter)
                                                         : ir_resize(ir, ppu_bits(emitter, 0, 16), 64);
        sides[i] = ir_select(ir, is_wide, whole, extend(ir, ppu_low_half(ir, whole), variant & SIGNED));
    }
    ppu_set_comparison(emitter, ppu_bits(emitter, FIELD_T + 2, 3), sides[0], sides[1], variant & SIGNED);
}

void ppu_emit_logic(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue left = ppu_gpr(emitter, FIELD_T), right = left;
    if (variant & IMMEDIATE)
        right = ir_resize(
            ir, ir_binary_constant(ir, LLVMShl, ppu_bits(emitter, 0, 16), variant & SHIFTED ? 16 : 0), 64);
    else if (ppu_bits(emitter, FIELD_T, 5) != ppu_bits(emitter, FIELD_B, 5))
        right = ppu_gpr(emitter, FIELD_B);
    ppu_set_result(emitter, FIELD_A, ppu_logic(ir, variant, left, right));
}

void ppu_emit_extend(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    ppu_set_result(emitter, FIELD_A,
                   extend(ir, ir_resize(ir, ppu_gpr_word(emitter, FIELD_T), 8 * variant), true));
}

void ppu_emit_count_zeros(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue source = variant & WIDE ? ppu_gpr(emitter, FIELD_T) : ppu_gpr_word(emitter, FIELD_T);
    IrValue count = ir_intrinsic(ir, "llvm.ctlz", IR_VALUES(source, ir_constant(ir->i1, 0)));
    ppu_set_result(emitter, FIELD_A, extend(ir, ir_resize(ir, count, 32), false));
}

/* The count of a shift has one bit more than the width needs; `is_beyond` says whether that is set. */
static IrValue shift_count(PpuEmitter *emitter, unsigned variant, IrValue *is_beyond)
{
    const Ir *ir = emitter->ir;
    unsigned width_bits = variant & WIDE ? 64 : 32;
    IrValue count = variant & IMMEDIATE ? ppu_bits(emitter, FIELD_B, 5) : ppu_gpr_word(emitter, FIELD_B);
    if (variant & IMMEDIATE && variant & WIDE)
        count = ir_binary(ir, LLVMOr, count, ir_binary_constant(ir, LLVMShl, ppu_bits(emitter, 1, 1), 5));
    *is_beyond = ir_compare_constant(ir, LLVMIntNE, ir_binary_constant(ir, LLVMAnd, count, width_bits), 0);
    return ir_resize(ir, ir_binary_constant(ir, LLVMAnd, count, width_bits - 1), width_bits);
}

void ppu_emit_shift(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue is_beyond, count = shift_count(emitter, variant, &is_beyond);
    IrValue source = variant & WIDE ? ppu_gpr(emitter, FIELD_T) : ppu_gpr_word(emitter, FIELD_T);
    IrValue shifted = ir_binary(ir, (variant & OP_MASK) == OP_SHIFT_LEFT ? LLVMShl : LLVMLShr, source, count);
    ppu_set_result(emitter, FIELD_A,
                   extend(ir, ir_select(ir, is_beyond, ir_constant(LLVMTypeOf(source), 0), shifted), false));
}

void ppu_emit_shift_signed(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue is_beyond, count = shift_count(emitter, variant, &is_beyond);
    IrValue source = variant & WIDE ? ppu_gpr(emitter, FIELD_T) : ppu_gpr_word(emitter, FIELD_T);
    LLVMTypeRef type = LLVMTypeOf(source);
    IrValue ones = ir_constant(type, UINT64_MAX);
    IrValue lost = ir_select(ir, is_beyond, ones, ir_not(ir, ir_binary(ir, LLVMShl, ones, count)));
    IrValue loses_ones = ir_compare_constant(ir, LLVMIntNE, ir_binary(ir, LLVMAnd, source, lost), 0);
    ppu_set_fixed_cell(emitter, PPU_CARRY * PPU_SLOT_CELLS,
                       ir_binary(ir, LLVMAnd, ir_compare_constant(ir, LLVMIntSLT, source, 0), loses_ones));
    count = ir_select(ir, is_beyond, ir_constant(type, ir_width(source) - 1), count);
    ppu_set_result(emitter, FIELD_A, extend(ir, ir_binary(ir, LLVMAShr, source, count), true));
}

static IrValue rotate(const Ir *ir, IrValue value, IrValue count)
{
    if (LLVMIsNull(count))
        return value;
    IrValue back = ir_binary_constant(ir, LLVMAnd, LLVMBuildNeg(ir->builder, count, ""), ir_width(value) - 1);
    IrValue left = ir_binary(ir, LLVMShl, value, count);
    return ir_binary(ir, LLVMOr, left, ir_binary(ir, LLVMLShr, value, back));
}

/* Bits are numbered from the top, and the mask wraps if `first` is after `last`. */
static void set_masked(PpuEmitter *emitter, unsigned variant, IrValue rotated, IrValue first, IrValue last)
{
    const Ir *ir = emitter->ir;
    IrValue from_first = ir_binary(ir, LLVMLShr, ir_i64(ir, UINT64_MAX), ir_resize(ir, first, 64));
    IrValue after_last = ir_binary(ir, LLVMLShr, ir_i64(ir, INT64_MAX), ir_resize(ir, last, 64));
    IrValue wraps = ir_resize_signed(ir, ir_compare(ir, LLVMIntUGT, first, last), 64);
    IrValue mask = ir_binary(ir, LLVMXor, ir_binary(ir, LLVMXor, from_first, after_last), wraps);
    IrValue result = ppu_fold(ir, LLVMAnd, rotated, mask);
    if (variant & INSERTS)
        result = ir_binary(ir, LLVMOr, result,
                           ir_binary(ir, LLVMAnd, ppu_gpr(emitter, FIELD_A), ir_not(ir, mask)));
    ppu_set_result(emitter, FIELD_A, result);
}

void ppu_emit_rotate_word(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue is_beyond, count = shift_count(emitter, variant, &is_beyond);
    IrValue rotated = rotate(ir, ppu_gpr_word(emitter, FIELD_T), count);
    IrValue first = ir_binary_constant(ir, LLVMAdd, ppu_bits(emitter, FIELD_C, 5), 32);
    IrValue last = ir_binary_constant(ir, LLVMAdd, ppu_bits(emitter, FIELD_E, 5), 32);
    set_masked(emitter, variant, ir_join(ir, rotated, rotated), first, last);
}

void ppu_emit_rotate_double(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue is_beyond, count = shift_count(emitter, variant | WIDE, &is_beyond);
    IrValue edge = ppu_bits(emitter, FIELD_C, 5);
    edge = ir_binary(ir, LLVMOr, edge, ir_binary_constant(ir, LLVMAnd, emitter->word, 32));
    IrValue last = variant & CLEARS_RIGHT  ? edge
                   : variant & CLEARS_LEFT ? ir_i32(ir, 63)
                                           : ir_binary_constant(ir, LLVMXor, ir_resize(ir, count, 32), 63);
    set_masked(emitter, variant, rotate(ir, ppu_gpr(emitter, FIELD_T), count),
               variant & CLEARS_RIGHT ? ir_i32(ir, 0) : edge, last);
}
