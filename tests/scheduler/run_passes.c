/* run_passes MACHINE.adf FILE.mir [PASS...]: reads machine IR, runs the passes on each function, verifies it
 * after each, and prints it. The first function is the program's entry. The pass `cfg` changes nothing, so it
 * verifies the text itself, as `build` does for generic operations. */
#include "cfg/parse.h"
#include "cfg/print.h"
#include "scheduler/module/call_graph.h"
#include "scheduler/module/data_layout.h"
#include "scheduler/passes.h"
#include "support/file.h"

enum { STACK_ALIGNMENT_BYTES = 8 };

static bool run_on_function(Function *function, Arena *arena, char **passes)
{
    Diagnostics *diagnostics = function->backend->diagnostics;
    function->arena = arena;
    function->diagnostics = (Diagnostics){.arena = arena};
    function->cfg = function->source->body;
    for (; *passes && !function->diagnostics.error_count; passes++)
        if (!passes_run_named(function, *passes))
            return diagnostics_error(diagnostics, NOWHERE, "there is no pass '%s' on machine IR", *passes);
    diagnostics_merge(diagnostics, &function->diagnostics);
    return !diagnostics->error_count;
}

static bool run(Arena *arena, char **arguments, Text *output, Diagnostics *diagnostics)
{
    const Machine *machine = machine_load(arena, arguments[0], diagnostics);
    Text text = {.arena = arena};
    if (!machine || !file_read(arguments[1], &text, diagnostics))
        return false;
    const Target *target = target_create(arena, machine, NULL);
    MachineModule module = module_create(arena, STACK_ALIGNMENT_BYTES);
    StringArray registers = {target->register_names, target->register_count, 0};
    if (!module_parse(machine, &module, registers, arguments[1], text_string(&text), diagnostics))
        return false;
    Backend backend = {.target = target,
                       .module = &module,
                       .options = &(SchedulerOptions){0},
                       .diagnostics = diagnostics,
                       .verifies = true};
    uint32_t count = arguments[2] ? module.functions.count : 0;
    if (count &&
        (!call_graph_build(arena, &backend, diagnostics) || !data_lay_out(arena, &backend, diagnostics)))
        return false;
    for (uint32_t id = 0; id < count; id++)
        if (!run_on_function(&backend.functions[id], arena, arguments + 2))
            return false;
    module_print(machine, &module, target->register_names, output);
    return true;
}

int main(int count, char **arguments)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Text output = {.arena = arena};
    bool succeeded = count > 2
                         ? run(arena, arguments + 1, &output, &diagnostics)
                         : diagnostics_error(&diagnostics, NOWHERE, "give MACHINE.adf FILE.mir [PASS...]");
    fputs(text_string(&output), stdout);
    diagnostics_flush(&diagnostics, "run_passes", stderr);
    arena_destroy(arena);
    return !succeeded;
}
