#include "support/bits.h"
#include "support/bitset.h"
#include "support/file.h"
#include "support/map.h"
#include "support/parallel.h"
#include "tests/unit.h"

static void arrays_and_maps_keep_their_items_as_they_grow(void)
{
    Arena *arena = arena_create();
    IdArray ids = {0};
    Map map = {.arena = arena};
    for (uint32_t i = 0; i < 10000; i++) {
        ARRAY_PUSH(arena, ids, i * 3);
        map_put_name(&map, arena_format(arena, "name%u", i), i);
    }
    CU_ASSERT_EQUAL(ids_find(ids, 2997), 999);
    CU_ASSERT_EQUAL(ids_find(ids, 2998), NO_ID);
    CU_ASSERT_EQUAL(map_get_name(&map, "name7777"), 7777);
    CU_ASSERT_EQUAL(map_get_name(&map, "name"), NO_ID);
    arena_destroy(arena);
}

static void released_memory_comes_back_zeroed(void)
{
    Arena *arena = arena_create();
    arena_string(arena, "kept");
    ArenaMark mark = arena_mark(arena);
    char *first = arena_string(arena, "dirty");
    arena_release(arena, mark);
    char *second = ARENA_NEW(arena, char, 6);
#ifndef __SANITIZE_ADDRESS__ /* which never reuses memory so soon */
    CU_ASSERT_PTR_EQUAL(first, second);
#endif
    CU_ASSERT_EQUAL(second[4], 0);
    arena_destroy(arena);
}

static void bit_sets_iterate_across_words(void)
{
    Arena *arena = arena_create();
    BitSet set = bitset_create(arena, 200);
    bitset_add(set, 63);
    bitset_add(set, 64);
    bitset_add(set, 199);
    uint32_t sum = 0;
    BITSET_EACH (member, set)
        sum += member;
    CU_ASSERT_EQUAL(sum, 326);
    CU_ASSERT_EQUAL(bits_sign_extend(200, 8), -56);
    arena_destroy(arena);
}

static void square(void *results, uint32_t index)
{
    ((uint32_t *)results)[index] += index * index;
}

static void every_job_runs_once(void)
{
    uint32_t results[100] = {0};
    parallel_for(4, COUNT_OF(results), square, results);
    for (uint32_t i = 0; i < COUNT_OF(results); i++)
        CU_ASSERT_EQUAL(results[i], i * i);
}

static void a_missing_file_is_named(void)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    CU_ASSERT_FALSE_FATAL(file_read("absent.adf", &(Text){.arena = arena}, &diagnostics));
    CU_ASSERT_STRING_EQUAL(diagnostic_format(arena, diagnostics.list.items, "tta"),
                           "absent.adf: error: cannot open this file: No such file or directory");
    arena_destroy(arena);
}

int main(void)
{
    return UNIT_RUN(UNIT(arrays_and_maps_keep_their_items_as_they_grow),
                    UNIT(released_memory_comes_back_zeroed), UNIT(bit_sets_iterate_across_words),
                    UNIT(every_job_runs_once), UNIT(a_missing_file_is_named));
}
