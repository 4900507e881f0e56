/* A region's path as a list of steps and exits, with the registers that are live at each. */
#include "scheduler/region/region.h"

/* From what is live after the step to what is live before it. */
static void step_back(const Function *function, const Step *step, RegisterSet *live)
{
    ARRAY_EACH (output, step->outputs)
        if (output->kind == OPERAND_REGISTER)
            registers_remove(live, output->id);
    STEP_EACH_USE (use, step)
        if (use->kind == OPERAND_REGISTER)
            registers_add(live, use->id);
    if (step->is_tail_call && function->target->return_address != NO_ID)
        registers_add(live, function->target->return_address);
}

static RegisterSet live_on_exit(const Function *function, const RegisterSet *on_entry, const Node *node)
{
    RegisterSet live = {0};
    if (function->backend->stack_pointer != NO_ID)
        registers_add(&live, function->backend->stack_pointer);
    ARRAY_EACH (edge, node->successors)
        registers_unite(&live, &on_entry[edge->to]);
    return live;
}

static const RegisterSet *find_live_registers(const Function *function)
{
    const Cfg *cfg = function->cfg;
    RegisterSet *on_entry = ARENA_NEW(function->arena, RegisterSet, cfg->nodes.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t position = cfg->order.count; position--;) {
            const Node *node = cfg_node(cfg, cfg->order.items[position]);
            RegisterSet live = live_on_exit(function, on_entry, node);
            for (uint32_t index = node->steps.count; index--;)
                step_back(function, &node->steps.items[index], &live);
            changed |= registers_unite(&on_entry[cfg->order.items[position]], &live);
        }
    }
    return on_entry;
}

static RegionStep control_item(const Function *function, const RegisterSet *on_entry, const Node *node,
                               NodeId onward)
{
    const Step *step = node_control(node);
    if (step->opcode == MACHINE_BRANCH) {
        bool is_inverted = node->successors.items[0].to == onward;
        const Edge *taken = &node->successors.items[is_inverted];
        return (RegionStep){.step = step,
                            .exit = EXIT_BRANCH,
                            .destination = {OPERAND_NODE, taken->to, 0},
                            .is_inverted = is_inverted,
                            .probability = taken->probability,
                            .live_beyond = on_entry[taken->to]};
    }
    RegionStep item = {.step = step,
                       .exit = step->opcode == MACHINE_CALL && !step->is_tail_call ? EXIT_CALL : EXIT_JUMP,
                       .destination = step->inputs.items[0],
                       .live_beyond = live_on_exit(function, on_entry, node)};
    Step passing = *step;
    passing.inputs = (OperandArray){step->inputs.items + 1, step->inputs.count - 1, 0};
    step_back(function, &passing, &item.live_beyond);
    return item;
}

static void annotate_items(Region *region)
{
    RegisterSet live = {0};
    uint32_t oldest_transient = NO_ID; /* that a later item uses */
    for (uint32_t index = region->items.count; index--;) {
        RegionStep *item = &region->items.items[index];
        item->live_after = live;
        item->is_glued = oldest_transient != NO_ID;
        if (item->exit) {
            registers_unite(&live, &item->live_beyond);
            if (item->destination.kind == OPERAND_REGISTER)
                registers_add(&live, item->destination.id);
            if (item->exit == EXIT_BRANCH && item->step->guard.kind == OPERAND_REGISTER)
                registers_add(&live, item->step->guard.id);
            continue;
        }
        step_back(region->function, item->step, &live);
        if (item->step->outputs.count && item->step->outputs.items[0].kind == OPERAND_TRANSIENT &&
            item->step->outputs.items[0].id == oldest_transient)
            oldest_transient = NO_ID;
        ARRAY_EACH (input, item->step->inputs)
            if (input->kind == OPERAND_TRANSIENT)
                oldest_transient = MIN(oldest_transient, input->id);
    }
}

static void flatten(Region *region, const RegisterSet *on_entry, NodeId next, bool falls)
{
    const Function *function = region->function;
    for (uint32_t index = 0; index < region->nodes.count; index++) {
        const Node *node = cfg_node(function->cfg, region->nodes.items[index]);
        NodeId onward = index + 1 < region->nodes.count ? region->nodes.items[index + 1] : next;
        ARRAY_EACH (step, node->steps)
            ARRAY_PUSH(function->arena, region->items,
                       step == node_control(node) ? control_item(function, on_entry, node, onward)
                                                  : (RegionStep){.step = step});
    }
    if (!region->items.count || region_step_goes_on(&ARRAY_LAST(region->items))) {
        RegionStep last = {.exit = falls || next == NO_ID ? EXIT_FALL : EXIT_JUMP,
                           .destination = {OPERAND_NODE, next, 0}};
        last.live_beyond = next == NO_ID ? live_on_exit(function, on_entry, &(Node){0}) : on_entry[next];
        ARRAY_PUSH(function->arena, region->items, last);
    }
    annotate_items(region);
}

void regions_flatten(Function *function, const NodeId *next)
{
    const RegisterSet *on_entry = find_live_registers(function);
    for (uint32_t index = 0; index < function->regions.count; index++)
        flatten(&function->regions.items[index], on_entry, next[index],
                index + 1 < function->regions.count &&
                    function->regions.items[index + 1].nodes.items[0] == next[index]);
}

void regions_print(const Function *function, Text *text)
{
    static const char *const endings[] = {
        [EXIT_JUMP] = "jumps", [EXIT_CALL] = "calls", [EXIT_FALL] = "falls through"};
    text_format(text, "function %s\n", function->source->name);
    ARRAY_EACH (region, function->regions) {
        text_append(text, region->is_loop ? "  loop" : "  region");
        ARRAY_EACH (id, region->nodes)
            text_format(text, " n%u", *id);
        text_format(text, ": %s\n", endings[ARRAY_LAST(region->items).exit]);
    }
}
