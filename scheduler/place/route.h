/* Getting a value to where it is needed: by bypass, from a register, as an immediate, or through copies.
 * A function that fails leaves the board as it was. */
#ifndef SCHEDULER_PLACE_ROUTE_H
#define SCHEDULER_PLACE_ROUTE_H
#include "scheduler/place/board.h"

/* A move to the destination in exactly that cycle, and whatever must come before it. The caller claims the
 * destination. Returns 0 on failure. */
TransportId route_move(Board *board, ValueId value, LocationId destination, int32_t cycle, GuardId guard);
/* The same with no copies on the way. */
TransportId route_direct(Board *board, ValueId value, LocationId destination, int32_t cycle, GuardId guard);
/* Has the value in the input port from `cycle` to `last`. */
bool route_operand(Board *board, ValueId value, LocationId port, int32_t cycle, int32_t last);
/* A guard that shows the value in that cycle, on one of the buses. Returns NO_ID on failure. */
GuardId route_guard(Board *board, ValueId value, bool is_inverted, int32_t cycle, BusSet buses);
/* Makes a register the value's keeper, other than the one that is now. */
bool route_save(Board *board, ValueId value);
/* The first cycle in which a new stay that is written in `cycle` needs its register. */
int32_t route_claim_start(const Board *board, ValueId id, int32_t cycle);
/* The fewest moves that take the value to the station, or UNREACHABLE. */
uint32_t route_distance(const Board *board, ValueId id, StationId station);
/* The value's commit if the value may go to its register now; else NULL. */
const Task *route_home(const Board *board, ValueId value);
/* A register of the file in which a keeper can begin in that cycle, or NO_ID. */
RegisterId route_keeper_register(const Board *board, FileId file, int32_t cycle);
/* Sets the files that hold words in the order in which they suit the value. Returns their number. */
uint32_t route_rank_files(const Board *board, ValueId value, FileId *files);
#endif
