/* The class of each result and errno, at the edges of <math.h>. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

static volatile double zero = 0, one = 1, huge = 1e300, infinite = INFINITY;
static double (*volatile pointer)(double) = log;

static void show(const char *call, double result, int error)
{
    const char *class = isnan(result) ? "nan" : isinf(result) ? "infinite" : result == 0 ? "zero" : "finite";
    printf("%s %s %s %s\n", call, signbit(result) && !isnan(result) ? "-" : "+", class,
           error == EDOM ? "EDOM" : error == ERANGE ? "ERANGE" : error == EINTR ? "untouched" : "other");
}
#define SHOW(call) do { errno = EINTR; double result = call; show(#call, result, errno); } while (0)

int main(void)
{
    printf("%d\n", math_errhandling & MATH_ERRNO);
    SHOW(sqrt(-one)); SHOW(sqrtf(-one)); SHOW(sqrt(-zero)); SHOW(sqrt(infinite)); SHOW(sqrt(-1.0));
    SHOW(log(zero)); SHOW(logf(-one)); SHOW(log(one)); SHOW(pointer(-one)); SHOW(log(infinite - infinite));
    SHOW(exp(huge)); SHOW(exp(-huge)); SHOW(exp(-infinite)); SHOW(expl(one));
    SHOW(pow(zero, -one)); SHOW(pow(-one, 0.5)); SHOW(pow(huge, 2)); SHOW(pow(huge, -3)); SHOW(pow(zero, 3));
    SHOW(fmod(one, zero)); SHOW(fmod(one, one)); SHOW(acos(2 * one)); SHOW(atanh(one));
    SHOW(ldexp(one, 5000)); SHOW(ldexp(one, -5000)); SHOW(hypot(huge, huge));
    SHOW(tgamma(-zero)); SHOW(tgammaf(-one)); SHOW(tgamma(-huge)); SHOW(tgamma(-200.5 * one)); SHOW(tgamma(172 * one));
    SHOW(pow(-one, infinite - infinite)); SHOW(pow(-2 * one, 0x1p52 + 1)); SHOW(log2(zero)); SHOW(log2f(-one));
    SHOW(fdim(-infinite, zero)); SHOW(fdimf(infinite, infinite)); SHOW(nextafter(zero, -zero));
    printf("%a %a %a %.13g\n", log2(0x1p29 * one), log2f(0x1p52 * one), tgamma(11 * one), tgamma(-2.5 * one));
    errno = 0;
    (void)log(zero);
    printf("%d\n", errno == ERANGE);
}
