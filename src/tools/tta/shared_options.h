/* Options that several of the designer's tools have. */
#ifndef TOOLS_TTA_SHARED_OPTIONS_H
#define TOOLS_TTA_SHARED_OPTIONS_H
#include "explore/study.h"
#include "tools/tta/command.h"

// clang-format off
#define JOBS_OPTION {"jobs", 'j', "N", "jobs to run at once (one a core)"}
#define RUNNER_OPTIONS                                                                       \
    JOBS_OPTION,                                                                             \
    {"via", 0, "RUNNER", "hand the jobs to 'parallel' (GNU Parallel) or to 'slurm'"},        \
    {"via-option", 0, "WORD", "a word for the command line of parallel or sbatch"},          \
    {"via-wait", 0, "SECONDS", "how long a result of Slurm may take to appear (60)"},        \
    {"via-tta", 0, "PATH", "where tta is on the other computers (where it is here)"}
#define COST_MODEL_OPTION {"cost-model", 0, "FILE", "numbers that replace those of the cost model"}
#define VERIFY_OPTION {"no-verify", 0, NULL, "do not check the output against that of an unoptimised build"}
#define STUDY_OPTIONS                                                                        \
    VERIFY_OPTION,                                                                           \
    COST_MODEL_OPTION,                                                                       \
    {"optimise", 'O', "LEVEL", "0 to 3, or s, as for ttacc (3)"},                            \
    {"define", 'D', "MACRO", "define a macro for the programs"},                             \
    {"include", 'I', "FOLDER", "search a folder for headers"},                               \
    {"flag", 0, "WORD", "any other flag of ttacc, as in --flag=--short-double"},             \
    {"link", 0, "FILE", "one more source for each program; may be repeated"},                \
    {"argument", 0, "WORD", "an argument for each program; may be repeated"},                \
    {"input", 0, "FILE", "a file that each program can open; may be repeated"},              \
    {"stdin", 0, "FILE", "the standard input of each program"},                              \
    {"memory", 0, "MODEL", "how long memories and streams take, as for ttasim"},             \
    {"profile-use", 0, "FILE", "compile with a profile of ttasim --profile-out"}
// clang-format on

/* Every value of the option, in order. */
StringArray option_values(const Invocation *invocation, const char *name);
/* Leaves `number` alone if the option was not given. It must not be negative. */
bool option_real(Invocation *invocation, const char *name, double *number);
bool option_runner(Invocation *invocation, Runner *runner);
/* Prepares a study of these programs and suites, as STUDY_OPTIONS and RUNNER_OPTIONS say. */
bool option_study(Invocation *invocation, StringArray paths, bool has_line_numbers, Study *study);
#endif
