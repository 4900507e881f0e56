/* LLVM's scalar evolution: values as expressions that can be compared, combined and computed anew. */
#ifndef SHIM_EVOLUTION_H
#define SHIM_EVOLUTION_H
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ShimEvolution ShimEvolution;
/* An integer as wide as a pointer. Equal expressions are one pointer. */
typedef const struct ShimTerm *ShimExpression;

/* While it is open, instructions may come and go, but blocks and edges may not. */
ShimEvolution *shim_open_evolution(LLVMValueRef function);
void shim_close_evolution(ShimEvolution *analyses);

/* base + start + trip * step, in bytes. An integer has no base. */
typedef struct {
    LLVMValueRef base;
    ShimExpression start, step;
} ShimRecurrence;

/* A loop goes by its header, and has a preheader. Returns false unless the value is such a recurrence, whose
 * parts are cheap and safe to compute before the loop. What the loop does not change has a step of 0. */
bool shim_recurrence(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef value,
                     ShimRecurrence *result);
/* The trips that are completed before the loop leaves from that block, and their bound. NULL unless that is
 * as cheap and safe. */
ShimExpression shim_exit_count(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMBasicBlockRef exiting,
                               uint64_t *most);

/* Of an integer of at most 64 bits, taken as unsigned. */
uint64_t shim_greatest_value(ShimEvolution *analyses, LLVMValueRef value);
bool shim_are_equal(ShimEvolution *analyses, LLVMValueRef first, LLVMValueRef second);
bool shim_is_nonzero(ShimEvolution *analyses, LLVMValueRef value, LLVMValueRef at);
/* Fills a square matrix: whether two of the loads and stores can touch one byte, at any two times in a call.
 */
void shim_find_meetings(ShimEvolution *analyses, const LLVMValueRef *accesses, size_t count, bool *meet);

ShimExpression shim_number(ShimEvolution *analyses, int64_t number);
/* sum + factor * term */
ShimExpression shim_add_multiple(ShimEvolution *analyses, ShimExpression sum, int64_t factor,
                                 ShimExpression term);
bool shim_is_number(ShimExpression expression, int64_t *number);
/* Returns whether it is constant + factor * value, where `value` is NULL for a number. */
bool shim_is_linear(ShimExpression expression, int64_t *constant, int64_t *factor, LLVMValueRef *value);
/* Computes base + offset, or the offset alone, at or before an instruction. */
LLVMValueRef shim_expand(ShimEvolution *analyses, LLVMValueRef base, ShimExpression offset,
                         LLVMValueRef before);
/* Deletes instructions that only use each other, and whatever only they needed. */
void shim_delete_instructions(const LLVMValueRef *instructions, size_t count);

#ifdef __cplusplus
}
#endif
#endif
