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
    ENGINE_RTL,       /* interprets, in step with the machine's Verilog: see sim/lockstep.h */
} Engine;

/* The function units in which a pipeline conflict is a fault. */
typedef enum {
    PIPELINE_CHECKS_USUAL, /* those with a resource, or with pipelines of different lengths, as in OpenASIP */
    PIPELINE_CHECKS_ALL,
    PIPELINE_CHECKS_NONE,
} PipelineChecks;

/* A taken jump, call or return. */
typedef struct {
    uint32_t from, to;     /* the instruction that triggered it, and its target */
    uint64_t cycle;        /* in which the target runs */
    uint64_t stall_cycles; /* among those before it */
} Transfer;

/* What the program's C library can reach on the host: see docs/input-output.md. All zero gives it no
 * arguments, an empty input and no files. The strings must outlive the simulator. */
typedef struct {
    const char *program_name; /* argv[0]; NULL for "program" */
    StringArray arguments;    /* argv[1] and on */
    const char *input_path;   /* of stdin; "-" is the process's own */
    StringArray folders, read_only_folders;
    const char *working_folder; /* where its relative paths start; NULL for the process's own */
    Text *errors;               /* gets its stderr */
    FILE *error_stream;         /* likewise, if there is no `errors`. With neither, stderr goes with stdout */
    bool is_absent;             /* nothing answers the program, as on hardware */
} HostOptions;

/* Zero is the default of each. */
typedef struct {
    Engine engine;
    Text *output;        /* gets what the program prints */
    FILE *output_stream; /* likewise, if there is no `output`. With neither, it is dropped */
    /* Opens a unit's stream, in place of the files UNIT.in and UNIT.out. The simulator closes it. */
    FILE *(*open_stream)(void *context, const char *unit_name, bool is_output);
    void *stream_context;
    HostOptions host;
    /* As sim/memory_model.h reads it; NULL if nothing takes time. With one, every engine interprets. */
    const char *memory_model;

    uint64_t translation_threshold; /* runs of a block that make it hot */
    /* Translations are numbered from 1. Those in this range, ends included, are left to the interpreter. */
    uint32_t first_skipped_translation, last_skipped_translation;
    FILE *translation_log; /* gets a line for each translation */

    bool has_junk; /* in registers, ports and the memory that no image of the program covers; else zeros */
    uint64_t junk_seed;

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
    uint64_t cycles;          /* completed; that of a fault is not */
    int exit_status;          /* the program's (0 if it has no such word), or the EXIT_STATUS of the kind */
    const char *message;      /* of a trap or fault, with its cycle, instruction and function; else NULL */
    Place place;              /* in the source, of a trap or fault; or NOWHERE */
    const char *refused_path; /* the first that the program asked for outside its folders, or NULL */
    uint64_t stall_cycles;    /* among the cycles */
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
 * An instruction is never parted from its stall, which may take the run beyond the limit.
 * Once the run has ended, it returns the same outcome again. */
Outcome simulator_run(Simulator *simulator, uint64_t cycle_limit);
#endif
