/* One program's run on the machine of a report, with its code and the loops that it really took. */
#ifndef REPORT_OBSERVATION_H
#define REPORT_OBSERVATION_H
#include "sim/code_map.h"
#include "suite/job.h"

typedef struct {
    uint32_t first, end; /* addresses; the delay slots of the jump back are inside */
    uint64_t cycles;     /* without those of the loops inside it */
    uint64_t repeats;
    bool is_innermost;
} CodeLoop;

typedef struct {
    const char *name;
    Program program;
    const uint64_t *runs; /* by address */
    uint64_t cycles;
    Diagnostics remarks; /* of the compiler */
    CodeMap map;
    ARRAY(CodeLoop) loops; /* the most cycles first */
} Observation;

/* The job is known to exit. */
Observation observe(Arena *arena, const Job *job);
#endif
