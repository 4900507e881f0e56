/* Which operations compiled code can use, on which units, and what they occupy there. */
#include "machine/evaluate.h"
#include "machine/vector.h"
#include "scheduler/target/target.h"

#include <string.h>

/* Some results depend on the width of a port, so try the operation on values that would show it. */
static bool ports_change_result(const Target *target, const UnitOperation *implemented)
{
    static const uint64_t samples[] = {0xc0490fdbc0490fdb, 0x3f8000033f800003, 5, 0xfffffffffffffff9};
    const Operation *operation = target_operation(target, implemented->operation);
    uint32_t widths[OPERATION_OPERAND_LIMIT];
    bool is_usual = true;
    for (uint32_t input = 0; input < operation->input_count; input++) {
        widths[input] = target->machine->ports.items[implemented->operands.items[input].port].width_bits;
        if (operand_is_wide(target->machine, operation, input))
            return false;
        is_usual &= widths[input] <= MAX(operation->operands[input].width_bits, 32);
    }
    if (is_usual || !operation_is_evaluable(implemented->operation))
        return false;
    for (uint32_t turn = 0; turn < COUNT_OF(samples); turn++) {
        uint64_t inputs[OPERATION_OPERAND_LIMIT], usual[OPERATION_OPERAND_LIMIT],
            real[OPERATION_OPERAND_LIMIT];
        for (uint32_t input = 0; input < operation->input_count; input++)
            inputs[input] = samples[(turn + input) % COUNT_OF(samples)] &
                            bits_mask(MIN(operation->operands[input].width_bits, widths[input]));
        if (!operation_evaluate(implemented->operation, inputs, NULL, usual) &&
            !operation_evaluate(implemented->operation, inputs, widths, real) &&
            (usual[0] ^ real[0]) & bits_mask(operation->operands[operation->input_count].width_bits))
            return true;
    }
    return false;
}

const char *target_find_obstacle(Arena *arena, const Target *target, const UnitOperation *implemented)
{
    const Machine *machine = target->machine;
    const Operation *operation = target_operation(target, implemented->operation);
    if (operation->flags & OPERATION_IS_UNDEFINED)
        return "no operation module defines it";
    if (!target->word_registers.count)
        return "no register file holds words";
    if (implemented->operands.count != operation->input_count + operation->output_count)
        return "not all its operands are bound to ports";
    bool is_control = operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL);
    for (uint32_t index = 0; index < implemented->operands.count; index++) {
        PortId port = implemented->operands.items[index].port;
        OperandKind kind = operation->operands[index];
        if (port == NO_ID)
            return "not all its operands are bound to ports";
        bool is_address = kind.type == OPERAND_TYPE_ADDRESS ||
                          (is_control && index + 1 == operation->input_count) ||
                          (operation->flags & OPERATION_ADDS_OFFSET && index < 2) ||
                          implemented->operation == OPERATION_HWLOOP;
        bool is_vector = operand_is_wide(machine, operation, index);
        if (is_vector && kind.width_bits > target->vector_bits)
            return arena_format(arena,
                                "it needs a file of four or more registers of %u bits, beside one for words",
                                kind.width_bits);
        if (!is_address && !is_vector && kind.width_bits > target->word_bits)
            return "an operand is wider than the machine's word";
        StorageId file = target_storage_of(
            target, (is_vector ? target->vector_registers : target->word_registers).items[0]);
        const char *file_name = machine->files.items[file].name;
        /* A load extends its sign only as far as its port goes. */
        bool fills_word = operation->flags & OPERATION_SIGN_EXTENDS && operation->output_count == 1 &&
                          index == operation->input_count;
        uint32_t needed_bits = fills_word ? MAX(kind.width_bits, target->word_bits) : kind.width_bits;
        if (!is_address && (is_vector || implemented->operation < BASE_OPERATION_COUNT) &&
            !(operation->flags & OPERATION_HAS_SIDE_EFFECTS) &&
            machine->ports.items[port].width_bits < needed_bits)
            return arena_format(arena, "port %s is narrower than %u bits",
                                machine_port_name(arena, machine, port), needed_bits);
        StorageId storage = target_port_storage(target, port);
        if (index < operation->input_count && target_hops(target, file, storage) == UNREACHABLE)
            return arena_format(arena, "no route leads from %s to %s", file_name,
                                machine_port_name(arena, machine, port));
        if (index >= operation->input_count && target_hops(target, storage, file) == UNREACHABLE)
            return arena_format(arena, "no route leads from %s to %s",
                                machine_port_name(arena, machine, port), file_name);
    }
    return ports_change_result(target, implemented) ? "its ports are too wide to give the usual result"
                                                    : NULL;
}

/* Where every operand is read in the trigger's cycle and written in one cycle, the ports' contents
 * say all. */
static bool has_port_windows(const Target *target, const Unit *unit)
{
    ARRAY_EACH (implemented, unit->operations)
        for (uint32_t index = 0; index < implemented->operands.count; index++) {
            Binding binding = implemented->operands.items[index];
            bool is_input = index < target_operation(target, implemented->operation)->input_count;
            if (binding.cycles > 1 || (is_input && binding.start_cycle))
                return true;
        }
    return false;
}

/* A later operation may start in the first cycle of other code. This one must be out of its way by then. */
static int32_t find_tail(const Target *target, const Unit *unit, const UnitOperation *implemented)
{
    int32_t tail = 1;
    uint32_t input_count = target_operation(target, implemented->operation)->input_count;
    ARRAY_EACH (later, unit->operations) {
        ARRAY_EACH (use, implemented->resources)
            ARRAY_EACH (other, later->resources)
                if (use->resource == other->resource)
                    tail = MAX(tail, (int32_t)(use->start_cycle + use->cycles) - (int32_t)other->start_cycle);
        for (uint32_t index = 0; index < implemented->operands.count; index++) {
            Binding binding = implemented->operands.items[index];
            int32_t end = (int32_t)(index < input_count ? binding.start_cycle + binding.cycles
                                                        : binding.latency_cycles);
            for (uint32_t operand = 0; operand < later->operands.count; operand++) {
                Binding other = later->operands.items[operand];
                if (other.port != binding.port)
                    continue;
                if (operand < target_operation(target, later->operation)->input_count)
                    tail = MAX(tail, end + (index >= input_count));
                else
                    tail = MAX(tail, end - (int32_t)other.latency_cycles + (int32_t)MAX(other.cycles, 1));
            }
        }
    }
    return tail;
}

static void add_alternatives(Arena *arena, Target *target, UnitId id)
{
    const Unit *unit = &target->machine->units.items[id];
    bool is_control = id == target->machine->control_unit;
    bool has_windows = !is_control && has_port_windows(target, unit);
    ARRAY_EACH (implemented, unit->operations) {
        Alternative alternative = {.unit = id,
                                   .operation = implemented->operation,
                                   .operands = implemented->operands.items,
                                   .trigger = unit_operation_find_operand(implemented, unit->trigger),
                                   .tail_cycles = is_control ? 1 : find_tail(target, unit, implemented)};
        if (alternative.trigger == NO_ID || target_find_obstacle(arena, target, implemented))
            continue;
        ARRAY_EACH (use, implemented->resources)
            if (!is_control && use->cycles)
                ARRAY_PUSH(
                    arena, alternative.reservations,
                    (Reservation){target->resource_count + use->resource, use->start_cycle, use->cycles});
        ARRAY_EACH (binding, implemented->operands)
            if (has_windows && binding->cycles)
                ARRAY_PUSH(arena, alternative.reservations,
                           (Reservation){target->resource_count + unit->resources.count +
                                             ids_find(unit->ports, binding->port),
                                         binding->start_cycle, binding->cycles});
        ARRAY_EACH (binding, implemented->operands)
            alternative.has_unlatched_result |=
                binding->latency_cycles && target->machine->ports.items[binding->port].no_register;
        ARRAY_PUSH(arena, target->alternatives[alternative.operation], alternative);
    }
    target->resource_count += unit->resources.count + (has_windows ? unit->ports.count : 0);
}

static bool has_state(const Operation *operation)
{
    return operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED) ||
           operation->shares_state_with.count;
}

/* A plug-in's operations can share state without saying so. */
static bool may_share_state(const Target *target, OperationId first, OperationId second)
{
    const Operation *one = target_operation(target, first), *other = target_operation(target, second);
    if (first < BASE_OPERATION_COUNT && second < BASE_OPERATION_COUNT)
        return has_state(other);
    return ids_find(one->shares_state_with, second) != NO_ID ||
           (one->plugin_path && other->plugin_path && !strcmp(one->plugin_path, other->plugin_path));
}

bool target_may_have_state(const Target *target, OperationId id)
{
    const Operation *operation = target_operation(target, id);
    /* A DAG that runs no plug-in cannot fault but by dividing, and says all that its operation does. */
    if (has_state(operation) || !operation->plugin_path || !(operation->flags & OPERATION_MAY_TRAP))
        return has_state(operation);
    for (OperationId other = BASE_OPERATION_COUNT; other < target->machine->operations.count; other++)
        if (target_has(target, other) && has_state(target_operation(target, other)) &&
            may_share_state(target, id, other))
            return true;
    return false;
}

/* Each unit has a state of its own, so all uses of an operation go to one unit of each space: the first of
 * those with the most operations that may share the state. */
static void choose_unit_for_state(const Target *target, OperationId id)
{
    const Unit *units = target->machine->units.items;
    AlternativeArray alternatives = target->alternatives[id];
    uint32_t relatives[MACHINE_PART_LIMIT];
    ARRAY_EACH (alternative, alternatives) {
        relatives[alternative->unit] = 0;
        ARRAY_EACH (other, units[alternative->unit].operations)
            relatives[alternative->unit] += may_share_state(target, id, other->operation);
    }
    bool accesses = target_operation(target, id)->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    ARRAY_EACH (alternative, alternatives)
        ARRAY_EACH (rival, alternatives)
            if (!accesses || units[rival->unit].space == units[alternative->unit].space)
                alternative->has_foreign_state |=
                    relatives[rival->unit] > relatives[alternative->unit] ||
                    (relatives[rival->unit] == relatives[alternative->unit] && rival < alternative);
}

bool target_alternative_suits(const Target *target, const Alternative *alternative, const Step *step)
{
    return (step->unit == NO_ID ? !alternative->has_foreign_state : step->unit == alternative->unit) &&
           (step->guard.kind == OPERAND_UNDEFINED || !alternative->has_unlatched_result) &&
           (!step->memory || step->memory->space == NO_ID ||
            step->memory->space == target->machine->units.items[alternative->unit].space);
}

bool target_can_guard_step(const Target *target, const Step *step)
{
    const Machine *machine = target->machine;
    BusSet from_registers = 0, to_triggers = 0;
    ARRAY_EACH (storage, target->storages)
        from_registers |= storage->holds_words ? storage->output_buses : 0;
    ARRAY_EACH (alternative, target->alternatives[step->operation])
        if (target_alternative_suits(target, alternative, step) && !alternative->has_unlatched_result)
            to_triggers |= machine->ports.items[alternative->operands[alternative->trigger].port].input_buses;
    IdArray holders = target->guard_registers.count ? target->guard_registers : target->guard_ports;
    ARRAY_EACH (holder, holders)
        for (int inverted = 0; inverted < 2; inverted++) {
            GuardId guard = target_location(target, *holder)->guards[inverted];
            if (guard != NO_ID && !(machine->guards.items[guard].buses & from_registers & to_triggers))
                return false;
        }
    return target_has_guards(target);
}

static OperationId first_usable(const Target *target, SpaceId space, OperationId first, OperationId second)
{
    OperationId choices[] = {first, second};
    for (size_t index = 0; index < COUNT_OF(choices) && choices[index] != NO_ID; index++)
        ARRAY_EACH (alternative, target->alternatives[choices[index]])
            if (space == NO_ID || target->machine->units.items[alternative->unit].space == space)
                return alternative->operation;
    return NO_ID;
}

static OperationId word_operation(const Target *target, OperationId narrow, OperationId wide)
{
    return first_usable(target, NO_ID, target_by_width(target, narrow, wide), NO_ID);
}

static void find_word_operations(Target *target)
{
    WordOperations *word = &target->word;
    SpaceId space = target->data_space;
    word->add = word_operation(target, OPERATION_ADD, OPERATION_ADD64);
    word->subtract = word_operation(target, OPERATION_SUB, OPERATION_SUB64);
    word->and = word_operation(target, OPERATION_AND, OPERATION_AND64);
    word->or = word_operation(target, OPERATION_IOR, OPERATION_IOR64);
    word->xor = word_operation(target, OPERATION_XOR, OPERATION_XOR64);
    word->shift_left = word_operation(target, OPERATION_SHL, OPERATION_SHL64);
    word->multiply = word_operation(target, OPERATION_MUL, OPERATION_MUL64);
    word->select = word_operation(target, OPERATION_SELECT, OPERATION_SELECT64);
    word->jump = first_usable(target, NO_ID, OPERATION_JUMP, OPERATION_JUMPR);
    word->call = target->return_address == NO_ID
                     ? NO_ID
                     : first_usable(target, NO_ID, OPERATION_CALL, OPERATION_CALLR);
    if (word->call == NO_ID)
        target->return_address = NO_ID;
    if (target->word_bits == 64) {
        word->load = first_usable(target, space,
                                  target->machine->little_endian ? OPERATION_LD64 : OPERATION_LDD, NO_ID);
        word->store = first_usable(target, space,
                                   target->machine->little_endian ? OPERATION_ST64 : OPERATION_STD, NO_ID);
    } else if (target->machine->little_endian) {
        word->load = first_usable(target, space, OPERATION_LD32, OPERATION_LDU32);
        word->load = word->load != NO_ID ? word->load : first_usable(target, space, OPERATION_ALD32, NO_ID);
        word->store = first_usable(target, space, OPERATION_ST32, OPERATION_AST32);
    } else {
        word->load = first_usable(target, space, OPERATION_LDW, NO_ID);
        word->store = first_usable(target, space, OPERATION_STW, NO_ID);
    }
}

static bool moves_whole_vector(const Target *target, OperationId id, uint32_t flag, uint32_t input_count)
{
    const Operation *operation = target_operation(target, id);
    return operation_is_vector(operation) && operation->flags & flag &&
           operation->input_count == input_count && operation->input_count + operation->output_count == 2 &&
           operation->access_maus * 8 == target->vector_bits &&
           operand_is_wide(target->machine, operation, 1) && target_has_in(target, target->data_space, id);
}

static bool takes_any_address(const Target *target, OperationId id)
{
    return id != NO_ID && (target_operation(target, id)->vector.family == VECTOR_ULD ||
                           target_operation(target, id)->vector.family == VECTOR_UST);
}

/* Those for any address are preferred, so that no frame needs a wider alignment. */
static void find_vector_accesses(Target *target)
{
    target->vector_load = target->vector_store = NO_ID;
    for (OperationId id = 0; target->vector_bits && id < target->machine->operations.count; id++) {
        if (moves_whole_vector(target, id, OPERATION_READS_MEMORY, 1) &&
            !takes_any_address(target, target->vector_load))
            target->vector_load = id;
        if (moves_whole_vector(target, id, OPERATION_WRITES_MEMORY, 2) &&
            !takes_any_address(target, target->vector_store))
            target->vector_store = id;
    }
    bool is_unaligned =
        takes_any_address(target, target->vector_load) && takes_any_address(target, target->vector_store);
    target->vector_alignment_bytes = is_unaligned ? target->word_bytes : target->vector_bits / 8;
}

/* With no guard register, a condition has to pass through a unit whose result is a guard. */
static void find_port_guarding(Target *target)
{
    if (target_has_guards(target) || target->word.or == NO_ID)
        return;
    ARRAY_EACH (alternative, target->alternatives[target->word.or]) {
        const Location *result =
            target_location(target, target_port_location(target, alternative->operands[2].port));
        for (int inverted = 0; inverted < 2; inverted++)
            target->can_guard[inverted] |= result->guards[inverted] != NO_ID;
    }
}

static void find_sparseness(Target *target)
{
    const Machine *machine = target->machine;
    for (OperationId id = 0; id < machine->operations.count; id++)
        for (FileId file = 0; file < machine->files.count && target_has(target, id); file++) {
            const Operation *operation = target_operation(target, id);
            bool is_direct = !target_storage(target, file)->holds_words;
            ARRAY_EACH (alternative, target->alternatives[id]) {
                uint32_t most = 0;
                for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++) {
                    StorageId port = target_port_storage(target, alternative->operands[index].port);
                    if (operand_is_wide(machine, operation, index))
                        continue;
                    most = MAX(most, index < operation->input_count ? target_hops(target, file, port)
                                                                    : target_hops(target, port, file));
                }
                is_direct |= most <= 1;
            }
            target->is_sparse |= !is_direct;
        }
}

void target_find_alternatives(Arena *arena, Target *target)
{
    target->alternatives = ARENA_NEW(arena, AlternativeArray, target->machine->operations.count);
    for (UnitId unit = 0; unit < target->machine->units.count; unit++)
        add_alternatives(arena, target, unit);
    for (OperationId id = 0; id < target->machine->operations.count; id++)
        if (target_may_have_state(target, id))
            choose_unit_for_state(target, id);
    find_word_operations(target);
    find_vector_accesses(target);
    find_port_guarding(target);
    find_sparseness(target);
    target_find_throughput(target);
}
