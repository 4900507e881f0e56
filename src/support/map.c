/* Open addressing with linear probing over FNV-1a. */
#include "support/map.h"

#include <string.h>

typedef struct MapEntry {
    const void *key;
    size_t key_bytes;
    uint32_t hash, id;
} MapEntry;

static uint32_t hash_of(const void *key, size_t key_bytes)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < key_bytes; i++)
        hash = (hash ^ ((const uint8_t *)key)[i]) * 0x100000001b3;
    return (uint32_t)(hash ^ hash >> 32);
}

static MapEntry *find(const Map *map, const void *key, size_t key_bytes, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->key_bytes == key_bytes && memcmp(entry->key, key, key_bytes) == 0))
            return entry;
    }
}

static void grow(Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = ARENA_NEW(map->arena, MapEntry, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        const MapEntry *entry = &old.entries[i];
        if (entry->key)
            *find(map, entry->key, entry->key_bytes, entry->hash) = *entry;
    }
}

uint32_t map_get(const Map *map, const void *key, size_t key_bytes)
{
    const MapEntry *entry = map->count ? find(map, key, key_bytes, hash_of(key, key_bytes)) : NULL;
    return entry && entry->key ? entry->id : NO_ID;
}

void map_put(Map *map, const void *key, size_t key_bytes, uint32_t id)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint32_t hash = hash_of(key, key_bytes);
    MapEntry *entry = find(map, key, key_bytes, hash);
    if (!entry->key) {
        *entry = (MapEntry){arena_copy(map->arena, key, key_bytes, 1), key_bytes, hash, id};
        map->count++;
    }
    entry->id = id;
}

uint32_t map_get_name(const Map *map, const char *name)
{
    return map_get(map, name, strlen(name));
}

void map_put_name(Map *map, const char *name, uint32_t id)
{
    map_put(map, name, strlen(name), id);
}

uint32_t map_get_number(const Map *map, uint64_t number)
{
    return map_get(map, &number, sizeof number);
}

void map_put_number(Map *map, uint64_t number, uint32_t id)
{
    map_put(map, &number, sizeof number, id);
}
