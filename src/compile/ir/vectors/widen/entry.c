/* The code before a widened loop: the parts of its addresses, and the tests that decide whether it may run.
 *
 * Stretches of memory are compared modulo the size of the address space, so only their lengths must not wrap.
 * They cannot where each trip makes the access. Elsewhere, the steps and the counts are tested too. */
#include "compile/ir/vectors/widen/plan.h"
#include "support/bits.h"

#include <stdlib.h>

typedef struct {
    Plan *plan;
    IrValue place, last_trip, holds;
} Entry;

typedef struct {
    IrValue first, length;
} Stretch;

/* What a loop that never runs would have used may be poison. */
static IrValue expand(const Entry *entry, ShimExpression expression)
{
    IrValue value = shim_expand(entry->plan->evolution, NULL, expression, entry->place);
    return LLVMIsConstant(value) || is_innermost(entry->plan)
               ? value
               : LLVMBuildFreeze(entry->plan->ir->builder, value, "");
}

static void require(Entry *entry, LLVMIntPredicate predicate, IrValue a, IrValue b)
{
    const Ir *ir = entry->plan->ir;
    IrValue holds = ir_compare(ir, predicate, a, b);
    entry->holds = ir_binary(ir, LLVMAnd, entry->holds,
                             LLVMIsAConstantInt(holds) ? holds : LLVMBuildFreeze(ir->builder, holds, ""));
}

static IrValue number(const Entry *entry, int64_t value)
{
    return ir_constant(entry->plan->ir->address, (uint64_t)value);
}

static IrValue is_negative(const Entry *entry, IrValue value)
{
    return ir_compare(entry->plan->ir, LLVMIntSLT, value, number(entry, 0));
}

static IrValue magnitude(const Entry *entry, IrValue value)
{
    const Ir *ir = entry->plan->ir;
    return ir_select(ir, is_negative(entry, value), LLVMBuildNeg(ir->builder, value, ""), value);
}

static void require_short(Entry *entry, IrValue step, IrValue last_trip)
{
    enum { UNKNOWN_STEP_BYTES = 1 << 14 };
    uint64_t size = UNKNOWN_STEP_BYTES;
    is_number(magnitude(entry, step), &size);
    require(entry, LLVMIntULE, magnitude(entry, step), number(entry, (int64_t)size));
    if (size)
        require(entry, LLVMIntULT, last_trip, number(entry, (int64_t)(STRETCH_BYTES / size)));
}

/* Its first byte is counted from the stream's start. */
static Stretch find_stretch(Entry *entry, const Stream *stream)
{
    const Ir *ir = entry->plan->ir;
    Stretch stretch = {number(entry, stream->first_byte),
                       number(entry, stream->end_byte - stream->first_byte)};
    for (uint32_t level = 0; level <= stream->sweep.depth; level++) {
        bool is_outer = level == stream->sweep.depth;
        IrValue step = is_outer ? stream->step : stream->inner_steps[level],
                last = is_outer ? entry->last_trip
                                : inner_loop_at(entry->plan, stream->sweep.inner[level].header)->last,
                span = ir_binary(ir, LLVMMul, magnitude(entry, step), last);
        if (stream->is_conditional)
            require_short(entry, step, last);
        stretch.first = ir_binary(ir, LLVMSub, stretch.first,
                                  ir_select(ir, is_negative(entry, step), span, number(entry, 0)));
        stretch.length = ir_binary(ir, LLVMAdd, stretch.length, span);
    }
    stretch.first = ir_binary(ir, LLVMAdd, stretch.first, stream->start);
    return stretch;
}

static void require_apart(Entry *entry, StreamPair pair)
{
    const Ir *ir = entry->plan->ir;
    const Stream *streams[] = {&entry->plan->streams.items[pair.first],
                               &entry->plan->streams.items[pair.second]};
    Stretch stretches[2];
    for (int side = 0; side < 2; side++) {
        stretches[side] = find_stretch(entry, streams[side]);
        stretches[side].first =
            ir_binary(ir, LLVMAdd, ir_reinterpret(ir, streams[side]->sweep.outer.base, ir->address, false),
                      stretches[side].first);
    }
    for (int side = 0; side < 2; side++)
        require(entry, LLVMIntUGE, ir_binary(ir, LLVMSub, stretches[!side].first, stretches[side].first),
                stretches[side].length);
}

static void require_of_stream(Entry *entry, const Stream *stream)
{
    const Ir *ir = entry->plan->ir;
    uint64_t step;
    if (stream->object_bytes) {
        Stretch stretch = find_stretch(entry, stream);
        IrValue size = number(entry, (int64_t)stream->object_bytes);
        require(entry, LLVMIntULT, stretch.first, size);
        require(entry, LLVMIntULE, stretch.length, ir_binary(ir, LLVMSub, size, stretch.first));
    }
    /* A trip of the inner loop moves it past all that the lanes touch. */
    if (needs_period_test(stream) && is_number(magnitude(entry, stream->step), &step))
        require(
            entry, LLVMIntUGE, magnitude(entry, stream->inner_steps[0]),
            number(entry, (int64_t)step * (entry->plan->lanes - 1) + stream->end_byte - stream->first_byte));
}

IrValue prepare_entry(Plan *plan, IrValue *last_trip)
{
    const Ir *ir = plan->ir;
    Entry entry = {plan, block_end(plan->nest, plan->loop->preheader), .holds = ir_constant(ir->i1, 1)};
    ir_before(ir, entry.place);
    *last_trip = entry.last_trip = expand(&entry, plan->last_trip);
    require(&entry, LLVMIntUGE, entry.last_trip, number(&entry, plan->lanes - 1));
    ARRAY_EACH (inner, plan->inner_loops)
        inner->last = inner->last_trip ? expand(&entry, inner->last_trip) : NULL;
    ARRAY_EACH (carried, plan->carried) {
        if (carried->kind == CARRIED_COUNTER || carried->kind == CARRIED_PLACE) {
            carried->first = expand(&entry, carried->counter.start);
            carried->step = expand(&entry, carried->counter.step);
        }
        /* The number of a trip is kept in 32 bits. */
        if (carried->kind == CARRIED_EXTREME && plan->most_last_trip > INT32_MAX)
            require(&entry, LLVMIntULE, entry.last_trip, number(&entry, INT32_MAX));
    }
    ARRAY_EACH (stream, plan->streams) {
        stream->start = expand(&entry, stream->sweep.outer.start);
        stream->step = expand(&entry, stream->sweep.outer.step);
        for (uint32_t level = 0; level < stream->sweep.depth; level++)
            stream->inner_steps[level] = expand(&entry, stream->sweep.inner[level].step);
        require_of_stream(&entry, stream);
    }
    ARRAY_EACH (pair, plan->tests)
        require_apart(&entry, *pair);
    return entry.holds;
}
