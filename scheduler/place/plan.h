/* A plan says in which order vertices are placed and how eagerly. Following the same plan gives the same
 * schedule, so a search needs to keep only its best plan. */
#ifndef SCHEDULER_PLACE_PLAN_H
#define SCHEDULER_PLACE_PLAN_H
#include "scheduler/place/reservation_table.h"
#include "support/random.h"

typedef struct {
    IdArray order;        /* each vertex after those that it depends on */
    int32_t *releases;    /* by vertex: it comes no earlier */
    int32_t lookback;     /* how far before the last cycle in use an operation may go */
    int32_t delay_cost;   /* see Request */
    uint32_t bypass_span; /* a result whose users all come within so many vertices is not saved in advance */
    uint32_t choices;     /* how many of the next vertices compete for each turn */
    int32_t turn_cost;    /* of taking a vertex that is one place further down */
    bool defers_commits;  /* until the users of the register's old value are placed */
} Plan;

typedef ARRAY(Dependence) DependenceArray;

typedef struct {
    const Graph *graph;
    Arena *arena;
    DependenceArray *successors; /* by vertex: the dependences on it, each naming the later vertex */
    uint32_t vertex_count;       /* that need placing */
    int32_t patience;            /* the cycles past the last in use after which waiting cannot help */
    IdArray recurrences;         /* of a loop: the vertices that end its tightest ones */
    Random random;
} Planner;

Planner planner_create(Arena *arena, const Graph *graph);
/* The first few indexes give the plans that usually do best; later ones are drawn at random. */
Plan plan_make(Planner *planner, uint32_t index);
/* In the order of the source, with every result saved: what register allocation has made sure to fit. */
Plan plan_safest(Planner *planner);
/* A plan near one that gave those cycles. */
Plan plan_vary(Planner *planner, const Plan *plan, const int32_t *cycles);
/* The vertex comes earlier, with all that it needs. */
Plan plan_promote(Planner *planner, const Plan *plan, VertexId vertex);
Plan plan_copy(const Planner *planner, const Plan *plan);

/* Places every vertex on an empty table. Returns NO_ID, or the vertex that did not fit. In place/follow.c. */
VertexId plan_follow(const Planner *planner, ReservationTable *table, const Plan *plan);
/* In a loop: the last cycle that placed vertices of the next iterations leave for it. */
int32_t plan_latest(const Planner *planner, const ReservationTable *table, VertexId id);
#endif
