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

enum { INPUT, OUTPUT, MESSAGES, HEADERS, CHANNEL_COUNT };

typedef struct {
    Arena *arena;
    const SourceOptions *options;
    const char *path, *config;
    Diagnostics *diagnostics;
    bool has_failed; /* clang ran, and refused the file */
    Text output, messages;
} Clang;

typedef enum { TRANSLATE, PREPROCESS, DUMP_PREPROCESSED, TRANSLATE_PREPROCESSED } Job;

/* What __fp16 stands for at the first try, so that a file with halves fails it. */
#define HALF_MARK "__tta_half"

static const char *channel_path(Arena *arena, int channel)
{
    return arena_format(arena, "/proc/self/fd/%d", channel);
}

static Text operations_header(Arena *arena, const Machine *machine)
{
    Text header = {.arena = arena};
    text_append(&header, "#pragma GCC system_header\n#include <tceops.h>\n#include <ttabuiltins.h>\n");
    for (OperationId id = BASE_OPERATION_COUNT; machine && id < machine->operations.count; id++)
        if (!(machine->operations.items[id].flags & OPERATION_IS_UNDEFINED))
            tceops_append(&header, &machine->operations.items[id]);
    return header;
}

static const char *preprocessed_language(const Clang *clang)
{
    const char *language = clang->options->language, *suffix = strrchr(clang->path, '.');
    bool is_c = language ? !strstr(language, "++") : !strcmp(suffix, ".c") || !strcmp(suffix, ".i");
    return is_c ? "cpp-output" : "c++-cpp-output";
}

/* MIPS does. ARM, which stands in with --short-double, does not. */
static bool keeps_halves_as_integers(const Clang *clang)
{
    return strstr(abi_borrowed_triple(clang->options->abi), "mips");
}

#define ADD_WORDS(arena, words, ...)                                                                         \
    for (const char **word = (const char *[]){__VA_ARGS__, NULL}; *word; word++)                             \
    ARRAY_PUSH(arena, words, *word)

/* Clang only translates: all optimisation waits until the machine is known. The input channel holds a header
 * to include, or else the preprocessed source. */
static StringArray command_line(const Clang *clang, Job job, const int *channels)
{
    Arena *arena = clang->arena;
    const char *input = channel_path(arena, channels[INPUT]);
    const SourceOptions *options = clang->options;
    StringArray words = {0};
    ADD_WORDS(arena, words, TTA_CLANG, arena_format(arena, "--config=%s", clang->config),
              "-Qunused-arguments", "-D__TCEMC__",
              options->level == LEVEL_O0   ? "-O0"
              : options->level == LEVEL_OS ? "-Os"
                                           : "-O2",
              "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-O0-optnone");
    if (job == DUMP_PREPROCESSED)
        ADD_WORDS(arena, words, "-fsyntax-only", "-Xclang", "-ast-dump=json");
    else
        ADD_WORDS(arena, words, "-emit-llvm", job == PREPROCESS ? "-E" : "-c", "-o", "-");
    if (job == TRANSLATE && keeps_halves_as_integers(clang))
        ARRAY_PUSH(arena, words, "-D__fp16=" HALF_MARK);
    /* The borrowed targets lack _Float16. C allows it to be computed in float, as __fp16 is. */
    ADD_WORDS(arena, words, "-D_Float16=__fp16", "-Xclang", "-fnative-half-arguments-and-returns");
    ADD_WORDS(arena, words, "-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang",
              channel_path(arena, channels[HEADERS]));
    if (options->has_line_numbers) {
        ARRAY_PUSH(arena, words, options->has_variables ? "-g" : "-gline-tables-only");
        /* Else clang cuts from each file's name what it has in common with the current folder. */
        ARRAY_PUSH(arena, words, "-fdebug-compilation-dir=.");
    }
    if (options->shows_clang_messages && isatty(STDERR_FILENO))
        ARRAY_PUSH(arena, words, "-fcolor-diagnostics");
    bool is_preprocessed = job == DUMP_PREPROCESSED || job == TRANSLATE_PREPROCESSED;
    if (!is_preprocessed)
        ADD_WORDS(arena, words, "-include", input);
    ARRAY_EACH (argument, options->clang_arguments)
        ARRAY_PUSH(arena, words, *argument);
    if (is_preprocessed)
        ADD_WORDS(arena, words, "-x", preprocessed_language(clang), input);
    else
        ADD_WORDS(arena, words, "-x", options->language ? options->language : "none",
                  strchr("-@", clang->path[0]) && clang->path[1] ? arena_format(arena, "./%s", clang->path)
                                                                 : clang->path);
    ARRAY_PUSH(arena, words, NULL);
    return words;
}

/* Returns the wait status, or -1 with errno set. */
static int spawn_and_wait(StringArray words, const int *channels)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channels[INPUT], channels[INPUT]);
    posix_spawn_file_actions_adddup2(&actions, channels[HEADERS], channels[HEADERS]);
    posix_spawn_file_actions_adddup2(&actions, channels[OUTPUT], STDOUT_FILENO);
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

static void note_headers(const Clang *clang, const int *channels)
{
    Text list = {.arena = clang->arena};
    const char *own_header = channel_path(clang->arena, channels[INPUT]);
    file_read(channel_path(clang->arena, channels[HEADERS]), &list, clang->diagnostics);
    for (const char *line; (line = strsep(&list.bytes, "\n"));)
        if (*line && strcmp(line, own_header) != 0)
            ARRAY_PUSH(clang->arena, *clang->options->files_read, line);
}

/* Returns whether clang ran. */
static bool run(Clang *clang, Job job, const char *input)
{
    int channels[CHANNEL_COUNT], count = 0, status = -1;
    while (count < CHANNEL_COUNT && (channels[count] = memfd_create("ttacc", MFD_CLOEXEC)) >= 0)
        count++;
    if (count == CHANNEL_COUNT && write(channels[INPUT], input, strlen(input)) == (ssize_t)strlen(input))
        status = spawn_and_wait(command_line(clang, job, channels), channels);
    if (status == 0 && clang->options->files_read)
        note_headers(clang, channels);
    clang->output = clang->messages = (Text){.arena = clang->arena};
    clang->has_failed = status != 0;
    bool has_run = status == -1 ? diagnostics_error(clang->diagnostics, (Place){clang->path, 0},
                                                    "cannot run %s: %s", TTA_CLANG, strerror(errno))
                                : file_read(channel_path(clang->arena, channels[OUTPUT]), &clang->output,
                                            clang->diagnostics) &&
                                      file_read(channel_path(clang->arena, channels[MESSAGES]),
                                                &clang->messages, clang->diagnostics);
    while (count)
        close(channels[--count]);
    return has_run;
}

static bool mend_halves(Clang *clang, Text *source)
{
    if (!run(clang, DUMP_PREPROCESSED, text_string(source)) || clang->has_failed)
        return !clang->diagnostics->error_count;
    const char *original = text_string(source);
    *source = (Text){.arena = clang->arena};
    return rewrite_halves(clang->path, original, text_string(&clang->output), source, clang->diagnostics);
}

/* It takes more runs, so it is only for a file that names registers or has halves. */
static bool translate_rewritten(Clang *clang, const char *header, StringArray *registers)
{
    if (!run(clang, PREPROCESS, header) || clang->has_failed)
        return !clang->diagnostics->error_count;
    Text source = {.arena = clang->arena};
    *registers = disguise_registers(clang->options->abi, text_string(&clang->output), &source);
    if (registers->count > NAMED_REGISTER_LIMIT)
        return diagnostics_error(clang->diagnostics, (Place){clang->path, 0},
                                 "one file can name at most %d registers; split it", NAMED_REGISTER_LIMIT);
    if (keeps_halves_as_integers(clang) && strstr(text_string(&source), "__fp16") &&
        !mend_halves(clang, &source))
        return false;
    return run(clang, TRANSLATE_PREPROCESSED, text_string(&source));
}

bool run_clang(Arena *arena, const SourceOptions *options, const char *path, Text *bitcode,
               StringArray *registers, Diagnostics *diagnostics)
{
    Clang clang = {.arena = arena,
                   .options = options,
                   .path = path,
                   .diagnostics = diagnostics,
                   .config = abi_file(arena, options->abi, "clang.cfg", diagnostics)};
    Text header = operations_header(arena, options->machine);
    do
        if (!clang.config || !run(&clang, TRANSLATE, header.bytes))
            return false;
    while (tceops_append_missed(&header, text_string(&clang.messages)));
    const char *messages = text_string(&clang.messages);
    if (clang.has_failed && (strstr(messages, "unknown register name") || strstr(messages, HALF_MARK)) &&
        !translate_rewritten(&clang, header.bytes, registers))
        return false;
    if (options->shows_clang_messages)
        fputs(text_string(&clang.messages), stderr);
    *bitcode = clang.output;
    if (clang.has_failed && options->shows_clang_messages)
        return diagnostics_error(diagnostics, (Place){path, 0}, "clang could not compile this file");
    return !clang.has_failed ||
           diagnostics_error(diagnostics, (Place){path, 0}, "clang could not compile this file:\n%s",
                             text_string(&clang.messages));
}
