/* Integer sums, products and comparisons. All that can carry go through one adder. */
#include "guest/maxwell/lifter.h"

typedef struct {
    IrValue value;
    bool negate;
} Term;

#define TERM(role) ((Term){SOURCE(role), OPERAND(role)->negate})

/* A negated term is its complement, plus one unless this is an upper word, which takes the carry instead. */
static IrValue sum_in(MaxwellLifter *lifter, const Term *terms, unsigned count, unsigned width_bits,
                      bool is_signed)
{
    IrValue sum =
        RESIZE(MODIFIER(EXTENDED) ? maxwell_get(lifter, STATE_CARRY) : WORD(MODIFIER(PLUS_ONE)), width_bits);
    for (const Term *term = terms; term < terms + count; term++) {
        sum = BINARY(Add, sum, EXTEND(term->negate ? NOT(term->value) : term->value, width_bits, is_signed));
        if (term->negate && !MODIFIER(EXTENDED))
            sum = BINARY_WITH(Add, sum, 1);
    }
    return sum;
}

static IrValue carry_of(MaxwellLifter *lifter, const Term *terms, unsigned count, IrValue sum)
{
    if (count > 2 || MODIFIER(EXTENDED) || MODIFIER(PLUS_ONE) || (terms[0].negate && terms[1].negate))
        return FIELD(sum_in(lifter, terms, count, 64, false), 32, 32);
    if (terms[0].negate || terms[1].negate)
        return COMPARE(UGE, terms[terms[0].negate].value, terms[terms[1].negate].value);
    return COMPARE(ULT, sum, terms[1].value);
}

static IrValue add_terms(MaxwellLifter *lifter, const Term *terms, unsigned count)
{
    IrValue sum = sum_in(lifter, terms, count, 32, false);
    if (!MODIFIER(SETS_FLAGS) && !MODIFIER(SATURATE)) {
        maxwell_result(lifter, sum);
        return sum;
    }
    IrValue exact = sum_in(lifter, terms, count, 64, true), carry = carry_of(lifter, terms, count, sum);
    maxwell_result(lifter, MODIFIER(SATURATE) ? RESIZE(maxwell_clamp(lifter, exact, 32, true), 32) : sum);
    if (MODIFIER(SETS_FLAGS)) {
        maxwell_set(lifter, STATE_CARRY, carry);
        maxwell_set(lifter, STATE_OVERFLOW, COMPARE(NE, exact, EXTEND(sum, 64, true)));
    }
    return sum;
}

static Term part_of(MaxwellLifter *lifter, MaxwellRole role)
{
    const MaxwellOperand *operand = &lifter->instruction.operands[role];
    IrValue value = maxwell_source(lifter, role);
    return (Term){operand->select ? RESIZE(FIELD(value, 16 * (operand->select - 1), 16), 32) : value,
                  operand->negate};
}

static void add_three(MaxwellLifter *lifter)
{
    enum { UNSHIFTED, SHIFTS_RIGHT };
    Term terms[] = {part_of(lifter, ROLE_A), part_of(lifter, ROLE_B), part_of(lifter, ROLE_C)};
    bool is_plain = !terms[0].negate && !terms[1].negate && !terms[2].negate && !MODIFIER(SETS_FLAGS) &&
                    !MODIFIER(EXTENDED);
    if (MODIFIER(MODE) == UNSHIFTED) {
        add_terms(lifter, terms, 3);
    } else if (MODIFIER(MODE) == SHIFTS_RIGHT && is_plain) {
        maxwell_result(lifter, maxwell_shifted_sum(lifter, terms[0].value, terms[1].value, terms[2].value));
    } else {
        /* The carry in belongs to the first sum. */
        IrValue first = sum_in(lifter, terms, 2, 64, false);
        MODIFIER(EXTENDED) = 0;
        terms[1] = (Term){MODIFIER(MODE) == SHIFTS_RIGHT ? FIELD(first, 16, 32)
                                                         : BINARY_WITH(Shl, RESIZE(first, 32), 16),
                          false};
        add_terms(lifter, terms + 1, 2);
    }
}

/* The predicate of LEA says that the address is in global memory. */
static void add_scaled(MaxwellLifter *lifter)
{
    Term terms[] = {TERM(A), TERM(B)};
    if (lifter->instruction.opcode != MAXWELL_LEA_HI) {
        terms[0].value = BINARY(Shl, terms[0].value, SOURCE(EXTRA));
        IrValue in_window = maxwell_in_window(lifter, add_terms(lifter, terms, 2));
        if (MODIFIER(SETS_FLAGS))
            maxwell_set(lifter, STATE_IN_WINDOW, in_window);
        maxwell_set_predicate(lifter, ROLE_P, NOT(in_window));
        return;
    }
    IrValue high = SOURCE(C), low = terms[0].value;
    if (terms[0].negate && !MODIFIER(EXTENDED)) {
        high = BINARY(Add, NOT(high), RESIZE(COMPARE_WITH(EQ, low, 0), 32));
        low = BINARY(Sub, WORD(0), low);
        terms[0].negate = false;
    }
    terms[0].value = INTRINSIC("llvm.fshl", high, low, SOURCE(EXTRA));
    IrValue sum = add_terms(lifter, terms, 2);
    maxwell_set_predicate(lifter, ROLE_P,
                          NOT(BINARY(And, COMPARE_WITH(EQ, sum, 0), maxwell_get(lifter, STATE_IN_WINDOW))));
}

static void multiply(MaxwellLifter *lifter)
{
    IrValue product =
        BINARY(Mul, EXTEND(SOURCE(A), 64, MODIFIER(SOURCE) & 1), EXTEND(SOURCE(B), 64, MODIFIER(SOURCE) & 2));
    add_terms(lifter, (Term[]){{FIELD(product, 32 * MODIFIER(HIGH), 32), OPERAND(A)->negate}, TERM(C)}, 2);
}

static void multiply_halves(MaxwellLifter *lifter)
{
    if (!MODIFIER(SETS_FLAGS) && !MODIFIER(EXTENDED)) {
        maxwell_result(lifter, maxwell_half_product(lifter));
        return;
    }
    IrValue terms[2], b = SOURCE(B);
    maxwell_half_product_terms(lifter, terms);
    IrValue sum = add_terms(lifter, (Term[]){{terms[0], false}, {terms[1], false}}, 2);
    if (MODIFIER(SUBMODE))
        maxwell_set_register(lifter, OPERAND(D)->number, ir_join(lifter->ir, RESIZE(b, 16), RESIZE(sum, 16)));
}

/* Wider numbers are compared from the top word down. The flags say that they are equal so far, or which is
 * less. */
static void choose_extreme(MaxwellLifter *lifter)
{
    enum { LOW_WORD = 1, MIDDLE_WORD };
    IrValue a = SOURCE(A), b = SOURCE(B), is_equal = COMPARE(EQ, a, b);
    IrValue is_less = maxwell_compare(lifter, COMPARE_LESS, MODIFIER(SOURCE), a, b);
    if (MODIFIER(MODE) == LOW_WORD || MODIFIER(MODE) == MIDDLE_WORD) {
        is_less = SELECT(maxwell_get(lifter, STATE_ZERO), is_less, maxwell_get(lifter, STATE_SIGN));
        is_equal = BINARY(And, is_equal, maxwell_get(lifter, STATE_ZERO));
    }
    maxwell_result(lifter, SELECT(SOURCE(PREDICATE), SELECT(is_less, a, b), SELECT(is_less, b, a)));
    if (MODIFIER(SETS_FLAGS) && MODIFIER(MODE) >= MIDDLE_WORD) {
        maxwell_set(lifter, STATE_ZERO, is_equal);
        maxwell_set(lifter, STATE_SIGN, is_less);
    }
}

/* With .X these are upper words, and the flags come from subtracting the lower ones. */
static void compare(MaxwellLifter *lifter)
{
    IrValue a = SOURCE(A), b = SOURCE(B);
    unsigned comparison = MODIFIER(COMPARE);
    IrValue truth = maxwell_compare(lifter, comparison, MODIFIER(SOURCE), a, b);
    if (MODIFIER(EXTENDED)) {
        IrValue borrowed = COMPARE_WITH(EQ, maxwell_get(lifter, STATE_CARRY), 0);
        IrValue unequal =
            SELECT(borrowed, TRUTH(comparison & COMPARE_LESS), TRUTH(comparison & COMPARE_GREATER));
        bool needs_zero = !(comparison & COMPARE_EQUAL) != !(comparison & COMPARE_GREATER);
        IrValue lower =
            needs_zero ? SELECT(maxwell_get(lifter, STATE_ZERO), TRUTH(comparison & COMPARE_EQUAL), unequal)
                       : unequal;
        truth = SELECT(COMPARE(EQ, a, b), lower, truth);
        MODIFIER(EXTENDED) = 0;
    }
    maxwell_truth_result(lifter, truth);
}

void maxwell_lift_integer(MaxwellLifter *lifter)
{
    switch (lifter->instruction.opcode) {
    case MAXWELL_IADD:
        add_terms(lifter, (Term[]){TERM(A), TERM(B)}, 2);
        break;
    case MAXWELL_IADD3:
        add_three(lifter);
        break;
    case MAXWELL_IMAD:
        multiply(lifter);
        break;
    case MAXWELL_XMAD:
        multiply_halves(lifter);
        break;
    case MAXWELL_IMNMX:
        choose_extreme(lifter);
        break;
    case MAXWELL_ICMP:
        maxwell_result(
            lifter, SELECT(maxwell_compare(lifter, MODIFIER(COMPARE), MODIFIER(SOURCE), SOURCE(C), WORD(0)),
                           SOURCE(A), SOURCE(B)));
        break;
    case MAXWELL_ISET:
        compare(lifter);
        break;
    default:
        add_scaled(lifter);
    }
}
