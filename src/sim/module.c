#include "sim/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

const void *module_symbol(const char *name, const char *symbol)
{
    char program[PATH_MAX] = "", path[2 * PATH_MAX];
    bool is_found = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
    snprintf(path, sizeof path, "%s/../lib/tta/%s.so", dirname(program), name);
    /* A test, or a user's own program, does not stand beside the modules. */
    if (!is_found || access(path, F_OK) != 0)
        snprintf(path, sizeof path, "%s/%s.so", TTA_MODULE_DIR, name);
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return module ? dlsym(module, symbol) : NULL;
}
