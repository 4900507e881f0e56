/* Instruction functions: how IR holds what only the machine understands.
 *
 * Each is a declaration that stands for one Step without operands. Its attributes tell the
 * optimiser what it may do with a call, and selection turns the call's arguments and results into the
 * operands. */
#ifndef COMPILE_IR_INSTRUCTIONS_H
#define COMPILE_IR_INSTRUCTIONS_H
#include "compile/compilation.h"

typedef enum {
    EFFECTS_NONE,        /* may be moved anywhere */
    EFFECTS_UNMOVED,     /* none either, but never runs where it would not have */
    EFFECTS_HIDDEN,      /* on state that C cannot address */
    EFFECTS_ON_ANYTHING, /* on memory too */
} Effects;

/* Calls with the same name and types share one declaration, so the name must say all that `model` does. */
IrValue call_instruction(Compilation *compilation, const char *name, const Step *model, Effects effects,
                         LLVMTypeRef result, IrValue *inputs, size_t input_count);
/* An operation that only computes. */
IrValue call_operation(Compilation *compilation, OperationId operation, LLVMTypeRef result, IrValue *inputs,
                       size_t input_count);
/* The result type for that many words: void, a word, or a structure that selection keeps in registers. */
LLVMTypeRef outputs_type(const Compilation *compilation, uint32_t count);
/* Of a call that has such a type. */
IrValue output_of(const Compilation *compilation, IrValue call, uint32_t index);
/* NULL for an ordinary function. */
const Step *instruction_of(const Compilation *compilation, IrValue function);
#endif
