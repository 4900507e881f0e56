/* Runs jobs, each in a process of its own, so that one that crashes is a result like any other.
 * No other thread may run meanwhile. */
#ifndef SUITE_RUNNER_H
#define SUITE_RUNNER_H
#include "suite/job.h"

typedef enum { RUNNER_LOCAL, RUNNER_PARALLEL, RUNNER_SLURM } RunnerKind;

/* All zero means: here, on every core. */
typedef struct {
    RunnerKind kind;
    uint32_t process_count; /* at once; 0 is one a core */
    StringArray arguments;  /* for `parallel` or `sbatch` */
    const char *tta;        /* the command on the other computers; NULL for the path of this one */
    const char *folder;     /* for the files of jobs. Slurm's nodes must see it */
    uint32_t wait_seconds;  /* for a result to appear there, once Slurm's jobs have ended */
} Runner;

/* Gets each result when it is ready, in any order. The result lives in the caller's arena. Returns false,
 * after an error, to stop the run. */
typedef bool JobHandler(void *context, uint32_t index, const JobResult *result);

bool runner_run(Arena *arena, const Runner *runner, const Job *jobs, uint32_t count, JobHandler *handler,
                void *context, Diagnostics *diagnostics);
/* runner_cluster.c: the same, for the kinds that are not local. */
bool runner_run_on_cluster(Arena *arena, const Runner *runner, const Job *jobs, uint32_t count,
                           JobHandler *handler, void *context, Diagnostics *diagnostics);
#endif
