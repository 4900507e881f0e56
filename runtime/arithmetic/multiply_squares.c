/* Products of 32-bit words from a table of quarter squares: x * y = (x + y)^2 / 4 - (x - y)^2 / 4, where the
 * two fractions cancel. The compiler calls these where products are hot and data memory is plentiful.
 *
 * A byte here is a number from -128 to 255, and a half one from -32768 to 65535. */
#include "word.h"

#define SQUARE(n, shift) ((uint32_t)((n) * (n) / 4) << (shift))
#define SQUARES4(n, shift) SQUARE(n, shift), SQUARE(n + 1, shift), SQUARE(n + 2, shift), SQUARE(n + 3, shift)
#define SQUARES16(n, shift)                                                                                  \
    SQUARES4(n, shift), SQUARES4(n + 4, shift), SQUARES4(n + 8, shift), SQUARES4(n + 12, shift)
#define SQUARES64(n, shift)                                                                                  \
    SQUARES16(n, shift), SQUARES16(n + 16, shift), SQUARES16(n + 32, shift), SQUARES16(n + 48, shift)
#define SQUARES256(n, shift)                                                                                 \
    SQUARES64(n, shift), SQUARES64(n + 64, shift), SQUARES64(n + 128, shift), SQUARES64(n + 192, shift)
#define SQUARES(shift)                                                                                       \
    {SQUARES256(-512, shift), SQUARES256(-256, shift), SQUARES256(0, shift), SQUARES256(256, shift)}
/* Once for each place that a product of digits can have. */
static const uint32_t quarter_squares[3][1024] = {SQUARES(0), SQUARES(8), SQUARES(16)};

/* A digit is kept times four, as an offset into the table. */
INLINE int32_t low_digit(int32_t half)
{
    return (half & 255) * 4;
}

INLINE int32_t high_digit(int32_t half)
{
    return half >> 6 & -4;
}

INLINE uint32_t multiply_digits(int32_t x, int32_t y, int place)
{
    const char *middle = (const char *)&quarter_squares[place][512] + x;
    return *(const uint32_t *)(middle + y) - *(const uint32_t *)(middle - y);
}

INLINE uint32_t multiply_halves(int32_t a, int32_t b)
{
    int32_t a_low = low_digit(a), b_low = low_digit(b);
    uint32_t product = multiply_digits(a_low, b_low, 0);
    int32_t a_high = high_digit(a);
    product += multiply_digits(a_high, b_low, 1);
    int32_t b_high = high_digit(b);
    return product + multiply_digits(a_low, b_high, 1) + multiply_digits(a_high, b_high, 2);
}

uint32_t __tta_mul_bytes(int32_t a, int32_t b)
{
    return multiply_digits(4 * a, 4 * b, 0);
}

uint32_t __tta_mul_half_byte(int32_t half, int32_t byte)
{
    return multiply_digits(4 * byte, low_digit(half), 0) + multiply_digits(4 * byte, high_digit(half), 1);
}

uint32_t __tta_mul_halves(int32_t a, int32_t b)
{
    return multiply_halves(a, b);
}

static __attribute__((noinline)) uint32_t multiply_in_halves(uint32_t a, uint32_t b)
{
    int32_t a_low = (int32_t)(a & 0xffff), b_low = (int32_t)(b & 0xffff);
    uint32_t high = a >> 16 ? multiply_halves((int32_t)(a >> 16), b_low) : 0;
    if (b >> 16)
        high += multiply_halves(a_low, (int32_t)(b >> 16));
    return multiply_halves(a_low, b_low) + (high << 16);
}

uint32_t __tta_mul_words(uint32_t a, uint32_t b)
{
    if (LIKELY(((a + 0x8000) | (b + 0x8000)) < 0x10000))
        return multiply_halves((int32_t)a, (int32_t)b);
    return multiply_in_halves(a, b);
}
