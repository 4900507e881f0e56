/* Messages for the user. Libraries collect them here; only a command's main prints them.
 * Start with `Diagnostics diagnostics = {.arena = arena};`. One thread at a time. */
#ifndef SUPPORT_DIAGNOSTICS_H
#define SUPPORT_DIAGNOSTICS_H
#include "support/array.h"

#include <stdio.h>

typedef struct {
    const char *file; /* NULL if there is none */
    uint32_t line;    /* from 1; 0 if there is none */
} Place;
#define NOWHERE ((Place){NULL, 0})

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_REMARK } Severity;

typedef struct {
    Severity severity;
    Place place;
    const char *message;
} Diagnostic;

typedef struct {
    Arena *arena;
    ARRAY(Diagnostic) list;
    uint32_t error_count;
} Diagnostics;

/* A message starts in lower case, names the cause and the remedy, and has no final full stop.
 * Returns false, so that a caller can `return diagnostics_error(...)`. */
bool diagnostics_error(Diagnostics *diagnostics, Place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void diagnostics_add(Diagnostics *diagnostics, Severity severity, Place place, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Copies every message of `other`. */
void diagnostics_merge(Diagnostics *diagnostics, const Diagnostics *other);
/* "FILE:LINE: error: MESSAGE". `tool` stands for a missing file. */
char *diagnostic_format(Arena *arena, const Diagnostic *diagnostic, const char *tool);
/* Prints the messages, a line each, and forgets them. `error_count` stays. */
void diagnostics_flush(Diagnostics *diagnostics, const char *tool, FILE *stream);
#endif
