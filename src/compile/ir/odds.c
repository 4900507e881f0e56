/* Two guesses at branch odds that LLVM does not make (after Ball and Larus, 1993): two numbers are seldom
 * equal, and a small loop that only its data ends, such as a search, is short. */
#include "compile/ir/loops.h"
#include "compile/ir/passes.h"

#include <string.h>

static void set_odds(const Ir *ir, IrValue branch, uint32_t if_true, uint32_t if_false)
{
    unsigned kind = LLVMGetMDKindIDInContext(ir->context, "prof", strlen("prof"));
    LLVMMetadataRef parts[] = {
        LLVMMDStringInContext2(ir->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(ir_i32(ir, if_true)), LLVMValueAsMetadata(ir_i32(ir, if_false))};
    if (!LLVMGetMetadata(branch, kind))
        LLVMSetMetadata(
            branch, kind,
            LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, parts, COUNT_OF(parts))));
}

static bool is_search(const Compilation *compilation, const LoopNest *nest, const SimpleLoop *loop)
{
    enum { SMALL_SIZE = 32 };
    uint32_t size = 0;
    ARRAY_EACH (block, loop->blocks)
        BLOCK_EACH(instruction, nest->blocks[*block].block)
    size += target_instruction_size(&compilation->target, instruction);
    return loop->is_innermost && size <= SMALL_SIZE && !nest->blocks[loop->header].has_counted_exit;
}

static bool is_equality_of_variables(IrValue test)
{
    return LLVMIsAICmpInst(test) &&
           (LLVMGetICmpPredicate(test) == LLVMIntEQ || LLVMGetICmpPredicate(test) == LLVMIntNE) &&
           !LLVMIsConstant(LLVMGetOperand(test, 1));
}

void guess_odds(Compilation *compilation, IrValue function)
{
    enum { SEARCH_TRIPS = 6, UNEQUAL_ODDS = 4 };
    if (LLVMCountBasicBlocks(function) == 1 || !compilation->enables[OPTIMISE_ODDS])
        return;
    LoopNest nest = find_loop_nest(compilation->arena, function);
    bool *searches = ARENA_NEW(compilation->arena, bool, nest.block_count);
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
