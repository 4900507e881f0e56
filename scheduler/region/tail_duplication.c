/* A hot trace that ends in a jump takes copies of the traces that follow, so that their work can begin early.
 *
 * What must hold: the registers are allocated, so a node means the same wherever it stands; and nothing is
 * copied that has an address of its own: inline assembly, or the place that a call returns to. */
#include "scheduler/region/traces.h"
#include "scheduler/tuning.h"

static bool can_copy(const Former *former, const Trace *trace)
{
    const Node *last = cfg_node(former->cfg, trace->nodes.items[trace->own_count - 1]);
    const Step *control = node_control(last);
    for (uint32_t index = 0; index < trace->own_count; index++)
        if (cfg_node(former->cfg, trace->nodes.items[index])->is_assembly)
            return false;
    /* The code after a call must follow it. */
    return !is_self_loop(former->cfg, trace->nodes.items[0]) &&
           !(control && control->opcode == MACHINE_CALL && !control->is_tail_call);
}

/* The most steps that the trace may copy along the edge, which so much of its runs takes. */
static uint32_t find_allowance(const Former *former, const Trace *trace, const Edge *edge, float chance)
{
    const Function *function = former->function;
    Copying copying = function_strategy(function, trace->nodes.items[0]).copying;
    float runs = function->calls * trace->frequency * chance;
    uint32_t allowance = COLD_COPY_STEPS;
    if (copying == COPY_NOTHING)
        return 0;
    if (runs >= HOTTEST_RUNS || copying == COPY_FREELY)
        allowance = HOTTEST_COPY_STEPS;
    else if (runs >= HOT_RUNS)
        allowance = HOT_COPY_STEPS;
    else if (runs >= WARM_RUNS)
        allowance = WARM_COPY_STEPS;
    /* An interpreter's cases are each too rare to earn a copy of the dispatch, but together they do. */
    const Trace *next = &former->traces.items[former->trace_of[edge->to]];
    const Step *ending = node_control(cfg_node(former->cfg, next->nodes.items[next->own_count - 1]));
    bool dispatches = edge->is_back && ending && ending->opcode == MACHINE_INDIRECT &&
                      function->calls * cfg_node(former->cfg, edge->to)->frequency >= DISPATCH_RUNS;
    return dispatches ? MAX(allowance, DISPATCH_COPY_STEPS) : allowance;
}

static void extend_trace(Former *former, Trace *trace)
{
    const Cfg *cfg = former->cfg;
    uint32_t size = trace->size;
    for (int copies = 0; copies < REGION_COPY_LIMIT && is_open_ended(cfg, ARRAY_LAST(trace->nodes));
         copies++) {
        const Edge *edge = likeliest_edge(cfg_node(cfg, ARRAY_LAST(trace->nodes)));
        if (former->trace_of[edge->to] == NO_ID)
            return;
        const Trace *next = &former->traces.items[former->trace_of[edge->to]];
        float chance = chance_of_end(cfg, trace->nodes) * edge->probability;
        if (next->size > find_allowance(former, trace, edge, chance) ||
            size + next->size > REGION_STEP_LIMIT || chance < LEAST_COPY_CHANCE || !can_copy(former, next))
            return;
        bool unrolls = ids_find(trace->nodes, edge->to) != NO_ID;
        if (unrolls && (cfg_node(cfg, edge->to)->forbids_unrolling ||
                        size + next->size > UNROLLED_STEP_LIMIT || chance < LEAST_UNROLLING_CHANCE))
            return;
        size += MAX(next->size, 1);
        for (uint32_t index = 0; index < next->own_count; index++) {
            NodeId id = next->nodes.items[index];
            ARRAY_PUSH(former->function->arena, trace->nodes, id);
        }
    }
}

/* What runs in a copy no longer runs in the original. Each round goes half way, since a trace may hold copies
 * of itself. */
static void share_frequencies(Former *former)
{
    enum { ROUNDS = 16 };
    const Cfg *cfg = former->cfg;
    float *diverted = ARENA_NEW(former->function->arena, float, former->traces.count);
    for (int round = 0; round < ROUNDS; round++) {
        ARRAY_EACH (trace, former->traces)
            for (uint32_t index = trace->own_count; index < trace->nodes.count; index++) {
                uint32_t original = former->trace_of[trace->nodes.items[index]];
                if (original != NO_ID)
                    diverted[original] +=
                        trace->frequency * chance_of_end(cfg, (IdArray){trace->nodes.items, index + 1, 0});
            }
        for (uint32_t index = 0; index < former->traces.count; index++) {
            Trace *trace = &former->traces.items[index];
            float own = MAX(cfg_node(cfg, trace->nodes.items[0])->frequency - diverted[index], 0);
            trace->frequency = (trace->frequency + own) / 2;
            diverted[index] = 0;
        }
    }
}

void duplicate_tails(Former *former)
{
    ARRAY_EACH (trace, former->traces)
        extend_trace(former, trace);
    share_frequencies(former);
}
