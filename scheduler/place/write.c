/* Commits and selects: tasks that are only moves into a register. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"
#include "scheduler/place/save.h"

enum { BASE_SPAN = 5, FOREIGN_HOME_COST = 10 };

static void pin(Board *board, TaskId id, StayId stay, int32_t cycle)
{
    ValueId value = board->stays[stay].value;
    BOARD_SET(board, board->stays[stay].pins, board->stays[stay].pins + 1);
    BOARD_SET(board, board->pins[id], stay);
    BOARD_SET(board, board->cycles[id], cycle);
    if (board->stays[stay].bits == graph_value(board->graph, value)->bits)
        stay_open(board, stay);
    else
        BOARD_SET(board, board->open_stays[board->stays[stay].location], stay);
    value_consume(board, value);
    stays_drop_unread(board, value, 0);
}

static bool commit_in_place(Board *board, TaskId id)
{
    const Task *task = graph_task(board->graph, id);
    STAYS_EACH (each, board, task->inputs.items[0]) {
        const Stay *stay = &board->stays[each];
        if (stay->location == task->destination &&
            (board->open_stays[stay->location] == each ||
             location_room(board, stay->location, stay->to + 1) == FAR_FUTURE)) {
            pin(board, id, each, stay->from - 1);
            return true;
        }
    }
    return false;
}

static bool commit_at(Board *board, TaskId id, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    ValueId value = task->inputs.items[0];
    if (location_room(board, task->destination, route_claim_start(board, value, cycle)) != FAR_FUTURE)
        return false;
    StayId stay = stay_add(board, value, task->destination, STAY_PLAIN, cycle + 1, cycle + 1);
    TransportId move = stay ? route_move(board, value, task->destination, cycle, NO_ID) : 0;
    if (!move)
        return false;
    board->stays[stay].writer = move;
    pin(board, id, stay, cycle);
    return true;
}

/* The register's old value lasts for one interval up to the write. Reads before that must be bypassed. */
static bool commit_in_loop(Board *board, TaskId id, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    ValueId value = task->inputs.items[0], outcome = task->outputs.count ? task->outputs.items[0] : value;
    StayId old = carry_find_old(board, task->destination);
    GuardId guard = NO_ID;
    if (old &&
        (cycle < board->stays[old].to || !carry_bypass(board, old, outcome, cycle + 1 - board->interval)))
        return false;
    BOARD_SET(board, board->cycles[id], cycle);
    if (task->guard != NO_ID) {
        BusSet buses =
            target_station(board->target, target_station_of(board->target, task->destination))->input_buses;
        if ((guard = route_guard(board, task->guard, task->is_inverted, cycle, buses)) == NO_ID)
            return false;
    }
    TransportId move = route_move(board, value, task->destination, cycle, guard);
    if (!move ||
        !stay_add(board, outcome, task->destination, STAY_COMMITTED, cycle + 1, cycle + board->interval))
        return false;
    BOARD_SET(board, board->main_moves[id], move);
    place_consume_inputs(board, task);
    if (board->values[outcome].keeper && board->stays[board->values[outcome].keeper].from <= cycle + 1)
        stay_close(board, board->values[outcome].keeper);
    stays_drop_unread(board, outcome, 0);
    return carry_guard_early_work(board, id);
}

/* If every reader can take the value from its port, and nothing needs it after the loop, no move
 * is needed. */
static bool commit_by_bypass(Board *board, TaskId id, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    StayId old = carry_find_old(board, task->destination);
    uint32_t mark = board_mark(board);
    if (!old || task->guard != NO_ID || board->values[board->stays[old].value].uses_left ||
        registers_have(&ARRAY_LAST(board->graph->tasks).item->live_after, task->destination) ||
        !board_optimises(board, OPTIMISE_DEAD_RESULTS) || board->target->machine->always_write_back_results)
        return false;
    if (!carry_bypass(board, old, task->inputs.items[0], FAR_FUTURE)) {
        board_undo(board, mark);
        return false;
    }
    BOARD_SET(board, board->cycles[id], cycle);
    place_consume_inputs(board, task);
    return true;
}

bool place_commit(Board *board, TaskId id, Request request)
{
    const Task *task = graph_task(board->graph, id);
    uint32_t start = board_mark(board);
    if (board->interval) {
        if (commit_by_bypass(board, id, request.first))
            return true;
        StayId old = carry_find_old(board, task->destination);
        if (old && board->stays[old].to > request.first) {
            request.first = board->stays[old].to;
            request.last = MAX(request.last, MIN(request.limit, request.first + BASE_SPAN));
        }
    } else {
        if (commit_in_place(board, id))
            return true;
        StayId occupant = board->open_stays[task->destination];
        if (occupant && (board->stays[occupant].pins || !save_value(board, board->stays[occupant].value)))
            return false;
        request.last = MAX(request.last, board->frontier + BASE_SPAN);
    }
    uint32_t mark = board_mark(board);
    for (int32_t cycle = request.first; cycle <= MIN(request.last, board->horizon - 2); cycle++) {
        if (!board->interval && location_room(board, task->destination, cycle + 1) != FAR_FUTURE)
            continue;
        place_reconsider_inputs(board, task, cycle);
        if (transport_may_fit(board, NO_ID, target_station_of(board->target, task->destination), cycle) &&
            (board->interval ? commit_in_loop : commit_at)(board, id, cycle))
            return true;
        board_undo(board, mark);
    }
    board_undo(board, start);
    return false;
}

/* Writes one arm under its guard, over what the register holds until then. */
static bool write_arm(Board *board, const Task *task, uint32_t arm, RegisterId holder, int32_t cycle)
{
    GuardId guard =
        route_guard(board, task->guard, arm, cycle,
                    target_station(board->target, target_station_of(board->target, holder))->input_buses);
    return guard != NO_ID && route_move(board, task->inputs.items[arm], holder, cycle, guard);
}

static bool finish_select(Board *board, TaskId id, StayId result, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    const Task *home = save_home(board, task->outputs.items[0]);
    /* Making room for the guard may have taken the register from a later cycle on. */
    if (board->open_stays[board->stays[result].location])
        return false;
    BOARD_SET(board, board->cycles[id], cycle);
    place_consume_inputs(board, task);
    stay_open(board, result);
    if (home && home->destination != board->stays[result].location)
        BOARD_SET(board, board->cost, board->cost + FOREIGN_HOME_COST);
    return true;
}

/* The other arm is in a register already, and has no later use. */
static bool select_in_place(Board *board, TaskId id, int32_t cycle, uint32_t arm)
{
    const Task *task = graph_task(board->graph, id);
    ValueId base = task->inputs.items[!arm];
    STAYS_EACH (each, board, base) {
        const Stay *stay = &board->stays[each];
        bool is_keeper = board->values[base].keeper == each;
        if (stay->kind != STAY_PLAIN || stay->location >= board->target->register_count || stay->pins ||
            stay->to > cycle || (is_keeper && board->values[base].uses_left > 1) ||
            !stay_covers(board, stay, cycle) ||
            ids_find(board->graph->function->compilation->pool, stay->location) == NO_ID)
            continue;
        stay_read(board, each, cycle, true);
        stay_close(board, each);
        if (location_room(board, stay->location, cycle + 1) < (board->interval ? 2 : FAR_FUTURE))
            return false;
        StayId result =
            stay_add(board, task->outputs.items[0], stay->location, STAY_PLAIN, cycle + 1, cycle + 1);
        return result && write_arm(board, task, arm, stay->location, cycle) &&
               finish_select(board, id, result, cycle);
    }
    return false;
}

/* With `write` before `cycle`, the other arm goes first and needs no guard. */
static bool select_into(Board *board, TaskId id, int32_t cycle, uint32_t arm, RegisterId holder,
                        int32_t write)
{
    const Task *task = graph_task(board->graph, id);
    uint32_t mark = board_mark(board);
    if (holder == NO_ID ||
        location_room(board, holder, write + 1) < (board->interval ? cycle - write + 1 : FAR_FUTURE) ||
        (board->interval && cycle - write >= board->interval))
        return false;
    row_set(board, holder, write + 1, cycle, true);
    StayId result = stay_add(board, task->outputs.items[0], holder, STAY_PLAIN, cycle + 1, cycle + 1);
    if (result && write_arm(board, task, arm, holder, cycle) &&
        (write == cycle ? write_arm(board, task, !arm, holder, cycle)
                        : route_move(board, task->inputs.items[!arm], holder, write, NO_ID)) &&
        finish_select(board, id, result, cycle))
        return true;
    board_undo(board, mark);
    return false;
}

/* The register of an input that dies here is free from the input's last read on. */
static void close_dying_inputs(Board *board, const Task *task, int32_t cycle)
{
    ARRAY_EACH (input, task->inputs) {
        StayId keeper = board->values[*input].keeper;
        if (keeper && board->values[*input].uses_left == 1 && board->stays[keeper].from <= cycle)
            stay_close(board, keeper);
    }
}

static bool select_anew(Board *board, TaskId id, int32_t cycle, uint32_t arm, bool is_together)
{
    const Task *task = graph_task(board->graph, id);
    const Task *home = save_home(board, task->outputs.items[0]);
    FileId files[MACHINE_FILE_LIMIT];
    uint32_t count = save_rank_files(board, task->outputs.items[0], files), tries = 0;
    close_dying_inputs(board, task, cycle);
    for (int32_t write = cycle - !is_together; write >= MAX(is_together ? cycle : cycle - BASE_SPAN, 0);
         write--) {
        if (home && home->destination != board->graph->function->compilation->stack_pointer &&
            select_into(board, id, cycle, arm, home->destination, write))
            return true;
        for (uint32_t index = 0; index < count && (!index || tries < 2 * BASE_SPAN); index++) {
            if (!transport_may_fit(board, NO_ID, files[index], cycle) ||
                !transport_may_fit(board, NO_ID, files[index], write))
                continue;
            RegisterId holder = save_register(board, files[index], write + 1);
            tries += holder != NO_ID;
            if (select_into(board, id, cycle, arm, holder, write))
                return true;
        }
    }
    return false;
}

bool place_select_at(Board *board, TaskId id, int32_t cycle, uint32_t variant)
{
    const bool *can_guard = board->target->can_guard;
    if (variant == 2)
        return can_guard[0] && can_guard[1] && board->bus_count > 1 && select_anew(board, id, cycle, 0, true);
    uint32_t arm = variant & 1;
    return can_guard[arm] &&
           (variant < 2 ? select_in_place(board, id, cycle, arm) : select_anew(board, id, cycle, arm, false));
}
