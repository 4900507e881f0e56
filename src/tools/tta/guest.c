/* tta guest: what the front ends see in a guest's binary. */
#include "guest/guest.h"

#include "support/file.h"
#include "tools/tta/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool choose_view(const Invocation *invocation, GuestView *view)
{
    static const char *const names[] = {[GUEST_VIEW_DISASSEMBLY] = "disassemble",
                                        [GUEST_VIEW_CFG] = "cfg",
                                        [GUEST_VIEW_DOT] = "dot",
                                        [GUEST_VIEW_TREE] = "tree"};
    for (GuestView other = GUEST_VIEW_DISASSEMBLY; other < COUNT_OF(names); other++) {
        if (!option_is_given(invocation, names[other]))
            continue;
        if (*view != GUEST_VIEW_SUMMARY)
            return diagnostics_error(invocation->diagnostics, NOWHERE,
                                     "--%s and --%s exclude each other; give one", names[*view],
                                     names[other]);
        *view = other;
    }
    return true;
}

static bool read_entries(const Invocation *invocation, GuestOptions *options)
{
    uint64_t *entries = ARENA_NEW(invocation->arena, uint64_t, invocation->options.count);
    options->entries = entries;
    ARRAY_EACH (given, invocation->options) {
        if (strcmp(given->option->name, "guest-entry") != 0)
            continue;
        char *end;
        errno = 0;
        entries[options->entry_count++] = strtoull(given->value, &end, 0);
        if (errno || end == given->value || *end)
            return diagnostics_error(invocation->diagnostics, NOWHERE,
                                     "--guest-entry takes an address such as 0x10000, not '%s'",
                                     given->value);
    }
    return true;
}

static int run(Invocation *invocation)
{
    GuestOptions options = {.guest_name = option_value(invocation, "guest", NULL)};
    GuestDump dump = {.function = option_value(invocation, "function", NULL)};
    if (!choose_view(invocation, &dump.view) || !read_entries(invocation, &options))
        return STATUS_USAGE;
    const char *path = invocation->operands.items[0];
    Text file = {.arena = invocation->arena}, out = {.arena = invocation->arena};
    if (!file_read(path, &file, invocation->diagnostics) ||
        !guest_dump(path, text_string(&file), file.length, &options, dump, &out, invocation->diagnostics))
        return STATUS_FAILURE;
    return command_write_output(invocation, &out);
}

const Command guest_command = {
    .summary = "show a PPU, GCN or Maxwell binary",
    .usage = "[--disassemble | --cfg | --dot | --tree] [-f NAME] [-o FILE] BINARY",
    .description = "Prints a summary of a guest's binary, or the code that flow recovery finds in it.\n",
    .example = "  tta guest --tree saxpy.gcn.elf\n"
               "  tta guest --dot saxpy.maxwell.cubin | dot -Tsvg > saxpy.svg\n",
    .options =
        (const CommandOption[]){{"disassemble", 'd', NULL, "print the instructions"},
                                {"cfg", 0, NULL, "print the blocks and their edges"},
                                {"dot", 0, NULL, "print the same for Graphviz"},
                                {"tree", 0, NULL, "print the code as sequences, conditions and loops"},
                                {"function", 'f', "NAME", "show only this function or kernel"},
                                {"guest", 0, "NAME", "say whose raw code it is: gcn or maxwell"},
                                {"guest-entry", 0, "ADDRESS", "code also starts here; may be repeated"},
                                {"output", 'o', "FILE", "write there, not to standard output"},
                                {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
