#include "sim/engine/cache.h"

CacheTags cache_tags_create(Arena *arena, uint32_t line_count, uint32_t way_count)
{
    return (CacheTags){ARENA_NEW(arena, CacheLine, line_count), line_count / way_count, way_count};
}

CacheResult cache_tags_use(CacheTags *tags, uint64_t line_number, bool is_write)
{
    CacheLine *set = &tags->lines[line_number % tags->set_count * tags->way_count];
    uint32_t way = 0;
    while (way + 1 < tags->way_count && set[way].is_valid && set[way].number != line_number)
        way++;
    CacheLine found = set[way];
    bool hits = found.is_valid && found.number == line_number;
    for (; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = (CacheLine){line_number, true, is_write || (hits && found.is_dirty)};
    return hits ? CACHE_HIT : found.is_dirty ? CACHE_MISS_AND_WRITE_BACK : CACHE_MISS;
}
