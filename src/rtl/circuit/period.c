/* Times each bit by itself. The low bits of a sum are there long before the high ones, so chained adders
 * overlap; and the rows of a multiplier pass their tree untouched where the other rows are zero. */
#include "rtl/circuit/estimate.h"

#include "rtl/circuit/delay.h"

#include <math.h>

/* A flip-flop's delay and set-up time; and what synthesis makes of the delays of circuit/delay.h. */
static const double REGISTER_NS = 0.7, DELAY_SHARE = 1.12;

/* The end of the longest path to a bit. NULL stands for a bit that no timed path reaches. */
typedef struct Arrival {
    double time_ns;
    const NetModule *module; /* of the last gate */
    const struct Arrival *before;
} Arrival;

typedef struct {
    Arena *arena;
    const Arrival ***arrivals; /* by net and bit */
    double outside_ns;
} Timer;

/* The longest path of those offered. */
typedef struct {
    double time_ns;
    const Arrival *through;
} Latest;

static void offer(Latest *latest, const Arrival *arrival, double delay_ns)
{
    if (arrival && (!latest->through || arrival->time_ns + DELAY_SHARE * delay_ns > latest->time_ns))
        *latest = (Latest){arrival->time_ns + DELAY_SHARE * delay_ns, arrival};
}

static void offer_all(const Timer *timer, Latest *latest, const Net *operand, double delay_ns)
{
    for (uint32_t bit = 0; bit < operand->bits; bit++)
        offer(latest, timer->arrivals[operand->id][bit], delay_ns);
}

/* `delays_ns` are those of `net_delay`. */
static Latest time_bit(const Timer *timer, const Net *net, uint32_t bit, const double delays_ns[3])
{
    Latest latest = {0};
    for (uint32_t i = 0; i < 3 && net->operands[i]; i++) {
        const Net *operand = net->operands[i];
        const Arrival *const *from = timer->arrivals[operand->id];
        switch (net->kind) {
        case NET_SLICE:
            offer(&latest, from[net->value + bit], 0);
            break;
        case NET_JOIN: {
            uint32_t first = i ? 0 : net->operands[1]->bits;
            if (bit >= first && bit - first < operand->bits)
                offer(&latest, from[bit - first], 0);
            break;
        }
        case NET_OR:
        case NET_XOR:
            offer(&latest, from[bit], net_bit_is_zero(net->operands[1 - i], bit) ? 0 : delays_ns[i]);
            break;
        case NET_ADD:
        case NET_SUBTRACT:
            for (uint32_t lower = 0; lower <= bit; lower++)
                offer(&latest, from[lower], net_carry_delay(net, bit - lower + 1));
            break;
        default:
            if (operand->bits == net->bits && net->kind != NET_TABLE)
                offer(&latest, from[bit], delays_ns[i]);
            else
                offer_all(timer, &latest, operand, delays_ns[i]);
        }
    }
    return latest;
}

static const Arrival *arrive(const Timer *timer, const Net *net, double time_ns, const Arrival *before)
{
    if (before && before->time_ns == time_ns)
        return before;
    Arrival *arrival = ARENA_NEW(timer->arena, Arrival, 1);
    *arrival = (Arrival){time_ns, net->module, before};
    return arrival;
}

static void time_net(const Timer *timer, const Net *net)
{
    const Arrival *start = NULL, **bits = ARENA_NEW(timer->arena, const Arrival *, net->bits);
    if (net->kind == NET_REGISTER || (net->module->parameters && net->kind == NET_WIRE))
        start = arrive(timer, net, 0, NULL);
    else if (net->kind == NET_INPUT && !net->operands[0] && net->bits > 1 && timer->outside_ns > 0)
        start = arrive(timer, net, fmax(timer->outside_ns - REGISTER_NS / 2, 0), NULL);
    double delays_ns[3] = {0};
    for (uint32_t i = 0; i < 3 && net->operands[i]; i++)
        delays_ns[i] = net_delay(net, i);
    for (uint32_t bit = 0; bit < net->bits; bit++) {
        if (net_bit_is_zero(net, bit))
            continue;
        Latest latest = start ? (Latest){0} : time_bit(timer, net, bit, delays_ns);
        bits[bit] = latest.through ? arrive(timer, net, latest.time_ns, latest.through) : start;
    }
    timer->arrivals[net->id] = bits;
}

static const NetModule *find_slowest_module(const Arrival *end)
{
    const NetModule *slowest = NULL;
    double most_ns = -1;
    for (const Arrival *last = end, *before; last; last = before) {
        for (before = last; before && before->module == last->module;)
            before = before->before;
        double spent_ns = last->time_ns - (before ? before->time_ns : 0);
        if (spent_ns > most_ns) {
            most_ns = spent_ns;
            slowest = last->module;
        }
    }
    return slowest;
}

Period estimate_period(Arena *arena, const Netlist *netlist, NetArray live, double outside_ns)
{
    Timer timer = {arena, ARENA_NEW(arena, const Arrival **, netlist->net_count), outside_ns};
    ARRAY_EACH (net, live)
        time_net(&timer, *net);
    Latest longest = {0};
    ARRAY_EACH (each, live) {
        const Net *net = *each;
        bool is_end = net->kind == NET_REGISTER || (outside_ns > 0 && net->is_port && !net->module->parent);
        /* An enable is the condition of a selection. */
        Net selection = {.kind = NET_SELECT, .bits = net->bits, .operands = {*each, *each}};
        for (uint32_t i = 0; is_end && i < 2 && net->operands[i]; i++)
            offer_all(&timer, &longest, net->operands[i], net_delay(&selection, 2 * i));
    }
    return (Period){REGISTER_NS + longest.time_ns, find_slowest_module(longest.through)};
}
