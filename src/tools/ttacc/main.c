/* ttacc: the compiler. */
#include "machine/osal.h"
#include "program/assembly.h"
#include "program/tpef.h"
#include "support/crash.h"
#include "support/file.h"
#include "tools/ttacc/options.h"

#include <llvm-c/ErrorHandling.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2 };

static bool take_machine(Arena *arena, Request *request, Diagnostics *diagnostics)
{
    Abi *abi = &request->sources.abi;
    if (request->machine_path) {
        const Machine *machine = request->sources.machine =
            machine_load(arena, request->machine_path, diagnostics);
        if (!machine || !compile_check_machine(machine, diagnostics) ||
            !parse_data_start(arena, machine, request, diagnostics))
            return false;
        if (request->names_abi && (!machine->little_endian || abi->word_bits > machine->word_bits))
            return diagnostics_error(diagnostics, (Place){machine->path, 0},
                                     "this machine is not as --little-endian%s says; leave the flag out",
                                     abi->word_bits == 64 ? "64" : "");
        abi->little_endian = machine->little_endian;
        abi->word_bits = machine->word_bits;
    } else {
        /* Sources may use the macros of custom operations before there is a machine. */
        Machine *modules = ARENA_NEW(arena, Machine, 1);
        osal_load_operations(arena, modules, diagnostics);
        request->sources.machine = modules;
    }
    return !abi->short_double || abi->word_bits == 32 ||
           diagnostics_error(diagnostics, NOWHERE, "--short-double is for 32-bit machines; leave it out");
}

static bool write_bitcode(Arena *arena, const SourceOptions *sources, const char *path,
                          Diagnostics *diagnostics)
{
    Bitcode bitcode;
    return compile_link(arena, sources, &bitcode, diagnostics) &&
           file_write(path, bitcode.bytes, bitcode.length, diagnostics);
}

static bool write_objects(Arena *arena, const Request *request, Diagnostics *diagnostics)
{
    ARRAY_EACH (input, request->sources.inputs) {
        SourceOptions one = request->sources;
        one.inputs = (StringArray){input, 1, 1};
        one.libraries.count = 0;
        const char *name = basename(*input), *dot = strrchr(name, '.');
        const char *path =
            arena_format(arena, "%.*s.o", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
        if (!write_bitcode(arena, &one, request->output_path ? request->output_path : path, diagnostics))
            return false;
    }
    return true;
}

/* Line numbers take time, so they are made only once an error needs them. */
static void find_error_lines(Arena *arena, const Request *request, Diagnostics *diagnostics)
{
    SourceOptions sources = request->sources;
    sources.has_line_numbers = true;
    sources.shows_clang_messages = false;
    CompileOptions options = request->compile;
    options.scheduler.dump = options.scheduler.graphviz = options.scheduler.map = NULL;
    Diagnostics again = {.arena = arena};
    Bitcode bitcode;
    Program program;
    if (compile_link(arena, &sources, &bitcode, &again) &&
        !compile_program(arena, sources.machine, &bitcode, &options, &program, &again))
        *diagnostics = again;
}

static bool is_about_machine(const Request *request, const Diagnostics *diagnostics)
{
    const char *file = ARRAY_LAST(diagnostics->list).place.file;
    return file && !strcmp(file, request->machine_path);
}

static bool write_report(const char *path, const Text *text, Diagnostics *diagnostics)
{
    if (text && !*path)
        fputs(text_string(text), stderr);
    return !text || !*path || file_write(path, text_string(text), text->length, diagnostics);
}

static void drop_lines(Program *program)
{
    ARRAY_EACH (instruction, program->instructions)
        ARRAY_EACH (move, instruction->moves)
            move->place = NOWHERE;
}

static bool write_program(Arena *arena, Request *request, Diagnostics *diagnostics)
{
    Bitcode bitcode;
    if (!compile_link(arena, &request->sources, &bitcode, diagnostics))
        return false;
    Text dump = {.arena = arena}, graph = {.arena = arena}, map = {.arena = arena};
    SchedulerOptions *options = &request->compile.scheduler;
    options->dump = &dump;
    options->graphviz = request->graph_path ? &graph : NULL;
    options->map = request->map_path ? &map : NULL;
    Program program;
    bool is_compiled =
        compile_program(arena, request->sources.machine, &bitcode, &request->compile, &program, diagnostics);
    fputs(text_string(&dump), stderr);
    if (!is_compiled) {
        if (!request->sources.has_line_numbers && !is_about_machine(request, diagnostics))
            find_error_lines(arena, request, diagnostics);
        return false;
    }
    if (!write_report(request->graph_path, options->graphviz, diagnostics) ||
        !write_report(request->map_path, options->map, diagnostics))
        return false;
    if (!request->keeps_lines)
        drop_lines(&program);
    if (request->product == MAKE_PROGRAM)
        return tpef_save(&program, request->output_path ? request->output_path : "a.out", diagnostics);
    Text assembly = {.arena = arena};
    assembly_format(&program, false, &assembly);
    return file_write(request->output_path ? request->output_path : "-", text_string(&assembly),
                      assembly.length, diagnostics);
}

static bool run(Arena *arena, Request *request, Diagnostics *diagnostics)
{
    if (request->product == MAKE_NOTHING)
        return true;
    if (!take_machine(arena, request, diagnostics))
        return false;
    const char *profile = request->compile.scheduler.profile_path;
    if (profile && !compile_load_guest_profile(arena, profile, &request->sources.guest, diagnostics))
        return false;
    if (request->product == MAKE_OBJECTS)
        return write_objects(arena, request, diagnostics);
    if (request->product == MAKE_BITCODE)
        return write_bitcode(arena, &request->sources, request->output_path ? request->output_path : "a.out",
                             diagnostics);
    return write_program(arena, request, diagnostics);
}

static void drop_warnings(Diagnostics *diagnostics)
{
    uint32_t kept = 0;
    ARRAY_EACH (diagnostic, diagnostics->list)
        if (diagnostic->severity != SEVERITY_WARNING && diagnostic->severity != SEVERITY_NOTE)
            diagnostics->list.items[kept++] = *diagnostic;
    diagnostics->list.count = kept;
}

int main(int count, char **arguments)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Request request;
    crash_watch();
    LLVMInstallFatalErrorHandler(crash_in_llvm);
    int status = !parse_command_line(arena, count, arguments, &request, &diagnostics) ? STATUS_USAGE
                 : run(arena, &request, &diagnostics)                                 ? 0
                                                                                      : STATUS_FAILURE;
    if (request.is_quiet)
        drop_warnings(&diagnostics);
    diagnostics_flush(&diagnostics, "ttacc", stderr);
    arena_destroy(arena);
    return status;
}
