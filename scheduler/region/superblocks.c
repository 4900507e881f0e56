/* Divides the nodes into traces that only their heads can enter, each along the likeliest edges (Hwu et al.,
 * 1993). With the copies of tail_duplication.c, in the order of block_order.c, they become the regions.
 *
 * What must hold: only the head of a trace has another predecessor; a call, a return or an indirect jump ends
 * its trace; and the code after a call follows it. */
#include "scheduler/region/traces.h"
#include "scheduler/tuning.h"

bool is_self_loop(const Cfg *cfg, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    const Step *branch = node_control(node);
    return branch && branch->opcode == MACHINE_BRANCH &&
           (node->successors.items[0].to == id) != (node->successors.items[1].to == id);
}

bool is_open_ended(const Cfg *cfg, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    const Step *control = node_control(node);
    return node->successors.count && (!control || control->opcode == MACHINE_BRANCH) &&
           !is_self_loop(cfg, id);
}

const Edge *likeliest_edge(const Node *node)
{
    const Edge *best = node->successors.items;
    ARRAY_EACH (edge, node->successors)
        best = edge->probability > best->probability ? edge : best;
    return best;
}

static NodeId continue_trace(const Former *former, NodeId id)
{
    const Node *node = cfg_node(former->cfg, id);
    const Edge *best = NULL;
    if (!is_open_ended(former->cfg, id) || !function_optimises(former->function, OPTIMISE_SUPERBLOCKS))
        return NO_ID;
    ARRAY_EACH (edge, node->successors)
        if (cfg_node(former->cfg, edge->to)->predecessors.count == 1 &&
            edge->probability >= LEAST_TRACE_PROBABILITY && (!best || edge->probability > best->probability))
            best = edge;
    return best ? best->to : NO_ID;
}

static void find_traces(Former *former)
{
    const Cfg *cfg = former->cfg;
    Arena *arena = former->function->arena;
    bool *is_taken = ARENA_NEW(arena, bool, cfg->nodes.count);
    ARRAY_EACH (head, cfg->order) {
        if (is_taken[*head] || *head == CFG_EXIT)
            continue;
        Trace trace = {.frequency = cfg_node(cfg, *head)->frequency,
                       .follower = NO_ID,
                       .leader = NO_ID,
                       .chain_end = former->traces.count};
        for (NodeId id = *head; id != NO_ID; id = continue_trace(former, id)) {
            is_taken[id] = true;
            trace.size += cfg_node(cfg, id)->steps.count;
            ARRAY_PUSH(arena, trace.nodes, id);
        }
        trace.own_count = trace.nodes.count;
        former->trace_of[*head] = former->traces.count;
        ARRAY_PUSH(arena, former->traces, trace);
    }
}

float chance_of_end(const Cfg *cfg, IdArray nodes)
{
    float chance = 1;
    for (uint32_t index = 0; index + 1 < nodes.count; index++) {
        float sum = 0;
        ARRAY_EACH (edge, cfg_node(cfg, nodes.items[index])->successors)
            sum += edge->to == nodes.items[index + 1] ? edge->probability : 0;
        chance *= sum;
    }
    return chance;
}

static void mark_reached(Former *former)
{
    IdArray pending = {0};
    ARRAY_PUSH(former->function->arena, pending, 0);
    former->traces.items[0].is_reached = true;
    while (pending.count) {
        IdArray nodes = former->traces.items[pending.items[--pending.count]].nodes;
        for (uint32_t index = 0; index < nodes.count; index++) {
            NodeId onward = index + 1 < nodes.count ? nodes.items[index + 1] : NO_ID;
            ARRAY_EACH (edge, cfg_node(former->cfg, nodes.items[index])->successors) {
                uint32_t target = former->trace_of[edge->to];
                if (edge->to == onward)
                    onward = NO_ID;
                else if (target != NO_ID && !former->traces.items[target].is_reached) {
                    former->traces.items[target].is_reached = true;
                    ARRAY_PUSH(former->function->arena, pending, target);
                }
            }
        }
    }
}

/* Of a branch's two edges, the one that the jump does not take. */
static NodeId choose_next(const Former *former, const Trace *trace)
{
    const Node *last = cfg_node(former->cfg, ARRAY_LAST(trace->nodes));
    const Step *control = node_control(last);
    if (!last->successors.count || last->successors.items[0].to == CFG_EXIT ||
        (control && control->opcode == MACHINE_INDIRECT))
        return NO_ID;
    if (trace->follower != NO_ID)
        return former->traces.items[trace->follower].nodes.items[0];
    if (last->successors.count == 1)
        return last->successors.items[0].to;
    const Edge *edges = last->successors.items;
    if (is_self_loop(former->cfg, ARRAY_LAST(trace->nodes)))
        return edges[edges[0].to == ARRAY_LAST(trace->nodes)].to;
    return edges[likeliest_edge(last) == edges].to;
}

void regions_form(Function *function)
{
    Former former = {.function = function,
                     .cfg = function->cfg,
                     .trace_of = ids_unset(function->arena, function->cfg->nodes.count)};
    find_traces(&former);
    if (function_optimises(function, OPTIMISE_TAIL_DUPLICATION) &&
        function_optimises(function, OPTIMISE_SUPERBLOCKS) && !function->wants_small_code)
        duplicate_tails(&former);
    mark_reached(&former);
    chain_traces(&former);
    NodeId *next = ARENA_NEW(function->arena, NodeId, former.traces.count);
    for (uint32_t first = 0; first < former.traces.count; first++) {
        if (!former.traces.items[first].is_reached || former.traces.items[first].leader != NO_ID)
            continue;
        for (uint32_t id = first; id != NO_ID; id = former.traces.items[id].follower) {
            const Trace *trace = &former.traces.items[id];
            next[function->regions.count] = choose_next(&former, trace);
            ARRAY_PUSH(function->arena, function->regions,
                       (Region){.function = function,
                                .nodes = trace->nodes,
                                .frequency = trace->frequency,
                                .is_loop = is_self_loop(former.cfg, trace->nodes.items[0])});
        }
    }
    regions_flatten(function, next);
}
