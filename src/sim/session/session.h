/* A user's run of a program: loading, limits, progress, Ctrl-C, traces and reports. The command line and the
 * scripts of ttasim both drive one. It writes to the process's standard streams. */
#ifndef SIM_SESSION_SESSION_H
#define SIM_SESSION_SESSION_H
#include "sim/trace/calls.h"
#include "sim/trace/strict.h"
#include "sim/trace/waves.h"

typedef enum {
    OUTPUT_STATISTICS,
    OUTPUT_PROFILE,
    OUTPUT_LISTING,
    OUTPUT_BRANCHES,
    OUTPUT_CALLGRIND,
    OUTPUT_BUS_TRACE, /* from here on, written during the run */
    OUTPUT_VCD,
    OUTPUT_KIND_COUNT,
} OutputKind;

typedef struct {
    SimulatorOptions simulator;
    uint64_t max_cycles;
    uint64_t timeout_seconds; /* of one `session_run`; 0: none */
    bool is_strict;
    bool traces_beside_program;           /* a bus trace with no path goes to PROGRAM.bustrace */
    const char *paths[OUTPUT_KIND_COUNT]; /* NULL: not wanted; empty: standard error */
} SessionOptions;

/* What lasts from one start to the next. */
typedef struct {
    Arena *arena;
    Simulator *simulator; /* NULL until started */
    Outcome outcome;
    Calls *calls;
    bool has_missed_calls; /* some cycles ran too fast for `calls` to follow them */
    Cycle last_cycle;      /* of those that ran under a StopCheck */
    Strict *strict;
    const char *broken_rule;
    FILE *streams[OUTPUT_KIND_COUNT];
    const char *stream_paths[OUTPUT_KIND_COUNT];
    Vcd *vcd;
} Run;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    SessionOptions options;
    const Machine *machine;
    const Program *program;
    const char *program_path;
    Run run;
} Session;

typedef enum {
    STOP_ENDED, /* see the outcome */
    STOP_REACHED,
    STOP_ASKED,
    STOP_MAX_CYCLES,
    STOP_TIMEOUT,
    STOP_INTERRUPTED,
    STOP_BROKEN_RULE,
    STOP_FAILED, /* after an error */
} Stop;

enum { EXIT_STATUS_FAILURE = 1 };

/* Asked after each cycle whether to stop. */
typedef struct {
    bool (*should_stop)(void *context);
    void *context;
} StopCheck;

Session *session_create(Arena *arena, const SessionOptions *options, Diagnostics *diagnostics);
/* Each of these drops the run that there is, and returns false after an error. */
bool session_drop_run(Session *session);
bool session_load_machine(Session *session, const char *path);
bool session_load_program(Session *session, const char *path);
bool session_start(Session *session);

/* Runs on until the end, or until `cycle` cycles have run since the start. With a `check`, which may be NULL,
 * it runs one cycle at a time, and follows every call. */
Stop session_run(Session *session, uint64_t cycle, const StopCheck *check);
/* Adds an error if the stop is one. Returns the exit status that it calls for. */
int session_explain_stop(Session *session, Stop stop);
/* Writes the reports. Returns false after an error. The process must then end by `_exit`, since a
 * translation may be under way. */
bool session_finish(Session *session);
#endif
