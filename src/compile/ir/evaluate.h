/* Integer instructions, run at compile time. */
#ifndef COMPILE_IR_EVALUATE_H
#define COMPILE_IR_EVALUATE_H
#include "compile/ir/walk.h"

enum { FORMULA_INPUT_LIMIT = 3 };

/* An instruction that only computes, on integers of at most 64 bits. */
typedef struct {
    LLVMOpcode opcode;
    LLVMIntPredicate predicate; /* of a comparison; of a minimum or maximum, when the first input is chosen */
    unsigned input_count, input_bits, output_bits;
} Formula;

/* Returns false for any other instruction. The inputs are its first operands. */
bool read_formula(IrValue instruction, Formula *formula);
/* Inputs and result are zero-extended. Where LLVM leaves the result open, it is any. */
uint64_t evaluate_formula(const Formula *formula, const uint64_t *inputs);
#endif
