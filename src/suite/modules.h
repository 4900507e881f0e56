/* The files of custom operations, to be carried along with a machine. */
#ifndef SUITE_MODULES_H
#define SUITE_MODULES_H
#include "machine/machine.h"
#include "support/text.h"

typedef struct {
    const char *name; /* with no folder */
    Text bytes;
} ModuleFile;
typedef ARRAY(ModuleFile) ModuleFiles;

/* Appends the .opp and behaviour files of every operation that the machine knows. */
bool modules_gather(Arena *arena, const Machine *machine, ModuleFiles *files, Diagnostics *diagnostics);
/* An ADF in that folder then finds them. */
bool modules_write(Arena *arena, ModuleFiles files, const char *folder, Diagnostics *diagnostics);
#endif
