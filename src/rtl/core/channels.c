/* A unit's ways out of the core, and its state. Both belong to the access stage, so that the effects of one
 * instruction happen together, and those of successive instructions in order, whatever their latencies. */
#include "rtl/core/unit.h"

static const char *const channel_names[CHANNEL_KIND_COUNT] = {[CHANNEL_MEMORY] = "memory",
                                                              [CHANNEL_STDOUT] = "stdout",
                                                              [CHANNEL_STREAM_OUT] = "stream_out",
                                                              [CHANNEL_STREAM_IN] = "stream_in",
                                                              [CHANNEL_LEDS] = "leds",
                                                              [CHANNEL_SLEEP] = "sleep",
                                                              [CHANNEL_STREAM_IN_STATUS] = "stream_in_status",
                                                              [CHANNEL_STREAM_OUT_STATUS] =
                                                                  "stream_out_status",
                                                              [CHANNEL_SWITCHES] = "switches",
                                                              [CHANNEL_BUTTONS] = "buttons"};

static bool has_requests(ChannelKind kind)
{
    return kind < CHANNEL_STREAM_IN_STATUS;
}

Access *access_take(UnitBuilder *builder, ChannelKind kind)
{
    uint32_t lane = has_requests(kind) ? builder->lanes[kind]++ : 0;
    Access *access = NULL;
    ARRAY_EACH (known, builder->accesses)
        if ((*known)->channel.kind == kind && (*known)->lane == lane)
            access = *known;
    if (!access) {
        access = ARENA_NEW(builder->arena, Access, 1);
        *access = (Access){.channel = {.kind = kind,
                                       .unit = builder->id,
                                       .space = kind == CHANNEL_MEMORY ? builder->unit->space : NO_ID},
                           .lane = lane,
                           .name = lane ? arena_format(builder->arena, "%s%u", channel_names[kind], lane + 1)
                                        : channel_names[kind],
                           .is_requested = net_constant(builder->module, 1, 0)};
        ARRAY_PUSH(builder->arena, builder->accesses, access);
    }
    access->is_requested = net_or(access->is_requested, builder->is_current);
    return access;
}

/* A memory answers in the cycle after the request; anything else at once. */
Net *access_read(UnitBuilder *builder, Access *access, uint32_t bits)
{
    const Core *core = builder->parts->core;
    if (access->read_data)
        return access->read_data;
    access->channel.read_data =
        module_top_input(core->top, bits, "%s_%s_read_data", builder->unit->name, access->name);
    Net *real = module_input(builder->module, access->channel.read_data, "%s_read_data", access->name);
    uint32_t stage = core->access_stage + (access->channel.kind == CHANNEL_MEMORY);
    return access->read_data = pipeline_source(builder->pipeline, real, stage, NULL);
}

State *state_take(UnitBuilder *builder, StateKind kind, uint32_t bits, uint64_t first_value)
{
    static const char *const names[STATE_KIND_COUNT] = {"load_address", "load_stride", "store_address",
                                                        "store_stride", "cycles",      "locked_cycles",
                                                        "real_time",    "timer"};
    State *state = &builder->states[kind];
    if (!state->real) {
        state->real = register_reset(net_register(builder->module, bits, "%s", names[kind]), first_value);
        state->value =
            pipeline_source(builder->pipeline, state->real, builder->parts->core->access_stage, NULL);
    }
    return state;
}

static Net *chosen_in_access_stage(UnitBuilder *builder, Cases cases)
{
    if (!cases.count)
        return NULL;
    return pipeline_sink(builder->pipeline, cases_choose(builder->module, cases.items[0].value->bits, cases),
                         builder->parts->core->access_stage);
}

static Net *send_out(UnitBuilder *builder, const Access *access, const char *what, Net *real)
{
    return module_output(builder->parts->core->top,
                         module_output(builder->module, real, "%s_%s", access->name, what), "%s_%s_%s",
                         builder->unit->name, access->name, what);
}

static void finish_access(UnitBuilder *builder, const Access *access)
{
    Core *core = builder->parts->core;
    Channel channel = access->channel;
    builder->module->topic = access->name;
    if (has_requests(channel.kind)) {
        Net *is_requested = access->is_requested;
        channel.request =
            send_out(builder, access, "request", unit_happens(builder, is_requested, core->access_stage));
        channel.ready = module_top_input(core->top, 1, "%s_%s_ready", builder->unit->name, access->name);
        channel.address =
            send_out(builder, access, "address", chosen_in_access_stage(builder, access->address));
        if (access->write_data.count)
            channel.write_mask =
                send_out(builder, access, "write_mask", chosen_in_access_stage(builder, access->write_mask));
        channel.write_data =
            send_out(builder, access, "write_data", chosen_in_access_stage(builder, access->write_data));
    }
    ARRAY_PUSH(builder->arena, core->channels, channel);
}

static void finish_state(UnitBuilder *builder, const State *state)
{
    Net *is_written =
        unit_happens(builder, cases_any(builder->module, state->writes), builder->parts->core->access_stage);
    Net *written = state->writes.count ? chosen_in_access_stage(builder, state->writes) : state->real;
    state->real->ignores_lock = state->otherwise;
    if (state->otherwise)
        register_load(
            state->real, NULL,
            net_select(net_and(is_written, net_not(builder->module->lock)), written, state->otherwise));
    else
        register_load(state->real, is_written, written);
}

void channels_finish(UnitBuilder *builder)
{
    ARRAY_EACH (access, builder->accesses)
        finish_access(builder, *access);
    for (StateKind kind = 0; kind < STATE_KIND_COUNT; kind++)
        if (builder->states[kind].real)
            finish_state(builder, &builder->states[kind]);
}
