/* What users can ask of the scheduler. */
#ifndef SCHEDULER_MODULE_OPTIONS_H
#define SCHEDULER_MODULE_OPTIONS_H
#include "machine/machine.h"
#include "support/text.h"

typedef struct {
    SpaceId space; /* NO_ID: every space */
    uint64_t address;
} DataStart;

/* All zero means: every optimisation, for speed, on every core. */
typedef struct {
    bool is_unoptimised;           /* -O0 */
    bool sequential;               /* one operation at a time */
    bool optimises_for_size;       /* -Os */
    StringArray primary_functions; /* if any: all others are scheduled sequentially */
    StringArray disabled;          /* names of scheduler_optimisation_name() */
    uint32_t thread_count;
    bool ignores_memory_size;
    uint64_t initial_stack; /* 0: the top of the default space */
    ARRAY(DataStart) data_starts;
    const char *profile_path; /* --profile-use, or NULL */

    bool marks_emulation;    /* see program/emulation.h */
    bool wants_remarks;      /* reported as SEVERITY_REMARK */
    const char *print_after; /* a pass, or "all"; printed to `dump` */
    Text *dump;
    Text *graphviz; /* if not NULL, gets each function's CFG as the builder made it */
    Text *map;      /* if not NULL, gets the memory map and the deepest stack */
} SchedulerOptions;

/* The optimisations that can be disabled, and the passes that can be printed. NULL past the last. */
const char *scheduler_optimisation_name(uint32_t index);
const char *scheduler_pass_name(uint32_t index);
/* Whether the program is to be printed to `dump` after that pass. */
bool options_print_after(const SchedulerOptions *options, const char *pass);
/* Says, once for each source line, that an operation is emulated there, if remarks are wanted. */
void options_remark_emulation(const SchedulerOptions *options, Diagnostics *diagnostics, Place place,
                              const char *operation, const char *means);
#endif
