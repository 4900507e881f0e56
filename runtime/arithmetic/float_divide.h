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

/* Each takes a number from 1 to 4 with FRACTION_BITS after the point, and gives its root with one more, cut
 * off. */
INLINE Bits root_bitwise(Bits number)
{
    Bits rest = number << 1, twice_root = 0;
    for (Bits bit = 2 * IMPLICIT; bit; bit >>= 1) {
        Bits trial = twice_root + bit;
        if (rest >= trial)
            rest -= trial, twice_root = trial + bit;
        rest += rest;
    }
    return twice_root >> 1;
}

/* 2^15 / sqrt(x), good to 13 bits, from x * 2^15: a parabola that fits from 1 to 2, and a step of Newton's.
 */
INLINE uint32_t inverse_root(uint32_t top)
{
    enum { ONE = 1 << 15, ROOT_OF_A_HALF = 46341 /* times 2^16 */ };
    bool is_large = top >= 2 * ONE;
    top = is_large ? top >> 1 : top;
    uint32_t guess = 51760 - ((23937 - (4840 * top >> 15)) * top >> 15);
    guess = guess * (3 * ONE - ((top * guess >> 15) * guess >> 15)) >> 16;
    return is_large ? guess * ROOT_OF_A_HALF >> 16 : guess;
}

/* Long division by twice the root, in digits of either sign. `rest` is what the root's square lacks, exactly,
 * and stays small enough that only its low bits are needed; so a last comparison can put the root right. */
INLINE Bits root_by_inverse(Bits number)
{
    enum { FIRST_BITS = 12, STEPS = WIDTH == 32 ? 1 : 4, PLACES = FRACTION_BITS + 1 - FIRST_BITS };
    uint32_t top = number >> (FRACTION_BITS - 15), inverse = inverse_root(top),
             first = (top >> 1) * inverse >> 17;
    Bits root = (Bits)first << PLACES,
         rest = (number << (FIRST_BITS + 1)) - ((Bits)(first * first) << PLACES);
#pragma GCC unroll 4
    for (int step = STEPS - 1; step >= 0; step--) {
        int place = PLACES * step / STEPS, bits = PLACES * (step + 1) / STEPS - place;
        int32_t digit =
            (int32_t)((SignedBits)rest >> (FRACTION_BITS - 10)) * (int32_t)(inverse >> 1) >> (26 - bits);
        Bits change = (Bits)(SignedBits)digit << place;
        rest = (rest << bits) - (Bits)(SignedBits)digit * (root + root + change);
        root += change;
    }
    for (; (SignedBits)rest < 0; root--)
        rest += root + root - 1;
    for (; rest > root + root; root++)
        rest -= root + root + 1;
    return root;
}

/* A root is never halfway between two floats, and never leaves the normal range. */
INLINE Bits square_root(Bits a)
{
    if (UNLIKELY(a - 1 >= INFINITE - 1)) {
        if (is_nan(a))
            return a | QUIET;
        return a > SIGN ? INVALID : a;
    }
    Unpacked x = unpack(a);
    unsigned exponent = x.exponent + BIAS;
    Bits number = x.digits >> (EXPONENT_BITS - 1);
    if (!(exponent & 1))
        number >>= 1;
    bool multiplies = HAS_MULTIPLIER && HAS_SHIFTER && !TTA_PROGRAM(is_small);
    return EXPONENT((exponent >> 1) - 1) +
           (((multiplies ? root_by_inverse(number) : root_bitwise(number)) + 1) >> 1);
}

Float SQUARE_ROOT(Float a)
{
    return to_float(square_root(to_bits(a)));
}
