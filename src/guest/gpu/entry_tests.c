/* Most kernels begin with `if (id >= count) return`. Such a test changes its answer at few places in a row,
 * so the row is run in stretches that all pass it, and the loop over work-items holds neither it nor its
 * guard. */
#include "guest/gpu/state.h"

enum { TEST_SIZE_LIMIT = 24, LOGIC_DEPTH = 4 };

static bool reads_x(const Gpu *gpu, IrValue value)
{
    for (int i = 0; LLVMIsAInstruction(value) && i < LLVMGetNumOperands(value); i++)
        if (reads_x(gpu, LLVMGetOperand(value, i)))
            return true;
    return value == LLVMGetParam(gpu->function, PARAMETER_X);
}

/* Whether the value grows by one from each work-item to the next. */
static bool counts_items(const Gpu *gpu, IrValue value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode != LLVMAdd && !(opcode == LLVMOr && LLVMGetIsDisjoint(value)))
        return value == LLVMGetParam(gpu->function, PARAMETER_X);
    unsigned side = reads_x(gpu, LLVMGetOperand(value, 1));
    return counts_items(gpu, LLVMGetOperand(value, side)) && !reads_x(gpu, LLVMGetOperand(value, !side));
}

static bool take_comparison(const Gpu *gpu, IrValue comparison, bool wanted, EntryTests *tests)
{
    unsigned budget = TEST_SIZE_LIMIT;
    if (!gpu_can_recompute(gpu, comparison, &budget))
        return false;
    unsigned side = reads_x(gpu, LLVMGetOperand(comparison, 1));
    bool varies = reads_x(gpu, comparison);
    if (varies && (!counts_items(gpu, LLVMGetOperand(comparison, side)) ||
                   reads_x(gpu, LLVMGetOperand(comparison, !side))))
        return false;
    ARRAY_PUSH(gpu->arena, *tests, (EntryTest){comparison, wanted, varies ? side : NO_ID});
    return true;
}

/* Takes comparisons that must each have a certain answer for the condition to be `wanted`. Returns whether
 * they are all of it. */
static bool take_condition(const Gpu *gpu, IrValue condition, bool wanted, unsigned depth, EntryTests *tests)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(condition);
    if (opcode == LLVMICmp)
        return take_comparison(gpu, condition, wanted, tests);
    bool is_lazy =
        opcode == LLVMSelect && LLVMGetOperand(condition, 1 + wanted) == ir_constant(gpu->ir->i1, !wanted);
    if (depth == 0 || (!is_lazy && opcode != (wanted ? LLVMAnd : LLVMOr)))
        return false;
    bool has_first = take_condition(gpu, LLVMGetOperand(condition, 0), wanted, depth - 1, tests);
    if (is_lazy && !has_first)
        return false; /* the second means nothing where the first fails */
    return take_condition(gpu, LLVMGetOperand(condition, is_lazy ? 2 - wanted : 1), wanted, depth - 1,
                          tests) &&
           has_first;
}

static bool may_be_left_out(const Gpu *gpu)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(gpu->function);
    EACH_BLOCK (block, gpu->function)
        EACH_INSTRUCTION (instruction, block)
            if (body_calls(instruction, WAIT_MARKER) || (block == entry && body_may_write(instruction)))
                return false;
    return true;
}

EntryTests gpu_take_entry_tests(const Gpu *gpu)
{
    EntryTests tests = {0};
    IrValue branch = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(gpu->function));
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || !may_be_left_out(gpu))
        return tests;
    for (unsigned way = 0; way < 2 && !tests.count; way++)
        if (LLVMIsAReturnInst(LLVMGetFirstInstruction(LLVMGetSuccessor(branch, way))))
            take_condition(gpu, LLVMGetCondition(branch), way == 1, LOGIC_DEPTH, &tests);
    LLVMPositionBuilderBefore(gpu->ir->builder, branch);
    ARRAY_EACH (test, tests) {
        IrValue original = test->comparison;
        test->comparison = gpu_recompute(gpu->ir, original);
        LLVMReplaceAllUsesWith(original, ir_constant(gpu->ir->i1, test->wanted));
    }
    return tests;
}

/* An answer can change only next to the bound, and where the count wraps. */
IrValue gpu_items_alike(const Ir *ir, IrValue comparison, unsigned counting_side)
{
    uint32_t bias = LLVMGetICmpPredicate(comparison) >= LLVMIntSGT ? 1U << 31 : 0;
    IrValue count = ir_binary_constant(ir, LLVMXor, LLVMGetOperand(comparison, counting_side), bias);
    IrValue bound = ir_binary_constant(ir, LLVMXor, LLVMGetOperand(comparison, !counting_side), bias);
    IrValue until_wrap = ir_not(ir, count), until_bound = ir_binary(ir, LLVMAdd, bound, until_wrap);
    return ir_select(ir, ir_compare(ir, LLVMIntEQ, count, bound), ir_i32(ir, 0),
                     ir_intrinsic(ir, "llvm.umin", IR_VALUES(until_bound, until_wrap)));
}
