/* tta edit: change a machine without touching XML. */
#include "machine/edit/edit.h"
#include "explore/prune.h"
#include "support/file.h"
#include "tools/tta/shared_options.h"

/* Pruning comes first, since it judges the machine as it is. */
static bool load_base(Invocation *invocation, Adf *base)
{
    StringArray programs = option_values(invocation, "prune");
    if (programs.count == 0)
        return adf_of_machine(invocation->arena, invocation->machine, base, invocation->diagnostics);
    Study study;
    Adf whole;
    return option_study(invocation, programs, false, &study, &whole) &&
           study_check_portable(&study, invocation->diagnostics) &&
           study_begin(invocation->arena, &study, &whole, invocation->diagnostics) &&
           prune_machine(invocation->arena, &study, &whole, base, invocation->diagnostics);
}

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
    if (invocation->operands.count == 0 && !option_is_given(invocation, "prune")) {
        diagnostics_error(diagnostics, NOWHERE,
                          "name an edit, or a program with --prune; see 'tta edit --help'");
        return STATUS_USAGE;
    }
    Text edits = {.arena = arena};
    ARRAY_EACH (word, invocation->operands)
        text_format(&edits, "%s ", *word);
    Adf base, result;
    if (!load_base(invocation, &base) ||
        !adf_edit(arena, &base, text_string(&edits), path, &result, diagnostics))
        return STATUS_FAILURE;
    if (is_in_place)
        return file_write(path, result.text.bytes, result.text.length, diagnostics) ? STATUS_SUCCESS
                                                                                    : STATUS_FAILURE;
    return command_write_output(invocation, &result.text);
}

const Command edit_command = {
    .summary = "change a machine",
    .usage = "-a MACHINE.adf [-o NEW.adf | -i] [--prune PROGRAM]... EDIT...",
    .description =
        "Applies the edits in order. Sockets, ports and guards come and go as needed; all else in the file\n"
        "is kept. Lists are separated by commas, and 'all' names every part of a kind. PORTS are UNIT.PORT,\n"
        "or UNIT for all of its ports. OPERATIONS may name the groups alu, lsu, multiplier, divider and "
        "fpu.\n",
    .describe_more = adf_describe_edits,
    .example = "  tta edit -a machine.adf -i add-bus add-unit MUL mul,mac latency=2 set-file RF size=32\n"
               "  tta edit -a machine.adf -o small.adf --prune filter.c --prune codec.c\n",
    .adf = ADF_REQUIRED,
    .options = (const CommandOption[]){{"output", 'o', "FILE", "where to write the ADF (standard output)"},
                                       {"in-place", 'i', NULL, "replace the machine's file"},
                                       {"prune", 0, "PROGRAM",
                                        "first remove what no such program uses; may be repeated"},
                                       STUDY_OPTIONS,
                                       JOBS_OPTION,
                                       {0}},
    .most_operands = UINT32_MAX,
    .run = run,
};
