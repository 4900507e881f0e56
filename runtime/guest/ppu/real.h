/* Floating point in software, with the PPU's rounding modes, NaNs and exception flags. Values are the bits of
 * doubles, whatever precision they were rounded to. */
#ifndef RUNTIME_GUEST_PPU_REAL_H
#define RUNTIME_GUEST_PPU_REAL_H
#include "state.h"

/* Bits of the FPSCR. */
#define FPSCR_ANY_EXCEPTION 0x80000000u
enum {
    FPSCR_ENABLED_EXCEPTION = 1 << 30,
    FPSCR_INVALID = 1 << 29,
    FPSCR_OVERFLOW = 1 << 28,
    FPSCR_UNDERFLOW = 1 << 27,
    FPSCR_ZERO_DIVIDE = 1 << 26,
    FPSCR_INEXACT = 1 << 25,
    FPSCR_SIGNALLING_NAN = 1 << 24,
    FPSCR_INFINITY_MINUS_INFINITY = 1 << 23,
    FPSCR_INFINITY_OVER_INFINITY = 1 << 22,
    FPSCR_ZERO_OVER_ZERO = 1 << 21,
    FPSCR_INFINITY_TIMES_ZERO = 1 << 20,
    FPSCR_BAD_COMPARISON = 1 << 19,
    FPSCR_ROUNDED_UP = 1 << 18,
    FPSCR_ROUNDED = 1 << 17,
    FPSCR_CLASS_SHIFT = 12,
    FPSCR_RESERVED = 1 << 11,
    FPSCR_SOFTWARE_REQUEST = 1 << 10,
    FPSCR_BAD_ROOT = 1 << 9,
    FPSCR_BAD_CONVERSION = 1 << 8,
    FPSCR_MODE_MASK = 3,
};
enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN };
/* A comparison's result, as a field of the condition register. */
enum { REAL_UNORDERED = 1, REAL_EQUAL = 2, REAL_GREATER = 4, REAL_LESS = 8 };

#define REAL_SIGN (UINT64_C(1) << 63)
#define REAL_INFINITY (UINT64_C(0x7ff) << 52)
#define REAL_QUIET (UINT64_C(1) << 51)
#define REAL_ONE (UINT64_C(0x3ff) << 52)

typedef struct {
    uint32_t mode;
    bool is_single, flushes; /* `flushes` makes zero of a result that is too small to be normal */
    uint32_t flags;          /* the FPSCR bits that have been raised */
} Rounding;

static inline bool real_is_nan(uint64_t bits)
{
    return (bits & ~REAL_SIGN) > REAL_INFINITY;
}

static inline bool real_signals(uint64_t bits)
{
    return real_is_nan(bits) && !(bits & REAL_QUIET);
}

/* An operation from PPU_ADD to PPU_ROUND, with PPU_NEGATED, on the operands of the fields A, B and C. Those
 * that it does not have are zero. */
uint64_t __ppu_real_compute(Rounding *rounding, uint32_t operation, uint64_t first, uint64_t second,
                            uint64_t third);
/* `magnitude` times two to the power `exponent`. */
uint64_t __ppu_real_from_integer(Rounding *rounding, bool is_negative, uint64_t magnitude, int exponent);
/* The magnitude of `bits` times two to the power `exponent`, rounded to an integer; all ones if that is too
 * large. */
uint64_t __ppu_real_to_magnitude(Rounding *rounding, uint64_t bits, int exponent);
uint32_t __ppu_real_compare(uint64_t left, uint64_t right);
#endif
