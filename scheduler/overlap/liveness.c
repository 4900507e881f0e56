/* Liveness of registers and ports in scheduled code. Every move counts as needed, and only one that surely
 * runs ends a life. */
#include "scheduler/overlap/edge.h"

void layout_add_live_beyond(const LayoutExit *exit, BitSet live)
{
    REGISTERS_EACH (id, &exit->live)
        bitset_add(live, id);
    if (exit->offset)
        bitset_union(live, exit->copied);
}

/* By the results of a trigger so many cycles earlier that land at the end of this cycle. */
static void end_lives_by_results(const Target *target, const ScheduledMove *trigger, uint32_t age,
                                 BitSet live)
{
    const Operation *operation = target_operation(target, trigger->starts->operation);
    for (uint32_t index = operation->input_count; index < operation->input_count + operation->output_count;
         index++)
        if (trigger->starts->operands[index].latency_cycles == age + 1)
            bitset_remove(live, alternative_location(target, trigger->starts, index));
}

static void step_back(const ReplayModel *model, const Layout *layout, uint32_t index, uint32_t from,
                      BitSet live)
{
    enum { RESULT_SPAN = 4 };
    const Target *target = model->function->target;
    ScheduledMoveArray moves = layout->instructions.items[index].moves;
    for (uint32_t age = 0; age <= MIN(index - from, RESULT_SPAN); age++)
        ARRAY_EACH (move, layout->instructions.items[index - age].moves)
            if (move->starts && move->guard == NO_ID)
                end_lives_by_results(target, move, age, live);
    ARRAY_EACH (move, moves)
        for (uint32_t input = 0;
             move->starts && input < target_operation(target, move->starts->operation)->input_count; input++)
            if (input != move->starts->trigger)
                bitset_add(live, alternative_location(target, move->starts, input));
    ARRAY_EACH (move, moves)
        if (move->guard == NO_ID)
            bitset_remove(live, move->destination);
    ARRAY_EACH (move, moves) {
        if (move->source != NO_ID)
            bitset_add(live, move->source);
        if (move->guard != NO_ID)
            bitset_add(live, model->tested[move->guard]);
    }
}

BitSet layout_live_locations(Arena *arena, const ReplayModel *model, const Layout *layout, uint32_t from)
{
    uint32_t location_count = model->function->target->locations.count;
    BitSet live = bitset_create(arena, location_count);
    const LayoutExit *exit = layout->exits.items + layout->exits.count;
    for (uint32_t index = layout->instructions.count;; index--) {
        for (; exit > layout->exits.items && exit[-1].end == index &&
               (index > from || exit[-1].kind == EXIT_FALL);
             exit--)
            layout_add_live_beyond(exit - 1, live);
        if (index == from)
            return live;
        for (LocationId id = 0; layout->instructions.items[index - 1].assembly && id < location_count; id++)
            bitset_add(live, id);
        step_back(model, layout, index - 1, from, live);
    }
}
