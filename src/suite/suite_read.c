/* What a folder holds, and what its suite.json says in place of that. */
#include "suite/paths.h"
#include "suite/suite.h"
#include "support/document.h"

#include <string.h>
#include <sys/stat.h>

enum { DEFAULT_TOLERANCE_PERCENT = 2 };

typedef struct {
    Arena *arena;
    Suite *suite;
    Place place; /* of suite.json, or of the folder */
    StringArray flags;
    Diagnostics *diagnostics;
} Reader;

/* Paths are relative to the suite's folder, those of -I too. */
static bool read_flags(const Reader *reader, json_t *list, StringArray *flags)
{
    uint32_t first = flags->count;
    if (!document_strings(reader->arena, reader->place.file, "flags", list, flags, reader->diagnostics) ||
        !workload_check_flags(*flags, reader->place, reader->diagnostics))
        return false;
    for (uint32_t i = first; i < flags->count; i++)
        if (strncmp(flags->items[i], "-I", 2) == 0)
            flags->items[i] = arena_format(
                reader->arena, "-I%s", path_join(reader->arena, reader->suite->folder, flags->items[i] + 2));
    return true;
}

static bool expand(const Reader *reader, const char *pattern, StringArray *paths)
{
    const char *literal = path_join(reader->arena, reader->suite->folder, pattern);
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
    if (!program.expected_path) {
        const char *exact = path_with_suffix(reader->arena, first_file, ".expected.bin");
        program.expected_path =
            path_exists(exact) ? exact : path_with_suffix(reader->arena, first_file, ".expected");
    }
    bool is_taken = false;
    ARRAY_EACH (other, reader->suite->programs)
        is_taken |= strcmp(other->workload.name, program.workload.name) == 0;
    ARRAY_PUSH(reader->arena, reader->suite->programs, program);
    return check_name(reader, program.workload.name, is_taken);
}

static bool add_program_files(const Reader *reader, StringArray paths)
{
    ARRAY_EACH (path, paths)
        if (workload_takes_file(*path) &&
            !add_program(reader,
                         (SuiteProgram){.workload = workload_of_file(reader->arena, *path, reader->flags)}))
            return false;
    return true;
}

static bool expect(const Reader *reader, const json_t *object, const char *key, json_type type)
{
    return document_expect(reader->place.file, object, key, type, reader->diagnostics);
}

static bool read_program(const Reader *reader, json_t *entry)
{
    Arena *arena = reader->arena;
    StringArray paths = {0};
    if (json_is_string(entry))
        return expand(reader, json_string_value(entry), &paths) && add_program_files(reader, paths);
    SuiteProgram program = {0};
    const char *name = NULL, *expected = NULL;
    json_t *files, *flags = NULL, *machines = NULL;
    if (!expect(reader, entry, "name", JSON_STRING) || !expect(reader, entry, "expected", JSON_STRING) ||
        !expect(reader, entry, "exit_status", JSON_INTEGER))
        return false;
    json_error_t error;
    if (json_unpack_ex(entry, &error, JSON_STRICT, "{s:o, s?s, s?o, s?s, s?i, s?o}", "files", &files, "name",
                       &name, "flags", &flags, "expected", &expected, "exit_status", &program.exit_status,
                       "machines", &machines))
        return document_refuse(reader->place.file, &error, reader->diagnostics);
    ARRAY_EACH (flag, reader->flags)
        ARRAY_PUSH(arena, program.workload.flags, *flag);
    if (!expand_list(reader, "files", files, &program.workload.files) ||
        !read_flags(reader, flags, &program.workload.flags) ||
        !document_strings(arena, reader->place.file, "machines", machines, &program.machines,
                          reader->diagnostics))
        return false;
    if (program.workload.files.count == 0)
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "a program's \"files\" is empty; name a file");
    program.workload.name =
        name ? arena_string(arena, name) : path_stem(arena, program.workload.files.items[0]);
    program.expected_path =
        expected ? path_join(arena, reader->suite->folder, arena_string(arena, expected)) : NULL;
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
        !expect(reader, manifest, "programs", JSON_ARRAY))
        return false;
    json_error_t error;
    if (json_unpack_ex(manifest, &error, JSON_STRICT, "{s:o, s:o, s?o, s?o, s?o, s?F, s?F}", "format",
                       &ignored, "version", &ignored, "machines", &machines, "programs", &programs, "flags",
                       &flags, "tolerance_percent", &suite->tolerance_percent, "max_cycles", &cycle_limit))
        return document_refuse(reader->place.file, &error, reader->diagnostics);
    if (suite->tolerance_percent < 0 || cycle_limit < 1 || cycle_limit > 1e18)
        return diagnostics_error(
            reader->diagnostics, reader->place,
            "\"tolerance_percent\" must not be negative, and \"max_cycles\" must be from 1 to 1e18");
    suite->cycle_limit = (uint64_t)cycle_limit;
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
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return diagnostics_error(diagnostics, (Place){folder, 0},
                                 "there is no such folder; a suite is a folder of programs and machines");
    const char *path = path_join(arena, folder, "suite.json");
    bool has_manifest = path_exists(path);
    Reader reader = {.arena = arena,
                     .suite = suite,
                     .place = {has_manifest ? path : folder, 0},
                     .diagnostics = diagnostics};
    json_t *manifest =
        has_manifest ? document_load(path, "tta-suite", diagnostics) : document_create("tta-suite");
    bool valid = manifest && read_manifest(&reader, manifest, machine_paths);
    json_decref(manifest);
    return valid;
}
