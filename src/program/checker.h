/* Is a program legal on its machine? The checker shares no logic with the scheduler, so it can judge it.
 * Each error names the instruction, its function and its source place. Only the first few are reported. */
#ifndef PROGRAM_CHECKER_H
#define PROGRAM_CHECKER_H
#include "program/program.h"

/* The rules of loading: ids and register numbers in range, one move a bus, connections, guards, opcodes,
 * sockets, templates, and data inside its space. A simulator may rely on these. */
bool program_check_loadable(const Program *program, Diagnostics *diagnostics);
/* NULL, or the first of those rules that the instruction breaks. */
const char *instruction_check_loadable(Arena *arena, const Machine *machine, const Instruction *instruction);
/* The same for the program's data. */
const char *program_check_data(Arena *arena, const Program *program);
/* Those, and the rules that hardware would break on silently: immediates that do not fit, two writes to one
 * place, shared sockets, jumps in delay slots and hardware loops, and along every path of control flow the
 * conflicts of pipelines, read windows and ports without a register. The size of the instruction memory is
 * not checked. Mark code addresses (`Immediate.space`, relocations) and procedures, or computed jumps and
 * returns are not followed. */
bool program_check(const Program *program, Diagnostics *diagnostics);
/* Whether a loadable program fits the instruction memory. */
bool program_check_size(const Program *program, Diagnostics *diagnostics);
#endif
