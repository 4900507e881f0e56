/* Tries each unit and operand order in each cycle, and keeps the cheapest of the first few that fit. */
#include "scheduler/place/place.h"

#include "scheduler/place/route.h"

enum { CANDIDATE_LIMIT = 64, FITS_PER_CYCLE = 3 };

typedef struct {
    const Way *way;   /* NULL for a select */
    uint32_t variant; /* of an operation: whether its operands are swapped */
    int32_t bias;     /* what the choice costs later tasks */
    int32_t guess;    /* the order of trying */
} Candidate;

/* The copies that the result would need on its way to its users. */
static int32_t count_onward_copies(const Board *board, const Task *task, const Way *way)
{
    const Target *target = board->target;
    int32_t copies = 0;
    if (!target->is_sparse || !task->outputs.count)
        return 0;
    StationId from = target_port_station(target, way->operands[task->inputs.count].port);
    ARRAY_EACH (id, graph_value(board->graph, task->outputs.items[0])->users) {
        const Task *user = graph_task(board->graph, *id);
        uint32_t least = user->kind == TASK_COMMIT
                             ? target_hops(target, from, target_station_of(target, user->destination))
                             : (user->ways.count ? 3 : 1);
        if (user->guard == task->outputs.items[0] && target->guard_registers.count)
            least = target_hops(target, from, target_station_of(target, target->guard_registers.items[0]));
        else
            ARRAY_EACH (other, user->ways)
                for (uint32_t input = 0; input < user->inputs.count; input++)
                    if (user->inputs.items[input] == task->outputs.items[0] ||
                        target_operation(target, user->operation)->can_swap)
                        least = MIN(least,
                                    target_hops(target, from,
                                                target_port_station(target, (*other)->operands[input].port)));
        copies += (int32_t)MIN(least, 3) - 1;
    }
    return MIN(copies, 3);
}

static Candidate assess(const Board *board, const Task *task, const Way *way, bool swaps, int32_t delay_cost)
{
    const Target *target = board->target;
    Candidate candidate = {.way = way, .variant = swaps};
    float least_demand = board->graph->demand[way->unit];
    ARRAY_EACH (other, task->ways)
        least_demand = MIN(least_demand, board->graph->demand[(*other)->unit]);
    candidate.bias = (int32_t)(6 * (1 - least_demand / board->graph->demand[way->unit])) +
                     6 * count_onward_copies(board, task, way);
    if (task->outputs.count) {
        LocationId result = way_location(board->target, way, task->inputs.count);
        candidate.bias +=
            delay_cost * ((int32_t)way->operands[task->inputs.count].latency_cycles - task_latency(task, 0));
        if (graph_value(board->graph, task->outputs.items[0])->is_guard &&
            target_location(target, result)->guards[0] != NO_ID)
            candidate.bias -= 12;
        StayId open = board->open_stays[result];
        if (open)
            candidate.guess += ids_find(task->inputs, board->stays[open].value) == NO_ID ||
                                       board->values[board->stays[open].value].uses_left > 1
                                   ? 8
                                   : -1;
    }
    const uint8_t *swapped = target_operation(target, task->operation)->swapped;
    for (uint32_t input = 0; input < task->inputs.count; input++) {
        uint32_t operand =
            swaps && (input == swapped[0] || input == swapped[1]) ? swapped[0] + swapped[1] - input : input;
        ValueId value = task->inputs.items[input];
        STAYS_EACH (stay, board, value)
            candidate.guess -=
                board->stays[stay].location == way_location(board->target, way, operand) ? 4 : 0;
        if (target->is_sparse)
            candidate.guess +=
                8 * (int32_t)route_distance(board, value,
                                            target_port_station(target, way->operands[operand].port));
        /* What never changes is worth leaving in an operand port. */
        if (operand == way->trigger && graph_value(board->graph, value)->kind != VALUE_RESULT &&
            task->inputs.count > 1)
            candidate.bias++;
    }
    candidate.guess += candidate.bias;
    return candidate;
}

static uint32_t list_candidates(const Board *board, const Task *task, int32_t delay_cost,
                                Candidate *candidates)
{
    uint32_t count = 0;
    for (; task->kind == TASK_SELECT && count < SELECT_VARIANT_COUNT; count++)
        candidates[count] = (Candidate){.variant = count};
    ARRAY_EACH (way, task->ways)
        for (int swaps = 0;
             swaps <= target_operation(board->target, task->operation)->can_swap && count < CANDIDATE_LIMIT;
             swaps++) {
            Candidate candidate = assess(board, task, *way, swaps, delay_cost);
            uint32_t position = count++;
            for (; position && candidates[position - 1].guess > candidate.guess; position--)
                candidates[position] = candidates[position - 1];
            candidates[position] = candidate;
        }
    return count;
}

static bool try_candidate(Board *board, TaskId id, const Candidate *candidate, int32_t cycle)
{
    return candidate->way ? operation_place(board, id, candidate->way, candidate->variant, cycle)
                          : place_select_at(board, id, cycle, candidate->variant);
}

int32_t place_earliest(const Board *board, TaskId id)
{
    const Task *task = graph_task(board->graph, id);
    int32_t earliest =
        task->kind == TASK_EXIT && task->item->exit != EXIT_FALL ? board->target->delay_slots + 1 : 0;
    ARRAY_EACH (dependence, task->after)
        if (board->cycles[dependence->task] != UNPLACED && !(dependence->is_flow && dependence->distance))
            earliest = MAX(earliest, board->cycles[dependence->task] + dependence->latency -
                                         (int32_t)dependence->distance * board->interval);
    return earliest;
}

static bool place_fall(Board *board, TaskId id, Request request)
{
    for (int32_t cycle = request.first; cycle < board->horizon; cycle++)
        if (operation_mark_edge(board, graph_task(board->graph, id), cycle)) {
            BOARD_SET(board, board->cycles[id], cycle);
            return true;
        }
    return false;
}

static bool find_commit_offer(Board *board, TaskId id, Request request, Offer *offer)
{
    uint32_t start = board_mark(board);
    int32_t base_cost = board->cost;
    if (!place_commit(board, id, request))
        return false;
    *offer = (Offer){.cycle = board->cycles[id], .cost = board->cost - base_cost};
    board_undo(board, start);
    return true;
}

static int32_t lead_of(const Board *board, const Task *task)
{
    return task->kind == TASK_EXIT ? board->target->delay_slots + 1 : 0;
}

bool place_find_offer(Board *board, TaskId id, Request request, Offer *offer)
{
    const Task *task = graph_task(board->graph, id);
    if (task->kind == TASK_COMMIT)
        return find_commit_offer(board, id, request, offer);
    Candidate candidates[CANDIDATE_LIMIT];
    uint32_t count = 0, start = board_mark(board);
    int32_t best_score = INT32_MAX, base_cost = board->cost, least_cost = 4 * (int32_t)task->inputs.count;
    for (int32_t cycle = request.first; cycle <= MIN(request.last, board->horizon - 1); cycle++) {
        if (least_cost + cycle * request.delay_cost >= best_score)
            break;
        if (!operation_has_free_unit(board, task, cycle - lead_of(board, task)))
            continue;
        count = count ? count : list_candidates(board, task, request.delay_cost, candidates);
        place_reconsider_inputs(board, task, cycle - lead_of(board, task));
        uint32_t mark = board_mark(board), fits = 0;
        for (const Candidate *candidate = candidates; candidate < candidates + count && fits < FITS_PER_CYCLE;
             candidate++) {
            if (try_candidate(board, id, candidate, cycle)) {
                int32_t cost = board->cost - base_cost + candidate->bias;
                fits += cost <= least_cost ? FITS_PER_CYCLE - 1 : 1;
                if (cost + cycle * request.delay_cost < best_score) {
                    *offer = (Offer){candidate->way, candidate->variant, cycle, cost};
                    best_score = cost + cycle * request.delay_cost;
                }
            }
            board_undo(board, mark);
        }
        board_undo(board, start);
    }
    return best_score != INT32_MAX;
}

bool place_take_offer(Board *board, TaskId id, Offer offer)
{
    const Task *task = graph_task(board->graph, id);
    if (task->kind == TASK_COMMIT)
        return place_commit(board, id, (Request){offer.cycle, offer.cycle, offer.cycle, 0});
    place_reconsider_inputs(board, task, offer.cycle - lead_of(board, task));
    return try_candidate(board, id, &(Candidate){.way = offer.way, .variant = offer.variant}, offer.cycle);
}

bool place_task(Board *board, TaskId id, Request request)
{
    const Task *task = graph_task(board->graph, id);
    if (task->kind == TASK_COMMIT)
        return place_commit(board, id, request);
    if (task->kind == TASK_EXIT && task->item->exit == EXIT_FALL)
        return place_fall(board, id, request);
    Offer offer;
    return place_find_offer(board, id, request, &offer) && place_take_offer(board, id, offer);
}

int32_t place_exit_bound(const Board *board, TaskId id)
{
    int32_t bound = place_earliest(board, id);
    if (id == board->graph->tasks.count - 1)
        for (TransportId each = 1; each < board->transport_count; each++)
            bound =
                board->transports[each].is_removed ? bound : MAX(bound, board->transports[each].cycle + 1);
    return bound;
}

bool place_close_exit(Board *board, TaskId id)
{
    if (board->cycles[id] < place_exit_bound(board, id))
        return false;
    ARRAY_EACH (commit, graph_task(board->graph, id)->releases) {
        StayId pinned = board->pins[*commit];
        Stay *stay = &board->stays[pinned];
        stay_read(board, pinned, board->cycles[id], true);
        BOARD_SET(board, stay->pins, stay->pins - 1);
        if (board->values[stay->value].keeper != pinned || !board->values[stay->value].uses_left ||
            value_is_constant(graph_value(board->graph, stay->value)))
            stay_close(board, pinned);
    }
    return true;
}
