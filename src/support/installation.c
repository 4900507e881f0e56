#include "support/installation.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static const char build_folder[] = TTA_BUILD_FOLDER;

const char *installation_prefix(Arena *arena)
{
    Dl_info symbol;
    struct link_map *object = NULL;
    bool is_library = dladdr1(build_folder, &symbol, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
    char path[PATH_MAX];
    if (!realpath(is_library ? object->l_name : "/proc/self/exe", path))
        return build_folder;
    const char *prefix = arena_string(arena, dirname(dirname(path)));
    return access(arena_format(arena, "%s/lib/tta", prefix), F_OK) == 0 ? prefix : build_folder;
}
