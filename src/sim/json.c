#include "sim/json.h"

#include <stdlib.h>

void json_put(json_t *object, const char *name, json_t *value)
{
    if (json_object_set(object, name, value) != 0) {
        Text escaped = {.arena = arena_create()};
        for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
            text_format(&escaped, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
        json_object_set(object, text_string(&escaped), value);
        arena_destroy(escaped.arena);
    }
    json_decref(value);
}

void json_put_count(json_t *object, const char *name, uint64_t count)
{
    json_put(object, name, json_integer((json_int_t)count));
}

json_t *json_child(json_t *object, const char *name)
{
    json_t *child = json_object_get(object, name);
    if (!child)
        json_put(object, name, child = json_object());
    return child;
}

void json_finish(json_t *document, Text *text)
{
    char *string = json_dumps(document, JSON_INDENT(1));
    text_format(text, "%s\n", string);
    free(string);
    json_decref(document);
}
