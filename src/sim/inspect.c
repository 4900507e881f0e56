#include "sim/inspect.h"

#include "sim/engine/engine.h"

uint32_t simulator_address(const Simulator *simulator)
{
    const Frame *frame = &simulator->frame;
    if (!simulator->next)
        return frame->fault_block->address + frame->fault_step->offset;
    return simulator->next->kind == BLOCK_END ? NO_ID : simulator->next->address;
}

bool simulator_has_registers(const Simulator *simulator)
{
    return simulator->next || simulator->frame.fault_block->length_limit == 1;
}

uint64_t simulator_read(const Simulator *simulator, Terminal terminal)
{
    return simulator->slots.values.items[layout_slot(&simulator->layout, terminal)];
}

static bool guard_holds(const Simulator *simulator, GuardId guard)
{
    return guard == NO_ID || (simulator->slots.values.items[simulator->layout.guard_terms[guard]] & 1) !=
                                 simulator->machine->guards.items[guard].inverted;
}

static uint64_t bus_value(const Simulator *simulator, const Move *move)
{
    const Bus *bus = &simulator->machine->buses.items[move->bus];
    uint64_t value =
        move->source.kind == TERMINAL_IMMEDIATE
            ? bits_extend(move->source.immediate.bits, bus->immediate_bits, bus->immediate_sign_extends)
            : simulator_read(simulator, move->source);
    return value & bits_mask(bus->width_bits);
}

void simulator_next_cycle(const Simulator *simulator, Cycle *cycle)
{
    cycle->number = simulator->outcome.cycles;
    cycle->address = simulator->next->address;
    cycle->instruction = &simulator->program->instructions.items[cycle->address];
    for (uint32_t i = 0; i < cycle->instruction->moves.count; i++) {
        const Move *move = &cycle->instruction->moves.items[i];
        cycle->runs[i] = guard_holds(simulator, move->guard);
        cycle->values[i] = bus_value(simulator, move);
    }
}

bool simulator_load(const Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                    uint64_t *value)
{
    if (space == NO_ID || !memory_holds(&simulator->memories[space], address, size_maus))
        return false;
    *value = memory_read(&simulator->memories[space], address, size_maus, !simulator->machine->little_endian);
    return true;
}

bool simulator_store(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                     uint64_t value)
{
    if (space == NO_ID || !memory_holds(&simulator->memories[space], address, size_maus))
        return false;
    memory_write(&simulator->memories[space], address, size_maus, !simulator->machine->little_endian, value);
    return true;
}
