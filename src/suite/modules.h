/* The files of custom operations, to be carried along with a machine. */
#ifndef SUITE_MODULES_H
#define SUITE_MODULES_H
#include "machine/machine.h"
#include "suite/file_set.h"

/* Appends the .opp and behaviour files of every operation that the machine knows, with their own headers. An
 * ADF in the folder to which they are written finds them. */
bool modules_gather(Arena *arena, const Machine *machine, FileSet *files, Diagnostics *diagnostics);
#endif
