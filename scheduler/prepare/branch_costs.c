/* Converted code costs its whole height on every path, also on one that would have left at the first test. A
 * branch costs its delay slots on the side that jumps, and a join keeps the code after it from starting
 * early. */
#include "scheduler/prepare/branch_costs.h"

#include "scheduler/tuning.h"

#include <math.h>

static StepArray last_steps(const Node *node)
{
    uint32_t count = MIN(node->steps.count, ESTIMATED_STEP_LIMIT);
    return (StepArray){node->steps.items + node->steps.count - count, count, count};
}

static float jump_cycles(const Estimate *estimate)
{
    return (float)estimate->function->target->delay_slots + 1;
}

/* Begins with the node. Returns the cycle of its jump. */
static float begin_with(Estimate *estimate, const Node *node)
{
    estimate_begin(estimate);
    estimate_add_steps(estimate, last_steps(node), 0);
    return estimate_guard_ready(estimate, ARRAY_LAST(node->steps).guard);
}

static void add_jump(Estimate *estimate, float cycle)
{
    estimate_add_work(estimate, JUMP_OPERATIONS, NO_OPERAND, cycle + jump_cycles(estimate));
}

/* What the next region does in the delay slots is not paid for twice. */
static float cycles_until_taken(Estimate *estimate, const Node *node)
{
    add_jump(estimate, begin_with(estimate, node));
    return estimate_cycles(estimate) - SHARE_OF_JUMP_HIDDEN * jump_cycles(estimate);
}

static void add_selects(Estimate *estimate, float guard_cycle, const Edge *first, const Edge *second)
{
    const Node *join = cfg_node(estimate->function->cfg, first->to);
    for (uint32_t index = 0; index < first->arguments.count; index++) {
        Operand one = first->arguments.items[index], other = second->arguments.items[index];
        float cycle = MAX(estimate_ready(estimate, one), estimate_ready(estimate, other));
        if (operands_equal(one, other))
            estimate_add_work(estimate, 0, join->parameters.items[index], cycle);
        else
            estimate_add_work(estimate, target_select_operations(estimate->function->target),
                              join->parameters.items[index], MAX(cycle, guard_cycle) + SELECT_CYCLES);
    }
}

static void add_join(Estimate *estimate, const Node *join)
{
    const Step *control = node_control(join);
    uint32_t count = MIN(join->steps.count, ESTIMATED_STEP_LIMIT);
    estimate_add_steps(estimate, (StepArray){join->steps.items, count, count}, 0);
    if (control && count == join->steps.count)
        add_jump(estimate, estimate_guard_ready(estimate, control->guard));
}

/* What the strategy adds to the cycles of the branching form. */
static float branch_handicap(const Estimate *estimate, const Node *node)
{
    const Function *function = estimate->function;
    switch (function_strategy(function, (NodeId)(node - function->cfg->nodes.items)).conversion) {
    case CONVERT_NOTHING:
        return -INFINITY;
    case CONVERT_EAGERLY:
        return EAGER_CONVERSION_JUMPS * jump_cycles(estimate);
    case CONVERT_ALL:
        return INFINITY;
    default:
        return 0;
    }
}

bool fork_is_worth_converting(Estimate *estimate, const Node *node, Node *const arms[2],
                              const Edge *const onward[2])
{
    const Edge *edges = node->successors.items;
    const Node *join = cfg_node(estimate->function->cfg, onward[0]->to);
    bool absorbs_join = join->predecessors.count == 2 && join != node;
    float jump = begin_with(estimate, node);
    for (int side = 0; side < 2; side++)
        if (arms[side])
            estimate_add_steps(estimate, arms[side]->steps, jump);
    add_selects(estimate, jump, onward[0], onward[1]);
    if (absorbs_join)
        add_join(estimate, join);
    float converted = estimate_cycles(estimate);

    /* An only arm is reached by falling through, unless it is rare. */
    int falls = edges[1].probability > edges[0].probability;
    if (!arms[falls] && edges[!falls].probability >= LEAST_TRACE_PROBABILITY)
        falls = !falls;
    add_jump(estimate, begin_with(estimate, node));
    if (arms[falls])
        estimate_add_steps(estimate, arms[falls]->steps, jump);
    float falling = estimate_cycles(estimate), jumping = cycles_until_taken(estimate, node);
    if (arms[!falls]) {
        estimate_begin(estimate);
        estimate_add_steps(estimate, arms[!falls]->steps, 0);
        add_jump(estimate, 0);
        jumping += estimate_cycles(estimate) - SHARE_OF_JUMP_HIDDEN * jump_cycles(estimate);
    }
    float branching = edges[falls].probability * falling + edges[!falls].probability * jumping;
    if (absorbs_join) {
        estimate_begin(estimate);
        add_join(estimate, join);
        branching += estimate_cycles(estimate);
    }
    return converted <= branching + branch_handicap(estimate, node);
}

bool short_circuit_is_worth_converting(Estimate *estimate, const Node *node, int side, const Edge *joining)
{
    const Edge *edges = node->successors.items;
    const Node *arm = cfg_node(estimate->function->cfg, edges[side].to);
    Operand first = ARRAY_LAST(node->steps).guard, second = ARRAY_LAST(arm->steps).guard;
    float jump = begin_with(estimate, node);
    estimate_add_steps(estimate, arm->steps, jump);
    float conjunction = MAX(estimate_ready(estimate, first), estimate_ready(estimate, second)) + 1;
    estimate_add_work(estimate, 1, NO_OPERAND, conjunction);
    add_selects(estimate, jump, joining, &edges[!side]);
    add_jump(estimate, conjunction + (float)target_guard_delay(estimate->function->target));
    float converted = estimate_cycles(estimate);

    add_jump(estimate, begin_with(estimate, node));
    estimate_add_steps(estimate, arm->steps, jump);
    add_jump(estimate, MAX(estimate_guard_ready(estimate, second), jump + jump_cycles(estimate)));
    float both = estimate_cycles(estimate);
    add_jump(estimate, begin_with(estimate, node));
    float branching = edges[side].probability * both + edges[!side].probability * estimate_cycles(estimate);
    return converted <= branching + branch_handicap(estimate, node);
}
