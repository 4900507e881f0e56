#include "scheduler/prepare/pressure.h"

#include "scheduler/module/call_graph.h"

/* `marks` is by value, and holds the node's id for those that are live. */
static uint32_t node_pressure(const Cfg *cfg, const Node *node, NodeId id, LiveArray on_exit, uint32_t *marks)
{
    uint32_t count = 0;
    ARRAY_EACH (live, on_exit)
        if (!cfg_is_vector(cfg, operand_value(live->value))) {
            marks[live->value] = id;
            count++;
        }
    uint32_t most = count;
    for (uint32_t index = node->steps.count; index--;) {
        const Step *step = &node->steps.items[index];
        ARRAY_EACH (output, step->outputs)
            count -= output->kind == OPERAND_VALUE && marks[output->id] == id;
        STEP_EACH_USE (use, step)
            if (use->kind == OPERAND_VALUE && !cfg_is_vector(cfg, *use) && marks[use->id] != id) {
                marks[use->id] = id;
                count++;
            }
        most = MAX(most, count);
    }
    return most;
}

const LoopNeeds *find_loop_needs(Arena *arena, const Function *function, const Liveness *liveness)
{
    const float often = 0.2F;
    const Cfg *cfg = function->cfg;
    LoopNeeds *needs = ARENA_NEW(arena, LoopNeeds, cfg->loops.count);
    uint32_t *marks = ids_unset(arena, cfg->value_count);
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        if (node->loop == NO_ID)
            continue;
        uint32_t pressure = node_pressure(cfg, node, *id, liveness->on_exit[*id], marks);
        const Step *call = node_control(node);
        for (LoopId loop = node->loop; loop != NO_ID; loop = cfg->loops.items[loop].parent) {
            needs[loop].pressure = MAX(needs[loop].pressure, pressure);
            if (call && call->opcode == MACHINE_CALL &&
                node->frequency >= often * cfg_node(cfg, cfg->loops.items[loop].header)->frequency) {
                RegisterSet clobbers = call_clobbers(function, call);
                registers_unite(&needs[loop].clobbers, &clobbers);
            }
        }
    }
    for (LoopId loop = 0; loop < cfg->loops.count; loop++)
        ARRAY_EACH (live, liveness->on_entry[cfg->loops.items[loop].header])
            needs[loop].passing +=
                live->distance >= LOOP_EXIT_DISTANCE && !cfg_is_vector(cfg, operand_value(live->value));
    return needs;
}
