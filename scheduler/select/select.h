/* The passes that fit a function's generic operations to the machine. scheduler/passes.c gives their order.
 * Each takes and leaves a clean graph in SSA form, and may add globals and routines to the module. */
#ifndef SCHEDULER_SELECT_SELECT_H
#define SCHEDULER_SELECT_SELECT_H
#include "scheduler/module/function.h"

typedef struct Selector Selector;
typedef void SelectionPass(Selector *selector);
/* Runs the pass on the function, and cleans up after it. */
void selector_run(Function *function, SelectionPass *pass);

/* accesses.c. Makes each MACHINE_LOAD and MACHINE_STORE from the accesses that the machine has. */
SelectionPass lower_accesses;
/* masks.c. Drops the masks and extensions whose work nothing looks at. */
SelectionPass drop_idle_masks;
/* Tests the sign of a narrow value by a mask, where extending it is dear. */
SelectionPass test_sign_bits;
/* extensions.c. Drops those that change nothing, and comparisons that always give the same. */
SelectionPass drop_needless_extensions;
/* conditions.c */
SelectionPass shorten_conditions;
/* post_increment.c */
SelectionPass use_post_increments;
/* addresses.c */
SelectionPass share_scaled_indices, choose_short_constants;
/* balance.c */
SelectionPass balance_chains;
/* The same across a loop's back edge, where that shortens its recurrence. */
SelectionPass balance_recurrences;
/* fuse.c. Makes one operation of two where the machine has such a one. */
SelectionPass fuse_operations;
/* expand.c. Replaces each operation that the machine lacks, but for comparisons. */
SelectionPass expand_operations;
/* early_loads.c. Sets `is_safe` where an address is known to lie within its object. */
SelectionPass mark_safe_loads;
/* custom_operations.c. Makes one custom operation of each chain that is the same as its DAG. */
SelectionPass match_custom_operations;
/* Sends vectors to the frame until those that are left fit the vector registers. */
void spill_vectors(Function *function);
#endif
