/* Finds the recurrence that bounds a loop, for remarks. At an interval that is too short, some cycle of
 * dependences has positive weight. Longest paths then never settle (Bellman and Ford), and the dependences
 * that raised each vertex last lead into such a cycle. */
#include "scheduler/place/pipelining.h"

#include <string.h>

/* Vertices follow what they depend on, so each round carries a path through a whole iteration. */
enum { ROUND_LIMIT = 32 };

/* Returns a vertex of the cycle, or NO_ID. */
static VertexId find_cycle(Arena *arena, const Graph *graph, int32_t interval, VertexId *causes)
{
    uint32_t count = graph->vertices.count;
    int64_t *earliest = ARENA_NEW(arena, int64_t, count);
    VertexId raised = NO_ID;
    for (uint32_t round = 0; round < MIN(count, ROUND_LIMIT); round++) {
        raised = NO_ID;
        for (VertexId id = 0; id < count; id++)
            ARRAY_EACH (dependence, graph_vertex(graph, id)->after) {
                int64_t cycle = earliest[dependence->vertex] + dependence->latency -
                                (int64_t)dependence->distance * interval;
                if (cycle > earliest[id]) {
                    earliest[id] = cycle;
                    causes[raised = id] = dependence->vertex;
                }
            }
    }
    for (uint32_t step = 0; step < count && raised != NO_ID; step++)
        raised = causes[raised];
    return raised;
}

static void describe_vertex(const Graph *graph, const Vertex *vertex, Text *chain)
{
    if (vertex->kind != VERTEX_OPERATION && vertex->kind != VERTEX_SELECT)
        return;
    text_format(chain, "%s%s", chain->length ? " -> " : "",
                vertex->kind == VERTEX_SELECT
                    ? "select"
                    : graph->target->machine->operations.items[vertex->operation].name);
    if (vertex->step && vertex->step->place.file && vertex->step->place.line)
        text_format(chain, " (%s:%u)", basename(vertex->step->place.file), vertex->step->place.line);
}

const char *modulo_describe_recurrence(Arena *arena, const Graph *graph, int32_t interval)
{
    VertexId *causes = ids_unset(arena, graph->vertices.count);
    VertexId member = find_cycle(arena, graph, interval, causes);
    if (member == NO_ID)
        return NULL;
    IdArray backwards = {0};
    uint32_t first = 0; /* the position of the vertex that comes first in the loop's body */
    for (VertexId id = member; !backwards.count || id != member; id = causes[id]) {
        ARRAY_PUSH(arena, backwards, id);
        first = id < backwards.items[first] ? backwards.count - 1 : first;
    }
    Text chain = {.arena = arena};
    for (uint32_t step = 0; step < backwards.count; step++)
        describe_vertex(
            graph, graph_vertex(graph, backwards.items[(first + backwards.count - step) % backwards.count]),
            &chain);
    return chain.bytes;
}
