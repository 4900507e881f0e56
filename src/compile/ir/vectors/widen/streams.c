/* The memory of a widened loop. Side by side, an access of a later trip may come before one of an earlier.
 *
 * What must hold:
 * - Each varying address is a sum of steps, one for each loop around it.
 * - No store meets an access of another lane. Within a stream, the distances show that. Two streams are
 * parted by alias analysis, or by all that they ever touch, which may take a test before the loop.
 * - A group moves its loads up and its stores down, and none passes another access to its bytes.
 * - A masked load is made in all lanes, so the trip must make it anyway, or it must lie within a variable.
 *   The alignment that it states holds only in the lanes that would make it.
 * - A masked store writes back what it found, in the lanes that would not store. That is harmless if the trip
 *   accesses those bytes anyway, for then no other core or device may be writing them; or if they lie within
 * a variable whose address nothing outside the program can know. Its type and its scopes say nothing of the
 * bytes that it only writes back, so it keeps just the tags that it shares with that other access. */
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/widen/plan.h"
#include "shim/vectoriser.h"
#include "support/bits.h"

#include <stdlib.h>

static bool is_near(ShimExpression expression, int64_t *number)
{
    return expression && shim_is_number(expression, number) && llabs(*number) < REACH_BYTES;
}

static bool is_parallel(const ShimSweep *a, const ShimSweep *b)
{
    bool is_same = a->outer.base == b->outer.base && a->outer.step == b->outer.step && a->depth == b->depth;
    for (uint32_t level = 0; is_same && level < a->depth; level++)
        is_same =
            a->inner[level].header == b->inner[level].header && a->inner[level].step == b->inner[level].step;
    return is_same;
}

static bool find_distance(const Plan *plan, const ShimSweep *from, const ShimSweep *to, int64_t *bytes)
{
    return is_near(shim_add_multiple(plan->evolution, to->outer.start, -1, from->outer.start), bytes);
}

static bool runs_each_trip(const Plan *plan, uint32_t block)
{
    const LoopNest *nest = plan->nest;
    while (nest->runs_each_trip[block] && nest->blocks[block].loop != plan->loop->header)
        block = inner_loop_at(plan, nest->blocks[nest->blocks[block].loop].block)->loop->preheader;
    return nest->runs_each_trip[block];
}

void add_access(Plan *plan, IrValue instruction, IrValue model, const ShimSweep *sweep)
{
    Member *member = member_of(plan, instruction);
    Access access = {instruction,     model,         member->block, .is_stray = instruction != model,
                     .stream = NO_ID, .group = NO_ID};
    access.stores = LLVMIsAStoreInst(instruction);
    access.type = LLVMTypeOf(access.stores ? LLVMGetOperand(instruction, 0) : instruction);
    access.size_bytes = (int64_t)type_size_bytes(plan->ir, access.type);
    access.alignment_bytes = LLVMGetAlignment(model);
    access.is_masked = plan->maskers[member->block] != NO_ID;
    for (uint32_t id = 0; sweep && access.stream == NO_ID; id++) {
        if (id == plan->streams.count)
            ARRAY_PUSH(plan->arena, plan->streams, (Stream){.sweep = *sweep});
        Stream *stream = &plan->streams.items[id];
        if (!is_parallel(&stream->sweep, sweep) ||
            !find_distance(plan, &stream->sweep, sweep, &access.offset_bytes))
            continue;
        access.stream = id;
        stream->first_byte = MIN(stream->first_byte, access.offset_bytes);
        stream->end_byte = MAX(stream->end_byte, access.offset_bytes + access.size_bytes);
        stream->loads |= !access.stores;
        stream->stores |= access.stores;
        stream->keeps_loads |= instruction != model;
        stream->is_conditional |= !runs_each_trip(plan, member->block);
    }
    member->access = plan->accesses.count;
    ARRAY_PUSH(plan->arena, plan->accesses, access);
}

static bool list_accesses(Plan *plan)
{
    ARRAY_EACH (member, plan->members) {
        IrValue access = member->instruction;
        ShimSweep sweep;
        if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access))
            continue;
        bool has_sweep = shim_sweep(plan->evolution, plan->header, access, &sweep);
        if (!has_sweep && (member->is_varying || plan->maskers[member->block] != NO_ID))
            return false;
        add_access(plan, access, access, has_sweep ? &sweep : NULL);
        uint64_t bits = type_width_bits(plan->ir, ARRAY_LAST(plan->accesses).type);
        if (member->is_varying &&
            (!is_lane_width(bits) || LLVMGetPointerAddressSpace(LLVMTypeOf(sweep.outer.base))))
            return false;
    }
    return plan->accesses.count && plan->accesses.count <= WIDEN_ACCESS_LIMIT;
}

/* From the stream's start, in all trips. Returns false unless these are constants. */
static bool find_extent(const Plan *plan, const Stream *stream, bool with_outer, int64_t *first, int64_t *end)
{
    *first = stream->first_byte;
    *end = stream->end_byte;
    for (uint32_t level = 0; level < stream->sweep.depth + with_outer; level++) {
        bool is_outer = level == stream->sweep.depth;
        int64_t step, last = 0;
        if (!is_near(is_outer ? stream->sweep.outer.step : stream->sweep.inner[level].step, &step) ||
            (step && !is_near(is_outer ? plan->last_trip
                                       : inner_loop_at(plan, stream->sweep.inner[level].header)->last_trip,
                              &last)) ||
            last < 0 || llabs(step * last) >= STRETCH_BYTES)
            return false;
        *(step < 0 ? first : end) += step * last;
    }
    return true;
}

static bool has_known_counts(const Plan *plan, const Stream *stream)
{
    for (uint32_t level = 0; level < stream->sweep.depth; level++)
        if (!inner_loop_at(plan, stream->sweep.inner[level].header)->last_trip)
            return false;
    return true;
}

/* Masked accesses */

/* NULL unless the trip accesses those bytes whatever the mask. */
static const Access *find_unmasked(const Plan *plan, const Access *masked)
{
    const LoopNest *nest = plan->nest;
    uint32_t masker = plan->maskers[masked->block];
    ARRAY_EACH (other, plan->accesses)
        if (other->stream == masked->stream && other->offset_bytes == masked->offset_bytes &&
            other->size_bytes >= masked->size_bytes &&
            (other->block == masker ||
             (nest->blocks[other->block].loop == plan->loop->header && nest->runs_each_trip[other->block])))
            return other;
    return NULL;
}

/* What the parts of its address show. */
static uint32_t proven_alignment(const Plan *plan, const Access *access)
{
    const ShimSweep *sweep = &plan->streams.items[access->stream].sweep;
    uint32_t all = shim_pointer_alignment(sweep->outer.base, access->instruction) |
                   shim_alignment(plan->evolution,
                                  shim_add_multiple(plan->evolution, sweep->outer.start, 1,
                                                    shim_number(plan->evolution, access->offset_bytes))) |
                   shim_alignment(plan->evolution, sweep->outer.step);
    for (uint32_t level = 0; level < sweep->depth; level++)
        all |= shim_alignment(plan->evolution, sweep->inner[level].step);
    return all & -all;
}

static bool allow_masked(const Plan *plan, Access *access)
{
    Stream *stream = &plan->streams.items[access->stream];
    const Access *unmasked = find_unmasked(plan, access);
    access->alignment_bytes =
        MIN(access->alignment_bytes, unmasked ? unmasked->alignment_bytes : proven_alignment(plan, access));
    if (unmasked) {
        access->cover = access->stores ? unmasked->model : NULL;
        return true;
    }
    access->is_stray = access->stores;
    bool is_private = false;
    int64_t start, first, end;
    stream->object_bytes = shim_object_bytes(stream->sweep.outer.base, &is_private);
    if (!stream->object_bytes || (access->stores && !is_private) || !has_known_counts(plan, stream))
        return false;
    if (!is_near(stream->sweep.outer.start, &start) || !find_extent(plan, stream, true, &first, &end))
        return true;
    bool is_within = start + first >= 0 && start + end <= (int64_t)stream->object_bytes;
    stream->object_bytes = 0;
    return is_within;
}

/* Between streams */

static bool part_streams(Plan *plan, StreamPair pair)
{
    if (pair.first == NO_ID || pair.second == NO_ID)
        return false;
    const Stream *a = &plan->streams.items[pair.first], *b = &plan->streams.items[pair.second];
    int64_t distance, first[2], end[2];
    if (a->sweep.outer.base == b->sweep.outer.base) {
        if (find_distance(plan, &a->sweep, &b->sweep, &distance)) /* then they most likely do meet */
            return find_extent(plan, a, true, &first[0], &end[0]) &&
                   find_extent(plan, b, true, &first[1], &end[1]) &&
                   (end[0] <= distance + first[1] || distance + end[1] <= first[0]);
        if (a->sweep.depth || b->sweep.depth)
            return false;
    }
    ARRAY_EACH (test, plan->tests)
        if (test->first == pair.first && test->second == pair.second)
            return true;
    ARRAY_PUSH(plan->arena, plan->tests, pair);
    return has_known_counts(plan, a) && has_known_counts(plan, b) && plan->tests.count <= WIDEN_TEST_LIMIT;
}

static bool may_share_object(const Access *a, const Access *b)
{
    IrValue first = base_of(LLVMGetOperand(a->model, a->stores)),
            second = base_of(LLVMGetOperand(b->model, b->stores));
    bool is_private;
    return first == second || !shim_object_bytes(first, &is_private) ||
           !shim_object_bytes(second, &is_private);
}

static bool find_tests(Plan *plan)
{
    size_t count = plan->accesses.count;
    const Access *accesses = plan->accesses.items;
    IrValue *models = ARENA_NEW(plan->arena, IrValue, count);
    bool *depends = ARENA_NEW(plan->arena, bool, count *count);
    for (size_t index = 0; index < count; index++)
        models[index] = accesses[index].model;
    shim_find_dependences(plan->evolution, models, count, depends);
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < row; column++) {
            const Access *a = &accesses[row], *b = &accesses[column];
            bool may_meet = depends[row * count + column] || depends[column * count + row] ||
                            ((a->is_stray || b->is_stray) && may_share_object(a, b));
            if ((a->stores || b->stores) && a->stream != b->stream && may_meet &&
                !part_streams(plan, (StreamPair){MIN(a->stream, b->stream), MAX(a->stream, b->stream)}))
                return false;
        }
    return true;
}

/* Within a stream */

/* The greatest number of which the inner loops move the stream by multiples; 0 if there are none. */
static bool find_period(const Stream *stream, int64_t *period)
{
    *period = 0;
    for (uint32_t level = 0; level < stream->sweep.depth; level++) {
        int64_t step;
        if (!is_near(stream->sweep.inner[level].step, &step))
            return false;
        for (step = llabs(step); step;) {
            int64_t rest = *period % step;
            *period = step;
            step = rest;
        }
    }
    return true;
}

bool needs_period_test(const Stream *stream)
{
    int64_t period;
    return stream->stores && !find_period(stream, &period);
}

static bool overlap(const Access *a, const Access *b, int64_t shift_bytes, int64_t period)
{
    int64_t distance = b->offset_bytes + shift_bytes - a->offset_bytes;
    if (!period)
        return distance < a->size_bytes && -distance < b->size_bytes;
    distance = (distance % period + period) % period;
    return distance < a->size_bytes || period - distance < b->size_bytes;
}

static bool keeps_lanes_apart(const Plan *plan, uint32_t id, uint32_t lanes)
{
    const Stream *stream = &plan->streams.items[id];
    int64_t step, period, first, end;
    if (!is_near(stream->sweep.outer.step, &step) ||
        (!find_period(stream, &period) && stream->sweep.depth > 1))
        return false;
    if (find_extent(plan, stream, false, &first, &end) && end - first <= llabs(step))
        return true;
    ARRAY_EACH (a, plan->accesses)
        ARRAY_EACH (b, plan->accesses)
            for (int64_t lane = 1;
                 lane < lanes && a->stream == id && b->stream == id && (a->stores || b->stores); lane++)
                if (overlap(a, b, lane * step, period))
                    return false;
    return true;
}

bool allows_lanes(const Plan *plan, uint32_t lanes)
{
    for (uint32_t id = 0; id < plan->streams.count; id++)
        if (plan->streams.items[id].stores && !keeps_lanes_apart(plan, id, lanes))
            return false;
    return true;
}

/* Groups */

static bool are_alike(const Access *a, const Access *b)
{
    return a->stream == b->stream && a->block == b->block && a->stores == b->stores && a->type == b->type;
}

/* The ungrouped accesses like `lowest` in the `width` elements from it on. */
static Group collect(const Plan *plan, const Access *lowest, GroupForm form, uint32_t width)
{
    Group group = {form, width, .offset_bytes = lowest->offset_bytes};
    ARRAY_EACH (member, plan->members) {
        const Access *access = member->access == NO_ID ? NULL : &plan->accesses.items[member->access];
        if (!access || access->group != NO_ID || (width == 1 ? access != lowest : !are_alike(access, lowest)))
            continue;
        int64_t distance = access->offset_bytes - lowest->offset_bytes;
        if (distance >= 0 && distance < width * access->size_bytes && distance % access->size_bytes == 0) {
            ARRAY_PUSH(plan->arena, group.accesses, member->access);
            group.used_width = MAX(group.used_width, position_in(&group, access) + 1);
        }
    }
    return group;
}

/* Whether no access of a group passes another to its bytes, which also leaves no two stores to one place. */
static bool keeps_order(const Plan *plan, const Group *group)
{
    ARRAY_EACH (id, group->accesses) {
        const Access *access = &plan->accesses.items[*id];
        ARRAY_EACH (other, plan->accesses) {
            const Access *store = access->stores ? access : other, *load = access->stores ? other : access;
            if (other != access && store->stores && other->stream == access->stream &&
                other->block == access->block && overlap(access, other, 0, 0) &&
                (load->stores || member_of(plan, load->instruction) > member_of(plan, store->instruction)))
                return false;
        }
    }
    return true;
}

/* Whether the innermost loop around it goes from element to element, in whole rows of that length. */
static bool walks_along_row(const Plan *plan, const Access *access, uint32_t row)
{
    const ShimSweep *sweep = &plan->streams.items[access->stream].sweep;
    const ShimBlockFacts *header = &plan->nest->blocks[access->block];
    const InnerLoop *inner = inner_loop_at(plan, header->block);
    int64_t step;
    return inner && inner->loop->blocks.count == 1 && sweep->depth &&
           sweep->inner[0].header == header->block && is_near(sweep->inner[0].step, &step) &&
           llabs(step) == access->size_bytes && !header->has_unroll_pragma &&
           (header->trip_count ? header->trip_count : header->trip_multiple) % row == 0 && row > 1 &&
           row * row <= WIDEN_GROUP_LIMIT && row * plan->accesses.count <= WIDEN_ACCESS_LIMIT &&
           row * plan->members.count <= WIDEN_INSTRUCTION_LIMIT;
}

static Group form_group(const Plan *plan, const Access *access)
{
    int64_t step = 0, size = access->size_bytes;
    uint32_t row = plan->compilation->vectors->bits / 8 / (uint32_t)size;
    is_near(plan->streams.items[access->stream].sweep.outer.step, &step);
    if (!is_varying(plan, access->instruction))
        return collect(plan, access, GROUP_UNIFORM, 1);
    if (llabs(step) == size)
        return collect(plan, access, step < 0 ? GROUP_REVERSED : GROUP_DENSE, 1);
    if (step > 0 && step % size == 0 && step / size <= WIDEN_WIDEST_STRIDE) {
        Group group = collect(plan, access, GROUP_DENSE, (uint32_t)(step / size));
        if ((!access->stores || group.accesses.count == group.width) && keeps_order(plan, &group))
            return group;
    }
    Group group = collect(plan, access, GROUP_ROWS, MAX(row, 1));
    bool is_whole = group.used_width == row && group.accesses.count >= row && keeps_order(plan, &group);
    if (is_whole)
        return group;
    group = collect(plan, access, GROUP_ROWS, 1);
    group.unrolling = walks_along_row(plan, access, row) ? row : 0;
    return group;
}

static void find_groups(Plan *plan)
{
    ARRAY_EACH (access, plan->accesses)
        while (access->stream != NO_ID && access->group == NO_ID) {
            const Access *lowest = access;
            ARRAY_EACH (other, plan->accesses)
                if (other->group == NO_ID && are_alike(other, access) &&
                    other->offset_bytes < lowest->offset_bytes)
                    lowest = other;
            Group group = form_group(plan, lowest);
            ARRAY_EACH (id, group.accesses)
                plan->accesses.items[*id].group = plan->groups.count;
            ARRAY_PUSH(plan->arena, plan->groups, group);
        }
}

bool find_streams(Plan *plan)
{
    if (!list_accesses(plan))
        return false;
    ARRAY_EACH (access, plan->accesses)
        if (access->is_masked && !allow_masked(plan, access))
            return false;
    ARRAY_EACH (access, plan->accesses)
        if (access->stores)
            plan->can_repeat &= !access->is_masked && !plan->streams.items[access->stream].loads;
    ARRAY_EACH (stream, plan->streams)
        if (stream->keeps_loads && stream->stores)
            return false;
    find_groups(plan);
    return find_tests(plan);
}
