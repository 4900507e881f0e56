/* How many registers each loop needs. */
#ifndef SCHEDULER_PREPARE_PRESSURE_H
#define SCHEDULER_PREPARE_PRESSURE_H
#include "cfg/liveness.h"
#include "scheduler/module/function.h"

typedef struct {
    uint32_t pressure;    /* the most values that are live at once */
    uint32_t passing;     /* of those, the ones that the loop does not use */
    RegisterSet clobbers; /* by the calls that many iterations make */
} LoopNeeds;

/* By loop. */
const LoopNeeds *find_loop_needs(Arena *arena, const Function *function, const Liveness *liveness);
#endif
