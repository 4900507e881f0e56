/* The target's costs in terms of LLVM IR, for our own passes and for LLVM's. */
#ifndef COMPILE_COSTS_H
#define COMPILE_COSTS_H
#include "scheduler/target/target.h"
#include "shim/codegen.h"

/* About how many simple operations the IR instruction becomes: how many run, and how many stand in the code.
 */
uint32_t target_instruction_work(const Target *target, LLVMValueRef instruction);
uint32_t target_instruction_size(const Target *target, LLVMValueRef instruction);
/* About how long its result takes. */
uint32_t target_instruction_cycles(const Target *target, LLVMValueRef instruction);

/* Fills all but `data_layout`. The description refers to the target, which must not move. */
ShimTarget describe_target(const Target *target, bool optimises, bool is_for_size, bool unrolls);
#endif
