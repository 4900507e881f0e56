/* Chooses which innermost loops to unroll, and how far; LLVM does the unrolling.
 *
 * A loop costs moves of its own in each trip, and its trips cannot be shorter than a jump with its delay
 * slots. Both shrink with unrolling, so a narrow machine wants it for short bodies and a wide one for bodies
 * that leave it idle. Unrolled whole, a loop also loses its start, its end and the arithmetic on its counter.
 */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"
#include "support/bits.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const FunctionHeat *function;
    const ShimBlockFacts *header;
    uint32_t size, block_count;
    uint32_t counting_size; /* what a constant counter would fold away */
    double work;            /* of one trip */
    bool has_calls, has_inner_loop;

    uint32_t factor;
    double saved_work, added_size;
    uint32_t position;
} Loop;
typedef ARRAY(Loop) LoopArray;

/* In simple operations, as all costs here. */
static const double CONTROL_WORK = 3, MOVES_FOR_AN_OPERATION = 2.5;

static bool is_counter(IrValue phi)
{
    uint64_t step;
    bool starts = false, steps = false;
    for (unsigned index = 0; index < LLVMCountIncoming(phi); index++) {
        IrValue value = LLVMGetIncomingValue(phi, index);
        starts |= LLVMIsConstant(value);
        steps |= LLVMIsAInstruction(value) && LLVMGetNumOperands(value) == 2 &&
                 LLVMGetOperand(value, 0) == phi && is_number(LLVMGetOperand(value, 1), &step);
    }
    return starts && steps && LLVMCountIncoming(phi) == 2;
}

static bool is_constant_table(IrValue pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer) ||
           (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr))
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer);
}

static bool folds(const Map *folded, IrValue instruction)
{
    if (LLVMIsAPHINode(instruction))
        return is_counter(instruction);
    if (LLVMIsAStoreInst(instruction) || LLVMIsACallInst(instruction) ||
        (LLVMIsALoadInst(instruction) && !is_constant_table(LLVMGetOperand(instruction, 0))))
        return false;
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++) {
        IrValue operand = LLVMGetOperand(instruction, index);
        if (!LLVMIsConstant(operand) && !LLVMIsAAllocaInst(operand) && !LLVMValueIsBasicBlock(operand) &&
            map_get_number(folded, (uintptr_t)operand) == NO_ID)
            return false;
    }
    return true;
}

static void measure_block(const Compilation *compilation, const ShimBlockFacts *block, Map *folded,
                          Loop *loop)
{
    loop->block_count++;
    BLOCK_EACH(instruction, block->block)
    {
        uint32_t size = target_instruction_size(&compilation->target, instruction);
        IrValue callee = direct_callee(instruction);
        loop->size += size;
        loop->work += target_instruction_work(&compilation->target, instruction) * block->frequency /
                      loop->header->frequency;
        loop->has_calls |= LLVMIsACallInst(instruction) &&
                           !(callee && (LLVMGetIntrinsicID(callee) || is_instruction_function(callee)));
        if (folds(folded, instruction) && (!LLVMIsAPHINode(instruction) || block == loop->header)) {
            map_put_number(folded, (uintptr_t)instruction, 0);
            loop->counting_size += size;
        }
    }
}

static LoopArray find_loops(const Compilation *compilation, const FunctionHeat *function)
{
    Arena *arena = compilation->arena;
    LoopArray loops = {0};
    uint32_t *positions = ids_unset(arena, function->block_count);
    for (uint32_t index = 0; index < function->block_count; index++)
        if (function->blocks[index].loop == index) {
            positions[index] = loops.count;
            ARRAY_PUSH(arena, loops, (Loop){.function = function, .header = &function->blocks[index]});
        }
    Map *folded = ARENA_NEW(arena, Map, loops.count);
    for (const ShimBlockFacts *block = function->blocks; block < function->blocks + function->block_count;
         block++) {
        if (block->loop == NO_ID)
            continue;
        folded[positions[block->loop]].arena = arena;
        measure_block(compilation, block, &folded[positions[block->loop]],
                      &loops.items[positions[block->loop]]);
        if (block->outer_loop != NO_ID)
            loops.items[positions[block->outer_loop]].has_inner_loop = true;
    }
    return loops;
}

/* The operations that the machine could do in that many cycles. */
static double work_in(const Compilation *compilation, double cycles)
{
    return cycles * compilation->target.width_moves / MOVES_FOR_AN_OPERATION;
}

static double trips_in_run(const Loop *loop)
{
    return loop->function->calls * loop->header->frequency;
}

static void plan_whole(const Compilation *compilation, Loop *loop)
{
    uint32_t trips = loop->header->trip_count;
    double body = MAX((double)loop->size - loop->counting_size, 1);
    if (!trips || trips > 64 || trips * body > 300 * compilation->growth)
        return;
    double edges = work_in(compilation, 8) / trips;
    loop->factor = trips;
    loop->saved_work = trips_in_run(loop) * (MAX(loop->counting_size, CONTROL_WORK) + edges);
    loop->added_size = trips * body - loop->size;
    if (loop->saved_work < trips_in_run(loop) * loop->work * 0.15)
        loop->factor = 0;
}

static double trip_work(const Compilation *compilation, const Loop *loop, uint32_t factor)
{
    double shortest = work_in(compilation, compilation->machine->delay_slots + 1);
    double control = CONTROL_WORK * (factor > 1 && !loop->header->is_countable ? 0.8 * factor : 1);
    return fmax(factor * MAX(loop->work - CONTROL_WORK, 1) + control, shortest) / factor;
}

static void plan_part(const Compilation *compilation, Loop *loop)
{
    const ShimBlockFacts *header = loop->header;
    uint32_t trips = header->trip_count ? header->trip_count : header->trip_limit;
    if (loop->has_calls || !header->is_countable || header->exit_count != 1)
        return;
    double best = trip_work(compilation, loop, 1), plain = best;
    for (uint32_t factor = 2; factor <= 8 && factor * loop->size <= 100; factor++) {
        bool divides = header->trip_multiple % factor == 0;
        if ((trips && trips < 3 * factor) || (!divides && (factor & (factor - 1) || factor > 4)))
            continue;
        double work = trip_work(compilation, loop, factor) + (divides ? 0 : 0.75);
        if (work < best * (1 - 0.06)) {
            best = work;
            loop->factor = factor;
            loop->added_size = (factor - divides) * loop->size;
        }
    }
    loop->saved_work = trips_in_run(loop) * (plain - best);
}

static int compare_loops(const void *left, const void *right)
{
    const Loop *a = left, *b = right;
    double first = a->saved_work * MAX(b->added_size, 1), second = b->saved_work * MAX(a->added_size, 1);
    return first != second ? (first > second ? -1 : 1) : (int)(a->position - b->position);
}

static LoopArray rank_loops(Compilation *compilation, const Heat *heat, UnrollKind kind)
{
    LoopArray ranked = {0};
    ARRAY_EACH (function, heat->functions) {
        if (has_attribute(function->function, "optsize") || has_attribute(function->function, "optnone"))
            continue;
        LoopArray loops = find_loops(compilation, function);
        ARRAY_EACH (loop, loops) {
            if (loop->has_inner_loop || loop->header->has_unroll_pragma)
                continue;
            (kind == UNROLL_WHOLE_LOOPS ? plan_whole : plan_part)(compilation, loop);
            loop->position = ranked.count;
            if (loop->factor && heat_pays(compilation, heat, loop->saved_work, loop->added_size))
                ARRAY_PUSH(compilation->arena, ranked, *loop);
        }
    }
    if (ranked.count)
        qsort(ranked.items, ranked.count, sizeof *ranked.items, compare_loops);
    return ranked;
}

ValueArray unroll_hot_loops(Compilation *compilation, UnrollKind kind)
{
    ValueArray changed = {0};
    if (!compilation->enables[OPTIMISE_UNROLL] || compilation->growth == 0)
        return changed;
    Heat heat = estimate_heat(compilation);
    LoopArray ranked = rank_loops(compilation, &heat, kind);
    double budget =
        compilation->growth * (kind == UNROLL_WHOLE_LOOPS ? 400 : 300) * (1 + MIN(heat.size, 8000) / 2000.0);
    ARRAY_EACH (loop, ranked) {
        loop->factor = loop->added_size <= budget ? loop->factor : 0;
        budget -= loop->factor ? MAX(loop->added_size, 0) : 0;
    }
    ShimLoopMark *marks = ARENA_NEW(compilation->arena, ShimLoopMark, ranked.count);
    ARRAY_EACH (function, heat.functions) {
        uint32_t count = 0;
        ARRAY_EACH (loop, ranked)
            if (loop->function == function && loop->factor)
                marks[count++] = (ShimLoopMark){loop->header->block, "llvm.loop.unroll.count", loop->factor};
        if (!count)
            continue;
        shim_mark_loops(function->function, marks, count);
        run_function_passes(compilation, function->function,
                            "loop-unroll<O1;no-partial;no-peeling;no-upperbound>");
        ARRAY_PUSH(compilation->arena, changed, function->function);
    }
    return changed;
}

void keep_unroll_pragmas(Compilation *compilation, IrValue function)
{
    uint32_t block_count = LLVMCountBasicBlocks(function), count = 0;
    ShimBlockFacts *blocks = ARENA_NEW(compilation->arena, ShimBlockFacts, block_count);
    ShimLoopMark *marks = ARENA_NEW(compilation->arena, ShimLoopMark, block_count);
    shim_analyse_blocks(function, blocks);
    for (uint32_t index = 0; index < block_count; index++)
        if (blocks[index].forbids_unrolling)
            marks[count++] = (ShimLoopMark){blocks[index].block, "tta.nounroll", 0};
    if (count)
        shim_mark_loops(function, marks, count);
}
