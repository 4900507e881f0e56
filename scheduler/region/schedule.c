#include "scheduler/region/schedule.h"

#include <assert.h>

LoopStages schedule_find_stages(const Schedule *schedule)
{
    assert(schedule->interval > 0 && schedule->exits.count == 1);
    int32_t interval = schedule->interval, edge = schedule->exits.items[0].cycle;
    int32_t first = edge, last = edge, end = edge, speculated_tail = 0;
    ARRAY_EACH (move, schedule->moves) {
        int32_t tail = move->starts ? move->starts->tail_cycles : 1;
        first = MIN(first, move->cycle);
        /* What differs in the first iteration must lie before the kernel. */
        last = MAX(last, move->cycle + 1 + (move->later_source != NO_ID ? interval : 0));
        end = MAX(end, move->cycle + tail);
        speculated_tail = MAX(speculated_tail, move->cycle < edge - interval ? tail - 1 : 0);
    }
    int32_t shift = (edge - first + interval - 1) / interval * interval - edge;
    int32_t jump_stage = (edge + shift) / interval - 1;
    int32_t stage_count = (last + shift + interval - 1) / interval;
    /* `hwloop` takes the place of the jump in the pass before the kernel. */
    return (LoopStages){.shift = shift,
                        .first = first + shift,
                        .end = MAX(end, edge + speculated_tail) + shift,
                        .jump_stage = jump_stage,
                        .stage_count = MAX(stage_count, schedule->is_hardware_loop ? jump_stage + 2 : 0),
                        .last_real = schedule->is_hardware_loop ? 0 : jump_stage};
}

int32_t schedule_loop_overhead(const Schedule *schedule)
{
    LoopStages stages = schedule_find_stages(schedule);
    return stages.end - stages.first - schedule->interval;
}

float schedule_expected_cycles(const Schedule *schedule)
{
    float cycles = 0;
    ARRAY_EACH (exit, schedule->exits)
        cycles += exit->probability * (float)exit->cycle;
    return cycles;
}
