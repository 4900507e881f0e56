/* The optimisations that users can switch off, and the passes that they can print. */
#ifndef SCHEDULER_SWITCHES_H
#define SCHEDULER_SWITCHES_H
#include "scheduler/scheduler.h"

enum {
    OPTIMISE_IF_CONVERSION = 1 << 0,
    OPTIMISE_CONSTANT_HOISTING = 1 << 1,
    OPTIMISE_FIXED_FRAMES = 1 << 2,
    OPTIMISE_CLOBBER_SETS = 1 << 3,
    OPTIMISE_TAIL_CALLS = 1 << 4,
    OPTIMISE_SUPERBLOCKS = 1 << 5,
    OPTIMISE_TAIL_DUPLICATION = 1 << 6,
    OPTIMISE_BLOCK_ORDER = 1 << 7,
    OPTIMISE_LIST_SCHEDULING = 1 << 8,
    OPTIMISE_SPECULATION = 1 << 9,
    OPTIMISE_BYPASSING = 1 << 10,
    OPTIMISE_DEAD_RESULTS = 1 << 11,
    OPTIMISE_OPERAND_SHARING = 1 << 12,
    OPTIMISE_DELAY_SLOTS = 1 << 13,
    OPTIMISE_PIPELINING = 1 << 14,
    OPTIMISE_HARDWARE_LOOPS = 1 << 15,
    OPTIMISE_PORT_SELECTS = 1 << 16,
    OPTIMISE_SEARCH = 1 << 17,
};

typedef enum { PASS_CFG, PASS_LOWER, PASS_IF_CONVERT, PASS_ALLOCATE, PASS_REGIONS, PASS_SCHEDULE } Pass;

/* The optimisations for the function of that name, or with NULL for the program as a whole. */
uint32_t switches_for(const SchedulerOptions *options, const char *function);
bool switches_print_after(const SchedulerOptions *options, Pass pass);
#endif
