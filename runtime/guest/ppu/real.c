/* Each operation finds its result to 64 bits, the lowest of which stands for all that follow, and rounds
 * once. */
#include "real.h"

#define DEFAULT_NAN (REAL_INFINITY | REAL_QUIET)
#define FRACTION_MASK ((UINT64_C(1) << 52) - 1)

/* A finite number: `significand`, whose top bit is set unless it is zero, times two to `exponent` - 63. */
typedef struct {
    bool is_negative;
    int exponent;
    uint64_t significand;
} Number;

typedef struct {
    uint64_t high, low;
} Wide;

static bool is_infinite(uint64_t bits)
{
    return (bits & ~REAL_SIGN) == REAL_INFINITY;
}

static bool is_zero(uint64_t bits)
{
    return !(bits & ~REAL_SIGN);
}

static uint64_t with_sign(bool is_negative, uint64_t bits)
{
    return (uint64_t)is_negative << 63 | bits;
}

static Number normalised(bool is_negative, int exponent, uint64_t significand)
{
    int shift = significand >> 63 || !significand ? 0 : __builtin_clzll(significand);
    return (Number){is_negative, exponent - shift, significand << shift};
}

static Number unpack(uint64_t bits)
{
    int field = (int)(bits >> 52 & 0x7ff);
    return normalised(bits >> 63, field ? field - 1023 : -1022,
                      (bits & FRACTION_MASK) << 11 | (uint64_t)(field != 0) << 63);
}

static bool rounds_away(const Rounding *rounding, bool is_negative)
{
    return rounding->mode == (is_negative ? ROUND_DOWN : ROUND_UP);
}

/* Drops `count` bits, at least one, and rounds. */
static uint64_t round_off(Rounding *rounding, Number number, int count)
{
    uint64_t kept = count < 64 ? number.significand >> count : 0;
    uint64_t rest = count <= 64 ? number.significand << (64 - count) : number.significand != 0;
    if (!rest)
        return kept;
    bool goes_up = rounding->mode == ROUND_NEAREST ? (rest | (kept & 1)) > REAL_SIGN
                                                   : rounds_away(rounding, number.is_negative);
    rounding->flags |= FPSCR_INEXACT | FPSCR_ROUNDED | (goes_up ? FPSCR_ROUNDED_UP : 0);
    return kept + goes_up;
}

static uint64_t overflow(Rounding *rounding, bool is_negative)
{
    rounding->flags |= FPSCR_OVERFLOW | FPSCR_INEXACT | FPSCR_ROUNDED;
    if (rounding->mode == ROUND_NEAREST || rounds_away(rounding, is_negative)) {
        rounding->flags |= FPSCR_ROUNDED_UP;
        return with_sign(is_negative, REAL_INFINITY);
    }
    return with_sign(is_negative, rounding->is_single ? UINT64_C(0x47efffffe0000000) : REAL_INFINITY - 1);
}

__attribute__((noinline)) static uint64_t pack(Rounding *rounding, Number number)
{
    int largest = rounding->is_single ? 127 : 1023, count = rounding->is_single ? 40 : 11;
    bool is_tiny = number.exponent < 1 - largest;
    if (!number.significand || (is_tiny && rounding->flushes))
        return with_sign(number.is_negative, 0);
    if (number.exponent > largest)
        return overflow(rounding, number.is_negative);
    if (!is_tiny) {
        /* The leading bit, and any carry out of the fraction, add to the exponent. */
        uint64_t kept = round_off(rounding, number, count);
        uint64_t bits =
            ((uint64_t)(number.exponent + 1022) << 52) + (rounding->is_single ? kept << 29 : kept);
        return (int)(bits >> 52) > largest + 1023 ? overflow(rounding, number.is_negative)
                                                  : with_sign(number.is_negative, bits);
    }
    uint64_t kept = round_off(rounding, number, count + 1 - largest - number.exponent);
    if (rounding->flags & FPSCR_ROUNDED)
        rounding->flags |= FPSCR_UNDERFLOW;
    return with_sign(number.is_negative, rounding->is_single ? __ppu_widen((uint32_t)kept) : kept);
}

static uint64_t invalid(Rounding *rounding, uint32_t flag)
{
    rounding->flags |= flag;
    return DEFAULT_NAN;
}

static Wide multiply_wide(uint64_t left, uint64_t right)
{
    uint32_t left_low = (uint32_t)left, right_low = (uint32_t)right;
    uint64_t high = (left >> 32) * (right >> 32);
    if (!(left_low | right_low))
        return (Wide){high, 0};
    uint64_t low = (uint64_t)left_low * right_low;
    uint64_t first = (left >> 32) * right_low + (low >> 32),
             second = left_low * (right >> 32) + (uint32_t)first;
    return (Wide){high + (first >> 32) + (second >> 32), second << 32 | (uint32_t)low};
}

uint64_t __ppu_multiply_high(uint64_t left, uint64_t right, uint32_t is_signed)
{
    uint64_t high = multiply_wide(left, right).high;
    return is_signed ? high - (left >> 63 ? right : 0) - (right >> 63 ? left : 0) : high;
}

static Wide shift_right_sticky(Wide value, int count)
{
    if (count >= 64)
        value = (Wide){0, value.high | (value.low != 0)};
    if (count >= 128)
        return (Wide){0, value.low != 0};
    if (count % 64 == 0)
        return value;
    count %= 64;
    return (Wide){value.high >> count,
                  value.high << (64 - count) | value.low >> count | (value.low << (64 - count) != 0)};
}

/* `value` has its point below bit 127. */
static uint64_t pack_wide(Rounding *rounding, bool is_negative, int exponent, Wide value)
{
    if (!value.high) {
        value = (Wide){value.low, 0};
        exponent -= 64;
    }
    Number number = normalised(is_negative, exponent, value.high);
    int shift = exponent - number.exponent;
    number.significand |= (shift ? value.low >> (64 - shift) : 0) | (value.low << shift != 0);
    return pack(rounding, number);
}

/* Adds `term` to a finite product, which has room for a carry and its point below bit 127. */
static uint64_t add_to_product(Rounding *rounding, bool is_negative, int exponent, Wide product, Number term)
{
    Wide other = {term.significand >> 1, 0};
    int other_exponent = term.exponent + 1;
    if (!product.high || (other.high && other_exponent > exponent)) {
        product = product.high ? shift_right_sticky(product, other_exponent - exponent) : product;
        exponent = other_exponent;
    } else if (other.high) {
        other = shift_right_sticky(other, exponent - other_exponent);
    }
    if (is_negative == term.is_negative) {
        uint64_t low = product.low + other.low;
        return pack_wide(rounding, is_negative, exponent,
                         (Wide){product.high + other.high + (low < other.low), low});
    }
    if (product.high == other.high && product.low == other.low)
        return with_sign(rounding->mode == ROUND_DOWN, 0);
    bool term_is_larger = product.high != other.high ? other.high > product.high : other.low > product.low;
    Wide larger = term_is_larger ? other : product, smaller = term_is_larger ? product : other;
    return pack_wide(
        rounding, is_negative != term_is_larger, exponent,
        (Wide){larger.high - smaller.high - (larger.low < smaller.low), larger.low - smaller.low});
}

static bool is_infinity_times_zero(uint64_t left, uint64_t right)
{
    return (is_infinite(left) && is_zero(right)) || (is_zero(left) && is_infinite(right));
}

__attribute__((noinline)) static uint64_t multiply_add(Rounding *rounding, uint64_t left, uint64_t right,
                                                       uint64_t term)
{
    bool is_negative = (left ^ right) >> 63;
    if (is_infinite(left) || is_infinite(right)) {
        if (is_infinity_times_zero(left, right))
            return invalid(rounding, FPSCR_INFINITY_TIMES_ZERO);
        if (is_infinite(term) && term >> 63 != is_negative)
            return invalid(rounding, FPSCR_INFINITY_MINUS_INFINITY);
        return with_sign(is_negative, REAL_INFINITY);
    }
    if (is_infinite(term))
        return term;
    Number first = unpack(left), second = unpack(right);
    Wide product = right == REAL_ONE ? (Wide){first.significand >> 2, 0}
                                     : multiply_wide(first.significand >> 1, second.significand);
    return add_to_product(rounding, is_negative, first.exponent + second.exponent + 2, product, unpack(term));
}

/* Two bits more than the precision, and one for a result that starts with a zero. */
static int steps(const Rounding *rounding)
{
    return (rounding->is_single ? 24 : 53) + 3;
}

__attribute__((noinline)) static uint64_t divide(Rounding *rounding, uint64_t left, uint64_t right)
{
    bool is_negative = (left ^ right) >> 63;
    if (is_infinite(left))
        return is_infinite(right) ? invalid(rounding, FPSCR_INFINITY_OVER_INFINITY)
                                  : with_sign(is_negative, REAL_INFINITY);
    if (is_zero(right)) {
        if (is_zero(left))
            return invalid(rounding, FPSCR_ZERO_OVER_ZERO);
        rounding->flags |= FPSCR_ZERO_DIVIDE;
        return with_sign(is_negative, REAL_INFINITY);
    }
    if (is_infinite(right))
        return with_sign(is_negative, 0);
    Number dividend = unpack(left), divisor = unpack(right);
    uint64_t rest = dividend.significand >> 2, step = divisor.significand >> 2, quotient = 0;
    for (int i = steps(rounding); i--; rest <<= 1) {
        bool fits = rest >= step;
        quotient = quotient << 1 | fits;
        rest -= fits ? step : 0;
    }
    int exponent = dividend.exponent - divisor.exponent + 63 - steps(rounding);
    return pack(rounding, normalised(is_negative, exponent, quotient << 1 | (rest != 0)));
}

__attribute__((noinline)) static uint64_t square_root(Rounding *rounding, uint64_t bits)
{
    if (is_zero(bits) || bits == REAL_INFINITY)
        return bits;
    if (bits >> 63)
        return invalid(rounding, FPSCR_BAD_ROOT);
    Number number = unpack(bits);
    uint64_t digits = number.significand >> (~number.exponent & 1), root = 0, rest = 0;
    for (int i = steps(rounding); i--; digits <<= 2) {
        rest = rest << 2 | digits >> 62;
        uint64_t trial = root << 2 | 1;
        root = root << 1 | (rest >= trial);
        rest -= rest >= trial ? trial : 0;
    }
    return pack(rounding, normalised(false, (number.exponent >> 1) + 63 - steps(rounding),
                                     root << 1 | (rest || digits)));
}

static uint64_t reciprocal_root(Rounding *rounding, uint64_t bits)
{
    uint64_t root = square_root(rounding, bits);
    return real_is_nan(root) ? root : divide(rounding, REAL_ONE, root);
}

static uint64_t compute(Rounding *rounding, uint32_t operation, uint64_t first, uint64_t second,
                        uint64_t third)
{
    uint64_t term =
        operation == PPU_SUBTRACT || operation == PPU_MULTIPLY_SUBTRACT ? second ^ REAL_SIGN : second;
    switch (operation) {
    case PPU_ADD:
    case PPU_SUBTRACT:
        return multiply_add(rounding, first, REAL_ONE, term);
    case PPU_MULTIPLY:
        return multiply_add(rounding, first, third, (first ^ third) & REAL_SIGN);
    case PPU_MULTIPLY_ADD:
    case PPU_MULTIPLY_SUBTRACT:
        return multiply_add(rounding, first, third, term);
    case PPU_DIVIDE:
        return divide(rounding, first, second);
    case PPU_RECIPROCAL:
        return divide(rounding, REAL_ONE, second);
    case PPU_ROOT:
        return square_root(rounding, second);
    case PPU_RECIPROCAL_ROOT:
        return reciprocal_root(rounding, second);
    default:
        return is_infinite(second) ? second : pack(rounding, unpack(second));
    }
}

uint64_t __ppu_real_compute(Rounding *rounding, uint32_t operation, uint64_t first, uint64_t second,
                            uint64_t third)
{
    uint32_t kind = operation & PPU_OPERATION_MASK;
    if (!real_is_nan(first) && !real_is_nan(second) && !real_is_nan(third)) {
        uint64_t result = compute(rounding, kind, first, second, third);
        return operation & PPU_NEGATED && !real_is_nan(result) ? result ^ REAL_SIGN : result;
    }
    if (real_signals(first) || real_signals(second) || real_signals(third))
        rounding->flags |= FPSCR_SIGNALLING_NAN;
    if ((kind == PPU_MULTIPLY_ADD || kind == PPU_MULTIPLY_SUBTRACT) && is_infinity_times_zero(first, third))
        rounding->flags |= FPSCR_INFINITY_TIMES_ZERO;
    uint64_t nan = (real_is_nan(first) ? first : real_is_nan(second) ? second : third) | REAL_QUIET;
    return rounding->is_single ? nan >> 29 << 29 : nan;
}

uint64_t __ppu_real_from_integer(Rounding *rounding, bool is_negative, uint64_t magnitude, int exponent)
{
    return pack(rounding, normalised(is_negative, exponent + 63, magnitude));
}

uint64_t __ppu_real_to_magnitude(Rounding *rounding, uint64_t bits, int exponent)
{
    Number number = unpack(bits);
    int count = 63 - number.exponent - exponent;
    return count > 0 ? round_off(rounding, number, count) : count == 0 ? number.significand : UINT64_MAX;
}

uint32_t __ppu_real_compare(uint64_t left, uint64_t right)
{
    if (real_is_nan(left) || real_is_nan(right))
        return REAL_UNORDERED;
    if (left == right || is_zero(left | right))
        return REAL_EQUAL;
    return ((left | right) >> 63 ? left > right : left < right) ? REAL_LESS : REAL_GREATER;
}
