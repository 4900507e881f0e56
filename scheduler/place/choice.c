/* A select with one user needs no register: its arms go to that user's port under their guards. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"

/* In tasks, for a condition that others use too: it would hold a guard register all the way. */
enum { SHARED_CONDITION_SPAN = 4, ARM_SPAN = 3 };

static bool port_takes_choice(const Graph *graph, const Task *user, const Way *way, uint32_t operand)
{
    const Target *target = graph->target;
    PortId port = way->operands[operand].port;
    BusSet buses = target->machine->ports.items[port].input_buses;
    ARRAY_EACH (holder, target->guard_registers)
        for (int inverted = 0; inverted < 2; inverted++)
            buses &= target->machine->guards.items[target_location(target, *holder)->guards[inverted]].buses;
    if (operand != way->trigger)
        return buses && !target_location(target, target_port_location(target, port))->is_fleeting;
    /* The trigger's guard must not be wanted for anything else. */
    return buses_count(buses) > 1 && user->guard == NO_ID &&
           function_optimises(graph->function, OPTIMISE_SPECULATION) &&
           step_is_speculable(target->machine, user->step);
}

static bool takes_choice(const Graph *graph, const Task *user, uint32_t input)
{
    const Operation *operation = target_operation(graph->target, user->operation);
    bool swaps = operation->can_swap && (input == operation->swapped[0] || input == operation->swapped[1]);
    ARRAY_EACH (way, user->ways)
        if (port_takes_choice(graph, user, *way, input) ||
            (swaps &&
             port_takes_choice(graph, user, *way, operation->swapped[0] + operation->swapped[1] - input)))
            return true;
    return false;
}

void graph_find_choices(Graph *graph)
{
    const Target *target = graph->target;
    if (!function_optimises(graph->function, OPTIMISE_PORT_SELECTS) || !target->guard_registers.count ||
        !target->can_guard[0] || !target->can_guard[1] || target->machine->always_write_back_results)
        return;
    uint32_t *uses = ARENA_NEW(graph->arena, uint32_t, graph->values.count);
    ARRAY_EACH (task, graph->tasks) {
        ARRAY_EACH (input, task->inputs)
            uses[*input] += !task->is_dead;
        if (task->guard != NO_ID)
            uses[task->guard]++;
    }
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        Task *user = graph_task(graph, id);
        for (uint32_t input = 0; user->kind == TASK_OPERATION && user->step && input < user->inputs.count;
             input++) {
            const Value *value = graph_value(graph, user->inputs.items[input]);
            Task *select = value->kind == VALUE_RESULT ? graph_task(graph, value->producer) : NULL;
            if (!select || select->kind != TASK_SELECT || uses[user->inputs.items[input]] > 1 ||
                user->choice != NO_ID ||
                (uses[select->guard] > 1 && id - value->producer > SHARED_CONDITION_SPAN) ||
                !takes_choice(graph, user, input))
                continue;
            user->choice = value->producer;
            select->is_dead = true;
        }
    }
}

static TransportId move_arm(Board *board, const Task *select, uint32_t arm, LocationId port, int32_t cycle)
{
    GuardId guard = route_guard(
        board, select->guard, arm, cycle,
        target_station(board->target, target_location(board->target, port)->station)->input_buses);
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
        if (!transport_may_fit(board, NO_ID, target_location(board->target, port)->station, write))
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
