/* A job is one program on one machine: compile, simulate, count. Jobs and their results can be written as
 * JSON, so that another process or another computer can do the work. */
#ifndef SUITE_JOB_H
#define SUITE_JOB_H
#include "machine/edit/edit.h"
#include "sim/statistics.h"
#include "suite/usage.h"
#include "suite/workload.h"

enum { JOB_OUTPUT_LIMIT_BYTES = 16 << 20 };
#define JOB_DEFAULT_CYCLE_LIMIT UINT64_C(10000000000)

typedef struct {
    const Adf *adf;
    const ProgramCode *code;
    uint64_t cycle_limit;
} Job;

typedef enum {
    JOB_EXITED,     /* the program ran to its end */
    JOB_REFUSED,    /* it cannot be built for this machine */
    JOB_FAULTED,    /* a trap or a fault ended it */
    JOB_OVER_LIMIT, /* of cycles, output or time */
    JOB_CRASHED,    /* the compiler or the simulator failed */
    JOB_LOST,       /* it was killed, or its computer gave no answer: another try may work */
} JobStatus;

typedef struct {
    JobStatus status;
    const char *message; /* why it did not exit; else "" */
    int exit_status;
    uint64_t cycles, instructions;
    Text output;
    Usage executed, written; /* by the run, and by the code, each instruction once */
} JobResult;

/* All that a job made, for a caller that runs it in its own process. */
typedef struct {
    Program program;
    Statistics statistics;
    Diagnostics remarks;
    void (*on_transfer)(void *context, Transfer transfer); /* set by the caller; may be NULL */
    void *transfer_context;
} JobDetails;

/* Only the first step: a checked program. */
bool job_build(Arena *arena, const Job *job, bool wants_remarks, Program *program, Diagnostics *diagnostics);
/* `details` may be NULL. */
JobResult job_run(Arena *arena, const Job *job, JobDetails *details);
JobResult job_failure(Arena *arena, const Job *job, JobStatus status, const char *message);
const char *job_status_name(JobStatus status);
/* The errors as one message. */
const char *job_describe_errors(Arena *arena, const Diagnostics *diagnostics);

/* job_file.c */
/* Appends a document that holds all that the job needs, the modules of custom operations too. */
bool job_format(const Job *job, Text *text, Diagnostics *diagnostics);
/* Runs such a document, and appends that of its result. It changes the environment of the process. */
bool job_run_file(const char *path, Text *result, Diagnostics *diagnostics);
void job_result_format(const JobResult *result, Text *text);
/* `path` is for messages. */
bool job_result_parse(Arena *arena, const Job *job, const char *path, const Text *text, JobResult *result,
                      Diagnostics *diagnostics);
#endif
