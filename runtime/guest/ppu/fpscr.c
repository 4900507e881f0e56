/* Scalar floating point and its status register. An enabled exception sets FEX and does nothing more. */
#include "real.h"

#define FPSCR __ppu_state[PPU_FPSCR]
enum {
    INVALID_CAUSES = FPSCR_SIGNALLING_NAN | FPSCR_INFINITY_MINUS_INFINITY | FPSCR_INFINITY_OVER_INFINITY |
                     FPSCR_ZERO_OVER_ZERO | FPSCR_INFINITY_TIMES_ZERO | FPSCR_BAD_COMPARISON |
                     FPSCR_SOFTWARE_REQUEST | FPSCR_BAD_ROOT | FPSCR_BAD_CONVERSION,
    EXCEPTIONS = FPSCR_OVERFLOW | FPSCR_UNDERFLOW | FPSCR_ZERO_DIVIDE | FPSCR_INEXACT | INVALID_CAUSES,
    /* The five enable bits lie this far below their exceptions. */
    ENABLE_DISTANCE = 22,
    ENABLES = 0xf8,
    INVALID_ENABLE = 0x80,
    CLASS_MASK = 31 << FPSCR_CLASS_SHIFT,
    UNUSUAL = 16, /* in a class: a NaN, a denormal number or minus zero */
};

/* Two bits only sum up others. */
static void set_fpscr(uint32_t bits)
{
    bits &= ~(FPSCR_ENABLED_EXCEPTION | FPSCR_INVALID | FPSCR_RESERVED);
    bits |= bits & INVALID_CAUSES ? FPSCR_INVALID : 0;
    FPSCR = bits | (bits >> ENABLE_DISTANCE & bits & ENABLES ? FPSCR_ENABLED_EXCEPTION : 0);
}

static void raise_flags(uint32_t cleared, uint32_t flags)
{
    set_fpscr((FPSCR & ~cleared) | flags | (flags & ~FPSCR & EXCEPTIONS ? FPSCR_ANY_EXCEPTION : 0));
}

static uint32_t class_of(uint64_t bits, bool is_single)
{
    uint32_t exponent = bits >> 52 & 0x7ff, side = bits >> 63 ? REAL_LESS : REAL_GREATER;
    if (exponent == 0x7ff)
        return real_is_nan(bits) ? UNUSUAL | REAL_UNORDERED : side | REAL_UNORDERED;
    if (!(bits & ~REAL_SIGN))
        return bits ? UNUSUAL | REAL_EQUAL : REAL_EQUAL;
    return exponent <= (is_single ? 1023u - 127 : 0) ? UNUSUAL | side : side;
}

__attribute__((noinline)) static uint64_t to_integer(uint32_t operation, uint64_t bits)
{
    Rounding rounding = {.mode = operation & PPU_TRUNCATED ? ROUND_TO_ZERO : FPSCR & FPSCR_MODE_MASK};
    bool is_negative = bits >> 63 || real_is_nan(bits);
    uint64_t limit =
        ((operation & PPU_OPERATION_MASK) == PPU_TO_WORD ? INT32_MAX : INT64_MAX) + (uint64_t)is_negative;
    uint64_t magnitude = __ppu_real_to_magnitude(&rounding, bits, 0);
    if (magnitude > limit) {
        magnitude = limit;
        rounding.flags = FPSCR_BAD_CONVERSION | (real_signals(bits) ? FPSCR_SIGNALLING_NAN : 0);
    }
    raise_flags(FPSCR_ROUNDED | FPSCR_ROUNDED_UP, rounding.flags);
    return is_negative ? -magnitude : magnitude;
}

__attribute__((noinline)) uint64_t __ppu_float(uint32_t operation, uint64_t first, uint64_t second,
                                               uint64_t third)
{
    uint32_t kind = operation & PPU_OPERATION_MASK;
    if (kind == PPU_TO_WORD || kind == PPU_TO_DOUBLEWORD)
        return to_integer(operation, second);
    Rounding rounding = {.mode = FPSCR & FPSCR_MODE_MASK, .is_single = operation & PPU_SINGLE};
    uint64_t result =
        kind == PPU_FROM_INTEGER
            ? __ppu_real_from_integer(&rounding, second >> 63, second >> 63 ? -second : second, 0)
            : __ppu_real_compute(&rounding, operation, first, second, third);

    /* An estimate is not inexact. */
    if (kind == PPU_RECIPROCAL || kind == PPU_RECIPROCAL_ROOT)
        rounding.flags &= ~(FPSCR_INEXACT | FPSCR_ROUNDED | FPSCR_ROUNDED_UP);
    raise_flags(FPSCR_ROUNDED | FPSCR_ROUNDED_UP | CLASS_MASK,
                rounding.flags | class_of(result, rounding.is_single) << FPSCR_CLASS_SHIFT);
    return result;
}

__attribute__((noinline)) uint32_t __ppu_float_compare(uint64_t left, uint64_t right, uint32_t is_ordered)
{
    uint32_t result = __ppu_real_compare(left, right), flags = result << FPSCR_CLASS_SHIFT;
    bool signals = real_signals(left) || real_signals(right);
    if (signals)
        flags |= FPSCR_SIGNALLING_NAN;
    if (is_ordered && result == REAL_UNORDERED && !(signals && FPSCR & INVALID_ENABLE))
        flags |= FPSCR_BAD_COMPARISON;
    raise_flags(15 << FPSCR_CLASS_SHIFT, flags);
    return result;
}

/* Bit 7 of `fields` stands for the top four bits. */
__attribute__((noinline)) void __ppu_set_fpscr_fields(uint32_t fields, uint32_t source)
{
    uint32_t mask = 0;
    for (uint32_t field = 15; fields; fields >>= 1, field <<= 4)
        mask |= fields & 1 ? field : 0;
    set_fpscr((FPSCR & ~mask) | (source & mask));
}

__attribute__((noinline)) void __ppu_set_fpscr_bit(uint32_t number, uint32_t value)
{
    uint32_t bit = FPSCR_ANY_EXCEPTION >> number;
    raise_flags(bit, value ? bit : 0);
}

/* Clears the exceptions among the field's bits. */
__attribute__((noinline)) uint32_t __ppu_take_fpscr_field(uint32_t field)
{
    uint32_t shift = 28 - 4 * field, taken = FPSCR >> shift & 15;
    set_fpscr(FPSCR & ~(15u << shift & (FPSCR_ANY_EXCEPTION | EXCEPTIONS)));
    return taken;
}
