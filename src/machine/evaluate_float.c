/* Arithmetic is the host's IEEE 754. NaNs and conversions out of range are spelled out as x86-64 has them, so
 * that results depend neither on the host nor on the order in which its compiler puts operands. */
#include "machine/evaluate_float.h"

#include "support/bits.h"

#include <assert.h>
#include <math.h>

static float to_single(uint64_t bits)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}

static uint32_t of_single(float value)
{
    return (union {
               float value;
               uint32_t bits;
           }){value}
        .bits;
}

static double to_double(uint64_t bits)
{
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

static uint64_t of_double(double value)
{
    return (union {
               double value;
               uint64_t bits;
           }){value}
        .bits;
}

static float half_to_single(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    if (exponent == 31 && fraction)
        return to_single(0x7fc00000);
    float size =
        exponent == 31 ? INFINITY : ldexpf((float)(exponent ? fraction + 1024 : fraction), exponent - 25);
    return half & 0x8000 ? -size : size;
}

static uint16_t single_to_half(float value)
{
    uint32_t sign = of_single(value) >> 16 & 0x8000, size = of_single(value) & 0x7fffffff;
    if (!isfinite(value))
        return (uint16_t)(sign | 0x7e00);
    if (size < of_single(0x1p-14F))
        return (uint16_t)sign;
    uint32_t rounded = (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    return (uint16_t)(sign | MIN(rounded, 0x7c00));
}

typedef enum {
    FLOAT_ADD,
    FLOAT_SUBTRACT,
    FLOAT_MULTIPLY,
    FLOAT_DIVIDE,
    FLOAT_ROOT, /* these five round */
    FLOAT_MULTIPLY_ADD,
    FLOAT_MULTIPLY_SUBTRACT,
    FLOAT_SQUARE,
    FLOAT_INVERSE_ROOT,
    FLOAT_NEGATE,
    FLOAT_MAGNITUDE,
    FLOAT_LARGER,
    FLOAT_SMALLER,
    FLOAT_COMPARE,
} FloatFunction;

/* The outcomes for which a comparison gives 1. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

typedef struct {
    uint8_t function, outcomes;
    bool is_arithmetic;
} FloatMeaning;

#define MEANS(NAME, ...) [OPERATION_##NAME] = {__VA_ARGS__, .is_arithmetic = true}
#define WIDE(NAME, ...) MEANS(NAME##F, __VA_ARGS__), MEANS(NAME##D, __VA_ARGS__)
#define ALL(NAME, ...) WIDE(NAME, __VA_ARGS__), MEANS(NAME##H, __VA_ARGS__)
static const FloatMeaning meanings[BASE_OPERATION_COUNT] = {
    ALL(ADD, FLOAT_ADD),
    ALL(SUB, FLOAT_SUBTRACT),
    ALL(MUL, FLOAT_MULTIPLY),
    ALL(DIV, FLOAT_DIVIDE),
    ALL(SQRT, FLOAT_ROOT),
    ALL(MAC, FLOAT_MULTIPLY_ADD),
    ALL(MSU, FLOAT_MULTIPLY_SUBTRACT),
    ALL(NEG, FLOAT_NEGATE),
    ALL(ABS, FLOAT_MAGNITUDE),
    MEANS(MAXF, FLOAT_LARGER),
    MEANS(MAXH, FLOAT_LARGER),
    MEANS(MINF, FLOAT_SMALLER),
    MEANS(MINH, FLOAT_SMALLER),
    MEANS(SQUAREH, FLOAT_SQUARE),
    MEANS(INVSQRTH, FLOAT_INVERSE_ROOT),
    ALL(EQ, FLOAT_COMPARE, EQUAL),
    ALL(NE, FLOAT_COMPARE, LESS | GREATER),
    ALL(GT, FLOAT_COMPARE, GREATER),
    ALL(GE, FLOAT_COMPARE, GREATER | EQUAL),
    ALL(LT, FLOAT_COMPARE, LESS),
    ALL(LE, FLOAT_COMPARE, LESS | EQUAL),
    ALL(NEU, FLOAT_COMPARE, LESS | GREATER | UNORDERED),
    WIDE(EQU, FLOAT_COMPARE, EQUAL | UNORDERED),
    WIDE(GTU, FLOAT_COMPARE, GREATER | UNORDERED),
    WIDE(GEU, FLOAT_COMPARE, GREATER | EQUAL | UNORDERED),
    WIDE(LTU, FLOAT_COMPARE, LESS | UNORDERED),
    WIDE(LEU, FLOAT_COMPARE, LESS | EQUAL | UNORDERED),
    WIDE(ORD, FLOAT_COMPARE, LESS | EQUAL | GREATER),
    WIDE(UORD, FLOAT_COMPARE, UNORDERED),
};

static double value_of(uint64_t bits, uint32_t width_bits)
{
    return width_bits == 64 ? to_double(bits) : to_single(bits);
}

/* A double has over twice the precision of a single, so rounding twice gives what rounding once would. */
static uint64_t round_once(FloatFunction function, uint64_t a, uint64_t b, uint32_t width_bits)
{
    uint64_t quiet = width_bits == 64 ? UINT64_C(1) << 51 : 1 << 22;
    double x = value_of(a, width_bits), y = value_of(b, width_bits), result;
    if (isnan(x) || isnan(y))
        return (isnan(x) ? a : b) | quiet;
    switch (function) {
    case FLOAT_ADD:
        result = x + y;
        break;
    case FLOAT_SUBTRACT:
        result = x - y;
        break;
    case FLOAT_MULTIPLY:
        result = x * y;
        break;
    case FLOAT_DIVIDE:
        result = x / y;
        break;
    default:
        result = sqrt(x);
    }
    if (isnan(result))
        return -quiet & bits_mask(width_bits);
    return width_bits == 64 ? of_double(result) : of_single((float)result);
}

/* Halves come and go as singles; `is_half` rounds the product of a multiply-add. */
static uint64_t calculate(FloatMeaning meaning, const uint64_t inputs[3], uint32_t width_bits, bool is_half)
{
    uint64_t mask = bits_mask(width_bits), a = inputs[0] & mask, b = inputs[1] & mask,
             sign = mask ^ mask >> 1;
    double x = value_of(a, width_bits), y = value_of(b, width_bits);
    switch ((FloatFunction)meaning.function) {
    case FLOAT_MULTIPLY_ADD:
    case FLOAT_MULTIPLY_SUBTRACT: {
        uint64_t product = round_once(FLOAT_MULTIPLY, b, inputs[2] & mask, width_bits);
        if (is_half)
            product = of_single(half_to_single(single_to_half(to_single(product))));
        return round_once(meaning.function == FLOAT_MULTIPLY_ADD ? FLOAT_ADD : FLOAT_SUBTRACT, a, product,
                          width_bits);
    }
    case FLOAT_SQUARE:
        return round_once(FLOAT_MULTIPLY, a, a, width_bits);
    case FLOAT_INVERSE_ROOT:
        return round_once(FLOAT_DIVIDE, of_single(1), round_once(FLOAT_ROOT, a, 0, 32), 32);
    case FLOAT_NEGATE:
        return a ^ sign;
    case FLOAT_MAGNITUDE:
        return x < 0 ? a ^ sign : a;
    case FLOAT_LARGER:
        return x > y ? a : b;
    case FLOAT_SMALLER:
        return x < y ? a : b;
    case FLOAT_COMPARE:
        return (meaning.outcomes & (x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED)) != 0;
    default:
        return round_once((FloatFunction)meaning.function, a, b, width_bits);
    }
}

static uint64_t calculate_half(FloatMeaning meaning, const uint64_t inputs[3])
{
    uint64_t singles[3];
    for (int i = 0; i < 3; i++)
        singles[i] = of_single(half_to_single((uint16_t)inputs[i]));
    uint64_t result = calculate(meaning, singles, 32, true);
    return meaning.function == FLOAT_COMPARE ? result : single_to_half(to_single(result));
}

/* Whether the single-precision operation works on doubles when its ports have 64 bits. */
static bool follows_port(OperationId operation)
{
    switch (meanings[operation].function) {
    case FLOAT_ROOT:
    case FLOAT_LARGER:
    case FLOAT_SMALLER:
        return false;
    default:
        return operation != OPERATION_ORDF && operation != OPERATION_UORDF;
    }
}

/* Out of range, and for a NaN, the least integer. */
static uint64_t truncate_signed(double value, uint32_t width_bits)
{
    uint64_t least = UINT64_C(1) << (width_bits - 1);
    return fabs(value) < (double)least ? (uint64_t)(int64_t)value & bits_mask(width_bits) : least;
}

static uint64_t convert(OperationId operation, uint64_t a, uint32_t port_bits)
{
    float half = half_to_single((uint16_t)a), extended = (float)(int32_t)bits_sign_extend(a, port_bits);
    double wide = to_double(a);
    switch (operation) {
    case OPERATION_CFI:
        return truncate_signed(to_single(a), 32);
    case OPERATION_CFIU:
        return (uint32_t)truncate_signed(to_single(a), 64);
    case OPERATION_CDL:
        return truncate_signed(wide, 64);
    case OPERATION_CDLU:
        return wide >= 0x1p63 ? truncate_signed(wide - 0x1p63, 64) ^ UINT64_C(1) << 63
                              : truncate_signed(wide, 64);
    case OPERATION_CIF:
        return of_single(extended);
    case OPERATION_CIFU:
        return of_single((float)(uint32_t)a);
    case OPERATION_CLD:
        return of_double((double)bits_sign_extend(a, port_bits));
    case OPERATION_CLDU:
        return of_double((double)a);
    case OPERATION_CFD:
        return of_double(to_single(a));
    case OPERATION_CDF:
        return of_single((float)wide);
    case OPERATION_CFH:
        return single_to_half(to_single(a));
    case OPERATION_CHF:
        return of_single(half);
    case OPERATION_CHI:
        return truncate_signed(half, 32);
    case OPERATION_CHIU:
        return (uint32_t)truncate_signed(half, 64);
    case OPERATION_CIH:
        return single_to_half(extended);
    case OPERATION_CIHU:
        return single_to_half((float)(uint32_t)a);
    case OPERATION_CHS:
        return isnan(half) ? 0 : truncate_signed(fminf(fmaxf(half, INT16_MIN), INT16_MAX), 32);
    case OPERATION_CHSU:
        return truncate_signed(fminf(fmaxf(half, 0), UINT16_MAX), 32);
    case OPERATION_CSH:
        return single_to_half((int16_t)a);
    default:
        assert(operation == OPERATION_CSHU);
        return single_to_half((uint16_t)a);
    }
}

uint64_t evaluate_float(OperationId operation, const uint64_t inputs[3], uint32_t port_bits)
{
    FloatMeaning meaning = meanings[operation];
    if (!meaning.is_arithmetic)
        return convert(operation, inputs[0], port_bits);
    uint32_t width_bits = base_operations[operation].operands[0].width_bits;
    if (width_bits == 16)
        return calculate_half(meaning, inputs);
    return calculate(meaning, inputs, port_bits == 64 && follows_port(operation) ? 64 : width_bits, false);
}
