#include "support/paths.h"

#include "support/text.h"

#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (*name == '/' || !*folder || strcmp(folder, ".") == 0)
        return name;
    return arena_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

const char *path_folder(Arena *arena, const char *path)
{
    return dirname(arena_string(arena, path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_suffix(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

const char *path_with_suffix(Arena *arena, const char *path, const char *suffix)
{
    return arena_format(arena, "%.*s%s", (int)(path_suffix(path) - path), path, suffix);
}

const char *path_stem(Arena *arena, const char *path)
{
    return path_with_suffix(arena, path_name(path), "");
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

StringArray path_match(Arena *arena, const char *folder, const char *pattern)
{
    Text literal = {.arena = arena};
    for (; *folder; folder++)
        text_format(&literal, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
    StringArray paths = {0};
    glob_t found;
    if (glob(path_join(arena, text_string(&literal), pattern), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            ARRAY_PUSH(arena, paths, arena_string(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static void list_below(Arena *arena, const char *folder, const char *prefix, StringArray *names)
{
    StringArray entries = path_match(arena, folder, "*");
    ARRAY_EACH (path, entries) {
        const char *name = path_join(arena, prefix, path_name(*path));
        struct stat status;
        if (lstat(*path, &status) == 0 && S_ISDIR(status.st_mode))
            list_below(arena, *path, name, names);
        else if (stat(*path, &status) == 0 && S_ISREG(status.st_mode))
            ARRAY_PUSH(arena, *names, name);
    }
}

StringArray folder_list(Arena *arena, const char *folder)
{
    StringArray names = {0};
    list_below(arena, folder, "", &names);
    return names;
}

bool folder_make(const char *path, Diagnostics *diagnostics)
{
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] && path[end] != '/')
            continue;
        const char *prefix = arena_substring(diagnostics->arena, path, end);
        if (!path_exists(prefix) && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return diagnostics_error(diagnostics, (Place){prefix, 0}, "cannot make this folder: %s",
                                     strerror(errno));
    }
    return path_is_folder(path) ||
           diagnostics_error(diagnostics, (Place){path, 0}, "this is not a folder; name another");
}

const char *folder_make_temporary(Arena *arena, const char *parent, Diagnostics *diagnostics)
{
    if (!parent)
        parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    const char *path = mkdtemp(arena_format(arena, "%s/.tta-XXXXXX", parent));
    if (!path)
        diagnostics_error(diagnostics, (Place){parent, 0}, "cannot make a folder here: %s", strerror(errno));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

void folder_remove(const char *path)
{
    /* A job that is being cancelled can still make a file there. */
    enum { OPEN_FOLDER_LIMIT = 16, ATTEMPT_LIMIT = 20, PAUSE_MICROSECONDS = 100000 };
    for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
        if (nftw(path, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS) == 0 || !path_exists(path))
            return;
        usleep(PAUSE_MICROSECONDS);
    }
}
