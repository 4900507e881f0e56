#include "tools/tta/core_options.h"

#include "program/load.h"

enum { LOOP_BUFFER_LIMIT = 1024 };

int option_core(Invocation *invocation, CoreOptions *options, const Program **program)
{
    Arena *arena = invocation->arena;
    Diagnostics *diagnostics = invocation->diagnostics;
    uint64_t buffered = 0;
    if (!option_number(invocation, "loop-buffer", 0, LOOP_BUFFER_LIMIT, &buffered))
        return STATUS_USAGE;
    bool compresses = option_is_given(invocation, "compress");
    if (buffered & (buffered - 1))
        diagnostics_error(diagnostics, NOWHERE, "--loop-buffer takes a power of two");
    if (compresses && !invocation->operands.count)
        diagnostics_error(diagnostics, NOWHERE, "--compress makes its dictionary from a program; name one");
    if (diagnostics->error_count)
        return STATUS_USAGE;

    *program = NULL;
    *options = (CoreOptions){.loop_buffer_instructions = (uint32_t)buffered,
                             .omits_undefined = invocation->operands.count};
    if (invocation->operands.count &&
        !(*program = program_load(arena, invocation->machine, invocation->operands.items[0], diagnostics)))
        return STATUS_FAILURE;
    return compresses && !(options->dictionary = dictionary_of_program(arena, *program, diagnostics))
               ? STATUS_FAILURE
               : STATUS_SUCCESS;
}

int option_hardware(Invocation *invocation, Hardware *hardware)
{
    Diagnostics *diagnostics = invocation->diagnostics;
    *hardware = (Hardware){.design = {.arena = invocation->arena}};
    CoreOptions options;
    int status = option_core(invocation, &options, &hardware->program);
    if (status != STATUS_SUCCESS)
        return status;
    const Core *core = hardware->core =
        core_build(invocation->arena, invocation->machine, &options, diagnostics);
    if (!core || !design_add_core(&hardware->design, core, diagnostics))
        return STATUS_FAILURE;
    if (!hardware->program)
        return STATUS_SUCCESS;
    design_add_bench(&hardware->design, core);
    return design_add_program(&hardware->design, core, hardware->program, diagnostics) ? STATUS_SUCCESS
                                                                                       : STATUS_FAILURE;
}
