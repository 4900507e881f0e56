#include "machine/primitive.h"

#include "support/bits.h"

#include <assert.h>

static uint64_t divide(Primitive primitive, uint32_t bits, uint64_t a, uint64_t b)
{
    int64_t signed_a = bits_sign_extend(a, bits), signed_b = bits_sign_extend(b, bits);
    if (b == 0)
        return 0;
    switch (primitive) {
    case PRIMITIVE_DIVIDE:
        return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case PRIMITIVE_REMAINDER:
        return signed_b == -1 ? 0 : (uint64_t)(signed_a % signed_b);
    case PRIMITIVE_DIVIDE_UNSIGNED:
        return a / b;
    default:
        return a % b;
    }
}

/* The result may have junk above its width. */
static uint64_t compute(Primitive primitive, uint32_t bits, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t count = b & (bits - 1), opposite_count = -b & (bits - 1);
    switch (primitive) {
    case PRIMITIVE_RESIZE:
        return a;
    case PRIMITIVE_SIGN_EXTEND:
        return (uint64_t)bits_sign_extend(a, (uint32_t)b);
    case PRIMITIVE_SELECT:
        return c ? a : b;
    case PRIMITIVE_AND:
        return a & b;
    case PRIMITIVE_OR:
        return a | b;
    case PRIMITIVE_XOR:
        return a ^ b;
    case PRIMITIVE_ADD:
        return a + b;
    case PRIMITIVE_SUBTRACT:
        return a - b;
    case PRIMITIVE_MULTIPLY:
        return a * b;
    case PRIMITIVE_MULTIPLY_HIGH:
        return (uint64_t)((__int128)bits_sign_extend(a, bits) * bits_sign_extend(b, bits) >> bits);
    case PRIMITIVE_MULTIPLY_HIGH_UNSIGNED:
        return (uint64_t)((unsigned __int128)a * b >> bits);
    case PRIMITIVE_SHIFT_LEFT:
        return a << count;
    case PRIMITIVE_SHIFT_RIGHT:
        return (uint64_t)(bits_sign_extend(a, bits) >> count);
    case PRIMITIVE_SHIFT_RIGHT_UNSIGNED:
        return a >> count;
    case PRIMITIVE_ROTATE_LEFT:
        return a << count | a >> opposite_count;
    case PRIMITIVE_ROTATE_RIGHT:
        return a >> count | a << opposite_count;
    case PRIMITIVE_LEADING_ZEROS:
        return bits - bits_length(a);
    case PRIMITIVE_EQUAL:
        return a == b;
    case PRIMITIVE_GREATER:
        return bits_sign_extend(a, bits) > bits_sign_extend(b, bits);
    case PRIMITIVE_GREATER_UNSIGNED:
        return a > b;
    default:
        return divide(primitive, bits, a, b);
    }
}

uint64_t primitive_evaluate(Primitive primitive, uint32_t bits, uint32_t result_bits, uint64_t a, uint64_t b,
                            uint64_t c)
{
    assert(bits >= 1 && bits <= 64);
    if (primitive >= PRIMITIVE_FIRST_FLOAT)
        return primitive_evaluate_float(primitive, bits, result_bits, a, b, c);
    return compute(primitive, bits, a, b, c) & bits_mask(result_bits);
}
