/* Alias scopes: tags by which alias analysis tells accesses apart.
 *
 * A tag holds for a whole call unless its scope is opened somewhere. What a test before a loop shows is true
 * for one entry only, so its scope must be opened there. A copy of the loop then gets scopes of its own.
 * Where a cycle repeats the opening, a barrier goes before it: the scheduler moves no access past that, and
 * so may go on trusting the tags. */
#ifndef SHIM_SCOPES_H
#define SHIM_SCOPES_H
#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Puts a barrier before the instruction, and returns it: a call that takes the objects, so that LLVM's passes
 * too believe that it may change them. */
typedef LLVMValueRef ShimBarrierBuilder(void *context, LLVMValueRef instruction, LLVMValueRef *objects,
                                        size_t count);

/* Says that no access of one list meets one of the other. Returns the new scope. */
LLVMMetadataRef shim_declare_apart(const LLVMValueRef *first, size_t first_count, const LLVMValueRef *second,
                                   size_t second_count);
/* At the start of a block that comes before all the scope's accesses. */
void shim_open_scope(LLVMMetadataRef scope, LLVMBasicBlockRef block, ShimBarrierBuilder *build_barrier,
                     void *context);
/* Opens those that LLVM's vectoriser has made for its tests. */
void shim_open_vectorisers_scopes(LLVMValueRef function, ShimBarrierBuilder *build_barrier, void *context);

#ifdef __cplusplus
}
#endif
#endif
