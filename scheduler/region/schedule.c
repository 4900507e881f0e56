/* Schedules a region. Whatever does not fit as a whole is cut in two, down to single operations, for which
 * the allocator has made sure of registers; so scheduling fails only where a route needs a register to spare.
 */
#include "scheduler/place/emit.h"
#include "scheduler/place/list.h"
#include "scheduler/place/modulo.h"

#include <math.h>

/* Placement takes time in proportion to a piece's size, but memory dependences take its square. */
enum { PIECE_ITEM_LIMIT = 240, LOOP_ITEM_LIMIT = 200 };

/* The search goes on longer where more cycles are at stake. */
static uint32_t tries_for(const Region *region, uint32_t count)
{
    const Function *function = region->function;
    if (!function_optimises(function, OPTIMISE_SEARCH))
        return 1;
    float share = function->calls * region->frequency * (float)count / function->compilation->total_work;
    float tries = 2 + 9000 * sqrtf(share) / (float)(count + 20) / sqrtf(function->compilation->work_spread);
    return (uint32_t)MIN(tries,
                         function->calls * region->frequency < 4 && !function->wants_small_code ? 4 : 120);
}

static const Board *schedule_items(Arena *arena, const Region *region, const Item *items, uint32_t count,
                                   float *cycles)
{
    const Item *last = &items[count - 1];
    Item *closed = ARENA_NEW(arena, Item, count + 1);
    for (uint32_t index = 0; index < count; index++)
        closed[index] = items[index];
    if (last->exit <= EXIT_BRANCH)
        closed[count++] = (Item){.exit = EXIT_FALL, .live_beyond = last->live_after};
    return list_schedule(arena, graph_build(arena, region->function, closed, count, false),
                         tries_for(region, count), cycles);
}

/* The cut near the middle at which the fewest registers are live; 0 if there is none. */
static uint32_t find_cut(const Item *items, uint32_t count)
{
    uint32_t best = 0, best_cost = UINT32_MAX;
    for (uint32_t cut = 1; cut < count; cut++) {
        uint32_t cost = registers_count(&items[cut - 1].live_after) +
                        24 * (MAX(2 * cut, count) - MIN(2 * cut, count)) / count;
        if (!items[cut - 1].is_glued && cost < best_cost) {
            best = cut;
            best_cost = cost;
        }
    }
    return best;
}

static void schedule_piece(Region *region, const Item *items, uint32_t count)
{
    if (!count || region->lacks_registers)
        return;
    uint32_t cut = find_cut(items, count);
    if (!cut ||
        (count <= PIECE_ITEM_LIMIT && function_optimises(region->function, OPTIMISE_LIST_SCHEDULING))) {
        Arena *scratch = arena_create();
        float cycles;
        const Board *board = schedule_items(scratch, region, items, count, &cycles);
        if (board)
            emit_straight(region, board);
        arena_destroy(scratch);
        region->lacks_registers = !board && !cut;
        if (board || !cut)
            return;
    }
    schedule_piece(region, items, cut);
    schedule_piece(region, items + cut, count - cut);
}

static void leave_loop(Region *region)
{
    Item jump = ARRAY_LAST(region->items);
    jump.exit = EXIT_JUMP;
    schedule_piece(region, &jump, 1);
}

static Place place_of_loop(const Region *region)
{
    for (uint32_t index = region->items.count; index--;)
        if (region->items.items[index].step && region->items.items[index].step->place.line)
            return region->items.items[index].step->place;
    return region->function->source->place;
}

static void remark_on_loop(Region *region, Bounds bounds, int32_t interval, const char *outcome)
{
    if (region->function->compilation->options->wants_remarks)
        diagnostics_add(&region->diagnostics, SEVERITY_REMARK, place_of_loop(region),
                        "loop n%u in '%s': interval %d, resource bound %d (%s), recurrence bound %d; %s",
                        region->nodes.items[0], region->function->source->name, interval, bounds.by_resources,
                        bounds.resource, bounds.by_recurrence, outcome);
}

static const char *why_not_pipelined(const Region *region)
{
    const Function *function = region->function;
    if (!function_optimises(function, OPTIMISE_PIPELINING) ||
        !function_optimises(function, OPTIMISE_LIST_SCHEDULING))
        return "not pipelined: switched off";
    if (function->wants_small_code)
        return "not pipelined: the code is to be small";
    if (function->target->machine->trigger_invalidates_old_results)
        return "not pipelined: a trigger invalidates the register of its result";
    return region->items.count > LOOP_ITEM_LIMIT ? "not pipelined: too long" : NULL;
}

static void schedule_loop(Region *region, Arena *scratch)
{
    const Node *node = cfg_node(region->function->cfg, region->nodes.items[0]);
    const Item *items = region->items.items;
    uint32_t count = region->items.count - 1; /* without the way on */
    const char *refusal = why_not_pipelined(region);
    schedule_piece(region, items, count + 1);
    if (refusal && !region->function->compilation->options->wants_remarks)
        return;
    Code plain = region->code;
    int32_t length = (int32_t)region->code.last_branch_end;
    const Graph *graph = graph_build(scratch, region->function, items, count, true);
    Bounds bounds = modulo_find_bounds(scratch, graph);
    float iterations =
        node->trip_count ? (float)node->trip_count : 1 / (1 - MIN(items[count - 1].probability, 0.999F));
    const Board *board = refusal || region->lacks_registers
                             ? NULL
                             : modulo_schedule(scratch, graph, bounds, iterations, iterations * (float)length,
                                               2 * tries_for(region, count) + 6);
    if (board) {
        region->code = (Code){0};
        pipeline_emit(region, board, node->trip_count, leave_loop);
        schedule_piece(region, items + count, 1);
    }
    if (board && region->lacks_registers) {
        region->code = plain;
        region->lacks_registers = false;
        board = NULL;
    }
    remark_on_loop(region, bounds, board ? board->interval : length,
                   board ? arena_format(scratch, "pipelined in %u stages", pipeline_stage_count(board))
                         : (refusal ? refusal : "not pipelined: no overlap found that saves cycles"));
}

void region_schedule(Region *region)
{
    region->arena = arena_create();
    region->diagnostics = (Diagnostics){.arena = region->arena};
    if (region->is_loop) {
        Arena *scratch = arena_create();
        schedule_loop(region, scratch);
        arena_destroy(scratch);
        return;
    }
    const Item *first = region->items.items;
    ARRAY_EACH (item, region->items)
        if (item->step && item->step->opcode == MACHINE_ASSEMBLY) {
            schedule_piece(region, first, (uint32_t)(item - first));
            emit_assembly(region, item->step);
            first = item + 1;
        }
    schedule_piece(region, first, (uint32_t)(region->items.items + region->items.count - first));
}
