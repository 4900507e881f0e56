/* A user's run of a program: loading, limits, progress, Ctrl-C, traces and reports. The command line and the
 * scripts of ttasim both drive one. It writes to the process's standard streams. */
#ifndef SIM_SESSION_SESSION_H
#define SIM_SESSION_SESSION_H
#include "sim/simulator.h"

typedef enum {
    REPORT_STATISTICS,
    REPORT_PROFILE,
    REPORT_LISTING,
    REPORT_BRANCHES,
    REPORT_KIND_COUNT,
} ReportKind;

typedef struct {
    SimulatorOptions simulator;
    uint64_t max_cycles;
    const char *report_paths[REPORT_KIND_COUNT]; /* NULL: not wanted; empty: standard error */
} SessionOptions;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    SessionOptions options;
    const Machine *machine;
    const Program *program;
    Simulator *simulator; /* NULL until started */
    Outcome outcome;
} Session;

typedef enum {
    STOP_ENDED, /* see the outcome */
    STOP_REACHED,
    STOP_ASKED,
    STOP_MAX_CYCLES,
    STOP_INTERRUPTED,
} Stop;

/* Asked after each cycle whether to stop. */
typedef struct {
    bool (*should_stop)(void *context);
    void *context;
} StopCheck;

Session *session_create(Arena *arena, const SessionOptions *options, Diagnostics *diagnostics);
/* Each of these three drops the run that there is, and returns false after an error. */
bool session_load_machine(Session *session, const char *path);
bool session_load_program(Session *session, const char *path);
bool session_start(Session *session);

/* Runs on until the end, or until `cycle` cycles have run since the start. `check` may be NULL. */
Stop session_run(Session *session, uint64_t cycle, const StopCheck *check);
/* Adds an error if the stop is one. Returns the exit status that it calls for. */
int session_explain_stop(Session *session, Stop stop);
/* Writes the reports. Returns false after an error. The process must then end by `_exit`, since a
 * translation may be under way. */
bool session_finish(Session *session);
#endif
