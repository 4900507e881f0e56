/* The latencies on which a schedule rests, as sentences. A compiled program keeps its own in its TPEF, so
 * that it is refused, and not run to a wrong result, on a machine that has its parts and other timing. */
#ifndef PROGRAM_TIMING_H
#define PROGRAM_TIMING_H
#include "program/program.h"

/* Such as "MUL.mul has latency 3". The wording is part of the file format. */
StringArray timing_of_machine(Arena *arena, const Machine *machine);
/* Those of the parts that it uses. None unless the compiler made it: an author waits out latencies as they
 * please. */
StringArray timing_of_program(Arena *arena, const Program *program);
#endif
