/* The optimisations that users can switch off, and the passes that they can print. */
#ifndef SCHEDULER_SWITCHES_H
#define SCHEDULER_SWITCHES_H
#include "scheduler/scheduler.h"

enum {
#define OPTIMISATION(NAME, name) SWITCH_INDEX_##NAME,
#include "scheduler/optimisations.def"
#undef OPTIMISATION
};

enum {
#define OPTIMISATION(NAME, name) OPTIMISE_##NAME = 1 << SWITCH_INDEX_##NAME,
#include "scheduler/optimisations.def"
#undef OPTIMISATION
};

typedef enum { PASS_CFG, PASS_LOWER, PASS_IF_CONVERT, PASS_ALLOCATE, PASS_REGIONS, PASS_SCHEDULE } Pass;

/* The optimisations for the function of that name, or with NULL for the program as a whole. */
uint32_t switches_for(const SchedulerOptions *options, const char *function);
bool switches_print_after(const SchedulerOptions *options, Pass pass);
#endif
