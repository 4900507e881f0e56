#include "compile/ir/loops.h"

#include <stdlib.h>

uint32_t block_number(const LoopNest *nest, LLVMBasicBlockRef block)
{
    return map_get_number(&nest->numbers, (uintptr_t)block);
}

IrValue block_end(const LoopNest *nest, uint32_t block)
{
    return LLVMGetBasicBlockTerminator(nest->blocks[block].block);
}

bool loop_contains(const LoopNest *nest, const SimpleLoop *loop, uint32_t block)
{
    uint32_t header = nest->blocks[block].loop;
    while (header != NO_ID && header != loop->header)
        header = nest->blocks[header].outer_loop;
    return header != NO_ID;
}

static bool find_edges(const LoopNest *nest, SimpleLoop *loop)
{
    uint32_t edges = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(nest->blocks[loop->header].block)); use;
         use = LLVMGetNextUse(use), edges++) {
        if (!LLVMIsABranchInst(LLVMGetUser(use)))
            return false;
        uint32_t from = block_number(nest, LLVMGetInstructionParent(LLVMGetUser(use)));
        *(loop_contains(nest, loop, from) ? &loop->latch : &loop->preheader) = from;
    }
    return edges == 2 && nest->blocks[loop->latch].loop == loop->header &&
           !LLVMIsConditional(block_end(nest, loop->preheader));
}

static int compare_loops(const void *left, const void *right)
{
    const SimpleLoop *a = left, *b = right;
    return (int)(a->depth != b->depth ? b->depth - a->depth : a->header - b->header);
}

LoopNest find_loop_nest(Arena *arena, IrValue function)
{
    LoopNest nest = {.block_count = LLVMCountBasicBlocks(function), .numbers = {.arena = arena}};
    nest.blocks = ARENA_NEW(arena, ShimBlockFacts, nest.block_count);
    nest.runs_each_trip = ARENA_NEW(arena, bool, nest.block_count);
    shim_analyse_blocks(function, nest.blocks);
    SimpleLoop *loops = ARENA_NEW(arena, SimpleLoop, nest.block_count);
    bool *has_inner = ARENA_NEW(arena, bool, nest.block_count);
    for (uint32_t block = 0; block < nest.block_count; block++) {
        map_put_number(&nest.numbers, (uintptr_t)nest.blocks[block].block, block);
        if (nest.blocks[block].loop != NO_ID)
            ARRAY_PUSH(arena, loops[nest.blocks[block].loop].blocks, block);
        if (nest.blocks[block].outer_loop != NO_ID)
            has_inner[nest.blocks[block].outer_loop] = true;
    }
    for (uint32_t header = 0; header < nest.block_count; header++) {
        SimpleLoop *loop = &loops[header];
        loop->header = header;
        if (!loop->blocks.count || !find_edges(&nest, loop))
            continue;
        loop->is_innermost = !has_inner[header];
        for (uint32_t outer = header; outer != NO_ID; outer = nest.blocks[outer].outer_loop)
            loop->depth++;
        for (uint32_t block = loop->latch; block != loop->preheader; block = nest.blocks[block].dominator)
            nest.runs_each_trip[block] |= nest.blocks[block].loop == header;
        ARRAY_PUSH(arena, nest.loops, *loop);
    }
    if (nest.loops.count)
        qsort(nest.loops.items, nest.loops.count, sizeof *nest.loops.items, compare_loops);
    return nest;
}
