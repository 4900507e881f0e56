#include "machine/osal/plugin.h"

#include "support/cache.h"
#include "support/embedded.h"
#include "support/file.h"
#include "support/paths.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The files of include/. */
extern const EmbeddedFile plugin_headers[];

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
    static const char *const companions[] = {"TCEString.hh",       "OperationGlobals.hh", "Application.hh",
                                             "BaseType.hh",        "HalfFloatWord.hh",    "Memory.hh",
                                             "OperationContext.hh"};
    bool is_written = true;
    for (const EmbeddedFile *header = plugin_headers; is_written && header->name; header++)
        is_written = write_header(build, header->name, header->text);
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
                               "-fwrapv",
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

/* As after 2>&1. What a script then takes for the program's output must not depend on the cache. */
static bool messages_join_output(void)
{
    struct stat output, messages;
    return !isatty(STDERR_FILENO) && fstat(STDOUT_FILENO, &output) == 0 &&
           fstat(STDERR_FILENO, &messages) == 0 && output.st_dev == messages.st_dev &&
           output.st_ino == messages.st_ino;
}

/* Returns the library's path, or NULL. */
static const char *find_or_build(const Build *build)
{
    Text preprocessed = {.arena = build->arena};
    const char *expanded = in_folder(build, "expanded");
    if (!write_headers(build) || !run_compiler(build, "-E", "-P", expanded) ||
        !file_read(expanded, &preprocessed, build->diagnostics))
        return NULL;
    const char *name = arena_format(build->arena, "%s.so", cache_key(build->arena, &preprocessed)),
               *built = in_folder(build, name);
    const char *cached = build->cache ? arena_format(build->arena, "%s/%s", build->cache, name) : NULL;
    if (cached && access(cached, R_OK) == 0)
        return cached;
    if (!messages_join_output())
        diagnostics_add(build->diagnostics, SEVERITY_NOTE, (Place){build->source, 0},
                        "building this plug-in, which runs as native code with your rights");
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

void *plugin_open(const char *path, Diagnostics *diagnostics)
{
    if (ends_with(path, ".so"))
        return open_library(path, path, diagnostics);
    Arena *arena = arena_create();
    const char *cache = cache_folder(arena, "plugins");
    Build build = {arena, diagnostics, path, cache, folder_make_temporary(arena, cache, diagnostics)};
    const char *library = build.folder ? find_or_build(&build) : NULL;
    void *handle = library ? open_library(library, path, diagnostics) : NULL;
    if (build.folder)
        folder_remove(build.folder);
    arena_destroy(arena);
    return handle;
}

const void *plugin_find(Arena *arena, void *library, const char *name)
{
    char *symbol = arena_format(arena, "tta_operation_%s", name);
    const void *found = dlsym(library, symbol);
    for (char *letter = symbol + strlen("tta_operation_"); *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return found ? found : dlsym(library, symbol);
}
