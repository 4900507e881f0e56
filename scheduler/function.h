/* What the passes know of the whole program and of each function. */
#ifndef SCHEDULER_FUNCTION_H
#define SCHEDULER_FUNCTION_H
#include "scheduler/switches.h"
#include "scheduler/target/target.h"

typedef struct Compilation Compilation;
typedef struct Region Region;

typedef struct {
    const Compilation *compilation;
    const Target *target;
    uint32_t id;
    const MachineFunction *source; /* NULL for the stand-in for every callee of an indirect call */
    uint32_t switches;
    bool wants_small_code;

    /* From the call graph. */
    bool is_reached, is_address_taken, has_stack_frame;
    IdArray callees;
    uint32_t level; /* above that of every callee but those that call back */
    float calls;    /* in a run, by estimate */

    /* Offsets from the stack pointer, or in the area of fixed frames. */
    uint64_t frame_start, frame_end;
    uint32_t first_slot, slot_count;

    /* Made anew for each attempt at the function. */
    Arena *arena;
    Diagnostics diagnostics;
    Text dump;
    Cfg *cfg;
    uint32_t scratch_count; /* registers of each file that are kept back for the scheduler */
    uint64_t *object_offsets;
    Operand dynamic_top; /* the frame object that holds the stack's end after alloca, or OPERAND_UNDEFINED */
    uint32_t spill_count;
    ARRAY(Region) regions;    /* in the order of the code */
    RegisterSet clobbers;     /* by the function and its callees */
    uint32_t *node_addresses; /* of the nodes that head regions; else NO_ID */
    uint32_t size;            /* in instructions */
} Function;

/* Where the data stands. Slots beyond the near ones come after all else, and the heap after those. */
typedef struct {
    uint64_t *global_addresses;
    uint64_t fixed_frames, argument_area, near_slots, far_slots, stack_top;
    uint32_t near_slot_count;
} DataLayout;

struct Compilation {
    const Target *target;
    const MachineModule *module;
    const SchedulerOptions *options;
    const struct Profile *profile; /* or NULL */
    Function *functions;           /* those of the module, then the stand-in */
    IdArray bottom_up;             /* the functions that are reached, by rising level */
    bool switches_stacks;          /* the program sets the stack pointer itself */
    RegisterId stack_pointer;      /* NO_ID if no function needs a stack */
    IdArray pool;                  /* the registers that values may get */
    uint32_t argument_registers;   /* the first of the pool carry arguments and results */
    DataLayout data;
    float work_roots; /* the sum, over all nodes, of the root of the steps that each adds to a run */
    uint32_t code_address_bits; /* that every code address is taken to need */
};

static inline bool function_optimises(const Function *function, uint32_t optimisation)
{
    return function->switches & optimisation;
}

/* The function that a call names, or the stand-in. */
static inline const Function *compilation_callee(const Compilation *compilation, Operand target)
{
    return &compilation->functions[target.kind == OPERAND_FUNCTION ? target.id
                                                                   : compilation->module->functions.count];
}
#endif
