/* Ways to look at a function's IR and to work on it. */
#ifndef GUEST_GPU_BODY_H
#define GUEST_GPU_BODY_H
#include "guest/flow.h"
#include "llvm_ir/builder.h"
#include "support/map.h"

typedef ARRAY(IrValue) ValueArray;

#define EACH_BLOCK(block, function)                                                                          \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                                  \
         block = LLVMGetNextBasicBlock(block))
#define EACH_INSTRUCTION(instruction, block)                                                                 \
    for (IrValue instruction = LLVMGetFirstInstruction(block); instruction;                                  \
         instruction = LLVMGetNextInstruction(instruction))

/* A function's blocks and instructions, numbered in layout order. */
typedef struct {
    FlowGraph graph;
    ARRAY(LLVMBasicBlockRef) blocks;
    ValueArray instructions;
    Map numbers;
} Body;

Body body_read(Arena *arena, IrValue function);
/* Of a block or an instruction; NO_ID for any other value. */
uint32_t body_number(const Body *body, const void *block_or_instruction);
/* The name of the function that the value calls, or "". */
const char *body_callee(IrValue value);
bool body_calls(IrValue value, const char *name);
/* Whether the instruction is a store, or a call that is not known to leave memory alone. */
bool body_may_write(IrValue instruction);
void body_run_passes(IrValue function, const char *passes);
/* Calls a function that the optimiser may move, merge and drop like arithmetic. */
IrValue body_call_pure(const Ir *ir, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count);
#endif
