#include "suite/file_set.h"

#include "support/file.h"
#include "support/paths.h"

#include <string.h>

const NamedFile *file_set_find(FileSet files, const char *name)
{
    ARRAY_EACH (file, files)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

bool file_set_add(Arena *arena, FileSet *files, const char *name, const char *path, Diagnostics *diagnostics)
{
    NamedFile file = {name, {.arena = arena}};
    if (!file_read(path, &file.bytes, diagnostics))
        return false;
    ARRAY_PUSH(arena, *files, file);
    return true;
}

bool file_set_takes_name(const char *name)
{
    for (const char *part = name;; part += strcspn(part, "/") + 1) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length)
            return false;
        if (!part[length])
            return true;
    }
}

bool file_set_write(FileSet files, const char *folder, Diagnostics *diagnostics)
{
    ARRAY_EACH (file, files) {
        if (!file_set_takes_name(file->name))
            return diagnostics_error(diagnostics, (Place){folder, 0},
                                     "'%s' cannot name a file in this folder; rename it", file->name);
        const char *path = path_join(diagnostics->arena, folder, file->name);
        if (!folder_make(path_folder(diagnostics->arena, path), diagnostics) ||
            !file_write(path, text_string(&file->bytes), file->bytes.length, diagnostics))
            return false;
    }
    return true;
}
