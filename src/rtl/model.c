#include "rtl/model.h"

#include "rtl/tool.h"
#include "support/cache.h"
#include "support/file.h"
#include "support/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char *source_key(const RtlDesign *design)
{
    Text all = {.arena = design->arena};
    ARRAY_EACH (file, design->files)
        if (strcmp(path_suffix((*file)->path), ".v") == 0)
            text_append(&all, text_string(&(*file)->text));
    return cache_key(design->arena, &all);
}

/* Verilator's own library takes longer to compile than a small core, and is the same for every core. */
static void copy_library(Arena *arena, const char *from, const char *to)
{
    StringArray objects = path_match(arena, from, "verilated*.o");
    Diagnostics ignored = {.arena = arena};
    ARRAY_EACH (path, objects) {
        Text bytes = {.arena = arena};
        if (file_read(*path, &bytes, &ignored) && folder_make(to, &ignored))
            file_write(path_join(arena, to, path_name(*path)), bytes.bytes, bytes.length, &ignored);
    }
}

static bool build(const RtlDesign *design, const char *folder, const char *cache, Diagnostics *diagnostics)
{
    static const char *const words[] = {"verilator", "--cc",       "--main",       "--exe",
                                        "--timing",  "-Wno-fatal", "--top-module", "tta_bench"};
    Arena *arena = design->arena;
    const char *version = tool_run(arena, TOOL(folder, "verilator", "verilator", "--version"), diagnostics);
    StringArray arguments = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        ARRAY_PUSH(arena, arguments, words[i]);
    design_list_verilog(design, "", &arguments);
    ARRAY_PUSH(arena, arguments, NULL);
    if (!version || !tool_run(arena, (Tool){folder, "verilator", arguments.items, 0}, diagnostics))
        return false;

    const char *made = path_join(arena, folder, "obj_dir"), *library = NULL;
    if (cache) {
        library = path_join(arena, cache,
                            cache_key(arena, &(Text){.bytes = (char *)version, .length = strlen(version)}));
        copy_library(arena, library, made);
    }
    if (!tool_run(arena,
                  TOOL(made, "make", "make", "-f", "Vtta_bench.mk", "VM_PARALLEL_BUILDS=0", "OPT_FAST=-Og",
                       "OPT_GLOBAL=-Og"),
                  diagnostics))
        return false;
    if (library && !path_exists(library))
        copy_library(arena, made, library);
    return true;
}

const char *model_find_or_build(const RtlDesign *design, const char *folder, Diagnostics *diagnostics)
{
    Arena *arena = design->arena;
    const char *cache = cache_folder(arena, "cores"), *built = path_join(arena, folder, "obj_dir/Vtta_bench");
    const char *found = cache ? path_join(arena, cache, source_key(design)) : built;
    /* The jobs of a suite all want the same core at once. */
    int lock = cache ? open(arena_format(arena, "%s.lock", found), O_CREAT | O_RDWR | O_CLOEXEC, 0600) : -1;
    if (lock >= 0)
        flock(lock, LOCK_EX);
    if (!path_exists(found))
        found = !build(design, folder, cache, diagnostics) ? NULL : rename(built, found) == 0 ? found : built;
    if (lock >= 0)
        close(lock);
    char *absolute = found ? realpath(found, NULL) : NULL;
    found = absolute ? arena_string(arena, absolute) : found;
    free(absolute);
    return found;
}
