#include "guest/maxwell/maxwell.h"

#include "guest/maxwell/lifter.h"
#include "guest/structure.h"

#include <inttypes.h>
#include <string.h>

static MaxwellCode recover(Arena *arena, const MaxwellContainer *container, const MaxwellKernel *kernel,
                           Diagnostics *problems)
{
    if (kernel->problem)
        diagnostics_error(problems, (Place){container->path, 0}, "%s", kernel->problem);
    return maxwell_recover(arena, container, kernel, problems);
}

static void report_unsupported(const MaxwellCode *code)
{
    Map reported = {.arena = code->arena};
    ARRAY_EACH (function, code->functions)
        ARRAY_EACH (block, (*function)->graph.blocks)
            MAXWELL_EACH(address, block)
            {
                MaxwellInstruction instruction = maxwell_fetch(code, address);
                const char *problem = maxwell_refusal(code, &instruction);
                if (problem && map_get_number(&reported, address) == NO_ID) {
                    map_put_number(&reported, address, 0);
                    maxwell_report(code, &instruction, problem);
                }
            }
}

/* Keeps the variables that the C sources declare. C may change those, so their banks are no longer constant.
 */
static void keep_shared_variables(MaxwellContainer *container, LLVMModuleRef sources)
{
    uint32_t count = 0;
    ARRAY_EACH (variable, container->variables) {
        IrValue declaration = sources ? LLVMGetNamedGlobal(sources, variable->name) : NULL;
        if (declaration && LLVMIsDeclaration(declaration)) {
            container->data.items[variable->section].is_writable = true;
            container->variables.items[count++] = *variable;
        }
    }
    container->variables.count = count;
}

static bool lift(Arena *arena, const GuestFile *file, const GuestOptions *options, const GuestTarget *target,
                 LLVMModuleRef module, Diagnostics *diagnostics)
{
    MaxwellContainer *container = maxwell_container_read(arena, file, options, diagnostics);
    if (!container)
        return false;
    keep_shared_variables(container, target->sources);
    ARRAY_EACH (data, container->data)
        if (target->big_endian && data->is_writable && data->pointers.count)
            return diagnostics_error(diagnostics, (Place){file->path, 0},
                                     "a variable in section %s starts out as an address, which needs a "
                                     "little-endian machine; set it in a kernel",
                                     data->name);
    bool is_lifted = true;
    Ir ir = ir_open(module);
    IrValue *globals = ARENA_NEW(arena, IrValue, container->data.count);
    ARRAY_EACH (kernel, container->kernels) {
        Diagnostics problems = {.arena = arena};
        MaxwellCode code = recover(arena, container, kernel, &problems);
        report_unsupported(&code);
        if (!problems.error_count)
            maxwell_lift_kernel(&code, &ir, globals);
        is_lifted &= gpu_report_kernel(kernel->name, container->kernels.count > 1, target->sources, &problems,
                                       diagnostics);
    }
    ir_close(&ir);
    return is_lifted;
}

static void print_block(void *code, const FlowBlock *block, Text *out)
{
    MAXWELL_EACH(address, block)
    {
        MaxwellInstruction instruction = maxwell_fetch(code, address);
        text_format(out, "%04x: %016" PRIx64 "  ", address, instruction.word);
        maxwell_print(&instruction, out);
        text_append(out, "\n");
    }
}

static void print_summary(const MaxwellCode *code, Text *out)
{
    static const char *const kinds[] = {"kernel", "pixel shader", "raw code"};
    const MaxwellKernel *kernel = code->kernel;
    text_format(out, "Maxwell %s %s: %u bytes of code", kinds[code->container->kind], kernel->name,
                kernel->code_bytes);
    if (code->container->kind == MAXWELL_CUBIN)
        text_format(out, ", %u of arguments, %u of shared memory", kernel->argument_bytes,
                    kernel->shared_bytes);
    text_format(out, ", %u of local memory\n", kernel->private_bytes);
    ARRAY_EACH (function, code->functions)
        text_format(out, "  %s: %u instructions in %u blocks%s\n", (*function)->graph.name,
                    (*function)->instruction_count, (*function)->graph.blocks.count,
                    (*function)->is_recursive ? ", recursive" : "");
}

static void print_function(MaxwellCode *code, const FlowGraph *graph, GuestView view, Text *out)
{
    if (view == GUEST_VIEW_DISASSEMBLY) {
        text_format(out, "%s:\n", graph->name);
        ARRAY_EACH (id, graph->by_address)
            print_block(code, &graph->blocks.items[*id], out);
    } else if (view == GUEST_VIEW_TREE) {
        StructureTree tree = structure_build(code->arena, graph);
        structure_print(&tree, graph, print_block, code, out);
    } else if (view != GUEST_VIEW_SUMMARY) {
        (view == GUEST_VIEW_DOT ? flow_print_dot : flow_print)(graph, print_block, code, out);
    }
}

/* What would stop a compile is only a warning here. */
static bool dump(Arena *arena, const GuestFile *file, const GuestOptions *options, GuestDump request,
                 Text *out, Diagnostics *diagnostics)
{
    const MaxwellContainer *container = maxwell_container_read(arena, file, options, diagnostics);
    if (!container)
        return false;
    bool found = false;
    Text names = {.arena = arena};
    ARRAY_EACH (kernel, container->kernels) {
        Diagnostics problems = {.arena = arena};
        MaxwellCode code = recover(arena, container, kernel, &problems);
        bool is_wanted = !request.function || strcmp(request.function, kernel->name) == 0;
        text_format(&names, "%s%s", names.length ? ", " : "", kernel->name);
        ARRAY_EACH (function, code.functions)
            if (is_wanted || strcmp(request.function, (*function)->graph.name) == 0) {
                print_function(&code, &(*function)->graph, request.view, out);
                found = true;
            }
        if (!is_wanted)
            continue;
        if (request.view == GUEST_VIEW_SUMMARY)
            print_summary(&code, out);
        report_unsupported(&code);
        ARRAY_EACH (problem, problems.list)
            diagnostics_add(diagnostics, SEVERITY_WARNING, problem->place, "%s", problem->message);
    }
    return found || diagnostics_error(diagnostics, (Place){file->path, 0},
                                      "there is no kernel or function '%s'; the kernels are %s",
                                      request.function, text_string(&names));
}

const Guest maxwell_guest = {.name = "maxwell", .recognises = maxwell_recognises, .lift = lift, .dump = dump};
