/* Shuffles and insertions. Each lane is followed back through all of them to where it was made, so a chain of
 * them costs only what its result needs: an operation for each register that it draws on, beyond the first.
 */
#include "compile/ir/vectors/lowering.h"
#include "support/bits.h"

/* A lane of a vector, a scalar, or with no value anything. */
typedef struct {
    IrValue value;
    uint32_t lane;
} Origin;

bool only_moves_lanes(IrValue value)
{
    uint64_t lane;
    return LLVMIsAShuffleVectorInst(value) ||
           (LLVMIsAInsertElementInst(value) && is_number(LLVMGetOperand(value, 2), &lane));
}

static Origin find_origin(IrValue value, uint32_t lane)
{
    while (only_moves_lanes(value)) {
        uint64_t inserted;
        if (LLVMIsAInsertElementInst(value)) {
            if (is_number(LLVMGetOperand(value, 2), &inserted) && inserted == lane)
                return (Origin){LLVMGetOperand(value, 1), NO_ID};
            value = LLVMGetOperand(value, 0);
            continue;
        }
        int index = LLVMGetMaskValue(value, lane);
        uint32_t count = lane_count(LLVMGetOperand(value, 0));
        if (index == LLVMGetUndefMaskElem())
            return (Origin){NULL, NO_ID};
        value = LLVMGetOperand(value, (uint32_t)index / count);
        lane = (uint32_t)index % count;
    }
    IrValue element = LLVMIsConstant(value) ? LLVMGetAggregateElement(value, lane) : NULL;
    return !element ? (Origin){value, lane} : (Origin){LLVMIsUndef(element) ? NULL : element, NO_ID};
}

IrValue uniform_lane(IrValue value)
{
    IrValue scalar = NULL;
    for (uint32_t lane = 0; lane < lane_count(value); lane++) {
        Origin origin = find_origin(value, lane);
        if (origin.lane != NO_ID || (origin.value && scalar && origin.value != scalar))
            return NULL;
        scalar = origin.value ? origin.value : scalar;
    }
    return scalar;
}

bool is_uniform_number(IrValue value, uint64_t *number)
{
    IrValue scalar = uniform_lane(value);
    return scalar && is_number(scalar, number);
}

IrValue moved_lane(Lowering *lowering, IrValue value, uint32_t lane)
{
    Origin origin = find_origin(value, lane);
    if (!origin.value)
        return LLVMGetUndef(element_type(value));
    return origin.lane == NO_ID ? origin.value : lanes_of(lowering, origin.value)[origin.lane];
}

static IrValue as_lane(const Lowering *lowering, IrValue scalar, uint32_t bits)
{
    return LLVMIsUndef(scalar)
               ? NULL
               : ir_reinterpret(lowering->ir, scalar, ir_integer_type(lowering->ir, bits), is_mask(scalar));
}

IrValue *gather_lanes(Lowering *lowering, const IrValue *lanes, uint32_t count, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    uint32_t each = lanes_in_register(builder, bits), parts = registers_for(builder, count, bits);
    IrValue *registers = new_list(lowering, parts);
    for (uint32_t part = 0; part < parts; part++) {
        IrValue own[LANE_LIMIT] = {0};
        const IrValue *first = lanes + (size_t)part * each;
        for (uint32_t lane = 0; lane < MIN(each, count - part * each); lane++)
            own[lane] =
                lane && first[lane] == first[lane - 1] ? own[lane - 1] : as_lane(lowering, first[lane], bits);
        registers[part] = vector_assemble(builder, bits, NULL, own);
    }
    return registers;
}

/* Takes the lanes from one register after another. */
static IrValue merge_in_turn(VectorBuilder *builder, uint32_t bits, IrValue *sources,
                             const uint32_t *positions)
{
    uint32_t count = lanes_in_register(builder, bits), indices[LANE_LIMIT];
    IrValue merged = NULL;
    bool is_in_place = false;
    for (uint32_t lane = 0; lane < count; lane++)
        indices[lane] = NO_ID;
    for (uint32_t first = 0; first < count; first++) {
        IrValue source = sources[first];
        if (!source)
            continue;
        uint32_t start = merged && merged != source ? count : 0;
        for (uint32_t lane = first; lane < count; lane++)
            if (sources[lane] == source) {
                indices[lane] = start + positions[lane];
                sources[lane] = NULL;
            }
        is_in_place = merged != NULL;
        merged = merged ? vector_permute(builder, bits, merged, source, indices) : source;
        for (uint32_t lane = 0; lane < count && is_in_place; lane++)
            indices[lane] = indices[lane] == NO_ID ? NO_ID : lane;
    }
    return merged && !is_in_place ? vector_permute(builder, bits, merged, merged, indices) : merged;
}

/* Of those lanes from `first` on, `step` apart and below `end`. */
static uint32_t count_sources(IrValue *sources, uint32_t first, uint32_t step, uint32_t end)
{
    uint32_t count = 0;
    for (uint32_t lane = first; lane < end; lane += step) {
        uint32_t twin = first;
        while (sources[twin] != sources[lane])
            twin += step;
        count += sources[lane] && twin == lane;
    }
    return count;
}

/* Data that are interleaved by four or more take a tree of zips, or of `even` and `odd`. Any choice of sides
 * gives the right lanes; this one lets neighbouring results share the tree's inner registers. */
static IrValue merge_sources(VectorBuilder *builder, uint32_t bits, IrValue *sources,
                             const uint32_t *positions)
{
    uint32_t count = lanes_in_register(builder, bits), half = count / 2,
             ways = count_sources(sources, 0, 1, count), first = 0;
    if (ways < 4 || ways & (ways - 1))
        return merge_in_turn(builder, bits, sources, positions);
    bool zips = 2 * count_sources(sources, 0, 2, count) == ways &&
                2 * count_sources(sources, 1, 2, count) == ways,
         unzips = 2 * count_sources(sources, 0, 1, half) == ways &&
                  2 * count_sources(sources, half, 1, count) == ways;
    while (!sources[first])
        first++;
    zips &= !unzips || count == ways; /* a square is transposed either way */
    uint32_t side = (zips ? positions[first] / (count / ways) : positions[first] / (ways / 2)) % 2;
    VectorFamily family = zips ? (side ? VECTOR_ZIPHI : VECTOR_ZIPLO) : side ? VECTOR_ODD : VECTOR_EVEN;
    if ((!zips && !unzips) || !vector_has(builder, family, bits))
        return merge_in_turn(builder, bits, sources, positions);
    IrValue inner[2 * LANE_LIMIT] = {0};
    uint32_t inner_positions[2 * LANE_LIMIT] = {0};
    for (uint32_t lane = 0; lane < count; lane++) {
        inner[vector_fixed_index(family, count, lane)] = sources[lane];
        inner_positions[vector_fixed_index(family, count, lane)] = positions[lane];
    }
    IrValue a = merge_sources(builder, bits, inner, inner_positions);
    return vector_binary(builder, family, bits, a,
                         merge_sources(builder, bits, inner + count, inner_positions + count));
}

IrValue *move_registers(Lowering *lowering, IrValue value, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    uint32_t count = lane_count(value), each = lanes_in_register(builder, bits),
             parts = registers_for(builder, count, bits);
    IrValue *registers = new_list(lowering, parts), uniform = uniform_lane(value);
    if (uniform) {
        IrValue lane = as_lane(lowering, uniform, bits);
        for (uint32_t part = 0; part < parts; part++)
            registers[part] = part ? registers[0] : vector_broadcast(builder, bits, lane);
        return registers;
    }
    bool draws_on_registers = false;
    for (uint32_t part = 0; part < parts; part++) {
        IrValue sources[LANE_LIMIT] = {0}, scalars[LANE_LIMIT] = {0};
        uint32_t positions[LANE_LIMIT] = {0};
        for (uint32_t lane = 0; lane < MIN(each, count - part * each); lane++) {
            Origin origin = find_origin(value, part * each + lane);
            IrValue *from = origin.lane != NO_ID ? try_registers(lowering, origin.value, bits) : NULL;
            sources[lane] = from ? from[origin.lane / each] : NULL;
            positions[lane] = origin.lane % each;
            scalars[lane] =
                from ? NULL : as_lane(lowering, moved_lane(lowering, value, part * each + lane), bits);
            draws_on_registers |= from != NULL;
        }
        registers[part] =
            vector_assemble(builder, bits, merge_sources(builder, bits, sources, positions), scalars);
    }
    builder->has_failed |= !draws_on_registers;
    return registers;
}
