/* Video instructions: exact arithmetic on a byte, halfword or word of each source, then a second step with
 * the third. */
#include "guest/maxwell/lifter.h"

enum {
    MERGE_HIGH_HALF,
    MERGE_LOW_HALF,
    MERGE_BYTE_0,
    MERGE_BYTE_2,
    ACCUMULATE,
    MINIMUM,
    MAXIMUM,
    NO_SECOND_STEP
};

static IrValue piece(MaxwellLifter *lifter, MaxwellRole role, unsigned width_bits)
{
    static const uint8_t positions[] = {0, 8, 16, 24, 0, 16, 0}, widths[] = {8, 8, 8, 8, 16, 16, 32};
    const MaxwellOperand *operand = &lifter->instruction.operands[role];
    IrValue field = FIELD(maxwell_source(lifter, role), positions[operand->select], widths[operand->select]);
    IrValue value = EXTEND(field, width_bits, MODIFIER(SOURCE) & (role == ROLE_A ? 1 : 2));
    return operand->negate ? LLVMBuildNeg(lifter->ir->builder, value, "") : value;
}

static IrValue distance(MaxwellLifter *lifter, IrValue a, IrValue b)
{
    return INTRINSIC("llvm.abs", BINARY(Sub, a, b), TRUTH(false));
}

static IrValue first_step(MaxwellLifter *lifter)
{
    IrValue a = piece(lifter, ROLE_A, 64), b = piece(lifter, ROLE_B, 64);
    IrValue count =
        MODIFIER(WRAP) ? BINARY_WITH(And, b, 31) : INTRINSIC("llvm.umin", b, ir_i64(lifter->ir, 32));
    switch (lifter->instruction.opcode) {
    case MAXWELL_VADD:
        return BINARY_WITH(Add, BINARY(Add, a, b), MODIFIER(PLUS_ONE));
    case MAXWELL_VABSDIFF:
        return distance(lifter, a, b);
    case MAXWELL_VMNMX:
        return INTRINSIC(MODIFIER(SUBMODE) ? "llvm.smax" : "llvm.smin", a, b);
    case MAXWELL_VSHL: /* by 32, only the sign can matter, and more might not fit */
        return BINARY(Shl, SELECT(COMPARE_WITH(EQ, count, 32), maxwell_clamp(lifter, a, 2, true), a), count);
    case MAXWELL_VSHR:
        return BINARY(AShr, a, count);
    default:
        return RESIZE(maxwell_compare(lifter, MODIFIER(COMPARE), true, a, b), 64);
    }
}

static IrValue insert(MaxwellLifter *lifter, IrValue word, IrValue value, unsigned position,
                      unsigned width_bits)
{
    IrValue kept = BINARY_WITH(And, word, ~(bits_mask(width_bits) << position));
    return BINARY(Or, kept, BINARY_WITH(Shl, RESIZE(RESIZE(value, width_bits), 32), position));
}

static IrValue second_step(MaxwellLifter *lifter, IrValue value)
{
    unsigned step = MODIFIER(MODE), width_bits = step <= MERGE_LOW_HALF ? 16 : step <= MERGE_BYTE_2 ? 8 : 32;
    if (MODIFIER(SATURATE))
        value = maxwell_clamp(lifter, value, width_bits, MODIFIER(TYPE));
    if (width_bits < 32)
        return insert(lifter, SOURCE(C), value, step == MERGE_HIGH_HALF || step == MERGE_BYTE_2 ? 16 : 0,
                      width_bits);
    IrValue c = EXTEND(SOURCE(C), 64, MODIFIER(TYPE));
    if (step != NO_SECOND_STEP)
        value = step == ACCUMULATE ? BINARY(Add, value, c)
                                   : INTRINSIC(step == MINIMUM ? "llvm.smin" : "llvm.smax", value, c);
    return RESIZE(value, 32);
}

static IrValue multiply_add(MaxwellLifter *lifter)
{
    static const unsigned shifts[] = {0, 7, 15};
    unsigned width_bits = MODIFIER(SATURATE) ? 128 : 64;
    bool is_signed = MODIFIER(SOURCE) || OPERAND(A)->negate || OPERAND(C)->negate;
    IrValue product = BINARY(Mul, piece(lifter, ROLE_A, width_bits), piece(lifter, ROLE_B, width_bits));
    IrValue sum = ir_binary(lifter->ir, OPERAND(C)->negate ? LLVMSub : LLVMAdd, product,
                            EXTEND(SOURCE(C), width_bits, is_signed));
    sum = BINARY_WITH(AShr, BINARY_WITH(Add, sum, MODIFIER(PLUS_ONE)), shifts[MODIFIER(MODE)]);
    return RESIZE(MODIFIER(SATURATE) ? maxwell_clamp(lifter, sum, 32, is_signed) : sum, 32);
}

/* Lane N of a source is a byte of the eight in both. */
static IrValue lane_byte(MaxwellLifter *lifter, MaxwellRole role, unsigned lane)
{
    unsigned select = lifter->instruction.operands[role].select,
             index = select < 4 ? select : select - 4 + lane;
    if (role == ROLE_B)
        index = select < 4 ? 4 + select : 8 - select + lane;
    return EXTEND(FIELD(index < 4 ? SOURCE(A) : SOURCE(B), index % 4 * 8, 8), 32,
                  MODIFIER(SOURCE) & (role == ROLE_A ? 1 : 2));
}

static IrValue four_distances(MaxwellLifter *lifter)
{
    IrValue result = SOURCE(C);
    for (unsigned lane = 0; lane < 4; lane++) {
        if (!(MODIFIER(SUBMODE) >> lane & 1))
            continue;
        IrValue value = distance(lifter, lane_byte(lifter, ROLE_A, lane), lane_byte(lifter, ROLE_B, lane));
        if (MODIFIER(SATURATE))
            value = maxwell_clamp(lifter, value, 8, MODIFIER(TYPE));
        result = MODIFIER(MODE) ? BINARY(Add, result, value) : insert(lifter, result, value, 8 * lane, 8);
    }
    return result;
}

void maxwell_lift_video(MaxwellLifter *lifter)
{
    MaxwellOpcode opcode = lifter->instruction.opcode;
    if (opcode == MAXWELL_VSETP)
        maxwell_truth_result(lifter, RESIZE(first_step(lifter), 1));
    else if (opcode == MAXWELL_VMAD)
        maxwell_result(lifter, multiply_add(lifter));
    else
        maxwell_result(lifter, opcode == MAXWELL_VABSDIFF4 ? four_distances(lifter)
                                                           : second_step(lifter, first_step(lifter)));
}
