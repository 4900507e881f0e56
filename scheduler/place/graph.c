/* Reads the items in order, following which value each register holds, so that copies vanish. */
#include "scheduler/place/graph.h"

#include "scheduler/target/conditions.h"

#include <assert.h>

enum { TRANSIENT_RING = 16 };

typedef struct {
    Graph *graph;
    const Target *target;
    ValueId registers[REGISTER_LIMIT], entries[REGISTER_LIMIT], transients[TRANSIENT_RING];
    TaskId commits[REGISTER_LIMIT]; /* the latest to each */
    Map numbers;
    const Step *step;
    uint32_t epoch;
    float probability; /* of coming this far */
} Builder;

static ValueId add_value(Builder *builder, ValueKind kind)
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

static Task *add_task(Builder *builder, TaskKind kind, const ValueId *inputs, uint32_t input_count,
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
        *output = add_value(builder, VALUE_RESULT);
        graph_value(graph, *output)->producer = graph->tasks.count;
    }
    ARRAY_PUSH(graph->arena, graph->tasks, task);
    return &ARRAY_LAST(graph->tasks);
}

static void set_operation(Builder *builder, Task *task, OperationId operation)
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

/* An operation that the source does not have. */
static ValueId compute(Builder *builder, OperationId operation, ValueId first, ValueId second)
{
    Task *task = add_task(builder, TASK_OPERATION, (ValueId[]){first, second}, 2, 1);
    task->step = NULL;
    set_operation(builder, task, operation);
    return task->outputs.items[0];
}

static ValueId number_value(Builder *builder, int64_t number);

static ValueId shift_left(Builder *builder, ValueId value, uint32_t count)
{
    const Target *target = builder->target;
    if (target->word.shift_left != NO_ID && bits_length(count) <= target->immediate_bits)
        return compute(builder, target->word.shift_left, value, number_value(builder, count));
    while (count--)
        value = compute(builder, target->word.add, value, value);
    return value;
}

/* For a number that no immediate holds. */
static ValueId compute_number(Builder *builder, int64_t number)
{
    const Target *target = builder->target;
    int64_t negated = bits_sign_extend(-(uint64_t)number, target->word_bits);
    if (negated > 0 && bits_length((uint64_t)negated) < target->word_bits / 2) {
        ValueId magnitude = number_value(builder, negated);
        return compute(builder, target->word.subtract, number_value(builder, 0), magnitude);
    }
    uint64_t bits = (uint64_t)number & bits_mask(target->word_bits),
             low = bits & bits_mask(target->immediate_bits);
    if (low) {
        ValueId high = number_value(builder, number - (int64_t)low);
        return compute(builder, target->word.or, high, number_value(builder, (int64_t)low));
    }
    uint32_t zeros = (uint32_t)__builtin_ctzll(bits);
    bool keeps_sign = target_number_cost(target, number >> zeros) != UNREACHABLE;
    return shift_left(builder, number_value(builder, keeps_sign ? number >> zeros : (int64_t)(bits >> zeros)),
                      zeros);
}

static ValueId number_value(Builder *builder, int64_t number)
{
    const Target *target = builder->target;
    ValueId id = map_get_number(&builder->numbers, (uint64_t)number);
    if (id != NO_ID)
        return id;
    if (target_number_cost(target, number) == UNREACHABLE) {
        id = compute_number(builder, number);
    } else {
        id = add_value(builder, VALUE_NUMBER);
        Value *value = graph_value(builder->graph, id);
        value->number = value->other_number = number;
        value->short_buses = target_short_buses(target, number, target->word_bits);
    }
    graph_value(builder->graph, id)->sum = (Sum){.constant = number};
    map_put_number(&builder->numbers, (uint64_t)number, id);
    return id;
}

static ValueId late_immediate(Builder *builder, Late late, uint32_t bits)
{
    const Target *target = builder->target;
    ValueId id = add_value(builder, VALUE_LATE);
    Value *value = graph_value(builder->graph, id);
    value->late = late;
    value->number = (int64_t)bits_mask(bits);
    value->other_number = late.is_relative ? -value->number : 0;
    value->short_buses = target_short_buses(target, value->number, target->word_bits) &
                         target_short_buses(target, value->other_number, target->word_bits);
    return id;
}

/* Stands for a smaller number, which is filled in once the schedule is known. */
static ValueId upper_bound(Builder *builder, uint32_t number)
{
    ValueId id = late_immediate(builder, (Late){0}, bits_length(number));
    graph_value(builder->graph, id)->kind = VALUE_NUMBER;
    return id;
}

static ValueId late_value(Builder *builder, Operand address)
{
    const Target *target = builder->target;
    const Compilation *compilation = builder->graph->function->compilation;
    uint32_t bits = compilation->code_address_bits, piece = target->immediate_bits;
    if (address.kind == OPERAND_GLOBAL)
        bits = MIN(
            bits_length(target->machine->spaces.items[compilation->module->globals.items[address.id].space]
                            .max_address),
            target->word_bits);
    if (bits <= piece)
        return late_immediate(builder, (Late){.target = address}, bits);
    ValueId value = NO_ID;
    for (uint32_t index = (bits + piece - 1) / piece; index--;) {
        ValueId part = late_immediate(builder, (Late){address, false, index * piece, piece}, piece);
        value = value == NO_ID ? part
                               : compute(builder, target->word.or, shift_left(builder, value, piece), part);
    }
    return value;
}

static ValueId read_operand(Builder *builder, Operand operand)
{
    switch (operand.kind) {
    case OPERAND_UNDEFINED:
        return add_value(builder, VALUE_UNDEFINED);
    case OPERAND_NUMBER:
        return number_value(builder, operand.offset);
    case OPERAND_TRANSIENT:
        return builder->transients[operand.id % TRANSIENT_RING];
    case OPERAND_REGISTER:
        if (builder->registers[operand.id] == NO_ID) {
            ValueId id = builder->registers[operand.id] = builder->entries[operand.id] =
                add_value(builder, VALUE_ENTRY);
            Value *value = graph_value(builder->graph, id);
            value->entry = operand.id;
            value->bits =
                target_station(builder->target, target_location(builder->target, operand.id)->station)
                    ->width_bits;
        }
        return builder->registers[operand.id];
    default:
        return late_value(builder, operand);
    }
}

static void write_operand(Builder *builder, Operand operand, ValueId value)
{
    if (operand.kind == OPERAND_TRANSIENT)
        builder->transients[operand.id % TRANSIENT_RING] = value;
    else
        builder->registers[operand.id] = value;
}

static ValueId negate(Builder *builder, ValueId condition)
{
    return compute(builder, builder->target->word.xor, condition, number_value(builder, 1));
}

static void add_step(Builder *builder, const Step *step)
{
    if (step->opcode == MACHINE_BARRIER) {
        builder->epoch++;
        return;
    }
    ValueId inputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < step->inputs.count; index++)
        inputs[index] = read_operand(builder, step->inputs.items[index]);
    if (step->opcode == MACHINE_COPY) {
        write_operand(builder, step->outputs.items[0], inputs[0]);
        return;
    }
    assert(step->opcode == MACHINE_OPERATION || step->opcode == MACHINE_SELECT);
    ValueId guard = step->guard.kind == OPERAND_UNDEFINED ? NO_ID : read_operand(builder, step->guard);
    bool is_operation = step->opcode == MACHINE_OPERATION;
    bool negates = guard != NO_ID && is_operation && !builder->target->can_guard[step->is_inverted];
    guard = negates ? negate(builder, guard) : guard;
    Task *task = add_task(builder, is_operation ? TASK_OPERATION : TASK_SELECT, inputs, step->inputs.count,
                          step->outputs.count);
    task->guard = guard;
    task->is_inverted = step->is_inverted != negates;
    if (is_operation) {
        set_operation(builder, task, step->operation);
        graph_find_sum(builder->graph, task);
    }
    for (uint32_t index = 0; index < step->outputs.count; index++)
        write_operand(builder, step->outputs.items[index], task->outputs.items[index]);
}

/* Returns the commits that the exit needs. */
static IdArray add_commits(Builder *builder, const RegisterSet *live)
{
    Graph *graph = builder->graph;
    IdArray commits = {0};
    REGISTERS_EACH (id, live) {
        ValueId value = read_operand(builder, operand_register(id));
        TaskId earlier = builder->commits[id];
        if (graph_value(graph, value)->kind == VALUE_UNDEFINED)
            continue;
        if (earlier == NO_ID || graph_task(graph, earlier)->inputs.items[0] != value) {
            builder->commits[id] = graph->tasks.count;
            Task *commit = add_task(builder, TASK_COMMIT, &value, 1, 0);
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
                              {condition, number_value(builder, (relation == RELATION_EQ) != is_inverted)},
                              NO_ID,
                              2,
                              false};
    }
    return choose_branch(builder, negate(builder, condition), !is_inverted);
}

static ValueId jump_destination(Builder *builder, OperationId operation, Operand destination)
{
    const Target *target = builder->target;
    uint32_t bits = builder->graph->function->compilation->code_address_bits;
    if (!(target_operation(target, operation)->flags & OPERATION_IS_RELATIVE))
        return read_operand(builder, destination);
    if (operand_is_constant(destination) && destination.kind != OPERAND_NUMBER &&
        bits <= target->immediate_bits &&
        target_number_cost(target, -(int64_t)bits_mask(bits)) != UNREACHABLE)
        return late_immediate(builder, (Late){.target = destination, .is_relative = true}, bits);
    ValueId address = read_operand(builder, destination);
    return compute(builder, target->word.subtract, address, late_value(builder, NO_OPERAND));
}

static void add_exit(Builder *builder, const Item *item, const RegisterSet *live)
{
    Graph *graph = builder->graph;
    const WordOperations *word = &builder->target->word;
    Jump jump = {
        item->exit == EXIT_CALL && word->call != NO_ID ? word->call : word->jump, {0}, NO_ID, 0, false};
    if (item->trip_count)
        jump =
            (Jump){OPERATION_HWLOOP,
                   {upper_bound(builder, item->trip_count), upper_bound(builder, HARDWARE_LOOP_LENGTH_LIMIT)},
                   NO_ID,
                   2,
                   false};
    else if (item->exit == EXIT_BRANCH)
        jump = choose_branch(builder, read_operand(builder, item->step->guard), item->is_inverted);
    ValueId first_value = graph->values.count;
    if (item->exit != EXIT_FALL && !item->trip_count)
        jump.inputs[jump.input_count++] = jump_destination(builder, jump.operation, item->destination);
    IdArray commits = add_commits(builder, live);
    TaskId id = graph->tasks.count;
    Task *exit = add_task(builder, TASK_EXIT, jump.inputs, jump.input_count, 0);
    exit->guard = jump.guard;
    exit->is_inverted = jump.is_inverted;
    exit->item = item;
    exit->probability = builder->probability * (item->exit == EXIT_BRANCH ? item->probability : 1);
    builder->probability -= exit->probability;
    if (item->exit != EXIT_FALL)
        set_operation(builder, exit, jump.operation);
    ARRAY_EACH (commit, commits) {
        Task *task = graph_task(graph, *commit);
        task->needed_by = MIN(task->needed_by, id);
        task->last_exit = id;
    }
    for (ValueId value = first_value; value < graph->values.count; value++)
        graph_value(graph, value)->jump = id;
    ARRAY_PUSH(graph->arena, graph->exits, id);
}

/* In a loop, `x = c ? y : x` is one guarded move to x's register. */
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

static void close_loop(Builder *builder)
{
    Graph *graph = builder->graph;
    for (RegisterId id = 0; id < builder->target->register_count; id++) {
        Task *commit = builder->commits[id] == NO_ID ? NULL : graph_task(graph, builder->commits[id]);
        if (!commit || commit->is_preset || builder->entries[id] == NO_ID)
            continue;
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
                ARRAY_PUSH(graph->arena, graph->temporaries[target_location(graph->target, *id)->station],
                           *id);
        }
    for (FileId file = 0; file < graph->target->machine->files.count; file++)
        if (graph->target->machine->files.items[file].is_immediate_unit)
            graph->temporaries[file] = target_station(graph->target, file)->registers;
}

Graph *graph_build(Arena *arena, const Function *function, const Item *items, uint32_t count, bool is_loop)
{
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
            add_exit(&builder, item, &live);
        else
            add_step(&builder, item->step);
    }
    if (is_loop)
        close_loop(&builder);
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
