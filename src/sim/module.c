#include "sim/module.h"

#include "support/installation.h"

#include <dlfcn.h>

const void *module_symbol(const char *name, const char *symbol)
{
    Arena *arena = arena_create();
    void *module = dlopen(arena_format(arena, "%s/lib/tta/%s.so", installation_prefix(arena), name),
                          RTLD_LAZY | RTLD_LOCAL);
    arena_destroy(arena);
    return module ? dlsym(module, symbol) : NULL;
}
