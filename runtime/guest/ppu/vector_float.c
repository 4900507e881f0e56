/* One element of a vector floating-point instruction. These round to nearest and leave the FPSCR alone. In
 * non-Java mode they take and give zero for a denormal number. */
#include "real.h"

#define SINGLE_SIGN 0x80000000u
enum { SINGLE_INFINITY = 0xff << 23 };

typedef union {
    uint32_t bits;
    float value;
} Single;

static uint64_t operand(const Rounding *rounding, uint32_t bits)
{
    return __ppu_widen(rounding->flushes && !(bits & SINGLE_INFINITY) ? bits & SINGLE_SIGN : bits);
}

static uint32_t to_word(Rounding *rounding, bool is_signed, uint64_t bits, int exponent)
{
    if (real_is_nan(bits))
        return 0;
    bool is_negative = bits >> 63;
    uint32_t limit = is_signed ? INT32_MAX + (uint32_t)is_negative : is_negative ? 0 : UINT32_MAX;
    rounding->mode = ROUND_TO_ZERO;
    uint64_t magnitude = __ppu_real_to_magnitude(rounding, bits, exponent);
    if (magnitude > limit) {
        magnitude = limit;
        __ppu_state[PPU_VSCR] |= PPU_VSCR_SATURATED;
    }
    return (uint32_t)(is_negative ? -magnitude : magnitude);
}

static uint64_t to_integral(Rounding *rounding, uint32_t mode, uint64_t bits)
{
    if ((bits >> 52 & 0x7ff) >= 1023 + 23)
        return bits;
    rounding->mode = mode;
    return __ppu_real_from_integer(rounding, bits >> 63, __ppu_real_to_magnitude(rounding, bits, 0), 0);
}

/* Exact for an integer, and within one part in 2^17 between. */
static uint64_t power(Rounding *rounding, uint64_t bits)
{
    if ((bits >> 52 & 0x7ff) >= 1023 + 8)
        return bits >> 63 ? 0 : REAL_INFINITY;
    int32_t fixed = (int32_t)__ppu_real_to_magnitude(rounding, bits, 22);
    fixed = bits >> 63 ? -fixed : fixed;
    /* The series of e^x, for x the fraction times the logarithm of two. All have 30 bits below the point. */
    static const uint32_t terms[] = {213044,    1491308, 8947849, 44739243,
                                     178956971, 1 << 29, 1 << 30, 1 << 30};
    uint64_t x = (uint64_t)(fixed & ((1 << 22) - 1)) * 744261118 >> 22, sum = 0;
    for (unsigned i = 0; i < sizeof terms / sizeof *terms; i++)
        sum = terms[i] + (sum * x >> 30);
    return __ppu_real_from_integer(rounding, false, sum, (fixed >> 22) - 30);
}

/* Each squaring of the significand gives one more bit. */
static uint64_t logarithm(Rounding *rounding, uint64_t bits)
{
    if (!(bits & ~REAL_SIGN))
        return REAL_SIGN | REAL_INFINITY;
    if (bits >= REAL_INFINITY)
        return bits >> 63 ? REAL_INFINITY | REAL_QUIET : bits;
    int32_t fixed = (int32_t)(bits >> 52) - 1023;
    uint32_t significand = (uint32_t)(bits >> 21) | SINGLE_SIGN;
    for (int i = 0; i < 23; i++) {
        uint64_t square = (uint64_t)significand * significand;
        fixed = 2 * fixed + (int32_t)(square >> 63);
        significand = (uint32_t)(square >> 63 ? square >> 32 : square >> 31);
    }
    return __ppu_real_from_integer(rounding, fixed < 0, (uint64_t)(fixed < 0 ? -fixed : fixed), -23);
}

static uint64_t extreme(Rounding *rounding, bool wants_larger, uint64_t left, uint64_t right)
{
    uint32_t order = __ppu_real_compare(left, right);
    if (order == REAL_UNORDERED)
        return __ppu_real_compute(rounding, PPU_ADD, left, right, 0);
    if (order == REAL_EQUAL)
        return wants_larger ? left & right : left | right;
    return (order == REAL_GREATER) == wants_larger ? left : right;
}

static uint64_t of_one(Rounding *rounding, uint32_t operation, uint64_t bits)
{
    if (real_is_nan(bits))
        return bits | REAL_QUIET;
    if (operation == PPU_POWER)
        return power(rounding, bits);
    return operation == PPU_LOGARITHM ? logarithm(rounding, bits)
                                      : to_integral(rounding, operation - PPU_NEAREST, bits);
}

static uint32_t compare(uint32_t operation, uint64_t left, uint64_t right)
{
    uint32_t order = __ppu_real_compare(left, right);
    if (operation != PPU_BOUNDS)
        return order & (operation == PPU_EQUAL     ? REAL_EQUAL
                        : operation == PPU_GREATER ? REAL_GREATER
                                                   : REAL_EQUAL | REAL_GREATER)
                   ? UINT32_MAX
                   : 0;
    bool is_below = __ppu_real_compare(left, right ^ REAL_SIGN) & (REAL_LESS | REAL_UNORDERED);
    return (order & (REAL_GREATER | REAL_UNORDERED) ? SINGLE_SIGN : 0) | (uint32_t)is_below << 30;
}

__attribute__((noinline)) static uint32_t in_software(uint32_t operation, uint32_t first, uint32_t second,
                                                      uint32_t third)
{
    Rounding rounding = {.is_single = true, .flushes = __ppu_state[PPU_VSCR] & PPU_VSCR_NON_JAVA};
    uint64_t left = operand(&rounding, first), right = operand(&rounding, second);
    switch (operation) {
    case PPU_FROM_INTEGER:
    case PPU_FROM_UNSIGNED: {
        bool is_negative = operation == PPU_FROM_INTEGER && second & SINGLE_SIGN;
        return __ppu_narrow(
            __ppu_real_from_integer(&rounding, is_negative, is_negative ? -second : second, -(int)first));
    }
    case PPU_TO_WORD:
    case PPU_TO_UNSIGNED:
        return to_word(&rounding, operation == PPU_TO_WORD, right, (int)first);
    case PPU_MAXIMUM:
    case PPU_MINIMUM:
        return __ppu_narrow(extreme(&rounding, operation == PPU_MAXIMUM, left, right));
    case PPU_POWER ... PPU_FLOOR:
        return __ppu_narrow(of_one(&rounding, operation, right));
    case PPU_EQUAL ... PPU_BOUNDS:
        return compare(operation, left, right);
    default:
        return __ppu_narrow(__ppu_real_compute(&rounding, operation, left, right, operand(&rounding, third)));
    }
}

static bool is_normal(uint32_t bits)
{
    return (bits & SINGLE_INFINITY) - (1 << 23) < SINGLE_INFINITY - (1 << 23);
}

/* The operands are those of the fields A, B and C. For a conversion the first is its scale. */
uint32_t __ppu_vector_float(uint32_t operation, uint32_t first, uint32_t second, uint32_t third)
{
    if ((operation == PPU_ADD || operation == PPU_SUBTRACT) && is_normal(first) && is_normal(second)) {
        Single left = {first}, right = {operation == PPU_ADD ? second : second ^ SINGLE_SIGN};
        Single sum = {.value = left.value + right.value};
        if (is_normal(sum.bits))
            return sum.bits;
    }
    return in_software(operation, first, second, third);
}

/* The same for all elements, but of no conversion. The scratch cells hold the operands, and get the result.
 */
__attribute__((noinline)) void __ppu_vector_floats(uint32_t operation)
{
    for (uint32_t *cell = __ppu_state + PPU_SCRATCH; cell < __ppu_state + PPU_SCRATCH + PPU_SLOT_CELLS;
         cell++)
        *cell = in_software(operation, cell[0], cell[PPU_SLOT_CELLS], cell[2 * PPU_SLOT_CELLS]);
}
