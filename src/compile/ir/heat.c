#include "compile/ir/heat.h"

#include "compile/ir/walk.h"
#include "support/bits.h"

#include <math.h>

/* How often a function that calls itself is taken to do so, and one that is called through a pointer to run.
 */
enum { RECURSION_FACTOR = 8, INDIRECT_CALLS = 100 };

FunctionHeat *heat_of(const Heat *heat, IrValue function)
{
    uint32_t position = map_get_number(&heat->positions, (uintptr_t)function);
    return position == NO_ID ? NULL : &heat->functions.items[position];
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
    if (is_address_taken(entry->function))
        entry->calls += INDIRECT_CALLS;
    if (entry->is_recursive)
        entry->calls *= RECURSION_FACTOR;
    entry->block_count = LLVMCountBasicBlocks(entry->function);
    entry->blocks = ARENA_NEW(compilation->arena, ShimBlockFacts, entry->block_count);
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

Heat estimate_heat(Compilation *compilation)
{
    Heat heat = {.positions = {.arena = compilation->arena}};
    Map visits = {.arena = compilation->arena};
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (map_get_number(&visits, (uintptr_t)function) == UNSEEN)
        list_callees_first(compilation->arena, function, &visits, &heat);
    for (uint32_t low = 0, high = heat.functions.count; low < high; low++) {
        FunctionHeat swapped = heat.functions.items[--high];
        heat.functions.items[high] = heat.functions.items[low];
        heat.functions.items[low] = swapped;
    }
    ARRAY_EACH (entry, heat.functions)
        map_put_number(&heat.positions, (uintptr_t)entry->function, entry - heat.functions.items);
    ARRAY_EACH (entry, heat.functions)
        measure(compilation, &heat, entry);
    return heat;
}

/* The guesses are rough, so the price is low: the budgets of the passes do the rest. */
bool heat_pays(const Compilation *compilation, const Heat *heat, double saved_work, double added_size)
{
    const double SHARE_FOR_EACH_OPERATION = 2e-5, PLAINLY_WORTH_IT = 50;
    double price = fmax(1, fmin(heat->work * SHARE_FOR_EACH_OPERATION, PLAINLY_WORTH_IT));
    return added_size <= 0 || saved_work * compilation->growth >= price * added_size;
}

uint64_t spare_data_bytes(const Compilation *compilation)
{
    enum { SHARE = 8, MOST_BYTES = 16384 };
    const AddressSpace *space = &compilation->machine->spaces.items[compilation->target.default_space];
    uint64_t left = space->max_address - space->min_address;
    VARIABLES_EACH(variable, compilation->ir.module)
    if (!LLVMIsDeclaration(variable))
        left -= MIN(left, type_size_bytes(&compilation->ir, LLVMGlobalGetValueType(variable)));
    return compilation->growth > 0 ? MIN(left / SHARE, MOST_BYTES) : 0;
}
