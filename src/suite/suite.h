/* Regression suites: every program of a folder on every machine, against expected outputs and a baseline. */
#ifndef SUITE_SUITE_H
#define SUITE_SUITE_H
#include "suite/runner.h"

typedef struct {
    Workload workload;
    const char *expected_path; /* ".bin" is compared byte for byte, any other as text */
    const char *exact_path; /* NAME.expected.bin, which comes first if it is there; NULL if a file is named */
    const char *outputs_folder; /* holds the files that it must write */
    bool skips_verifying;       /* its unoptimised build is no judge of it */
    int exit_status;
    StringArray machines; /* the names of those that it is for; if none, it is for all */
} SuiteProgram;

typedef struct {
    const char *name, *path;
} SuiteMachine;

typedef struct {
    const char *folder;
    ARRAY(SuiteProgram) programs;
    ARRAY(SuiteMachine) machines;
    double tolerance_percent;
    uint64_t cycle_limit;
} Suite;

/* suite_read.c. `machine_paths`, if there are any, stand in for the suite's own machines. */
bool suite_load(Arena *arena, const char *folder, StringArray machine_paths, Suite *suite,
                Diagnostics *diagnostics);

/* suite_output.c */
const char *suite_expected_path(const SuiteProgram *program);
/* Returns NULL if the run has the program's exit status, output and files; else where it differs. */
const char *suite_check_output(Arena *arena, const SuiteProgram *program, const JobResult *result);
/* If the exit status is right, makes the expected files that are missing. It never changes one: a wrong
 * output must not be accepted by habit. */
void suite_write_missing(const SuiteProgram *program, const JobResult *result, Diagnostics *diagnostics);
/* Appends its sources and expected files. */
void suite_list_files(Arena *arena, const SuiteProgram *program, StringArray *paths);

typedef enum {
    VERDICT_PASSED,
    VERDICT_NEW,    /* right, and not in the baseline */
    VERDICT_BETTER, /* right, and beyond the tolerance in cycles or size, for the better only */
    VERDICT_WORSE,  /* right, but slower or larger than the tolerance allows */
    VERDICT_WRONG,  /* the output or the exit status */
    VERDICT_BROKEN, /* it could not be built, or did not run to its end */
} Verdict;

typedef struct {
    const SuiteMachine *machine;
    const SuiteProgram *program;
    const Machine *loaded; /* NULL if the machine cannot be read */
    const char *name;      /* "MACHINE/PROGRAM" */
    Verdict verdict;
    const char *message;
    uint64_t cycles, instructions;
} SuiteCase;
typedef ARRAY(SuiteCase) SuiteCaseArray;

typedef struct {
    Runner runner;
    StringArray only; /* shell patterns for the names of cases; none means all */
    bool updates;     /* the baseline takes the figures of each right run, and VERDICT_WORSE does not occur */
    bool skips_verifying;    /* as if each program did. Only a run that updates verifies */
    bool uses_rtl;           /* each run is compared with the machine's Verilog */
    StringArray *files_read; /* if not NULL, gets the files that the verdicts rest on */
    void (*on_case)(void *context, const SuiteCase *ended); /* in the order of the cases; may be NULL */
    void *context;
} SuiteOptions;

/* suite_run.c. Returns false if the suite could not be run; a case that fails is only a verdict. */
bool suite_run(Arena *arena, const Suite *suite, const SuiteOptions *options, SuiteCaseArray *cases,
               Diagnostics *diagnostics);

static inline bool verdict_fails(Verdict verdict)
{
    return verdict >= VERDICT_WORSE;
}

/* suite_print.c */
void suite_format_case(const Suite *suite, const SuiteCase *item, Text *text);
void suite_format_junit(const Suite *suite, SuiteCaseArray cases, Text *text);
#endif
