/* A net costs by the bit, for the bits that can be 1 and that something needs: synthesis drops the others. */
#include "rtl/circuit/estimate.h"

typedef enum {
    PRICE_FLIP_FLOP,
    PRICE_GATE,
    PRICE_LOGIC,
    PRICE_XOR,
    PRICE_SELECT,
    PRICE_ADD,
    PRICE_COUNT_UP,
    PRICE_COMPARE,
    PRICE_TEST,
    PRICE_TABLE,
    PRICE_KIND_COUNT
} Price;

/* Of one bit, fitted to the seven machines that docs/cost.md names. A gate is the AND of a tree of AND and
 * OR, and a test is a comparison with a constant. */
static const double prices[PRICE_KIND_COUNT] = {
    [PRICE_FLIP_FLOP] = 4, [PRICE_GATE] = 1.05, [PRICE_LOGIC] = 0.55,   [PRICE_XOR] = 2.35,
    [PRICE_SELECT] = 1.5,  [PRICE_ADD] = 5.1,   [PRICE_COUNT_UP] = 2.5, [PRICE_COMPARE] = 2.6,
    [PRICE_TEST] = 0.35,   [PRICE_TABLE] = 0.25};

static BitMask shifted_left(BitMask mask, uint64_t count)
{
    return count >= BIT_MASK_BITS ? 0 : mask << count;
}

static BitMask needed_of_operand(const Net *net, uint32_t operand, BitMask needed)
{
    BitMask all = needed ? ~(BitMask)0 : 0;
    if (net->bits > BIT_MASK_BITS || net->operands[operand]->bits > BIT_MASK_BITS)
        return ~(BitMask)0;
    switch (net->kind) {
    case NET_SLICE:
        return shifted_left(needed, net->value);
    case NET_JOIN:
        return operand ? needed : needed >> net->operands[1]->bits;
    case NET_ADD:
    case NET_SUBTRACT:
        for (uint32_t distance = 1; distance < BIT_MASK_BITS; distance *= 2)
            needed |= needed >> distance;
        return needed;
    case NET_REPEAT:
    case NET_EQUAL:
    case NET_LESS:
    case NET_ANY:
    case NET_TABLE:
        return all;
    default:
        return net->operands[operand]->bits == net->bits ? needed & ~net->zeros : all;
    }
}

static BitMask *find_needed_bits(Arena *arena, const Netlist *netlist, NetArray live)
{
    BitMask *needed = ARENA_NEW(arena, BitMask, netlist->net_count);
    ARRAY_EACH (net, live) {
        const NetModule *module = (*net)->module;
        if ((*net)->is_port && (!module->parent || module->parameters))
            needed[(*net)->id] = mask_of((*net)->bits);
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t position = live.count; position--;) {
            const Net *net = live.items[position];
            for (uint32_t i = 0; i < 3 && net->operands[i]; i++) {
                const Net *operand = net->operands[i];
                BitMask more = needed_of_operand(net, i, needed[net->id]) & mask_of(operand->bits) &
                               ~needed[operand->id];
                needed[operand->id] |= more;
                has_changed |= more != 0;
            }
        }
    }
    return needed;
}

static double count_bits(const Net *net, BitMask mask)
{
    mask &= mask_of(net->bits);
    return __builtin_popcountll((uint64_t)mask) + __builtin_popcountll((uint64_t)(mask >> 64)) +
           (net->bits > BIT_MASK_BITS ? net->bits - BIT_MASK_BITS : 0);
}

static BitMask varying(const Net *net)
{
    return net->kind == NET_CONSTANT ? 0 : ~net->zeros;
}

static void count_prices(const Net *net, BitMask needed, double counts[PRICE_KIND_COUNT])
{
    const Net *a = net->operands[0], *b = net->operands[1];
    if (!needed || (net->kind != NET_REGISTER && net->kind <= NET_NOT))
        return;
    BitMask either = varying(a) | (b ? varying(b) : 0), both = b ? varying(a) & varying(b) : 0;
    double bits = count_bits(net, needed & ~net->zeros), pairs = count_bits(net, needed & both);
    if (b && (a->kind == NET_CONSTANT || b->kind == NET_CONSTANT))
        pairs = 0;
    switch (net->kind) {
    case NET_REGISTER:
        counts[PRICE_FLIP_FLOP] += bits;
        counts[PRICE_SELECT] += net->ignores_lock && !b ? 0 : bits;
        break;
    case NET_AND:
    case NET_OR:
    case NET_XOR:
        counts[net->kind == NET_XOR ? PRICE_XOR : net->kind == NET_AND ? PRICE_GATE : PRICE_LOGIC] += pairs;
        break;
    case NET_SELECT:
        counts[PRICE_SELECT] += pairs;
        counts[PRICE_GATE] += count_bits(net, needed & either) - pairs;
        break;
    case NET_ADD:
    case NET_SUBTRACT:
        counts[PRICE_ADD] += pairs;
        counts[PRICE_COUNT_UP] += count_bits(net, needed & either) - pairs;
        break;
    case NET_TABLE:
        counts[PRICE_TABLE] += bits * net->rows.count;
        break;
    default:
        counts[both ? PRICE_COMPARE : PRICE_TEST] += count_bits(a, either);
    }
}

double *estimate_areas(Arena *arena, const Netlist *netlist, NetArray live)
{
    const BitMask *needed = find_needed_bits(arena, netlist, live);
    double *areas = ARENA_NEW(arena, double, netlist->net_count);
    ARRAY_EACH (net, live) {
        double counts[PRICE_KIND_COUNT] = {0};
        count_prices(*net, needed[(*net)->id], counts);
        for (Price price = 0; price < PRICE_KIND_COUNT; price++)
            areas[(*net)->id] += counts[price] * prices[price];
    }
    return areas;
}
