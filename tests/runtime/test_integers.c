/* The integer routines against the host's operators, for the word width WORD_BITS. */
#include "subject.h"

#define __multi3 soft_multi3
#define __udivti3 soft_udivti3
#define __umodti3 soft_umodti3
#define __divti3 soft_divti3
#define __modti3 soft_modti3
// NOLINTBEGIN(bugprone-suspicious-include)
#include "runtime/arithmetic/divide.c"
#include "runtime/arithmetic/multiply.c"
#include "runtime/arithmetic/shift.c"
// NOLINTEND(bugprone-suspicious-include)

void __tta_trap(int kind, uintptr_t address)
{
    abort();
}

/* Of any size, and of either sign. */
static Word some_word(Random *random)
{
    Word word = (Word)patterned_bits(random) >> random_below(random, WORD_BITS);
    return random_below(random, 3) ? word : -word;
}

static Pair some_pair(Random *random)
{
    Word high = patterned_bits(random);
    Pair pair = make_pair(high, patterned_bits(random)) >> random_below(random, 2 * WORD_BITS);
    return random_below(random, 3) ? pair : -pair;
}

#define DEFINE_TEST(name, ROUTINE, Type, Signed, some)                                                       \
    static void name(void)                                                                                   \
    {                                                                                                        \
        Random random = {1};                                                                                 \
        EACH_TRIAL                                                                                           \
        {                                                                                                    \
            Type a = some(&random), b = some(&random);                                                       \
            int count = random_below(&random, 8 * sizeof a);                                                 \
            EXPECT_SAME(ROUTINE(mul, 3)(a, b), (a * b), a, b);                                               \
            EXPECT_SAME(ROUTINE(ashl, 3)(a, count), a << count, a, count);                                   \
            EXPECT_SAME(ROUTINE(lshr, 3)(a, count), a >> count, a, count);                                   \
            EXPECT_SAME(ROUTINE(ashr, 3)(a, count), (Signed)a >> count, a, count);                           \
            b += b == 0;                                                                                     \
            EXPECT_SAME(ROUTINE(udiv, 3)(a, b), a / b, a, b);                                                \
            EXPECT_SAME(ROUTINE(umod, 3)(a, b), a % b, a, b);                                                \
            if (a + a == 0 && b + 1 == 0)                                                                    \
                continue;                                                                                    \
            EXPECT_SAME(ROUTINE(div, 3)(a, b), (Signed)a / (Signed)b, a, b);                                 \
            EXPECT_SAME(ROUTINE(mod, 3)(a, b), (Signed)a % (Signed)b, a, b);                                 \
        }                                                                                                    \
    }
DEFINE_TEST(words, WORD_ROUTINE, Word, SignedWord, some_word)
DEFINE_TEST(pairs, PAIR_ROUTINE, Pair, SignedPair, some_pair)

static void wide_products(void)
{
    Random random = {2};
    EACH_TRIAL
    {
        Word a = some_word(&random), b = some_word(&random);
        EXPECT_SAME(__tta_mulhiu(a, b), high_word((Pair)a * b), a, b);
        EXPECT_SAME(__tta_mul_wide(a, b), (SignedPair)(SignedWord)a * (SignedWord)b, a, b);
        SignedWord half = (SignedWord)b >> WORD_BITS / 2;
        EXPECT_SAME(__tta_mul_wide_half(a, half), (SignedPair)(SignedWord)a * half, a, half);
        EXPECT_SAME(__tta_umul_wide(a, b), (uint64_t)(uint32_t)a * (uint32_t)b, a, b);

        SignedPair x = some_pair(&random), y = some_pair(&random), product;
        int overflow, overflows = __builtin_mul_overflow(x, y, &product);
        EXPECT_SAME(PAIR_ROUTINE(mulo, 4)(x, y, &overflow), product, x, y);
        EXPECT_SAME(overflow, overflows, x, y);
    }
}

static void inverses_are_close_and_never_too_large(void)
{
    for (uint64_t top = (1 << 15) + 1; top <= 1 << 16; top++)
        CU_ASSERT_FATAL((1ULL << 31) - reciprocal16(top) * top < 1 << (31 - 12));
}

static void small_quotients(void)
{
    for (Word b = 1; b <= 260; b++)
        for (Word a = 0; a <= 66000; a++) {
            EXPECT_SAME(__tta_udiv_by_table(a, b), a / b, a, b);
            EXPECT_SAME(__tta_umod_by_table(a, b), a % b, a, b);
        }
}

static void leading_zeros(void)
{
    Random random = {3};
    EACH_TRIAL
    {
        uint64_t value = (patterned_bits(&random) | 1ULL << 63) >> random_below(&random, 64);
        EXPECT_SAME(__clzdi2(value), __builtin_clzll(value), value, 0);
        if ((uint32_t)value)
            EXPECT_SAME(__clzsi2(value), __builtin_clz(value), value, 0);
    }
}

int main(void)
{
    return UNIT_RUN(UNIT(words), UNIT(pairs), UNIT(wide_products),
                    UNIT(inverses_are_close_and_never_too_large), UNIT(small_quotients), UNIT(leading_zeros));
}
