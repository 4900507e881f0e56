/* Which values vary from lane to lane, which blocks are masked, and whether each instruction can be widened.
 */
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/widen/plan.h"
#include "shim/vectoriser.h"

Member *member_of(const Plan *plan, IrValue value)
{
    uint32_t id = map_get_number(&plan->member_ids, (uintptr_t)value);
    return id == NO_ID ? NULL : &plan->members.items[id];
}

bool is_varying(const Plan *plan, IrValue value)
{
    return member_of(plan, value) && member_of(plan, value)->is_varying;
}

InnerLoop *inner_loop_at(const Plan *plan, LLVMBasicBlockRef header)
{
    ARRAY_EACH (inner, plan->inner_loops)
        if (plan->nest->blocks[inner->loop->header].block == header)
            return inner;
    return NULL;
}

static uint32_t successor(const Plan *plan, uint32_t block, unsigned index)
{
    return block_number(plan->nest, LLVMGetSuccessor(block_end(plan->nest, block), index));
}

/* Adds the blocks in post-order. */
static bool visit(Plan *plan, uint32_t block, bool *is_seen)
{
    IrValue end = block_end(plan->nest, block);
    is_seen[block] = true;
    if (!LLVMIsABranchInst(end) || !shim_can_copy_block(plan->nest->blocks[block].block))
        return false;
    for (unsigned index = 0; index < LLVMGetNumSuccessors(end); index++) {
        uint32_t next = successor(plan, block, index);
        if (loop_contains(plan->nest, plan->loop, next)) {
            if (!is_seen[next] && !visit(plan, next, is_seen))
                return false;
        } else if (block == plan->loop->latch) {
            plan->exit = plan->nest->blocks[next].block;
        } else {
            return false;
        }
    }
    ARRAY_PUSH(plan->arena, plan->order, block);
    return true;
}

/* Volatile and atomic accesses, and vectors of the program's own, are left alone. */
static bool is_plain(IrValue instruction)
{
    bool stores = LLVMIsAStoreInst(instruction);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(stores ? LLVMGetOperand(instruction, 0) : instruction));
    if (kind != LLVMIntegerTypeKind && kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind &&
        kind != LLVMPointerTypeKind)
        return LLVMIsABranchInst(instruction);
    if (stores || LLVMIsALoadInst(instruction))
        return !LLVMGetVolatile(instruction) && LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
    if (LLVMIsACallInst(instruction))
        return is_elementwise(instruction);
    return !is_vector(LLVMTypeOf(LLVMGetOperand(instruction, 0))) &&
           (LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
            LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) ||
            LLVMIsAPHINode(instruction) || LLVMIsAGetElementPtrInst(instruction) ||
            LLVMIsAFreezeInst(instruction));
}

static bool list_members(Plan *plan)
{
    ARRAY_EACH (block, plan->order) {
        BLOCK_EACH(instruction, plan->nest->blocks[*block].block)
        {
            if (is_intrinsic_call(instruction, "llvm.assume"))
                continue;
            if (!is_plain(instruction) || plan->members.count == WIDEN_INSTRUCTION_LIMIT)
                return false;
            map_put_number(&plan->member_ids, (uintptr_t)instruction, plan->members.count);
            ARRAY_PUSH(plan->arena, plan->members,
                       (Member){instruction, *block, .access = NO_ID, .carried = NO_ID});
        }
    }
    return true;
}

static bool list_inner_loops(Plan *plan)
{
    ARRAY_EACH (loop, plan->nest->loops)
        if (loop != plan->loop && loop_contains(plan->nest, plan->loop, loop->header))
            ARRAY_PUSH(
                plan->arena, plan->inner_loops,
                (InnerLoop){.loop = loop,
                            .last_trip = shim_last_inner_trip(plan->evolution, plan->header,
                                                              plan->nest->blocks[loop->header].block)});
    /* Every way back is that of such a loop. */
    ARRAY_EACH (block, plan->order)
        for (unsigned index = 0; index < LLVMGetNumSuccessors(block_end(plan->nest, *block)); index++) {
            uint32_t next = successor(plan, *block, index);
            if (*block != plan->loop->latch && ids_find(plan->order, next) <= block - plan->order.items &&
                !inner_loop_at(plan, plan->nest->blocks[next].block))
                return false;
        }
    return true;
}

bool survey_flow(Plan *plan)
{
    plan->member_ids.arena = plan->arena;
    if (!visit(plan, plan->loop->header, ARENA_NEW(plan->arena, bool, plan->nest->block_count)) ||
        !plan->exit)
        return false;
    for (uint32_t low = 0, high = plan->order.count - 1; low < high; low++, high--) {
        uint32_t block = plan->order.items[low];
        plan->order.items[low] = plan->order.items[high];
        plan->order.items[high] = block;
    }
    if (!list_members(plan))
        return false;
    plan->last_trip = shim_exit_count(plan->evolution, plan->header,
                                      plan->nest->blocks[plan->loop->latch].block, &plan->most_last_trip);
    return plan->last_trip && list_inner_loops(plan);
}

static bool has_varying_branch(const Plan *plan, uint32_t block)
{
    IrValue end = block_end(plan->nest, block);
    return block != plan->loop->latch && LLVMIsConditional(end) && is_varying(plan, LLVMGetCondition(end));
}

static bool comes_only_from(const Plan *plan, uint32_t block, uint32_t masker)
{
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(plan->nest->blocks[block].block)); use;
         use = LLVMGetNextUse(use))
        if (carrier_of(plan, block_number(plan->nest, LLVMGetInstructionParent(LLVMGetUser(use)))) != masker)
            return false;
    return true;
}

/* Masks what follows the block at that position, until only one way is left. */
static bool mask_after(Plan *plan, uint32_t position)
{
    const ShimBlockFacts *blocks = plan->nest->blocks;
    uint32_t masker = plan->order.items[position];
    IdArray pending = {0};
    for (uint32_t block = masker;;) {
        for (unsigned index = 0; index < LLVMGetNumSuccessors(block_end(plan->nest, block)); index++) {
            uint32_t next = successor(plan, block, index);
            if (blocks[next].loop != blocks[masker].loop || blocks[next].loop == next)
                return false;
            if (ids_find(pending, next) == NO_ID)
                ARRAY_PUSH(plan->arena, pending, next);
        }
        if (pending.count == 1)
            return true;
        do
            block = plan->order.items[++position];
        while (ids_find(pending, block) == NO_ID);
        pending.items[ids_find(pending, block)] = ARRAY_LAST(pending);
        pending.count--;
        if (!comes_only_from(plan, block, masker))
            return false;
        plan->maskers[block] = masker;
    }
}

static bool find_masked_blocks(Plan *plan)
{
    plan->maskers = ids_unset(plan->arena, plan->nest->block_count);
    for (uint32_t position = 0; position < plan->order.count; position++) {
        uint32_t block = plan->order.items[position];
        if (plan->maskers[block] != NO_ID || !has_varying_branch(plan, block))
            continue;
        const ShimBlockFacts *header = &plan->nest->blocks[plan->nest->blocks[block].loop];
        InnerLoop *inner = inner_loop_at(plan, header->block);
        /* Its counter may start anew in each lane, as long as its trips are as many. */
        if (inner && inner->loop->latch == block && inner->last_trip && header->exit_count == 1)
            inner->has_varying_exit = true;
        else if (!mask_after(plan, position))
            return false;
    }
    return true;
}

static bool must_vary(const Plan *plan, const Member *member)
{
    IrValue instruction = member->instruction;
    bool is_phi = LLVMIsAPHINode(instruction), varies = is_phi && member->block == plan->loop->header;
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
        varies |=
            is_varying(plan, LLVMGetOperand(instruction, index)) ||
            (is_phi &&
             plan->maskers[block_number(plan->nest, LLVMGetIncomingBlock(instruction, index))] != NO_ID);
    return varies || (is_phi && plan->maskers[member->block] != NO_ID);
}

static bool find_varying(Plan *plan)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        if (!find_masked_blocks(plan))
            return false;
        ARRAY_EACH (member, plan->members)
            if (!member->is_varying && must_vary(plan, member))
                has_changed = member->is_varying = true;
    }
    return true;
}

static void need(const Plan *plan, IrValue value)
{
    Member *member = member_of(plan, value);
    if (!member || !member->is_varying || member->is_needed)
        return;
    member->is_needed = true;
    if (LLVMIsALoadInst(value) || member->carried != NO_ID)
        return;
    for (int index = 0; index < (LLVMIsAStoreInst(value) ? 1 : LLVMGetNumOperands(value)); index++)
        need(plan, LLVMGetOperand(value, index));
}

static bool is_used_after(const Plan *plan, IrValue value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (!loop_contains(plan->nest, plan->loop,
                           block_number(plan->nest, LLVMGetInstructionParent(LLVMGetUser(use)))))
            return true;
    return false;
}

static void find_needed(Plan *plan)
{
    ARRAY_EACH (carried, plan->carried)
        if (carried->kind == CARRIED_FOLD || carried->kind == CARRIED_EXTREME) {
            need(plan, carried->next);
            need(plan, carried->test);
        }
    ARRAY_EACH (member, plan->members) {
        IrValue instruction = member->instruction;
        if (LLVMIsAStoreInst(instruction))
            need(plan, instruction);
        if (plan->maskers[member->block] != NO_ID) {
            IrValue ends[] = {block_end(plan->nest, member->block),
                              block_end(plan->nest, plan->maskers[member->block])};
            for (size_t index = 0; index < COUNT_OF(ends); index++)
                need(plan, LLVMIsConditional(ends[index]) ? LLVMGetCondition(ends[index]) : NULL);
        }
        if (!is_used_after(plan, instruction))
            continue;
        ARRAY_PUSH(plan->arena, plan->results, instruction);
        if (!carried_giving(plan, instruction))
            need(plan, instruction);
    }
}

static bool can_widen(const Plan *plan, const Member *member)
{
    IrValue instruction = member->instruction;
    if (LLVMIsAStoreInst(instruction) && !member->is_varying)
        return false;
    for (int index = 0; member->is_needed && index < LLVMGetNumOperands(instruction); index++)
        if (!LLVMIsALoadInst(instruction) && !(index == 1 && LLVMIsAStoreInst(instruction)) &&
            !LLVMIsAFunction(LLVMGetOperand(instruction, index)) &&
            LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, index))) == LLVMPointerTypeKind)
            return false;
    if (member->is_needed && LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMPointerTypeKind)
        return false;
    return !is_division(instruction) || shim_can_speculate(instruction) ||
           (!member->is_varying && plan->maskers[member->block] == NO_ID);
}

bool survey_values(Plan *plan)
{
    if (!find_varying(plan) || !find_carried(plan))
        return false;
    find_needed(plan);
    ARRAY_EACH (member, plan->members)
        if (!can_widen(plan, member))
            return false;
    return true;
}
