/* A branch may stand in the delay slots of the one before it, if its guard also says that that one was not
 * taken. That costs an operation and a cycle on its condition, so it pays only where the condition is known
 * early.
 *
 * What must hold: no two jumps within the delay slots are both taken, so a branch keeps its distance from all
 * but the previous one; and `gtu` stands for "and not" only on values that are 0 or 1. */
#include "scheduler/graph/builder.h"

static bool is_computed(const Graph *graph, ValueId id)
{
    const Value *value = graph_value(graph, id);
    return value->kind == VALUE_RESULT && graph_vertex(graph, value->producer)->kind == VERTEX_OPERATION &&
           graph_vertex(graph, value->producer)->guard == NO_ID;
}

/* Returns NO_ID if the machine cannot compute it in one operation. */
static OperationId choose_conjunction(const Builder *builder, Condition branch)
{
    const Target *target = builder->target;
    const Graph *graph = builder->graph;
    Condition previous = builder->last_branch;
    if (previous.value == NO_ID || previous.value == branch.value || !is_computed(graph, previous.value) ||
        !is_computed(graph, branch.value) || !target->can_guard[0] || !target->can_guard[1])
        return NO_ID;
    if (previous.is_inverted != branch.is_inverted)
        return branch.is_inverted ? target->word.or : target->word.and;
    bool are_bits =
        graph_value(graph, previous.value)->bits == 1 && graph_value(graph, branch.value)->bits == 1;
    return are_bits && target_has_word(target, OPERATION_GTU) ? target_word_operation(target, OPERATION_GTU)
                                                              : NO_ID;
}

bool graph_overlap_branch(Builder *builder, Condition *branch)
{
    const Target *target = builder->target;
    Graph *graph = builder->graph;
    int32_t lead = target->delay_slots + 1, guarding = target_guard_delay(target);
    int32_t ready = graph_value(graph, branch->value)->earliest;
    int32_t plain = MAX(MAX(ready + guarding, builder->last_jumps[0] + lead), builder->work_end - lead),
            cycle = plain;
    Condition previous = builder->last_branch;
    OperationId conjunction = builder->overlaps_jumps ? choose_conjunction(builder, *branch) : NO_ID;
    builder->last_branch = *branch;
    if (conjunction != NO_ID) {
        ready = MAX(ready, graph_value(graph, previous.value)->earliest) +
                (int32_t)target_latency_cycles(target, conjunction);
        cycle = MAX(MAX(ready + guarding, builder->work_end - lead),
                    MAX(builder->last_jumps[0] + 1, builder->last_jumps[1] + lead));
    }
    builder->last_jumps[1] = builder->last_jumps[0];
    builder->last_jumps[0] = MIN(cycle, plain);
    if (cycle >= plain)
        return false;
    bool swaps = previous.is_inverted && branch->is_inverted;
    *branch = (Condition){graph_compute(builder, conjunction, swaps ? previous.value : branch->value,
                                        swaps ? branch->value : previous.value),
                          conjunction == target->word.or};
    graph->has_overlapped_jumps = true;
    return true;
}

void graph_note_earliest(Builder *builder, const Vertex *vertex)
{
    Graph *graph = builder->graph;
    const Step *step = vertex->step;
    int32_t start = step_is_speculable(builder->target->machine, step) ? 0 : MAX(builder->last_jumps[0], 0);
    ARRAY_EACH (input, vertex->inputs)
        start = MAX(start, graph_value(graph, *input)->earliest);
    if (vertex->guard != NO_ID)
        start = MAX(start, graph_value(graph, vertex->guard)->earliest + target_guard_delay(builder->target));
    for (uint32_t index = 0; index < vertex->outputs.count; index++)
        graph_value(graph, vertex->outputs.items[index])->earliest = start + vertex_latency(vertex, index);
    if (step_has_effects(builder->target->machine, step))
        builder->work_end = MAX(builder->work_end, start + 1);
}
