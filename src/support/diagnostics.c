#include "support/diagnostics.h"

static void record(Diagnostics *diagnostics, Severity severity, Place place, const char *message)
{
    if (place.file)
        place.file = arena_string(diagnostics->arena, place.file);
    ARRAY_PUSH(diagnostics->arena, diagnostics->list, (Diagnostic){severity, place, message});
    diagnostics->error_count += severity == SEVERITY_ERROR;
}

bool diagnostics_error(Diagnostics *diagnostics, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(diagnostics, SEVERITY_ERROR, place, arena_format_list(diagnostics->arena, format, arguments));
    va_end(arguments);
    return false;
}

void diagnostics_add(Diagnostics *diagnostics, Severity severity, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(diagnostics, severity, place, arena_format_list(diagnostics->arena, format, arguments));
    va_end(arguments);
}

void diagnostics_merge(Diagnostics *diagnostics, const Diagnostics *other)
{
    ARRAY_EACH (item, other->list)
        record(diagnostics, item->severity, item->place, arena_string(diagnostics->arena, item->message));
}

char *diagnostic_format(Arena *arena, const Diagnostic *diagnostic, const char *tool)
{
    static const char *const names[] = {"error", "warning", "note", "remark"};
    Place place = diagnostic->place;
    const char *severity = names[diagnostic->severity];
    if (place.file && place.line)
        return arena_format(arena, "%s:%u: %s: %s", place.file, place.line, severity, diagnostic->message);
    return arena_format(arena, "%s: %s: %s", place.file ? place.file : tool, severity, diagnostic->message);
}

void diagnostics_flush(Diagnostics *diagnostics, const char *tool, FILE *stream)
{
    ARRAY_EACH (item, diagnostics->list)
        fprintf(stream, "%s\n", diagnostic_format(diagnostics->arena, item, tool));
    diagnostics->list.count = 0;
}
