#include "scheduler/place/board.h"

#include <string.h>

void board_undo(Board *board, uint32_t mark)
{
    for (const Change *change = board->log.items + board->log.count; change-- > board->log.items + mark;) {
        if (change->size == sizeof(uint32_t))
            memcpy(change->place, &change->old, sizeof(uint32_t));
        else
            memcpy(change->place, &change->old, sizeof(uint64_t));
    }
    board->log.count = mark;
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

int32_t row_first_claim(const Board *board, uint32_t row, int32_t from, int32_t to)
{
    const uint64_t *words = board->rows + (size_t)row * board->row_words;
    int32_t interval = board->interval;
    if (!interval) {
        int32_t last = MIN(to, board->horizon - 1), found = first_bit(words, from, last);
        return found > last ? to + 1 : found;
    }
    int32_t slot = (int32_t)board_slot(board, from), found = first_bit(words, slot, interval - 1);
    if (found == interval) {
        found = first_bit(words, 0, slot - 1);
        if (found == slot)
            return to + 1;
        found += interval;
    }
    return MIN(from + found - slot, to + 1);
}

void row_set_span(Board *board, uint32_t row, int32_t from, int32_t to, bool claims)
{
    uint64_t *words = board->rows + (size_t)row * board->row_words;
    while (from <= to) {
        int32_t slot = (int32_t)board_slot(board, from), count = MIN(to - from + 1, 64 - (slot & 63));
        count = board->interval ? MIN(count, board->interval - slot) : count;
        uint64_t mask = bits_mask((unsigned)count) << (slot & 63), *word = &words[slot >> 6];
        BOARD_SET(board, *word, claims ? *word | mask : *word & ~mask);
        from += count;
    }
}

static void place_entry_values(Board *board)
{
    const Graph *graph = board->graph;
    for (ValueId id = 0; id < graph->values.count; id++) {
        const Value *value = graph_value(graph, id);
        board->values[id].uses_left = value->users.count;
        if (value->kind != VALUE_ENTRY || !value->users.count)
            continue;
        if (!graph->is_loop) {
            stay_open(board, stay_add(board, id, value->entry, STAY_PLAIN, 0, 0));
            continue;
        }
        stay_add(board, id, value->entry, value->commit == NO_ID ? STAY_INVARIANT : STAY_CARRIED, FAR_FUTURE,
                 UNPLACED);
        row_set(board, value->entry, 0, board->interval - 1, true);
    }
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        const Task *task = graph_task(graph, id);
        board->cycles[id] = task->is_dead || task->is_preset ? -1 : UNPLACED;
        if (task->kind == TASK_COMMIT && graph->is_loop) {
            row_set(board, task->destination, 0, board->interval - 1, true);
        } else if (task->is_preset) {
            board->pins[id] = board->values[task->inputs.items[0]].keeper;
            board->stays[board->pins[id]].pins++;
            board->values[task->inputs.items[0]].uses_left--;
        }
    }
}

/* Enough for the tasks one after another, each with its copies. */
static int32_t find_horizon(const Graph *graph, uint32_t *capacity)
{
    int32_t cycles = 40, per_move = graph->target->is_sparse ? 4 : 2;
    *capacity = graph->values.count + 64;
    ARRAY_EACH (task, graph->tasks) {
        if (task->is_dead || task->is_preset)
            continue;
        int32_t moves = (int32_t)(task->inputs.count + task->outputs.count) + (task->guard != NO_ID ? 3 : 0) +
                        (task->choice != NO_ID ? 5 : 0);
        int32_t longest = task->kind == TASK_EXIT ? graph->target->delay_slots + 1 : 1;
        ARRAY_EACH (way, task->ways) {
            longest = MAX(longest, (*way)->tail_cycles);
            for (uint32_t output = 0; output < task->outputs.count; output++)
                longest = MAX(longest, (int32_t)(*way)->operands[task->inputs.count + output].latency_cycles);
        }
        cycles += moves * per_move + longest +
                  (task->guard != NO_ID ? (int32_t)graph->target->machine->guard_latency_cycles : 0);
        *capacity += (uint32_t)(moves * (per_move + 1));
    }
    return cycles;
}

Board *board_create(Arena *arena, const Graph *graph, int32_t interval)
{
    const Target *target = graph->target;
    Board *board = ARENA_NEW(arena, Board, 1);
    *board = (Board){.graph = graph,
                     .target = target,
                     .switches = graph->function->switches,
                     .interval = interval,
                     .reciprocal = interval ? (UINT64_C(1) << 32) / (uint32_t)interval + 1 : 0,
                     .bus_count = target->machine->buses.count,
                     .all_buses = target->wide_buses[0],
                     .socket_rows = target->locations.count,
                     .stay_count = 1,
                     .transport_count = 1};
    board->horizon = find_horizon(graph, &board->capacity) + 8 * interval;
    uint32_t slot_count = (uint32_t)(interval ? interval : board->horizon);
    board->row_words = (slot_count + 63) / 64;
    board->resource_rows = board->socket_rows + target->machine->sockets.count;
    board->edge_row = board->resource_rows + target->resource_count;
    board->flight_row = board->edge_row + 1;
    board->rows = ARENA_NEW(arena, uint64_t, (size_t)(board->flight_row + 1) * board->row_words);
    board->slots = ARENA_NEW(arena, Slot, slot_count);
    board->riders = ARENA_NEW(arena, TransportId, (size_t)slot_count * board->bus_count);
    board->open_stays = ARENA_NEW(arena, StayId, target->locations.count);
    board->values = ARENA_NEW(arena, ValueState, graph->values.count);
    board->cycles = ARENA_NEW(arena, int32_t, graph->tasks.count);
    board->pins = ARENA_NEW(arena, StayId, graph->tasks.count);
    board->stays = ARENA_NEW(arena, Stay, board->capacity);
    board->transports = ARENA_NEW(arena, Transport, board->capacity);
    board->is_risked = ARENA_NEW(arena, bool, graph->values.count);
    board->main_moves = ARENA_NEW(arena, TransportId, graph->tasks.count);
    ARRAY_RESERVE(arena, board->log, 8 * board->capacity);
    place_entry_values(board);
    board->log.count = 0;
    return board;
}
