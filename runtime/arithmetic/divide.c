/* Division of words and of pairs of words.
 *
 * Where the machine multiplies, a reciprocal that is never too large gives about twelve bits of the quotient
 * a step. The exact remainder passes what each step missed on to the next, and the last four bits come from
 * shifting and subtracting. Without a multiplier all of them do. */
#include "word.h"

enum { LAST_BITS = 4 };

/* 2^31 / top, from below and good to 12 bits, for a `top` above 2^15 and at most 2^16. The parabola is within
 * 1/99 of 1 / x from 1/2 to 1, and a step of Newton's method squares that. */
INLINE Word reciprocal16(uint32_t top)
{
    uint32_t guess = 69508 - ((95325 - (42367 * top >> 16)) * top >> 16);
    return guess * ((0x80000000 - guess * top) >> 15) >> 14;
}

/* An inverse of 16 bits, and by how much to shift its product with a dividend, less those 16. */
typedef struct {
    Word digits;
    int shift;
} Inverse;

INLINE Inverse invert_word(Word divisor)
{
    uint32_t narrow = divisor;
    uint64_t wide = divisor;
    int count = WORD_BITS == 32 ? normalise32(&narrow) : normalise64(&wide);
    return (Inverse){reciprocal16((WORD_BITS == 32 ? narrow >> 16 : wide >> 48) + 1), WORD_BITS - 1 - count};
}

INLINE Inverse invert_pair(Pair divisor)
{
    /* The leading word, or a run of the divisor's bits that has at least 16 of them. */
    Word high = high_word(divisor);
    int dropped = high >> 16 ? WORD_BITS : high ? 16 : 0;
    Inverse inverse = invert_word(high >> 16 ? high : high ? (Word)(divisor >> 16) : (Word)divisor);
    inverse.shift += dropped;
    return inverse;
}

INLINE Word scale_word(Word value, Word digits)
{
    return (value >> 16) * digits + ((value & 0xffff) * digits >> 16);
}

INLINE Pair scale_pair(Pair value, Word digits)
{
    Word high = high_word(value);
    return make_pair(scale_word(high, digits), (high & 0xffff) * digits << (WORD_BITS - 16)) +
           scale_word(value, digits);
}

INLINE Word product_word(Word a, Word b)
{
    return a * b;
}

INLINE Pair product_pair(Pair a, Pair b)
{
    return make_pair(multiply_high_word(a, b) + (Word)a * high_word(b) + high_word(a) * (Word)b,
                     (Word)a * (Word)b);
}

/* Defines `name`, which leaves the remainder in *dividend and returns the quotient, and the ways that it has.
 */
#define DEFINE_LONG_DIVISION(name, Type, kind)                                                               \
    INLINE Type name##_by_bits(Type *rest, Type divisor)                                                     \
    {                                                                                                        \
        Type quotient = 0, bit = 1;                                                                          \
        for (Type limit = *rest >> 4; divisor <= limit; bit <<= 4)                                           \
            divisor <<= 4;                                                                                   \
        for (Type limit = *rest >> 1; divisor <= limit; bit <<= 1)                                           \
            divisor <<= 1;                                                                                   \
        do {                                                                                                 \
            if (*rest >= divisor)                                                                            \
                *rest -= divisor, quotient |= bit;                                                           \
            divisor >>= 1;                                                                                   \
        } while (bit >>= 1);                                                                                 \
        return quotient;                                                                                     \
    }                                                                                                        \
    /* For a quotient of at most LAST_BITS. */                                                               \
    INLINE Word name##_last(Type *rest, Type divisor)                                                        \
    {                                                                                                        \
        Word digit = 0;                                                                                      \
        _Pragma("GCC unroll 4") for (int bit = LAST_BITS - 1; bit >= 0;                                      \
                                     bit--) if (*rest >> bit >= divisor) *rest -= divisor << bit,            \
            digit += 1 << bit;                                                                               \
        return digit;                                                                                        \
    }                                                                                                        \
    INLINE Type name##_by_digits(Type *rest, Type divisor)                                                   \
    {                                                                                                        \
        Type quotient = 0;                                                                                   \
        int count = 1;                                                                                       \
        for (Type limit = *rest >> LAST_BITS; divisor <= limit; count++)                                     \
            divisor <<= LAST_BITS;                                                                           \
        _Pragma("GCC unroll 1") for (; count; count--, divisor >>= LAST_BITS) quotient =                     \
            quotient << LAST_BITS | name##_last(rest, divisor);                                              \
        return quotient;                                                                                     \
    }                                                                                                        \
    INLINE Type name##_by_inverse(Type *rest, Type divisor)                                                  \
    {                                                                                                        \
        Type quotient = 0;                                                                                   \
        if (*rest >> LAST_BITS >= divisor) {                                                                 \
            Inverse inverse = invert_##kind(divisor);                                                        \
            do {                                                                                             \
                Type part = scale_##kind(*rest, inverse.digits) >> inverse.shift;                            \
                quotient += part, *rest -= product_##kind(part, divisor);                                    \
            } while (UNLIKELY(*rest >> LAST_BITS >= divisor));                                               \
        }                                                                                                    \
        return quotient + name##_last(rest, divisor);                                                        \
    }                                                                                                        \
    INLINE Type name(Type *dividend, Type divisor)                                                           \
    {                                                                                                        \
        if (*dividend < divisor)                                                                             \
            return 0;                                                                                        \
        if (UNLIKELY(divisor == 0))                                                                          \
            __tta_trap(TTA_TRAP_DIVIDE_BY_ZERO, 0);                                                          \
        if (TTA_PROGRAM(is_small) || !HAS_SHIFTER)                                                           \
            return name##_by_bits(dividend, divisor);                                                        \
        return HAS_MULTIPLIER ? name##_by_inverse(dividend, divisor) : name##_by_digits(dividend, divisor);  \
    }
DEFINE_LONG_DIVISION(divide_words, Word, word)
DEFINE_LONG_DIVISION(divide_large_pairs, Pair, pair)

/* 65535 / divisor, for divisors from 1 to 256. */
#define INVERSES4(divisor)                                                                                   \
    65535 / (divisor), 65535 / (divisor + 1), 65535 / (divisor + 2), 65535 / (divisor + 3)
#define INVERSES16(divisor)                                                                                  \
    INVERSES4(divisor), INVERSES4(divisor + 4), INVERSES4(divisor + 8), INVERSES4(divisor + 12)
#define INVERSES64(divisor)                                                                                  \
    INVERSES16(divisor), INVERSES16(divisor + 16), INVERSES16(divisor + 32), INVERSES16(divisor + 48)
static const uint16_t small_inverses[256] = {INVERSES64(1), INVERSES64(65), INVERSES64(129), INVERSES64(193)};

/* Apart, so that what is inlined of a hot division is short. */
static __attribute__((noinline)) Word divide_large_words(Word dividend, Word divisor)
{
    return divide_words(&dividend, divisor);
}

/* Most divisions are of small numbers, for which a product with the inverse is at most one too low. */
INLINE Word divide_by_table(Word *dividend, Word divisor)
{
    if (UNLIKELY(*dividend >> 16 | (divisor - 1) >> 8)) {
        Word large = *dividend < divisor ? 0 : divide_large_words(*dividend, divisor);
        *dividend -= large * divisor;
        return large;
    }
    Word quotient = *dividend * small_inverses[divisor - 1] >> 16, rest = *dividend - quotient * divisor;
    *dividend = rest < divisor ? rest : rest - divisor;
    return quotient + (rest >= divisor);
}

/* The compiler calls these where divisions are hot and the machine multiplies. */
Word __tta_udiv_by_table(Word a, Word b)
{
    return divide_by_table(&a, b);
}

Word __tta_umod_by_table(Word a, Word b)
{
    divide_by_table(&a, b);
    return a;
}

/* Short division in digits of half a word, for a divisor of one such digit. */
INLINE Pair divide_by_digit(Pair *dividend, Word divisor)
{
    enum { HALF = WORD_BITS / 2 };
    Word high = high_word(*dividend), low = *dividend;
    Word middle = high % divisor << HALF | low >> HALF;
    Word bottom = middle % divisor << HALF | low << HALF >> HALF;
    *dividend = bottom % divisor;
    return make_pair(high / divisor, middle / divisor << HALF | bottom / divisor);
}

INLINE Pair divide_pairs(Pair *dividend, Pair divisor)
{
    if (high_word(*dividend | divisor) == 0) {
        Word quotient = (Word)*dividend / (Word)divisor;
        *dividend = (Word)*dividend % (Word)divisor;
        return quotient;
    }
    if (HAS_DIVIDER && divisor >> WORD_BITS / 2 == 0)
        return divide_by_digit(dividend, divisor);
    return divide_large_pairs(dividend, divisor);
}

/* The signed routines use the unsigned operators, which may be operations of the machine. */
#define DEFINE_DIVISIONS(ROUTINE, Type, Signed, divide)                                                      \
    Type ROUTINE(udiv, 3)(Type a, Type b)                                                                    \
    {                                                                                                        \
        return divide(&a, b);                                                                                \
    }                                                                                                        \
    Type ROUTINE(umod, 3)(Type a, Type b)                                                                    \
    {                                                                                                        \
        divide(&a, b);                                                                                       \
        return a;                                                                                            \
    }                                                                                                        \
    Signed ROUTINE(div, 3)(Signed a, Signed b)                                                               \
    {                                                                                                        \
        Type quotient = (a < 0 ? -(Type)a : (Type)a) / (b < 0 ? -(Type)b : (Type)b);                         \
        return (a ^ b) < 0 ? -quotient : quotient;                                                           \
    }                                                                                                        \
    Signed ROUTINE(mod, 3)(Signed a, Signed b)                                                               \
    {                                                                                                        \
        Type rest = (a < 0 ? -(Type)a : (Type)a) % (b < 0 ? -(Type)b : (Type)b);                             \
        return a < 0 ? -rest : rest;                                                                         \
    }
DEFINE_DIVISIONS(WORD_ROUTINE, Word, SignedWord, divide_words)
DEFINE_DIVISIONS(PAIR_ROUTINE, Pair, SignedPair, divide_pairs)

#if WORD_BITS == 64
INLINE uint32_t divide_halves(uint32_t *dividend, uint32_t divisor)
{
    Word rest = *dividend, quotient = divide_words(&rest, divisor);
    *dividend = rest;
    return quotient;
}
#define HALF_ROUTINE(name, operands) __##name##si##operands
DEFINE_DIVISIONS(HALF_ROUTINE, uint32_t, int32_t, divide_halves)
#endif
