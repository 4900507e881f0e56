/* The base operations for output, streams, time and switches, as sim/engine/host_device.c has them. */
#include "rtl/core/unit.h"

/* A time is a count of microseconds, with the cycles since the last whole one on its right. */
enum { CLOCK_MEGAHERTZ = 100, TICK_BITS = 7, TIME_BITS = 32 + TICK_BITS };

static void send(UnitBuilder *builder, ChannelKind kind, Net *value, uint32_t bits)
{
    cases_add(&access_take(builder, kind)->write_data, builder->is_current, net_resize(value, bits));
}

static Net *receive(UnitBuilder *builder, ChannelKind kind, uint32_t bits)
{
    Access *access = access_take(builder, kind);
    if (access->lane)
        unit_refuse(builder, "a stream gives one byte a cycle; read it in two operations");
    return access_read(builder, access, bits);
}

/* From reset until the first instruction is in the access stage. */
static uint64_t start_cycles(const UnitBuilder *builder)
{
    return builder->parts->core->fetch_cycles + builder->parts->core->access_stage;
}

static Net *count_cycles(UnitBuilder *builder, bool counts_locked)
{
    State *state = state_take(builder, counts_locked ? STATE_LOCKED_CYCLES : STATE_CYCLES, 64,
                              counts_locked ? 0 : -start_cycles(builder));
    Net *counts = counts_locked ? builder->module->lock : net_not(builder->module->lock);
    state->otherwise = net_select(counts, net_add(state->real, net_like(state->real, 1)), state->real);
    return state->value;
}

/* The carry between the two parts of a time comes from skipping the ticks that there are not. */
static Net *stepped_time(Net *time, bool counts_up)
{
    Net *wraps = net_equals(net_resize(time, TICK_BITS), counts_up ? CLOCK_MEGAHERTZ - 1 : 0);
    Net *step = net_select(wraps, net_like(time, (1 << TICK_BITS) - CLOCK_MEGAHERTZ + 1), net_like(time, 1));
    return (counts_up ? net_add : net_subtract)(time, step);
}

static Net *read_clock(UnitBuilder *builder, Net *keeps_running)
{
    uint64_t before_start = (uint64_t)UINT32_MAX << TICK_BITS | (CLOCK_MEGAHERTZ - start_cycles(builder));
    State *state = state_take(builder, STATE_CLOCK, TIME_BITS, before_start);
    state->otherwise = stepped_time(state->real, true);
    cases_add(&state->writes, net_and(builder->is_current, net_not(keeps_running)), net_like(state->real, 1));
    return net_gate(keeps_running, net_top(state->value, 32));
}

static Net *read_timer(UnitBuilder *builder, Net *reload)
{
    State *state = state_take(builder, STATE_TIMER, TIME_BITS, 0);
    state->otherwise = net_gate(net_any(state->real), stepped_time(state->real, false));
    cases_add(&state->writes, net_and(builder->is_current, net_any(reload)),
              stepped_time(net_join(reload, net_zeros(reload, TICK_BITS)), false));
    return net_top(state->value, 32);
}

static void set_implicit_address(UnitBuilder *builder, StateKind address, StateKind stride,
                                 const Term *inputs)
{
    for (int i = 0; i < 2; i++)
        cases_add(&state_take(builder, i ? stride : address, IMPLICIT_ADDRESS_BITS, 0)->writes,
                  builder->is_current, net_resize(term_net(builder, inputs[i]), IMPLICIT_ADDRESS_BITS));
}

static Net *one_of(Net *bits, Net *number)
{
    return net_bit(circuit_shift_right(bits, net_resize(number, 5), net_zeros(bits, 1)), 0);
}

/* Returns the result, if there is one. */
static Net *use_device(UnitBuilder *builder, OperationId id, const Term *inputs)
{
    Net *a = net_resize(term_net(builder, inputs[0]), 32);
    switch (id) {
    case OPERATION_STDOUT:
    case OPERATION_STREAM_OUT:
        send(builder, id == OPERATION_STDOUT ? CHANNEL_STDOUT : CHANNEL_STREAM_OUT, a, 8);
        return NULL;
    case OPERATION_LEDS:
        send(builder, CHANNEL_LEDS, a, 32);
        return NULL;
    case OPERATION_SLEEP:
        access_take(builder, CHANNEL_SLEEP);
        return NULL;
    case OPERATION_STREAM_IN:
        return net_extend(receive(builder, CHANNEL_STREAM_IN, 8), 32, true);
    case OPERATION_STREAM_IN_STATUS:
        return receive(builder, CHANNEL_STREAM_IN_STATUS, 1);
    case OPERATION_STREAM_OUT_STATUS:
        return receive(builder, CHANNEL_STREAM_OUT_STATUS, 1);
    case OPERATION_READ_SWITCH_STATE:
    case OPERATION_READ_BUTTON_STATE:
        return one_of(
            receive(builder, id == OPERATION_READ_SWITCH_STATE ? CHANNEL_SWITCHES : CHANNEL_BUTTONS, 32), a);
    case OPERATION_READ_SWITCH_STATE_ALL:
    case OPERATION_READ_BUTTON_STATE_ALL:
        return receive(builder, id == OPERATION_READ_SWITCH_STATE_ALL ? CHANNEL_SWITCHES : CHANNEL_BUTTONS,
                       32);
    case OPERATION_ECC:
    case OPERATION_LCC:
        return count_cycles(builder, id == OPERATION_LCC);
    case OPERATION_RTC:
        return read_clock(builder, net_any(a));
    case OPERATION_RTIMER:
        return read_timer(builder, a);
    case OPERATION_ILD_INIT:
        set_implicit_address(builder, STATE_LOAD_ADDRESS, STATE_LOAD_STRIDE, inputs);
        return NULL;
    case OPERATION_IST_INIT:
        set_implicit_address(builder, STATE_STORE_ADDRESS, STATE_STORE_STRIDE, inputs);
        return NULL;
    case OPERATION_STDOUT_RISCV:
        return net_zeros(a, 1);
    default:
        unit_refuse(builder, "there is no hardware for it; remove it from the unit");
    }
}

void device_perform(UnitBuilder *builder, OperationId id, const Term *inputs, Term *outputs)
{
    Net *result = use_device(builder, id, inputs);
    if (result)
        outputs[0] = net_term(result);
}
