#include "guest/gcn/lift.h"

#include "guest/gcn/lifter.h"

enum { REPORT_LIMIT = 10, MODE_REGISTER = 1 };

static bool sets_rounding(const GcnInstruction *instruction)
{
    GcnModeField field = gcn_mode_field(instruction);
    return instruction->sources[1].code == GCN_LITERAL &&
           (instruction->literal << field.low_bit & field.mask & GCN_MODE_ROUNDING);
}

/* What the instruction needs that has no translation, or NULL. */
static const char *find_obstacle(const GcnKernel *kernel, const GcnInstruction *instruction)
{
    GcnKind kind = instruction->opcode->kind;
    bool is_pixel_shader = kernel->gpu.is_pixel_shader;
    if (kind == GCN_REFUSED)
        return instruction->opcode->formula;
    if (instruction->is_global_share)
        return "the global data share";
    if (instruction->reports_failure)
        return "partly resident memory";
    if (instruction->loads_shared && (kind != GCN_LOAD || gcn_type_words(instruction->destination.type) != 1))
        return "a transfer to shared memory other than the load of one word";
    if ((kind == GCN_GET_MODE || kind == GCN_SET_MODE) && (instruction->immediate & 63) != MODE_REGISTER)
        return "a hardware register other than MODE";
    if (kind == GCN_SET_MODE && sets_rounding(instruction))
        return "rounding other than to nearest";
    if (kind == GCN_EXPORT && instruction->target >= GCN_EXPORT_POSITION)
        return "the outputs of a vertex shader";
    if (kind == GCN_EXPORT && instruction->target > 0 && instruction->target < GCN_EXPORT_DEPTH)
        return "more than one colour target";
    if ((kind == GCN_EXPORT || kind == GCN_INTERPOLATE) && !is_pixel_shader)
        return "pixels in a compute kernel";
    if (is_pixel_shader && kind != GCN_SWIZZLE &&
        (kind == GCN_BARRIER || instruction->encoding == GCN_DS || instruction->loads_shared))
        return "work-groups in a pixel shader";
    for (unsigned i = 0; i < 3; i++)
        if (instruction->sources[i].code == GCN_LDS_DIRECT ||
            instruction->scalar_offset.code == GCN_LDS_DIRECT)
            return "the lds_direct operand";
    return NULL;
}

static void check_block(Arena *arena, const GcnKernel *kernel, const GcnProgram *program,
                        const FlowBlock *block, Diagnostics *diagnostics)
{
    Place place = {program->path, 0};
    for (uint64_t address = block->start; address < block->end;) {
        GcnInstruction instruction = gcn_fetch(program, address);
        address = gcn_next_address(&instruction);
        const char *obstacle = instruction.opcode ? find_obstacle(kernel, &instruction) : NULL;
        if (!instruction.opcode)
            diagnostics_error(diagnostics, place, "in %s: %s: %s", kernel->gpu.name,
                              gcn_describe(arena, &instruction), instruction.fault);
        else if (obstacle)
            diagnostics_error(diagnostics, place, "in %s: %s is not supported: it needs %s", kernel->gpu.name,
                              gcn_describe(arena, &instruction), obstacle);
        else if (address > block->end)
            diagnostics_error(diagnostics, place, "in %s: a branch leads into the middle of %s",
                              kernel->gpu.name, gcn_describe(arena, &instruction));
    }
}

static bool check_kernel(Arena *arena, const GcnKernel *kernel, const GcnRoutines *routines,
                         Diagnostics *diagnostics)
{
    uint32_t before = diagnostics->error_count;
    if (kernel->mode & GCN_MODE_ROUNDING)
        diagnostics_error(diagnostics, (Place){routines->program->path, 0},
                          "%s asks for rounding other than to nearest, which is not supported",
                          kernel->gpu.name);
    ARRAY_EACH (graph, routines->graphs)
        ARRAY_EACH (id, graph->by_address)
            if (diagnostics->error_count - before < REPORT_LIMIT)
                check_block(arena, kernel, routines->program, &graph->blocks.items[*id], diagnostics);
    return diagnostics->error_count == before;
}

static Lifter *build(Arena *arena, const Ir *ir, const GcnKernel *kernel, const GcnRoutines *routines,
                     bool is_whole_wave)
{
    GpuKernel gpu = kernel->gpu;
    gpu.wave_lanes = GPU_WAVE_LANES;
    gpu.may_lack_barriers = gpu.most_items <= GPU_WAVE_LANES;
    gpu.is_whole_wave = is_whole_wave;
    gpu.fields = kernel->fields.items;
    gpu.field_count = kernel->fields.count;
    Lifter *lifter = ARENA_NEW(arena, Lifter, 1);
    *lifter = (Lifter){
        .arena = arena,
        .ir = ir,
        .gpu = gpu_begin(arena, ir, &gpu),
        .kernel = kernel,
        .routines = routines,
        .is_whole_wave = is_whole_wave,
        .single = {.arena = arena, .ir = ir, .is_alone = gpu.is_pixel_shader, .address = kernel->entry}};
    gcn_set_up_registers(lifter);
    gcn_lift_routines(lifter);
    return lifter;
}

static void finish(Gpu *gpu)
{
    /* What LLVM makes of singles, and of doubles. */
    static const char *const roots[] = {
        "z=Fmhg m=Ngga g=Fpep h=Fqeq e=Nqp% p=Mas q=Ms% s=E",
        "z=Fnhk n=Nkka k=Fmhg m=Ngga g=Fpep h=Fqeq e=Nqp% p=Mas q=Ms% s=E",
        NULL,
    };
    gpu_replace_refinements(gpu, NULL, roots);
    gpu_finish(gpu);
}

GcnOutcome gcn_lift_kernel(Arena *arena, const Ir *ir, const GcnKernel *kernel, const GcnRoutines *routines,
                           Diagnostics *diagnostics)
{
    if (!check_kernel(arena, kernel, routines, diagnostics))
        return (GcnOutcome){0};
    Lifter *lifter = build(arena, ir, kernel, routines, false);
    bool is_exact = single_lane_settle(&lifter->single, lifter->gpu);
    (is_exact ? finish : gpu_abandon)(lifter->gpu);
    single_lane_clean_up(ir);
    GcnOutcome outcome = {true, !is_exact, lifter->single.refused_at};
    if (!is_exact && kernel->gpu.is_pixel_shader) {
        GcnInstruction crossing = gcn_fetch(routines->program, outcome.crossing);
        outcome.is_lifted =
            diagnostics_error(diagnostics, (Place){routines->program->path, 0},
                              "in %s: %s is not supported: the shader would need its neighbouring pixels, "
                              "and each pixel is run alone",
                              kernel->gpu.name, gcn_describe(arena, &crossing));
    } else if (!is_exact) {
        gpu_finish(build(arena, ir, kernel, routines, true)->gpu);
    }
    return outcome;
}
