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
        TaskId earlier = builder->commits[id];
        if (graph_value(graph, value)->kind == VALUE_UNDEFINED)
            continue;
        if (earlier == NO_ID || graph_task(graph, earlier)->inputs.items[0] != value) {
            builder->commits[id] = graph->tasks.count;
            Task *commit = graph_add_task(builder, TASK_COMMIT, &value, 1, 0);
            commit->step = NULL;
            commit->destination = id;
            commit->is_preset = earlier == NO_ID && value == builder->entries[id];
            commit->previous_exit = earlier == NO_ID ? NO_ID : graph_task(graph, earlier)->last_exit;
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
    const Task *comparison = value->kind == VALUE_RESULT ? graph_task(builder->graph, value->producer) : NULL;
    Relation relation = comparison && comparison->kind == TASK_OPERATION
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
    uint32_t bits = builder->graph->function->compilation->code_address_bits;
    if (!(target_operation(target, operation)->flags & OPERATION_IS_RELATIVE))
        return graph_read(builder, destination);
    if (operand_is_constant(destination) && destination.kind != OPERAND_NUMBER &&
        bits <= target->immediate_bits &&
        target_number_cost(target, -(int64_t)bits_mask(bits)) != UNREACHABLE)
        return graph_late_immediate(builder, (Late){.target = destination, .is_relative = true}, bits);
    ValueId address = graph_read(builder, destination);
    return graph_compute(builder, target->word.subtract, address, graph_address(builder, NO_OPERAND));
}

void graph_add_exit(Builder *builder, const Item *item, const RegisterSet *live)
{
    Graph *graph = builder->graph;
    const WordOperations *word = &builder->target->word;
    Jump jump = {
        item->exit == EXIT_CALL && word->call != NO_ID ? word->call : word->jump, {0}, NO_ID, 0, false};
    if (item->trip_count)
        jump = (Jump){OPERATION_HWLOOP,
                      {graph_upper_bound(builder, item->trip_count),
                       graph_upper_bound(builder, HARDWARE_LOOP_LENGTH_LIMIT)},
                      NO_ID,
                      2,
                      false};
    else if (item->exit == EXIT_BRANCH)
        jump = choose_branch(builder, graph_read(builder, item->step->guard), item->is_inverted);
    ValueId first_value = graph->values.count;
    if (item->exit != EXIT_FALL && !item->trip_count)
        jump.inputs[jump.input_count++] = jump_destination(builder, jump.operation, item->destination);
    IdArray commits = add_commits(builder, live);
    TaskId id = graph->tasks.count;
    Task *exit = graph_add_task(builder, TASK_EXIT, jump.inputs, jump.input_count, 0);
    exit->guard = jump.guard;
    exit->is_inverted = jump.is_inverted;
    exit->item = item;
    exit->probability = builder->probability * (item->exit == EXIT_BRANCH ? item->probability : 1);
    builder->probability -= exit->probability;
    if (item->exit != EXIT_FALL)
        graph_set_operation(builder, exit, jump.operation);
    ARRAY_EACH (commit, commits) {
        Task *task = graph_task(graph, *commit);
        task->needed_by = MIN(task->needed_by, id);
        task->last_exit = id;
    }
    for (ValueId value = first_value; value < graph->values.count; value++)
        graph_value(graph, value)->jump = id;
    ARRAY_PUSH(graph->arena, graph->exits, id);
}
