/* List scheduling as a search: a few usual plans, then random ones, then variations of the best so far, until
 * the effort is spent. The best has the fewest cycles, weighted by the chance of each exit. In a hot piece,
 * annealing then takes out further cycles (annealing.c). */
#include "scheduler/place/list_scheduling.h"

#include "scheduler/place/annealing.h"
#include "scheduler/place/plan.h"
#include "scheduler/tuning.h"

static float expected_cycles(const ReservationTable *table)
{
    const Graph *graph = table->graph;
    float cycles = 0;
    if (graph->function->wants_small_code)
        return (float)table->cycles[ARRAY_LAST(graph->exits)];
    ARRAY_EACH (exit, graph->exits)
        cycles += (graph_vertex(graph, *exit)->probability + 0.001F) * (float)table->cycles[*exit];
    return cycles;
}

/* No plan can beat the longest chain. */
static bool is_optimal(const ReservationTable *table)
{
    const Graph *graph = table->graph;
    int32_t longest =
        ARRAY_LAST(graph->vertices).item->exit == EXIT_FALL ? 0 : table->target->delay_slots + 1;
    ARRAY_EACH (vertex, graph->vertices)
        longest = MAX(longest, vertex->is_dead ? 0 : vertex->height);
    return graph->exits.count == 1 && table->cycles[ARRAY_LAST(graph->exits)] <= longest;
}

static const ReservationTable *anneal_further(Arena *arena, const ReservationTable *table, int64_t effort,
                                              Random *random)
{
    const Graph *graph = table->graph;
    Draft draft = draft_of_table(arena, table);
    for (AnnealingBudget budget = {.whole = effort, .left = effort}; budget.left > 0;) {
        const ReservationTable *shorter =
            anneal(arena, graph, &draft, 0, draft.cycles[ARRAY_LAST(graph->exits)], &budget, random);
        table = shorter ? shorter : table;
    }
    return table;
}

const Schedule *list_schedule(Arena *arena, const Graph *graph, int64_t effort)
{
    const float cost_weight = 0.004F; /* fewer moves decide between equal lengths, and lead the search on */
    ReservationTable *table = table_create(arena, graph, 0);
    Planner planner = planner_create(arena, graph);
    Plan best = {0};
    const int32_t *best_cycles = NULL;
    float best_score = 0;
    bool holds_best = false;
    bool anneals = may_anneal(graph->function) && planner.vertex_count >= LEAST_ANNEALED_VERTICES &&
                   effort >= (int64_t)LEAST_ANNEALED_EFFORT * planner.vertex_count;
    int64_t annealing_effort = (int64_t)((float)effort * PIECE_ANNEALING_EFFORT);
    effort = anneals ? (int64_t)((float)effort * PIECE_PLACEMENT_EFFORT) : effort;
    uint32_t tries = planner.vertex_count * planner.vertex_count / 2 + 1;
    for (uint32_t index = 0; !best_cycles || (index < tries && table->effort < effort); index++) {
        bool explores = !best_cycles || index < 6 || table->effort < effort / 4;
        bool is_last_resort = !best_cycles && index == (table->effort < effort ? 4 : MAX(index, 1));
        Plan plan = is_last_resort
                        ? plan_safest(&planner)
                        : (explores ? plan_make(&planner, index) : plan_vary(&planner, &best, best_cycles));
        holds_best = false;
        if (plan_follow(&planner, table, &plan) != NO_ID) {
            if (is_last_resort)
                return NULL;
            continue;
        }
        float score = expected_cycles(table) + cost_weight * (float)table->cost;
        if (best_cycles && score > best_score)
            continue;
        best = plan;
        best_score = score;
        best_cycles = ARENA_COPY(arena, table->cycles, graph->vertices.count);
        holds_best = true;
        if (is_optimal(table))
            break;
    }
    if (!holds_best)
        plan_follow(&planner, table, &best);
    return table_extract(arena, anneals && !is_optimal(table)
                                    ? anneal_further(arena, table, annealing_effort, &planner.random)
                                    : table);
}
