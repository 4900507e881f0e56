/* Conversions. The low two bits of a type are the logarithm of its bytes, and the next one is an integer's
 * sign. */
#include "guest/maxwell/lifter.h"

static unsigned width_of(unsigned type)
{
    return 8U << type % 4;
}

static bool is_signed(unsigned type)
{
    return type & 4;
}

static IrValue integer_source(MaxwellLifter *lifter)
{
    unsigned width_bits = width_of(MODIFIER(SOURCE));
    return width_bits == 64 ? maxwell_wide_source(lifter, ROLE_B)
                            : FIELD(SOURCE(B), 8 * OPERAND(B)->select, width_bits);
}

static void integer_result(MaxwellLifter *lifter, IrValue value)
{
    maxwell_result(lifter, EXTEND(value, MAX(ir_width(value), 32U), is_signed(MODIFIER(TYPE))));
}

static void between_integers(MaxwellLifter *lifter)
{
    IrValue value = EXTEND(integer_source(lifter), MODIFIER(SATURATE) ? 64 : 32, is_signed(MODIFIER(SOURCE)));
    if (OPERAND(B)->absolute && is_signed(MODIFIER(SOURCE)))
        value = INTRINSIC("llvm.abs", value, TRUTH(false));
    if (OPERAND(B)->negate)
        value = LLVMBuildNeg(lifter->ir->builder, value, "");
    if (MODIFIER(SATURATE))
        value = maxwell_clamp(lifter, value, width_of(MODIFIER(TYPE)), is_signed(MODIFIER(TYPE)));
    integer_result(lifter, RESIZE(value, width_of(MODIFIER(TYPE))));
}

static void from_integer(MaxwellLifter *lifter)
{
    static const MaxwellRounding mirrored[] = {ROUND_NEAREST, ROUND_UP, ROUND_DOWN, ROUND_ZERO};
    IrValue integer = integer_source(lifter);
    bool has_sign = is_signed(MODIFIER(SOURCE)), negates = OPERAND(B)->negate;
    if (OPERAND(B)->absolute && has_sign) {
        integer = INTRINSIC("llvm.abs", integer, TRUTH(false));
        has_sign = false;
    }
    unsigned width_bits = width_of(MODIFIER(TYPE));
    IrValue bits = maxwell_float_from_integer(lifter, integer, has_sign, width_bits,
                                              negates ? mirrored[MODIFIER(ROUND)] : MODIFIER(ROUND));
    if (negates)
        bits = SELECT(COMPARE_WITH(EQ, integer, 0), bits,
                      BINARY_WITH(Xor, bits, UINT64_C(1) << (width_bits - 1)));
    maxwell_float_result(lifter, bits);
}

static IrValue float_source(MaxwellLifter *lifter)
{
    return maxwell_float_source(lifter, ROLE_B, width_of(MODIFIER(SOURCE)));
}

static IrValue whole_part(MaxwellLifter *lifter, IrValue real)
{
    static const char *const names[] = {"llvm.rint", "llvm.floor", "llvm.ceil", "llvm.trunc"};
    return INTRINSIC(names[MODIFIER(ROUND)], real);
}

static void to_integer(MaxwellLifter *lifter)
{
    unsigned width_bits = width_of(MODIFIER(TYPE));
    IrValue real = maxwell_real(lifter, float_source(lifter));
    IrValue value =
        gpu_float_to_integer(lifter->gpu, MODIFIER(ROUND) == ROUND_ZERO ? real : whole_part(lifter, real),
                             width_bits, is_signed(MODIFIER(TYPE)));
    /* Where either side has 64 bits, a NaN gives the top bit alone. */
    if (width_bits == 64 || width_of(MODIFIER(SOURCE)) == 64)
        value = SELECT(LLVMBuildFCmp(lifter->ir->builder, LLVMRealUNO, real, real, ""),
                       ir_constant(LLVMTypeOf(value), UINT64_C(1) << (width_bits - 1)), value);
    integer_result(lifter, value);
}

static void between_floats(MaxwellLifter *lifter)
{
    IrValue bits = float_source(lifter);
    if (lifter->instruction.opcode == MAXWELL_F2F_ROUND)
        bits = maxwell_real_bits(lifter, whole_part(lifter, maxwell_real(lifter, bits)));
    maxwell_float_result(lifter,
                         maxwell_float_convert(lifter, bits, width_of(MODIFIER(TYPE)), MODIFIER(ROUND)));
}

void maxwell_lift_conversion(MaxwellLifter *lifter)
{
    MaxwellOpcode opcode = lifter->instruction.opcode;
    if (opcode == MAXWELL_I2I)
        between_integers(lifter);
    else if (opcode == MAXWELL_I2F)
        from_integer(lifter);
    else if (opcode == MAXWELL_F2I)
        to_integer(lifter);
    else
        between_floats(lifter);
}
