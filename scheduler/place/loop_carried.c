/* Shortcuts from one iteration of a loop to the next. Both change a move that is already placed, in every
 * iteration but the first, which has no predecessor to draw on. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"

enum { BYPASS_SPAN = 2 };

RangeId carry_find_old(const ReservationTable *table, RegisterId holder)
{
    for (RangeId id = 1;
         id < table->range_count && graph_value(table->graph, table->ranges[id].value)->kind == VALUE_ENTRY;
         id++)
        if (table->ranges[id].location == holder && table->ranges[id].kind == RANGE_CARRIED)
            return id;
    return 0;
}

bool carry_bypass_from(ReservationTable *table, TransportId id, RangeId source)
{
    const Target *target = table->target;
    Transport *move = &table->transports[id];
    const LiveRange *range = &table->ranges[source];
    const Port *port = &target->machine->ports.items[target_location(target, range->location)->terminal.port];
    if (target->machine->sockets.items[port->output_socket].ports.count > 1 ||
        !transport_restrict(table, id,
                            port->output_buses & target->wide_buses[MAX(target->word_bits, range->bits)]))
        return false;
    range_read(table, source, move->cycle + table->interval, true);
    TABLE_SET(table, move->later_source, source);
    return true;
}

static bool bypass_into(ReservationTable *table, TransportId id, ValueId value)
{
    int32_t cycle = table->transports[id].cycle + table->interval;
    RANGES_EACH(each, table, value)
    {
        const LiveRange *range = &table->ranges[each];
        if (range->kind == RANGE_PLAIN &&
            target_location(table->target, range->location)->terminal.kind == TERMINAL_PORT &&
            cycle <= range->to + BYPASS_SPAN && range_covers(table, range, cycle) &&
            carry_bypass_from(table, id, each))
            return true;
    }
    return false;
}

bool carry_bypass(ReservationTable *table, RangeId old, ValueId value, int32_t before)
{
    for (TransportId id = table->values[table->ranges[old].value].transports; id;
         id = table->transports[id].next) {
        const Transport *move = &table->transports[id];
        if (move->source == old && !move->is_removed && move->cycle < before &&
            (!table_optimises(table, OPTIMISE_BYPASSING) || !bypass_into(table, id, value)))
            return false;
    }
    return true;
}

static bool guard_if_early(ReservationTable *table, VertexId id)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    TransportId move = table->main_moves[id];
    if (vertex->guarding_branch == NO_ID || !move || table->cycles[vertex->guarding_branch] == UNPLACED)
        return true;
    int32_t cycle = table->cycles[id] + table->interval;
    if (cycle >= table->cycles[vertex->guarding_branch])
        return true;
    const Vertex *branch = graph_vertex(table->graph, vertex->guarding_branch);
    GuardId guard =
        route_guard(table, branch->guard, branch->is_inverted, cycle, table->transports[move].buses);
    if (guard == NO_ID || !transport_restrict(table, move, table->target->machine->guards.items[guard].buses))
        return false;
    TABLE_SET(table, table->transports[move].later_guard, guard);
    return true;
}

bool carry_guard_early_work(ReservationTable *table, VertexId id)
{
    if (graph_vertex(table->graph, id)->kind != VERTEX_EXIT)
        return guard_if_early(table, id);
    for (VertexId other = 0; other < id; other++)
        if (!guard_if_early(table, other))
            return false;
    return true;
}
