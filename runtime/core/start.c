/* How a program starts and ends. The loader has set all data, and the compiler sets the stack pointer. */
#include "hooks.h"
#include <stdlib.h>
#include <ttaruntime.h>

/* The simulator reads these when the program enters _exit. */
volatile intptr_t __tta_exit_status, __tta_trap_kind, __tta_trap_address;

void (*__tta_run_exit_handlers)(void), (*__tta_flush_streams)(void);

int main(int count, char **arguments);

/* The simulator stops at this function's first instruction, by its name, so callers store the status first.
 * The compiler sends a program's own calls to _Exit, which does. */
__attribute__((noinline, noreturn)) void halt(void) __asm__("_exit");
void halt(void)
{
    for (;;)
        __asm__ volatile("");
}

void _Exit(int status)
{
    __tta_exit_status = status;
    if (TTA_PROGRAM(defines__exit))
        ((void (*)(int))(void *)halt)(status);
    halt();
}

void exit(int status)
{
    if (__tta_run_exit_handlers)
        __tta_run_exit_handlers();
    __asm__ volatile(".call_global_dtors" ::: "memory");
    if (__tta_flush_streams)
        __tta_flush_streams();
    _Exit(status);
}

void _start(void)
{
    static char *arguments[1];
    __asm__ volatile(".call_global_ctors" ::: "memory");
    exit(main(0, arguments));
}

void __tta_trap(int kind, uintptr_t address)
{
    __tta_trap_kind = kind;
    __tta_trap_address = address;
    halt();
}

void abort(void)
{
    __tta_trap(TTA_TRAP_ABORT, 0);
}
