#include "compile/abi.h"

#include "support/installation.h"

#include <llvm-c/Core.h>
#include <string.h>
#include <unistd.h>

Abi compile_abi(const Machine *machine)
{
    return (Abi){.little_endian = machine->little_endian, .word_bits = machine->word_bits};
}

const char *abi_name(Abi abi)
{
    if (abi.word_bits == 64)
        return abi.little_endian ? "le64" : "be64";
    if (abi.short_double)
        return abi.little_endian ? "le32-short-double" : "be32-short-double";
    return abi.little_endian ? "le32" : "be32";
}

/* Each lays out types as the target that its clang.cfg borrows does. */
const char *abi_data_layout(Abi abi)
{
    if (abi.word_bits == 64)
        return "e-i64:64-i128:128-n64-S64";
    if (abi.short_double)
        return abi.little_endian ? "e-p:32:32-i64:32-f64:32-v64:32-v128:32-a:0:32-n32-S64"
                                 : "E-p:32:32-i64:32-f64:32-v64:32-v128:32-a:0:32-n32-S64";
    return abi.little_endian ? "e-p:32:32-i64:64-a:0:32-n32-S64" : "E-p:32:32-i64:64-a:0:32-n32-S64";
}

const char *abi_borrowed_triple(Abi abi)
{
    if (abi.word_bits == 64)
        return "mips64el-unknown-unknown-elf";
    if (abi.short_double)
        return abi.little_endian ? "armv7-unknown-unknown" : "armebv7-unknown-unknown";
    return abi.little_endian ? "mipsel-unknown-unknown-elf" : "mips-unknown-unknown-elf";
}

const char *abi_file(Arena *arena, Abi abi, const char *name, Diagnostics *diagnostics)
{
    const char *path =
        arena_format(arena, "%s/lib/tta/%s/%s", installation_prefix(arena), abi_name(abi), name);
    if (access(path, R_OK) == 0)
        return path;
    diagnostics_error(diagnostics, (Place){path, 0},
                      "this part of the runtime is missing; build or install it again");
    return NULL;
}

static void report(LLVMDiagnosticInfoRef information, void *diagnostics)
{
    if (LLVMGetDiagInfoSeverity(information) != LLVMDSError)
        return;
    char *description = LLVMGetDiagInfoDescription(information);
    diagnostics_error(diagnostics, NOWHERE, "%s", description);
    LLVMDisposeMessage(description);
}

LLVMContextRef create_llvm_context(Diagnostics *diagnostics)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, report, diagnostics);
    return context;
}
