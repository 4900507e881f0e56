/* The ways out of a piece: the jump that the machine has for each, and the commits that it waits for. */
#include "scheduler/graph/builder.h"
#include "scheduler/target/conditions.h"

/* Returns the commits that the exit needs. */
static IdArray add_commits(Builder *builder, const RegisterSet *live)
{
    Graph *graph = builder->graph;
    IdArray commits = {0};
    REGISTERS_EACH (id, live) {
        ValueId value = graph_read(builder, operand_register(id));
        VertexId earlier = builder->commits[id];
        if (graph_value(graph, value)->kind == VALUE_UNDEFINED)
            continue;
        if (earlier == NO_ID || graph_vertex(graph, earlier)->inputs.items[0] != value) {
            builder->commits[id] = graph->vertices.count;
            Vertex *commit = graph_add_vertex(builder, VERTEX_COMMIT, &value, 1, 0);
            commit->step = NULL;
            commit->destination = id;
            commit->is_preset = earlier == NO_ID && value == builder->entries[id];
            commit->previous_exit = earlier == NO_ID ? NO_ID : graph_vertex(graph, earlier)->last_exit;
        }
        ARRAY_PUSH(graph->arena, commits, builder->commits[id]);
    }
    return commits;
}

typedef struct {
    OperationId operation;
    ValueId inputs[3], guard;
    uint32_t input_count; /* without the destination */
    bool is_inverted;
} Jump;

static bool fuse_comparison(const Builder *builder, Jump *jump, ValueId condition, bool is_inverted)
{
    const Value *value = graph_value(builder->graph, condition);
    const Vertex *comparison =
        value->kind == VALUE_RESULT ? graph_vertex(builder->graph, value->producer) : NULL;
    Relation relation = comparison && comparison->kind == VERTEX_OPERATION
                            ? relation_of(builder->target, comparison->operation)
                            : RELATION_NONE;
    if (relation == RELATION_NONE || builder->target->word_bits != 32)
        return false;
    relation = is_inverted ? relation_negate(relation) : relation;
    for (int mirrors = 0; mirrors < 2; mirrors++) {
        OperationId operation =
            relation_branch(builder->target, mirrors ? relation_mirror(relation) : relation);
        if (operation != NO_ID) {
            *jump = (Jump){operation,
                           {comparison->inputs.items[mirrors], comparison->inputs.items[!mirrors]},
                           NO_ID,
                           2,
                           false};
            return true;
        }
    }
    return false;
}

static Jump choose_branch(Builder *builder, ValueId condition, bool is_inverted)
{
    const Target *target = builder->target;
    Jump jump = {target->word.jump, {0}, condition, 0, is_inverted};
    if (fuse_comparison(builder, &jump, condition, is_inverted) || target->can_guard[is_inverted])
        return jump;
    if (!target_has_guards(target)) {
        if (condition_branch(target, is_inverted) != NO_ID)
            return (Jump){condition_branch(target, is_inverted), {condition}, NO_ID, 1, false};
        for (Relation relation = RELATION_EQ; relation <= RELATION_NE; relation++)
            if (relation_branch(target, relation) != NO_ID)
                return (Jump){relation_branch(target, relation),
                              {condition, graph_number(builder, (relation == RELATION_EQ) != is_inverted)},
                              NO_ID,
                              2,
                              false};
    }
    return choose_branch(builder, graph_negate(builder, condition), !is_inverted);
}

static ValueId jump_destination(Builder *builder, OperationId operation, Operand destination)
{
    const Target *target = builder->target;
    uint32_t bits = builder->graph->function->backend->code_address_bits;
    if (!(target_operation(target, operation)->flags & OPERATION_IS_RELATIVE))
        return graph_read(builder, destination);
    if (operand_is_constant(destination) && destination.kind != OPERAND_NUMBER &&
        bits <= target->immediate_bits &&
        target_number_cost(target, -(int64_t)bits_mask(bits)) != UNREACHABLE)
        return graph_late_immediate(builder, (LateAddress){.target = destination, .is_relative = true}, bits);
    ValueId address = graph_read(builder, destination);
    return graph_compute(builder, target->word.subtract, address, graph_address(builder, NO_OPERAND));
}

void graph_add_exit(Builder *builder, const RegionStep *item, const RegisterSet *live)
{
    Graph *graph = builder->graph;
    const WordOperations *word = &builder->target->word;
    Jump jump = {
        item->exit == EXIT_CALL && word->call != NO_ID ? word->call : word->jump, {0}, NO_ID, 0, false};
    if (item->trip_count)
        jump = (Jump){OPERATION_HWLOOP,
                      {item->counter.kind == OPERAND_REGISTER ? builder->entries[item->counter.id]
                                                              : graph_upper_bound(builder, item->trip_count),
                       graph_upper_bound(builder, HARDWARE_LOOP_LENGTH_LIMIT)},
                      NO_ID,
                      2,
                      false};
    else if (item->exit == EXIT_BRANCH)
        jump = choose_branch(builder, graph_read(builder, item->step->guard), item->is_inverted);
    bool overlaps = false;
    if (jump.guard != NO_ID) {
        Condition condition = {jump.guard, jump.is_inverted};
        overlaps = graph_overlap_branch(builder, &condition);
        jump.guard = condition.value;
        jump.is_inverted = condition.is_inverted;
    } else {
        builder->last_branch.value = NO_ID;
    }
    ValueId first_value = graph->values.count;
    if (item->exit != EXIT_FALL && !item->trip_count)
        jump.inputs[jump.input_count++] = jump_destination(builder, jump.operation, item->destination);
    IdArray commits = add_commits(builder, live);
    VertexId id = graph->vertices.count;
    Vertex *exit = graph_add_vertex(builder, VERTEX_EXIT, jump.inputs, jump.input_count, 0);
    exit->guard = jump.guard;
    exit->is_inverted = jump.is_inverted;
    exit->overlaps_previous = overlaps;
    exit->item = item;
    exit->probability = builder->probability * (item->exit == EXIT_BRANCH ? item->probability : 1);
    builder->probability -= exit->probability;
    if (item->exit != EXIT_FALL)
        graph_set_operation(builder, exit, jump.operation);
    ARRAY_EACH (commit, commits) {
        Vertex *vertex = graph_vertex(graph, *commit);
        vertex->needed_by = MIN(vertex->needed_by, id);
        vertex->last_exit = id;
    }
    for (ValueId value = first_value; value < graph->values.count; value++)
        graph_value(graph, value)->jump = id;
    ARRAY_PUSH(graph->arena, graph->exits, id);
}

RegisterId graph_find_counter(const Graph *graph)
{
    const Vertex *exit = &ARRAY_LAST(graph->vertices);
    const Value *guard = exit->guard == NO_ID ? NULL : graph_value(graph, exit->guard);
    const Vertex *test = guard && guard->kind == VALUE_RESULT ? graph_vertex(graph, guard->producer) : NULL;
    if (!test || test->kind != VERTEX_OPERATION ||
        relation_of(graph->target, test->operation) != (exit->is_inverted ? RELATION_EQ : RELATION_NE))
        return NO_ID;
    const AffineForm *next = &graph_value(graph, test->inputs.items[0])->sum,
                     *end = &graph_value(graph, test->inputs.items[1])->sum;
    if (next->count != 1 || next->factors[0] != 1 || next->constant != -1 || end->count || end->constant)
        return NO_ID;
    const Value *counter = graph_value(graph, next->terms[0]);
    const Vertex *commit = counter->kind == VALUE_ENTRY && counter->commit != NO_ID
                               ? graph_vertex(graph, counter->commit)
                               : NULL;
    return commit && commit->guard == NO_ID && commit->inputs.items[0] == test->inputs.items[0]
               ? counter->entry
               : NO_ID;
}
