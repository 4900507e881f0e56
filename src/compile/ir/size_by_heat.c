/* Compiles the coldest functions for size: those that a profile saw hardly run, or as many as must shrink for
 * the program to fit. The mark is the attribute `optsize`, which LLVM, later passes and the scheduler obey,
 * so this changes nothing that the program computes.
 *
 * Much of the size is won or lost while LLVM simplifies, but heat can be told only afterwards. So a program
 * that must shrink is first simplified on a copy. */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"
#include "compile/ir/profile.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

#define APART_ATTRIBUTE "tta-kept-apart"

/* A function with a loop may be much hotter than its caller, whose mark it would get if LLVM inlined it. */
static void keep_apart_if_it_loops(Compilation *compilation, IrValue function)
{
    if (has_attribute(function, "noinline") || has_attribute(function, "alwaysinline"))
        return;
    uint32_t block_count = LLVMCountBasicBlocks(function);
    ShimBlockFacts *blocks = ARENA_NEW(compilation->scratch, ShimBlockFacts, block_count);
    shim_analyse_blocks(function, blocks);
    if (has_loops(blocks, block_count)) {
        ir_add_attribute(&compilation->ir, function, "noinline");
        LLVMAddTargetDependentFunctionAttr(function, APART_ATTRIBUTE, "");
    }
}

/* By the work that each operation of their code does. */
static int compare_coldest_first(const void *left, const void *right)
{
    const FunctionHeat *a = *(const FunctionHeat *const *)left, *b = *(const FunctionHeat *const *)right;
    double first = a->calls * a->work * MAX(b->size, 1), second = b->calls * b->work * MAX(a->size, 1);
    return first != second ? (first < second ? -1 : 1) : (int)(a - b);
}

/* By name: whether a function is among the coldest, which together do that share of the work. */
static Map find_cold_functions(Compilation *compilation, double share)
{
    Heat heat = estimate_heat(compilation);
    const FunctionHeat **ranked = ARENA_NEW(compilation->scratch, const FunctionHeat *, heat.functions.count);
    for (uint32_t index = 0; index < heat.functions.count; index++)
        ranked[index] = &heat.functions.items[index];
    qsort((void *)ranked, heat.functions.count, sizeof *ranked, compare_coldest_first);
    Map is_cold = {.arena = compilation->scratch};
    double left = share * heat.work;
    for (uint32_t index = 0; index < heat.functions.count; index++) {
        left -= ranked[index]->calls * ranked[index]->work;
        map_put_name(&is_cold, value_name(ranked[index]->function), left >= 0);
    }
    return is_cold;
}

static void mark_for_size(const Ir *ir, IrValue function)
{
    if (has_attribute(function, "optnone"))
        return;
    ir_add_attribute(ir, function, "optsize");
    ir_add_attribute(ir, function, "minsize");
}

void make_room(Compilation *compilation)
{
    if (compilation->cold_share == 0)
        return;
    Compilation trial = *compilation;
    trial.ir = ir_open(LLVMCloneModule(compilation->ir.module));
    DEFINITIONS_EACH(function, trial.ir.module)
    keep_apart_if_it_loops(&trial, function);
    simplify_program(&trial);
    read_profile(&trial);
    DEFINITIONS_EACH(function, trial.ir.module)
    guess_odds(&trial, function);
    Map is_cold = find_cold_functions(&trial, compilation->cold_share);
    LLVMModuleRef copy = trial.ir.module;
    ir_close(&trial.ir);
    LLVMDisposeModule(copy);
    /* What the copy has inlined everywhere is small, and takes the mark of each caller. */
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (map_get_name(&is_cold, value_name(function)) == false)
        keep_apart_if_it_loops(compilation, function);
    else if (map_get_name(&is_cold, value_name(function)) == true)
        mark_for_size(&compilation->ir, function);
}

void shrink_cold_functions(Compilation *compilation)
{
    double share = MAX(compilation->cold_share, compilation->is_profiled ? MEASURED_COLD_SHARE : 0);
    if (share == 0)
        return;
    Map is_cold = find_cold_functions(compilation, share);
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, APART_ATTRIBUTE,
                                      strlen(APART_ATTRIBUTE)))
        remove_attribute(function, "noinline");
    else if (map_get_name(&is_cold, value_name(function)))
        mark_for_size(&compilation->ir, function);
}
