/* The one symbol of the module. */
#include "shim/jit/jit.h"
#include "sim/lift/lift.h"
#include "support/crash.h"

#include <llvm-c/ErrorHandling.h>

static void translate(void **state, Region *region)
{
    JitError error;
    if (!*state)
        LLVMInstallFatalErrorHandler(crash_in_llvm);
    if (*state || (*state = jit_create(&error))) {
        const char *name = arena_format(region->arena, "region%u", region->number);
        region->code = (NativeCode *)jit_compile(*state, lift_region(region, name), name, &error);
    }
    if (!region->code)
        region->error = arena_string(region->arena, error.text);
}

static void release(void *state)
{
    jit_destroy(state);
}

const Lifter lifter = {translate, release};
