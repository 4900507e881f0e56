/* What a widened loop would cost, and how many lanes it is best given. The unit is that of costs.c. */
#include "compile/costs.h"
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/widen/plan.h"
#include "support/bits.h"

#include <math.h>

typedef struct {
    Plan *plan;
    Lowering *lowering;
    uint32_t lanes;
} Estimate;

/* Of the lanes in which the lowering will compute it. */
static uint32_t width_of(const Estimate *estimate, IrValue value)
{
    Lowering *lowering = estimate->lowering;
    if (LLVMIsACmpInst(value)) {
        uint32_t bits = 8;
        for (unsigned side = 0; side < 2; side++)
            if (is_varying(estimate->plan, LLVMGetOperand(value, side)))
                bits = MAX(bits, width_of(estimate, LLVMGetOperand(value, side)));
        return bits;
    }
    return MIN(holding_bits(lowering, value), MAX(element_bits(lowering, value), 8));
}

static double registers(const Estimate *estimate, uint32_t bits)
{
    return registers_for(&estimate->lowering->builder, estimate->lanes, bits);
}

static LLVMTypeRef type_at(const Estimate *estimate, IrValue value, uint32_t bits)
{
    return LLVMVectorType(is_integer(LLVMTypeOf(value)) ? ir_integer_type(estimate->plan->ir, bits)
                                                        : LLVMTypeOf(value),
                          estimate->lanes);
}

static double ask(const Estimate *estimate, ShimVectorQuery query)
{
    return vector_cost(estimate->plan->compilation, &query);
}

static IrValue only_user(IrValue value)
{
    return has_one_use(value) ? LLVMGetUser(LLVMGetFirstUse(value)) : NULL;
}

static bool is_summed(const Plan *plan, IrValue term)
{
    IrValue user = only_user(term);
    while (user && opcode_of(user) == LLVMAdd && !carried_giving(plan, user))
        user = only_user(user);
    return user && carried_giving(plan, user) && is_summed_in_loop(plan, carried_giving(plan, user));
}

static double instruction_cost(const Estimate *estimate, IrValue instruction)
{
    const Plan *plan = estimate->plan;
    LLVMOpcode opcode = opcode_of(instruction);
    IrValue first = LLVMGetOperand(instruction, 0), typed = LLVMIsACmpInst(instruction) ? first : instruction;
    uint32_t bits = width_of(estimate, instruction),
             source_bits = lane_facts(estimate->lowering, instruction).source_bits;
    bool is_product = opcode == LLVMMul || opcode == LLVMFMul;
    if (opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMTrunc)
        return width_of(estimate, first) > bits
                   ? registers(estimate, width_of(estimate, first)) * VECTOR_OPERATION_COST
                   : 0;
    /* These become part of `dot`, `sad` or `mac`. */
    if (is_summed(plan, instruction) && source_bits < 32 &&
        element_bits(estimate->lowering, instruction) == 32)
        return opcode == LLVMAdd ? 0 : registers(estimate, source_bits) * VECTOR_OPERATION_COST;
    if (opcode == LLVMAdd && (is_summed(plan, first) || is_summed(plan, LLVMGetOperand(instruction, 1)) ||
                              opcode_of(first) == LLVMMul))
        return 0;
    ShimVectorQuery query = {.opcode = opcode == LLVMPHI ? LLVMSelect : opcode,
                             .intrinsic = intrinsic_of(instruction),
                             .type = type_at(estimate, typed, bits),
                             .source = LLVMIsACastInst(instruction)
                                           ? type_at(estimate, first, element_bits(estimate->lowering, first))
                                           : NULL};
    double cost = 0;
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++) {
        IrValue operand = LLVMGetOperand(instruction, index);
        const Member *member = member_of(plan, operand);
        if (index == 1) {
            query.has_uniform_operand = !is_varying(plan, operand);
            query.has_constant_operand = LLVMIsConstant(operand);
        }
        if (member && !member->is_varying)
            cost += VECTOR_OPERATION_COST;
        else if (member && !query.source && (is_product ? 2 : 1) * width_of(estimate, operand) < bits)
            cost += registers(estimate, is_product ? bits / 2 : bits) * VECTOR_OPERATION_COST;
    }
    return cost + ask(estimate, query);
}

static double group_cost(const Estimate *estimate, const Group *group, const Access *access)
{
    ShimVectorQuery query = {.opcode = access->stores ? LLVMStore : LLVMLoad,
                             .type = LLVMVectorType(access->type, estimate->lanes * group->width),
                             .origin = access->model,
                             .alignment_bytes = access->alignment_bytes,
                             .stride = group->width > 1 ? group->width : 0,
                             .used_count = group->accesses.count};
    if (group->form == GROUP_UNIFORM)
        return 1;
    if (group->unrolling) {
        Group whole = {GROUP_ROWS, group->unrolling, .accesses.count = group->unrolling};
        return group_cost(estimate, &whole, access) / group->unrolling;
    }
    if (group->form == GROUP_ROWS && group->width == 1)
        return estimate->lanes *
               (1 + ask(estimate, (ShimVectorQuery){access->stores ? SHIM_VECTOR_EXTRACT : SHIM_VECTOR_INSERT,
                                                    query.opcode, .type = query.type}));
    double cost = ask(estimate, query);
    if (group->form == GROUP_REVERSED)
        cost += ask(estimate, (ShimVectorQuery){SHIM_VECTOR_SHUFFLE, query.opcode, .type = query.type});
    if (access->stores && access->is_masked)
        cost = 2 * cost + ask(estimate, (ShimVectorQuery){.opcode = LLVMSelect, .type = query.type});
    return cost;
}

/* A guess at what will happen later. */
static bool is_unrolled(const ShimBlockFacts *header, uint32_t lanes)
{
    return header->trip_count && header->trip_count <= WIDEN_UNROLLED_TRIPS * lanes;
}

static double member_cost(const Estimate *estimate, const Member *member)
{
    const Plan *plan = estimate->plan;
    IrValue instruction = member->instruction;
    const Access *access = member->access == NO_ID ? NULL : &plan->accesses.items[member->access];
    if (access && access->group != NO_ID) {
        const Group *group = &plan->groups.items[access->group];
        return group->accesses.items[0] == member->access ? group_cost(estimate, group, access) : 0;
    }
    if (!member->is_varying)
        return WIDEN_UNIFORM_SHARE * target_instruction_work(&plan->compilation->target, instruction);
    if (!member->is_needed ||
        (LLVMIsAPHINode(instruction) && member->carried == NO_ID &&
         (LLVMCountIncoming(instruction) == 1 || plan->nest->blocks[member->block].loop == member->block)))
        return 0;
    if (member->carried == NO_ID)
        return instruction_cost(estimate, instruction);
    const Carried *carried = &plan->carried.items[member->carried];
    if (is_long_sum(plan, carried))
        return WIDEN_LONG_SUM_COST;
    /* Once the loop is unrolled, its sums are merged. */
    double sums = is_unrolled(&plan->nest->blocks[member->block], estimate->lanes)
                      ? estimate->lanes / expected_trips(plan)
                      : 1;
    return (carried->kind == CARRIED_FOLD ? is_summed_in_loop(plan, carried) * sums
                                          : 1 + registers(estimate, 32)) *
           VECTOR_OPERATION_COST;
}

static double edge_cost(const Compilation *compilation, const ShimBlockFacts *header, uint32_t lanes)
{
    return is_unrolled(header, lanes) ? 0 : target_work_in(&compilation->target, LOOP_EDGE_CYCLES);
}

/* What a trip costs at the least, because a sum of floats waits for itself. */
static double waiting_cost(const Compilation *compilation, LLVMBasicBlockRef header)
{
    uint32_t most = 0;
    BLOCK_EACH(phi, header)
    {
        uint32_t cycles = 0;
        for (IrValue sum = LLVMIsAPHINode(phi) ? only_user(phi) : NULL; sum && opcode_of(sum) == LLVMFAdd;
             sum = only_user(sum))
            cycles += target_instruction_cycles(&compilation->target, sum);
        most = MAX(most, cycles);
    }
    return target_work_in(&compilation->target, most);
}

static double block_cost(const Compilation *compilation, const LoopNest *nest, uint32_t block, double work)
{
    const ShimBlockFacts *facts = &nest->blocks[block];
    return facts->loop != block ? work
                                : fmax(work, waiting_cost(compilation, facts->block)) +
                                      edge_cost(compilation, facts, 1) / fmax(facts->expected_trips, 1);
}

double scalar_block_cost(const Compilation *compilation, const LoopNest *nest, uint32_t block)
{
    double work = 0;
    BLOCK_EACH(instruction, nest->blocks[block].block)
    work += target_instruction_work(&compilation->target, instruction);
    return block_cost(compilation, nest, block, work);
}

static double vector_trip_cost(const Estimate *estimate)
{
    const Plan *plan = estimate->plan;
    const ShimBlockFacts *blocks = plan->nest->blocks;
    double cost = 0, *works = ARENA_NEW(plan->arena, double, plan->nest->block_count);
    ARRAY_EACH (member, plan->members)
        works[carrier_of(plan, member->block)] += member_cost(estimate, member);
    ARRAY_EACH (block, plan->order)
        cost += *block == plan->loop->header
                    ? works[*block] + !is_unrolled(&blocks[*block], estimate->lanes)
                    : block_cost(plan->compilation, plan->nest, *block, works[*block]) *
                          blocks[*block].frequency / blocks[plan->loop->header].frequency;
    return cost;
}

/* Of the values that go round an inner loop, and those that it shuffles. */
static double held_registers(const Estimate *estimate)
{
    const Plan *plan = estimate->plan;
    double most = 0;
    ARRAY_EACH (inner, plan->inner_loops) {
        double count = 0;
        ARRAY_EACH (member, plan->members)
            if (member->block == inner->loop->header && member->is_needed &&
                LLVMIsAPHINode(member->instruction))
                count += registers(estimate, element_bits(estimate->lowering, member->instruction));
        ARRAY_EACH (group, plan->groups) {
            const Access *access = &plan->accesses.items[group->accesses.items[0]];
            if (access->block == inner->loop->header && MAX(group->width, group->unrolling) > 1)
                count += MAX(group->width, group->unrolling) *
                         registers(estimate, 8 * (uint32_t)access->size_bytes);
        }
        most = fmax(most, count);
    }
    return most;
}

static void try_lanes(Estimate estimate, bool is_least)
{
    Plan *plan = estimate.plan;
    const ShimBlockFacts *header = &plan->nest->blocks[plan->loop->header];
    uint32_t lanes = estimate.lanes;
    if (lanes < 2 || lanes > WIDEN_LANE_LIMIT || lanes - 1 > plan->most_last_trip ||
        !allows_lanes(plan, lanes) ||
        (!is_least &&
         held_registers(&estimate) > WIDEN_HELD_SHARE * describe_vectors(plan->compilation).register_count))
        return;
    ARRAY_EACH (group, plan->groups)
        if (MAX(group->width, group->unrolling) * lanes > WIDEN_GROUP_LIMIT)
            return;
    double trips = expected_trips(plan),
           vectors = header->trip_count ? ceil(trips / lanes) : trips / lanes + 0.5,
           trip_cost = vector_trip_cost(&estimate),
           entry_cost = vectors * trip_cost + edge_cost(plan->compilation, header, lanes) +
                        WIDEN_TEST_COST * plan->tests.count,
           cost = entry_cost * header->frequency / trips;
    if (plan->lanes && cost >= plan->cost * (1 - WIDEN_LANE_GAIN))
        return;
    plan->lanes = lanes;
    plan->cost = cost;
    plan->trip_cost = trip_cost;
}

bool choose_lanes(Plan *plan)
{
    Lowering lowering = start_lowering(plan->compilation);
    uint32_t least = 0, count = trip_count_of(plan), words = lanes_in_register(&lowering.builder, 32);
    ARRAY_EACH (access, plan->accesses)
        if (is_varying(plan, access->instruction))
            least = MAX(least, lanes_in_register(&lowering.builder, 8 * (uint32_t)access->size_bytes));
    if (!least)
        return false;
    try_lanes((Estimate){plan, &lowering, count && count < least ? count : least}, true);
    /* More registers share what is uniform, and hide the wait for a sum. But an unknown count may be small.
     */
    bool shares = !is_innermost(plan);
    ARRAY_EACH (carried, plan->carried)
        shares |= is_long_sum(plan, carried);
    if (shares)
        for (uint32_t lanes = 2 * least; lanes <= (count ? WIDEN_REGISTER_LIMIT * least : 2 * words);
             lanes += least)
            try_lanes((Estimate){plan, &lowering, lanes}, false);
    return plan->lanes;
}
