/* Probes of operations: those that compute, that reach memory, and that change the flow of control. */
#include "suite/generate/probes.h"

#include "machine/vector.h"
#include "support/bits.h"

enum { DATA_MAUS = 64, DATA_VECTORS = 8, TARGET_TRIES = 4, LOOP_ITERATIONS = 3 };

uint32_t probes_data_maus(const Machine *machine)
{
    uint32_t maus = DATA_MAUS;
    ARRAY_EACH (operation, machine->operations)
        maus = MAX(maus, operation_is_vector(operation) ? DATA_VECTORS * operation->access_maus : 0);
    return maus;
}

bool probes_data_block(const Machine *machine, SpaceId id, uint64_t *address)
{
    if (id == NO_ID || id == machine_code_space(machine))
        return false;
    const AddressSpace *space = &machine->spaces.items[id];
    *address = bits_align_up(space->min_address, probes_data_maus(machine));
    return *address + probes_data_maus(machine) - 1 <= space->max_address;
}

void probes_add_data(Arena *arena, Random *random, Program *program)
{
    const Machine *machine = program->machine;
    for (SpaceId space = 0; space < machine->spaces.count; space++) {
        DataSection section = {.space = space, .size_maus = probes_data_maus(machine)};
        if (!probes_data_block(machine, space, &section.address))
            continue;
        section.bytes = ARENA_NEW(arena, uint8_t,
                                  probes_data_maus(machine) * space_mau_bytes(&machine->spaces.items[space]));
        for (uint32_t offset = 0; offset < section.size_maus; offset++)
            section_write(machine, &section, offset, 1, random_next(random), false);
        ARRAY_PUSH(arena, program->data, section);
    }
}

/* From 1 to 256, where every floating-point unit is meant to agree. */
static uint64_t ordinary_float(uint64_t drawn, uint32_t width_bits)
{
    uint32_t fraction_bits = width_bits == 16 ? 10 : width_bits == 32 ? 23 : 52;
    uint64_t exponent = bits_mask(width_bits - fraction_bits - 2) + (drawn >> 61);
    return exponent << fraction_bits | (drawn & bits_mask(fraction_bits));
}

/* Odd rounds draw small numbers, so that quotients are not all 0 or 1. Round 2 draws equal ones. */
void probe_draw_inputs(Emitter *emitter, const Probe *probe, Input *inputs)
{
    const Operation *operation = &emitter->machine->operations.items[probe->operation->operation];
    for (uint32_t operand = 0; operand < operation->input_count; operand++) {
        OperandKind kind = operation->operands[operand];
        inputs[operand] = emitter_random_input(emitter);
        uint64_t *bits = &inputs[operand].source.immediate.bits;
        if (probe->round == 2 && operand == 1 && kind.width_bits == operation->operands[0].width_bits)
            inputs[1] = inputs[0];
        else if (kind.type == OPERAND_TYPE_FLOAT)
            *bits = ordinary_float(*bits, kind.width_bits);
        else if (kind.width_bits < 8)
            *bits &= bits_mask(kind.width_bits);
        else if (probe->round % 2 && operand)
            *bits = 1 + *bits % 100;
    }
}

static bool set_address(const Operation *operation, uint64_t address, Input *inputs)
{
    if (operation->flags & OPERATION_ADDS_OFFSET) {
        inputs[0] = exact_input(address - address % 16);
        inputs[1] = exact_input(address % 16);
        return true;
    }
    bool has_address = false;
    for (uint32_t operand = 0; operand < operation->input_count; operand++)
        if (operation->operands[operand].type == OPERAND_TYPE_ADDRESS) {
            inputs[operand] = exact_input(address);
            has_address = true;
        }
    return has_address;
}

bool probes_print_memory(Emitter *emitter, SpaceId space, uint64_t address, uint32_t size_maus)
{
    const Machine *machine = emitter->machine;
    const UnitOperation *widest = NULL;
    uint32_t maus = 0;
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (load, unit->operations) {
            const Operation *operation = &machine->operations.items[load->operation];
            if (unit->space == space && operation->access_maus > maus && operation->input_count == 1 &&
                operation->output_count == 1 && !operation->operands[1].lanes &&
                !(operation->flags & OPERATION_HAS_SIDE_EFFECTS)) {
                widest = load;
                maus = operation->access_maus;
            }
        }
    if (!widest)
        return false;
    for (uint64_t at = address - address % maus; at < address + size_maus; at += maus) {
        Input input = exact_input(at);
        if (!emitter_trigger(emitter, widest, &input, NO_PASSAGE) ||
            !emitter_print(emitter, emitter_await(emitter, widest, 1), ANY_BUS))
            return false;
    }
    return true;
}

static bool print_result(Emitter *emitter, const Operation *operation, const Probe *probe)
{
    uint32_t operand = operation->input_count + probe->round % operation->output_count;
    BusSet buses = ANY_BUS;
    if (probe->direction == SOCKET_OUTPUT) {
        operand = unit_operation_find_operand(probe->operation, probe->passage.port);
        buses = buses_only(probe->passage.bus);
    }
    return emitter_print(emitter, emitter_await(emitter, probe->operation, operand), buses);
}

bool probe_operation(Emitter *emitter, const Probe *probe)
{
    const Machine *machine = emitter->machine;
    const Operation *operation = &machine->operations.items[probe->operation->operation];
    SpaceId space = machine->units.items[probe->unit].space;
    Input inputs[OPERATION_OPERAND_LIMIT];
    probe_draw_inputs(emitter, probe, inputs);
    for (uint32_t operand = 0; probe->passage.port == NO_ID && operand < operation->input_count; operand++)
        if (operation->operands[operand].width_bits > machine->word_bits)
            probes_load_vector(emitter, operation->operands[operand].width_bits, &inputs[operand]);
    uint64_t address = 0;
    if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY)) {
        if (!probes_data_block(machine, space, &address) ||
            operation->access_maus > probes_data_maus(machine))
            return false;
        if (operation->access_maus)
            address += operation->access_maus *
                       random_below(&emitter->random, probes_data_maus(machine) / operation->access_maus);
        if (vector_is_unaligned(operation->vector) && address % probes_data_maus(machine))
            address -= random_below(&emitter->random, operation->access_maus);
        if (!set_address(operation, address, inputs))
            return false;
    }
    return emitter_trigger(emitter, probe->operation, inputs,
                           probe->direction == SOCKET_INPUT ? probe->passage : NO_PASSAGE) &&
           (operation->output_count == 0 || print_result(emitter, operation, probe)) &&
           (!(operation->flags & OPERATION_WRITES_MEMORY) ||
            probes_print_memory(emitter, space, address, MAX(operation->access_maus, 1)));
}

/* A byte is printed after the delay slots. A jump passes over that code, and a hardware loop repeats it.
 * Sets `target` to the one that would have been right. */
static bool emit_transfer(Emitter *emitter, const Probe *probe, uint64_t *target)
{
    const Machine *machine = emitter->machine;
    const Operation *operation = &machine->operations.items[probe->operation->operation];
    bool is_loop = probe->operation->operation == OPERATION_HWLOOP;
    Input inputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t operand = 0; operand + 1 < operation->input_count; operand++)
        inputs[operand] =
            exact_input(is_loop                                    ? LOOP_ITERATIONS
                        : operation->flags & OPERATION_ADDS_OFFSET ? 0
                                                                   : probe->round >> operand & 1);
    inputs[operation->input_count - 1] = exact_input(*target);
    if (!emitter_trigger(emitter, probe->operation, inputs, probe->passage))
        return false;
    uint32_t trigger = emitter->code.count - 1, body = trigger + 1 + machine->delay_slots;
    emitter_wait(emitter, body);
    if (!emitter_print_byte(emitter, emitter_random_input(emitter), ANY_BUS))
        return false;
    emitter_wait(emitter, emitter->quiet_address);
    *target = emitter->code.count - (is_loop ? body : operation->flags & OPERATION_IS_RELATIVE ? trigger : 0);
    emitter_wait(emitter, emitter->code.count + 1);
    return !(operation->flags & OPERATION_IS_CALL) || machine->return_address == NO_ID ||
           emitter_print(emitter, port_terminal(machine->return_address, NO_ID), ANY_BUS);
}

/* The target decides how long the code before it is, so this seeks a fixed point. */
bool probe_transfer(Emitter *emitter, const Probe *probe)
{
    EmitterMark start = emitter_mark(emitter);
    Random random = emitter->random;
    uint64_t target = 1;
    for (uint32_t try = 0; try < TARGET_TRIES; try++) {
        uint64_t assumed = target;
        emitter_rollback(emitter, start);
        emitter->random = random;
        if (!emit_transfer(emitter, probe, &target))
            return false;
        if (target == assumed)
            return true;
    }
    return false;
}
