/* The passes between selection and allocation. Each takes and leaves a simplified graph in SSA form. */
#ifndef SCHEDULER_PREPARE_PREPARE_H
#define SCHEDULER_PREPARE_PREPARE_H
#include "scheduler/select/select.h"

/* Turns addresses into numbers or sums, and calls and returns into their final form: input 0 is where they
 * go, and the other inputs and the outputs all travel in registers. A long jump's last input is the stack
 * pointer. */
void apply_convention(Function *function);
/* Leaves only the comparisons that the machine has, and folds negations into branches and guards. */
SelectionPass lower_comparisons;
/* Replaces branches by guards and selects where that is likely to save cycles. */
void convert_ifs(Function *function);
/* Drops the operations and loads that repeat a recent one. */
SelectionPass number_values;
/* Lets an early condition steer the operand of a late comparison, in place of joining their results. */
SelectionPass steer_comparisons;
/* Adds to both arms of a select that is known late, where a load waits for the sum. */
SelectionPass sink_late_selects;
/* Leaves selects only where guarded moves are the way to make them. From here on a guard may be any word. */
SelectionPass lower_selects;
/* Gives a counter to each loop that `hwloop` could run, if its count is not constant. */
void count_loops(Function *function);
/* Moves shifts and sums to the multiplier, where it idles while the adders are the bound. */
SelectionPass use_spare_multiplier;
/* Gives constants that are dear to make a value of their own before each loop that has registers to spare. */
void hoist_constants(Function *function);

/* A load or store of a word in the default space. `value` is the output of a load. */
Step word_access(const Function *function, bool stores, Operand address, Operand value,
                 const MemoryAccess *memory);
/* Memory that only the compiler knows: it is touched only by accesses with an equal `object`. */
const MemoryAccess *private_memory(const Function *function, Operand object);
/* Whether the step gives 0 or 1 whatever its inputs hold. */
bool step_gives_condition(const Target *target, const Step *step);
#endif
