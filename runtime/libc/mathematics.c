/* The functions of <math.h> that newlib 3.3 has wrong at some arguments. */
#include <math.h>
#include <stdbool.h>

double __ieee754_pow(double x, double y);
float __ieee754_powf(float x, float y);

#define DEFINE_FUNCTIONS(Real, suffix, raw_power)                                                            \
    /* Exact at the powers of two. */                                                                        \
    Real log2##suffix(Real x)                                                                                \
    {                                                                                                        \
        int exponent = 0;                                                                                    \
        Real fraction = frexp##suffix(x, &exponent);                                                         \
        if (fraction < (Real)M_SQRT1_2)                                                                      \
            fraction += fraction, exponent--;                                                                \
        return (Real)exponent + log##suffix(fraction) * (Real)M_LOG2E;                                       \
    }                                                                                                        \
    Real fdim##suffix(Real x, Real y)                                                                        \
    {                                                                                                        \
        return x <= y ? 0 : x - y;                                                                           \
    }                                                                                                        \
    /* newlib's gives 1 for -1 to a NaN, and loses the sign of an odd power that is far out of range. */     \
    Real pow##suffix(Real x, Real y)                                                                         \
    {                                                                                                        \
        if (!__builtin_signbit(x))                                                                           \
            return raw_power(x, y);                                                                          \
        if (__builtin_isnan(y))                                                                              \
            return y + y;                                                                                    \
        Real half = y * (Real)0.5;                                                                           \
        bool is_odd = trunc##suffix(y) == y && trunc##suffix(half) != half;                                  \
        return is_odd ? -raw_power(-x, y) : raw_power(x, y);                                                 \
    }                                                                                                        \
    /* By the recurrence from between 1 and 2, where the logarithm is small, so small factorials are exact.  \
     */                                                                                                      \
    Real tgamma##suffix(Real x)                                                                              \
    {                                                                                                        \
        enum { OUT_OF_RANGE = 200 };                                                                         \
        if (x == 0)                                                                                          \
            return 1 / x;                                                                                    \
        Real whole = floor##suffix(x);                                                                       \
        if (!(x < OUT_OF_RANGE))                                                                             \
            return x + (Real)INFINITY;                                                                       \
        if (x < 0 && x == whole)                                                                             \
            return (Real)NAN;                                                                                \
        if (x < -OUT_OF_RANGE)                                                                               \
            return fmod##suffix(whole, 2) == 0 ? 0 : -(Real)0;                                               \
        Real result = exp##suffix(lgamma##suffix##_r(x - whole + 1, &(int){0}));                             \
        for (int step = (int)whole - 1; step > 0; step--)                                                    \
            result *= x - (Real)step;                                                                        \
        for (int step = -(int)whole; step >= 0; step--)                                                      \
            result /= x + (Real)step;                                                                        \
        return result;                                                                                       \
    }
DEFINE_FUNCTIONS(float, f, __ieee754_powf)
#if __SIZEOF_DOUBLE__ == 8
DEFINE_FUNCTIONS(double, , __ieee754_pow)
#else
double log2(double x)
{
    return log2f(x);
}

double fdim(double x, double y)
{
    return fdimf(x, y);
}

double pow(double x, double y)
{
    return powf(x, y);
}

double tgamma(double x)
{
    return tgammaf(x);
}
#endif
