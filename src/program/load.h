/* A program from a file of either format. */
#ifndef PROGRAM_LOAD_H
#define PROGRAM_LOAD_H
#include "program/program.h"

/* Assembles a file that ends in .tceasm, .s or .S, and reads any other as TPEF. Returns NULL after an error.
 */
Program *program_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics);
#endif
