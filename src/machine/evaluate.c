/* Integer operations. Where C++ leaves a case open, the result is the one that OpenASIP gives on x86-64. */
#include "machine/evaluate.h"

#include "machine/evaluate_float.h"
#include "support/bits.h"

#include <assert.h>

bool operation_is_evaluable(OperationId operation)
{
    return operation < BASE_OPERATION_COUNT &&
           !(base_operations[operation].flags & ~(uint32_t)OPERATION_MAY_TRAP);
}

static uint32_t port_bits(OperationId operation, const uint32_t *input_bits, uint32_t input)
{
    if (input_bits)
        return input_bits[input];
    const Operation *definition = &base_operations[operation];
    return definition->operands[input].width_bits == 64 || definition->operands[0].width_bits == 64 ? 64 : 32;
}

/* a - b * n, with n the quotient rounded to nearest, ties to even. */
static int64_t nearest_remainder(int64_t a, int64_t b)
{
    int64_t rest = a % b, size = b < 0 ? -b : b, twice = 2 * (rest < 0 ? -rest : rest);
    if (twice > size || (twice == size && a / b % 2))
        return rest < 0 ? rest + size : rest - size;
    return rest;
}

static uint32_t leading_bits_before(uint32_t value, uint32_t bit)
{
    if (bit)
        return value ? (uint32_t)__builtin_clz(value) : 33;
    return 32 - bits_length(~value);
}

static const char *divide_32(OperationId operation, uint32_t a, uint32_t b, uint64_t *result)
{
    if (b == 0)
        return "division by zero";
    int64_t signed_a = (int32_t)a, signed_b = (int32_t)b;
    switch (operation) {
    case OPERATION_DIV:
        *result = (uint32_t)(signed_a / signed_b);
        break;
    case OPERATION_MOD:
        *result = (uint32_t)(signed_a % signed_b);
        break;
    case OPERATION_DIVU:
        *result = a / b;
        break;
    case OPERATION_MODU:
        *result = a % b;
        break;
    case OPERATION_REM:
        *result = (uint32_t)nearest_remainder(signed_a, signed_b);
        break;
    default:
        *result = (uint32_t)nearest_remainder(a, b);
    }
    return NULL;
}

static const char *divide_64(OperationId operation, const uint64_t *inputs, int64_t a, int64_t b,
                             uint64_t *result)
{
    if (b == 0)
        return "division by zero";
    switch (operation) {
    case OPERATION_DIV64:
        *result = b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
        break;
    case OPERATION_MOD64:
        *result = b == -1 ? 0 : (uint64_t)(a % b);
        break;
    case OPERATION_DIVU64:
        *result = inputs[0] / inputs[1];
        break;
    default:
        *result = inputs[0] % inputs[1];
    }
    return NULL;
}

/* The inputs as the operations see them. Those that an operation lacks are 0. */
typedef struct {
    uint64_t a, b, c;
    int64_t extended_a, extended_b; /* from the width of the port */
    uint32_t a_bits;
} Inputs;

/* The operations whose result is 32 bits, zero-extended. Returns false for any other. */
static bool compute_32(OperationId operation, const Inputs *inputs, uint32_t *result)
{
    uint32_t a = (uint32_t)inputs->a, b = (uint32_t)inputs->b, c = (uint32_t)inputs->c;
    int32_t signed_a = (int32_t)a, signed_b = (int32_t)b;
    int64_t extended_a = (int32_t)inputs->extended_a, extended_b = (int32_t)inputs->extended_b;
    switch (operation) {
#define RESULT(NAME, value)                                                                                  \
    case OPERATION_##NAME:                                                                                   \
        *result = (uint32_t)(value);                                                                         \
        return true
#define FIXED_SHIFTS(count)                                                                                  \
    RESULT(SHL##count##_32, a << count);                                                                     \
    RESULT(SHR##count##_32, count > inputs->a_bits ? 0 : signed_a >> count);                                 \
    RESULT(SHRU##count##_32, a >> count)
        RESULT(ADD, a + b);
        RESULT(SUB, a - b);
        RESULT(MUL, a * b);
        RESULT(NEG, -a);
        RESULT(ABS, signed_a < 0 ? -a : a);
        RESULT(SHL1ADD, (a << 1) + b);
        RESULT(SHL2ADD, (a << 2) + b);
        RESULT(MAC, a + b * c);
        RESULT(MULHI, extended_a * extended_b >> 32);
        RESULT(MULHIU, (uint64_t)a * b >> 32);
        RESULT(MULHISU, extended_a * (int64_t)b >> 32);
        RESULT(MIN, MIN(extended_a, extended_b));
        RESULT(MAX, MAX(extended_a, extended_b));
        RESULT(MINU, MIN(a, b));
        RESULT(MAXU, MAX(a, b));
        RESULT(AND, a & b);
        RESULT(IOR, a | b);
        RESULT(XOR, a ^ b);
        RESULT(NOT, ~a);
        RESULT(ANDN, a & ~b);
        RESULT(SHL, a << b % 32);
        RESULT(SHR, signed_b > (int32_t)inputs->a_bits ? 0 : signed_a >> b % 32);
        RESULT(SHRU, b > inputs->a_bits ? 0 : a >> b % 32);
        FIXED_SHIFTS(1);
        FIXED_SHIFTS(2);
        FIXED_SHIFTS(4);
        FIXED_SHIFTS(8);
        FIXED_SHIFTS(16);
        RESULT(ROTL, a << b % 32 | a >> -b % 32);
        RESULT(ROTR, a >> b % 32 | a << -b % 32);
        RESULT(TRUNCWH, a & 0xffff);
        RESULT(EQ, a == b);
        RESULT(NE, a != b);
        RESULT(GT, signed_a > signed_b);
        RESULT(LT, signed_a < signed_b);
        RESULT(GE, signed_a >= signed_b);
        RESULT(LE, signed_a <= signed_b);
        RESULT(GTU, a > b);
        RESULT(LTU, a < b);
        RESULT(GEU, a >= b);
        RESULT(LEU, a <= b);
#undef FIXED_SHIFTS
#undef RESULT
    }
    return false;
}

/* The integer operations whose result fills a 64-bit port. Returns false for any other. */
static bool compute_64(OperationId operation, const Inputs *inputs, uint64_t *result)
{
    uint64_t a = inputs->a, b = inputs->b, c = inputs->c;
    int64_t signed_a = inputs->extended_a, signed_b = inputs->extended_b;
    switch (operation) {
#define RESULT(NAME, value)                                                                                  \
    case OPERATION_##NAME:                                                                                   \
        *result = (uint64_t)(value);                                                                         \
        return true
#define FIXED_SHIFTS(count)                                                                                  \
    RESULT(SHL##count##_64, a << count);                                                                     \
    RESULT(SHR##count##_64, signed_a >> count);                                                              \
    RESULT(SHRU##count##_64, a >> count)
        RESULT(SXBW, bits_sign_extend(a, 1));
        RESULT(SXQW, bits_sign_extend(a, 8));
        RESULT(SXHW, bits_sign_extend(a, 16));
        RESULT(SELECT, c & 1 ? a : b);
        RESULT(ADD64, a + b);
        RESULT(SUB64, a - b);
        RESULT(MUL64, a * b);
        RESULT(NEG64, -(uint64_t)signed_a);
        RESULT(ABS64, signed_a < 0 ? -(uint64_t)signed_a : (uint64_t)signed_a);
        RESULT(SHL1ADD64, (a << 1) + b);
        RESULT(SHL2ADD64, (a << 2) + b);
        RESULT(SHL3ADD64, (a << 3) + b);
        RESULT(MAC64, a + b * c);
        RESULT(MIN64, MIN(signed_a, signed_b));
        RESULT(MAX64, MAX(signed_a, signed_b));
        RESULT(MINU64, MIN(a, b));
        RESULT(MAXU64, MAX(a, b));
        RESULT(AND64, a & b);
        RESULT(IOR64, a | b);
        RESULT(XOR64, a ^ b);
        RESULT(NOT64, ~a);
        RESULT(SHL64, a << b % 64);
        RESULT(SHR64, (int64_t)b > 64 ? 0 : signed_a >> b % 64);
        RESULT(SHRU64, b > 64 ? 0 : a >> b % 64);
        FIXED_SHIFTS(1);
        FIXED_SHIFTS(2);
        FIXED_SHIFTS(4);
        FIXED_SHIFTS(8);
        FIXED_SHIFTS(16);
        FIXED_SHIFTS(32);
        RESULT(ROTL64, a << b % 64 | a >> -b % 64);
        RESULT(ROTR64, a >> b % 64 | a << -b % 64);
        RESULT(SXB64, bits_sign_extend(a, 1));
        RESULT(SXQ64, bits_sign_extend(a, 8));
        RESULT(SXH64, bits_sign_extend(a, 16));
        RESULT(SXW64, bits_sign_extend(a, 32));
        RESULT(ZXW64, (uint32_t)a);
        RESULT(SELECT64, c & 1 ? a : b);
        RESULT(EQ64, a == b);
        RESULT(NE64, a != b);
        RESULT(GT64, signed_a > signed_b);
        RESULT(LT64, signed_a < signed_b);
        RESULT(GE64, signed_a >= signed_b);
        RESULT(LE64, signed_a <= signed_b);
        RESULT(GTU64, a > b);
        RESULT(LTU64, a < b);
        RESULT(GEU64, a >= b);
        RESULT(LEU64, a <= b);
#undef FIXED_SHIFTS
#undef RESULT
    }
    return false;
}

static Inputs gather_inputs(OperationId operation, const uint64_t *values, const uint32_t *input_bits)
{
    uint32_t count = base_operations[operation].input_count;
    Inputs inputs = {.a = values[0], .a_bits = MIN(port_bits(operation, input_bits, 0), 64)};
    inputs.extended_a = bits_sign_extend(inputs.a, inputs.a_bits);
    if (count > 1) {
        inputs.b = values[1];
        inputs.extended_b = bits_sign_extend(inputs.b, port_bits(operation, input_bits, 1));
    }
    if (count > 2)
        inputs.c = values[2];
    return inputs;
}

const char *operation_evaluate(OperationId operation, const uint64_t *inputs, const uint32_t *input_bits,
                               uint64_t *outputs)
{
    assert(operation_is_evaluable(operation));
    Inputs seen = gather_inputs(operation, inputs, input_bits);
    uint32_t a = (uint32_t)seen.a, b = (uint32_t)seen.b, result;
    if (compute_32(operation, &seen, &result)) {
        outputs[0] = result;
        return NULL;
    }
    if (compute_64(operation, &seen, outputs))
        return NULL;
    switch (operation) {
    case OPERATION_DIV:
    case OPERATION_MOD:
    case OPERATION_DIVU:
    case OPERATION_MODU:
    case OPERATION_REM:
    case OPERATION_REMU:
        return divide_32(operation, a, b, outputs);
    case OPERATION_DIV64:
    case OPERATION_MOD64:
    case OPERATION_DIVU64:
    case OPERATION_MODU64:
        return divide_64(operation, inputs, seen.extended_a, seen.extended_b, outputs);
    case OPERATION_LMBD:
        outputs[0] = leading_bits_before(a, b);
        return b > 1 ? "the second operand of lmbd must be 0 or 1" : NULL;
    case OPERATION_ADDSUB:
        outputs[0] = a + b;
        outputs[1] = a - b;
        return NULL;
    case OPERATION_BCAST2:
    case OPERATION_BCAST4:
    case OPERATION_BCAST8:
        for (uint32_t i = 0; i < base_operations[operation].output_count; i++)
            outputs[i] = a;
        return NULL;
    default:
        outputs[0] = evaluate_float(operation, (const uint64_t[]){seen.a, seen.b, seen.c}, seen.a_bits);
        return NULL;
    }
}
