/* From LLVM IR to machine IR. LLVM selects generic operations, and the scheduler's first passes fit them to
 * the machine. */
#ifndef COMPILE_SELECT_SELECTION_H
#define COMPILE_SELECT_SELECTION_H
#include "compile/compilation.h"

/* Takes the compilation's module, and any routines that it turns out to need. */
bool select_program(Compilation *compilation, MachineModule *module);

/* The rest is for the files of this folder. */

typedef struct {
    Compilation *compilation;
    MachineModule *module;
    Map locals; /* the id of each function and variable that only this IR module knows, by address */
    ARRAY(Operand) labels; /* until its IR module is selected, an OPERAND_BLOCK may be an index here */
    Map label_ids;         /* by IR block */
} Selection;

/* symbols.c */
Operand select_symbol(Selection *selection, IrValue global);
uint32_t select_label(Selection *selection, LLVMBasicBlockRef block);
/* An operand for the label with that index, which resolve_labels() will replace. */
Operand pending_label(uint32_t label);
void resolve_labels(Selection *selection);
void select_variables(Selection *selection);

/* The arena holds the function's body, and those of some of the next. The caller destroys it. */
typedef struct {
    uint32_t id;
    Arena *arena;
} Received;
typedef ARRAY(Received) ReceivedArray;

/* receive.c. Gives every function that the IR module defines a body. */
ReceivedArray receive_functions(Selection *selection);
#endif
