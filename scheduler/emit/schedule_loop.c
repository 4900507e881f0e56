/* Schedules a loop of one node: plainly, pipelined with a branch, or pipelined under `hwloop`. */
#include "scheduler/emit/pieces.h"
#include "scheduler/place/pipelining.h"
#include "scheduler/tuning.h"

static void leave_loop(Region *region)
{
    RegionStep jump = ARRAY_LAST(region->items);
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
    if (function_makes_remarks(region->function))
        diagnostics_add(&region->diagnostics, SEVERITY_REMARK, place_of_loop(region),
                        "loop n%u in '%s': interval %d, resource bound %d (%s), recurrence bound %d; %s%s%s",
                        region->nodes.items[0], region->function->source->name, interval, bounds.by_resources,
                        bounds.resource, bounds.by_recurrence, outcome,
                        bounds.recurrence ? "; recurrence: " : "",
                        bounds.recurrence ? bounds.recurrence : "");
}

/* Such a loop makes one trip or never ends. The validator proves a kernel by its exits, and would find none.
 */
static bool has_fixed_condition(const Region *region)
{
    const Step *branch = region->items.items[region->items.count - 2].step;
    if (branch->guard.kind != OPERAND_REGISTER)
        return false;
    for (uint32_t index = 0; index < region->items.count - 2; index++)
        ARRAY_EACH (output, region->items.items[index].step->outputs)
            if (output->kind == OPERAND_REGISTER && output->id == branch->guard.id)
                return false;
    return true;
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
    if (has_fixed_condition(region))
        return "not pipelined: its condition never changes";
    return region->items.count > LOOP_STEP_LIMIT ? "not pipelined: too long" : NULL;
}

/* What the loop needs from one iteration to the next if its branch is gone: its counter may be. */
static RegisterSet live_without_branch(const Function *function, const RegionStep *items, uint32_t count)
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

typedef struct {
    const Schedule *schedule; /* or NULL */
    Bounds bounds;
    uint32_t sure_trips; /* that the loop makes, or 0 */
    Operand counter;     /* the register with the count of a hardware loop, if that is not constant */
} Pipeline;

/* Merged selects make the loop shorter unless they lengthen its recurrence. */
static const Graph *choose_graph(Arena *scratch, const Region *region, const RegionStep *items,
                                 uint32_t count, Bounds *bounds)
{
    const Graph *graph = graph_build(scratch, region->function, items, count, SHAPE_LOOP);
    *bounds = modulo_find_bounds(scratch, graph);
    if (bounds->by_recurrence <= bounds->by_resources)
        return graph;
    const Graph *eager = graph_build(scratch, region->function, items, count, SHAPE_EAGER_LOOP);
    Bounds eager_bounds = modulo_find_bounds(scratch, eager);
    if (MAX(eager_bounds.by_recurrence, eager_bounds.by_resources) >= bounds->by_recurrence)
        return graph;
    *bounds = eager_bounds;
    return eager;
}

/* Makes the branch one that `hwloop` replaces. Returns false if it cannot be. */
static bool count_in_hardware(Arena *scratch, const Region *region, RegionStep *items, uint32_t count,
                              Pipeline *pipeline)
{
    const Function *function = region->function;
    RegionStep *branch = &items[count - 1];
    if (!pipeline->sure_trips) {
        pipeline->sure_trips = cfg_self_loop_facts(function->cfg, region->nodes.items[0]).least_trips;
        RegisterId counter =
            pipeline->sure_trips
                ? graph_find_counter(graph_build(scratch, function, items, count, SHAPE_LOOP))
                : NO_ID;
        if (counter == NO_ID)
            return false;
        pipeline->counter = branch->counter = operand_register(counter);
    }
    branch->trip_count = pipeline->sure_trips;
    branch->live_beyond = live_without_branch(function, items, count);
    return target_fits_hardware_loop(function->target, pipeline->sure_trips) &&
           (branch->counter.kind == OPERAND_UNDEFINED ||
            !registers_have(&branch->live_beyond, branch->counter.id));
}

static Pipeline find_pipeline(Arena *scratch, const Region *region, bool is_counted, float plain_cycles)
{
    uint32_t count = region->items.count - 1; /* without the way on */
    LoopFacts facts = cfg_self_loop_facts(region->function->cfg, region->nodes.items[0]);
    RegionStep *items = ARENA_COPY(region->layout_arena, region->items.items, count),
               *branch = &items[count - 1];
    Pipeline pipeline = {.sure_trips = facts.trip_count};
    branch->has_independent_trips = facts.has_independent_trips;
    if (is_counted && !count_in_hardware(scratch, region, items, count, &pipeline))
        return pipeline;
    const Graph *graph = choose_graph(scratch, region, items, count, &pipeline.bounds);
    float most_iterations =
        region->function->backend->profile ? MOST_PROFILED_ITERATIONS : GUESSED_ITERATIONS;
    float iterations =
        facts.trip_count ? (float)facts.trip_count : 1 / MAX(1 - branch->probability, 1 / most_iterations);
    if (!why_not_pipelined(region))
        pipeline.schedule =
            modulo_schedule(scratch, graph, pipeline.bounds, iterations, iterations * plain_cycles,
                            LOOP_EFFORT_FACTOR * effort_for(region, count));
    if (is_counted && pipeline.schedule &&
        ((uint32_t)schedule_find_stages(pipeline.schedule).stage_count >
             MIN(pipeline.sure_trips, INT16_MAX) ||
         pipeline.schedule->interval > HARDWARE_LOOP_LENGTH_LIMIT))
        pipeline.schedule = NULL;
    return pipeline;
}

/* The prologue begins so many iterations that the kernel need not. */
static void shorten_count(Region *region, Operand counter, int32_t iterations)
{
    Arena *arena = region->layout_arena;
    Step step = step_binary(arena, region->function->target->word.subtract, counter, counter,
                            operand_number(iterations));
    RegionStep item = {.step = ARENA_COPY(arena, &step, 1),
                       .live_after = region->items.items[region->items.count - 2].live_beyond};
    schedule_piece(region, &item, 1);
}

static void lay_out_pipeline(Region *region, const Pipeline *pipeline)
{
    *region->layout = layout_empty(region->layout_arena);
    if (pipeline->counter.kind != OPERAND_UNDEFINED)
        shorten_count(region, pipeline->counter, schedule_find_stages(pipeline->schedule).stage_count - 1);
    layout_loop(region, pipeline->schedule, pipeline->sure_trips, leave_loop);
    schedule_piece(region, &ARRAY_LAST(region->items), 1);
}

void schedule_loop(Region *region, Arena *scratch)
{
    const Function *function = region->function;
    const char *refusal = why_not_pipelined(region);
    schedule_piece(region, region->items.items, region->items.count);
    if (region->lacks_registers || (refusal && !function_makes_remarks(function)))
        return;
    Layout plain = *region->layout;
    Pipeline pipeline = {0};
    if (function_optimises(function, OPTIMISE_HARDWARE_LOOPS) &&
        target_has(function->target, OPERATION_HWLOOP))
        pipeline = find_pipeline(scratch, region, true, (float)plain.last_branch_end);
    if (!pipeline.schedule)
        pipeline = find_pipeline(scratch, region, false, (float)plain.last_branch_end);
    if (pipeline.schedule)
        lay_out_pipeline(region, &pipeline);
    if (pipeline.schedule && !region->lacks_registers) {
        remark_on_loop(region, pipeline.bounds, pipeline.schedule->interval,
                       arena_format(scratch, "pipelined in %d stages%s",
                                    schedule_find_stages(pipeline.schedule).stage_count,
                                    pipeline.schedule->is_hardware_loop ? " as a hardware loop" : ""));
        return;
    }
    *region->layout = plain;
    region->lacks_registers = false;
    remark_on_loop(region, pipeline.bounds, (int32_t)plain.last_branch_end,
                   refusal ? refusal : "not pipelined: no overlap found that saves cycles");
}
