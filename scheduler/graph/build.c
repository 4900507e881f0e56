/* Reads the items in order, following which value each register holds, so that copies vanish. */
#include "scheduler/graph/builder.h"

#include <assert.h>

ValueId graph_add_value(Builder *builder, ValueKind kind)
{
    Graph *graph = builder->graph;
    ValueId id = graph->values.count;
    ARRAY_PUSH(graph->arena, graph->values,
               (Value){.kind = kind,
                       .bits = builder->target->word_bits,
                       .producer = NO_ID,
                       .entry = NO_ID,
                       .commit = NO_ID,
                       .jump = NO_ID,
                       .sum = {.terms = {id}, .factors = {1}, .count = 1}});
    return id;
}

Task *graph_add_task(Builder *builder, TaskKind kind, const ValueId *inputs, uint32_t input_count,
                     uint32_t output_count)
{
    Graph *graph = builder->graph;
    Task task = {.kind = kind,
                 .step = builder->step,
                 .operation = NO_ID,
                 .inputs = {ARENA_COPY(graph->arena, inputs, input_count), input_count, input_count},
                 .outputs = {ARENA_NEW(graph->arena, ValueId, output_count), output_count, output_count},
                 .guard = NO_ID,
                 .needed_by = NO_ID,
                 .shadow = NO_ID,
                 .choice = NO_ID,
                 .epoch = builder->epoch,
                 .destination = NO_ID,
                 .previous_exit = NO_ID};
    ARRAY_EACH (output, task.outputs) {
        *output = graph_add_value(builder, VALUE_RESULT);
        graph_value(graph, *output)->producer = graph->tasks.count;
    }
    ARRAY_PUSH(graph->arena, graph->tasks, task);
    return &ARRAY_LAST(graph->tasks);
}

void graph_set_operation(Builder *builder, Task *task, OperationId operation)
{
    const Target *target = builder->target;
    task->operation = operation;
    ARRAY_EACH (way, target->ways[operation])
        if (task->kind == TASK_EXIT || !task->step || target_way_suits(target, way, task->step))
            ARRAY_PUSH(builder->graph->arena, task->ways, way);
    for (uint32_t index = 0; index < task->outputs.count && operation < BASE_OPERATION_COUNT; index++)
        if (base_operations[operation].operands[task->inputs.count + index].width_bits == 1)
            graph_value(builder->graph, task->outputs.items[index])->bits = 1;
}

ValueId graph_compute(Builder *builder, OperationId operation, ValueId first, ValueId second)
{
    Task *task = graph_add_task(builder, TASK_OPERATION, (ValueId[]){first, second}, 2, 1);
    task->step = NULL;
    graph_set_operation(builder, task, operation);
    return task->outputs.items[0];
}

ValueId graph_read(Builder *builder, Operand operand)
{
    switch (operand.kind) {
    case OPERAND_UNDEFINED:
        return graph_add_value(builder, VALUE_UNDEFINED);
    case OPERAND_NUMBER:
        return graph_number(builder, operand.offset);
    case OPERAND_TRANSIENT:
        return builder->transients[operand.id % TRANSIENT_RING];
    case OPERAND_REGISTER:
        if (builder->registers[operand.id] == NO_ID) {
            ValueId id = builder->registers[operand.id] = builder->entries[operand.id] =
                graph_add_value(builder, VALUE_ENTRY);
            Value *value = graph_value(builder->graph, id);
            value->entry = operand.id;
            value->bits =
                target_station(builder->target, target_station_of(builder->target, operand.id))->width_bits;
        }
        return builder->registers[operand.id];
    default:
        return graph_address(builder, operand);
    }
}

static void write_operand(Builder *builder, Operand operand, ValueId value)
{
    if (operand.kind == OPERAND_TRANSIENT)
        builder->transients[operand.id % TRANSIENT_RING] = value;
    else
        builder->registers[operand.id] = value;
}

ValueId graph_negate(Builder *builder, ValueId condition)
{
    return graph_compute(builder, builder->target->word.xor, condition, graph_number(builder, 1));
}

static void add_step(Builder *builder, const Step *step)
{
    if (step->opcode == MACHINE_BARRIER) {
        builder->epoch++;
        return;
    }
    ValueId inputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < step->inputs.count; index++)
        inputs[index] = graph_read(builder, step->inputs.items[index]);
    if (step->opcode == MACHINE_COPY) {
        write_operand(builder, step->outputs.items[0], inputs[0]);
        return;
    }
    assert(step->opcode == MACHINE_OPERATION || step->opcode == MACHINE_SELECT);
    ValueId guard = step->guard.kind == OPERAND_UNDEFINED ? NO_ID : graph_read(builder, step->guard);
    bool is_operation = step->opcode == MACHINE_OPERATION;
    bool negates = guard != NO_ID && is_operation && !builder->target->can_guard[step->is_inverted];
    guard = negates ? graph_negate(builder, guard) : guard;
    Task *task = graph_add_task(builder, is_operation ? TASK_OPERATION : TASK_SELECT, inputs,
                                step->inputs.count, step->outputs.count);
    task->guard = guard;
    task->is_inverted = step->is_inverted != negates;
    if (is_operation) {
        graph_set_operation(builder, task, step->operation);
        graph_find_sum(builder->graph, task);
    }
    for (uint32_t index = 0; index < step->outputs.count; index++)
        write_operand(builder, step->outputs.items[index], task->outputs.items[index]);
}

static void merge_select(Graph *graph, Task *commit, ValueId old)
{
    const Value *value = graph_value(graph, commit->inputs.items[0]);
    Task *select = value->kind == VALUE_RESULT ? graph_task(graph, value->producer) : NULL;
    if (!select || select->kind != TASK_SELECT)
        return;
    bool is_inverted = select->inputs.items[0] == old;
    if (select->inputs.items[!is_inverted] != old || !graph->target->can_guard[is_inverted])
        return;
    select->kind = TASK_COMMIT;
    select->is_inverted = is_inverted;
    select->inputs = (IdArray){select->inputs.items + is_inverted, 1, 1};
    select->destination = commit->destination;
    select->needed_by = select->last_exit = commit->last_exit;
    commit->is_dead = true;
}

/* Selects into the `spared` registers are not merged. */
static void close_loop(Builder *builder, const RegisterSet *spared)
{
    Graph *graph = builder->graph;
    for (RegisterId id = 0; id < builder->target->register_count; id++) {
        Task *commit = builder->commits[id] == NO_ID ? NULL : graph_task(graph, builder->commits[id]);
        if (!commit || commit->is_preset || builder->entries[id] == NO_ID)
            continue;
        if (!registers_have(spared, id))
            merge_select(graph, commit, builder->entries[id]);
        graph_value(graph, builder->entries[id])->commit =
            commit->is_dead ? graph_value(graph, commit->inputs.items[0])->producer : builder->commits[id];
    }
}

static void add_use(Graph *graph, ValueId id, TaskId user)
{
    ARRAY_PUSH(graph->arena, graph_value(graph, id)->users, user);
    ARRAY_PUSH(graph->arena, graph_task(graph, user)->uses, id);
}

/* `reader` is the user itself, or its choice. */
static void add_uses(Graph *graph, TaskId user, const Task *reader, bool *needs_word)
{
    ARRAY_EACH (input, reader->inputs) {
        if (task_chooses(graph, reader, *input))
            add_uses(graph, user, graph_task(graph, reader->choice), needs_word);
        else
            add_use(graph, *input, user);
        needs_word[*input] = true;
    }
    if (reader->guard != NO_ID) {
        add_use(graph, reader->guard, user);
        graph_value(graph, reader->guard)->is_guard = true;
    }
}

/* Backwards, so that a task's users are known when it comes up. */
static void find_users(Graph *graph)
{
    bool *needs_word = ARENA_NEW(graph->arena, bool, graph->values.count);
    for (TaskId id = graph->tasks.count; id--;) {
        Task *task = graph_task(graph, id);
        bool is_needed = task->kind >= TASK_COMMIT || (task->step && task->kind == TASK_OPERATION &&
                                                       step_has_effects(graph->target->machine, task->step));
        ARRAY_EACH (output, task->outputs)
            is_needed |= graph_value(graph, *output)->users.count > 0;
        if ((task->is_dead |= !is_needed))
            continue;
        add_uses(graph, id, task, needs_word);
        if (task->kind == TASK_COMMIT) {
            ARRAY_PUSH(graph->arena, graph_task(graph, task->last_exit)->releases, id);
            if (!graph->is_loop && !task->is_preset)
                graph_value(graph, task->inputs.items[0])->commit = id;
        }
        ARRAY_EACH (way, task->ways)
            graph->demand[(*way)->unit] += 1 / (float)task->ways.count;
    }
    for (ValueId id = 0; id < graph->values.count; id++)
        if (!needs_word[id] && graph_value(graph, id)->is_guard)
            graph_value(graph, id)->bits = 1;
}

static void find_temporaries(const Builder *builder)
{
    Graph *graph = builder->graph;
    graph->temporaries = ARENA_NEW(graph->arena, IdArray, graph->target->machine->files.count);
    for (int is_needed = 0; is_needed < 2; is_needed++)
        ARRAY_EACH (id, graph->function->compilation->pool) {
            const Task *commit =
                builder->commits[*id] == NO_ID ? NULL : graph_task(graph, builder->commits[*id]);
            bool is_never_free =
                commit &&
                (graph->is_loop || (commit->is_preset && commit->last_exit == ARRAY_LAST(graph->exits)));
            if (!is_never_free && is_needed == (commit && !commit->is_preset))
                ARRAY_PUSH(graph->arena, graph->temporaries[target_station_of(graph->target, *id)], *id);
        }
    for (FileId file = 0; file < graph->target->machine->files.count; file++)
        if (graph->target->machine->files.items[file].is_immediate_unit)
            graph->temporaries[file] = target_station(graph->target, file)->registers;
}

Graph *graph_build(Arena *arena, const Function *function, const Item *items, uint32_t count,
                   GraphShape shape)
{
    bool is_loop = shape != SHAPE_STRAIGHT;
    Graph *graph = ARENA_NEW(arena, Graph, 1);
    *graph = (Graph){.function = function,
                     .target = function->target,
                     .arena = arena,
                     .is_loop = is_loop,
                     .demand = ARENA_NEW(arena, float, function->target->machine->units.count)};
    Builder builder = {
        .graph = graph, .target = function->target, .numbers = {.arena = arena}, .probability = 1};
    for (RegisterId id = 0; id < function->target->register_count; id++)
        builder.registers[id] = builder.entries[id] = builder.commits[id] = NO_ID;
    for (const Item *item = items; item < items + count; item++) {
        builder.step = item->step;
        RegisterSet live = item->live_beyond;
        if (is_loop)
            registers_unite(&live, &item->live_after);
        if (item->exit)
            graph_add_exit(&builder, item, &live);
        else
            add_step(&builder, item->step);
    }
    if (is_loop)
        close_loop(&builder, shape == SHAPE_EAGER_LOOP ? &items[count - 1].live_after : &(RegisterSet){0});
    graph_find_choices(graph);
    find_users(graph);
    find_temporaries(&builder);
    graph_add_dependences(graph);
    return graph;
}

int32_t task_latency(const Task *task, uint32_t output)
{
    uint32_t least = task->ways.count ? UINT32_MAX : 1;
    ARRAY_EACH (way, task->ways)
        least = MIN(least, (*way)->operands[task->inputs.count + output].latency_cycles);
    return (int32_t)least;
}
