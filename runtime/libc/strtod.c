/* strtod and its kin. */
#include "errors.h"
#include "scanner.h"
#include <stdlib.h>

static uint64_t convert(const char *text, char **end, size_t size_bytes)
{
    Scanner scanner = __tta_scan_string(text);
    __tta_skip_space(&scanner);
    ScannedReal real = __tta_scan_real(&scanner, size_bytes);
    if (end)
        *end = (char *)text + real.end;
    if (real.is_out_of_range)
        set_error(ERANGE);
    return real.bits;
}

float strtof(const char *text, char **end)
{
    uint32_t bits = (uint32_t)convert(text, end, sizeof bits);
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

double strtod(const char *text, char **end)
{
#if __SIZEOF_DOUBLE__ == 4
    return strtof(text, end);
#else
    uint64_t bits = convert(text, end, sizeof bits);
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
#endif
}

long double strtold(const char *text, char **end)
{
    return strtod(text, end);
}

double _strtod_r(struct _reent *state, const char *text, char **end)
{
    return strtod(text, end);
}

/* There is one locale. */
#define DEFINE_FOR_LOCALE(Real, name)                                                                        \
    Real name##_l(const char *text, char **end, struct __locale_t *locale)                                   \
    {                                                                                                        \
        return name(text, end);                                                                              \
    }
struct __locale_t;
DEFINE_FOR_LOCALE(float, strtof)
DEFINE_FOR_LOCALE(double, strtod)
DEFINE_FOR_LOCALE(long double, strtold)
