/* tta dis: TPEF to assembly. */
#include "program/assembly.h"
#include "program/tpef.h"
#include "tools/tta/command.h"

static int run(Invocation *invocation)
{
    const Program *program = tpef_load(invocation->arena, invocation->machine, invocation->operands.items[0],
                                       invocation->diagnostics);
    if (!program)
        return STATUS_FAILURE;
    Text text = {.arena = invocation->arena};
    assembly_format(program, option_is_given(invocation, "addresses"), &text);
    return command_write_output(invocation, &text);
}

const Command dis_command = {
    .summary = "disassemble a program",
    .usage = "-a MACHINE.adf [-n] [-o PROGRAM.tceasm] PROGRAM.tpef",
    .description = "Prints a program as assembly, from which 'tta as' makes the same program again.\n",
    .example = "  tta dis -a machine.adf -n hello.tpef\n",
    .adf = ADF_REQUIRED,
    .options =
        (const CommandOption[]){{"output", 'o', "FILE", "write there, not to standard output"},
                                {"addresses", 'n', NULL, "add each instruction's address as a comment"},
                                {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
