/* An asm statement taken apart: its operands, whatever kind of asm it is. */
#ifndef COMPILE_IR_STATEMENT_H
#define COMPILE_IR_STATEMENT_H
#include "compile/compilation.h"

typedef struct {
    AssemblyOperand constraint;
    bool is_output, is_indirect; /* indirect: `value` points at the operand, as for "m" */
    bool allows_constant, allows_memory;
    LLVMTypeRef type;
    IrValue value;  /* of an input */
    IrValue result; /* of an output: whoever lowers the statement sets it, to a scalar of any type */
} StatementOperand;

typedef struct {
    Compilation *compilation;
    IrValue call;
    Place place;
    const char *text; /* as LLVM has it, with operands as $N, and no space round it */
    bool is_volatile, clobbers_memory;
    ARRAY(StatementOperand) operands; /* the outputs come first */
    uint32_t output_count;
    ARRAY(NamedRegister) clobbers;
} Statement;

bool statement_read(Compilation *compilation, IrValue call, Statement *statement);
/* Reports at the statement's line, and returns false. */
bool statement_error(const Statement *statement, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Loads the inputs that are indirect, and checks that every operand fits in a word. */
bool statement_expect_words(Statement *statement);
/* Replaces the call by the outputs' results. */
void statement_finish(const Statement *statement);

/* operations.c. Lowers an asm that names one operation. */
bool lower_operation(Statement *statement);
#endif
