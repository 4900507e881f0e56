/* Inlines the calls that save most time for their size, until a budget is spent. LLVM's inliner has already
 * taken what is small; it does not know what is hot, nor the emulation routines, which are linked after it.
 *
 * LLVM does the copying, and refuses what cannot be copied: labels whose address is taken, setjmp, va_start.
 * It gives a variable-sized array back at the end of the copy, so the stack must not be lowered yet. The
 * callee's frame joins the caller's for good, so it must be small: see data_memory.c. */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"
#include "support/bits.h"

#include <stdlib.h>

typedef struct {
    IrValue call;
    FunctionHeat *caller, *callee;
    double saved_work, added_size;
    uint32_t position;
} Site;
typedef ARRAY(Site) SiteArray;

/* The call itself; what the callee could overlap with its caller; and what it gains from knowing its
 * arguments. */
static double saving_of_one_call(const Compilation *compilation, IrValue call, const FunctionHeat *callee)
{
    double saved = CALL_WORK + LLVMGetNumArgOperands(call) +
                   compilation->target.width_moves * (has_loops(callee->blocks, callee->block_count) ? 1 : 2);
    for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++) {
        IrValue argument = LLVMGetOperand(call, index);
        if (LLVMIsConstant(argument) || LLVMIsAAllocaInst(argument))
            saved +=
                callee->work * (is_integer(LLVMTypeOf(argument)) ? KNOWN_NUMBER_GAIN : KNOWN_ADDRESS_GAIN);
    }
    return saved;
}

static bool may_inline(IrValue call, const FunctionHeat *caller, const FunctionHeat *callee)
{
    return callee && callee != caller && !callee->is_recursive &&
           callee->frame_bytes <=
               (caller->is_recursive ? INLINE_RECURSIVE_FRAME_BYTES : INLINE_FRAME_BYTES) &&
           !has_attribute(callee->function, "noinline") && !has_attribute(caller->function, "optnone") &&
           !has_attribute(caller->function, "optsize") &&
           !LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind("noinline")) &&
           LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee->function);
}

static int compare_sites(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    double first = a->saved_work * MAX(b->added_size, 1), second = b->saved_work * MAX(a->added_size, 1);
    return first != second ? (first > second ? -1 : 1) : (int)(a->position - b->position);
}

static SiteArray rank_sites(Compilation *compilation, const Heat *heat)
{
    SiteArray sites = {0};
    ARRAY_EACH (caller, heat->functions)
        for (const ShimBlockFacts *block = caller->blocks; block < caller->blocks + caller->block_count;
             block++)
            BLOCK_EACH(call, block->block)
            {
                FunctionHeat *callee = direct_callee(call) ? heat_of(heat, direct_callee(call)) : NULL;
                if (!may_inline(call, caller, callee) || caller->calls == 0)
                    continue;
                double saving = saving_of_one_call(compilation, call, callee);
                if (!has_one_use(callee->function) &&
                    saving < callee->total_work * callee->size * INLINE_SHARE_FOR_AN_OPERATION)
                    continue;
                Site site = {call,
                             caller,
                             callee,
                             caller->calls * block->frequency * saving,
                             (double)callee->size - target_instruction_size(&compilation->target, call),
                             sites.count};
                if (heat_pays(compilation, heat, site.saved_work, site.added_size))
                    ARRAY_PUSH(compilation->scratch, sites, site);
            }
    if (sites.count)
        qsort(sites.items, sites.count, sizeof *sites.items, compare_sites);
    return sites;
}

static bool is_dead(IrValue function)
{
    return !LLVMGetFirstUse(function) && LLVMGetLinkage(function) != LLVMExternalLinkage;
}

static void add_once(Arena *arena, ValueArray *functions, IrValue function)
{
    ARRAY_EACH (known, *functions)
        if (*known == function)
            return;
    ARRAY_PUSH(arena, *functions, function);
}

ValueArray inline_hot_calls(Compilation *compilation)
{
    ValueArray changed = {0};
    double budget = 0;
    for (int round = 0; round < INLINE_ROUNDS; round++) {
        Heat heat = estimate_heat(compilation);
        if (round == 0)
            budget = heat_budget(compilation, &heat, INLINE_BUDGET);
        SiteArray sites = rank_sites(compilation, &heat);
        bool has_inlined = false;
        ARRAY_EACH (site, sites) {
            bool is_last = !LLVMGetNextUse(LLVMGetFirstUse(site->callee->function));
            double cost = is_last ? 0
                                  : (double)site->callee->size -
                                        target_instruction_size(&compilation->target, site->call);
            if (cost > budget || site->caller->size + site->callee->size > INLINE_CALLER_SIZE ||
                is_dead(site->caller->function) || !shim_inline_call(site->call))
                continue;
            budget -= MAX(cost, 0);
            site->caller->size += site->callee->size;
            has_inlined = true;
            add_once(compilation->scratch, &changed, site->caller->function);
        }
        if (!has_inlined)
            break;
    }
    ValueArray alive = {0};
    ARRAY_EACH (function, changed)
        if (!is_dead(*function))
            ARRAY_PUSH(compilation->scratch, alive, *function);
    return alive;
}
