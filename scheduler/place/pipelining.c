/* Modulo scheduling (after Rau, 1994).
 *
 * The problem. Find one schedule for an iteration that can start again every `interval` cycles, the
 * initiation interval, while earlier iterations are still running. The least possible interval follows from
 * the busiest resource and from the longest recurrence (bounds.c).
 *
 * The method. The reservation table has only `interval` rows, and cycle c uses row c modulo that, so the
 * placement of place.c serves unchanged. A dependence at distance d gives its vertex d intervals of slack,
 * and sets a latest cycle for a vertex whose successor in the next iteration is already placed. When a vertex
 * misses that cycle, the plan is tried again with the successor later; when it finds no room, with the vertex
 * earlier in the order. Failure at one interval says little about the next, so the search first climbs
 * quickly to an interval that works, and then spends its effort on going lower: by more plans, and then by
 * annealing (annealing.c).
 *
 * The invariants: every dependence holds, at its distance; no live range is longer than the interval, so the
 * kernel needs no unrolling; and what would show after the loop waits for the previous iteration's branch, or
 * has its guard.
 *
 * An example: s += a[i], with a load of latency 3, one delay slot, and interval 2.
 *
 *   cycle   iteration 0        iteration 1        iteration 2
 *   0       load, p += 4
 *   1       p != end
 *   2       branch             load, p += 4
 *   3       s += x             p != end
 *   4                          branch             load, p += 4
 *
 * Cycles 2 and 3 are the kernel. Its load runs beside the branch that says whether its iteration is real, so
 * it takes that branch's guard. */
#include "scheduler/place/pipelining.h"

#include "scheduler/place/annealing.h"
#include "scheduler/place/place.h"
#include "scheduler/place/plan.h"
#include "scheduler/tuning.h"

enum { REPAIR_LIMIT = 3, TRY_LIMIT = 400 };

typedef struct {
    Arena *arena;
    const Graph *graph;
    Planner planner;
    float iterations, best_cycles;
    const Schedule *best;
    Plan best_plan;
    Draft draft; /* the shortest interval that has worked */
    int64_t effort_left;
} Search;

/* Delays the placed vertices of later iterations that left the failed one no room. */
static bool repair(const Search *search, const ReservationTable *table, Plan *plan, VertexId failed)
{
    int32_t wanted = MAX(place_earliest(table, failed), plan->releases[failed]);
    wanted = MAX(wanted, plan_latest(&search->planner, table, failed) + 1);
    bool changed = false;
    ARRAY_EACH (successor, search->planner.successors[failed]) {
        int32_t release = wanted + successor->latency - (int32_t)successor->distance * table->interval;
        if (successor->distance && table->cycles[successor->vertex] != UNPLACED &&
            release > table->cycles[successor->vertex]) {
            plan->releases[successor->vertex] = release;
            changed = true;
        }
    }
    return changed && wanted <= place_earliest(table, failed) + table->interval;
}

/* A vertex comes no earlier than its users can take its result, so that values do not outlive the interval.
 */
static void release_in_time(const Search *search, Plan *plan, int32_t interval, int32_t slack)
{
    const Graph *graph = search->graph;
    for (VertexId id = graph->vertices.count; id--;) {
        int32_t due = FAR_FUTURE;
        ARRAY_EACH (successor, search->planner.successors[id])
            if (!successor->distance || !successor->is_flow)
                due = MIN(due, plan->releases[successor->vertex] - successor->latency +
                                   (int32_t)successor->distance * interval);
        if (due != FAR_FUTURE && graph_vertex(graph, id)->outputs.count)
            plan->releases[id] = MAX(plan->releases[id], due - slack);
    }
}

static uint32_t count_placed(const ReservationTable *table)
{
    uint32_t count = 0;
    for (VertexId id = 0; id < table->graph->vertices.count; id++)
        count += table->cycles[id] != UNPLACED;
    return count;
}

/* Returns whether it is the best so far. */
static bool consider(Search *search, const ReservationTable *table)
{
    const Schedule *schedule = table_extract(search->arena, table);
    float cycles = search->iterations * (float)table->interval + (float)schedule_loop_overhead(schedule);
    if (cycles >= search->best_cycles)
        return false;
    search->best = schedule;
    search->best_cycles = cycles;
    return true;
}

/* Plans that come further are varied, as those that succeed are in list scheduling. */
static bool try_interval(Search *search, int32_t interval, uint32_t tries)
{
    const Graph *graph = search->graph;
    ReservationTable *table = table_create(search->arena, graph, interval);
    Plan furthest = {0};
    int32_t *furthest_cycles = NULL;
    uint32_t most_placed = 0;
    VertexId furthest_failed = NO_ID;
    for (uint32_t index = 0; index < tries && (search->effort_left > 0 || (!search->best && index < 2));
         index++) {
        Plan plan;
        if (!index && search->best)
            plan = plan_copy(&search->planner, &search->best_plan);
        else if (index % 3 == 2)
            plan = plan_promote(&search->planner, &furthest, furthest_failed);
        else if (index >= 6 && index % 3)
            plan = plan_vary(&search->planner, &furthest, furthest_cycles);
        else
            plan = plan_make(&search->planner, index);
        plan.releases[graph->vertices.count - 1] =
            MAX(plan.releases[graph->vertices.count - 1], graph->target->delay_slots + 1);
        modulo_find_earliest(graph, interval, plan.releases);
        if (index < 6 ? index % 2 == 0 : index % 6 == 0)
            release_in_time(search, &plan, interval, (int32_t)random_below(&search->planner.random, 3));
        VertexId failed = NO_ID;
        for (int repairs = 0; repairs <= REPAIR_LIMIT; repairs++) {
            table->effort = 0;
            failed = plan_follow(&search->planner, table, &plan);
            search->effort_left -= table->effort;
            if (failed == NO_ID || repairs == REPAIR_LIMIT || !repair(search, table, &plan, failed))
                break;
        }
        if (failed == NO_ID) {
            search->draft = draft_of_table(search->arena, table);
            if (consider(search, table))
                search->best_plan = plan;
            return true;
        }
        if (count_placed(table) >= most_placed) {
            most_placed = count_placed(table);
            furthest = plan;
            furthest_failed = failed;
            furthest_cycles = ARENA_COPY(search->arena, table->cycles, graph->vertices.count);
            for (VertexId id = 0; id < graph->vertices.count; id++)
                furthest_cycles[id] = furthest_cycles[id] == UNPLACED
                                          ? MAX(place_earliest(table, id), plan.releases[id])
                                          : furthest_cycles[id];
        }
    }
    return false;
}

static int32_t length_of(const Search *search)
{
    int32_t first = FAR_FUTURE, last = 0;
    for (VertexId id = 0; id < search->graph->vertices.count; id++)
        if (!graph_vertex(search->graph, id)->is_dead && !graph_vertex(search->graph, id)->is_preset) {
            first = MIN(first, search->draft.cycles[id]);
            last = MAX(last, search->draft.cycles[id]);
        }
    return last - first;
}

/* The step down is large while that is easy. */
static void anneal_further(Search *search, int32_t least, int64_t effort)
{
    enum { FIRST_STEP_DIVISOR = 8 };
    int32_t length = length_of(search) + ANNEALED_SLACK_CYCLES;
    int32_t step = (search->draft.interval - least) / FIRST_STEP_DIVISOR;
    AnnealingBudget budget = {.whole = effort, .left = effort};
    while (search->draft.interval > least && budget.left > 0) {
        int32_t interval = MAX(search->draft.interval - MAX(step, 1), least);
        /* A longer prologue would eat the gain. */
        float gain = search->best_cycles - search->iterations * (float)interval;
        int32_t limit =
            gain > 0 ? (int32_t)MIN((float)length, gain + (float)(interval + ANNEALED_SLACK_CYCLES)) : length;
        const ReservationTable *table = anneal(search->arena, search->graph, &search->draft, interval, limit,
                                               &budget, &search->planner.random);
        if (table)
            consider(search, table);
        step = table && budget.was_easy ? step : 1;
    }
}

const Schedule *modulo_schedule(Arena *arena, const Graph *graph, Bounds bounds, float iterations,
                                float to_beat, int64_t effort)
{
    Search search = {
        .arena = arena,
        .graph = graph,
        .planner = planner_create(arena, graph),
        .iterations = iterations,
        .best_cycles = to_beat,
        .effort_left = (int64_t)((float)effort * (may_anneal(graph->function) ? LOOP_PLACEMENT_EFFORT : 1))};
    int32_t least = MAX(bounds.by_resources, bounds.by_recurrence),
            most = (int32_t)(to_beat / iterations - 0.01F);
    int32_t interval = MIN(least + (most - least) / 3, most), works = most + 1;
    while (interval >= least && interval <= most && works > most) {
        if (try_interval(&search, interval, interval == most ? TRY_LIMIT : 3))
            works = interval;
        interval += MAX((most - interval + 1) / 2, 1);
    }
    for (int32_t step = MAX((works - least) / 3, 1);
         works > least && works <= most && search.effort_left > 0;) {
        if (try_interval(&search, works - step, step > 1 ? 4 : TRY_LIMIT))
            works -= step;
        else if (!(step /= 2))
            break;
        step = MIN(step, MAX(works - least, 1));
    }
    if (!may_anneal(graph->function) || least > most)
        return search.best;
    /* Any schedule will do for a start, even one that is no gain. */
    for (interval = most + 1; !search.draft.cycles && interval <= 2 * most; interval += (most + 3) / 4)
        try_interval(&search, interval, 2);
    if (search.draft.cycles)
        anneal_further(&search, least, (int64_t)((float)effort * LOOP_ANNEALING_EFFORT));
    return search.best;
}
