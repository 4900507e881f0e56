#include "suite/expected.h"

#include "suite/paths.h"

#include <string.h>

enum { EXCERPT_BYTES = 60 };

static Text as_plain_text(Arena *arena, Text text)
{
    Text plain = {.arena = arena};
    for (size_t i = text_mark_length(text_string(&text)); i < text.length; i++)
        if (text.bytes[i] != '\r' || text.bytes[i + 1] != '\n')
            text_append_bytes(&plain, text.bytes[i] == '\r' ? "\n" : &text.bytes[i], 1);
    return plain;
}

/* From `start` to the end of the line, as a C string. */
static const char *excerpt(Arena *arena, const Text *text, size_t start)
{
    if (start == text->length)
        return "nothing more";
    Text shown = {.arena = arena};
    for (size_t i = start; i < text->length && i < start + EXCERPT_BYTES; i++) {
        unsigned char byte = (unsigned char)text->bytes[i];
        if (byte == '\n') {
            text_append(&shown, "\\n");
            break;
        }
        text_format(&shown, byte < ' ' || byte > '~' ? "\\x%02x" : "%c", byte);
    }
    return arena_format(arena, "\"%s\"", text_string(&shown));
}

const char *expected_compare(Arena *arena, const char *path, Text expected, Text output)
{
    bool is_exact = strcmp(path_suffix(path), ".bin") == 0;
    if (!is_exact) {
        expected = as_plain_text(arena, expected);
        output = as_plain_text(arena, output);
    }
    size_t at = 0, line = 1, line_start = 0;
    for (; at < expected.length && at < output.length && expected.bytes[at] == output.bytes[at]; at++)
        if (expected.bytes[at] == '\n') {
            line++;
            line_start = at + 1;
        }
    if (at == expected.length && at == output.length)
        return NULL;
    if (!is_exact && (strncmp(text_string(&expected), "\xff\xfe", 2) == 0 ||
                      strncmp(text_string(&expected), "\xfe\xff", 2) == 0))
        return arena_format(arena, "%s is in UTF-16; save it as UTF-8", path);
    size_t start = is_exact || at - line_start >= EXCERPT_BYTES ? at : line_start;
    return arena_format(arena, "the output differs from %s at %s %zu: expected %s, got %s", path,
                        is_exact ? "byte" : "line", is_exact ? at : line, excerpt(arena, &expected, start),
                        excerpt(arena, &output, start));
}
