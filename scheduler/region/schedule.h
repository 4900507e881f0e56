/* A schedule as plain data: which move runs on which bus in which cycle, and what it starts. List scheduling
 * and modulo scheduling both give one, and nothing after them sees the state of their search. */
#ifndef SCHEDULER_REGION_SCHEDULE_H
#define SCHEDULER_REGION_SCHEDULE_H
#include "scheduler/region/region.h"

typedef enum {
    CONSTANT_NUMBER,
    CONSTANT_ADDRESS,
    /* The operands of `hwloop`, which become numbers once the loop is laid out. */
    CONSTANT_KERNEL_RUNS,
    CONSTANT_KERNEL_LENGTH,
} ConstantKind;

typedef struct {
    ConstantKind kind;
    int64_t number;
    LateAddress address;
    /* The jump that the address is for, or NO_ID: in a schedule its exit, in a layout its instruction. */
    uint32_t jump;
    const Region *owner; /* in a layout: the region whose instructions `jump` and `address` count */
} Constant;

/* A move, or with `form` a long immediate. */
typedef struct {
    int32_t cycle;
    BusId bus;
    const LongImmediateForm *form;
    GuardId guard;
    LocationId source, destination; /* no source: `constant` */
    Constant constant;

    /* Of a move to a trigger; else NULL. */
    const Alternative *starts;
    const Step *step;          /* also NULL for an operation that the scheduler added */
    const RegionStep *way_out; /* if it is the jump of an exit */

    /* In a loop: what replaces the source or the guard in all iterations but the first; or NO_ID. */
    LocationId later_source;
    GuardId later_guard;
} ScheduledMove;
typedef ARRAY(ScheduledMove) ScheduledMoveArray;

typedef struct {
    const RegionStep *way_out;
    int32_t cycle; /* the first that the code beyond it owns */
    GuardId guard; /* of its jump */
    float probability;
} ScheduledExit;

typedef struct {
    ScheduledMoveArray moves;
    ARRAY(ScheduledExit) exits; /* by cycle. A loop has one, which repeats it */
    int32_t interval;           /* of a loop: the initiation interval; else 0 */
    bool is_hardware_loop;
} Schedule;

/* A loop's time is cut into passes of one interval, each ending with the delay slots of a jump. Pass p holds
 * stage s of iteration p - s, and the kernel is the first pass that holds every stage. */
typedef struct {
    int32_t shift;      /* which is added to a cycle, so that passes begin at multiples of the interval */
    int32_t first, end; /* of an iteration, shifted; the end includes what is in flight */
    int32_t jump_stage, stage_count;
    int32_t last_real; /* the stage, in a pass that ends the loop, of the last iteration that is real */
} LoopStages;

LoopStages schedule_find_stages(const Schedule *schedule);
/* The cycles that a run of the loop takes beyond one interval for each iteration. */
int32_t schedule_loop_overhead(const Schedule *schedule);
/* Of a run through a schedule that is no loop. */
float schedule_expected_cycles(const Schedule *schedule);
#endif
