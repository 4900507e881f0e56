#include "compile/convention.h"

#include "compile/ir/walk.h"

#include <string.h>

/* Its value is a convention's name. `ttacc -c` and --emit-llvm store it in their output. */
#define ATTRIBUTE "tta-convention"

static const Convention CONVENTIONS[] = {
    {"tcele64", SLOTS_PACKED, .passes_addresses = true},
    {"tce", SLOTS_PACKED, .passes_addresses = true, .has_short_types = true},
    {"i386", SLOTS_PACKED, .has_own_long_double = true},
    {"riscv", SLOTS_ALIGNED, .has_own_long_double = true},
    {"loongarch", SLOTS_ALIGNED, .has_own_long_double = true},
    {"wasm", SLOTS_ALIGNED, .passes_addresses = true, .has_own_long_double = true},
    {"mips64", SLOTS_ALIGNED, .has_own_long_double = true},
    {"mips", .slots = SLOTS_ALIGNED},
    {"arm-apcs", .slots = SLOTS_PACKED},
    {"arm", .slots = SLOTS_ALIGNED},
    {"", SLOTS_UNKNOWN, .has_own_long_double = true},
};

static const Convention *find_by_prefix(const char *text)
{
    const Convention *convention = CONVENTIONS;
    while (!has_prefix(text, convention->name))
        convention++;
    return convention;
}

const Convention *find_convention(const char *triple, bool aligns_pairs)
{
    if (triple[0] == 'i' && triple[1] && has_prefix(triple + 2, "86"))
        return find_by_prefix("i386");
    if (has_prefix(triple, "arm") || has_prefix(triple, "thumb"))
        return find_by_prefix(aligns_pairs ? "arm" : "arm-apcs");
    return find_by_prefix(triple);
}

void mark_convention(LLVMModuleRef module, const Convention *convention)
{
    LLVMAttributeRef mark =
        LLVMCreateStringAttribute(LLVMGetModuleContext(module), ATTRIBUTE, strlen(ATTRIBUTE),
                                  convention->name, strlen(convention->name));
    DEFINITIONS_EACH(function, module)
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, mark);
}

const Convention *convention_of(LLVMValueRef function)
{
    LLVMAttributeRef mark =
        LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, ATTRIBUTE, strlen(ATTRIBUTE));
    if (!mark)
        return NULL;
    unsigned length;
    const char *name = LLVMGetStringAttributeValue(mark, &length);
    return find_by_prefix(length ? name : "");
}
