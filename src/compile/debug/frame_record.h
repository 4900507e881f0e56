/* Lets the debugger find local variables wherever the back end puts them: see DEBUG_FRAME_SYMBOL. */
#ifndef COMPILE_DEBUG_FRAME_RECORD_H
#define COMPILE_DEBUG_FRAME_RECORD_H
#include "llvm_ir/builder.h"

/* From the instruction on, the variable is at `address`; or, if `is_indirect`, where that points. */
typedef struct {
    IrValue instruction, address;
    bool is_indirect;
} LocalVariable;

/* The variables get the words from 1 on. Since their addresses escape, they stay in memory. */
void add_frame_record(const Ir *ir, IrValue function, uint32_t id, const LocalVariable *variables,
                      uint32_t count);
#endif
