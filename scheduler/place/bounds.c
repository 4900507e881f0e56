/* Lower bounds on a loop's interval. */
#include "scheduler/place/modulo.h"

static void demand(Bounds *bounds, uint32_t uses, uint32_t supply, const char *resource)
{
    int32_t cycles = supply ? (int32_t)((uses + supply - 1) / supply) : 0;
    if (cycles > bounds->by_resources)
        *bounds = (Bounds){cycles, bounds->by_recurrence, resource};
}

static bool runs_only_on_units_of(const Task *task, const Task *other)
{
    ARRAY_EACH (way, task->ways) {
        bool is_shared = false;
        ARRAY_EACH (each, other->ways)
            is_shared |= (*each)->unit == (*way)->unit;
        if (!is_shared)
            return false;
    }
    return task->ways.count;
}

static void demand_units(Arena *arena, const Graph *graph, Bounds *bounds)
{
    const Machine *machine = graph->target->machine;
    uint32_t *resources = ARENA_NEW(arena, uint32_t, graph->target->resource_count);
    bool *is_counted = ARENA_NEW(arena, bool, machine->operations.count);
    ARRAY_EACH (task, graph->tasks) {
        if (task->is_dead || !task->ways.count)
            continue;
        const char *name = machine->units.items[task->ways.items[0]->unit].name;
        if (task->ways.count == 1)
            ARRAY_EACH (occupation, task->ways.items[0]->occupations)
                demand(bounds, resources[occupation->resource] += (uint32_t)occupation->cycles, 1,
                       arena_format(arena, "unit %s", name));
        if (is_counted[task->operation])
            continue;
        is_counted[task->operation] = true;
        uint32_t uses = 0;
        ARRAY_EACH (other, graph->tasks)
            uses += !other->is_dead && runs_only_on_units_of(other, task);
        demand(bounds, uses, task->ways.count,
               task->ways.count == 1 ? arena_format(arena, "unit %s", name)
                                     : arena_format(arena, "the %u units with '%s'", task->ways.count,
                                                    machine->operations.items[task->operation].name));
    }
}

/* An operand port may keep a value for several users, so only a trigger's input counts once for each use. */
static void demand_moves(const Graph *graph, Bounds *bounds)
{
    const Target *target = graph->target;
    uint32_t moves = 0, inputs = 0, reads = 0, writes = 0, read_ports = 0, write_ports = 0, long_slots = 0;
    ARRAY_EACH (task, graph->tasks) {
        if (task->is_dead || task->is_preset)
            continue;
        moves++;
        inputs += task->kind == TASK_SELECT ? 1 : task->inputs.count + (task->choice != NO_ID);
        writes += task->kind == TASK_COMMIT ||
                  (task->kind == TASK_SELECT && graph_value(graph, task->outputs.items[0])->bits > 1);
    }
    uint32_t shared = 0;
    ARRAY_EACH (value, graph->values) {
        uint32_t uses = 0;
        ARRAY_EACH (user, value->users)
            uses += !graph_task(graph, *user)->is_preset;
        shared += uses > 1 && !value->is_guard ? uses - 1 : 0;
        reads += uses && value->kind == VALUE_ENTRY;
        inputs += uses && value->is_guard && !target->guard_ports.count;
        if (uses && value->kind == VALUE_NUMBER)
            long_slots += target_number_cost(target, value->number);
    }
    ARRAY_EACH (station, target->stations) {
        read_ports += station->holds_words ? station->output_ports.count : 0;
        write_ports += station->holds_words ? station->input_ports.count : 0;
    }
    demand(bounds, MAX(moves, inputs - MIN(shared, inputs)) + long_slots, target->machine->buses.count,
           "the buses");
    demand(bounds, reads, read_ports, "the register read ports");
    demand(bounds, writes, write_ports, "the register write ports");
}

bool modulo_find_earliest(const Graph *graph, int32_t interval, int32_t *earliest)
{
    enum { ROUND_LIMIT = 12 };
    for (int round = 0; round < ROUND_LIMIT; round++) {
        bool changed = false;
        for (TaskId id = 0; id < graph->tasks.count; id++)
            ARRAY_EACH (dependence, graph_task(graph, id)->after) {
                int32_t cycle = earliest[dependence->task] + dependence->latency -
                                (int32_t)dependence->distance * interval;
                changed |= cycle > earliest[id];
                earliest[id] = MAX(earliest[id], cycle);
            }
        if (!changed)
            return true;
    }
    return false;
}

Bounds modulo_find_bounds(Arena *arena, const Graph *graph)
{
    Bounds bounds = {graph->target->delay_slots + 1, 1, "the jump and its delay slots"};
    demand_units(arena, graph, &bounds);
    demand_moves(graph, &bounds);
    int32_t enough = 1;
    ARRAY_EACH (task, graph->tasks)
        ARRAY_EACH (dependence, task->after)
            enough += MAX(dependence->latency, 0);
    while (bounds.by_recurrence < enough) {
        int32_t middle = (bounds.by_recurrence + enough) / 2;
        if (modulo_find_earliest(graph, middle, ARENA_NEW(arena, int32_t, graph->tasks.count)))
            enough = middle;
        else
            bounds.by_recurrence = middle + 1;
    }
    return bounds;
}
