/* Arithmetic on singles, doubles and pairs of halves. */
#include "guest/maxwell/lifter.h"

static IrValue operand(MaxwellLifter *lifter, MaxwellRole role)
{
    return maxwell_float_source(lifter, role, lifter->instruction.flavour == MAXWELL_DOUBLE ? 64 : 32);
}

static IrValue multiply(MaxwellLifter *lifter)
{
    static const double scales[] = {1, 0.5, 0.25, 0.125, 8, 4, 2};
    IrValue a = operand(lifter, ROLE_A);
    if (MODIFIER(MODE))
        a = maxwell_real_bits(lifter, BINARY(FMul, maxwell_real(lifter, a),
                                             LLVMConstReal(lifter->ir->f32, scales[MODIFIER(MODE)])));
    return maxwell_fused(lifter, a, operand(lifter, ROLE_B), NULL);
}

/* A NaN loses to any number, and -0 is less than +0. */
static IrValue choose_extreme(MaxwellLifter *lifter)
{
    LLVMBuilderRef builder = lifter->ir->builder;
    IrValue a = operand(lifter, ROLE_A), b = operand(lifter, ROLE_B), wants_least = SOURCE(PREDICATE);
    IrValue x = maxwell_real(lifter, a), y = maxwell_real(lifter, b);
    IrValue wins = SELECT(wants_least, LLVMBuildFCmp(builder, LLVMRealOLT, x, y, ""),
                          LLVMBuildFCmp(builder, LLVMRealOGT, x, y, ""));
    IrValue tied = SELECT(wants_least, BINARY(Or, a, b), BINARY(And, a, b));
    IrValue other = SELECT(LLVMBuildFCmp(builder, LLVMRealOEQ, x, y, ""), tied, b);
    return SELECT(BINARY(Or, wins, LLVMBuildFCmp(builder, LLVMRealUNO, y, y, "")), a, other);
}

/* FCHK sends a division down its slow path, which is right for any operands. The fast one is safe for these.
 */
static IrValue has_moderate_exponent(MaxwellLifter *lifter, MaxwellRole role)
{
    enum { BIAS = 127, REACH = 60 };
    return COMPARE_WITH(ULE, BINARY_WITH(Sub, RESIZE(FIELD(operand(lifter, role), 23, 8), 32), BIAS - REACH),
                        2 * REACH);
}

/* The hardware's approximations are replaced by the library's functions, and so RRO has no range to reduce.
 */
static IrValue special_function(MaxwellLifter *lifter)
{
    enum { RECIPROCAL = 4, RECIPROCAL_ROOT, RECIPROCAL_64, RECIPROCAL_ROOT_64 };
    static const char *const names[] = {"llvm.cos",  "llvm.sin", "llvm.exp2", "llvm.log2", NULL,
                                        "llvm.sqrt", NULL,       "llvm.sqrt", "llvm.sqrt"};
    unsigned function = MODIFIER(MODE);
    bool is_upper_word = function == RECIPROCAL_64 || function == RECIPROCAL_ROOT_64;
    IrValue bits = operand(lifter, ROLE_A);
    IrValue real = maxwell_real(
        lifter, maxwell_flush(lifter, is_upper_word ? ir_join(lifter->ir, bits, WORD(0)) : bits));
    if (names[function])
        real = INTRINSIC(names[function], real);
    if (function >= RECIPROCAL && function <= RECIPROCAL_ROOT_64)
        real = BINARY(FDiv, LLVMConstReal(LLVMTypeOf(real), 1), real);
    return FIELD(maxwell_flush(lifter, maxwell_real_bits(lifter, real)), 32 * is_upper_word, 32);
}

static IrValue arithmetic(MaxwellLifter *lifter)
{
    switch (lifter->instruction.opcode) {
    case MAXWELL_FADD:
        return maxwell_fused(lifter, operand(lifter, ROLE_A), NULL, operand(lifter, ROLE_B));
    case MAXWELL_FMUL:
        return multiply(lifter);
    case MAXWELL_FFMA:
        return maxwell_fused(lifter, operand(lifter, ROLE_A), operand(lifter, ROLE_B),
                             operand(lifter, ROLE_C));
    case MAXWELL_FMNMX:
        return choose_extreme(lifter);
    case MAXWELL_MUFU:
        return special_function(lifter);
    default:
        return operand(lifter, ROLE_B);
    }
}

void maxwell_lift_float(MaxwellLifter *lifter)
{
    MaxwellOpcode opcode = lifter->instruction.opcode;
    if (opcode == MAXWELL_FSET)
        maxwell_truth_result(lifter,
                             maxwell_float_compare(lifter, operand(lifter, ROLE_A), operand(lifter, ROLE_B)));
    else if (opcode == MAXWELL_FCMP)
        maxwell_result(lifter, SELECT(maxwell_float_compare(lifter, operand(lifter, ROLE_C), WORD(0)),
                                      SOURCE(A), SOURCE(B)));
    else if (opcode == MAXWELL_FCHK)
        maxwell_set_predicate(
            lifter, ROLE_P,
            NOT(BINARY(And, has_moderate_exponent(lifter, ROLE_A), has_moderate_exponent(lifter, ROLE_B))));
    else
        maxwell_float_result(lifter, arithmetic(lifter));
}

/* A constant, and a register marked .F32, is one single for both lanes. */
static IrValue half_operand(MaxwellLifter *lifter, MaxwellRole role, unsigned lane)
{
    enum { PAIR, SINGLE, BOTH_LOW };
    const MaxwellOperand *source = &lifter->instruction.operands[role];
    IrValue word = maxwell_source(lifter, role);
    IrValue half = source->kind == OPERAND_CONSTANT || source->select == SINGLE
                       ? maxwell_float_convert(lifter, word, 16, ROUND_ZERO)
                       : FIELD(word, 16 * (source->select == PAIR ? lane : source->select != BOTH_LOW), 16);
    return maxwell_float_signs(lifter, source, half);
}

static void compare_halves(MaxwellLifter *lifter)
{
    IrValue truths[2], halves[2];
    for (unsigned lane = 0; lane < 2; lane++) {
        truths[lane] =
            maxwell_combine(lifter, maxwell_float_compare(lifter, half_operand(lifter, ROLE_A, lane),
                                                          half_operand(lifter, ROLE_B, lane)));
        halves[lane] = RESIZE(SELECT(truths[lane], WORD(MODIFIER(AS_FLOAT) ? 0x3c00 : 0xffff), WORD(0)), 16);
    }
    IrValue both = BINARY(And, truths[0], truths[1]);
    maxwell_set_predicate(lifter, ROLE_P, MODIFIER(SUBMODE) ? both : truths[0]);
    maxwell_set_predicate(lifter, ROLE_Q, MODIFIER(SUBMODE) ? NOT(both) : truths[1]);
    maxwell_result(lifter, ir_join(lifter->ir, halves[1], halves[0]));
}

void maxwell_lift_halves(MaxwellLifter *lifter)
{
    enum { BOTH, AS_SINGLE, ONLY_LOW };
    MaxwellOpcode opcode = lifter->instruction.opcode;
    if (opcode == MAXWELL_HSET2) {
        compare_halves(lifter);
        return;
    }
    IrValue halves[2];
    for (unsigned lane = 0; lane < 2; lane++) {
        IrValue b = half_operand(lifter, ROLE_B, lane);
        IrValue c = opcode == MAXWELL_HFMA2   ? half_operand(lifter, ROLE_C, lane)
                    : opcode == MAXWELL_HADD2 ? b
                                              : NULL;
        halves[lane] = maxwell_float_finish(lifter, maxwell_fused(lifter, half_operand(lifter, ROLE_A, lane),
                                                                  opcode == MAXWELL_HADD2 ? NULL : b, c));
        if (MODIFIER(MODE) >= ONLY_LOW && MODIFIER(MODE) != ONLY_LOW + lane)
            halves[lane] = FIELD(SOURCE(D), 16 * lane, 16);
    }
    maxwell_result(lifter, MODIFIER(MODE) == AS_SINGLE
                               ? maxwell_float_convert(lifter, halves[0], 32, ROUND_NEAREST)
                               : ir_join(lifter->ir, halves[1], halves[0]));
}
