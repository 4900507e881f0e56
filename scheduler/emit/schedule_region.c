/* Schedules a region. Whatever does not fit as a whole is cut in two, down to single operations, for which
 * the allocator has made sure of registers; so scheduling fails only where a route needs a register
 * to spare. */
#include "scheduler/emit/schedule_region.h"

#include "scheduler/emit/pieces.h"
#include "scheduler/place/list_scheduling.h"
#include "scheduler/tuning.h"

#include <stdlib.h>

int64_t effort_for(const Region *region, uint32_t count)
{
    const Function *function = region->function;
    if (!function_optimises(function, OPTIMISE_SEARCH))
        return 0;
    float share = function_stake(function, region->frequency, count) / function->backend->stakes;
    float effort = MIN(MAX(function->backend->effort * share, (float)(STEP_EFFORT * count)),
                       (float)(MOST_STEP_EFFORT * count));
    return (int64_t)(effort * (function->is_trial ? TRIAL_EFFORT_SHARE : 1));
}

static int compare_slowest_first(const void *left, const void *right)
{
    const Region *a = *(const Region *const *)left, *b = *(const Region *const *)right;
    int64_t first = effort_for(a, a->items.count) * (a->is_loop ? LOOP_EFFORT_FACTOR : 1),
            second = effort_for(b, b->items.count) * (b->is_loop ? LOOP_EFFORT_FACTOR : 1);
    return (first < second) - (first > second);
}

void regions_sort_slowest_first(Region **regions, uint32_t count)
{
    if (count)
        qsort((void *)regions, count, sizeof *regions, compare_slowest_first);
}

static const Schedule *schedule_items(Arena *arena, const Region *region, const RegionStep *items,
                                      uint32_t count)
{
    const RegionStep *last = &items[count - 1];
    RegionStep *closed = ARENA_NEW(region->layout_arena, RegionStep, count + 1);
    for (uint32_t index = 0; index < count; index++)
        closed[index] = items[index];
    if (region_step_goes_on(last))
        closed[count++] = (RegionStep){.exit = EXIT_FALL, .live_beyond = last->live_after};
    const Function *function = region->function;
    int64_t effort = effort_for(region, count);
    /* A jump in the slots of another needs its condition even where that one is taken. */
    bool may_overlap = function_optimises(function, OPTIMISE_OVERLAPPED_JUMPS) &&
                       function_optimises(function, OPTIMISE_SPECULATION) &&
                       function_optimises(function, OPTIMISE_DELAY_SLOTS);
    const Graph *graph =
        graph_build(arena, function, closed, count, may_overlap ? SHAPE_OVERLAPPED_JUMPS : SHAPE_STRAIGHT);
    if (!graph->has_overlapped_jumps)
        return list_schedule(arena, graph, effort);
    const Schedule *overlapped = list_schedule(arena, graph, effort / 2);
    const Schedule *plain =
        list_schedule(arena, graph_build(arena, function, closed, count, SHAPE_STRAIGHT), effort / 2);
    return !plain || (overlapped && schedule_expected_cycles(overlapped) + OVERLAPPED_JUMPS_GAIN <
                                        schedule_expected_cycles(plain))
               ? overlapped
               : plain;
}

/* The cut near the middle at which the fewest registers are live; 0 if there is none. */
static uint32_t find_cut(const RegionStep *items, uint32_t count)
{
    uint32_t best = 0, best_cost = UINT32_MAX;
    for (uint32_t cut = 1; cut < count; cut++) {
        uint32_t cost = registers_count(&items[cut - 1].live_after) +
                        24 * (MAX(2 * cut, count) - MIN(2 * cut, count)) / count;
        if (!items[cut - 1].is_glued && cost < best_cost) {
            best = cut;
            best_cost = cost;
        }
    }
    return best;
}

void schedule_piece(Region *region, const RegionStep *items, uint32_t count)
{
    if (!count || region->lacks_registers)
        return;
    uint32_t cut = find_cut(items, count);
    if (!cut ||
        (count <= PIECE_STEP_LIMIT && function_optimises(region->function, OPTIMISE_LIST_SCHEDULING))) {
        Arena *scratch = arena_create();
        const Schedule *schedule = schedule_items(scratch, region, items, count);
        if (schedule)
            layout_straight(region, schedule);
        arena_destroy(scratch);
        region->lacks_registers = !schedule && !cut;
        if (schedule || !cut)
            return;
    }
    schedule_piece(region, items, cut);
    schedule_piece(region, items + cut, count - cut);
}

void region_leave_unscheduled(Region *region)
{
    region->layout = ARENA_NEW(region->function->arena, Layout, 1);
}

void region_schedule(Region *region)
{
    region->arena = arena_create();
    region->diagnostics = (Diagnostics){.arena = region->arena};
    region->layout_arena = arena_create();
    region->layout = ARENA_NEW(region->layout_arena, Layout, 1);
    *region->layout = layout_empty(region->layout_arena);
    if (region->is_loop) {
        Arena *scratch = arena_create();
        schedule_loop(region, scratch);
        arena_destroy(scratch);
        return;
    }
    const RegionStep *first = region->items.items;
    ARRAY_EACH (item, region->items)
        if (item->step && item->step->opcode == MACHINE_ASSEMBLY) {
            schedule_piece(region, first, (uint32_t)(item - first));
            layout_assembly(region, item->step);
            first = item + 1;
        }
    schedule_piece(region, first, (uint32_t)(region->items.items + region->items.count - first));
}
