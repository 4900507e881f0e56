/* Copies a finished schedule out of the search's reservation table. */
#include "scheduler/place/reservation_table.h"

#include <assert.h>

static Constant extract_constant(const Graph *graph, ValueId id)
{
    const Value *value = graph_value(graph, id);
    const Vertex *last = &ARRAY_LAST(graph->vertices);
    Constant constant = {.kind = CONSTANT_NUMBER, .number = value->number, .jump = NO_ID};
    if (last->operation == OPERATION_HWLOOP && id == last->inputs.items[0]) {
        constant.kind = CONSTANT_KERNEL_RUNS;
    } else if (last->operation == OPERATION_HWLOOP && id == last->inputs.items[1]) {
        constant.kind = CONSTANT_KERNEL_LENGTH;
    } else if (value->kind == VALUE_LATE) {
        constant.kind = CONSTANT_ADDRESS;
        constant.address = value->late;
        constant.jump = ids_find(graph->exits, value->jump);
    }
    return constant;
}

static LocationId location_of(const ReservationTable *table, RangeId range)
{
    return range ? table->ranges[range].location : NO_ID;
}

static ScheduledMove extract_move(const ReservationTable *table, const Transport *transport)
{
    ScheduledMove move = {.cycle = transport->cycle,
                          .bus = transport->bus,
                          .form = transport->form,
                          .guard = transport->guard,
                          .source = location_of(table, transport->source),
                          .destination = transport->destination,
                          .starts = transport->alternative,
                          .later_source = location_of(table, transport->later_source),
                          .later_guard = transport->later_guard};
    assert(!transport->source || table->ranges[transport->source].value == transport->value);
    if (!transport->source)
        move.constant = extract_constant(table->graph, transport->value);
    if (transport->vertex != NO_ID) {
        move.step = graph_vertex(table->graph, transport->vertex)->step;
        move.way_out = graph_vertex(table->graph, transport->vertex)->item;
    }
    return move;
}

const Schedule *table_extract(Arena *arena, const ReservationTable *table)
{
    const Graph *graph = table->graph;
    Schedule schedule = {.interval = table->interval,
                         .is_hardware_loop = ARRAY_LAST(graph->vertices).operation == OPERATION_HWLOOP};
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        assert(table->cycles[id] != UNPLACED);
        /* A value's own latency depends on its route, which the validator follows. */
        ARRAY_EACH (dependence, graph_vertex(graph, id)->after)
            assert(dependence->is_flow ||
                   table->cycles[dependence->vertex] + dependence->latency <=
                       table->cycles[id] + (int32_t)dependence->distance * table->interval);
    }
    ARRAY_RESERVE(arena, schedule.moves, table->transport_count);
    for (TransportId id = 1; id < table->transport_count; id++)
        if (!table->transports[id].is_removed)
            ARRAY_PUSH(arena, schedule.moves, extract_move(table, &table->transports[id]));
    ARRAY_EACH (id, graph->exits) {
        const Vertex *exit = graph_vertex(graph, *id);
        TransportId jump = table->main_moves[*id];
        ARRAY_PUSH(arena, schedule.exits,
                   (ScheduledExit){exit->item, table->cycles[*id],
                                   jump ? table->transports[jump].guard : NO_ID, exit->probability});
    }
    return ARENA_COPY(arena, &schedule, 1);
}
