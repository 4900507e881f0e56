/* A short look ahead along every path, rather than an analysis of the whole program, which would delay the
 * start. */
#include "sim/engine/liveness.h"

#include "sim/code_map.h"
#include "support/bits.h"

enum { LOOK_AHEAD_INSTRUCTIONS = 40 };

typedef enum { USE_NONE, USE_READS, USE_OVERWRITES } Use;

static bool is_written_with(const Instruction *instruction, PortId port, GuardId guard)
{
    ARRAY_EACH (move, instruction->moves)
        if (move->destination.kind == TERMINAL_PORT && move->destination.port == port &&
            (move->guard == NO_ID || move->guard == guard))
            return true;
    return false;
}

static Use use_by_trigger(const Machine *machine, const Instruction *instruction, const Move *move,
                          PortId port)
{
    const Unit *unit = &machine->units.items[machine->ports.items[move->destination.port].unit];
    const UnitOperation *timing = unit_find_operation(unit, move->destination.operation);
    uint32_t input_count = machine->operations.items[timing->operation].input_count;
    for (uint32_t i = 0; i < timing->operands.count; i++) {
        const Binding *binding = &timing->operands.items[i];
        if (binding->port != port)
            continue;
        if (i < input_count)
            return is_written_with(instruction, port, move->guard) ? USE_NONE : USE_READS;
        if (move->guard == NO_ID && binding->latency_cycles == 1)
            return USE_OVERWRITES;
    }
    return USE_NONE;
}

static Use use_by_instruction(const Machine *machine, const Instruction *instruction, PortId port)
{
    Use use = USE_NONE;
    ARRAY_EACH (move, instruction->moves) {
        const Terminal *destination = &move->destination;
        if (move->source.kind == TERMINAL_PORT && move->source.port == port)
            return USE_READS;
        if (destination->kind != TERMINAL_PORT)
            continue;
        if (destination->operation == OPERATION_HWLOOP)
            return USE_READS;
        /* The last trigger of a unit is the one that counts. */
        if (destination->operation != NO_ID &&
            machine->ports.items[destination->port].unit == machine->ports.items[port].unit)
            if ((use = use_by_trigger(machine, instruction, move, port)) == USE_READS)
                return USE_READS;
    }
    return is_written_with(instruction, port, NO_ID) ? USE_OVERWRITES : use;
}

/* The address that the move itself names, or NO_ID. */
static uint32_t plain_target(const Machine *machine, const Move *trigger)
{
    const Operation *operation = &machine->operations.items[trigger->destination.operation];
    const Unit *unit = &machine->units.items[machine->ports.items[trigger->destination.port].unit];
    PortId port = unit_find_operation(unit, trigger->destination.operation)
                      ->operands.items[operation->input_count - 1]
                      .port;
    const Bus *bus = &machine->buses.items[trigger->bus];
    if (port != trigger->destination.port || trigger->source.kind != TERMINAL_IMMEDIATE ||
        operation->flags & (OPERATION_IS_RELATIVE | OPERATION_ADDS_OFFSET))
        return NO_ID;
    return bits_extend(trigger->source.immediate.bits, bus->immediate_bits, bus->immediate_sign_extends) &
           bits_mask(MIN(bus->width_bits, machine->ports.items[port].width_bits));
}

typedef struct {
    const Program *program;
    PortId port;
    uint32_t budget;
} Search;

static bool is_read_after(Search *search, uint32_t address);

static bool is_read_from(Search *search, uint32_t address)
{
    const Program *program = search->program;
    if (address >= program->instructions.count || search->budget == 0)
        return true;
    search->budget--;
    Use use = use_by_instruction(program->machine, &program->instructions.items[address], search->port);
    return use == USE_NONE ? is_read_after(search, address) : use == USE_READS;
}

static bool is_read_after(Search *search, uint32_t address)
{
    const Machine *machine = search->program->machine;
    if (address < machine->delay_slots)
        return is_read_from(search, address + 1);
    ARRAY_EACH (move, search->program->instructions.items[address - machine->delay_slots].moves)
        if (move_starts(machine, move, OPERATION_IS_BRANCH | OPERATION_IS_CALL) &&
            is_read_from(search, plain_target(machine, move)))
            return true;
    return is_read_from(search, address + 1);
}

bool port_may_be_read(const Program *program, PortId port, uint32_t address)
{
    const Machine *machine = program->machine;
    ARRAY_EACH (guard, machine->guards)
        if (guard->kind == GUARD_PORT && guard->port == port)
            return true;
    if (machine->ports.items[port].triggers && machine->ports.items[port].output_socket == NO_ID)
        return false;
    return address == NO_ID || is_read_after(&(Search){program, port, LOOK_AHEAD_INSTRUCTIONS}, address);
}
