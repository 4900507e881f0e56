/* printf and its kin that need no stream. */
#include "console.h"
#include "format.h"
#include <stdio.h>

int vprintf(const char *format, va_list arguments)
{
    /* So that a machine that cannot print is refused, as it is for putchar. */
    if (!HAS_CONSOLE)
        (putchar)(0);
    return __tta_format(&(Sink){.room = SIZE_MAX}, format, arguments);
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments)
{
    Sink sink = {.buffer = buffer, .room = size ? size - 1 : 0};
    int count = __tta_format(&sink, format, arguments);
    if (size)
        *sink.buffer = 0;
    return count;
}

int vsprintf(char *buffer, const char *format, va_list arguments)
{
    return vsnprintf(buffer, SIZE_MAX, format, arguments);
}

DEFINE_FAMILY(int, , printf, (), ())
DEFINE_FAMILY(int, s, printf, (char *buffer, ), (buffer, ))
DEFINE_FAMILY(int, sn, printf, (char *buffer, size_t size, ), (buffer, size, ))
