/* The ways in which control can run through a program, one cycle an edge.
 *
 * What follows an instruction depends on whether a jump is under way, so a step is an instruction together
 * with that jump. Code that is both a delay slot and the target of a jump thus has a step for each role.
 *
 * A jump whose target is computed reaches the addresses of its procedure that the data holds; a computed
 * call, the procedures whose address is taken; a return, what follows the direct calls of its procedure. A
 * target that cannot be traced is not followed, so that no path is made up. */
#ifndef PROGRAM_CHECK_FLOW_H
#define PROGRAM_CHECK_FLOW_H
#include "program/check/origin.h"

typedef uint32_t StepId;

typedef struct {
    uint32_t address;
    uint32_t age;     /* the cycles since `jump` was taken */
    const Move *jump; /* NULL if none is under way; any other jump of the instruction is not taken */
    IdArray successors, predecessors; /* StepId; the predecessors are reached */
    bool is_reached;
    bool is_open; /* may have predecessors that are not listed */
} Step;

typedef struct {
    uint32_t address;
    const Move *move;
    Origin target; /* a constant one is absolute */
    StepId first_step;
} Jump;

typedef struct {
    uint32_t address;
    const Move *move;
    Origin iterations, length;
} HardwareLoop;

typedef struct {
    const Program *program;
    OriginFinder origins;
    ARRAY(Step) steps; /* step N, for each address N, has no jump under way */
    ARRAY(Jump) jumps; /* by address */
    ARRAY(HardwareLoop) loops;
    bool *tests_zero; /* by GuardId: nothing writes the register that it tests */
} Flow;

/* The program is loadable. */
Flow flow_create(Arena *arena, const Program *program);

static inline const Instruction *flow_instruction(const Flow *flow, StepId step)
{
    return &flow->program->instructions.items[flow->steps.items[step].address];
}

/* NO_ID unless control can come from just one step. */
static inline StepId flow_only_predecessor(const Flow *flow, StepId id)
{
    const Step *step = &flow->steps.items[id];
    return step->is_open || step->predecessors.count != 1 ? NO_ID : step->predecessors.items[0];
}
#endif
