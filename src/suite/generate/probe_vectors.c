/* How probes make and show values that are wider than the word. */
#include "machine/vector.h"
#include "suite/generate/probes.h"

typedef struct {
    const UnitOperation *operation;
    SpaceId space;
    uint64_t block_address;
    Terminal holder;
} VectorAccess;

/* An aligned or unaligned access of that size, and a free register for its value. */
static bool find_access(const Emitter *emitter, uint32_t bits, uint32_t flag, VectorAccess *access)
{
    const Machine *machine = emitter->machine;
    *access = (VectorAccess){.holder.index = NO_ID};
    for (FileId id = 0; id < machine->files.count && access->holder.index == NO_ID; id++)
        if (machine->files.items[id].width_bits >= bits && !machine->files.items[id].is_immediate_unit)
            access->holder = register_terminal(id, emitter_free_register(emitter, id));
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implemented, unit->operations) {
            const Operation *operation = &machine->operations.items[implemented->operation];
            if (!access->operation && operation->flags & flag && vector_bits(operation->vector) == bits &&
                probes_data_block(machine, unit->space, &access->block_address)) {
                access->operation = implemented;
                access->space = unit->space;
            }
        }
    return access->operation && access->holder.index != NO_ID;
}

/* The block's first vector is left to `probes_print_vector`. */
void probes_load_vector(Emitter *emitter, uint32_t bits, Input *input)
{
    VectorAccess load;
    if (!find_access(emitter, bits, OPERATION_READS_MEMORY, &load))
        return;
    uint32_t size_maus = bits / 8, count = probes_data_maus(emitter->machine) / size_maus;
    Input address = exact_input(load.block_address +
                                (uint64_t)size_maus * (1 + random_below(&emitter->random, count - 1)));
    EmitterMark start = emitter_mark(emitter);
    if (emitter_trigger(emitter, load.operation, &address, NO_PASSAGE) &&
        emitter_move(emitter, (Input){emitter_await(emitter, load.operation, 1), false}, ANY_BUS, load.holder,
                     ANY_BUS)) {
        ARRAY_PUSH(emitter->arena, emitter->pins, load.holder);
        *input = (Input){load.holder, false};
    } else {
        emitter_rollback(emitter, start);
    }
}

bool probes_print_vector(Emitter *emitter, Terminal source, BusSet first_buses)
{
    uint32_t bits = terminal_width_bits(emitter->machine, source);
    VectorAccess store;
    if (bits <= emitter->machine->word_bits || !find_access(emitter, bits, OPERATION_WRITES_MEMORY, &store))
        return false;
    Input inputs[] = {exact_input(store.block_address), {store.holder, false}};
    return emitter_move(emitter, (Input){source, false}, first_buses, store.holder, ANY_BUS) &&
           emitter_trigger(emitter, store.operation, inputs, NO_PASSAGE) &&
           probes_print_memory(emitter, store.space, store.block_address, bits / 8);
}
