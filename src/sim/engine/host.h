/* The operations that have no steps of their own: rare arithmetic, unusual memory accesses, input and output,
 * timers, and those of OSAL modules. Both engines call them here. */
#ifndef SIM_ENGINE_HOST_H
#define SIM_ENGINE_HOST_H
#include "sim/engine/engine.h"

/* Gets ready for every operation that the program triggers. */
bool host_open(Simulator *simulator, Diagnostics *diagnostics);
/* Accepts a simulator whose host is not, or only partly, open. */
void host_close(Simulator *simulator);

/* Turns the simulator's `arguments` into its `results`. `cycles_left` is how far the trigger is from the
 * deadline. Returns false after a fault. */
bool host_execute(Simulator *simulator, SiteId site, int64_t cycles_left);
/* Makes the stores that the site's unit has queued in this cycle. */
void host_commit(Simulator *simulator, SiteId site);
/* Why `host_execute` returned false. */
const char *host_fault(const Simulator *simulator);
/* NULL for a legal access; else why it is not. */
const char *host_check_access(Simulator *simulator, SpaceId id, uint64_t address, uint32_t size_maus,
                              uint32_t alignment_maus);

/* Of a load or store of one element, or of a vector. */
uint32_t host_alignment_maus(const Operation *operation);
/* The bits of the address that a base load or store looks at. */
uint32_t host_address_bits(OperationId operation);
#endif
