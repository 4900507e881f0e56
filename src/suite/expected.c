#include "suite/expected.h"

#include "support/paths.h"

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

bool expected_is_text(Text output)
{
    for (size_t i = 0; i < output.length; i++)
        if ((unsigned char)output.bytes[i] < ' ' && output.bytes[i] != '\t' && output.bytes[i] != '\n')
            return false;
    return text_mark_length(text_string(&output)) == 0;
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

static const char *find_difference(Arena *arena, Text expected, Text output, bool counts_lines)
{
    size_t at = 0, line = 1, line_start = 0;
    for (; at < expected.length && at < output.length && expected.bytes[at] == output.bytes[at]; at++)
        if (expected.bytes[at] == '\n') {
            line++;
            line_start = at + 1;
        }
    if (at == expected.length && at == output.length)
        return NULL;
    size_t start = !counts_lines || at - line_start >= EXCERPT_BYTES ? at : line_start;
    return arena_format(arena, "at %s %zu: expected %s, got %s", counts_lines ? "line" : "byte",
                        counts_lines ? line : at, excerpt(arena, &expected, start),
                        excerpt(arena, &output, start));
}

const char *expected_compare_bytes(Arena *arena, Text expected, Text output)
{
    return find_difference(arena, expected, output, false);
}

const char *expected_compare(Arena *arena, const char *path, Text expected, Text output)
{
    bool is_text = strcmp(path_suffix(path), ".bin") != 0;
    const char *difference =
        is_text ? find_difference(arena, as_plain_text(arena, expected), as_plain_text(arena, output), true)
                : expected_compare_bytes(arena, expected, output);
    if (!difference)
        return NULL;
    if (is_text && (strncmp(text_string(&expected), "\xff\xfe", 2) == 0 ||
                    strncmp(text_string(&expected), "\xfe\xff", 2) == 0))
        return arena_format(arena, "%s is in UTF-16; save it as UTF-8", path);
    return arena_format(arena, "the output differs from %s %s", path, difference);
}

const char *expected_compare_files(Arena *arena, const char *folder, FileSet expected, FileSet written)
{
    ARRAY_EACH (file, expected) {
        const char *path = path_join(arena, folder, file->name);
        const NamedFile *other = file_set_find(written, file->name);
        if (!other)
            return arena_format(arena, "%s is expected, and the program did not write it", path);
        const char *difference = expected_compare_bytes(arena, file->bytes, other->bytes);
        if (difference)
            return arena_format(arena, "the program's file differs from %s %s", path, difference);
    }
    ARRAY_EACH (file, written)
        if (!file_set_find(expected, file->name))
            return arena_format(arena, "the program wrote %s, and there is no %s to compare it with",
                                file->name, *folder ? path_join(arena, folder, file->name) : "such file");
    return NULL;
}
