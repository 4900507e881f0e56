/* `long double` is `double`, so its complex functions are those of `double`. */
#include <complex.h>

#define DEFINE(Result, name)                                                                                 \
    Result name##l(long double complex number)                                                               \
    {                                                                                                        \
        return name(number);                                                                                 \
    }
DEFINE(long double, cabs)
DEFINE(long double, carg)
DEFINE(long double, cimag)
DEFINE(long double, creal)
DEFINE(long double complex, cacos)
DEFINE(long double complex, cacosh)
DEFINE(long double complex, casin)
DEFINE(long double complex, casinh)
DEFINE(long double complex, catan)
DEFINE(long double complex, catanh)
DEFINE(long double complex, ccos)
DEFINE(long double complex, ccosh)
DEFINE(long double complex, cexp)
DEFINE(long double complex, clog)
DEFINE(long double complex, conj)
DEFINE(long double complex, cproj)
DEFINE(long double complex, csin)
DEFINE(long double complex, csinh)
DEFINE(long double complex, csqrt)
DEFINE(long double complex, ctan)
DEFINE(long double complex, ctanh)

long double complex cpowl(long double complex base, long double complex exponent)
{
    return cpow(base, exponent);
}
