/* The definition and the uses of each value of a machine function, for small rewrites. */
#ifndef COMPILE_SELECT_VALUES_H
#define COMPILE_SELECT_VALUES_H
#include "compile/select/selection.h"

typedef struct {
    Emitter *emitter;
    MachineInstruction **definitions;
    uint32_t *homes; /* the block of each definition */
    uint32_t *uses;
} Values;

/* Valid until a block's instructions move. */
Values index_values(Emitter *emitter);
/* NULL for a constant. */
MachineInstruction *definition_of(const Values *values, Operand operand);
/* The generic name of an operation that may be rewritten; else NO_ID. Float operations go by their own names.
 */
OperationId name_of(const Values *values, const MachineInstruction *instruction);
/* The operation of that name which gives the operand, if it is in the user's block and has no other user. */
const MachineInstruction *private_source(const Values *values, uint32_t block, Operand operand,
                                         OperationId name);
bool is_comparison(OperationId generic);
/* The width that an operation extends the sign from, or 0. */
unsigned extension_width(OperationId name);
bool is_number_of(Operand operand, int64_t number);
/* Keeps the outputs. With NO_ID for the operation, it becomes a copy. */
void rewrite(const Values *values, MachineInstruction *instruction, OperationId operation,
             const Operand *inputs, size_t count);
#endif
