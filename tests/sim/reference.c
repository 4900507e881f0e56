#include "reference.h"

#include "machine/evaluate.h"
#include "support/bits.h"

#include <string.h>

typedef struct {
    uint64_t address, value;
    uint32_t size;
    bool is_big_endian;
} Store;

typedef struct {
    ARRAY(Store) stores;
    bool takes_jump;
} Cycle;

static const AddressSpace *data_space(const Machine *machine)
{
    return &machine->spaces.items[machine_data_space(machine, 0)];
}

/* A bit for each port and resource that the operation holds, so many cycles after its trigger. */
static uint64_t held_at(const Unit *unit, const UnitOperation *timing, uint64_t age)
{
    uint64_t held = 0;
    ARRAY_EACH (use, timing->resources)
        held |= (uint64_t)(age - use->start_cycle < use->cycles) << (32 + use->resource);
    ARRAY_EACH (binding, timing->operands)
        if (age - binding->start_cycle < binding->cycles)
            held |= UINT64_C(1) << ids_find(unit->ports, binding->port);
    return held;
}

static uint32_t pipeline_length(const Unit *unit, const UnitOperation *timing)
{
    uint32_t length = REFERENCE_HORIZON_CYCLES;
    while (length && !held_at(unit, timing, length - 1))
        length--;
    return length;
}

static bool is_checked(const Unit *unit)
{
    ARRAY_EACH (timing, unit->operations)
        if (pipeline_length(unit, timing) != pipeline_length(unit, unit->operations.items))
            return true;
    return unit->resources.count;
}

Reference reference_create(Arena *arena, const Program *program)
{
    const Machine *machine = program->machine;
    Reference reference = {.arena = arena,
                           .program = program,
                           .output = {.arena = arena},
                           .registers = ARENA_NEW(arena, uint64_t *, machine->files.count),
                           .ports = ARENA_NEW(arena, uint64_t, machine->ports.count),
                           .memory = ARENA_NEW(arena, uint8_t, data_space(machine)->max_address + 1),
                           .move_counts = ARENA_NEW(arena, uint64_t *, program->instructions.count),
                           .taken_counts = ARENA_NEW(arena, uint64_t, program->instructions.count),
                           .checks_unit = ARENA_NEW(arena, bool, machine->units.count)};
    for (FileId id = 0; id < machine->files.count; id++)
        reference.registers[id] = ARENA_NEW(arena, uint64_t, machine->files.items[id].size);
    for (UnitId id = 0; id < machine->control_unit; id++)
        reference.checks_unit[id] = is_checked(&machine->units.items[id]);
    for (uint32_t i = 0; i < program->instructions.count; i++)
        reference.move_counts[i] = ARENA_NEW(arena, uint64_t, machine->buses.count);
    for (uint32_t i = 0; i < REFERENCE_HORIZON_CYCLES; i++)
        reference.guard_history[i] = ARENA_NEW(arena, bool, machine->guards.count);
    ARRAY_EACH (section, program->data)
        memcpy(reference.memory + section->address, section->bytes, section->size_maus);
    return reference;
}

static void sample_guards(Reference *reference)
{
    const Machine *machine = reference->program->machine;
    bool *terms = reference->guard_history[reference->cycles % REFERENCE_HORIZON_CYCLES];
    ARRAY_EACH (guard, machine->guards)
        *terms++ = guard->kind == GUARD_REGISTER ? reference->registers[guard->file][guard->index] & 1
                   : guard->kind == GUARD_PORT   ? reference->ports[guard->port] & 1
                                                 : guard->kind == GUARD_ALWAYS_TRUE;
}

static bool guard_holds(const Reference *reference, GuardId id)
{
    if (id == NO_ID)
        return true;
    const Machine *machine = reference->program->machine;
    const Guard *guard = &machine->guards.items[id];
    uint32_t latency = machine->guard_latency_cycles;
    if (guard->kind == GUARD_REGISTER)
        latency += machine->files.items[guard->file].guard_latency_cycles;
    uint64_t seen = reference->cycles + REFERENCE_HORIZON_CYCLES - (latency ? latency - 1 : 0);
    return reference->guard_history[seen % REFERENCE_HORIZON_CYCLES][id] != guard->inverted;
}

static uint64_t read_source(const Reference *reference, const Move *move)
{
    const Bus *bus = &reference->program->machine->buses.items[move->bus];
    const Terminal *source = &move->source;
    uint64_t value =
        source->kind == TERMINAL_REGISTER ? reference->registers[source->file][source->index]
        : source->kind == TERMINAL_PORT
            ? reference->ports[source->port]
            : bits_extend(source->immediate.bits, bus->immediate_bits, bus->immediate_sign_extends);
    return value & bits_mask(bus->width_bits);
}

static void write_destination(Reference *reference, Terminal destination, uint64_t value)
{
    const Machine *machine = reference->program->machine;
    if (destination.kind == TERMINAL_PORT) {
        bool is_cut = destination.port != machine->return_address;
        reference->ports[destination.port] =
            value & bits_mask(is_cut ? machine->ports.items[destination.port].width_bits : 64);
        return;
    }
    const RegisterFile *file = &machine->files.items[destination.file];
    if (destination.index || !file->has_zero_register)
        reference->registers[destination.file][destination.index] = value & bits_mask(file->width_bits);
}

static bool conflicts(Reference *reference, UnitId id, const UnitOperation *timing)
{
    const Unit *unit = &reference->program->machine->units.items[id];
    if (!reference->checks_unit[id])
        return false;
    for (uint32_t i = reference->triggers.count; i-- > 0;) {
        ReferenceTrigger earlier = reference->triggers.items[i];
        uint64_t distance = reference->cycles - earlier.cycle;
        if (distance > REFERENCE_HORIZON_CYCLES)
            break;
        for (uint32_t age = 0; earlier.unit == id && age < REFERENCE_HORIZON_CYCLES; age++)
            if (held_at(unit, earlier.timing, distance + age) & held_at(unit, timing, age))
                return true;
    }
    ARRAY_PUSH(reference->arena, reference->triggers, (ReferenceTrigger){reference->cycles, id, timing});
    return false;
}

static uint64_t address_of(const Operation *operation, const uint64_t *inputs)
{
    static const char *const wide[] = {"ld16", "ldu16", "ld32", "ldu32", "ld64", "st16", "st64"};
    for (uint32_t i = 0; i < COUNT_OF(wide); i++)
        if (strcmp(operation->name, wide[i]) == 0)
            return inputs[0];
    return (uint32_t)(inputs[0] + (operation->flags & OPERATION_ADDS_OFFSET ? inputs[1] : 0));
}

static bool access_memory(Reference *reference, Cycle *cycle, OperationId id, const uint64_t *inputs,
                          uint64_t *outputs)
{
    const Operation *operation = &base_operations[id];
    const AddressSpace *space = data_space(reference->program->machine);
    uint64_t address = address_of(operation, inputs);
    uint32_t count = operation->element_count, size = operation->access_maus / count;
    bool is_big_endian = operation->flags & OPERATION_IS_BIG_ENDIAN;
    if (address < space->min_address || address > space->max_address + 1 - operation->access_maus ||
        address % (id == OPERATION_LDD || id == OPERATION_STD ? 4 : size))
        return false;
    for (uint32_t element = 0; element < count; element++, address += size) {
        if (operation->flags & OPERATION_WRITES_MEMORY) {
            ARRAY_PUSH(
                reference->arena, cycle->stores,
                (Store){address, inputs[operation->input_count - count + element], size, is_big_endian});
            continue;
        }
        uint64_t value = 0;
        for (uint32_t i = 0; i < size; i++)
            value = value << 8 | reference->memory[address + (is_big_endian ? i : size - 1 - i)];
        outputs[element] = bits_extend(value, 8 * size, operation->flags & OPERATION_SIGN_EXTENDS);
    }
    return true;
}

static bool is_taken(OperationId id, uint32_t a, uint32_t b)
{
    switch (id) {
    case OPERATION_BNZ:
    case OPERATION_BNZR:
        return a != 0;
    case OPERATION_BZ1:
        return !(a & 1);
    case OPERATION_BNZ1:
        return a & 1;
    case OPERATION_BEQ:
        return a == b;
    case OPERATION_BLTR:
        return (int32_t)a < (int32_t)b;
    case OPERATION_BGEU:
        return a >= b;
    default:
        return true;
    }
}

static bool branch(Reference *reference, Cycle *cycle, OperationId id, const uint64_t *inputs)
{
    const Machine *machine = reference->program->machine;
    const Operation *operation = &base_operations[id];
    if (!is_taken(id, inputs[0], inputs[1]))
        return true;
    if (reference->is_jumping)
        return false;
    reference->is_jumping = cycle->takes_jump = true;
    reference->jump_cycle = reference->cycles + machine->delay_slots;
    reference->jump_target = (uint32_t)(inputs[operation->input_count - 1] +
                                        (operation->flags & OPERATION_IS_RELATIVE ? reference->address : 0));
    if (operation->flags & OPERATION_IS_CALL)
        reference->ports[machine->return_address] = reference->address + machine->delay_slots + 1;
    return true;
}

static bool start_loop(Reference *reference, uint32_t turns, uint32_t length)
{
    if (turns == 0 || length == 0 || reference->loop_turns)
        return false;
    reference->loop_turns = turns - 1;
    reference->loop_length = length;
    reference->loop_cycle = reference->cycles + reference->program->machine->delay_slots + length;
    return true;
}

static bool compute(Reference *reference, Cycle *cycle, OperationId id, const uint64_t *inputs,
                    const uint32_t *bits, uint64_t *outputs)
{
    if (operation_is_evaluable(id))
        return !operation_evaluate(id, inputs, bits, outputs);
    if (base_operations[id].access_maus)
        return access_memory(reference, cycle, id, inputs, outputs);
    if (id == OPERATION_HWLOOP)
        return start_loop(reference, inputs[0], inputs[1]);
    if (id == OPERATION_STDOUT)
        text_append_bytes(&reference->output, &(uint8_t){inputs[0]}, 1);
    else if (id == OPERATION_ECC)
        outputs[0] = reference->cycles;
    else
        return branch(reference, cycle, id, inputs);
    return true;
}

static bool execute(Reference *reference, Cycle *cycle, UnitId unit, OperationId id)
{
    const Machine *machine = reference->program->machine;
    const UnitOperation *timing = unit_find_operation(&machine->units.items[unit], id);
    const Operation *operation = &base_operations[id];
    uint64_t inputs[OPERATION_OPERAND_LIMIT] = {0}, outputs[OPERATION_OPERAND_LIMIT] = {0};
    uint32_t bits[OPERATION_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < operation->input_count; i++) {
        inputs[i] = reference->ports[timing->operands.items[i].port];
        bits[i] = machine->ports.items[timing->operands.items[i].port].width_bits;
    }
    if (conflicts(reference, unit, timing) || !compute(reference, cycle, id, inputs, bits, outputs))
        return false;
    for (uint32_t i = 0; i < operation->output_count; i++) {
        const Binding *binding = &timing->operands.items[operation->input_count + i];
        ARRAY_PUSH(
            reference->arena, reference->results,
            (ReferenceResult){reference->cycles + binding->latency_cycles - 1, outputs[i], binding->port});
    }
    return true;
}

static void end_cycle(Reference *reference, const Cycle *cycle, const Instruction *instruction)
{
    uint32_t waiting = 0;
    ARRAY_EACH (result, reference->results)
        if (result->cycle == reference->cycles)
            write_destination(reference, (Terminal){.kind = TERMINAL_PORT, .port = result->port},
                              result->value);
        else
            reference->results.items[waiting++] = *result;
    reference->results.count = waiting;

    reference->taken_counts[reference->address++] += cycle->takes_jump;
    if (reference->is_jumping && reference->jump_cycle == reference->cycles) {
        reference->address = reference->jump_target;
        reference->is_jumping = false;
    }
    if (reference->loop_turns && reference->loop_cycle == reference->cycles) {
        reference->address -= reference->loop_length;
        reference->loop_cycle += reference->loop_length;
        reference->loop_turns--;
    }
    ARRAY_EACH (immediate, instruction->long_immediates)
        write_destination(
            reference,
            (Terminal){.kind = TERMINAL_REGISTER, .file = immediate->file, .index = immediate->index},
            immediate->value.bits);
    ARRAY_EACH (store, cycle->stores)
        for (uint32_t i = 0; i < store->size; i++)
            reference->memory[store->address + (store->is_big_endian ? store->size - 1 - i : i)] =
                store->value >> 8 * i;
    reference->cycles++;
}

static bool run_cycle(Reference *reference)
{
    const Machine *machine = reference->program->machine;
    const Instruction *instruction = &reference->program->instructions.items[reference->address];
    const Move *moves = instruction->moves.items;
    bool runs[MACHINE_BUS_LIMIT];
    uint64_t values[MACHINE_BUS_LIMIT];
    uint32_t *opcodes = ids_unset(reference->arena, machine->units.count);
    sample_guards(reference);
    for (uint32_t i = 0; i < instruction->moves.count; i++) {
        runs[i] = guard_holds(reference, moves[i].guard);
        values[i] = read_source(reference, &moves[i]);
    }
    for (uint32_t i = 0; i < instruction->moves.count; i++) {
        Terminal to = moves[i].destination;
        if (runs[i])
            write_destination(reference, to, values[i]);
        if (runs[i] && to.kind == TERMINAL_PORT && to.operation != NO_ID)
            opcodes[machine->ports.items[to.port].unit] = to.operation;
    }
    Cycle cycle = {0};
    for (UnitId unit = 0; unit < machine->units.count; unit++)
        if (opcodes[unit] != NO_ID && !execute(reference, &cycle, unit, opcodes[unit]))
            return false;
    for (uint32_t i = 0; i < instruction->moves.count; i++)
        reference->move_counts[reference->address][i] += runs[i];
    end_cycle(reference, &cycle, instruction);
    return true;
}

void reference_run(Reference *reference, uint64_t cycle_limit)
{
    uint32_t end = reference->program->instructions.count;
    while (!reference->has_ended && !reference->has_faulted && reference->cycles < cycle_limit) {
        reference->has_faulted = !run_cycle(reference) || reference->address > end;
        reference->has_ended = !reference->has_faulted && reference->address == end;
    }
}
