/* A branch on EXEC is decided for the whole wave. A single lane that is idle takes the way for an empty EXEC,
 * and so skips code that its wave runs if another lane is live. This finds what that code can change for it.
 */
#ifndef GUEST_GCN_SKIPS_H
#define GUEST_GCN_SKIPS_H
#include "guest/gcn/lifter.h"

/* Builds, where an idle lane goes to `target` instead of `skipped`, what the wave may do before it arrives
 * there too: the registers that it writes become foreign. Refuses the single lane if more than that can
 * happen. Both are blocks of the routine. */
void gcn_lift_skip(Lifter *lifter, uint32_t routine, uint32_t skipped, uint32_t target);
/* Whether the bitwise instruction being lifted clears the bit of every idle lane in its result. */
bool gcn_clears_idle_lanes(const Lifter *lifter);
#endif
