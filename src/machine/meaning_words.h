/* The words that the expressions of operations.def and vector_operations.def share. They expect `algebra` and
 * `word_bits` in scope. Private to meaning.c and vector_meaning.c. */
#ifndef MACHINE_MEANING_WORDS_H
#define MACHINE_MEANING_WORDS_H
#include "machine/meaning.h"

#define ABSENT term_known(0, 1)

static inline Term combine(Algebra *algebra, Primitive primitive, Term a, Term b, Term c)
{
    return term_apply(algebra, primitive, a.bits, a, b, c);
}

/* The primitives. */
#define BINARY(NAME, a, b) combine(algebra, PRIMITIVE_##NAME, a, b, ABSENT)
#define TEST(NAME, a, b) term_apply(algebra, PRIMITIVE_##NAME, 1, a, b, ABSENT)
#define RESIZE(a, bits) term_resize(algebra, a, bits)
#define SIGN_EXTEND(a, from_bits, bits)                                                                      \
    term_apply(algebra, PRIMITIVE_SIGN_EXTEND, bits, a, term_known(from_bits, 8), ABSENT)
#define SELECT(condition, a, b) combine(algebra, PRIMITIVE_SELECT, a, b, condition)
#define AND(a, b) BINARY(AND, a, b)
#define OR(a, b) BINARY(OR, a, b)
#define XOR(a, b) BINARY(XOR, a, b)
#define ADD(a, b) BINARY(ADD, a, b)
#define SUBTRACT(a, b) BINARY(SUBTRACT, a, b)
#define MULTIPLY(a, b) BINARY(MULTIPLY, a, b)
#define MULTIPLY_HIGH(a, b) BINARY(MULTIPLY_HIGH, a, b)
#define MULTIPLY_HIGH_UNSIGNED(a, b) BINARY(MULTIPLY_HIGH_UNSIGNED, a, b)
#define DIVIDE(a, b) BINARY(DIVIDE, a, b)
#define DIVIDE_UNSIGNED(a, b) BINARY(DIVIDE_UNSIGNED, a, b)
#define REMAINDER(a, b) BINARY(REMAINDER, a, b)
#define REMAINDER_UNSIGNED(a, b) BINARY(REMAINDER_UNSIGNED, a, b)
#define SHIFT_LEFT(a, b) BINARY(SHIFT_LEFT, a, b)
#define SHIFT_RIGHT(a, b) BINARY(SHIFT_RIGHT, a, b)
#define SHIFT_RIGHT_UNSIGNED(a, b) BINARY(SHIFT_RIGHT_UNSIGNED, a, b)
#define ROTATE_LEFT(a, b) BINARY(ROTATE_LEFT, a, b)
#define ROTATE_RIGHT(a, b) BINARY(ROTATE_RIGHT, a, b)
#define LEADING_ZEROS(a) BINARY(LEADING_ZEROS, a, ABSENT)
#define EQUAL(a, b) TEST(EQUAL, a, b)
#define GREATER(a, b) TEST(GREATER, a, b)
#define ABOVE(a, b) TEST(GREATER_UNSIGNED, a, b)
#define FLOAT_ADD(a, b) BINARY(FLOAT_ADD, a, b)
#define FLOAT_SUBTRACT(a, b) BINARY(FLOAT_SUBTRACT, a, b)
#define FLOAT_MULTIPLY(a, b) BINARY(FLOAT_MULTIPLY, a, b)
#define FLOAT_DIVIDE(a, b) BINARY(FLOAT_DIVIDE, a, b)
#define FLOAT_ROOT(a) BINARY(FLOAT_ROOT, a, ABSENT)
#define FLOAT_IS(a, b, orderings)                                                                            \
    term_apply(algebra, PRIMITIVE_FLOAT_COMPARE, 1, a, b, term_known(orderings, 4))
#define FLOAT_RESIZE(a, bits) term_apply(algebra, PRIMITIVE_FLOAT_RESIZE, bits, a, ABSENT, ABSENT)
#define TO_SIGNED(a, bits) term_apply(algebra, PRIMITIVE_FLOAT_TO_SIGNED, bits, a, ABSENT, ABSENT)
#define FROM_SIGNED(a) BINARY(FLOAT_FROM_SIGNED, a, ABSENT)
#define FROM_UNSIGNED(a) BINARY(FLOAT_FROM_UNSIGNED, a, ABSENT)
enum { LESS = ORDERING_LESS, SAME = ORDERING_EQUAL, MORE = ORDERING_GREATER, UNORDERED = ORDERING_NONE };

/* Constants. */
#define ALWAYS term_known(1, 1)
#define WORD(value) term_known(value, word_bits)
#define LIKE(term, value) term_known(value, (term).bits)
#define U32(value) term_known(value, 32)
#define U64(value) term_known(value, 64)
#define REAL(value) FROM_SIGNED(U32(value))

/* Words that stand for several primitives. */
#define NOT(a) complement(algebra, a)
#define NEGATE(a) SUBTRACT(LIKE(a, 0), a)
#define MAGNITUDE(a) SELECT(GREATER(LIKE(a, 0), a), NEGATE(a), a)
#define LARGER(IS_LARGER, a, b) SELECT(IS_LARGER(a, b), a, b)
#define SMALLER(IS_LARGER, a, b) SELECT(IS_LARGER(a, b), b, a)
#define ZERO_IF(condition, a) SELECT(condition, WORD(0), a)
#define BITS(a, first, count) bit_field(algebra, a, first, count)
#define SINGLE(half) half_to_single(algebra, half)
#define HALF(single) single_to_half(algebra, single)

static inline Term complement(Algebra *algebra, Term a)
{
    return XOR(a, LIKE(a, UINT64_MAX));
}

static inline Term bit_field(Algebra *algebra, Term a, uint32_t first, uint32_t count)
{
    return RESIZE(SHIFT_RIGHT_UNSIGNED(a, LIKE(a, first)), count);
}

enum {
    SINGLE_EXPONENT_ONE = 1 << 23,
    SINGLE_INFINITY = 0x7f800000,
    SINGLE_NAN = 0x7fc00000,
    HALF_LEAST_NORMAL = 0x400,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000,
    HALF_DROPPED_BITS = 13,                           /* of a single's fraction */
    HALF_BIAS_GAP = (127 - 15) * SINGLE_EXPONENT_ONE, /* between the two exponents */
};

/* As in OpenASIP, every NaN becomes the same one, and a subnormal comes out at half its value. */
static inline Term half_to_single(Algebra *algebra, Term port)
{
    Term half = RESIZE(port, 32), size = AND(half, U32(HALF_SIGN - 1));
    Term normal = ADD(SHIFT_LEFT(size, U32(HALF_DROPPED_BITS)), U32(HALF_BIAS_GAP));
    Term fraction = AND(half, U32(HALF_LEAST_NORMAL - 1));
    Term subnormal = SELECT(EQUAL(fraction, U32(0)), U32(0),
                            SUBTRACT(FROM_UNSIGNED(fraction), U32(25 * (uint64_t)SINGLE_EXPONENT_ONE)));
    Term finite = SELECT(ABOVE(U32(HALF_LEAST_NORMAL), size), subnormal, normal);
    Term number = SELECT(EQUAL(size, U32(HALF_INFINITY)), U32(SINGLE_INFINITY), finite);
    return SELECT(ABOVE(size, U32(HALF_INFINITY)), U32(SINGLE_NAN),
                  OR(number, SHIFT_LEFT(AND(half, U32(HALF_SIGN)), U32(16))));
}

/* As in OpenASIP, what would be subnormal becomes zero, and an infinity becomes a NaN. */
static inline Term single_to_half(Algebra *algebra, Term single)
{
    Term size = AND(single, U32(INT32_MAX)), is_odd = RESIZE(BITS(size, HALF_DROPPED_BITS, 1), 32);
    Term biased = ADD(ADD(size, U32(bits_mask(HALF_DROPPED_BITS - 1) - HALF_BIAS_GAP)), is_odd);
    Term rounded = SHIFT_RIGHT_UNSIGNED(biased, U32(HALF_DROPPED_BITS));
    Term finite = SELECT(ABOVE(U32(HALF_BIAS_GAP + SINGLE_EXPONENT_ONE), size), U32(0),
                         SMALLER(ABOVE, rounded, U32(HALF_INFINITY)));
    return OR(AND(SHIFT_RIGHT_UNSIGNED(single, U32(16)), U32(HALF_SIGN)),
              SELECT(ABOVE(U32(SINGLE_INFINITY), size), finite, U32(HALF_NAN)));
}
#endif
