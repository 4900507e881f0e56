/* Builds the loads and stores of a widened loop. None touches a byte before the first or after the last that
 * its lanes would; a store touches only those. */
#include "compile/ir/vectors/widen/body.h"
#include "support/bits.h"

typedef struct {
    const Body *body;
    const Ir *ir;
    const Group *group;
    const Access *first;
    const Stream *stream;
    uint32_t lanes;
    IrValue address; /* of lane 0 */
} Maker;

/* Lane i of the result is lane `first + i * step` of the two, end to end; or poison beyond them. */
static IrValue pick(const Maker *maker, IrValue a, IrValue b, int64_t first, int64_t step, uint32_t count)
{
    IrValue *indices = ARENA_NEW(maker->body->plan->arena, IrValue, count);
    for (uint32_t lane = 0; lane < count; lane++)
        indices[lane] = first + lane * step < (b ? 2 : 1) * (int64_t)lane_count(a)
                            ? ir_i32(maker->ir, (uint32_t)(first + lane * step))
                            : LLVMGetPoison(maker->ir->i32);
    return LLVMBuildShuffleVector(maker->ir->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(indices, count), "");
}

/* The parts are as long as the first, but for the last, which may be shorter. */
static IrValue concatenate(const Maker *maker, const IrValue *parts, uint32_t count)
{
    if (count == 1)
        return parts[0];
    uint32_t half = 1U << (bits_length(count - 1) - 1);
    IrValue a = concatenate(maker, parts, half), b = concatenate(maker, parts + half, count - half);
    return pick(maker, a, pick(maker, b, NULL, 0, 1, lane_count(a)), 0, 1, lane_count(a) + lane_count(b));
}

/* Loads `count` elements, or a scalar for 0, if `value` is NULL. */
static IrValue make_access(const Maker *maker, IrValue offset_bytes, uint32_t count, IrValue value)
{
    const Ir *ir = maker->ir;
    uint32_t alignment_bytes = (uint32_t)(maker->first->size_bytes & -maker->first->size_bytes);
    ValueArray models = {0};
    bool is_stray = false;
    ARRAY_EACH (id, maker->group->accesses) {
        const Access *each = &maker->body->plan->accesses.items[*id];
        alignment_bytes = MIN(alignment_bytes, each->alignment_bytes);
        ARRAY_PUSH(maker->body->plan->arena, models, each->model);
        if (each->cover)
            ARRAY_PUSH(maker->body->plan->arena, models, each->cover);
        is_stray |= each->is_stray;
    }
    IrValue address = ir_offset(ir, maker->address, offset_bytes),
            access = value
                         ? ir_store(ir, value, address, alignment_bytes)
                         : ir_load(ir, count ? LLVMVectorType(maker->first->type, count) : maker->first->type,
                                   address, alignment_bytes);
    if (!is_stray)
        copy_alias_tags(ir, models.items, models.count, access);
    ARRAY_PUSH(maker->body->plan->arena, maker->body->made[maker->first->stream], access);
    return access;
}

static IrValue elements(const Maker *maker, int64_t count)
{
    return ir_constant(maker->ir->address, (uint64_t)(count * maker->first->size_bytes));
}

static IrValue lane_offset(const Maker *maker, uint32_t lane)
{
    return ir_binary_constant(maker->ir, LLVMMul, maker->stream->step, lane);
}

/* Where the last lane leaves elements unused, the last register is loaded from further back. */
static IrValue load_dense(const Maker *maker)
{
    uint32_t gap = maker->group->width - maker->group->used_width,
             count = maker->lanes * maker->group->width - gap,
             each = maker->body->plan->compilation->vectors->bits / 8 / (uint32_t)maker->first->size_bytes;
    if (!gap || count < each || count % each == 0)
        return make_access(maker, elements(maker, 0), count, NULL);
    IrValue parts[] = {make_access(maker, elements(maker, 0), count - count % each, NULL), NULL};
    parts[1] = pick(maker, make_access(maker, elements(maker, count - each), each, NULL), NULL,
                    each - count % each, 1, count % each);
    return concatenate(maker, parts, 2);
}

/* The elements of lane 0, then those of lane 1, and so on. */
static IrValue load_all(const Maker *maker)
{
    uint32_t lanes = maker->lanes, width = maker->group->width;
    if (maker->group->form == GROUP_DENSE)
        return load_dense(maker);
    if (maker->group->form == GROUP_REVERSED)
        return pick(maker, make_access(maker, lane_offset(maker, lanes - 1), lanes, NULL), NULL, lanes - 1,
                    -1, lanes);
    IrValue *rows = ARENA_NEW(maker->body->plan->arena, IrValue, lanes),
            all = LLVMGetPoison(LLVMVectorType(maker->first->type, lanes));
    for (uint32_t lane = 0; lane < lanes; lane++) {
        rows[lane] = make_access(maker, lane_offset(maker, lane), width == 1 ? 0 : width, NULL);
        if (width == 1)
            all = LLVMBuildInsertElement(maker->ir->builder, all, rows[lane], ir_i32(maker->ir, lane), "");
    }
    return width == 1 ? all : concatenate(maker, rows, lanes);
}

static IrValue column(const Maker *maker, IrValue all, const Access *access)
{
    return pick(maker, all, NULL, position_in(maker->group, access), maker->group->width, maker->lanes);
}

/* `columns` has the lanes of the first element, then those of the second, and so on. */
static void store_all(const Maker *maker, IrValue columns)
{
    const Ir *ir = maker->ir;
    uint32_t lanes = maker->lanes, width = maker->group->width;
    if (maker->group->form == GROUP_REVERSED) {
        IrValue reversed = pick(maker, columns, NULL, lanes - 1, -1, lanes);
        make_access(maker, lane_offset(maker, lanes - 1), 0, reversed);
    } else if (maker->group->form == GROUP_DENSE) {
        IrValue *indices = ARENA_NEW(maker->body->plan->arena, IrValue, (size_t)lanes * width);
        for (uint32_t index = 0; index < lanes * width; index++)
            indices[index] = ir_i32(ir, index % width * lanes + index / width);
        make_access(maker, elements(maker, 0), 0,
                    LLVMBuildShuffleVector(ir->builder, columns, LLVMGetPoison(LLVMTypeOf(columns)),
                                           LLVMConstVector(indices, lanes * width), ""));
    }
    for (uint32_t lane = 0; lane < lanes && maker->group->form == GROUP_ROWS; lane++) {
        IrValue row = width == 1 ? LLVMBuildExtractElement(ir->builder, columns, ir_i32(ir, lane), "")
                                 : pick(maker, columns, NULL, lane, lanes, width);
        make_access(maker, lane_offset(maker, lane), 0, row);
    }
}

static void store_group(const Maker *maker)
{
    const Body *body = maker->body;
    IrValue mask = body->masks[maker->first->block],
            *columns = ARENA_NEW(body->plan->arena, IrValue, maker->group->width);
    if (body->active)
        mask =
            mask ? ir_select(maker->ir, body->active, mask, LLVMConstNull(LLVMTypeOf(mask))) : body->active;
    IrValue old = mask ? load_all(maker) : NULL;
    ARRAY_EACH (id, maker->group->accesses) {
        const Access *access = &body->plan->accesses.items[*id];
        IrValue value = widened_value(body, LLVMGetOperand(access->instruction, 0));
        columns[position_in(maker->group, access)] =
            mask ? ir_select(maker->ir, mask, value, column(maker, old, access)) : value;
    }
    store_all(maker, concatenate(maker, columns, maker->group->width));
}

static IrValue find_address(const Body *body, const Stream *stream, int64_t offset_bytes)
{
    const Ir *ir = body->ir;
    IrValue address = ir_offset(ir, stream->sweep.outer.base, stream->start);
    address = ir_offset(ir, address, ir_binary(ir, LLVMMul, body->trip, stream->step));
    for (uint32_t level = stream->sweep.depth; level--;) {
        const InnerLoop *inner = inner_loop_at(body->plan, stream->sweep.inner[level].header);
        address = ir_offset(ir, address,
                            ir_binary(ir, LLVMMul, body->counters[inner - body->plan->inner_loops.items],
                                      stream->inner_steps[level]));
    }
    return ir_offset(ir, address, ir_constant(ir->address, (uint64_t)offset_bytes));
}

void build_access(const Body *body, const Access *access)
{
    const Plan *plan = body->plan;
    const Group *group = &plan->groups.items[access->group];
    if (access !=
        &plan->accesses.items[group->accesses.items[access->stores ? group->accesses.count - 1 : 0]])
        return;
    const Stream *stream = &plan->streams.items[access->stream];
    Maker maker = {
        body, body->ir, group, access, stream, plan->lanes, find_address(body, stream, group->offset_bytes)};
    if (access->stores) {
        store_group(&maker);
        return;
    }
    bool is_uniform = group->form == GROUP_UNIFORM;
    IrValue all = is_uniform ? make_access(&maker, elements(&maker, 0), 0, NULL) : load_all(&maker);
    ARRAY_EACH (id, group->accesses) {
        const Access *load = &plan->accesses.items[*id];
        body->values[member_of(plan, load->instruction) - plan->members.items] =
            is_uniform ? all : column(&maker, all, load);
    }
}
