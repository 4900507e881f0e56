/* Numbers and addresses as values: immediates where one fits, and else computed from pieces that do. */
#include "scheduler/graph/builder.h"

static ValueId shift_left(Builder *builder, ValueId value, uint32_t count)
{
    const Target *target = builder->target;
    if (target->word.shift_left != NO_ID && bits_length(count) <= target->immediate_bits)
        return graph_compute(builder, target->word.shift_left, value, graph_number(builder, count));
    while (count--)
        value = graph_compute(builder, target->word.add, value, value);
    return value;
}

/* For a number that no immediate holds. */
static ValueId compute_number(Builder *builder, int64_t number)
{
    const Target *target = builder->target;
    int64_t negated = bits_sign_extend(-(uint64_t)number, target->word_bits);
    if (negated > 0 && bits_length((uint64_t)negated) < target->word_bits / 2) {
        ValueId magnitude = graph_number(builder, negated);
        return graph_compute(builder, target->word.subtract, graph_number(builder, 0), magnitude);
    }
    uint64_t bits = (uint64_t)number & bits_mask(target->word_bits),
             low = bits & bits_mask(target->immediate_bits);
    if (low) {
        ValueId high = graph_number(builder, number - (int64_t)low);
        return graph_compute(builder, target->word.or, high, graph_number(builder, (int64_t)low));
    }
    uint32_t zeros = (uint32_t)__builtin_ctzll(bits);
    bool keeps_sign = target_number_cost(target, number >> zeros) != UNREACHABLE;
    return shift_left(builder, graph_number(builder, keeps_sign ? number >> zeros : (int64_t)(bits >> zeros)),
                      zeros);
}

ValueId graph_number(Builder *builder, int64_t number)
{
    const Target *target = builder->target;
    ValueId id = map_get_number(&builder->numbers, (uint64_t)number);
    if (id != NO_ID)
        return id;
    if (target_number_cost(target, number) == UNREACHABLE) {
        id = compute_number(builder, number);
    } else {
        id = graph_add_value(builder, VALUE_NUMBER);
        Value *value = graph_value(builder->graph, id);
        value->number = value->other_number = number;
        value->short_buses = target_short_buses(target, number, target->word_bits);
    }
    graph_value(builder->graph, id)->sum = (AffineForm){.constant = number};
    map_put_number(&builder->numbers, (uint64_t)number, id);
    return id;
}

ValueId graph_late_immediate(Builder *builder, LateAddress late, uint32_t bits)
{
    const Target *target = builder->target;
    ValueId id = graph_add_value(builder, VALUE_LATE);
    Value *value = graph_value(builder->graph, id);
    value->late = late;
    value->number = (int64_t)bits_mask(bits);
    value->other_number = late.is_relative ? -value->number : 0;
    value->short_buses = target_short_buses(target, value->number, target->word_bits) &
                         target_short_buses(target, value->other_number, target->word_bits);
    return id;
}

BusSet value_short_buses(const Target *target, const Value *value, uint32_t bits)
{
    /* Cut to a narrow port, the greatest of a range would pass for -1, which any signed field holds. */
    bool is_range = value->number != value->other_number;
    return is_range || bits >= target->word_bits ? value->short_buses
                                                 : target_short_buses(target, value->number, bits);
}

ValueId graph_upper_bound(Builder *builder, uint32_t number)
{
    ValueId id = graph_late_immediate(builder, (LateAddress){0}, bits_length(number));
    graph_value(builder->graph, id)->kind = VALUE_NUMBER;
    return id;
}

ValueId graph_address(Builder *builder, Operand address)
{
    const Target *target = builder->target;
    const Backend *backend = builder->graph->function->backend;
    uint32_t bits = backend->code_address_bits, piece = target->immediate_bits;
    if (address.kind == OPERAND_GLOBAL)
        bits = MIN(
            bits_length(
                target->machine->spaces.items[backend->module->globals.items[address.id].space].max_address),
            target->word_bits);
    if (bits <= piece)
        return graph_late_immediate(builder, (LateAddress){.target = address}, bits);
    ValueId value = NO_ID;
    for (uint32_t index = (bits + piece - 1) / piece; index--;) {
        ValueId part =
            graph_late_immediate(builder, (LateAddress){address, false, index * piece, piece}, piece);
        value = value == NO_ID
                    ? part
                    : graph_compute(builder, target->word.or, shift_left(builder, value, piece), part);
    }
    return value;
}
