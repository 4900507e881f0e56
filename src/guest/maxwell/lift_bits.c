/* Moves, logic, shifts, fields and predicates. */
#include "guest/maxwell/lifter.h"

static const LLVMOpcode logic_opcodes[] = {LLVMAnd, LLVMOr, LLVMXor};

/* A function of `count` words, of which the first is the top bit of an index into the truth table. */
static IrValue tabulated(MaxwellLifter *lifter, const IrValue *words, unsigned count, unsigned table)
{
    if (count == 0)
        return WORD(table & 1 ? UINT32_MAX : 0);
    unsigned size = 1U << (count - 1), all = bits_mask(size), when_clear = table & all,
             when_set = table >> size & all;
    if (when_clear == when_set)
        return tabulated(lifter, words + 1, count - 1, when_set);
    if (when_clear == 0 || when_set == 0)
        return BINARY(And, when_set ? words[0] : NOT(words[0]),
                      tabulated(lifter, words + 1, count - 1, when_set | when_clear));
    if (when_clear == all || when_set == all)
        return BINARY(Or, when_set == all ? words[0] : NOT(words[0]),
                      tabulated(lifter, words + 1, count - 1, when_set & when_clear));
    IrValue difference =
        BINARY(And, words[0], tabulated(lifter, words + 1, count - 1, when_set ^ when_clear));
    return BINARY(Xor, difference, tabulated(lifter, words + 1, count - 1, when_clear));
}

static void logic(MaxwellLifter *lifter)
{
    enum { PASS_B = 3, TEST_TRUE = 1, TEST_ZERO, TEST_NOT_ZERO };
    IrValue words[] = {SOURCE(A), SOURCE(B), SOURCE(C)};
    IrValue value =
        lifter->instruction.opcode == MAXWELL_LOP3 ? tabulated(lifter, words, 3, OPERAND(EXTRA)->value)
        : MODIFIER(MODE) == PASS_B ? words[1]
                                   : ir_binary(lifter->ir, logic_opcodes[MODIFIER(MODE)], words[0], words[1]);
    IrValue is_zero = COMPARE_WITH(EQ, value, 0);
    if (MODIFIER(EXTENDED))
        is_zero = BINARY(And, is_zero, maxwell_get(lifter, STATE_ZERO));
    unsigned test = MODIFIER(SUBMODE);
    maxwell_set_predicate(lifter, ROLE_P,
                          test == TEST_ZERO       ? is_zero
                          : test == TEST_NOT_ZERO ? NOT(is_zero)
                                                  : TRUTH(test == TEST_TRUE));
    maxwell_result(lifter, value);
}

/* By an i32 that may exceed the width. */
static IrValue shift(MaxwellLifter *lifter, LLVMOpcode opcode, IrValue value, IrValue count)
{
    unsigned width_bits = ir_width(value);
    IrValue fits = COMPARE_WITH(ULT, count, width_bits);
    if (opcode == LLVMAShr)
        return BINARY(AShr, value, RESIZE(SELECT(fits, count, WORD(width_bits - 1)), width_bits));
    return SELECT(fits, ir_binary(lifter->ir, opcode, value, RESIZE(count, width_bits)),
                  LLVMConstNull(LLVMTypeOf(value)));
}

static IrValue shift_count(MaxwellLifter *lifter, unsigned width_bits)
{
    return MODIFIER(WRAP) ? BINARY_WITH(And, SOURCE(B), width_bits - 1) : SOURCE(B);
}

static IrValue reversible_source(MaxwellLifter *lifter)
{
    return MODIFIER(REVERSE) ? INTRINSIC("llvm.bitreverse", SOURCE(A)) : SOURCE(A);
}

static IrValue funnel_shift(MaxwellLifter *lifter)
{
    enum { TYPE_S64 = 3 };
    bool goes_left = lifter->instruction.opcode == MAXWELL_SHF_L;
    IrValue low = SOURCE(A), high = SOURCE(C), count = shift_count(lifter, MODIFIER(TYPE) ? 64 : 32);
    if (MODIFIER(TYPE)) {
        LLVMOpcode opcode = goes_left ? LLVMShl : MODIFIER(TYPE) == TYPE_S64 ? LLVMAShr : LLVMLShr;
        return FIELD(shift(lifter, opcode, ir_join(lifter->ir, high, low), count),
                     goes_left || MODIFIER(HIGH) ? 32 : 0, 32);
    }
    if (MODIFIER(HIGH))
        return shift(lifter, LLVMLShr, high, count);
    return SELECT(COMPARE_WITH(ULT, count, 32),
                  INTRINSIC(goes_left ? "llvm.fshl" : "llvm.fshr", high, low, count), goes_left ? low : high);
}

/* The second source has a field's position in its first byte and the length in its second. */
static IrValue move_field(MaxwellLifter *lifter)
{
    IrValue position = RESIZE(FIELD(SOURCE(B), 0, 8), 32), length = RESIZE(FIELD(SOURCE(B), 8, 8), 32);
    IrValue value = reversible_source(lifter), mask = NOT(shift(lifter, LLVMShl, WORD(UINT32_MAX), length));
    if (lifter->instruction.opcode == MAXWELL_BFI) {
        IrValue kept = BINARY(And, SOURCE(C), NOT(shift(lifter, LLVMShl, mask, position)));
        return BINARY(Or, kept, shift(lifter, LLVMShl, BINARY(And, value, mask), position));
    }
    if (!MODIFIER(SOURCE))
        return BINARY(And, shift(lifter, LLVMLShr, value, position), mask);
    IrValue unused = SELECT(COMPARE_WITH(ULT, length, 32), BINARY(Sub, WORD(32), length), WORD(0));
    return shift(lifter, LLVMAShr, shift(lifter, LLVMShl, shift(lifter, LLVMAShr, value, position), unused),
                 unused);
}

static IrValue find_leading_one(MaxwellLifter *lifter)
{
    IrValue value = SOURCE(B);
    if (MODIFIER(SOURCE))
        value = BINARY(Xor, value, BINARY_WITH(AShr, value, 31));
    IrValue zeros = INTRINSIC("llvm.ctlz", value, TRUTH(false));
    return MODIFIER(MODE) ? SELECT(COMPARE_WITH(EQ, value, 0), WORD(UINT32_MAX), zeros)
                          : BINARY(Sub, WORD(31), zeros);
}

static IrValue permute(MaxwellLifter *lifter)
{
    /* Each mode is a choice among four of the plain form's selectors. */
    static const uint64_t modes[] = {0,
                                     0x6543543243213210,
                                     0x0123701267015670,
                                     0x3333222211110000,
                                     0x3333322232113210,
                                     0x3210221011100000,
                                     0x3232101032321010};
    IrValue selectors = SOURCE(B), result = WORD(0);
    if (MODIFIER(MODE))
        selectors = RESIZE(BINARY(LShr, ir_i64(lifter->ir, modes[MODIFIER(MODE)]),
                                  RESIZE(BINARY_WITH(Mul, BINARY_WITH(And, selectors, 3), 16), 64)),
                           32);
    for (unsigned i = 0; i < 4; i++) {
        IrValue word = SELECT(FIELD(selectors, 4 * i + 2, 1), SOURCE(C), SOURCE(A));
        IrValue byte =
            RESIZE(BINARY(LShr, word, BINARY_WITH(Mul, RESIZE(FIELD(selectors, 4 * i, 2), 32), 8)), 8);
        byte = SELECT(FIELD(selectors, 4 * i + 3, 1), BINARY_WITH(AShr, byte, 7), byte);
        result = BINARY(Or, result, BINARY_WITH(Shl, RESIZE(byte, 32), 8 * i));
    }
    return result;
}

/* What bit `bit` of P2R and R2P stands for, or STATE_COUNT. */
static MaxwellState packed_state(const MaxwellLifter *lifter, unsigned bit)
{
    static const MaxwellState flags[] = {STATE_ZERO, STATE_SIGN, STATE_CARRY, STATE_OVERFLOW};
    if (OPERAND(EXTRA)->value)
        return bit < COUNT_OF(flags) ? flags[bit] : STATE_COUNT;
    return bit < MAXWELL_PT ? STATE_PREDICATE + bit : STATE_COUNT;
}

static IrValue pack_predicates(MaxwellLifter *lifter)
{
    IrValue packed = WORD(0), mask = BINARY_WITH(Shl, BINARY_WITH(And, SOURCE(B), 0xff), 8 * MODIFIER(MODE));
    for (unsigned bit = 0; packed_state(lifter, bit) != STATE_COUNT; bit++) {
        IrValue is_set = COMPARE_WITH(NE, maxwell_get(lifter, packed_state(lifter, bit)), 0);
        packed = BINARY(Or, packed, BINARY_WITH(Shl, RESIZE(is_set, 32), 8 * MODIFIER(MODE) + bit));
    }
    return BINARY(Or, BINARY(And, SOURCE(A), NOT(mask)), BINARY(And, packed, mask));
}

static void unpack_predicates(MaxwellLifter *lifter)
{
    for (unsigned bit = 0; packed_state(lifter, bit) != STATE_COUNT; bit++) {
        IrValue old = maxwell_get(lifter, packed_state(lifter, bit));
        IrValue new = RESIZE(FIELD(SOURCE(A), 8 * OPERAND(A)->select + bit, 1), ir_width(old));
        maxwell_set(lifter, packed_state(lifter, bit), SELECT(FIELD(SOURCE(B), bit, 1), new, old));
    }
}

static IrValue word_result(MaxwellLifter *lifter)
{
    switch (lifter->instruction.opcode) {
    case MAXWELL_SEL:
        return SELECT(SOURCE(PREDICATE), SOURCE(A), SOURCE(B));
    case MAXWELL_SHL:
        return shift(lifter, LLVMShl, SOURCE(A), shift_count(lifter, 32));
    case MAXWELL_SHR:
        return shift(lifter, MODIFIER(SOURCE) ? LLVMAShr : LLVMLShr, reversible_source(lifter),
                     shift_count(lifter, 32));
    case MAXWELL_SHF_L:
    case MAXWELL_SHF_R:
        return funnel_shift(lifter);
    case MAXWELL_BFE:
    case MAXWELL_BFI:
        return move_field(lifter);
    case MAXWELL_FLO:
        return find_leading_one(lifter);
    case MAXWELL_POPC:
        return INTRINSIC("llvm.ctpop", SOURCE(B));
    case MAXWELL_PRMT:
        return permute(lifter);
    case MAXWELL_P2R:
        return pack_predicates(lifter);
    default:
        return SOURCE(B);
    }
}

void maxwell_lift_bits(MaxwellLifter *lifter)
{
    MaxwellOpcode opcode = lifter->instruction.opcode;
    if (opcode == MAXWELL_LOP || opcode == MAXWELL_LOP3)
        logic(lifter);
    else if (opcode == MAXWELL_PSET)
        maxwell_truth_result(lifter,
                             ir_binary(lifter->ir, logic_opcodes[MODIFIER(MODE)], SOURCE(A), SOURCE(B)));
    else if (opcode == MAXWELL_CSET)
        maxwell_truth_result(lifter, maxwell_test_flags(lifter, MODIFIER(COMPARE)));
    else if (opcode == MAXWELL_R2P)
        unpack_predicates(lifter);
    else
        maxwell_result(lifter, word_result(lifter));
}
