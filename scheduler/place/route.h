/* Getting a value to where it is needed: by bypass, from a register, as an immediate, or through copies.
 * A function that fails leaves the table as it was. */
#ifndef SCHEDULER_PLACE_ROUTE_H
#define SCHEDULER_PLACE_ROUTE_H
#include "scheduler/place/reservation_table.h"

/* How many cycles earlier than needed a copy is tried, and how many copies of a copy. */
enum { COPY_SPAN = 12, RELAY_SPAN = 3 };

typedef enum { FROM_PORTS = 1, FROM_REGISTERS = 2, FROM_ANYWHERE = 3 } Sources;
typedef struct {
    int32_t first, last;
} Window;

/* A move to the destination in exactly that cycle, and whatever must come before it. The caller claims the
 * destination. Returns 0 on failure. */
TransportId route_move(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                       GuardId guard);
/* The same with no copies on the way. */
TransportId route_direct(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                         GuardId guard);
/* Has the value in the input port from `cycle` to `last`. */
bool route_operand(ReservationTable *table, ValueId value, LocationId port, int32_t cycle, int32_t last);
/* A guard that shows the value in that cycle, on one of the buses. Returns NO_ID on failure. */
GuardId route_guard(ReservationTable *table, ValueId value, bool is_inverted, int32_t cycle, BusSet buses);
/* The first cycle in which a new range that is written in `cycle` needs its register. */
int32_t route_claim_start(const ReservationTable *table, ValueId id, int32_t cycle);
/* The fewest moves that take the value to the storage, or UNREACHABLE. */
uint32_t route_distance(const ReservationTable *table, ValueId id, StorageId storage);
/* The cycles, up to `limit`, in which one move can take the value to the storage; any storage with NO_ID. */
Window route_window(const ReservationTable *table, ValueId id, StorageId storage, int32_t limit,
                    Sources sources);
/* Has the value in the register from the cycle after `write` until `ready`, with at most `depth` copies on
 * the way. Returns 0 on failure. */
RangeId route_copy_at(ReservationTable *table, ValueId value, RegisterId holder, int32_t write, int32_t ready,
                      uint32_t depth);
#endif
