/* The moves of a port select: a select whose arms go to its user's port under their guards. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"

/* How many cycles before the trigger the arms are tried. */
enum { ARM_SPAN = 3 };

static TransportId move_arm(ReservationTable *table, const Vertex *select, uint32_t arm, LocationId port,
                            int32_t cycle)
{
    GuardId guard =
        route_guard(table, select->guard, arm, cycle,
                    target_storage(table->target, target_storage_of(table->target, port))->input_buses);
    return guard == NO_ID ? 0 : route_move(table, select->inputs.items[arm], port, cycle, guard);
}

bool port_select_trigger(ReservationTable *table, VertexId id, const Alternative *alternative, int32_t cycle)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    LocationId port = target_port_location(table->target, alternative->operands[alternative->trigger].port);
    if (vertex->guard != NO_ID || vertex->guarding_branch != NO_ID)
        return false;
    for (uint32_t arm = 0; arm < 2; arm++) {
        TransportId move = move_arm(table, graph_vertex(table->graph, vertex->port_select), arm, port, cycle);
        if (!move)
            return false;
        table->transports[move].alternative = alternative;
        table->transports[move].vertex = id;
    }
    return true;
}

/* Variants 0 and 1 guard that arm only, over the other, which comes earlier. Variant 2 guards both. */
static bool choose_at(ReservationTable *table, const Vertex *select, LocationId port, int32_t write,
                      int32_t last, uint32_t variant)
{
    if (!location_is_free(table, port, write, last) ||
        !range_add(table, select->outputs.items[0], port, RANGE_OPERAND, write, last) ||
        !move_arm(table, select, variant & 1, port, write))
        return false;
    return variant == 2 ? move_arm(table, select, 1, port, write)
                        : route_operand(table, select->inputs.items[!variant], port, write - 1, write - 1);
}

bool port_select_operand(ReservationTable *table, const Vertex *select, LocationId port, int32_t cycle,
                         int32_t last)
{
    if (target_location(table->target, port)->is_unlatched)
        return false;
    uint32_t mark = table_mark(table);
    for (int32_t write = cycle; write > cycle - ARM_SPAN; write--) {
        if (!transport_may_fit(table, NO_ID, target_storage_of(table->target, port), write))
            continue;
        uint32_t best = NO_ID;
        int32_t least = FAR_FUTURE;
        for (uint32_t variant = 3; variant--;) {
            if (choose_at(table, select, port, write, last, variant) && table->cost < least) {
                best = variant;
                least = table->cost;
            }
            table_undo(table, mark);
        }
        if (best != NO_ID)
            return choose_at(table, select, port, write, last, best);
    }
    return false;
}
