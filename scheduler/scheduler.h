/* From a module of machine functions to a scheduled program. */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H
#include "cfg/machine_function.h"
#include "program/program.h"
#include "support/text.h"

typedef struct {
    SpaceId space; /* NO_ID: every space */
    uint64_t address;
} DataStart;

/* All zero means: every optimisation, for speed, on every core. */
typedef struct {
    bool sequential;               /* -O0: one operation at a time */
    bool optimises_for_size;       /* -Os */
    StringArray primary_functions; /* if any: all others are scheduled sequentially */
    StringArray disabled;          /* names of scheduler_optimisation_name() */
    uint32_t thread_count;
    bool ignores_memory_size;
    uint64_t initial_stack; /* 0: the top of the default space */
    ARRAY(DataStart) data_starts;
    const char *profile_path; /* --profile-use, or NULL */

    bool wants_remarks;      /* reported as SEVERITY_REMARK */
    const char *print_after; /* a pass, or "all"; printed to `dump` */
    Text *dump;
    Text *graphviz; /* if not NULL, gets each function's CFG as the builder made it */
    Text *map;      /* if not NULL, gets the memory map and the deepest stack */
} SchedulerOptions;

typedef enum {
    SCHEDULE_DONE,
    SCHEDULE_CODE_TOO_LARGE, /* reported as an error; smaller input may fit */
    SCHEDULE_FAILED,
} ScheduleStatus;

/* Schedules what the entry and the globals reach. The machine has passed scheduler_check_machine(). */
ScheduleStatus scheduler_run(Arena *arena, const Machine *machine, const MachineModule *module,
                             const SchedulerOptions *options, Program *program, Diagnostics *diagnostics);

/* Whether the machine has the registers, routes, immediates and control that compiled code needs. If not,
 * an error for each lack says what to add. */
bool scheduler_check_machine(const Machine *machine, Diagnostics *diagnostics);

/* Sets `usable[operation]` for each operation that some unit has, with ports that are wide enough and
 * reachable; for a load or store, a unit on `space`. Only these may be selected. `usable` has room for all
 * the machine's operations. */
void scheduler_usable_operations(const Machine *machine, SpaceId space, bool *usable);

/* The optimisations that can be disabled, and the passes that can be printed. NULL past the last. */
const char *scheduler_optimisation_name(uint32_t index);
const char *scheduler_pass_name(uint32_t index);
#endif
