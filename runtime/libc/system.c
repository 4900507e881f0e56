/* The system under newlib, but for its files: a heap, a clock, and the end of a program that fails. */
#include "../core/console.h"
#include "errors.h"
#include "host.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/times.h>
#include <ttaruntime.h>

enum { STACK_RESERVE_BYTES = 1024 };

static int fail(int error)
{
    set_error(error);
    return -1;
}

/* The first address above the heap, or 0. The simulator faults when the stack pointer goes below it. */
volatile uintptr_t __tta_heap_end;

/* The heap grows from the end of the data towards the stack. */
void *_sbrk(ptrdiff_t change)
{
    extern char _end[];
    /* A stack within or below the heap is a program's own. The one above it stays where it was last seen. */
    static uintptr_t ceiling = UINTPTR_MAX;
    uintptr_t stack, start = (uintptr_t)_end, top = __tta_heap_end;
    top = top ? top : start;
    __asm__ volatile(".read_sp %0" : "=r"(stack));
    if (stack >= top)
        ceiling = stack;
    size_t room = ceiling - top > STACK_RESERVE_BYTES ? ceiling - top - STACK_RESERVE_BYTES : 0;
    if (change < 0 ? -(size_t)change > top - start : (size_t)change > room)
        return (void *)(intptr_t)fail(ENOMEM);
    __tta_heap_end = top + change;
    return (void *)top;
}

int _getpid(void)
{
    return 1;
}

/* Reached by a signal that has no handler. */
int _kill(int process, int signal)
{
    abort();
}

int _gettimeofday(struct timeval *now, void *zone)
{
    return fail(ENOSYS);
}

clock_t _times(struct tms *times)
{
    if (ASK_HOST(HOST_CYCLES, 0, 0, 0) != 0)
        return fail(ENOSYS);
    *times = (struct tms){.tms_utime = __tta_host_mailbox[HOST_FIRST]};
    return times->tms_utime;
}

/* newlib's own needs its streams, and so a machine that can print. */
void __assert_func(const char *file, int line, const char *function, const char *condition)
{
    static const char MESSAGE[] = "%s:%d: %s: assertion \"%s\" failed\n";
    if (HAS_CONSOLE && TTA_PROGRAM(uses_host))
        dprintf(2, MESSAGE, file, line, function ? function : "?", condition);
    else if (HAS_CONSOLE)
        printf(MESSAGE, file, line, function ? function : "?", condition);
    abort();
}

float __ieee754_sqrtf(float value)
{
    return __builtin_sqrtf(value);
}

double __ieee754_sqrt(double value)
{
    return __builtin_sqrt(value);
}

#if __SIZEOF_DOUBLE__ == 4
double sqrt(double value)
{
    return __builtin_sqrtf(value);
}

double __ieee754_hypot(double a, double b)
{
    return __builtin_hypotf(a, b);
}

double fma(double a, double b, double c)
{
    return __builtin_fmaf(a, b, c);
}
#endif
