/* Helps to write the simulator's JSON documents with Jansson. */
#ifndef SIM_JSON_H
#define SIM_JSON_H
#include "support/text.h"

#include <jansson.h>
#include <stdint.h>

/* Takes over `value`. A name that is not UTF-8 is written with its high bytes as \xNN. */
void json_put(json_t *object, const char *name, json_t *value);
void json_put_count(json_t *object, const char *name, uint64_t count);
/* The member of that name, made an empty object if it is missing. */
json_t *json_child(json_t *object, const char *name);
/* Appends the document and a line end, and releases it. */
void json_finish(json_t *document, Text *text);
#endif
