#include "guest/ppu/values.h"

#include "support/bits.h"

enum { TRACKED_BITS = 4 };

static PpuValue with_low_bits(PpuValue value, unsigned known_bits, uint64_t low_bits)
{
    if (value.least == value.most)
        return value;
    value.known_bits = (uint8_t)MIN(known_bits, (unsigned)TRACKED_BITS);
    value.low_bits = (uint8_t)(low_bits & bits_mask(value.known_bits));
    return value;
}

static unsigned trailing_zeros(uint64_t bits)
{
    return bits ? (unsigned)__builtin_ctzll(bits) : 64;
}

static unsigned known_zeros(PpuValue number)
{
    return MIN(trailing_zeros(number.low_bits), number.known_bits);
}

PpuValue ppu_value_range(int64_t least, int64_t most)
{
    if (least == most)
        return (PpuValue){least, most, .known_bits = TRACKED_BITS,
                          .low_bits = least & bits_mask(TRACKED_BITS)};
    return (PpuValue){.least = least, .most = most};
}

PpuValue ppu_value_constant(int64_t number)
{
    return ppu_value_range(number, number);
}

PpuValue ppu_value_unknown(void)
{
    return ppu_value_range(INT64_MIN, INT64_MAX);
}

PpuValue ppu_value_number(PpuValue value)
{
    switch (value.kind) {
    case VALUE_NUMBER:
        return value;
    case VALUE_STACK:
        /* The calling convention aligns the stack pointer to 16 bytes. */
        if (value.least < -PPU_LOWEST_ADDRESS || value.least > PPU_LOWEST_ADDRESS)
            return with_low_bits(ppu_value_unknown(), TRACKED_BITS, (uint64_t)value.least);
        return with_low_bits(ppu_value_range(0, PPU_ADDRESS_LIMIT + PPU_LOWEST_ADDRESS), TRACKED_BITS,
                             (uint64_t)value.least);
    default:
        return ppu_value_unknown();
    }
}

bool ppu_value_equal(PpuValue left, PpuValue right)
{
    return left.kind == right.kind && left.least == right.least && left.most == right.most &&
           left.origin == right.origin && left.known_bits == right.known_bits &&
           left.low_bits == right.low_bits;
}

PpuValue ppu_value_join(PpuValue left, PpuValue right)
{
    if (ppu_value_equal(left, right))
        return left;
    left = ppu_value_number(left);
    right = ppu_value_number(right);
    unsigned known_bits =
        MIN(MIN(left.known_bits, right.known_bits), trailing_zeros(left.low_bits ^ right.low_bits));
    return with_low_bits(ppu_value_range(MIN(left.least, right.least), MAX(left.most, right.most)),
                         known_bits, left.low_bits);
}

PpuValue ppu_value_widen(PpuValue before, PpuValue value)
{
    /* The first upper bound leaves a pointer room to step in. */
    static const int64_t lower[] = {1, 0, INT32_MIN, INT64_MIN};
    static const int64_t upper[] = {PPU_ADDRESS_LIMIT + (1 << 24), INT32_MAX, UINT32_MAX, INT64_C(1) << 32,
                                    INT64_MAX};
    before = ppu_value_number(before);
    if (value.kind != VALUE_NUMBER)
        return value;
    const int64_t *least = lower, *most = upper;
    while (*least > value.least)
        least++;
    while (*most < value.most)
        most++;
    value.least = value.least < before.least ? *least : value.least;
    value.most = value.most > before.most ? *most : value.most;
    return value;
}

PpuValue ppu_value_add(PpuValue left, PpuValue right)
{
    if (ppu_value_is_constant(left) && !ppu_value_is_constant(right))
        return ppu_value_add(right, left);
    if (ppu_value_is_constant(right) && right.least == 0)
        return left;
    if (ppu_value_is_constant(right) && (left.kind == VALUE_STACK || left.kind == VALUE_TABLE)) {
        left.least = (int64_t)((uint64_t)left.least + (uint64_t)right.least);
        return left;
    }
    left = ppu_value_number(left);
    right = ppu_value_number(right);
    int64_t least, most;
    bool wraps = __builtin_add_overflow(left.least, right.least, &least) ||
                 __builtin_add_overflow(left.most, right.most, &most);
    return with_low_bits(wraps ? ppu_value_unknown() : ppu_value_range(least, most),
                         MIN(left.known_bits, right.known_bits), left.low_bits + right.low_bits);
}

PpuValue ppu_value_negate(PpuValue value)
{
    return ppu_value_multiply(value, ppu_value_constant(-1));
}

PpuValue ppu_value_multiply(PpuValue left, PpuValue right)
{
    left = ppu_value_number(left);
    right = ppu_value_number(right);
    int64_t least = INT64_MAX, most = INT64_MIN;
    bool wraps = false;
    for (unsigned corner = 0; corner < 4; corner++) {
        int64_t product;
        wraps |= __builtin_mul_overflow(corner & 1 ? left.most : left.least,
                                        corner & 2 ? right.most : right.least, &product);
        least = MIN(least, product);
        most = MAX(most, product);
    }
    return with_low_bits(wraps ? ppu_value_unknown() : ppu_value_range(least, most),
                         MIN(left.known_bits + known_zeros(right), right.known_bits + known_zeros(left)),
                         (uint64_t)left.low_bits * right.low_bits);
}

static uint64_t apply(unsigned operation, uint64_t left, uint64_t right)
{
    return operation == OP_AND ? left & right : operation == OP_OR ? left | right : left ^ right;
}

static PpuValue logic_bounds(unsigned operation, PpuValue left, PpuValue right)
{
    if (left.least == left.most && right.least == right.most)
        return ppu_value_constant((int64_t)apply(operation, (uint64_t)left.least, (uint64_t)right.least));
    if (operation == OP_AND && (left.least >= 0 || right.least >= 0))
        return ppu_value_range(
            0, MIN(left.least >= 0 ? left.most : INT64_MAX, right.least >= 0 ? right.most : INT64_MAX));
    int64_t least = MIN(left.least, right.least), most = MAX(left.most, right.most);
    int64_t ones = (int64_t)bits_mask(bits_length((uint64_t)MAX(MAX(most, ~least), 0)));
    return ppu_value_range(least < 0 ? ~ones : 0, ones);
}

PpuValue ppu_value_logic(unsigned operation, PpuValue left, PpuValue right)
{
    if (operation != OP_AND && ppu_value_is_constant(right) && right.least == 0)
        return left;
    left = ppu_value_number(left);
    right = ppu_value_number(right);
    uint64_t known_left = bits_mask(left.known_bits), known_right = bits_mask(right.known_bits);
    uint64_t known = known_left & known_right;
    if (operation == OP_AND)
        known |= (known_left & ~(uint64_t)left.low_bits) | (known_right & ~(uint64_t)right.low_bits);
    return with_low_bits(logic_bounds(operation, left, right), trailing_zeros(~known),
                         apply(operation, left.low_bits, right.low_bits));
}

PpuValue ppu_value_extend(PpuValue value, unsigned width_bits, bool is_signed)
{
    bool keeps_kind =
        width_bits == 32 && (value.kind == VALUE_STACK || (value.kind == VALUE_TABLE && is_signed));
    PpuValue number = ppu_value_number(value);
    int64_t most = (int64_t)bits_mask(width_bits - is_signed), least = is_signed ? ~most : 0;
    bool fits = number.least >= least && number.most <= most;
    if (keeps_kind && (fits || value.kind == VALUE_TABLE))
        return value;
    if (number.least == number.most)
        return ppu_value_constant((int64_t)bits_extend((uint64_t)number.least, width_bits, is_signed));
    return fits ? number : with_low_bits(ppu_value_range(least, most), number.known_bits, number.low_bits);
}

PpuValue ppu_value_shift_right(PpuValue value, unsigned count)
{
    value = ppu_value_number(value);
    return ppu_value_range(value.least >> count, value.most >> count);
}

PpuValue ppu_value_rotate(PpuValue value, unsigned width_bits, unsigned count, uint64_t mask)
{
    if (count == 0 && mask == UINT32_MAX)
        return ppu_value_extend(value, 32, false);
    value = ppu_value_number(width_bits == 32 ? ppu_value_extend(value, 32, false) : value);
    PpuValue rotated = ppu_value_unknown();
    if (value.least == value.most) {
        uint64_t bits = (uint64_t)value.least;
        rotated = ppu_value_constant((int64_t)(bits << count | (count ? bits >> (width_bits - count) : 0)));
    } else if (!(mask & bits_mask(count)) && count < 63) {
        /* None of the bits that come round are kept, so this is a shift left. */
        rotated = ppu_value_multiply(value, ppu_value_constant(INT64_C(1) << count));
    } else if (!(mask & ~bits_mask(count)) && value.least >= 0 && count) {
        rotated = ppu_value_shift_right(value, width_bits - count);
    }
    bool keeps_all = (mask | bits_mask(known_zeros(rotated))) == UINT64_MAX;
    return keeps_all ? rotated : ppu_value_logic(OP_AND, rotated, ppu_value_constant((int64_t)mask));
}
