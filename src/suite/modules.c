#include "suite/modules.h"

#include "suite/paths.h"
#include "support/file.h"

static bool gather(Arena *arena, const char *path, const char *stem, ModuleFiles *files,
                   Diagnostics *diagnostics)
{
    ModuleFile file = {arena_format(arena, "%s%s", stem, path_suffix(path)), {.arena = arena}};
    if (!file_read(path, &file.bytes, diagnostics))
        return false;
    ARRAY_PUSH(arena, *files, file);
    return true;
}

bool modules_gather(Arena *arena, const Machine *machine, ModuleFiles *files, Diagnostics *diagnostics)
{
    Map paths = {.arena = arena}, stems = {.arena = arena};
    ARRAY_EACH (operation, machine->operations) {
        const char *path = operation->place.file;
        if (!path || operation->flags & OPERATION_IS_UNDEFINED || map_get_name(&paths, path) != NO_ID)
            continue;
        /* Modules of different folders may have one name. */
        const char *stem = path_stem(arena, path);
        while (map_get_name(&stems, stem) != NO_ID)
            stem = arena_format(arena, "%s_", stem);
        map_put_name(&paths, path, 0);
        map_put_name(&stems, stem, 0);
        if (!gather(arena, path, stem, files, diagnostics) ||
            (operation->plugin_path && !gather(arena, operation->plugin_path, stem, files, diagnostics)))
            return false;
    }
    return true;
}

bool modules_write(Arena *arena, ModuleFiles files, const char *folder, Diagnostics *diagnostics)
{
    ARRAY_EACH (file, files)
        if (!file_write(path_join(arena, folder, path_name(file->name)), text_string(&file->bytes),
                        file->bytes.length, diagnostics))
            return false;
    return true;
}
