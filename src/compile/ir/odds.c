/* Two guesses at branch odds that LLVM does not make (after Ball and Larus, 1993): two numbers are seldom
 * equal, and a small loop that only its data ends, such as a search, is short. Only weights are
 * written, so a wrong guess costs only time. */
#include "compile/ir/loops.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"

#include <string.h>

void set_odds(const Ir *ir, IrValue branch, uint32_t if_true, uint32_t if_false)
{
    if (!LLVMGetMetadata(branch, LLVMGetMDKindIDInContext(ir->context, "prof", strlen("prof"))))
        ir_set_odds(ir, branch, if_true, if_false);
}

static bool is_search(const Compilation *compilation, const LoopNest *nest, const SimpleLoop *loop)
{
    uint32_t size = 0;
    ARRAY_EACH (block, loop->blocks)
        BLOCK_EACH(instruction, nest->blocks[*block].block)
    size += target_instruction_size(&compilation->target, instruction);
    return loop->is_innermost && size <= SEARCH_SIZE && !nest->blocks[loop->header].has_counted_exit;
}

static bool is_equality_of_variables(IrValue test)
{
    return LLVMIsAICmpInst(test) &&
           (LLVMGetICmpPredicate(test) == LLVMIntEQ || LLVMGetICmpPredicate(test) == LLVMIntNE) &&
           !LLVMIsConstant(LLVMGetOperand(test, 1));
}

void guess_odds(Compilation *compilation, IrValue function)
{
    if (LLVMCountBasicBlocks(function) == 1)
        return;
    run_function_passes(compilation, function, "loop-simplify");
    LoopNest nest = find_loop_nest(compilation->scratch, function);
    bool *searches = ARENA_NEW(compilation->scratch, bool, nest.block_count);
    ARRAY_EACH (loop, nest.loops)
        searches[loop->header] = is_search(compilation, &nest, loop);
    for (uint32_t block = 0; block < nest.block_count; block++) {
        IrValue branch = block_end(&nest, block);
        if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch))
            continue;
        uint32_t loop = nest.blocks[block].loop, odds = 0;
        const ShimBlockFacts *if_true = &nest.blocks[block_number(&nest, LLVMGetSuccessor(branch, 0))],
                             *if_false = &nest.blocks[block_number(&nest, LLVMGetSuccessor(branch, 1))];
        bool is_likely = if_true->loop == loop;
        if (if_true->loop != if_false->loop) {
            odds = loop != NO_ID && searches[loop] ? SEARCH_TRIPS * nest.blocks[loop].exit_count - 1 : 0;
        } else if (is_equality_of_variables(LLVMGetCondition(branch)) &&
                   !LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(if_true->block)) &&
                   !LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(if_false->block))) {
            is_likely = LLVMGetICmpPredicate(LLVMGetCondition(branch)) == LLVMIntNE;
            odds = UNEQUAL_ODDS;
        }
        if (odds)
            set_odds(&compilation->ir, branch, is_likely ? odds : 1, is_likely ? 1 : odds);
    }
}
