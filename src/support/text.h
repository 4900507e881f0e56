/* A growing buffer for text or bytes. Start with `Text text = {.arena = arena};`. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H
#include "support/arena.h"

typedef struct {
    Arena *arena;
    char *bytes; /* NULL while nothing was appended; else followed by a NUL */
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Never NULL. */
const char *text_string(const Text *text);
/* The length of the UTF-8 byte-order mark with which the string starts; 0 if it has none. */
size_t text_mark_length(const char *string);
#endif
