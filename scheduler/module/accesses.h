/* What is known of two accesses to memory, or two effects, without a look at their addresses. */
#ifndef SCHEDULER_MODULE_ACCESSES_H
#define SCHEDULER_MODULE_ACCESSES_H
#include "scheduler/module/function.h"

/* Whether they are in different spaces or objects. */
bool accesses_lie_apart(const MemoryAccess *first, const MemoryAccess *second);
/* Whether `later` may touch what `earlier` touched, at any time in one call of the function. */
bool accesses_may_meet(const Function *function, const MemoryAccess *earlier, const MemoryAccess *later);
/* Whether the operation keeps its order with all others of which this is true. */
bool step_keeps_order(const Target *target, const Step *step);
#endif
