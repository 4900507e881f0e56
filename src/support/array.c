#include "support/array.h"

#include <assert.h>
#include <string.h>

void *array_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t total,
                 size_t item_bytes)
{
    assert(total < UINT32_MAX);
    size_t doubled = *capacity ? (size_t)*capacity * 2 : 4;
    *capacity = (uint32_t)(doubled > total && doubled < UINT32_MAX ? doubled : total);
    void *grown = arena_allocate(arena, *capacity, item_bytes);
    return count ? memcpy(grown, items, count * item_bytes) : grown;
}

uint32_t ids_find(IdArray ids, uint32_t id)
{
    for (uint32_t i = 0; i < ids.count; i++)
        if (ids.items[i] == id)
            return i;
    return NO_ID;
}

uint32_t *ids_unset(Arena *arena, size_t count)
{
    return memset(ARENA_NEW(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}
