/* Conversions between the format of float_format.h and a narrower one, given by its width and fraction bits.
 */

INLINE Bits widen(uint32_t narrow, int width, int fraction_bits)
{
    const uint32_t sign = (uint32_t)1 << (width - 1), implicit = (uint32_t)1 << fraction_bits;
    const int shift = FRACTION_BITS - fraction_bits, bias = (1 << (width - fraction_bits - 2)) - 1;
    uint32_t size = narrow & (sign - 1);
    Bits head = (Bits)(narrow & sign) << (WIDTH - width);
    if (UNLIKELY(size >= sign - implicit))
        return head | INFINITE | (Bits)size << shift | (size > sign - implicit ? QUIET : 0);
    if (size == 0)
        return head;
    for (head += EXPONENT(BIAS - bias); UNLIKELY(size < implicit); head -= IMPLICIT)
        size += size;
    return head + ((Bits)size << shift);
}

INLINE uint32_t narrow(Bits wide, int width, int fraction_bits)
{
    const uint32_t implicit = (uint32_t)1 << fraction_bits,
                   infinite = ((uint32_t)1 << (width - 1)) - implicit;
    const int shift = FRACTION_BITS - fraction_bits, bias = (1 << (width - fraction_bits - 2)) - 1;
    uint32_t sign = (wide & SIGN) >> (WIDTH - width);
    Bits size = magnitude(wide), digits = size - EXPONENT(BIAS - bias);
    if (UNLIKELY(size >= EXPONENT(BIAS + bias + 1)))
        return sign | infinite | (is_nan(wide) ? implicit >> 1 | (uint32_t)((wide & FRACTION) >> shift) : 0);
    if (UNLIKELY(size < EXPONENT(BIAS - bias + 1)))
        digits = shift_sticky(significand(wide), BIAS - bias + 1 - (int)(size >> FRACTION_BITS));
    const Bits half = (Bits)1 << (shift - 1);
    uint32_t result = digits >> shift;
    return sign | (result + (((digits & (2 * half - 1)) | (result & 1)) > half));
}
