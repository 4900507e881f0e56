/* Validates the regions of a function, and what they assume of each other. */
#include "scheduler/validate/replay.h"
#include "scheduler/validate/validate.h"

void validator_step_back(const Validator *validator, const Step *step, RegisterSet *live)
{
    bool is_needed = step->opcode != MACHINE_COPY && !step_is_speculable(validator->machine, step);
    ARRAY_EACH (output, step->outputs) {
        is_needed |= output->kind != OPERAND_REGISTER || registers_have(live, output->id);
        if (output->kind == OPERAND_REGISTER)
            registers_remove(live, output->id);
    }
    STEP_EACH_USE (use, step)
        if (is_needed && use->kind == OPERAND_REGISTER)
            registers_add(live, use->id);
    if (step->opcode == MACHINE_CALL && step->is_tail_call && validator->target->return_address != NO_ID)
        registers_add(live, validator->target->return_address);
}

RegisterSet validator_live_before(const Validator *validator, NodeId id, uint32_t step)
{
    const Node *node = cfg_node(validator->cfg, id);
    RegisterSet live = {0};
    if (validator->function->backend->stack_pointer != NO_ID)
        registers_add(&live, validator->function->backend->stack_pointer);
    ARRAY_EACH (edge, node->successors)
        registers_unite(&live, &validator->live_on_entry[edge->to]);
    for (uint32_t index = node->steps.count; index-- > step;)
        validator_step_back(validator, &node->steps.items[index], &live);
    return live;
}

static void find_live_registers(Validator *validator)
{
    const Cfg *cfg = validator->cfg;
    validator->live_on_entry = ARENA_NEW(validator->arena, RegisterSet, cfg->nodes.count);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t position = cfg->order.count; position--;) {
            RegisterSet live = validator_live_before(validator, cfg->order.items[position], 0);
            grew |= registers_unite(&validator->live_on_entry[cfg->order.items[position]], &live);
        }
    }
}

static void survey_step(Validator *validator, const Step *step)
{
    const Target *target = validator->target;
    ARRAY_EACH (output, step->outputs)
        if (output->kind == OPERAND_TRANSIENT)
            validator->transient_count = MAX(validator->transient_count, output->id + 1);
    STEP_EACH_USE (use, step)
        if (use->kind == OPERAND_NUMBER && target->immediate_bits < target->word_bits &&
            target_number_cost(target, use->offset) == UNREACHABLE)
            map_put_number(&validator->composed_numbers, (uint64_t)use->offset & bits_mask(target->word_bits),
                           0);
    validator->has_barriers |= step->opcode == MACHINE_BARRIER;
    if (step->opcode != MACHINE_OPERATION)
        return;
    if (step_is_ordered(validator->machine, step))
        bitset_add(validator->volatile_operations, step->operation);
    else if (step->memory && step->memory->is_safe)
        bitset_add(validator->safe_loads, step->operation);
}

static void survey(Validator *validator)
{
    const Cfg *cfg = validator->cfg;
    const Function *function = validator->function;
    Arena *arena = validator->arena;
    ARRAY_EACH (id, cfg->order)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            survey_step(validator, step);
    validator->transients = ARENA_NEW(arena, TermId, validator->transient_count);
    validator->region_of = ids_unset(arena, cfg->nodes.count);
    validator->fixups = ARENA_NEW(arena, FixupIndex, function->regions.count);
    for (uint32_t region = 0; region < function->regions.count; region++) {
        const Code *code = &function->regions.items[region].code;
        FixupIndex chain = {ids_unset(arena, code->instructions.count), ids_unset(arena, code->fixups.count)};
        for (uint32_t id = 0; id < code->fixups.count; id++) {
            chain.next[id] = chain.first[code->fixups.items[id].instruction];
            chain.first[code->fixups.items[id].instruction] = id;
        }
        validator->fixups[region] = chain;
        validator->region_of[function->regions.items[region].nodes.items[0]] = region;
    }
}

static const Move *find_move(const Validator *validator, const Code *code, MoveId id)
{
    const Move *move = code->instructions.items[id / validator->machine->buses.count].moves.items;
    while (move->bus != id % validator->machine->buses.count)
        move++;
    return move;
}

/* A load may run where the IR has none if it is safe "whatever its inputs hold". Which step a move stands for
 * shows on the paths that do need it. If none does, some load of the function with its operation must be
 * safe. */
static bool check_stray_loads(Replay *replay, const Code *code)
{
    const Validator *validator = replay->validator;
    for (MoveId id = 0; id < code->instructions.count * validator->machine->buses.count; id++) {
        uint8_t seen = replay->loads[id];
        if (seen & LOAD_STRAYS && !(seen & LOAD_IS_SAFE) &&
            (seen & LOAD_IS_UNSAFE ||
             !bitset_has(validator->safe_loads, find_move(validator, code, id)->destination.operation)))
            return replay_fail(replay, NULL, "the load of %s may fault, and runs where the IR has none",
                               replay_move_name(replay, id));
    }
    return true;
}

/* Sets where the IR goes on after the inline assembly. */
static void start_after(Replay *replay, const Step *assembly)
{
    const Cfg *cfg = replay->validator->cfg;
    ARRAY_EACH (id, replay->validator->function->regions.items[replay->region].nodes)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            if (step == assembly) {
                replay->node = *id;
                replay->step = (uint32_t)(step - cfg_node(cfg, *id)->steps.items) + 1;
            }
}

static uint64_t allowed_work(const Validator *validator, const Region *region)
{
    enum { WORK_FOR_A_REGION = 20000000, WORK_FOR_AN_ITEM = 5000 };
    uint64_t items = region->code.instructions.count;
    ARRAY_EACH (instruction, region->code.instructions)
        items += instruction->moves.count;
    ARRAY_EACH (id, region->nodes)
        items += cfg_node(validator->cfg, *id)->steps.count;
    return WORK_FOR_A_REGION + WORK_FOR_AN_ITEM * items;
}

/* One way to try a proof. */
typedef struct {
    uint64_t work;
    bool spares_history, tries_all_cases;
    bool is_exhausted; /* set by the attempt */
} Attempt;

static bool replay_within_budget(Replay *replay, const Region *region, uint32_t instruction, Attempt *attempt)
{
    if (setjmp(*replay->terms.on_exhaustion)) {
        attempt->is_exhausted = true;
        return replay_fail(replay, NULL, "the proof needs more work than a region of its size is allowed");
    }
    replay->terms.spares_history = attempt->spares_history;
    replay->terms.tries_all_cases = attempt->tries_all_cases;
    return replay_paths(replay, instruction) && check_stray_loads(replay, &region->code);
}

/* `part` counts the pieces of inline assembly before it. */
static bool check_part(Validator *validator, Arena *arena, Arena *paths, uint32_t id, uint32_t part,
                       Attempt *attempt)
{
    jmp_buf on_exhaustion;
    const Region *region = &validator->function->regions.items[id];
    const Code *code = &region->code;
    ArenaMark terms_mark = arena_mark(arena), paths_mark = arena_mark(paths);
    Replay replay = {.validator = validator,
                     .terms = terms_create(arena, validator->function, &validator->composed_numbers,
                                           attempt->work, &on_exhaustion),
                     .paths = paths,
                     .region = id,
                     .node = region->nodes.items[0],
                     .next_assembly = part,
                     .loads = ARENA_NEW(arena, uint8_t,
                                        (size_t)code->instructions.count * validator->machine->buses.count),
                     .gaps = {.arena = arena}};
    if (part)
        start_after(&replay, code->assemblies.items[part - 1].step);
    bool is_right =
        replay_within_budget(&replay, region, part ? code->assemblies.items[part - 1].end : 0, attempt);
    arena_release(arena, terms_mark);
    arena_release(paths, paths_mark);
    return is_right;
}

/* Simplifying in full proves the most, and is nearly always quick. Where it is not, sparing history is. To
 * try all cases is the last resort, and the fault that was found before it says more than its own. */
static bool check_region(Validator *validator, Arena *arena, Arena *paths, uint32_t id)
{
    enum { QUICK_SHARE = 16, LAST_FACTOR = 2 };
    const Region *region = &validator->function->regions.items[id];
    uint64_t work = allowed_work(validator, region);
    for (uint32_t part = 0; part <= region->code.assemblies.count; part++) {
        Attempt quick = {.work = work / QUICK_SHARE}, sparing = {.work = work, .spares_history = true},
                full = {.work = work}, last = {.work = LAST_FACTOR * work, .tries_all_cases = true};
        if (check_part(validator, arena, paths, id, part, &quick) ||
            (quick.is_exhausted && (check_part(validator, arena, paths, id, part, &sparing) ||
                                    check_part(validator, arena, paths, id, part, &full))))
            continue;
        const char *fault = validator->fault;
        if (!check_part(validator, arena, paths, id, part, &last)) {
            validator->fault = fault;
            return false;
        }
    }
    return true;
}

/* Callers keep values in the registers of the pool that the function does not declare. Inline assembly
 * declares its own. */
static const char *check_clobbers(const Validator *validator, const Region *region)
{
    const Function *function = validator->function;
    const Code *code = &region->code;
    for (uint32_t index = 0; index < code->instructions.count; index++) {
        bool is_assembly = false;
        ARRAY_EACH (assembly, code->assemblies)
            is_assembly |= index >= assembly->first && index < assembly->end;
        ARRAY_EACH (move, code->instructions.items[index].moves) {
            if (is_assembly || move->destination.kind != TERMINAL_REGISTER)
                continue;
            RegisterId id = validator_find_cell(validator, move->destination);
            if (id != NO_ID && !registers_have(&function->clobbers, id) &&
                ids_find(function->backend->pool, id) != NO_ID)
                return arena_format(
                    validator->arena,
                    "in the region of n%u, instruction %u writes %s, which callers take to be preserved",
                    region->nodes.items[0], index, validator->target->register_names[id]);
        }
    }
    return NULL;
}

static bool is_entered_by_address(const Cfg *cfg, NodeId id)
{
    bool follows_control = false;
    ARRAY_EACH (predecessor, cfg_node(cfg, id)->predecessors) {
        const Step *control = node_control(cfg_node(cfg, predecessor->from));
        follows_control |= control && control->opcode != MACHINE_BRANCH;
    }
    return id == CFG_ENTRY || follows_control;
}

/* A region that turned out to be entered in later trips too must be proved without their count. */
static const char *check_resumed_regions(Validator *validator, Arena *arena, Arena *paths)
{
    BITSET_EACH (id, validator->counted_from_head)
        if (bitset_has(validator->resumed_at_head, id)) {
            bitset_remove(validator->counted_from_head, id);
            return check_region(validator, arena, paths, validator->region_of[id])
                       ? check_resumed_regions(validator, arena, paths)
                       : validator->fault;
        }
    return NULL;
}

static const char *check_regions(Validator *validator, Arena *arena, Arena *paths)
{
    const Function *function = validator->function;
    if (validator->region_of[CFG_ENTRY])
        return "the code does not begin with the entry";
    ARRAY_EACH (region, function->regions)
        if (region->code.skipped && is_entered_by_address(validator->cfg, region->nodes.items[0]))
            return arena_format(validator->arena,
                                "the region of n%u lacks its first instructions, but is entered at its head",
                                region->nodes.items[0]);
    IdArray pending = {0};
    for (uint32_t id = 0; id < function->regions.count; id++) {
        const char *fault = check_clobbers(validator, &function->regions.items[id]);
        if (fault)
            return fault;
        ARRAY_PUSH(validator->arena, pending, id);
    }
    /* A region that holds copies may need to know what they stand for, which their own region shows. */
    while (pending.count) {
        uint32_t known = validator->steps.count, kept = 0;
        const char *first_fault = NULL;
        ARRAY_EACH (id, pending)
            if (!check_region(validator, arena, paths, *id)) {
                first_fault = kept ? first_fault : validator->fault;
                pending.items[kept++] = *id;
            }
        pending.count = kept;
        /* A copy of a copy is known once the region between has been seen again. */
        for (uint32_t id = 0; kept && validator->steps.count == known && id < function->regions.count; id++)
            if (ids_find(pending, id) == NO_ID)
                check_region(validator, arena, paths, id);
        if (kept && validator->steps.count == known)
            return first_fault;
    }
    return check_resumed_regions(validator, arena, paths);
}

const char *validate_schedule(const Function *function)
{
    Arena *arena = arena_create(), *terms = arena_create(), *paths = arena_create();
    const Machine *machine = function->target->machine;
    Validator validator = {.function = function,
                           .target = function->target,
                           .machine = machine,
                           .cfg = function->cfg,
                           .arena = arena,
                           .performers = {.arena = arena},
                           .composed_numbers = {.arena = arena},
                           .volatile_operations = bitset_create(arena, machine->operations.count),
                           .safe_loads = bitset_create(arena, machine->operations.count),
                           .counted_from_head = bitset_create(arena, function->cfg->nodes.count),
                           .resumed_at_head = bitset_create(arena, function->cfg->nodes.count)};
    validator_lay_out_cells(&validator);
    find_live_registers(&validator);
    survey(&validator);
    const char *fault = check_regions(&validator, terms, paths);
    fault = fault ? arena_string(function->arena, fault) : NULL;
    arena_destroy(paths);
    arena_destroy(terms);
    arena_destroy(arena);
    return fault;
}
