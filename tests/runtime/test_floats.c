/* The routines of one float format, of FLOAT_BITS, against the host's hardware, for the word width WORD_BITS.
 */
#include "subject.h"

#if FLOAT_BITS == 32
static float (*const host_sqrt)(float) = sqrtf, (*const host_fma)(float, float, float) = fmaf;
#else
static double (*const host_sqrt)(double) = sqrt, (*const host_fma)(double, double, double) = fma;
#endif

#define significand soft_significand
#define sqrt soft_sqrt
#define sqrtf soft_sqrtf
#define fma soft_fma
#define fmaf soft_fmaf
#define __extendhfsf2 soft_extendhfsf2
#define __truncsfhf2 soft_truncsfhf2
#define __truncdfhf2 soft_truncdfhf2
#define __floattisf soft_floattisf
#define __floattidf soft_floattidf
#define __floatuntisf soft_floatuntisf
#define __floatuntidf soft_floatuntidf
#define __fixsfti soft_fixsfti
#define __fixdfti soft_fixdfti
#define __fixunssfti soft_fixunssfti
#define __fixunsdfti soft_fixunsdfti
// NOLINTBEGIN(bugprone-suspicious-include)
#if FLOAT_BITS == 32
#include "runtime/arithmetic/single.c"
#else
#include "runtime/arithmetic/double.c"
#endif
// NOLINTEND(bugprone-suspicious-include)

/* Often at an end of the range, or near the exponent `near`. */
static Bits some_float(Random *random, int near)
{
    static const int ends[] = {0,   0, 1, 2, MAXIMUM_EXPONENT - 2, MAXIMUM_EXPONENT - 1, MAXIMUM_EXPONENT,
                               BIAS};
    uint32_t kind = random_below(random, 8);
    int exponent = kind == 0  ? ends[random_below(random, 8)]
                   : kind < 3 ? (int)random_below(random, MAXIMUM_EXPONENT)
                   : kind < 6 ? near - 2 + (int)random_below(random, 5)
                              : near - 64 + (int)random_below(random, 128);
    Bits fraction = random_below(random, 8) ? patterned_bits(random) & FRACTION : 0;
    return (random_below(random, 2) ? SIGN : 0) | EXPONENT(exponent & MAXIMUM_EXPONENT) | fraction;
}

static int exponent_of(Bits bits)
{
    return (int)(magnitude(bits) >> FRACTION_BITS);
}

/* Hosts differ in which NaN they give, so `nans` tests that on its own. */
static Bits settled(Float value)
{
    return isnan(value) ? INVALID : to_bits(value);
}

static void sums(void)
{
    Random random = {1};
    EACH_TRIAL
    {
        Bits x = some_float(&random, BIAS), y = some_float(&random, exponent_of(x));
        if (trial % 8 == 0)
            y = x + random_below(&random, 9) - 4;
        Float a = to_float(x), b = to_float(y);
        EXPECT_SAME(settled(FLOAT_ROUTINE(__add, 3)(a, b)), settled(a + b), x, y);
        EXPECT_SAME(settled(FLOAT_ROUTINE(__sub, 3)(a, b)), settled(a - b), x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__eq, 2)(a, b) == 0, a == b, x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__ne, 2)(a, b) != 0, a != b, x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__lt, 2)(a, b) < 0, a < b, x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__le, 2)(a, b) <= 0, a <= b, x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__gt, 2)(a, b) > 0, a > b, x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__ge, 2)(a, b) >= 0, a >= b, x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__unord, 2)(a, b) != 0, isnan(a) || isnan(b), x, y);
        EXPECT_SAME(FLOAT_ROUTINE(__tta_unord, )(a, b), isnan(a) || isnan(b), x, y);
    }
}

/* The result is aimed at the middle and at both ends of the range in turn. */
static void products(void)
{
    Random random = {2};
    EACH_TRIAL
    {
        int aim = trial % 3 * BIAS;
        Bits x = some_float(&random, BIAS), y = some_float(&random, aim + BIAS - exponent_of(x));
        Float a = to_float(x), b = to_float(y);
        EXPECT_SAME(settled(FLOAT_ROUTINE(__mul, 3)(a, b)), settled(a * b), x, y);
        Float power = to_float(to_bits(b) & ~FRACTION);
        EXPECT_SAME(settled(FLOAT_ROUTINE(__tta_scale, 3)(a, power)), settled(a * power), x, y);
        Float c = trial % 4 ? to_float(some_float(&random, exponent_of(to_bits(a * b)))) : -(a * b);
        EXPECT_SAME(settled(FUSED_MULTIPLY_ADD(a, b, c)), settled(host_fma(a, b, c)), x, y);
    }
}

static void quotients(void)
{
    Random random = {3};
    EACH_TRIAL
    {
        int aim = trial % 3 * BIAS;
        Bits x = some_float(&random, BIAS), y = some_float(&random, exponent_of(x) + BIAS - aim);
        Float a = to_float(x), b = to_float(y);
        EXPECT_SAME(settled(FLOAT_ROUTINE(__div, 3)(a, b)), settled(a / b), x, y);
        EXPECT_SAME(settled(SQUARE_ROOT(a)), settled(host_sqrt(a)), x, 0);
    }
}

#define EXPECT_CONVERSIONS(mode, Unsigned, Signed, number, a)                                                \
    EXPECT_SAME(FLOAT_ROUTINE(__float##mode, )(number), (Float)(Signed)(number), number, 0);                 \
    EXPECT_SAME(FLOAT_ROUTINE(__floatun##mode, )(number), (Float)(Unsigned)(number), number, 0);             \
    if (a >= -ldexp(1, 8 * sizeof(Signed) - 1) && a < ldexp(1, 8 * sizeof(Signed) - 1))                      \
        EXPECT_SAME(FLOAT_ROUTINE(__fix, mode)(a), (Signed)a, to_bits(a), 0);                                \
    if (a > -1 && a < ldexp(1, 8 * sizeof(Signed)))                                                          \
    EXPECT_SAME(FLOAT_ROUTINE(__fixuns, mode)(a), (Unsigned)a, to_bits(a), 0)

static void integers(void)
{
    Random random = {4};
    EACH_TRIAL
    {
        uint64_t number = patterned_bits(&random);
        number >>= random_below(&random, 64);
        number = trial % 3 ? number : -number;
        Float a = to_float(some_float(&random, BIAS + (int)random_below(&random, 66)));
        EXPECT_CONVERSIONS(si, uint32_t, int32_t, number, a);
        EXPECT_CONVERSIONS(di, uint64_t, int64_t, number, a);
#if WORD_BITS == 64
        Pair pair = make_pair(number, patterned_bits(&random));
        EXPECT_CONVERSIONS(ti, Pair, SignedPair, pair, a);
#endif
    }
}

#ifdef __FLT16_MAX__
typedef union {
    uint16_t bits;
    _Float16 value;
} Half;
#endif

static void other_formats(void)
{
    Random random = {5};
    EACH_TRIAL
    {
        Bits x = some_float(&random, BIAS - 130 + (int)random_below(&random, 260));
        Float a = to_float(x);
#if FLOAT_BITS == 64
        float single = (Single){.bits = patterned_bits(&random)}.value;
        EXPECT_SAME(__truncdfsf2(a), (float)a, x, 0);
        EXPECT_SAME(__extendsfdf2(single), (double)single, (Single){.value = single}.bits, 0);
#elif defined(__FLT16_MAX__)
        EXPECT_SAME(__extendhfsf2(trial), (float)(Half){.bits = trial}.value, trial, 0);
#endif
#ifdef __FLT16_MAX__
        a = to_float(x = some_float(&random, BIAS - 26 + (int)random_below(&random, 44)));
        EXPECT_SAME(FLOAT_ROUTINE(__trunc, hf2)(a), (Half){.value = (_Float16)a}.bits, x, 0);
#endif
    }
}

/* They are those of the simulator's float units, so that adding such a unit never changes a program's output.
 */
static void nans(void)
{
    Float (*const operations[])(Float, Float) = {FLOAT_ROUTINE(__add, 3), FLOAT_ROUTINE(__sub, 3),
                                                 FLOAT_ROUTINE(__mul, 3), FLOAT_ROUTINE(__div, 3)};
    const Bits first = INFINITE | 5, second = SIGN | INFINITE | QUIET | 9;
    for (int i = 0; i < 4; i++) {
        CU_ASSERT_EQUAL(to_bits(operations[i](to_float(first), to_float(second))), first | QUIET);
        CU_ASSERT_EQUAL(to_bits(operations[i](1, to_float(second))), second);
    }
    CU_ASSERT_EQUAL(to_bits(FLOAT_ROUTINE(__sub, 3)(INFINITY, INFINITY)), INVALID);
    CU_ASSERT_EQUAL(to_bits(FLOAT_ROUTINE(__mul, 3)(0, INFINITY)), INVALID);
    CU_ASSERT_EQUAL(to_bits(FLOAT_ROUTINE(__div, 3)(0, 0)), INVALID);
    CU_ASSERT_EQUAL(to_bits(SQUARE_ROOT(-1)), INVALID);
}

int main(void)
{
    return UNIT_RUN(UNIT(sums), UNIT(products), UNIT(quotients), UNIT(integers), UNIT(other_formats),
                    UNIT(nans));
}
