/* The nodes are first divided into traces that only their heads can enter. A hot trace that ends in a jump
 * then takes copies of the traces that follow (superblocks: Hwu et al., 1993). Last, the regions are chained
 * so that the heaviest edges fall through (Pettis and Hansen, 1990). */
#include "scheduler/region/region.h"

#include <stdlib.h>

typedef struct {
    IdArray nodes;
    uint32_t own_count; /* the rest are copies */
    uint32_t size;      /* of its own nodes, in steps */
    float frequency;
    uint32_t follower, leader; /* in its chain */
    uint32_t chain_end;        /* of the first or last of a chain: the other end */
    bool is_reached;
} Trace;

typedef struct {
    Function *function;
    const Cfg *cfg;
    ARRAY(Trace) traces;
    uint32_t *trace_of; /* by node: the trace that it heads, or NO_ID */
} Former;

static bool is_self_loop(const Cfg *cfg, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    const Step *branch = node_control(node);
    return branch && branch->opcode == MACHINE_BRANCH &&
           (node->successors.items[0].to == id) != (node->successors.items[1].to == id);
}

/* Whether a region can go on after the node. */
static bool is_open_ended(const Cfg *cfg, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    const Step *control = node_control(node);
    return node->successors.count && (!control || control->opcode == MACHINE_BRANCH) &&
           !is_self_loop(cfg, id);
}

static const Edge *likeliest_edge(const Node *node)
{
    const Edge *best = node->successors.items;
    ARRAY_EACH (edge, node->successors)
        best = edge->probability > best->probability ? edge : best;
    return best;
}

static NodeId continue_trace(const Former *former, NodeId id)
{
    const float least_probability = 0.3F;
    const Node *node = cfg_node(former->cfg, id);
    const Edge *best = NULL;
    if (!is_open_ended(former->cfg, id) || !function_optimises(former->function, OPTIMISE_SUPERBLOCKS))
        return NO_ID;
    ARRAY_EACH (edge, node->successors)
        if (cfg_node(former->cfg, edge->to)->predecessors.count == 1 &&
            edge->probability >= least_probability && (!best || edge->probability > best->probability))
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

/* The chance that a run of the path reaches its last node. */
static float chance_of_end(const Cfg *cfg, IdArray nodes)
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

static bool can_copy(const Former *former, const Trace *trace)
{
    const Node *last = cfg_node(former->cfg, trace->nodes.items[trace->own_count - 1]);
    const Step *control = node_control(last);
    for (uint32_t index = 0; index < trace->own_count; index++)
        if (node_is_assembly(cfg_node(former->cfg, trace->nodes.items[index])))
            return false;
    /* The code after a call must follow it. */
    return !is_self_loop(former->cfg, trace->nodes.items[0]) &&
           !(control && control->opcode == MACHINE_CALL && !control->is_tail_call);
}

static void extend_trace(Former *former, Trace *trace)
{
    enum { REGION_STEP_LIMIT = 120, COPY_LIMIT = 6, UNROLLED_STEP_LIMIT = 40 };
    const Cfg *cfg = former->cfg;
    uint32_t size = trace->size;
    for (int copies = 0; copies < COPY_LIMIT && is_open_ended(cfg, ARRAY_LAST(trace->nodes)); copies++) {
        const Node *last = cfg_node(cfg, ARRAY_LAST(trace->nodes));
        const Edge *edge = likeliest_edge(last);
        if (former->trace_of[edge->to] == NO_ID)
            return;
        const Trace *next = &former->traces.items[former->trace_of[edge->to]];
        const Node *head = cfg_node(cfg, edge->to);
        float chance = chance_of_end(cfg, trace->nodes) * edge->probability;
        float runs = former->function->calls * trace->frequency * chance;
        uint32_t allowance = runs < 2 ? 2 : (runs < 30 ? 12 : (runs < 300 ? 40 : 60));
        bool repeats = ids_find(trace->nodes, edge->to) != NO_ID;
        /* An interpreter's cases are each too rare to earn a copy of the dispatch, but together they do. */
        const Step *ending = node_control(cfg_node(cfg, next->nodes.items[next->own_count - 1]));
        if (edge->is_back && ending && ending->opcode == MACHINE_INDIRECT &&
            former->function->calls * head->frequency >= 10)
            allowance = MAX(allowance, 20);
        if (next->size > allowance || size + next->size > REGION_STEP_LIMIT || chance < 0.2F ||
            !can_copy(former, next) ||
            (repeats &&
             (head->forbids_unrolling || size + next->size > UNROLLED_STEP_LIMIT || chance < 0.5F)))
            return;
        size += MAX(next->size, 1);
        for (uint32_t index = 0; index < next->own_count; index++) {
            NodeId id = next->nodes.items[index];
            ARRAY_PUSH(former->function->arena, trace->nodes, id);
        }
    }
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

typedef struct {
    uint32_t from, to, order;
    float weight;
} Link;

static int compare_links(const void *first, const void *second)
{
    const Link *left = first, *right = second;
    if (left->weight != right->weight)
        return left->weight > right->weight ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

/* A branch needs its jump whichever way falls through, so only the lesser of its edges is at stake. */
static float link_weight(const Former *former, const Trace *trace, const Edge *edge)
{
    const Node *last = cfg_node(former->cfg, ARRAY_LAST(trace->nodes));
    if (edge->kind == EDGE_CALL_PASS)
        return __builtin_inff();
    if (!function_optimises(former->function, OPTIMISE_BLOCK_ORDER))
        return former->trace_of[edge->to] == (uint32_t)(trace - former->traces.items) + 1 ? 1 : -1;
    float share = last->successors.count == 1
                      ? 1
                      : MIN(edge->probability, 1 - edge->probability) + 0.1F * edge->probability;
    return former->function->wants_small_code
               ? share
               : trace->frequency * chance_of_end(former->cfg, trace->nodes) * share;
}

static void chain_traces(Former *former)
{
    Trace *traces = former->traces.items;
    ARRAY(Link) links = {0};
    ARRAY_EACH (trace, former->traces) {
        const Node *last = cfg_node(former->cfg, ARRAY_LAST(trace->nodes));
        if (!trace->is_reached || (node_control(last) && node_control(last)->opcode == MACHINE_INDIRECT))
            continue;
        ARRAY_EACH (edge, last->successors) {
            Link link = {(uint32_t)(trace - traces), former->trace_of[edge->to], links.count,
                         link_weight(former, trace, edge)};
            if (link.to != NO_ID && link.weight >= 0)
                ARRAY_PUSH(former->function->arena, links, link);
        }
    }
    if (links.count)
        qsort(links.items, links.count, sizeof *links.items, compare_links);
    ARRAY_EACH (link, links) {
        Trace *from = &traces[link->from], *to = &traces[link->to];
        if (from->follower != NO_ID || to->leader != NO_ID || from->chain_end == link->to)
            continue;
        uint32_t first = from->chain_end, last = to->chain_end;
        from->follower = link->to;
        to->leader = link->from;
        traces[first].chain_end = last;
        traces[last].chain_end = first;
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
        ARRAY_EACH (trace, former.traces)
            extend_trace(&former, trace);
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
