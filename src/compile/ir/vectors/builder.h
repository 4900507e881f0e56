/* Builds the machine's vector operations in IR, on values of one opaque type that stands for a register.
 *
 * What the machine lacks is made from what it has. Where that fails too, the builder notes the operation and
 * gives poison, so a caller builds straight on and looks at `missing` once, at its end. */
#ifndef COMPILE_VECTORS_BUILDER_H
#define COMPILE_VECTORS_BUILDER_H
#include "compile/ir/vectors/vectors.h"
#include "machine/vector.h"

enum { LANE_WIDTH_COUNT = 4, LANE_LIMIT = VECTOR_MOST_BITS / 8 };

typedef struct VectorUnits {
    uint32_t bits;     /* of a register; 0 if compiled code can use no vectors */
    bool fills_word;   /* the register is a word, and its type that integer */
    bool computes;     /* there are built-in operations, beyond loads and stores */
    bool is_unaligned; /* loads and stores take any address */
    LLVMTypeRef type;
    OperationId operations[VECTOR_FAMILY_COUNT][LANE_WIDTH_COUNT];
    uint64_t spare_bytes; /* of data memory, for the room after variables */
    Map constants;        /* the variable of each, by its bytes */
    VectorShape lacking;  /* what last made a cost high, for remarks */
} VectorUnits;

typedef struct {
    Compilation *compilation;
    const Ir *ir;
    VectorUnits *units;
    bool only_counts; /* nothing is built, and every value is NULL */
    uint32_t count;   /* of operations */
    bool has_failed;
    VectorShape missing; /* why, if an operation would have helped */
} VectorBuilder;

VectorBuilder vector_builder(Compilation *compilation);
/* `bits` is the width of a lane in all of these. */
bool vector_has(const VectorBuilder *builder, VectorFamily family, uint32_t bits);
/* Scalar inputs and outputs are words. Inputs that the family does not take are NULL. */
IrValue vector_apply(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a, IrValue b,
                     IrValue c);
/* Whether that would succeed. */
bool vector_can_apply(const VectorBuilder *builder, VectorFamily family, uint32_t bits);
IrValue vector_fail(VectorBuilder *builder, VectorFamily family, uint32_t bits);

/* lanes.c. These never fail: at worst they go through memory. A lane is an integer of `bits`. */
IrValue vector_number(VectorBuilder *builder, uint32_t bits, uint64_t number);
IrValue vector_broadcast(VectorBuilder *builder, uint32_t bits, IrValue lane);
/* A lane that is NULL is that of `base`, or anything if that is NULL too. */
IrValue vector_assemble(VectorBuilder *builder, uint32_t bits, IrValue base, const IrValue *lanes);
/* Gives the first `count` lanes. */
void vector_take_apart(VectorBuilder *builder, uint32_t bits, IrValue vector, IrValue *lanes, uint32_t count);
/* All ones in the first `count` lanes, and zeros in the rest. */
IrValue vector_leading_mask(VectorBuilder *builder, uint32_t bits, uint32_t count);
/* This one may fail. An index names a lane of `a`, then of `b`; NO_ID names any. */
IrValue vector_shuffle(VectorBuilder *builder, uint32_t bits, IrValue a, IrValue b, const uint32_t *indices);
/* The same by one of the families that take no indices, if one suits. */
IrValue vector_permute(VectorBuilder *builder, uint32_t bits, IrValue a, IrValue b, const uint32_t *indices);
/* The lane that a zip, `even` or `odd` of `count` lanes takes. */
uint32_t vector_fixed_index(VectorFamily family, uint32_t count, uint32_t lane);

static inline bool is_lane_width(uint64_t bits)
{
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static inline bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static inline uint32_t lanes_in_register(const VectorBuilder *builder, uint32_t bits)
{
    return builder->units->bits / bits;
}

static inline uint32_t registers_for(const VectorBuilder *builder, uint32_t lanes, uint32_t bits)
{
    return (lanes * bits + builder->units->bits - 1) / builder->units->bits;
}

static inline IrValue vector_unary(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a)
{
    return vector_apply(builder, family, bits, a, NULL, NULL);
}

static inline IrValue vector_binary(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a,
                                    IrValue b)
{
    return vector_apply(builder, family, bits, a, b, NULL);
}

static inline IrValue vector_shift(VectorBuilder *builder, VectorFamily family, uint32_t bits, IrValue a,
                                   uint32_t count)
{
    return vector_binary(builder, family, bits, a, ir_constant(builder->ir->address, count));
}
#endif
