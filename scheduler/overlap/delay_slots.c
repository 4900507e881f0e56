/* Chooses the edges to overlap (see edge.c), the hottest destinations first. Once instructions have been
 * copied they may not change, since the copies stand for them. Those that every edge into a region has taken
 * over are left out of the program; that is also how an edge that falls through can skip them. */
#include "scheduler/overlap/delay_slots.h"

#include "scheduler/overlap/edge.h"

#include <stdlib.h>

/* Beyond the jump and its delay slots, where only harmless moves can go. */
enum { EARLY_OVERLAP_CYCLES = 3 };

typedef struct {
    Region *from;
    LayoutExit *exit;
} Entrance;

typedef struct {
    Region *region;
    ARRAY(Entrance) entrances;
    uint32_t frozen; /* the instructions that an entrance has copied */
} Destination;

/* A replay takes all operands in the trigger's cycle. */
static bool reads_late(const Target *target, const Alternative *alternative)
{
    for (uint32_t input = 0; input < target_operation(target, alternative->operation)->input_count; input++)
        if (alternative->operands[input].start_cycle + alternative->operands[input].cycles > 1)
            return true;
    return false;
}

static uint32_t operation_cycles(const Target *target, const Alternative *alternative)
{
    const Unit *unit = &target->machine->units.items[alternative->unit];
    return unit_operation_cycles(unit_find_operation(unit, alternative->operation));
}

/* Returns whether a replay can follow the function's code. */
static bool survey_operations(const Function *function)
{
    const Target *target = function->target;
    ARRAY_EACH (region, function->regions)
        ARRAY_EACH (instruction, region->layout->instructions)
            ARRAY_EACH (move, instruction->moves) {
                if (!move->starts || move_is_control(target, move))
                    continue;
                if (reads_late(target, move->starts))
                    return false;
                region->layout->longest_operation_cycles =
                    MAX(region->layout->longest_operation_cycles, operation_cycles(target, move->starts));
            }
    return !target->machine->always_write_back_results && !target->machine->trigger_invalidates_old_results;
}

static bool can_copy(const Target *target, const ScheduledInstruction *instruction)
{
    ARRAY_EACH (move, instruction->moves) {
        const LateAddress *address = &move->constant.address;
        bool counts_from_jump = move->source == NO_ID && move->constant.kind == CONSTANT_ADDRESS &&
                                (address->is_relative || address->target.kind == OPERAND_UNDEFINED);
        if (move_is_control(target, move) || counts_from_jump)
            return false;
    }
    return true;
}

static uint32_t count_copyable(const Target *target, const Region *region)
{
    const Layout *layout = region->layout;
    uint32_t count = 0, limit = (uint32_t)target->delay_slots + 1 + EARLY_OVERLAP_CYCLES;
    /* Inline assembly may have no instructions, but its operands must still be in place there. */
    if (region->code.assemblies.count)
        limit = MIN(limit, region->code.assemblies.items[0].first);
    while (count < limit && count + 1 < layout->instructions.count &&
           can_copy(target, &layout->instructions.items[count]))
        count++;
    return count;
}

/* Whether control can come by anything but an exit that names the region. To the checker it can also run on
 * from a dead end, and would then find a port with no latch empty. */
static bool has_hidden_entrance(const Region *region, const ReplayModel *model)
{
    const Function *function = region->function;
    return region == function->regions.items || ARRAY_LAST(region[-1].items).exit == EXIT_CALL ||
           cfg_node(function->cfg, region->nodes.items[0])->is_address_taken ||
           (model->unlatched.count &&
            !cfg_node(function->cfg, ARRAY_LAST(region[-1].nodes))->successors.count);
}

static void enter(Overlapper *overlapper, const Destination *destinations, Destination *to, Entrance entrance,
                  uint32_t limit)
{
    const Destination *from = &destinations[entrance.from - entrance.from->function->regions.items];
    overlap_edge(overlapper, entrance.from, entrance.exit, to->region,
                 from == to ? MIN(limit, entrance.exit->end / 2) : limit, from->frozen);
    to->frozen = MAX(to->frozen, entrance.exit->offset);
}

static void overlap_entrances(Overlapper *overlapper, const Destination *destinations, Destination *to)
{
    const Layout *layout = to->region->layout;
    uint32_t skipped = has_hidden_entrance(to->region, overlapper->model) ? 0 : layout->first_jump_target;
    const Entrance *fall = NULL;
    ARRAY_EACH (entrance, to->entrances) {
        if (entrance->exit->kind == EXIT_FALL) {
            fall = entrance;
            continue;
        }
        enter(overlapper, destinations, to, *entrance, count_copyable(overlapper->target, to->region));
        skipped = MIN(skipped, entrance->exit->offset);
    }
    if (fall) {
        enter(overlapper, destinations, to, *fall,
              MIN(skipped, count_copyable(overlapper->target, to->region)));
        skipped = fall->exit->offset;
    }
    to->region->code.skipped = to->entrances.count ? skipped : 0;
}

static int compare_heat(const void *first, const void *second)
{
    const Region *left = (*(Destination *const *)first)->region,
                 *right = (*(Destination *const *)second)->region;
    if (left->frequency != right->frequency)
        return left->frequency > right->frequency ? -1 : 1;
    return left < right ? -1 : 1;
}

static Destination *find_destinations(Arena *arena, const Function *function)
{
    Destination *destinations = ARENA_NEW(arena, Destination, function->regions.count);
    uint32_t *headed = ids_unset(arena, function->cfg->nodes.count);
    for (uint32_t index = 0; index < function->regions.count; index++) {
        destinations[index].region = &function->regions.items[index];
        headed[function->regions.items[index].nodes.items[0]] = index;
    }
    ARRAY_EACH (region, function->regions)
        ARRAY_EACH (exit, region->layout->exits)
            if (exit->destination != NO_ID)
                ARRAY_PUSH(arena, destinations[headed[exit->destination]].entrances,
                           (Entrance){region, exit});
    return destinations;
}

void overlap_regions(Function *function)
{
    Arena *arena = arena_create();
    const ReplayModel *model = survey_operations(function) ? replay_model(arena, function) : NULL;
    if (model) {
        Overlapper overlapper = {function->target,
                                 arena,
                                 model,
                                 replay_create(arena, model),
                                 replay_create(arena, model),
                                 replay_create(arena, model)};
        Destination *destinations = find_destinations(arena, function);
        Destination **order = ARENA_NEW(arena, Destination *, function->regions.count);
        for (uint32_t index = 0; index < function->regions.count; index++)
            order[index] = &destinations[index];
        qsort(order, function->regions.count, sizeof(Destination *), compare_heat);
        for (uint32_t index = 0; index < function->regions.count; index++)
            overlap_entrances(&overlapper, destinations, order[index]);
    }
    arena_destroy(arena);
}
