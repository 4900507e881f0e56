/* Fitting a given set of moves into one instruction. */
#ifndef SCHEDULER_OVERLAP_BUSES_H
#define SCHEDULER_OVERLAP_BUSES_H
#include "scheduler/emit/layout.h"

/* Gives each move a bus, and may reorder them, so that buses, sockets and the template suffice. A move whose
 * `bus` is set was legal on that one, which tells how wide a bus it needs. Returns false, with the buses in
 * any state, if there is none. */
bool assign_buses(const Target *target, ScheduledMoveArray moves);
#endif
