/* What an operation computes, as plain IR: to emulate it, and to recognise it. */
#ifndef COMPILE_IR_MEANING_H
#define COMPILE_IR_MEANING_H
#include "compile/compilation.h"

typedef struct {
    Compilation *compilation;
    uint32_t address_space; /* C's number for the memory of loads and stores */
    bool is_volatile;
    bool uses_machine;   /* an operation with no known meaning may stay, if a unit has it */
    bool is_pattern;     /* shifts by a variable become calls that meaning_shift_opcode() knows */
    OperationId missing; /* after a failure: the operation that has no meaning here */
} Meaning;

/* Inputs and outputs are integers: an input of any width, an output as wide as the operation makes it. After
 * a failure, dead instructions may be left. */
bool build_meaning(Meaning *meaning, OperationId operation, const IrValue *inputs, IrValue *outputs);
/* The same for a built-in vector operation, which the machine need not know. A vector is the integer that a
 * register holds. */
void build_vector_meaning(const Meaning *meaning, const Operation *operation, const IrValue *inputs,
                          IrValue *outputs);
/* The same, by one of the operation's DAGs. */
bool build_dag_meaning(Meaning *meaning, const Operation *operation, const Dag *dag, const IrValue *inputs,
                       IrValue *outputs);
/* Whether the step of a DAG takes the top bit of a port of that width for a sign. */
bool meaning_extends_port(OperationId operation, uint32_t input, uint32_t port_bits);
/* The shift that an instruction of a pattern stands for, or 0. It equals the operation wherever LLVM defines
 * it, but LLVM must not simplify it by what it leaves undefined. */
LLVMOpcode meaning_shift_opcode(IrValue instruction);
bool has_wide_operand(const Machine *machine, const Operation *operation);
#endif
