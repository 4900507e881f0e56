/* Multiplication and fused multiply-add, for the format of float_format.h. */

/* If an operand is zero, infinite or a NaN. */
INLINE Bits multiply_special(Bits a, Bits b)
{
    if (is_nan(a) || is_nan(b))
        return first_nan(a, b);
    bool has_zero = magnitude(a) == 0 || magnitude(b) == 0;
    if (magnitude(a) != INFINITE && magnitude(b) != INFINITE)
        return (a ^ b) & SIGN;
    return has_zero ? INVALID : ((a ^ b) & SIGN) | INFINITE;
}

/* Bit by bit, since only results at the ends of the range come here, and code size counts for more. */
COLD Bits multiply_any(Bits a, Bits b)
{
    if (is_special(a) || is_special(b))
        return multiply_special(a, b);
    Unpacked x = unpack(a), y = unpack(b);
    Bits product = 0;
    for (x.digits >>= 1; y.digits; y.digits >>= 1)
        product = (product >> 1 | (product & 1)) + (y.digits & 1 ? x.digits : 0);
    int exponent = x.exponent + y.exponent - BIAS + 1;
    if (product < SIGN)
        product += product, exponent--;
    return round_and_pack((a ^ b) & SIGN, exponent, product);
}

/* The product of two significands, with FRACTION_BITS + guard_bits digits after the point. */
typedef struct {
    Bits digits;
    int guard_bits;
    bool is_inexact;
} Product;

INLINE Bits opaque_bits(Bits value)
{
    return WIDTH <= WORD_BITS ? opaque(value) : make_pair(opaque(high_word(value)), opaque(value));
}

/* Three bits of the multiplier at a time, from a table of multiples. */
INLINE Product multiply_by_table(Bits a, Bits b)
{
    enum { DIGITS = FRACTION_BITS / 3 + 1, SCALE_BITS = WIDTH == 32 ? 2 : 3 };
    Bits multiples[8];
    multiples[0] = 0;
#pragma GCC unroll 7
    for (int i = 1; i < 8; i++)
        multiples[i] = opaque_bits(multiples[i - 1] + a);
    Bits sum = multiples[b & 7];
    uint32_t lost = 0;
    /* So many places to the left, a digit is an offset into the table. */
    b >>= 3 - SCALE_BITS;
#pragma GCC unroll 7
    for (int i = 1; i < DIGITS; i++) {
        lost |= (uint32_t)sum;
        sum = (sum >> 3) + *(const Bits *)((const char *)multiples + (b & 7 << SCALE_BITS));
        b = opaque_bits(b >> 3);
    }
    return (Product){sum, FRACTION_BITS - 3 * (DIGITS - 1), (lost & 7) != 0};
}

INLINE Product multiply_significands(Bits a, Bits b)
{
    if (!HAS_MULTIPLIER)
        return multiply_by_table(a, b);
    if (WIDTH == 32 && WORD_BITS == 32 && !HAS_HIGH_MULTIPLIER) {
        /* 24 bits by 8 fit a word. */
        Bits low = a * (b & 255), middle = a * (b >> 8 & 255) + (low >> 8);
        return (Product){a * (b >> 16) + (middle >> 8), EXPONENT_BITS - 1, ((low | middle) & 255) != 0};
    }
    Bits low, high = multiply_wide(a << EXPONENT_BITS, b << EXPONENT_BITS, &low);
    return (Product){high, EXPONENT_BITS - 1, low != 0};
}

INLINE Bits multiply(Bits a, Bits b)
{
    if (UNLIKELY(!are_moderate(a, b, 2))) {
        Bits exponent = (a & INFINITE) + (b & INFINITE) - EXPONENT(BIAS + 1);
        if (!is_normal(a) || !is_normal(b) || exponent >= EXPONENT(MAXIMUM_EXPONENT - 2))
            return multiply_any(a, b);
    }
    /* The signs add up, modulo two, with the exponents. */
    Bits head = (a & ~FRACTION) + (b & ~FRACTION) - EXPONENT(BIAS);
    Product product = multiply_significands(significand(a), significand(b));
    Bits half = (Bits)1 << product.guard_bits;
    if (product.digits < 2 * IMPLICIT * half)
        product.digits += product.digits, head -= IMPLICIT;
    Bits result = head + (product.digits >> (product.guard_bits + 1));
    return result + (((product.digits & (2 * half - 1)) | (result & 1) | product.is_inexact) > half);
}

Float FLOAT_ROUTINE(__mul, 3)(Float a, Float b)
{
    return to_float(multiply(to_bits(a), to_bits(b)));
}

/* `power` is a power of two, of either sign. */
Float FLOAT_ROUTINE(__tta_scale, 3)(Float a, Float power)
{
    if (UNLIKELY(!are_moderate(to_bits(a), to_bits(power), 2)))
        return to_float(multiply_any(to_bits(a), to_bits(power)));
    return to_float(to_bits(a) + to_bits(power) - EXPONENT(BIAS));
}

typedef struct {
    Bits high, low;
} Wide;

INLINE Wide wide_shift_sticky(Wide value, unsigned count)
{
    if (count >= WIDTH)
        return (Wide){0, shift_sticky(value.high, count - WIDTH) | (value.low != 0)};
    return (Wide){value.high >> count,
                  value.high << 1 << (WIDTH - 1 - count) | shift_sticky(value.low, count)};
}

INLINE Wide wide_negate(Wide value)
{
    return (Wide){-value.high - (value.low != 0), -value.low};
}

/* If a factor is zero, infinite or a NaN, or the addend is infinite or a NaN. */
COLD Bits fused_special(Bits a, Bits b, Bits c)
{
    if (is_nan(a) || is_nan(b))
        return first_nan(a, b);
    if (is_nan(c))
        return c | QUIET;
    return is_special(a) || is_special(b) ? add_any(multiply_special(a, b), c) : c;
}

/* Both terms start two bits below the top of a double-width number, so that the top bit of the sum is a sign.
 */
INLINE Bits fused_multiply_add(Bits a, Bits b, Bits c)
{
    if (UNLIKELY(is_special(a) || is_special(b) || magnitude(c) >= INFINITE))
        return fused_special(a, b, c);
    Unpacked x = unpack(a), y = unpack(b);
    Wide sum;
    sum.high = multiply_wide(x.digits >> 1, y.digits >> 1, &sum.low);
    int exponent = x.exponent + y.exponent - BIAS + 1;
    Bits sign = (a ^ b) & SIGN;
    if (magnitude(c)) {
        Unpacked z = unpack(c);
        Wide other = {z.digits >> 2, 0};
        bool subtracts = (c & SIGN) != sign;
        int distance = exponent - z.exponent;
        if (distance < 0) {
            Wide smaller = sum;
            sum = other, other = smaller;
            distance = -distance, exponent = z.exponent, sign = c & SIGN;
        }
        other = wide_shift_sticky(other, distance);
        if (subtracts)
            other = wide_negate(other);
        sum.low += other.low;
        sum.high += other.high + (sum.low < other.low);
        if (UNLIKELY(sum.high & SIGN))
            sum = wide_negate(sum), sign ^= SIGN;
        if (UNLIKELY((sum.high | sum.low) == 0))
            return 0;
    }
    /* With this many digits in the high half, the low one matters only as a sticky bit. */
    for (; UNLIKELY(sum.high < 4 * IMPLICIT); exponent--)
        sum = (Wide){sum.high << 1 | sum.low >> (WIDTH - 1), sum.low << 1};
    Bits digits = sum.high | (sum.low != 0);
    for (exponent += 2; digits < SIGN; exponent--)
        digits += digits;
    return round_and_pack(sign, exponent, digits);
}

Float FUSED_MULTIPLY_ADD(Float a, Float b, Float c)
{
    return to_float(fused_multiply_add(to_bits(a), to_bits(b), to_bits(c)));
}
