/* What llvm-c lacks to steer LLVM's loop vectoriser, to hear from it, and to lower what it makes. */
#ifndef SHIM_VECTORISER_H
#define SHIM_VECTORISER_H
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a property of shim_mark_loops() from all loops of the function. */
void shim_unmark_loops(LLVMValueRef function, const char *name);

/* Whether the loop that this branch closes has a property whose name starts so. */
bool shim_loop_has_property(LLVMValueRef latch_end, const char *prefix);
/* Whether it is harmless where the program would not have run it. */
bool shim_can_speculate(LLVMValueRef instruction);
/* Of a variable or a fixed stack object; else 0. It is private if it may be written, and its address is never
 * stored, passed or turned into a number. */
uint64_t shim_object_bytes(LLVMValueRef base, bool *is_private);

/* The value may have another type. The variable keeps its name and its uses. */
void shim_replace_initial_value(LLVMValueRef variable, LLVMValueRef value);

/* The texts are valid only during the call. `line` is 0 if the place is unknown. */
typedef struct {
    bool is_success;
    const char *name, *message, *file;
    uint32_t line;
} ShimRemark;
typedef void ShimRemarkListener(void *context, const ShimRemark *remark);
/* Calls `run`, during which the loop vectoriser's remarks go to `listen`, and its warnings nowhere. */
void shim_hear_vectoriser(LLVMContextRef llvm, void (*run)(void *context), ShimRemarkListener *listen,
                          void *context);

#ifdef __cplusplus
}
#endif
#endif
