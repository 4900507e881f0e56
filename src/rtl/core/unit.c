/* A function unit, or the control unit.
 *
 * Its ports are registers, so an operation that is triggered in cycle T starts in T+1, its stage 1. A result
 * of latency L is due on the buses in stage L. One that is ready a stage earlier goes into its port's
 * register. Any other passes that register by, and is caught in it for later reads. */
#include "rtl/core/unit.h"

#include "machine/conflict.h"
#include "machine/vector.h"
#include "rtl/circuit/delay.h"

/* What the buses and sockets take from a result's last stage; and the period of a plain ALU with them, below
 * which more pipeline registers would gain nothing. */
static const double TRANSPORT_NS = 1.1, LEAST_PERIOD_NS = 2.4;

typedef struct {
    Net *load, *data, *held, *value; /* real */
    Net *operand;
} UnitPort;

void unit_refuse(UnitBuilder *builder, const char *reason)
{
    const Machine *machine = builder->parts->machine;
    refuse(&builder->parts->refusal, (Place){machine->path, 0}, "cannot build '%s' of unit '%s': %s",
           machine->operations.items[builder->operation->operation].name, builder->unit->name, reason);
}

uint32_t operations_interval(const UnitOperation *const *operations, uint32_t count)
{
    for (uint32_t distance = 1; count; distance++)
        for (uint32_t pair = 0; pair < count * count; pair++)
            if (!unit_operations_share_resource(operations[pair / count], operations[pair % count], distance))
                return distance;
    return 1;
}

Net *unit_happens(UnitBuilder *builder, Net *condition, uint32_t stage)
{
    Net *holds = pipeline_sink(builder->pipeline, condition, stage);
    return net_and(pipeline_valid(builder->pipeline, stage), holds);
}

void unit_add_result(UnitBuilder *builder, PortId port, uint32_t latency_cycles, bool is_direct, Net *value)
{
    Result *found = NULL;
    ARRAY_EACH (result, builder->results)
        if (result->port == port && result->latency_cycles == latency_cycles &&
            result->is_direct == is_direct)
            found = result;
    if (!found) {
        ARRAY_PUSH(builder->arena, builder->results,
                   (Result){.port = port, .latency_cycles = latency_cycles, .is_direct = is_direct});
        found = &ARRAY_LAST(builder->results);
    }
    cases_add(&found->values, builder->is_current,
              net_resize(value, builder->parts->ports[port].value->bits));
}

static bool perform(Algebra *algebra, OperationId id, const Term *inputs, Term *outputs)
{
    UnitBuilder *builder = (UnitBuilder *)algebra;
    const Machine *machine = builder->parts->machine;
    const Operation *operation = &machine->operations.items[id];
    if (operation_is_control(machine, id))
        unit_refuse(builder, "only the base operations of the control unit can steer the program");
    if (id >= BASE_OPERATION_COUNT && !operation_is_vector(operation))
        user_perform(builder, id, inputs, outputs);
    else if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY))
        memory_perform(builder, id, inputs, outputs);
    else
        device_perform(builder, id, inputs, outputs);
    return true;
}

static void add_operation(UnitBuilder *builder, const UnitOperation *timing, Net *opcode,
                          const UnitPort *ports)
{
    const Machine *machine = builder->parts->machine;
    OperationId id = timing->operation;
    const Operation *operation = &machine->operations.items[id];
    builder->module->topic = operation->name;
    builder->operation = timing;
    builder->is_current = opcode ? net_name(net_equals(opcode, unit_opcode(machine, builder->unit, id)),
                                            "is_%s", operation->name)
                                 : net_constant(builder->module, 1, 1);
    builder->is_vector = operation_is_vector(operation);
    builder->shared_count = 0;
    for (ChannelKind kind = 0; kind < CHANNEL_KIND_COUNT; kind++)
        builder->lanes[kind] = 0;
    if (operation->flags & OPERATION_IS_UNDEFINED) {
        if (!builder->parts->core->options.omits_undefined)
            unit_refuse(builder, "no module defines it; put its .opp file in the current folder or in "
                                 "$TCE_OSAL_PATH, or remove it");
        diagnostics_add(builder->parts->refusal.diagnostics, SEVERITY_WARNING, (Place){machine->path, 0},
                        "no module defines '%s', so unit '%s' is built without it", operation->name,
                        builder->unit->name);
        return;
    }

    Term terms[OPERATION_WORD_LIMIT], *outputs = terms;
    for (uint32_t i = 0; i < operation->input_count; i++) {
        PortId port = timing->operands.items[i].port;
        net_words(port == NO_ID ? net_constant(builder->module, 1, 0)
                                : ports[ids_find(builder->unit->ports, port)].operand,
                  &outputs, operand_words(operation, i));
    }
    if (id < BASE_OPERATION_COUNT && builder->id == machine->control_unit &&
        operation_is_control(machine, id))
        control_perform(builder, terms, outputs);
    else
        meaning_expand(&builder->algebra, builder->arena, machine, id, terms, outputs);
    const Term *results = outputs;
    for (uint32_t i = 0; i < operation->output_count; i++) {
        const Binding *binding = &timing->operands.items[operation->input_count + i];
        Net *value = words_net(builder, &results, operand_words(operation, operation->input_count + i));
        if (binding->port != NO_ID)
            unit_add_result(builder, binding->port, id == OPERATION_APC ? 1 : MAX(binding->latency_cycles, 1),
                            false,
                            value->kind > NET_NOT ? net_name(value, "%s_result", operation->name) : value);
    }
}

/* As `cases_choose`, but the earliest values meet first: they then share their pipeline registers, and the
 * latest has the fewest gates to pass. */
static Net *merge_by_depth(Arena *arena, Cases cases)
{
    if (cases.count == 1)
        return cases.items[0].value;
    Net **nets = ARENA_NEW(arena, Net *, cases.count);
    for (uint32_t i = 0; i < cases.count; i++)
        nets[i] = net_gate(cases.items[i].condition, cases.items[i].value);
    for (uint32_t count = cases.count; count > 1; count--) {
        for (uint32_t end = count; end > count - 2; end--)
            for (uint32_t i = 0; i + 1 < end; i++)
                if (net_depth(nets[i]) < net_depth(nets[end - 1])) {
                    Net *shallower = nets[i];
                    nets[i] = nets[end - 1];
                    nets[end - 1] = shallower;
                }
        nets[count - 2] = net_or(nets[count - 1], nets[count - 2]);
    }
    return nets[0];
}

static uint32_t writer_count(const UnitBuilder *builder, const Result *result)
{
    uint32_t count = 0;
    ARRAY_EACH (timing, builder->unit->operations) {
        uint32_t operand = unit_operation_find_operand(timing, result->port);
        count += operand != NO_ID && timing->operation != OPERATION_APC &&
                 operand >= builder->parts->machine->operations.items[timing->operation].input_count &&
                 timing->operands.items[operand].latency_cycles == result->latency_cycles;
    }
    return count;
}

static void require_results(UnitBuilder *builder)
{
    ARRAY_EACH (result, builder->results) {
        const char *name = builder->module->topic = builder->parts->machine->ports.items[result->port].name;
        uint32_t stage = result->is_direct ? 0 : result->latency_cycles;
        result->value = merge_by_depth(builder->arena, result->values);
        if (result->values.count > 1)
            net_name(result->value, "%s_result", name);
        result->is_written = writer_count(builder, result) == builder->unit->operations.count
                                 ? net_constant(builder->module, 1, 1)
                                 : cases_any(builder->module, result->values);
        pipeline_require(builder->pipeline, result->value, stage, result->is_direct ? 0 : TRANSPORT_NS);
        pipeline_require(builder->pipeline, result->is_written, stage, 0);
    }
}

/* A port that moves write too takes no result early, which would overwrite an operand. */
static void finish_port(UnitBuilder *builder, PortId id, const UnitPort *port)
{
    NetModule *module = builder->module;
    Pipeline *pipeline = builder->pipeline;
    const Port *described = &builder->parts->machine->ports.items[id];
    Cases early = {0}, late = {0};
    ARRAY_EACH (result, builder->results) {
        if (result->port != id)
            continue;
        uint32_t stage = result->latency_cycles;
        bool is_early = result->is_direct || (stage > 1 && net_is(port->load, 0) &&
                                              pipeline_stage(pipeline, result->value) < stage &&
                                              pipeline_stage(pipeline, result->is_written) < stage);
        stage -= is_early;
        Net *lands =
            net_and(pipeline_valid(pipeline, stage), pipeline_at(pipeline, result->is_written, stage));
        cases_add(is_early ? &early : &late, lands, pipeline_at(pipeline, result->value, stage));
    }
    module->topic = described->name;
    uint32_t bits = port->held->bits;
    Net *lands = cases_any(module, late), *landed = cases_choose(module, bits, late),
        *enters = cases_any(module, early);
    bool only_passes = !early.count && net_is(port->load, 0);
    bool is_kept = !only_passes || (late.count && !described->no_register);
    net_drive(port->value, is_kept ? net_select(lands, landed, port->held) : landed);
    Net *moved = late.count ? net_select(port->load, port->data, port->value) : port->data;
    if (!late.count && net_is(port->load, 0))
        moved = cases_choose(module, bits, early);
    register_load(port->held, late.count ? NULL : net_or(enters, port->load),
                  net_select(enters, cases_choose(module, bits, early), moved));
    /* While the core is locked, the value stays, so catching it again does no harm. */
    port->held->ignores_lock = only_passes;
    net_drive(builder->parts->ports[id].value,
              module_output(module, port->value, "%s_value", described->name));
}

static UnitPort *open_ports(UnitBuilder *builder)
{
    NetModule *module = builder->module;
    const Unit *unit = builder->unit;
    UnitPort *ports = ARENA_NEW(builder->arena, UnitPort, unit->ports.count);
    Net *start = net_constant(module, 1, 0);
    for (uint32_t i = 0; i < unit->ports.count; i++) {
        const PortNets *outer = &builder->parts->ports[unit->ports.items[i]];
        const char *name = builder->parts->machine->ports.items[unit->ports.items[i]].name;
        ports[i].load = module_input(module, outer->load, "%s_load", name);
        ports[i].data = module_input(module, outer->data, "%s_data", name);
        ports[i].held = net_register(module, outer->value->bits, "%s_held", name);
        ports[i].value = net_wire(module, outer->value->bits);
        if (unit->ports.items[i] == unit->trigger)
            start = ports[i].load;
    }
    const UnitOperation **operations =
        ARENA_NEW(builder->arena, const UnitOperation *, unit->operations.count);
    for (uint32_t i = 0; i < unit->operations.count; i++)
        operations[i] = &unit->operations.items[i];
    builder->pipeline = pipeline_create(start, operations_interval(operations, unit->operations.count));
    for (UnitPort *port = ports; port < ports + unit->ports.count; port++) {
        Net *now = port->load == start ? port->data : net_select(port->load, port->data, port->value);
        port->operand = pipeline_source(builder->pipeline, now, 0, net_is(port->load, 0) ? NULL : port->held);
    }
    return ports;
}

static Net *open_opcode(UnitBuilder *builder)
{
    const Unit *unit = builder->unit;
    if (unit->operations.count < 2)
        return NULL;
    Net *outer = builder->parts->ports[unit->trigger].index;
    Net *opcode = outer ? module_input(builder->module, outer, "opcode")
                        : net_constant(builder->module, bits_length(unit->operations.count - 1), 0);
    return pipeline_source(builder->pipeline, opcode, 0, NULL);
}

static const char *describe(Arena *arena, const Machine *machine, const Unit *unit)
{
    Text text = {.arena = arena};
    text_format(&text,
                "The unit %s. A name that ends in _sN is a register of stage N, N cycles after the trigger.",
                unit->name);
    ARRAY_EACH (timing, unit->operations) {
        text_format(&text, "\n  opcode %2u: %s", unit_opcode(machine, unit, timing->operation),
                    machine->operations.items[timing->operation].name);
        if (machine->operations.items[timing->operation].output_count)
            text_format(&text, ", latency %u", ARRAY_LAST(timing->operands).latency_cycles);
    }
    return text.bytes;
}

void unit_build(Parts *parts, UnitId id)
{
    const Machine *machine = parts->machine;
    const Unit *unit = &machine->units.items[id];
    NetModule *module = parts->core->units[id] =
        module_create_child(parts->core->top, "fu", unit->name, describe(parts->arena, machine, unit));
    UnitBuilder builder = {
        .algebra = {.apply = datapath_apply, .perform = perform, .join = datapath_join, .prefers_dags = true},
        .parts = parts,
        .arena = parts->arena,
        .id = id,
        .unit = unit,
        .module = module};
    const UnitPort *ports = open_ports(&builder);
    Net *opcode = open_opcode(&builder);
    if (id == machine->control_unit)
        builder.program_counter = module_input(module, parts->program_counter, "next_address");
    ARRAY_EACH (timing, unit->operations)
        add_operation(&builder, timing, opcode, ports);
    datapath_finish(&builder);
    channels_finish(&builder);
    user_finish(&builder);
    if (id == machine->control_unit)
        control_finish(&builder);
    require_results(&builder);
    if (!pipeline_plan(builder.pipeline, LEAST_PERIOD_NS))
        refuse(
            &parts->refusal, (Place){machine->path, 0},
            "cannot build unit '%s': one of its operations sends out what it loads, but all requests of an "
            "operation leave together; split it into two operations",
            unit->name);
    for (uint32_t i = 0; i < unit->ports.count; i++)
        finish_port(&builder, unit->ports.items[i], &ports[i]);
}
