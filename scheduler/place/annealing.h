/* Shortens a schedule by local changes. */
#ifndef SCHEDULER_PLACE_ANNEALING_H
#define SCHEDULER_PLACE_ANNEALING_H
#include "scheduler/place/sketch.h"

/* Where the vertices are in a schedule that works. */
typedef struct {
    int32_t interval; /* 0 outside a loop */
    int32_t *cycles;  /* by vertex */
    Choice *choices;  /* by vertex */
} Draft;

/* For all attempts on one graph. Each takes some, so a caller may go on while any is left. */
typedef struct {
    int64_t whole, left;
    bool was_easy; /* the last attempt took little */
} AnnealingBudget;

bool may_anneal(const Function *function);
Draft draft_of_table(Arena *arena, const ReservationTable *table);
/* Starts from the draft, and looks for a schedule of a loop with that interval, or with 0 for one of a piece
 * in which some exits come a cycle earlier. The vertices lie within `length` cycles. Returns NULL; or a table
 * with every vertex, and then updates the draft. */
const ReservationTable *anneal(Arena *arena, const Graph *graph, Draft *draft, int32_t interval,
                               int32_t length, AnnealingBudget *budget, Random *random);

/* In place/annealing_steps.c. */
typedef struct Annealer Annealer;
Annealer *annealer_create(Sketch *sketch);
/* Draws a step, and keeps it or takes it back. Returns the effort that this took. */
int64_t annealer_step(Annealer *annealer);
#endif
