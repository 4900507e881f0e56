/* OSAL modules: the designer's own operations. */
#ifndef MACHINE_OSAL_H
#define MACHINE_OSAL_H
#include "machine/machine.h"
#include "support/text.h"

enum {
    OSAL_OPERATION_LIMIT = 16384, /* of all modules together */
    OSAL_STEP_LIMIT = 4096,       /* of one DAG, with the DAGs that it uses written out */
    OSAL_NESTING_LIMIT = 32,      /* DAGs that use each other */
};

typedef struct {
    const char *path;
    const char *bytes; /* of the .opp file */
    size_t length;
    const char *plugin_path; /* or NULL */
    bool is_chosen;          /* it lies where the user puts modules, not merely near the work */
} OsalModule;

/* Gives a machine that has no operations yet the base ones, and those of the modules, of which an earlier one
 * has priority. A module or DAG that cannot be read is left out, with a warning. So is a replacement of a
 * base operation that would run the plug-in of a module that was not chosen. */
void osal_add_operations(Arena *arena, Machine *machine, const OsalModule *modules, uint32_t count,
                         Diagnostics *diagnostics);
/* The same for every module on OpenASIP's search path, and then those beside the ADF, if `machine->path` is
 * set. */
void osal_load_operations(Arena *arena, Machine *machine, Diagnostics *diagnostics);
/* The same, with the module at `path` before all others. */
void osal_load_with_module(Arena *arena, Machine *machine, const char *path, Diagnostics *diagnostics);
/* Whether the file has the name of a plug-in of a module beside it. */
bool osal_is_plugin(Arena *arena, const char *path);
/* Whether an operation that replaces a base one runs a plug-in. */
bool osal_replaces_natively(Arena *arena, const Machine *machine);
/* Appends a line for each module that the units' operations use, directly or in their DAGs. */
void osal_list_modules(const Machine *machine, Text *text);
#endif
