/* Floats are carried as their bits. What LLVM's own operations cannot do, halves and directed rounding, is
 * left to runtime/guest/maxwell/rounding.c. */
#include "guest/maxwell/lifter.h"

enum { FLUSH_AND_ABSORB = 2 };

static uint64_t sign_bit(IrValue bits)
{
    return UINT64_C(1) << (ir_width(bits) - 1);
}

static uint64_t bits_of_one(unsigned width_bits)
{
    return width_bits == 16 ? 0x3c00 : width_bits == 32 ? 0x3f800000 : 0x3ff0000000000000;
}

static LLVMTypeRef real_type(const MaxwellLifter *lifter, unsigned width_bits)
{
    return width_bits == 64 ? lifter->ir->f64 : lifter->ir->f32;
}

IrValue maxwell_real(MaxwellLifter *lifter, IrValue bits)
{
    if (ir_width(bits) == 16)
        bits = maxwell_float_convert(lifter, bits, 32, ROUND_NEAREST);
    return ir_bitcast(lifter->ir, bits, real_type(lifter, ir_width(bits)));
}

IrValue maxwell_real_bits(MaxwellLifter *lifter, IrValue real)
{
    return ir_bitcast(lifter->ir, real,
                      LLVMTypeOf(real) == lifter->ir->f64 ? lifter->ir->i64 : lifter->ir->i32);
}

IrValue maxwell_flush(MaxwellLifter *lifter, IrValue bits)
{
    if (ir_width(bits) == 32)
        return maxwell_real_bits(lifter, gpu_flush(lifter->gpu, maxwell_real(lifter, bits)));
    IrValue exponent = BINARY_WITH(And, bits, ir_width(bits) == 16 ? 0x7c00 : 0x7ff0000000000000);
    return SELECT(COMPARE_WITH(EQ, exponent, 0), BINARY_WITH(And, bits, sign_bit(bits)), bits);
}

/* .FTZ concerns halves only where both sides are halves, and never doubles. */
static IrValue flush_if_asked(MaxwellLifter *lifter, IrValue bits)
{
    bool of_halves =
        lifter->instruction.opcode >= MAXWELL_HADD2 && lifter->instruction.opcode <= MAXWELL_HSET2;
    return MODIFIER(FLUSH) && (ir_width(bits) == 32 || of_halves) ? maxwell_flush(lifter, bits) : bits;
}

IrValue maxwell_float_signs(MaxwellLifter *lifter, const MaxwellOperand *operand, IrValue bits)
{
    bits = flush_if_asked(lifter, bits);
    if (ir_width(bits) == 16)
        return BINARY_WITH(Xor, BINARY_WITH(And, bits, operand->absolute ? 0x7fff : 0xffff),
                           operand->negate ? 0x8000 : 0);
    IrValue real = maxwell_real(lifter, bits);
    if (operand->absolute)
        real = INTRINSIC("llvm.fabs", real);
    return maxwell_real_bits(lifter, operand->negate ? LLVMBuildFNeg(lifter->ir->builder, real, "") : real);
}

IrValue maxwell_float_source(MaxwellLifter *lifter, MaxwellRole role, unsigned width_bits)
{
    const MaxwellOperand *operand = &lifter->instruction.operands[role];
    IrValue bits = width_bits == 64 ? maxwell_wide_source(lifter, role)
                                    : FIELD(maxwell_source(lifter, role), 16 * operand->select, width_bits);
    return maxwell_float_signs(lifter, operand, bits);
}

static IrValue call_runtime(MaxwellLifter *lifter, const char *name, unsigned width_bits, IrValue *arguments,
                            size_t count)
{
    return RESIZE(maxwell_call_pure(lifter, name, lifter->ir->i64, arguments, count), width_bits);
}

IrValue maxwell_float_convert(MaxwellLifter *lifter, IrValue bits, unsigned width_bits,
                              MaxwellRounding rounding)
{
    unsigned from = ir_width(bits);
    if (from == width_bits)
        return bits;
    if (from == 16 || width_bits == 16 || (width_bits < from && rounding != ROUND_NEAREST))
        return call_runtime(lifter, "__tta_maxwell_convert", width_bits,
                            IR_VALUES(RESIZE(bits, 64), WORD(from), WORD(width_bits), WORD(rounding)));
    return maxwell_real_bits(lifter, LLVMBuildFPCast(lifter->ir->builder, maxwell_real(lifter, bits),
                                                     real_type(lifter, width_bits), ""));
}

/* Every integer division starts with this, so it is done in line: round to nearest, and step if that went the
 * wrong way. */
static IrValue round_word(MaxwellLifter *lifter, IrValue magnitude, IrValue is_negative,
                          MaxwellRounding rounding)
{
    enum { TWO_TO_THE_32 = 0x4f800000 };
    const Ir *ir = lifter->ir;
    IrValue nearest = LLVMBuildUIToFP(ir->builder, magnitude, ir->f32, ""),
            bits = maxwell_real_bits(lifter, nearest);
    IrValue overflows = COMPARE_WITH(EQ, bits, TWO_TO_THE_32),
            back = LLVMBuildFPToUI(ir->builder, nearest, ir->i32, "");
    IrValue grown =
        BINARY(Add, bits, RESIZE(SELECT(overflows, TRUTH(false), COMPARE(ULT, back, magnitude)), 32));
    IrValue shrunk =
        BINARY(Sub, bits, RESIZE(SELECT(overflows, TRUTH(true), COMPARE(UGT, back, magnitude)), 32));
    IrValue grows = SELECT(is_negative, TRUTH(rounding == ROUND_DOWN), TRUTH(rounding == ROUND_UP));
    return BINARY(Or, SELECT(grows, grown, shrunk), BINARY_WITH(Shl, RESIZE(is_negative, 32), 31));
}

IrValue maxwell_float_from_integer(MaxwellLifter *lifter, IrValue integer, bool is_signed,
                                   unsigned width_bits, MaxwellRounding rounding)
{
    if (width_bits != 16 && (rounding == ROUND_NEAREST || ir_width(integer) < width_bits))
        return maxwell_real_bits(lifter,
                                 LLVMBuildCast(lifter->ir->builder, is_signed ? LLVMSIToFP : LLVMUIToFP,
                                               integer, real_type(lifter, width_bits), ""));
    IrValue is_negative = is_signed ? COMPARE_WITH(SLT, integer, 0) : TRUTH(false);
    IrValue magnitude = is_signed ? INTRINSIC("llvm.abs", integer, TRUTH(false)) : integer;
    if (width_bits == 32 && ir_width(integer) == 32)
        return round_word(lifter, magnitude, is_negative, rounding);
    return call_runtime(
        lifter, "__tta_maxwell_from_integer", width_bits,
        IR_VALUES(RESIZE(magnitude, 64), RESIZE(is_negative, 32), WORD(width_bits), WORD(rounding)));
}

static IrValue is_zero(MaxwellLifter *lifter, IrValue bits)
{
    return COMPARE_WITH(EQ, BINARY_WITH(Shl, bits, 1), 0);
}

IrValue maxwell_fused(MaxwellLifter *lifter, IrValue a, IrValue b, IrValue c)
{
    LLVMTypeRef type = LLVMTypeOf(a);
    unsigned width_bits = ir_width(a);
    if (MODIFIER(FLUSH) == FLUSH_AND_ABSORB && b) {
        IrValue vanishes = BINARY(Or, is_zero(lifter, a), is_zero(lifter, b));
        a = SELECT(vanishes, LLVMConstNull(type), a);
        b = SELECT(vanishes, LLVMConstNull(type), b);
    }
    if (width_bits == 16 || MODIFIER(ROUND) != ROUND_NEAREST) {
        /* This zero leaves the sign of a zero product alone. */
        IrValue addend = c ? c : ir_constant(type, MODIFIER(ROUND) == ROUND_DOWN ? 0 : sign_bit(a));
        IrValue factor = b ? b : ir_constant(type, bits_of_one(width_bits));
        return call_runtime(lifter, "__tta_maxwell_fused", width_bits,
                            IR_VALUES(RESIZE(a, 64), RESIZE(factor, 64), RESIZE(addend, 64), WORD(width_bits),
                                      WORD(MODIFIER(ROUND))));
    }
    IrValue first = maxwell_real(lifter, a), second = maxwell_real(lifter, b ? b : c);
    return maxwell_real_bits(lifter, b && c ? INTRINSIC("llvm.fma", first, second, maxwell_real(lifter, c))
                                            : ir_binary(lifter->ir, b ? LLVMFMul : LLVMFAdd, first, second));
}

IrValue maxwell_float_finish(MaxwellLifter *lifter, IrValue bits)
{
    bits = flush_if_asked(lifter, bits);
    if (!MODIFIER(SATURATE))
        return bits;
    IrValue saturated = maxwell_real_bits(lifter, gpu_saturate(lifter->gpu, maxwell_real(lifter, bits)));
    return maxwell_float_convert(lifter, saturated, ir_width(bits), ROUND_NEAREST);
}

void maxwell_float_result(MaxwellLifter *lifter, IrValue bits)
{
    bits = maxwell_float_finish(lifter, bits);
    maxwell_result(lifter, RESIZE(bits, MAX(ir_width(bits), 32U)));
    if (!MODIFIER(SETS_FLAGS))
        return;
    IrValue real = maxwell_real(lifter, bits), zero = LLVMConstNull(LLVMTypeOf(real));
    maxwell_set(lifter, STATE_ZERO, LLVMBuildFCmp(lifter->ir->builder, LLVMRealUEQ, real, zero, ""));
    maxwell_set(lifter, STATE_SIGN, LLVMBuildFCmp(lifter->ir->builder, LLVMRealULT, real, zero, ""));
}

IrValue maxwell_float_compare(MaxwellLifter *lifter, IrValue left, IrValue right)
{
    /* LLVM's predicates are sets of the same four outcomes, in another order. */
    unsigned comparison = MODIFIER(COMPARE);
    LLVMRealPredicate predicate =
        (comparison & COMPARE_LESS ? LLVMRealOLT : 0) | (comparison & COMPARE_EQUAL ? LLVMRealOEQ : 0) |
        (comparison & COMPARE_GREATER ? LLVMRealOGT : 0) | (comparison & COMPARE_UNORDERED ? LLVMRealUNO : 0);
    return LLVMBuildFCmp(lifter->ir->builder, predicate, maxwell_real(lifter, left),
                         maxwell_real(lifter, right), "");
}
