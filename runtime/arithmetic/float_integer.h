/* Conversions to and from integers, for the format of float_format.h. */

INLINE Bits from_unsigned32(uint32_t value)
{
    if (value == 0)
        return 0;
    int exponent = BIAS + 31 - normalise32(&value);
    return round_digits(EXPONENT(exponent - 1), (Bits)value << (WIDTH - 32));
}

INLINE Bits from_unsigned64(uint64_t value)
{
    if (value == 0)
        return 0;
    int exponent = BIAS + 63 - normalise64(&value);
    return round_digits(EXPONENT(exponent - 1), WIDTH == 64 ? value : value >> 32 | ((uint32_t)value != 0));
}

#if WORD_BITS == 64
INLINE Bits from_unsigned128(Pair value)
{
    uint64_t high = high_word(value), low = value;
    if (high == 0)
        return from_unsigned64(low);
    int count = normalise64(&high);
    return from_unsigned64(high | low >> 1 >> (63 - count) | (low << count != 0)) + EXPONENT(64 - count);
}
#endif

/* C leaves a value out of range undefined; it gives the integer with only the top bit set. */
#define DEFINE_CONVERSIONS(mode, width, Unsigned, Signed)                                                    \
    Float FLOAT_ROUTINE(__floatun##mode, )(Unsigned value)                                                   \
    {                                                                                                        \
        return to_float(from_unsigned##width(value));                                                        \
    }                                                                                                        \
    Float FLOAT_ROUTINE(__float##mode, )(Signed value)                                                       \
    {                                                                                                        \
        Unsigned size = value < 0 ? -(Unsigned)value : (Unsigned)value;                                      \
        return to_float(from_unsigned##width(size) | (value < 0 ? SIGN : 0));                                \
    }                                                                                                        \
    INLINE Unsigned truncate##width(Bits a)                                                                  \
    {                                                                                                        \
        unsigned count = BIAS + width - 1 - (unsigned)(magnitude(a) >> FRACTION_BITS);                       \
        if (count >= width)                                                                                  \
            return magnitude(a) < EXPONENT(BIAS) ? 0 : (Unsigned)1 << (width - 1);                           \
        Bits digits = a << EXPONENT_BITS | SIGN;                                                             \
        Unsigned top = width >= WIDTH ? (Unsigned)digits << ((width - WIDTH) & (width - 1))                  \
                                      : (Unsigned)(digits >> ((WIDTH - width) & (WIDTH - 1)));               \
        return top >> count;                                                                                 \
    }                                                                                                        \
    Unsigned FLOAT_ROUTINE(__fixuns, mode)(Float a)                                                          \
    {                                                                                                        \
        return truncate##width(to_bits(a));                                                                  \
    }                                                                                                        \
    Signed FLOAT_ROUTINE(__fix, mode)(Float a)                                                               \
    {                                                                                                        \
        Unsigned size = truncate##width(to_bits(a));                                                         \
        return to_bits(a) & SIGN ? -size : size;                                                             \
    }
DEFINE_CONVERSIONS(si, 32, uint32_t, int32_t)
DEFINE_CONVERSIONS(di, 64, uint64_t, int64_t)
#if WORD_BITS == 64
DEFINE_CONVERSIONS(ti, 128, Pair, SignedPair)
#endif
