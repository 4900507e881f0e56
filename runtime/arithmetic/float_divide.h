/* Division and square root, for the format of float_format.h. */

/* `count` more digits of a quotient, one a step; *rest stays below the divisor. */
INLINE Bits divide_bitwise(Bits *rest, Bits divisor, int count)
{
    Bits quotient = 1, limit = (Bits)1 << count;
    do {
        *rest += *rest;
        quotient += quotient;
        if (*rest >= divisor)
            *rest -= divisor, quotient++;
    } while (quotient < limit);
    return quotient;
}

COLD Bits divide_any(Bits a, Bits b)
{
    Bits sign = (a ^ b) & SIGN;
    if (is_nan(a) || is_nan(b))
        return first_nan(a, b);
    if (is_special(a) || is_special(b)) {
        if (magnitude(a) == magnitude(b))
            return INVALID;
        return magnitude(a) > magnitude(b) ? sign | INFINITE : sign;
    }
    Unpacked x = unpack(a), y = unpack(b);
    int exponent = x.exponent - y.exponent + BIAS;
    Bits rest = x.digits >> 1, divisor = y.digits >> 1;
    if (rest < divisor)
        rest += rest, exponent--;
    rest -= divisor;
    Bits quotient = divide_bitwise(&rest, divisor, WIDTH - 1);
    return round_and_pack(sign, exponent, quotient | (rest != 0));
}

/* 512 / x - 256 at the middle of each of 128 steps of x from 1 to 2. */
#define RECIPROCAL(i) ((262144 / (257 + 2 * (i)) + 1) / 2 - 256)
#define RECIPROCALS4(i) RECIPROCAL(i), RECIPROCAL(i + 1), RECIPROCAL(i + 2), RECIPROCAL(i + 3)
#define RECIPROCALS16(i) RECIPROCALS4(i), RECIPROCALS4(i + 4), RECIPROCALS4(i + 8), RECIPROCALS4(i + 12)
#define RECIPROCALS64(i) RECIPROCALS16(i), RECIPROCALS16(i + 16), RECIPROCALS16(i + 32), RECIPROCALS16(i + 48)
static const uint8_t reciprocals[128] = {RECIPROCALS64(0), RECIPROCALS64(64)};

/* 2^16 / x, from below and good to nearly 14 bits: the table and one step of Newton's method. */
INLINE uint32_t reciprocal(Bits divisor)
{
    uint32_t top = divisor >> (FRACTION_BITS - 23), guess = 256 + reciprocals[top >> 16 & 127];
    int32_t error = (int32_t)-((top + (WIDTH > 32)) * guess);
    return (guess << 7) + ((int32_t)guess * (error >> 9) >> 16);
}

/* Long division in digits of 12 bits. Each digit is estimated from below, and the exact remainder passes what
 * is missing on to the next. The last one is biased to be within (-1/2, 3/2) of the truth, so that one
 * comparison rounds it. */
INLINE Bits divide_by_reciprocal(Bits rest, Bits divisor)
{
    uint32_t inverse = reciprocal(divisor);
    Bits quotient = 0;
#pragma GCC unroll 5
    for (int step = 0; step <= FRACTION_BITS / 12; step++) {
        int bits = step ? 12 : FRACTION_BITS % 12;
        uint32_t bias = step == FRACTION_BITS / 12 ? 3 << 15 : 0;
        uint32_t digit = ((uint32_t)(rest >> (FRACTION_BITS - 14)) * inverse + bias) >> (30 - bits);
        rest = (rest << bits) - digit * divisor;
        quotient = (quotient << bits) + digit;
    }
    return quotient + ((SignedBits)(rest + rest) > (SignedBits)divisor);
}

/* A quotient in the normal range is never halfway between two floats. */
INLINE Bits divide(Bits a, Bits b)
{
    if (UNLIKELY(!are_moderate(a, b, 2))) {
        Bits exponent = (a & INFINITE) - (b & INFINITE) + EXPONENT(BIAS - 2);
        if (!is_normal(a) || !is_normal(b) || exponent >= EXPONENT(MAXIMUM_EXPONENT - 2))
            return divide_any(a, b);
    }
    Bits head = (a & ~FRACTION) - (b & ~FRACTION) + EXPONENT(BIAS - 1);
    Bits rest = significand(a), divisor = significand(b);
    if (rest < divisor)
        rest += rest, head -= IMPLICIT;
    if (HAS_MULTIPLIER)
        return head + divide_by_reciprocal(rest, divisor);
    rest -= divisor;
    return head + ((divide_bitwise(&rest, divisor, FRACTION_BITS + 1) + 1) >> 1);
}

Float FLOAT_ROUTINE(__div, 3)(Float a, Float b)
{
    return to_float(divide(to_bits(a), to_bits(b)));
}

/* One digit a step. A root is never halfway between two floats, and never leaves the normal range. */
INLINE Bits square_root(Bits a)
{
    if (UNLIKELY(a - 1 >= INFINITE - 1)) {
        if (is_nan(a))
            return a | QUIET;
        return a > SIGN ? INVALID : a;
    }
    Unpacked x = unpack(a);
    unsigned exponent = x.exponent + BIAS;
    Bits rest = x.digits >> (EXPONENT_BITS - 2), twice_root = 0;
    if (!(exponent & 1))
        rest >>= 1;
    for (Bits bit = 2 * IMPLICIT; bit; bit >>= 1) {
        Bits trial = twice_root + bit;
        if (rest >= trial)
            rest -= trial, twice_root = trial + bit;
        rest += rest;
    }
    return EXPONENT((exponent >> 1) - 1) + ((twice_root + 2) >> 2);
}

Float SQUARE_ROOT(Float a)
{
    return to_float(square_root(to_bits(a)));
}
