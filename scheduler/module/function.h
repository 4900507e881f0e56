/* What the passes know of the whole program and of each function. */
#ifndef SCHEDULER_MODULE_FUNCTION_H
#define SCHEDULER_MODULE_FUNCTION_H
#include "cfg/cfg.h"
#include "scheduler/module/switches.h"
#include "scheduler/target/target.h"

typedef struct Backend Backend;
typedef struct Region Region;

typedef enum { CONVERT_BY_ESTIMATE, CONVERT_NOTHING, CONVERT_EAGERLY, CONVERT_ALL } Conversion;
typedef enum { COPY_USUALLY, COPY_NOTHING, COPY_FREELY } Copying;

/* How far if-conversion and tail duplication go in an area: an innermost loop of the selected function, a
 * loop without those inside it, or what is in no loop. All zero is the usual way. */
typedef struct {
    Conversion conversion;
    Copying copying;
} Strategy;

typedef struct {
    const Backend *backend;
    const Target *target;
    uint32_t id;
    const MachineFunction *source; /* NULL for the stand-in for every callee of an indirect call */
    Switches switches;
    bool wants_small_code;

    /* From the call graph. */
    bool is_reached, is_address_taken, has_stack_frame;
    IdArray callees;
    uint32_t level; /* above that of every callee but those that call back */
    float calls;    /* in a run, by estimate */

    /* Offsets from the stack pointer, or in the area of fixed frames. */
    uint64_t frame_start, frame_end;
    uint32_t first_slot, slot_count;

    uint32_t scratch_count;     /* registers of each file that are kept back for the scheduler */
    const Strategy *strategies; /* by area, or NULL for the usual one */
    bool is_trial;

    /* Made anew for each attempt at the function, and gone once it is scheduled. */
    Arena *arena;
    Cfg *cfg;
    uint64_t *object_offsets;
    const char *fault; /* that the validator found, or NULL */

    /* What outlives that: see link_keep_function(). */
    Diagnostics diagnostics;
    Text dump;
    uint64_t stack_bytes;
    Operand dynamic_top; /* the frame object that holds the stack's end after alloca, or OPERAND_UNDEFINED */
    uint32_t spill_count;
    ARRAY(Region) regions;    /* in the order of the code */
    RegisterSet clobbers;     /* by the function and its callees */
    uint32_t *node_addresses; /* of the nodes that head regions; else NO_ID */
    uint32_t size;            /* in instructions */
} Function;
typedef ARRAY(Function *) FunctionArray;

/* Where the data stands. Slots beyond the near ones come after all else, and the heap after those. */
typedef struct {
    uint64_t *global_addresses;
    uint64_t fixed_frames, argument_area, near_slots, far_slots, stack_top;
    uint32_t near_slot_count;
} DataLayout;

struct Backend {
    const Target *target;
    MachineModule *module;    /* only selection changes it */
    Diagnostics *diagnostics; /* for passes that run on one thread */
    bool verifies;            /* the machine IR after each pass */
    const SchedulerOptions *options;
    const struct Profile *profile; /* or NULL */
    Function *functions;           /* those of the module, then the stand-in */
    IdArray bottom_up;             /* the functions that are reached, by rising level */
    bool switches_stacks;          /* the program sets the stack pointer itself */
    RegisterId stack_pointer;      /* NO_ID if no function needs a stack */
    IdArray pool;                  /* the registers that words may get */
    IdArray all_registers;         /* those, and the ones for vectors */
    uint32_t argument_registers;   /* the first of the pool carry arguments and results */
    DataLayout data;
    float effort;               /* that the searches share */
    float stakes;               /* the sum of function_stake() over all nodes */
    uint32_t code_address_bits; /* that every code address is taken to need */
};

/* That function of the module, or past the last the stand-in. */
Function function_create(const Backend *backend, uint32_t id);
/* An attempt has an arena and a copy of the selected graph. */
void function_begin_attempt(Function *function);
void function_end_attempt(Function *function);
/* A node that an attempt has added counts with the one before it. */
uint32_t function_area(const Function *function, NodeId node);
Strategy function_strategy(const Function *function, NodeId node);
/* The claim on the search of so many steps, which run so often in each call. It grows with the root of their
 * runs, since that is only an estimate. */
float function_stake(const Function *function, float frequency, uint32_t step_count);

static inline bool function_optimises(const Function *function, uint32_t optimisation)
{
    return function->switches >> optimisation & 1;
}

static inline bool function_makes_remarks(const Function *function)
{
    return function->backend->options->wants_remarks && !function->is_trial;
}

/* The function that a call names, or the stand-in. */
static inline const Function *backend_callee(const Backend *backend, Operand target)
{
    return &backend
                ->functions[target.kind == OPERAND_FUNCTION ? target.id : backend->module->functions.count];
}

static inline bool call_returns_twice(const Backend *backend, const Step *call)
{
    const MachineFunction *callee = backend_callee(backend, call->inputs.items[0])->source;
    return callee && callee->returns_twice;
}
#endif
