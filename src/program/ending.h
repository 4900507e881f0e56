/* Where a run ends. A machine has no halt, so the simulator and the hardware's test bench both need to know.
 */
#ifndef PROGRAM_ENDING_H
#define PROGRAM_ENDING_H
#include "program/program.h"
#include "support/bitset.h"

/* A run ends after the first instruction of `_exit`, or the delay slots of a return from the first procedure.
 * It also ends when control reaches the address beyond the last. */
BitSet program_last_instructions(Arena *arena, const Program *program);
#endif
