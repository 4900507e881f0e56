/* Addition and subtraction, for the format of float_format.h.
 *
 * The common path never unpacks the larger operand: it adds the smaller one, in units of the larger's last
 * place, to the packed bits, and repairs the result only if that changed the exponent. */

/* Any operands. `b` already has the sign with which it is added, unless it is a NaN. */
COLD Bits add_any(Bits a, Bits b)
{
    if (is_nan(a) || is_nan(b))
        return first_nan(a, b);
    if (magnitude(a) < magnitude(b)) {
        Bits larger = b;
        b = a, a = larger;
    }
    if ((a ^ b) == SIGN)
        return magnitude(a) == INFINITE ? INVALID : 0;
    if (magnitude(b) == 0 || magnitude(a) == INFINITE)
        return a;
    Unpacked x = unpack(a), y = unpack(b);
    Bits aligned = shift_sticky(y.digits, x.exponent - y.exponent + 1);
    Bits sum = (x.digits >> 1) + ((a ^ b) & SIGN ? -aligned : aligned);
    for (x.exponent++; sum < SIGN; x.exponent--)
        sum += sum;
    return round_and_pack(a & SIGN, x.exponent, sum);
}

/* whole + rest / unit */
typedef struct {
    Bits whole, rest, unit;
} Mixed;

/* Divides by two to the power of `distance`, which is at the exponent's place. */
INLINE Mixed align(Bits digits, Bits distance)
{
    Mixed aligned = {digits, 0, 1};
    if (HAS_SHIFTER) {
        aligned.whole >>= distance >> FRACTION_BITS;
        aligned.unit <<= distance >> FRACTION_BITS;
    } else {
        for (; distance; distance -= IMPLICIT) {
            aligned.whole >>= 1;
            aligned.unit += aligned.unit;
        }
    }
    aligned.rest = digits & (aligned.unit - 1);
    return aligned;
}

/* Does the fraction, added to or taken from `result`, round to a whole step? */
INLINE bool rounds_away(Bits result, Mixed part)
{
    return part.rest + part.rest + (result & 1) > part.unit;
}

INLINE Bits add_magnitudes(Bits a, Mixed part)
{
    Bits sum = a + part.whole;
    if (LIKELY((sum ^ a) < IMPLICIT))
        return sum + rounds_away(sum, part);
    /* The digits have outgrown their field. Halved, their implicit bit raises the exponent. */
    Bits head = a & ~FRACTION, halved = head + ((sum - head + IMPLICIT) >> 1);
    return halved + (sum & (halved | (part.rest != 0)) & 1);
}

INLINE Bits subtract_magnitudes(Bits a, Mixed part)
{
    Bits difference = a - part.whole;
    if (LIKELY(((difference - 1) ^ a) < IMPLICIT))
        return difference - rounds_away(difference, part);
    /* At least one more digit fits. If more do, the exponents were so close that nothing is left to round. */
    Bits head = (a & ~FRACTION) - 2 * IMPLICIT, digits = 2 * (significand(a) - part.whole);
    part.rest += part.rest;
    if (part.rest >= part.unit)
        part.rest -= part.unit, digits--;
    digits -= rounds_away(digits, part);
    if (UNLIKELY(digits == 0))
        return 0;
    for (; digits < IMPLICIT; head -= IMPLICIT)
        digits += digits;
    return head + digits;
}

INLINE Bits add(Bits a, Bits b, Bits negation)
{
    if (UNLIKELY(!are_moderate(a, b, 1))) {
        /* Sums often start from zero. */
        if (magnitude(a) == 0 && is_normal(b))
            return b ^ negation;
        return add_any(a, is_nan(b) ? b : b ^ negation);
    }
    b ^= negation;
    bool swaps = magnitude(a) < magnitude(b);
    Bits large = swaps ? b : a, small = swaps ? a : b;
    Bits distance = (large & INFINITE) - (small & INFINITE);
    if (UNLIKELY(distance > EXPONENT(FRACTION_BITS + 2)))
        return large;
    bool subtracts = (SignedBits)(large ^ small) < 0;
    Mixed part = align(significand(small), distance);
    return subtracts ? subtract_magnitudes(large, part) : add_magnitudes(large, part);
}

/* `negation` is 0 for a sum, and has only its top bit set for a difference. */
Float FLOAT_ROUTINE(__tta_add, 3)(Float a, Float b, uint32_t negation)
{
    return to_float(add(to_bits(a), to_bits(b), (Bits)negation << (WIDTH - 32)));
}

Float FLOAT_ROUTINE(__add, 3)(Float a, Float b)
{
    return FLOAT_ROUTINE(__tta_add, 3)(a, b, 0);
}

Float FLOAT_ROUTINE(__sub, 3)(Float a, Float b)
{
    return FLOAT_ROUTINE(__tta_add, 3)(a, b, (uint32_t)1 << 31);
}
