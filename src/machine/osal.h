/* OSAL modules: the designer's own operations. */
#ifndef MACHINE_OSAL_H
#define MACHINE_OSAL_H
#include "machine/machine.h"

/* Gives a machine that has no operations yet the base ones, and those of every module on the search path.
 * A module that cannot be read is left out, with a warning. */
void osal_load_operations(Arena *arena, Machine *machine, Diagnostics *diagnostics);
#endif
