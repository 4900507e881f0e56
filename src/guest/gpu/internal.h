/* The steps from a work-item's code to a kernel, in the order that gpu_finish takes them. */
#ifndef GUEST_GPU_INTERNAL_H
#define GUEST_GPU_INTERNAL_H
#include "guest/gpu/body.h"
#include "guest/gpu/gpu.h"

/* The parameters of the work-item's function. A part has the first four. */
enum { PARAMETER_VALUES, PARAMETER_BLOCK, PARAMETER_SHARED, PARAMETER_ITEM, PARAMETER_X, PARAMETER_COUNT };

/* Calls that stand for a step until it is taken: void (i32 GpuWait, i32 rank), and float (float). */
#define WAIT_MARKER "tta.gpu.wait"
#define FLUSH_MARKER "tta.gpu.flush"

struct Gpu {
    Arena *arena;
    const Ir *ir;
    GpuKernel kernel;
    IrValue function, private_memory;
    uint32_t input_count;
    bool is_simplified, has_atomics;
    ValueArray shared_loads, shared_stores; /* an atomic counts as a store */
};

/* Declares one of the two shapes of function. */
IrValue gpu_add_function(Gpu *gpu, const char *name, unsigned parameter_count);
IrValue gpu_read_value(const Gpu *gpu, IrValue function, GpuValue value);
/* 0 if there is no bound. */
uint32_t gpu_most_row_items(const Gpu *gpu);

/* Whether the load is of an argument or a launch value. */
bool gpu_reads_constant(const Gpu *gpu, IrValue load);

/* Adds the waits that keep lanes in step, and ranks all waits. */
void gpu_order_waits(Gpu *gpu);
void gpu_recover_pointers(Gpu *gpu);
void gpu_expand_flushes(Gpu *gpu);
void gpu_raise_alignments(Gpu *gpu);
void gpu_mark_independent_loads(Gpu *gpu);

typedef struct {
    IrValue function;
    GpuWait wait;
} Part;

typedef struct {
    ARRAY(Part) list;
    uint32_t item_bytes; /* 0 if there is only one part */
} Parts;

/* Consumes the work-item's function. */
Parts gpu_split(Gpu *gpu);
#endif
