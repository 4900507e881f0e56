/* What the compiler and the launcher agree on. Both include this file.
 *
 * A kernel is cut into parts at the points where work-items wait for each other. A part is a function that
 * loops over one row of work-items, those that differ only in x. */
#ifndef RUNTIME_GUEST_GPU_ABI_H
#define RUNTIME_GUEST_GPU_ABI_H
#include <stdint.h>

enum { GPU_MAX_GROUP_ITEMS = 1024, GPU_MAX_ARGUMENT_BYTES = 4096, GPU_MAX_SHARED_BYTES = 65536 };
/* Of a wave that is run as a whole. */
enum { GPU_WAVE_LANES = 64 };

/* The words that describe a row to a part. In a pixel shader the size is the rectangle's. */
typedef enum {
    GPU_LOCAL_X, /* the work-item's id within its group */
    GPU_LOCAL_Y,
    GPU_LOCAL_Z,
    GPU_LOCAL_INDEX, /* x + size x * (y + size y * z); its low bits are the lane */
    GPU_GROUP_X,
    GPU_GROUP_Y,
    GPU_GROUP_Z,
    GPU_SIZE_X, /* of a group */
    GPU_SIZE_Y,
    GPU_SIZE_Z,
    GPU_GROUPS_X, /* how many there are */
    GPU_GROUPS_Y,
    GPU_GROUPS_Z,
    GPU_GRID_X, /* groups times size */
    GPU_GRID_Y,
    GPU_GRID_Z,
    GPU_DIMENSIONS,     /* 1 to 3 */
    GPU_GROUP_ITEMS,    /* the product of the sizes */
    GPU_SHARED_BYTES,   /* declared and added at the launch */
    GPU_ADDED_BYTES,    /* of shared memory, as the launch asked */
    GPU_ARGUMENT_BYTES, /* as given */
    GPU_ORIGIN_X,       /* of the rectangle */
    GPU_ORIGIN_Y,
    GPU_FIRST_X, /* the row's first pixel, within the rectangle */
    GPU_FIRST_Y,
    GPU_ROW_ITEMS, /* the length of the part's loop, at least 1 */
    GPU_PART,      /* the part that is being run, and the phase */
    GPU_PIXELS,    /* the address of the row's first pixel */
    GPU_INPUTS,    /* the address of the tta_inputs */
    GPU_VALUE_COUNT,
    GPU_FIXED_VALUE = GPU_VALUE_COUNT, /* in a field: the number 0; those after it are 1, 2 and so on */
} GpuValue;

/* Why a work-item waits before a part. */
typedef enum {
    GPU_WAIT_NONE,
    GPU_WAIT_BARRIER,
    GPU_WAIT_CONVERGE,
    GPU_WAIT_SHUFFLE,
    GPU_WAIT_BALLOT
} GpuWait;

/* The start of the record that keeps a work-item between parts; the values that it needs later follow. */
typedef struct {
    uint32_t part; /* the next one and the phase, or GPU_ENDED */
    uint32_t offered, source_lane, received;
} GpuItem;
/* A barrier flips a work-item's phase, and all those in the old phase run before any in the new. */
enum { GPU_PHASE = 1 << 20, GPU_ENDED = 1 << 21 };

/* A tta_kernel: only words as wide as a pointer. A GpuPart for each part follows, then a GpuFieldRecord for
 * each field. */
typedef struct {
    uintptr_t run; /* __tta_gpu_run_plain, or __tta_gpu_run_stateful if there are several parts */
    uintptr_t is_pixel_shader, input_count;
    uintptr_t wave_lanes, lanes_per_item;
    uintptr_t required_size[3], most_items;
    uintptr_t block_bytes, arguments_offset, least_argument_bytes;
    uintptr_t shared_bytes, item_bytes;
    uintptr_t part_count, field_count;
} GpuDescriptor;

typedef struct {
    uintptr_t function; /* void (const uintptr_t *values, const void *block, void *shared, void *row_items) */
    uintptr_t wait;
} GpuPart;

typedef struct {
    uintptr_t offset, size_bytes, value;
} GpuFieldRecord;
#endif
