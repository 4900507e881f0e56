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
    const char *first;   /* the real path of a module that was named, or NULL */
    ARRAY(OsalModule) modules;
} Search;

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A C plug-in has a suffix of its own, since MODULE.c is often the program that uses the module. */
static const char *const plugin_suffixes[] = {".osal.c", ".cc", ".osal.so"};

static const char *find_plugin(Arena *arena, const char *module_path)
{
    int stem_length = (int)(strlen(module_path) - strlen(".opp"));
    for (size_t i = 0; i < COUNT_OF(plugin_suffixes); i++) {
        const char *path = arena_format(arena, "%.*s%s", stem_length, module_path, plugin_suffixes[i]);
        if (is_file(path))
            return path;
    }
    return NULL;
}

static bool has_module_suffix(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".opp") == 0;
}

static int is_module(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && has_module_suffix(entry->d_name);
}

bool osal_is_plugin(Arena *arena, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(plugin_suffixes); i++) {
        int stem_length = (int)strlen(path) - (int)strlen(plugin_suffixes[i]);
        if (stem_length > 0 && strcmp(path + stem_length, plugin_suffixes[i]) == 0)
            return is_file(arena_format(arena, "%.*s.opp", stem_length, path));
    }
    return false;
}

static int compare_names(const struct dirent **first, const struct dirent **second)
{
    return strcmp((*first)->d_name, (*second)->d_name);
}

static void add_module(Search *search, const char *path, bool is_chosen)
{
    Text text = {.arena = search->arena};
    Diagnostics problems = {.arena = search->arena};
    char real[PATH_MAX];
    if (!is_file(path) || (search->first && realpath(path, real) && strcmp(real, search->first) == 0))
        return;
    if (file_read(path, &text, &problems))
        ARRAY_PUSH(
            search->arena, search->modules,
            (OsalModule){path, text_string(&text), text.length, find_plugin(search->arena, path), is_chosen});
    ARRAY_EACH (problem, problems.list)
        diagnostics_add(search->diagnostics, SEVERITY_WARNING, problem->place, "%s; the module is left out",
                        problem->message);
}

/* Returns whether the folder is there. */
static bool search_folder(Search *search, const char *folder, bool is_chosen)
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
        add_module(search, arena_format(search->arena, "%s/%s", folder, entries[i]->d_name), is_chosen);
        free(entries[i]);
    }
    free(entries);
    return true;
}

void osal_load_operations(Arena *arena, Machine *machine, Diagnostics *diagnostics)
{
    osal_load_with_module(arena, machine, NULL, diagnostics);
}

void osal_load_with_module(Arena *arena, Machine *machine, const char *path, Diagnostics *diagnostics)
{
    Search search = {.arena = arena_create(), .diagnostics = diagnostics};
    if (path && (!is_file(path) || !has_module_suffix(path)))
        diagnostics_error(diagnostics, (Place){path, 0}, "there is no such module; name an .opp file");
    else if (path)
        add_module(&search, path, true);
    char real[PATH_MAX];
    search.first = path ? realpath(path, real) : NULL;
    const char *chosen = getenv("TCE_OSAL_PATH"), *home = getenv("HOME");
    if (chosen && *chosen && !search_folder(&search, chosen, true))
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE,
                        "cannot read the folder '%s'; TCE_OSAL_PATH names one folder of .opp files", chosen);
    search_folder(&search, ".", false);
    search_folder(&search, "data", false);
    if (home)
        search_folder(&search, arena_format(search.arena, "%s/.openasip/opset/custom", home), true);
    search_folder(
        &search,
        arena_format(search.arena, "%s/share/openasip/opset/custom", installation_prefix(search.arena)),
        true);
    if (machine->path)
        search_folder(&search, dirname(arena_string(search.arena, machine->path)), false);
    osal_add_operations(arena, machine, search.modules.items, search.modules.count, diagnostics);
    arena_destroy(search.arena);
}
