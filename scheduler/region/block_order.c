/* Chains the traces so that the heaviest edges fall through (Pettis and Hansen, 1990). The edge after a call
 * always does. */
#include "scheduler/region/traces.h"
#include "scheduler/tuning.h"

#include <stdlib.h>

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
    float share = last->successors.count == 1 ? 1
                                              : MIN(edge->probability, 1 - edge->probability) +
                                                    LINK_SHARE_OF_LIKELIER * edge->probability;
    return former->function->wants_small_code
               ? share
               : trace->frequency * chance_of_end(former->cfg, trace->nodes) * share;
}

void chain_traces(Former *former)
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
