/* Register allocation in SSA form (Braun and Hack, 2009).
 *
 * The problem. Give each value a register where it is used, and a slot while it has none, with few moves on
 * hot paths. The scheduler renames freely within a region, so the result matters on the regions' edges, and
 * as a proof that each step alone has the registers that it needs.
 *
 * The method. One walk over the nodes in reverse postorder keeps which value each register holds. A step's
 * inputs are reloaded if need be, those with no further use are released, and its outputs take free
 * registers. If none is free, the value whose next use is furthest is evicted. At a join the state is that of
 * the heaviest edge, and the other edges get parallel copies afterwards (edges.c). Values that meet in
 * parameters form webs, which share a slot and wish for one register (webs.c). A spilled value is stored
 * either wherever it is evicted or once where it is defined, whichever runs less often: both stores are made,
 * and one kind is dropped at the end.
 *
 * The invariants, after each step: `contents` and the values' holders mirror each other; and a live value is
 * in a register, or in its slot, or is a constant.
 *
 * An example, with two registers: a and b are in r0 and r1, and c = a + 1; d = c + a; return d + b. The step
 * for c finds no free register, since a is used again. The next use of b is the furthest, so b is stored, and
 * c takes r1. The step for d releases both, d takes r0, and b is loaded into r1. */
#include "scheduler/allocate/allocate.h"

#include "scheduler/allocate/allocator.h"

static void emit(Allocator *allocator, Step step)
{
    ARRAY_PUSH(allocator->function->arena, allocator->steps, step);
}

static void save_now(Allocator *allocator, uint32_t value)
{
    TransferArray transfers = {0};
    save(allocator, value, &transfers);
    emit_transfers(allocator, transfers, (RegisterSet){0},
                   cfg_node(allocator->cfg, allocator->node)->frequency);
}

/* NO_ID if every register is barred. */
static RegisterId take_register(Allocator *allocator, uint32_t value, const RegisterSet *barred,
                                RegisterId near)
{
    RegisterId chosen = choose_register(allocator, value, barred, near);
    if (chosen != NO_ID || is_vector(allocator, value))
        return chosen;
    float furthest = -1;
    ARRAY_EACH (id, allocator->pool) {
        if (registers_have(barred, *id))
            continue;
        const Lifetime *life = &allocator->lives[allocator->contents[*id]];
        float distance = (float)(life->next_use - (int32_t)allocator->position + 1) *
                         (life->constant.kind != OPERAND_UNDEFINED ? 6 : (life->is_saved ? 1.6F : 1));
        if (distance > furthest) {
            furthest = distance;
            chosen = *id;
        }
    }
    if (chosen != NO_ID) {
        save_now(allocator, allocator->contents[chosen]);
        release(allocator, allocator->contents[chosen]);
    }
    return chosen;
}

/* The store that serves if the value turns out to be spilled more often than it is defined. */
static void placement_early_store(Allocator *allocator, uint32_t value)
{
    const Lifetime *life = &allocator->lives[value];
    if (life->holder == NO_ID || life->constant.kind != OPERAND_UNDEFINED || is_vector(allocator, value))
        return;
    Step store = step_copy(allocator->function->arena, (Operand){OPERAND_VALUE, value, 0},
                           operand_register(life->holder));
    emit(allocator, store);
}

static void settle_stores(Allocator *allocator)
{
    ARRAY_EACH (node, allocator->cfg->nodes) {
        uint32_t kept = 0;
        ARRAY_EACH (step, node->steps) {
            bool is_early = step->opcode == MACHINE_COPY && step->outputs.items[0].kind == OPERAND_VALUE;
            if (is_early || step->is_spill) {
                uint32_t value = is_early ? step->outputs.items[0].id : step->spilled_value;
                const Lifetime *life = &allocator->lives[value];
                if (is_early !=
                    (life->spill_frequency >= 0.9F * cfg_node(allocator->cfg, life->node)->frequency))
                    continue;
                step->outputs.items[0] = slot_of(allocator, value);
                step->is_spill = false;
            }
            node->steps.items[kept++] = *step;
        }
        node->steps.count = kept;
        node->parameters.count = 0;
    }
}

static bool allocate_plain_step(Allocator *allocator, Step *step, const int32_t *next_uses)
{
    Lifetime *lives = allocator->lives;
    RegisterSet barred = {0};
    RegisterId near = NO_ID;
    STEP_EACH_USE (use, step)
        if (use->kind == OPERAND_VALUE && lives[use->id].holder != NO_ID)
            registers_add(&barred, near = lives[use->id].holder);
    STEP_EACH_USE (use, step) {
        if (use->kind != OPERAND_VALUE || lives[use->id].holder != NO_ID ||
            lives[use->id].constant.kind != OPERAND_UNDEFINED)
            continue;
        RegisterId holder = take_register(allocator, use->id, &barred, near);
        if (holder == NO_ID)
            return false;
        emit(allocator,
             step_copy(allocator->function->arena, operand_register(holder), slot_of(allocator, use->id)));
        hold(allocator, use->id, holder);
        lives[use->id].is_saved = true;
        registers_add(&barred, near = holder);
    }
    if (step->opcode == MACHINE_BRANCH)
        anticipate_successor(allocator, step->guard);
    uint32_t values[OPERATION_OPERAND_LIMIT + 1], count = 0;
    STEP_EACH_USE (use, step) {
        values[count] = use->kind == OPERAND_VALUE ? use->id : NO_ID;
        if (use->kind == OPERAND_VALUE)
            lives[use->id].next_use = next_uses[count];
        *use = place_of(allocator, *use);
        count++;
    }
    while (count--)
        if (values[count] != NO_ID && lives[values[count]].next_use == NEVER_USED)
            release(allocator, values[count]);
    barred = (RegisterSet){0};
    ARRAY_EACH (output, step->outputs) {
        if (output->kind != OPERAND_VALUE)
            continue;
        RegisterId holder = take_register(allocator, output->id, &barred, near);
        if (holder == NO_ID)
            return false;
        hold(allocator, output->id, holder);
        registers_add(&barred, holder);
    }
    return true;
}

/* Settles values that have just been defined. One that came in a register outside the pool leaves it. */
static void receive(Allocator *allocator, OperandArray values)
{
    ARRAY_EACH (operand, values) {
        if (operand->kind != OPERAND_VALUE)
            continue;
        Lifetime *life = &allocator->lives[operand->id];
        if (life->next_use == NEVER_USED)
            release(allocator, operand->id);
        placement_early_store(allocator, operand->id);
    }
    ARRAY_EACH (operand, values) {
        RegisterId old = operand->kind == OPERAND_VALUE ? allocator->lives[operand->id].holder : NO_ID;
        if (old == NO_ID || registers_have(&allocator->in_pool, old) || is_vector(allocator, operand->id))
            continue;
        RegisterId holder = take_register(allocator, operand->id, &(RegisterSet){0}, NO_ID);
        emit(allocator,
             step_copy(allocator->function->arena, operand_register(holder), operand_register(old)));
        release(allocator, operand->id);
        hold(allocator, operand->id, holder);
    }
}

/* For each step, the position of the next use after it of each input, of the guard and of each output. Leaves
 * each value's `next_use` as it is on entry. */
static int32_t **find_next_uses(Allocator *allocator, const Node *node)
{
    Lifetime *lives = allocator->lives;
    ARRAY_EACH (live, allocator->liveness.on_entry[allocator->node])
        lives[live->value].next_use = NEVER_USED;
    ARRAY_EACH (step, node->steps)
        ARRAY_EACH (output, step->outputs)
            if (output->kind == OPERAND_VALUE)
                lives[output->id].next_use = NEVER_USED;
    ARRAY_EACH (live, allocator->liveness.on_exit[allocator->node])
        lives[live->value].next_use =
            (int32_t)MIN((int64_t)live->distance + node->steps.count, NEVER_USED - 1);
    int32_t **all = ARENA_NEW(allocator->arena, int32_t *, node->steps.count);
    for (uint32_t index = node->steps.count; index--;) {
        const Step *step = &node->steps.items[index];
        int32_t *next = all[index] = ARENA_NEW(allocator->arena, int32_t, step->inputs.count + 1);
        STEP_EACH_USE (use, step)
            *next++ = use->kind == OPERAND_VALUE ? lives[use->id].next_use : NEVER_USED;
        STEP_EACH_USE (use, step)
            if (use->kind == OPERAND_VALUE)
                lives[use->id].next_use = (int32_t)index;
    }
    return all;
}

/* A landing that several jumps share expects everything in memory. */
static void save_for_landings(Allocator *allocator, const Node *node)
{
    ARRAY_EACH (edge, node->successors)
        if (cfg_node(allocator->cfg, edge->to)->predecessors.count > 1)
            ARRAY_EACH (live, allocator->liveness.on_entry[edge->to])
                save_now(allocator, live->value);
}

static bool allocate_node(Allocator *allocator, NodeId id, OperandArray *results)
{
    Node *node = cfg_node(allocator->cfg, id);
    allocator->node = id;
    allocator->position = 0;
    allocator->steps = (StepArray){0};
    enter_node(allocator, id);
    int32_t **next_uses = find_next_uses(allocator, node);
    receive(allocator, node->parameters);
    receive(allocator, results[id]);
    for (; allocator->position < node->steps.count; allocator->position++) {
        Step step = node->steps.items[allocator->position];
        bool is_constrained = step.opcode == MACHINE_CALL || step.opcode == MACHINE_ARGUMENTS ||
                              step.opcode == MACHINE_ASSEMBLY || step.opcode == MACHINE_RETURN ||
                              step.opcode == MACHINE_LONG_JUMP;
        if (step.opcode == MACHINE_INDIRECT)
            save_for_landings(allocator, node);
        if (!(is_constrained ? allocate_constrained_step
                             : allocate_plain_step)(allocator, &step, next_uses[allocator->position]))
            return allocator->function->diagnostics.error_count
                       ? false
                       : diagnostics_error(
                             &allocator->function->diagnostics, step.place,
                             "an operation or inline assembly in '%s' has more operands than the machine "
                             "has registers (%u); add registers",
                             allocator->function->source->name, allocator->pool.count);
        OperandArray values = step.outputs;
        step.outputs.items = ARENA_COPY(allocator->function->arena, values.items, values.count);
        step.outputs.capacity = values.count;
        ARRAY_EACH (output, step.outputs)
            if (output->kind == OPERAND_VALUE) {
                allocator->lives[output->id].is_saved = false;
                *output = place_of(allocator, *output);
            }
        emit(allocator, step);
        if (step.opcode == MACHINE_CALL && !step.is_tail_call)
            results[node->successors.items[0].to] = values;
        else
            receive(allocator, values);
    }
    node->steps = allocator->steps;
    allocator->on_exit[id] = state_store(allocator);
    return true;
}

/* The last registers of each file are kept back, as far as the pool can spare them. */
static void choose_pool(Allocator *allocator)
{
    enum { SMALLEST_POOL = 3 };
    IdArray all = allocator->function->backend->pool;
    uint32_t *kept_back = ARENA_NEW(allocator->arena, uint32_t, allocator->target->machine->files.count);
    uint32_t left = all.count;
    for (uint32_t index = all.count; index--;) {
        uint32_t *count = &kept_back[target_storage_of(allocator->target, all.items[index])];
        if (*count < allocator->function->scratch_count && left > SMALLEST_POOL) {
            ++*count;
            left--;
        } else {
            registers_add(&allocator->in_pool, all.items[index]);
        }
    }
    ARRAY_EACH (id, all)
        if (registers_have(&allocator->in_pool, *id))
            ARRAY_PUSH(allocator->arena, allocator->pool, *id);
}

void allocate_registers(Function *function)
{
    Cfg *cfg = function->cfg;
    Arena *arena = arena_create();
    prepare_for_allocation(function);
    Allocator allocator = {.function = function,
                           .target = function->target,
                           .cfg = cfg,
                           .arena = arena,
                           .liveness = liveness_find(arena, cfg),
                           .scratch_slot = NO_ID,
                           .on_entry = ARENA_NEW(arena, HoldingArray, cfg->nodes.count),
                           .on_exit = ARENA_NEW(arena, HoldingArray, cfg->nodes.count)};
    allocator.loops = find_loop_needs(arena, function, &allocator.liveness);
    for (RegisterId id = 0; id < REGISTER_LIMIT; id++)
        allocator.contents[id] = NO_ID;
    choose_pool(&allocator);
    find_lives(&allocator);
    OperandArray *results =
        ARENA_NEW(arena, OperandArray, cfg->nodes.count); /* of the call before each node */
    bool succeeded = true;
    ARRAY_EACH (id, cfg->order)
        succeeded = succeeded && allocate_node(&allocator, *id, results);
    if (succeeded) {
        resolve_edges(&allocator);
        settle_stores(&allocator);
        cfg_analyse(cfg);
        cfg_drop_empty_nodes(cfg);
    }
    arena_destroy(arena);
}
