/* Judges an optimised build of a user's program by an unoptimised one. */
#ifndef SUITE_VERIFY_H
#define SUITE_VERIFY_H
#include "suite/job.h"

typedef struct {
    const Machine *machine;
    Bitcode bitcode, reference; /* the second as -O0 makes it */
    CompileOptions options;     /* of the optimised build */
    const ProgramInput *input;
} Subject;

/* Builds and runs the program without optimisation. The status is JOB_UNVERIFIED unless it came to an end. */
JobResult verify_run_reference(Arena *arena, const Subject *subject, uint64_t cycle_limit);
/* The cycles that another build of the same program may take, before it is held never to end. */
uint64_t verify_cycle_limit(const JobResult *known);
/* Returns NULL if the two runs have the same exit status, output and files. Else says where they differ. */
const char *verify_compare(Arena *arena, const JobResult *reference, const JobResult *other);
/* Likewise, and names the optimisations without which they agree, for which it compiles several times. */
const char *verify_explain(Arena *arena, const Subject *subject, const JobResult *reference,
                           const JobResult *optimised);
#endif
