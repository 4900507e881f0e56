/* Bitcode from elsewhere. Its bytes keep their places, whatever its target's rules of layout were, and its
 * functions are marked with that target's convention. The module is right among its own functions if the
 * pointers and the byte order are ours, and if its va_list is a pointer; ir/imports.c checks its other calls.
 */
#include "compile/abi.h"
#include "compile/convention.h"
#include "compile/front/front.h"
#include "compile/ir/walk.h"
#include "shim/ir.h"

#include <llvm-c/Target.h>
#include <string.h>

void set_module_target(Abi abi, LLVMModuleRef module)
{
    LLVMSetTarget(module, abi.little_endian ? "tcele" : "tce");
    LLVMSetDataLayout(module, abi_data_layout(abi));
}

/* Whether its va_list is a structure, or its calls are otherwise shaped by a host's registers. */
static bool is_host(const char *triple)
{
    static const char *const HOSTS[] = {"x86_64", "aarch64", "arm64", "powerpc64", "ppc64", "s390x"};
    for (size_t index = 0; index < COUNT_OF(HOSTS); index++)
        if (has_prefix(triple, HOSTS[index]))
            return true;
    return false;
}

/* Whether ttacc made it for that ABI, or clang did with the ABI's clang.cfg. */
static bool is_built_for(Abi abi, LLVMModuleRef module)
{
    return !strcmp(LLVMGetDataLayoutStr(module), abi_data_layout(abi)) ||
           !strcmp(LLVMGetTarget(module), abi_borrowed_triple(abi));
}

static bool mark_foreign(const char *path, LLVMModuleRef module, Diagnostics *diagnostics)
{
    LLVMTypeRef pair = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    const char *triple = LLVMGetTarget(module);
    const Convention *convention =
        find_convention(triple, LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module), pair) == 8);
    FUNCTIONS_EACH(function, module)
    if (convention->slots == SLOTS_UNKNOWN && has_prefix(value_name(function), "llvm.va_start"))
        return diagnostics_error(
            diagnostics, (Place){path, 0},
            "this module has a variadic function, and the va_list of %s is not supported; "
            "give ttacc the source",
            *triple ? triple : "its target");
    mark_convention(module, convention);
    return true;
}

bool adopt_module(Arena *arena, Abi abi, const char *path, LLVMModuleRef module, Diagnostics *diagnostics)
{
    const char *triple = LLVMGetTarget(module);
    size_t length;
    if (*LLVMGetModuleInlineAsm(module, &length))
        return diagnostics_error(diagnostics, (Place){path, 0},
                                 "asm outside a function is not supported; move it into one");
    if (!*LLVMGetDataLayoutStr(module)) {
        set_module_target(abi, module);
        return true;
    }
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    bool is_little = LLVMByteOrder(layout) == LLVMLittleEndian;
    if (8 * LLVMPointerSize(layout) != abi.word_bits || is_little != abi.little_endian || is_host(triple)) {
        const char *config = abi_file(arena, abi, "clang.cfg", diagnostics);
        return diagnostics_error(diagnostics, (Place){path, 0},
                                 "this module was built for %s (%u-bit, %s-endian), not for a %u-bit "
                                 "%s-endian TTA; give ttacc the "
                                 "source, or build it with `clang-22 --config=%s -O2 -c -emit-llvm FILE.c`",
                                 *triple ? triple : "another target", 8 * LLVMPointerSize(layout),
                                 is_little ? "little" : "big", abi.word_bits,
                                 abi.little_endian ? "little" : "big", config ? config : "clang.cfg");
    }
    Abi other = abi;
    other.short_double = !abi.short_double;
    if (!is_built_for(abi, module)) {
        if (is_built_for(other, module))
            return diagnostics_error(
                diagnostics, (Place){path, 0},
                "this module was built %s --short-double, and every input must agree; %s "
                "that option, or build the module again",
                other.short_double ? "with" : "without", other.short_double ? "add" : "leave out");
        if (!mark_foreign(path, module, diagnostics))
            return false;
    }
    shim_change_layout(module, abi_data_layout(abi));
    set_module_target(abi, module);
    return true;
}
