#include "guest/gpu/state.h"

#include "support/bits.h"

#include <llvm-c/Target.h>
#include <stdlib.h>

/* A value that takes more instructions than this to compute again is kept in memory. */
enum { RECOMPUTE_LIMIT = 8 };

static ValueArray find_waits(const Gpu *gpu)
{
    ValueArray waits = {0};
    EACH_BLOCK (block, gpu->function)
        EACH_INSTRUCTION (instruction, block)
            if (body_calls(instruction, WAIT_MARKER))
                ARRAY_PUSH(gpu->arena, waits, instruction);
    return waits;
}

/* Moves all up to the call into a new block. Phis in later blocks name the old one, and stay right. */
static void end_block_after(const Gpu *gpu, IrValue call)
{
    const Ir *ir = gpu->ir;
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(call);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir->context, tail, "");
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
        IrValue terminator = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            if (LLVMGetSuccessor(terminator, i) == tail)
                LLVMSetSuccessor(terminator, i, head);
    }
    ir_enter(ir, head);
    for (IrValue moved = NULL; moved != call;) {
        moved = LLVMGetFirstInstruction(tail);
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(ir->builder, moved);
    }
    LLVMBuildBr(ir->builder, tail);
}

static uint32_t allot(const Gpu *gpu, ItemState *state, IrValue variable)
{
    uint64_t size_bytes =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(gpu->ir->module), LLVMGetAllocatedType(variable));
    uint32_t offset = bits_align_up(state->item_bytes, LLVMGetAlignment(variable));
    state->item_bytes = offset + size_bytes;
    return offset;
}

/* What did not become registers, such as a private array, must outlast every wait. */
static void move_arrays_to_record(const Gpu *gpu, ItemState *state)
{
    const Ir *ir = gpu->ir;
    for (IrValue next = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(gpu->function)); next;) {
        IrValue array = next;
        next = LLVMGetNextInstruction(next);
        if (!LLVMIsAAllocaInst(array))
            continue;
        LLVMPositionBuilderBefore(ir->builder, array);
        IrValue offset = ir_i32(ir, allot(gpu, state, array));
        LLVMReplaceAllUsesWith(array, ir_offset(ir, LLVMGetParam(gpu->function, PARAMETER_ITEM), offset));
        LLVMInstructionEraseFromParent(array);
    }
}

bool gpu_can_recompute(const Gpu *gpu, IrValue value, unsigned *budget)
{
    if (!LLVMIsAInstruction(value))
        return true;
    bool is_pure = LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAICmpInst(value) ||
                   LLVMIsAGetElementPtrInst(value) || LLVMIsASelectInst(value) ||
                   (LLVMIsALoadInst(value) && gpu_reads_constant(gpu, value));
    if (!is_pure || *budget == 0)
        return false;
    --*budget;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!gpu_can_recompute(gpu, LLVMGetOperand(value, i), budget))
            return false;
    return true;
}

IrValue gpu_recompute(const Ir *ir, IrValue value)
{
    if (!LLVMIsAInstruction(value))
        return value;
    IrValue copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, gpu_recompute(ir, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(ir->builder, copy);
    return copy;
}

/* Uniform values are then in every part, and leave its loop, instead of being kept for each work-item. */
static void recompute_where_used(const Gpu *gpu)
{
    Body body = body_read(gpu->arena, gpu->function);
    ARRAY_EACH (user, body.instructions)
        for (int i = 0; i < LLVMGetNumOperands(*user); i++) {
            IrValue operand = LLVMGetOperand(*user, i);
            IrValue place =
                LLVMIsAPHINode(*user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(*user, i)) : *user;
            unsigned budget = RECOMPUTE_LIMIT;
            /* A switch may reach a phi twice, and both entries must stay the same value. */
            bool is_plain_edge = place == *user || LLVMGetNumSuccessors(place) == 1;
            if (!LLVMIsAInstruction(operand) ||
                LLVMGetInstructionParent(operand) == LLVMGetInstructionParent(place) || !is_plain_edge ||
                !gpu_can_recompute(gpu, operand, &budget))
                continue;
            LLVMPositionBuilderBefore(gpu->ir->builder, place);
            LLVMSetOperand(*user, i, gpu_recompute(gpu->ir, operand));
        }
}

static void gather_variables(const Gpu *gpu, ItemState *state)
{
    LLVMBasicBlockRef old_entry = LLVMGetEntryBasicBlock(gpu->function);
    ir_enter(gpu->ir, LLVMInsertBasicBlockInContext(gpu->ir->context, old_entry, "variables"));
    for (IrValue next = LLVMGetFirstInstruction(old_entry); next;) {
        IrValue variable = next;
        next = LLVMGetNextInstruction(next);
        if (!LLVMIsAAllocaInst(variable))
            continue;
        LLVMInstructionRemoveFromParent(variable);
        LLVMInsertIntoBuilder(gpu->ir->builder, variable);
        state->variable_count++;
    }
    LLVMBuildBr(gpu->ir->builder, old_entry);
}

static void note_accesses(ItemState *state, uint32_t block)
{
    EACH_INSTRUCTION (access, state->body.blocks.items[block]) {
        bool is_store = LLVMIsAStoreInst(access);
        if ((!is_store && !LLVMIsALoadInst(access)) || !LLVMIsAAllocaInst(LLVMGetOperand(access, is_store)))
            continue;
        uint32_t variable = body_number(&state->body, LLVMGetOperand(access, is_store));
        if (is_store)
            bitset_add(state->written[block], variable);
        else if (!bitset_has(state->written[block], variable))
            bitset_add(state->live[block], variable);
    }
}

static void find_liveness(Arena *arena, ItemState *state)
{
    const FlowGraph *graph = &state->body.graph;
    state->live = ARENA_NEW(arena, BitSet, graph->blocks.count);
    state->written = ARENA_NEW(arena, BitSet, graph->blocks.count);
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        state->live[block] = bitset_create(arena, state->variable_count);
        state->written[block] = bitset_create(arena, state->variable_count);
        note_accesses(state, block);
    }
    BitSet passing = bitset_create(arena, state->variable_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = graph->edges.count; i-- > 0;) {
            const FlowEdge *edge = &graph->edges.items[i];
            bitset_assign(passing, state->live[edge->to]);
            bitset_subtract(passing, state->written[edge->from]);
            changed |= bitset_union(state->live[edge->from], passing);
        }
    }
}

static int compare_ranks(const void *one, const void *other, void *body)
{
    IrValue calls[2] = {*(const IrValue *)one, *(const IrValue *)other};
    uint64_t keys[2];
    for (int i = 0; i < 2; i++)
        keys[i] = LLVMConstIntGetZExtValue(LLVMGetOperand(calls[i], 1)) << 32 | body_number(body, calls[i]);
    return (keys[0] > keys[1]) - (keys[0] < keys[1]);
}

static void add_resumption(const Gpu *gpu, ItemState *state, IrValue call)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    uint32_t next = body_number(&state->body, LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), 0));
    state->resumption_after[body_number(&state->body, block)] = state->resumptions.count;
    ARRAY_PUSH(gpu->arena, state->resumptions,
               (Resumption){(GpuWait)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)), next});
    BITSET_EACH (variable, state->live[next])
        if (state->offsets[variable] == NO_ID)
            state->offsets[variable] = allot(gpu, state, state->body.instructions.items[variable]);
}

ItemState gpu_find_state(Gpu *gpu)
{
    Arena *arena = gpu->arena;
    ItemState state = {0};
    ValueArray waits = find_waits(gpu);
    if (waits.count) {
        state.item_bytes = sizeof(GpuItem);
        move_arrays_to_record(gpu, &state);
        ARRAY_EACH (call, waits)
            end_block_after(gpu, *call);
        recompute_where_used(gpu);
        body_run_passes(gpu->function, "dce");
    }
    body_run_passes(gpu->function, "reg2mem");
    gather_variables(gpu, &state);
    state.body = body_read(arena, gpu->function);
    state.resumption_after = ids_unset(arena, state.body.blocks.count);
    state.offsets = ids_unset(arena, state.variable_count);
    find_liveness(arena, &state);
    ARRAY_PUSH(arena, state.resumptions, (Resumption){GPU_WAIT_NONE, 1});
    if (waits.count)
        qsort_r(waits.items, waits.count, sizeof *waits.items, compare_ranks, &state.body);
    ARRAY_EACH (call, waits)
        add_resumption(gpu, &state, *call);
    state.item_bytes = bits_align_up(state.item_bytes, 8);
    return state;
}
