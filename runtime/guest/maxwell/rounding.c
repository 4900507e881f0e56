/* Maxwell's arithmetic on halves, and on any float with a directed rounding. A float is passed as its bits
 * and its width. Each routine finds the exact result, or enough bits of it and a sticky one, and rounds once.
 */
#include <stdbool.h>
#include <stdint.h>

enum { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_ZERO };

uint64_t __tta_maxwell_convert(uint64_t bits, int from_width, int width, int rounding);
uint64_t __tta_maxwell_from_integer(uint64_t magnitude, int is_negative, int width, int rounding);
uint64_t __tta_maxwell_fused(uint64_t a, uint64_t b, uint64_t c, int width, int rounding);

/* (high * 2^64 + low) * 2^exponent. A finite float's digits are in `low`. */
typedef struct {
    uint64_t high, low;
    int exponent;
    bool is_negative, is_infinite, is_nan;
} Number;

static int fraction_bits(int width)
{
    return width == 16 ? 10 : width == 32 ? 23 : 52;
}

static int top_exponent(int width)
{
    return width == 16 ? 31 : width == 32 ? 255 : 2047;
}

/* Of the last digit of a denormal. */
static int least_exponent(int width)
{
    return 1 - top_exponent(width) / 2 - fraction_bits(width);
}

static Number unpack(uint64_t bits, int width)
{
    uint64_t one = UINT64_C(1) << fraction_bits(width), fraction = bits & (one - 1);
    int exponent = (int)(bits >> fraction_bits(width)) & top_exponent(width);
    return (Number){.low = exponent ? fraction | one : fraction,
                    .exponent = least_exponent(width) + (exponent ? exponent - 1 : 0),
                    .is_negative = bits >> (width - 1) & 1,
                    .is_infinite = exponent == top_exponent(width) && !fraction,
                    .is_nan = exponent == top_exponent(width) && fraction};
}

static int length(const Number *number)
{
    return number->high  ? 128 - __builtin_clzll(number->high)
           : number->low ? 64 - __builtin_clzll(number->low)
                         : 0;
}

/* Keeps the value, but for bits that fall off the low end: they stick to the last one. */
static void set_exponent(Number *number, int exponent)
{
    int right = exponent - number->exponent;
    uint64_t high = number->high, low = number->low;
    for (; right >= 64; right -= 64) {
        low = high | (low != 0);
        high = 0;
    }
    for (; right < 0; right += 64) {
        if (right > -64) {
            high = high << -right | low >> (64 + right);
            low <<= -right;
            right = 0;
            break;
        }
        high = low;
        low = 0;
    }
    if (right) {
        low = low >> right | high << (64 - right) | (low << (64 - right) != 0);
        high >>= right;
    }
    number->high = high;
    number->low = low;
    number->exponent = exponent;
}

static uint64_t pack(Number *number, int width, int rounding)
{
    uint64_t sign_bit = UINT64_C(1) << (width - 1), sign = number->is_negative ? sign_bit : 0;
    uint64_t infinity = (uint64_t)top_exponent(width) << fraction_bits(width);
    if (number->is_nan)
        return sign_bit - 1;
    if (number->is_infinite || !length(number))
        return sign | (number->is_infinite ? infinity : 0);
    int last = number->exponent + length(number) - 1 - fraction_bits(width);
    int biased = last > least_exponent(width) ? last - least_exponent(width) : 0;
    bool goes_away = rounding == (number->is_negative ? ROUND_DOWN : ROUND_UP);
    if (biased + 1 >= top_exponent(width))
        return sign | (rounding == ROUND_NEAREST || goes_away ? infinity : infinity - 1);
    set_exponent(number, least_exponent(width) + biased - 2);
    unsigned tail = number->low & 7;
    bool grows = rounding == ROUND_NEAREST ? tail == 3 || tail >= 6 : goes_away && tail % 4;
    return sign | (((uint64_t)biased << fraction_bits(width)) + (number->low >> 2) + grows);
}

uint64_t __tta_maxwell_convert(uint64_t bits, int from_width, int width, int rounding)
{
    Number number = unpack(bits, from_width);
    return pack(&number, width, rounding);
}

uint64_t __tta_maxwell_from_integer(uint64_t magnitude, int is_negative, int width, int rounding)
{
    return pack(&(Number){.low = magnitude, .is_negative = is_negative}, width, rounding);
}

static Number multiply(Number a, Number b)
{
    uint32_t a_low = a.low, a_high = a.low >> 32, b_low = b.low, b_high = b.low >> 32;
    uint64_t lows = (uint64_t)a_low * b_low,
             middle = (uint64_t)a_low * b_high + (uint64_t)a_high * b_low + (lows >> 32);
    return (Number){.high = (uint64_t)a_high * b_high + (middle >> 32),
                    .low = middle << 32 | (uint32_t)lows,
                    .exponent = a.exponent + b.exponent,
                    .is_negative = a.is_negative != b.is_negative,
                    .is_infinite = a.is_infinite || b.is_infinite,
                    .is_nan = a.is_nan || b.is_nan || (a.is_infinite && !b.low) || (b.is_infinite && !a.low)};
}

/* Both are finite, and neither is zero. Returns the larger, which then holds the sum. */
static Number *add(Number *a, Number *b)
{
    int a_top = a->exponent + length(a), b_top = b->exponent + length(b);
    int exponent = (a_top > b_top ? a_top : b_top) - 126;
    set_exponent(a, exponent);
    set_exponent(b, exponent);
    bool is_less = a->high != b->high ? a->high < b->high : a->low < b->low;
    Number *large = is_less ? b : a, *small = is_less ? a : b;
    if (a->is_negative == b->is_negative) {
        large->low += small->low;
        large->high += small->high + (large->low < small->low);
    } else {
        large->high -= small->high + (large->low < small->low);
        large->low -= small->low;
    }
    return large;
}

uint64_t __tta_maxwell_fused(uint64_t a, uint64_t b, uint64_t c, int width, int rounding)
{
    Number product = multiply(unpack(a, width), unpack(b, width)), addend = unpack(c, width), *sum;
    bool signs_differ = product.is_negative != addend.is_negative;
    product.is_nan |= addend.is_nan || (product.is_infinite && addend.is_infinite && signs_differ);
    if (product.is_nan || product.is_infinite || !addend.low)
        sum = &product;
    else
        sum = addend.is_infinite || !length(&product) ? &addend : add(&product, &addend);
    if (!length(sum) && signs_differ)
        sum->is_negative = rounding == ROUND_DOWN;
    return pack(sum, width, rounding);
}
