/* Regions: paths through a function whose registers are allocated. A region is entered only at its head, may
 * be left at any branch, and is scheduled as one. On its edges every live value is in its register, and
 * nothing in flight can disturb the code beyond. */
#ifndef SCHEDULER_REGION_REGION_H
#define SCHEDULER_REGION_REGION_H
#include "scheduler/module/function.h"

typedef enum { EXIT_NONE, EXIT_BRANCH, EXIT_JUMP, EXIT_CALL, EXIT_FALL } ExitKind;

/* A step of a region, or a way out of it. */
typedef struct {
    const Step *step; /* NULL for a plain jump or a fall */
    ExitKind exit;
    Operand destination;
    bool is_inverted;           /* a branch that is taken if its condition is 0 */
    bool is_glued;              /* a transient ties it to the next item */
    bool has_independent_trips; /* of the branch that repeats a loop: see LoopFacts */
    uint32_t trip_count;        /* of a loop's branch that `hwloop` is to replace; else 0 */
    Operand counter; /* of that branch: the register with the real count, if `trip_count` is only the least */
    float probability;                   /* that a branch is taken */
    RegisterSet live_beyond, live_after; /* where the exit leads; and for the next item */
} RegionStep;

static inline bool region_step_goes_on(const RegionStep *item)
{
    return item->exit == EXIT_NONE || item->exit == EXIT_BRANCH;
}

/* An address that is known only once all code is placed. */
typedef struct {
    /* A node, function, block or global; OPERAND_NUMBER for that instruction of the same region; or
     * OPERAND_UNDEFINED for the jump that uses it. */
    Operand target;
    bool is_relative;    /* to that jump */
    uint8_t shift, bits; /* the part that is wanted; 0 bits for all */
} LateAddress;

typedef struct {
    LateAddress late;
    uint32_t instruction, jump; /* in the region */
    uint32_t bus;               /* of the move; NO_ID for the long immediate of that `index` */
    uint32_t index;
    uint32_t field_bits;
    bool sign_extends;
} Fixup;

/* The instructions that are as the user wrote them. */
typedef struct {
    const Step *step;
    uint32_t first, end;
} AssemblySpan;

typedef struct {
    InstructionArray instructions;
    ARRAY(Fixup) fixups;
    const Step *
        *performed; /* by instruction and bus: the step that the move starts. A hint for the validator */
    ARRAY(AssemblySpan) assemblies; /* in order */
    /* The first instructions, which are left out of the program: every edge into the region has run them. */
    uint32_t skipped;
    uint32_t bypasses, delay_slots, filled_delay_slots;
    RegisterSet written;
} Code;

typedef struct Layout Layout;

struct Region {
    Function *function;
    IdArray nodes;
    ARRAY(RegionStep) items; /* the last is an exit, and no branch */
    float frequency;         /* for each call of the function */
    bool is_loop;            /* one node, whose only branch leads back to it */

    /* Set by region_schedule(). */
    Arena *arena;
    Diagnostics diagnostics;
    bool lacks_registers;
    Arena *layout_arena;
    Layout *layout; /* until the code is made from it */
    Code code;
    uint32_t address; /* of its instruction 0, even if that is skipped */
};

/* Sets the function's `regions`, the entry's first. */
void regions_form(Function *function);
/* Sets the items of the regions, whose nodes and order are settled. `next` is by region: the node that
 * control goes on to at its end, or NO_ID. */
void regions_flatten(Function *function, const NodeId *next);
void regions_print(const Function *function, Text *text);
#endif
