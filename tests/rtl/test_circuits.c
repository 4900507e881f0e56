/* The arithmetic circuits give what the host gives for their primitives. */
#include "../unit.h"
#include "machine/primitive.h"
#include "rtl/circuit/arithmetic.h"
#include "rtl/circuit/verilog.h"
#include "support/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_TRIALS = 6000 };

static BitMask evaluate(const Net *net, const BitMask *values)
{
    BitMask in[3] = {0};
    for (int i = 0; i < 3 && net->operands[i]; i++)
        in[i] = values[net->operands[i]->id];
    switch (net->kind) {
    case NET_CONSTANT:
        return net->value;
    case NET_INPUT:
        return values[net->id];
    case NET_SLICE:
        return in[0] >> net->value;
    case NET_JOIN:
        return in[0] << net->operands[1]->bits | in[1];
    case NET_REPEAT:
        return -in[0];
    case NET_NOT:
        return ~in[0];
    case NET_AND:
        return in[0] & in[1];
    case NET_OR:
        return in[0] | in[1];
    case NET_XOR:
        return in[0] ^ in[1];
    case NET_ADD:
        return in[0] + in[1];
    case NET_SUBTRACT:
        return in[0] - in[1];
    case NET_EQUAL:
        return in[0] == in[1];
    case NET_LESS:
        return in[0] < in[1];
    case NET_ANY:
        return in[0] != 0;
    case NET_SELECT:
        return in[2] ? in[0] : in[1];
    default:
        return in[0];
    }
}

/* Long runs of equal bits, which make carries, ties and subnormals. */
static uint64_t draw_bits(Random *random, uint32_t bits)
{
    uint64_t run = bits_mask(random_below(random, bits + 1));
    run ^= bits_mask(random_below(random, bits + 1));
    uint64_t noise = random_next(random), low = bits_mask(random_below(random, bits + 1));
    uint64_t choices[] = {noise, noise, run, ~run, noise & low, noise & ~low, noise | low, 0};
    return choices[random_below(random, COUNT_OF(choices))] & bits_mask(bits);
}

/* The exponent is at an end of its range, or near that of 1, of a limit of singles, or of the other operand.
 */
static uint64_t draw_float(Random *random, uint32_t bits, uint64_t other)
{
    uint32_t fraction_bits = bits == 64 ? 52 : 23;
    uint64_t top = bits_mask(bits - 1 - fraction_bits), bias = top / 2, near = other >> fraction_bits & top;
    uint64_t bases[] = {0,          top,  bias, bias + 32,   bias + 64,  bias - 140,
                        bias + 127, near, near, bias - near, near + bias};
    uint64_t exponent = bases[random_below(random, COUNT_OF(bases))];
    uint32_t spread = (uint32_t[]){0, 2, 2, fraction_bits + 4}[random_below(random, 4)];
    exponent += (uint64_t)random_below(random, 2 * spread + 1) - spread;
    uint64_t sign = random_below(random, 2);
    return (sign * (top + 1) | (exponent & top)) << fraction_bits | draw_bits(random, fraction_bits);
}

static Net *build(Primitive primitive, uint32_t result_bits, Net *a, Net *b, uint32_t orderings)
{
    Net *no = net_zeros(a, 1), *yes = net_ones(a, 1), *count = net_resize(b, bits_length(a->bits - 1));
    switch (primitive) {
    case PRIMITIVE_MULTIPLY:
        return circuit_multiply(a, b, false, a->bits);
    case PRIMITIVE_MULTIPLY_HIGH:
    case PRIMITIVE_MULTIPLY_HIGH_UNSIGNED:
        return net_top(circuit_multiply(a, b, primitive == PRIMITIVE_MULTIPLY_HIGH, 2 * a->bits), a->bits);
    case PRIMITIVE_DIVIDE_UNSIGNED:
        return net_gate(net_any(b), circuit_divide(net_like(b, 0), a, b, (Folding){0}).result);
    case PRIMITIVE_SHIFT_RIGHT:
        return circuit_shift_right(a, count, net_top(a, 1));
    case PRIMITIVE_ROTATE_RIGHT:
        return circuit_rotate_right(a, count);
    case PRIMITIVE_LEADING_ZEROS:
        return circuit_leading_zeros(a);
    case PRIMITIVE_FLOAT_ADD:
    case PRIMITIVE_FLOAT_SUBTRACT:
        return circuit_float_add(a, b, primitive == PRIMITIVE_FLOAT_SUBTRACT ? yes : no);
    case PRIMITIVE_FLOAT_MULTIPLY:
        return circuit_float_multiply(a, b);
    case PRIMITIVE_FLOAT_DIVIDE:
        return circuit_float_divide(a, b, (Folding){0});
    case PRIMITIVE_FLOAT_ROOT:
        return circuit_float_root(a, (Folding){0});
    case PRIMITIVE_FLOAT_COMPARE:
        return circuit_float_compare(a, b, orderings);
    case PRIMITIVE_FLOAT_RESIZE:
        return circuit_float_resize(a, result_bits);
    case PRIMITIVE_FLOAT_TO_SIGNED:
        return circuit_float_to_signed(a, result_bits);
    default:
        return circuit_float_from_integer(a, primitive == PRIMITIVE_FLOAT_FROM_SIGNED ? yes : no);
    }
}

static void check(Primitive primitive, uint32_t bits, uint32_t result_bits, uint32_t orderings)
{
    Arena *arena = arena_create();
    NetModule *top = module_create_top(arena, "top", "");
    net_drive(top->lock, net_zeros(top->lock, 1));
    Net *a = module_top_input(top, bits, "a"), *b = module_top_input(top, bits, "b");
    const Net *result = module_output(top, build(primitive, result_bits, a, b, orderings), "result");
    NetArray nets = netlist_live_nets(arena, top->netlist);
    BitMask *values = ARENA_NEW(arena, BitMask, top->netlist->net_count);
    bool takes_floats = primitive >= PRIMITIVE_FIRST_FLOAT && primitive < PRIMITIVE_FLOAT_FROM_SIGNED;
    const char *wanted_trials = getenv("TTA_TRIALS");
    Random random = {primitive};
    uint32_t faults = 0;
    for (long trial = wanted_trials ? strtol(wanted_trials, NULL, 10) : USUAL_TRIALS; trial > 0 && !faults;
         trial--) {
        uint64_t x =
            takes_floats ? draw_float(&random, bits, random_next(&random)) : draw_bits(&random, bits);
        uint64_t y = takes_floats ? draw_float(&random, bits, x) : draw_bits(&random, bits);
        y = primitive == PRIMITIVE_FLOAT_ROOT ? 0 : y;
        values[a->id] = x;
        values[b->id] = y;
        ARRAY_EACH (net, nets) {
            values[(*net)->id] = evaluate(*net, values) & mask_of((*net)->bits);
            faults += (values[(*net)->id] & (*net)->zeros) != 0 || (*net)->bits > BIT_MASK_BITS;
        }
        uint64_t expected = primitive_evaluate(primitive, bits, result_bits, x, y, orderings);
        if ((faults += values[result->id] != expected))
            printf("\nprimitive %d of %#" PRIx64 " and %#" PRIx64 " gave %#" PRIx64 ", not %#" PRIx64 "\n",
                   primitive, x, y, (uint64_t)values[result->id], expected);
    }
    CU_ASSERT_EQUAL(faults, 0);
    arena_destroy(arena);
}

static void integers(void)
{
    for (uint32_t bits = 1; bits <= 64; bits += bits < 9 ? 1 : 11)
        for (Primitive primitive = PRIMITIVE_MULTIPLY; primitive <= PRIMITIVE_MULTIPLY_HIGH_UNSIGNED;
             primitive++)
            check(primitive, bits, bits, 0);
    for (uint32_t bits = 8; bits <= 64; bits *= 2) {
        check(PRIMITIVE_DIVIDE_UNSIGNED, bits, bits, 0);
        check(PRIMITIVE_SHIFT_RIGHT, bits, bits, 0);
        check(PRIMITIVE_ROTATE_RIGHT, bits, bits, 0);
        check(PRIMITIVE_LEADING_ZEROS, bits, bits, 0);
    }
}

static void floats(void)
{
    for (uint32_t bits = 32; bits <= 64; bits *= 2) {
        for (Primitive primitive = PRIMITIVE_FLOAT_ADD; primitive <= PRIMITIVE_FLOAT_ROOT; primitive++)
            check(primitive, bits, bits, 0);
        for (uint32_t ordering = ORDERING_LESS; ordering <= ORDERING_NONE; ordering *= 2)
            check(PRIMITIVE_FLOAT_COMPARE, bits, 1, ordering);
        check(PRIMITIVE_FLOAT_RESIZE, bits, 96 - bits, 0);
        check(PRIMITIVE_FLOAT_TO_SIGNED, bits, 32, 0);
        check(PRIMITIVE_FLOAT_TO_SIGNED, bits, 64, 0);
        check(PRIMITIVE_FLOAT_FROM_SIGNED, bits, bits, 0);
        check(PRIMITIVE_FLOAT_FROM_UNSIGNED, bits, bits, 0);
    }
}

int main(void)
{
    return UNIT_RUN(UNIT(integers), UNIT(floats));
}
