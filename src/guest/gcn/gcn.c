/* The guest's entry points: lifting a file, and showing it. */
#include "guest/gcn/gcn.h"

#include "guest/gcn/lift.h"
#include "guest/structure.h"

#include <inttypes.h>
#include <string.h>

/* A shader's container does not say everything; its instructions say the rest. */
static GcnRoutines explore(Arena *arena, const GcnProgram *program, GcnKernel *kernel)
{
    GcnRoutines routines = gcn_find_routines(arena, program, kernel);
    if (!kernel->is_hsa) {
        kernel->gpu.is_pixel_shader |= routines.uses_pixels;
        kernel->gpu.shared_bytes = routines.uses_shared ? kernel->gpu.shared_bytes : 0;
    }
    return routines;
}

static bool lift(Arena *arena, const GuestFile *file, const GuestOptions *options, const GuestTarget *target,
                 LLVMModuleRef module, Diagnostics *diagnostics)
{
    (void)options;
    GcnProgram *program = gcn_read_container(arena, file, diagnostics);
    if (!program)
        return false;
    Ir ir = ir_open(module);
    bool lifted = true;
    ARRAY_EACH (kernel, program->kernels) {
        GcnRoutines routines = explore(arena, program, kernel);
        Diagnostics found = {.arena = arena};
        gcn_lift_kernel(arena, &ir, kernel, &routines, &found);
        lifted &= gpu_report_kernel(kernel->gpu.name, program->kernels.count > 1, target->sources, &found,
                                    diagnostics);
    }
    ir_close(&ir);
    return lifted;
}

typedef struct {
    const GcnProgram *program;
    const FlowGraph *graph;
    const GcnScope **scopes; /* NULL to leave them out */
} Listing;

static void print_block(void *context, const FlowBlock *block, Text *out)
{
    const Listing *listing = context;
    const GcnScope *scope = listing->scopes ? listing->scopes[block - listing->graph->blocks.items] : NULL;
    if (scope)
        text_format(out, "  ; divergent: depth %u, narrowed at 0x%" PRIx64 "\n", scope->depth,
                    scope->opened_at);
    for (uint64_t address = block->start; address < block->end;) {
        GcnInstruction instruction = gcn_fetch(listing->program, address);
        text_format(out, "  %6" PRIx64 ":  %08" PRIx32, address, instruction.words[0]);
        if (instruction.size_bytes > 4)
            text_format(out, " %08" PRIx32 "  ", instruction.words[1]);
        else
            text_format(out, "%11s", "");
        gcn_print(&instruction, out);
        if (!instruction.opcode)
            text_format(out, " ; %s", instruction.fault);
        else if (instruction.opcode->kind == GCN_BRANCH)
            text_format(out, " ; to 0x%" PRIx64, gcn_branch_target(&instruction));
        text_append(out, "\n");
        address = gcn_next_address(&instruction);
    }
}

static void dump_graph(Arena *arena, const GcnProgram *program, const FlowGraph *graph, GuestView view,
                       Text *out)
{
    Listing listing = {program, graph,
                       view == GUEST_VIEW_DISASSEMBLY ? NULL : gcn_find_scopes(arena, program, graph)};
    if (view == GUEST_VIEW_DISASSEMBLY) {
        text_format(out, "function %s\n", graph->name);
        ARRAY_EACH (id, graph->by_address)
            print_block(&listing, &graph->blocks.items[*id], out);
    } else if (view == GUEST_VIEW_TREE) {
        StructureTree tree = structure_build(arena, graph);
        structure_print(&tree, graph, print_block, &listing, out);
    } else {
        (view == GUEST_VIEW_DOT ? flow_print_dot : flow_print)(graph, print_block, &listing, out);
    }
}

/* Only lifting shows whether the lanes depend on each other. */
static GcnOutcome try_lifting(Arena *arena, const GcnKernel *kernel, const GcnRoutines *routines,
                              Diagnostics *diagnostics)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    LLVMSetDataLayout(module, "e-p:32:32-i64:64-n32");
    Ir ir = ir_open(module);
    Diagnostics refusals = {.arena = arena};
    GcnOutcome outcome = gcn_lift_kernel(arena, &ir, kernel, routines, &refusals);
    ARRAY_EACH (refusal, refusals.list)
        diagnostics_add(diagnostics, SEVERITY_WARNING, refusal->place, "%s", refusal->message);
    ir_close(&ir);
    LLVMContextDispose(context);
    return outcome;
}

static void summarise(Arena *arena, const GcnKernel *kernel, const GcnRoutines *routines, Text *out,
                      Diagnostics *diagnostics)
{
    const GpuKernel *gpu = &kernel->gpu;
    text_format(out, "%s %s at 0x%" PRIx64 "\n", gpu->is_pixel_shader ? "pixel shader" : "kernel", gpu->name,
                kernel->entry);
    text_format(out, "  bytes: %u of arguments, %u shared, %u private\n", gpu->least_argument_bytes,
                gpu->shared_bytes, gpu->private_bytes);
    if (gpu->required_size[0])
        text_format(out, "  group size: %u x %u x %u\n", gpu->required_size[0], gpu->required_size[1],
                    gpu->required_size[2]);
    for (uint32_t i = 1; i < routines->graphs.count; i++)
        text_format(out, "  calls %s\n", routines->graphs.items[i].name);
    GcnOutcome outcome = try_lifting(arena, kernel, routines, diagnostics);
    GcnInstruction crossing = gcn_fetch(routines->program, outcome.crossing);
    if (outcome.is_lifted && outcome.is_whole_wave)
        text_format(out, "  runs by whole waves: other lanes matter to %s\n", gcn_describe(arena, &crossing));
    else if (outcome.is_lifted)
        text_append(out, "  runs by single work-items\n");
    else
        text_append(out, "  cannot be compiled\n");
}

static bool dump(Arena *arena, const GuestFile *file, const GuestOptions *options, GuestDump what, Text *out,
                 Diagnostics *diagnostics)
{
    (void)options;
    GcnProgram *program = gcn_read_container(arena, file, diagnostics);
    if (!program)
        return false;
    if (what.view == GUEST_VIEW_SUMMARY)
        text_format(out, "%s: %s\n", file->path, program->description);
    Map shown = {.arena = arena};
    Text names = {.arena = arena};
    ARRAY_EACH (kernel, program->kernels) {
        GcnRoutines routines = explore(arena, program, kernel);
        ARRAY_EACH (graph, routines.graphs) {
            text_format(&names, "%s%s", names.length ? ", " : "", graph->name);
            uint64_t entry = graph->blocks.items[0].start;
            if ((what.function && strcmp(what.function, graph->name) != 0) ||
                map_get_number(&shown, entry) != NO_ID)
                continue;
            map_put_number(&shown, entry, 0);
            if (what.view != GUEST_VIEW_SUMMARY)
                dump_graph(arena, program, graph, what.view, out);
            else if (graph == routines.graphs.items)
                summarise(arena, kernel, &routines, out, diagnostics);
        }
    }
    if (shown.count == 0)
        return diagnostics_error(diagnostics, (Place){file->path, 0},
                                 "there is no function '%s'; the file has %s", what.function,
                                 text_string(&names));
    return true;
}

const Guest gcn_guest = {"gcn", gcn_recognises, lift, dump};
