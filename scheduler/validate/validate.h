/* Proofs that a function's code computes its IR. They share no logic with the allocator or the scheduler:
 * they read the machine, the graph and the emitted code. Each returns NULL, or what is wrong, for developers,
 * in the function's arena. */
#ifndef SCHEDULER_VALIDATE_VALIDATE_H
#define SCHEDULER_VALIDATE_VALIDATE_H
#include "scheduler/module/function.h"

/* The graph with its registers and its frame, against a copy from before they were allocated. */
const char *validate_allocation(const Function *function, const Cfg *ssa);
/* The final code of every region, against the graph whose registers are allocated. */
const char *validate_schedule(const Function *function);
#endif
