#include "support/document.h"

#include "support/file.h"

#include <string.h>

enum { VALUE_LIMIT = 1 << 21 };

static const char hex_digits[] = "0123456789abcdef";

json_t *document_create(const char *format)
{
    return json_pack("{s:s, s:i}", "format", format, "version", 1);
}

static int append_piece(const char *piece, size_t length, void *text)
{
    text_append_bytes(text, piece, length);
    return 0;
}

void document_finish(json_t *document, size_t layout, Text *text)
{
    enum { DIGITS = 12 };
    json_dump_callback(document, append_piece, text, layout | JSON_REAL_PRECISION(DIGITS));
    text_append(text, "\n");
    json_decref(document);
}

json_t *document_parse(const char *path, const Text *text, const char *format, Diagnostics *diagnostics)
{
    /* Jansson takes some 200 bytes for a value that the file spells in three. */
    size_t value_count = 0;
    for (size_t i = 0; i < text->length; i++)
        value_count += text->bytes[i] == ',' || text->bytes[i] == '[' || text->bytes[i] == '{';
    if (value_count > VALUE_LIMIT) {
        diagnostics_error(diagnostics, (Place){path, 0},
                          "a JSON file may have at most %d commas and opening brackets", VALUE_LIMIT);
        return NULL;
    }
    size_t start = text_mark_length(text_string(text));
    json_error_t error;
    json_t *document =
        json_loadb(text_string(text) + start, text->length - start, JSON_REJECT_DUPLICATES, &error);
    if (!document) {
        diagnostics_error(diagnostics, (Place){path, error.line > 0 ? (uint32_t)error.line : 0},
                          "this is not JSON in UTF-8: %s", error.text);
        return NULL;
    }
    const char *found = json_string_value(json_object_get(document, "format"));
    const json_t *version = json_object_get(document, "version");
    if (!found || strcmp(found, format) != 0 || !json_is_number(version))
        diagnostics_error(diagnostics, (Place){path, 0},
                          "this file must hold \"format\": \"%s\", \"version\": 1", format);
    else if (json_number_value(version) != 1)
        diagnostics_error(diagnostics, (Place){path, 0},
                          "this file has version %g, and these tools read version 1; use newer ones",
                          json_number_value(version));
    else
        return document;
    json_decref(document);
    return NULL;
}

json_t *document_load(const char *path, const char *format, Diagnostics *diagnostics)
{
    Text text = {.arena = diagnostics->arena};
    return file_read(path, &text, diagnostics) ? document_parse(path, &text, format, diagnostics) : NULL;
}

bool document_refuse(const char *path, const json_error_t *error, Diagnostics *diagnostics)
{
    static const char unknown[] = "left unpacked: ";
    const char *keys = strstr(error->text, unknown);
    if (keys)
        return diagnostics_error(diagnostics, (Place){path, 0}, "unknown key: %s", keys + strlen(unknown));
    return diagnostics_error(diagnostics, (Place){path, 0},
                             "a key is missing or its value is of the wrong kind: %s", error->text);
}

bool document_expect(const char *path, const json_t *object, const char *key, json_type type,
                     Diagnostics *diagnostics)
{
    static const char *const names[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_STRING] = "a string",
                                        [JSON_INTEGER] = "a whole number, with no point or quotes",
                                        [JSON_REAL] = "a number, with no quotes",
                                        [JSON_TRUE] = "true or false, with no quotes"};
    const json_t *member = json_object_get(object, key);
    return !member || json_typeof(member) == type || (type == JSON_REAL && json_is_number(member)) ||
           (type == JSON_TRUE && json_is_boolean(member)) ||
           diagnostics_error(diagnostics, (Place){path, 0}, "\"%s\" must be %s", key, names[type]);
}

bool document_strings(Arena *arena, const char *path, const char *key, json_t *list, StringArray *strings,
                      Diagnostics *diagnostics)
{
    bool valid = !list || json_is_array(list);
    for (size_t i = 0; valid && i < json_array_size(list); i++) {
        const char *string = json_string_value(json_array_get(list, i));
        valid = string != NULL;
        if (valid)
            ARRAY_PUSH(arena, *strings, arena_string(arena, string));
    }
    return valid || diagnostics_error(diagnostics, (Place){path, 0}, "\"%s\" must be a list of strings", key);
}

json_t *document_from_bytes(const void *bytes, size_t length)
{
    Arena *scratch = arena_create();
    char *digits = ARENA_NEW(scratch, char, 2 * length + 1);
    for (size_t i = 0; i < length; i++) {
        digits[2 * i] = hex_digits[((const uint8_t *)bytes)[i] >> 4];
        digits[2 * i + 1] = hex_digits[((const uint8_t *)bytes)[i] & 15];
    }
    json_t *string = json_stringn_nocheck(digits, 2 * length);
    arena_destroy(scratch);
    return string;
}

bool document_to_bytes(const json_t *digits, Text *bytes)
{
    const char *string = json_string_value(digits);
    size_t length = json_string_length(digits);
    if (!string || length % 2 || strspn(string, hex_digits) != length)
        return false;
    for (size_t i = 0; i < length; i += 2) {
        uint8_t byte = (uint8_t)((strchr(hex_digits, string[i]) - hex_digits) << 4 |
                                 (strchr(hex_digits, string[i + 1]) - hex_digits));
        text_append_bytes(bytes, &byte, 1);
    }
    return true;
}
