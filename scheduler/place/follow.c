/* Follows a plan. A task that does not fit yet is passed over, and a result that was risked and lost is
 * placed again, saved. A jump is placed after the work that it waits for, and then moved up in front
 * of it. */
#include "scheduler/place/place.h"
#include "scheduler/place/plan.h"

#include <string.h>

/* A commit whose readers are bypassed may come a little after them. */
enum { BYPASS_GRACE = 2, PASS_OVER_LIMIT = 6, REDO_LIMIT = 24, CHOICE_SPAN = 8 };

typedef struct {
    const Planner *planner;
    const Graph *graph;
    const Plan *plan;
    Board *board;
    TaskId *order;
    uint32_t *marks; /* by position: the board before that task */
    uint32_t position, redo_count;
} Follower;

int32_t plan_latest(const Planner *planner, const Board *board, TaskId id)
{
    int32_t latest = FAR_FUTURE;
    ARRAY_EACH (follower, planner->followers[id])
        if (follower->distance && board->cycles[follower->task] != UNPLACED)
            latest = MIN(
                latest,
                board->cycles[follower->task] - follower->latency +
                    (int32_t)follower->distance * board->interval +
                    (follower->is_flow && graph_task(planner->graph, id)->guard == NO_ID ? BYPASS_GRACE : 0));
    return latest;
}

static Request make_request(const Follower *follower, TaskId id)
{
    const Board *board = follower->board;
    const Task *task = graph_task(follower->graph, id);
    int32_t latest = board->interval ? plan_latest(follower->planner, board, id) : FAR_FUTURE;
    Request request = {MAX(place_earliest(board, id), follower->plan->releases[id]), 0, latest,
                       follower->plan->delay_cost};
    if (task->kind <= TASK_SELECT)
        request.first =
            MAX(request.first, MIN(board->frontier - follower->plan->lookback, latest - board->interval));
    if (!board_optimises(board, OPTIMISE_DELAY_SLOTS))
        ARRAY_EACH (exit, follower->graph->exits)
            request.first = MAX(request.first, board->cycles[*exit]);
    request.last = MAX(request.first, board->frontier) + follower->planner->patience;
    if (task->kind == TASK_EXIT)
        request.last += board->target->delay_slots + 1;
    if (board->interval)
        request.last = MIN(latest, request.first + board->interval + 3);
    return request;
}

static bool place_at_position(Follower *follower, uint32_t position)
{
    follower->marks[position] = board_mark(follower->board);
    return place_task(follower->board, follower->order[position],
                      make_request(follower, follower->order[position]));
}

/* The first position that has to be placed again if the exit is to have that cycle. */
static uint32_t first_in_the_way(const Follower *follower, const Task *exit, const int32_t *cycles,
                                 int32_t cycle)
{
    uint32_t first = follower->position;
    int32_t jump = cycle - follower->board->target->delay_slots - 1;
    for (uint32_t position = follower->position; position-- && follower->position - position < REDO_LIMIT;) {
        TaskId id = follower->order[position];
        bool is_needed = graph_task(follower->graph, id)->kind == TASK_EXIT;
        ARRAY_EACH (dependence, exit->after)
            is_needed |= dependence->is_flow && dependence->task == id;
        if (is_needed)
            break;
        if (cycles[id] >= jump - 2)
            first = position;
    }
    return first;
}

static bool replay(Follower *follower, uint32_t first)
{
    for (uint32_t position = first; position < follower->position; position++)
        if (!place_at_position(follower, position))
            return false;
    return true;
}

/* Tries the jump before the last tasks, so that they fill its delay slots. The marks of those tasks then lie
 * after the jump, so all of them are set to the one before it. */
static bool advance_jump(Follower *follower, TaskId id, int32_t bound, int32_t plain, const int32_t *cycles)
{
    Board *board = follower->board;
    uint32_t first = first_in_the_way(follower, graph_task(follower->graph, id), cycles, bound);
    if (first == follower->position)
        return false;
    uint32_t mark = follower->marks[first];
    for (int32_t cycle = bound; cycle < plain; cycle++) {
        board_undo(board, mark);
        if (place_task(board, id, (Request){cycle, cycle, cycle, 1}) && replay(follower, first) &&
            place_close_exit(board, id))
            return true;
    }
    board_undo(board, mark);
    replay(follower, first);
    return false;
}

static bool place_exit(Follower *follower, TaskId id)
{
    Board *board = follower->board;
    bool jumps = graph_task(follower->graph, id)->item->exit != EXIT_FALL;
    bool fills = board_optimises(board, OPTIMISE_DELAY_SLOTS);
    int32_t bound = place_exit_bound(board, id), delay = board->target->delay_slots;
    Request request = make_request(follower, id);
    request.first = jumps && !fills ? MAX(bound, board->frontier + delay + 1) : bound;
    request.last += delay + request.first - bound;
    request.delay_cost = FAR_FUTURE / 10000;
    uint32_t mark = board_mark(board);
    if (!place_task(board, id, request))
        return false;
    int32_t plain = board->cycles[id];
    if (jumps && fills && delay && plain > bound) {
        board_undo(board, mark);
        const int32_t *cycles =
            ARENA_COPY(follower->planner->arena, board->cycles, follower->graph->tasks.count);
        if (advance_jump(follower, id, MAX(bound, plain - delay - 1), plain, cycles))
            return true;
        mark = board_mark(board);
        if (!place_task(board, id, request))
            return false;
    }
    if (place_close_exit(board, id))
        return true;
    board_undo(board, mark);
    return false;
}

static bool is_ready(const Follower *follower, const Task *task)
{
    ARRAY_EACH (dependence, task->after)
        if (!dependence->distance && follower->board->cycles[dependence->task] == UNPLACED)
            return false;
    return true;
}

/* Whether a commit would push out a value that tasks before the same exit still need. */
static bool would_displace(const Follower *follower, TaskId id)
{
    const Board *board = follower->board;
    const Task *task = graph_task(follower->graph, id);
    if (task->kind != TASK_COMMIT || !follower->plan->defers_commits)
        return false;
    StayId occupant =
        board->interval ? carry_find_old(board, task->destination) : board->open_stays[task->destination];
    if (!occupant || board->stays[occupant].value == task->inputs.items[0])
        return false;
    ARRAY_EACH (user, graph_value(follower->graph, board->stays[occupant].value)->users)
        if (*user != id && board->cycles[*user] == UNPLACED &&
            graph_task(follower->graph, *user)->needed_by <= task->needed_by)
            return true;
    return false;
}

/* Goes back to the producer of an input that was risked and lost. */
static bool redo_risk(Follower *follower, const Task *task)
{
    Board *board = follower->board;
    uint32_t first = follower->position;
    ARRAY_EACH (use, task->uses) {
        ValueId value = *use;
        if (!board->is_risked[value] || board->values[value].keeper)
            continue;
        board->is_risked[value] = false;
        first = MIN(first, ids_find((IdArray){follower->order, follower->position, 0},
                                    graph_value(follower->graph, value)->producer));
    }
    if (first == follower->position || follower->redo_count++ > follower->plan->order.count)
        return false;
    /* Tasks that were placed again behind a jump have marks from after it. */
    for (bool has_jump = true; has_jump;) {
        board_undo(board, first ? follower->marks[first] : 0);
        has_jump = false;
        for (uint32_t position = first; position < follower->position; position++)
            has_jump |= board->cycles[follower->order[position]] != UNPLACED;
        first -= has_jump;
    }
    follower->position = first;
    return true;
}

static void bring_forward(Follower *follower, uint32_t position)
{
    TaskId *first = follower->order + follower->position, id = follower->order[position];
    memmove(first + 1, first, (position - follower->position) * sizeof *first);
    *first = id;
}

/* Of the next few tasks, takes the one that fits earliest and cheapest. Returns false if the first does not
 * fit, or is an exit. */
static bool place_best_offer(Follower *follower)
{
    Board *board = follower->board;
    const Plan *plan = follower->plan;
    uint32_t best = NO_ID, seen = 0,
             end = MIN(plan->order.count, follower->position + CHOICE_SPAN * plan->choices);
    int32_t best_score = FAR_FUTURE;
    Offer best_offer = {0};
    for (uint32_t position = follower->position; position < end && seen < plan->choices; position++) {
        TaskId id = follower->order[position];
        const Task *task = graph_task(follower->graph, id);
        if (!is_ready(follower, task) || would_displace(follower, id))
            continue;
        if (task->kind == TASK_EXIT)
            break;
        Request request = make_request(follower, id);
        int32_t handicap = (int32_t)seen++ * plan->turn_cost -
                           4 * (int32_t)(task->inputs.count + (task->choice != NO_ID)) -
                           (task->kind == TASK_COMMIT ? 4 : 0);
        request.last = MIN(request.last, (best_score - handicap - 1) / plan->delay_cost);
        Offer offer;
        if (request.last < request.first || !place_find_offer(board, id, request, &offer)) {
            if (best == NO_ID)
                return false;
            continue;
        }
        int32_t score = MAX(offer.cycle, 0) * plan->delay_cost + offer.cost + handicap;
        if (score < best_score) {
            best = position;
            best_score = score;
            best_offer = offer;
        }
    }
    uint32_t mark = board_mark(board);
    if (best == NO_ID || !place_take_offer(board, follower->order[best], best_offer))
        return false;
    bring_forward(follower, best);
    follower->marks[follower->position++] = mark;
    return true;
}

static bool place_next(Follower *follower)
{
    if (follower->plan->choices > 1 && place_best_offer(follower))
        return true;
    Board *board = follower->board;
    uint32_t failures = 0, count = follower->plan->order.count;
    for (int forces = 0; forces < 2; forces++)
        for (uint32_t position = follower->position; position < count && failures < PASS_OVER_LIMIT;
             position++) {
            TaskId id = follower->order[position];
            const Task *task = graph_task(follower->graph, id);
            if (!is_ready(follower, task) || would_displace(follower, id) != forces ||
                (id + 1 == follower->graph->tasks.count && !board->interval &&
                 follower->position + 1 < count))
                continue;
            uint32_t mark = board_mark(board);
            bool is_straight_exit = task->kind == TASK_EXIT && !board->interval;
            if (is_straight_exit ? place_exit(follower, id)
                                 : place_task(board, id, make_request(follower, id))) {
                bring_forward(follower, position);
                /* An exit may have placed earlier tasks anew, which leaves no mark of its own to go
                 * back to. */
                follower->marks[follower->position++] = is_straight_exit ? board_mark(board) : mark;
                return true;
            }
            if (redo_risk(follower, task))
                return true;
            if (board->interval) {
                bring_forward(follower, position);
                return false;
            }
            failures++;
        }
    return false;
}

static void choose_risks(Follower *follower)
{
    const Graph *graph = follower->graph;
    uint32_t *positions = ARENA_NEW(follower->planner->arena, uint32_t, graph->tasks.count);
    for (uint32_t position = 0; position < follower->plan->order.count; position++)
        positions[follower->order[position]] = position;
    bool may_risk = board_optimises(follower->board, OPTIMISE_BYPASSING) &&
                    board_optimises(follower->board, OPTIMISE_DEAD_RESULTS);
    for (ValueId id = 0; id < graph->values.count; id++) {
        const Value *value = graph_value(graph, id);
        bool is_risked = value->kind == VALUE_RESULT;
        /* What the allocator gave no register has to go from port to port, whatever the switches say. */
        const Step *step = is_risked ? graph_task(graph, value->producer)->step : NULL;
        is_risked = is_risked && (may_risk || !step || step->outputs.items[0].kind == OPERAND_TRANSIENT);
        ARRAY_EACH (user, value->users)
            if (is_risked && may_risk)
                is_risked = positions[*user] <= positions[value->producer] + follower->plan->risk_span;
        follower->board->is_risked[id] = is_risked;
    }
}

TaskId plan_follow(const Planner *planner, Board *board, const Plan *plan)
{
    Follower follower = {.planner = planner,
                         .graph = planner->graph,
                         .plan = plan,
                         .board = board,
                         .order = ARENA_COPY(planner->arena, plan->order.items, plan->order.count),
                         .marks = ARENA_NEW(planner->arena, uint32_t, plan->order.count)};
    board->effort += 4 * (int64_t)plan->order.count;
    board_undo(board, 0);
    choose_risks(&follower);
    while (follower.position < plan->order.count)
        if (!place_next(&follower))
            return follower.order[follower.position];
    return NO_ID;
}
