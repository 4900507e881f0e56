/* A search goes on while `more && x != key`, where `more` is known early and x comes from memory. The `and`
 * would cost a cycle after the comparison. In its place the early condition steers the comparison's operand,
 * on its way to the port: (more ? x : key) != key.
 *
 * What must hold: both sides are 0 or 1; where the early one decides, the comparison of two equal operands
 * gives that very outcome; and the key equals itself, even if the source never set it. */
#include "scheduler/prepare/estimate.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/select/selector.h"
#include "scheduler/target/conditions.h"

typedef struct {
    Estimate estimate;
    const bool *is_data, *is_unset;
    const Step *branch;
} Steering;

static bool holds_for_equals(Relation relation)
{
    return relation == RELATION_EQ || relation == RELATION_GE || relation == RELATION_GEU ||
           relation == RELATION_LE || relation == RELATION_LEU;
}

static bool may_be_unset(const bool *is_unset, Operand operand)
{
    return operand.kind == OPERAND_UNDEFINED || (operand.kind == OPERAND_VALUE && is_unset[operand.id]);
}

/* By value: whether some path gives it nothing, so that two reads of it may differ. That goes for the result
 * of a guarded operation, for what is computed from such a value, and for a parameter that gets one or none.
 */
static bool *find_unset_values(const Selector *selector)
{
    const Cfg *cfg = selector->cfg;
    bool *is_unset = ARENA_NEW(selector->arena, bool, cfg->value_count);
    for (uint32_t value = 0; value < cfg->value_count; value++) {
        const Step *step = selector->definitions[value].step;
        is_unset[value] = step && step->opcode != MACHINE_SELECT && step->guard.kind != OPERAND_UNDEFINED;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t value = 0; value < cfg->value_count; value++) {
            const Step *step = selector->definitions[value].step;
            if (is_unset[value] || !step ||
                (step->opcode != MACHINE_OPERATION && step->opcode != MACHINE_COPY))
                continue;
            ARRAY_EACH (input, step->inputs)
                if (may_be_unset(is_unset, *input))
                    changed = is_unset[value] = true;
        }
        ARRAY_EACH (id, cfg->order)
            ARRAY_EACH (parameter, cfg_node(cfg, *id)->parameters)
                DEFINITION_EACH_SOURCE (argument, cfg, &selector->definitions[parameter->id])
                    if (!is_unset[parameter->id] && may_be_unset(is_unset, *argument))
                        changed = is_unset[parameter->id] = true;
    }
    return is_unset;
}

static bool steer(Selector *selector, const Step *join, void *context)
{
    const Steering *steering = context;
    OperationId name = name_of(selector, join);
    if ((name != OPERATION_AND && name != OPERATION_IOR && name != OPERATION_GTU) ||
        steering->is_data[join->outputs.items[0].id] ||
        !operands_equal(join->outputs.items[0], steering->branch->guard))
        return false;
    const Operand *sides = join->inputs.items;
    bool second_is_late =
        estimate_ready(&steering->estimate, sides[1]) > estimate_ready(&steering->estimate, sides[0]);
    Operand early = sides[!second_is_late], late = sides[second_is_late];
    const Step *comparison = source_of(selector, late);
    Relation relation =
        step_is_plain(comparison) ? relation_of(selector->target, comparison->operation) : RELATION_NONE;
    if (relation == RELATION_NONE || early.kind != OPERAND_VALUE || !cfg_is_condition(selector->cfg, early))
        return false;
    /* Of conditions, a > b is a && !b. */
    bool negates = name == OPERATION_GTU && second_is_late;
    bool decides_if_true = name == OPERATION_IOR || (name == OPERATION_GTU && !second_is_late);
    Operand operands[] = {comparison->inputs.items[0], comparison->inputs.items[1]};
    bool side =
        estimate_ready(&steering->estimate, operands[1]) > estimate_ready(&steering->estimate, operands[0]);
    float wanted = estimate_ready(&steering->estimate, operands[side]);
    if (holds_for_equals(relation) != (name == OPERATION_IOR || negates) ||
        estimate_guard_ready(&steering->estimate, early) > wanted ||
        may_be_unset(steering->is_unset, operands[!side]))
        return false;
    Cfg *cfg = selector->cfg;
    operands[side] = emit_step(selector, step_select(cfg->arena, cfg_new_value(cfg), early,
                                                     operands[side != decides_if_true],
                                                     operands[side == decides_if_true]));
    Operand outcome = negates ? cfg_new_value(cfg) : join->outputs.items[0];
    emit_step(selector, step_binary(cfg->arena, comparison->operation, outcome, operands[0], operands[1]));
    if (negates)
        emit_step(selector, step_binary(cfg->arena, selector->target->word.xor, join->outputs.items[0],
                                        outcome, operand_number(1)));
    return true;
}

void steer_comparisons(Selector *selector)
{
    const Target *target = selector->target;
    if (target->guard_registers.count < 2 || !target->can_guard[0] || !target->can_guard[1] ||
        target->word.select != NO_ID || target->width_moves < NARROW_MACHINE_MOVES ||
        selector->function->wants_small_code)
        return;
    Steering steering = {estimate_create(selector->arena, selector->function), find_data_uses(selector),
                         find_unset_values(selector), NULL};
    ARRAY_EACH (id, selector->cfg->order) {
        const Node *node = cfg_node(selector->cfg, *id);
        steering.branch = node_control(node);
        if (!steering.branch || steering.branch->opcode != MACHINE_BRANCH)
            continue;
        estimate_begin(&steering.estimate);
        estimate_add_steps(&steering.estimate, node->steps, 0);
        replace_steps(selector, *id, steer, &steering);
    }
}
