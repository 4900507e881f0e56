/* Compiles LLVM modules for the host, with ORC. A jit is for one thread at a time. */
#ifndef SHIM_JIT_JIT_H
#define SHIM_JIT_JIT_H
#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Jit Jit;
typedef struct {
    char text[256];
} JitError;

/* Returns NULL after an error. */
Jit *jit_create(JitError *error);
/* Releases all code that it has made. Accepts NULL. */
void jit_destroy(Jit *jit);
/* Takes over the module and its context. Returns the address of the function, or NULL after an error. */
void *jit_compile(Jit *jit, LLVMModuleRef module, const char *function, JitError *error);

#ifdef __cplusplus
}
#endif
#endif
