/* Gives the scripts two things that no command does:
 *
 *     gpu_host_tool lift FILE OUT.bc [GUEST [ENTRY...]]    the IR of a guest file, for the host to run
 *     gpu_host_tool decode                                the text of each Maxwell "ADDRESS WORD" on standard
 * input */
#include "guest/guest.h"
#include "guest/maxwell/instruction.h"
#include "support/file.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

static bool decode(Arena *arena)
{
    for (char line[64], *rest; fgets(line, sizeof line, stdin);) {
        uint32_t address = strtoul(line, &rest, 16);
        MaxwellInstruction instruction = maxwell_decode(strtoull(rest, NULL, 16), address);
        Text text = {.arena = arena};
        maxwell_print(&instruction, &text);
        puts(text_string(&text));
    }
    return true;
}

static bool lift(Arena *arena, const char *path, const char *output, char **guest_words)
{
    uint64_t entries[16];
    GuestOptions options = {.guest_name = guest_words[0], .entries = entries};
    for (char **word = guest_words; *word && word[1] && options.entry_count < COUNT_OF(entries); word++)
        entries[options.entry_count++] = strtoull(word[1], NULL, 0);

    Diagnostics diagnostics = {.arena = arena};
    Text file = {.arena = arena};
    GuestTarget target = {.context = LLVMContextCreate(), .pointer_bits = 8 * sizeof(void *)};
    LLVMModuleRef module = NULL;
    if (file_read(path, &file, &diagnostics))
        module = guest_lift(path, text_string(&file), file.length, &options, &target, &diagnostics);
    diagnostics_flush(&diagnostics, "gpu_host_tool", stderr);
    bool done = module && LLVMWriteBitcodeToFile(module, output) == 0;
    LLVMContextDispose(target.context);
    return done;
}

int main(int count, char **arguments)
{
    Arena *arena = arena_create();
    bool done = count >= 4 && strcmp(arguments[1], "lift") == 0
                    ? lift(arena, arguments[2], arguments[3], arguments + 4)
                    : count == 2 && strcmp(arguments[1], "decode") == 0 && decode(arena);
    arena_destroy(arena);
    return !done;
}
