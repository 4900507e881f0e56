/* A kernel from beginning to end: the work-item's function, the steps that it goes through, the descriptor.
 */
#include "guest/gpu/internal.h"

#include <ctype.h>
#include <string.h>

/* Registers become values, and EXEC masks and predicates plain branches, before anything is judged. */
static const char simplification[] =
    "simplifycfg,sroa,early-cse<memssa>,sccp,instcombine<no-verify-fixpoint>,simplifycfg,sroa,adce,"
    "jump-threading,correlated-propagation,simplifycfg,instcombine<no-verify-fixpoint>,gvn,sccp,bdce,"
    "jump-threading,simplifycfg,instcombine<no-verify-fixpoint>,sroa,adce";

static void add_parameter_attribute(const Ir *ir, IrValue function, unsigned parameter, const char *name,
                                    uint64_t value)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, parameter + 1, LLVMCreateEnumAttribute(ir->context, kind, value));
}

/* Tells the optimiser that loads from the parameter can be done early and once. */
static void mark_constant(const Ir *ir, IrValue function, unsigned parameter, uint32_t size_bytes)
{
    add_parameter_attribute(ir, function, parameter, "noalias", 0);
    add_parameter_attribute(ir, function, parameter, "readonly", 0);
    add_parameter_attribute(ir, function, parameter, "align", ir_width(ir_constant(ir->address, 0)) / 8);
    if (size_bytes)
        add_parameter_attribute(ir, function, parameter, "dereferenceable", size_bytes);
}

IrValue gpu_add_function(Gpu *gpu, const char *name, unsigned parameter_count)
{
    const Ir *ir = gpu->ir;
    LLVMTypeRef types[PARAMETER_COUNT] = {ir->pointer, ir->pointer, ir->pointer, ir->pointer, ir->i32};
    IrValue function = LLVMAddFunction(ir->module, arena_format(gpu->arena, "%s.%s", gpu->kernel.name, name),
                                       LLVMFunctionType(ir->void_type, types, parameter_count, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_add_attribute(ir, function, "nounwind");
    mark_constant(ir, function, PARAMETER_VALUES, GPU_VALUE_COUNT * LLVMGetIntTypeWidth(ir->address) / 8);
    mark_constant(ir, function, PARAMETER_BLOCK, gpu->kernel.block_bytes);
    /* Not so for the work-item: others write shared memory while it waits. */
    if (parameter_count != PARAMETER_COUNT) {
        add_parameter_attribute(ir, function, PARAMETER_SHARED, "noalias", 0);
        add_parameter_attribute(ir, function, PARAMETER_ITEM, "noalias", 0);
    }
    ir_enter(ir, LLVMAppendBasicBlockInContext(ir->context, function, "entry"));
    return function;
}

uint32_t gpu_most_row_items(const Gpu *gpu)
{
    if (gpu->kernel.is_pixel_shader)
        return 0;
    return gpu->kernel.required_size[0] ? gpu->kernel.required_size[0] : GPU_MAX_GROUP_ITEMS;
}

/* Compilers join a group's id to a work-item's with OR, which the bound shows to be an addition. */
static void bound_local_x(const Gpu *gpu)
{
    const uint64_t least = 0, limit = gpu_most_row_items(gpu);
    unsigned kind = LLVMGetEnumAttributeKindForName("range", strlen("range"));
    LLVMAddAttributeAtIndex(gpu->function, PARAMETER_X + 1,
                            LLVMCreateConstantRangeAttribute(gpu->ir->context, kind, 32, &least, &limit));
}

Gpu *gpu_begin(Arena *arena, const Ir *ir, const GpuKernel *kernel)
{
    Gpu *gpu = ARENA_NEW(arena, Gpu, 1);
    *gpu = (Gpu){.arena = arena, .ir = ir, .kernel = *kernel};
    gpu->kernel.fields = ARENA_COPY(arena, kernel->fields, kernel->field_count);
    gpu->function = gpu_add_function(gpu, "item", PARAMETER_COUNT);
    if (!kernel->is_pixel_shader)
        bound_local_x(gpu);
    uint64_t private_bytes =
        (uint64_t)kernel->private_bytes * (kernel->is_whole_wave ? kernel->wave_lanes : 1);
    gpu->private_memory = ir_variable(ir, LLVMArrayType2(ir->i32, (private_bytes + 3) / 4), "private");
    LLVMSetAlignment(gpu->private_memory, 8);
    return gpu;
}

bool gpu_report_kernel(const char *name, bool has_neighbours, LLVMModuleRef sources, const Diagnostics *found,
                       Diagnostics *diagnostics)
{
    if (!found->error_count || !has_neighbours || !sources || LLVMGetNamedGlobal(sources, name)) {
        diagnostics_merge(diagnostics, found);
        return !found->error_count;
    }
    diagnostics_add(diagnostics, SEVERITY_WARNING, found->list.items[0].place, "%s; '%s' is left out",
                    found->list.items[0].message, name);
    return true;
}

const char *gpu_name_from_path(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/'), *start = slash ? slash + 1 : path;
    char *name = arena_format(arena, "%s%.*s", isdigit((unsigned char)*start) || *start == '.' ? "_" : "",
                              (int)strcspn(start, "."), start);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    return name;
}

IrValue gpu_read_value(const Gpu *gpu, IrValue function, GpuValue value)
{
    const Ir *ir = gpu->ir;
    const uint32_t *size = gpu->kernel.required_size;
    if (size[0] && value >= GPU_SIZE_X && value <= GPU_SIZE_Z)
        return ir_constant(ir->address, size[value - GPU_SIZE_X]);
    if (size[0] && value == GPU_ROW_ITEMS && !gpu->kernel.is_whole_wave)
        return ir_constant(ir->address, size[0]);
    if (size[1] == 1 && size[2] == 1 && value >= GPU_LOCAL_Y && value <= GPU_LOCAL_INDEX)
        return ir_constant(ir->address, 0);
    unsigned word_bytes = LLVMGetIntTypeWidth(ir->address) / 8;
    IrValue word = ir_offset(ir, LLVMGetParam(function, PARAMETER_VALUES), ir_i32(ir, value * word_bytes));
    return ir_load(ir, ir->address, word, word_bytes);
}

IrValue gpu_value(Gpu *gpu, GpuValue value)
{
    IrValue x = LLVMGetParam(gpu->function, PARAMETER_X);
    if (value == GPU_LOCAL_X)
        return x;
    IrValue word = ir_resize(gpu->ir, gpu_read_value(gpu, gpu->function, value), 32);
    return value == GPU_LOCAL_INDEX ? ir_binary(gpu->ir, LLVMAdd, word, x) : word;
}

void gpu_end(Gpu *gpu)
{
    LLVMBuildRetVoid(gpu->ir->builder);
}

void gpu_trap(Gpu *gpu, uint32_t kind, uint64_t address)
{
    const Ir *ir = gpu->ir;
    ir_call_named(ir, "__tta_trap", ir->void_type,
                  IR_VALUES(ir_i32(ir, kind), ir_constant(ir->address, address)));
    LLVMBuildUnreachable(ir->builder);
}

static IrValue runner(const Gpu *gpu, const Parts *parts)
{
    const Ir *ir = gpu->ir;
    const char *name = parts->list.count > 1 ? "__tta_gpu_run_stateful" : "__tta_gpu_run_plain";
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    LLVMTypeRef launch = ir->pointer;
    return function ? function
                    : LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->void_type, &launch, 1, false));
}

static void add_descriptor(const Gpu *gpu, const Parts *parts)
{
    const Ir *ir = gpu->ir;
    const GpuKernel *kernel = &gpu->kernel;
    /* The host's words may be wider than the machine's, but they come in the same order. */
    union {
        GpuDescriptor named;
        uintptr_t words[sizeof(GpuDescriptor) / sizeof(uintptr_t)];
    } head = {
        {.is_pixel_shader = kernel->is_pixel_shader,
         .input_count = gpu->input_count,
         .wave_lanes = kernel->wave_lanes,
         .lanes_per_item = kernel->is_whole_wave ? kernel->wave_lanes : 1,
         .required_size = {kernel->required_size[0], kernel->required_size[1], kernel->required_size[2]},
         .most_items = kernel->most_items ? kernel->most_items : GPU_MAX_GROUP_ITEMS,
         .block_bytes = kernel->block_bytes,
         .arguments_offset = kernel->arguments_offset,
         .least_argument_bytes = kernel->least_argument_bytes,
         .shared_bytes = kernel->shared_bytes,
         .item_bytes = parts->item_bytes,
         .part_count = parts->list.count,
         .field_count = kernel->field_count}};
    ValueArray words = {0};
    ARRAY_PUSH(gpu->arena, words, runner(gpu, parts));
    for (size_t i = 1; i < COUNT_OF(head.words); i++)
        ARRAY_PUSH(gpu->arena, words, ir_constant(ir->address, head.words[i]));
    ARRAY_EACH (part, parts->list) {
        ARRAY_PUSH(gpu->arena, words, part->function);
        ARRAY_PUSH(gpu->arena, words, ir_constant(ir->address, part->wait));
    }
    for (const GpuField *field = kernel->fields; field < kernel->fields + kernel->field_count; field++) {
        ARRAY_PUSH(gpu->arena, words, ir_constant(ir->address, field->offset));
        ARRAY_PUSH(gpu->arena, words, ir_constant(ir->address, field->size_bytes));
        ARRAY_PUSH(gpu->arena, words, ir_constant(ir->address, field->value));
    }
    IrValue contents = LLVMConstStructInContext(ir->context, words.items, words.count, false);
    IrValue descriptor = LLVMAddGlobal(ir->module, LLVMTypeOf(contents), kernel->name);
    LLVMSetInitializer(descriptor, contents);
    LLVMSetGlobalConstant(descriptor, true);
}

static void drop_marker(const Ir *ir, const char *name)
{
    IrValue marker = LLVMGetNamedFunction(ir->module, name);
    if (marker && !LLVMGetFirstUse(marker))
        LLVMDeleteFunction(marker);
}

IrValue gpu_simplify(Gpu *gpu)
{
    if (!gpu->is_simplified)
        gpu_order_waits(gpu);
    gpu->is_simplified = true;
    body_run_passes(gpu->function, simplification);
    return gpu->function;
}

void gpu_abandon(Gpu *gpu)
{
    LLVMDeleteFunction(gpu->function);
    drop_marker(gpu->ir, WAIT_MARKER);
    drop_marker(gpu->ir, FLUSH_MARKER);
}

void gpu_finish(Gpu *gpu)
{
    gpu_simplify(gpu);
    gpu_recover_pointers(gpu);
    gpu_raise_alignments(gpu);
    gpu_expand_flushes(gpu);
    gpu_mark_independent_loads(gpu);
    Parts parts = gpu_split(gpu);
    add_descriptor(gpu, &parts);
    drop_marker(gpu->ir, WAIT_MARKER);
    drop_marker(gpu->ir, FLUSH_MARKER);
}
