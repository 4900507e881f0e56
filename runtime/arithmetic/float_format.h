/* The fields of an IEEE 754 format, and the steps that all its operations share.
 * The including file defines Float, Bits, SignedBits, WIDTH, FRACTION_BITS and FLOAT_ROUTINE.
 *
 * Results are rounded to nearest, ties to even, with subnormals. NaNs are those of x86 and of the simulator's
 * float units: the first NaN operand, made quiet, or else the negative quiet NaN. */
#define EXPONENT_BITS (WIDTH - 1 - FRACTION_BITS)
#define BIAS ((1 << (EXPONENT_BITS - 1)) - 1)
#define MAXIMUM_EXPONENT (2 * BIAS + 1)
#define SIGN ((Bits)1 << (WIDTH - 1))
#define IMPLICIT ((Bits)1 << FRACTION_BITS)
#define FRACTION (IMPLICIT - 1)
#define INFINITE (SIGN - IMPLICIT)
#define QUIET (IMPLICIT >> 1)
#define INVALID (SIGN | INFINITE | QUIET)
/* An exponent, at its place in the format. */
#define EXPONENT(biased) ((Bits)(biased) << FRACTION_BITS)

#if WIDTH == 32
#define normalise normalise32
#define multiply_wide multiply32
#else
#define normalise normalise64
#define multiply_wide multiply64
#endif

INLINE Bits to_bits(Float value)
{
    return (union {
               Float value;
               Bits bits;
           }){.value = value}
        .bits;
}

INLINE Float to_float(Bits bits)
{
    return (union {
               Float value;
               Bits bits;
           }){.bits = bits}
        .value;
}

INLINE Bits magnitude(Bits bits)
{
    return bits & ~SIGN;
}

INLINE bool is_nan(Bits bits)
{
    return magnitude(bits) > INFINITE;
}

/* Is it zero, infinite or a NaN? */
INLINE bool is_special(Bits bits)
{
    return magnitude(bits) - 1 >= INFINITE - 1;
}

INLINE bool is_normal(Bits bits)
{
    return magnitude(bits) - IMPLICIT < INFINITE - IMPLICIT;
}

INLINE Bits first_nan(Bits a, Bits b)
{
    return (is_nan(a) ? a : b) | QUIET;
}

/* Of a normal number. */
INLINE Bits significand(Bits bits)
{
    return (bits & FRACTION) | IMPLICIT;
}

/* Are both exponents among the middle 1 / 2^`narrowing` of all exponents? One test covers both operands, and
 * rules out every special case. */
INLINE bool are_moderate(Bits a, Bits b, int narrowing)
{
    Bits size = SIGN >> narrowing, lowest = (SIGN - size) >> 1;
    return (((a - lowest) | (b - lowest)) & (SIGN - size)) == 0;
}

/* Shifts right by any count, and sets the lowest bit if a set bit is lost. */
INLINE Bits shift_sticky(Bits value, unsigned count)
{
    if (count >= WIDTH)
        return value != 0;
    Bits kept = value >> count;
    return kept | (kept << count != value);
}

/* A finite number other than zero, without its sign: digits / 2^(WIDTH - 1) * 2^(exponent - BIAS). */
typedef struct {
    Bits digits;
    int exponent;
} Unpacked;

/* The top bit of the result's digits is set. */
INLINE Unpacked unpack(Bits bits)
{
    Unpacked number = {bits << EXPONENT_BITS, (int)(magnitude(bits) >> FRACTION_BITS)};
    if (LIKELY(number.exponent)) {
        number.digits |= SIGN;
    } else {
        for (number.exponent = 1; number.digits < SIGN; number.exponent--)
            number.digits += number.digits;
    }
    return number;
}

/* `head` is the sign and the exponent less one; the implicit bit and any carry add to it. */
INLINE Bits round_digits(Bits head, Bits digits)
{
    const Bits half = (Bits)1 << (EXPONENT_BITS - 1);
    Bits result = head + (digits >> EXPONENT_BITS);
    return result + (((digits & (2 * half - 1)) | (result & 1)) > half);
}

/* Takes what Unpacked holds, with the top bit set, and the lowest set if any below it was lost. */
static Bits round_and_pack(Bits sign, int exponent, Bits digits)
{
    if (UNLIKELY(exponent >= MAXIMUM_EXPONENT))
        return sign | INFINITE;
    if (UNLIKELY(exponent < 1)) {
        digits = shift_sticky(digits, 1 - exponent);
        exponent = 1;
    }
    return round_digits(sign | EXPONENT(exponent - 1), digits);
}
