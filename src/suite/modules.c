#include "suite/modules.h"

#include "support/paths.h"

#include <string.h>

/* The headers that lie beside a behaviour or below it, and that it names in quotes. `folder` is that of the
 * behaviour, and `prefix` leads from there to the file in hand. */
static bool gather_headers(Arena *arena, const char *folder, const char *prefix, FileSet *files,
                           Diagnostics *diagnostics)
{
    const char *source = text_string(&ARRAY_LAST(*files).bytes);
    for (const char *at = source; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at != '"')
            continue;
        const char *name = path_join(arena, prefix, arena_substring(arena, at + 1, strcspn(at + 1, "\"\n")));
        const char *path = path_join(arena, folder, name);
        if (!file_set_takes_name(name) || file_set_find(*files, name) || !path_exists(path))
            continue;
        if (!file_set_add(arena, files, name, path, diagnostics) ||
            !gather_headers(arena, folder, path_folder(arena, name), files, diagnostics))
            return false;
    }
    return true;
}

static bool gather(Arena *arena, const char *path, const char *stem, FileSet *files, Diagnostics *diagnostics)
{
    const char *suffix = path_suffix(path);
    if (strcmp(suffix, ".c") == 0 || strcmp(suffix, ".so") == 0)
        stem = arena_format(arena, "%s.osal", stem);
    bool is_source = strcmp(suffix, ".opp") != 0 && strcmp(suffix, ".so") != 0;
    return file_set_add(arena, files, arena_format(arena, "%s%s", stem, suffix), path, diagnostics) &&
           (!is_source || gather_headers(arena, path_folder(arena, path), ".", files, diagnostics));
}

bool modules_gather(Arena *arena, const Machine *machine, FileSet *files, Diagnostics *diagnostics)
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
        const char *verilog = path_with_suffix(arena, path, ".v");
        if (path_exists(verilog) &&
            !file_set_add(arena, files, arena_format(arena, "%s.v", stem), verilog, diagnostics))
            return false;
    }
    return true;
}
