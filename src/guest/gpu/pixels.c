/* What a pixel shader reads and writes. */
#include "guest/gpu/internal.h"
#include "support/bits.h"

enum { COMPONENTS = 4, CORNERS = 3 };

static IrValue to_float(const Ir *ir, IrValue integer)
{
    return LLVMBuildSIToFP(ir->builder, integer, ir->f32, "");
}

static IrValue centre(const Ir *ir, IrValue pixel)
{
    return ir_binary(ir, LLVMFAdd, to_float(ir, pixel), LLVMConstReal(ir->f32, 0.5));
}

static IrValue buffer(Gpu *gpu, GpuValue address)
{
    return gpu_pointer(gpu, GPU_GLOBAL, gpu_read_value(gpu, gpu->function, address));
}

static IrValue pixel_in_rectangle(Gpu *gpu, unsigned axis)
{
    IrValue first = gpu_value(gpu, GPU_FIRST_X + axis);
    return axis ? first : ir_binary(gpu->ir, LLVMAdd, first, gpu_value(gpu, GPU_LOCAL_X));
}

IrValue gpu_position(Gpu *gpu, unsigned axis)
{
    IrValue origin = gpu_value(gpu, GPU_ORIGIN_X + axis);
    return centre(gpu->ir, ir_binary(gpu->ir, LLVMAdd, origin, pixel_in_rectangle(gpu, axis)));
}

IrValue gpu_barycentric(Gpu *gpu, unsigned axis)
{
    const Ir *ir = gpu->ir;
    /* A product, so that the division leaves the loop. */
    IrValue step =
        ir_binary(ir, LLVMFDiv, LLVMConstReal(ir->f32, 1), to_float(ir, gpu_value(gpu, GPU_SIZE_X + axis)));
    return ir_binary(ir, LLVMFMul, centre(ir, pixel_in_rectangle(gpu, axis)), step);
}

static IrValue corner_value(Gpu *gpu, unsigned input, unsigned component, unsigned corner)
{
    const Ir *ir = gpu->ir;
    IrValue offset = ir_i32(ir, 4 * ((input * CORNERS + corner) * COMPONENTS + component));
    return ir_load(ir, ir->f32, ir_offset(ir, buffer(gpu, GPU_INPUTS), offset), 4);
}

IrValue gpu_input_term(Gpu *gpu, unsigned input, unsigned component, unsigned term)
{
    gpu->input_count = MAX(gpu->input_count, input + 1);
    IrValue first = corner_value(gpu, input, component, 0);
    return term ? ir_binary(gpu->ir, LLVMFSub, corner_value(gpu, input, component, term), first) : first;
}

IrValue gpu_interpolate(Gpu *gpu, unsigned input, unsigned component)
{
    const Ir *ir = gpu->ir;
    IrValue sum = gpu_input_term(gpu, input, component, 0);
    for (unsigned axis = 0; axis < 2; axis++) {
        IrValue slope = gpu_input_term(gpu, input, component, 1 + axis);
        sum = ir_binary(ir, LLVMFAdd, ir_binary(ir, LLVMFMul, slope, gpu_barycentric(gpu, axis)), sum);
    }
    return sum;
}

void gpu_export(Gpu *gpu, unsigned channel, IrValue value)
{
    const Ir *ir = gpu->ir;
    IrValue scaled = ir_binary(ir, LLVMFMul, gpu_saturate(gpu, value), LLVMConstReal(ir->f32, 255));
    IrValue rounded = ir_binary(ir, LLVMFAdd, scaled, LLVMConstReal(ir->f32, 0.5));
    IrValue level = ir_resize(ir, LLVMBuildFPToSI(ir->builder, rounded, ir->i32, ""), 8);
    IrValue first_byte = ir_binary_constant(ir, LLVMMul, pixel_in_rectangle(gpu, 0), COMPONENTS);
    IrValue offset = ir_binary_constant(ir, LLVMAdd, first_byte, channel);
    ir_store(ir, level, ir_offset(ir, buffer(gpu, GPU_PIXELS), offset), 1);
}
