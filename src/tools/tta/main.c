/* tta: the designer's tools, as subcommands. */
#include "support/crash.h"
#include "tools/tta/command.h"

#include <llvm-c/ErrorHandling.h>
#include <string.h>

static const struct {
    const char *name;
    const Command *command;
} commands[] = {
#define COMMAND(name) {#name, &name##_command},
#include "tools/tta/commands.def"
#undef COMMAND
};

static void print_help(FILE *stream)
{
    fputs(
        "Usage: tta COMMAND [OPTION...] [FILE...]\n\nTools for designers of transport triggered machines.\n\n"
        "Commands:\n",
        stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].command->summary);
    fputs("\n'tta COMMAND --help' describes one, and 'tta --version' prints the version.\n\n"
          "Example:\n  tta info -a machine.adf\n",
          stream);
}

static int run_command(const char *name, const Command *command, int count, char **arguments,
                       Invocation *invocation)
{
    Diagnostics *diagnostics = invocation->diagnostics;
    if (!command_parse(name, command, count, arguments, invocation))
        return diagnostics->error_count ? STATUS_USAGE : STATUS_SUCCESS;
    if (!command_open_inputs(command, invocation))
        return STATUS_FAILURE;
    int status = command->run(invocation);
    return status == STATUS_SUCCESS && diagnostics->error_count ? STATUS_FAILURE : status;
}

static int dispatch(int count, char **arguments, Invocation *invocation)
{
    if (count < 2) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    const char *name = arguments[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return STATUS_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        puts("tta " TTA_VERSION);
        return STATUS_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return run_command(name, commands[i].command, count - 1, arguments + 1, invocation);
    diagnostics_error(invocation->diagnostics, NOWHERE, "unknown command '%s'; see 'tta --help'", name);
    return STATUS_USAGE;
}

int main(int count, char **arguments)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Invocation invocation = {.arena = arena, .diagnostics = &diagnostics};
    crash_watch();
    LLVMInstallFatalErrorHandler(crash_in_llvm);
    int status = dispatch(count, arguments, &invocation);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_SUCCESS) {
        diagnostics_error(&diagnostics, NOWHERE, "cannot write to standard output");
        status = STATUS_FAILURE;
    }
    diagnostics_flush(&diagnostics, "tta", stderr);
    arena_destroy(arena);
    return status;
}
