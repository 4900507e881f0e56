/* A region's code as instructions of scheduled moves, in the order of memory: its schedules one after
 * another, with each loop expanded into prologue, kernel and epilogues. */
#ifndef SCHEDULER_EMIT_LAYOUT_H
#define SCHEDULER_EMIT_LAYOUT_H
#include "scheduler/region/schedule.h"

typedef struct {
    ScheduledMoveArray moves;
    const Instruction *assembly; /* in place of moves, or NULL */
    uint32_t assembly_start;     /* the instruction that its labels count from */
} ScheduledInstruction;

/* A way out of the region. */
typedef struct {
    ExitKind kind;
    NodeId destination; /* or NO_ID, if that is no node of the function */
    uint32_t jump;      /* NO_ID for a fall */
    uint32_t end;       /* the instruction after the last that runs */
    GuardId guard;      /* of the jump */
    float probability;
    RegisterSet live;
    /* From `floor` on the instructions up to the exit are reached only from above, and from `history` on the
     * ones before them are those that ran before them. */
    uint32_t floor, history;
    uint32_t offset; /* the destination's instructions that run here, before the exit */
    BitSet copied;   /* the locations that those write */
} LayoutExit;

struct Layout {
    Arena *arena;
    ARRAY(ScheduledInstruction) instructions;
    ARRAY(LayoutExit) exits;
    uint32_t floor, history;           /* for the next exit */
    uint32_t first_jump_target;        /* the first instruction that the region itself jumps to, or NO_ID */
    uint32_t last_branch_end;          /* the instruction after the delay slots of the last branch */
    float reach;                       /* the chance that a run comes to the end of what is laid out so far */
    float cycles;                      /* expected for a run so far; of a loop, for an iteration */
    uint32_t longest_operation_cycles; /* set by overlap_regions() */
};

static inline Layout layout_empty(Arena *arena)
{
    return (Layout){.arena = arena, .first_jump_target = NO_ID, .reach = 1};
}

/* Adds so many empty instructions. Returns the index of the first. */
uint32_t layout_add_instructions(Layout *layout, uint32_t count);
/* Appends a schedule that is no loop. */
void layout_straight(Region *region, const Schedule *schedule);
/* With what the next regions save by running here. */
float layout_expected_cycles(const Layout *layout);
/* In emit/loop.c. Appends prologue, kernel and epilogues. `leave` appends a jump to the code after the loop.
 * `trip_count` is 0 if it is not known. */
void layout_loop(Region *region, const Schedule *schedule, uint32_t trip_count, void (*leave)(Region *));
/* In emit/assembly.c. Appends inline assembly, or reports what is wrong with it. */
void layout_assembly(Region *region, const Step *step);
/* In emit/encode.c. Sets the `code` of the function's regions from their layouts. Adds what
 * the code writes to the function's clobbers. */
void layout_encode(Function *function);

static inline bool move_is_control(const Target *target, const ScheduledMove *move)
{
    return move->starts && move->starts->unit == target->machine->control_unit;
}
#endif
