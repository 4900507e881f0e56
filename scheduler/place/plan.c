/* Orders of placement. Depth first keeps results near their users, which suits narrow machines and few
 * registers; by height starts long chains early, which suits wide ones. A window over the first gives all
 * that lies between. */
#include "scheduler/place/plan.h"

typedef enum { BASE_SOURCE, BASE_DEPTH_FIRST, BASE_CONDITION_FIRST, BASE_COUNT } Base;

typedef struct {
    Base base;
    uint32_t window;
    int32_t lookback, delay_cost;
    uint32_t risk_span, choices;
    int32_t turn_cost;
} Recipe;

static bool needs_placing(const Task *task)
{
    return !task->is_dead && !task->is_preset;
}

/* The cycles of the longest chain from the commit's old value back to it. */
static int32_t measure_recurrence(const Planner *planner, TaskId commit, int32_t *lengths)
{
    const Graph *graph = planner->graph;
    for (TaskId id = 0; id <= commit; id++) {
        lengths[id] = UNPLACED;
        ARRAY_EACH (dependence, graph_task(graph, id)->after)
            if (dependence->distance ? dependence->task == commit : lengths[dependence->task] >= 0)
                lengths[id] = MAX(lengths[id], (dependence->distance ? 0 : lengths[dependence->task]) +
                                                   dependence->latency);
    }
    return lengths[commit];
}

/* The longest first. Those far shorter than the longest have room to spare, and are left out. */
static IdArray find_recurrences(const Planner *planner)
{
    enum { SHORTEST = 3 };
    const Graph *graph = planner->graph;
    int32_t *lengths = ARENA_NEW(planner->arena, int32_t, graph->tasks.count),
            *scratch = ARENA_NEW(planner->arena, int32_t, graph->tasks.count);
    IdArray ends = {0};
    for (TaskId id = 0; graph->is_loop && id < graph->tasks.count; id++) {
        if (!needs_placing(graph_task(graph, id)) || graph_task(graph, id)->kind < TASK_COMMIT ||
            (lengths[id] = measure_recurrence(planner, id, scratch)) < SHORTEST)
            continue;
        ARRAY_PUSH(planner->arena, ends, id);
        for (TaskId *each = &ARRAY_LAST(ends); each > ends.items && lengths[each[-1]] < lengths[id]; each--) {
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
                       .followers = ARENA_NEW(arena, DependenceArray, graph->tasks.count),
                       .random = {graph->tasks.count}};
    planner.recurrences = find_recurrences(&planner);
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        const Task *task = graph_task(graph, id);
        if (!needs_placing(task))
            continue;
        planner.task_count++;
        ARRAY_EACH (dependence, task->after) {
            Dependence reversed = *dependence;
            reversed.task = id;
            ARRAY_PUSH(arena, planner.followers[dependence->task], reversed);
        }
        ARRAY_EACH (way, task->ways) {
            planner.patience = MAX(planner.patience, (*way)->tail_cycles);
            for (uint32_t output = 0; output < task->outputs.count; output++)
                planner.patience = MAX(planner.patience,
                                       (int32_t)(*way)->operands[task->inputs.count + output].latency_cycles);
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
static void rank_after_inputs(Ranking *ranking, TaskId id)
{
    const Task *task = graph_task(ranking->planner->graph, id);
    if (ranking->ranks[id] || !needs_placing(task))
        return;
    for (;;) {
        const Dependence *best = NULL;
        ARRAY_EACH (dependence, task->after)
            if (!dependence->distance && !ranking->ranks[dependence->task] &&
                (!best || (best->is_flow && (!dependence->is_flow || ranking->depths[dependence->task] >
                                                                         ranking->depths[best->task]))))
                best = dependence;
        if (!best)
            break;
        rank_after_inputs(ranking, best->task);
    }
    ranking->ranks[id] = ++ranking->count;
}

static void rank_condition(Ranking *ranking, const Task *exit)
{
    ARRAY_EACH (dependence, exit->after)
        if (dependence->is_flow && !dependence->distance)
            rank_after_inputs(ranking, dependence->task);
}

static int32_t *find_depths(const Planner *planner)
{
    int32_t *depths = ARENA_NEW(planner->arena, int32_t, planner->graph->tasks.count);
    for (TaskId id = 0; id < planner->graph->tasks.count; id++)
        ARRAY_EACH (dependence, graph_task(planner->graph, id)->after)
            if (!dependence->distance)
                depths[id] = MAX(depths[id], depths[dependence->task] + dependence->latency);
    return depths;
}

/* A task that nothing needs soon follows its producer, lest the value be kept for it. */
static TaskId *list_roots(const Planner *planner, uint32_t *count)
{
    const Graph *graph = planner->graph;
    TaskId *roots = ARENA_NEW(planner->arena, TaskId, 2 * (size_t)graph->tasks.count);
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        const Task *task = graph_task(graph, id);
        if (!task->outputs.count)
            roots[(*count)++] = id;
        ARRAY_EACH (follower, planner->followers[id]) {
            const Task *commit = graph_task(graph, follower->task);
            if (follower->is_flow && !follower->distance && commit->kind == TASK_COMMIT &&
                commit->previous_exit == NO_ID && commit->guard == NO_ID)
                roots[(*count)++] = follower->task;
        }
    }
    return roots;
}

static int32_t *rank_tasks(const Planner *planner, Base base)
{
    const Graph *graph = planner->graph;
    Ranking ranking = {planner, find_depths(planner), ARENA_NEW(planner->arena, int32_t, graph->tasks.count),
                       0};
    uint32_t count = 0, exits = 0;
    const TaskId *roots = list_roots(planner, &count);
    if (base != BASE_SOURCE)
        ARRAY_EACH (end, planner->recurrences)
            rank_after_inputs(&ranking, *end);
    if (graph->is_loop)
        rank_after_inputs(&ranking, graph->tasks.count - 1);
    for (uint32_t index = 0; base != BASE_SOURCE && index < count; index++) {
        if (base == BASE_CONDITION_FIRST)
            rank_condition(&ranking, graph_task(graph, graph->exits.items[exits]));
        rank_after_inputs(&ranking, roots[index]);
        exits += roots[index] == graph->exits.items[exits];
    }
    for (TaskId id = 0; id < graph->tasks.count; id++)
        rank_after_inputs(&ranking, id);
    return ranking.ranks;
}

/* Of the tasks that are ready and within `window` of the first by rank, the one with the highest priority. */
static IdArray sort_tasks(const Planner *planner, const int32_t *ranks, uint32_t window,
                          const int32_t *priorities)
{
    const Graph *graph = planner->graph;
    uint32_t *waits = ARENA_NEW(planner->arena, uint32_t, graph->tasks.count);
    IdArray ready = {ARENA_NEW(planner->arena, TaskId, planner->task_count), 0, 0};
    IdArray order = {ARENA_NEW(planner->arena, TaskId, planner->task_count), 0, 0};
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        ARRAY_EACH (dependence, graph_task(graph, id)->after)
            waits[id] += !dependence->distance;
        if (!waits[id] && needs_placing(graph_task(graph, id)))
            ready.items[ready.count++] = id;
    }
    while (ready.count) {
        TaskId *oldest = ready.items;
        ARRAY_EACH (id, ready)
            oldest = ranks[*id] < ranks[*oldest] ? id : oldest;
        TaskId *best = oldest;
        ARRAY_EACH (id, ready)
            if (window && ranks[*id] <= ranks[*oldest] + (int32_t)window &&
                (priorities[*id] > priorities[*best] ||
                 (priorities[*id] == priorities[*best] && ranks[*id] < ranks[*best])))
                best = id;
        TaskId chosen = order.items[order.count++] = *best;
        *best = ready.items[--ready.count];
        ARRAY_EACH (follower, planner->followers[chosen])
            if (!follower->distance && !--waits[follower->task])
                ready.items[ready.count++] = follower->task;
    }
    return order;
}

static Plan cook(Planner *planner, Recipe recipe, uint32_t noise)
{
    const Graph *graph = planner->graph;
    const int32_t *ranks = rank_tasks(planner, recipe.base);
    int32_t *priorities = ARENA_NEW(planner->arena, int32_t, graph->tasks.count);
    for (TaskId id = 0; id < graph->tasks.count; id++) {
        const Task *task = graph_task(graph, id);
        priorities[id] = 2 * task->height + (int32_t)random_below(&planner->random, noise + 1);
        /* What no later iteration may overtake is decided by the loop's branch. */
        if (graph->is_loop && ranks[id] <= ranks[graph->tasks.count - 1])
            priorities[id] += FAR_FUTURE;
        /* A commit is free to wait, but then its value needs a place to wait in. */
        if (task->kind == TASK_COMMIT && task->after.count && task->after.items[0].is_flow &&
            !task->after.items[0].distance)
            priorities[id] =
                MAX(priorities[id], 2 * graph_task(graph, task->after.items[0].task)->height - 5);
    }
    return (Plan){sort_tasks(planner, ranks, recipe.window, priorities),
                  ARENA_NEW(planner->arena, int32_t, graph->tasks.count),
                  recipe.lookback,
                  recipe.delay_cost,
                  recipe.risk_span,
                  recipe.choices,
                  recipe.turn_cost,
                  true};
}

Plan plan_safest(Planner *planner)
{
    return cook(planner, (Recipe){BASE_SOURCE, 0, 2, 8, 0, 1, 0}, 0);
}

Plan plan_make(Planner *planner, uint32_t index)
{
    static const Recipe recipes[] = {
        {BASE_DEPTH_FIRST, 8, 24, 10, 0, 5, 2}, {BASE_CONDITION_FIRST, 0, 16, 6, 1, 1, 0},
        {BASE_SOURCE, 0, 24, 8, 0, 6, 1},       {BASE_CONDITION_FIRST, 16, 24, 12, 2, 4, 2},
        {BASE_DEPTH_FIRST, 0, 6, 6, 0, 3, 3},   {BASE_SOURCE, 1000, 40, 10, 1, 4, 4}};
    if (index < COUNT_OF(recipes))
        return cook(planner, recipes[index], 0);
    static const uint32_t windows[] = {0, 0, 2, 4, 8, 16, 40, 1000}, risks[] = {0, 0, 0, 1, 1, 2, 4};
    static const int32_t lookbacks[] = {2, 4, 6, 10, 16, 40}, costs[] = {3, 4, 6, 8, 12, 24};
    Random *random = &planner->random;
    Recipe recipe = {(Base)random_below(random, BASE_COUNT), 0, 0, 0, 0, 1, 0};
    recipe.choices += 2 * random_below(random, 4);
    recipe.turn_cost = (int32_t)random_below(random, 5);
    recipe.window = windows[random_below(random, COUNT_OF(windows))];
    recipe.lookback = lookbacks[random_below(random, COUNT_OF(lookbacks))];
    recipe.delay_cost = costs[random_below(random, COUNT_OF(costs))];
    recipe.risk_span = risks[random_below(random, COUNT_OF(risks))];
    Plan plan = cook(planner, recipe, random_below(random, 10));
    plan.defers_commits = random_below(random, 4);
    return plan;
}

Plan plan_copy(const Planner *planner, const Plan *plan)
{
    Plan copy = *plan;
    copy.order.items = ARENA_COPY(planner->arena, plan->order.items, plan->order.count);
    copy.releases = ARENA_COPY(planner->arena, plan->releases, planner->graph->tasks.count);
    return copy;
}

/* The last cycle in which each task could have been without delaying one that follows it. */
static int32_t *find_due_cycles(const Planner *planner, const int32_t *cycles)
{
    const Graph *graph = planner->graph;
    int32_t *due = ARENA_COPY(planner->arena, cycles, graph->tasks.count);
    for (TaskId id = graph->tasks.count; id--;) {
        const Task *task = graph_task(graph, id);
        int32_t last = FAR_FUTURE;
        ARRAY_EACH (follower, planner->followers[id])
            if (!follower->distance)
                last = MIN(last, due[follower->task] - follower->latency);
        if (last != FAR_FUTURE && task->kind != TASK_EXIT && task->outputs.count)
            due[id] = MAX(last, cycles[id]);
    }
    return due;
}

Plan plan_promote(Planner *planner, const Plan *plan, TaskId task)
{
    const Graph *graph = planner->graph;
    Plan promoted = plan_copy(planner, plan);
    int32_t *ranks = ARENA_NEW(planner->arena, int32_t, graph->tasks.count);
    for (uint32_t position = 0; position < plan->order.count; position++)
        ranks[plan->order.items[position]] = 4 * (int32_t)position;
    ranks[task] -= 6 + (int32_t)random_below(&planner->random, (uint32_t)ranks[task] + 1);
    for (TaskId id = task + 1; id--;)
        ARRAY_EACH (dependence, graph_task(graph, id)->after)
            if (!dependence->distance)
                ranks[dependence->task] = MIN(ranks[dependence->task], ranks[id] - 1);
    promoted.order = sort_tasks(planner, ranks, 0, NULL);
    promoted.defers_commits &=
        graph_task(graph, task)->kind != TASK_COMMIT || random_below(&planner->random, 2);
    return promoted;
}

Plan plan_vary(Planner *planner, const Plan *plan, const int32_t *cycles)
{
    const Graph *graph = planner->graph;
    Random *random = &planner->random;
    Plan varied = plan_copy(planner, plan);
    int32_t *ranks = ARENA_NEW(planner->arena, int32_t, graph->tasks.count);
    uint32_t kind = random_below(random, 8);
    const int32_t *due = kind < 2 ? find_due_cycles(planner, cycles) : NULL;
    for (uint32_t position = 0; position < plan->order.count; position++) {
        TaskId id = plan->order.items[position];
        ranks[id] = due ? 4 * due[id] + (int32_t)random_below(random, 4) : 4 * (int32_t)position;
        if (due && graph_task(graph, id)->kind == TASK_EXIT && !graph->is_loop)
            ranks[id] -= 4 * graph->target->delay_slots;
    }
    for (uint32_t count = due ? 0 : 1 + random_below(random, 2 + plan->order.count / 12); count--;) {
        TaskId id = plan->order.items[random_below(random, plan->order.count)];
        int32_t shift = (int32_t)random_below(random, 81) - 40;
        if (kind == 2)
            varied.releases[id] = varied.releases[id] ? 0 : cycles[id] + 1;
        ranks[id] += kind == 2 ? 0 : shift;
        /* A task that moves forward takes its inputs along. */
        ARRAY_EACH (dependence, graph_task(graph, id)->after)
            if (shift < 0 && !dependence->distance)
                ranks[dependence->task] = MIN(ranks[dependence->task], ranks[id] - 1);
    }
    if (kind == 3)
        varied.delay_cost = 3 + (int32_t)random_below(random, 14);
    if (kind == 4)
        varied.lookback = 2 + (int32_t)random_below(random, 20);
    varied.order = sort_tasks(planner, ranks, 0, NULL);
    return varied;
}
