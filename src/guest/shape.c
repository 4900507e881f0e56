/* Dominators by Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems"); loops
 * from the inside out, each collapsed into its header by union-find once it is known. */
#include "guest/shape.h"

#include "support/bits.h"

static uint32_t successor(const FlowGraph *graph, uint32_t block, uint32_t index)
{
    return graph->edges.items[graph->blocks.items[block].successors.items[index]].to;
}

/* The depth-first tree. All but `number` are by preorder number. */
typedef struct {
    IdArray block, parent;
    uint32_t *number;
} Search;

static Search find_order(Arena *arena, const FlowGraph *graph, FlowShape *shape)
{
    Search search = {.number = ARENA_NEW(arena, uint32_t, graph->blocks.count)};
    ARRAY_PUSH(arena, search.block, 0);
    ARRAY_PUSH(arena, search.parent, 0);
    uint32_t *tried = ids_unset(arena, graph->blocks.count);
    IdArray path = {0}, finished = {0};
    ARRAY_PUSH(arena, path, 0);
    tried[0] = 0;
    while (path.count) {
        uint32_t block = ARRAY_LAST(path), count = graph->blocks.items[block].successors.count;
        if (tried[block] == count) {
            ARRAY_PUSH(arena, finished, block);
            path.count--;
            continue;
        }
        /* Last successor first, so that the first comes first in the order. */
        uint32_t next = successor(graph, block, count - ++tried[block]);
        if (tried[next] == NO_ID) {
            tried[next] = 0;
            search.number[next] = search.block.count;
            ARRAY_PUSH(arena, search.block, next);
            ARRAY_PUSH(arena, search.parent, search.number[block]);
            ARRAY_PUSH(arena, path, next);
        }
    }
    for (uint32_t i = finished.count; i-- > 0;) {
        shape->position[finished.items[i]] = shape->order.count;
        ARRAY_PUSH(arena, shape->order, finished.items[i]);
    }
    ARRAY_EACH (block, finished)
        for (uint32_t i = 0; i < graph->blocks.items[*block].successors.count; i++)
            ARRAY_PUSH(arena, shape->sources[successor(graph, *block, i)], *block);
    return search;
}

/* The least semidominator on the way from `node` up to a node that is not after `limit`. Halves that way. */
static uint32_t least_above(uint32_t *ancestor, uint32_t *least, uint32_t node, uint32_t limit)
{
    uint32_t best = NO_ID;
    for (; node > limit; node = ancestor[node]) {
        if (ancestor[node] > limit) {
            least[node] = MIN(least[node], least[ancestor[node]]);
            ancestor[node] = ancestor[ancestor[node]];
        }
        best = MIN(best, least[node]);
    }
    return best;
}

static void find_dominators(Arena *arena, Search search, FlowShape *shape)
{
    uint32_t count = search.block.count, *above = search.parent.items;
    uint32_t *ancestor = ARENA_COPY(arena, above, count);
    uint32_t *semidominator = ids_unset(arena, count), *least = ids_unset(arena, count);
    for (uint32_t node = count; node-- > 1;) {
        ARRAY_EACH (source, shape->sources[search.block.items[node]]) {
            uint32_t from = search.number[*source];
            uint32_t candidate = from <= node ? from : least_above(ancestor, least, from, node);
            semidominator[node] = MIN(semidominator[node], candidate);
        }
        least[node] = semidominator[node];
    }
    for (uint32_t node = 0; node < count; node++) {
        while (above[node] > semidominator[node])
            above[node] = above[above[node]];
        shape->dominator[search.block.items[node]] = search.block.items[above[node]];
    }
}

static void number_subtrees(Arena *arena, uint32_t block_count, FlowShape *shape)
{
    for (uint32_t i = shape->order.count; i-- > 0;) {
        uint32_t block = shape->order.items[i];
        shape->size[block]++;
        if (i > 0)
            shape->size[shape->dominator[block]] += shape->size[block];
    }
    uint32_t *used = ARENA_NEW(arena, uint32_t, block_count);
    for (uint32_t i = 1; i < shape->order.count; i++) {
        uint32_t block = shape->order.items[i], parent = shape->dominator[block];
        shape->first[block] = shape->first[parent] + 1 + used[parent];
        used[parent] += shape->size[block];
    }
}

static uint32_t outermost(uint32_t *merged, uint32_t block)
{
    while (merged[block] != block)
        block = merged[block] = merged[merged[block]];
    return block;
}

static void find_loops(Arena *arena, uint32_t block_count, FlowShape *shape)
{
    uint32_t *merged = ARENA_NEW(arena, uint32_t, block_count);
    for (uint32_t block = 0; block < block_count; block++)
        merged[block] = block;
    IdArray pending = {0};
    for (uint32_t i = shape->order.count; i-- > 0;) {
        uint32_t header = shape->order.items[i];
        ARRAY_EACH (source, shape->sources[header])
            if (shape_dominates(shape, header, *source)) {
                shape->loop[header] = header;
                ARRAY_PUSH(arena, pending, *source);
            }
        while (pending.count) {
            uint32_t member = outermost(merged, pending.items[--pending.count]);
            if (member == header)
                continue;
            merged[member] = header;
            (shape->loop[member] == member ? shape->outer_loop : shape->loop)[member] = header;
            ARRAY_EACH (source, shape->sources[member])
                ARRAY_PUSH(arena, pending, *source);
        }
    }
}

FlowShape shape_find(Arena *arena, const FlowGraph *graph)
{
    uint32_t count = graph->blocks.count;
    FlowShape shape = {.position = ids_unset(arena, count),
                       .sources = ARENA_NEW(arena, IdArray, count),
                       .dominator = ids_unset(arena, count),
                       .first = ARENA_NEW(arena, uint32_t, count),
                       .size = ARENA_NEW(arena, uint32_t, count),
                       .loop = ids_unset(arena, count),
                       .outer_loop = ids_unset(arena, count)};
    find_dominators(arena, find_order(arena, graph, &shape), &shape);
    number_subtrees(arena, count, &shape);
    find_loops(arena, count, &shape);
    return shape;
}
