/* Which value a register or port holds when. A value stays where it lands, and is copied to a register only
 * when something else needs that place first; a copy that nothing came to read is removed again. */
#include "scheduler/place/reservation_table.h"

#include <assert.h>

/* The other kinds hold their register for the whole of a loop. */
static bool claims_rows(RangeKind kind)
{
    return kind == RANGE_PLAIN || kind == RANGE_OPERAND;
}

bool location_is_free(const ReservationTable *table, LocationId location, int32_t from, int32_t to)
{
    RangeId open = table->open_ranges[location];
    if (open && (table->interval || to >= table->ranges[open].from))
        return false;
    return row_is_free(table, location, from, to);
}

int32_t location_room(const ReservationTable *table, LocationId location, int32_t from)
{
    if (table->open_ranges[location] || from >= table->horizon)
        return 0;
    int32_t last = table->interval ? from + table->interval - 1 : table->horizon;
    int32_t claim = row_first_claim(table, location, from, last);
    return claim > last ? FAR_FUTURE : claim - from;
}

RangeId range_add(ReservationTable *table, ValueId value, LocationId location, RangeKind kind, int32_t from,
                  int32_t to)
{
    RangeId id = table->range_count;
    if (id == table->capacity)
        return 0;
    uint32_t width = target_storage(table->target, target_storage_of(table->target, location))->width_bits;
    table->ranges[id] = (LiveRange){.value = value,
                                    .location = location,
                                    .kind = kind,
                                    .from = from,
                                    .to = to,
                                    .held_to = from,
                                    .bits = MIN(graph_value(table->graph, value)->bits, width),
                                    .next = table->values[value].ranges};
    TABLE_SET(table, table->range_count, id + 1);
    TABLE_SET(table, table->values[value].ranges, id);
    if (claims_rows(kind))
        row_set(table, location, from, to, true);
    return id;
}

/* The cycle in which the carried value's successor is written, or UNPLACED. */
static int32_t replacement(const ReservationTable *table, const LiveRange *range)
{
    return table->cycles[graph_value(table->graph, range->value)->commit];
}

int32_t range_first(const ReservationTable *table, const LiveRange *range)
{
    if (range->kind == RANGE_INVARIANT)
        return 0;
    if (range->kind != RANGE_CARRIED)
        return range->from;
    return MAX(MAX(replacement(table, range), range->to) + 1 - table->interval, 0);
}

int32_t range_last(const ReservationTable *table, const LiveRange *range, int32_t limit)
{
    switch (range->kind) {
    case RANGE_INVARIANT:
        return limit;
    case RANGE_CARRIED:
        return MIN(replacement(table, range) != UNPLACED ? replacement(table, range)
                                                         : range->from + table->interval - 1,
                   limit);
    case RANGE_COMMITTED:
        return MIN(range->to, limit);
    default:
        if (limit <= range->to || target_location(table->target, range->location)->is_unlatched)
            return MIN(range->to, limit);
        return row_first_claim(table, range->location, range->to + 1, MIN(limit, table->horizon - 1)) - 1;
    }
}

bool range_covers(const ReservationTable *table, const LiveRange *range, int32_t cycle)
{
    return cycle >= range_first(table, range) && range_last(table, range, cycle) == cycle;
}

void range_read(ReservationTable *table, RangeId id, int32_t cycle, bool holds)
{
    LiveRange *range = &table->ranges[id];
    assert(!table->interval || !claims_rows(range->kind) || cycle - range->from < table->interval);
    TABLE_SET(table, range->readers, range->readers + 1);
    if (holds && cycle > range->held_to)
        TABLE_SET(table, range->held_to, cycle);
    if (range->kind == RANGE_CARRIED && cycle < range->from)
        TABLE_SET(table, range->from, cycle);
    if (cycle <= range->to)
        return;
    if (claims_rows(range->kind))
        row_set(table, range->location, range->to + 1, cycle, true);
    TABLE_SET(table, range->to, cycle);
}

void range_close(ReservationTable *table, RangeId id)
{
    const LiveRange *range = &table->ranges[id];
    if (table->values[range->value].open_range == id)
        TABLE_SET(table, table->values[range->value].open_range, 0);
    if (!range->pins && table->open_ranges[range->location] == id)
        TABLE_SET(table, table->open_ranges[range->location], 0);
}

void range_open(ReservationTable *table, RangeId id)
{
    const LiveRange *range = &table->ranges[id];
    ValueState *state = &table->values[range->value];
    if (state->open_range && state->open_range != id)
        range_close(table, state->open_range);
    TABLE_SET(table, state->open_range, id);
    TABLE_SET(table, table->open_ranges[range->location], id);
}

/* Gives back the cycles that only a removed move needed. */
static void shorten(ReservationTable *table, RangeId id)
{
    LiveRange *range = &table->ranges[id];
    TABLE_SET(table, range->readers, range->readers - 1);
    if (range->kind != RANGE_PLAIN)
        return;
    int32_t last = range->held_to;
    for (TransportId each = table->values[range->value].transports; each; each = table->transports[each].next)
        if (table->transports[each].source == id && !table->transports[each].is_removed)
            last = MAX(last, table->transports[each].cycle);
    row_set(table, range->location, last + 1, range->to, false);
    TABLE_SET(table, range->to, last);
}

void ranges_drop_unread(ReservationTable *table, ValueId value, int32_t since)
{
    if (!table_optimises(table, OPTIMISE_DEAD_RESULTS) || table->target->machine->always_write_back_results)
        return;
    /* A copy is newer than its source, and so comes first in the list. */
    for (RangeId *link = &table->values[value].ranges; *link;) {
        RangeId id = *link;
        LiveRange *range = &table->ranges[id];
        RangeId source = range->writer ? table->transports[range->writer].source : 0;
        if (!source || range->kind != RANGE_PLAIN || range->readers || range->pins ||
            (since > 0 && range_last(table, &table->ranges[source], since) < since)) {
            link = &range->next;
            continue;
        }
        range_close(table, id);
        row_set(table, range->location, range->from, range->to, false);
        TABLE_SET(table, *link, range->next);
        transport_remove(table, range->writer);
        shorten(table, source);
    }
}

void value_consume(ReservationTable *table, ValueId value)
{
    ValueState *state = &table->values[value];
    assert(state->uses_left);
    TABLE_SET(table, state->uses_left, state->uses_left - 1);
    if (state->uses_left || value_is_constant(graph_value(table->graph, value)))
        return;
    if (state->open_range)
        range_close(table, state->open_range);
    ranges_drop_unread(table, value, 0);
}
