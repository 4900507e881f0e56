/* tta as: assembly to TPEF. */
#include "program/assembly.h"
#include "program/tpef.h"
#include "tools/tta/command.h"

#include <string.h>

static const char *default_output(Arena *arena, const char *input)
{
    const char *suffix = strrchr(input, '.');
    if (!suffix || strchr(suffix, '/') || strcmp(suffix, ".tpef") == 0)
        suffix = input + strlen(input);
    return arena_format(arena, "%.*s.tpef", (int)(suffix - input), input);
}

static int run(Invocation *invocation)
{
    const char *input = invocation->operands.items[0];
    const Program *program =
        assembly_load(invocation->arena, invocation->machine, input, invocation->diagnostics);
    const char *output = option_value(invocation, "output", default_output(invocation->arena, input));
    Text file = {.arena = invocation->arena};
    return program && tpef_format(program, &file, invocation->diagnostics) &&
                   command_write_file(invocation, output, &file)
               ? STATUS_SUCCESS
               : STATUS_FAILURE;
}

const Command as_command = {
    .summary = "assemble a program",
    .usage = "-a MACHINE.adf [-o PROGRAM.tpef] PROGRAM.tceasm",
    .description =
        "Assembles a whole program. It is placed as written: 'tta check' finds faults of timing.\n",
    .example = "  tta as -a machine.adf -o hello.tpef hello.tceasm\n",
    .adf = ADF_REQUIRED,
    .options =
        (const CommandOption[]){
            {"output", 'o', "FILE", "the TPEF file (default: the input, ending in .tpef)"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
