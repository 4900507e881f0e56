/* An operation on a given unit in a given cycle: its guard, the moves of its inputs, and the landing of its
 * results. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"
#include "scheduler/place/save.h"

enum { RECONSIDER_SPAN = 8, RISK_COST = 5, TEST_SPAN = 4, LOOP_SAVE_SPAN = 2 };

/* An operation about to be placed. */
typedef struct {
    const Way *way;
    const ValueId *inputs, *outputs;
    uint32_t input_count, output_count;
    int32_t cycle;
} Trigger;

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
    LocationId port = way_location(board->target, way, way->trigger);
    if (!transport_may_fit(board, NO_ID, target_station_of(board->target, port), trigger->cycle) ||
        !location_is_free(board, port, trigger->cycle, read_end(trigger, way->trigger)))
        return false;
    for (uint32_t output = 0; output < trigger->output_count; output++)
        if (!row_is_free(board, way_location(board->target, way, trigger->input_count + output),
                         landing(trigger, output), landing(trigger, output)))
            return false;
    return board->interval || way->tail_cycles == 1 ||
           row_is_free(board, board->edge_row, trigger->cycle + 1, trigger->cycle + way->tail_cycles - 1);
}

bool operation_has_free_unit(const Board *board, const Task *task, int32_t cycle)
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
    row_set(board, way_location(board->target, trigger->way, trigger->way->trigger), trigger->cycle,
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
    TransportId move = route_move(board, trigger->inputs[way->trigger],
                                  way_location(board->target, way, way->trigger), trigger->cycle, guard);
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
    LocationId port = way_location(board->target, trigger->way, input);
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
    if (!save_value(board, value))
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
            const Location *result = target_location(target, way_location(board->target, way, 2));
            Trigger trigger = {
                way,    (ValueId[]){value, value},
                &value, 2,
                1,      cycle - result->guard_cycles - (int32_t)way->operands[2].latency_cycles - early};
            uint32_t mark = board_mark(board);
            if (result->guards[is_inverted] != NO_ID && unit_is_free(board, &trigger) &&
                occupy_unit(board, &trigger) && deliver_inputs(board, &trigger, NO_ID, NO_ID) &&
                land_result(board, value, way_location(board->target, way, 2), landing(&trigger, 0), true))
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

bool operation_mark_edge(Board *board, const Task *task, int32_t cycle)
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

bool operation_place(Board *board, TaskId id, const Way *way, bool swaps, int32_t cycle)
{
    const Task *task = graph_task(board->graph, id);
    ValueId inputs[OPERATION_OPERAND_LIMIT];
    Trigger trigger = {way,
                       task->inputs.items,
                       task->outputs.items,
                       task->inputs.count,
                       task->outputs.count,
                       task->kind == TASK_EXIT ? cycle - board->target->delay_slots - 1 : cycle};
    if (swaps) {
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
                         way_location(board->target, trigger.way, task->inputs.count + output),
                         landing(&trigger, output), false))
            return false;
    if (board->interval)
        return carry_guard_early_work(board, id);
    return task->kind != TASK_EXIT || operation_mark_edge(board, task, cycle);
}
