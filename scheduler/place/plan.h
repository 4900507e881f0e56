/* A plan says in which order tasks are placed and how eagerly. Following the same plan gives the same
 * schedule, so a search needs to keep only its best plan. */
#ifndef SCHEDULER_PLACE_PLAN_H
#define SCHEDULER_PLACE_PLAN_H
#include "scheduler/place/board.h"
#include "support/random.h"

typedef struct {
    IdArray order;       /* each task after those that it depends on */
    int32_t *releases;   /* by task: it comes no earlier */
    int32_t lookback;    /* how far before the last cycle in use an operation may go */
    int32_t delay_cost;  /* see Request */
    uint32_t risk_span;  /* a result whose users all come within so many tasks is not saved in advance */
    uint32_t choices;    /* how many of the next tasks compete for each turn */
    int32_t turn_cost;   /* of taking a task that is one place further down */
    bool defers_commits; /* until the users of the register's old value are placed */
} Plan;

typedef ARRAY(Dependence) DependenceArray;

typedef struct {
    const Graph *graph;
    Arena *arena;
    DependenceArray *followers; /* by task: the dependences on it, each naming the later task */
    uint32_t task_count;        /* that need placing */
    int32_t patience;           /* the cycles past the last in use after which waiting cannot help */
    IdArray recurrences;        /* of a loop: the tasks that end its tightest ones */
    Random random;
} Planner;

Planner planner_create(Arena *arena, const Graph *graph);
/* The first few indexes give the plans that usually do best; later ones are drawn at random. */
Plan plan_make(Planner *planner, uint32_t index);
/* In the order of the source, with no risk: what register allocation has made sure to fit. */
Plan plan_safest(Planner *planner);
/* A plan near one that gave those cycles. */
Plan plan_vary(Planner *planner, const Plan *plan, const int32_t *cycles);
/* The task comes earlier, with all that it needs. */
Plan plan_promote(Planner *planner, const Plan *plan, TaskId task);
Plan plan_copy(const Planner *planner, const Plan *plan);

/* Places every task on an empty board. Returns NO_ID, or the task that did not fit. In place/follow.c. */
TaskId plan_follow(const Planner *planner, Board *board, const Plan *plan);
/* In a loop: the last cycle that placed tasks of the next iterations leave for it. */
int32_t plan_latest(const Planner *planner, const Board *board, TaskId id);
#endif
