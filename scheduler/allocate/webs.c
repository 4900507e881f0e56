/* What is known of each value before the walk: its life, its web, and the registers and files that
 * suit it. */
#include "scheduler/allocate/allocator.h"
#include "scheduler/module/call_graph.h"
#include "scheduler/prepare/prepare.h"

#include <stdlib.h>

enum { GUARD_RANGE_LIMIT = 48, WEB_PAIR_LIMIT = 4096 };

typedef struct {
    uint32_t uses, local_guard_uses, last_guard_use;
} GuardUses;

/* A step whose guard is in a word register needs a guard register to spare. */
static RegisterId free_guard_register(const Target *target, const Node *node, const RegisterSet *taken,
                                      uint32_t first, uint32_t last, Operand condition)
{
    RegisterSet all = {0};
    for (uint32_t index = first; index <= last; index++) {
        Operand guard = node->steps.items[index].guard;
        bool needs_spare = guard.kind != OPERAND_UNDEFINED && guard.kind != OPERAND_REGISTER &&
                           !operands_equal(guard, condition);
        if (registers_count(&taken[index]) + 1 + needs_spare > target->guard_registers.count)
            return NO_ID;
        registers_unite(&all, &taken[index]);
    }
    ARRAY_EACH (id, target->guard_registers)
        if (!registers_have(&all, *id))
            return *id;
    return NO_ID;
}

static void assign_guards(Function *function, Node *node, GuardUses *uses)
{
    RegisterSet *taken = NULL;
    ARRAY_EACH (step, node->steps)
        if (step->guard.kind == OPERAND_VALUE) {
            uses[step->guard.id].local_guard_uses++;
            uses[step->guard.id].last_guard_use = (uint32_t)(step - node->steps.items);
        }
    for (uint32_t index = 0; index < node->steps.count; index++) {
        Step *step = &node->steps.items[index];
        if (!step_gives_condition(function->target, step))
            continue;
        Operand condition = step->outputs.items[0];
        GuardUses use = uses[condition.id];
        if (!use.uses || use.uses != use.local_guard_uses || use.last_guard_use - index > GUARD_RANGE_LIMIT)
            continue;
        taken = taken ? taken : ARENA_NEW(function->arena, RegisterSet, node->steps.count);
        RegisterId chosen =
            free_guard_register(function->target, node, taken, index + 1, use.last_guard_use, condition);
        for (uint32_t later = index + 1; chosen != NO_ID && later <= use.last_guard_use; later++) {
            registers_add(&taken[later], chosen);
            if (operands_equal(node->steps.items[later].guard, condition))
                node->steps.items[later].guard = step->outputs.items[0] = operand_register(chosen);
        }
    }
}

/* A copy before a branch is cheaper than a node on its edge, which needs a jump of its own. */
static void copy_arguments_early(Function *function, Node *node, Edge *edge)
{
    const float least_probability = 0.2F;
    if (node->successors.count < 2 || edge->probability < least_probability)
        return;
    for (uint32_t index = edge->arguments.count; index--;) {
        Operand *argument = &edge->arguments.items[index];
        bool needs_copy = operand_is_constant(*argument);
        for (uint32_t other = 0; other < index && argument->kind == OPERAND_VALUE; other++)
            needs_copy |= operands_equal(*argument, edge->arguments.items[other]);
        if (!needs_copy || cfg_is_vector(function->cfg, *argument))
            continue;
        Step copy = step_copy(function->arena, cfg_new_value(function->cfg), *argument);
        node_append(function->arena, node, (StepArray){&copy, 1, 1});
        *argument = copy.outputs.items[0];
    }
}

void prepare_for_allocation(Function *function)
{
    Cfg *cfg = function->cfg;
    const Target *target = function->target;
    ARRAY_EACH (id, cfg->order)
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors)
            if (function->backend->pool.count > 6 &&
                (edge->is_back || cfg_node(cfg, edge->to)->loop == NO_ID ||
                 cfg->loops.items[cfg_node(cfg, edge->to)->loop].header != edge->to))
                copy_arguments_early(function, cfg_node(cfg, *id), edge);
    if (!target->guard_registers.count || !target->can_guard[0] || !target->can_guard[1])
        return;
    GuardUses *uses = ARENA_NEW(function->arena, GuardUses, cfg->value_count);
    ARRAY_EACH (id, cfg->order) {
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            STEP_EACH_USE (use, step)
                if (use->kind == OPERAND_VALUE)
                    uses[use->id].uses++;
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors)
            ARRAY_EACH (argument, edge->arguments)
                if (argument->kind == OPERAND_VALUE)
                    uses[argument->id].uses++;
    }
    ARRAY_EACH (id, cfg->order)
        assign_guards(function, cfg_node(cfg, *id), uses);
}

static void add_file_costs(Allocator *allocator, const Step *step, uint32_t operand, uint32_t value,
                           float frequency)
{
    const Target *target = allocator->target;
    Lifetime *life = &allocator->lives[value];
    if (!life->file_costs)
        life->file_costs = ARENA_NEW(allocator->arena, float, target->machine->files.count);
    for (FileId file = 0; file < target->machine->files.count; file++) {
        uint32_t least = UNREACHABLE;
        ARRAY_EACH (alternative, target->alternatives[step->operation]) {
            StorageId port = target_port_storage(target, alternative->operands[operand].port);
            least = MIN(least, operand < step->inputs.count ? target_hops(target, file, port)
                                                            : target_hops(target, port, file));
        }
        life->file_costs[file] += frequency * (float)(least - 1);
    }
}

static void record_step(Allocator *allocator, NodeId id, const Step *step, int32_t position)
{
    Lifetime *lives = allocator->lives;
    float frequency = cfg_node(allocator->cfg, id)->frequency;
    bool weighs_files = allocator->target->is_sparse && step->opcode == MACHINE_OPERATION;
    bool passes = step->opcode == MACHINE_CALL || step->opcode == MACHINE_RETURN;
    STEP_EACH_USE (use, step) {
        if (use->kind != OPERAND_VALUE)
            continue;
        if (lives[use->id].node == id)
            lives[use->id].last_use = position;
        if (use == &step->guard)
            continue;
        uint32_t index = (uint32_t)(use - step->inputs.items);
        if (passes && index)
            lives[use->id].wish = allocator->function->backend->pool.items[index - 1];
        if (weighs_files && !is_vector(allocator, use->id))
            add_file_costs(allocator, step, index, use->id, frequency);
    }
    ARRAY_EACH (output, step->outputs) {
        if (output->kind != OPERAND_VALUE)
            continue;
        lives[output->id].node = id;
        lives[output->id].position = lives[output->id].last_use = position;
        if (step->opcode == MACHINE_COPY && operand_is_constant(step->inputs.items[0]))
            lives[output->id].constant = step->inputs.items[0];
        if (weighs_files && !is_vector(allocator, output->id))
            add_file_costs(allocator, step, step->inputs.count + (uint32_t)(output - step->outputs.items),
                           output->id, frequency);
    }
}

/* Whether `value` may be needed after `other` is defined. */
static bool outlives_definition(const Allocator *allocator, uint32_t value, uint32_t other)
{
    const Lifetime *life = &allocator->lives[value], *defined = &allocator->lives[other];
    bool leaves = live_find(allocator->liveness.on_exit[defined->node], value);
    if (life->node == defined->node)
        return life->position <= defined->position &&
               (leaves || life->last_use > defined->position || life->position == defined->position);
    if (!live_find(allocator->liveness.on_entry[defined->node], value))
        return false;
    const Node *node = cfg_node(allocator->cfg, defined->node);
    for (uint32_t index = (uint32_t)(defined->position + 1); !leaves && index < node->steps.count; index++)
        STEP_EACH_USE (use, &node->steps.items[index])
            leaves |= use->kind == OPERAND_VALUE && use->id == value;
    return leaves;
}

typedef struct {
    uint32_t parameter, argument, order;
    float frequency;
} Affinity;

static int compare_affinities(const void *first, const void *second)
{
    const Affinity *left = first, *right = second;
    if (left->frequency != right->frequency)
        return left->frequency > right->frequency ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

static void join_webs(Allocator *allocator, IdArray *members, Affinity affinity)
{
    Lifetime *lives = allocator->lives;
    uint32_t first = lives[affinity.parameter].web, second = lives[affinity.argument].web;
    if (!members[first].count)
        ARRAY_PUSH(allocator->arena, members[first], first);
    if (!members[second].count)
        ARRAY_PUSH(allocator->arena, members[second], second);
    if (first == second || members[first].count * members[second].count > WEB_PAIR_LIMIT)
        return;
    ARRAY_EACH (one, members[first])
        ARRAY_EACH (other, members[second])
            if (outlives_definition(allocator, *one, *other) || outlives_definition(allocator, *other, *one))
                return;
    ARRAY_EACH (member, members[second]) {
        lives[*member].web = first;
        ARRAY_PUSH(allocator->arena, members[first], *member);
    }
    lives[first].is_joined = true;
    registers_unite(&lives[first].crossed, &lives[second].crossed);
    if (lives[first].wish == NO_ID)
        lives[first].wish = lives[second].wish;
    if (!lives[first].file_costs)
        lives[first].file_costs = lives[second].file_costs;
    else if (lives[second].file_costs)
        for (FileId file = 0; file < allocator->target->machine->files.count; file++)
            lives[first].file_costs[file] += lives[second].file_costs[file];
}

static void find_webs(Allocator *allocator)
{
    const Cfg *cfg = allocator->cfg;
    ARRAY(Affinity) affinities = {0};
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        ARRAY_EACH (edge, node->successors)
            for (uint32_t index = 0; index < edge->arguments.count; index++) {
                Affinity affinity = {cfg_node(cfg, edge->to)->parameters.items[index].id,
                                     edge->arguments.items[index].id, affinities.count,
                                     node->frequency * edge->probability};
                if (edge->arguments.items[index].kind == OPERAND_VALUE)
                    ARRAY_PUSH(allocator->arena, affinities, affinity);
            }
    }
    if (!affinities.count)
        return;
    qsort(affinities.items, affinities.count, sizeof *affinities.items, compare_affinities);
    IdArray *members = ARENA_NEW(allocator->arena, IdArray, cfg->value_count);
    ARRAY_EACH (affinity, affinities)
        join_webs(allocator, members, *affinity);
}

void find_lives(Allocator *allocator)
{
    const Cfg *cfg = allocator->cfg;
    Lifetime *lives = allocator->lives = ARENA_NEW(allocator->arena, Lifetime, cfg->value_count);
    for (uint32_t value = 0; value < cfg->value_count; value++)
        lives[value] = (Lifetime){
            .position = -1, .last_use = -1, .web = value, .slot = NO_ID, .wish = NO_ID, .holder = NO_ID};
    bool returns_twice = false;
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        ARRAY_EACH (parameter, node->parameters)
            lives[parameter->id].node = *id;
        ARRAY_EACH (step, node->steps)
            record_step(allocator, *id, step, (int32_t)(step - node->steps.items));
        const Step *call = node_control(node);
        if (!call || call->opcode != MACHINE_CALL)
            continue;
        returns_twice |= call_returns_twice(allocator->function->backend, call);
        RegisterSet clobbers = call_clobbers(allocator->function, call);
        ARRAY_EACH (live, allocator->liveness.on_exit[*id])
            if (lives[live->value].node != *id ||
                lives[live->value].position + 1 != (int32_t)node->steps.count)
                registers_unite(&lives[live->value].crossed, &clobbers);
    }
    /* After a long jump a value is read from its slot, though it may have looked dead in between. */
    if (!returns_twice)
        find_webs(allocator);
}
