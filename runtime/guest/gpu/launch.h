/* A launch under way. launch.c sets it up, and the runner that the kernel names in parts.c carries it out. */
#ifndef RUNTIME_GUEST_GPU_LAUNCH_H
#define RUNTIME_GUEST_GPU_LAUNCH_H
#include "abi.h"

#include <ttaguest.h>

struct tta_kernel {
    GpuDescriptor head;
    GpuPart parts[];
};

typedef struct {
    const tta_kernel *kernel;
    uintptr_t values[GPU_VALUE_COUNT];
    const void *block;
    void *shared; /* the work-items' records follow it */
    uint32_t rows_y, rows_z, item_count;
} Launch;

typedef void (*Runner)(Launch *launch);

void __tta_gpu_run_plain(Launch *launch);
void __tta_gpu_run_stateful(Launch *launch);
#endif
