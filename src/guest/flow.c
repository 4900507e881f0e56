#include "guest/flow.h"

#include <assert.h>
#include <string.h>

/* How many blocks start at or before the address. */
static uint32_t count_up_to(const FlowGraph *graph, uint64_t address)
{
    uint32_t low = 0, high = graph->by_address.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->blocks.items[graph->by_address.items[middle]].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t flow_find(const FlowGraph *graph, uint64_t address)
{
    uint32_t position = count_up_to(graph, address);
    if (position == 0)
        return NO_ID;
    uint32_t id = graph->by_address.items[position - 1];
    const FlowBlock *block = &graph->blocks.items[id];
    return address == block->start || address < block->end ? id : NO_ID;
}

static uint32_t add_block(FlowGraph *graph, uint64_t address)
{
    uint32_t id = graph->blocks.count, position = count_up_to(graph, address);
    ARRAY_PUSH(graph->arena, graph->blocks, (FlowBlock){.start = address, .end = address});
    ARRAY_PUSH(graph->arena, graph->by_address, id);
    uint32_t *sorted = graph->by_address.items;
    memmove(sorted + position + 1, sorted + position, (id - position) * sizeof *sorted);
    sorted[position] = id;
    return id;
}

static void move_tail(FlowGraph *graph, uint32_t first_id, uint32_t second_id)
{
    FlowBlock *first = &graph->blocks.items[first_id], *second = &graph->blocks.items[second_id];
    second->end = first->end;
    second->exit = first->exit;
    second->successors = first->successors;
    ARRAY_EACH (edge, second->successors)
        graph->edges.items[*edge].from = second_id;
    first->end = second->start;
    first->exit = FLOW_STAYS;
    first->successors = (IdArray){0};
    flow_add_edge(graph, (FlowEdge){.from = first_id, .to = second_id, .kind = FLOW_FALL});
}

uint32_t flow_block_at(FlowGraph *graph, uint64_t address)
{
    uint32_t holder = flow_find(graph, address);
    if (holder != NO_ID && graph->blocks.items[holder].start == address)
        return holder;
    uint32_t id = add_block(graph, address);
    if (holder != NO_ID)
        move_tail(graph, holder, id);
    return id;
}

uint32_t flow_add_edge(FlowGraph *graph, FlowEdge edge)
{
    uint32_t id = graph->edges.count;
    ARRAY_PUSH(graph->arena, graph->edges, edge);
    ARRAY_PUSH(graph->arena, graph->blocks.items[edge.from].successors, id);
    ARRAY_PUSH(graph->arena, graph->blocks.items[edge.to].predecessors, id);
    return id;
}

uint32_t flow_link(FlowGraph *graph, uint64_t branch_address, uint64_t target, FlowEdgeKind kind,
                   uint64_t value, const char *label)
{
    uint32_t to = flow_block_at(graph, target);
    uint32_t from = flow_find(graph, branch_address);
    assert(from != NO_ID);
    return flow_add_edge(graph, (FlowEdge){from, to, kind, value, label});
}

static bool explore_block(FlowGraph *graph, uint32_t id, FlowDecoder decode, void *context)
{
    uint64_t address = graph->blocks.items[id].start;
    uint32_t position = count_up_to(graph, address);
    uint32_t following = position < graph->by_address.count ? graph->by_address.items[position] : NO_ID;
    uint64_t limit = following == NO_ID ? UINT64_MAX : graph->blocks.items[following].start;
    for (;;) {
        FlowStep step = {0};
        if (!decode(context, graph, address, &step))
            return false;
        assert(step.next > address);
        FlowBlock *block = &graph->blocks.items[id];
        block->end = step.next < limit ? step.next : limit;
        if (step.next > limit) {
            /* Something branches into the middle of this instruction. */
            block->exit = FLOW_UNKNOWN;
            return true;
        }
        if (step.ends_block || step.exit != FLOW_STAYS || step.targets.count) {
            block->exit = step.exit;
            ARRAY_EACH (target, step.targets)
                flow_link(graph, address, target->address, target->kind, target->value, target->label);
            return true;
        }
        if (step.next == limit) {
            flow_add_edge(graph, (FlowEdge){.from = id, .to = following, .kind = FLOW_FALL});
            return true;
        }
        address = step.next;
    }
}

bool flow_explore(FlowGraph *graph, FlowDecoder decode, void *context)
{
    for (; graph->explored_count < graph->blocks.count; graph->explored_count++) {
        const FlowBlock *block = &graph->blocks.items[graph->explored_count];
        if (block->start == block->end && !explore_block(graph, graph->explored_count, decode, context))
            return false;
    }
    return true;
}

const char *flow_verify(const FlowGraph *graph)
{
    for (uint32_t i = 1; i < graph->by_address.count; i++) {
        const FlowBlock *before = &graph->blocks.items[graph->by_address.items[i - 1]];
        const FlowBlock *block = &graph->blocks.items[graph->by_address.items[i]];
        if (before->start >= block->start || before->end > block->start)
            return "blocks overlap or are out of order";
    }
    uint32_t successor_count = 0, predecessor_count = 0;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const FlowBlock *block = &graph->blocks.items[id];
        ARRAY_EACH (edge, block->successors)
            if (graph->edges.items[*edge].from != id)
                return "a block lists a successor edge that leaves another block";
        ARRAY_EACH (edge, block->predecessors)
            if (graph->edges.items[*edge].to != id)
                return "a block lists a predecessor edge that enters another block";
        successor_count += block->successors.count;
        predecessor_count += block->predecessors.count;
    }
    if (successor_count != graph->edges.count || predecessor_count != graph->edges.count)
        return "an edge is missing from a block's list";
    return NULL;
}
