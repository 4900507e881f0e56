/* Copies a function that calls through a parameter, such as a sort with its comparison, once for each
 * function that the parameter can be. The calls in a copy are direct, so they can be inlined.
 *
 * The program is whole, so a pointer is likely to be one of the functions of its type whose addresses are
 * taken. That is only a guess: the pointer may be NULL, or anything else that is never called. So a copy is
 * called only where the argument is that very function, or was compared with it; the original serves all
 * else. A function with labels whose address is taken is not copied, nor a call that must be a tail call. */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"

typedef struct {
    const FunctionHeat *function;
    IrValue parameter;
    unsigned position;
    LLVMTypeRef type; /* of the calls through it */
    double calls;     /* through it, in one run */
} Parameter;

static bool is_passed_on_unchanged(IrValue call, const Parameter *parameter)
{
    return enclosing_function(call) == parameter->function->function &&
           LLVMGetOperand(call, parameter->position) == parameter->parameter;
}

static void count_calls(Parameter *parameter)
{
    const FunctionHeat *function = parameter->function;
    for (const ShimBlockFacts *block = function->blocks; block < function->blocks + function->block_count;
         block++)
        BLOCK_EACH(call, block->block)
    if (LLVMIsACallInst(call) && LLVMGetCalledValue(call) == parameter->parameter) {
        parameter->type = LLVMGetCalledFunctionType(call);
        parameter->calls += function->calls * block->frequency;
    }
}

/* None if they are too many or too large. */
static ValueArray possible_callees(Compilation *compilation, const Heat *heat, const Parameter *parameter,
                                   ValueArray calls)
{
    ValueArray callees = {0};
    ARRAY_EACH (candidate, heat->functions) {
        bool is_possible = false;
        ARRAY_EACH (call, calls) {
            IrValue argument = LLVMGetOperand(*call, parameter->position);
            is_possible |= argument == candidate->function ||
                           (!LLVMIsConstant(argument) && !is_passed_on_unchanged(*call, parameter) &&
                            shim_is_address_taken(candidate->function));
        }
        if (!is_possible || LLVMGlobalGetValueType(candidate->function) != parameter->type)
            continue;
        if (candidate->size > SPECIALISE_CALLEE_SIZE || callees.count == SPECIALISE_CALLEE_LIMIT)
            return (ValueArray){0};
        ARRAY_PUSH(compilation->scratch, callees, candidate->function);
    }
    return callees;
}

static IrValue copy_for(Compilation *compilation, const Parameter *parameter, IrValue callee)
{
    IrValue original = parameter->function->function, copy = shim_clone_function(original);
    IrValue known = LLVMGetParam(copy, parameter->position);
    set_value_name(copy,
                   arena_format(compilation->scratch, "%s.%s", value_name(original), source_name(callee)));
    INSTRUCTIONS_EACH(call, copy)
    if (direct_callee(call) == original &&
        LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(original) &&
        LLVMGetOperand(call, parameter->position) == known)
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, copy);
    LLVMReplaceAllUsesWith(known, callee);
    return copy;
}

static bool can_copy(const FunctionHeat *function, ValueArray calls)
{
    for (uint32_t index = 0; index < function->block_count; index++)
        if (!shim_can_copy_block(function->blocks[index].block))
            return false;
    ARRAY_EACH (call, calls)
        if (LLVMGetCalledFunctionType(*call) != LLVMGlobalGetValueType(function->function) ||
            LLVMGetTailCallKind(*call) == LLVMTailCallKindMustTail)
            return false;
    return true;
}

/* Returns the size that it added. */
static double specialise(Compilation *compilation, const Heat *heat, const Parameter *parameter,
                         double budget)
{
    IrValue function = parameter->function->function;
    ValueArray calls = calls_of(compilation->scratch, function);
    if (!can_copy(parameter->function, calls))
        return 0;
    ValueArray callees = possible_callees(compilation, heat, parameter, calls);
    double size = (double)callees.count * parameter->function->size;
    if (!callees.count || size > budget ||
        !heat_pays(compilation, heat,
                   parameter->calls * (INDIRECT_CALL_WORK + 2 * compilation->target.width_moves), size))
        return 0;
    ARRAY_EACH (callee, callees) {
        IrValue copy = copy_for(compilation, parameter, *callee);
        ARRAY_EACH (call, calls) {
            IrValue argument = LLVMGetOperand(*call, parameter->position);
            if (is_passed_on_unchanged(*call, parameter) || (LLVMIsConstant(argument) && argument != *callee))
                continue;
            if (argument == *callee) {
                LLVMSetOperand(*call, LLVMGetNumOperands(*call) - 1, copy);
                continue;
            }
            /* An argument that the function does not use may be poison. */
            ir_before(&compilation->ir, *call);
            IrValue is_callee = ir_compare(&compilation->ir, LLVMIntEQ, argument, *callee);
            shim_call_other_if(*call, LLVMBuildFreeze(compilation->ir.builder, is_callee, ""), copy);
        }
    }
    return size;
}

void specialise_for_callees(Compilation *compilation)
{
    bool has_indirect_calls = false;
    DEFINITIONS_EACH(function, compilation->ir.module)
    INSTRUCTIONS_EACH(call, function)
    has_indirect_calls |= LLVMIsACallInst(call) && LLVMIsAArgument(LLVMGetCalledValue(call));
    if (!has_indirect_calls)
        return;
    Heat heat = estimate_heat(compilation);
    double budget = SPECIALISE_BUDGET * compilation->growth;
    bool has_changed = false;
    ARRAY_EACH (function, heat.functions)
        for (unsigned position = 0; position < LLVMCountParams(function->function); position++) {
            Parameter parameter = {.function = function,
                                   .parameter = LLVMGetParam(function->function, position),
                                   .position = position};
            count_calls(&parameter);
            double size = parameter.calls > 0 && !has_attribute(function->function, "noinline")
                              ? specialise(compilation, &heat, &parameter, budget)
                              : 0;
            budget -= size;
            has_changed |= size > 0;
            if (size > 0)
                break;
        }
    if (has_changed)
        run_module_passes(compilation, "globaldce,deadargelim");
}
