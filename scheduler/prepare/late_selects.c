/* A walk down a tree loads from (c ? a : b) + y, where c is known last. Both sums are made while c is on its
 * way, and the select comes after them: c ? a + y : b + y. That takes an operation more, so it is for nodes
 * of loops that wait for their chain.
 *
 * What must hold: only the sums run on speculation, never the load. */
#include "scheduler/prepare/estimate.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/select/selector.h"

typedef struct {
    Estimate estimate;
    NodeId id;
    bool *is_address; /* by value: a load of the node takes it as it is */
} Walk;

static bool sink_select(Selector *selector, const Step *sum, void *context)
{
    const Walk *walk = context;
    if (name_of(selector, sum) != OPERATION_ADD || !walk->is_address[sum->outputs.items[0].id])
        return false;
    Cfg *cfg = selector->cfg;
    for (int side = 0; side < 2; side++) {
        const Step *select = source_of(selector, sum->inputs.items[side]);
        if (!select || select->opcode != MACHINE_SELECT ||
            selector->definitions[select->outputs.items[0].id].node != walk->id)
            continue;
        Operand other = sum->inputs.items[!side], arms[2];
        float ready = estimate_ready(&walk->estimate, other);
        ARRAY_EACH (arm, select->inputs)
            ready = MAX(ready, estimate_ready(&walk->estimate, *arm));
        if (ready + 1 > estimate_guard_ready(&walk->estimate, select->guard))
            continue;
        for (int arm = 0; arm < 2; arm++)
            arms[arm] = emit_step(selector, step_binary(cfg->arena, sum->operation, cfg_new_value(cfg), other,
                                                        select->inputs.items[arm]));
        emit_step(selector, step_select(cfg->arena, sum->outputs.items[0], select->guard, arms[0], arms[1]));
        return true;
    }
    return false;
}

void sink_late_selects(Selector *selector)
{
    if (!target_has_guards(selector->target) || selector->function->wants_small_code)
        return;
    Walk walk = {.estimate = estimate_create(selector->arena, selector->function),
                 .is_address = ARENA_NEW(selector->arena, bool, selector->cfg->value_count)};
    CFG_EACH_STEP (id, step, selector->cfg)
        if (step->memory && step->outputs.count && step->inputs.items[0].kind == OPERAND_VALUE)
            walk.is_address[step->inputs.items[0].id] = true;
    ARRAY_EACH (id, selector->cfg->order) {
        const Node *node = cfg_node(selector->cfg, *id);
        if (node->loop == NO_ID)
            continue;
        walk.id = *id;
        estimate_begin(&walk.estimate);
        estimate_add_steps(&walk.estimate, node->steps, 0);
        if (walk.estimate.height >
            WAITING_CHAIN_FACTOR * walk.estimate.operations / selector->target->operations_per_cycle)
            replace_steps(selector, *id, sink_select, &walk);
    }
}
