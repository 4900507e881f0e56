/* Chooses which loops to unroll, and how far; LLVM does the unrolling.
 *
 * A loop costs moves of its own in each trip, and its trips cannot be shorter than a jump with its delay
 * slots. Both shrink with unrolling, so a narrow machine wants it for short bodies and a wide one for bodies
 * that leave it idle; but nothing is gained where each trip waits for the last. Unrolled whole, with all its
 * inner loops, a loop also loses its start, its end and the arithmetic on its counters.
 *
 * This file only marks loops with a count. LLVM checks that each can be copied, and makes the remainder. */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"
#include "shim/evolution.h"
#include "support/bits.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const FunctionHeat *function;
    const ShimBlockFacts *header;
    IdArray blocks; /* with those of inner loops */
    bool has_inner_loop;
    /* Of one trip: */
    double size, work;
    double flat_size;   /* with constant counters, and with inner loops unrolled */
    double folded_work; /* that those would save */
    uint32_t copies;    /* from phi to phi, which unrolling renames away */
    bool has_calls, has_emulation, is_flat, sweeps;
    bool is_rewarding; /* unrolled whole, so much that it may be larger */
    uint32_t factor;
    double saved_work, added_size;
    uint32_t position;
} Loop;
typedef ARRAY(Loop) LoopArray;
typedef enum { UNROLL_WHOLE_LOOPS, UNROLL_IN_PART } UnrollKind;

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
    pointer = base_of(pointer);
    return LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer);
}

static bool is_folded(const Map *folded, IrValue value)
{
    return map_get_number(folded, (uintptr_t)value) != NO_ID;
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
            !is_folded(folded, operand))
            return false;
    }
    return true;
}

/* Whether it would become a product, a quotient or a shift by a constant. */
static bool gains_constant(const Map *folded, IrValue instruction)
{
    return LLVMIsABinaryOperator(instruction) && is_integer(LLVMTypeOf(instruction)) &&
           (is_folded(folded, LLVMGetOperand(instruction, 1)) ||
            (LLVMGetInstructionOpcode(instruction) == LLVMMul &&
             is_folded(folded, LLVMGetOperand(instruction, 0)) &&
             !LLVMIsConstant(LLVMGetOperand(instruction, 1))));
}

static bool is_in_block(IrValue value, LLVMBasicBlockRef block)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
}

static void measure_block(const Compilation *compilation, const ShimBlockFacts *block, Map *folded,
                          Loop *loop)
{
    const ShimBlockFacts *blocks = loop->function->blocks;
    double copies = 1, runs = block->frequency / loop->header->frequency;
    for (const ShimBlockFacts *inner = &blocks[block->loop]; inner != loop->header;
         inner = &blocks[inner->outer_loop]) {
        copies *= inner->trip_count;
        loop->is_flat &= inner->trip_count && !inner->has_unroll_pragma;
    }
    bool is_header = block == &blocks[block->loop];
    if (is_header && block->trip_count)
        loop->folded_work +=
            runs * (1 + target_work_in(&compilation->target, LOOP_EDGE_CYCLES) / block->trip_count);
    BLOCK_EACH(instruction, block->block)
    {
        uint32_t size = target_instruction_size(&compilation->target, instruction),
                 work = target_instruction_work(&compilation->target, instruction);
        IrValue callee = direct_callee(instruction);
        loop->size += size;
        loop->sweeps |=
            LLVMIsALoadInst(instruction) ||
            (LLVMIsAStoreInst(instruction) && !is_in_block(LLVMGetOperand(instruction, 0), block->block));
        for (unsigned index = 0;
             is_header && LLVMIsAPHINode(instruction) && index < LLVMCountIncoming(instruction); index++)
            loop->copies += LLVMIsAPHINode(LLVMGetIncomingValue(instruction, index)) &&
                            is_in_block(LLVMGetIncomingValue(instruction, index), block->block);
        loop->work += runs * work;
        loop->has_calls |= LLVMIsACallInst(instruction) &&
                           !(callee && (LLVMGetIntrinsicID(callee) || is_instruction_function(callee)));
        if (folds(folded, instruction) && (!LLVMIsAPHINode(instruction) || is_header)) {
            map_put_number(folded, (uintptr_t)instruction, 0);
            loop->folded_work += runs * work;
            continue;
        }
        loop->flat_size += copies * size;
        if (work > size && gains_constant(folded, instruction)) {
            loop->folded_work += runs * (work - size);
            loop->has_emulation = true;
        }
    }
}

static LoopArray find_loops(const Compilation *compilation, const FunctionHeat *function)
{
    Arena *arena = compilation->scratch;
    LoopArray loops = {0};
    uint32_t *positions = ids_unset(arena, function->block_count);
    for (uint32_t index = 0; index < function->block_count; index++)
        if (function->blocks[index].loop == index) {
            positions[index] = loops.count;
            ARRAY_PUSH(arena, loops,
                       (Loop){.function = function, .header = &function->blocks[index], .is_flat = true});
        }
    for (uint32_t index = 0; index < function->block_count; index++)
        for (uint32_t header = function->blocks[index].loop, depth = 0; header != NO_ID;
             header = function->blocks[header].outer_loop, depth++) {
            Loop *loop = &loops.items[positions[header]];
            loop->has_inner_loop |= depth > 0;
            loop->is_flat &= depth < UNROLL_NEST_LIMIT;
            if (!loop->is_flat)
                continue;
            ARRAY_PUSH(arena, loop->blocks, index);
        }
    return loops;
}

static void measure_loop(const Compilation *compilation, Loop *loop)
{
    Map folded = {.arena = compilation->scratch};
    ARRAY_EACH (block, loop->blocks)
        measure_block(compilation, &loop->function->blocks[*block], &folded, loop);
}

/* Of all trips together. */
typedef struct {
    const Target *target;
    double work, saved_work, size;
    bool decides_branches; /* other than the loop's own */
    IrValue latch_end;
} Simulation;

static void count_instruction(void *context, IrValue instruction, bool vanishes)
{
    Simulation *simulation = context;
    const Target *target = simulation->target;
    bool chooses = LLVMIsATerminatorInst(instruction) && LLVMGetNumSuccessors(instruction) > 1;
    double work = chooses ? target_work_in(target, target->machine->delay_slots + BRANCH_CYCLES)
                          : target_instruction_work(target, instruction);
    simulation->work += work;
    simulation->saved_work += vanishes ? work : 0;
    simulation->size += vanishes ? 0 : target_instruction_size(target, instruction);
    simulation->decides_branches |= chooses && vanishes && instruction != simulation->latch_end;
}

/* Where the counter decides branches, each trip keeps only the blocks that it runs. */
static void measure_paths(const Compilation *compilation, Loop *loop)
{
    Simulation simulation = {.target = &compilation->target};
    ARRAY_EACH (index, loop->blocks) {
        IrValue end = LLVMGetBasicBlockTerminator(loop->function->blocks[*index].block);
        for (unsigned successor = 0; successor < LLVMGetNumSuccessors(end); successor++)
            if (LLVMGetSuccessor(end, successor) == loop->header->block)
                simulation.latch_end = end;
    }
    uint32_t trips = loop->header->trip_count;
    ShimEvolution *evolution = shim_open_evolution(loop->function->function);
    shim_simulate_unrolling(evolution, loop->header->block, trips, count_instruction, &simulation);
    shim_close_evolution(evolution);
    if (!simulation.decides_branches)
        return;
    loop->flat_size = simulation.size / trips;
    loop->work = simulation.work / trips;
    loop->folded_work = simulation.saved_work / trips;
    loop->is_rewarding |= loop->folded_work >= loop->work * UNROLL_REWARDING_GAIN;
}

static double trips_in_run(const Loop *loop)
{
    return loop->function->calls * loop->header->frequency;
}

static void plan_whole(const Compilation *compilation, Loop *loop)
{
    uint32_t trips = loop->header->trip_count;
    if (!trips || trips > UNROLL_TRIP_LIMIT || !loop->is_flat)
        return;
    measure_loop(compilation, loop);
    loop->is_rewarding = loop->has_emulation;
    if (!loop->has_inner_loop && loop->blocks.count > 1 && loop->size <= UNROLL_WHOLE_SIZE)
        measure_paths(compilation, loop);
    double size = trips * fmax(loop->flat_size, 1);
    /* Only constants for its emulation make it worth flattening a nest at once. Else its inner loops go
     * first. */
    if (!loop->is_flat || (loop->has_inner_loop && !loop->has_emulation) ||
        size > (loop->is_rewarding ? UNROLL_REWARDING_SIZE : UNROLL_WHOLE_SIZE) ||
        loop->folded_work < loop->work * UNROLL_WHOLE_GAIN)
        return;
    loop->factor = trips;
    loop->saved_work = trips_in_run(loop) * loop->folded_work;
    loop->added_size = size - loop->size;
}

/* The cycles from a phi to its value for the next trip. */
static uint32_t recurrence_cycles(const Compilation *compilation, const Loop *loop, IrValue phi)
{
    Map ready = {.arena = compilation->scratch};
    map_put_number(&ready, (uintptr_t)phi, 0);
    ARRAY_EACH (block, loop->blocks)
        BLOCK_EACH(instruction, loop->function->blocks[*block].block)
        {
            int32_t latest = -1;
            for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
                latest = MAX(latest,
                             (int32_t)map_get_number(&ready, (uintptr_t)LLVMGetOperand(instruction, index)));
            if (latest >= 0 && !(LLVMIsAPHINode(instruction) &&
                                 LLVMGetInstructionParent(instruction) == loop->header->block))
                map_put_number(&ready, (uintptr_t)instruction,
                               latest + target_instruction_cycles(&compilation->target, instruction));
        }
    int32_t cycles = 0;
    for (unsigned index = 0; index < LLVMCountIncoming(phi); index++)
        cycles = MAX(cycles, (int32_t)map_get_number(&ready, (uintptr_t)LLVMGetIncomingValue(phi, index)));
    return cycles;
}

/* What a trip costs at the least, as the work that could have been done in its time. */
static double waiting_work(const Compilation *compilation, const Loop *loop)
{
    uint32_t cycles = 0;
    BLOCK_EACH(phi, loop->header->block)
    if (LLVMIsAPHINode(phi))
        cycles = MAX(cycles, recurrence_cycles(compilation, loop, phi));
    return target_work_in(&compilation->target, cycles);
}

static double trip_work(const Compilation *compilation, const Loop *loop, uint32_t factor)
{
    double shortest = target_work_in(&compilation->target, compilation->machine->delay_slots + 1);
    return fmax(factor * fmax(loop->work - LOOP_CONTROL_WORK, 1) + LOOP_CONTROL_WORK + loop->copies,
                shortest) /
           factor;
}

static void plan_part(const Compilation *compilation, Loop *loop)
{
    const ShimBlockFacts *header = loop->header;
    uint32_t trips = header->trip_count    ? header->trip_count
                     : header->is_measured ? (uint32_t)fmin(ceil(header->expected_trips), UINT32_MAX)
                                           : header->trip_limit;
    if (loop->has_inner_loop || !header->is_countable || header->exit_count != 1)
        return;
    measure_loop(compilation, loop);
    if (loop->has_calls || 2 * loop->size > UNROLL_PART_SIZE)
        return;
    /* A loop that neither reads nor fills memory is seldom long, and a wide machine hides the control of
     * most. */
    bool may_leave_rest =
        (loop->sweeps || header->is_measured) &&
        (compilation->target.width_moves <= NARROW_MOVES ||
         loop->work < target_work_in(&compilation->target, compilation->machine->delay_slots + 1));
    double least = waiting_work(compilation, loop), best = fmax(trip_work(compilation, loop, 1), least),
           plain = best;
    for (uint32_t factor = 2; factor <= UNROLL_FACTOR_LIMIT && factor * loop->size <= UNROLL_PART_SIZE;
         factor++) {
        bool divides = header->trip_multiple % factor == 0;
        if ((trips && trips < UNROLL_LEAST_PASSES * factor) ||
            (!divides &&
             (factor & (factor - 1) || factor > UNROLL_REMAINDER_FACTOR_LIMIT || !may_leave_rest)))
            continue;
        double work =
            fmax(trip_work(compilation, loop, factor), least) + (divides ? 0 : UNROLL_REMAINDER_WORK);
        if (work < best * (1 - UNROLL_PART_GAIN)) {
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
        if (!is_for_speed(function->function))
            continue;
        LoopArray loops = find_loops(compilation, function);
        ARRAY_EACH (loop, loops) {
            if (loop->header->has_unroll_pragma)
                continue;
            (kind == UNROLL_WHOLE_LOOPS ? plan_whole : plan_part)(compilation, loop);
            loop->position = ranked.count;
            if (loop->factor && heat_pays(compilation, heat, loop->saved_work, loop->added_size))
                ARRAY_PUSH(compilation->scratch, ranked, *loop);
        }
    }
    if (ranked.count)
        qsort(ranked.items, ranked.count, sizeof *ranked.items, compare_loops);
    return ranked;
}

static bool unroll_in_function(Compilation *compilation, const FunctionHeat *function, LoopArray chosen)
{
    ARRAY(ShimLoopMark) marks = {0};
    bool *is_marked = ARENA_NEW(compilation->scratch, bool, function->block_count);
    ARRAY_EACH (loop, chosen) {
        if (loop->function != function || !loop->factor)
            continue;
        ARRAY_EACH (index, loop->blocks) {
            const ShimBlockFacts *block = &function->blocks[*index];
            if (block->loop == *index && !is_marked[*index])
                ARRAY_PUSH(compilation->scratch, marks,
                           (ShimLoopMark){block->block, SHIM_UNROLL_COUNT,
                                          block == loop->header ? loop->factor : block->trip_count});
            is_marked[*index] = true;
        }
    }
    if (marks.count) {
        shim_mark_loops(function->function, marks.items, marks.count);
        run_function_passes(compilation, function->function,
                            "loop-unroll<O1;no-partial;no-peeling;no-upperbound>");
    }
    return marks.count;
}

static ValueArray unroll_hot_loops(Compilation *compilation, UnrollKind kind)
{
    ValueArray changed = {0};
    Heat heat = estimate_heat(compilation);
    LoopArray ranked = rank_loops(compilation, &heat, kind);
    double budget = heat_budget(compilation, &heat,
                                kind == UNROLL_WHOLE_LOOPS ? UNROLL_WHOLE_BUDGET : UNROLL_PART_BUDGET);
    ARRAY_EACH (loop, ranked) {
        double cost = loop->added_size * (loop->is_rewarding ? UNROLL_REWARDING_COST : 1);
        loop->factor = cost <= budget ? loop->factor : 0;
        budget -= loop->factor ? MAX(cost, 0) : 0;
    }
    ARRAY_EACH (function, heat.functions)
        if (unroll_in_function(compilation, function, ranked))
            ARRAY_PUSH(compilation->scratch, changed, function->function);
    return changed;
}

ValueArray unroll_whole_loops(Compilation *compilation)
{
    return unroll_hot_loops(compilation, UNROLL_WHOLE_LOOPS);
}

ValueArray unroll_in_part(Compilation *compilation)
{
    return unroll_hot_loops(compilation, UNROLL_IN_PART);
}

void keep_unroll_pragmas(Compilation *compilation, IrValue function)
{
    uint32_t block_count = LLVMCountBasicBlocks(function), count = 0;
    ShimBlockFacts *blocks = ARENA_NEW(compilation->scratch, ShimBlockFacts, block_count);
    ShimLoopMark *marks = ARENA_NEW(compilation->scratch, ShimLoopMark, block_count);
    shim_analyse_blocks(function, blocks);
    for (uint32_t index = 0; index < block_count; index++)
        if (blocks[index].forbids_unrolling)
            marks[count++] = (ShimLoopMark){blocks[index].block, "tta.nounroll", 0};
    if (count)
        shim_mark_loops(function, marks, count);
}
