/* What must come before what: through values, memory, state and exits, within an iteration and across them.
 *
 * Two accesses, one of them a store, keep their order unless one of these holds: they lie in different
 * objects or spaces; LLVM said that their classes cannot meet; or their addresses differ by a constant that
 * keeps them apart, in the word's arithmetic. In a loop that is asked of each pair in both directions and at
 * every distance. A barrier keeps all accesses on their side of it, loads too. */
#include "scheduler/graph/builder.h"
#include "scheduler/module/accesses.h"

enum { DISTANCE_LIMIT = 64 };

/* Adds `factor` times `other`. Returns false if that takes too many terms. */
static bool sum_add(AffineForm *sum, const AffineForm *other, int64_t factor)
{
    AffineForm result = {
        .constant = (int64_t)((uint64_t)sum->constant + (uint64_t)other->constant * (uint64_t)factor)};
    for (uint32_t left = 0, right = 0; left < sum->count || right < other->count;) {
        ValueId term = MIN(left < sum->count ? sum->terms[left] : NO_ID,
                           right < other->count ? other->terms[right] : NO_ID);
        uint64_t total = left < sum->count && sum->terms[left] == term ? (uint64_t)sum->factors[left++] : 0;
        total += right < other->count && other->terms[right] == term
                     ? (uint64_t)other->factors[right++] * (uint64_t)factor
                     : 0;
        if (total && result.count == SUM_TERM_LIMIT)
            return false;
        if (total) {
            result.terms[result.count] = term;
            result.factors[result.count++] = (int64_t)total;
        }
    }
    *sum = result;
    return true;
}

void graph_find_sum(Graph *graph, const Vertex *vertex)
{
    const Target *target = graph->target;
    bool accumulates = vertex->operation == target_by_width(target, OPERATION_MAC, OPERATION_MAC64) &&
                       !graph_value(graph, vertex->inputs.items[2])->sum.count;
    if ((vertex->inputs.count != 2 && !accumulates) || vertex->outputs.count != 1 || vertex->guard != NO_ID)
        return;
    const AffineForm *first = &graph_value(graph, vertex->inputs.items[0])->sum,
                     *second = &graph_value(graph, vertex->inputs.items[1])->sum;
    int64_t left = 1, right = 1;
    if (accumulates)
        right = graph_value(graph, vertex->inputs.items[2])->sum.constant;
    else if (vertex->operation == target->word.subtract)
        right = -1;
    else if (vertex->operation == target_by_width(target, OPERATION_SHL1ADD, OPERATION_SHL1ADD64))
        left = 2;
    else if (vertex->operation == target_by_width(target, OPERATION_SHL2ADD, OPERATION_SHL2ADD64))
        left = 4;
    else if (vertex->operation == target->word.multiply && !second->count)
        left = second->constant, right = 0;
    else if (vertex->operation == target->word.shift_left && !second->count &&
             (uint64_t)second->constant < 31)
        left = INT64_C(1) << second->constant, right = 0;
    else if (vertex->operation != target->word.add)
        return;
    AffineForm sum = {0};
    if (sum_add(&sum, first, left) && sum_add(&sum, second, right))
        graph_value(graph, vertex->outputs.items[0])->sum = sum;
}

static uint32_t flags_of(const Graph *graph, const Vertex *vertex)
{
    return vertex->kind == VERTEX_OPERATION ? target_operation(graph->target, vertex->operation)->flags : 0;
}

static bool touches_memory(const Graph *graph, const Vertex *vertex)
{
    return flags_of(graph, vertex) & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
}

/* Whether it keeps its order with all others of its kind. */
static bool is_ordered(const Graph *graph, const Vertex *vertex)
{
    return vertex->kind == VERTEX_OPERATION && vertex->step && step_keeps_order(graph->target, vertex->step);
}

static bool find_address(const Graph *graph, const Vertex *vertex, AffineForm *address)
{
    uint32_t flags = flags_of(graph, vertex);
    if (vertex->operation >= BASE_OPERATION_COUNT || flags & OPERATION_HAS_SIDE_EFFECTS)
        return false;
    *address = graph_value(graph, vertex->inputs.items[0])->sum;
    return !(flags & OPERATION_ADDS_OFFSET) ||
           sum_add(address, &graph_value(graph, vertex->inputs.items[1])->sum, 1);
}

/* How much the sum grows in each iteration. Returns false if that is no constant. */
static bool find_stride(const Graph *graph, const AffineForm *sum, int64_t *stride)
{
    *stride = 0;
    for (uint32_t index = 0; index < sum->count; index++) {
        const Value *term = graph_value(graph, sum->terms[index]);
        if (term->kind != VALUE_ENTRY)
            return false;
        if (term->commit == NO_ID)
            continue;
        const Vertex *commit = graph_vertex(graph, term->commit);
        AffineForm growth = graph_value(graph, commit->inputs.items[0])->sum;
        if (commit->guard != NO_ID || !sum_add(&growth, &term->sum, -1) || growth.count)
            return false;
        *stride = (int64_t)((uint64_t)*stride + (uint64_t)growth.constant * (uint64_t)sum->factors[index]);
    }
    return true;
}

/* Types may say that such accesses never both happen, but the checker cannot know that. */
static bool have_one_address(const Graph *graph, const Vertex *earlier, const Vertex *later)
{
    AffineForm from, gap;
    return earlier->step->memory->space == later->step->memory->space &&
           find_address(graph, earlier, &from) && find_address(graph, later, &gap) &&
           sum_add(&gap, &from, -1) && !gap.count && !gap.constant;
}

/* The fewest iterations, from `least` on, after which `later` may touch what `earlier` touched; or NO_ID. */
static uint32_t memory_distance(const Graph *graph, const Vertex *earlier, const Vertex *later,
                                uint32_t least)
{
    const MemoryAccess *first = earlier->step->memory, *second = later->step->memory;
    if (!first || !second)
        return least;
    if (!accesses_may_meet(graph->function, first, second))
        return !least && have_one_address(graph, earlier, later) ? 0 : NO_ID;
    bool spans_trips =
        graph->is_loop && !(graph->has_independent_trips && first->keeps_to_trip && second->keeps_to_trip);
    if (least && !spans_trips)
        return NO_ID;
    AffineForm from, gap;
    if (!find_address(graph, earlier, &from) || !find_address(graph, later, &gap) ||
        !sum_add(&gap, &from, -1) || gap.count)
        return least;
    int64_t stride = 0;
    bool has_stride = spans_trips && find_stride(graph, &from, &stride);
    for (uint32_t distance = least; distance < DISTANCE_LIMIT; distance++) {
        int64_t offset =
            bits_sign_extend((uint64_t)gap.constant + (uint64_t)stride * distance, graph->target->word_bits);
        bool meet = offset < (int64_t)target_operation(graph->target, earlier->operation)->access_maus &&
                    offset > -(int64_t)target_operation(graph->target, later->operation)->access_maus;
        if (meet || (distance && !has_stride))
            return distance;
        if (!spans_trips || (has_stride && !stride))
            return NO_ID;
    }
    return DISTANCE_LIMIT;
}

static void depend(Graph *graph, VertexId later, Dependence dependence)
{
    ARRAY_PUSH(graph->arena, graph_vertex(graph, later)->after, dependence);
}

/* What only the compiler knows of, and what never changes, may cross a barrier. */
static bool heeds_barriers(const Vertex *vertex)
{
    const MemoryAccess *access = vertex->step->memory;
    return !access || !(access->is_private || access->is_invariant);
}

/* The fewest iterations, from `least` on, after which a barrier lies between the two; or NO_ID. */
static uint32_t barrier_distance(const Graph *graph, const Vertex *earlier, const Vertex *later,
                                 uint32_t least)
{
    if (!heeds_barriers(earlier) || !heeds_barriers(later))
        return NO_ID;
    if (earlier->epoch != later->epoch)
        return least;
    return graph->is_loop && ARRAY_LAST(graph->vertices).epoch ? 1 : NO_ID;
}

static void order_pair(Graph *graph, VertexId first, VertexId second, uint32_t least)
{
    const Vertex *earlier = graph_vertex(graph, first), *later = graph_vertex(graph, second);
    uint32_t distance = is_ordered(graph, earlier) && is_ordered(graph, later)
                            ? least
                            : barrier_distance(graph, earlier, later, least);
    if (distance != NO_ID)
        depend(graph, second, (Dependence){first, 1, distance, false});
    if (distance == least || !touches_memory(graph, earlier) || !touches_memory(graph, later) ||
        !((flags_of(graph, earlier) | flags_of(graph, later)) & OPERATION_WRITES_MEMORY))
        return;
    /* A load does not see a store of its own cycle. */
    int32_t latency = flags_of(graph, earlier) & OPERATION_WRITES_MEMORY ? 1 : 0;
    distance = memory_distance(graph, earlier, later, least);
    if (distance != NO_ID)
        depend(graph, second, (Dependence){first, latency, distance, false});
}

static void add_memory_dependences(Graph *graph)
{
    IdArray accesses = {0};
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        const Vertex *vertex = graph_vertex(graph, id);
        if (vertex->is_dead || (!touches_memory(graph, vertex) && !is_ordered(graph, vertex)))
            continue;
        ARRAY_EACH (earlier, accesses) {
            order_pair(graph, *earlier, id, 0);
            if (graph->is_loop)
                order_pair(graph, id, *earlier, 1);
        }
        ARRAY_PUSH(graph->arena, accesses, id);
    }
}

static void add_flow(Graph *graph, VertexId id, ValueId used, int32_t delay)
{
    const Value *value = graph_value(graph, used);
    if (value->kind == VALUE_RESULT) {
        const Vertex *producer = graph_vertex(graph, value->producer);
        depend(graph, id,
               (Dependence){value->producer,
                            vertex_latency(producer, ids_find(producer->outputs, used)) + delay, 0, true});
    } else if (graph->is_loop && value->kind == VALUE_ENTRY && value->commit != NO_ID) {
        const Vertex *commit = graph_vertex(graph, value->commit);
        const Value *next = graph_value(graph, commit->inputs.items[0]);
        bool can_bypass = commit->guard == NO_ID && next->kind == VALUE_RESULT &&
                          graph_vertex(graph, next->producer)->kind == VERTEX_OPERATION;
        depend(graph, id, (Dependence){value->commit, !can_bypass + delay, 1, true});
    }
}

/* `reader` is the vertex itself, or its port select. */
static void add_flows(Graph *graph, VertexId id, const Vertex *reader, int32_t guarding)
{
    int32_t lead = reader->kind == VERTEX_EXIT ? graph->target->delay_slots + 1 : 0;
    ARRAY_EACH (input, reader->inputs) {
        if (vertex_selects(graph, reader, *input))
            add_flows(graph, id, graph_vertex(graph, reader->port_select), guarding);
        else
            add_flow(graph, id, *input, lead);
    }
    if (reader->guard != NO_ID)
        add_flow(graph, id, reader->guard, lead + guarding);
}

static bool is_speculable(const Graph *graph, const Vertex *vertex)
{
    if (!function_optimises(graph->function, OPTIMISE_SPECULATION))
        return vertex->kind == VERTEX_COMMIT;
    return vertex->kind != VERTEX_OPERATION || !vertex->step ||
           (step_is_speculable(graph->target->machine, vertex->step) && !is_ordered(graph, vertex));
}

/* Whether the vertex may be squashed by a branch's guard, and so run ahead of that branch. */
static bool can_take_guard(const Graph *graph, const Vertex *vertex)
{
    bool selects_trigger = vertex->port_select != NO_ID && vertex->inputs.count == 1;
    if (vertex->guard != NO_ID || selects_trigger ||
        !function_optimises(graph->function, OPTIMISE_DELAY_SLOTS) ||
        (vertex->kind == VERTEX_OPERATION && vertex->outputs.count &&
         graph->target->machine->always_write_back_results))
        return false;
    ARRAY_EACH (alternative, vertex->alternatives)
        if ((*alternative)->has_unlatched_result)
            return false;
    return true;
}

/* `exits` counts those before the vertex. */
static void add_control(Graph *graph, VertexId id, uint32_t exits)
{
    Vertex *vertex = graph_vertex(graph, id);
    bool jumps = vertex->kind == VERTEX_EXIT && vertex->item->exit != EXIT_FALL;
    int32_t lead = jumps ? graph->target->delay_slots + 1 : 0;
    if (vertex->kind == VERTEX_COMMIT && vertex->previous_exit != NO_ID)
        depend(graph, id, (Dependence){vertex->previous_exit, 0, 0, false});
    if (!exits || (vertex->kind != VERTEX_EXIT && is_speculable(graph, vertex)))
        return;
    const Vertex *branch = graph_vertex(graph, graph->exits.items[exits - 1]);
    bool can_hide = vertex->kind == VERTEX_OPERATION || (jumps && vertex->item->exit == EXIT_JUMP);
    if (can_hide && can_take_guard(graph, vertex) && branch->guard != NO_ID &&
        graph->target->can_guard[!branch->is_inverted]) {
        vertex->guarding_branch = graph->exits.items[exits - 1];
        depend(graph, id,
               (Dependence){vertex->guarding_branch, jumps ? 1 : -graph->target->delay_slots - 3, 0, false});
        if (exits > 1)
            depend(graph, id, (Dependence){graph->exits.items[exits - 2], lead, 0, false});
    } else if (vertex->overlaps_previous) {
        depend(graph, id, (Dependence){graph->exits.items[exits - 1], 1, 0, false});
        if (exits > 1)
            depend(graph, id, (Dependence){graph->exits.items[exits - 2], lead, 0, false});
    } else {
        depend(graph, id, (Dependence){graph->exits.items[exits - 1], lead, 0, false});
    }
}

/* An iteration may begin before it is known to be real, but not do anything that would show. */
static void add_loop_control(Graph *graph, VertexId id)
{
    Vertex *vertex = graph_vertex(graph, id);
    const Vertex *exit = &ARRAY_LAST(graph->vertices);
    bool shows = vertex->kind == VERTEX_COMMIT
                     ? registers_have(&exit->item->live_after, vertex->destination) ||
                           vertex->destination == graph->function->backend->stack_pointer
                     : vertex != exit && !is_speculable(graph, vertex);
    /* An iteration that is dropped would leave its results unwritten. */
    shows |= vertex->kind == VERTEX_OPERATION && graph->target->machine->always_write_back_results;
    if (!shows || exit->operation == OPERATION_HWLOOP)
        return;
    if (exit->guard != NO_ID && can_take_guard(graph, vertex))
        vertex->guarding_branch = graph->vertices.count - 1;
    depend(graph, id,
           (Dependence){graph->vertices.count - 1,
                        vertex->guarding_branch == NO_ID ? 0 : -graph->target->delay_slots - 1, 1, false});
}

static void find_heights(Graph *graph)
{
    for (VertexId id = graph->vertices.count; id--;) {
        Vertex *vertex = graph_vertex(graph, id);
        vertex->needed_by =
            vertex->kind == VERTEX_EXIT ? id : MIN(vertex->needed_by, graph->vertices.count - 1);
        ARRAY_EACH (dependence, vertex->after) {
            Vertex *earlier = graph_vertex(graph, dependence->vertex);
            if (dependence->distance)
                continue;
            earlier->height = MAX(earlier->height, vertex->height + dependence->latency);
            earlier->needed_by = MIN(earlier->needed_by, vertex->needed_by);
        }
    }
}

void graph_add_dependences(Graph *graph)
{
    int32_t guarding = target_guard_delay(graph->target);
    uint32_t exits = 0;
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        const Vertex *vertex = graph_vertex(graph, id);
        if (vertex->is_dead || vertex->is_preset)
            continue;
        add_flows(graph, id, vertex, guarding);
        if (graph->is_loop) {
            add_loop_control(graph, id);
            continue;
        }
        add_control(graph, id, exits);
        if (vertex->kind == VERTEX_EXIT)
            exits++;
        else if (vertex->kind == VERTEX_COMMIT ||
                 (vertex->step && step_has_effects(graph->target->machine, vertex->step)))
            depend(graph, graph->exits.items[exits], (Dependence){id, 1, 0, false});
    }
    add_memory_dependences(graph);
    find_heights(graph);
}
