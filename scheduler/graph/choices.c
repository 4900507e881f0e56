/* A select with one user needs no register if its arms can go to that user's port under their guards. */
#include "scheduler/graph/builder.h"

/* In tasks, for a condition that others use too: it would hold a guard register all the way. */
enum { SHARED_CONDITION_SPAN = 4 };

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
