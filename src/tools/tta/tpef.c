/* tta tpef: what a program file holds. */
#include "program/tpef_dump.h"
#include "support/file.h"
#include "tools/tta/command.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool read_indices(Invocation *invocation, IdArray *indices)
{
    ARRAY_EACH (given, invocation->options) {
        char *rest =
            strcmp(given->option->name, "section") ? NULL : arena_string(invocation->arena, given->value);
        while (rest) {
            char *end, *word = strsep(&rest, ",");
            uint64_t index = strtoull(word, &end, 10);
            if (!isdigit((unsigned char)*word) || *end || index > UINT16_MAX)
                return diagnostics_error(invocation->diagnostics, NOWHERE,
                                         "--section takes indices as -s lists them, not '%s'", given->value);
            ARRAY_PUSH(invocation->arena, *indices, (uint32_t)index);
        }
    }
    return true;
}

static int run(Invocation *invocation)
{
    const char *path = invocation->operands.items[0];
    TpefParts parts = {.header = option_is_given(invocation, "file-headers"),
                       .sections = option_is_given(invocation, "section-headers"),
                       .memory = option_is_given(invocation, "mem") || !invocation->options.count,
                       .symbols = option_is_given(invocation, "syms"),
                       .relocations = option_is_given(invocation, "reloc"),
                       .is_logical = option_is_given(invocation, "logical")};
    if (!read_indices(invocation, &parts.contents))
        return STATUS_USAGE;
    Text file = {.arena = invocation->arena}, text = {.arena = invocation->arena};
    if (!file_read(path, &file, invocation->diagnostics) ||
        !tpef_dump(path, &file, parts, &text, invocation->diagnostics))
        return STATUS_FAILURE;
    return command_write_output(invocation, &text);
}

const Command tpef_command = {
    .summary = "list a program's sizes, sections and symbols",
    .usage = "[OPTION...] PROGRAM.tpef",
    .description = "Prints the tables of a TPEF file. It needs no machine.\n",
    .example = "  tta tpef -m hello.tpef\n",
    .options =
        (const CommandOption[]){
            {"mem", 'm', NULL, "the memory that each address space needs (the default)"},
            {"file-headers", 'f', NULL, "the file's header"},
            {"section-headers", 's', NULL, "the sections"},
            {"syms", 't', NULL, "the symbols"},
            {"reloc", 'r', NULL, "the relocations"},
            {"section", 'j', "INDEX,...", "what those sections hold"},
            {"logical", 'l', NULL, "sort the rows and leave their numbers out, to compare two files"},
            {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
