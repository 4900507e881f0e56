/* What llvm-c lacks for work on IR. */
#ifndef SHIM_IR_H
#define SHIM_IR_H
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Links what `destination` declares, and what that needs in turn. Destroys `source`, which may be lazily
 * loaded. Returns false after a diagnostic to the context. */
bool shim_link_needed(LLVMModuleRef destination, LLVMModuleRef source);
/* Leaves only the flag that line numbers need. The others describe a real target, and might refuse to link.
 */
void shim_drop_module_flags(LLVMModuleRef module);
/* Turns a function or a variable into a declaration. */
void shim_drop_definition(LLVMValueRef global);
/* Moves the instruction and all that follow into a new block, to which the old one jumps. */
LLVMBasicBlockRef shim_split_block(LLVMValueRef instruction);
/* A block that ends in a jump to `to`, on the way from `from`: that one, or a new one. */
LLVMBasicBlockRef shim_block_on_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);
/* False if the block's address is taken, or it jumps to one: labels that are data would lead a copy back into
 * the original. */
bool shim_can_copy_block(LLVMBasicBlockRef block);
/* Unless the condition holds, which is likely, a copy of the innermost loop runs in its place. The loop is in
 * the form of loop-simplify, and all its blocks can be copied. Returns the copy's header. */
LLVMBasicBlockRef shim_copy_loop_unless(LLVMBasicBlockRef header, LLVMValueRef condition);
/* Returns false if the call cannot be inlined. */
bool shim_inline_call(LLVMValueRef call);
/* A copy in the same module, with internal linkage. All its blocks can be copied. */
LLVMValueRef shim_clone_function(LLVMValueRef function);
/* Whether it may be called through a pointer. */
bool shim_is_address_taken(LLVMValueRef function);
/* Makes the call only if the condition is false, and else the same call of `other`. */
void shim_call_other_if(LLVMValueRef call, LLVMValueRef condition, LLVMValueRef other);
/* Replaces a function by one with its first `kept_count` parameters, one more of that type, and no dots. The
 * other parameters must be unused. */
LLVMValueRef shim_retype_function(LLVMValueRef function, uint32_t kept_count, LLVMTypeRef type);
/* Replaces a call by one of another function type. The first `kept_count` arguments keep their attributes. */
LLVMValueRef shim_retype_call(LLVMValueRef call, LLVMTypeRef type, LLVMValueRef *arguments,
                              uint32_t kept_count);
/* A property for the loop of a header, with its count unless that is 0. */
typedef struct {
    LLVMBasicBlockRef header;
    const char *name;
    uint32_t count;
} ShimLoopMark;
/* Of a loop of one block, no two trips of which touch one byte that either writes. */
#define SHIM_INDEPENDENT_TRIPS "tta.independent"
#define SHIM_UNROLL_COUNT "llvm.loop.unroll.count"
void shim_mark_loops(LLVMValueRef function, const ShimLoopMark *marks, uint32_t mark_count);
/* The alignment that a pointer is known to have. */
uint32_t shim_pointer_alignment(LLVMValueRef pointer, LLVMValueRef at);

/* Of an integer of at most 64 bits, at an instruction. */
typedef struct {
    uint64_t zeros, ones, maximum;
    uint32_t sign_bits;
} ShimKnownBits;
ShimKnownBits shim_known_bits(LLVMValueRef value, LLVMValueRef at);

/* Whether the instruction can give poison although its operands are none, by a flag or by its nature. */
bool shim_can_make_poison(LLVMValueRef instruction);

/* Blocks are numbered in the function's order. UINT32_MAX stands for none. */
typedef struct {
    LLVMBasicBlockRef block;
    double frequency; /* for each call, by LLVM's guesses */
    uint32_t dominator;
    uint32_t loop; /* the header of the innermost loop */
    /* The rest is for headers. */
    uint32_t outer_loop;
    uint32_t trip_count, trip_limit, trip_multiple; /* 0, 0 and 1 if unknown */
    double expected_trips;
    bool is_measured;      /* a profile has counted all its exits */
    uint32_t exit_count;   /* of blocks that leave the loop */
    bool is_countable;     /* the trip count is known on entry */
    bool has_counted_exit; /* a bound for it is */
    bool has_unroll_pragma, forbids_unrolling;
} ShimBlockFacts;
/* `facts` has room for every block. The exit of each loop with a known trip count gets its true odds. */
void shim_analyse_blocks(LLVMValueRef function, ShimBlockFacts *facts);

/* A part of a constant that is no plain number: the address `target` + `addend`, or else some other
 * expression, which then is the `target` itself. */
typedef void ShimAddressVisitor(void *context, uint64_t offset_bytes, uint32_t size_bytes,
                                LLVMValueRef target, int64_t addend);
/* Writes a variable's initial value into zeroed `bytes`, unless that is NULL. */
void shim_flatten_variable(LLVMValueRef variable, uint8_t *bytes, ShimAddressVisitor *visit, void *context);
/* Gives the module another data layout of the same byte order and pointer size, and moves no byte. */
void shim_change_layout(LLVMModuleRef module, const char *layout);
/* Calls `visit` for each member of an `ar` archive. Returns false if the archive is damaged. */
bool shim_read_archive(const char *bytes, size_t length,
                       void (*visit)(void *context, const char *bytes, size_t length), void *context);

#ifdef __cplusplus
}
#endif
#endif
