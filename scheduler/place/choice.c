/* The moves of a choice: a select whose arms go to its user's port under their guards. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"

/* How many cycles before the trigger the arms are tried. */
enum { ARM_SPAN = 3 };

static TransportId move_arm(Board *board, const Task *select, uint32_t arm, LocationId port, int32_t cycle)
{
    GuardId guard =
        route_guard(board, select->guard, arm, cycle,
                    target_station(board->target, target_station_of(board->target, port))->input_buses);
    return guard == NO_ID ? 0 : route_move(board, select->inputs.items[arm], port, cycle, guard);
}

bool choice_trigger(Board *board, TaskId id, const Way *way, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    LocationId port = target_port_location(board->target, way->operands[way->trigger].port);
    if (task->guard != NO_ID || task->shadow != NO_ID)
        return false;
    for (uint32_t arm = 0; arm < 2; arm++) {
        TransportId move = move_arm(board, graph_task(board->graph, task->choice), arm, port, cycle);
        if (!move)
            return false;
        board->transports[move].way = way;
        board->transports[move].task = id;
    }
    return true;
}

/* Variants 0 and 1 guard that arm only, over the other, which comes earlier. Variant 2 guards both. */
static bool choose_at(Board *board, const Task *select, LocationId port, int32_t write, int32_t last,
                      uint32_t variant)
{
    if (!location_is_free(board, port, write, last) ||
        !stay_add(board, select->outputs.items[0], port, STAY_OPERAND, write, last) ||
        !move_arm(board, select, variant & 1, port, write))
        return false;
    return variant == 2 ? move_arm(board, select, 1, port, write)
                        : route_operand(board, select->inputs.items[!variant], port, write - 1, write - 1);
}

bool choice_operand(Board *board, const Task *select, LocationId port, int32_t cycle, int32_t last)
{
    if (target_location(board->target, port)->is_fleeting)
        return false;
    uint32_t mark = board_mark(board);
    for (int32_t write = cycle; write > cycle - ARM_SPAN; write--) {
        if (!transport_may_fit(board, NO_ID, target_station_of(board->target, port), write))
            continue;
        uint32_t best = NO_ID;
        int32_t least = FAR_FUTURE;
        for (uint32_t variant = 3; variant--;) {
            if (choose_at(board, select, port, write, last, variant) && board->cost < least) {
                best = variant;
                least = board->cost;
            }
            board_undo(board, mark);
        }
        if (best != NO_ID)
            return choose_at(board, select, port, write, last, best);
    }
    return false;
}
