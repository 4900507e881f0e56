/* Division of words and of pairs of words, by shifting and subtracting: one step for each bit of the
 * quotient. */
#include "word.h"

/* Defines `name`, which leaves the remainder in *dividend and returns the quotient. */
#define DEFINE_LONG_DIVISION(name, Type)                                                                     \
    INLINE Type name(Type *dividend, Type divisor)                                                           \
    {                                                                                                        \
        Type rest = *dividend, quotient = 0, bit = 1;                                                        \
        if (rest < divisor)                                                                                  \
            return 0;                                                                                        \
        if (UNLIKELY(divisor == 0))                                                                          \
            __tta_trap(TTA_TRAP_DIVIDE_BY_ZERO, 0);                                                          \
        for (Type limit = rest >> 4; divisor <= limit; bit <<= 4)                                            \
            divisor <<= 4;                                                                                   \
        for (Type limit = rest >> 1; divisor <= limit; bit <<= 1)                                            \
            divisor <<= 1;                                                                                   \
        do {                                                                                                 \
            if (rest >= divisor)                                                                             \
                rest -= divisor, quotient |= bit;                                                            \
            divisor >>= 1;                                                                                   \
        } while (bit >>= 1);                                                                                 \
        *dividend = rest;                                                                                    \
        return quotient;                                                                                     \
    }
DEFINE_LONG_DIVISION(divide_words, Word)
DEFINE_LONG_DIVISION(divide_large_pairs, Pair)

/* 65535 / divisor, for divisors from 1 to 256. */
#define INVERSES4(divisor)                                                                                   \
    65535 / (divisor), 65535 / (divisor + 1), 65535 / (divisor + 2), 65535 / (divisor + 3)
#define INVERSES16(divisor)                                                                                  \
    INVERSES4(divisor), INVERSES4(divisor + 4), INVERSES4(divisor + 8), INVERSES4(divisor + 12)
#define INVERSES64(divisor)                                                                                  \
    INVERSES16(divisor), INVERSES16(divisor + 16), INVERSES16(divisor + 32), INVERSES16(divisor + 48)
static const uint16_t small_inverses[256] = {INVERSES64(1), INVERSES64(65), INVERSES64(129), INVERSES64(193)};

/* Most divisions are of small numbers, for which a product with the inverse is at most one too low. */
INLINE Word divide_by_table(Word *dividend, Word divisor)
{
    if (UNLIKELY(*dividend >> 16 | (divisor - 1) >> 8))
        return divide_words(dividend, divisor);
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
