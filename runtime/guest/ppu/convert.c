/* What lifted code needs around the machine's own floating point. */
#include "real.h"

#define SINGLE_SIGN 0x80000000u
enum { SINGLE_INFINITY = 0xff << 23, SINGLE_QUIET = 1 << 22, REBIAS = 1023 - 127 };

__attribute__((noinline, cold)) static uint64_t widen_unusual(uint32_t magnitude)
{
    if (magnitude >= SINGLE_INFINITY)
        return REAL_INFINITY | (uint64_t)magnitude << 29;
    int exponent = REBIAS;
    for (; magnitude < 1 << 23; magnitude <<= 1)
        exponent--;
    return ((uint64_t)magnitude << 29) + ((uint64_t)exponent << 52);
}

uint64_t __ppu_widen(uint32_t single)
{
    uint32_t magnitude = single & ~SINGLE_SIGN;
    uint64_t sign = (uint64_t)(single & SINGLE_SIGN) << 32;
    if (magnitude - (1 << 23) < SINGLE_INFINITY - (1 << 23))
        return sign | (((uint64_t)magnitude << 29) + ((uint64_t)REBIAS << 52));
    return magnitude ? sign | widen_unusual(magnitude) : sign;
}

/* A store does not round: it picks bits, and shifts those of a small number. */
uint32_t __ppu_narrow(uint64_t bits)
{
    uint32_t high = (uint32_t)(bits >> 32), exponent = high >> 20 & 0x7ff;
    uint32_t picked = (uint32_t)(bits >> 29);
    if (exponent > REBIAS)
        return (high & 0xc0000000) | (picked & 0x3fffffff);
    uint32_t shift = REBIAS + 1 - exponent;
    return (high & SINGLE_SIGN) | (shift < 24 ? ((picked & 0x7fffff) | 1 << 23) >> shift : 0);
}

/* The NaN that an operation on these operands gives. */
__attribute__((noinline, cold)) uint32_t __ppu_single_nan(uint32_t left, uint32_t right)
{
    uint32_t chosen = (left & ~SINGLE_SIGN) > SINGLE_INFINITY    ? left
                      : (right & ~SINGLE_SIGN) > SINGLE_INFINITY ? right
                                                                 : SINGLE_INFINITY;
    return chosen | SINGLE_QUIET;
}

__attribute__((noinline, cold)) uint64_t __ppu_double_nan(uint64_t left, uint64_t right)
{
    return (real_is_nan(left) ? left : real_is_nan(right) ? right : REAL_INFINITY) | REAL_QUIET;
}

int32_t __ppu_single_to_word(uint32_t single)
{
    union {
        uint32_t bits;
        float value;
    } number = {single};
    if (__builtin_expect((single & ~SINGLE_SIGN) < (127 + 31) << 23, 1))
        return (int32_t)number.value;
    return single <= SINGLE_INFINITY ? INT32_MAX : INT32_MIN;
}
