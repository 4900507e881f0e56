/* What the files of the library share. */
#ifndef API_HANDLES_H
#define API_HANDLES_H
#include "api/ttacc.h"
#include "sim/simulator.h"

struct ttacc_program {
    Arena *arena;
    Program program;
};

struct ttacc_core {
    Arena *arena;
    const Program *program;
    Simulator *simulator;
    Text output;
    ttacc_run state;
};

/* Each hands any errors over, and destroys the arena of the diagnostics. The first returns NULL. */
void *api_give_up(const Diagnostics *diagnostics, char **error);
bool api_finish(bool succeeded, const Diagnostics *diagnostics, char **error);
/* It points into both. */
ttacc_run api_describe_run(Outcome outcome, const Text *output);
/* The data space of that name, or the usual one for NULL. NO_ID after an error. */
SpaceId api_find_space(const Machine *machine, const char *name, Diagnostics *diagnostics);
#endif
