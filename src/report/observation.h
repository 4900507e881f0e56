/* One program's run on the machine of a report, with its code and the loops that it really took. */
#ifndef REPORT_OBSERVATION_H
#define REPORT_OBSERVATION_H
#include "sim/code_map.h"
#include "suite/job.h"

typedef struct {
    uint32_t first, end;           /* addresses; the delay slots of the jump back are inside */
    uint64_t cycles, stall_cycles; /* without those of the loops inside it; the first include the second */
    uint64_t repeats;
    uint32_t number; /* from 1 */
    bool is_innermost;
} CodeLoop;

typedef struct {
    const char *name;
    Program program;
    const uint64_t *runs; /* by address */
    uint32_t *owners;     /* by address: the number of the loop that it counts for, or 0 */
    uint64_t cycles;
    Statistics statistics;
    Diagnostics remarks; /* of the compiler */
    CodeMap map;
    ARRAY(CodeLoop) loops; /* the most cycles first */
} Observation;

/* The job has exited before. */
bool observe(Arena *arena, const Job *job, Observation *made, Diagnostics *diagnostics);
/* By address: the runs of the loop's own instructions, and 0 for those of the loops inside it. */
const uint64_t *observation_loop_runs(Arena *arena, const Observation *observation, const CodeLoop *loop);
#endif
