/* What a folder holds, and what its suite.json says in place of that. */
#include "machine/osal.h"
#include "sim/memory_model.h"
#include "suite/suite.h"
#include "support/document.h"
#include "support/paths.h"

#include <string.h>

enum { DEFAULT_TOLERANCE_PERCENT = 2 };

typedef struct {
    Arena *arena;
    Suite *suite;
    Place place; /* of suite.json, or of the folder */
    StringArray flags;
    const char *memory_model; /* of every program */
    int verifies;
    Diagnostics *diagnostics;
} Reader;

static bool read_flags(const Reader *reader, json_t *list, StringArray *flags)
{
    StringArray own = {0};
    if (!document_strings(reader->arena, reader->place.file, "flags", list, &own, reader->diagnostics) ||
        !workload_check_flags(own, reader->place, reader->diagnostics))
        return false;
    flags_start_from(reader->arena, reader->suite->folder, own);
    ARRAY_EACH (flag, own)
        ARRAY_PUSH(reader->arena, *flags, *flag);
    return true;
}

static bool expand(const Reader *reader, const char *pattern, StringArray *paths)
{
    const char *literal =
        path_join(reader->arena, reader->suite->folder, arena_string(reader->arena, pattern));
    if (path_exists(literal)) {
        ARRAY_PUSH(reader->arena, *paths, literal);
        return true;
    }
    StringArray found = path_match(reader->arena, reader->suite->folder, pattern);
    ARRAY_EACH (path, found)
        ARRAY_PUSH(reader->arena, *paths, *path);
    return found.count ||
           diagnostics_error(reader->diagnostics, reader->place,
                             "no file matches '%s'; paths start from the suite's folder", pattern);
}

static bool expand_list(const Reader *reader, const char *key, json_t *list, StringArray *paths)
{
    StringArray patterns = {0};
    if (!document_strings(reader->arena, reader->place.file, key, list, &patterns, reader->diagnostics))
        return false;
    ARRAY_EACH (pattern, patterns)
        if (!expand(reader, *pattern, paths))
            return false;
    return true;
}

/* Names are fields of the baseline. */
static bool check_name(const Reader *reader, const char *name, bool is_taken)
{
    if (!*name || *name == '#' || *name == ' ' || name[strlen(name) - 1] == ' ' || strpbrk(name, "\t\r\n/"))
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "'%s' cannot name a program or a machine; rename it", name);
    return !is_taken || diagnostics_error(reader->diagnostics, reader->place,
                                          "two programs or two machines are named '%s'; rename one", name);
}

static bool add_program(const Reader *reader, SuiteProgram program)
{
    const char *first_file = program.workload.files.items[0];
    InputSources *input = &program.workload.input;
    input->memory_model = memory_model_join(reader->arena, reader->memory_model, input->memory_model);
    if (!program.expected_path) {
        program.expected_path = path_with_suffix(reader->arena, first_file, ".expected");
        program.exact_path = path_with_suffix(reader->arena, first_file, ".expected.bin");
    }
    if (!program.outputs_folder)
        program.outputs_folder = path_join(reader->arena, path_folder(reader->arena, program.expected_path),
                                           arena_format(reader->arena, "%s.outputs", program.workload.name));
    bool is_taken = false;
    ARRAY_EACH (other, reader->suite->programs)
        is_taken |= strcmp(other->workload.name, program.workload.name) == 0;
    ARRAY_PUSH(reader->arena, reader->suite->programs, program);
    return check_name(reader, program.workload.name, is_taken);
}

static bool add_program_files(const Reader *reader, StringArray paths)
{
    ARRAY_EACH (path, paths)
        if (workload_takes_file(*path) && !osal_is_plugin(reader->arena, *path) &&
            !add_program(reader,
                         (SuiteProgram){.workload = workload_of_file(reader->arena, *path, reader->flags),
                                        .skips_verifying = !reader->verifies}))
            return false;
    return true;
}

static bool expect(const Reader *reader, const json_t *object, const char *key, json_type type)
{
    return document_expect(reader->place.file, object, key, type, reader->diagnostics);
}

/* Each gives NULL if the key is not there. */
static const char *string_of(const Reader *reader, const json_t *entry, const char *key)
{
    const char *string = json_string_value(json_object_get(entry, key));
    return string ? arena_string(reader->arena, string) : NULL;
}

static const char *path_of(const Reader *reader, const json_t *entry, const char *key)
{
    const char *name = string_of(reader, entry, key);
    return name ? path_join(reader->arena, reader->suite->folder, name) : NULL;
}

static bool read_input(const Reader *reader, const json_t *entry, InputSources *input)
{
    Arena *arena = reader->arena;
    StringArray paths = {0};
    if (!expand_list(reader, "inputs", json_object_get(entry, "inputs"), &paths) ||
        !document_strings(arena, reader->place.file, "arguments", json_object_get(entry, "arguments"),
                          &input->arguments, reader->diagnostics))
        return false;
    const char *prefix = path_join(arena, reader->suite->folder, "");
    ARRAY_EACH (path, paths)
        ARRAY_PUSH(
            arena, input->files,
            (InputFile){*path + (strncmp(*path, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0), *path});
    input->standard_input = path_of(reader, entry, "stdin");
    input->memory_model = string_of(reader, entry, "memory");
    return true;
}

static bool read_program(const Reader *reader, json_t *entry)
{
    Arena *arena = reader->arena;
    StringArray paths = {0};
    if (json_is_string(entry))
        return expand(reader, json_string_value(entry), &paths) && add_program_files(reader, paths);
    SuiteProgram program = {0};
    const char *name = NULL;
    json_t *files, *flags = NULL, *machines = NULL, *later;
    if (!expect(reader, entry, "name", JSON_STRING) || !expect(reader, entry, "expected", JSON_STRING) ||
        !expect(reader, entry, "stdin", JSON_STRING) || !expect(reader, entry, "memory", JSON_STRING) ||
        !expect(reader, entry, "outputs", JSON_STRING) ||
        !expect(reader, entry, "exit_status", JSON_INTEGER) || !expect(reader, entry, "verify", JSON_TRUE))
        return false;
    int verifies = reader->verifies;
    json_error_t error;
    if (json_unpack_ex(entry, &error, JSON_STRICT,
                       "{s:o, s?s, s?o, s?i, s?o, s?b, s?o, s?o, s?o, s?o, s?o, s?o}", "files", &files,
                       "name", &name, "flags", &flags, "exit_status", &program.exit_status, "machines",
                       &machines, "verify", &verifies, "expected", &later, "outputs", &later, "inputs",
                       &later, "arguments", &later, "stdin", &later, "memory", &later))
        return document_refuse(reader->place.file, &error, reader->diagnostics);
    program.skips_verifying = !verifies;
    ARRAY_EACH (flag, reader->flags)
        ARRAY_PUSH(arena, program.workload.flags, *flag);
    if (!expand_list(reader, "files", files, &program.workload.files) ||
        !read_flags(reader, flags, &program.workload.flags) ||
        !read_input(reader, entry, &program.workload.input) ||
        !document_strings(arena, reader->place.file, "machines", machines, &program.machines,
                          reader->diagnostics))
        return false;
    if (program.workload.files.count == 0)
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "a program's \"files\" is empty; name a file");
    program.workload.name =
        name ? arena_string(arena, name) : path_stem(arena, program.workload.files.items[0]);
    program.expected_path = path_of(reader, entry, "expected");
    program.outputs_folder = path_of(reader, entry, "outputs");
    return add_program(reader, program);
}

static bool add_machines(const Reader *reader, StringArray paths)
{
    ARRAY_EACH (path, paths) {
        SuiteMachine machine = {path_stem(reader->arena, *path), *path};
        bool is_taken = false;
        ARRAY_EACH (other, reader->suite->machines)
            is_taken |= strcmp(other->name, machine.name) == 0;
        if (!check_name(reader, machine.name, is_taken))
            return false;
        ARRAY_PUSH(reader->arena, reader->suite->machines, machine);
    }
    return paths.count ||
           diagnostics_error(reader->diagnostics, reader->place,
                             "this suite has no machine; put an .adf file in it, or name one with -a");
}

/* A misspelt name would silently leave the program out. */
static bool check_machine_names(const Reader *reader)
{
    ARRAY_EACH (program, reader->suite->programs)
        ARRAY_EACH (name, program->machines) {
            bool is_known = false;
            ARRAY_EACH (machine, reader->suite->machines)
                is_known |= strcmp(machine->name, *name) == 0;
            if (!is_known)
                return diagnostics_error(reader->diagnostics, reader->place,
                                         "the program '%s' is for '%s', which is no machine of this suite",
                                         program->workload.name, *name);
        }
    return true;
}

static bool read_manifest(Reader *reader, json_t *manifest, StringArray machine_paths)
{
    Suite *suite = reader->suite;
    json_t *ignored, *machines = NULL, *programs = NULL, *flags = NULL;
    double cycle_limit = (double)suite->cycle_limit;
    if (!expect(reader, manifest, "tolerance_percent", JSON_REAL) ||
        !expect(reader, manifest, "max_cycles", JSON_REAL) ||
        !expect(reader, manifest, "memory", JSON_STRING) ||
        !expect(reader, manifest, "programs", JSON_ARRAY) || !expect(reader, manifest, "verify", JSON_TRUE))
        return false;
    json_error_t error;
    if (json_unpack_ex(manifest, &error, JSON_STRICT, "{s:o, s:o, s?o, s?o, s?o, s?F, s?F, s?b, s?o}",
                       "format", &ignored, "version", &ignored, "machines", &machines, "programs", &programs,
                       "flags", &flags, "tolerance_percent", &suite->tolerance_percent, "max_cycles",
                       &cycle_limit, "verify", &reader->verifies, "memory", &ignored))
        return document_refuse(reader->place.file, &error, reader->diagnostics);
    if (suite->tolerance_percent < 0 || cycle_limit < 1 || cycle_limit > 1e18)
        return diagnostics_error(
            reader->diagnostics, reader->place,
            "\"tolerance_percent\" must not be negative, and \"max_cycles\" must be from 1 to 1e18");
    suite->cycle_limit = (uint64_t)cycle_limit;
    reader->memory_model = string_of(reader, manifest, "memory");
    if (!read_flags(reader, flags, &reader->flags) ||
        (!programs && !add_program_files(reader, path_match(reader->arena, suite->folder, "*"))))
        return false;
    for (size_t i = 0; i < json_array_size(programs); i++)
        if (!read_program(reader, json_array_get(programs, i)))
            return false;
    if (suite->programs.count == 0)
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "this suite has no program; put a .c file in it");
    if (machine_paths.count)
        return add_machines(reader, machine_paths);
    if (!machines)
        machine_paths = path_match(reader->arena, suite->folder, "*.adf");
    return expand_list(reader, "machines", machines, &machine_paths) && add_machines(reader, machine_paths) &&
           check_machine_names(reader);
}

bool suite_load(Arena *arena, const char *folder, StringArray machine_paths, Suite *suite,
                Diagnostics *diagnostics)
{
    *suite = (Suite){.folder = folder,
                     .tolerance_percent = DEFAULT_TOLERANCE_PERCENT,
                     .cycle_limit = JOB_DEFAULT_CYCLE_LIMIT};
    if (!path_is_folder(folder))
        return diagnostics_error(diagnostics, (Place){folder, 0},
                                 "there is no such folder; a suite is a folder of programs and machines");
    const char *path = path_join(arena, folder, "suite.json");
    bool has_manifest = path_exists(path);
    Reader reader = {.arena = arena,
                     .suite = suite,
                     .place = {has_manifest ? path : folder, 0},
                     .verifies = true,
                     .diagnostics = diagnostics};
    json_t *manifest =
        has_manifest ? document_load(path, "tta-suite", diagnostics) : document_create("tta-suite");
    bool valid = manifest && read_manifest(&reader, manifest, machine_paths);
    json_decref(manifest);
    return valid;
}
