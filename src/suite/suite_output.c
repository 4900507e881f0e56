/* The files that say what a program of a suite must do. */
#include "suite/expected.h"
#include "suite/suite.h"
#include "support/file.h"
#include "support/paths.h"

const char *suite_expected_path(const SuiteProgram *program)
{
    return program->exact_path && path_exists(program->exact_path) ? program->exact_path
                                                                   : program->expected_path;
}

void suite_write_missing(const SuiteProgram *program, const JobResult *result, Diagnostics *diagnostics)
{
    if (result->exit_status != program->exit_status)
        return;
    bool is_exact = program->exact_path && !expected_is_text(result->output);
    if (!path_exists(suite_expected_path(program)))
        file_write(is_exact ? program->exact_path : program->expected_path, text_string(&result->output),
                   result->output.length, diagnostics);
    FileSet missing = {0};
    ARRAY_EACH (file, result->files)
        if (!path_exists(path_join(diagnostics->arena, program->outputs_folder, file->name)))
            ARRAY_PUSH(diagnostics->arena, missing, *file);
    file_set_write(missing, program->outputs_folder, diagnostics);
}

const char *suite_check_output(Arena *arena, const SuiteProgram *program, const JobResult *result)
{
    if (result->exit_status != program->exit_status)
        return arena_format(arena, "the exit status is %d, not %d", result->exit_status,
                            program->exit_status);
    const char *path = suite_expected_path(program);
    if (!path_exists(path))
        return arena_format(arena, "%s is missing; write it, or take this run's output with --update", path);
    Diagnostics found = {.arena = arena};
    Text expected = {.arena = arena};
    FileSet expected_files = {0};
    StringArray names = folder_list(arena, program->outputs_folder);
    file_read(path, &expected, &found);
    ARRAY_EACH (name, names)
        file_set_add(arena, &expected_files, *name, path_join(arena, program->outputs_folder, *name), &found);
    if (found.error_count)
        return arena_format(arena, "%s: %s", found.list.items[0].place.file, found.list.items[0].message);
    const char *difference = expected_compare(arena, path, expected, result->output);
    return difference ? difference
                      : expected_compare_files(arena, program->outputs_folder, expected_files, result->files);
}

void suite_list_files(Arena *arena, const SuiteProgram *program, StringArray *paths)
{
    ARRAY_PUSH(arena, *paths, suite_expected_path(program));
    ARRAY_EACH (path, program->workload.files)
        ARRAY_PUSH(arena, *paths, *path);
    StringArray names = folder_list(arena, program->outputs_folder);
    ARRAY_EACH (name, names)
        ARRAY_PUSH(arena, *paths, path_join(arena, program->outputs_folder, *name));
}
