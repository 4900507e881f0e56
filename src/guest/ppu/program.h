/* The functions of a PPU executable, found by following its branches, and what each needs and gives.
 *
 * Code is taken to follow the calling convention in three things. A computed call passes arguments and
 * results in the convention's registers. A call keeps r1 and r2. And a register that a function saves in its
 * frame is there for that function alone, so that a save whose restore is proven can be left out. */
#ifndef GUEST_PPU_PROGRAM_H
#define GUEST_PPU_PROGRAM_H
#include "guest/flow.h"
#include "guest/ppu/emit.h"

typedef struct PpuFunction PpuFunction;

/* What the last instruction of a block does, if its condition holds. */
typedef enum {
    END_NONE, /* it is no branch */
    END_STOP, /* it is unknown, or always traps */
    END_JUMP, /* within the function */
    END_CALL,
    END_TAIL_CALL,
    END_COMPUTED_CALL,
    END_COMPUTED_JUMP,
    END_RETURN,
} PpuEndKind;

typedef struct {
    PpuEndKind kind;
    bool is_conditional, links;
    uint32_t target;     /* of a direct branch */
    unsigned source;     /* PPU_LR or PPU_CTR, of a computed one */
    PpuFunction *callee; /* of END_CALL and END_TAIL_CALL */
} PpuEnd;

typedef struct {
    const PpuEffects *effects;
    PpuRole role;
    bool is_dead;
} PpuStep;

typedef struct {
    uint32_t start, count;
    uint32_t base; /* that the entries are added to */
    uint32_t load; /* the address of the instruction that reads an entry */
} PpuTable;

/* How a computed branch may lead to code that was not found. */
typedef enum {
    DOUBT_NONE,
    DOUBT_CALLEE, /* to any function */
    DOUBT_TARGET, /* to any address, so that its own function is interpreted */
    DOUBT_RETURN, /* the same, and into the caller, which is interpreted too */
    DOUBT_FRAME,  /* the same, and to a label of any function under way; those that have one are interpreted
                     too */
} PpuDoubt;

typedef struct {
    PpuStep *steps;
    uint32_t step_count;
    PpuEnd end;
    /* Whether the stack pointer and LR are as at the entry. Leaving the function otherwise is an escape: the
     * function then reports where it goes on, and its callers compare that with their return address. */
    bool is_regular;
    bool has_cases; /* a computed branch has targets within the function */
    PpuTable table; /* `count` is 0 if there is none */
    PpuDoubt doubt;
    PpuSlots live_in;
} PpuBlock;

struct PpuFunction {
    uint32_t address, toc; /* `toc` is 0 if it is not known */
    const char *name;      /* in the IR */
    FlowGraph graph;
    PpuBlock *blocks; /* by the graph's ids; NULL until the function is recovered */
    bool is_started;
    bool is_recursive;  /* it was called before it was recovered */
    bool is_dispatched; /* a computed branch or the interpreter can reach it */
    bool is_interpreted;
    bool is_opaque;       /* code of its own that was not found may run */
    bool obscures_caller; /* it may go on in code of its caller that was not found */
    bool returns, returns_single, may_escape;
    PpuSlots written; /* by itself or by a callee */
    PpuSlots touched; /* read or written by itself */
    PpuSlots saved;   /* in its frame, for its caller */
    PpuSlots ignores; /* at the entry, by the calling convention */
    PpuSlots elided;  /* saves and restores that are left out */
    PpuSlots changes; /* for a caller */
    PpuSlots spoils;  /* those of them that the calling convention leaves undefined */
    PpuSlots passes;  /* volatile registers that it never touches itself, and so leaves in the state record */
    PpuSlots inputs, outputs;
};

typedef struct {
    Arena *arena;
    const PpuImage *image;
    const GuestOptions *options;
    PpuFunction *entry;
    ARRAY(PpuFunction *) functions; /* a callee before its callers, unless it is recursive */
    bool keeps_fpscr, reads_vscr;
    bool has_doubt, jumps_across_frames; /* of some block: any PpuDoubt; DOUBT_FRAME */
    bool has_interpreter;
    /* PPU_FLAGS if some function looks at flags that it was given, so that every call must hand them on; or
     * 0. */
    PpuSlots passed_flags;
    bool has_computed_branch, computed_may_escape;
    PpuSlots computed_inputs, computed_outputs;
} PpuProgram;

/* Finds the functions that can run or, with `finds_all`, every function that has a descriptor. */
PpuProgram *ppu_recover(Arena *arena, const PpuImage *image, const GuestOptions *options, bool finds_all,
                        Place place, Diagnostics *diagnostics);

/* The facts at the start of each block. `at_entry` holds at the first. */
PpuFacts *ppu_find_facts(Arena *arena, const PpuImage *image, const PpuFunction *function,
                         const PpuFacts *at_entry);
/* Sets what a function whose blocks are complete does for its callers. */
void ppu_summarise(PpuProgram *program, PpuFunction *function, const PpuFacts *facts);
/* Sets `inputs`, `outputs`, `may_escape`, `live_in` and `is_dead`. Call it once `computed_inputs` has what
 * the imports read. */
void ppu_find_liveness(PpuProgram *program);

/* Whether a computed jump that misses its cases goes to the dispatcher, as a tail call. */
bool ppu_block_dispatches(const PpuBlock *block);
/* Whether the block can leave the function in an irregular way, and the registers that it then stores. */
bool ppu_block_escapes(const PpuBlock *block);
PpuSlots ppu_escaping_slots(const PpuFunction *function, const PpuBlock *block);
/* Whether the function stores its return address and the kept registers for later, as setjmp does. */
bool ppu_function_captures(const PpuFunction *function);
/* The registers that a computed branch stores for its target. */
PpuSlots ppu_computed_inputs(const PpuProgram *program, const PpuFunction *function, const PpuBlock *block);
/* The registers that mean something after a computed call. */
PpuSlots ppu_computed_results(const PpuProgram *program);
/* The registers that the block's successors need. */
PpuSlots ppu_live_out(const PpuFunction *function, uint32_t block);
uint32_t ppu_instruction_count(const PpuFunction *function);
uint32_t ppu_table_target(const PpuImage *image, const PpuTable *table, uint32_t index);

static inline bool ppu_step_is_elided(const PpuFunction *function, const PpuStep *step)
{
    return step->role.kind != ROLE_NONE && function->elided >> step->role.slot & 1;
}

/* Returns false if no function has the name that `dump` asks for. */
bool ppu_dump_program(const PpuProgram *program, GuestDump dump, Text *out);
#endif
