/* Commits and selects: vertices that are only moves into a register. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"
#include "scheduler/place/save.h"

enum { BASE_SPAN = 5, FOREIGN_HOME_COST = 10 };

static void pin(ReservationTable *table, VertexId id, RangeId range, int32_t cycle)
{
    ValueId value = table->ranges[range].value;
    TABLE_SET(table, table->ranges[range].pins, table->ranges[range].pins + 1);
    TABLE_SET(table, table->pins[id], range);
    TABLE_SET(table, table->cycles[id], cycle);
    if (table->ranges[range].bits == graph_value(table->graph, value)->bits)
        range_open(table, range);
    else
        TABLE_SET(table, table->open_ranges[table->ranges[range].location], range);
    value_consume(table, value);
    ranges_drop_unread(table, value, 0);
}

static bool commit_in_place(ReservationTable *table, VertexId id)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    RANGES_EACH(each, table, vertex->inputs.items[0])
    {
        const LiveRange *range = &table->ranges[each];
        if (range->location == vertex->destination &&
            (table->open_ranges[range->location] == each ||
             location_room(table, range->location, range->to + 1) == FAR_FUTURE)) {
            pin(table, id, each, range->from - 1);
            return true;
        }
    }
    return false;
}

static bool is_free_for(const ReservationTable *table, const Vertex *commit, int32_t cycle)
{
    return location_room(table, commit->destination,
                         route_claim_start(table, commit->inputs.items[0], cycle)) == FAR_FUTURE;
}

static bool commit_at(ReservationTable *table, VertexId id, int32_t cycle)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    ValueId value = vertex->inputs.items[0];
    /* A result whose trigger would invalidate the register too early goes by way of another. */
    if (!is_free_for(table, vertex, cycle) &&
        !(route_claim_start(table, value, cycle) <= cycle && save_value(table, value) &&
          is_free_for(table, vertex, cycle)))
        return false;
    RangeId range = range_add(table, value, vertex->destination, RANGE_PLAIN, cycle + 1, cycle + 1);
    TransportId move = range ? route_move(table, value, vertex->destination, cycle, NO_ID) : 0;
    if (!move)
        return false;
    table->ranges[range].writer = move;
    pin(table, id, range, cycle);
    return true;
}

/* The register's old value lasts for one interval up to the write. Reads before that must be bypassed. */
static bool commit_in_loop(ReservationTable *table, VertexId id, int32_t cycle)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    ValueId value = vertex->inputs.items[0],
            outcome = vertex->outputs.count ? vertex->outputs.items[0] : value;
    RangeId old = carry_find_old(table, vertex->destination);
    GuardId guard = NO_ID;
    if (old &&
        (cycle < table->ranges[old].to || !carry_bypass(table, old, outcome, cycle + 1 - table->interval)))
        return false;
    TABLE_SET(table, table->cycles[id], cycle);
    if (vertex->guard != NO_ID) {
        BusSet buses =
            target_storage(table->target, target_storage_of(table->target, vertex->destination))->input_buses;
        if ((guard = route_guard(table, vertex->guard, vertex->is_inverted, cycle, buses)) == NO_ID)
            return false;
    }
    TransportId move = route_move(table, value, vertex->destination, cycle, guard);
    if (!move ||
        !range_add(table, outcome, vertex->destination, RANGE_COMMITTED, cycle + 1, cycle + table->interval))
        return false;
    TABLE_SET(table, table->main_moves[id], move);
    place_consume_inputs(table, vertex);
    if (table->values[outcome].open_range &&
        table->ranges[table->values[outcome].open_range].from <= cycle + 1)
        range_close(table, table->values[outcome].open_range);
    ranges_drop_unread(table, outcome, 0);
    return carry_guard_early_work(table, id);
}

/* If every reader can take the value from its port, and nothing needs it after the loop, no move
 * is needed. */
static bool commit_by_bypass(ReservationTable *table, VertexId id, int32_t cycle)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    RangeId old = carry_find_old(table, vertex->destination);
    uint32_t mark = table_mark(table);
    if (!old || vertex->guard != NO_ID || table->values[table->ranges[old].value].uses_left ||
        registers_have(&ARRAY_LAST(table->graph->vertices).item->live_after, vertex->destination) ||
        !table_optimises(table, OPTIMISE_DEAD_RESULTS) || table->target->machine->always_write_back_results)
        return false;
    if (!carry_bypass(table, old, vertex->inputs.items[0], FAR_FUTURE)) {
        table_undo(table, mark);
        return false;
    }
    TABLE_SET(table, table->cycles[id], cycle);
    place_consume_inputs(table, vertex);
    return true;
}

bool place_commit(ReservationTable *table, VertexId id, Request request)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    uint32_t start = table_mark(table);
    if (table->interval) {
        if (commit_by_bypass(table, id, request.first))
            return true;
        RangeId old = carry_find_old(table, vertex->destination);
        if (old && table->ranges[old].to > request.first) {
            request.first = table->ranges[old].to;
            request.last = MAX(request.last, MIN(request.limit, request.first + BASE_SPAN));
        }
    } else {
        if (commit_in_place(table, id))
            return true;
        RangeId occupant = table->open_ranges[vertex->destination];
        if (occupant && (table->ranges[occupant].pins || !save_value(table, table->ranges[occupant].value)))
            return false;
        request.last = MAX(request.last, table->frontier + BASE_SPAN);
    }
    uint32_t mark = table_mark(table);
    for (int32_t cycle = request.first; cycle <= MIN(request.last, table->horizon - 2); cycle++) {
        if (!table->interval && location_room(table, vertex->destination, cycle + 1) != FAR_FUTURE)
            continue;
        place_reconsider_inputs(table, vertex, cycle);
        if (transport_may_fit(table, NO_ID, target_storage_of(table->target, vertex->destination), cycle) &&
            (table->interval ? commit_in_loop : commit_at)(table, id, cycle))
            return true;
        table_undo(table, mark);
    }
    table_undo(table, start);
    return false;
}

/* Writes one arm under its guard, over what the register holds until then. */
static bool write_arm(ReservationTable *table, const Vertex *vertex, uint32_t arm, RegisterId holder,
                      int32_t cycle)
{
    GuardId guard =
        route_guard(table, vertex->guard, arm, cycle,
                    target_storage(table->target, target_storage_of(table->target, holder))->input_buses);
    return guard != NO_ID && route_move(table, vertex->inputs.items[arm], holder, cycle, guard);
}

static bool finish_select(ReservationTable *table, VertexId id, RangeId result, int32_t cycle)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    const Vertex *home = save_home(table, vertex->outputs.items[0]);
    /* Making room for the guard may have taken the register from a later cycle on. */
    if (table->open_ranges[table->ranges[result].location])
        return false;
    TABLE_SET(table, table->cycles[id], cycle);
    place_consume_inputs(table, vertex);
    range_open(table, result);
    if (home && home->destination != table->ranges[result].location)
        TABLE_SET(table, table->cost, table->cost + FOREIGN_HOME_COST);
    return true;
}

/* The other arm is in a register already, and has no later use. */
static bool select_in_place(ReservationTable *table, VertexId id, int32_t cycle, uint32_t arm)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    ValueId base = vertex->inputs.items[!arm];
    RANGES_EACH(each, table, base)
    {
        const LiveRange *range = &table->ranges[each];
        bool is_open = table->values[base].open_range == each;
        if (range->kind != RANGE_PLAIN || range->location >= table->target->register_count || range->pins ||
            range->to > cycle || (is_open && table->values[base].uses_left > 1) ||
            !range_covers(table, range, cycle) ||
            ids_find(table->graph->function->backend->all_registers, range->location) == NO_ID ||
            !storage_holds(table->target,
                           target_storage(table->target, target_storage_of(table->target, range->location)),
                           graph_value(table->graph, vertex->outputs.items[0])->bits))
            continue;
        range_read(table, each, cycle, true);
        range_close(table, each);
        if (location_room(table, range->location, cycle + 1) < (table->interval ? 2 : FAR_FUTURE))
            return false;
        RangeId result =
            range_add(table, vertex->outputs.items[0], range->location, RANGE_PLAIN, cycle + 1, cycle + 1);
        return result && write_arm(table, vertex, arm, range->location, cycle) &&
               finish_select(table, id, result, cycle);
    }
    return false;
}

/* With `write` before `cycle`, the other arm goes first and needs no guard. */
static bool select_into(ReservationTable *table, VertexId id, int32_t cycle, uint32_t arm, RegisterId holder,
                        int32_t write)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    uint32_t mark = table_mark(table);
    if (holder == NO_ID ||
        location_room(table, holder, write + 1) < (table->interval ? cycle - write + 1 : FAR_FUTURE) ||
        (table->interval && cycle - write >= table->interval))
        return false;
    row_set(table, holder, write + 1, cycle, true);
    RangeId result = range_add(table, vertex->outputs.items[0], holder, RANGE_PLAIN, cycle + 1, cycle + 1);
    if (result && write_arm(table, vertex, arm, holder, cycle) &&
        (write == cycle ? write_arm(table, vertex, !arm, holder, cycle)
                        : route_move(table, vertex->inputs.items[!arm], holder, write, NO_ID)) &&
        finish_select(table, id, result, cycle))
        return true;
    table_undo(table, mark);
    return false;
}

/* The register of an input that dies here is free from the input's last read on. */
static void close_dying_inputs(ReservationTable *table, const Vertex *vertex, int32_t cycle)
{
    ARRAY_EACH (input, vertex->inputs) {
        RangeId open_range = table->values[*input].open_range;
        if (open_range && table->values[*input].uses_left == 1 && table->ranges[open_range].from <= cycle)
            range_close(table, open_range);
    }
}

static bool select_anew(ReservationTable *table, VertexId id, int32_t cycle, uint32_t arm, bool is_together)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    const Vertex *home = save_home(table, vertex->outputs.items[0]);
    FileId files[MACHINE_FILE_LIMIT];
    uint32_t count = save_rank_files(table, vertex->outputs.items[0], files), tries = 0;
    close_dying_inputs(table, vertex, cycle);
    for (int32_t write = cycle - !is_together; write >= MAX(is_together ? cycle : cycle - BASE_SPAN, 0);
         write--) {
        if (home && home->destination != table->graph->function->backend->stack_pointer &&
            select_into(table, id, cycle, arm, home->destination, write))
            return true;
        for (uint32_t index = 0; index < count && (!index || tries < 2 * BASE_SPAN); index++) {
            if (!transport_may_fit(table, NO_ID, files[index], cycle) ||
                !transport_may_fit(table, NO_ID, files[index], write))
                continue;
            RegisterId holder = save_register(table, files[index], write + 1);
            tries += holder != NO_ID;
            if (select_into(table, id, cycle, arm, holder, write))
                return true;
        }
    }
    return false;
}

bool place_select_at(ReservationTable *table, VertexId id, int32_t cycle, uint32_t variant)
{
    const bool *can_guard = table->target->can_guard;
    if (variant == 2)
        return can_guard[0] && can_guard[1] && table->bus_count > 1 && select_anew(table, id, cycle, 0, true);
    uint32_t arm = variant & 1;
    return can_guard[arm] &&
           (variant < 2 ? select_in_place(table, id, cycle, arm) : select_anew(table, id, cycle, arm, false));
}
