/* Runs clang as a child process. Whatever passes between the two goes through files in memory. */
#include "compile/abi.h"
#include "compile/front/front.h"
#include "compile/front/tceops.h"
#include "support/file.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT, MESSAGES, HEADER, CHANNEL_COUNT };

static const char *channel_path(Arena *arena, int channel)
{
    return arena_format(arena, "/proc/self/fd/%d", channel);
}

static bool write_custom_operations(Arena *arena, const Machine *machine, int channel)
{
    Text header = {.arena = arena};
    text_append(&header, "#pragma GCC system_header\n#include <tceops.h>\n");
    for (OperationId id = BASE_OPERATION_COUNT; machine && id < machine->operations.count; id++)
        if (!(machine->operations.items[id].flags & OPERATION_IS_UNDEFINED))
            tceops_append(&header, &machine->operations.items[id]);
    return write(channel, header.bytes, header.length) == (ssize_t)header.length;
}

/* Clang only translates: all optimisation waits until the machine is known. */
static StringArray command_line(Arena *arena, const SourceOptions *options, const char *path,
                                const char *config, int header)
{
    const char *level = options->level == LEVEL_O0 ? "-O0" : options->level == LEVEL_OS ? "-Os" : "-O2";
    const char *start[] = {TTA_CLANG,
                           arena_format(arena, "--config=%s", config),
                           level,
                           "-Xclang",
                           "-disable-llvm-passes",
                           "-Xclang",
                           "-disable-O0-optnone",
                           "-D__TCEMC__",
                           "-include",
                           channel_path(arena, header)};
    const char *end[] = {"-c", "-emit-llvm", "-o", "-", "-x", options->language ? options->language : "none",
                         "--", path,         NULL};
    StringArray words = {0};
    for (size_t index = 0; index < COUNT_OF(start); index++)
        ARRAY_PUSH(arena, words, start[index]);
    if (options->has_line_numbers)
        ARRAY_PUSH(arena, words, "-gline-tables-only");
    ARRAY_EACH (word, options->clang_arguments)
        ARRAY_PUSH(arena, words, *word);
    for (size_t index = 0; index < COUNT_OF(end); index++)
        ARRAY_PUSH(arena, words, end[index]);
    return words;
}

/* Returns the wait status, or -1 with errno set. */
static int run(StringArray words, const int *channels, bool shows_messages)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channels[OUTPUT], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channels[HEADER], channels[HEADER]);
    if (!shows_messages)
        posix_spawn_file_actions_adddup2(&actions, channels[MESSAGES], STDERR_FILENO);
    pid_t child;
    int error = posix_spawn(&child, words.items[0], &actions, NULL, (char *const *)words.items, environ),
        status = -1;
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    while (!error && waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    return status;
}

static bool translate(Arena *arena, const SourceOptions *options, const char *path, const int *channels,
                      Text *bitcode, Diagnostics *diagnostics)
{
    const char *config = abi_file(arena, options->abi, "clang.cfg", diagnostics);
    if (!config)
        return false;
    int status = write_custom_operations(arena, options->machine, channels[HEADER])
                     ? run(command_line(arena, options, path, config, channels[HEADER]), channels,
                           options->shows_clang_messages)
                     : -1;
    if (status == -1)
        return diagnostics_error(diagnostics, (Place){path, 0}, "cannot run %s: %s", TTA_CLANG,
                                 strerror(errno));
    if (status == 0)
        return file_read(channel_path(arena, channels[OUTPUT]), bitcode, diagnostics);
    Text messages = {.arena = arena};
    file_read(channel_path(arena, channels[MESSAGES]), &messages, diagnostics);
    return diagnostics_error(diagnostics, (Place){path, 0}, "clang could not compile this file%s%s",
                             messages.length ? ":\n" : "", text_string(&messages));
}

bool run_clang(Arena *arena, const SourceOptions *options, const char *path, Text *bitcode,
               Diagnostics *diagnostics)
{
    int channels[CHANNEL_COUNT], count = 0;
    while (count < CHANNEL_COUNT && (channels[count] = memfd_create("ttacc", MFD_CLOEXEC)) >= 0)
        count++;
    bool is_done =
        count == CHANNEL_COUNT
            ? translate(arena, options, path, channels, bitcode, diagnostics)
            : diagnostics_error(diagnostics, NOWHERE, "cannot make a temporary file: %s", strerror(errno));
    while (count)
        close(channels[--count]);
    return is_done;
}
