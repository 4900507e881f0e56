#ifndef PROGRAM_JOIN_H
#define PROGRAM_JOIN_H
#include "program/program.h"

/* Makes the data of each space one initialised section, with zeros for gaps and uninitialised sections, so
 * that any tool's image of it covers the zeroed variables. Data that is too large for an image stays as it
 * is. */
void program_join_data(Arena *arena, Program *program);
#endif
