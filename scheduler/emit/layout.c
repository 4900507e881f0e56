#include "scheduler/emit/layout.h"

uint32_t layout_add_instructions(Layout *layout, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++)
        ARRAY_PUSH(layout->arena, layout->instructions, (ScheduledInstruction){0});
    return layout->instructions.count - count;
}

static void add_exit(Region *region, const ScheduledExit *exit, uint32_t start)
{
    Layout *layout = region->layout;
    const RegionStep *way_out = exit->way_out;
    uint32_t end = start + (uint32_t)exit->cycle;
    bool names_node = way_out->destination.kind == OPERAND_NODE;
    LayoutExit added = {.kind = way_out->exit,
                        .destination = names_node ? way_out->destination.id : NO_ID,
                        .jump = way_out->exit == EXIT_FALL ? NO_ID
                                                           : end - region->function->target->delay_slots - 1,
                        .end = end,
                        .guard = exit->guard,
                        .probability = layout->reach * exit->probability,
                        .live = way_out->live_beyond,
                        .floor = layout->floor,
                        .history = layout->history};
    ARRAY_PUSH(layout->arena, layout->exits, added);
    if (way_out->exit == EXIT_BRANCH)
        layout->last_branch_end = end;
}

void layout_straight(Region *region, const Schedule *schedule)
{
    Layout *layout = region->layout;
    uint32_t start = layout_add_instructions(layout, (uint32_t)ARRAY_LAST(schedule->exits).cycle);
    int32_t lead = region->function->target->delay_slots + 1;
    ARRAY_EACH (each, schedule->moves) {
        ScheduledMove move = *each;
        move.constant.owner = region;
        if (move.source == NO_ID && move.constant.jump != NO_ID)
            move.constant.jump = start + (uint32_t)(schedule->exits.items[move.constant.jump].cycle - lead);
        ARRAY_PUSH(layout->arena, layout->instructions.items[start + (uint32_t)move.cycle].moves, move);
    }
    ARRAY_EACH (exit, schedule->exits)
        if (exit->way_out->exit != EXIT_FALL || exit->way_out->destination.kind == OPERAND_NODE)
            add_exit(region, exit, start);
    layout->cycles += layout->reach * schedule_expected_cycles(schedule);
    layout->reach *= ARRAY_LAST(schedule->exits).probability;
}

float layout_expected_cycles(const Layout *layout)
{
    float cycles = layout->cycles;
    ARRAY_EACH (exit, layout->exits)
        cycles -= exit->probability * (float)exit->offset;
    return cycles;
}
