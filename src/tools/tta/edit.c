/* tta edit: change a machine without touching XML. */
#include "machine/edit/edit.h"
#include "explore/prune.h"
#include "support/file.h"
#include "tools/tta/shared_options.h"

/* Pruning comes first, since it judges the machine as it is. */
static bool prune(Invocation *invocation, Adf *pruned)
{
    StringArray programs = option_values(invocation, "prune");
    const Adf *whole = &invocation->adf;
    *pruned = *whole;
    Study study;
    return programs.count == 0 ||
           (option_study(invocation, programs, false, &study) &&
            study_check_portable(&study, invocation->diagnostics) &&
            study_begin(invocation->arena, &study, whole, invocation->diagnostics) &&
            prune_machine(invocation->arena, &study, whole, pruned, invocation->diagnostics));
}

static bool edit(Invocation *invocation, Adf *result)
{
    Text edits = {.arena = invocation->arena};
    ARRAY_EACH (word, invocation->operands)
        text_format(&edits, "%s ", *word);
    Adf base;
    return prune(invocation, &base) && adf_edit(invocation->arena, &base, text_string(&edits),
                                                invocation->machine->path, result, invocation->diagnostics);
}

/* The machine is read again under the lock, so that no edit of another process is lost. Its warnings have
 * been given. */
static bool edit_in_place(Invocation *invocation)
{
    const char *path = invocation->machine->path;
    FileLock lock;
    if (file_is_read_once(path))
        return diagnostics_error(invocation->diagnostics, (Place){path, 0},
                                 "a pipe cannot be edited in place; name an output with -o");
    if (!file_lock(path, &lock, invocation->diagnostics))
        return false;
    Diagnostics found = {.arena = invocation->arena};
    bool is_done = adf_load(invocation->arena, path, &invocation->adf, &found);
    if (is_done)
        invocation->machine = invocation->adf.machine;
    else
        diagnostics_merge(invocation->diagnostics, &found);
    Adf result;
    is_done = is_done && edit(invocation, &result) &&
              file_write(path, result.text.bytes, result.text.length, invocation->diagnostics);
    file_unlock(lock);
    return is_done;
}

static int run(Invocation *invocation)
{
    Diagnostics *diagnostics = invocation->diagnostics;
    const char *output = option_value(invocation, "output", NULL);
    bool is_in_place = option_is_given(invocation, "in-place");
    if (is_in_place && output) {
        diagnostics_error(diagnostics, NOWHERE, "give either --in-place or --output");
        return STATUS_USAGE;
    }
    if (invocation->operands.count == 0 && !option_is_given(invocation, "prune")) {
        diagnostics_error(diagnostics, NOWHERE,
                          "name an edit, or a program with --prune; see 'tta edit --help'");
        return STATUS_USAGE;
    }
    if (is_in_place || (output && file_is_same(output, invocation->machine->path)))
        return edit_in_place(invocation) ? STATUS_SUCCESS : STATUS_FAILURE;
    Adf result;
    return edit(invocation, &result) ? command_write_output(invocation, &result.text) : STATUS_FAILURE;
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
    .may_replace_machine = true,
    .most_operands = UINT32_MAX,
    .run = run,
};
