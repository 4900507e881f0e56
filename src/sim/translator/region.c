/* Chooses the blocks of the next translation. */
#include "sim/engine/host.h"
#include "sim/translator/translator.h"

#include <stdlib.h>

/* Translating a step takes as long as interpreting it 100,000 times. So a first translation is small, and
 * holds only blocks that are about as hot as its hottest; a merged one keeps whole loop nests together. */
enum { FIRST_LIMIT_STEPS = 400, FIRST_HEAT_RATIO = 16, MERGED_LIMIT_STEPS = 4000, MERGED_HEAT_RATIO = 256 };

typedef ARRAY(Block *) BlockArray;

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
    block->position = region->blocks.count;
    region->step_count += block->step_count;
    ARRAY_PUSH(region->arena, region->blocks, (RegionBlock){.block = block, .count = block->count});
}

static uint32_t position_in(const Region *region, const Block *block)
{
    return block && block->position < region->blocks.count &&
                   region->blocks.items[block->position].block == block
               ? block->position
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

static void claim_hottest(Region *region, BlockArray blocks, uint32_t limit_steps, uint64_t heat_ratio)
{
    if (blocks.count)
        qsort(blocks.items, blocks.count, sizeof *blocks.items, compare_heat);
    ARRAY_EACH (block, blocks)
        if (region->step_count < limit_steps && (*block)->count >= blocks.items[0]->count / heat_ratio)
            claim(region, *block);
}

static Region *create_region(void)
{
    Arena *arena = arena_create();
    Region *region = ARENA_NEW(arena, Region, 1);
    region->arena = arena;
    return region;
}

static Region *finish_region(Simulator *simulator, Region *region)
{
    Arena *arena = region->arena;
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
                                interpret_nan,        simulator->sites.list.items,
                                vector_lanes,         vector_evaluate};
    return region;
}

Region *region_select(Simulator *simulator, Block *seed, uint64_t least_count)
{
    Region *region = create_region();
    if (seed)
        claim(region, seed);
    BlockArray hot = {0};
    ARRAY_EACH (block, simulator->blocks.all)
        if (!(*block)->is_claimed && (*block)->length_limit > 1 && (*block)->count >= least_count)
            ARRAY_PUSH(region->arena, hot, *block);
    claim_hottest(region, hot, FIRST_LIMIT_STEPS, FIRST_HEAT_RATIO);
    return finish_region(simulator, region);
}

Region *region_merge(Simulator *simulator)
{
    Region *region = create_region();
    BlockArray translated = {0};
    ARRAY_EACH (block, simulator->blocks.all)
        if ((*block)->native)
            ARRAY_PUSH(region->arena, translated, *block);
    claim_hottest(region, translated, MERGED_LIMIT_STEPS, MERGED_HEAT_RATIO);
    return finish_region(simulator, region);
}
