/* The steps from a user's files to one module. */
#ifndef COMPILE_FRONT_FRONT_H
#define COMPILE_FRONT_FRONT_H
#include "compile/compile.h"

#include <llvm-c/Types.h>

/* clang.c. Makes the bitcode of a C or C++ file. `registers` gets the names that must be restored in it. */
bool run_clang(Arena *arena, const SourceOptions *options, const char *path, Text *bitcode,
               StringArray *registers, Diagnostics *diagnostics);
/* registers.c. Appends preprocessed source with stand-ins for the registers that it names, and returns those.
 */
StringArray disguise_registers(Abi abi, const char *source, Text *result);
void restore_registers(Arena *arena, Abi abi, StringArray names, LLVMModuleRef module);
enum { NAMED_REGISTER_LIMIT = 64 };
/* halves.c. Appends preprocessed source in which no `short` is converted straight to a half. `tree` is
 * clang's dump of it in JSON. */
bool rewrite_halves(const char *path, const char *source, const char *tree, Text *result,
                    Diagnostics *diagnostics);
/* adopt.c. Makes a module that was built for any target of the same pointers and byte order one of ours. */
bool adopt_module(Arena *arena, Abi abi, const char *path, LLVMModuleRef module, Diagnostics *diagnostics);
void set_module_target(Abi abi, LLVMModuleRef module);
#endif
