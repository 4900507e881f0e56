#include "scheduler/place/list.h"

#include "scheduler/place/plan.h"

static float expected_cycles(const Board *board)
{
    const Graph *graph = board->graph;
    float cycles = 0;
    if (graph->function->wants_small_code)
        return (float)board->cycles[ARRAY_LAST(graph->exits)];
    ARRAY_EACH (exit, graph->exits)
        cycles += (graph_task(graph, *exit)->probability + 0.001F) * (float)board->cycles[*exit];
    return cycles;
}

/* No plan can beat the longest chain. */
static bool is_optimal(const Board *board)
{
    const Graph *graph = board->graph;
    int32_t longest = ARRAY_LAST(graph->tasks).item->exit == EXIT_FALL ? 0 : board->target->delay_slots + 1;
    ARRAY_EACH (task, graph->tasks)
        longest = MAX(longest, task->is_dead ? 0 : task->height);
    return graph->exits.count == 1 && board->cycles[ARRAY_LAST(graph->exits)] <= longest;
}

const Board *list_schedule(Arena *arena, const Graph *graph, int64_t effort)
{
    const float cost_weight = 0.004F; /* fewer moves decide between equal lengths, and lead the search on */
    Board *board = board_create(arena, graph, 0);
    Planner planner = planner_create(arena, graph);
    Plan best = {0};
    const int32_t *best_cycles = NULL;
    float best_score = 0;
    bool holds_best = false;
    uint32_t tries = planner.task_count * planner.task_count / 2 + 1;
    for (uint32_t index = 0; !best_cycles || (index < tries && board->effort < effort); index++) {
        bool explores = !best_cycles || index < 6 || board->effort < effort / 4;
        bool is_last_resort = !best_cycles && index == (board->effort < effort ? 4 : MAX(index, 1));
        Plan plan = is_last_resort
                        ? plan_safest(&planner)
                        : (explores ? plan_make(&planner, index) : plan_vary(&planner, &best, best_cycles));
        holds_best = false;
        if (plan_follow(&planner, board, &plan) != NO_ID) {
            if (is_last_resort)
                return NULL;
            continue;
        }
        float score = expected_cycles(board) + cost_weight * (float)board->cost;
        if (best_cycles && score > best_score)
            continue;
        best = plan;
        best_score = score;
        best_cycles = ARENA_COPY(arena, board->cycles, graph->tasks.count);
        holds_best = true;
        if (is_optimal(board))
            break;
    }
    if (!holds_best)
        plan_follow(&planner, board, &best);
    return board;
}
