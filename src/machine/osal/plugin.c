#include "machine/osal/plugin.h"

#include "support/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_LIMIT_BYTES = 4000 };

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const char *source;
    const char *cache;  /* NULL if there is none that can be written */
    const char *folder; /* of this build alone */
} Build;

static bool ends_with(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) && strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

static const char *open_cache(Arena *arena)
{
    const char *own = getenv("TTA_CACHE_DIR"), *common = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *path = own && *own         ? arena_format(arena, "%s/plugins/", own)
                 : common && *common ? arena_format(arena, "%s/tta/plugins/", common)
                 : home && *home     ? arena_format(arena, "%s/.cache/tta/plugins/", home)
                                     : NULL;
    for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    return path && access(path, W_OK | X_OK) == 0 ? path : NULL;
}

static const char *in_folder(const Build *build, const char *name)
{
    return arena_format(build->arena, "%s/%s", build->folder, name);
}

static bool write_header(const Build *build, const char *name, const char *text)
{
    return file_write(in_folder(build, name), text, strlen(text), build->diagnostics);
}

static bool write_headers(const Build *build)
{
    /* Behaviour files include these by habit, and need nothing of them that OSAL.hh lacks. */
    static const char *const companions[] = {"TCEString.hh", "OperationGlobals.hh", "Application.hh",
                                             "SimValue.hh", "BaseType.hh"};
    bool is_written = write_header(build, "ttaplugin.h", plugin_c_header) &&
                      write_header(build, "OSAL.hh", plugin_cxx_header);
    for (size_t i = 0; is_written && i < COUNT_OF(companions); i++)
        is_written = write_header(build, companions[i], "#include \"OSAL.hh\"\n");
    return is_written;
}

static bool run_compiler(const Build *build, const char *first_flag, const char *second_flag,
                         const char *output)
{
    bool is_cxx = ends_with(build->source, ".cc");
    const char *log = in_folder(build, "log");
    const char *source =
        arena_format(build->arena, "%s%s", build->source[0] == '-' ? "./" : "", build->source);
    const char *arguments[] = {TTA_HOST_CLANG,
                               is_cxx ? "--driver-mode=g++" : "--driver-mode=gcc",
                               is_cxx ? "-std=gnu++17" : "-std=gnu17",
                               "-O2",
                               "-w",
                               "-fPIC",
                               "-ffp-contract=off",
                               "-I",
                               build->folder,
                               first_flag,
                               second_flag,
                               "-o",
                               output,
                               source,
                               NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int status = -1,
        error = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    Place place = {build->source, 0};
    if (error)
        return diagnostics_error(build->diagnostics, place,
                                 "cannot run %s to build this plug-in: %s; install clang-22", arguments[0],
                                 strerror(error));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return true;
    Text text = {.arena = build->arena};
    file_read(log, &text, build->diagnostics);
    return diagnostics_error(build->diagnostics, place, "this plug-in does not compile:\n%.*s",
                             LOG_LIMIT_BYTES, text_string(&text));
}

/* By the 128-bit FNV-1a hash. */
static const char *library_name(Arena *arena, const Text *preprocessed)
{
    unsigned __int128 hash = (unsigned __int128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    for (size_t i = 0; i < preprocessed->length; i++)
        hash = (hash ^ (unsigned char)preprocessed->bytes[i]) * ((unsigned __int128)1 << 88 | 0x13b);
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64 ".so", (uint64_t)(hash >> 64), (uint64_t)hash);
}

/* Returns the library's path, or NULL. */
static const char *find_or_build(const Build *build)
{
    Text preprocessed = {.arena = build->arena};
    const char *expanded = in_folder(build, "expanded");
    if (!write_headers(build) || !run_compiler(build, "-E", "-P", expanded) ||
        !file_read(expanded, &preprocessed, build->diagnostics))
        return NULL;
    const char *name = library_name(build->arena, &preprocessed), *built = in_folder(build, name);
    const char *cached = build->cache ? arena_format(build->arena, "%s%s", build->cache, name) : NULL;
    if (cached && access(cached, R_OK) == 0)
        return cached;
    if (!run_compiler(build, "-shared", "-Wl,--no-as-needed,-lm", built))
        return NULL;
    return cached && rename(built, cached) == 0 ? cached : built;
}

static void *open_library(const char *library, const char *source, Diagnostics *diagnostics)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        diagnostics_error(diagnostics, (Place){source, 0}, "cannot load this plug-in: %s", dlerror());
    return handle;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

void *plugin_open(const char *path, Diagnostics *diagnostics)
{
    if (ends_with(path, ".so"))
        return open_library(path, path, diagnostics);
    Arena *arena = arena_create();
    const char *cache = open_cache(arena), *temporary = getenv("TMPDIR");
    char *pattern = arena_format(arena, "%s/tta-plugin-XXXXXX",
                                 cache                     ? cache
                                 : temporary && *temporary ? temporary
                                                           : P_tmpdir);
    Build build = {arena, diagnostics, path, cache, mkdtemp(pattern)};
    void *handle = NULL;
    if (build.folder) {
        const char *library = find_or_build(&build);
        handle = library ? open_library(library, path, diagnostics) : NULL;
        nftw(build.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    } else {
        diagnostics_error(diagnostics, (Place){path, 0},
                          "cannot make a folder to build this plug-in in: %s; set TTA_CACHE_DIR",
                          strerror(errno));
    }
    arena_destroy(arena);
    return handle;
}
