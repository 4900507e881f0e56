/* Vector instructions act only in live lanes, and clear the other lanes' bits of the masks that they write.
 * For a single lane a run is a branch on EXEC. For a whole wave it is a loop, in which one lane does the
 * whole run before the next begins, so a run ends wherever a lane could tell the difference. */
#include "guest/gcn/lifter.h"

static const GcnOperand exec_pair = {.code = GCN_EXEC, .type = 'l'};

void gcn_open_run(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    Run *run = &lifter->run;
    if (run->is_open)
        return;
    *run = (Run){.is_open = true};
    if (lifter->is_whole_wave) {
        gcn_write_variable(lifter, &lifter->lane_counter, ir_i32(ir, 0));
        gcn_write_variable(lifter, &lifter->lane_bit, ir_i64(ir, 1));
        run->before = LLVMGetInsertBlock(ir->builder);
        run->head = ir_new_block(ir, "lane");
        ir_enter(ir, run->head);
        lifter->lane = gcn_read_variable(lifter, &lifter->lane_counter, ir->i32);
        run->lane_bit = gcn_read_variable(lifter, &lifter->lane_bit, ir->i64);
    }
    LLVMBasicBlockRef body = ir_new_block(ir, "live");
    run->skip = ir_new_block(ir, "idle");
    LLVMBuildCondBr(ir->builder, gcn_read_bit(lifter, exec_pair), body, run->skip);
    ir_enter(ir, body);
}

void gcn_write_in_run(Lifter *lifter, unsigned code, IrValue bit)
{
    const Ir *ir = lifter->ir;
    IrValue *mask = &lifter->run.masks[code / 2];
    if (!lifter->is_whole_wave) {
        gcn_write_mask(lifter, code, bit);
        *mask = lifter->bits[code / 2];
        return;
    }
    IrValue others = gcn_read_variable(lifter, mask, ir->i64);
    gcn_write_variable(lifter, mask,
                       gcn_evaluate(lifter, "a ? b | c : b & ~c", bit, others, lifter->run.lane_bit).value);
}

/* The loop ends after the last live lane, so the optimiser sees no trip count and
 * does not unroll it 64 times. */
static void close_loop(Lifter *lifter, Run *run)
{
    const Ir *ir = lifter->ir;
    LLVMBasicBlockRef after = ir_new_block(ir, "");
    LLVMBuildBr(ir->builder, run->skip);
    ir_enter(ir, run->skip);
    IrValue next_bit = ir_binary_constant(ir, LLVMShl, run->lane_bit, 1);
    gcn_write_variable(lifter, &lifter->lane_counter, ir_binary_constant(ir, LLVMAdd, lifter->lane, 1));
    gcn_write_variable(lifter, &lifter->lane_bit, next_bit);
    IrValue goes_on =
        gcn_evaluate(lifter, "(a & 0 - b) != 0", gcn_read(lifter, exec_pair), next_bit, NULL).value;
    LLVMBuildCondBr(ir->builder, goes_on, run->head, after);
    for (unsigned pair = 0; pair < GCN_PAIR_COUNT; pair++) {
        if (!run->masks[pair])
            continue;
        ir_enter(ir, run->before);
        gcn_write_variable(lifter, &run->masks[pair], ir_i64(ir, 0));
        ir_enter(ir, after);
        gcn_write(lifter, (GcnOperand){.code = 2 * pair, .type = 'l'},
                  gcn_read_variable(lifter, &run->masks[pair], ir->i64));
    }
    ir_enter(ir, run->before);
    LLVMBuildBr(ir->builder, run->head);
    ir_enter(ir, after);
    lifter->lane = NULL;
}

static void close_branch(Lifter *lifter, const Run *run)
{
    const Ir *ir = lifter->ir;
    LLVMBasicBlockRef after = ir_new_block(ir, "");
    LLVMBuildBr(ir->builder, after);
    ir_enter(ir, run->skip);
    for (unsigned pair = 0; pair < GCN_PAIR_COUNT; pair++)
        if (run->masks[pair])
            gcn_write_mask(lifter, 2 * pair, ir_constant(ir->i1, false));
    LLVMBuildBr(ir->builder, after);
    ir_enter(ir, after);
}

void gcn_close_run(Lifter *lifter)
{
    if (lifter->run.is_open && lifter->is_whole_wave)
        close_loop(lifter, &lifter->run);
    else if (lifter->run.is_open)
        close_branch(lifter, &lifter->run);
    lifter->run = (Run){0};
}

/* Whether the operand is all of a mask that the run has yet to finish. */
static bool reads_open_mask(const Run *run, GcnOperand operand)
{
    if (operand.code == GCN_VCC_IS_ZERO)
        return run->masks[GCN_VCC / 2];
    for (unsigned i = 0; i < gcn_type_words(operand.type) && operand.code < GCN_SCALAR_COUNT; i++)
        if (operand.type != 'm' && run->masks[(operand.code + i) / 2])
            return true;
    return false;
}

void gcn_join_run(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    const GcnOperand *sources = instruction->sources;
    const GcnOperand read[] = {sources[0], sources[1], sources[2], instruction->descriptor,
                               instruction->scalar_offset};
    GcnKind kind = instruction->opcode->kind;
    bool writes = kind == GCN_STORE || kind == GCN_ATOMIC || instruction->loads_shared;
    bool reads = writes || kind == GCN_LOAD;
    Run *run = &lifter->run;
    bool must_close = (reads && run->has_written) || (writes && run->has_read);
    for (size_t i = 0; i < COUNT_OF(read); i++)
        must_close |= reads_open_mask(run, read[i]);
    if (must_close && lifter->is_whole_wave)
        gcn_close_run(lifter);
    gcn_open_run(lifter);
    run->has_read |= reads;
    run->has_written |= writes;
}
