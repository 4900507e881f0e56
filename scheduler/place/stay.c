/* Which value a register or port holds when. A value stays where it lands, and is copied to a register only
 * when something else needs that place first; a copy that nothing came to read is removed again. */
#include "scheduler/place/board.h"

bool location_is_free(const Board *board, LocationId location, int32_t from, int32_t to)
{
    StayId open = board->open_stays[location];
    if (open && (board->interval || to >= board->stays[open].from))
        return false;
    return row_is_free(board, location, from, to);
}

int32_t location_room(const Board *board, LocationId location, int32_t from)
{
    if (board->open_stays[location] || from >= board->horizon)
        return 0;
    int32_t last = board->interval ? from + board->interval - 1 : board->horizon;
    int32_t claim = row_first_claim(board, location, from, last);
    return claim > last ? FAR_FUTURE : claim - from;
}

StayId stay_add(Board *board, ValueId value, LocationId location, StayKind kind, int32_t from, int32_t to)
{
    StayId id = board->stay_count;
    if (id == board->capacity)
        return 0;
    uint32_t width = target_station(board->target, target_station_of(board->target, location))->width_bits;
    board->stays[id] = (Stay){.value = value,
                              .location = location,
                              .kind = kind,
                              .from = from,
                              .to = to,
                              .held_to = from,
                              .bits = MIN(graph_value(board->graph, value)->bits, width),
                              .next = board->values[value].stays};
    BOARD_SET(board, board->stay_count, id + 1);
    BOARD_SET(board, board->values[value].stays, id);
    if (kind <= STAY_OPERAND)
        row_set(board, location, from, to, true);
    return id;
}

/* The cycle in which the carried value's successor is written, or UNPLACED. */
static int32_t replacement(const Board *board, const Stay *stay)
{
    return board->cycles[graph_value(board->graph, stay->value)->commit];
}

int32_t stay_first(const Board *board, const Stay *stay)
{
    if (stay->kind == STAY_INVARIANT)
        return 0;
    if (stay->kind != STAY_CARRIED)
        return stay->from;
    return MAX(MAX(replacement(board, stay), stay->to) + 1 - board->interval, 0);
}

int32_t stay_last(const Board *board, const Stay *stay, int32_t limit)
{
    switch (stay->kind) {
    case STAY_INVARIANT:
        return limit;
    case STAY_CARRIED:
        return MIN(replacement(board, stay) != UNPLACED ? replacement(board, stay)
                                                        : stay->from + board->interval - 1,
                   limit);
    case STAY_COMMITTED:
        return MIN(stay->to, limit);
    default:
        if (limit <= stay->to || target_location(board->target, stay->location)->is_fleeting)
            return MIN(stay->to, limit);
        return row_first_claim(board, stay->location, stay->to + 1, MIN(limit, board->horizon - 1)) - 1;
    }
}

bool stay_covers(const Board *board, const Stay *stay, int32_t cycle)
{
    return cycle >= stay_first(board, stay) && stay_last(board, stay, cycle) == cycle;
}

void stay_read(Board *board, StayId id, int32_t cycle, bool holds)
{
    Stay *stay = &board->stays[id];
    BOARD_SET(board, stay->readers, stay->readers + 1);
    if (holds && cycle > stay->held_to)
        BOARD_SET(board, stay->held_to, cycle);
    if (stay->kind == STAY_CARRIED && cycle < stay->from)
        BOARD_SET(board, stay->from, cycle);
    if (cycle <= stay->to)
        return;
    if (stay->kind <= STAY_OPERAND)
        row_set(board, stay->location, stay->to + 1, cycle, true);
    BOARD_SET(board, stay->to, cycle);
}

void stay_close(Board *board, StayId id)
{
    const Stay *stay = &board->stays[id];
    if (board->values[stay->value].keeper == id)
        BOARD_SET(board, board->values[stay->value].keeper, 0);
    if (!stay->pins && board->open_stays[stay->location] == id)
        BOARD_SET(board, board->open_stays[stay->location], 0);
}

void stay_open(Board *board, StayId id)
{
    const Stay *stay = &board->stays[id];
    ValueState *state = &board->values[stay->value];
    if (state->keeper && state->keeper != id)
        stay_close(board, state->keeper);
    BOARD_SET(board, state->keeper, id);
    BOARD_SET(board, board->open_stays[stay->location], id);
}

/* Gives back the cycles that only a removed move needed. */
static void shorten(Board *board, StayId id)
{
    Stay *stay = &board->stays[id];
    BOARD_SET(board, stay->readers, stay->readers - 1);
    if (stay->kind != STAY_PLAIN)
        return;
    int32_t last = stay->held_to;
    for (TransportId each = board->values[stay->value].transports; each; each = board->transports[each].next)
        if (board->transports[each].source == id && !board->transports[each].is_removed)
            last = MAX(last, board->transports[each].cycle);
    row_set(board, stay->location, last + 1, stay->to, false);
    BOARD_SET(board, stay->to, last);
}

void stays_drop_unread(Board *board, ValueId value, int32_t since)
{
    if (!board_optimises(board, OPTIMISE_DEAD_RESULTS) || board->target->machine->always_write_back_results)
        return;
    /* A copy is newer than its source, and so comes first in the list. */
    for (StayId *link = &board->values[value].stays; *link;) {
        StayId id = *link;
        Stay *stay = &board->stays[id];
        StayId source = stay->writer ? board->transports[stay->writer].source : 0;
        if (!source || stay->kind != STAY_PLAIN || stay->readers || stay->pins ||
            (since > 0 && stay_last(board, &board->stays[source], since) < since)) {
            link = &stay->next;
            continue;
        }
        stay_close(board, id);
        row_set(board, stay->location, stay->from, stay->to, false);
        BOARD_SET(board, *link, stay->next);
        transport_remove(board, stay->writer);
        shorten(board, source);
    }
}

void value_consume(Board *board, ValueId value)
{
    ValueState *state = &board->values[value];
    BOARD_SET(board, state->uses_left, state->uses_left - 1);
    if (state->uses_left || value_is_constant(graph_value(board->graph, value)))
        return;
    if (state->keeper)
        stay_close(board, state->keeper);
    stays_drop_unread(board, value, 0);
}
