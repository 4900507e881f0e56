/* Builds the widened loop beside the old one: the way in, the last vector, and what the code after it sees.
 *
 * The last vector is a trip of the loop, whose start is held back, if trips may be repeated and the body is
 * large enough to hide that. Else it is a second copy of the body.
 *
 * Alias analysis is told which streams the tests part. That is true within one entry into the loop. */
#include "compile/ir/scopes.h"
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/widen/body.h"
#include "llvm_ir/splat.h"
#include "support/bits.h"

#include <llvm-c/DebugInfo.h>

/* For each carried value and then each result; a slot is NULL if it is not used. */
typedef struct {
    IrValue *values, *trips; /* one more than the trip of lane 0 when a lane took its extreme, or 0 */
} State;

typedef struct {
    Plan *plan;
    const Ir *ir;
    ValueArray *made;
    ARRAY(ShimLoopMark) marks;
} Copier;

static uint32_t slot_count(const Plan *plan)
{
    return plan->carried.count + plan->results.count;
}

static State new_state(const Plan *plan)
{
    IrValue *slots = ARENA_NEW(plan->arena, IrValue, (size_t)2 * slot_count(plan));
    return (State){slots, slots + slot_count(plan)};
}

static IrValue in_all_lanes(const Plan *plan, IrValue scalar)
{
    return splat(plan->ir, scalar, plan->lanes);
}

static IrValue zeros(const Plan *plan, LLVMTypeRef element)
{
    return LLVMConstNull(LLVMVectorType(element, plan->lanes));
}

static bool starts_at_zero(const Carried *fold)
{
    return fold->family == VECTOR_ADD || fold->family == VECTOR_XOR;
}

static LLVMTypeRef trip_type(const Plan *plan, const Carried *extreme)
{
    Lowering lowering = start_lowering(plan->compilation);
    return plan->most_last_trip < UINT16_MAX && comparison_bits(&lowering, extreme->test) <= 16
               ? plan->ir->i16
               : plan->ir->i32;
}

static State first_state(const Plan *plan)
{
    State state = new_state(plan);
    for (uint32_t id = 0; id < plan->carried.count; id++) {
        const Carried *carried = &plan->carried.items[id];
        if (carried->kind != CARRIED_FOLD && carried->kind != CARRIED_EXTREME)
            continue;
        state.values[id] = is_summed_in_loop(plan, carried) ? carried->start
                           : starts_at_zero(carried)        ? zeros(plan, LLVMTypeOf(carried->phi))
                                                            : in_all_lanes(plan, carried->start);
        state.trips[id] = carried->kind == CARRIED_EXTREME ? zeros(plan, trip_type(plan, carried)) : NULL;
    }
    return state;
}

static void advance(const Body *body, uint32_t id, State from, State to)
{
    const Ir *ir = body->ir;
    const Plan *plan = body->plan;
    const Carried *carried = &plan->carried.items[id];
    IrValue next = widened_value(body, carried->next);
    next = body->active ? ir_select(ir, body->active, next, widened_value(body, carried->phi)) : next;
    to.values[id] = is_summed_in_loop(plan, carried)
                        ? ir_binary(ir, LLVMAdd, from.values[id], build_reduction(ir, VECTOR_ADD, next))
                        : next;
    if (!from.trips[id])
        return;
    IrValue test = widened_value(body, carried->test),
            now = in_all_lanes(plan, ir_reinterpret(ir, ir_binary_constant(ir, LLVMAdd, body->trip, 1),
                                                    element_type(from.trips[id]), false));
    next = carried->takes_if ? ir_select(ir, test, now, from.trips[id])
                             : ir_select(ir, test, from.trips[id], now);
    to.trips[id] = body->active ? ir_select(ir, body->active, next, from.trips[id]) : next;
}

static State run_body(Copier *copier, IrValue trip, IrValue active, State from)
{
    Plan *plan = copier->plan;
    Body body = {plan,
                 plan->ir,
                 trip,
                 active,
                 ARENA_NEW(plan->arena, IrValue, plan->members.count),
                 .made = copier->made};
    for (uint32_t id = 0; id < plan->carried.count; id++) {
        const Carried *carried = &plan->carried.items[id];
        body.values[member_of(plan, carried->phi) - plan->members.items] =
            is_summed_in_loop(plan, carried) ? zeros(plan, LLVMTypeOf(carried->phi)) : from.values[id];
    }
    build_body(&body);
    State to = new_state(plan);
    for (uint32_t id = 0; id < plan->carried.count; id++)
        if (from.values[id])
            advance(&body, id, from, to);
    for (uint32_t index = 0; index < plan->results.count; index++) {
        IrValue result = plan->results.items[index];
        const Member *member = member_of(plan, result);
        if (!carried_giving(plan, result))
            to.values[plan->carried.count + index] = body.values[member - plan->members.items];
    }
    ARRAY_EACH (inner, plan->inner_loops)
        ARRAY_PUSH(plan->arena, copier->marks,
                   (ShimLoopMark){body.blocks[inner->loop->header], IS_VECTORISED, 1});
    return to;
}

static State open_phis(const Plan *plan, State from, LLVMBasicBlockRef block)
{
    State phis = new_state(plan);
    for (uint32_t slot = 0; slot < 2 * slot_count(plan); slot++)
        if (from.values[slot]) {
            phis.values[slot] = LLVMBuildPhi(plan->ir->builder, LLVMTypeOf(from.values[slot]), "");
            LLVMAddIncoming(phis.values[slot], &from.values[slot], &block, 1);
        }
    return phis;
}

static void close_phis(const Plan *plan, State phis, State from, LLVMBasicBlockRef block)
{
    for (uint32_t slot = 0; slot < 2 * slot_count(plan); slot++)
        if (phis.values[slot])
            LLVMAddIncoming(phis.values[slot], &from.values[slot], &block, 1);
}

static IrValue round_down(const Plan *plan, IrValue count)
{
    return ir_binary(plan->ir, LLVMSub, count, ir_binary_constant(plan->ir, LLVMURem, count, plan->lanes));
}

/* Vectors start at 0 and on to `last_start`, but not after `limit`, if there is one. */
static State run_loop(Copier *copier, IrValue last_start, IrValue limit)
{
    const Ir *ir = copier->ir;
    const Plan *plan = copier->plan;
    State first = first_state(plan);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder), header = ir_new_block(ir, "widened"),
                      after = ir_new_block(ir, "widened.end");
    LLVMBuildBr(ir->builder, header);
    ir_enter(ir, header);
    IrValue start = LLVMBuildPhi(ir->builder, ir->address, "");
    State phis = open_phis(plan, first, before),
          next = run_body(copier, limit ? ir_intrinsic(ir, "llvm.umin", IR_VALUES(start, limit)) : start,
                          NULL, phis);
    LLVMBasicBlockRef blocks[] = {before, LLVMGetInsertBlock(ir->builder)};
    IrValue starts[] = {ir_constant(ir->address, 0), ir_binary_constant(ir, LLVMAdd, start, plan->lanes)};
    LLVMAddIncoming(start, starts, blocks, 2);
    close_phis(plan, phis, next, blocks[1]);
    IrValue branch =
        LLVMBuildCondBr(ir->builder, ir_compare(ir, LLVMIntEQ, start, last_start), after, header);
    if (!trip_count_of(plan))
        ir_set_odds(ir, branch, plan->lanes, (uint32_t)MAX(expected_trips(plan) - plan->lanes, plan->lanes));
    ARRAY_PUSH(plan->arena, copier->marks, (ShimLoopMark){header, IS_VECTORISED, 1});
    ir_enter(ir, after);
    return next;
}

static State run_all(Copier *copier, IrValue last_trip)
{
    const Ir *ir = copier->ir;
    const Plan *plan = copier->plan;
    IrValue final_start = ir_binary_constant(ir, LLVMSub, last_trip, plan->lanes - 1);
    if (!has_remainder(plan, plan->lanes))
        return run_loop(copier, final_start, NULL);
    if (plan->can_repeat && plan->trip_cost >= WIDEN_HELD_BACK_COST)
        return run_loop(copier, round_down(plan, last_trip), final_start);
    IrValue last_start = round_down(plan, final_start);
    State whole = run_loop(copier, last_start, NULL);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder), tail = ir_new_block(ir, "widened.last"),
                      after = ir_new_block(ir, "widened.all");
    IrValue left = ir_binary(ir, LLVMSub, final_start, last_start), active = NULL;
    LLVMBuildCondBr(ir->builder, ir_compare_constant(ir, LLVMIntEQ, left, 0), after, tail);
    ir_enter(ir, tail);
    if (!plan->can_repeat) {
        IrValue repeated =
            ir_resize(ir, ir_binary(ir, LLVMSub, ir_constant(ir->address, plan->lanes), left), 8);
        active = ir_compare(ir, LLVMIntUGE, lane_numbers(plan, ir->i8), in_all_lanes(plan, repeated));
    }
    State last = run_body(copier, final_start, active, whole);
    tail = LLVMGetInsertBlock(ir->builder);
    LLVMBuildBr(ir->builder, after);
    ir_enter(ir, after);
    State merged = open_phis(plan, whole, before);
    close_phis(plan, merged, last, tail);
    return merged;
}

/* Of floats, which no operation reduces: a value that compares equal to it. */
static IrValue reduce_extreme(const Plan *plan, const Carried *extreme, IrValue values)
{
    const Ir *ir = plan->ir;
    if (is_integer(element_type(values)))
        return build_reduction(ir, extreme->family, values);
    IrValue *indices = ARENA_NEW(plan->arena, IrValue, plan->lanes);
    for (uint32_t distance = 1U << (bits_length(plan->lanes - 1) - 1); distance; distance /= 2) {
        for (uint32_t lane = 0; lane < plan->lanes; lane++)
            indices[lane] = ir_i32(ir, (lane + distance) % plan->lanes);
        IrValue other = LLVMBuildShuffleVector(ir->builder, values, LLVMGetPoison(LLVMTypeOf(values)),
                                               LLVMConstVector(indices, plan->lanes), "");
        values =
            ir_select(ir,
                      LLVMBuildFCmp(ir->builder, extreme->family == VECTOR_MAXF ? LLVMRealOGT : LLVMRealOLT,
                                    other, values, ""),
                      other, values);
    }
    return LLVMBuildExtractElement(ir->builder, values, ir_i32(ir, 0), "");
}

/* The extreme, or with `place` that. */
static IrValue finish_extreme(const Plan *plan, const Carried *extreme, const Carried *place, State state)
{
    const Ir *ir = plan->ir;
    uint32_t id = (uint32_t)(extreme - plan->carried.items);
    IrValue values = state.values[id], best = reduce_extreme(plan, extreme, values), trips = state.trips[id],
            none = LLVMConstNull(LLVMTypeOf(trips));
    bool is_float = !is_integer(LLVMTypeOf(best));
    if (!place && !is_float)
        return best;
    IrValue ties = is_float ? LLVMBuildFCmp(ir->builder, LLVMRealUEQ, values, in_all_lanes(plan, best), "")
                            : ir_compare(ir, LLVMIntEQ, values, in_all_lanes(plan, best));
    trips = ir_select(ir, ir_compare(ir, LLVMIntEQ, trips, none), none,
                      ir_binary(ir, LLVMAdd, trips, lane_numbers(plan, element_type(trips))));
    trips = ir_select(ir, ties, trips, extreme->takes_equal ? none : LLVMConstAllOnes(LLVMTypeOf(trips)));
    IrValue trip = build_reduction(ir, extreme->takes_equal ? VECTOR_MAXU : VECTOR_MINU, trips), taken;
    if (place) {
        taken = counter_at(
            plan, place,
            ir_binary_constant(ir, LLVMSub, ir_resize(ir, trip, plan->compilation->abi.word_bits), 1));
    } else {
        IrValue zero = zeros(plan, ir_integer_type(ir, type_width_bits(ir, LLVMTypeOf(best)))),
                bits = ir_bitcast(ir, values, LLVMTypeOf(zero));
        bits = ir_select(ir, ir_compare(ir, LLVMIntEQ, trips, in_all_lanes(plan, trip)), bits, zero);
        taken = ir_bitcast(ir, build_reduction(ir, VECTOR_IOR, bits), LLVMTypeOf(best));
    }
    return ir_select(ir, ir_compare_constant(ir, LLVMIntEQ, trip, 0), place ? place->start : extreme->start,
                     taken);
}

static IrValue finish_result(const Plan *plan, uint32_t index, State state, IrValue last_trip)
{
    const Ir *ir = plan->ir;
    const Carried *carried = carried_giving(plan, plan->results.items[index]);
    IrValue value =
        state.values[carried ? (uint32_t)(carried - plan->carried.items) : plan->carried.count + index];
    if (!carried)
        return is_vector(LLVMTypeOf(value))
                   ? LLVMBuildExtractElement(ir->builder, value, ir_i32(ir, plan->lanes - 1), "")
                   : value;
    switch (carried->kind) {
    case CARRIED_COUNTER:
        return counter_at(plan, carried, ir_binary_constant(ir, LLVMAdd, last_trip, 1));
    case CARRIED_EXTREME:
        return finish_extreme(plan, carried, NULL, state);
    case CARRIED_PLACE:
        return finish_extreme(plan, extreme_of(plan, carried), carried, state);
    default:
        if (is_summed_in_loop(plan, carried))
            return value;
        value = build_reduction(ir, carried->family, value);
        return starts_at_zero(carried)
                   ? ir_binary(ir, carried->family == VECTOR_ADD ? LLVMAdd : LLVMXor, value, carried->start)
                   : value;
    }
}

/* So that only phis of the exit use what the loop computes. The latch is the exit's only predecessor. */
static void close_loop(const Plan *plan)
{
    LLVMBasicBlockRef latch = plan->nest->blocks[plan->loop->latch].block;
    ARRAY_EACH (result, plan->results) {
        LLVMPositionBuilderBefore(plan->ir->builder, LLVMGetFirstInstruction(plan->exit));
        IrValue phi = LLVMBuildPhi(plan->ir->builder, LLVMTypeOf(*result), "");
        ValueArray users = {0};
        for (LLVMUseRef use = LLVMGetFirstUse(*result); use; use = LLVMGetNextUse(use)) {
            LLVMBasicBlockRef block = LLVMGetInstructionParent(LLVMGetUser(use));
            if (!loop_contains(plan->nest, plan->loop, block_number(plan->nest, block)) &&
                !(block == plan->exit && LLVMIsAPHINode(LLVMGetUser(use))))
                ARRAY_PUSH(plan->arena, users, LLVMGetUser(use));
        }
        ARRAY_EACH (user, users)
            for (int index = 0; index < LLVMGetNumOperands(*user); index++)
                if (LLVMGetOperand(*user, index) == *result)
                    LLVMSetOperand(*user, index, phi);
        LLVMAddIncoming(phi, result, &latch, 1);
    }
}

static void leave(const Plan *plan, State state, IrValue last_trip)
{
    LLVMBasicBlockRef block = LLVMGetInsertBlock(plan->ir->builder);
    BLOCK_EACH(phi, plan->exit)
    if (LLVMIsAPHINode(phi)) {
        IrValue value = LLVMGetIncomingValue(phi, 0);
        for (uint32_t index = 0; index < plan->results.count; index++)
            if (plan->results.items[index] == LLVMGetIncomingValue(phi, 0))
                value = finish_result(plan, index, state, last_trip);
        LLVMAddIncoming(phi, &value, &block, 1);
    }
    LLVMBuildBr(plan->ir->builder, plan->exit);
}

/* If one array is given for two pointers, the test fails although LLVM's would pass. */
static bool may_work_in_place(const Plan *plan)
{
    ARRAY_EACH (pair, plan->tests) {
        const Stream *a = &plan->streams.items[pair->first], *b = &plan->streams.items[pair->second];
        if (is_innermost(plan) && a->step == b->step && a->stores != b->stores &&
            a->sweep.outer.base != b->sweep.outer.base)
            return true;
    }
    return false;
}

static void enter(Copier *copier, IrValue may_run)
{
    const Ir *ir = copier->ir;
    const Plan *plan = copier->plan;
    bool is_left_to_llvm = may_work_in_place(plan);
    IrValue end = block_end(plan->nest, plan->loop->preheader);
    ir_before(ir, end);
    LLVMBasicBlockRef first = ir_new_block(ir, "widened.start");
    ir_set_odds(ir, LLVMBuildCondBr(ir->builder, may_run, first, plan->header),
                is_left_to_llvm ? WIDEN_IN_PLACE_ODDS : WIDEN_ODDS, 1);
    LLVMInstructionEraseFromParent(end);
    ARRAY_PUSH(plan->arena, copier->marks,
               (ShimLoopMark){plan->header, is_left_to_llvm ? IS_WIDENED : IS_VECTORISED, 1});
    ARRAY_EACH (inner, plan->inner_loops)
        ARRAY_PUSH(plan->arena, copier->marks,
                   (ShimLoopMark){plan->nest->blocks[inner->loop->header].block, IS_WIDENED, 1});
    ir_enter(ir, first);
}

void copy_widened(Plan *plan, IrValue may_run, IrValue last_trip)
{
    Copier copier = {plan, plan->ir, .made = ARENA_NEW(plan->arena, ValueArray, plan->streams.count)};
    close_loop(plan);
    enter(&copier, may_run);
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(plan->ir->builder);
    leave(plan, run_all(&copier, last_trip), last_trip);
    ARRAY_EACH (pair, plan->tests)
        declare_apart_after(plan->compilation, entry, copier.made[pair->first], copier.made[pair->second]);
    shim_mark_loops(LLVMGetBasicBlockParent(plan->header), copier.marks.items, copier.marks.count);
}
