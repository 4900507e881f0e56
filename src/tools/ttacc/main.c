/* ttacc: the compiler. */
#include "compile/command/options.h"
#include "machine/origin.h"
#include "machine/osal.h"
#include "program/assembly.h"
#include "program/tpef.h"
#include "suite/verify.h"
#include "support/crash.h"
#include "support/file.h"
#include "support/paths.h"

#include <llvm-c/ErrorHandling.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2 };

static bool take_machine(Arena *arena, Request *request, Diagnostics *diagnostics)
{
    if (request->machine_path) {
        const Machine *machine = machine_load(arena, request->machine_path, diagnostics);
        return machine && compile_check_machine(machine, diagnostics) &&
               request_take_machine(arena, machine, request, diagnostics);
    }
    /* Sources may use the macros of custom operations before there is a machine. */
    Machine *modules = ARENA_NEW(arena, Machine, 1);
    osal_load_operations(arena, modules, diagnostics);
    request->sources.machine = modules;
    return request_check_abi(request, diagnostics);
}

/* No output may be a file that the compiler has read. */
static bool check_outputs(Arena *arena, const Request *request, StringArray outputs, Diagnostics *diagnostics)
{
    StringArray *inputs = request->sources.files_read;
    machine_list_files(arena, request->sources.machine, inputs);
    if (request->compile.scheduler.profile_path)
        ARRAY_PUSH(arena, *inputs, request->compile.scheduler.profile_path);
    return file_check_outputs(outputs, *inputs, diagnostics);
}

static const char *output_path(Arena *arena, const Request *request, const char *input)
{
    if (request->output_path)
        return request->output_path;
    if (request->product == MAKE_OBJECTS)
        return path_with_suffix(arena, path_name(input), ".o");
    return request->product == MAKE_ASSEMBLY ? "-" : "a.out";
}

/* One file for all the inputs, or with -c one for each. */
static bool write_bitcode(Arena *arena, const Request *request, Diagnostics *diagnostics)
{
    uint32_t count = request->product == MAKE_OBJECTS ? request->sources.inputs.count : 1;
    Bitcode *bitcodes = ARENA_NEW(arena, Bitcode, count);
    StringArray paths = {0};
    for (uint32_t i = 0; i < count; i++) {
        SourceOptions sources = request->sources;
        if (request->product == MAKE_OBJECTS) {
            sources.inputs = (StringArray){&request->sources.inputs.items[i], 1, 1};
            sources.libraries.count = 0;
        }
        ARRAY_PUSH(arena, paths, output_path(arena, request, sources.inputs.items[0]));
        if (!compile_link(arena, &sources, &bitcodes[i], diagnostics))
            return false;
    }
    bool is_written = check_outputs(arena, request, paths, diagnostics);
    for (uint32_t i = 0; is_written && i < count; i++)
        is_written = file_write(paths.items[i], bitcodes[i].bytes, bitcodes[i].length, diagnostics);
    return is_written;
}

/* Line numbers take time, so they are made only once an error needs them. */
static void find_error_lines(Arena *arena, const Request *request, Diagnostics *diagnostics)
{
    SourceOptions sources = request->sources;
    ARRAY_EACH (input, sources.inputs)
        if (file_is_read_once(*input))
            return;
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
    program->debug = (DebugInfo){0};
    ARRAY_EACH (instruction, program->instructions)
        ARRAY_EACH (move, instruction->moves)
            move->place = NOWHERE;
}

static bool load_input(Arena *arena, const Request *request, ProgramInput *input, Diagnostics *diagnostics)
{
    const char *first = request->sources.inputs.items[0];
    InputSources named = {.arguments = request->verify_arguments, .standard_input = request->verify_stdin};
    ARRAY_EACH (path, request->verify_inputs)
        ARRAY_PUSH(arena, named.files, (InputFile){*path, *path});
    InputSources all =
        input_complete(arena, &named, path_stem(arena, first), first, request->sources.machine);
    return input_load(arena, &all, input, request->sources.files_read, diagnostics);
}

static bool verify(Arena *arena, const Request *request, const Bitcode *bitcode, const Program *program,
                   const ProgramInput *input, Diagnostics *diagnostics)
{
    Subject subject = {.machine = request->sources.machine,
                       .bitcode = *bitcode,
                       .options = request->compile,
                       .input = input};
    if (!workload_link_reference(arena, &request->sources, bitcode, &subject.reference, diagnostics))
        return false;
    JobResult reference = verify_run_reference(arena, &subject, JOB_DEFAULT_CYCLE_LIMIT);
    if (!job_has_ended(&reference))
        return diagnostics_error(diagnostics, NOWHERE, "%s", reference.message);
    JobResult optimised = job_execute(arena, program, subject.input, verify_cycle_limit(&reference), NULL);
    const char *difference = verify_explain(arena, &subject, &reference, &optimised);
    if (!difference && reference.status == JOB_FAULTED)
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE, "both builds fail alike: %s",
                        optimised.message);
    else if (!difference && reference.exit_status != 0)
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE,
                        "both builds exit with status %d; if the program lacked an input, see --verify-input",
                        reference.exit_status);
    return !difference || diagnostics_error(diagnostics, NOWHERE, "%s", difference);
}

static bool write_program(Arena *arena, Request *request, Diagnostics *diagnostics)
{
    const char *path = output_path(arena, request, NULL);
    StringArray outputs = {0};
    ARRAY_PUSH(arena, outputs, path);
    if (request->graph_path && *request->graph_path)
        ARRAY_PUSH(arena, outputs, request->graph_path);
    if (request->map_path && *request->map_path)
        ARRAY_PUSH(arena, outputs, request->map_path);
    Bitcode bitcode;
    ProgramInput input = {0};
    if (!compile_link(arena, &request->sources, &bitcode, diagnostics) ||
        (request->verifies && !load_input(arena, request, &input, diagnostics)) ||
        !check_outputs(arena, request, outputs, diagnostics))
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
    if ((request->verifies && !verify(arena, request, &bitcode, &program, &input, diagnostics)) ||
        !write_report(request->graph_path, options->graphviz, diagnostics) ||
        !write_report(request->map_path, options->map, diagnostics))
        return false;
    if (!request->keeps_lines)
        drop_lines(&program);
    if (request->product == MAKE_PROGRAM)
        return tpef_save(&program, path, diagnostics);
    Text assembly = {.arena = arena};
    assembly_format(&program, false, &assembly);
    return file_write(path, text_string(&assembly), assembly.length, diagnostics);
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
    request->sources.files_read = ARENA_NEW(arena, StringArray, 1);
    if (request->product == MAKE_OBJECTS || request->product == MAKE_BITCODE)
        return write_bitcode(arena, request, diagnostics);
    return write_program(arena, request, diagnostics);
}

/* Those about our own mistakes stay. */
static void drop_warnings(Diagnostics *diagnostics)
{
    uint32_t kept = 0;
    ARRAY_EACH (diagnostic, diagnostics->list)
        if ((diagnostic->severity != SEVERITY_WARNING && diagnostic->severity != SEVERITY_NOTE) ||
            strstr(diagnostic->message, "internal error"))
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
