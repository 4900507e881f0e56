#include "suite/input.h"

#include "support/file.h"
#include "support/paths.h"

#include <string.h>

const char *input_name(const InputFile *file)
{
    const char *name = file->given;
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    return file_set_takes_name(name) ? name : path_name(name);
}

StringArray input_arguments(Arena *arena, const InputSources *sources)
{
    StringArray arguments = {0};
    ARRAY_EACH (argument, sources->arguments) {
        ARRAY_PUSH(arena, arguments, *argument);
        ARRAY_EACH (file, sources->files)
            if (strcmp(file->given, *argument) == 0)
                ARRAY_LAST(arguments) = input_name(file);
    }
    return arguments;
}

static const InputFile *find_file(const InputSources *sources, const char *name)
{
    ARRAY_EACH (file, sources->files)
        if (strcmp(input_name(file), name) == 0)
            return file;
    return NULL;
}

static void add_if_there(Arena *arena, InputSources *sources, const char *folder, const char *name)
{
    InputFile file = {name, path_join(arena, folder, name)};
    if (!find_file(sources, name) && path_exists(file.path))
        ARRAY_PUSH(arena, sources->files, file);
}

InputSources input_complete(Arena *arena, const InputSources *sources, const char *name,
                            const char *first_file, const Machine *machine)
{
    InputSources all = *sources;
    all.files.capacity = all.files.count;
    const char *beside = path_folder(arena, first_file);
    const char *own = path_join(arena, beside, arena_format(arena, "%s.inputs", name));
    StringArray names = folder_list(arena, own);
    ARRAY_EACH (file, names)
        add_if_there(arena, &all, own, *file);
    for (UnitId id = 0; machine && id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        if (unit_find_operation(unit, OPERATION_STREAM_IN) ||
            unit_find_operation(unit, OPERATION_STREAM_IN_STATUS))
            add_if_there(arena, &all, beside, arena_format(arena, "%s.in", unit->name));
    }
    return all;
}

bool input_load(Arena *arena, const InputSources *sources, ProgramInput *input, StringArray *files_read,
                Diagnostics *diagnostics)
{
    input->arguments = input_arguments(arena, sources);
    input->memory_model = sources->memory_model;
    ARRAY_EACH (file, sources->files) {
        const char *name = input_name(file);
        const InputFile *first = find_file(sources, name);
        if (first != file && !file_is_same(first->path, file->path))
            return diagnostics_error(diagnostics, (Place){file->path, 0},
                                     "the program would know this and %s as '%s'; rename one", first->path,
                                     name);
        ARRAY_PUSH(arena, *files_read, file->path);
        if (!file_set_find(input->files, name) &&
            !file_set_add(arena, &input->files, name, file->path, diagnostics))
            return false;
    }
    if (!sources->standard_input || input->standard_input.arena)
        return true;
    input->standard_input.arena = arena;
    ARRAY_PUSH(arena, *files_read, sources->standard_input);
    return file_read(sources->standard_input, &input->standard_input, diagnostics);
}
