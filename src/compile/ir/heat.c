#include "compile/ir/heat.h"

#include "compile/ir/passes.h"
#include "compile/ir/profile.h"
#include "support/bits.h"

#include <math.h>

FunctionHeat *heat_of(const Heat *heat, IrValue function)
{
    uint32_t position = map_get_number(&heat->positions, (uintptr_t)function);
    return position == NO_ID ? NULL : &heat->functions.items[position];
}

bool has_loops(const ShimBlockFacts *blocks, uint32_t block_count)
{
    for (uint32_t index = 0; index < block_count; index++)
        if (blocks[index].loop != NO_ID)
            return true;
    return false;
}

typedef enum { UNSEEN = NO_ID, OPEN = 0, CLOSED = 1, OPEN_AND_RECURSIVE = 2 } Visit;

static void list_callees_first(Arena *arena, IrValue function, Map *visits, Heat *heat)
{
    map_put_number(visits, (uintptr_t)function, OPEN);
    INSTRUCTIONS_EACH(instruction, function)
    {
        IrValue callee = direct_callee(instruction);
        Visit visit =
            callee && !LLVMIsDeclaration(callee) ? map_get_number(visits, (uintptr_t)callee) : CLOSED;
        if (visit == UNSEEN)
            list_callees_first(arena, callee, visits, heat);
        else if (visit == OPEN)
            map_put_number(visits, (uintptr_t)callee, OPEN_AND_RECURSIVE);
    }
    bool is_recursive = map_get_number(visits, (uintptr_t)function) == OPEN_AND_RECURSIVE;
    ARRAY_PUSH(arena, heat->functions, (FunctionHeat){.function = function, .is_recursive = is_recursive});
    map_put_number(visits, (uintptr_t)function, CLOSED);
}

static void measure(Compilation *compilation, Heat *heat, FunctionHeat *entry)
{
    if (LLVMGetLinkage(entry->function) == LLVMExternalLinkage)
        entry->calls += 1;
    /* The calls that the call graph does not show. */
    double measured = compilation->is_profiled ? measured_calls(entry->function) : -1;
    bool is_address_taken = shim_is_address_taken(entry->function);
    if (measured >= 0 && (is_address_taken || entry->is_recursive))
        entry->calls = fmax(entry->calls, measured);
    else
        entry->calls = (entry->calls + (is_address_taken ? INDIRECT_CALLS : 0)) *
                       (entry->is_recursive ? RECURSION_FACTOR : 1);
    entry->frame_bytes = frame_bytes(&compilation->ir, entry->function);
    entry->block_count = LLVMCountBasicBlocks(entry->function);
    entry->blocks = ARENA_NEW(compilation->scratch, ShimBlockFacts, entry->block_count);
    shim_analyse_blocks(entry->function, entry->blocks);
    for (const ShimBlockFacts *block = entry->blocks; block < entry->blocks + entry->block_count; block++)
        BLOCK_EACH(instruction, block->block)
        {
            entry->size += target_instruction_size(&compilation->target, instruction);
            entry->work += block->frequency * target_instruction_work(&compilation->target, instruction);
            FunctionHeat *callee =
                direct_callee(instruction) ? heat_of(heat, direct_callee(instruction)) : NULL;
            if (callee && callee > entry)
                callee->calls = fmin(callee->calls + entry->calls * block->frequency, 1e15);
        }
    heat->size += entry->calls > 0 ? entry->size : 0;
    heat->work += entry->calls * entry->work;
}

static void add_callees_work(const Heat *heat, FunctionHeat *entry)
{
    entry->total_work = entry->work;
    for (const ShimBlockFacts *block = entry->blocks; block < entry->blocks + entry->block_count; block++)
        BLOCK_EACH(call, block->block)
        {
            const FunctionHeat *callee = direct_callee(call) ? heat_of(heat, direct_callee(call)) : NULL;
            if (callee && callee > entry)
                entry->total_work += block->frequency * callee->total_work;
        }
}

Heat estimate_heat(Compilation *compilation)
{
    Heat heat = {.positions = {.arena = compilation->scratch}};
    Map visits = {.arena = compilation->scratch};
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (map_get_number(&visits, (uintptr_t)function) == UNSEEN)
        list_callees_first(compilation->scratch, function, &visits, &heat);
    for (uint32_t low = 0, high = heat.functions.count; low < high; low++) {
        FunctionHeat swapped = heat.functions.items[--high];
        heat.functions.items[high] = heat.functions.items[low];
        heat.functions.items[low] = swapped;
    }
    ARRAY_EACH (entry, heat.functions)
        map_put_number(&heat.positions, (uintptr_t)entry->function, entry - heat.functions.items);
    ARRAY_EACH (entry, heat.functions)
        measure(compilation, &heat, entry);
    for (uint32_t index = heat.functions.count; index--;)
        add_callees_work(&heat, &heat.functions.items[index]);
    return heat;
}

/* Guesses are rough, so without a profile the price is low: the budgets of the passes do the rest. */
bool heat_pays(const Compilation *compilation, const Heat *heat, double saved_work, double added_size)
{
    double price = compilation->is_profiled ? heat->work * MEASURED_CODE_PRICE_SHARE
                                            : fmin(heat->work * CODE_PRICE_SHARE, CODE_PRICE_LIMIT);
    price = fmax(price, 1);
    return added_size <= 0 || saved_work * compilation->growth >= price * added_size;
}

double heat_budget(const Compilation *compilation, const Heat *heat, Budget budget)
{
    return compilation->growth * (compilation->is_profiled ? MEASURED_BUDGET_FACTOR : 1) *
           (budget.least_size + budget.share * MIN(heat->size, budget.program_size_limit));
}
