/* Order, dominators (Cooper, Harvey and Kennedy, 2001), natural loops and frequencies (Wu and
 * Larus, 1994). */
#include "cfg/cfg.h"

#include "support/bits.h"

/* The less likely successor is visited first, so that the likelier one comes first in reverse postorder. */
static uint32_t successor_to_visit(const Node *node, uint32_t turn)
{
    bool flips = node->successors.count == 2 &&
                 node->successors.items[0].probability > node->successors.items[1].probability;
    return flips ? 1 - turn : turn;
}

static void find_order(Cfg *cfg, Arena *scratch)
{
    uint32_t count = cfg->nodes.count, depth = 0, finished = count;
    NodeId *stack = ARENA_NEW(scratch, NodeId, count), *reversed = ARENA_NEW(scratch, NodeId, count);
    uint32_t *turns = ids_unset(scratch, count);
    stack[depth++] = CFG_ENTRY;
    turns[CFG_ENTRY] = 0;
    while (depth) {
        NodeId id = stack[depth - 1];
        const Node *node = cfg_node(cfg, id);
        if (turns[id] == node->successors.count) {
            reversed[--finished] = stack[--depth];
            continue;
        }
        NodeId next = node->successors.items[successor_to_visit(node, turns[id]++)].to;
        if (turns[next] == NO_ID) {
            turns[next] = 0;
            stack[depth++] = next;
        }
    }
    ARRAY_EACH (node, cfg->nodes) {
        node->position = node->dominator = node->loop = NO_ID;
        node->predecessors.count = 0;
        node->frequency = 0;
        /* Its steps and edges may live on in another node, with the same operands. */
        if (turns[node - cfg->nodes.items] == NO_ID)
            node->parameters.count = node->steps.count = node->successors.count = 0;
    }
    cfg->order.count = 0;
    for (uint32_t index = finished; index < count; index++) {
        cfg_node(cfg, reversed[index])->position = cfg->order.count;
        ARRAY_PUSH(cfg->arena, cfg->order, reversed[index]);
    }
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        for (uint32_t index = 0; index < node->successors.count; index++) {
            Node *target = cfg_node(cfg, node->successors.items[index].to);
            node->successors.items[index].is_back = target->position <= node->position;
            ARRAY_PUSH(cfg->arena, target->predecessors, (Predecessor){*id, index});
        }
    }
}

static NodeId common_dominator(const Cfg *cfg, NodeId first, NodeId second)
{
    while (first != second)
        if (cfg_node(cfg, first)->position > cfg_node(cfg, second)->position)
            first = cfg_node(cfg, first)->dominator;
        else
            second = cfg_node(cfg, second)->dominator;
    return first;
}

static void find_dominators(Cfg *cfg)
{
    cfg_node(cfg, CFG_ENTRY)->dominator = CFG_ENTRY;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t position = 1; position < cfg->order.count; position++) {
            Node *node = cfg_node(cfg, cfg->order.items[position]);
            NodeId found = NO_ID;
            for (uint32_t index = node->predecessors.count; index--;) {
                NodeId from = node->predecessors.items[index].from;
                if (cfg_node(cfg, from)->dominator != NO_ID)
                    found = found == NO_ID ? from : common_dominator(cfg, found, from);
            }
            changed |= found != node->dominator;
            node->dominator = found;
        }
    }
}

static void find_loop(Cfg *cfg, Arena *scratch, NodeId header)
{
    IdArray pending = {0};
    ARRAY_EACH (predecessor, cfg_node(cfg, header)->predecessors)
        if (cfg_edge(cfg, *predecessor)->is_back &&
            common_dominator(cfg, header, predecessor->from) == header)
            ARRAY_PUSH(scratch, pending, predecessor->from);
    if (!pending.count)
        return;
    LoopId id = cfg->loops.count;
    ARRAY_PUSH(cfg->arena, cfg->loops, (Loop){.header = header, .parent = NO_ID, .is_innermost = true});
    cfg_node(cfg, header)->loop = id;
    while (pending.count) {
        Node *node = cfg_node(cfg, pending.items[--pending.count]);
        LoopId outermost = node->loop;
        while (outermost != NO_ID && cfg->loops.items[outermost].parent != NO_ID)
            outermost = cfg->loops.items[outermost].parent;
        if (outermost == id)
            continue;
        if (outermost == NO_ID) {
            node->loop = id;
        } else {
            cfg->loops.items[outermost].parent = id;
            cfg->loops.items[id].is_innermost = false;
            node = cfg_node(cfg, cfg->loops.items[outermost].header);
        }
        ARRAY_EACH (predecessor, node->predecessors)
            ARRAY_PUSH(scratch, pending, predecessor->from);
    }
}

static void find_loops(Cfg *cfg, Arena *scratch)
{
    cfg->loops.count = 0;
    for (uint32_t position = cfg->order.count; position--;)
        find_loop(cfg, scratch, cfg->order.items[position]);
    for (LoopId id = cfg->loops.count; id--;) {
        Loop *loop = &cfg->loops.items[id];
        loop->depth = 1 + (loop->parent == NO_ID ? 0 : cfg->loops.items[loop->parent].depth);
    }
    ARRAY_EACH (id, cfg->order)
        for (LoopId loop = cfg_node(cfg, *id)->loop; loop != NO_ID; loop = cfg->loops.items[loop].parent)
            ARRAY_PUSH(cfg->arena, cfg->loops.items[loop].nodes, *id);
}

static float inflow(const Cfg *cfg, const Node *node, bool by_back_edges)
{
    float sum = 0;
    ARRAY_EACH (predecessor, node->predecessors) {
        const Edge *edge = cfg_edge(cfg, *predecessor);
        if (edge->is_back == by_back_edges)
            sum += cfg_node(cfg, predecessor->from)->frequency * edge->probability;
    }
    return sum;
}

/* Frequencies for each visit of the first node. `iterations` is by node, and 0 where no loop begins. */
static void spread_frequency(Cfg *cfg, IdArray nodes, const float *iterations)
{
    const float least = 1e-6F, most = 1e12F;
    ARRAY_EACH (id, nodes) {
        Node *node = cfg_node(cfg, *id);
        float frequency = id == nodes.items ? 1 : inflow(cfg, node, false) * MAX(iterations[*id], 1);
        node->frequency = MIN(MAX(frequency, least), most);
    }
}

static void find_frequencies(Cfg *cfg, Arena *scratch)
{
    const float likeliest_repeat = 0.9999F;
    float *iterations = ARENA_NEW(scratch, float, cfg->nodes.count);
    ARRAY_EACH (loop, cfg->loops) {
        spread_frequency(cfg, loop->nodes, iterations);
        float repeat = inflow(cfg, cfg_node(cfg, loop->header), true);
        iterations[loop->header] = 1 / (1 - MIN(repeat, likeliest_repeat));
    }
    spread_frequency(cfg, cfg->order, iterations);
}

void cfg_analyse(Cfg *cfg)
{
    Arena *scratch = arena_create();
    find_order(cfg, scratch);
    find_dominators(cfg);
    find_loops(cfg, scratch);
    find_frequencies(cfg, scratch);
    arena_destroy(scratch);
}
