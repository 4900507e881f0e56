/* Chooses the blocks of the next translation. */
#include "sim/engine/host.h"
#include "sim/translator/translator.h"

#include <stdlib.h>

/* Small enough for the first results to come soon, large enough for a loop nest to stay in one piece. */
enum { REGION_LIMIT_STEPS = 2000 };

typedef ARRAY(Block *) BlockArray;

static bool is_open(const Block *block, uint64_t least_count)
{
    return block && !block->is_claimed && block->length_limit > 1 && block->count >= least_count;
}

static int compare_heat(const void *first, const void *second)
{
    const Block *a = *(Block *const *)first, *b = *(Block *const *)second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->context > b->context) - (a->context < b->context);
}

static void claim(Region *region, Block *block)
{
    block->is_claimed = true;
    block->native_entry = region->blocks.count;
    region->step_count += block->step_count;
    ARRAY_PUSH(region->arena, region->blocks, (RegionBlock){.block = block, .count = block->count});
}

static uint32_t position_in(const Region *region, const Block *block)
{
    return block && block->native_entry < region->blocks.count &&
                   region->blocks.items[block->native_entry].block == block
               ? block->native_entry
               : NO_ID;
}

static void link_blocks(Region *region)
{
    ARRAY_EACH (entry, region->blocks) {
        for (uint32_t edge = 0; edge < 2; edge++)
            entry->successors[edge] = position_in(region, entry->block->edges[edge]);
        ARRAY_EACH (target, entry->block->targets)
            if (position_in(region, *target) != NO_ID)
                ARRAY_PUSH(region->arena, entry->targets, position_in(region, *target));
    }
}

Region *region_select(Simulator *simulator, Block *seed, uint64_t least_count)
{
    Arena *arena = arena_create();
    Region *region = ARENA_NEW(arena, Region, 1);
    region->arena = arena;
    if (seed)
        claim(region, seed);
    BlockArray hot = {0};
    ARRAY_EACH (block, simulator->blocks.all)
        if (is_open(*block, least_count))
            ARRAY_PUSH(arena, hot, *block);
    if (hot.count)
        qsort(hot.items, hot.count, sizeof *hot.items, compare_heat);
    ARRAY_EACH (block, hot)
        if (region->step_count < REGION_LIMIT_STEPS)
            claim(region, *block);
    if (region->blocks.count == 0) {
        arena_destroy(arena);
        return NULL;
    }

    link_blocks(region);
    const Slots *slots = &simulator->slots;
    region->slot_count = slots->values.count;
    region->types = ARENA_COPY(arena, slots->types.items, region->slot_count);
    region->constants = ARENA_COPY(arena, slots->values.items, region->slot_count);
    region->host = (RegionHost){simulator->memories,  simulator->machine->spaces.count,
                                simulator->arguments, simulator->results,
                                host_execute,         host_commit,
                                interpret_nan};
    return region;
}
