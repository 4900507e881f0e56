/* Chooses the loops to widen. In each nest, a loop is widened if that beats the best that can be done within.
 */
#include "compile/ir/vectors/widen/widen.h"

#include "compile/ir/passes.h"
#include "compile/ir/vectors/widen/plan.h"
#include "shim/vectoriser.h"

typedef struct {
    Compilation *compilation;
    const Heat *heat;
    IrValue function;
    bool is_last_round;
    Map refused; /* the headers of loops that cannot be widened */
    WidenedArray widened;
} Chooser;

/* Also a pragma leaves the loop to LLVM. */
static bool is_taken(const LoopNest *nest, const SimpleLoop *loop)
{
    IrValue end = block_end(nest, loop->latch);
    return shim_loop_has_property(end, IS_VECTORISED) || shim_loop_has_property(end, IS_WIDENED) ||
           shim_loop_has_property(end, "llvm.loop.vectorize.");
}

static bool make_plan(Plan *plan)
{
    if (is_taken(plan->nest, plan->loop) || !survey_flow(plan))
        return false;
    ARRAY_EACH (inner, plan->inner_loops)
        if (is_taken(plan->nest, inner->loop))
            return false;
    return survey_values(plan) && find_streams(plan) && choose_lanes(plan);
}

static bool is_beyond_llvm(const Plan *plan)
{
    bool is_beyond = !is_innermost(plan) || has_remainder(plan, plan->lanes);
    ARRAY_EACH (carried, plan->carried)
        is_beyond |= carried->kind == CARRIED_EXTREME || is_long_sum(plan, carried);
    ARRAY_EACH (access, plan->accesses)
        is_beyond |= access->is_masked;
    ARRAY_EACH (group, plan->groups)
        is_beyond |= group->form == GROUP_ROWS || group->used_width < group->width;
    return is_beyond;
}

/* Accesses with gaps may form groups once the short loops around them are unrolled. */
static bool should_wait(const Plan *plan)
{
    ARRAY_EACH (group, plan->groups) {
        const Access *access = &plan->accesses.items[group->accesses.items[0]];
        uint32_t header = plan->nest->blocks[access->block].loop,
                 trips = plan->nest->blocks[header].trip_count;
        bool has_gaps = group->form == GROUP_ROWS ? group->width == 1 : group->accesses.count < group->width;
        if (has_gaps && !group->unrolling && trips && trips <= VECTORISE_LEAST_TRIPS)
            return true;
    }
    return false;
}

static bool pays(const Chooser *chooser, const Plan *plan, double scalar_cost)
{
    return heat_pays(chooser->compilation, chooser->heat,
                     heat_of(chooser->heat, chooser->function)->calls * (scalar_cost - plan->cost),
                     plan->members.count);
}

/* NULL if no loop is worth it. */
static Plan *choose_plan(Chooser *chooser, const LoopNest *nest, ShimEvolution *evolution)
{
    Compilation *compilation = chooser->compilation;
    Arena *arena = compilation->scratch;
    /* By header, with the loops within: as it is, and at best. */
    double *scalar_costs = ARENA_NEW(arena, double, nest->block_count),
           *costs = ARENA_NEW(arena, double, nest->block_count);
    Plan *chosen = NULL;
    ARRAY_EACH (loop, nest->loops) {
        const ShimBlockFacts *header = &nest->blocks[loop->header];
        double *scalar_cost = &scalar_costs[loop->header], *cost = &costs[loop->header];
        double share = *cost < *scalar_cost ? WIDEN_UNIFORM_SHARE : 1;
        ARRAY_EACH (block, loop->blocks) {
            double own = nest->blocks[*block].frequency * scalar_block_cost(compilation, nest, *block);
            *scalar_cost += own;
            *cost += share * own;
        }
        Plan plan = {compilation, &compilation->ir, arena, nest, loop, evolution, .header = header->block};
        bool is_possible =
            map_get_number(&chooser->refused, (uintptr_t)header->block) == NO_ID && make_plan(&plan);
        if (!is_possible)
            map_put_number(&chooser->refused, (uintptr_t)header->block, 0);
        if (is_possible && plan.cost < *cost * WIDEN_COST_SHARE) {
            *cost = plan.cost;
            if (is_beyond_llvm(&plan) && (chooser->is_last_round || !should_wait(&plan)) &&
                pays(chooser, &plan, *scalar_cost))
                chosen = ARENA_COPY(arena, &plan, 1);
        }
        if (header->outer_loop != NO_ID) {
            scalar_costs[header->outer_loop] += *scalar_cost;
            costs[header->outer_loop] += *cost;
        }
    }
    return chosen;
}

static void note(Chooser *chooser, const Plan *plan, const SimpleLoop *loop)
{
    Arena *arena = chooser->compilation->scratch;
    ARRAY_PUSH(
        arena, chooser->widened,
        (Widened){value_place(arena, block_end(plan->nest, loop->latch)), plan->lanes, loop != plan->loop});
}

/* Returns whether an inner loop was unrolled, which ends the plan. */
static bool unroll_rows(Chooser *chooser, const Plan *plan)
{
    ShimLoopMark mark = {.name = SHIM_UNROLL_COUNT};
    ARRAY_EACH (group, plan->groups)
        if (group->unrolling > mark.count) {
            mark.header = plan->nest->blocks[plan->accesses.items[group->accesses.items[0]].block].block;
            mark.count = group->unrolling;
        }
    if (!mark.count)
        return false;
    shim_close_evolution(plan->evolution);
    shim_mark_loops(chooser->function, &mark, 1);
    run_function_passes(chooser->compilation, chooser->function,
                        "loop-unroll<O1;no-partial;no-peeling;no-upperbound>,simplifycfg");
    chooser->refused = (Map){.arena = chooser->refused.arena};
    return true;
}

static void widen(Chooser *chooser, Plan *plan)
{
    IrValue last_trip, may_run = prepare_entry(plan, &last_trip);
    shim_close_evolution(plan->evolution);
    note(chooser, plan, plan->loop);
    ARRAY_EACH (inner, plan->inner_loops)
        note(chooser, plan, inner->loop);
    copy_widened(plan, may_run, last_trip);
}

/* Inner loops come first in a nest, so the last plan that wins lies in no other. */
static bool change_one(Chooser *chooser)
{
    LoopNest nest = find_loop_nest(chooser->compilation->scratch, chooser->function);
    ShimEvolution *evolution = shim_open_evolution(chooser->function);
    Plan *plan = choose_plan(chooser, &nest, evolution);
    if (!plan) {
        shim_close_evolution(evolution);
        return false;
    }
    if (!unroll_rows(chooser, plan))
        widen(chooser, plan);
    run_function_passes(chooser->compilation, chooser->function, "loop-simplify");
    return true;
}

WidenedArray widen_loops(Compilation *compilation, const Heat *heat, IrValue function, bool is_last_round)
{
    Chooser chooser = {compilation, heat, function, is_last_round,
                       .refused = {.arena = compilation->scratch}};
    for (int count = 0;
         compilation->vectors->is_unaligned && count < WIDEN_LOOP_LIMIT && change_one(&chooser);)
        count++;
    return chooser.widened;
}
