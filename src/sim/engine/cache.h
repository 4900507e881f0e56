/* The tags of a set-associative cache: write-back, write-allocate, least recently used. It holds no data. */
#ifndef SIM_ENGINE_CACHE_H
#define SIM_ENGINE_CACHE_H
#include "support/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t number; /* the address divided by the size of a line */
    bool is_valid, is_dirty;
} CacheLine;

typedef struct {
    CacheLine *lines; /* by set, and within one the most recent first */
    uint32_t set_count, way_count;
} CacheTags;

typedef enum { CACHE_HIT, CACHE_MISS, CACHE_MISS_AND_WRITE_BACK } CacheResult;

CacheTags cache_tags_create(Arena *arena, uint32_t line_count, uint32_t way_count);
CacheResult cache_tags_use(CacheTags *tags, uint64_t line_number, bool is_write);
#endif
