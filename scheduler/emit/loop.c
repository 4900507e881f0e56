/* The code of a pipelined loop (see LoopStages). Each jump that runs before the kernel may also find that the
 * loop is over, and falls into an epilogue of its own that finishes the real iterations; those begun on
 * speculation are dropped. So any number of iterations from one on works. */
#include "scheduler/emit/layout.h"

typedef struct {
    Region *region;
    const Schedule *schedule;
    LoopStages stages;
    int32_t kernel;     /* the pass */
    int32_t *starts;    /* by pass: the instruction of its cycle 0, which the first pass may lack */
    int32_t sure_jumps; /* the first iterations, which are known to have a successor */
    uint32_t trip_count;
} LoopLayout;

/* `pass` holds the jump of the move's iteration. */
static Constant settle_constant(const LoopLayout *loop, Constant constant, int32_t pass)
{
    int32_t interval = loop->schedule->interval;
    if (constant.kind == CONSTANT_KERNEL_RUNS || constant.kind == CONSTANT_KERNEL_LENGTH) {
        int64_t number =
            constant.kind == CONSTANT_KERNEL_RUNS ? (int64_t)loop->trip_count - loop->kernel : interval;
        return (Constant){.kind = CONSTANT_NUMBER, .number = number, .jump = NO_ID};
    }
    constant.owner = loop->region;
    if (constant.jump == NO_ID)
        return constant;
    constant.jump =
        (uint32_t)(loop->starts[pass] + interval - loop->region->function->target->delay_slots - 1);
    if (constant.address.target.kind == OPERAND_NODE)
        constant.address.target = operand_number(loop->starts[MIN(pass + 1, loop->kernel)]);
    return constant;
}

static void add_move(const LoopLayout *loop, ScheduledMove move, int32_t iteration, int32_t instruction)
{
    Layout *layout = loop->region->layout;
    int32_t pass = MIN(iteration + loop->stages.jump_stage, loop->kernel);
    bool needs_jump = loop->schedule->is_hardware_loop
                          ? pass + 1 == loop->kernel
                          : pass == loop->kernel || iteration >= loop->sure_jumps;
    if (move.way_out && !needs_jump)
        return;
    if (iteration && move.later_source != NO_ID)
        move.source = move.later_source;
    if (iteration && move.later_guard != NO_ID)
        move.guard = move.later_guard;
    if (move.source == NO_ID)
        move.constant = settle_constant(loop, move.constant, pass);
    ARRAY_PUSH(layout->arena, layout->instructions.items[instruction].moves, move);
}

static void add_pass(const LoopLayout *loop, int32_t pass)
{
    int32_t interval = loop->schedule->interval;
    ARRAY_EACH (move, loop->schedule->moves) {
        int32_t cycle = move->cycle + loop->stages.shift;
        if (cycle / interval <= pass)
            add_move(loop, *move, pass - cycle / interval, loop->starts[pass] + cycle % interval);
    }
}

static void add_epilogue(const LoopLayout *loop, int32_t pass)
{
    int32_t interval = loop->schedule->interval;
    for (int32_t iteration = 0; iteration <= pass - loop->stages.last_real; iteration++)
        ARRAY_EACH (move, loop->schedule->moves) {
            int32_t offset = (iteration - pass) * interval + move->cycle + loop->stages.shift;
            if (offset >= interval)
                add_move(loop, *move, iteration, loop->starts[pass] + offset);
        }
}

static bool may_end_after(const LoopLayout *loop, int32_t pass)
{
    return pass == loop->kernel || pass - loop->stages.jump_stage >= loop->sure_jumps;
}

void layout_loop(Region *region, const Schedule *schedule, uint32_t trip_count, void (*leave)(Region *))
{
    Layout *layout = region->layout;
    LoopStages stages = schedule_find_stages(schedule);
    LoopLayout loop = {.region = region,
                       .schedule = schedule,
                       .stages = stages,
                       .kernel = stages.stage_count - 1,
                       .starts = ARENA_NEW(layout->arena, int32_t, (size_t)stages.stage_count),
                       .sure_jumps = trip_count ? (int32_t)MIN(trip_count - 1, INT16_MAX) : 0,
                       .trip_count = trip_count};
    /* The early ways out count for nothing. */
    layout->reach = 0;
    for (int32_t pass = 0; pass <= loop.kernel; pass++) {
        int32_t skipped = pass || !loop.kernel ? 0 : stages.first;
        uint32_t start = layout_add_instructions(layout, (uint32_t)(schedule->interval - skipped));
        loop.starts[pass] = (int32_t)start - skipped;
        if (pass == loop.kernel || (pass && may_end_after(&loop, pass - 1)))
            layout->first_jump_target = MIN(layout->first_jump_target, start);
        if (!may_end_after(&loop, pass))
            continue;
        layout->history = start;
        layout->floor = layout_add_instructions(
            layout, (uint32_t)(stages.end - (stages.last_real + 1) * schedule->interval));
        if (pass < loop.kernel)
            leave(region);
    }
    for (int32_t pass = 0; pass <= loop.kernel; pass++) {
        add_pass(&loop, pass);
        if (may_end_after(&loop, pass))
            add_epilogue(&loop, pass);
    }
    layout->reach = 1 - schedule->exits.items[0].probability;
    layout->cycles = (float)schedule->interval + layout->reach * (float)schedule_loop_overhead(schedule);
}
