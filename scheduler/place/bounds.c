/* Lower bounds on a loop's interval. */
#include "scheduler/place/pipelining.h"

static void demand(Bounds *bounds, uint32_t uses, uint32_t supply, const char *resource)
{
    int32_t cycles = supply ? (int32_t)((uses + supply - 1) / supply) : 0;
    if (cycles > bounds->by_resources)
        *bounds = (Bounds){cycles, bounds->by_recurrence, resource, NULL};
}

static bool runs_only_on_units_of(const Vertex *vertex, const Vertex *other)
{
    ARRAY_EACH (alternative, vertex->alternatives) {
        bool is_shared = false;
        ARRAY_EACH (each, other->alternatives)
            is_shared |= (*each)->unit == (*alternative)->unit;
        if (!is_shared)
            return false;
    }
    return vertex->alternatives.count;
}

static void demand_units(Arena *arena, const Graph *graph, Bounds *bounds)
{
    const Machine *machine = graph->target->machine;
    uint32_t *resources = ARENA_NEW(arena, uint32_t, graph->target->resource_count);
    bool *is_counted = ARENA_NEW(arena, bool, machine->operations.count);
    ARRAY_EACH (vertex, graph->vertices) {
        if (vertex->is_dead || !vertex->alternatives.count)
            continue;
        const char *name = machine->units.items[vertex->alternatives.items[0]->unit].name;
        if (vertex->alternatives.count == 1)
            ARRAY_EACH (reservation, vertex->alternatives.items[0]->reservations)
                demand(bounds, resources[reservation->resource] += (uint32_t)reservation->cycles, 1,
                       arena_format(arena, "unit %s", name));
        if (is_counted[vertex->operation])
            continue;
        is_counted[vertex->operation] = true;
        uint32_t uses = 0;
        ARRAY_EACH (other, graph->vertices)
            uses += !other->is_dead && runs_only_on_units_of(other, vertex);
        demand(bounds, uses, vertex->alternatives.count,
               vertex->alternatives.count == 1
                   ? arena_format(arena, "unit %s", name)
                   : arena_format(arena, "the %u units with '%s'", vertex->alternatives.count,
                                  machine->operations.items[vertex->operation].name));
    }
}

/* An operand port may keep a value for several users, so only a trigger's input counts once for each use. */
static void demand_moves(const Graph *graph, Bounds *bounds)
{
    const Target *target = graph->target;
    uint32_t moves = 0, inputs = 0, reads = 0, writes = 0, read_ports = 0, write_ports = 0, long_slots = 0;
    ARRAY_EACH (vertex, graph->vertices) {
        if (vertex->is_dead || vertex->is_preset)
            continue;
        moves++;
        inputs += vertex->kind == VERTEX_SELECT ? 1 : vertex->inputs.count + (vertex->port_select != NO_ID);
        if (vertex->inputs.count && graph_value(graph, vertex->inputs.items[0])->bits > target->word_bits)
            continue;
        writes += vertex->kind == VERTEX_COMMIT ||
                  (vertex->kind == VERTEX_SELECT && graph_value(graph, vertex->outputs.items[0])->bits > 1);
    }
    uint32_t shared = 0;
    ARRAY_EACH (value, graph->values) {
        uint32_t uses = 0;
        ARRAY_EACH (user, value->users)
            uses += !graph_vertex(graph, *user)->is_preset;
        shared += uses > 1 && !value->is_guard ? uses - 1 : 0;
        reads += uses && value->kind == VALUE_ENTRY && value->bits <= target->word_bits;
        inputs += uses && value->is_guard && !target->guard_ports.count;
        if (uses && value->kind == VALUE_NUMBER)
            long_slots += target_number_cost(target, value->number);
    }
    ARRAY_EACH (storage, target->storages) {
        read_ports += storage->holds_words ? storage->output_ports.count : 0;
        write_ports += storage->holds_words ? storage->input_ports.count : 0;
    }
    demand(bounds, MAX(moves, inputs - MIN(shared, inputs)) + long_slots, target->machine->buses.count,
           target->machine->buses.count == 1 ? "the bus" : "the buses");
    demand(bounds, reads, read_ports, "the register read ports");
    demand(bounds, writes, write_ports, "the register write ports");
}

bool modulo_find_earliest(const Graph *graph, int32_t interval, int32_t *earliest)
{
    enum { ROUND_LIMIT = 12 };
    for (int round = 0; round < ROUND_LIMIT; round++) {
        bool changed = false;
        for (VertexId id = 0; id < graph->vertices.count; id++)
            ARRAY_EACH (dependence, graph_vertex(graph, id)->after) {
                int32_t cycle = earliest[dependence->vertex] + dependence->latency -
                                (int32_t)dependence->distance * interval;
                changed |= cycle > earliest[id];
                earliest[id] = MAX(earliest[id], cycle);
            }
        if (!changed)
            return true;
    }
    return false;
}

Bounds modulo_find_bounds(Arena *arena, const Graph *graph)
{
    Bounds bounds = {graph->target->delay_slots + 1, 1, "the jump and its delay slots", NULL};
    demand_units(arena, graph, &bounds);
    demand_moves(graph, &bounds);
    int32_t enough = 1;
    ARRAY_EACH (vertex, graph->vertices)
        ARRAY_EACH (dependence, vertex->after)
            enough += MAX(dependence->latency, 0);
    while (bounds.by_recurrence < enough) {
        int32_t middle = (bounds.by_recurrence + enough) / 2;
        if (modulo_find_earliest(graph, middle, ARENA_NEW(arena, int32_t, graph->vertices.count)))
            enough = middle;
        else
            bounds.by_recurrence = middle + 1;
    }
    if (bounds.by_recurrence > bounds.by_resources && function_makes_remarks(graph->function))
        bounds.recurrence = modulo_describe_recurrence(arena, graph, bounds.by_recurrence - 1);
    return bounds;
}
