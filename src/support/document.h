/* Our JSON files. Each names its format and version. */
#ifndef SUPPORT_DOCUMENT_H
#define SUPPORT_DOCUMENT_H
#include "support/diagnostics.h"
#include "support/text.h"

#include <jansson.h>

/* Of version 1. */
json_t *document_create(const char *format);
/* Appends it, laid out by Jansson's flags, and releases it. */
void document_finish(json_t *document, size_t layout, Text *text);
/* Returns an object of that format and of version 1, which the caller releases; or NULL after an error. */
json_t *document_parse(const char *path, const Text *text, const char *format, Diagnostics *diagnostics);
json_t *document_load(const char *path, const char *format, Diagnostics *diagnostics);
/* Reports what json_unpack_ex() refused. Returns false. */
bool document_refuse(const char *path, const json_error_t *error, Diagnostics *diagnostics);
/* Refuses a member that is there but is not of that type. JSON_REAL stands for any number, and JSON_TRUE for
 * either truth value. */
bool document_expect(const char *path, const json_t *object, const char *key, json_type type,
                     Diagnostics *diagnostics);
/* Appends copies of a list of strings. A NULL list is empty. */
bool document_strings(Arena *arena, const char *path, const char *key, json_t *list, StringArray *strings,
                      Diagnostics *diagnostics);

/* Any bytes, as a string of hexadecimal digits. */
json_t *document_from_bytes(const void *bytes, size_t length);
bool document_to_bytes(const json_t *digits, Text *bytes);
#endif
