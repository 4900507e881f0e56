#include "cfg/cfg.h"

Cfg *cfg_create(Arena *arena, const Machine *machine, const MachineModule *module, uint32_t function,
                uint32_t value_count)
{
    Cfg *cfg = ARENA_NEW(arena, Cfg, 1);
    *cfg = (Cfg){.arena = arena,
                 .machine = machine,
                 .module = module,
                 .function = function,
                 .value_capacity = value_count,
                 .types = ARENA_NEW(arena, ValueType, value_count)};
    while (cfg->value_count < value_count)
        cfg_new_value(cfg);
    while (cfg->nodes.count <= CFG_EXIT)
        cfg_add_node(cfg);
    return cfg;
}

/* Gives the array items of its own, with no room to spare. */
#define DETACH(arena, array)                                                                                 \
    ((array).items = ARENA_COPY(arena, (array).items, (array).count), (array).capacity = (array).count)

Cfg *cfg_copy(Arena *arena, const Cfg *original)
{
    Cfg *cfg = cfg_create(arena, original->machine, original->module, original->function, 0);
    cfg->value_count = cfg->value_capacity = original->value_count;
    cfg->types = ARENA_COPY(arena, original->types, original->value_count);
    cfg->landings = ARENA_COPY(arena, original->landings, cfg_function(original)->block_count);
    cfg->frame = original->frame;
    DETACH(arena, cfg->frame);
    cfg->nodes.items = ARENA_NEW(arena, Node, original->nodes.count);
    cfg->nodes.count = cfg->nodes.capacity = original->nodes.count;
    ARRAY_EACH (id, original->order) {
        Node *node = cfg_node(cfg, *id);
        *node = *cfg_node(original, *id);
        DETACH(arena, node->parameters);
        DETACH(arena, node->steps);
        DETACH(arena, node->successors);
        DETACH(arena, node->predecessors);
        ARRAY_EACH (edge, node->successors)
            DETACH(arena, edge->arguments);
        ARRAY_EACH (step, node->steps) {
            DETACH(arena, step->inputs);
            DETACH(arena, step->outputs);
            step->memory = step->memory ? ARENA_COPY(arena, step->memory, 1) : NULL;
        }
    }
    cfg_analyse(cfg);
    return cfg;
}

Operand cfg_new_value(Cfg *cfg)
{
    if (cfg->value_count == cfg->value_capacity)
        cfg->types = array_grow(cfg->arena, cfg->types, cfg->value_count, &cfg->value_capacity,
                                cfg->value_count + 1, sizeof *cfg->types);
    cfg->types[cfg->value_count] = cfg_bank_type(cfg, BANK_WORD);
    return operand_value(cfg->value_count++);
}

NodeId cfg_add_node(Cfg *cfg)
{
    ARRAY_PUSH(cfg->arena, cfg->nodes, (Node){.position = NO_ID, .dominator = NO_ID, .loop = NO_ID});
    return cfg->nodes.count - 1;
}

NodeId cfg_split_node(Cfg *cfg, NodeId id, uint32_t position, EdgeKind kind)
{
    NodeId next = cfg_add_node(cfg);
    Node *node = cfg_node(cfg, id), *rest = cfg_node(cfg, next);
    uint32_t count = node->steps.count - position;
    rest->steps = (StepArray){node->steps.items + position, count, count};
    rest->successors = node->successors;
    node->steps.count = node->steps.capacity = position;
    node->successors = (__typeof__(node->successors)){0};
    ARRAY_PUSH(cfg->arena, node->successors, (Edge){.to = next, .kind = kind, .probability = 1});
    return next;
}

bool cfg_split_at_calls(Cfg *cfg)
{
    uint32_t count = cfg->nodes.count;
    for (NodeId id = 0; id < cfg->nodes.count; id++)
        for (uint32_t position = 0; position < cfg_node(cfg, id)->steps.count; position++) {
            const Node *node = cfg_node(cfg, id);
            MachineOpcode opcode = node->steps.items[position].opcode;
            bool is_split = position + 1 == node->steps.count && node->successors.count &&
                            (node->successors.items[0].kind == EDGE_CALL_PASS ||
                             node->successors.items[0].to == CFG_EXIT);
            if (opcode == MACHINE_CALL && !is_split) {
                cfg_split_node(cfg, id, position + 1, EDGE_CALL_PASS);
            } else if (opcode == MACHINE_ASSEMBLY && !node->is_assembly) {
                NodeId own = cfg_split_node(cfg, id, position, EDGE_FALL_THROUGH);
                cfg_node(cfg, own)->is_assembly = true;
                cfg_split_node(cfg, own, 1, EDGE_FALL_THROUGH);
            }
        }
    return cfg->nodes.count != count;
}

NodeId cfg_split_edge(Cfg *cfg, NodeId from, uint32_t index)
{
    NodeId middle = cfg_add_node(cfg);
    Edge *edge = cfg_edge(cfg, (Predecessor){from, index});
    Edge onward = {.to = edge->to,
                   .kind = EDGE_JUMP,
                   .probability = 1,
                   .arguments = edge->arguments,
                   .repeats = edge->repeats};
    ARRAY_PUSH(cfg->arena, cfg_node(cfg, middle)->successors, onward);
    *edge = (Edge){.to = middle, .kind = edge->kind, .probability = edge->probability};
    return middle;
}

bool cfg_loop_contains(const Cfg *cfg, LoopId loop, NodeId node)
{
    LoopId inner = cfg_node(cfg, node)->loop;
    while (inner != NO_ID && inner != loop)
        inner = cfg->loops.items[inner].parent;
    return inner == loop;
}

Step *node_control(const Node *node)
{
    return node->steps.count && step_transfers_control(&ARRAY_LAST(node->steps)) ? &ARRAY_LAST(node->steps)
                                                                                 : NULL;
}

bool edges_can_merge(const Edge *first, const Edge *second)
{
    return first->to == second->to && first->repeats.trip_count == second->repeats.trip_count &&
           first->repeats.least_trips == second->repeats.least_trips &&
           first->repeats.has_independent_trips == second->repeats.has_independent_trips;
}

LoopFacts cfg_self_loop_facts(const Cfg *cfg, NodeId id)
{
    LoopFacts facts = {0};
    bool has_other_latch = false;
    ARRAY_EACH (predecessor, cfg_node(cfg, id)->predecessors)
        if (predecessor->from == id)
            facts = cfg_edge(cfg, *predecessor)->repeats;
        else
            has_other_latch |= cfg_edge(cfg, *predecessor)->repeats.trip_count != 0;
    facts.trip_count = has_other_latch ? 0 : facts.trip_count;
    return facts;
}

void node_append(Arena *arena, Node *node, StepArray steps)
{
    const Step *control = node_control(node);
    Step last = control ? node->steps.items[--node->steps.count] : (Step){0};
    ARRAY_EACH (step, steps)
        ARRAY_PUSH(arena, node->steps, *step);
    if (control)
        ARRAY_PUSH(arena, node->steps, last);
}

void node_prepend(Arena *arena, Node *node, StepArray steps)
{
    ARRAY_EACH (step, node->steps)
        ARRAY_PUSH(arena, steps, *step);
    node->steps = steps;
}
