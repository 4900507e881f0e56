/* Blocks, guards, branches and calls. A subroutine is lifted anew for each call. One that is recursive, or is
 * called when the kernel has grown large, is lifted once more and returns through a stack of call numbers. */
#include "guest/maxwell/lifter.h"
#include "runtime/include/ttaruntime.h"

enum {
    COPYING_LIMIT_INSTRUCTIONS = 10000,
    CALL_COST_INSTRUCTIONS = 50,
    MAX_CALL_DEPTH = 128,
    FRAME_BYTES = 8
};

/* One lifting of a function. */
typedef struct {
    const MaxwellFunction *function;
    LLVMBasicBlockRef *blocks, after; /* `after` is where it returns to; NULL in the kernel's own */
    IrValue selector;                 /* holds the number of the control stack */
    IrValue return_switch;            /* of one that several calls share */
} Copy;

typedef struct {
    MaxwellLifter *lifter;
    ARRAY(Copy *) copies;
    Copy **shared; /* by function */
    IrValue frames;
    uint64_t instruction_count;
} Flow;

static Copy *add_copy(Flow *flow, const MaxwellFunction *function, LLVMBasicBlockRef after)
{
    const Ir *ir = flow->lifter->ir;
    Arena *arena = flow->lifter->code->arena;
    Copy *copy = ARENA_NEW(arena, Copy, 1);
    *copy = (Copy){function, ARENA_NEW(arena, LLVMBasicBlockRef, function->blocks.count), after,
                   ir_variable(ir, ir->i32, "selector"), NULL};
    ARRAY_EACH (id, function->graph.by_address)
        if (function->blocks.items[*id].passages.count)
            copy->blocks[*id] = ir_new_block(
                ir, arena_format(arena, "at.%x", (unsigned)function->graph.blocks.items[*id].start));
    flow->instruction_count += function->instruction_count + CALL_COST_INSTRUCTIONS;
    ARRAY_PUSH(arena, flow->copies, copy);
    return copy;
}

static void jump(const Ir *ir, const Copy *copy, uint32_t block, uint32_t stack)
{
    ir_store(ir, ir_i32(ir, stack), copy->selector, 4);
    LLVMBuildBr(ir->builder, copy->blocks[block]);
}

/* Word 0 of a frame is the call's number, and word 1 the caller's selector. */
static IrValue frame_word(Flow *flow, IrValue depth, unsigned word)
{
    MaxwellLifter *lifter = flow->lifter;
    if (!flow->frames)
        flow->frames = ir_variable(
            lifter->ir, LLVMArrayType2(lifter->ir->i32, MAX_CALL_DEPTH * FRAME_BYTES / 4), "frames");
    return ir_offset(lifter->ir, flow->frames,
                     BINARY_WITH(Add, BINARY_WITH(Mul, depth, FRAME_BYTES), 4 * word));
}

static Copy *shared_copy(Flow *flow, uint32_t id)
{
    MaxwellLifter *lifter = flow->lifter;
    const Ir *ir = lifter->ir;
    if (flow->shared[id])
        return flow->shared[id];
    LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder), nowhere = ir_new_block(ir, "nowhere");
    Copy *copy = flow->shared[id] =
        add_copy(flow, lifter->code->functions.items[id], ir_new_block(ir, "return"));
    ir_enter(ir, nowhere);
    gpu_trap(lifter->gpu, TTA_TRAP_GUEST_JUMP, lifter->instruction.address);
    ir_enter(ir, copy->after);
    IrValue depth = BINARY_WITH(Sub, maxwell_get(lifter, STATE_CALL_DEPTH), 1);
    maxwell_set(lifter, STATE_CALL_DEPTH, depth);
    copy->return_switch =
        LLVMBuildSwitch(ir->builder, ir_load(ir, ir->i32, frame_word(flow, depth, 0), 4), nowhere, 0);
    ir_enter(ir, here);
    return copy;
}

static void call(Flow *flow, const Copy *caller)
{
    MaxwellLifter *lifter = flow->lifter;
    const Ir *ir = lifter->ir;
    uint32_t id = map_get_number(&lifter->code->by_entry, maxwell_target(lifter->code, OPERAND(A)->value));
    const MaxwellFunction *function = lifter->code->functions.items[id];
    LLVMBasicBlockRef after = ir_new_block(ir, "called");
    if (!function->is_recursive && flow->instruction_count < COPYING_LIMIT_INSTRUCTIONS) {
        jump(ir, add_copy(flow, function, after), 0, 0);
        ir_enter(ir, after);
        return;
    }
    const Copy *callee = shared_copy(flow, id);
    IrValue depth = maxwell_get(lifter, STATE_CALL_DEPTH),
            number = WORD(LLVMGetNumSuccessors(callee->return_switch));
    maxwell_trap_unless(lifter, COMPARE_WITH(ULT, depth, MAX_CALL_DEPTH), TTA_TRAP_GUEST_MEMORY);
    ir_store(ir, number, frame_word(flow, depth, 0), 4);
    ir_store(ir, ir_load(ir, ir->i32, caller->selector, 4), frame_word(flow, depth, 1), 4);
    maxwell_set(lifter, STATE_CALL_DEPTH, BINARY_WITH(Add, depth, 1));
    jump(ir, callee, 0, 0);
    LLVMAddCase(callee->return_switch, number, after);
    ir_enter(ir, after);
    ir_store(ir, ir_load(ir, ir->i32, frame_word(flow, maxwell_get(lifter, STATE_CALL_DEPTH), 1), 4),
             caller->selector, 4);
}

/* A pixel shader leaves its colour in the first registers. */
static void end(MaxwellLifter *lifter)
{
    for (unsigned channel = 0; channel < 4; channel++)
        if (lifter->code->kernel->colour_mask >> channel & 1)
            gpu_export(lifter->gpu, channel, maxwell_real(lifter, maxwell_register(lifter, channel)));
    gpu_end(lifter->gpu);
}

static void pop(MaxwellLifter *lifter, const Copy *copy, const MaxwellBlock *block, IrValue entered)
{
    const Ir *ir = lifter->ir;
    ARRAY_EACH (passage, block->passages) {
        bool is_last = passage == &ARRAY_LAST(block->passages);
        LLVMBasicBlockRef others =
            is_last ? NULL : maxwell_branch_if(lifter, COMPARE_WITH(EQ, entered, passage->entered));
        if (passage->pop_target != NO_ID)
            jump(ir, copy, passage->pop_target, passage->popped);
        else if (lifter->instruction.flavour == MAXWELL_ENTRY_RETURN && copy->after)
            LLVMBuildBr(ir->builder, copy->after);
        else
            end(lifter);
        if (others)
            ir_enter(ir, others);
    }
}

/* The cases are the entries of the table where that is known, for they are dense. Else they are the targets.
 */
static void branch_through_table(MaxwellLifter *lifter, const Copy *copy, uint32_t id)
{
    const Ir *ir = lifter->ir;
    const FlowGraph *graph = &copy->function->graph;
    bool has_table = copy->function->blocks.items[id].table_load;
    IrValue key = has_table ? BINARY_WITH(LShr, maxwell_get(lifter, STATE_TABLE_OFFSET), 2)
                            : BINARY_WITH(Add, SOURCE(A), maxwell_table_base(&lifter->instruction));
    LLVMBasicBlockRef nowhere = ir_new_block(ir, "nowhere");
    IrValue choice = LLVMBuildSwitch(ir->builder, key, nowhere, 0);
    bool *added = ARENA_NEW(graph->arena, bool, graph->blocks.count);
    ARRAY_EACH (successor, graph->blocks.items[id].successors) {
        const FlowEdge *edge = &graph->edges.items[*successor];
        uint32_t target = graph->blocks.items[edge->to].start;
        if (edge->kind != FLOW_CASE || added[edge->to])
            continue;
        added[edge->to] = !has_table;
        LLVMAddCase(choice, WORD(has_table ? edge->value : target), copy->blocks[edge->to]);
        if (!has_table && target % MAXWELL_BUNDLE_BYTES == MAXWELL_WORD_BYTES)
            LLVMAddCase(choice, WORD(target - MAXWELL_WORD_BYTES), copy->blocks[edge->to]);
    }
    ir_enter(ir, nowhere);
    gpu_trap(lifter->gpu, TTA_TRAP_GUEST_JUMP, lifter->instruction.address);
}

static IrValue guard(MaxwellLifter *lifter)
{
    IrValue holds = maxwell_predicate(lifter, &lifter->instruction.guard);
    return OPERAND(CONDITION)->kind
               ? BINARY(And, holds, maxwell_test_flags(lifter, OPERAND(CONDITION)->value))
               : holds;
}

/* Returns the selector as it was on entry. */
static IrValue apply_pushes(MaxwellLifter *lifter, const Copy *copy, const MaxwellBlock *block)
{
    IrValue entered = ir_load(lifter->ir, lifter->ir->i32, copy->selector, 4), pushed = NULL;
    ARRAY_EACH (passage, block->passages)
        pushed = pushed ? SELECT(COMPARE_WITH(EQ, entered, passage->entered), WORD(passage->pushed), pushed)
                        : WORD(passage->pushed);
    ir_store(lifter->ir, pushed, copy->selector, 4);
    return entered;
}

static void end_block(MaxwellLifter *lifter, const Copy *copy, uint32_t id)
{
    const FlowGraph *graph = &copy->function->graph;
    const MaxwellBlock *block = &copy->function->blocks.items[id];
    MaxwellOpcode opcode = lifter->instruction.opcode;
    IrValue entered = apply_pushes(lifter, copy, block);
    if (maxwell_transfers(opcode)) {
        LLVMBasicBlockRef otherwise =
            maxwell_is_conditional(&lifter->instruction) ? maxwell_branch_if(lifter, guard(lifter)) : NULL;
        if (opcode == MAXWELL_BRA)
            LLVMBuildBr(lifter->ir->builder,
                        copy->blocks[flow_find(graph, maxwell_target(lifter->code, OPERAND(A)->value))]);
        else if (opcode == MAXWELL_BRX)
            branch_through_table(lifter, copy, id);
        else if (opcode == MAXWELL_POP)
            pop(lifter, copy, block, entered);
        else if (opcode == MAXWELL_KIL)
            gpu_end(lifter->gpu);
        else
            gpu_trap(lifter->gpu, TTA_TRAP_GUEST_INSTRUCTION, lifter->instruction.address);
        if (!otherwise)
            return;
        ir_enter(lifter->ir, otherwise);
    }
    LLVMBuildBr(lifter->ir->builder, copy->blocks[flow_find(graph, graph->blocks.items[id].end)]);
}

/* Whether the second instruction runs exactly when the first, a guarded one, does. */
static bool shares_guard(const MaxwellInstruction *first, const MaxwellInstruction *second)
{
    return first->guard.number == second->guard.number && first->guard.invert == second->guard.invert &&
           !first->operands[ROLE_P].kind && first->opcode != MAXWELL_R2P &&
           !maxwell_transfers(second->opcode);
}

static void lift_block(Flow *flow, const Copy *copy, uint32_t id)
{
    MaxwellLifter *lifter = flow->lifter;
    LLVMBasicBlockRef skipped = NULL;
    ir_enter(lifter->ir, copy->blocks[id]);
    MAXWELL_EACH(address, &copy->function->graph.blocks.items[id])
    {
        MaxwellInstruction next = maxwell_fetch(lifter->code, address);
        if (skipped && !shares_guard(&lifter->instruction, &next)) {
            maxwell_rejoin(lifter, skipped);
            skipped = NULL;
        }
        lifter->instruction = next;
        if (address == copy->function->blocks.items[id].table_load)
            maxwell_set(lifter, STATE_TABLE_OFFSET, maxwell_register(lifter, OPERAND(A)->number));
        if (next.opcode == MAXWELL_CAL)
            call(flow, copy);
        if (next.opcode >= MAXWELL_NOP)
            continue;
        if (!skipped && maxwell_is_conditional(&next))
            skipped = maxwell_branch_if(lifter, guard(lifter));
        maxwell_lift_instruction(lifter);
    }
    if (skipped)
        maxwell_rejoin(lifter, skipped);
    end_block(lifter, copy, id);
}

void maxwell_lift_flow(MaxwellLifter *lifter)
{
    const MaxwellCode *code = lifter->code;
    Flow flow = {.lifter = lifter, .shared = ARENA_NEW(code->arena, Copy *, code->functions.count)};
    jump(lifter->ir, add_copy(&flow, code->functions.items[0], NULL), 0, 0);
    for (uint32_t i = 0; i < flow.copies.count; i++) {
        const Copy *copy = flow.copies.items[i];
        ARRAY_EACH (id, copy->function->graph.by_address)
            if (copy->blocks[*id])
                lift_block(&flow, copy, *id);
    }
}
