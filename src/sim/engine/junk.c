/* What hardware holds where nothing has been written. */
#include "sim/engine/engine.h"
#include "support/random.h"

static void fill_slots(Simulator *simulator, Slot first, uint32_t count, Random *random)
{
    uint64_t *values = simulator->slots.values.items;
    for (Slot slot = first; slot < first + count; slot++) {
        for (uint32_t word = 0; word <= simulator->layout.wide[slot].upper_count; word++) {
            Slot part = layout_word(&simulator->layout, slot, word);
            values[part] = random_next(random) & bits_mask(simulator->slots.types.items[part].bits);
        }
        if (simulator->layout.delays[slot].delay_cycles)
            values[simulator->layout.delays[slot].copy] = values[slot] & 1;
    }
}

static bool fill_memory(Simulator *simulator, SpaceId space, Random *random, Diagnostics *diagnostics)
{
    Memory *memory = &simulator->memories[space];
    if (!memory_fill_with_junk(memory, random, diagnostics))
        return false;
    uint64_t first = UINT64_MAX, end = 0;
    ARRAY_EACH (section, simulator->program->data)
        if (section->space == space && section->size_maus) {
            first = MIN(first, section->address);
            end = MAX(end, section->address + section->size_maus);
        }
    if (first < end)
        memory_clear(memory, first, end - first);
    return true;
}

bool junk_fill(Simulator *simulator, Diagnostics *diagnostics)
{
    const Machine *machine = simulator->machine;
    Random random = {simulator->options.junk_seed};
    for (FileId id = 0; id < machine->files.count; id++) {
        const RegisterFile *file = &machine->files.items[id];
        fill_slots(simulator, simulator->layout.first_register[id] + file->has_zero_register,
                   file->size - file->has_zero_register, &random);
    }
    /* A program may end by a return from its first procedure, which nothing called. */
    for (PortId id = 0; id < machine->ports.count; id++)
        if (id != machine->return_address)
            fill_slots(simulator, simulator->layout.first_port + id, 1, &random);
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        if (simulator->memories[id].cells && !fill_memory(simulator, id, &random, diagnostics))
            return false;
    return true;
}
