/* The top module: the buses and sockets, and the lock. */
#include "rtl/core/parts.h"

/* With no delay slot, an instruction is decoded in the cycle in which it runs. The first slot pays for
 * decoding ahead, the next two for registers on a jump's way, and the fourth for an instruction register. */
static void plan_fetch(Core *core)
{
    const Machine *machine = core->machine;
    uint32_t slots = machine->delay_slots;
    core->fetch_cycles = slots == 0 ? 1 : slots < 4 ? 2 : 3;
    core->jump_cycles = slots + 1 - core->fetch_cycles;
    core->address_bits =
        MAX(MIN(bits_length(machine->spaces.items[machine_code_space(machine)].max_address), 32), 1);
}

/* As in the simulator, the return address is not cut to its port. */
static uint32_t stored_bits(const Core *core, PortId id)
{
    const Machine *machine = core->machine;
    const Port *port = &machine->ports.items[id];
    if (port->file != NO_ID)
        return machine->files.items[port->file].width_bits;
    uint32_t bits = port->width_bits;
    if (id == machine->return_address) {
        bits = MAX(bits, core->address_bits);
        BUSES_EACH (bus, port->input_buses)
            bits = MAX(bits, machine->buses.items[bus].width_bits);
    }
    return bits;
}

static void declare_wires(Parts *parts)
{
    Arena *arena = parts->arena;
    Core *core = parts->core;
    const Machine *machine = parts->machine;
    core->units = ARENA_NEW(arena, NetModule *, machine->units.count);
    core->files = ARENA_NEW(arena, NetModule *, machine->files.count);
    core->buses = ARENA_NEW(arena, Net *, machine->buses.count);
    core->moves = ARENA_NEW(arena, Net *, machine->buses.count);
    parts->ports = ARENA_NEW(arena, PortNets, machine->ports.count);
    parts->bus_sources = ARENA_NEW(arena, Cases, machine->buses.count);
    parts->long_immediates = ARENA_NEW(arena, LongImmediateNets, machine->files.count);
    parts->guard_terms = ARENA_NEW(arena, Net *, machine->guards.count);
    parts->jumps = net_wire(core->top, 1);
    parts->target = net_wire(core->top, core->address_bits);
    for (PortId id = 0; id < machine->ports.count; id++)
        parts->ports[id].value = net_wire(core->top, stored_bits(core, id));
    for (BusId id = 0; id < machine->buses.count; id++) {
        const Bus *bus = &machine->buses.items[id];
        core->buses[id] = net_probe(net_wire(core->top, bus->width_bits), "bus_%s", bus->name);
    }
    for (GuardId id = 0; id < machine->guards.count; id++) {
        const Guard *guard = &machine->guards.items[id];
        parts->guard_terms[id] =
            guard->kind == GUARD_PORT ? net_bit(parts->ports[guard->port].value, 0) : net_wire(core->top, 1);
    }
}

static void connect_sockets(Parts *parts)
{
    const Machine *machine = parts->machine;
    NetModule *top = parts->core->top;
    for (BusId id = 0; id < machine->buses.count; id++) {
        Net *wire = parts->core->buses[id]->operands[0];
        net_drive(wire, cases_choose(top, wire->bits, parts->bus_sources[id]));
    }
    for (PortId id = 0; id < machine->ports.count; id++) {
        PortNets *port = &parts->ports[id];
        port->data = net_name(cases_choose(top, port->value->bits, port->sources), "%s_data",
                              machine_port_name(parts->arena, machine, id));
    }
}

static void drive_lock(Core *core)
{
    Net *waits = net_zeros(core->top->lock, 1);
    ARRAY_EACH (channel, core->channels)
        if (channel->request)
            waits = net_or(waits, net_and(channel->request, net_not(channel->ready)));
    net_drive(core->top->lock, waits);
}

static void build(void *context)
{
    Parts *parts = context;
    const Machine *machine = parts->machine;
    if (machine_code_space(machine) == NO_ID)
        refuse(&parts->refusal, (Place){machine->path, 0},
               "the control unit has no address space; give it one for its instructions");
    plan_fetch(parts->core);
    memories_plan(parts);
    declare_wires(parts);
    fetch_build(parts);
    decoder_build(parts);
    connect_sockets(parts);
    for (FileId id = 0; id < machine->files.count; id++)
        file_build(parts, id);
    for (UnitId id = 0; id < machine->units.count; id++)
        unit_build(parts, id);
    drive_lock(parts->core);
}

const Core *core_build(Arena *arena, const Machine *machine, const CoreOptions *options,
                       Diagnostics *diagnostics)
{
    Core *core = ARENA_NEW(arena, Core, 1);
    *core =
        (Core){.machine = machine,
               .encoding = encoding_default(arena, machine, diagnostics),
               .options = *options,
               .top = module_create_top(arena, "tta_core",
                                        "The core: its buses and sockets, and the parts that they join.\n"
                                        "A request is done at a rising edge of clk at which lock is low.")};
    Parts parts = {.arena = arena, .refusal = {.diagnostics = diagnostics}, .core = core, .machine = machine};
    return core->encoding && refusal_try(&parts.refusal, build, &parts) ? core : NULL;
}
