/* The passes that run on a function in SSA form, in this order. Each leaves the graph simplified. */
#ifndef SCHEDULER_PREPARE_PREPARE_H
#define SCHEDULER_PREPARE_PREPARE_H
#include "scheduler/function.h"

/* Turns addresses into numbers or sums, and calls and returns into their final form: input 0 is where they
 * go, and the other inputs and the outputs all travel in registers. A long jump's last input is the stack
 * pointer. */
void apply_convention(Function *function);
/* Leaves only the comparisons that the machine has, and folds negations into branches and guards. */
void lower_comparisons(Function *function);
/* Replaces branches by guards and selects where that is likely to save cycles. */
void convert_ifs(Function *function);
/* Leaves selects only where guarded moves are the way to make them. From here on a guard may be any word. */
void lower_selects(Function *function);
/* Gives constants that are dear to make a value of their own before each loop that has registers to spare. */
void hoist_constants(Function *function);

/* A load or store of a word in the default space. `value` is the output of a load. */
Step word_access(const Function *function, bool stores, Operand address, Operand value,
                 const MemoryAccess *memory);
/* Memory that only the compiler knows: it is touched only by accesses with an equal `object`. */
const MemoryAccess *private_memory(const Function *function, Operand object);
/* By value: the step that defines it, or NULL. Valid until a node's steps change. */
const Step **find_definitions(Arena *arena, const Cfg *cfg);
/* Whether the step gives 0 or 1 whatever its inputs hold. */
bool step_gives_condition(const Target *target, const Step *step);
#endif
