/* scanf and its kin. */
#include "../core/format.h"
#include "scanner.h"
#include <stdio.h>

int vsscanf(const char *text, const char *format, va_list arguments)
{
    Scanner scanner = __tta_scan_string(text);
    return __tta_scan(&scanner, format, arguments);
}

static int read_stream(Scanner *scanner)
{
    return getc((FILE *)scanner->source);
}

int vfscanf(FILE *stream, const char *format, va_list arguments)
{
    Scanner scanner = {.read = read_stream, .source = stream, .next = SCANNER_UNREAD, .limit = SIZE_MAX};
    int count = __tta_scan(&scanner, format, arguments);
    if (scanner.next >= 0)
        ungetc(scanner.next, stream);
    return count;
}

int vscanf(const char *format, va_list arguments)
{
    return vfscanf(stdin, format, arguments);
}

DEFINE_FAMILY(int, , scanf, (), ())
DEFINE_FAMILY(int, f, scanf, (FILE * stream, ), (stream, ))
DEFINE_FAMILY(int, s, scanf, (const char *text, ), (text, ))
