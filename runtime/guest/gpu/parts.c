/* Runs the parts of a GPU kernel: group after group, and within a group always the work-items that wait for
 * the earliest part. abi.h describes what the compiler provides. */
#include "launch.h"

#include <stdbool.h>

typedef void (*PartFunction)(const uintptr_t *values, const void *block, void *shared, void *row_items);

static void run_part(Launch *launch, uint32_t part, char *items)
{
    uintptr_t *values = launch->values;
    PartFunction function = (PartFunction)launch->kernel->parts[part % GPU_PHASE].function;
    uint32_t row_bytes = values[GPU_ROW_ITEMS] * launch->kernel->head.item_bytes;
    values[GPU_PART] = part;
    values[GPU_LOCAL_INDEX] = 0;
    for (uint32_t z = 0; z < launch->rows_z; z++)
        for (uint32_t y = 0; y < launch->rows_y; y++) {
            values[GPU_LOCAL_Y] = y;
            values[GPU_LOCAL_Z] = z;
            function(values, launch->block, launch->shared, items);
            values[GPU_LOCAL_INDEX] += values[GPU_ROW_ITEMS];
            items = (char *)((uintptr_t)items + row_bytes);
        }
}

static bool next_group(uintptr_t *values)
{
    for (int axis = 0; axis < 3; axis++) {
        if (++values[GPU_GROUP_X + axis] < values[GPU_GROUPS_X + axis])
            return true;
        values[GPU_GROUP_X + axis] = 0;
    }
    return false;
}

void __tta_gpu_run_plain(Launch *launch)
{
    do
        run_part(launch, 0, NULL);
    while (next_group(launch->values));
}

static GpuItem *item_at(const Launch *launch, char *items, uint32_t index)
{
    return (GpuItem *)(items + index * launch->kernel->head.item_bytes);
}

static uint32_t earliest_part(const Launch *launch, char *items, uint32_t phase)
{
    uint32_t earliest = UINT32_MAX;
    for (uint32_t i = 0; i < launch->item_count; i++) {
        uint32_t rank = item_at(launch, items, i)->part ^ phase;
        earliest = rank < earliest ? rank : earliest;
    }
    return earliest ^ phase;
}

static void exchange_in_wave(const Launch *launch, uint32_t part, char *wave, uint32_t lanes)
{
    bool is_ballot = launch->kernel->parts[part % GPU_PHASE].wait == GPU_WAIT_BALLOT;
    uint32_t votes = 0;
    for (uint32_t lane = lanes; is_ballot && lane-- > 0;) {
        const GpuItem *item = item_at(launch, wave, lane);
        votes = 2 * votes + (item->part == part ? item->offered : 0);
    }
    for (uint32_t lane = 0; lane < lanes; lane++) {
        GpuItem *item = item_at(launch, wave, lane);
        if (item->part != part)
            continue;
        if (is_ballot) {
            item->received = votes;
        } else {
            const GpuItem *source =
                item->source_lane < lanes ? item_at(launch, wave, item->source_lane) : item;
            item->received = (source->part == part ? source : item)->offered;
        }
    }
}

static void exchange(const Launch *launch, uint32_t part, char *items)
{
    uint32_t lanes = launch->kernel->head.wave_lanes;
    for (uint32_t first = 0; first < launch->item_count; first += lanes) {
        uint32_t left = launch->item_count - first;
        exchange_in_wave(launch, part, (char *)item_at(launch, items, first), left < lanes ? left : lanes);
    }
}

static void run_group(Launch *launch, char *items)
{
    for (uint32_t i = 0; i < launch->item_count; i++)
        item_at(launch, items, i)->part = 0;
    for (uint32_t part = 0; part != GPU_ENDED; part = earliest_part(launch, items, part & GPU_PHASE)) {
        if (launch->kernel->parts[part % GPU_PHASE].wait >= GPU_WAIT_SHUFFLE)
            exchange(launch, part, items);
        run_part(launch, part, items);
    }
}

void __tta_gpu_run_stateful(Launch *launch)
{
    char *items = (char *)launch->shared + launch->values[GPU_SHARED_BYTES];
    do
        run_group(launch, items);
    while (next_group(launch->values));
}
