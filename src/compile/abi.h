/* What follows from an Abi, and where the files that belong to it are. */
#ifndef COMPILE_ABI_H
#define COMPILE_ABI_H
#include "compile/compile.h"

#include <llvm-c/Types.h>

/* Such as "le32". */
const char *abi_name(Abi abi);
const char *abi_data_layout(Abi abi);
/* Of the target that the ABI's clang.cfg borrows, as a module has it. */
const char *abi_borrowed_triple(Abi abi);
/* The path of clang.cfg, runtime.bc or libc.bc. NULL, after an error, if it is not installed. */
const char *abi_file(Arena *arena, Abi abi, const char *name, Diagnostics *diagnostics);

/* A context whose errors become diagnostics. */
LLVMContextRef create_llvm_context(Diagnostics *diagnostics);
#endif
