/* A job is one program on one machine: compile, simulate, count. Jobs and their results can be written as
 * JSON, so that another process or another computer can do the work. */
#ifndef SUITE_JOB_H
#define SUITE_JOB_H
#include "machine/edit/edit.h"
#include "program/emulation.h"
#include "sim/statistics.h"
#include "suite/usage.h"
#include "suite/workload.h"

enum { JOB_OUTPUT_LIMIT_BYTES = 16 << 20 };
#define JOB_DEFAULT_CYCLE_LIMIT UINT64_C(10000000000)

typedef struct {
    const Adf *adf;
    const ProgramCode *code;
    uint64_t cycle_limit;
    bool verifies; /* the run must agree with one of the code's reference, if it has one */
    bool uses_rtl; /* and, cycle for cycle, with the machine's Verilog */
} Job;

typedef enum {
    JOB_EXITED,     /* the program ran to its end */
    JOB_REFUSED,    /* it cannot be built for this machine */
    JOB_FAULTED,    /* a trap or a fault ended it */
    JOB_OVER_LIMIT, /* of cycles, output or time */
    JOB_CRASHED,    /* the compiler or the simulator failed */
    JOB_NO_INPUT,   /* it read a stream that has no file, or failed for a file outside its folder */
    JOB_UNVERIFIED, /* the unoptimised build, which was to be the judge, did not run to its end */
    JOB_DIFFERENT,  /* from the unoptimised build. The exit status, output and files are that build's */
    JOB_LOST,       /* it was killed, or its computer or disk failed it: another try may work */
} JobStatus;

typedef struct {
    JobStatus status;
    const char *message; /* why it did not exit; else "" */
    int exit_status;
    uint64_t cycles, instructions;
    Text output;
    FileSet files; /* that it wrote. UNIT.out is the stream of that unit, unless that is empty */
    EmulationArray emulations;
    Usage executed, written; /* by the run, and by the code, each instruction once */
} JobResult;

/* All that a job made, for a caller that runs it in its own process. */
typedef struct {
    Program program;
    Statistics statistics;
    Diagnostics remarks;
    void (*on_transfer)(void *context, Transfer transfer); /* set by the caller; may be NULL */
    void *transfer_context;
    bool uses_rtl;
} JobDetails;

/* Only the first step: a checked program, as ttacc would write it. */
bool job_build(Arena *arena, const Job *job, Program *program, Diagnostics *diagnostics);
/* `details` may be NULL. */
JobResult job_run(Arena *arena, const Job *job, JobDetails *details);
JobResult job_failure(Arena *arena, const Job *job, JobStatus status, const char *message);
/* Whether the program came to an end of its own, good or bad. */
static inline bool job_has_ended(const JobResult *result)
{
    return result->status == JOB_EXITED || result->status == JOB_FAULTED;
}
const char *job_status_name(JobStatus status);
/* The errors as one message. */
const char *job_describe_errors(Arena *arena, const Diagnostics *diagnostics);

/* execution.c. Only the second step: all of a result but the usages. Nothing outside the result changes. With
 * `details`, which may be NULL, it sets their statistics. */
JobResult job_execute(Arena *arena, const Program *program, const ProgramInput *input, uint64_t cycle_limit,
                      JobDetails *details);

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
