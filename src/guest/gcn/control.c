/* Blocks, branches and calls. A routine is lifted once for each call, so that its stack offsets and return
 * address are constants. Recursive calls, and all once the code has grown large, share a copy, which returns
 * through a switch. */
#include "guest/gcn/skips.h"
#include "runtime/include/ttaruntime.h"

#include <string.h>

enum { COPIED_BYTES_LIMIT = 100000 };

typedef struct {
    uint64_t address; /* with the number of the calling copy as its high word */
    LLVMBasicBlockRef block;
} ReturnSite;

typedef struct Copy {
    uint32_t number, routine;
    struct Copy *caller;
    unsigned link; /* the register that got the return address */
    LLVMBasicBlockRef *blocks, leave;
    ARRAY(ReturnSite) sites;
    bool must_check; /* it may jump to something other than its return address */
} Copy;

typedef struct {
    Lifter *lifter;
    ARRAY(Copy *) copies;
    Copy **newest; /* by routine */
    uint64_t copied_bytes;
    IrValue target; /* a variable: where a return goes */
} Control;

static Copy *add_copy(Control *control, uint32_t routine, Copy *caller, unsigned link)
{
    Lifter *lifter = control->lifter;
    const FlowGraph *graph = &lifter->routines->graphs.items[routine];
    Copy *copy = control->newest[routine] = ARENA_NEW(lifter->arena, Copy, 1);
    *copy = (Copy){.number = control->copies.count,
                   .routine = routine,
                   .caller = caller,
                   .link = link,
                   .blocks = ARENA_NEW(lifter->arena, LLVMBasicBlockRef, graph->blocks.count)};
    ARRAY_EACH (id, graph->by_address) {
        copy->blocks[*id] = ir_new_block(lifter->ir, "");
        control->copied_bytes += graph->blocks.items[*id].end - graph->blocks.items[*id].start;
    }
    copy->leave = ir_new_block(lifter->ir, "return");
    ARRAY_PUSH(lifter->arena, control->copies, copy);
    return copy;
}

static LLVMBasicBlockRef enter_routine(Control *control, Copy *caller, uint32_t routine, ReturnSite site)
{
    unsigned link = control->lifter->instruction->destination.code;
    Copy *callee = caller;
    while (callee && callee->routine != routine)
        callee = callee->caller;
    if (!callee && control->copied_bytes > COPIED_BYTES_LIMIT)
        callee = control->newest[routine];
    if (!callee)
        callee = add_copy(control, routine, caller, link);
    callee->must_check |= callee->link != link;
    ARRAY_PUSH(control->lifter->arena, callee->sites, site);
    return callee->blocks[0];
}

/* A block that stops the program with the address of the instruction that could not go on. */
static LLVMBasicBlockRef lost_block(const Lifter *lifter, uint64_t address)
{
    const Ir *ir = lifter->ir;
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ir->builder), lost = ir_new_block(ir, "lost");
    ir_enter(ir, lost);
    gpu_trap(lifter->gpu, TTA_TRAP_GUEST_JUMP, address);
    ir_enter(ir, current);
    return lost;
}

static void lift_call(Control *control, Copy *copy, const FlowBlock *block, LLVMBasicBlockRef next)
{
    Lifter *lifter = control->lifter;
    const Ir *ir = lifter->ir;
    const GcnRoutines *routines = lifter->routines;
    const GcnInstruction *call = lifter->instruction;
    ReturnSite site = {(uint64_t)copy->number << 32 | gcn_next_address(call), next};
    IrValue target = gcn_read_word(lifter, call->sources[0], 0);
    gcn_write(lifter, call->destination, ir_i64(ir, site.address));
    uint32_t known = gcn_known_callee(routines, block->start, call);
    if (known != NO_ID) {
        LLVMBuildBr(ir->builder, enter_routine(control, copy, known, site));
        return;
    }
    IrValue choice =
        LLVMBuildSwitch(ir->builder, target, lost_block(lifter, call->address), routines->graphs.count);
    for (uint32_t routine = 1; routine < routines->graphs.count; routine++)
        LLVMAddCase(choice, ir_i32(ir, routines->graphs.items[routine].blocks.items[0].start),
                    enter_routine(control, copy, routine, site));
}

/* On each edge of a test of EXEC, the lane's bit is known. */
static void lift_branch(Lifter *lifter, const Copy *copy, uint32_t taken, uint32_t not_taken)
{
    const Ir *ir = lifter->ir;
    const char *condition = lifter->instruction->opcode->formula;
    bool if_set = gcn_branches_if_set(lifter->instruction);
    uint32_t ways[2] = {if_set ? not_taken : taken, if_set ? taken : not_taken};
    if (condition[0] != 'e' || lifter->is_whole_wave) {
        IrValue is_set = condition[0] == 's'
                             ? gcn_read_variable(lifter, &lifter->scc, ir->i1)
                             : gcn_any_bit(lifter, condition[0] == 'v' ? GCN_VCC : GCN_EXEC, false);
        LLVMBuildCondBr(ir->builder, is_set, copy->blocks[ways[1]], copy->blocks[ways[0]]);
        return;
    }
    LLVMBasicBlockRef edges[2] = {ir_new_block(ir, ""), ir_new_block(ir, "")};
    LLVMBuildCondBr(ir->builder, gcn_read_bit(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'l'}), edges[1],
                    edges[0]);
    for (unsigned is_live = 0; is_live < 2; is_live++) {
        ir_enter(ir, edges[is_live]);
        gcn_write_variable(lifter, &lifter->bits[GCN_EXEC / 2], ir_constant(ir->i1, is_live));
        if (!is_live)
            gcn_lift_skip(lifter, copy->routine, ways[1], ways[0]);
        LLVMBuildBr(ir->builder, copy->blocks[ways[is_live]]);
    }
}

static void end_block(Control *control, Copy *copy, const FlowGraph *graph, const FlowBlock *block)
{
    Lifter *lifter = control->lifter;
    const GcnInstruction *last = lifter->instruction;
    uint32_t next[2] = {0};
    for (uint32_t i = 0; i < block->successors.count; i++)
        next[i] = graph->edges.items[block->successors.items[i]].to;
    if (block->exit == FLOW_UNKNOWN || block->exit == FLOW_TRAPS) {
        gpu_trap(lifter->gpu, block->exit == FLOW_TRAPS ? TTA_TRAP_GUEST_INSTRUCTION : TTA_TRAP_GUEST_JUMP,
                 last->address);
    } else if (last->opcode->kind == GCN_END) {
        gpu_end(lifter->gpu);
    } else if (block->exit == FLOW_RETURNS) {
        copy->must_check |= last->sources[0].code != copy->link;
        gcn_write_variable(lifter, &control->target, gcn_read(lifter, last->sources[0]));
        LLVMBuildBr(lifter->ir->builder, copy->leave);
    } else if (last->opcode->kind == GCN_CALL) {
        lift_call(control, copy, block, copy->blocks[next[0]]);
    } else if (block->successors.count > 1) {
        lift_branch(lifter, copy, next[0], next[1]);
    } else {
        LLVMBuildBr(lifter->ir->builder, copy->blocks[next[0]]);
    }
}

static void lift_instruction(Lifter *lifter)
{
    static void (*const families[GCN_ENCODING_COUNT])(Lifter *) = {
        [GCN_SOP2] = gcn_lift_scalar, [GCN_SOPK] = gcn_lift_scalar,   [GCN_SOP1] = gcn_lift_scalar,
        [GCN_SOPC] = gcn_lift_scalar, [GCN_SOPP] = gcn_lift_scalar,   [GCN_SMRD] = gcn_lift_scalar_load,
        [GCN_VOP2] = gcn_lift_vector, [GCN_VOP1] = gcn_lift_vector,   [GCN_VOPC] = gcn_lift_vector,
        [GCN_VOP3] = gcn_lift_vector, [GCN_VINTRP] = gcn_lift_vector, [GCN_EXP] = gcn_lift_vector,
        [GCN_DS] = gcn_lift_shared,   [GCN_MUBUF] = gcn_lift_buffer,  [GCN_MTBUF] = gcn_lift_buffer,
        [GCN_FLAT] = gcn_lift_flat};
    const GcnInstruction *instruction = lifter->instruction;
    GcnKind kind = instruction->opcode->kind;
    lifter->single.address = instruction->address;
    if (kind == GCN_NOTHING || kind == GCN_BRANCH || kind == GCN_END || kind == GCN_TRAP ||
        kind == GCN_CALL || kind == GCN_SET_PC)
        return;
    if (instruction->encoding <= GCN_SMRD)
        gcn_close_run(lifter);
    families[instruction->encoding](lifter);
}

static void lift_copy(Control *control, Copy *copy)
{
    Lifter *lifter = control->lifter;
    const FlowGraph *graph = &lifter->routines->graphs.items[copy->routine];
    ARRAY_EACH (id, graph->by_address) {
        const FlowBlock *block = &graph->blocks.items[*id];
        GcnInstruction instruction;
        lifter->instruction = &instruction;
        ir_enter(lifter->ir, copy->blocks[*id]);
        memset(lifter->holds_quotient, 0, sizeof lifter->holds_quotient);
        for (uint64_t address = block->start; address < block->end;
             address = gcn_next_address(&instruction)) {
            instruction = gcn_fetch(lifter->routines->program, address);
            lift_instruction(lifter);
        }
        gcn_close_run(lifter);
        end_block(control, copy, graph, block);
        lifter->instruction = NULL;
    }
}

static void lift_return(Control *control, const Copy *copy)
{
    Lifter *lifter = control->lifter;
    const Ir *ir = lifter->ir;
    ir_enter(ir, copy->leave);
    if (copy->sites.count == 1 && !copy->must_check) {
        LLVMBuildBr(ir->builder, copy->sites.items[0].block);
        return;
    }
    LLVMBasicBlockRef lost =
        lost_block(lifter, lifter->routines->graphs.items[copy->routine].blocks.items[0].start);
    IrValue choice = LLVMBuildSwitch(ir->builder, gcn_read_variable(lifter, &control->target, ir->i64), lost,
                                     copy->sites.count);
    ARRAY_EACH (site, copy->sites)
        LLVMAddCase(choice, ir_i64(ir, site->address), site->block);
}

void gcn_lift_routines(Lifter *lifter)
{
    Control control = {.lifter = lifter,
                       .newest = ARENA_NEW(lifter->arena, Copy *, lifter->routines->graphs.count)};
    LLVMBuildBr(lifter->ir->builder, add_copy(&control, 0, NULL, GCN_IMMEDIATE)->blocks[0]);
    for (uint32_t i = 0; i < control.copies.count; i++)
        lift_copy(&control, control.copies.items[i]);
    ARRAY_EACH (copy, control.copies)
        lift_return(&control, *copy);
}
