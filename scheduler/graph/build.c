/* Reads the region's steps in order, following which value each register holds, so that copies vanish.
 *
 * What must hold: at each exit, a commit stands for every register that is live beyond it; and in a loop, a
 * select merges with its commit only if its other arm is the register's own old value. */
#include "machine/vector.h"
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

Vertex *graph_add_vertex(Builder *builder, VertexKind kind, const ValueId *inputs, uint32_t input_count,
                         uint32_t output_count)
{
    Graph *graph = builder->graph;
    Vertex vertex = {.kind = kind,
                     .step = builder->step,
                     .operation = NO_ID,
                     .inputs = {ARENA_COPY(graph->arena, inputs, input_count), input_count, input_count},
                     .outputs = {ARENA_NEW(graph->arena, ValueId, output_count), output_count, output_count},
                     .guard = NO_ID,
                     .needed_by = NO_ID,
                     .guarding_branch = NO_ID,
                     .port_select = NO_ID,
                     .epoch = builder->epoch,
                     .destination = NO_ID,
                     .previous_exit = NO_ID};
    ARRAY_EACH (output, vertex.outputs) {
        *output = graph_add_value(builder, VALUE_RESULT);
        graph_value(graph, *output)->producer = graph->vertices.count;
    }
    ARRAY_PUSH(graph->arena, graph->vertices, vertex);
    return &ARRAY_LAST(graph->vertices);
}

void graph_set_operation(Builder *builder, Vertex *vertex, OperationId operation)
{
    const Target *target = builder->target;
    vertex->operation = operation;
    ARRAY_EACH (alternative, target->alternatives[operation])
        if (vertex->kind == VERTEX_EXIT || !vertex->step ||
            target_alternative_suits(target, alternative, vertex->step))
            ARRAY_PUSH(builder->graph->arena, vertex->alternatives, alternative);
    for (uint32_t index = 0; index < vertex->outputs.count; index++)
        if (operand_is_wide(target->machine, target_operation(target, operation),
                            vertex->inputs.count + index))
            graph_value(builder->graph, vertex->outputs.items[index])->bits = target->vector_bits;
    for (uint32_t index = 0; index < vertex->outputs.count && operation < BASE_OPERATION_COUNT; index++)
        if (base_operations[operation].operands[vertex->inputs.count + index].width_bits == 1)
            graph_value(builder->graph, vertex->outputs.items[index])->bits = 1;
}

ValueId graph_compute(Builder *builder, OperationId operation, ValueId first, ValueId second)
{
    Vertex *vertex = graph_add_vertex(builder, VERTEX_OPERATION, (ValueId[]){first, second}, 2, 1);
    vertex->step = NULL;
    graph_set_operation(builder, vertex, operation);
    return vertex->outputs.items[0];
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
                target_storage(builder->target, target_storage_of(builder->target, operand.id))->width_bits;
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
    Vertex *vertex = graph_add_vertex(builder, is_operation ? VERTEX_OPERATION : VERTEX_SELECT, inputs,
                                      step->inputs.count, step->outputs.count);
    vertex->guard = guard;
    vertex->is_inverted = step->is_inverted != negates;
    if (is_operation) {
        graph_set_operation(builder, vertex, step->operation);
        graph_find_sum(builder->graph, vertex);
    }
    if (!is_operation && step->outputs.items[0].kind == OPERAND_REGISTER &&
        target_is_vector_register(builder->target, step->outputs.items[0].id))
        graph_value(builder->graph, vertex->outputs.items[0])->bits = builder->target->vector_bits;
    graph_note_earliest(builder, vertex);
    for (uint32_t index = 0; index < step->outputs.count; index++)
        write_operand(builder, step->outputs.items[index], vertex->outputs.items[index]);
}

static void merge_select(Graph *graph, Vertex *commit, ValueId old)
{
    const Value *value = graph_value(graph, commit->inputs.items[0]);
    Vertex *select = value->kind == VALUE_RESULT ? graph_vertex(graph, value->producer) : NULL;
    if (!select || select->kind != VERTEX_SELECT)
        return;
    bool is_inverted = select->inputs.items[0] == old;
    if (select->inputs.items[!is_inverted] != old || !graph->target->can_guard[is_inverted])
        return;
    select->kind = VERTEX_COMMIT;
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
        Vertex *commit = builder->commits[id] == NO_ID ? NULL : graph_vertex(graph, builder->commits[id]);
        if (!commit || commit->is_preset || builder->entries[id] == NO_ID)
            continue;
        if (!registers_have(spared, id))
            merge_select(graph, commit, builder->entries[id]);
        graph_value(graph, builder->entries[id])->commit =
            commit->is_dead ? graph_value(graph, commit->inputs.items[0])->producer : builder->commits[id];
    }
}

static void add_use(Graph *graph, ValueId id, VertexId user)
{
    ARRAY_PUSH(graph->arena, graph_value(graph, id)->users, user);
    ARRAY_PUSH(graph->arena, graph_vertex(graph, user)->uses, id);
}

/* `reader` is the user itself, or its port select. */
static void add_uses(Graph *graph, VertexId user, const Vertex *reader, bool *needs_word)
{
    ARRAY_EACH (input, reader->inputs) {
        if (vertex_selects(graph, reader, *input))
            add_uses(graph, user, graph_vertex(graph, reader->port_select), needs_word);
        else
            add_use(graph, *input, user);
        needs_word[*input] = true;
    }
    if (reader->guard != NO_ID) {
        add_use(graph, reader->guard, user);
        graph_value(graph, reader->guard)->is_guard = true;
    }
}

/* Backwards, so that a vertex's users are known when it comes up. */
static void find_users(Graph *graph)
{
    bool *needs_word = ARENA_NEW(graph->arena, bool, graph->values.count);
    for (VertexId id = graph->vertices.count; id--;) {
        Vertex *vertex = graph_vertex(graph, id);
        bool is_needed = !vertex_computes(vertex) || (vertex->step && vertex->kind == VERTEX_OPERATION &&
                                                      step_has_effects(graph->target->machine, vertex->step));
        ARRAY_EACH (output, vertex->outputs)
            is_needed |= graph_value(graph, *output)->users.count > 0;
        if ((vertex->is_dead |= !is_needed))
            continue;
        add_uses(graph, id, vertex, needs_word);
        if (vertex->kind == VERTEX_COMMIT) {
            ARRAY_PUSH(graph->arena, graph_vertex(graph, vertex->last_exit)->releases, id);
            if (!graph->is_loop && !vertex->is_preset)
                graph_value(graph, vertex->inputs.items[0])->commit = id;
        }
        ARRAY_EACH (alternative, vertex->alternatives)
            graph->demand[(*alternative)->unit] += 1 / (float)vertex->alternatives.count;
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
        ARRAY_EACH (id, graph->function->backend->all_registers) {
            const Vertex *commit =
                builder->commits[*id] == NO_ID ? NULL : graph_vertex(graph, builder->commits[*id]);
            bool is_never_free =
                commit &&
                (graph->is_loop || (commit->is_preset && commit->last_exit == ARRAY_LAST(graph->exits)));
            if (!is_never_free && is_needed == (commit && !commit->is_preset))
                ARRAY_PUSH(graph->arena, graph->temporaries[target_storage_of(graph->target, *id)], *id);
        }
    for (FileId file = 0; file < graph->target->machine->files.count; file++)
        if (graph->target->machine->files.items[file].is_immediate_unit)
            graph->temporaries[file] = target_storage(graph->target, file)->registers;
}

Graph *graph_build(Arena *arena, const Function *function, const RegionStep *items, uint32_t count,
                   GraphShape shape)
{
    bool is_loop = shape == SHAPE_LOOP || shape == SHAPE_EAGER_LOOP;
    Graph *graph = ARENA_NEW(arena, Graph, 1);
    *graph = (Graph){.function = function,
                     .target = function->target,
                     .arena = arena,
                     .is_loop = is_loop,
                     .has_independent_trips = items[count - 1].has_independent_trips,
                     .demand = ARENA_NEW(arena, float, function->target->machine->units.count)};
    Builder builder = {.graph = graph,
                       .target = function->target,
                       .numbers = {.arena = arena},
                       .probability = 1,
                       .overlaps_jumps = shape == SHAPE_OVERLAPPED_JUMPS,
                       .last_branch = {NO_ID, false},
                       .last_jumps = {-MACHINE_DELAY_LIMIT - 1, -MACHINE_DELAY_LIMIT - 1}};
    for (RegisterId id = 0; id < function->target->register_count; id++)
        builder.registers[id] = builder.entries[id] = builder.commits[id] = NO_ID;
    for (const RegionStep *item = items; item < items + count; item++) {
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
    graph_find_port_selects(graph);
    find_users(graph);
    find_temporaries(&builder);
    graph_add_dependences(graph);
    return graph;
}

int32_t vertex_latency(const Vertex *vertex, uint32_t output)
{
    uint32_t least = vertex->alternatives.count ? UINT32_MAX : 1;
    ARRAY_EACH (alternative, vertex->alternatives)
        least = MIN(least, (*alternative)->operands[vertex->inputs.count + output].latency_cycles);
    return (int32_t)least;
}
