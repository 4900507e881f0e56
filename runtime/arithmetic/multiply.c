/* Multiplication of words and of pairs of words. */
#include "word.h"

/* Four steps of Horner's rule, for bits `lowest` + 3 down to `lowest` of the multiplier. */
INLINE Word add_nibble(Word sum, Word a, Word b, int lowest)
{
    sum += sum;
    if (b & (Word)8 << lowest)
        sum += a;
    sum += sum;
    if (b & (Word)4 << lowest)
        sum += a;
    sum += sum;
    if (b & (Word)2 << lowest)
        sum += a;
    sum += sum;
    if (b & (Word)1 << lowest)
        sum += a;
    return sum;
}

/* The product of `a` and the bits of `b` above the lowest sixteen. */
INLINE Word multiply_by_top(Word a, Word b)
{
    Word sum = 0;
    for (b >>= 16; b; b >>= 1, a += a) {
        if (b & 1)
            sum += a;
    }
    return sum;
}

/* Takes time by the size of the operand nearer to zero. Negating both operands keeps their product. */
Word WORD_ROUTINE(mul, 3)(Word a, Word b)
{
    if ((SignedWord)b < 0)
        a = -a, b = -b;
    Word sum = 0;
    if (b < 0x10)
        goto bits4;
    if (a + b < b + b) {
        Word smaller = a;
        a = b, b = smaller;
        if ((SignedWord)b < 0)
            a = -a, b = -b;
        if (b < 0x10)
            goto bits4;
    }
    if (b < 0x100)
        goto bits8;
    if (b < 0x1000)
        goto bits12;
    if (UNLIKELY(b >= 0x10000))
        sum = multiply_by_top(a, b);
    sum = add_nibble(sum, a, b, 12);
bits12:
    sum = add_nibble(sum, a, b, 8);
bits8:
    sum = add_nibble(sum, a, b, 4);
bits4:
    return add_nibble(sum, a, b, 0);
}

Pair PAIR_ROUTINE(mul, 3)(Pair a, Pair b)
{
    Word low_a = a, low_b = b;
    return make_pair(multiply_high_word(low_a, low_b) + low_a * high_word(b) + high_word(a) * low_b,
                     low_a * low_b);
}

uint64_t __tta_umul_wide(uint32_t a, uint32_t b)
{
    return multiply_wide32(a, b);
}

Word __tta_mulhiu(Word a, Word b)
{
    return multiply_high_word(a, b);
}

/* The upper halves keep their signs, and the lower have none. */
Pair __tta_mul_wide(SignedWord a, SignedWord b)
{
    enum { HALF = WORD_BITS / 2 };
    const SignedWord mask = ((SignedWord)1 << HALF) - 1;
    SignedWord first = (a >> HALF) * (b & mask) + (SignedWord)((Word)(a & mask) * (Word)(b & mask) >> HALF);
    SignedWord second = (a & mask) * (b >> HALF) + (first & mask);
    return make_pair((a >> HALF) * (b >> HALF) + (first >> HALF) + (second >> HALF), (Word)a * (Word)b);
}

/* `half` fits half a word, with its sign. */
Pair __tta_mul_wide_half(SignedWord a, SignedWord half)
{
    enum { HALF = WORD_BITS / 2 };
    SignedWord low = (a & (((SignedWord)1 << HALF) - 1)) * half;
    return make_pair(((a >> HALF) * half + (low >> HALF)) >> HALF, (Word)a * (Word)half);
}

/* The signed product, and whether it fits. */
SignedPair PAIR_ROUTINE(mulo, 4)(SignedPair a, SignedPair b, int *overflow)
{
    bool negative = (a ^ b) < 0;
    Pair x = a < 0 ? -(Pair)a : (Pair)a, y = b < 0 ? -(Pair)b : (Pair)b;
    Pair large = x > y ? x : y, small = x > y ? y : x;
    Word carried = multiply_high_word(large, small), high = carried + high_word(large) * (Word)small;
    Pair product = make_pair(high, (Word)large * (Word)small);
    *overflow = high_word(small) || multiply_high_word(high_word(large), small) || high < carried ||
                product > ((Pair)-1 >> 1) + negative;
    return (Pair)a * (Pair)b;
}

#if WORD_BITS == 64
int32_t __mulsi3(int32_t a, int32_t b)
{
    return (int32_t)__muldi3(a, b);
}
#endif
