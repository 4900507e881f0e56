#include "machine/refusal.h"

bool refusal_try(Refusal *refusal, void (*read)(void *context), void *context)
{
    if (setjmp(refusal->exit))
        return false;
    read(context);
    return true;
}

void refuse_list(Refusal *refusal, Place place, const char *format, va_list arguments)
{
    Diagnostics *diagnostics = refusal->diagnostics;
    diagnostics_error(diagnostics, place, "%s", arena_format_list(diagnostics->arena, format, arguments));
    longjmp(refusal->exit, 1);
}

void refuse(Refusal *refusal, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_list(refusal, place, format, arguments);
}
