/* What the passes that rewrite operations share: a view of each value's definition, and a way to emit steps.
 */
#ifndef SCHEDULER_SELECT_SELECTOR_H
#define SCHEDULER_SELECT_SELECTOR_H
#include "cfg/definitions.h"
#include "scheduler/select/select.h"
#include "scheduler/tuning.h"

struct Selector {
    Function *function;
    const Target *target;
    Cfg *cfg;
    Arena *arena;            /* lasts for the pass; steps come from that of the graph */
    Definition *definitions; /* of the values that there were when the pass began */
    StepArray *list;         /* that gets what is emitted */
    Place place;
    /* While a node is expanded: */
    Map *known;      /* the value of each operation that was emitted for it */
    Operand stashed; /* what the global for right shifts holds */
};

#define OPERANDS(...) (Operand[]){__VA_ARGS__}, sizeof((Operand[]){__VA_ARGS__}) / sizeof(Operand)

/* NULL for a constant or a parameter. */
Step *source_of(const Selector *selector, Operand operand);
/* The generic name of an operation that may be rewritten; else NO_ID. Float operations go by their own names.
 */
OperationId name_of(const Selector *selector, const Step *step);
/* The operation of that name which gives the operand, if it is in that node and has no other user. */
const Step *private_source(const Selector *selector, NodeId node, Operand operand, OperationId name);
/* By value: whether anything uses it other than as a guard. */
bool *find_data_uses(const Selector *selector);
/* An operand as a base and a number that is added to it. A number's base is 0. */
typedef struct {
    Operand base;
    int64_t offset;
} Offset;
Offset split_offset(const Selector *selector, Operand operand);
bool is_comparison(const Selector *selector, OperationId generic);
bool is_associative(OperationId name);
/* The width that an operation extends the sign from, or 0. */
unsigned extension_width(OperationId name);
/* Keeps the outputs. With NO_ID for the operation, it becomes a copy. */
void rewrite(const Selector *selector, Step *step, OperationId operation, const Operand *inputs,
             size_t count);

/* Emits the step at the selector's place. Returns its first output, if any. */
Operand emit_step(Selector *selector, Step step);
void emit_copy(Selector *selector, Operand output, Operand input);
/* Emits what `replace` does in the place of each step of the node, or the step itself if it returns false. */
void replace_steps(Selector *selector, NodeId id, bool (*replace)(Selector *, const Step *, void *context),
                   void *context);

/* expand.c. An operation by its generic name, or what the machine has in its place. */
Operand emit(Selector *selector, OperationId generic, const Operand *inputs, size_t input_count);
Operand emit_routine(Selector *selector, OperationId generic, const char *stem, Operand first,
                     Operand second);
/* shifts.c. `generic` is shl, shr or shru. A cost is in moves. */
Operand emit_shift(Selector *selector, OperationId generic, Operand value, Operand count,
                   uint64_t wanted_bits);
uint32_t left_shift_cost(const Target *target, unsigned count);
/* constant_arithmetic.c */
bool prefers_shifts(const Selector *selector, int64_t factor);
Operand emit_constant_product(Selector *selector, Operand value, int64_t factor);
/* accesses.c. Accesses of any size, from those that the machine has. */
Operand emit_load(Selector *selector, Operand address, MemoryAccess access, Extension extension);
void emit_store(Selector *selector, Operand address, Operand value, MemoryAccess access);
/* masks.c. For each value, the bits that anything depends on. */
uint64_t *find_wanted_bits(Selector *selector);
#endif
