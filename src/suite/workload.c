#include "suite/workload.h"

#include "support/file.h"
#include "support/paths.h"
#include "support/quote.h"

#include <string.h>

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

bool workload_check_flags(StringArray flags, Place place, Diagnostics *diagnostics)
{
    Request request;
    Diagnostics found = {.arena = diagnostics->arena};
    return parse_flags(found.arena, flags, &request, &found) ||
           diagnostics_error(diagnostics, place, "%s", ARRAY_LAST(found.list).message);
}

bool workload_link_reference(Arena *arena, const SourceOptions *sources, const Bitcode *optimised,
                             Bitcode *reference, Diagnostics *diagnostics)
{
    *reference = *optimised;
    ARRAY_EACH (input, sources->inputs)
        if (file_is_read_once(*input))
            return true;
    SourceOptions plain = *sources;
    plain.level = LEVEL_O0;
    plain.has_line_numbers = plain.shows_clang_messages = false;
    plain.files_read = NULL;
    /* Its warnings have been given. */
    Diagnostics found = {.arena = arena};
    if (compile_link(arena, &plain, reference, &found))
        return true;
    diagnostics_merge(diagnostics, &found);
    return false;
}

bool workload_prepare(Arena *arena, const Workload *workload, const Machine *machine, ProgramCode *code,
                      Diagnostics *diagnostics)
{
    *code = (ProgramCode){.name = workload->name,
                          .kind = workload_kind(workload),
                          .flags = workload->flags,
                          .profile = {.arena = arena},
                          .bytes = {.arena = arena},
                          .reference = {.arena = arena}};
    if (code->kind != CODE_BITCODE) {
        ARRAY_PUSH(arena, code->files_read, workload->files.items[0]);
        return file_read(workload->files.items[0], &code->bytes, diagnostics);
    }
    if (!parse_flags(arena, workload->flags, &code->request, diagnostics))
        return false;
    Request request = code->request;
    if (!request_take_machine(arena, machine, &request, diagnostics))
        return false;
    SourceOptions options = request.sources;
    options.inputs = workload->files;
    options.has_line_numbers |= workload->has_line_numbers;
    options.files_read = &code->files_read;
    const char *profile = request.compile.scheduler.profile_path;
    if (profile) {
        ARRAY_PUSH(arena, code->files_read, profile);
        if (!file_read(profile, &code->profile, diagnostics) ||
            !compile_load_guest_profile(arena, profile, &options.guest, diagnostics))
            return false;
    }
    Bitcode bitcode;
    if (!compile_link(arena, &options, &bitcode, diagnostics))
        return false;
    text_append_bytes(&code->bytes, bitcode.bytes, bitcode.length);
    if (!workload->has_reference || options.level == LEVEL_O0)
        return true;
    Bitcode reference;
    if (!workload_link_reference(arena, &options, &bitcode, &reference, diagnostics))
        return false;
    text_append_bytes(&code->reference, reference.bytes, reference.length);
    return true;
}

static InputSources all_input(Arena *arena, const Workload *workload, const Machine *machine)
{
    return input_complete(arena, &workload->input, workload->name, workload->files.items[0], machine);
}

bool workload_add_input(Arena *arena, const Workload *workload, const Machine *machine, ProgramCode *code,
                        Diagnostics *diagnostics)
{
    InputSources sources = all_input(arena, workload, machine);
    return input_load(arena, &sources, &code->input, &code->files_read, diagnostics);
}

/* As a word of a command that runs in the folder below, if `is_below`. */
static const char *quote_path(Arena *arena, const char *path, bool is_below)
{
    return quote_shell(arena, path_join(arena, is_below ? ".." : ".", path));
}

/* A program with files gets a folder of its own, as in a job. */
static void format_run(const InputSources *input, const char *adf_path, const char *tpef_path, Text *text)
{
    Arena *arena = text->arena;
    bool has_folder = input->files.count || input->arguments.count;
    if (has_folder)
        text_append(text, "(mkdir run && cd run && ");
    ARRAY_EACH (file, input->files)
        text_format(text, "install -D -m 644 -- %s %s && ", quote_path(arena, file->path, true),
                    quote_shell(arena, input_name(file)));
    text_format(text, "ttasim -a %s -p %s", quote_path(arena, adf_path, has_folder),
                quote_path(arena, tpef_path, has_folder));
    if (input->memory_model)
        text_format(text, " --memory %s", quote_shell(arena, input->memory_model));
    if (input->standard_input)
        text_format(text, " --stdin %s", quote_path(arena, input->standard_input, has_folder));
    if (!has_folder)
        return;
    bool has_only_streams = input->arguments.count == 0;
    ARRAY_EACH (file, input->files)
        has_only_streams &= strcmp(path_suffix(file->path), ".in") == 0;
    text_append(text, has_only_streams ? "" : " --folder . --");
    StringArray arguments = input_arguments(arena, input);
    ARRAY_EACH (argument, arguments)
        text_format(text, " %s", quote_shell(arena, *argument));
    text_append(text, ")");
}

const char *workload_commands(Arena *arena, const Workload *workload, const char *adf_path,
                              const Machine *machine)
{
    const char *adf = quote_shell(arena, adf_path);
    CodeKind kind = workload_kind(workload);
    Text text = {.arena = arena};
    if (kind != CODE_TPEF) {
        text_format(&text, "%s -a %s -o a.tpef", kind == CODE_ASSEMBLY ? "tta as" : "ttacc", adf);
        for (uint32_t i = 0; kind == CODE_BITCODE && i < workload->flags.count; i++)
            text_format(&text, " %s", quote_shell(arena, workload->flags.items[i]));
        ARRAY_EACH (file, workload->files)
            text_format(&text, " %s%s", **file == '-' ? "./" : "", quote_shell(arena, *file));
        text_append(&text, " && ");
    }
    InputSources input = all_input(arena, workload, machine);
    format_run(&input, adf_path, kind == CODE_TPEF ? workload->files.items[0] : "a.tpef", &text);
    return text_string(&text);
}
