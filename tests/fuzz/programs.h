/* For the targets that read something against a machine. */
#ifndef TESTS_FUZZ_PROGRAMS_H
#define TESTS_FUZZ_PROGRAMS_H
#include "program/program.h"

/* Calls `read` for each machine of the conformance cases. The bytes are followed by a NUL. */
void fuzz_each_machine(const uint8_t *bytes, size_t length,
                       void (*read)(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                                    Diagnostics *diagnostics));
/* Whatever a reader accepts must survive the checker and the encoder, and keep its meaning in both formats. A
 * reader that refuses must say why. */
void fuzz_use_program(Arena *arena, const Program *program, Diagnostics *diagnostics);
#endif
