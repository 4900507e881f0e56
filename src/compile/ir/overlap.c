/* Accesses that may meet keep the trips of a loop from overlapping. Two things can show that they do not.
 *
 * Where a loop sweeps over memory that alias analysis cannot tell apart, a test before it compares the
 * stretches. If they are apart it runs as one that knows so, and else as a copy that does not.
 *
 * Where the stride is no constant, the scheduler cannot compute distances. So a loop is marked if its stride
 * clears all that one trip touches, which may take a test and a copy too.
 *
 * What must hold:
 * - No length of a stretch wraps around. Either the loop is one block, so that it really touches both ends,
 *   or its count and its steps are small.
 * - A stride is factor * unit in whole numbers: the unit is not zero, and small enough, by proof or by test.
 * - The loop has no volatile access, no call with effects, and no label whose address is taken.
 * - What a test shows holds for one entry into the loop. So does its scope.
 *
 * LLVM's loop access analysis is not used: it tests all of a loop's pointers or none, and gives up on a
 * loop that has one access through a loaded index, or a dependence that a vector could not keep. */
#include "compile/ir/heat.h"
#include "compile/ir/loops.h"
#include "compile/ir/passes.h"
#include "compile/ir/scopes.h"
#include "shim/evolution.h"
#include "shim/scopes.h"
#include "support/bits.h"

#include <stdlib.h>

enum { ACCESS_LIMIT = 48 };
/* Constants are below the first, and strides and stretches below the second, so that no sum of them wraps. */
enum { REACH_BYTES = 1 << 20, STRETCH_BYTES = 1 << 28 };

/* Accesses at constant distances. */
typedef struct {
    ShimRecurrence address; /* with no base if it is unknown */
    int64_t first_byte, end_byte;
    ValueArray accesses;
} Stream;

typedef struct {
    uint32_t first, second;
    bool is_only_antidependent; /* their types show that no load reads what was stored */
} StreamPair;

typedef struct {
    Compilation *compilation;
    ShimEvolution *evolution;
    const LoopNest *nest;
    const SimpleLoop *loop;
    ValueArray accesses;
    IdArray stream_ids; /* by access */
    ARRAY(Stream) streams;
    ARRAY(StreamPair) conflicts; /* a stream that stores is in conflict with itself too */
    uint32_t size;
    IrValue test; /* if any, the loop needs a copy for when it fails */
    bool has_independent_trips;
} Sweep;

/* What copies of loops may cost, and how hot the current function is. */
typedef struct {
    const Heat *heat;
    double calls, budget;
} Allowance;

static void add_access(Sweep *sweep, IrValue access)
{
    Arena *arena = sweep->compilation->scratch;
    bool stores = LLVMIsAStoreInst(access);
    int64_t size_bytes = (int64_t)type_size_bytes(&sweep->compilation->ir,
                                                  LLVMTypeOf(stores ? LLVMGetOperand(access, 0) : access)),
            distance = 0;
    ShimRecurrence address = {0};
    shim_recurrence(sweep->evolution, sweep->nest->blocks[sweep->loop->header].block,
                    LLVMGetOperand(access, stores), &address);
    Stream *found = NULL;
    ARRAY_EACH (stream, sweep->streams)
        if (!found && address.base && stream->address.base == address.base &&
            stream->address.step == address.step &&
            shim_is_number(shim_add_multiple(sweep->evolution, address.start, -1, stream->address.start),
                           &distance) &&
            distance > -REACH_BYTES && distance < REACH_BYTES)
            found = stream;
    if (!found) {
        ARRAY_PUSH(arena, sweep->streams, (Stream){.address = address});
        found = &ARRAY_LAST(sweep->streams);
        distance = 0;
    }
    found->first_byte = MIN(found->first_byte, distance);
    found->end_byte = MAX(found->end_byte, distance + size_bytes);
    ARRAY_PUSH(arena, found->accesses, access);
    ARRAY_PUSH(arena, sweep->accesses, access);
    ARRAY_PUSH(arena, sweep->stream_ids, found - sweep->streams.items);
}

/* Returns false if the loop has no store, or has what would keep its trips in order anyway. */
static bool find_streams(Sweep *sweep)
{
    bool stores = false;
    ARRAY_EACH (block, sweep->loop->blocks)
        if (!shim_can_copy_block(sweep->nest->blocks[*block].block))
            return false;
    ARRAY_EACH (block, sweep->loop->blocks)
        BLOCK_EACH(instruction, sweep->nest->blocks[*block].block)
        {
            IrValue callee = direct_callee(instruction);
            bool is_access = LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
            sweep->size += target_instruction_size(&sweep->compilation->target, instruction);
            stores |= LLVMIsAStoreInst(instruction) != NULL;
            if ((LLVMIsACallInst(instruction) &&
                 !(callee && (is_annotation(callee) || has_attribute(callee, "speculatable")))) ||
                (is_access && (LLVMGetVolatile(instruction) || sweep->accesses.count == ACCESS_LIMIT)) ||
                sweep->size > OVERLAP_LOOP_SIZE)
                return false;
            if (is_access)
                add_access(sweep, instruction);
        }
    return stores;
}

static void add_conflict(Sweep *sweep, StreamPair pair)
{
    ARRAY_EACH (known, sweep->conflicts)
        if (MIN(known->first, known->second) == MIN(pair.first, pair.second) &&
            MAX(known->first, known->second) == MAX(pair.first, pair.second)) {
            known->is_only_antidependent &= pair.is_only_antidependent;
            return;
        }
    ARRAY_PUSH(sweep->compilation->scratch, sweep->conflicts, pair);
}

static void find_conflicts(Sweep *sweep)
{
    uint32_t count = sweep->accesses.count;
    bool depends[ACCESS_LIMIT * ACCESS_LIMIT];
    shim_find_dependences(sweep->evolution, sweep->accesses.items, count, depends);
    for (uint32_t store = 0; store < count; store++)
        for (uint32_t other = 0; other < count && LLVMIsAStoreInst(sweep->accesses.items[store]); other++)
            if (depends[store * count + other] || depends[other * count + store])
                add_conflict(sweep,
                             (StreamPair){sweep->stream_ids.items[store], sweep->stream_ids.items[other],
                                          .is_only_antidependent = !depends[store * count + other]});
}

/* constant + factor * unit, where the unit is 1 << `exponent`, or else `value`. */
typedef struct {
    int64_t constant, factor;
    IrValue value, exponent;
} Multiple;

static bool read_multiple(ShimExpression expression, Multiple *multiple)
{
    uint64_t number;
    *multiple = (Multiple){0};
    if (!shim_is_linear(expression, &multiple->constant, &multiple->factor, &multiple->value) ||
        multiple->factor <= -REACH_BYTES || multiple->factor >= REACH_BYTES)
        return false;
    IrValue value = multiple->value;
    if (value && LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMShl &&
        is_number(LLVMGetOperand(value, 0), &number) && number && number < REACH_BYTES) {
        multiple->factor *= (int64_t)number;
        multiple->exponent = LLVMGetOperand(value, 1);
        multiple->value = NULL;
    }
    return multiple->constant > -REACH_BYTES && multiple->constant < REACH_BYTES &&
           llabs(multiple->factor) < REACH_BYTES;
}

/* An address that stays within its object does not wrap around. */
static bool is_in_bounds(const Stream *stream)
{
    ARRAY_EACH (access, stream->accesses)
        for (IrValue pointer = LLVMGetOperand(*access, LLVMIsAStoreInst(*access) != NULL);
             pointer != stream->address.base; pointer = LLVMGetOperand(pointer, 0))
            if (!LLVMIsAGetElementPtrInst(pointer) || !LLVMIsInBounds(pointer))
                return false;
    return true;
}

/* Whether the streams touch no byte in two different trips, if the unit of their stride is small
 * and not zero. */
static bool keep_to_their_trips(const Sweep *sweep, const Stream *a, const Stream *b)
{
    Multiple stride, gap;
    if (!a->address.base || a->address.base != b->address.base || a->address.step != b->address.step ||
        !read_multiple(a->address.step, &stride) || stride.constant ||
        !read_multiple(shim_add_multiple(sweep->evolution, b->address.start, -1, a->address.start), &gap) ||
        (gap.factor && (gap.value != stride.value || gap.exponent != stride.exponent)) || !is_in_bounds(a) ||
        !is_in_bounds(b))
        return false;
    int64_t span =
        MAX(a->end_byte, gap.constant + b->end_byte) - MIN(a->first_byte, gap.constant + b->first_byte);
    return llabs(stride.factor) - llabs(gap.factor) >= span;
}

/* Takes the size of the copy from the budget, if the copy and its tests pay. */
static bool afford_copy(const Sweep *sweep, uint32_t test_count, Allowance *allowance)
{
    Compilation *compilation = sweep->compilation;
    double trips = sweep->nest->blocks[sweep->loop->header].frequency,
           entries = sweep->nest->blocks[sweep->loop->preheader].frequency;
    double size = sweep->size + OVERLAP_TEST_SIZE * test_count;
    double saved_work =
        allowance->calls * (trips * target_work_in(&compilation->target, OVERLAP_SAVED_CYCLES) -
                            entries * OVERLAP_TEST_SIZE * (test_count + 1));
    if (test_count > OVERLAP_TEST_LIMIT || compilation->target.width_moves < OVERLAP_LEAST_MOVES ||
        trips < OVERLAP_LEAST_TRIPS * entries || size > allowance->budget ||
        !heat_pays(compilation, allowance->heat, saved_work, size))
        return false;
    allowance->budget -= size;
    return true;
}

/* Returns whether the trips are independent, if need be under a test of the stride that all streams share. */
static bool plan_stride(Sweep *sweep, Allowance *allowance)
{
    if (!sweep->conflicts.count || sweep->loop->blocks.count > 1)
        return false;
    const Stream *streams = sweep->streams.items;
    ShimExpression step = streams[sweep->conflicts.items[0].first].address.step;
    ARRAY_EACH (pair, sweep->conflicts)
        if (streams[pair->first].address.step != step ||
            !keep_to_their_trips(sweep, &streams[pair->first], &streams[pair->second]))
            return false;
    Multiple stride;
    read_multiple(step, &stride);
    int64_t largest_unit = STRETCH_BYTES / llabs(stride.factor);
    if (stride.exponent
            ? shim_greatest_value(sweep->evolution, stride.exponent) < bits_length(largest_unit)
            : shim_is_small_and_nonzero(sweep->evolution, sweep->nest->blocks[sweep->loop->header].block,
                                        stride.value, largest_unit))
        return true;
    if (!afford_copy(sweep, 1, allowance))
        return false;
    const Ir *ir = &sweep->compilation->ir;
    ir_before(ir, block_end(sweep->nest, sweep->loop->preheader));
    sweep->test = stride.exponent
                      ? ir_compare_constant(ir, LLVMIntULT, stride.exponent, bits_length(largest_unit))
                      : ir_compare_constant(ir, LLVMIntULT, ir_binary_constant(ir, LLVMSub, stride.value, 1),
                                            largest_unit);
    return true;
}

static bool has_known_stretch(const Sweep *sweep, const Stream *stream, uint64_t most_trips)
{
    int64_t step;
    return stream->address.base && shim_is_number(stream->address.step, &step) && step > -REACH_BYTES &&
           step < REACH_BYTES &&
           (sweep->loop->blocks.count == 1 || !step || most_trips < (uint64_t)(STRETCH_BYTES / llabs(step)));
}

static bool is_worth_testing(const Sweep *sweep, StreamPair pair, uint64_t most_trips)
{
    const Stream *a = &sweep->streams.items[pair.first], *b = &sweep->streams.items[pair.second];
    return a != b && !pair.is_only_antidependent && has_known_stretch(sweep, a, most_trips) &&
           has_known_stretch(sweep, b, most_trips) &&
           LLVMTypeOf(a->address.base) == LLVMTypeOf(b->address.base);
}

/* The offset of the stream's lowest byte in the whole loop, or of its highest. */
static ShimExpression extreme_byte(const Sweep *sweep, const Stream *stream, ShimExpression count,
                                   bool is_highest)
{
    int64_t step;
    shim_is_number(stream->address.step, &step);
    ShimExpression edge = shim_add_multiple(sweep->evolution, stream->address.start,
                                            is_highest ? stream->end_byte - 1 : stream->first_byte,
                                            shim_number(sweep->evolution, 1));
    return shim_add_multiple(sweep->evolution, edge, (step > 0) == is_highest ? step : 0, count);
}

/* Two stretches meet if the second's end lies no further above the first's start than their lengths together.
 */
static IrValue build_test(const Sweep *sweep, StreamPair pair, ShimExpression count)
{
    const Ir *ir = &sweep->compilation->ir;
    ShimEvolution *evolution = sweep->evolution;
    const Stream *a = &sweep->streams.items[pair.first], *b = &sweep->streams.items[pair.second];
    IrValue end = block_end(sweep->nest, sweep->loop->preheader);
    ShimExpression reach = shim_add_multiple(evolution, extreme_byte(sweep, b, count, true), -1,
                                             extreme_byte(sweep, a, count, false));
    ShimExpression lengths = shim_add_multiple(
        evolution, shim_add_multiple(evolution, reach, 1, extreme_byte(sweep, a, count, true)), -1,
        extreme_byte(sweep, b, count, false));
    IrValue distance = shim_expand(evolution, NULL, reach, end),
            limit = shim_expand(evolution, NULL, lengths, end);
    ir_before(ir, end);
    if (a->address.base != b->address.base)
        distance = ir_binary(ir, LLVMAdd, distance,
                             ir_binary(ir, LLVMSub, ir_reinterpret(ir, b->address.base, ir->address, false),
                                       ir_reinterpret(ir, a->address.base, ir->address, false)));
    return ir_compare(ir, LLVMIntUGT, distance, limit);
}

/* Keeps only the conflicts that it tests. */
static void plan_stretches(Sweep *sweep, Allowance *allowance)
{
    const ShimBlockFacts *blocks = sweep->nest->blocks, *header = &blocks[sweep->loop->header];
    uint64_t most_trips;
    ShimExpression count =
        header->exit_count == 1
            ? shim_exit_count(sweep->evolution, header->block, blocks[sweep->loop->latch].block, &most_trips)
            : NULL;
    uint32_t kept = 0;
    ARRAY_EACH (pair, sweep->conflicts)
        if (count && is_worth_testing(sweep, *pair, most_trips))
            sweep->conflicts.items[kept++] = *pair;
    sweep->conflicts.count = kept;
    if (!kept || !afford_copy(sweep, kept, allowance))
        return;
    ARRAY_EACH (pair, sweep->conflicts) {
        IrValue test = build_test(sweep, *pair, count);
        sweep->test = sweep->test ? ir_binary(&sweep->compilation->ir, LLVMAnd, sweep->test, test) : test;
    }
}

static void carry_out(const Sweep *sweep, IrValue function)
{
    const Ir *ir = &sweep->compilation->ir;
    LLVMBasicBlockRef header = sweep->nest->blocks[sweep->loop->header].block;
    if (sweep->test) {
        /* An address that the loop never uses may be poison. */
        ir_before(ir, block_end(sweep->nest, sweep->loop->preheader));
        LLVMBasicBlockRef copy = shim_copy_loop_unless(header, LLVMBuildFreeze(ir->builder, sweep->test, ""));
        shim_mark_loops(function, &(ShimLoopMark){.header = copy, .name = "llvm.loop.unroll.disable"}, 1);
    }
    if (sweep->has_independent_trips) {
        ShimLoopMark marks[] = {{.header = header, .name = SHIM_INDEPENDENT_TRIPS},
                                {.header = header, .name = "llvm.loop.unroll.disable"}};
        shim_mark_loops(function, marks, COUNT_OF(marks));
        return;
    }
    LLVMBasicBlockRef entry = LLVMGetSuccessor(block_end(sweep->nest, sweep->loop->preheader), 0);
    ARRAY_EACH (pair, sweep->conflicts)
        declare_apart_after(sweep->compilation, entry, sweep->streams.items[pair->first].accesses,
                            sweep->streams.items[pair->second].accesses);
}

/* LLVM's own alias analysis may not see as much, and would leave such a load in the loop. */
static bool free_invariant_loads(const Sweep *sweep)
{
    ValueArray stores = {0};
    bool has_any = false;
    ARRAY_EACH (access, sweep->accesses)
        if (LLVMIsAStoreInst(*access))
            ARRAY_PUSH(sweep->compilation->scratch, stores, *access);
    ARRAY_EACH (stream, sweep->streams) {
        int64_t step;
        bool is_free = stream->address.base && shim_is_number(stream->address.step, &step) && !step;
        ARRAY_EACH (pair, sweep->conflicts)
            is_free &=
                &sweep->streams.items[pair->first] != stream && &sweep->streams.items[pair->second] != stream;
        if (is_free)
            shim_declare_apart(stream->accesses.items, stream->accesses.count, stores.items, stores.count);
        has_any |= is_free;
    }
    return has_any;
}

static bool separate_in_function(Compilation *compilation, IrValue function, Allowance *allowance)
{
    run_function_passes(compilation, function, "loop-simplify");
    LoopNest nest = find_loop_nest(compilation->scratch, function);
    ShimEvolution *evolution = shim_open_evolution(function);
    ARRAY(Sweep) planned = {0};
    bool has_changed = false;
    ARRAY_EACH (loop, nest.loops) {
        Sweep sweep = {.compilation = compilation, .evolution = evolution, .nest = &nest, .loop = loop};
        if (!loop->is_innermost || !find_streams(&sweep))
            continue;
        find_conflicts(&sweep);
        has_changed |= free_invariant_loads(&sweep);
        sweep.has_independent_trips = plan_stride(&sweep, allowance);
        if (!sweep.has_independent_trips)
            plan_stretches(&sweep, allowance);
        if (sweep.test || sweep.has_independent_trips)
            ARRAY_PUSH(compilation->scratch, planned, sweep);
        has_changed |= sweep.test != NULL;
    }
    shim_close_evolution(evolution);
    ARRAY_EACH (sweep, planned)
        carry_out(sweep, function);
    return has_changed;
}

ValueArray separate_streams(Compilation *compilation)
{
    ValueArray changed = {0};
    if (!compilation->enables[OPTIMISE_ALIAS_ANALYSIS])
        return changed;
    Heat heat = estimate_heat(compilation);
    Allowance allowance = {.heat = &heat, .budget = heat_budget(compilation, &heat, OVERLAP_BUDGET)};
    ARRAY_EACH (entry, heat.functions) {
        allowance.calls = entry->calls;
        if (entry->block_count > 1 && is_for_speed(entry->function) &&
            separate_in_function(compilation, entry->function, &allowance))
            ARRAY_PUSH(compilation->scratch, changed, entry->function);
    }
    return changed;
}
