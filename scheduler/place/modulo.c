/* Tries plans at an interval; when one fails because a recurrence began too early, it is tried again with a
 * later start. The search first climbs quickly to an interval that works, and then spends its effort on going
 * lower. */
#include "scheduler/place/modulo.h"

#include "scheduler/place/place.h"
#include "scheduler/place/plan.h"

enum { REPAIR_LIMIT = 3, TRY_LIMIT = 400 };

typedef struct {
    Arena *arena;
    const Graph *graph;
    Planner planner;
    float iterations, best_cycles;
    const Board *best;
    Plan best_plan;
    int64_t effort_left;
} Search;

/* Delays the placed tasks of later iterations that left the failed one no room. */
static bool repair(const Search *search, const Board *board, Plan *plan, TaskId failed)
{
    int32_t wanted = MAX(place_earliest(board, failed), plan->releases[failed]);
    wanted = MAX(wanted, plan_latest(&search->planner, board, failed) + 1);
    bool changed = false;
    ARRAY_EACH (follower, search->planner.followers[failed]) {
        int32_t release = wanted + follower->latency - (int32_t)follower->distance * board->interval;
        if (follower->distance && board->cycles[follower->task] != UNPLACED &&
            release > board->cycles[follower->task]) {
            plan->releases[follower->task] = release;
            changed = true;
        }
    }
    return changed && wanted <= place_earliest(board, failed) + board->interval;
}

/* A task comes no earlier than its users can take its result, so that values do not outlive the interval. */
static void release_in_time(const Search *search, Plan *plan, int32_t interval, int32_t slack)
{
    const Graph *graph = search->graph;
    for (TaskId id = graph->tasks.count; id--;) {
        int32_t due = FAR_FUTURE;
        ARRAY_EACH (follower, search->planner.followers[id])
            if (!follower->distance || !follower->is_flow)
                due = MIN(due, plan->releases[follower->task] - follower->latency +
                                   (int32_t)follower->distance * interval);
        if (due != FAR_FUTURE && graph_task(graph, id)->outputs.count)
            plan->releases[id] = MAX(plan->releases[id], due - slack);
    }
}

static uint32_t count_placed(const Board *board)
{
    uint32_t count = 0;
    for (TaskId id = 0; id < board->graph->tasks.count; id++)
        count += board->cycles[id] != UNPLACED;
    return count;
}

/* Plans that come further are varied, as those that succeed are in list scheduling. */
static bool try_interval(Search *search, int32_t interval, uint32_t tries)
{
    const Graph *graph = search->graph;
    Board *board = board_create(search->arena, graph, interval);
    Plan furthest = {0};
    int32_t *furthest_cycles = NULL;
    uint32_t most_placed = 0;
    TaskId furthest_failed = NO_ID;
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
        plan.releases[graph->tasks.count - 1] =
            MAX(plan.releases[graph->tasks.count - 1], graph->target->delay_slots + 1);
        modulo_find_earliest(graph, interval, plan.releases);
        if (index < 6 ? index % 2 == 0 : index % 6 == 0)
            release_in_time(search, &plan, interval, (int32_t)random_below(&search->planner.random, 3));
        TaskId failed = NO_ID;
        for (int repairs = 0; repairs <= REPAIR_LIMIT; repairs++) {
            board->effort = 0;
            failed = plan_follow(&search->planner, board, &plan);
            search->effort_left -= board->effort;
            if (failed == NO_ID || repairs == REPAIR_LIMIT || !repair(search, board, &plan, failed))
                break;
        }
        if (failed == NO_ID) {
            float cycles = search->iterations * (float)interval + (float)pipeline_overhead(board);
            if (cycles < search->best_cycles) {
                search->best = board;
                search->best_plan = plan;
                search->best_cycles = cycles;
            }
            return true;
        }
        if (count_placed(board) >= most_placed) {
            most_placed = count_placed(board);
            furthest = plan;
            furthest_failed = failed;
            furthest_cycles = ARENA_COPY(search->arena, board->cycles, graph->tasks.count);
            for (TaskId id = 0; id < graph->tasks.count; id++)
                furthest_cycles[id] = furthest_cycles[id] == UNPLACED
                                          ? MAX(place_earliest(board, id), plan.releases[id])
                                          : furthest_cycles[id];
        }
    }
    return false;
}

const Board *modulo_schedule(Arena *arena, const Graph *graph, Bounds bounds, float iterations, float to_beat,
                             int64_t effort)
{
    Search search = {.arena = arena,
                     .graph = graph,
                     .planner = planner_create(arena, graph),
                     .iterations = iterations,
                     .best_cycles = to_beat,
                     .effort_left = effort};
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
    return search.best;
}
