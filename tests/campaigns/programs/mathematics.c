/* The mathematical library, to fewer digits than libraries differ in, and complex arithmetic. */
#include "check.h"
#include <complex.h>
#include <fenv.h>
#include <math.h>

static NOINLINE void show(double value, double scale) { printf(" %lld", llround(value * scale)); }

int main(void)
{
    static volatile double inputs[] = {0.3, 2.75, 11.0625};
    for (int i = 0; i < COUNT(inputs); i++) {
        double x = inputs[i];
        const double results[] = {sin(x), cos(x), atan2(x, -2), exp(-x), log(x), pow(x, 1.5), cbrt(x), fmod(x, 0.7),
            hypot(x, 3), tanh(x), ceil(-x), round(x), rint(x), trunc(-x), ldexp(x, i), fmin(x, 1), log2(x)};
        for (int j = 0; j < COUNT(results); j++)
            show(results[j], 1e10);
        float y = x;
        const float singles[] = {sinf(y), cosf(y), expf(-y), logf(y), powf(y, 0.3f), roundf(y), fmaxf(y, 1), exp2f(-y)};
        for (int j = 0; j < COUNT(singles); j++)
            show(singles[j], 1e3);
        double complex z = (x + 2 * I) * (1 - x * I) / (3 + x * I);
        float complex w = (y + I) / (2 - y * I) * (y - I);
        show(creal(z), 1e10), show(cimag(z), 1e10), show(cabs(z), 1e10), show(cimagf(w), 1e3);
        show(cimagl(cexpl(z) + csqrtl(z)), 1e10);
        show(__builtin_powi(x, i - 2), 1e10);
        putchar('\n');
    }
    return fegetround() != FE_TONEAREST || fesetround(FE_TONEAREST);
}
