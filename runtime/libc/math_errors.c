/* <math.h> with errno. In a program that reads errno, the compiler calls __tta_checked_NAME for each NAME
 * here.
 *
 * An error shows in the result: a NaN from numbers is a domain error, and an infinity from finite numbers a
 * pole or an overflow. A zero is an underflow where the true result cannot be zero. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdbool.h>

#define DEFINE_CHECKED(Real, name, parameters, call, second, underflows)                                     \
    Real __tta_checked_##name parameters                                                                     \
    {                                                                                                        \
        int earlier = errno;                                                                                 \
        Real result = call, other = second;                                                                  \
        bool are_finite = __builtin_isfinite(x) && __builtin_isfinite(other);                                \
        if (__builtin_isnan(result) && !__builtin_isnan(x) && !__builtin_isnan(other))                       \
            errno = EDOM;                                                                                    \
        else if (are_finite && (__builtin_isinf(result) || (result == 0 && (underflows))))                   \
            errno = ERANGE;                                                                                  \
        else                                                                                                 \
            errno = earlier;                                                                                 \
        return result;                                                                                       \
    }
#define ONE(Real, name, underflows) DEFINE_CHECKED(Real, name, (Real x), name(x), 0, underflows)
#define TWO(Real, name, underflows) DEFINE_CHECKED(Real, name, (Real x, Real y), name(x, y), y, underflows)
#define SCALE(Real, name, Integer) DEFINE_CHECKED(Real, name, (Real x, Integer n), name(x, n), 0, x != 0)
/* The builtin may be one of the machine's operations. */
#define ROOT(Real, name, unused) DEFINE_CHECKED(Real, name, (Real x), __builtin_##name(x), 0, false)
#define EACH_TYPE(KIND, name, detail)                                                                        \
    KIND(float, name##f, detail) KIND(double, name, detail) KIND(long double, name##l, detail)

EACH_TYPE(ONE, acos, false)
EACH_TYPE(ONE, asin, false)
EACH_TYPE(ONE, cos, false)
EACH_TYPE(ONE, sin, false)
EACH_TYPE(ONE, tan, false)
EACH_TYPE(ONE, acosh, false)
EACH_TYPE(ONE, atanh, false)
EACH_TYPE(ONE, cosh, false)
EACH_TYPE(ONE, sinh, false)
EACH_TYPE(ONE, exp, true)
EACH_TYPE(ONE, exp2, true)
EACH_TYPE(ONE, expm1, false)
EACH_TYPE(ONE, log, false)
EACH_TYPE(ONE, log10, false)
EACH_TYPE(ONE, log1p, false)
EACH_TYPE(ONE, log2, false)
EACH_TYPE(ONE, erfc, true)
EACH_TYPE(ONE, lgamma, false)
EACH_TYPE(ONE, tgamma, true)
EACH_TYPE(ROOT, sqrt, false)
EACH_TYPE(TWO, atan2, x != 0)
EACH_TYPE(TWO, pow, x != 0)
EACH_TYPE(TWO, hypot, false)
EACH_TYPE(TWO, fmod, false)
EACH_TYPE(TWO, remainder, false)
EACH_TYPE(TWO, fdim, false)
EACH_TYPE(TWO, nextafter, x != 0)
EACH_TYPE(SCALE, ldexp, int)
EACH_TYPE(SCALE, scalbn, int)
EACH_TYPE(SCALE, scalbln, long)
ONE(float, exp10f, true)
ONE(double, exp10, true)
