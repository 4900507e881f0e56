/* Schedules a region. Whatever does not fit as a whole is cut in two, down to single operations, for which
 * the allocator has made sure of registers; so scheduling fails only where a route needs a register
 * to spare. */
#include "scheduler/place/emit.h"
#include "scheduler/place/list.h"
#include "scheduler/place/modulo.h"

#include <math.h>

/* Placement takes time in proportion to a piece's size, but memory dependences take its square. */
enum { PIECE_ITEM_LIMIT = 240, LOOP_ITEM_LIMIT = 200 };

/* Unless a profile says so, a loop is not trusted to run long enough to repay a deep pipeline. */
enum { GUESSED_ITERATIONS = 12 };
/* In the units of Board.effort: what the searches of a whole program may take together, and each step at
 * least. */
enum { PROGRAM_EFFORT = 450000, STEP_EFFORT = 60, MOST_STEP_EFFORT = 12000 };

/* A region's share grows with the root of the cycles at stake, since those are only estimates. */
static int64_t effort_for(const Region *region, uint32_t count)
{
    const Function *function = region->function;
    if (!function_optimises(function, OPTIMISE_SEARCH))
        return 0;
    float share =
        sqrtf(function->calls * region->frequency * (float)count) / function->compilation->work_roots;
    return (int64_t)MIN(MAX(PROGRAM_EFFORT * share, (float)(STEP_EFFORT * count)),
                        (float)(MOST_STEP_EFFORT * count));
}

static const Board *schedule_items(Arena *arena, const Region *region, const Item *items, uint32_t count)
{
    const Item *last = &items[count - 1];
    Item *closed = ARENA_NEW(arena, Item, count + 1);
    for (uint32_t index = 0; index < count; index++)
        closed[index] = items[index];
    if (last->exit <= EXIT_BRANCH)
        closed[count++] = (Item){.exit = EXIT_FALL, .live_beyond = last->live_after};
    return list_schedule(arena, graph_build(arena, region->function, closed, count, SHAPE_STRAIGHT),
                         effort_for(region, count));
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
        const Board *board = schedule_items(scratch, region, items, count);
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

/* What the loop needs from one iteration to the next if its branch is gone: its counter may be. */
static RegisterSet live_without_branch(const Function *function, const Item *items, uint32_t count)
{
    RegisterSet carried = items[count - 1].live_after;
    for (bool grew = true; grew;) {
        RegisterSet live = carried;
        for (uint32_t index = count - 1; index--;) {
            const Step *step = items[index].step;
            bool is_needed =
                step->opcode != MACHINE_COPY && step_has_effects(function->target->machine, step);
            ARRAY_EACH (output, step->outputs) {
                is_needed |= output->kind != OPERAND_REGISTER || registers_have(&live, output->id);
                if (output->kind == OPERAND_REGISTER)
                    registers_remove(&live, output->id);
            }
            STEP_EACH_USE (use, step)
                if (is_needed && use->kind == OPERAND_REGISTER)
                    registers_add(&live, use->id);
        }
        grew = registers_unite(&carried, &live);
    }
    return carried;
}

static bool can_count_in_hardware(const Function *function, uint32_t trip_count)
{
    const Target *target = function->target;
    if (!trip_count || !target_has(target, OPERATION_HWLOOP) ||
        !function_optimises(function, OPTIMISE_HARDWARE_LOOPS))
        return false;
    uint32_t bits = bits_length(MAX(trip_count, HARDWARE_LOOP_LENGTH_LIMIT));
    const Binding *operands = target->ways[OPERATION_HWLOOP].items[0].operands;
    return bits <= target->immediate_bits &&
           bits <= target->machine->ports.items[operands[0].port].width_bits &&
           bits <= target->machine->ports.items[operands[1].port].width_bits;
}

typedef struct {
    const Board *board; /* or NULL */
    Bounds bounds;
} Pipeline;

static Pipeline find_pipeline(Arena *scratch, const Region *region, bool is_counted, float plain_cycles)
{
    uint32_t count = region->items.count - 1; /* without the way on */
    uint32_t trip_count = cfg_node(region->function->cfg, region->nodes.items[0])->trip_count;
    Item *items = ARENA_COPY(scratch, region->items.items, count), *branch = &items[count - 1];
    if (is_counted) {
        branch->trip_count = trip_count;
        branch->live_beyond = live_without_branch(region->function, items, count);
    }
    const Graph *graph = graph_build(scratch, region->function, items, count, SHAPE_LOOP);
    Pipeline pipeline = {NULL, modulo_find_bounds(scratch, graph)};
    if (pipeline.bounds.by_recurrence > pipeline.bounds.by_resources) {
        const Graph *eager = graph_build(scratch, region->function, items, count, SHAPE_EAGER_LOOP);
        Bounds bounds = modulo_find_bounds(scratch, eager);
        if (MAX(bounds.by_recurrence, bounds.by_resources) < pipeline.bounds.by_recurrence) {
            graph = eager;
            pipeline.bounds = bounds;
        }
    }
    float iterations = trip_count ? (float)trip_count
                                  : MIN(1 / (1 - MIN(branch->probability, 0.999F)),
                                        region->function->compilation->profile ? 1000 : GUESSED_ITERATIONS);
    if (!why_not_pipelined(region))
        pipeline.board = modulo_schedule(scratch, graph, pipeline.bounds, iterations,
                                         iterations * plain_cycles, 2 * effort_for(region, count));
    if (is_counted && pipeline.board &&
        (pipeline_stage_count(pipeline.board) > MIN(trip_count, INT16_MAX) ||
         pipeline.board->interval > HARDWARE_LOOP_LENGTH_LIMIT))
        pipeline.board = NULL;
    return pipeline;
}

static void schedule_loop(Region *region, Arena *scratch)
{
    const Function *function = region->function;
    const char *refusal = why_not_pipelined(region);
    schedule_piece(region, region->items.items, region->items.count);
    if (region->lacks_registers || (refusal && !function->compilation->options->wants_remarks))
        return;
    Code plain = region->code;
    uint32_t trip_count = cfg_node(function->cfg, region->nodes.items[0])->trip_count;
    bool is_counted = can_count_in_hardware(function, trip_count);
    Pipeline pipeline = find_pipeline(scratch, region, is_counted, (float)plain.last_branch_end);
    if (is_counted && !pipeline.board)
        pipeline = find_pipeline(scratch, region, is_counted = false, (float)plain.last_branch_end);
    if (pipeline.board) {
        region->code = (Code){0};
        pipeline_emit(region, pipeline.board, trip_count, leave_loop);
        schedule_piece(region, &ARRAY_LAST(region->items), 1);
    }
    if (pipeline.board && !region->lacks_registers) {
        remark_on_loop(region, pipeline.bounds, pipeline.board->interval,
                       arena_format(scratch, "pipelined in %u stages%s", pipeline_stage_count(pipeline.board),
                                    is_counted ? " as a hardware loop" : ""));
        return;
    }
    region->code = plain;
    region->lacks_registers = false;
    remark_on_loop(region, pipeline.bounds, (int32_t)plain.last_branch_end,
                   refusal ? refusal : "not pipelined: no overlap found that saves cycles");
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
