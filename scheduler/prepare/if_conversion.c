/* If-conversion. A branch absorbs the nodes that only it leads to: one (a triangle), two (a diamond), or one
 * that branches again to where the first may go (a short circuit). What is harmless is speculated and the
 * rest is guarded; differing arguments become selects. Nested shapes go from the inside out, a level each
 * round.
 *
 * What must hold: a speculated step cannot fault or show; a guard is 0 or 1 wherever it is combined with
 * another, even on a path that never tested it; and edges merge only if they say the same of their loop. */
#include "cfg/definitions.h"
#include "scheduler/prepare/branch_costs.h"
#include "scheduler/prepare/prepare.h"

enum { ROUND_LIMIT = 8, ARM_STEP_LIMIT = 96, CONDITION_DEPTH = 4 };

typedef struct {
    Operand value;
    bool is_inverted;
} Predicate;

typedef struct {
    Function *function;
    const Target *target;
    Cfg *cfg;
    StepArray steps; /* to add before the branch */
    Estimate estimate;
    bool *is_condition; /* by value: 0 or 1, whatever the inputs of its step hold */
    uint32_t old_value_count;
} Converter;

static bool can_absorb(const Converter *converter, const Node *node)
{
    const Target *target = converter->target;
    if (node->predecessors.count != 1 || node->parameters.count || node->steps.count > ARM_STEP_LIMIT)
        return false;
    ARRAY_EACH (step, node->steps) {
        if (step->opcode == MACHINE_BRANCH)
            continue;
        ARRAY_EACH (output, step->outputs)
            if (cfg_is_vector(converter->cfg, *output))
                return false;
        ARRAY_EACH (input, step->inputs)
            if (cfg_is_vector(converter->cfg, *input))
                return false;
        if (step->opcode == MACHINE_COPY &&
            (step->inputs.items[0].kind == OPERAND_SLOT || step->outputs.items[0].kind != OPERAND_VALUE))
            return false;
        if (!step_is_speculable(target->machine, step) &&
            (step->opcode != MACHINE_OPERATION || !target_can_guard_step(target, step)))
            return false;
    }
    return true;
}

static Operand emit(Converter *converter, OperationId operation, Operand first, Operand second)
{
    Operand output = cfg_new_value(converter->cfg);
    ARRAY_PUSH(converter->cfg->arena, converter->steps,
               step_binary(converter->cfg->arena, operation, output, first, second));
    return output;
}

/* A condition that was computed on speculation may hold anything, unless it is made of comparisons. */
static bool is_clean(const Converter *converter, Operand condition, int depth)
{
    const WordOperations *word = &converter->target->word;
    ARRAY_EACH (step, converter->steps) {
        bool defines = false;
        ARRAY_EACH (output, step->outputs)
            defines |= operands_equal(*output, condition);
        if (!defines)
            continue;
        bool is_logic = step->opcode == MACHINE_OPERATION && step->guard.kind == OPERAND_UNDEFINED &&
                        (step->operation == word->and || step->operation == word->or);
        return step_gives_condition(converter->target, step) ||
               (is_logic && depth && is_clean(converter, step->inputs.items[0], depth - 1) &&
                is_clean(converter, step->inputs.items[1], depth - 1));
    }
    return condition.kind == OPERAND_VALUE && condition.id < converter->old_value_count &&
           converter->is_condition[condition.id];
}

static Predicate conjoin(Converter *converter, Predicate outer, Predicate inner)
{
    const Target *target = converter->target;
    if (outer.is_inverted && !is_clean(converter, inner.value, CONDITION_DEPTH))
        inner.value = emit(converter, target->word.and, inner.value, operand_number(1));
    if (outer.is_inverted == inner.is_inverted)
        return (Predicate){
            emit(converter, outer.is_inverted ? target->word.or : target->word.and, outer.value, inner.value),
            outer.is_inverted};
    Operand plain = outer.is_inverted ? inner.value : outer.value,
            negated = outer.is_inverted ? outer.value : inner.value;
    OperationId above = target_by_width(target, OPERATION_GTU, OPERATION_GTU64);
    if (target_has(target, above))
        return (Predicate){emit(converter, above, plain, negated), false};
    return (Predicate){emit(converter, target->word.and, plain,
                            emit(converter, target->word.xor, negated, operand_number(1))),
                       false};
}

static void absorb(Converter *converter, Node *arm, Predicate predicate)
{
    Predicate last_inner = {NO_OPERAND, false}, combined = predicate;
    ARRAY_EACH (each, arm->steps) {
        Step step = *each;
        if (step.opcode == MACHINE_BRANCH)
            break;
        if (!step_is_speculable(converter->target->machine, &step)) {
            Predicate inner = {step.guard, step.is_inverted};
            if (!operands_equal(inner.value, last_inner.value) || inner.is_inverted != last_inner.is_inverted)
                combined =
                    step.guard.kind == OPERAND_UNDEFINED ? predicate : conjoin(converter, predicate, inner);
            last_inner = inner;
            step.guard = combined.value;
            step.is_inverted = combined.is_inverted;
        }
        ARRAY_PUSH(converter->cfg->arena, converter->steps, step);
    }
}

/* An edge with the arguments of `chosen` if the predicate holds, and else those of `other`. */
static Edge merge_edges(Converter *converter, Predicate predicate, const Edge *chosen, const Edge *other,
                        float probability)
{
    Arena *arena = converter->cfg->arena;
    Edge merged = {
        .to = chosen->to, .kind = chosen->kind, .probability = probability, .repeats = chosen->repeats};
    const Edge *if_true = predicate.is_inverted ? other : chosen,
               *if_false = predicate.is_inverted ? chosen : other;
    for (uint32_t index = 0; index < chosen->arguments.count; index++) {
        Operand value = cfg_new_value(converter->cfg);
        ARRAY_PUSH(arena, converter->steps,
                   step_select(arena, value, predicate.value, if_true->arguments.items[index],
                               if_false->arguments.items[index]));
        ARRAY_PUSH(arena, merged.arguments, value);
    }
    return merged;
}

/* The vectors have been made to fit their registers as the branches stand. */
static bool can_merge(const Converter *converter, const Edge *first, const Edge *second)
{
    bool can = edges_can_merge(first, second);
    for (uint32_t index = 0; can && index < first->arguments.count; index++)
        can = !cfg_is_vector(converter->cfg, cfg_node(converter->cfg, first->to)->parameters.items[index]) ||
              operands_equal(first->arguments.items[index], second->arguments.items[index]);
    return can;
}

static Node *simple_arm(const Converter *converter, const Edge *edge)
{
    Node *arm = cfg_node(converter->cfg, edge->to);
    return arm->successors.count == 1 && can_absorb(converter, arm) ? arm : NULL;
}

static bool convert_fork(Converter *converter, Node *node)
{
    const Edge *edges = node->successors.items, *onward[2];
    Node *arms[2];
    for (int side = 0; side < 2; side++) {
        arms[side] = simple_arm(converter, &edges[side]);
        onward[side] = arms[side] ? &arms[side]->successors.items[0] : &edges[side];
    }
    if (!can_merge(converter, onward[0], onward[1]))
        return false;
    if (!fork_is_worth_converting(&converter->estimate, node, arms, onward))
        return false;
    Operand condition = ARRAY_LAST(node->steps).guard;
    for (int side = 0; side < 2; side++)
        if (arms[side])
            absorb(converter, arms[side], (Predicate){condition, side});
    node->successors.items[0] =
        merge_edges(converter, (Predicate){condition, false}, onward[0], onward[1], 1);
    node->successors.count = 1;
    node->steps.count--;
    return true;
}

static bool convert_short_circuit(Converter *converter, Node *node, int side)
{
    Edge *edges = node->successors.items;
    Node *arm = cfg_node(converter->cfg, edges[side].to);
    const Step *inner = node_control(arm);
    if (arm == node || !inner || inner->opcode != MACHINE_BRANCH || !can_absorb(converter, arm))
        return false;
    int shared = arm->successors.items[1].to == edges[!side].to;
    const Edge *joining = &arm->successors.items[shared];
    if (!can_merge(converter, joining, &edges[!side]))
        return false;
    if (!short_circuit_is_worth_converting(&converter->estimate, node, side, joining))
        return false;
    Step *branch = &ARRAY_LAST(node->steps);
    Predicate enters = {branch->guard, side};
    absorb(converter, arm, enters);
    Edge passing = arm->successors.items[!shared];
    passing.probability *= edges[side].probability;
    Edge merged = merge_edges(converter, enters, joining, &edges[!side], 1 - passing.probability);
    Predicate passes = conjoin(converter, enters, (Predicate){inner->guard, !shared});
    edges[passes.is_inverted] = passing;
    edges[!passes.is_inverted] = merged;
    branch->guard = passes.value;
    branch->site = 0;
    return true;
}

void convert_ifs(Function *function)
{
    Cfg *cfg = function->cfg;
    Converter converter = {.function = function,
                           .target = function->target,
                           .cfg = cfg,
                           .estimate = estimate_create(function->arena, function)};
    /* A guarded operation needs a register for each of its inputs, and one for its guard. */
    if (function->backend->pool.count < 4)
        return;
    bool changed = true;
    for (int round = 0; changed && round < ROUND_LIMIT; round++) {
        changed = false;
        converter.old_value_count = cfg->value_count;
        converter.is_condition = ARENA_NEW(function->arena, bool, cfg->value_count);
        const Definition *definitions = cfg_find_definitions(function->arena, cfg);
        for (uint32_t value = 0; value < cfg->value_count; value++)
            converter.is_condition[value] = step_gives_condition(function->target, definitions[value].step);
        for (uint32_t position = cfg->order.count; position--;) {
            Node *node = cfg_node(cfg, cfg->order.items[position]);
            const Step *branch = node_control(node);
            converter.steps = (StepArray){0};
            if (branch && branch->opcode == MACHINE_BRANCH &&
                (convert_fork(&converter, node) || convert_short_circuit(&converter, node, 0) ||
                 convert_short_circuit(&converter, node, 1))) {
                node_append(function->arena, node, converter.steps);
                changed = true;
            }
        }
        if (changed)
            cfg_simplify(cfg);
    }
}
