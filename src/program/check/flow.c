#include "program/check/flow.h"

#include "program/check/check.h"
#include "support/bits.h"
#include "support/bitset.h"

/* The targets that are followed from one return or computed jump. It keeps the graph linear in the program.
 */
enum { TARGET_LIMIT = 256 };

typedef struct {
    uint32_t start;
    IdArray return_sites, table_targets;
} Procedure;

typedef struct {
    Arena *arena;
    const Machine *machine;
    uint32_t instruction_count;
    Flow flow;
    uint32_t *first_jump;   /* by address, and one more: a position in `jumps` */
    uint32_t *procedure_of; /* by address */
    ARRAY(Procedure) procedures;
    IdArray taken_procedures; /* addresses */
    bool *is_taken;           /* by address */
    bool *is_covered;         /* by address: some reached step has it */
    IdArray work;
} Builder;

static Origin find_target(const Builder *builder, uint32_t address, const Move *move)
{
    const Machine *machine = builder->machine;
    const UnitOperation *started = move_started_operation(machine, move);
    const Operation *operation = &machine->operations.items[started->operation];
    /* What a designer's own branch does with its operands is not known here. */
    if (started->operation >= BASE_OPERATION_COUNT || operation->flags & OPERATION_ADDS_OFFSET)
        return (Origin){.kind = ORIGIN_UNKNOWN};
    uint32_t operand = operation->input_count - 1;
    Origin target = origin_of_operand(&builder->flow.origins, address, move, operand);
    if (operation->flags & OPERATION_IS_RELATIVE) {
        uint32_t width_bits = machine->ports.items[started->operands.items[operand].port].width_bits;
        target.constant = address + (uint64_t)bits_sign_extend(target.constant, width_bits);
    }
    return target;
}

static void add_jump(Builder *builder, uint32_t address, const Move *move)
{
    Flow *flow = &builder->flow;
    Jump jump = {address, move, find_target(builder, address, move), flow->steps.count};
    ARRAY_PUSH(builder->arena, flow->jumps, jump);
    for (uint32_t age = 0; age <= builder->machine->delay_slots && address + age < builder->instruction_count;
         age++)
        ARRAY_PUSH(builder->arena, flow->steps, (Step){.address = address + age, .age = age, .jump = move});
}

static void create_steps(Builder *builder)
{
    Flow *flow = &builder->flow;
    ARRAY_RESERVE(builder->arena, flow->steps, builder->instruction_count);
    for (uint32_t address = 0; address < builder->instruction_count; address++)
        ARRAY_PUSH(builder->arena, flow->steps, (Step){.address = address});
    for (uint32_t address = 0; address < builder->instruction_count; address++) {
        ARRAY_EACH (move, flow->program->instructions.items[address].moves) {
            const UnitOperation *started = move_started_operation(builder->machine, move);
            if (move_transfers_control(builder->machine, move))
                add_jump(builder, address, move);
            else if (started && started->operation == OPERATION_HWLOOP)
                ARRAY_PUSH(builder->arena, flow->loops,
                           (HardwareLoop){address, move, origin_of_operand(&flow->origins, address, move, 0),
                                          origin_of_operand(&flow->origins, address, move, 1)});
        }
        builder->first_jump[address + 1] = flow->jumps.count;
    }
}

static void find_procedures(Builder *builder)
{
    bool *starts = ARENA_NEW(builder->arena, bool, builder->instruction_count);
    ARRAY_EACH (symbol, builder->flow.program->symbols)
        if (symbol->kind == SYMBOL_PROCEDURE && symbol->address < builder->instruction_count)
            starts[symbol->address] = true;
    for (uint32_t address = 0; address < builder->instruction_count; address++) {
        if (starts[address] || address == 0)
            ARRAY_PUSH(builder->arena, builder->procedures, (Procedure){.start = address});
        builder->procedure_of[address] = builder->procedures.count - 1;
    }
}

static Procedure *procedure_at(const Builder *builder, uint64_t address)
{
    return &builder->procedures.items[builder->procedure_of[address]];
}

static void add_target(Builder *builder, IdArray *targets, uint64_t address)
{
    if (targets->count < TARGET_LIMIT && ids_find(*targets, (uint32_t)address) == NO_ID)
        ARRAY_PUSH(builder->arena, *targets, (uint32_t)address);
}

static void take_address(Builder *builder, Immediate value, bool is_in_data)
{
    if (value.space != machine_code_space(builder->machine) || value.bits >= builder->instruction_count)
        return;
    builder->is_taken[value.bits] = true;
    Procedure *procedure = procedure_at(builder, value.bits);
    if (procedure->start == value.bits)
        add_target(builder, &builder->taken_procedures, value.bits);
    else if (is_in_data)
        add_target(builder, &procedure->table_targets, value.bits);
}

static void find_taken_addresses(Builder *builder)
{
    const Program *program = builder->flow.program;
    ARRAY_EACH (section, program->data)
        ARRAY_EACH (relocation, section->relocations) {
            uint64_t value =
                section_read(builder->machine, section, relocation->offset_maus, relocation->size_maus);
            take_address(builder, (Immediate){value, relocation->space}, true);
        }
    ARRAY_EACH (instruction, program->instructions) {
        ARRAY_EACH (immediate, instruction->long_immediates)
            take_address(builder, immediate->value, false);
        ARRAY_EACH (move, instruction->moves)
            if (move->source.kind == TERMINAL_IMMEDIATE && !move_transfers_control(builder->machine, move))
                take_address(builder, move->source.immediate, false);
    }
}

static bool jump_is_call(const Builder *builder, const Jump *jump)
{
    return builder->machine->operations.items[jump->move->destination.operation].flags & OPERATION_IS_CALL;
}

static void find_return_sites(Builder *builder)
{
    ARRAY_EACH (jump, builder->flow.jumps) {
        uint32_t site = jump->address + builder->machine->delay_slots + 1;
        if (!jump_is_call(builder, jump) || site >= builder->instruction_count)
            continue;
        builder->is_taken[site] = true;
        if (jump->target.kind == ORIGIN_CONSTANT && jump->target.constant < builder->instruction_count)
            add_target(builder, &procedure_at(builder, jump->target.constant)->return_sites, site);
    }
}

/* Appends the steps that may run when control comes to `address` with no jump under way. */
static void append_entries(Builder *builder, IdArray *steps, uint64_t address)
{
    if (address >= builder->instruction_count)
        return;
    const Machine *machine = builder->machine;
    bool may_stay = true;
    GuardId seen = NO_ID;
    for (uint32_t i = builder->first_jump[address]; i < builder->first_jump[address + 1]; i++) {
        const Jump *jump = &builder->flow.jumps.items[i];
        ARRAY_PUSH(builder->arena, *steps, jump->first_step);
        if (!move_jumps_if_executed(machine, jump->move))
            continue;
        may_stay &= move_is_conditional(machine, jump->move) &&
                    !guards_are_opposite(machine, seen, jump->move->guard);
        seen = jump->move->guard;
    }
    if (may_stay)
        ARRAY_PUSH(builder->arena, *steps, (StepId)address);
}

static void append_all_entries(Builder *builder, IdArray *steps, IdArray addresses)
{
    ARRAY_EACH (address, addresses)
        append_entries(builder, steps, *address);
}

static void link_jump(Builder *builder, const Jump *jump)
{
    Step *step = &builder->flow.steps.items[jump->first_step];
    for (StepId id = jump->first_step; step->age < builder->machine->delay_slots; step++) {
        if (step->address + 1 == builder->instruction_count)
            return;
        ARRAY_PUSH(builder->arena, step->successors, ++id);
    }
    OriginKind kind = jump->target.kind;
    const Procedure *procedure = procedure_at(builder, jump->address);
    if (kind == ORIGIN_CONSTANT) {
        append_entries(builder, &step->successors, jump->target.constant);
    } else if (jump_is_call(builder, jump)) {
        if (kind == ORIGIN_RESULT)
            append_all_entries(builder, &step->successors, builder->taken_procedures);
    } else if (kind == ORIGIN_RESULT && procedure->table_targets.count) {
        append_all_entries(builder, &step->successors, procedure->table_targets);
    } else if (kind == ORIGIN_RESULT || kind == ORIGIN_RETURN_ADDRESS) {
        append_all_entries(builder, &step->successors, procedure->return_sites);
    }
}

static void link_steps(Builder *builder)
{
    Flow *flow = &builder->flow;
    for (uint32_t address = 0; address < builder->instruction_count; address++)
        append_entries(builder, &flow->steps.items[address].successors, address + 1);
    ARRAY_EACH (jump, flow->jumps)
        link_jump(builder, jump);
    ARRAY_EACH (loop, flow->loops) {
        uint64_t first = loop->address + builder->machine->delay_slots + 1, length = loop->length.constant;
        bool runs_once = loop->iterations.kind == ORIGIN_CONSTANT && loop->iterations.constant == 1;
        if (loop->length.kind == ORIGIN_CONSTANT && !runs_once && length &&
            length <= builder->instruction_count && first + length <= builder->instruction_count)
            append_entries(builder, &flow->steps.items[first + length - 1].successors, first);
    }
}

static void reach_from(Builder *builder, uint32_t address)
{
    Step *steps = builder->flow.steps.items;
    IdArray *work = &builder->work;
    append_entries(builder, work, address);
    ARRAY_EACH (entry, *work)
        steps[*entry].is_open = true;
    while (work->count) {
        StepId id = work->items[--work->count];
        if (steps[id].is_reached)
            continue;
        steps[id].is_reached = builder->is_covered[steps[id].address] = true;
        ARRAY_EACH (successor, steps[id].successors) {
            ARRAY_PUSH(builder->arena, steps[*successor].predecessors, id);
            ARRAY_PUSH(builder->arena, *work, *successor);
        }
    }
}

/* Code that no known path reaches is dead, unless some target is not known. Then it is entered at its start.
 */
static void reach_all_code(Builder *builder)
{
    for (uint32_t address = 0; address < builder->instruction_count; address++)
        if (builder->is_taken[address] || procedure_at(builder, address)->start == address)
            reach_from(builder, address);
    bool has_unknown_target = false;
    ARRAY_EACH (jump, builder->flow.jumps)
        has_unknown_target |=
            jump->target.kind != ORIGIN_CONSTANT && jump->target.kind != ORIGIN_RETURN_ADDRESS;
    for (uint32_t address = 0; has_unknown_target && address < builder->instruction_count; address++)
        if (!builder->is_covered[address])
            reach_from(builder, address);
}

static bool *find_guards_on_zero(Arena *arena, const Program *program)
{
    const Machine *machine = program->machine;
    BitSet *written = ARENA_NEW(arena, BitSet, machine->files.count);
    for (FileId file = 0; file < machine->files.count; file++)
        written[file] = bitset_create(arena, machine->files.items[file].size);
    ARRAY_EACH (instruction, program->instructions)
        ARRAY_EACH (move, instruction->moves)
            if (move->destination.kind == TERMINAL_REGISTER)
                bitset_add(written[move->destination.file], move->destination.index);
    bool *tests_zero = ARENA_NEW(arena, bool, machine->guards.count);
    for (GuardId id = 0; id < machine->guards.count; id++) {
        const Guard *guard = &machine->guards.items[id];
        tests_zero[id] = guard->kind == GUARD_REGISTER && !bitset_has(written[guard->file], guard->index);
    }
    return tests_zero;
}

Flow flow_create(Arena *arena, const Program *program)
{
    uint32_t count = program->instructions.count;
    Builder builder = {.arena = arena,
                       .machine = program->machine,
                       .instruction_count = count,
                       .flow = {.program = program,
                                .origins = origin_finder_create(arena, program),
                                .tests_zero = find_guards_on_zero(arena, program)},
                       .first_jump = ARENA_NEW(arena, uint32_t, count + 1),
                       .procedure_of = ARENA_NEW(arena, uint32_t, count),
                       .is_taken = ARENA_NEW(arena, bool, count),
                       .is_covered = ARENA_NEW(arena, bool, count)};
    create_steps(&builder);
    find_procedures(&builder);
    find_taken_addresses(&builder);
    find_return_sites(&builder);
    link_steps(&builder);
    reach_all_code(&builder);
    return builder.flow;
}
