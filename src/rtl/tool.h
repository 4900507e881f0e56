/* Runs the programs that simulate and synthesise Verilog. */
#ifndef RTL_TOOL_H
#define RTL_TOOL_H
#include "support/diagnostics.h"

#include <sys/types.h>

typedef struct {
    const char *folder;  /* in which it runs; what it prints goes to a log there */
    const char *package; /* of Debian, that has it */
    const char *const *arguments;
    int passed_descriptor; /* which it gets as TOOL_PASSED_DESCRIPTOR; 0 for none */
} Tool;

enum { TOOL_PASSED_DESCRIPTOR = 3 };
#define TOOL(folder, package, ...) ((Tool){folder, package, (const char *const[]){__VA_ARGS__, NULL}, 0})

/* Returns 0 after an error. */
pid_t tool_start(Arena *arena, Tool tool, Diagnostics *diagnostics);
/* Returns what it has printed; or NULL after an error, which quotes the end of that. */
const char *tool_finish(Arena *arena, Tool tool, pid_t process, Diagnostics *diagnostics);
/* Both. */
const char *tool_run(Arena *arena, Tool tool, Diagnostics *diagnostics);
#endif
