/* Makes the program's DebugInfo. Above -O0 it never changes the code. */
#ifndef COMPILE_DEBUG_DESCRIBE_H
#define COMPILE_DEBUG_DESCRIBE_H
#include "llvm_ir/builder.h"
#include "program/debug_info.h"
#include "support/map.h"

typedef struct Description {
    Arena *arena;
    DebugInfo info;
    Map types, functions, variables; /* ids, by LLVM's node */
    Map last_lines;                  /* by the node of a block or function */
} Description;

/* Of the user's module, before any pass. With `records_frames`, local variables stay in memory, and each
 * function keeps a frame record. */
Description *describe_source(Arena *arena, const Ir *ir, bool records_frames);
/* What is left of a function or a global has become the symbol of that name. */
void describe_symbol(Description *description, IrValue global, const char *symbol);
#endif
