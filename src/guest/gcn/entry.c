/* What a wave finds in its registers when it starts, and the image that its code lies in. */
#include "guest/gcn/lifter.h"
#include "support/bits.h"

static IrValue address_of(const Ir *ir, IrValue pointer)
{
    return ir_resize(ir, LLVMBuildPtrToInt(ir->builder, pointer, ir->address, ""), 64);
}

static IrValue image_place(Lifter *lifter, uint64_t address)
{
    const Ir *ir = lifter->ir;
    const GcnProgram *program = lifter->routines->program;
    lifter->image = lifter->image ? lifter->image : LLVMGetNamedGlobal(ir->module, "gcn.image");
    if (!lifter->image) {
        IrValue bytes =
            LLVMConstStringInContext2(ir->context, (const char *)program->image, program->image_bytes, true);
        lifter->image = LLVMAddGlobal(ir->module, LLVMTypeOf(bytes), "gcn.image");
        LLVMSetInitializer(lifter->image, bytes);
        LLVMSetLinkage(lifter->image, LLVMInternalLinkage);
        LLVMSetGlobalConstant(lifter->image, !program->is_writable);
        LLVMSetAlignment(lifter->image, 16);
    }
    return ir_offset(ir, lifter->image, ir_i32(ir, address));
}

IrValue gcn_image_address(Lifter *lifter, uint64_t address, bool is_routine)
{
    return is_routine ? ir_i64(lifter->ir, address) : address_of(lifter->ir, image_place(lifter, address));
}

/* The machine's linker could not write these in the guest's byte order. The guest only reads them. */
static void relocate(Lifter *lifter)
{
    ARRAY_EACH (pointer, lifter->routines->program->pointers) {
        bool is_routine = map_get_number(&lifter->routines->by_entry, pointer->target) != NO_ID;
        gpu_store_unaligned(lifter->gpu, image_place(lifter, pointer->address),
                            gcn_image_address(lifter, pointer->target, is_routine));
    }
}

static void set_pair(Lifter *lifter, unsigned code, IrValue value)
{
    gcn_write(lifter, (GcnOperand){.code = code, .type = 'l'}, value);
}

static IrValue block_address(Lifter *lifter, uint32_t offset)
{
    return address_of(lifter->ir, gpu_pointer(lifter->gpu, GPU_CONSTANT, ir_i32(lifter->ir, offset)));
}

static IrValue wave_number(Lifter *lifter)
{
    if (lifter->is_whole_wave)
        return gpu_value(lifter->gpu, GPU_LOCAL_X);
    return ir_binary_constant(lifter->ir, LLVMUDiv, gpu_value(lifter->gpu, GPU_LOCAL_INDEX), GPU_WAVE_LANES);
}

/* Registers that would be zero are passed over: the dispatch's id, and where the wave's scratch memory lies.
 */
static void set_hsa_scalars(Lifter *lifter)
{
    enum { SWIZZLES = 31, ADDS_LANE = 23, FIRST_GROUP_ID = 7, GROUP_INFORMATION = 10 };
    const Ir *ir = lifter->ir;
    const GcnKernel *kernel = lifter->kernel;
    unsigned next = 0;
    if (kernel->uses & GCN_USES_SCRATCH_BUFFER) {
        set_pair(lifter, 0, ir_i64(ir, UINT64_C(1) << (32 + SWIZZLES)));
        set_pair(lifter, 2, ir_i64(ir, UINT64_C(1) << (32 + ADDS_LANE) | UINT32_MAX));
        next = 4;
    }
    for (uint32_t use = GCN_USES_DISPATCH; use <= GCN_USES_FLAT_SCRATCH; use *= 2) {
        if ((kernel->uses & use) && use <= GCN_USES_ARGUMENTS)
            set_pair(lifter, next,
                     block_address(lifter, use == GCN_USES_ARGUMENTS ? kernel->gpu.arguments_offset : 0));
        next += kernel->uses & use ? 2 : 0;
    }
    if (kernel->uses & GCN_USES_PRIVATE_SIZE)
        gcn_write_register(lifter, next, ir_i32(ir, kernel->gpu.private_bytes));
    next = kernel->resources >> 1 & 31;
    for (unsigned axis = 0; axis < 3; axis++)
        if (kernel->resources >> (FIRST_GROUP_ID + axis) & 1)
            gcn_write_register(lifter, next++, gpu_value(lifter->gpu, GPU_GROUP_X + axis));
    if (kernel->resources >> GROUP_INFORMATION & 1)
        gcn_write_register(lifter, next,
                           gcn_evaluate(lifter, "(a == 0 ? 0x80000000 : 0) | b + 63 >> 6",
                                        wave_number(lifter), gpu_value(lifter->gpu, GPU_GROUP_ITEMS), NULL)
                               .value);
}

/* A shader's arguments are its user data. The group's ids follow the last word given, as on the hardware. */
static void set_shader_scalars(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    unsigned most = lifter->kernel->gpu.block_bytes / 4, axes = lifter->kernel->gpu.is_pixel_shader ? 0 : 3;
    IrValue given = gcn_evaluate(lifter, "llvm.umin(a + 3 >> 2, b)",
                                 gpu_value(lifter->gpu, GPU_ARGUMENT_BYTES), ir_i32(ir, most), NULL)
                        .value;
    for (unsigned code = 0; code < most + axes; code++) {
        IrValue word =
            code < most
                ? gpu_load(lifter->gpu, gpu_pointer(lifter->gpu, GPU_CONSTANT, ir_i32(ir, 4 * code)), 32)
                : ir_i32(ir, 0);
        for (unsigned axis = 0; axis < axes && axis <= code; axis++)
            word = ir_select(ir, ir_compare_constant(ir, LLVMIntEQ, given, code - axis),
                             gpu_value(lifter->gpu, GPU_GROUP_X + axis), word);
        gcn_write_register(lifter, code, word);
    }
}

/* Each input that the shader enables takes the next registers. The rectangle is flat, faces the viewer and
 * has one sample, so every kind of interpolation is the same. */
static void set_pixel_vectors(Lifter *lifter)
{
    static const char *const inputs[] = {"ij", "ij", "ij", "ij1", "ij", "ij", "ij", "0",
                                         "x",  "y",  "0",  "1",   "1",  "0",  "c",  "p"};
    const Ir *ir = lifter->ir;
    IrValue x = gpu_position(lifter->gpu, 0), y = gpu_position(lifter->gpu, 1);
    unsigned next = GCN_V0;
    for (unsigned bit = 0; bit < COUNT_OF(inputs); bit++)
        for (const char *kind = inputs[bit]; *kind && (lifter->kernel->pixel_inputs >> bit & 1); kind++) {
            IrValue value = LLVMConstReal(ir->f32, *kind == '1');
            if (*kind == 'i' || *kind == 'j')
                value = gpu_barycentric(lifter->gpu, *kind == 'j');
            else if (*kind == 'x' || *kind == 'y')
                value = *kind == 'x' ? x : y;
            else if (*kind == 'c' || *kind == 'p')
                value =
                    gcn_evaluate(lifter, *kind == 'c' ? "1" : "pack(to_signed(a), to_signed(b))", x, y, NULL)
                        .value;
            gcn_write(lifter, (GcnOperand){.code = next++, .type = 'r'},
                      single_lane_varying(&lifter->single, value));
        }
}

static unsigned id_count(const GcnKernel *kernel)
{
    return kernel->is_hsa ? MIN((kernel->resources >> 11 & 3) + 1, 3U) : 3;
}

static void set_up_wave(Lifter *lifter)
{
    static const char *const ids[] = {"a - a / b * b", "a / b - a / b / c * c", "a / b / c"};
    const Ir *ir = lifter->ir;
    lifter->vector_count = lifter->routines->indexes_vectors ? lifter->kernel->vector_count : 0;
    lifter->vector_count = MAX(MAX(lifter->vector_count, lifter->routines->vector_count), 3U);
    lifter->vector_file =
        ir_variable(ir, LLVMArrayType2(ir->i32, GPU_WAVE_LANES * (lifter->vector_count + 1)), "vectors");
    IrValue first = ir_binary_constant(ir, LLVMMul, wave_number(lifter), GPU_WAVE_LANES);
    IrValue items = gpu_value(lifter->gpu, GPU_GROUP_ITEMS);
    set_pair(
        lifter, GCN_EXEC,
        gcn_evaluate(lifter, "b - a < 64 ? (resize(1, 64) << b - a) - 1 : -1", first, items, NULL).value);
    IrValue size_x = gpu_value(lifter->gpu, GPU_SIZE_X), size_y = gpu_value(lifter->gpu, GPU_SIZE_Y);
    gcn_open_run(lifter);
    IrValue index = ir_binary(ir, LLVMAdd, first, lifter->lane);
    for (unsigned axis = 0; axis < id_count(lifter->kernel); axis++)
        gcn_write_register(lifter, GCN_V0 + axis,
                           gcn_evaluate(lifter, ids[axis], index, size_x, size_y).value);
    gcn_close_run(lifter);
}

static void set_up_lane(Lifter *lifter)
{
    IrValue index = single_lane_varying(&lifter->single, gpu_value(lifter->gpu, GPU_LOCAL_INDEX));
    lifter->lane = ir_binary_constant(lifter->ir, LLVMAnd, index, GPU_WAVE_LANES - 1);
    gcn_write_mask(lifter, GCN_EXEC, ir_constant(lifter->ir->i1, true));
    if (lifter->kernel->gpu.is_pixel_shader) {
        set_pixel_vectors(lifter);
        return;
    }
    for (unsigned axis = 0; axis < id_count(lifter->kernel); axis++)
        gcn_write_register(lifter, GCN_V0 + axis,
                           single_lane_varying(&lifter->single, gpu_value(lifter->gpu, GPU_LOCAL_X + axis)));
}

void gcn_set_up_registers(Lifter *lifter)
{
    gcn_write_variable(lifter, &lifter->mode, ir_i32(lifter->ir, lifter->kernel->mode));
    (lifter->is_whole_wave ? set_up_wave : set_up_lane)(lifter);
    (lifter->kernel->is_hsa ? set_hsa_scalars : set_shader_scalars)(lifter);
    relocate(lifter);
}
