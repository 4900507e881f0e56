/* Hash maps from byte strings to ids. Start with `Map map = {.arena = arena};`.
 * There is no iteration, so no output can depend on hash order. */
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H
#include "support/array.h"

typedef struct {
    Arena *arena;
    struct MapEntry *entries;
    uint32_t count, capacity;
} Map;

/* Returns NO_ID for an unknown key. A key that is a struct must have no padding. */
uint32_t map_get(const Map *map, const void *key, size_t key_bytes);
/* Copies the key. Replaces an earlier id. */
void map_put(Map *map, const void *key, size_t key_bytes, uint32_t id);
uint32_t map_get_name(const Map *map, const char *name);
void map_put_name(Map *map, const char *name, uint32_t id);
uint32_t map_get_number(const Map *map, uint64_t number);
void map_put_number(Map *map, uint64_t number, uint32_t id);
#endif
