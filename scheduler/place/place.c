/* Tries each unit and operand order in each cycle, and keeps the cheapest of the first few that fit. */
#include "scheduler/place/place.h"

#include "scheduler/place/route.h"

enum {
    CANDIDATE_LIMIT = 64,
    FITS_PER_CYCLE = 3,
    RECONSIDER_SPAN = 8,
    RISK_COST = 5,
    TEST_SPAN = 4,
    LOOP_SAVE_SPAN = 2
};

typedef struct {
    const Way *way;   /* NULL for a select */
    uint32_t variant; /* of an operation: whether its operands are swapped */
    int32_t bias;     /* what the choice costs later tasks */
    int32_t guess;    /* the order of trying */
} Candidate;

/* An operation about to be placed. */
typedef struct {
    const Way *way;
    const ValueId *inputs, *outputs;
    uint32_t input_count, output_count;
    int32_t cycle;
} Trigger;

static LocationId port_of(const Board *board, const Way *way, uint32_t operand)
{
    return target_port_location(board->target, way->operands[operand].port);
}

static int32_t read_end(const Trigger *trigger, uint32_t input)
{
    Binding binding = trigger->way->operands[input];
    bool is_control = !trigger->output_count && !binding.cycles;
    return trigger->cycle + (is_control ? 0 : (int32_t)MAX(binding.start_cycle + binding.cycles, 1) - 1);
}

static int32_t landing(const Trigger *trigger, uint32_t output)
{
    return trigger->cycle + (int32_t)trigger->way->operands[trigger->input_count + output].latency_cycles;
}

static bool unit_is_free(const Board *board, const Trigger *trigger)
{
    const Way *way = trigger->way;
    LocationId port = port_of(board, way, way->trigger);
    if (!transport_may_fit(board, NO_ID, target_location(board->target, port)->station, trigger->cycle) ||
        !location_is_free(board, port, trigger->cycle, read_end(trigger, way->trigger)))
        return false;
    for (uint32_t output = 0; output < trigger->output_count; output++)
        if (!row_is_free(board, port_of(board, way, trigger->input_count + output), landing(trigger, output),
                         landing(trigger, output)))
            return false;
    return board->interval || way->tail_cycles == 1 ||
           row_is_free(board, board->edge_row, trigger->cycle + 1, trigger->cycle + way->tail_cycles - 1);
}

static bool has_free_unit(const Board *board, const Task *task, int32_t cycle)
{
    ARRAY_EACH (way, task->ways)
        if (unit_is_free(board, &(Trigger){*way, NULL, NULL, task->inputs.count, task->outputs.count, cycle}))
            return true;
    return !task->ways.count;
}

static bool occupy_unit(Board *board, const Trigger *trigger)
{
    ARRAY_EACH (occupation, trigger->way->occupations) {
        int32_t from = trigger->cycle + occupation->start_cycle, to = from + occupation->cycles - 1;
        if (!row_is_free(board, board->resource_rows + occupation->resource, from, to))
            return false;
        row_set(board, board->resource_rows + occupation->resource, from, to, true);
    }
    row_set(board, port_of(board, trigger->way, trigger->way->trigger), trigger->cycle,
            read_end(trigger, trigger->way->trigger), true);
    if (!board->interval)
        row_set(board, board->flight_row, trigger->cycle + 1, trigger->cycle + trigger->way->tail_cycles - 1,
                true);
    return true;
}

static bool is_chosen(const Board *board, const Trigger *trigger, TaskId task, uint32_t input)
{
    return task != NO_ID &&
           task_chooses(board->graph, graph_task(board->graph, task), trigger->inputs[input]);
}

static bool deliver_trigger(Board *board, const Trigger *trigger, GuardId guard, TaskId task)
{
    const Way *way = trigger->way;
    if (is_chosen(board, trigger, task, way->trigger))
        return choice_trigger(board, task, way, trigger->cycle);
    TransportId move = route_move(board, trigger->inputs[way->trigger], port_of(board, way, way->trigger),
                                  trigger->cycle, guard);
    if (!move)
        return false;
    board->transports[move].way = way;
    board->transports[move].task = task;
    if (task != NO_ID)
        BOARD_SET(board, board->main_moves[task], move);
    return true;
}

static bool deliver_operand(Board *board, const Trigger *trigger, TaskId task, uint32_t input)
{
    LocationId port = port_of(board, trigger->way, input);
    if (is_chosen(board, trigger, task, input))
        return choice_operand(board, graph_task(board->graph, graph_task(board->graph, task)->choice), port,
                              trigger->cycle, read_end(trigger, input));
    bool is_fleeting = target_location(board->target, port)->is_fleeting;
    return (!is_fleeting && graph_value(board->graph, trigger->inputs[input])->kind == VALUE_UNDEFINED) ||
           route_operand(board, trigger->inputs[input], port,
                         trigger->cycle +
                             (is_fleeting ? (int32_t)trigger->way->operands[input].start_cycle : 0),
                         read_end(trigger, input));
}

static bool deliver_inputs(Board *board, const Trigger *trigger, GuardId guard, TaskId task)
{
    if (!deliver_trigger(board, trigger, guard, task))
        return false;
    for (uint32_t input = 0; input < trigger->input_count; input++)
        if (input != trigger->way->trigger && !deliver_operand(board, trigger, task, input))
            return false;
    return true;
}

/* The value is about to lose its port. */
static bool secure(Board *board, ValueId value)
{
    bool writes_back = board->target->machine->always_write_back_results;
    if (!board->values[value].uses_left && !writes_back)
        return true;
    if (board->is_risked[value] && !writes_back) {
        BOARD_SET(board, board->cost, board->cost + RISK_COST);
        return true;
    }
    if (!route_save(board, value))
        return false;
    if (!board->values[value].uses_left)
        stay_close(board, board->values[value].keeper);
    return true;
}

/* Whether the result can stay in its port unsaved. In a loop every port is soon wanted again, so there it is
 * enough that a copy can still be made later. */
static bool port_lasts(const Board *board, StayId id)
{
    const Stay *stay = &board->stays[id];
    int32_t last = MIN(board->horizon - 1,
                       board->interval ? stay->from + MIN(LOOP_SAVE_SPAN, board->interval - 1) : FAR_FUTURE);
    return !target_location(board->target, stay->location)->is_fleeting &&
           stay_last(board, stay, last) >= last;
}

/* `is_copy`: the result is a value that has other stays. */
static bool land_result(Board *board, ValueId value, LocationId port, int32_t cycle, bool is_copy)
{
    StayId old = board->open_stays[port];
    StayId id =
        row_is_free(board, port, cycle, cycle) ? stay_add(board, value, port, STAY_PLAIN, cycle, cycle) : 0;
    if (!id)
        return false;
    board->stays[id].bits = graph_value(board->graph, value)->bits;
    if (old && (board->stays[old].from < cycle || (board->interval && !port_lasts(board, old)))) {
        stay_close(board, old);
        if (!secure(board, board->stays[old].value))
            return false;
    }
    if (is_copy)
        return true;
    bool lasts = !board->open_stays[port] && port_lasts(board, id);
    bool writes_back = board->target->machine->always_write_back_results ||
                       (!board_optimises(board, OPTIMISE_DEAD_RESULTS) && !board->is_risked[value]);
    if (!lasts || writes_back)
        return secure(board, value);
    if (board->values[value].uses_left)
        stay_open(board, id);
    return true;
}

bool place_guard_test(Board *board, ValueId value, bool is_inverted, int32_t cycle)
{
    const Target *target = board->target;
    for (int32_t early = 0; early < TEST_SPAN; early++)
        ARRAY_EACH (way, target->ways[target->word.or]) {
            const Location *result = target_location(target, port_of(board, way, 2));
            Trigger trigger = {
                way,    (ValueId[]){value, value},
                &value, 2,
                1,      cycle - result->guard_cycles - (int32_t)way->operands[2].latency_cycles - early};
            uint32_t mark = board_mark(board);
            if (result->guards[is_inverted] != NO_ID && unit_is_free(board, &trigger) &&
                occupy_unit(board, &trigger) && deliver_inputs(board, &trigger, NO_ID, NO_ID) &&
                land_result(board, value, port_of(board, way, 2), landing(&trigger, 0), true))
                return true;
            board_undo(board, mark);
        }
    return false;
}

void place_reconsider_inputs(Board *board, const Task *task, int32_t cycle)
{
    ARRAY_EACH (input, task->uses)
        if (board->values[*input].uses_left == 1 && !graph_value(board->graph, *input)->is_guard &&
            graph_value(board->graph, *input)->kind == VALUE_RESULT &&
            board_optimises(board, OPTIMISE_BYPASSING))
            stays_drop_unread(board, *input, MAX(cycle - RECONSIDER_SPAN, 1));
}

void place_consume_inputs(Board *board, const Task *task)
{
    ARRAY_EACH (use, task->uses)
        value_consume(board, *use);
}

/* Sets `guard`, which stays NO_ID if the task needs none. */
static bool find_guard(Board *board, const Task *task, const Trigger *trigger, GuardId *guard)
{
    const Task *guarded = task;
    if (!board->interval && task->shadow != NO_ID && trigger->cycle < board->cycles[task->shadow])
        guarded = graph_task(board->graph, task->shadow);
    if (guarded->guard == NO_ID)
        return true;
    BusSet buses =
        board->target->machine->ports.items[trigger->way->operands[trigger->way->trigger].port].input_buses;
    *guard =
        route_guard(board, guarded->guard, guarded->is_inverted != (guarded != task), trigger->cycle, buses);
    return *guard != NO_ID;
}

static bool mark_edge(Board *board, const Task *task, int32_t cycle)
{
    RegisterId port = board->target->return_address;
    if (!row_is_free(board, board->flight_row, cycle, cycle))
        return false;
    row_set(board, board->edge_row, cycle, cycle, true);
    if (task->item->exit != EXIT_CALL || port == NO_ID)
        return true;
    if (!location_is_free(board, port, cycle - board->target->delay_slots, cycle))
        return false;
    row_set(board, port, cycle - board->target->delay_slots, cycle, true);
    return true;
}

static bool try_operation(Board *board, TaskId id, const Candidate *candidate, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    ValueId inputs[OPERATION_OPERAND_LIMIT];
    Trigger trigger = {
        candidate->way,      task->inputs.items,
        task->outputs.items, task->inputs.count,
        task->outputs.count, task->kind == TASK_EXIT ? cycle - board->target->delay_slots - 1 : cycle};
    if (candidate->variant) {
        const uint8_t *swapped = target_operation(board->target, task->operation)->swapped;
        for (uint32_t input = 0; input < task->inputs.count; input++)
            inputs[input] = task->inputs.items[input];
        inputs[swapped[0]] = task->inputs.items[swapped[1]];
        inputs[swapped[1]] = task->inputs.items[swapped[0]];
        trigger.inputs = inputs;
    }
    GuardId guard = NO_ID;
    if (!unit_is_free(board, &trigger) || !occupy_unit(board, &trigger) ||
        !find_guard(board, task, &trigger, &guard) || !deliver_inputs(board, &trigger, guard, id))
        return false;
    BOARD_SET(board, board->cycles[id], cycle);
    place_consume_inputs(board, task);
    for (uint32_t output = 0; output < task->outputs.count; output++)
        if (!land_result(board, task->outputs.items[output],
                         port_of(board, trigger.way, task->inputs.count + output), landing(&trigger, output),
                         false))
            return false;
    if (board->interval)
        return carry_guard_early_work(board, id);
    return task->kind != TASK_EXIT || mark_edge(board, task, cycle);
}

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
                             ? target_hops(target, from, target_location(target, user->destination)->station)
                             : (user->ways.count ? 3 : 1);
        if (user->guard == task->outputs.items[0] && target->guard_registers.count)
            least =
                target_hops(target, from, target_location(target, target->guard_registers.items[0])->station);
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
        LocationId result = port_of(board, way, task->inputs.count);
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
            candidate.guess -= board->stays[stay].location == port_of(board, way, operand) ? 4 : 0;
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
    return candidate->way ? try_operation(board, id, candidate, cycle)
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
        if (mark_edge(board, graph_task(board->graph, id), cycle)) {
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
        if (!has_free_unit(board, task, cycle - lead_of(board, task)))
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
