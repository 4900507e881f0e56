/* Runs a program on its machine, cycle for cycle. Simulators share nothing but the constant program, so any
 * number may run at once, each on one thread at a time.
 *
 *     Simulator *simulator = simulator_create(program, &(SimulatorOptions){.output = &text}, diagnostics);
 *     Outcome outcome = simulator_run(simulator, max_cycles);
 *     Statistics statistics = simulator_statistics(arena, simulator);      (sim/statistics.h)
 *     simulator_destroy(simulator); */
#ifndef SIM_SIMULATOR_H
#define SIM_SIMULATOR_H
#include "program/program.h"
#include "support/text.h"

typedef struct Simulator Simulator;

/* All engines give the same cycles, output, statistics, faults and memory. */
typedef enum {
    ENGINE_INTERPRET, /* starts no thread and loads no LLVM */
    ENGINE_AUTO,      /* interprets while a second thread translates hot code, if the run is long enough */
    ENGINE_TRANSLATE, /* waits for the translation of hot code */
} Engine;

/* The function units in which a pipeline conflict is a fault. */
typedef enum {
    PIPELINE_CHECKS_USUAL, /* those with a resource, or with pipelines of different lengths, as in OpenASIP */
    PIPELINE_CHECKS_ALL,
    PIPELINE_CHECKS_NONE,
} PipelineChecks;

/* A taken jump, call or return. */
typedef struct {
    uint32_t from, to; /* the instruction that triggered it, and its target */
    uint64_t cycle;    /* in which the target runs */
} Transfer;

/* Zero is the default of each. */
typedef struct {
    Engine engine;
    Text *output;        /* gets what the program prints */
    FILE *output_stream; /* likewise, if there is no `output`. With neither, it is dropped */

    uint64_t translation_threshold; /* runs of a block that make it hot */
    /* Translations are numbered from 1. Those in this range, ends included, are left to the interpreter. */
    uint32_t first_skipped_translation, last_skipped_translation;
    FILE *translation_log; /* gets a line for each translation */

    bool is_observed; /* keeps values in ports that the program has no use for, for sim/inspect.h */
    PipelineChecks pipeline_checks;
    /* Called for the transfers of a run that goes one cycle at a time, and maybe for some others. */
    void (*on_transfer)(void *context, Transfer transfer);
    void *transfer_context;
    bool reports_every_transfer; /* which leaves nothing for the translator to gain */
} SimulatorOptions;

typedef enum {
    OUTCOME_PAUSED,  /* the cycle limit came first; the run can go on */
    OUTCOME_EXITED,  /* the program ended */
    OUTCOME_TRAPPED, /* the program ended through a trap, such as `abort` */
    OUTCOME_FAULTED, /* the machine cannot go on: a bad access, a division by zero, a stack overflow */
} OutcomeKind;

enum { EXIT_STATUS_TRAP = 134, EXIT_STATUS_FAULT = 125, EXIT_STATUS_CYCLE_LIMIT = 124 };

typedef struct {
    OutcomeKind kind;
    uint64_t cycles;     /* completed; that of a fault is not */
    int exit_status;     /* the program's (0 if it has no such word), or the EXIT_STATUS of the kind */
    const char *message; /* of a trap or fault, with its cycle, instruction and function; else NULL */
    Place place;         /* in the source, of a trap or fault; or NOWHERE */
} Outcome;

/* The program must pass `program_check_loadable` and outlive the simulator. Returns NULL after an error. */
Simulator *simulator_create(const Program *program, const SimulatorOptions *options,
                            Diagnostics *diagnostics);
/* Accepts NULL. Releases the messages of its outcomes. */
void simulator_destroy(Simulator *simulator);
/* Instead of `simulator_destroy`, for a process that is about to end with `_exit`: it closes the files of the
 * run, but does not wait for a translation that is under way. Accepts NULL. */
void simulator_abandon(Simulator *simulator);
/* Runs until the end, or until `cycle_limit` cycles have run since the start (UINT64_MAX: no limit).
 * Once the run has ended, it returns the same outcome again. */
Outcome simulator_run(Simulator *simulator, uint64_t cycle_limit);
#endif
