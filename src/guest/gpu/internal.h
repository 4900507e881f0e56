/* The steps from a work-item's code to a kernel, in the order that gpu_finish takes them. */
#ifndef GUEST_GPU_INTERNAL_H
#define GUEST_GPU_INTERNAL_H
#include "guest/flow.h"
#include "guest/gpu/gpu.h"
#include "support/map.h"

/* The parameters of the work-item's function. A part has the first four. */
enum { PARAMETER_VALUES, PARAMETER_BLOCK, PARAMETER_SHARED, PARAMETER_ITEM, PARAMETER_X, PARAMETER_COUNT };

/* Calls that stand for a step until it is taken: void (i32 GpuWait, i32 rank), and float (float). */
#define WAIT_MARKER "tta.gpu.wait"
#define FLUSH_MARKER "tta.gpu.flush"

typedef ARRAY(IrValue) ValueArray;

struct Gpu {
    Arena *arena;
    const Ir *ir;
    GpuKernel kernel;
    IrValue function, private_memory;
    uint32_t input_count;
    bool is_simplified;
    ValueArray shared_loads, shared_stores; /* an atomic counts as a store */
};

#define EACH_BLOCK(block, function)                                                                          \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                                  \
         block = LLVMGetNextBasicBlock(block))
#define EACH_INSTRUCTION(instruction, block)                                                                 \
    for (IrValue instruction = LLVMGetFirstInstruction(block); instruction;                                  \
         instruction = LLVMGetNextInstruction(instruction))

/* A function's blocks and instructions, numbered in layout order. */
typedef struct {
    FlowGraph graph;
    ARRAY(LLVMBasicBlockRef) blocks;
    ValueArray instructions;
    Map numbers;
} Body;

Body body_read(Arena *arena, IrValue function);
/* Of a block or an instruction; NO_ID for any other value. */
uint32_t body_number(const Body *body, const void *block_or_instruction);
/* The name of the function that the value calls, or "". */
const char *body_callee(IrValue value);
bool body_calls(IrValue value, const char *name);
void body_run_passes(IrValue function, const char *passes);

/* Builds a wait marker where the builder is. */
IrValue gpu_wait(Gpu *gpu, GpuWait wait);
/* Declares one of the two shapes of function. */
IrValue gpu_add_function(Gpu *gpu, const char *name, unsigned parameter_count);
IrValue gpu_read_value(const Gpu *gpu, IrValue function, GpuValue value);

/* Adds the waits that keep lanes in step, and ranks all waits. */
void gpu_order_waits(Gpu *gpu);
void gpu_expand_flushes(Gpu *gpu);
void gpu_raise_alignments(Gpu *gpu);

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
