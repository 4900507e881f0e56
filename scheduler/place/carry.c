/* Shortcuts from one iteration of a loop to the next. Both change a move that is already placed, in every
 * iteration but the first, which has no predecessor to draw on. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"

enum { BYPASS_SPAN = 2 };

StayId carry_find_old(const Board *board, RegisterId holder)
{
    for (StayId id = 1; id < board->stay_count && board->stays[id].kind >= STAY_INVARIANT; id++)
        if (board->stays[id].location == holder && board->stays[id].kind == STAY_CARRIED)
            return id;
    return 0;
}

static bool bypass_into(Board *board, TransportId id, ValueId value)
{
    const Target *target = board->target;
    Transport *move = &board->transports[id];
    int32_t cycle = move->cycle + board->interval;
    STAYS_EACH (each, board, value) {
        const Stay *stay = &board->stays[each];
        const Location *location = target_location(target, stay->location);
        if (stay->kind != STAY_PLAIN || location->terminal.kind != TERMINAL_PORT ||
            cycle > stay->to + BYPASS_SPAN || !stay_covers(board, stay, cycle))
            continue;
        const Port *port = &target->machine->ports.items[location->terminal.port];
        if (target->machine->sockets.items[port->output_socket].ports.count == 1 &&
            transport_restrict(board, id, port->output_buses & target->wide_buses[target->word_bits])) {
            stay_read(board, each, cycle, true);
            BOARD_SET(board, move->later_source, each);
            return true;
        }
    }
    return false;
}

bool carry_bypass(Board *board, StayId old, ValueId value, int32_t before)
{
    for (TransportId id = board->values[board->stays[old].value].transports; id;
         id = board->transports[id].next) {
        const Transport *move = &board->transports[id];
        if (move->source == old && !move->is_removed && move->cycle < before &&
            (!board_optimises(board, OPTIMISE_BYPASSING) || !bypass_into(board, id, value)))
            return false;
    }
    return true;
}

static bool guard_if_early(Board *board, TaskId id)
{
    const Task *task = graph_task(board->graph, id);
    TransportId move = board->main_moves[id];
    if (task->shadow == NO_ID || !move || board->cycles[task->shadow] == UNPLACED)
        return true;
    int32_t cycle = board->cycles[id] + board->interval;
    if (cycle >= board->cycles[task->shadow])
        return true;
    const Task *branch = graph_task(board->graph, task->shadow);
    GuardId guard =
        route_guard(board, branch->guard, branch->is_inverted, cycle, board->transports[move].buses);
    if (guard == NO_ID || !transport_restrict(board, move, board->target->machine->guards.items[guard].buses))
        return false;
    BOARD_SET(board, board->transports[move].later_guard, guard);
    return true;
}

bool carry_guard_early_work(Board *board, TaskId id)
{
    if (graph_task(board->graph, id)->kind != TASK_EXIT)
        return guard_if_early(board, id);
    for (TaskId other = 0; other < id; other++)
        if (!guard_if_early(board, other))
            return false;
    return true;
}
