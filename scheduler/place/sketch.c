/* A sketch's resources, the choices and uses of its vertices, and what a vertex claims by itself. */
#include "scheduler/place/sketch.h"

#include "scheduler/tuning.h"

enum { HOLDINGS_FOR_A_USE = 4, ANY_NUMBER = 1000 };

static void add_bus_class(Sketch *sketch, BusSet buses)
{
    for (uint32_t index = 0; index < sketch->bus_class_count; index++)
        if (sketch->bus_classes[index] == buses)
            return;
    if (buses && sketch->bus_class_count < BUS_CLASS_LIMIT)
        sketch->bus_classes[sketch->bus_class_count++] = buses;
}

static void find_bus_classes(Sketch *sketch)
{
    const Target *target = sketch->target;
    add_bus_class(sketch, target->wide_buses[0]);
    ARRAY_EACH (value, sketch->graph->values)
        if (value_is_constant(value) && value->users.count)
            add_bus_class(sketch, value->short_buses);
    ARRAY_EACH (form, target->long_forms)
        add_bus_class(sketch, form->buses);
    ARRAY_EACH (storage, target->storages) {
        add_bus_class(sketch, storage->input_buses);
        add_bus_class(sketch, storage->output_buses);
    }
}

static bool is_spoken_for(const Graph *graph, RegisterId id)
{
    ARRAY_EACH (vertex, graph->vertices)
        if (vertex->kind == VERTEX_COMMIT && vertex->destination == id)
            return true;
    ARRAY_EACH (value, graph->values)
        if (value->kind == VALUE_ENTRY && value->entry == id && value->users.count)
            return true;
    return false;
}

static void add_pool(Sketch *sketch, FileId file, bool holds_guards)
{
    const Target *target = sketch->target;
    Pool pool = {.file = file, .holds_guards = holds_guards};
    ARRAY_EACH (id, holds_guards ? target->guard_registers : sketch->graph->temporaries[file])
        if (target_storage_of(target, *id) == file && !is_spoken_for(sketch->graph, *id) &&
            (holds_guards || ids_find(target->guard_registers, *id) == NO_ID))
            ARRAY_PUSH(sketch->arena, pool.registers, *id);
    if (!pool.registers.count)
        return;
    bool has_plenty = target_storage(target, file)->holds_words && !holds_guards &&
                      pool.registers.count * VERTICES_FOR_A_REGISTER >= sketch->graph->vertices.count;
    pool.room = has_plenty ? NOTHING : sketch->resource_count++;
    ARRAY_PUSH(sketch->arena, sketch->pools, pool);
}

static void set_capacity(const Sketch *sketch, ResourceId resource, uint32_t capacity)
{
    for (int32_t row = 0; row < sketch->interval; row++)
        *sketch_cell(sketch, resource, row) = (Cell){.capacity = (int32_t)capacity, .price = EXCESS_PRICE};
}

static void lay_out_resources(Sketch *sketch)
{
    const Target *target = sketch->target;
    int32_t file_count = (int32_t)target->machine->files.count;
    find_bus_classes(sketch);
    sketch->long_immediates = (ResourceId)sketch->bus_class_count;
    sketch->ports = sketch->long_immediates + 1;
    sketch->file_reads = sketch->ports + (ResourceId)target->machine->ports.count;
    sketch->file_writes = sketch->file_reads + file_count;
    sketch->unit_resources = sketch->file_writes + file_count;
    sketch->flights = sketch->unit_resources + (ResourceId)target->resource_count;
    sketch->resource_count = sketch->flights + 1;
    for (FileId file = 0; file < (FileId)file_count; file++) {
        add_pool(sketch, file, false);
        add_pool(sketch, file, true);
    }
    sketch->cells = ARENA_NEW(sketch->arena, Cell, (size_t)sketch->resource_count * (size_t)sketch->interval);
    for (ResourceId id = 0; id < sketch->resource_count; id++)
        set_capacity(sketch, id, id < sketch->long_immediates ? buses_count(sketch->bus_classes[id]) : 1);
    set_capacity(sketch, sketch->flights, ANY_NUMBER);
    for (int32_t file = 0; file < file_count; file++) {
        const Storage *storage = target_storage(target, (StorageId)file);
        set_capacity(sketch, sketch->file_reads + file, storage->output_ports.count);
        set_capacity(sketch, sketch->file_writes + file, storage->input_ports.count);
    }
    /* Lives that go round the loop do not pack without gaps. */
    ARRAY_EACH (pool, sketch->pools)
        if (pool->room != NOTHING)
            set_capacity(sketch, pool->room,
                         pool->registers.count - pool->registers.count / SPARE_REGISTER_SHARE);
}

static Holding *add_holding(Sketch *sketch, ValueId value, LocationId location)
{
    ARRAY_RESERVE(sketch->arena, sketch->holdings, sketch->holdings.count + 1);
    Holding *holding = &sketch->holdings.items[sketch->holdings.count];
    *holding = (Holding){.kind = HOLDING_FIXED,
                         .value = (int32_t)value,
                         .location = (int32_t)location,
                         .storage = location == NO_ID ? NOTHING
                                                      : (int32_t)target_storage_of(sketch->target, location),
                         .pool = NOTHING,
                         .room = NOTHING,
                         .last = FAR_FUTURE,
                         .source = NOTHING,
                         .next = value == NO_ID ? sketch->free_holdings : sketch->holdings_of[value],
                         .reads = ARENA_NEW(sketch->arena, int32_t, (size_t)sketch->interval),
                         .movers = ARENA_NEW(sketch->arena, int32_t, (size_t)sketch->interval)};
    *(value == NO_ID ? &sketch->free_holdings : &sketch->holdings_of[value]) =
        (HoldingId)sketch->holdings.count++;
    return holding;
}

/* The operation whose result the next iteration can take from its port in place of the commit's register. */
static VertexId bypassed_producer(const Graph *graph, const Vertex *commit)
{
    const Value *value = graph_value(graph, commit->inputs.items[0]);
    return graph->is_loop && commit->kind == VERTEX_COMMIT && commit->guard == NO_ID &&
                   value->kind == VALUE_RESULT &&
                   graph_vertex(graph, value->producer)->kind == VERTEX_OPERATION
               ? value->producer
               : NO_ID;
}

/* Outside a loop, a select writes the register of its first commit itself. Returns that commit, or NO_ID. */
static VertexId home_of(const Graph *graph, const Vertex *select)
{
    return select->kind == VERTEX_SELECT && !graph->is_loop
               ? graph_value(graph, select->outputs.items[0])->commit
               : NO_ID;
}

/* The vertex that makes the commit's move. */
static VertexId writer_of(const Graph *graph, VertexId commit)
{
    const Value *value = graph_value(graph, graph_vertex(graph, commit)->inputs.items[0]);
    return value->kind == VALUE_RESULT && home_of(graph, graph_vertex(graph, value->producer)) == commit
               ? value->producer
               : commit;
}

static void add_holdings(Sketch *sketch)
{
    const Graph *graph = sketch->graph;
    HoldingId *contents = (HoldingId *)ids_unset(sketch->arena, sketch->target->register_count);
    for (ValueId id = 0; id < graph->values.count; id++) {
        const Value *value = graph_value(graph, id);
        if (value->kind == VALUE_ENTRY && value->users.count) {
            contents[value->entry] = (HoldingId)sketch->holdings.count;
            add_holding(sketch, id, value->entry);
        }
    }
    ARRAY_EACH (id, sketch->placed) {
        const Vertex *vertex = graph_vertex(graph, *id);
        for (uint32_t output = 0;
             vertex_computes(vertex) && home_of(graph, vertex) == NO_ID && output < vertex->outputs.count;
             output++) {
            sketch->results[vertex->outputs.items[output]] = (HoldingId)sketch->holdings.count;
            add_holding(sketch, vertex->outputs.items[output], NO_ID)->owner = (int32_t)*id;
        }
        if (vertex->kind != VERTEX_COMMIT)
            continue;
        SketchVertex *writer = &sketch->vertices[writer_of(graph, *id)];
        writer->replaced = contents[vertex->destination];
        writer->committed = contents[vertex->destination] = (HoldingId)sketch->holdings.count;
        add_holding(sketch, (vertex->outputs.count ? vertex->outputs : vertex->inputs).items[0],
                    vertex->destination);
        if (!graph->is_loop || writer->replaced == NOTHING)
            continue;
        sketch->holdings.items[writer->replaced].kind = HOLDING_CARRIED;
        if (bypassed_producer(graph, vertex) != NO_ID)
            sketch->holdings.items[writer->replaced].source = sketch->results[vertex->inputs.items[0]];
    }
}

static void add_use(Sketch *sketch, VertexId id, UseKind kind, ValueId value, uint32_t input,
                    bool is_inverted)
{
    ARRAY_PUSH(sketch->arena, sketch->vertices[id].uses, sketch->uses.count);
    ARRAY_PUSH(sketch->arena, sketch->uses,
               (Use){.kind = kind,
                     .value = value,
                     .vertex = id,
                     .input = input,
                     .is_inverted = is_inverted,
                     .source = NOTHING});
}

static void add_arms(Sketch *sketch, VertexId id, const Vertex *select, uint32_t input)
{
    add_use(sketch, id, USE_ARM_GUARD, select->guard, input, false);
    HoldingId replaced = sketch->vertices[id].replaced;
    for (uint32_t arm = 0; arm < 2; arm++)
        if (replaced == NOTHING ||
            sketch->holdings.items[replaced].value != (int32_t)select->inputs.items[arm] ||
            select->inputs.items[0] == select->inputs.items[1])
            add_use(sketch, id, USE_ARM, select->inputs.items[arm], input, arm);
}

/* Guards come before the moves that they serve. */
static void add_uses(Sketch *sketch, VertexId id)
{
    const Graph *graph = sketch->graph;
    const Vertex *vertex = graph_vertex(graph, id);
    if (vertex->kind == VERTEX_SELECT) {
        add_arms(sketch, id, vertex, 0);
        return;
    }
    if (vertex->guard != NO_ID)
        add_use(sketch, id, USE_GUARD, vertex->guard, 0, vertex->is_inverted);
    if (vertex->guarding_branch != NO_ID) {
        const Vertex *branch = graph_vertex(graph, vertex->guarding_branch);
        add_use(sketch, id, USE_BRANCH_GUARD, branch->guard, 0, branch->is_inverted == graph->is_loop);
    }
    for (uint32_t input = 0; input < vertex->inputs.count; input++)
        if (vertex_selects(graph, vertex, vertex->inputs.items[input]))
            add_arms(sketch, id, graph_vertex(graph, vertex->port_select), input);
        else
            add_use(sketch, id, USE_INPUT, vertex->inputs.items[input], input, false);
}

static bool suits_operation(const Sketch *sketch, const Vertex *vertex, const Choice *choice)
{
    const Alternative *alternative = choice->alternative;
    for (uint32_t operand = 0; operand < vertex->inputs.count + vertex->outputs.count; operand++)
        if (target_location(sketch->target, alternative_location(sketch->target, alternative, operand))
                ->is_unlatched ||
            (operand < vertex->inputs.count &&
             operand_hold_cycles(&alternative->operands[operand]) >= sketch->interval))
            return false;
    /* A trigger has one guard. */
    return !vertex->inputs.count ||
           !vertex_selects(
               sketch->graph, vertex,
               vertex->inputs.items[choice_operand(sketch->target, choice, alternative->trigger)]) ||
           (vertex->guard == NO_ID && vertex->guarding_branch == NO_ID);
}

static void add_choices(Sketch *sketch, VertexId id)
{
    const Target *target = sketch->target;
    const Vertex *vertex = graph_vertex(sketch->graph, id);
    SketchVertex *own = &sketch->vertices[id];
    ARRAY_EACH (alternative, vertex->alternatives)
        for (int swaps = 0; swaps <= target_operation(target, vertex->operation)->can_swap; swaps++) {
            Choice choice = {.alternative = *alternative, .swaps = swaps};
            if (suits_operation(sketch, vertex, &choice))
                ARRAY_PUSH(sketch->arena, own->choices, choice);
        }
    if (vertex->kind == VERTEX_SELECT && !(target->can_guard[0] && target->can_guard[1]))
        return;
    if (home_of(sketch->graph, vertex) != NO_ID ||
        (vertex->kind == VERTEX_EXIT && vertex->item->exit == EXIT_FALL))
        ARRAY_PUSH(sketch->arena, own->choices, (Choice){0});
    else if (vertex->kind == VERTEX_SELECT)
        ARRAY_EACH (pool, sketch->pools) {
            uint32_t bits = graph_value(sketch->graph, vertex->outputs.items[0])->bits;
            if (pool->holds_guards ? bits == 1
                                   : storage_holds(target, target_storage(target, pool->file), bits))
                ARRAY_PUSH(sketch->arena, own->choices,
                           (Choice){.pool = (int32_t)(pool - sketch->pools.items)});
        }
    if (vertex->kind != VERTEX_COMMIT)
        return;
    ARRAY_PUSH(sketch->arena, own->choices, (Choice){.is_bypassed = writer_of(sketch->graph, id) != id});
    if (bypassed_producer(sketch->graph, vertex) != NO_ID &&
        vertex->destination != sketch->graph->function->backend->stack_pointer &&
        !registers_have(&ARRAY_LAST(sketch->graph->vertices).item->live_after, vertex->destination))
        ARRAY_PUSH(sketch->arena, own->choices, (Choice){.is_bypassed = true});
}

static void depend(Sketch *sketch, VertexId later, Dependence dependence)
{
    ARRAY_PUSH(sketch->arena, sketch->vertices[later].earlier, dependence);
    VertexId earlier = dependence.vertex;
    dependence.vertex = later;
    ARRAY_PUSH(sketch->arena, sketch->vertices[earlier].later, dependence);
}

/* A reader that can be bypassed waits for the producer, not for the commit. */
static void add_dependences(Sketch *sketch, VertexId id)
{
    const Graph *graph = sketch->graph;
    VertexId writer = graph_vertex(graph, id)->kind == VERTEX_COMMIT ? writer_of(graph, id) : id;
    ARRAY_EACH (each, graph_vertex(graph, id)->after) {
        Dependence dependence = *each;
        const Vertex *earlier = graph_vertex(graph, dependence.vertex);
        if (dependence.is_flow && dependence.distance && bypassed_producer(graph, earlier) != NO_ID) {
            dependence.vertex = bypassed_producer(graph, earlier);
            const Vertex *producer = graph_vertex(graph, dependence.vertex);
            dependence.latency +=
                vertex_latency(producer, ids_find(producer->outputs, earlier->inputs.items[0]));
        }
        if (writer != id && dependence.is_flow)
            dependence.latency = 0;
        else if (writer != id)
            depend(sketch, writer, dependence);
        depend(sketch, id, dependence);
    }
}

static void affect(Sketch *sketch, VertexId id, uint32_t use)
{
    if (id != NO_ID && ids_find(sketch->vertices[id].affected, use) == NO_ID)
        ARRAY_PUSH(sketch->arena, sketch->vertices[id].affected, use);
}

static bool holds(const Sketch *sketch, HoldingId id, ValueId value)
{
    return id != NOTHING && sketch->holdings.items[id].value == (int32_t)value;
}

static void find_affected_uses(Sketch *sketch)
{
    const Graph *graph = sketch->graph;
    IdArray writers = {0};
    ARRAY_EACH (id, sketch->placed)
        if (sketch->vertices[*id].committed != NOTHING)
            ARRAY_PUSH(sketch->arena, writers, *id);
    for (uint32_t index = 0; index < sketch->uses.count; index++) {
        const Use *use = &sketch->uses.items[index];
        const Value *value = graph_value(graph, use->value);
        affect(sketch, use->vertex, index);
        if (use->kind == USE_BRANCH_GUARD)
            affect(sketch, graph_vertex(graph, use->vertex)->guarding_branch, index);
        if (value->kind == VALUE_RESULT)
            affect(sketch, value->producer, index);
        if (value->kind == VALUE_ENTRY && value->commit != NO_ID)
            affect(sketch, bypassed_producer(graph, graph_vertex(graph, value->commit)), index);
        ARRAY_EACH (id, writers)
            if (holds(sketch, sketch->vertices[*id].committed, use->value) ||
                holds(sketch, sketch->vertices[*id].replaced, use->value))
                affect(sketch, *id, index);
    }
}

static int32_t longest_operation(const Graph *graph)
{
    int32_t longest = 1;
    ARRAY_EACH (vertex, graph->vertices)
        ARRAY_EACH (alternative, vertex->alternatives) {
            longest = MAX(longest, (*alternative)->tail_cycles);
            ARRAY_EACH (reservation, (*alternative)->reservations)
                longest = MAX(longest, reservation->start_cycle + reservation->cycles);
            for (uint32_t operand = 0; operand < vertex->inputs.count + vertex->outputs.count; operand++)
                longest = MAX(longest, MAX((int32_t)(*alternative)->operands[operand].latency_cycles,
                                           operand_hold_cycles(&(*alternative)->operands[operand])));
        }
    return longest;
}

/* A call takes that port from its jump on. */
static bool can_sketch(const Graph *graph)
{
    const Target *target = graph->target;
    return !target->machine->always_write_back_results && !target->machine->trigger_invalidates_old_results &&
           !(ARRAY_LAST(graph->vertices).item->exit == EXIT_CALL && target->return_address != NO_ID &&
             is_spoken_for(graph, target->return_address));
}

Sketch *sketch_create(Arena *arena, const Graph *graph, int32_t interval, int32_t last_cycle, Random *random)
{
    if (!can_sketch(graph))
        return NULL;
    int32_t horizon = last_cycle + longest_operation(graph) + 2 * interval + 2;
    Sketch *sketch = ARENA_NEW(arena, Sketch, 1);
    *sketch = (Sketch){.arena = arena,
                       .graph = graph,
                       .target = graph->target,
                       .interval = interval ? interval : horizon,
                       .horizon = horizon,
                       .rows = ARENA_NEW(arena, int32_t, (size_t)horizon),
                       .vertices = ARENA_NEW(arena, SketchVertex, graph->vertices.count),
                       .holdings_of = (HoldingId *)ids_unset(arena, graph->values.count),
                       .results = (HoldingId *)ids_unset(arena, graph->values.count),
                       .free_holdings = NOTHING,
                       .row_excess = ARENA_NEW(arena, int32_t, (size_t)horizon),
                       .random = random};
    for (int32_t cycle = 0; cycle < horizon; cycle++)
        sketch->rows[cycle] = cycle % sketch->interval;
    lay_out_resources(sketch);
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        if (graph_vertex(graph, id)->is_dead || graph_vertex(graph, id)->is_preset)
            continue;
        sketch->vertices[id] =
            (SketchVertex){.last_cycle = last_cycle, .committed = NOTHING, .replaced = NOTHING};
        add_choices(sketch, id);
        if (!sketch->vertices[id].choices.count)
            return NULL;
        ARRAY_PUSH(arena, sketch->placed, id);
    }
    add_holdings(sketch);
    ARRAY_EACH (id, sketch->placed) {
        add_uses(sketch, *id);
        add_dependences(sketch, *id);
    }
    for (uint32_t spare = HOLDINGS_FOR_A_USE * sketch->uses.count; spare--;)
        add_holding(sketch, NO_ID, NO_ID);
    find_affected_uses(sketch);
    return sketch;
}

static void claim_result(Sketch *sketch, ValueId value, LocationId port, int32_t pool, int32_t cycle,
                         int32_t sign)
{
    Holding *result = &sketch->holdings.items[sketch->results[value]];
    const Target *target = sketch->target;
    if (sign > 0) {
        bool is_port = pool == NOTHING;
        sketch_set(sketch, &result->location, (int32_t)port);
        sketch_set(sketch, &result->pool, pool);
        sketch_set(sketch, &result->storage,
                   (int32_t)(is_port ? target_storage_of(target, port) : sketch->pools.items[pool].file));
        sketch_set(sketch, &result->room,
                   is_port ? sketch->ports + (ResourceId)(port - target->register_count)
                           : sketch->pools.items[pool].room);
        sketch_set(sketch, &result->first, cycle);
        sketch_set(sketch, &result->to, cycle);
        sketch_set(sketch, &result->last, cycle + sketch->interval - 1);
    }
    if (result->room != NOTHING)
        sketch_claim_for(sketch, result->owner, result->room, cycle, sign);
}

static void claim_operation(Sketch *sketch, VertexId id, int32_t sign)
{
    const Vertex *vertex = graph_vertex(sketch->graph, id);
    const Choice *choice = sketch_choice(sketch, id);
    const Alternative *alternative = choice->alternative;
    int32_t trigger = sketch_trigger_cycle(sketch, id);
    ARRAY_EACH (reservation, alternative->reservations)
        for (int32_t cycle = 0; cycle < reservation->cycles; cycle++)
            sketch_claim(sketch, sketch->unit_resources + (ResourceId)reservation->resource,
                         trigger + reservation->start_cycle + cycle, sign);
    for (int32_t cycle = 1; !sketch->graph->is_loop && cycle < alternative->tail_cycles; cycle++)
        sketch_claim(sketch, sketch->flights, trigger + cycle, sign);
    for (uint32_t input = 0; input < vertex->inputs.count; input++) {
        uint32_t operand = choice_operand(sketch->target, choice, input);
        const Binding *binding = &alternative->operands[operand];
        if (operand == alternative->trigger ||
            vertex_selects(sketch->graph, vertex, vertex->inputs.items[input]))
            for (int32_t cycle = 0; cycle <= operand_hold_cycles(binding); cycle++)
                sketch_claim_for(sketch, (int32_t)id, sketch->ports + (ResourceId)binding->port,
                                 trigger + cycle, sign);
    }
    for (uint32_t output = 0; output < vertex->outputs.count; output++) {
        uint32_t operand = vertex->inputs.count + output;
        claim_result(sketch, vertex->outputs.items[output],
                     alternative_location(sketch->target, alternative, operand), NOTHING,
                     trigger + (int32_t)alternative->operands[operand].latency_cycles, sign);
    }
}

static void claim_commit(Sketch *sketch, VertexId id, int32_t sign)
{
    const SketchVertex *own = &sketch->vertices[id];
    Holding *committed = &sketch->holdings.items[own->committed];
    bool is_bypassed = sketch_choice(sketch, id)->is_bypassed;
    if (!is_bypassed && (uint32_t)committed->storage < sketch->target->machine->files.count) {
        sketch_claim(sketch, sketch->file_writes + committed->storage, own->cycle, sign);
        sketch->cost += sign * FILE_ACCESS_COST;
    }
    if (sign < 0)
        return;
    int32_t cycle = is_bypassed ? FAR_FUTURE : own->cycle;
    sketch_set(sketch, &committed->first, cycle + 1);
    if (sketch->graph->is_loop)
        sketch_set(sketch, &committed->last, cycle + sketch->interval);
    if (own->replaced == NOTHING)
        return;
    sketch_set(sketch, &sketch->holdings.items[own->replaced].last, cycle);
    if (sketch->graph->is_loop)
        sketch_set(sketch, &sketch->holdings.items[own->replaced].first, cycle + 1 - sketch->interval);
}

/* Nothing may be in flight where control leaves. The cell's `owners` counts the exits of that cycle. */
static void claim_edge(Sketch *sketch, int32_t cycle, int32_t sign)
{
    Cell *cell = sketch_cell(sketch, sketch->flights, cycle);
    sketch_set(sketch, &cell->owners, cell->owners + sign);
    if (cell->owners != (sign > 0))
        return;
    sketch_add_excess(sketch, cycle, sign * cell->claims, cell->price);
    sketch_set(sketch, &cell->capacity, sign > 0 ? 0 : ANY_NUMBER);
}

void sketch_claim_vertex(Sketch *sketch, VertexId id, int32_t sign)
{
    const Vertex *vertex = graph_vertex(sketch->graph, id);
    const Choice *choice = sketch_choice(sketch, id);
    int32_t cycle = sketch->vertices[id].cycle;
    if (vertex->kind == VERTEX_EXIT && !sketch->graph->is_loop)
        claim_edge(sketch, cycle, sign);
    if (choice->alternative) {
        claim_operation(sketch, id, sign);
    } else if (sketch->vertices[id].committed != NOTHING) {
        claim_commit(sketch, id, sign);
    } else if (vertex->kind == VERTEX_SELECT) {
        sketch_claim(sketch, sketch->file_writes + (ResourceId)sketch->pools.items[choice->pool].file, cycle,
                     sign);
        claim_result(sketch, vertex->outputs.items[0], NO_ID, choice->pool, cycle + 1, sign);
    }
}
