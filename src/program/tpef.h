/* TPEF, the program file format of OpenASIP. What it has no field for (the stack's bounds, source places)
 * travels in symbols and annotations that OpenASIP accepts. */
#ifndef PROGRAM_TPEF_H
#define PROGRAM_TPEF_H
#include "program/program.h"
#include "support/text.h"

/* Reads a program and binds it to the machine. What comes back passes `program_check_loadable`, and its
 * immediates are extended to 64 bits as their bus or unit says. Returns NULL after an error. */
Program *tpef_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics);
/* The same, from memory. `path` is for messages. */
Program *tpef_parse(Arena *arena, const Machine *machine, const char *path, const void *bytes, size_t length,
                    Diagnostics *diagnostics);

/* Appends the file to `bytes`. Fails only if the program exceeds the format, as data above 4 GiB does. */
bool tpef_format(const Program *program, Text *bytes, Diagnostics *diagnostics);
bool tpef_save(const Program *program, const char *path, Diagnostics *diagnostics);
#endif
