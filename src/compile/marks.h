/* Follows the code that emulates an operation through to its moves, for SchedulerOptions.marks_emulation.
 * Without that, these functions do nothing. Marks never change the code. */
#ifndef COMPILE_MARKS_H
#define COMPILE_MARKS_H
#include "compile/compilation.h"

/* The call stands for the operation, and so do its routine and every copy that is inlined there. */
void mark_emulating_call(Compilation *compilation, IrValue call, const char *operation, const char *routine);
/* Once the module is optimised: a function that only emulations call is a routine too. */
void mark_emulating_helpers(Compilation *compilation);
/* Turns the marks into ANNOTATION_EMULATION, and gives moves and messages their true places back. `program`
 * may be NULL. */
void resolve_marks(Compilation *compilation, Program *program);
#endif
