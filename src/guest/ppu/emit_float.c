/* Scalar floating point. The runtime has every operation, with the FPSCR's flags and rounding modes. A
 * program that never looks at the FPSCR gets the machine's own arithmetic where that gives the same bits. */
#include "guest/ppu/emit.h"

enum { EXCEPTION_SUMMARY_SHIFT = 28 };

static IrValue fpr(PpuEmitter *emitter, unsigned field)
{
    return ppu_read(emitter, ppu_slot(emitter, PPU_FPR, field));
}

static void record(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    PpuIf scope;
    if (ppu_if(ir, ppu_records(emitter), PPU_EVEN, &scope)) {
        IrValue summary =
            ir_binary_constant(ir, LLVMLShr, ppu_fixed_cell(emitter, PPU_FPSCR), EXCEPTION_SUMMARY_SHIFT);
        ppu_set_condition_number(emitter, ir_i32(ir, 1), summary);
        ppu_end_if(ir, &scope);
    }
}

/* `bits` are those of a float or of a double. */
static void set_result(PpuEmitter *emitter, IrValue bits)
{
    if (ir_width(bits) == 32)
        ppu_set_single(emitter, bits);
    else
        ppu_write(emitter, ppu_slot(emitter, PPU_FPR, FIELD_T), bits);
    record(emitter);
}

static IrValue as_real(const Ir *ir, IrValue bits)
{
    return ir_bitcast(ir, bits, ir_width(bits) == 32 ? ir->f32 : ir->f64);
}

static IrValue as_bits(const Ir *ir, IrValue real)
{
    return ir_bitcast(ir, real, LLVMTypeOf(real) == ir->f32 ? ir->i32 : ir->i64);
}

static IrValue is_nan(const Ir *ir, IrValue bits)
{
    IrValue real = as_real(ir, bits);
    return LLVMBuildFCmp(ir->builder, LLVMRealUNO, real, real, "");
}

/* Which NaN an operation gives differs among machines. The PPU's is the first operand that is one, made
 * quiet. */
static IrValue with_guest_nan(const Ir *ir, IrValue result, IrValue left, IrValue right)
{
    PpuIf scope;
    if (!ppu_if(ir, is_nan(ir, result), PPU_RARELY, &scope))
        return result;
    LLVMTypeRef type = LLVMTypeOf(result);
    IrValue nan = ppu_call_pure(ir, type == ir->i32 ? "__ppu_single_nan" : "__ppu_double_nan", type,
                                IR_VALUES(left, right));
    return ppu_end_if_with(ir, &scope, nan, result);
}

/* NULL unless the machine's arithmetic serves. */
static IrValue native_binary(PpuEmitter *emitter, unsigned variant, LLVMOpcode opcode, unsigned second)
{
    const Ir *ir = emitter->ir;
    IrValue left = variant & PPU_SINGLE ? ppu_known_single(emitter, FIELD_A) : fpr(emitter, FIELD_A);
    IrValue right = variant & PPU_SINGLE ? ppu_known_single(emitter, second) : fpr(emitter, second);
    if (!left || !right)
        return NULL;
    IrValue first = as_real(ir, left);
    return with_guest_nan(ir, as_bits(ir, ir_binary(ir, opcode, first, as_real(ir, right))), left, right);
}

static IrValue native_to_word(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    IrValue single = ppu_known_single(emitter, FIELD_B);
    if (!single)
        return NULL;
    return ir_resize_signed(ir, ppu_call_pure(ir, "__ppu_single_to_word", ir->i32, IR_VALUES(single)), 64);
}

static IrValue native_result(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    switch (variant & ~PPU_SINGLE) {
    case PPU_ADD:
        return native_binary(emitter, variant, LLVMFAdd, FIELD_B);
    case PPU_SUBTRACT:
        return native_binary(emitter, variant, LLVMFSub, FIELD_B);
    case PPU_MULTIPLY:
        return native_binary(emitter, variant, LLVMFMul, FIELD_C);
    case PPU_DIVIDE:
        return native_binary(emitter, variant, LLVMFDiv, FIELD_B);
    case PPU_TO_WORD | PPU_TRUNCATED:
        return native_to_word(emitter);
    case PPU_FROM_INTEGER:
        return as_bits(ir, LLVMBuildSIToFP(ir->builder, fpr(emitter, FIELD_B), ir->f64, ""));
    default:
        return NULL;
    }
}

static IrValue operand_if_named(PpuEmitter *emitter, char letter, unsigned field)
{
    for (const char *operand = emitter->instruction->operands; *operand; operand++)
        if (*operand == letter)
            return fpr(emitter, field);
    return ir_i64(emitter->ir, 0);
}

void ppu_emit_float_arithmetic(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue result = emitter->variables && !emitter->keeps_fpscr ? native_result(emitter, variant) : NULL;
    if (!result) {
        IrValue arguments[4] = {ir_i32(ir, variant)};
        for (unsigned i = 0; i < 3; i++)
            arguments[1 + i] = operand_if_named(emitter, (char)('A' + i), FIELD_A - 5 * i);
        result = ppu_call(emitter, "__ppu_float", ir->i64, arguments, COUNT_OF(arguments));
        if (variant & PPU_SINGLE && emitter->variables)
            result = ppu_narrow(ir, result);
    }
    set_result(emitter, result);
}

void ppu_emit_float_move(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue bits = ppu_known_single(emitter, FIELD_B);
    bits = bits ? bits : fpr(emitter, FIELD_B);
    uint64_t sign = UINT64_C(1) << (ir_width(bits) - 1);
    if (variant & CLEARS_SIGN)
        bits = ir_binary_constant(ir, LLVMAnd, bits, ~sign);
    if (variant & FLIPS_SIGN)
        bits = ir_binary_constant(ir, LLVMXor, bits, sign);
    set_result(emitter, bits);
}

/* Two registers as floats if both are known to be, else as doubles. */
static void read_pair(PpuEmitter *emitter, unsigned first, unsigned second, IrValue pair[2])
{
    pair[0] = ppu_known_single(emitter, first);
    pair[1] = ppu_known_single(emitter, second);
    if (!pair[0] || !pair[1]) {
        pair[0] = fpr(emitter, first);
        pair[1] = fpr(emitter, second);
    }
}

void ppu_emit_float_select(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    const Ir *ir = emitter->ir;
    IrValue tested[2], choices[2];
    read_pair(emitter, FIELD_A, FIELD_A, tested);
    read_pair(emitter, FIELD_C, FIELD_B, choices);
    IrValue real = as_real(ir, tested[0]);
    IrValue is_positive = LLVMBuildFCmp(ir->builder, LLVMRealOGE, real, LLVMConstNull(LLVMTypeOf(real)), "");
    set_result(emitter, ir_select(ir, is_positive, choices[0], choices[1]));
}

void ppu_emit_float_compare(PpuEmitter *emitter, unsigned variant)
{
    static const LLVMRealPredicate tests[] = {LLVMRealOLT, LLVMRealOGT, LLVMRealOEQ, LLVMRealUNO};
    const Ir *ir = emitter->ir;
    IrValue field = ppu_bits(emitter, FIELD_T + 2, 3), pair[2], bits[4];
    if (emitter->keeps_fpscr || !emitter->variables) {
        IrValue left = fpr(emitter, FIELD_A), right = fpr(emitter, FIELD_B);
        IrValue is_ordered = ir_i32(ir, (variant & ORDERED) != 0);
        ppu_set_condition_number(
            emitter, field,
            ppu_call(emitter, "__ppu_float_compare", ir->i32, IR_VALUES(left, right, is_ordered)));
        return;
    }
    read_pair(emitter, FIELD_A, FIELD_B, pair);
    IrValue left = as_real(ir, pair[0]), right = as_real(ir, pair[1]);
    for (unsigned i = 0; i < 4; i++)
        bits[i] = LLVMBuildFCmp(ir->builder, tests[i], left, right, "");
    ppu_set_condition(emitter, field, bits);
}

void ppu_emit_read_fpscr(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    /* The upper half is undefined. The Cell makes a NaN of it, and QEMU zero. */
    IrValue upper = ir_i32(emitter->ir, emitter->image->is_ps3 ? 0xfff80000 : 0);
    set_result(emitter, ir_join(emitter->ir, upper, ppu_fixed_cell(emitter, PPU_FPSCR)));
}

void ppu_emit_condition_from_fpscr(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    IrValue taken = ppu_call(emitter, "__ppu_take_fpscr_field", emitter->ir->i32,
                             IR_VALUES(ppu_bits(emitter, FIELD_A + 2, 3)));
    ppu_set_condition_number(emitter, ppu_bits(emitter, FIELD_T + 2, 3), taken);
}

void ppu_emit_write_fpscr(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue fields = variant & IMMEDIATE
                         ? ir_binary(ir, LLVMLShr, ir_i32(ir, 128), ppu_bits(emitter, FIELD_T + 2, 3))
                         : ppu_bits(emitter, 17, 8);
    IrValue source = variant & IMMEDIATE
                         ? ir_binary_constant(ir, LLVMMul, ppu_bits(emitter, 12, 4), 0x11111111)
                         : ppu_low_half(ir, fpr(emitter, FIELD_B));
    ppu_call(emitter, "__ppu_set_fpscr_fields", ir->void_type, IR_VALUES(fields, source));
    record(emitter);
}

void ppu_emit_write_fpscr_bit(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    ppu_call(emitter, "__ppu_set_fpscr_bit", ir->void_type,
             IR_VALUES(ppu_bits(emitter, FIELD_T, 5), ir_i32(ir, (variant & WITH_ONES) != 0)));
    record(emitter);
}
