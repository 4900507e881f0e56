/* Orders of placement. Depth first keeps results near their users, which suits narrow machines and few
 * registers; by height starts long chains early, which suits wide ones. A window over the first gives all
 * that lies between. */
#include "scheduler/place/plan.h"

typedef enum { BASE_SOURCE, BASE_DEPTH_FIRST, BASE_CONDITION_FIRST, BASE_COUNT } Base;

typedef struct {
    Base base;
    uint32_t window;
    int32_t lookback, delay_cost;
    uint32_t bypass_span, choices;
    int32_t turn_cost;
} PlanSettings;

static bool needs_placing(const Vertex *vertex)
{
    return !vertex->is_dead && !vertex->is_preset;
}

/* The cycles of the longest chain from the commit's old value back to it. */
static int32_t measure_recurrence(const Planner *planner, VertexId commit, int32_t *lengths)
{
    const Graph *graph = planner->graph;
    for (VertexId id = 0; id <= commit; id++) {
        lengths[id] = UNPLACED;
        ARRAY_EACH (dependence, graph_vertex(graph, id)->after)
            if (dependence->distance ? dependence->vertex == commit : lengths[dependence->vertex] >= 0)
                lengths[id] = MAX(lengths[id], (dependence->distance ? 0 : lengths[dependence->vertex]) +
                                                   dependence->latency);
    }
    return lengths[commit];
}

/* The longest first. Those far shorter than the longest have room to spare, and are left out. */
static IdArray find_recurrences(const Planner *planner)
{
    enum { SHORTEST = 3 };
    const Graph *graph = planner->graph;
    int32_t *lengths = ARENA_NEW(planner->arena, int32_t, graph->vertices.count),
            *scratch = ARENA_NEW(planner->arena, int32_t, graph->vertices.count);
    IdArray ends = {0};
    for (VertexId id = 0; graph->is_loop && id < graph->vertices.count; id++) {
        if (!needs_placing(graph_vertex(graph, id)) || vertex_computes(graph_vertex(graph, id)) ||
            (lengths[id] = measure_recurrence(planner, id, scratch)) < SHORTEST)
            continue;
        ARRAY_PUSH(planner->arena, ends, id);
        for (VertexId *each = &ARRAY_LAST(ends); each > ends.items && lengths[each[-1]] < lengths[id];
             each--) {
            each[0] = each[-1];
            each[-1] = id;
        }
    }
    while (ends.count && 2 * lengths[ARRAY_LAST(ends)] < lengths[ends.items[0]])
        ends.count--;
    return ends;
}

Planner planner_create(Arena *arena, const Graph *graph)
{
    Planner planner = {.graph = graph,
                       .arena = arena,
                       .successors = ARENA_NEW(arena, DependenceArray, graph->vertices.count),
                       .random = {graph->vertices.count}};
    planner.recurrences = find_recurrences(&planner);
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        const Vertex *vertex = graph_vertex(graph, id);
        if (!needs_placing(vertex))
            continue;
        planner.vertex_count++;
        ARRAY_EACH (dependence, vertex->after) {
            Dependence reversed = *dependence;
            reversed.vertex = id;
            ARRAY_PUSH(arena, planner.successors[dependence->vertex], reversed);
        }
        ARRAY_EACH (alternative, vertex->alternatives) {
            planner.patience = MAX(planner.patience, (*alternative)->tail_cycles);
            for (uint32_t output = 0; output < vertex->outputs.count; output++)
                planner.patience =
                    MAX(planner.patience,
                        (int32_t)(*alternative)->operands[vertex->inputs.count + output].latency_cycles);
        }
    }
    planner.patience +=
        (graph->target->is_sparse ? 14 : 8) + (int32_t)graph->target->machine->guard_latency_cycles;
    return planner;
}

typedef struct {
    const Planner *planner;
    int32_t *depths, *ranks, count;
} Ranking;

/* The input with the longest history goes first, so that the short ones are still fresh when they
 * are used. */
static void rank_after_inputs(Ranking *ranking, VertexId id)
{
    const Vertex *vertex = graph_vertex(ranking->planner->graph, id);
    if (ranking->ranks[id] || !needs_placing(vertex))
        return;
    for (;;) {
        const Dependence *best = NULL;
        ARRAY_EACH (dependence, vertex->after)
            if (!dependence->distance && !ranking->ranks[dependence->vertex] &&
                (!best || (best->is_flow && (!dependence->is_flow || ranking->depths[dependence->vertex] >
                                                                         ranking->depths[best->vertex]))))
                best = dependence;
        if (!best)
            break;
        rank_after_inputs(ranking, best->vertex);
    }
    ranking->ranks[id] = ++ranking->count;
}

static void rank_condition(Ranking *ranking, const Vertex *exit)
{
    ARRAY_EACH (dependence, exit->after)
        if (dependence->is_flow && !dependence->distance)
            rank_after_inputs(ranking, dependence->vertex);
}

static int32_t *find_depths(const Planner *planner)
{
    int32_t *depths = ARENA_NEW(planner->arena, int32_t, planner->graph->vertices.count);
    for (VertexId id = 0; id < planner->graph->vertices.count; id++)
        ARRAY_EACH (dependence, graph_vertex(planner->graph, id)->after)
            if (!dependence->distance)
                depths[id] = MAX(depths[id], depths[dependence->vertex] + dependence->latency);
    return depths;
}

/* A vertex that nothing needs soon follows its producer, lest the value be kept for it. */
static VertexId *list_roots(const Planner *planner, uint32_t *count)
{
    const Graph *graph = planner->graph;
    VertexId *roots = ARENA_NEW(planner->arena, VertexId, 2 * (size_t)graph->vertices.count);
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        const Vertex *vertex = graph_vertex(graph, id);
        if (!vertex->outputs.count)
            roots[(*count)++] = id;
        ARRAY_EACH (successor, planner->successors[id]) {
            const Vertex *commit = graph_vertex(graph, successor->vertex);
            if (successor->is_flow && !successor->distance && commit->kind == VERTEX_COMMIT &&
                commit->previous_exit == NO_ID && commit->guard == NO_ID)
                roots[(*count)++] = successor->vertex;
        }
    }
    return roots;
}

static int32_t *rank_vertices(const Planner *planner, Base base)
{
    const Graph *graph = planner->graph;
    Ranking ranking = {planner, find_depths(planner),
                       ARENA_NEW(planner->arena, int32_t, graph->vertices.count), 0};
    uint32_t count = 0, exits = 0;
    const VertexId *roots = list_roots(planner, &count);
    if (base != BASE_SOURCE)
        ARRAY_EACH (end, planner->recurrences)
            rank_after_inputs(&ranking, *end);
    if (graph->is_loop)
        rank_after_inputs(&ranking, graph->vertices.count - 1);
    for (uint32_t index = 0; base != BASE_SOURCE && index < count; index++) {
        if (base == BASE_CONDITION_FIRST)
            rank_condition(&ranking, graph_vertex(graph, graph->exits.items[exits]));
        rank_after_inputs(&ranking, roots[index]);
        exits += roots[index] == graph->exits.items[exits];
    }
    for (VertexId id = 0; id < graph->vertices.count; id++)
        rank_after_inputs(&ranking, id);
    return ranking.ranks;
}

/* Of the vertices that are ready and within `window` of the first by rank, the one with the highest priority.
 */
static IdArray sort_vertices(const Planner *planner, const int32_t *ranks, uint32_t window,
                             const int32_t *priorities)
{
    const Graph *graph = planner->graph;
    uint32_t *waits = ARENA_NEW(planner->arena, uint32_t, graph->vertices.count);
    IdArray ready = {ARENA_NEW(planner->arena, VertexId, planner->vertex_count), 0, 0};
    IdArray order = {ARENA_NEW(planner->arena, VertexId, planner->vertex_count), 0, 0};
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        ARRAY_EACH (dependence, graph_vertex(graph, id)->after)
            waits[id] += !dependence->distance;
        if (!waits[id] && needs_placing(graph_vertex(graph, id)))
            ready.items[ready.count++] = id;
    }
    while (ready.count) {
        VertexId *oldest = ready.items;
        ARRAY_EACH (id, ready)
            oldest = ranks[*id] < ranks[*oldest] ? id : oldest;
        VertexId *best = oldest;
        ARRAY_EACH (id, ready)
            if (window && ranks[*id] <= ranks[*oldest] + (int32_t)window &&
                (priorities[*id] > priorities[*best] ||
                 (priorities[*id] == priorities[*best] && ranks[*id] < ranks[*best])))
                best = id;
        VertexId chosen = order.items[order.count++] = *best;
        *best = ready.items[--ready.count];
        ARRAY_EACH (successor, planner->successors[chosen])
            if (!successor->distance && !--waits[successor->vertex])
                ready.items[ready.count++] = successor->vertex;
    }
    return order;
}

static Plan make_plan(Planner *planner, PlanSettings settings, uint32_t noise)
{
    const Graph *graph = planner->graph;
    const int32_t *ranks = rank_vertices(planner, settings.base);
    int32_t *priorities = ARENA_NEW(planner->arena, int32_t, graph->vertices.count);
    for (VertexId id = 0; id < graph->vertices.count; id++) {
        const Vertex *vertex = graph_vertex(graph, id);
        priorities[id] = 2 * vertex->height + (int32_t)random_below(&planner->random, noise + 1);
        /* What no later iteration may overtake is decided by the loop's branch. */
        if (graph->is_loop && ranks[id] <= ranks[graph->vertices.count - 1])
            priorities[id] += FAR_FUTURE;
        /* A commit is free to wait, but then its value needs a place to wait in. */
        if (vertex->kind == VERTEX_COMMIT && vertex->after.count && vertex->after.items[0].is_flow &&
            !vertex->after.items[0].distance)
            priorities[id] =
                MAX(priorities[id], 2 * graph_vertex(graph, vertex->after.items[0].vertex)->height - 5);
    }
    return (Plan){sort_vertices(planner, ranks, settings.window, priorities),
                  ARENA_NEW(planner->arena, int32_t, graph->vertices.count),
                  settings.lookback,
                  settings.delay_cost,
                  settings.bypass_span,
                  settings.choices,
                  settings.turn_cost,
                  true};
}

Plan plan_safest(Planner *planner)
{
    return make_plan(planner,
                     (PlanSettings){.base = BASE_SOURCE, .lookback = 2, .delay_cost = 8, .choices = 1}, 0);
}

Plan plan_make(Planner *planner, uint32_t index)
{
    /* Chosen on the programs of bench/, so that each is the best of these for some regions. */
    static const PlanSettings usual_settings[] = {
        {.base = BASE_DEPTH_FIRST,
         .window = 8,
         .lookback = 24,
         .delay_cost = 10,
         .bypass_span = 0,
         .choices = 5,
         .turn_cost = 2},
        {.base = BASE_CONDITION_FIRST,
         .window = 0,
         .lookback = 16,
         .delay_cost = 6,
         .bypass_span = 1,
         .choices = 1,
         .turn_cost = 0},
        {.base = BASE_SOURCE,
         .window = 0,
         .lookback = 24,
         .delay_cost = 8,
         .bypass_span = 0,
         .choices = 6,
         .turn_cost = 1},
        {.base = BASE_CONDITION_FIRST,
         .window = 16,
         .lookback = 24,
         .delay_cost = 12,
         .bypass_span = 2,
         .choices = 4,
         .turn_cost = 2},
        {.base = BASE_DEPTH_FIRST,
         .window = 0,
         .lookback = 6,
         .delay_cost = 6,
         .bypass_span = 0,
         .choices = 3,
         .turn_cost = 3},
        {.base = BASE_SOURCE,
         .window = 1000,
         .lookback = 40,
         .delay_cost = 10,
         .bypass_span = 1,
         .choices = 4,
         .turn_cost = 4},
    };
    if (index < COUNT_OF(usual_settings))
        return make_plan(planner, usual_settings[index], 0);
    static const uint32_t windows[] = {0, 0, 2, 4, 8, 16, 40, 1000}, bypass_spans[] = {0, 0, 0, 1, 1, 2, 4};
    static const int32_t lookbacks[] = {2, 4, 6, 10, 16, 40}, costs[] = {3, 4, 6, 8, 12, 24};
    Random *random = &planner->random;
    PlanSettings settings = {.base = (Base)random_below(random, BASE_COUNT), .choices = 1};
    settings.choices += 2 * random_below(random, 4);
    settings.turn_cost = (int32_t)random_below(random, 5);
    settings.window = windows[random_below(random, COUNT_OF(windows))];
    settings.lookback = lookbacks[random_below(random, COUNT_OF(lookbacks))];
    settings.delay_cost = costs[random_below(random, COUNT_OF(costs))];
    settings.bypass_span = bypass_spans[random_below(random, COUNT_OF(bypass_spans))];
    Plan plan = make_plan(planner, settings, random_below(random, 10));
    plan.defers_commits = random_below(random, 4);
    return plan;
}

Plan plan_copy(const Planner *planner, const Plan *plan)
{
    Plan copy = *plan;
    copy.order.items = ARENA_COPY(planner->arena, plan->order.items, plan->order.count);
    copy.releases = ARENA_COPY(planner->arena, plan->releases, planner->graph->vertices.count);
    return copy;
}

/* The last cycle in which each vertex could have been without delaying one that follows it. */
static int32_t *find_due_cycles(const Planner *planner, const int32_t *cycles)
{
    const Graph *graph = planner->graph;
    int32_t *due = ARENA_COPY(planner->arena, cycles, graph->vertices.count);
    for (VertexId id = graph->vertices.count; id--;) {
        const Vertex *vertex = graph_vertex(graph, id);
        int32_t last = FAR_FUTURE;
        ARRAY_EACH (successor, planner->successors[id])
            if (!successor->distance)
                last = MIN(last, due[successor->vertex] - successor->latency);
        if (last != FAR_FUTURE && vertex->kind != VERTEX_EXIT && vertex->outputs.count)
            due[id] = MAX(last, cycles[id]);
    }
    return due;
}

Plan plan_promote(Planner *planner, const Plan *plan, VertexId vertex)
{
    const Graph *graph = planner->graph;
    Plan promoted = plan_copy(planner, plan);
    int32_t *ranks = ARENA_NEW(planner->arena, int32_t, graph->vertices.count);
    for (uint32_t position = 0; position < plan->order.count; position++)
        ranks[plan->order.items[position]] = 4 * (int32_t)position;
    ranks[vertex] -= 6 + (int32_t)random_below(&planner->random, (uint32_t)ranks[vertex] + 1);
    for (VertexId id = vertex + 1; id--;)
        ARRAY_EACH (dependence, graph_vertex(graph, id)->after)
            if (!dependence->distance)
                ranks[dependence->vertex] = MIN(ranks[dependence->vertex], ranks[id] - 1);
    promoted.order = sort_vertices(planner, ranks, 0, NULL);
    promoted.defers_commits &=
        graph_vertex(graph, vertex)->kind != VERTEX_COMMIT || random_below(&planner->random, 2);
    return promoted;
}

typedef enum { VARY_BY_DUE_CYCLES, VARY_RELEASES, VARY_DELAY_COST, VARY_LOOKBACK, VARY_ORDER } Variation;

Plan plan_vary(Planner *planner, const Plan *plan, const int32_t *cycles)
{
    static const Variation variations[] = {VARY_BY_DUE_CYCLES, VARY_BY_DUE_CYCLES, VARY_RELEASES,
                                           VARY_DELAY_COST,    VARY_LOOKBACK,      VARY_ORDER,
                                           VARY_ORDER,         VARY_ORDER};
    const Graph *graph = planner->graph;
    Random *random = &planner->random;
    Plan varied = plan_copy(planner, plan);
    int32_t *ranks = ARENA_NEW(planner->arena, int32_t, graph->vertices.count);
    Variation kind = variations[random_below(random, COUNT_OF(variations))];
    const int32_t *due = kind == VARY_BY_DUE_CYCLES ? find_due_cycles(planner, cycles) : NULL;
    for (uint32_t position = 0; position < plan->order.count; position++) {
        VertexId id = plan->order.items[position];
        ranks[id] = due ? 4 * due[id] + (int32_t)random_below(random, 4) : 4 * (int32_t)position;
        if (due && graph_vertex(graph, id)->kind == VERTEX_EXIT && !graph->is_loop)
            ranks[id] -= 4 * graph->target->delay_slots;
    }
    for (uint32_t count = due ? 0 : 1 + random_below(random, 2 + plan->order.count / 12); count--;) {
        VertexId id = plan->order.items[random_below(random, plan->order.count)];
        int32_t shift = (int32_t)random_below(random, 81) - 40;
        if (kind == VARY_RELEASES)
            varied.releases[id] = varied.releases[id] ? 0 : cycles[id] + 1;
        ranks[id] += kind == VARY_RELEASES ? 0 : shift;
        /* A vertex that moves forward takes its inputs along. */
        ARRAY_EACH (dependence, graph_vertex(graph, id)->after)
            if (shift < 0 && !dependence->distance)
                ranks[dependence->vertex] = MIN(ranks[dependence->vertex], ranks[id] - 1);
    }
    if (kind == VARY_DELAY_COST)
        varied.delay_cost = 3 + (int32_t)random_below(random, 14);
    if (kind == VARY_LOOKBACK)
        varied.lookback = 2 + (int32_t)random_below(random, 20);
    varied.order = sort_vertices(planner, ranks, 0, NULL);
    return varied;
}
