/* A select with one user needs no register if its arms can go to that user's port under their guards.
 *
 * What must hold: the machine has both polarities of each guard on buses to that port; an operand port has a
 * latch; and a trigger takes a select only if it needs its guard for nothing else, so its operation must be
 * harmless, or wait for the branch before it. */
#include "scheduler/graph/builder.h"

/* In vertices, for a condition that others use too: it would hold a guard register all the way. */
enum { SHARED_CONDITION_SPAN = 4 };

/* It comes so long after the start that it has no use for the guard of a branch before it. */
static bool is_late_load(const Graph *graph, const Vertex *user, const Vertex *select)
{
    return graph->is_loop && user->inputs.count == 1 && user->step->memory &&
           !user->step->memory->is_volatile && user->outputs.count &&
           graph_value(graph, select->guard)->earliest > graph->target->delay_slots + 1;
}

static bool port_takes_select(const Graph *graph, const Vertex *user, const Vertex *select,
                              const Alternative *alternative, uint32_t operand)
{
    const Target *target = graph->target;
    PortId port = alternative->operands[operand].port;
    BusSet buses = target->machine->ports.items[port].input_buses;
    ARRAY_EACH (holder, target->guard_registers)
        for (int inverted = 0; inverted < 2; inverted++)
            buses &= target->machine->guards.items[target_location(target, *holder)->guards[inverted]].buses;
    if (operand != alternative->trigger)
        return buses && !target_location(target, target_port_location(target, port))->is_unlatched;
    /* The trigger's guard must not be wanted for anything else. */
    return buses_count(buses) > 1 && user->guard == NO_ID &&
           function_optimises(graph->function, OPTIMISE_SPECULATION) &&
           (step_is_speculable(target->machine, user->step) || is_late_load(graph, user, select));
}

static bool takes_select(const Graph *graph, const Vertex *user, const Vertex *select, uint32_t input)
{
    const Operation *operation = target_operation(graph->target, user->operation);
    bool swaps = operation->can_swap && (input == operation->swapped[0] || input == operation->swapped[1]);
    ARRAY_EACH (alternative, user->alternatives)
        if (port_takes_select(graph, user, select, *alternative, input) ||
            (swaps && port_takes_select(graph, user, select, *alternative,
                                        operation->swapped[0] + operation->swapped[1] - input)))
            return true;
    return false;
}

void graph_find_port_selects(Graph *graph)
{
    const Target *target = graph->target;
    if (!function_optimises(graph->function, OPTIMISE_PORT_SELECTS) || !target->guard_registers.count ||
        !target->can_guard[0] || !target->can_guard[1] || target->machine->always_write_back_results)
        return;
    uint32_t *uses = ARENA_NEW(graph->arena, uint32_t, graph->values.count);
    ARRAY_EACH (vertex, graph->vertices) {
        ARRAY_EACH (input, vertex->inputs)
            uses[*input] += !vertex->is_dead;
        if (vertex->guard != NO_ID)
            uses[vertex->guard]++;
    }
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        Vertex *user = graph_vertex(graph, id);
        for (uint32_t input = 0; user->kind == VERTEX_OPERATION && user->step && input < user->inputs.count;
             input++) {
            const Value *value = graph_value(graph, user->inputs.items[input]);
            Vertex *select = value->kind == VALUE_RESULT ? graph_vertex(graph, value->producer) : NULL;
            if (!select || select->kind != VERTEX_SELECT || uses[user->inputs.items[input]] > 1 ||
                user->port_select != NO_ID ||
                (uses[select->guard] > 1 && id - value->producer > SHARED_CONDITION_SPAN) ||
                !takes_select(graph, user, select, input))
                continue;
            user->port_select = value->producer;
            select->is_dead = true;
        }
    }
}
