/* Register allocation. It gives every value a register or a slot at every point, so that a function can be
 * cut anywhere and each piece can be scheduled alone. Within a piece the scheduler renames freely: only the
 * registers on its edges stay as chosen here. */
#ifndef SCHEDULER_ALLOCATE_ALLOCATE_H
#define SCHEDULER_ALLOCATE_ALLOCATE_H
#include "scheduler/module/function.h"

/* Leaves SSA form. Spills and reloads are copies to and from slots. Errors go to the function. */
void allocate_registers(Function *function);
/* Turns slots into loads and stores, and moves the stack pointer. */
void build_frame(Function *function);
/* Of a function whose registers are allocated. */
uint64_t frame_stack_bytes(const Function *function);
#endif
