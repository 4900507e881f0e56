/* Finds the modules. */
#include "machine/osal.h"
#include "support/file.h"
#include "support/installation.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    StringArray folders; /* searched so far, by their real paths */
    ARRAY(OsalModule) modules;
} Search;

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A C plug-in has a suffix of its own, since MODULE.c is often the program that uses the module. */
static const char *find_plugin(Arena *arena, const char *module_path)
{
    static const char *const suffixes[] = {".osal.c", ".cc", ".osal.so"};
    int stem_length = (int)(strlen(module_path) - strlen(".opp"));
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *path = arena_format(arena, "%.*s%s", stem_length, module_path, suffixes[i]);
        if (is_file(path))
            return path;
    }
    return NULL;
}

static int is_module(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && suffix && strcasecmp(suffix, ".opp") == 0;
}

static int compare_names(const struct dirent **first, const struct dirent **second)
{
    return strcmp((*first)->d_name, (*second)->d_name);
}

static void add_module(Search *search, const char *path)
{
    Text text = {.arena = search->arena};
    Diagnostics problems = {.arena = search->arena};
    if (!is_file(path))
        return;
    if (file_read(path, &text, &problems))
        ARRAY_PUSH(search->arena, search->modules,
                   (OsalModule){path, text_string(&text), text.length, find_plugin(search->arena, path)});
    ARRAY_EACH (problem, problems.list)
        diagnostics_add(search->diagnostics, SEVERITY_WARNING, problem->place, "%s; the module is left out",
                        problem->message);
}

/* Returns whether the folder is there. */
static bool search_folder(Search *search, const char *folder)
{
    char real[PATH_MAX];
    if (!realpath(folder, real))
        return false;
    ARRAY_EACH (searched, search->folders)
        if (strcmp(*searched, real) == 0)
            return true;
    ARRAY_PUSH(search->arena, search->folders, arena_string(search->arena, real));
    struct dirent **entries;
    int count = scandir(folder, &entries, is_module, compare_names);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        add_module(search, arena_format(search->arena, "%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return true;
}

void osal_load_operations(Arena *arena, Machine *machine, Diagnostics *diagnostics)
{
    Search search = {.arena = arena_create(), .diagnostics = diagnostics};
    const char *chosen = getenv("TCE_OSAL_PATH"), *home = getenv("HOME");
    if (chosen && *chosen && !search_folder(&search, chosen))
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE,
                        "cannot read the folder '%s'; TCE_OSAL_PATH names one folder of .opp files", chosen);
    search_folder(&search, ".");
    search_folder(&search, "data");
    if (home)
        search_folder(&search, arena_format(search.arena, "%s/.openasip/opset/custom", home));
    search_folder(&search, arena_format(search.arena, "%s/share/openasip/opset/custom",
                                        installation_prefix(search.arena)));
    if (machine->path)
        search_folder(&search, dirname(arena_string(search.arena, machine->path)));
    osal_add_operations(arena, machine, search.modules.items, search.modules.count, diagnostics);
    arena_destroy(search.arena);
}
