/* Builds the blocks of one vector of trips. Vector instructions get no flags, and a mask stops poison. */
#include "compile/ir/vectors/widen/body.h"

#include "llvm_ir/splat.h"

#include <llvm-c/DebugInfo.h>

static IrValue *value_of(const Body *body, IrValue old)
{
    const Member *member = member_of(body->plan, old);
    return member ? &body->values[member - body->plan->members.items] : NULL;
}

static IrValue scalar_of(const Body *body, IrValue old)
{
    return value_of(body, old) ? *value_of(body, old) : old;
}

IrValue widened_value(const Body *body, IrValue old)
{
    return is_varying(body->plan, old) ? *value_of(body, old)
                                       : splat(body->ir, scalar_of(body, old), body->plan->lanes);
}

IrValue lane_numbers(const Plan *plan, LLVMTypeRef element)
{
    IrValue *numbers = ARENA_NEW(plan->arena, IrValue, plan->lanes);
    for (uint32_t lane = 0; lane < plan->lanes; lane++)
        numbers[lane] = ir_constant(element, lane);
    return LLVMConstVector(numbers, plan->lanes);
}

IrValue counter_at(const Plan *plan, const Carried *carried, IrValue trip)
{
    const Ir *ir = plan->ir;
    IrValue offset = ir_binary(ir, LLVMAdd, carried->first, ir_binary(ir, LLVMMul, trip, carried->step));
    return carried->counter.base ? ir_offset(ir, carried->counter.base, offset)
                                 : ir_resize(ir, offset, ir_width(carried->phi));
}

static IrValue count_in_lanes(const Body *body, const Carried *counter)
{
    const Ir *ir = body->ir;
    IrValue steps = splat(ir, ir_resize(ir, counter->step, ir_width(counter->phi)), body->plan->lanes),
            offsets = ir_binary(ir, LLVMMul, steps, lane_numbers(body->plan, LLVMTypeOf(counter->phi)));
    return ir_binary(ir, LLVMAdd, splat(ir, counter_at(body->plan, counter, body->trip), body->plan->lanes),
                     offsets);
}

/* The lanes that go from one block to the other; NULL for all. */
static IrValue edge_mask(const Body *body, uint32_t from, LLVMBasicBlockRef to)
{
    IrValue end = block_end(body->plan->nest, from), mask = body->masks[from];
    if (!LLVMIsConditional(end) || LLVMGetSuccessor(end, 0) == LLVMGetSuccessor(end, 1))
        return mask;
    IrValue condition = widened_value(body, LLVMGetCondition(end));
    condition = LLVMGetSuccessor(end, 0) == to ? condition : ir_not(body->ir, condition);
    return mask ? ir_select(body->ir, mask, condition, LLVMConstNull(LLVMTypeOf(mask))) : condition;
}

static IrValue block_mask(const Body *body, uint32_t block)
{
    const LoopNest *nest = body->plan->nest;
    LLVMBasicBlockRef old = nest->blocks[block].block;
    IrValue mask = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(old)); use; use = LLVMGetNextUse(use)) {
        IrValue edge = edge_mask(body, block_number(nest, LLVMGetInstructionParent(LLVMGetUser(use))), old);
        mask = mask ? ir_binary(body->ir, LLVMOr, mask, edge) : edge;
    }
    return mask;
}

/* What a varying phi gets from all the blocks that lie in the copy of `carrier`. */
static IrValue blend(const Body *body, IrValue phi, uint32_t carrier)
{
    IrValue blended = NULL;
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        uint32_t from = block_number(body->plan->nest, LLVMGetIncomingBlock(phi, edge));
        if (carrier_of(body->plan, from) != carrier)
            continue;
        IrValue value = widened_value(body, LLVMGetIncomingValue(phi, edge));
        blended = blended ? ir_select(body->ir, edge_mask(body, from, LLVMGetInstructionParent(phi)), value,
                                      blended)
                          : value;
    }
    return blended;
}

static IrValue copy_uniform(const Body *body, IrValue old)
{
    IrValue copy = LLVMInstructionClone(old);
    for (int index = 0; index < LLVMGetNumOperands(old); index++)
        LLVMSetOperand(copy, index, scalar_of(body, LLVMGetOperand(old, index)));
    LLVMInsertIntoBuilder(body->ir->builder, copy);
    return copy;
}

static IrValue widen_instruction(const Body *body, IrValue old)
{
    IrValue inputs[4];
    for (int index = 0; index < LLVMGetNumOperands(old); index++) {
        IrValue operand = LLVMGetOperand(old, index);
        /* The callee, and the flag of `abs` and its kin. */
        bool stays = LLVMIsACallInst(old) && LLVMTypeOf(operand) != LLVMTypeOf(old);
        inputs[index] = stays ? operand : widened_value(body, operand);
    }
    return rebuild_instruction(body->ir, old, inputs, LLVMVectorType(LLVMTypeOf(old), body->plan->lanes));
}

static IrValue build_value(const Body *body, const Member *member)
{
    const Plan *plan = body->plan;
    IrValue old = member->instruction;
    if (member->carried != NO_ID) {
        const Carried *carried = &plan->carried.items[member->carried];
        return carried->kind == CARRIED_COUNTER ? count_in_lanes(body, carried) : *value_of(body, old);
    }
    if (!LLVMIsAPHINode(old))
        return member->is_varying ? widen_instruction(body, old) : copy_uniform(body, old);
    if (plan->maskers[member->block] != NO_ID)
        return blend(body, old, plan->maskers[member->block]);
    return LLVMBuildPhi(body->ir->builder,
                        member->is_varying ? LLVMVectorType(LLVMTypeOf(old), plan->lanes) : LLVMTypeOf(old),
                        "");
}

static void start_block(Body *body, uint32_t block)
{
    const Plan *plan = body->plan;
    const InnerLoop *inner = inner_loop_at(plan, plan->nest->blocks[block].block);
    if (block == plan->loop->header)
        body->blocks[block] = LLVMGetInsertBlock(body->ir->builder);
    else
        body->blocks[block] = plan->maskers[block] != NO_ID ? body->blocks[plan->maskers[block]]
                                                            : ir_new_block(body->ir, "lanes");
    ir_enter(body->ir, body->blocks[block]);
    if (plan->maskers[block] != NO_ID)
        body->masks[block] = block_mask(body, block);
    if (inner)
        body->counters[inner - plan->inner_loops.items] =
            LLVMBuildPhi(body->ir->builder, body->ir->address, "");
}

static void close_phi(const Body *body, const Member *member)
{
    const Plan *plan = body->plan;
    IrValue old = member->instruction, phi = *value_of(body, old);
    IdArray carriers = {0};
    for (unsigned edge = 0; edge < LLVMCountIncoming(old); edge++) {
        uint32_t carrier = carrier_of(plan, block_number(plan->nest, LLVMGetIncomingBlock(old, edge)));
        if (ids_find(carriers, carrier) != NO_ID)
            continue;
        ARRAY_PUSH(plan->arena, carriers, carrier);
        ir_enter(body->ir, body->blocks[carrier]);
        IrValue value =
            member->is_varying ? blend(body, old, carrier) : scalar_of(body, LLVMGetIncomingValue(old, edge));
        LLVMAddIncoming(phi, &value, &body->blocks[carrier], 1);
    }
}

/* Returns the condition of the latch's branch, if its own varies. */
static IrValue close_counter(const Body *body, const InnerLoop *inner)
{
    const Ir *ir = body->ir;
    const Plan *plan = body->plan;
    IrValue counter = body->counters[inner - plan->inner_loops.items];
    IrValue values[] = {ir_constant(ir->address, 0), ir_binary_constant(ir, LLVMAdd, counter, 1)};
    LLVMBasicBlockRef blocks[] = {body->blocks[inner->loop->preheader], body->blocks[inner->loop->latch]};
    LLVMAddIncoming(counter, values, blocks, 2);
    bool stays = LLVMGetSuccessor(block_end(plan->nest, inner->loop->latch), 0) ==
                 plan->nest->blocks[inner->loop->header].block;
    return inner->has_varying_exit ? ir_compare(ir, stays ? LLVMIntNE : LLVMIntEQ, counter, inner->last)
                                   : NULL;
}

static void end_block(const Body *body, uint32_t block)
{
    const Plan *plan = body->plan;
    const LoopNest *nest = plan->nest;
    const InnerLoop *inner = inner_loop_at(plan, nest->blocks[nest->blocks[block].loop].block);
    IrValue old = block_end(nest, block);
    ir_enter(body->ir, body->blocks[block]);
    LLVMSetCurrentDebugLocation2(body->ir->builder, LLVMInstructionGetDebugLoc(old));
    IrValue condition = inner && inner->loop->latch == block ? close_counter(body, inner) : NULL;
    if (LLVMIsConditional(old) && !condition && LLVMGetSuccessor(old, 0) != LLVMGetSuccessor(old, 1) &&
        !is_varying(plan, LLVMGetCondition(old)))
        condition = scalar_of(body, LLVMGetCondition(old));
    if (condition) {
        IrValue copy = LLVMInstructionClone(old);
        LLVMSetCondition(copy, condition);
        for (unsigned index = 0; index < 2; index++)
            LLVMSetSuccessor(copy, index, body->blocks[block_number(nest, LLVMGetSuccessor(old, index))]);
        LLVMInsertIntoBuilder(body->ir->builder, copy);
        return;
    }
    /* Every way through what it masks leads to the same block. */
    do
        block = block_number(nest, LLVMGetSuccessor(block_end(nest, block), 0));
    while (plan->maskers[block] != NO_ID);
    IrValue jump = LLVMBuildBr(body->ir->builder, body->blocks[block]);
    unsigned kind = LLVMGetMDKindIDInContext(body->ir->context, "llvm.loop", sizeof "llvm.loop" - 1);
    LLVMSetMetadata(jump, kind, LLVMGetMetadata(old, kind));
}

void build_body(Body *body)
{
    const Plan *plan = body->plan;
    body->blocks = ARENA_NEW(plan->arena, LLVMBasicBlockRef, plan->nest->block_count);
    body->masks = ARENA_NEW(plan->arena, IrValue, plan->nest->block_count);
    body->counters = ARENA_NEW(plan->arena, IrValue, plan->inner_loops.count);
    ARRAY_EACH (member, plan->members) {
        IrValue old = member->instruction;
        LLVMSetCurrentDebugLocation2(body->ir->builder, LLVMInstructionGetDebugLoc(old));
        if (!body->blocks[member->block])
            start_block(body, member->block);
        if (member->access != NO_ID && plan->accesses.items[member->access].stream != NO_ID)
            build_access(body, &plan->accesses.items[member->access]);
        else if (!LLVMIsABranchInst(old) && (member->is_needed || !member->is_varying))
            *value_of(body, old) = build_value(body, member);
    }
    ARRAY_EACH (member, plan->members)
        if (LLVMIsAPHINode(member->instruction) && *value_of(body, member->instruction) &&
            member->carried == NO_ID && plan->maskers[member->block] == NO_ID)
            close_phi(body, member);
    ARRAY_EACH (block, plan->order)
        if (*block != plan->loop->latch && plan->maskers[*block] == NO_ID)
            end_block(body, *block);
    ir_enter(body->ir, body->blocks[plan->loop->latch]);
    LLVMSetCurrentDebugLocation2(body->ir->builder,
                                 LLVMInstructionGetDebugLoc(block_end(plan->nest, plan->loop->latch)));
}
