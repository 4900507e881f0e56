/* What an operation computes, as plain IR: to emulate it, and to recognise it. */
#ifndef COMPILE_IR_MEANING_H
#define COMPILE_IR_MEANING_H
#include "compile/compilation.h"

typedef struct {
    Compilation *compilation;
    uint32_t address_space; /* C's number for the memory of loads and stores */
    bool is_volatile;
    bool uses_machine;   /* an operation with no known meaning may stay, if a unit has it */
    OperationId missing; /* after a failure: the operation that has no meaning here */
} Meaning;

/* Inputs and outputs are integers: an input of any width, an output as wide as the operation makes it. After
 * a failure, dead instructions may be left. */
bool build_meaning(Meaning *meaning, OperationId operation, const IrValue *inputs, IrValue *outputs);
/* The same, by one of the operation's DAGs. */
bool build_dag_meaning(Meaning *meaning, const Operation *operation, const Dag *dag, const IrValue *inputs,
                       IrValue *outputs);
#endif
