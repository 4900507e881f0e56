/* What the parts of the register allocator share. */
#ifndef SCHEDULER_ALLOCATE_ALLOCATOR_H
#define SCHEDULER_ALLOCATE_ALLOCATOR_H
#include "scheduler/prepare/pressure.h"

/* A live value that is in no register is in its slot, or is a constant. */
typedef struct {
    uint32_t value;
    RegisterId holder;
    bool is_saved; /* it is in its slot too */
} Holding;
typedef ARRAY(Holding) HoldingArray;

typedef struct {
    NodeId node;      /* that defines it */
    int32_t position; /* of that step; -1 for a parameter */
    int32_t last_use; /* in that node */
    uint32_t web;     /* the value that stands for all that share its slot and would like its register */
    Operand constant; /* that it can be made from again, or OPERAND_UNDEFINED */
    float spill_frequency;
    float *file_costs; /* by file, on machines where they differ */

    /* Of a web. */
    uint32_t slot;
    RegisterId wish;
    bool is_joined;
    RegisterSet crossed; /* overwritten by calls during its life */

    /* At the point that the walk has reached. */
    RegisterId holder;
    int32_t next_use;
    bool is_saved;
} Lifetime;

typedef struct {
    Operand to, from;
    uint32_t saves; /* the value that this puts in its own slot, or NO_ID */
} Transfer;
typedef ARRAY(Transfer) TransferArray;

typedef struct {
    Function *function;
    const Target *target;
    Cfg *cfg;
    Arena *arena;
    Liveness liveness;
    const LoopNeeds *loops;
    Lifetime *lives;
    IdArray pool; /* for words */
    RegisterSet in_pool;
    uint32_t scratch_slot;

    HoldingArray *on_entry, *on_exit;  /* by node */
    uint32_t contents[REGISTER_LIMIT]; /* value, or NO_ID */
    RegisterSet wished;                /* last held by a web that may want it back */
    NodeId node;
    uint32_t position; /* of the step at hand */
    StepArray steps;   /* of that node, as allocated so far */
} Allocator;

/* webs.c */
/* Gives guard registers to conditions that never leave their node, and makes arguments easy to pass. */
void prepare_for_allocation(Function *function);
void find_lives(Allocator *allocator);

/* state.c */
Lifetime *web_of(const Allocator *allocator, uint32_t value);
/* The registers that the value may get. A vector always has one: see select/vector_spills.c. */
IdArray bank_of(const Allocator *allocator, uint32_t value);
bool is_vector(const Allocator *allocator, uint32_t value);
Operand slot_of(Allocator *allocator, uint32_t value);
/* Where the operand is now: a register, a slot or a constant. */
Operand place_of(Allocator *allocator, Operand operand);
void hold(Allocator *allocator, uint32_t value, RegisterId holder);
void release(Allocator *allocator, uint32_t value);
void state_load(Allocator *allocator, HoldingArray state);
HoldingArray state_store(const Allocator *allocator);
/* The best free register outside `barred`, or NO_ID. `near` is a register in a convenient file, or NO_ID. */
RegisterId choose_register(const Allocator *allocator, uint32_t value, const RegisterSet *barred,
                           RegisterId near);
/* Adds what makes the value's slot hold it, unless it does. */
void save(Allocator *allocator, uint32_t value, TransferArray *transfers);
/* Emits steps that act like all the transfers at once. Registers in `busy` or in `contents` keep their
 * values. */
void emit_transfers(Allocator *allocator, TransferArray transfers, RegisterSet busy, float frequency);

/* edges.c */
/* Sets the state for the start of the node, whose forward predecessors are done. */
void enter_node(Allocator *allocator, NodeId id);
/* Before a branch: moves values to where a successor that is already done expects them. */
void anticipate_successor(Allocator *allocator, Operand condition);
/* Once all nodes are done: mends every difference between the two ends of an edge. */
void resolve_edges(Allocator *allocator);

/* constraints.c: calls, returns, arguments and inline assembly. Returns false if registers run out. */
bool allocate_constrained_step(Allocator *allocator, Step *step, const int32_t *next_uses);
#endif
