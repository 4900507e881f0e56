/* The steps from a user's files to one module. */
#ifndef COMPILE_FRONT_FRONT_H
#define COMPILE_FRONT_FRONT_H
#include "compile/compile.h"

#include <llvm-c/Types.h>

/* clang.c. Appends the bitcode of a C or C++ file. */
bool run_clang(Arena *arena, const SourceOptions *options, const char *path, Text *bitcode,
               Diagnostics *diagnostics);
/* adopt.c. Makes a module that was built for any target of the same pointers and byte order one of ours. */
bool adopt_module(Arena *arena, Abi abi, const char *path, LLVMModuleRef module, Diagnostics *diagnostics);
void set_module_target(Abi abi, LLVMModuleRef module);
#endif
