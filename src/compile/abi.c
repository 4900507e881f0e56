#include "compile/abi.h"

#include <limits.h>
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

/* An installed program finds lib/ beside its own folder. Any other, such as a test, uses the build's. */
static const char *library_folder(Arena *arena)
{
    char program[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    const char *folder = arena_format(arena, "%.*s/../lib/tta", slash ? (int)(slash - program) : 0, program);
    return access(folder, F_OK) == 0 ? folder : TTA_BUILT_LIBRARY;
}

const char *abi_file(Arena *arena, Abi abi, const char *name, Diagnostics *diagnostics)
{
    const char *path = arena_format(arena, "%s/%s/%s", library_folder(arena), abi_name(abi), name);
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
