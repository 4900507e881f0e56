/* What the module that holds Tcl gives to ttasim: the symbol `script_runner` of "ttasim-debugger". */
#ifndef SIM_DEBUGGER_SCRIPT_H
#define SIM_DEBUGGER_SCRIPT_H
#include "sim/session/session.h"

typedef struct {
    const char *script;    /* or NULL */
    bool reads_commands;   /* from standard input, after the script */
    bool always_steps;     /* so that calls and registers are known wherever a run stops */
    bool follows_openasip; /* where its habits differ from our manual */
} ScriptOptions;

typedef struct {
    /* Returns the exit status. The caller finishes the session. */
    int (*run)(Session *session, const ScriptOptions *options);
} ScriptRunner;
#endif
