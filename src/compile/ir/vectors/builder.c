#include "compile/ir/vectors/builder.h"

#include "compile/ir/instructions.h"
#include "support/bits.h"

static uint32_t width_index(uint32_t bits)
{
    return bits_length(bits / 16);
}

static void find_operations(const Compilation *compilation, VectorUnits *units)
{
    const Target *target = &compilation->target;
    for (VectorFamily family = VECTOR_NONE; family < VECTOR_FAMILY_COUNT; family++)
        for (uint32_t bits = 8; bits <= 64; bits *= 2) {
            OperationId id = family != VECTOR_NONE && bits <= units->bits
                                 ? vector_find(compilation->machine, family, bits, units->bits / bits)
                                 : NO_ID;
            /* Halves would lose their subnormals and infinities. */
            bool has_halves =
                vector_family_unit(family) == VECTOR_UNIT_FPU && bits == (family == VECTOR_PACKF ? 32 : 16);
            bool is_usable = target_has(target, id) && !has_halves;
            for (uint32_t index = 0; is_usable && index < target_operation(target, id)->input_count +
                                                              target_operation(target, id)->output_count;
                 index++) {
                OperandKind kind = target_operation(target, id)->operands[index];
                is_usable = kind.width_bits <= target->word_bits || kind.lanes;
            }
            units->operations[family][width_index(bits)] = is_usable ? id : NO_ID;
            units->computes |= is_usable && vector_family_unit(family) != VECTOR_UNIT_LSU;
        }
}

void find_vector_units(Compilation *compilation)
{
    const Target *target = &compilation->target;
    const Ir *ir = &compilation->ir;
    VectorUnits *units = compilation->vectors = ARENA_NEW(compilation->arena, VectorUnits, 1);
    units->fills_word = !target->vector_bits || target->vector_load == NO_ID || target->vector_store == NO_ID;
    units->bits = units->fills_word ? target->word_bits : target->vector_bits;
    units->type = units->fills_word ? ir->address
                                    : LLVMVectorType(LLVMBFloatTypeInContext(ir->context), units->bits / 16);
    units->constants.arena = compilation->arena;
    find_operations(compilation, units);
    units->is_unaligned = vector_access(compilation, false, target->data_space, 1) != NO_ID &&
                          vector_access(compilation, true, target->data_space, 1) != NO_ID;
    if (units->fills_word && !units->computes)
        units->bits = 0;
}

LLVMTypeRef vector_register_type(const Compilation *compilation)
{
    return compilation->vectors->fills_word ? NULL : compilation->vectors->type;
}

bool computes_on_vectors(const Compilation *compilation)
{
    return compilation->vectors->computes && compilation->level != LEVEL_O0;
}

OperationId vector_access(const Compilation *compilation, bool stores, SpaceId space,
                          uint32_t alignment_bytes)
{
    const Target *target = &compilation->target;
    const VectorUnits *units = compilation->vectors;
    OperationId aligned = units->operations[stores ? VECTOR_ST : VECTOR_LD][0],
                unaligned = units->operations[stores ? VECTOR_UST : VECTOR_ULD][0];
    if (space == NO_ID)
        return NO_ID;
    if (units->fills_word)
        return 8 * alignment_bytes < units->bits ? NO_ID : stores ? target->word.store : target->word.load;
    if (8 * alignment_bytes >= units->bits && aligned != NO_ID && target_has_in(target, space, aligned))
        return aligned;
    return unaligned != NO_ID && target_has_in(target, space, unaligned) ? unaligned : NO_ID;
}

VectorBuilder vector_builder(Compilation *compilation)
{
    return (VectorBuilder){.compilation = compilation, .ir = &compilation->ir, .units = compilation->vectors};
}

bool vector_has(const VectorBuilder *builder, VectorFamily family, uint32_t bits)
{
    return is_lane_width(bits) && builder->units->operations[family][width_index(bits)] != NO_ID;
}

IrValue vector_fail(VectorBuilder *builder, VectorFamily family, uint32_t bits)
{
    builder->has_failed = true;
    builder->missing = (VectorShape){family, bits, lanes_in_register(builder, bits)};
    return LLVMGetPoison(builder->units->type);
}

bool vector_can_apply(const VectorBuilder *builder, VectorFamily family, uint32_t bits)
{
    VectorBuilder trial = vector_builder(builder->compilation);
    trial.only_counts = true;
    vector_apply(&trial, family, bits, NULL, NULL, NULL);
    return !trial.has_failed;
}

static IrValue word_logic(VectorBuilder *builder, VectorFamily family, IrValue a, IrValue b)
{
    builder->count++;
    LLVMOpcode opcode = family == VECTOR_AND ? LLVMAnd : family == VECTOR_IOR ? LLVMOr : LLVMXor;
    return builder->only_counts ? NULL : ir_binary(builder->ir, opcode, a, b);
}

static IrValue shuffle_for(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a, IrValue b)
{
    uint32_t indices[LANE_LIMIT], count = lanes_in_register(builder, bits);
    for (uint32_t lane = 0; lane < count; lane++)
        indices[lane] = vector_fixed_index(family, count, lane);
    return vector_shuffle(builder, bits, a, b, indices);
}

/* Each rule gives the very bits of the family, and none leads back to it. */
static IrValue substitute(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a, IrValue b,
                          IrValue c)
{
#define ONE(NAME, x) vector_unary(builder, VECTOR_##NAME, bits, x)
#define TWO(NAME, x, y) vector_binary(builder, VECTOR_##NAME, bits, x, y)
#define WIDE(NAME, x, y) vector_binary(builder, VECTOR_##NAME, 2 * bits, x, y)
#define NUMBER(number) vector_number(builder, bits, number)
    bool is_little = !builder->ir->big_endian;
    uint64_t sign = UINT64_C(1) << (bits - 1);
    /* Whatever has two parts that build code takes them in a fixed order, which arguments do not have. */
    IrValue first;
    switch (family) {
    case VECTOR_AND:
    case VECTOR_IOR:
    case VECTOR_XOR:
        return builder->units->fills_word ? word_logic(builder, family, a, b)
                                          : vector_fail(builder, family, bits);
    case VECTOR_NOT:
        return TWO(XOR, a, NUMBER(UINT64_MAX));
    case VECTOR_ANDN:
        return TWO(AND, a, ONE(NOT, b));
    case VECTOR_BITSELECT:
        return TWO(XOR, b, TWO(AND, TWO(XOR, a, b), c));
    case VECTOR_NEG:
        return TWO(SUB, NUMBER(0), a);
    case VECTOR_ABS:
        return TWO(MAX, a, ONE(NEG, a));
    case VECTOR_NE:
        return ONE(NOT, TWO(EQ, a, b));
    case VECTOR_GE:
        return ONE(NOT, TWO(GT, b, a));
    case VECTOR_GEU:
        return ONE(NOT, TWO(GTU, b, a));
    case VECTOR_GTU:
        first = TWO(XOR, a, NUMBER(sign));
        return TWO(GT, first, TWO(XOR, b, NUMBER(sign)));
    case VECTOR_MIN:
    case VECTOR_MINU:
    case VECTOR_MINF:
        first = family == VECTOR_MIN    ? TWO(GT, b, a)
                : family == VECTOR_MINU ? TWO(GTU, b, a)
                                        : TWO(GTF, b, a);
        return vector_apply(builder, VECTOR_BITSELECT, bits, a, b, first);
    case VECTOR_MAX:
    case VECTOR_MAXU:
    case VECTOR_MAXF:
        first = family == VECTOR_MAX    ? TWO(GT, a, b)
                : family == VECTOR_MAXU ? TWO(GTU, a, b)
                                        : TWO(GTF, a, b);
        return vector_apply(builder, VECTOR_BITSELECT, bits, a, b, first);
    case VECTOR_ADDSATU:
        return TWO(ADD, a, TWO(MINU, b, ONE(NOT, a)));
    case VECTOR_SUBSATU:
        return TWO(SUB, a, TWO(MINU, a, b));
    case VECTOR_ABSDIFF:
        first = TWO(MAX, a, b);
        return TWO(SUB, first, TWO(MIN, a, b));
    case VECTOR_ABSDIFFU:
        first = TWO(MAXU, a, b);
        return TWO(SUB, first, TWO(MINU, a, b));
    case VECTOR_SHLSAME:
    case VECTOR_SHRSAME:
    case VECTOR_SHRUSAME:
        first =
            builder->only_counts ? NULL : vector_broadcast(builder, bits, ir_resize(builder->ir, b, bits));
        return family == VECTOR_SHLSAME   ? TWO(SHL, a, first)
               : family == VECTOR_SHRSAME ? TWO(SHR, a, first)
                                          : TWO(SHRU, a, first);
    case VECTOR_ZIPLO:
    case VECTOR_ZIPHI:
    case VECTOR_EVEN:
    case VECTOR_ODD:
        return shuffle_for(builder, family, bits, a, b);
    case VECTOR_ZXLO:
    case VECTOR_ZXHI:
        first = NUMBER(0);
        return vector_binary(builder, family == VECTOR_ZXLO ? VECTOR_ZIPLO : VECTOR_ZIPHI, bits,
                             is_little ? a : first, is_little ? first : a);
    case VECTOR_SXLO:
    case VECTOR_SXHI:
        return vector_shift(builder, VECTOR_SHRSAME, 2 * bits,
                            family == VECTOR_SXLO ? TWO(ZIPLO, a, a) : TWO(ZIPHI, a, a), bits);
    case VECTOR_PACK:
        return vector_binary(builder, is_little ? VECTOR_EVEN : VECTOR_ODD, bits / 2, a, b);
    case VECTOR_MAC:
        return TWO(ADD, a, TWO(MUL, b, c));
    case VECTOR_WMACLO:
        return WIDE(ADD, a, TWO(WMULLO, b, c));
    case VECTOR_WMACHI:
        return WIDE(ADD, a, TWO(WMULHI, b, c));
    case VECTOR_WMACLOU:
        return WIDE(ADD, a, TWO(WMULLOU, b, c));
    case VECTOR_WMACHIU:
        return WIDE(ADD, a, TWO(WMULHIU, b, c));
    case VECTOR_MACF:
        return TWO(ADDF, a, TWO(MULF, b, c));
    case VECTOR_NEGF:
        return TWO(XOR, a, NUMBER(sign));
    case VECTOR_ABSF:
        return TWO(AND, a, NUMBER(sign - 1));
    case VECTOR_NEUF:
        return ONE(NOT, TWO(EQF, a, b));
    case VECTOR_GEF:
        first = TWO(GTF, a, b);
        return TWO(IOR, first, TWO(EQF, a, b));
    default:
        return vector_fail(builder, family, bits);
    }
#undef ONE
#undef TWO
#undef WIDE
#undef NUMBER
}

IrValue vector_apply(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a, IrValue b,
                     IrValue c)
{
    if (!is_lane_width(bits) || bits > builder->units->bits)
        return vector_fail(builder, family, bits);
    if (!vector_has(builder, family, bits)) {
        bool had_failed = builder->has_failed;
        IrValue result = substitute(builder, family, bits, a, b, c);
        return builder->has_failed && !had_failed ? vector_fail(builder, family, bits) : result;
    }
    builder->count++;
    if (builder->only_counts)
        return NULL;
    OperationId id = builder->units->operations[family][width_index(bits)];
    const Operation *operation = target_operation(&builder->compilation->target, id);
    bool gives_vector = operation->operands[operation->input_count].width_bits == builder->units->bits;
    return call_operation(builder->compilation, id,
                          gives_vector ? builder->units->type : builder->ir->address, (IrValue[]){a, b, c},
                          operation->input_count);
}
