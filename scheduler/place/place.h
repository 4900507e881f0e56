/* The one routine that puts a task on the board: its moves on buses and sockets, and its operation on a unit.
 * List scheduling and modulo scheduling both call it. A function that fails leaves the board as it was. */
#ifndef SCHEDULER_PLACE_PLACE_H
#define SCHEDULER_PLACE_PLACE_H
#include "scheduler/place/board.h"

typedef struct {
    int32_t first, last; /* the cycles to try */
    int32_t limit;       /* in a loop: the last that later iterations allow */
    int32_t delay_cost;  /* of a cycle later than need be; a move costs 4, and a register access 4 more */
} Request;

/* The tasks that it depends on in its own iteration are placed. For an exit, this places only its jump. */
bool place_task(Board *board, TaskId id, Request request);
/* A way to place a task, which holds until the board changes. */
typedef struct {
    const Way *way; /* NULL for a select or commit */
    uint32_t variant;
    int32_t cycle;
    int32_t cost; /* of its moves, and of what it denies later tasks */
} Offer;

/* The two halves of place_task(), for a task that is no exit. The first leaves the board as it was. */
bool place_find_offer(Board *board, TaskId id, Request request, Offer *offer);
bool place_take_offer(Board *board, TaskId id, Offer offer);
/* The first cycle that the placed tasks leave for it. */
int32_t place_earliest(const Board *board, TaskId id);
/* Once an exit's jump and all that it waits for are placed: whether it comes late enough for them. If so,
 * frees the registers that it held. */
bool place_close_exit(Board *board, TaskId id);
/* The first cycle in which the code beyond the exit could begin, whatever its jump needs. */
int32_t place_exit_bound(const Board *board, TaskId id);
/* For a machine with only port guards: passes the value through a unit, so that it guards moves in that
 * cycle. */
bool place_guard_test(Board *board, ValueId value, bool is_inverted, int32_t cycle);

/* In place/operation.c, for place_task(). A function that fails may leave changes to be undone. */
/* A quick test that rules out most cycles in which the trigger would fail. */
bool operation_has_free_unit(const Board *board, const Task *task, int32_t cycle);
bool operation_place(Board *board, TaskId id, const Way *way, bool swaps, int32_t cycle);
/* Makes that cycle the first of the code beyond the exit, if nothing is in flight then. */
bool operation_mark_edge(Board *board, const Task *task, int32_t cycle);
/* In place/write.c, for place_task(): tasks that only write a register. */
bool place_commit(Board *board, TaskId id, Request request);
bool place_select_at(Board *board, TaskId id, int32_t cycle, uint32_t variant);
enum { SELECT_VARIANT_COUNT = 5 };
/* In place/choice.c: the moves of a task's choice, to its trigger or to another port that holds the outcome
 * from `cycle` to `last`. A function that fails may leave changes to be undone. */
bool choice_trigger(Board *board, TaskId id, const Way *way, int32_t cycle);
bool choice_operand(Board *board, const Task *select, LocationId port, int32_t cycle, int32_t last);
/* In place/carry.c. A function that fails may leave changes to be undone. */
/* The stay of the value that the register carries into an iteration, or 0. */
StayId carry_find_old(const Board *board, RegisterId holder);
/* Lets the moves that read `old` before that cycle take `value` of the previous iteration from its port. */
bool carry_bypass(Board *board, StayId old, ValueId value, int32_t before);
/* Once a task is placed: guards what would show before the previous iteration's jump has taken effect. */
bool carry_guard_early_work(Board *board, TaskId id);

/* Before a task's last use of a value: removes the copy that may have been made for it in vain. */
void place_reconsider_inputs(Board *board, const Task *task, int32_t cycle);
void place_consume_inputs(Board *board, const Task *task);
#endif
