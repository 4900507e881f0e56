#include "rtl/circuit/arithmetic.h"

enum { SUM_BLOCK_BITS = 8 };

/* Synthesis tools that look for area turn a wide adder into one chain of carries, but leave this form alone:
 * each block is added for both values of its carry, which then only selects. */
Net *circuit_sum(Net *a, Net *b, Net *carry)
{
    Net *sum = NULL;
    uint32_t blocks = MAX((a->bits + SUM_BLOCK_BITS / 2) / SUM_BLOCK_BITS, 1);
    for (uint32_t first = 0; blocks; blocks--) {
        uint32_t bits = (a->bits - first) / blocks, kept_bits = bits + (blocks > 1);
        Net *x = net_resize(net_slice(a, first, bits), kept_bits),
            *y = net_resize(net_slice(b, first, bits), kept_bits);
        Net *block = net_select(carry, net_not(net_add(net_not(x), net_not(y))), net_add(x, y));
        sum = net_join(net_resize(block, bits), sum);
        carry = net_top(block, 1);
        first += bits;
    }
    return sum;
}

static Net *add_or_subtract(Net *a, Net *b, bool subtracts)
{
    if (a->bits < 2 * SUM_BLOCK_BITS || a->kind == NET_CONSTANT || b->kind == NET_CONSTANT)
        return (subtracts ? net_subtract : net_add)(a, b);
    return circuit_sum(a, subtracts ? net_not(b) : b, net_constant(a->module, 1, subtracts));
}

Net *circuit_add(Net *a, Net *b, bool subtracts)
{
    uint32_t unsigned_bits = 1 + MAX(net_significant_bits(a, false), net_significant_bits(b, false)),
             signed_bits = 1 + MAX(net_significant_bits(a, true), net_significant_bits(b, true));
    uint32_t bits = MIN(a->bits, MIN(unsigned_bits, signed_bits));
    Net *result = add_or_subtract(net_resize(a, bits), net_resize(b, bits), subtracts);
    return net_extend(result, a->bits, subtracts || signed_bits < unsigned_bits);
}

Net *circuit_negate_if(Net *condition, Net *a)
{
    return net_select(condition, net_subtract(net_like(a, 0), a), a);
}

/* One unsigned comparison serves both kinds. */
Net *circuit_less(Net *a, Net *b, bool is_signed)
{
    Net *is_below = net_less(a, b);
    return is_signed ? net_xor(is_below, net_xor(net_top(a, 1), net_top(b, 1))) : is_below;
}

/* Shifted by a constant, at the same width. */
static Net *moved_left(Net *a, uint64_t count)
{
    return count >= a->bits ? net_like(a, 0)
                            : net_join(net_slice(a, 0, a->bits - count), net_zeros(a, count));
}

static Net *moved_right(Net *a, uint64_t count, Net *fill)
{
    uint32_t lost = MIN(count, a->bits);
    return net_join(net_repeat(fill, lost), net_slice(a, lost, a->bits - lost));
}

/* Booth's recoding: a row for each two bits of b, which is -2 to 2 times a. A negative row is the complement,
 * and the 1 that it lacks goes under the next row. The bits above each row's inverted sign add up to what
 * extending all the signs would. */
static NetArray partial_products(Net *a, Net *b, uint32_t bits)
{
    Arena *arena = a->module->netlist->arena;
    NetArray rows = {0};
    Net *digits = net_join(net_extend(b, b->bits + 1, true), net_zeros(b, 1)), *owed = NULL;
    Net *once = net_extend(a, a->bits + 1, true), *twice = net_join(a, net_zeros(a, 1));
    for (uint32_t position = 0; position < b->bits; position += 2) {
        Net *low = net_bit(digits, position), *middle = net_bit(digits, position + 1),
            *is_negative = net_bit(digits, position + 2);
        Net *is_once = net_xor(low, middle), *is_twice = net_and(net_not(is_once), net_xor(is_negative, low));
        uint32_t row_bits = MIN(once->bits, bits - position);
        Net *size = net_or(net_gate(is_once, net_resize(once, row_bits)),
                           net_gate(is_twice, net_resize(twice, row_bits)));
        Net *row = net_name(net_xor(size, net_repeat(is_negative, row_bits)), "product_row_%u", position / 2);
        if (row_bits == once->bits) {
            Net *sign = net_top(row, 1);
            Net *prefix = position ? net_join(net_ones(a, 1), net_not(sign))
                                   : net_join(net_not(sign), net_repeat(sign, 2));
            row = net_join(prefix, net_slice(row, 0, a->bits));
        }
        Net *placed = net_resize(net_join(row, owed ? net_resize(owed, position) : NULL), bits);
        ARRAY_PUSH(arena, rows, placed);
        owed = net_join(is_negative, net_zeros(a, position));
    }
    Net *last = net_resize(owed, bits);
    ARRAY_PUSH(arena, rows, last);
    return rows;
}

/* Wallace's tree: each level turns three rows into two, with no carry chain. */
static Net *add_rows(NetArray rows)
{
    for (uint32_t level = 1; rows.count > 2; level++) {
        uint32_t count = 0, next = 0;
        for (; next + 3 <= rows.count; next += 3) {
            Net *a = rows.items[next], *b = rows.items[next + 1], *c = rows.items[next + 2];
            Net *differ = net_xor(a, b), *carry = net_or(net_and(a, b), net_and(differ, c));
            rows.items[count++] = net_name(net_xor(differ, c), "product_sum_%u_%u", level, next / 3);
            rows.items[count++] = moved_left(net_name(carry, "product_carry_%u_%u", level, next / 3), 1);
        }
        while (next < rows.count)
            rows.items[count++] = rows.items[next++];
        rows.count = count;
    }
    return add_or_subtract(rows.items[0], rows.items[1], false);
}

/* The fewest bits that hold it in two's complement, or that matter to a product of `bits`. */
static Net *trim_factor(Net *a, bool is_signed, uint32_t bits)
{
    Net *whole = net_extend(a, bits, is_signed);
    uint32_t needed = MIN(net_significant_bits(whole, true), net_significant_bits(whole, false) + 1);
    return net_resize(whole, needed);
}

Net *circuit_multiply(Net *a, Net *b, bool is_signed, uint32_t bits)
{
    a = trim_factor(a, is_signed, bits);
    b = trim_factor(b, is_signed, bits);
    bool swaps = b->kind != NET_CONSTANT && (a->kind == NET_CONSTANT || a->bits < b->bits);
    uint32_t product_bits = MIN(bits, a->bits + b->bits);
    Net *product = add_rows(partial_products(swaps ? b : a, swaps ? a : b, product_bits));
    return net_extend(net_name(product, "product"), bits, true);
}

typedef enum { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_STICKY, ROTATE_RIGHT } ShiftKind;

static Net *moved(ShiftKind kind, Net *a, uint32_t count, Net *fill)
{
    if (kind == SHIFT_LEFT)
        return moved_left(a, count);
    if (kind == ROTATE_RIGHT)
        return net_join(net_slice(a, 0, count), net_top(a, a->bits - count));
    Net *shifted = moved_right(a, count, fill);
    if (kind == SHIFT_RIGHT)
        return shifted;
    return net_join(net_top(shifted, a->bits - 1), net_any(net_slice(a, 0, MIN(count + 1, a->bits))));
}

static Net *shift(ShiftKind kind, Net *a, Net *count, Net *fill)
{
    static const char *const names[] = {"left", "right", "aligned", "rotated"};
    uint32_t levels = MIN(count->bits, bits_length(a->bits - 1));
    for (uint32_t level = 0; level < levels; level++) {
        Net *moves = net_bit(count, level);
        a = net_select(moves, moved(kind, a, 1U << level, fill), a);
        if (moves->kind != NET_CONSTANT)
            net_name(a, "%s_by_%u", names[kind], 1U << level);
    }
    if (levels == count->bits)
        return a;
    return net_select(net_any(net_top(count, count->bits - levels)), moved(kind, a, a->bits, fill), a);
}

Net *circuit_shift_left(Net *a, Net *count)
{
    return shift(SHIFT_LEFT, a, count, NULL);
}

Net *circuit_shift_right(Net *a, Net *count, Net *fill)
{
    return shift(SHIFT_RIGHT, a, count, fill);
}

Net *circuit_shift_right_sticky(Net *a, Net *count)
{
    return shift(SHIFT_RIGHT_STICKY, a, count, net_zeros(a, 1));
}

Net *circuit_rotate_right(Net *a, Net *count)
{
    return shift(ROTATE_RIGHT, a, count, NULL);
}

/* The width is a power of two, and the net is not 0. */
static Net *count_zeros(Net *a)
{
    Net *high = net_top(a, a->bits / 2), *low = net_slice(a, 0, a->bits / 2), *has_one = net_any(high);
    if (a->bits == 2)
        return net_not(has_one);
    return net_join(net_not(has_one), net_select(has_one, count_zeros(high), count_zeros(low)));
}

Net *circuit_leading_zeros(Net *a)
{
    uint32_t padded_bits = 1U << bits_length(a->bits);
    Net *ended = net_join(net_join(a, net_ones(a, 1)), net_zeros(a, padded_bits - a->bits - 1));
    return net_name(count_zeros(ended), "leading_zeros");
}

/* The state of a recurrence that finds one bit a step. */
enum { REMAINDER, DIGITS, OPERAND, STATE_COUNT };
typedef void Step(Net *state[STATE_COUNT]);

static void iterate(Step *step, uint32_t step_count, Net *state[STATE_COUNT], Folding folding)
{
    static const char *const names[STATE_COUNT] = {"remainder", "digits", "operand"};
    if (folding.cycles < 2) {
        for (uint32_t i = 0; i < step_count; i++)
            step(state);
        return;
    }
    Pipeline *pipeline = folding.pipeline;
    uint32_t steps_a_cycle = (step_count + folding.cycles - 1) / folding.cycles,
             cycles = (step_count + steps_a_cycle - 1) / steps_a_cycle;
    Net *starts = net_and(pipeline_valid(pipeline, folding.first_stage),
                          pipeline_sink(pipeline, folding.is_wanted, folding.first_stage));
    Net *first[STATE_COUNT], *kept[STATE_COUNT], *stepped[STATE_COUNT];
    for (int i = 0; i < STATE_COUNT; i++) {
        first[i] = pipeline_sink(pipeline, state[i], folding.first_stage);
        stepped[i] = kept[i] = net_register(starts->module, state[i]->bits, "loop_%s", names[i]);
    }
    for (uint32_t done = 1; done <= steps_a_cycle; done++) {
        step(stepped);
        for (int i = 0; i < STATE_COUNT && (cycles - 1) * steps_a_cycle + done == step_count; i++)
            state[i] = pipeline_source(pipeline, stepped[i], folding.first_stage + cycles, NULL);
    }
    for (int i = 0; i < STATE_COUNT; i++)
        if (stepped[i] == kept[i])
            register_load(kept[i], starts, first[i]);
        else
            register_load(kept[i], NULL, net_select(starts, first[i], stepped[i]));
}

/* Takes the subtrahend, which is no wider, away if it fits, and returns whether it did. */
static Net *reduce(Net *state[STATE_COUNT], Net *incoming, Net *subtrahend)
{
    Net *widened = net_join(state[REMAINDER], incoming);
    Net *trial = net_name(add_or_subtract(widened, net_resize(subtrahend, widened->bits), true), "trial");
    Net *fits = net_not(net_top(trial, 1));
    uint32_t bits = state[REMAINDER]->bits;
    state[REMAINDER] =
        net_name(net_select(fits, net_resize(trial, bits), net_resize(widened, bits)), "remainder");
    return fits;
}

/* The dividend leaves DIGITS on the left as the quotient comes in on the right. */
static void divide_step(Net *state[STATE_COUNT])
{
    Net *digit = reduce(state, net_top(state[DIGITS], 1), state[OPERAND]);
    state[DIGITS] = net_resize(net_join(state[DIGITS], digit), state[DIGITS]->bits);
}

static void root_step(Net *state[STATE_COUNT])
{
    Net *root = state[DIGITS];
    Net *digit = reduce(state, net_top(state[OPERAND], 2), net_join(root, net_constant(root->module, 2, 1)));
    state[DIGITS] = net_resize(net_join(root, digit), root->bits);
    state[OPERAND] = moved_left(state[OPERAND], 2);
}

Division circuit_divide(Net *high, Net *low, Net *divisor, Folding folding)
{
    Net *state[STATE_COUNT] = {high, low, divisor};
    iterate(divide_step, low->bits, state, folding);
    return (Division){state[DIGITS], state[REMAINDER]};
}

Division circuit_root(Net *radicand, Folding folding)
{
    uint32_t bits = radicand->bits / 2;
    Net *state[STATE_COUNT] = {net_zeros(radicand, bits + 1), net_zeros(radicand, bits), radicand};
    iterate(root_step, bits, state, folding);
    return (Division){state[DIGITS], state[REMAINDER]};
}
