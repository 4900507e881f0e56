/* The table's rows of bits, its log, and its state before anything is placed. */
#include "scheduler/place/reservation_table.h"

#include <string.h>

void table_undo(ReservationTable *table, uint32_t mark)
{
    for (const Change *change = table->log.items + table->log.count; change-- > table->log.items + mark;) {
        if (change->size == sizeof(uint32_t))
            memcpy(change->place, &change->old, sizeof(uint32_t));
        else
            memcpy(change->place, &change->old, sizeof(uint64_t));
    }
    table->log.count = mark;
}

/* The first set bit from `from` to `to`, or `to` + 1. */
static int32_t first_bit(const uint64_t *words, int32_t from, int32_t to)
{
    for (int32_t bit = from; bit <= to; bit = (bit | 63) + 1) {
        uint64_t rest = words[bit >> 6] >> (bit & 63);
        if (rest)
            return MIN(bit + __builtin_ctzll(rest), to + 1);
    }
    return to + 1;
}

int32_t row_first_claim(const ReservationTable *table, uint32_t row, int32_t from, int32_t to)
{
    const uint64_t *words = table->rows + (size_t)row * table->row_words;
    int32_t interval = table->interval;
    if (!interval) {
        int32_t last = MIN(to, table->horizon - 1), found = first_bit(words, from, last);
        return found > last ? to + 1 : found;
    }
    int32_t slot = (int32_t)table_slot(table, from), found = first_bit(words, slot, interval - 1);
    if (found == interval) {
        found = first_bit(words, 0, slot - 1);
        if (found == slot)
            return to + 1;
        found += interval;
    }
    return MIN(from + found - slot, to + 1);
}

void row_set_span(ReservationTable *table, uint32_t row, int32_t from, int32_t to, bool claims)
{
    uint64_t *words = table->rows + (size_t)row * table->row_words;
    while (from <= to) {
        int32_t slot = (int32_t)table_slot(table, from), count = MIN(to - from + 1, 64 - (slot & 63));
        count = table->interval ? MIN(count, table->interval - slot) : count;
        uint64_t mask = bits_mask((unsigned)count) << (slot & 63), *word = &words[slot >> 6];
        TABLE_SET(table, *word, claims ? *word | mask : *word & ~mask);
        from += count;
    }
}

static void place_entry_values(ReservationTable *table)
{
    const Graph *graph = table->graph;
    for (ValueId id = 0; id < graph->values.count; id++) {
        const Value *value = graph_value(graph, id);
        table->values[id].uses_left = value->users.count;
        if (value->kind != VALUE_ENTRY || !value->users.count)
            continue;
        if (!graph->is_loop) {
            range_open(table, range_add(table, id, value->entry, RANGE_PLAIN, 0, 0));
            continue;
        }
        range_add(table, id, value->entry, value->commit == NO_ID ? RANGE_INVARIANT : RANGE_CARRIED,
                  FAR_FUTURE, UNPLACED);
        row_set(table, value->entry, 0, table->interval - 1, true);
    }
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        const Vertex *vertex = graph_vertex(graph, id);
        table->cycles[id] = vertex->is_dead || vertex->is_preset ? -1 : UNPLACED;
        if (vertex->kind == VERTEX_COMMIT && graph->is_loop) {
            row_set(table, vertex->destination, 0, table->interval - 1, true);
        } else if (vertex->is_preset) {
            table->pins[id] = table->values[vertex->inputs.items[0]].open_range;
            table->ranges[table->pins[id]].pins++;
            table->values[vertex->inputs.items[0]].uses_left--;
        }
    }
}

/* Enough for the vertices one after another, each with its copies. */
static int32_t find_horizon(const Graph *graph, uint32_t *capacity)
{
    int32_t cycles = 40, per_move = graph->target->is_sparse ? 4 : 2;
    *capacity = graph->values.count + 64;
    ARRAY_EACH (vertex, graph->vertices) {
        if (vertex->is_dead || vertex->is_preset)
            continue;
        int32_t moves = (int32_t)(vertex->inputs.count + vertex->outputs.count) +
                        (vertex->guard != NO_ID ? 3 : 0) + (vertex->port_select != NO_ID ? 5 : 0);
        int32_t longest = vertex->kind == VERTEX_EXIT ? graph->target->delay_slots + 1 : 1;
        ARRAY_EACH (alternative, vertex->alternatives) {
            longest = MAX(longest, (*alternative)->tail_cycles);
            for (uint32_t output = 0; output < vertex->outputs.count; output++)
                longest = MAX(
                    longest, (int32_t)(*alternative)->operands[vertex->inputs.count + output].latency_cycles);
        }
        cycles += moves * per_move + longest +
                  (vertex->guard != NO_ID ? (int32_t)graph->target->machine->guard_latency_cycles : 0);
        *capacity += (uint32_t)(moves * (per_move + 1));
    }
    return cycles;
}

ReservationTable *table_create(Arena *arena, const Graph *graph, int32_t interval)
{
    const Target *target = graph->target;
    ReservationTable *table = ARENA_NEW(arena, ReservationTable, 1);
    *table = (ReservationTable){.graph = graph,
                                .target = target,
                                .switches = graph->function->switches,
                                .interval = interval,
                                .reciprocal = interval ? (UINT64_C(1) << 32) / (uint32_t)interval + 1 : 0,
                                .bus_count = target->machine->buses.count,
                                .all_buses = target->wide_buses[0],
                                .socket_rows = target->locations.count,
                                .range_count = 1,
                                .transport_count = 1};
    table->horizon = find_horizon(graph, &table->capacity) + 8 * interval;
    uint32_t slot_count = (uint32_t)(interval ? interval : table->horizon);
    table->row_words = (slot_count + 63) / 64;
    table->resource_rows = table->socket_rows + target->machine->sockets.count;
    table->edge_row = table->resource_rows + target->resource_count;
    table->flight_row = table->edge_row + 1;
    table->rows = ARENA_NEW(arena, uint64_t, (size_t)(table->flight_row + 1) * table->row_words);
    table->slots = ARENA_NEW(arena, Slot, slot_count);
    table->bus_moves = ARENA_NEW(arena, TransportId, (size_t)slot_count * table->bus_count);
    table->open_ranges = ARENA_NEW(arena, RangeId, target->locations.count);
    table->values = ARENA_NEW(arena, ValueState, graph->values.count);
    table->cycles = ARENA_NEW(arena, int32_t, graph->vertices.count);
    table->pins = ARENA_NEW(arena, RangeId, graph->vertices.count);
    table->ranges = ARENA_NEW(arena, LiveRange, table->capacity);
    table->transports = ARENA_NEW(arena, Transport, table->capacity);
    table->is_bypass_only = ARENA_NEW(arena, bool, graph->values.count);
    table->main_moves = ARENA_NEW(arena, TransportId, graph->vertices.count);
    ARRAY_RESERVE(arena, table->log, 8 * table->capacity);
    place_entry_values(table);
    table->log.count = 0;
    return table;
}
