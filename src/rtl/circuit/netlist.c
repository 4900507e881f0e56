#include "rtl/circuit/netlist.h"

#include <assert.h>

Net *net_create(NetModule *module, NetKind kind, uint32_t bits)
{
    assert(bits);
    Net *net = ARENA_NEW(module->netlist->arena, Net, 1);
    *net = (Net){module, module->netlist->net_count++, kind, bits, .topic = module->topic, .depth_ns = -1};
    return net;
}

static BitMask shifted_right(BitMask mask, uint64_t count)
{
    return count >= BIT_MASK_BITS ? 0 : mask >> count;
}

static BitMask find_zeros(const Net *net)
{
    const Net *a = net->operands[0], *b = net->operands[1];
    switch (net->kind) {
    case NET_CONSTANT:
        return ~(BitMask)net->value;
    case NET_SLICE:
        return shifted_right(a->zeros, net->value);
    case NET_JOIN:
        return b->zeros | (b->bits >= BIT_MASK_BITS ? 0 : a->zeros << b->bits);
    case NET_AND:
        return a->zeros | b->zeros;
    case NET_OR:
    case NET_XOR:
    case NET_SELECT:
        return a->zeros & b->zeros;
    default:
        return 0;
    }
}

static Net *find_or_make(NetModule *module, NetKind kind, uint32_t bits, Net *a, Net *b, Net *c,
                         uint64_t value)
{
    Netlist *netlist = module->netlist;
    assert((!a || a->module == module) && (!b || b->module == module) && (!c || c->module == module));
    uint32_t key[] = {kind,  bits,       a ? a->id : module->clock->id, b ? b->id : 0, c ? c->id : 0,
                      value, value >> 32};
    uint32_t id = map_get(&netlist->equal_nets, key, sizeof key);
    if (id != NO_ID)
        return netlist->folded.items[id];
    Net *net = net_create(module, kind, bits);
    net->operands[0] = a;
    net->operands[1] = b;
    net->operands[2] = c;
    net->value = value;
    net->zeros = find_zeros(net) & mask_of(bits);
    if (kind != NET_CONSTANT && bits <= BIT_MASK_BITS && net->zeros == mask_of(bits))
        net = net_constant(module, bits, 0);
    map_put(&netlist->equal_nets, key, sizeof key, netlist->folded.count);
    ARRAY_PUSH(netlist->arena, netlist->folded, net);
    return net;
}

static Net *binary(NetKind kind, uint32_t bits, Net *a, Net *b)
{
    assert(a->bits == b->bits);
    return find_or_make(a->module, kind, bits, a, b, NULL, 0);
}

Net *net_constant(NetModule *module, uint32_t bits, uint64_t value)
{
    return find_or_make(module, NET_CONSTANT, bits, NULL, NULL, NULL, value & bits_mask(bits));
}

Net *net_like(const Net *net, uint64_t value)
{
    return net_constant(net->module, net->bits, value);
}

Net *net_zeros(const Net *neighbour, uint32_t bits)
{
    return bits ? net_constant(neighbour->module, bits, 0) : NULL;
}

Net *net_ones(const Net *neighbour, uint32_t bits)
{
    return bits ? net_not(net_zeros(neighbour, bits)) : NULL;
}

bool net_is(const Net *net, uint64_t value)
{
    return net->kind == NET_CONSTANT && net->value == value;
}

static bool is_small_constant(const Net *net)
{
    return net->kind == NET_CONSTANT && net->bits <= 64;
}

static bool is_all_ones(const Net *net)
{
    return net->bits <= 64 && net_is(net, bits_mask(net->bits));
}

uint32_t net_significant_bits(Net *net, bool is_signed)
{
    uint32_t bits = net->bits;
    while (bits > 1 && (is_signed ? net_bit(net, bits - 1) == net_bit(net, bits - 2)
                                  : shifted_right(net->zeros, bits - 1) & 1))
        bits--;
    return bits;
}

Net *net_slice(Net *net, uint32_t first, uint32_t bits)
{
    if (!bits)
        return NULL;
    assert(first + bits <= net->bits);
    Net *a = net->operands[0], *b = net->operands[1];
    if (bits == net->bits)
        return net;
    switch (net->kind) {
    case NET_CONSTANT:
        return net_constant(net->module, bits, first < 64 ? net->value >> first : 0);
    case NET_SLICE:
        return net_slice(a, (uint32_t)net->value + first, bits);
    case NET_REPEAT:
        return net_repeat(a, bits);
    case NET_JOIN: {
        uint32_t low_bits = first < b->bits ? MIN(bits, b->bits - first) : 0;
        Net *low = net_slice(b, first, low_bits);
        return net_join(net_slice(a, first + low_bits - b->bits, bits - low_bits), low);
    }
    default:
        return find_or_make(net->module, NET_SLICE, bits, net, NULL, NULL, first);
    }
}

Net *net_bit(Net *net, uint32_t position)
{
    return net_slice(net, position, 1);
}

Net *net_top(Net *net, uint32_t bits)
{
    return net_slice(net, net->bits - bits, bits);
}

Net *net_join(Net *high, Net *low)
{
    if (!high || !low)
        return high ? high : low;
    uint32_t bits = high->bits + low->bits;
    if (high->kind == NET_CONSTANT && low->kind == NET_CONSTANT && (bits <= 64 || !high->value))
        return net_constant(low->module, bits, (high->value ? high->value << low->bits : 0) | low->value);
    if (high->kind == NET_SLICE && low->kind == NET_SLICE && high->operands[0] == low->operands[0] &&
        high->value == low->value + low->bits)
        return net_slice(low->operands[0], (uint32_t)low->value, bits);
    return find_or_make(low->module, NET_JOIN, bits, high, low, NULL, 0);
}

Net *net_repeat(Net *net, uint32_t times)
{
    if (times <= 1)
        return times ? net : NULL;
    if (net->bits > 1)
        return net_join(net, net_repeat(net, times - 1));
    if (net->kind == NET_CONSTANT)
        return net->value ? net_ones(net, times) : net_zeros(net, times);
    return find_or_make(net->module, NET_REPEAT, times, net, NULL, NULL, 0);
}

Net *net_extend(Net *net, uint32_t bits, bool is_signed)
{
    if (bits <= net->bits)
        return net_slice(net, 0, bits);
    return net_join(net_repeat(is_signed ? net_top(net, 1) : net_zeros(net, 1), bits - net->bits), net);
}

Net *net_resize(Net *net, uint32_t bits)
{
    return net_extend(net, bits, false);
}

Net *net_not(Net *a)
{
    if (is_small_constant(a))
        return net_like(a, ~a->value);
    return a->kind == NET_NOT ? a->operands[0] : find_or_make(a->module, NET_NOT, a->bits, a, NULL, NULL, 0);
}

Net *net_and(Net *a, Net *b)
{
    if (a->kind == NET_CONSTANT)
        return b->kind == NET_CONSTANT ? net_like(a, a->value & b->value) : net_and(b, a);
    if (net_is(b, 0))
        return b;
    return a == b || is_all_ones(b) ? a : binary(NET_AND, a->bits, a, b);
}

Net *net_or(Net *a, Net *b)
{
    if (a->kind == NET_CONSTANT)
        return b->kind == NET_CONSTANT ? net_like(a, a->value | b->value) : net_or(b, a);
    if (is_all_ones(b))
        return b;
    return a == b || net_is(b, 0) ? a : binary(NET_OR, a->bits, a, b);
}

Net *net_xor(Net *a, Net *b)
{
    if (a->kind == NET_CONSTANT)
        return b->kind == NET_CONSTANT ? net_like(a, a->value ^ b->value) : net_xor(b, a);
    if (is_all_ones(b))
        return net_not(a);
    return net_is(b, 0) ? a : binary(NET_XOR, a->bits, a, b);
}

Net *net_add(Net *a, Net *b)
{
    if (is_small_constant(a) && is_small_constant(b))
        return net_like(a, a->value + b->value);
    return net_is(b, 0) ? a : net_is(a, 0) ? b : binary(NET_ADD, a->bits, a, b);
}

Net *net_subtract(Net *a, Net *b)
{
    if (is_small_constant(a) && is_small_constant(b))
        return net_like(a, a->value - b->value);
    return net_is(b, 0) ? a : binary(NET_SUBTRACT, a->bits, a, b);
}

Net *net_equal(Net *a, Net *b)
{
    if (a->kind == NET_CONSTANT)
        return b->kind == NET_CONSTANT ? net_constant(a->module, 1, a->value == b->value) : net_equal(b, a);
    if (a->bits == 1 && b->kind == NET_CONSTANT)
        return b->value ? a : net_not(a);
    return binary(NET_EQUAL, 1, a, b);
}

Net *net_equals(Net *a, uint64_t value)
{
    return value > bits_mask(a->bits) ? net_zeros(a, 1) : net_equal(a, net_like(a, value));
}

Net *net_less(Net *a, Net *b)
{
    if (a->kind == NET_CONSTANT && b->kind == NET_CONSTANT)
        return net_constant(a->module, 1, a->value < b->value);
    return net_is(b, 0) || is_all_ones(a) || a == b ? net_zeros(a, 1) : binary(NET_LESS, 1, a, b);
}

Net *net_any(Net *a)
{
    if (a->kind == NET_CONSTANT)
        return net_constant(a->module, 1, a->value != 0);
    return a->bits == 1 ? a : find_or_make(a->module, NET_ANY, 1, a, NULL, NULL, 0);
}

Net *net_select(Net *condition, Net *if_set, Net *if_clear)
{
    assert(condition->bits == 1 && if_set->bits == if_clear->bits);
    if (condition->kind == NET_CONSTANT || if_set == if_clear)
        return net_is(condition, 1) ? if_set : if_clear;
    if (if_set->bits == 1 && net_is(if_clear, 0))
        return net_and(condition, if_set);
    return find_or_make(condition->module, NET_SELECT, if_set->bits, if_set, if_clear, condition, 0);
}

Net *net_gate(Net *condition, Net *value)
{
    return net_select(condition, value, net_like(value, 0));
}

Net *net_table(Net *index, NetArray rows)
{
    bool varies = false;
    ARRAY_EACH (row, rows)
        varies |= *row != rows.items[0];
    if (!varies)
        return rows.items[0];
    Net *table = net_create(index->module, NET_TABLE, rows.items[0]->bits);
    table->operands[0] = index;
    table->rows = rows;
    return table;
}

Net *net_rebuild(const Net *net, Net *const operands[3])
{
    static Net *(*const makers[NET_KIND_COUNT])(Net *, Net *) = {
        [NET_JOIN] = net_join, [NET_AND] = net_and,           [NET_OR] = net_or,       [NET_XOR] = net_xor,
        [NET_ADD] = net_add,   [NET_SUBTRACT] = net_subtract, [NET_EQUAL] = net_equal, [NET_LESS] = net_less};
    switch (net->kind) {
    case NET_WIRE:
        return operands[0];
    case NET_SLICE:
        return net_slice(operands[0], (uint32_t)net->value, net->bits);
    case NET_REPEAT:
        return net_repeat(operands[0], net->bits);
    case NET_NOT:
        return net_not(operands[0]);
    case NET_ANY:
        return net_any(operands[0]);
    case NET_SELECT:
        return net_select(operands[2], operands[0], operands[1]);
    default:
        assert(makers[net->kind]);
        return makers[net->kind](operands[0], operands[1]);
    }
}

void cases_add(Cases *cases, Net *condition, Net *value)
{
    if (net_is(condition, 0))
        return;
    ARRAY_EACH (known, *cases)
        if (known->value == value) {
            known->condition = net_or(known->condition, condition);
            return;
        }
    ARRAY_PUSH(condition->module->netlist->arena, *cases, (NetCase){condition, value});
}

static Net *gather(const NetCase *cases, uint32_t count, bool gathers_values)
{
    if (count == 1)
        return gathers_values ? net_gate(cases->condition, cases->value) : cases->condition;
    Net *first = gather(cases, count / 2, gathers_values);
    return net_or(first, gather(cases + count / 2, count - count / 2, gathers_values));
}

Net *cases_any(NetModule *module, Cases cases)
{
    return cases.count ? gather(cases.items, cases.count, false) : net_constant(module, 1, 0);
}

Net *cases_choose(NetModule *module, uint32_t bits, Cases cases)
{
    if (!bits)
        return NULL;
    if (cases.count <= 1)
        return cases.count ? cases.items[0].value : net_constant(module, bits, 0);
    return gather(cases.items, cases.count, true);
}
