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

/* base + start + trip * step, in bytes. An integer has no base, and a narrow one is the low bits of this. */
typedef struct {
    LLVMValueRef base;
    ShimExpression start, step;
} ShimRecurrence;

/* A loop goes by its header, and has a preheader. Returns false unless the value is such a recurrence, whose
 * parts are cheap and safe to compute before the loop. What the loop does not change has a step of 0. */
bool shim_recurrence(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef value,
                     ShimRecurrence *result);
/* An address in a loop or in the loops within it: the recurrence, plus trip * step for each of those. All
 * expressions can precede the outer loop. */
enum { SHIM_SWEEP_DEPTH = 3 };
typedef struct {
    ShimRecurrence outer;
    uint32_t depth;
    struct {
        LLVMBasicBlockRef header;
        ShimExpression step;
    } inner[SHIM_SWEEP_DEPTH];
} ShimSweep;
bool shim_sweep(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef access, ShimSweep *result);
/* One less than the trips of an inner loop; NULL unless that can precede the outer one. */
ShimExpression shim_last_inner_trip(ShimEvolution *analyses, LLVMBasicBlockRef outer,
                                    LLVMBasicBlockRef inner);
/* The trips that are completed before the loop leaves from that block, and their bound. NULL unless that is
 * as cheap and safe. */
ShimExpression shim_exit_count(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMBasicBlockRef exiting,
                               uint64_t *most);

/* Visits each instruction that each trip of an innermost loop may run, and says whether it would vanish if
 * the loop were unrolled whole. An estimate. */
typedef void ShimTripVisitor(void *context, LLVMValueRef instruction, bool vanishes);
void shim_simulate_unrolling(ShimEvolution *analyses, LLVMBasicBlockRef header, uint32_t trip_count,
                             ShimTripVisitor *visit, void *context);

/* Of an integer of at most 64 bits, taken as unsigned. */
uint64_t shim_greatest_value(ShimEvolution *analyses, LLVMValueRef value);
bool shim_are_equal(ShimEvolution *analyses, LLVMValueRef first, LLVMValueRef second);
/* Whether a word is not zero, and within `limit` of it, whenever the loop is entered. */
bool shim_is_small_and_nonzero(ShimEvolution *analyses, LLVMBasicBlockRef header, LLVMValueRef value,
                               int64_t limit);
/* Whether the loop has one exit, and nothing in it may stop the program, jump away or run for ever. */
bool shim_ends_only_by_count(ShimEvolution *analyses, LLVMBasicBlockRef header);
/* Fills a square matrix of loads and stores: whether the row must stay before the column, if that comes at
 * any later time in the call. */
void shim_find_dependences(ShimEvolution *analyses, const LLVMValueRef *accesses, size_t count,
                           bool *depends);

ShimExpression shim_number(ShimEvolution *analyses, int64_t number);
/* sum + factor * term */
ShimExpression shim_add_multiple(ShimEvolution *analyses, ShimExpression sum, int64_t factor,
                                 ShimExpression term);
/* The lesser of the two, taken as unsigned. */
ShimExpression shim_at_most(ShimEvolution *analyses, ShimExpression expression, uint64_t limit);
/* A power of two that always divides it. */
uint32_t shim_alignment(ShimEvolution *analyses, ShimExpression expression);
bool shim_is_number(ShimExpression expression, int64_t *number);
/* Returns whether it is constant + factor * value, where `value` is NULL for a number. */
bool shim_is_linear(ShimExpression expression, int64_t *constant, int64_t *factor, LLVMValueRef *value);
/* Computes base + offset, or the offset alone, at or before an instruction. Variables that it rests on, and
 * that some path leaves unset, become 0 there. */
LLVMValueRef shim_expand(ShimEvolution *analyses, LLVMValueRef base, ShimExpression offset,
                         LLVMValueRef before);
/* Deletes instructions that only use each other, and whatever only they needed. */
void shim_delete_instructions(const LLVMValueRef *instructions, size_t count);

#ifdef __cplusplus
}
#endif
#endif
