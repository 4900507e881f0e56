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

void simulator_write(Simulator *simulator, Terminal terminal, uint64_t value)
{
    Slot slot = layout_slot(&simulator->layout, terminal);
    simulator->slots.values.items[slot] = value & bits_mask(simulator->slots.types.items[slot].bits);
    if (simulator->layout.delays[slot].delay_cycles)
        simulator->slots.values.items[simulator->layout.delays[slot].copy] = value & 1;
}

uint64_t simulator_read_word(const Simulator *simulator, Terminal terminal, uint32_t word)
{
    const Layout *layout = &simulator->layout;
    return simulator->slots.values.items[layout_word(layout, layout_slot(layout, terminal), word)];
}

void simulator_read_words(const Simulator *simulator, Terminal terminal, uint64_t *words)
{
    for (uint32_t word = 0;
         word <= simulator->layout.wide[layout_slot(&simulator->layout, terminal)].upper_count; word++)
        words[word] = simulator_read_word(simulator, terminal, word);
}

static bool guard_holds(const Simulator *simulator, GuardId guard)
{
    return guard == NO_ID || (simulator->slots.values.items[simulator->layout.guard_terms[guard]] & 1) !=
                                 simulator->machine->guards.items[guard].inverted;
}

static uint64_t bus_word(const Simulator *simulator, const Move *move, uint32_t word)
{
    const Bus *bus = &simulator->machine->buses.items[move->bus];
    if (move->source.kind == TERMINAL_IMMEDIATE)
        return immediate_word(bus, move->source.immediate.bits, word);
    return simulator_read_word(simulator, move->source, word) &
           bits_mask(bits_in_word(bus->width_bits, word));
}

void simulator_next_cycle(const Simulator *simulator, Cycle *cycle)
{
    cycle->number = simulator->outcome.cycles;
    cycle->stall_cycles = simulator->outcome.stall_cycles;
    cycle->address = simulator->next->address;
    cycle->instruction = &simulator->program->instructions.items[cycle->address];
    for (uint32_t i = 0; i < cycle->instruction->moves.count; i++) {
        const Move *move = &cycle->instruction->moves.items[i];
        cycle->runs[i] = guard_holds(simulator, move->guard);
        uint64_t *words = simulator->bus_words[move->bus];
        for (uint32_t word = 0; word < words_for(simulator->machine->buses.items[move->bus].width_bits);
             word++)
            words[word] = bus_word(simulator, move, word);
        cycle->values[i] = words;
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
