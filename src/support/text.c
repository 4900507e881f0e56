#include "support/text.h"

#include <stdio.h>
#include <string.h>

/* Returns where `length` more bytes, and a NUL, may go. */
static char *extend(Text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = text->length * 2 + length + 64;
        char *grown = arena_allocate(text->arena, text->capacity, 1);
        text->bytes = text->length ? memcpy(grown, text->bytes, text->length) : grown;
    }
    text->length += length;
    text->bytes[text->length] = '\0';
    return text->bytes + text->length - length;
}

void text_append(Text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_append_bytes(Text *text, const void *bytes, size_t length)
{
    if (length)
        memcpy(extend(text, length), bytes, length);
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf(extend(text, length), length + 1, format, again);
    va_end(again);
    va_end(arguments);
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

size_t text_mark_length(const char *string)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(string, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}
