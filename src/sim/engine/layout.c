#include "sim/engine/engine.h"

static void place_guard(Layout *layout, Slots *slots, const Machine *machine, GuardId id)
{
    const Guard *guard = &machine->guards.items[id];
    if (guard->kind == GUARD_ALWAYS_TRUE || guard->kind == GUARD_ALWAYS_FALSE) {
        layout->guard_terms[id] = guard->kind == GUARD_ALWAYS_TRUE ? SLOT_ONE : SLOT_ZERO;
        return;
    }
    bool is_register = guard->kind == GUARD_REGISTER;
    Slot term =
        is_register ? layout->first_register[guard->file] + guard->index : layout->first_port + guard->port;
    uint32_t latency = machine->guard_latency_cycles +
                       (is_register ? machine->files.items[guard->file].guard_latency_cycles : 0);
    GuardDelay *delay = &layout->delays[term];
    if (latency > 1 && !delay->delay_cycles)
        *delay = (GuardDelay){slots_add(slots, SLOT_STATE, 1, 1), latency - 1};
    layout->guard_terms[id] = latency > 1 ? delay->copy : term;
}

static void place_upper_words(Layout *layout, Slots *slots, Slot state, uint32_t bits)
{
    layout->wide[state] = (WideState){slots->values.count, words_for(bits) - 1};
    for (uint32_t word = 1; word < words_for(bits); word++)
        slots_add(slots, SLOT_STATE, bits_in_word(bits, word), 1);
}

Layout layout_create(Slots *slots, const Machine *machine)
{
    Layout layout = {.first_register = ARENA_NEW(slots->arena, Slot, machine->files.count),
                     .guard_terms = ARENA_NEW(slots->arena, Slot, machine->guards.count)};
    for (FileId id = 0; id < machine->files.count; id++) {
        const RegisterFile *file = &machine->files.items[id];
        layout.first_register[id] = slots_add(slots, SLOT_STATE, file->width_bits, file->size);
    }
    layout.first_port = slots->values.count;
    for (PortId id = 0; id < machine->ports.count; id++) {
        /* `ra` is not cut to its port's width. */
        uint32_t bits = machine->ports.items[id].width_bits;
        if (id == machine->return_address) {
            bits = MAX(bits, 32);
            BUSES_EACH (bus, machine->ports.items[id].input_buses)
                bits = MAX(bits, machine->buses.items[bus].width_bits);
        }
        slots_add(slots, SLOT_STATE, bits, 1);
    }
    layout.loop_turns = slots_add(slots, SLOT_STATE, 32, 1);
    layout.delays = ARENA_NEW(slots->arena, GuardDelay, layout.loop_turns);
    for (GuardId id = 0; id < machine->guards.count; id++)
        place_guard(&layout, slots, machine, id);
    layout.wide = ARENA_NEW(slots->arena, WideState, layout.loop_turns);
    for (FileId id = 0; id < machine->files.count; id++)
        for (uint32_t index = 0; index < machine->files.items[id].size; index++)
            place_upper_words(&layout, slots, layout.first_register[id] + index,
                              machine->files.items[id].width_bits);
    for (PortId id = 0; id < machine->ports.count; id++)
        if (machine->ports.items[id].unit != NO_ID)
            place_upper_words(&layout, slots, layout.first_port + id, machine->ports.items[id].width_bits);
    return layout;
}

uint64_t immediate_word(const Bus *bus, uint64_t bits, uint32_t word)
{
    uint64_t value = bits_extend(bits, bus->immediate_bits, bus->immediate_sign_extends);
    return number_word(value, bus->immediate_sign_extends, word) &
           bits_mask(bits_in_word(bus->width_bits, word));
}

Slot layout_slot(const Layout *layout, Terminal terminal)
{
    return terminal.kind == TERMINAL_REGISTER ? layout->first_register[terminal.file] + terminal.index
                                              : layout->first_port + terminal.port;
}
