/* Between scalars and the lanes of a register, and from lane to lane. */
#include "compile/ir/vectors/builder.h"
#include "support/bits.h"

static IrValue as_word(const VectorBuilder *builder, IrValue lane)
{
    return ir_reinterpret(builder->ir, lane, builder->ir->address, false);
}

static uint32_t object_alignment(const VectorBuilder *builder)
{
    return builder->units->is_unaligned ? sizeof(uint64_t) : builder->units->bits / 8;
}

/* All lanes are numbers or NULL. The variable's value is hidden from LLVM, which would fold the load. */
static IrValue load_constant(VectorBuilder *builder, uint32_t bits, const IrValue *lanes)
{
    const Ir *ir = builder->ir;
    uint32_t size_bytes = builder->units->bits / 8, lane_bytes = bits / 8;
    char bytes[LANE_LIMIT];
    for (uint32_t index = 0; index < size_bytes; index++) {
        uint64_t number = 0;
        uint32_t place = index % lane_bytes;
        if (lanes[index / lane_bytes])
            is_number(lanes[index / lane_bytes], &number);
        bytes[index] = (char)(number >> 8 * (ir->big_endian ? lane_bytes - 1 - place : place));
    }
    if (builder->units->fills_word) {
        uint64_t word = 0;
        for (uint32_t index = 0; index < size_bytes; index++)
            word = word << 8 | (uint8_t)bytes[ir->big_endian ? index : size_bytes - 1 - index];
        return ir_constant(ir->address, word);
    }
    Map *known = &builder->units->constants;
    if (map_get(known, bytes, size_bytes) == NO_ID)
        map_put(known, bytes, size_bytes, known->count);
    const char *name =
        arena_format(builder->compilation->scratch, ".vector.%u", map_get(known, bytes, size_bytes));
    IrValue variable = LLVMGetNamedGlobal(ir->module, name);
    if (!variable) {
        IrValue value = LLVMConstStringInContext2(ir->context, bytes, size_bytes, true);
        variable = LLVMAddGlobal(ir->module, LLVMTypeOf(value), name);
        LLVMSetInitializer(variable, value);
        LLVMSetGlobalConstant(variable, true);
        LLVMSetExternallyInitialized(variable, true);
        LLVMSetLinkage(variable, LLVMPrivateLinkage);
        LLVMSetAlignment(variable, object_alignment(builder));
    }
    return ir_load(ir, builder->units->type, variable, object_alignment(builder));
}

IrValue vector_number(VectorBuilder *builder, uint32_t bits, uint64_t number)
{
    if (builder->only_counts)
        return NULL; /* it is made before the loop */
    number &= bits_mask(bits);
    /* So that one register serves all shapes. */
    while (bits > 8 && number >> bits / 2 == (number & bits_mask(bits / 2)) &&
           vector_has(builder, VECTOR_BCAST, bits / 2)) {
        bits /= 2;
        number >>= bits;
    }
    if (vector_has(builder, VECTOR_BCAST, bits) && !builder->units->fills_word)
        return vector_unary(builder, VECTOR_BCAST, bits,
                            ir_constant(builder->ir->address, bits_sign_extend(number, bits)));
    IrValue lanes[LANE_LIMIT];
    for (uint32_t lane = 0; lane < LANE_LIMIT; lane++)
        lanes[lane] = ir_constant(builder->ir->i64, number);
    return load_constant(builder, bits, lanes);
}

IrValue vector_leading_mask(VectorBuilder *builder, uint32_t bits, uint32_t count)
{
    IrValue lanes[LANE_LIMIT] = {0};
    for (uint32_t lane = 0; lane < count; lane++)
        lanes[lane] = ir_constant(builder->ir->i64, UINT64_MAX);
    return load_constant(builder, bits, lanes);
}

IrValue vector_broadcast(VectorBuilder *builder, uint32_t bits, IrValue lane)
{
    IrValue lanes[LANE_LIMIT];
    for (uint32_t index = 0; index < LANE_LIMIT; index++)
        lanes[index] = lane;
    return vector_assemble(builder, bits, NULL, lanes);
}

static IrValue make_temporary(const VectorBuilder *builder)
{
    IrValue object =
        ir_variable(builder->ir, LLVMArrayType2(builder->ir->i8, builder->units->bits / 8), "lanes");
    LLVMSetAlignment(object, object_alignment(builder));
    return object;
}

static IrValue lane_address(const VectorBuilder *builder, IrValue object, uint32_t bits, uint32_t lane)
{
    return ir_offset(builder->ir, object, ir_i32(builder->ir, lane * bits / 8));
}

static IrValue assemble_in_memory(const VectorBuilder *builder, uint32_t bits, IrValue base,
                                  const IrValue *lanes)
{
    IrValue object = make_temporary(builder);
    if (base)
        ir_store(builder->ir, base, object, object_alignment(builder));
    for (uint32_t lane = 0; lane < lanes_in_register(builder, bits); lane++)
        if (lanes[lane])
            ir_store(builder->ir, lanes[lane], lane_address(builder, object, bits, lane), bits / 8);
    return ir_load(builder->ir, builder->units->type, object, object_alignment(builder));
}

static uint32_t position_in_word(const VectorBuilder *builder, uint32_t bits, uint32_t lane)
{
    return builder->ir->big_endian ? builder->units->bits - bits * (lane + 1) : bits * lane;
}

static IrValue insert(VectorBuilder *builder, uint32_t bits, IrValue vector, IrValue value, uint32_t lane)
{
    const Ir *ir = builder->ir;
    if (vector_has(builder, VECTOR_INSERT, bits))
        return vector_apply(builder, VECTOR_INSERT, bits, vector, as_word(builder, value),
                            ir_constant(ir->address, lane));
    /* One lane that is poison must not spoil the word. */
    uint32_t position = position_in_word(builder, bits, lane);
    IrValue kept = ir_binary_constant(ir, LLVMAnd, vector, ~(bits_mask(bits) << position));
    return ir_binary(
        ir, LLVMOr, kept,
        ir_binary_constant(ir, LLVMShl, as_word(builder, LLVMBuildFreeze(ir->builder, value, "")), position));
}

static IrValue assemble_from_halves(VectorBuilder *builder, IrValue base, const IrValue *lanes)
{
    IrValue halves[LANE_LIMIT] = {0};
    for (uint32_t half = 0; half < lanes_in_register(builder, 32); half++)
        if (lanes[half / 2])
            halves[half] =
                ir_field(builder->ir, lanes[half / 2], half % 2 != builder->ir->big_endian ? 32 : 0, 32);
    return vector_assemble(builder, 32, base, halves);
}

IrValue vector_assemble(VectorBuilder *builder, uint32_t bits, IrValue base, const IrValue *lanes)
{
    uint32_t count = lanes_in_register(builder, bits), constant_count = 0;
    IrValue left[LANE_LIMIT], constants[LANE_LIMIT] = {0}, first = NULL;
    bool is_uniform = true, is_constant = true;
    uint64_t number;
    for (uint32_t lane = 0; lane < count; lane++) {
        left[lane] = lanes[lane] && !LLVMIsUndef(lanes[lane]) ? lanes[lane] : NULL;
        if (!left[lane])
            continue;
        first = first ? first : left[lane];
        is_uniform &= left[lane] == first;
        constants[lane] = is_number(left[lane], &number) ? left[lane] : NULL;
        constant_count += constants[lane] != NULL;
        is_constant &= constants[lane] != NULL;
    }
    /* A choice by masks reads the lanes that it rejects twice, so even those must have one value. */
    if (!first)
        return base ? base : vector_number(builder, bits, 0);
    if (!base && is_constant)
        return is_uniform && is_number(first, &number) ? vector_number(builder, bits, number)
                                                       : load_constant(builder, bits, left);
    if (bits > ir_width(LLVMConstNull(builder->ir->address)))
        return assemble_from_halves(builder, base, left);
    if (count == 1)
        return LLVMBuildFreeze(builder->ir->builder, first, "");
    IrValue filler = NULL;
    if (!base && constant_count > 1) {
        base = load_constant(builder, bits, constants);
        for (uint32_t lane = 0; lane < count; lane++)
            left[lane] = constants[lane] ? NULL : left[lane];
    } else if (!base && vector_has(builder, VECTOR_BCAST, bits)) {
        filler = first;
        base = vector_unary(builder, VECTOR_BCAST, bits,
                            as_word(builder, LLVMBuildFreeze(builder->ir->builder, filler, "")));
        if (is_uniform)
            return base;
    }
    if (!vector_has(builder, VECTOR_INSERT, bits) && !builder->units->fills_word)
        return assemble_in_memory(builder, bits, base, left);
    base = base ? base : vector_number(builder, bits, 0);
    for (uint32_t lane = 0; lane < count; lane++)
        if (left[lane] && left[lane] != filler)
            base = insert(builder, bits, base, left[lane], lane);
    return base;
}

void vector_take_apart(VectorBuilder *builder, uint32_t bits, IrValue vector, IrValue *lanes, uint32_t count)
{
    const Ir *ir = builder->ir;
    if (bits > ir_width(LLVMConstNull(ir->address))) {
        IrValue halves[LANE_LIMIT] = {0};
        vector_take_apart(builder, 32, vector, halves, 2 * count);
        for (uint32_t lane = 0; lane < count; lane++)
            lanes[lane] = ir_join(ir, halves[2 * lane + !ir->big_endian], halves[2 * lane + ir->big_endian]);
        return;
    }
    VectorFamily family = vector_has(builder, VECTOR_EXTRACTU, bits) ? VECTOR_EXTRACTU : VECTOR_EXTRACT;
    IrValue object =
        vector_has(builder, family, bits) || builder->units->fills_word ? NULL : make_temporary(builder);
    if (object)
        ir_store(ir, vector, object, object_alignment(builder));
    for (uint32_t lane = 0; lane < count; lane++)
        if (object)
            lanes[lane] =
                ir_load(ir, ir_integer_type(ir, bits), lane_address(builder, object, bits, lane), bits / 8);
        else if (vector_has(builder, family, bits))
            lanes[lane] = ir_resize(
                ir, vector_binary(builder, family, bits, vector, ir_constant(ir->address, lane)), bits);
        else
            lanes[lane] = ir_field(ir, vector, position_in_word(builder, bits, lane), bits);
}

uint32_t vector_fixed_index(VectorFamily family, uint32_t count, uint32_t lane)
{
    if (family == VECTOR_EVEN || family == VECTOR_ODD)
        return 2 * lane + (family == VECTOR_ODD);
    return lane / 2 + lane % 2 * count + (family == VECTOR_ZIPHI ? count / 2 : 0);
}

IrValue vector_shuffle(VectorBuilder *builder, uint32_t bits, IrValue a, IrValue b, const uint32_t *indices)
{
    uint32_t unit_bits = bits;
    while (unit_bits > 8 && !vector_has(builder, VECTOR_SHUFFLE, unit_bits))
        unit_bits /= 2;
    if (!vector_has(builder, VECTOR_SHUFFLE, unit_bits))
        return vector_fail(builder, VECTOR_SHUFFLE, bits);
    IrValue lanes[LANE_LIMIT] = {0};
    uint32_t units = bits / unit_bits;
    for (uint32_t lane = 0; lane < lanes_in_register(builder, unit_bits) && !builder->only_counts; lane++)
        if (indices[lane / units] != NO_ID)
            lanes[lane] = ir_constant(builder->ir->i64, indices[lane / units] * units + lane % units);
    return vector_apply(builder, VECTOR_SHUFFLE, unit_bits, a, b,
                        builder->only_counts ? NULL : load_constant(builder, unit_bits, lanes));
}

/* Whether the indices are those of the family, or with VECTOR_SLIDE those from `start` on; modulo `wrap`, and
 * with the two inputs swapped if `swap` is their lane count. */
static bool follows(const uint32_t *indices, uint32_t count, VectorFamily family, uint32_t start,
                    uint32_t wrap, uint32_t swap)
{
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t given = family == VECTOR_SLIDE ? start + lane : vector_fixed_index(family, count, lane);
        if (indices[lane] != NO_ID && indices[lane] != (given + swap) % wrap)
            return false;
    }
    return true;
}

IrValue vector_permute(VectorBuilder *builder, uint32_t bits, IrValue a, IrValue b, const uint32_t *indices)
{
    static const VectorFamily FIXED[] = {VECTOR_ZIPLO, VECTOR_ZIPHI, VECTOR_EVEN, VECTOR_ODD};
    uint32_t count = lanes_in_register(builder, bits), wrap = a == b ? count : 2 * count;
    if (follows(indices, count, VECTOR_SLIDE, 0, wrap, 0))
        return a;
    for (uint32_t swap = 0; swap < wrap; swap += count)
        for (size_t index = 0; index < COUNT_OF(FIXED); index++)
            if (vector_has(builder, FIXED[index], bits) &&
                follows(indices, count, FIXED[index], 0, wrap, swap))
                return vector_binary(builder, FIXED[index], bits, swap ? b : a, swap ? a : b);
    for (uint32_t start = 1; start < wrap && vector_has(builder, VECTOR_SLIDE, bits); start++)
        if (follows(indices, count, VECTOR_SLIDE, start, wrap, 0))
            return vector_apply(builder, VECTOR_SLIDE, bits, a, b, ir_constant(builder->ir->address, start));
    return vector_shuffle(builder, bits, a, b, indices);
}
