/* The files that a machine was read from, which no output may overwrite. */
#ifndef MACHINE_ORIGIN_H
#define MACHINE_ORIGIN_H
#include "machine/machine.h"

/* Appends the ADF, and the modules and plug-ins of the operations. */
void machine_list_files(Arena *arena, const Machine *machine, StringArray *paths);
#endif
