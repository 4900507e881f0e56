/* How the file readers give up: the first error unwinds to the reader's entry point. Readers keep all their
 * memory in arenas, so nothing leaks. */
#ifndef MACHINE_REFUSAL_H
#define MACHINE_REFUSAL_H
#include "support/diagnostics.h"

#include <setjmp.h>

typedef struct {
    Diagnostics *diagnostics;
    jmp_buf exit;
} Refusal;

/* Calls read(context). Returns false if that was ended by `refuse`. */
bool refusal_try(Refusal *refusal, void (*read)(void *context), void *context);
_Noreturn void refuse(Refusal *refusal, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void refuse_list(Refusal *refusal, Place place, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
#endif
