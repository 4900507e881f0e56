/* A quick guess at the cycles of a run of steps in SSA form, from its longest chain and its busiest resource.
 */
#ifndef SCHEDULER_PREPARE_ESTIMATE_H
#define SCHEDULER_PREPARE_ESTIMATE_H
#include "scheduler/module/function.h"

typedef struct {
    uint32_t run; /* in which `cycle` was set */
    float cycle;
} ReadyTime;

typedef struct {
    const Function *function;
    ARRAY(ReadyTime) ready; /* by value */
    float *unit_cycles;
    uint32_t run;
    float height, operations;
    const MemoryAccess *last_store;
    float last_store_cycle;
} Estimate;

Estimate estimate_create(Arena *arena, const Function *function);
/* Begins a run, in which all values from outside are ready in cycle 0. */
void estimate_begin(Estimate *estimate);
/* Adds the steps, but for a transfer of control. Those that cannot be speculated wait for that cycle. */
void estimate_add_steps(Estimate *estimate, StepArray steps, float not_before);
/* Adds an operation, or with a fraction a move, that gives the value in that cycle. `value` may be none. */
void estimate_add_work(Estimate *estimate, float operations, Operand value, float cycle);
float estimate_ready(const Estimate *estimate, Operand operand);
/* The first cycle in which the condition can guard a move. */
float estimate_guard_ready(const Estimate *estimate, Operand condition);
float estimate_cycles(const Estimate *estimate);
#endif
