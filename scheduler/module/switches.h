/* The optimisations that users can switch off. */
#ifndef SCHEDULER_MODULE_SWITCHES_H
#define SCHEDULER_MODULE_SWITCHES_H
#include "scheduler/module/options.h"

enum {
#define OPTIMISATION(NAME, name) OPTIMISE_##NAME,
#include "scheduler/module/optimisations.def"
#undef OPTIMISATION
    MACHINE_OPTIMISATION_COUNT
};

/* A bit for each. */
typedef uint64_t Switches;

/* Those that no option has switched off. Selection goes by these even where scheduling is sequential. */
Switches switches_enabled(const SchedulerOptions *options);
/* Those for scheduling the function of that name, or with NULL for the program as a whole. */
Switches switches_for(const SchedulerOptions *options, const char *function);
bool switches_disable(const SchedulerOptions *options, const char *optimisation);
#endif
