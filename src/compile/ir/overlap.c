/* Accesses that may meet keep the trips of a loop from overlapping. Two things can show that they do not.
 *
 * Where a loop sweeps over memory that alias analysis cannot tell apart, a test before it compares the
 * stretches. If they are apart it runs as one that knows so, and else as a copy that does not.
 *
 * Where the stride is no constant, the scheduler cannot compute distances. So a loop is marked if its stride
 * is known to clear all that one trip touches. */
#include "compile/ir/heat.h"
#include "compile/ir/loops.h"
#include "compile/ir/passes.h"
#include "shim/evolution.h"
#include "support/bits.h"

#include <stdlib.h>

enum { ACCESS_LIMIT = 48, TEST_LIMIT = 6, SIZE_LIMIT = 120, LEAST_TRIPS = 8, REACH_BYTES = 1 << 20 };

/* Accesses at constant distances. */
typedef struct {
    ShimRecurrence address; /* with no base if it is unknown */
    int64_t first_byte, end_byte;
    ValueArray accesses;
} Stream;

typedef struct {
    uint32_t first, second;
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
    IrValue are_apart;
} Sweep;

static void add_access(Sweep *sweep, IrValue access)
{
    Arena *arena = sweep->compilation->arena;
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
        BLOCK_EACH(instruction, sweep->nest->blocks[*block].block)
        {
            IrValue callee = direct_callee(instruction);
            bool is_access = LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
            sweep->size += target_instruction_size(&sweep->compilation->target, instruction);
            stores |= LLVMIsAStoreInst(instruction) != NULL;
            if ((LLVMIsACallInst(instruction) &&
                 !(callee && (is_annotation(callee) || has_attribute(callee, "speculatable")))) ||
                (is_access && (LLVMGetVolatile(instruction) || sweep->accesses.count == ACCESS_LIMIT)) ||
                sweep->size > SIZE_LIMIT)
                return false;
            if (is_access)
                add_access(sweep, instruction);
        }
    return stores;
}

static void find_conflicts(Sweep *sweep)
{
    uint32_t count = sweep->accesses.count;
    bool meet[ACCESS_LIMIT * ACCESS_LIMIT], is_listed[ACCESS_LIMIT][ACCESS_LIMIT] = {0};
    shim_find_meetings(sweep->evolution, sweep->accesses.items, count, meet);
    for (uint32_t store = 0; store < count; store++)
        for (uint32_t other = 0; other < count && LLVMIsAStoreInst(sweep->accesses.items[store]); other++) {
            StreamPair pair = {sweep->stream_ids.items[store], sweep->stream_ids.items[other]};
            if (!meet[store * count + other] || is_listed[pair.first][pair.second])
                continue;
            is_listed[pair.first][pair.second] = is_listed[pair.second][pair.first] = true;
            ARRAY_PUSH(sweep->compilation->arena, sweep->conflicts, pair);
        }
}

/* constant + factor * unit, where the unit is 1 << `exponent`, or else a value that is not zero. */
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
        (LLVMGetNUW(value) || LLVMGetNSW(value)) && is_number(LLVMGetOperand(value, 0), &number) && number &&
        number < REACH_BYTES) {
        multiple->factor *= (int64_t)number;
        multiple->exponent = LLVMGetOperand(value, 1);
        multiple->value = NULL;
    }
    return multiple->constant > -REACH_BYTES && multiple->constant < REACH_BYTES;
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

/* Whether the streams touch no byte in two different trips, by a stride that is no constant. */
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
    return llabs(stride.factor) - llabs(gap.factor) >= span &&
           (stride.exponent ||
            (stride.value && shim_is_nonzero(sweep->evolution, stride.value,
                                             block_end(sweep->nest, sweep->loop->preheader))));
}

static bool has_independent_trips(const Sweep *sweep)
{
    ARRAY_EACH (pair, sweep->conflicts)
        if (!keep_to_their_trips(sweep, &sweep->streams.items[pair->first],
                                 &sweep->streams.items[pair->second]))
            return false;
    return sweep->loop->blocks.count == 1;
}

static bool can_test(const Sweep *sweep, StreamPair pair)
{
    const ShimRecurrence *a = &sweep->streams.items[pair.first].address,
                         *b = &sweep->streams.items[pair.second].address;
    int64_t step;
    return pair.first != pair.second && a->base && b->base && LLVMTypeOf(a->base) == LLVMTypeOf(b->base) &&
           shim_is_number(a->step, &step) && shim_is_number(b->step, &step);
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
static void plan_tests(Sweep *sweep, const Heat *heat, double calls, double *budget)
{
    enum { OVERLAPPED_CYCLES = 4, TEST_SIZE = 4 };
    Compilation *compilation = sweep->compilation;
    const ShimBlockFacts *blocks = sweep->nest->blocks, *header = &blocks[sweep->loop->header];
    uint32_t kept = 0;
    ARRAY_EACH (pair, sweep->conflicts)
        if (can_test(sweep, *pair))
            sweep->conflicts.items[kept++] = *pair;
    sweep->conflicts.count = kept;
    double entries = blocks[sweep->loop->preheader].frequency, size = sweep->size + TEST_SIZE * kept;
    double saved_work = calls * (header->frequency * target_work_in(&compilation->target, OVERLAPPED_CYCLES) -
                                 entries * TEST_SIZE * (kept + 1));
    if (!kept || kept > TEST_LIMIT || compilation->target.width_moves < 3 ||
        header->frequency < LEAST_TRIPS * entries || size > *budget ||
        !heat_pays(compilation, heat, saved_work, size))
        return;
    /* With no other exit, the streams really go as far as the count says, so their lengths do not overflow.
     */
    uint64_t most;
    ShimExpression count = header->exit_count == 1 ? shim_exit_count(sweep->evolution, header->block,
                                                                     blocks[sweep->loop->latch].block, &most)
                                                   : NULL;
    if (!count || (sweep->loop->blocks.count > 1 && most >= REACH_BYTES))
        return;
    ARRAY_EACH (pair, sweep->conflicts) {
        IrValue test = build_test(sweep, *pair, count);
        sweep->are_apart =
            sweep->are_apart ? ir_binary(&compilation->ir, LLVMAnd, sweep->are_apart, test) : test;
    }
    /* An address that the loop never uses may be poison. */
    sweep->are_apart = LLVMBuildFreeze(compilation->ir.builder, sweep->are_apart, "");
    *budget -= size;
}

static void make_versions(const Sweep *sweep, IrValue function)
{
    LLVMBasicBlockRef copy =
        shim_copy_loop_unless(sweep->nest->blocks[sweep->loop->header].block, sweep->are_apart);
    shim_mark_loops(function, &(ShimLoopMark){copy, "llvm.loop.unroll.disable", 0}, 1);
    ARRAY_EACH (pair, sweep->conflicts) {
        const ValueArray *a = &sweep->streams.items[pair->first].accesses,
                         *b = &sweep->streams.items[pair->second].accesses;
        shim_declare_apart(a->items, a->count, b->items, b->count);
    }
}

/* LLVM's own alias analysis may not see as much, and would leave such a load in the loop. */
static bool free_invariant_loads(const Sweep *sweep)
{
    ValueArray stores = {0};
    bool has_any = false;
    ARRAY_EACH (access, sweep->accesses)
        if (LLVMIsAStoreInst(*access))
            ARRAY_PUSH(sweep->compilation->arena, stores, *access);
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

static bool separate_in_function(Compilation *compilation, const Heat *heat, const FunctionHeat *entry,
                                 double *budget)
{
    IrValue function = entry->function;
    run_function_passes(compilation, function, "loop-simplify");
    LoopNest nest = find_loop_nest(compilation->arena, function);
    ShimEvolution *evolution = shim_open_evolution(function);
    ARRAY(Sweep) tested = {0};
    bool has_changed = false;
    ARRAY_EACH (loop, nest.loops) {
        Sweep sweep = {.compilation = compilation, .evolution = evolution, .nest = &nest, .loop = loop};
        if (!loop->is_innermost || !find_streams(&sweep))
            continue;
        find_conflicts(&sweep);
        has_changed |= free_invariant_loads(&sweep);
        if (sweep.conflicts.count && has_independent_trips(&sweep)) {
            LLVMBasicBlockRef header = nest.blocks[loop->header].block;
            shim_mark_loops(function,
                            (ShimLoopMark[]){{header, SHIM_INDEPENDENT_TRIPS, 0},
                                             {header, "llvm.loop.unroll.disable", 0}},
                            2);
            continue;
        }
        plan_tests(&sweep, heat, entry->calls, budget);
        if (sweep.are_apart)
            ARRAY_PUSH(compilation->arena, tested, sweep);
    }
    shim_close_evolution(evolution);
    ARRAY_EACH (sweep, tested)
        make_versions(sweep, function);
    return has_changed || tested.count;
}

ValueArray separate_streams(Compilation *compilation)
{
    ValueArray changed = {0};
    if (!compilation->enables[OPTIMISE_OVERLAP] || !compilation->enables[OPTIMISE_ALIAS_ANALYSIS] ||
        compilation->growth == 0)
        return changed;
    Heat heat = estimate_heat(compilation);
    double budget = compilation->growth * (150 + MIN(heat.size, 8000) / 10.0);
    ARRAY_EACH (entry, heat.functions)
        if (entry->block_count > 1 && is_for_speed(entry->function) &&
            separate_in_function(compilation, &heat, entry, &budget))
            ARRAY_PUSH(compilation->arena, changed, entry->function);
    return changed;
}
