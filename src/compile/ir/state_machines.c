/* A loop that switches on a state, which each case sets to a constant, need not switch at all: each case can
 * jump straight to a copy of the next. LLVM's DFA jump threading makes the copies, and answers for what they
 * compute. This file picks the functions where that pays, by trying it on a copy of each. */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"

static const char THREAD[] = "dfa-jump-threading,jump-threading,simplifycfg";

/* In one call; 0 if the function cannot be copied. */
static double count_dispatches(const FunctionHeat *function)
{
    double dispatches = 0;
    for (const ShimBlockFacts *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        IrValue end = LLVMGetBasicBlockTerminator(block->block);
        if (!shim_can_copy_block(block->block))
            return 0;
        if (block->loop != NO_ID && LLVMIsASwitchInst(end) && LLVMIsAPHINode(LLVMGetOperand(end, 0)))
            dispatches += block->frequency;
    }
    return dispatches;
}

static double size_after_threading(Compilation *compilation, IrValue function)
{
    IrValue trial = shim_clone_function(function);
    run_function_passes(compilation, trial, THREAD);
    double size = 0;
    INSTRUCTIONS_EACH(instruction, trial)
    size += target_instruction_size(&compilation->target, instruction);
    LLVMDeleteFunction(trial);
    return size;
}

ValueArray thread_state_machines(Compilation *compilation)
{
    ValueArray changed = {0};
    Heat heat = estimate_heat(compilation);
    double budget = heat_budget(compilation, &heat, STATE_MACHINE_BUDGET);
    ARRAY_EACH (function, heat.functions) {
        double saved_work = function->calls * count_dispatches(function) *
                            target_work_in(&compilation->target, DISPATCH_CYCLES);
        if (!is_for_speed(function->function) || function->size > STATE_MACHINE_SIZE ||
            !heat_pays(compilation, &heat, saved_work, 1))
            continue;
        double added_size = size_after_threading(compilation, function->function) - function->size;
        if (added_size == 0 || added_size > budget || !heat_pays(compilation, &heat, saved_work, added_size))
            continue;
        budget -= added_size;
        run_function_passes(compilation, function->function, THREAD);
        ARRAY_PUSH(compilation->scratch, changed, function->function);
    }
    return changed;
}
