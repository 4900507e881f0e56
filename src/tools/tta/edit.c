/* tta edit: change a machine without touching XML. */
#include "machine/edit/edit.h"
#include "support/file.h"
#include "tools/tta/command.h"

static int run(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Diagnostics *diagnostics = invocation->diagnostics;
    const char *path = invocation->machine->path;
    bool is_in_place = option_is_given(invocation, "in-place");
    if (is_in_place && option_is_given(invocation, "output")) {
        diagnostics_error(diagnostics, NOWHERE, "give either --in-place or --output");
        return STATUS_USAGE;
    }
    Text edits = {.arena = arena};
    ARRAY_EACH (word, invocation->operands)
        text_format(&edits, "%s ", *word);
    Adf base, result;
    if (!adf_of_machine(arena, invocation->machine, &base, diagnostics) ||
        !adf_edit(arena, &base, text_string(&edits), path, &result, diagnostics))
        return STATUS_FAILURE;
    if (is_in_place)
        return file_write(path, result.text.bytes, result.text.length, diagnostics) ? STATUS_SUCCESS
                                                                                    : STATUS_FAILURE;
    return command_write_output(invocation, &result.text);
}

const Command edit_command = {
    .summary = "change a machine",
    .usage = "-a MACHINE.adf [-o NEW.adf | -i] EDIT...",
    .description =
        "Applies the edits in order. Sockets, ports and guards come and go as needed; all else in the file\n"
        "is kept. Lists are separated by commas, and 'all' names every part of a kind. PORTS are UNIT.PORT,\n"
        "or UNIT for all of its ports. OPERATIONS may name the groups alu, lsu, multiplier, divider and "
        "fpu.\n",
    .describe_more = adf_describe_edits,
    .example = "  tta edit -a machine.adf -i add-bus add-unit MUL mul,mac latency=2 set-file RF size=32\n",
    .adf = ADF_REQUIRED,
    .options = (const CommandOption[]){{"output", 'o', "FILE", "where to write the ADF (standard output)"},
                                       {"in-place", 'i', NULL, "replace the machine's file"},
                                       {0}},
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run,
};
