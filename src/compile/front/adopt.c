/* Bitcode from elsewhere. Its bytes keep their places, whatever its target's rules of layout were. */
#include "compile/abi.h"
#include "compile/front/front.h"
#include "compile/ir/arguments.h"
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

static void mark_packed_calls(Arena *arena, LLVMModuleRef module)
{
    LLVMAttributeRef mark = LLVMCreateStringAttribute(LLVMGetModuleContext(module), PACKED_SLOTS_ATTRIBUTE,
                                                      strlen(PACKED_SLOTS_ATTRIBUTE), "", 0);
    DEFINITIONS_EACH(function, module)
    {
        ValueArray calls = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) ? calls_of(arena, function)
                                                                                  : (ValueArray){0};
        ARRAY_EACH (call, calls)
            LLVMAddCallSiteAttribute(*call, LLVMAttributeFunctionIndex, mark);
    }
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
    if (LLVMABIAlignmentOfType(layout, LLVMInt64TypeInContext(LLVMGetModuleContext(module))) < 8)
        mark_packed_calls(arena, module);
    shim_change_layout(module, abi_data_layout(abi));
    set_module_target(abi, module);
    return true;
}
