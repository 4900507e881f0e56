#include "suite/workload.h"

#include "suite/paths.h"
#include "suite/quote.h"
#include "support/file.h"

#include <string.h>

static const char *const level_flags[] = {
    [LEVEL_O3] = "-O3", [LEVEL_O2] = "-O2", [LEVEL_O1] = "-O1", [LEVEL_O0] = "-O0", [LEVEL_OS] = "-Os"};
static const char *const clang_prefixes[] = {"-D", "-U", "-I", "-std=", "-f", "-W"};
static const char *const suffixes[] = {".c", ".cc", ".cpp", ".ll", ".bc", ".elf", ".tceasm", ".tpef"};

Workload workload_of_file(Arena *arena, const char *path, StringArray flags)
{
    Workload workload = {.name = path_stem(arena, path), .flags = flags};
    ARRAY_PUSH(arena, workload.files, path);
    return workload;
}

static CodeKind workload_kind(const Workload *workload)
{
    const char *suffix = workload->files.count == 1 ? path_suffix(workload->files.items[0]) : "";
    return strcmp(suffix, ".tceasm") == 0 ? CODE_ASSEMBLY
           : strcmp(suffix, ".tpef") == 0 ? CODE_TPEF
                                          : CODE_BITCODE;
}

bool workload_takes_file(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcmp(path_suffix(path), suffixes[i]) == 0)
            return true;
    return false;
}

static bool read_level(const char *flag, OptimisationLevel *level)
{
    for (size_t i = 0; i < COUNT_OF(level_flags); i++)
        if (strcmp(flag, level_flags[i]) == 0) {
            *level = (OptimisationLevel)i;
            return true;
        }
    return false;
}

static bool is_for_clang(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(clang_prefixes); i++)
        if (strncmp(flag, clang_prefixes[i], strlen(clang_prefixes[i])) == 0)
            return flag[strlen(clang_prefixes[i])] != '\0';
    return false;
}

bool workload_check_flags(StringArray flags, Place place, Diagnostics *diagnostics)
{
    OptimisationLevel level;
    ARRAY_EACH (flag, flags)
        if (!read_level(*flag, &level) && !is_for_clang(*flag))
            return diagnostics_error(
                diagnostics, place,
                "cannot use the flag '%s'; give -O0 to -O3, -Os, or one of -D, -U, -I, -std=, -f and -W "
                "joined to its value",
                *flag);
    return true;
}

bool workload_prepare(Arena *arena, const Workload *workload, const Machine *machine, bool has_line_numbers,
                      ProgramCode *code, Diagnostics *diagnostics)
{
    *code = (ProgramCode){.name = workload->name, .kind = workload_kind(workload), .bytes = {.arena = arena}};
    if (code->kind != CODE_BITCODE)
        return file_read(workload->files.items[0], &code->bytes, diagnostics);
    SourceOptions options = {.abi = compile_abi(machine),
                             .machine = machine,
                             .inputs = workload->files,
                             .has_line_numbers = has_line_numbers};
    ARRAY_EACH (flag, workload->flags)
        if (!read_level(*flag, &options.level))
            ARRAY_PUSH(arena, options.clang_arguments, *flag);
    Bitcode bitcode;
    if (!compile_link(arena, &options, &bitcode, diagnostics))
        return false;
    code->level = options.level;
    text_append_bytes(&code->bytes, bitcode.bytes, bitcode.length);
    return true;
}

const char *workload_commands(Arena *arena, const Workload *workload, const char *adf_path)
{
    const char *adf = quote_shell(arena, adf_path);
    CodeKind kind = workload_kind(workload);
    Text text = {.arena = arena};
    if (kind == CODE_TPEF)
        return arena_format(arena, "ttasim -a %s -p %s", adf, quote_shell(arena, workload->files.items[0]));
    text_format(&text, "%s -a %s -o a.tpef", kind == CODE_ASSEMBLY ? "tta as" : "ttacc", adf);
    for (uint32_t i = 0; kind == CODE_BITCODE && i < workload->flags.count; i++)
        text_format(&text, " %s", quote_shell(arena, workload->flags.items[i]));
    ARRAY_EACH (file, workload->files)
        text_format(&text, " %s%s", **file == '-' ? "./" : "", quote_shell(arena, *file));
    text_format(&text, " && ttasim -a %s -p a.tpef", adf);
    return text_string(&text);
}
