/* The command line of ttasim. */
#ifndef TOOLS_TTASIM_OPTIONS_H
#define TOOLS_TTASIM_OPTIONS_H
#include "sim/debugger/script.h"

typedef struct {
    const char *adf, *program;
    SessionOptions session;
    ScriptOptions script;
    bool refuses_commands;
    bool has_answered; /* --help or --version was printed, and nothing is left to do */
} Options;

bool options_parse(int count, char **arguments, Options *options, Diagnostics *diagnostics);
#endif
