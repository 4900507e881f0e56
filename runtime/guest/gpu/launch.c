/* tta_launch and tta_draw: check what the caller gave, and lay out the memory that the kernel's parts read.
 */
#include "launch.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A pixel shader whose lanes wait for each other is run on this many pixels of a row at a time. */
enum { PIXELS_AT_ONCE = 64, PIXEL_BYTES = 4 };

static uint32_t round_up(uint32_t size_bytes)
{
    return (size_bytes + 7) & ~7U;
}

static void write_fields(const Launch *launch, uint8_t *block)
{
    const tta_kernel *kernel = launch->kernel;
    const GpuFieldRecord *fields = (const GpuFieldRecord *)(kernel->parts + kernel->head.part_count);
    for (const GpuFieldRecord *field = fields; field < fields + kernel->head.field_count; field++) {
        uintptr_t value =
            field->value < GPU_FIXED_VALUE ? launch->values[field->value] : field->value - GPU_FIXED_VALUE;
        for (uint32_t i = 0; i < field->size_bytes; i++, value >>= 8)
            block[field->offset + i] = (uint8_t)value;
    }
}

/* Returns the one allocation that holds the constant block, shared memory and the work-items, or NULL. */
static void *prepare(Launch *launch, const void *arguments, size_t argument_bytes, uint32_t most_items)
{
    const GpuDescriptor *head = &launch->kernel->head;
    uint32_t block_bytes = head->arguments_offset + argument_bytes;
    block_bytes = round_up(block_bytes > head->block_bytes ? block_bytes : head->block_bytes);
    uint64_t total = block_bytes + launch->values[GPU_SHARED_BYTES] + (uint64_t)most_items * head->item_bytes;
    uint8_t *memory = total < SIZE_MAX / 2 ? malloc(total + 1) : NULL;
    if (!memory)
        return NULL;
    memset(memory, 0, block_bytes);
    if (argument_bytes)
        memcpy(memory + head->arguments_offset, arguments, argument_bytes);
    launch->values[GPU_ARGUMENT_BYTES] = argument_bytes;
    write_fields(launch, memory);
    launch->block = memory;
    launch->shared = memory + block_bytes;
    return memory;
}

static bool takes_arguments(const tta_kernel *kernel, size_t argument_bytes)
{
    return argument_bytes >= kernel->head.least_argument_bytes && argument_bytes <= GPU_MAX_ARGUMENT_BYTES;
}

static bool set_sizes(Launch *launch, const uint32_t groups[3], const uint32_t size[3])
{
    uintptr_t *values = launch->values;
    const uintptr_t *required = launch->kernel->head.required_size;
    values[GPU_GROUP_ITEMS] = values[GPU_DIMENSIONS] = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (size[axis] - 1 >= GPU_MAX_GROUP_ITEMS || (required[0] && size[axis] != required[axis]))
            return false;
        values[GPU_SIZE_X + axis] = size[axis];
        values[GPU_GROUPS_X + axis] = groups[axis];
        values[GPU_GRID_X + axis] = groups[axis] * size[axis];
        values[GPU_GROUP_ITEMS] *= size[axis];
        if (values[GPU_GRID_X + axis] > 1)
            values[GPU_DIMENSIONS] = axis + 1;
    }
    return values[GPU_GROUP_ITEMS] <= GPU_MAX_GROUP_ITEMS &&
           values[GPU_GROUP_ITEMS] <= launch->kernel->head.most_items;
}

/* Where a wave is the unit, a group is one row of waves. */
static void set_rows(Launch *launch, uint32_t x, uint32_t y, uint32_t z)
{
    bool by_waves = launch->kernel->head.lanes_per_item > 1;
    launch->item_count = by_waves ? (x * y * z + GPU_WAVE_LANES - 1) / GPU_WAVE_LANES : x * y * z;
    launch->values[GPU_ROW_ITEMS] = by_waves ? launch->item_count : x;
    launch->rows_y = by_waves ? 1 : y;
    launch->rows_z = by_waves ? 1 : z;
}

int tta_launch_shared(const tta_kernel *kernel, tta_dim3 groups, tta_dim3 group_size, const void *arguments,
                      size_t argument_bytes, uint32_t shared_bytes)
{
    Launch launch = {.kernel = kernel};
    if (kernel->head.is_pixel_shader)
        return TTA_LAUNCH_WRONG_KIND;
    if (!set_sizes(&launch, (uint32_t[]){groups.x, groups.y, groups.z},
                   (uint32_t[]){group_size.x, group_size.y, group_size.z}))
        return TTA_LAUNCH_BAD_SIZE;
    if (!takes_arguments(kernel, argument_bytes))
        return TTA_LAUNCH_BAD_ARGUMENTS;
    if (shared_bytes > GPU_MAX_SHARED_BYTES)
        return TTA_LAUNCH_NO_MEMORY;
    if (!groups.x || !groups.y || !groups.z)
        return TTA_LAUNCH_OK;
    launch.values[GPU_ADDED_BYTES] = shared_bytes;
    /* Added memory starts at the next multiple of 16 at the latest. */
    launch.values[GPU_SHARED_BYTES] =
        round_up(kernel->head.shared_bytes + (shared_bytes ? shared_bytes + 15 : 0));
    set_rows(&launch, group_size.x, group_size.y, group_size.z);
    void *memory = prepare(&launch, arguments, argument_bytes, launch.item_count);
    if (!memory)
        return TTA_LAUNCH_NO_MEMORY;
    ((Runner)kernel->head.run)(&launch);
    free(memory);
    return TTA_LAUNCH_OK;
}

int tta_launch(const tta_kernel *kernel, tta_dim3 groups, tta_dim3 group_size, const void *arguments,
               size_t argument_bytes)
{
    return tta_launch_shared(kernel, groups, group_size, arguments, argument_bytes, 0);
}

static void draw_row(Launch *launch, uint32_t width, uint32_t step)
{
    for (uint32_t x = 0; x < width; x += step) {
        launch->values[GPU_FIRST_X] = x;
        set_rows(launch, width - x < step ? width - x : step, 1, 1);
        ((Runner)launch->kernel->head.run)(launch);
    }
}

int tta_draw(const tta_kernel *shader, tta_image image, tta_rectangle rectangle, const tta_input *inputs,
             uint32_t input_count, const void *arguments, size_t argument_bytes)
{
    if (!shader->head.is_pixel_shader)
        return TTA_LAUNCH_WRONG_KIND;
    if (rectangle.x > image.width || rectangle.width > image.width - rectangle.x ||
        rectangle.y > image.height || rectangle.height > image.height - rectangle.y)
        return TTA_LAUNCH_BAD_SIZE;
    if (!takes_arguments(shader, argument_bytes) || input_count < shader->head.input_count)
        return TTA_LAUNCH_BAD_ARGUMENTS;
    Launch launch = {.kernel = shader,
                     .values = {[GPU_SIZE_X] = rectangle.width,
                                [GPU_SIZE_Y] = rectangle.height,
                                [GPU_ORIGIN_X] = rectangle.x,
                                [GPU_ORIGIN_Y] = rectangle.y,
                                [GPU_INPUTS] = (uintptr_t)inputs}};
    void *memory = prepare(&launch, arguments, argument_bytes, PIXELS_AT_ONCE);
    if (!memory)
        return TTA_LAUNCH_NO_MEMORY;
    for (uint32_t y = 0; y < rectangle.height; y++) {
        size_t first_pixel = (size_t)(rectangle.y + y) * image.width + rectangle.x;
        launch.values[GPU_PIXELS] = (uintptr_t)(image.pixels + first_pixel * PIXEL_BYTES);
        launch.values[GPU_FIRST_Y] = y;
        draw_row(&launch, rectangle.width, shader->head.item_bytes ? PIXELS_AT_ONCE : rectangle.width);
    }
    free(memory);
    return TTA_LAUNCH_OK;
}
