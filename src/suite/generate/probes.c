/* Which probes a machine gets. */
#include "suite/generate/probes.h"

#include "machine/words.h"
#include "support/bits.h"

static bool is_transfer(const Machine *machine, OperationId id)
{
    return id == OPERATION_HWLOOP ||
           machine->operations.items[id].flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL);
}

/* Clocks, streams and the like give results that the hardware need not repeat. */
static bool can_probe(const Machine *machine, const UnitOperation *implementation)
{
    OperationId id = implementation->operation;
    const Operation *operation = &machine->operations.items[id];
    bool is_outside =
        id < BASE_OPERATION_COUNT && operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED);
    return !(operation->flags & OPERATION_IS_UNDEFINED) && operation->input_count &&
           (!is_outside || id == OPERATION_STDOUT || id == OPERATION_APC || is_transfer(machine, id));
}

static Probe operation_probe(const Machine *machine, UnitId unit, const UnitOperation *operation,
                             uint32_t round)
{
    return (Probe){.emit = is_transfer(machine, operation->operation) ? probe_transfer : probe_operation,
                   .passage = NO_PASSAGE,
                   .operation = operation,
                   .unit = unit,
                   .round = round};
}

const UnitOperation *probe_operation_on(const Machine *machine, PortId port, bool is_pure)
{
    ARRAY_EACH (operation, machine->units.items[machine->ports.items[port].unit].operations)
        if (can_probe(machine, operation) && unit_operation_find_operand(operation, port) != NO_ID &&
            !(is_pure && machine->operations.items[operation->operation].flags))
            return operation;
    return NULL;
}

static void list_connections(Arena *arena, const Machine *machine, PortId id, SocketDirection direction,
                             ProbeArray *probes)
{
    const Port *port = &machine->ports.items[id];
    Probe probe = {.emit = probe_register, .place = port_terminal(id, NO_ID)};
    if (port->file != NO_ID) {
        probe.place = register_terminal(port->file, machine->files.items[port->file].size - 1);
    } else if (!port->is_special) {
        const UnitOperation *operation = probe_operation_on(machine, id, false);
        if (!operation)
            return;
        probe = operation_probe(machine, port->unit, operation, 0);
    }
    probe.direction = direction;
    BUSES_EACH (bus, direction == SOCKET_INPUT ? port->input_buses : port->output_buses) {
        probe.passage = (Passage){id, bus};
        ARRAY_PUSH(arena, *probes, probe);
    }
}

static void list_guards(Arena *arena, const Machine *machine, GuardId id, ProbeArray *probes)
{
    const Guard *guard = &machine->guards.items[id];
    Probe probe = {.emit = probe_guard,
                   .guard = id,
                   .operation =
                       guard->kind == GUARD_PORT ? probe_operation_on(machine, guard->port, true) : NULL};
    uint32_t rounds = guard->kind == GUARD_REGISTER ? 2 : probe.operation ? OPERATION_ROUNDS : 0;
    BUSES_EACH (bus, guard->buses)
        for (probe.round = 0; probe.round < rounds; probe.round++) {
            probe.passage = (Passage){NO_ID, bus};
            ARRAY_PUSH(arena, *probes, probe);
        }
}

ProbeArray probes_list(Arena *arena, const Machine *machine)
{
    ProbeArray probes = {0};
    for (FileId file = 0; file < machine->files.count; file++)
        for (uint32_t index = 0; index < machine->files.items[file].size; index++)
            ARRAY_PUSH(arena, probes,
                       (Probe){.emit = probe_register,
                               .passage = NO_PASSAGE,
                               .place = register_terminal(file, index)});
    for (UnitId unit = 0; unit < machine->units.count; unit++)
        ARRAY_EACH (operation, machine->units.items[unit].operations) {
            const Operation *definition = &machine->operations.items[operation->operation];
            /* The lanes of a wide operation are as good as rounds. */
            uint32_t rounds =
                MAX(operation_is_wide(definition) ? 1 : OPERATION_ROUNDS, definition->output_count);
            for (uint32_t round = 0; round < rounds && can_probe(machine, operation); round++)
                ARRAY_PUSH(arena, probes, operation_probe(machine, unit, operation, round));
        }
    for (PortId port = 0; port < machine->ports.count; port++) {
        list_connections(arena, machine, port, SOCKET_INPUT, &probes);
        list_connections(arena, machine, port, SOCKET_OUTPUT, &probes);
    }
    for (GuardId guard = 0; guard < machine->guards.count; guard++)
        list_guards(arena, machine, guard, &probes);
    return probes;
}
