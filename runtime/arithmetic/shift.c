/* Shifts by a variable count, from shifts by constants; shifts of pairs of words; and counting of bits. */
#include "word.h"

#define STEP(Type, shift, size)                                                                              \
    if (count & (size))                                                                                      \
        value = (Type)opaque(value shift(size));

#define DEFINE_SHIFT(name, Type, shift)                                                                      \
    Type WORD_ROUTINE(name, 3)(Type value, int count)                                                        \
    {                                                                                                        \
        STEP(Type, shift, 1)                                                                                 \
        STEP(Type, shift, 2)                                                                                 \
        STEP(Type, shift, 4)                                                                                 \
        if (count < 8)                                                                                       \
            return value;                                                                                    \
        STEP(Type, shift, 8)                                                                                 \
        STEP(Type, shift, 16)                                                                                \
        STEP(Type, shift, 32 % WORD_BITS)                                                                    \
        return value;                                                                                        \
    }
DEFINE_SHIFT(ashl, Word, <<)
DEFINE_SHIFT(lshr, Word, >>)
DEFINE_SHIFT(ashr, SignedWord, >>)

/* The bits that cross between the words take two shifts, so that a count of 0 moves none. */
Pair PAIR_ROUTINE(ashl, 3)(Pair value, int count)
{
    int part = count & (WORD_BITS - 1);
    Word low = (Word)value << part;
    if (count & WORD_BITS)
        return make_pair(low, 0);
    return make_pair(high_word(value) << part | opaque((Word)value >> 1) >> (WORD_BITS - 1 - part), low);
}

INLINE Word low_after_right_shift(Pair value, int count)
{
    return (Word)value >> count | opaque(high_word(value) << 1) << (WORD_BITS - 1 - count);
}

Pair PAIR_ROUTINE(lshr, 3)(Pair value, int count)
{
    int part = count & (WORD_BITS - 1);
    Word high = high_word(value) >> part;
    return count & WORD_BITS ? high : make_pair(high, low_after_right_shift(value, part));
}

Pair PAIR_ROUTINE(ashr, 3)(Pair value, int count)
{
    int part = count & (WORD_BITS - 1);
    SignedWord high = (SignedWord)high_word(value) >> part;
    return count & WORD_BITS ? (Pair)high : make_pair(high, low_after_right_shift(value, part));
}

/* The value is not zero. */
int __clzsi2(uint32_t value)
{
    return normalise32(&value);
}

int __clzdi2(uint64_t value)
{
    return normalise64(&value);
}
