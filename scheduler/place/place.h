/* The one routine that puts a vertex on the table: its moves on buses and sockets, and its operation on a
 * unit. List scheduling and modulo scheduling both call it. A function that fails leaves the table as it was.
 */
#ifndef SCHEDULER_PLACE_PLACE_H
#define SCHEDULER_PLACE_PLACE_H
#include "scheduler/place/reservation_table.h"

typedef struct {
    int32_t first, last; /* the cycles to try */
    int32_t limit;       /* in a loop: the last that later iterations allow */
    int32_t delay_cost; /* of a cycle later than need be; a move costs 4, and a register access 4 or 8 more */
} Request;

/* The vertices that it depends on in its own iteration are placed. For an exit, this places only its jump. */
bool place_vertex(ReservationTable *table, VertexId id, Request request);
/* A way to place a vertex, which holds until the table changes. */
typedef struct {
    const Alternative *alternative; /* NULL for a select or commit */
    uint32_t variant;
    int32_t cycle;
    int32_t cost; /* of its moves, and of what it denies later vertices */
} Placement;

/* The two halves of place_vertex(), for a vertex that is no exit. The first leaves the table as it was. */
bool place_find_placement(ReservationTable *table, VertexId id, Request request, Placement *placement);
bool place_take_placement(ReservationTable *table, VertexId id, Placement placement);
/* The first cycle that the placed vertices leave for it. */
int32_t place_earliest(const ReservationTable *table, VertexId id);
/* Once an exit's jump and all that it waits for are placed: whether it comes late enough for them. If so,
 * frees the registers that it held. */
bool place_close_exit(ReservationTable *table, VertexId id);
/* The first cycle in which the code beyond the exit could begin, whatever its jump needs. */
int32_t place_exit_bound(const ReservationTable *table, VertexId id);
/* For a machine with only port guards: passes the value through a unit, so that it guards moves in that
 * cycle. */
bool place_guard_test(ReservationTable *table, ValueId value, bool is_inverted, int32_t cycle);

/* In place/operation.c, for place_vertex(). A function that fails may leave changes to be undone. */
/* A quick test that rules out most cycles in which the trigger would fail. */
bool operation_has_free_unit(const ReservationTable *table, const Vertex *vertex, int32_t cycle);
bool operation_place(ReservationTable *table, VertexId id, const Alternative *alternative, bool swaps,
                     int32_t cycle);
/* Makes that cycle the first of the code beyond the exit, if nothing is in flight then. */
bool operation_mark_edge(ReservationTable *table, const Vertex *vertex, int32_t cycle);
/* In place/commit.c, for place_vertex(): vertices that only write a register. */
bool place_commit(ReservationTable *table, VertexId id, Request request);
bool place_select_at(ReservationTable *table, VertexId id, int32_t cycle, uint32_t variant);
enum { SELECT_VARIANT_COUNT = 5 };
/* In place/port_selects.c: the moves of a vertex's port select, to its trigger or to another port that holds
 * the outcome from `cycle` to `last`. A function that fails may leave changes to be undone. */
bool port_select_trigger(ReservationTable *table, VertexId id, const Alternative *alternative, int32_t cycle);
bool port_select_operand(ReservationTable *table, const Vertex *select, LocationId port, int32_t cycle,
                         int32_t last);
/* In place/loop_carried.c. A function that fails may leave changes to be undone. */
/* The range of the value that the register carries into an iteration, or 0. */
RangeId carry_find_old(const ReservationTable *table, RegisterId holder);
/* Lets the moves that read `old` before that cycle take `value` of the previous iteration from its port. */
bool carry_bypass(ReservationTable *table, RangeId old, ValueId value, int32_t before);
/* Lets that move read the port's range of the previous iteration. */
bool carry_bypass_from(ReservationTable *table, TransportId id, RangeId source);
/* Once a vertex is placed: guards what would show before the previous iteration's jump has taken effect. */
bool carry_guard_early_work(ReservationTable *table, VertexId id);

/* Before a vertex's last use of a value: removes the copy that may have been made for it in vain. */
void place_reconsider_inputs(ReservationTable *table, const Vertex *vertex, int32_t cycle);
void place_consume_inputs(ReservationTable *table, const Vertex *vertex);
#endif
