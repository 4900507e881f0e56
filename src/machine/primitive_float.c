/* Arithmetic is the host's IEEE 754. NaNs and conversions out of range are spelled out as x86-64 has them, so
 * that results depend neither on the host nor on the order in which its compiler puts operands. */
#include "machine/primitive.h"

#include "support/bits.h"

#include <math.h>

typedef union {
    uint32_t bits;
    float value;
} Single;
typedef union {
    uint64_t bits;
    double value;
} Double;

enum { SINGLE_FRACTION_BITS = 23, DOUBLE_FRACTION_BITS = 52 };

static double value_of(uint64_t pattern, uint32_t bits)
{
    return bits == 64 ? (Double){pattern}.value : (Single){(uint32_t)pattern}.value;
}

static uint64_t pattern_of(double value, uint32_t bits)
{
    return bits == 64 ? (Double){.value = value}.bits : (Single){.value = (float)value}.bits;
}

static uint64_t quiet_bit(uint32_t bits)
{
    return UINT64_C(1) << ((bits == 64 ? DOUBLE_FRACTION_BITS : SINGLE_FRACTION_BITS) - 1);
}

/* A double has over twice the precision of a single, so rounding twice gives what rounding once would. */
static uint64_t calculate(Primitive primitive, uint32_t bits, uint64_t a, uint64_t b)
{
    double x = value_of(a, bits), y = value_of(b, bits), result;
    if (isnan(x) || isnan(y))
        return (isnan(x) ? a : b) | quiet_bit(bits);
    switch (primitive) {
    case PRIMITIVE_FLOAT_ADD:
        result = x + y;
        break;
    case PRIMITIVE_FLOAT_SUBTRACT:
        result = x - y;
        break;
    case PRIMITIVE_FLOAT_MULTIPLY:
        result = x * y;
        break;
    case PRIMITIVE_FLOAT_DIVIDE:
        result = x / y;
        break;
    default:
        result = sqrt(x);
    }
    return isnan(result) ? -quiet_bit(bits) & bits_mask(bits) : pattern_of(result, bits);
}

/* A NaN keeps its sign and the top of its payload. */
static uint64_t resize(uint32_t bits, uint32_t result_bits, uint64_t a)
{
    if (!isnan(value_of(a, bits)))
        return pattern_of(value_of(a, bits), result_bits);
    uint64_t payload = a & (quiet_bit(bits) - 1), sign = a >> (bits - 1) << (result_bits - 1);
    uint32_t distance = DOUBLE_FRACTION_BITS - SINGLE_FRACTION_BITS;
    return sign | (-quiet_bit(result_bits) & bits_mask(result_bits - 1)) |
           (bits == 64 ? payload >> distance : payload << distance);
}

static Ordering order(double x, double y)
{
    return x < y ? ORDERING_LESS : x > y ? ORDERING_GREATER : x == y ? ORDERING_EQUAL : ORDERING_NONE;
}

uint64_t primitive_evaluate_float(Primitive primitive, uint32_t bits, uint32_t result_bits, uint64_t a,
                                  uint64_t b, uint64_t c)
{
    switch (primitive) {
    case PRIMITIVE_FLOAT_COMPARE:
        return (c & order(value_of(a, bits), value_of(b, bits))) != 0;
    case PRIMITIVE_FLOAT_RESIZE:
        return resize(bits, result_bits, a);
    case PRIMITIVE_FLOAT_TO_SIGNED: {
        uint64_t least = UINT64_C(1) << (result_bits - 1);
        double x = value_of(a, bits);
        return fabs(x) < (double)least ? (uint64_t)(int64_t)x & bits_mask(result_bits) : least;
    }
    case PRIMITIVE_FLOAT_FROM_SIGNED:
        return pattern_of((double)bits_sign_extend(a, bits), bits);
    case PRIMITIVE_FLOAT_FROM_UNSIGNED:
        return pattern_of((double)a, bits);
    default:
        return calculate(primitive, bits, a, b);
    }
}
