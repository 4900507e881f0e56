/* What the parts of the lowering share: see lower.c.
 *
 * A vector of N lanes, at a lane width of `bits`, lies in as many registers as that takes, from lane 0 of the
 * first on. The lanes beyond N hold anything. An integer can be had at any width up to its own, and is cut to
 * it. A vector of i1 can be had at any width, as all ones or all zeros. */
#ifndef COMPILE_VECTORS_LOWERING_H
#define COMPILE_VECTORS_LOWERING_H
#include "compile/ir/vectors/builder.h"

/* The values that the lanes of an integer can have, taken as signed. */
typedef struct {
    __int128 least, most;
} Range;

typedef struct {
    Range range;
    uint32_t source_bits; /* the widest lanes in which any of its inputs is to be had without packing */
} LaneFacts;

typedef struct {
    IrValue old, *registers;
    uint32_t bits;
} OpenPhi;

typedef struct {
    VectorBuilder builder;
    const Ir *ir;
    Arena *arena;
    IrValue place; /* the instruction before which code is being built */
    Map known;     /* an index of `lists`, by a value and a lane width; or with no width, of its lanes */
    ARRAY(IrValue *) lists;
    Map fact_ids;
    ARRAY(LaneFacts) facts;
    Map anchor_ids; /* by block: its first instruction that is no phi, as it was */
    ValueArray anchors;
    ARRAY(OpenPhi) phis; /* with no width for one that became scalars */
} Lowering;

/* lower.c */
Lowering start_lowering(Compilation *compilation);
/* NULL if the value is made by scalars. */
IrValue *try_registers(Lowering *lowering, IrValue value, uint32_t bits);
IrValue *registers_of(Lowering *lowering, IrValue value, uint32_t bits);
/* Scalars of the element type. */
IrValue *lanes_of(Lowering *lowering, IrValue value);
/* The width at which the value is at home; 0 if no register can hold it. */
uint32_t home_bits(Lowering *lowering, IrValue value);
IrValue *new_list(const Lowering *lowering, uint32_t count);

/* Each of these builds at `place`. One that gives registers may instead leave the builder failed. */

/* arithmetic.c */
IrValue *compute_registers(Lowering *lowering, IrValue instruction, uint32_t bits);
/* The width at which a comparison gives its mask. */
uint32_t comparison_bits(Lowering *lowering, IrValue comparison);
/* What the instruction or intrinsic does to lanes of its own width, if one family does; else VECTOR_NONE. */
VectorFamily plain_family(LLVMOpcode opcode, unsigned intrinsic);
/* Whether it is |a - b| in whole numbers. */
bool is_distance(Lowering *lowering, IrValue value, IrValue *a, IrValue *b);

/* ranges.c */
LaneFacts lane_facts(Lowering *lowering, IrValue value);
bool fits_signed(Lowering *lowering, IrValue value, uint32_t bits);
bool fits_unsigned(Lowering *lowering, IrValue value, uint32_t bits);
/* The narrowest lanes that hold the value whole, without packing. */
uint32_t holding_bits(Lowering *lowering, IrValue value);
/* Of an addition, subtraction or product, if it could not wrap. */
Range exact_range(Lowering *lowering, IrValue instruction);
bool range_fits(Range range, uint32_t bits, bool is_signed);

/* movement.c. Of shuffles and insertions. */
bool only_moves_lanes(IrValue value);
IrValue *move_registers(Lowering *lowering, IrValue value, uint32_t bits);
IrValue moved_lane(Lowering *lowering, IrValue value, uint32_t lane);
/* The scalar that every lane holds, or NULL. */
IrValue uniform_lane(IrValue value);
bool is_uniform_number(IrValue value, uint64_t *number);
/* Puts scalars of the element type in registers. */
IrValue *gather_lanes(Lowering *lowering, const IrValue *lanes, uint32_t count, uint32_t bits);

/* accesses.c */
IrValue *load_registers(Lowering *lowering, IrValue load, uint32_t bits);
IrValue *load_lanes(Lowering *lowering, IrValue load);
void lower_store(Lowering *lowering, IrValue store);
/* Gives a new access what all the old ones tell alias analysis. */
void copy_alias_tags(const Ir *ir, const IrValue *from, uint32_t count, IrValue to);
/* Whether a whole register may be loaded for a shorter vector at that address. */
bool can_read_beyond(const Compilation *compilation, IrValue pointer);

/* scalars.c */
/* Of an intrinsic: it works lane by lane, and is overloaded on the type of its first argument alone. */
bool is_elementwise(IrValue call);
/* The instruction on other inputs, which are all scalars or all vectors; `type` is that of the result. */
IrValue rebuild_instruction(const Ir *ir, IrValue instruction, IrValue *inputs, LLVMTypeRef type);
IrValue *compute_lanes(Lowering *lowering, IrValue instruction);
/* A copy of the instruction, whose vector operands are put together again. */
IrValue copy_with_vectors(Lowering *lowering, IrValue instruction);
IrValue *split_whole(Lowering *lowering, IrValue vector);

/* comparisons.c, pairs.c. Before the lowering. */
void narrow_comparisons(Compilation *compilation, IrValue function);
void split_long_lanes(Compilation *compilation, IrValue function);
/* The operations on lanes of 32 bits that stand for one of 64 there; 0 if it is not split. */
uint32_t count_pair_operations(const VectorBuilder *builder, const ShimVectorQuery *query);

/* reductions.c. Before the lowering. */
void merge_sums(const Ir *ir, IrValue function);
/* NULL unless the instruction reduces a vector in a known way. */
IrValue lower_reduction(Lowering *lowering, IrValue instruction);
/* A call of LLVM's reduction of integers, which are combined so. */
IrValue build_reduction(const Ir *ir, VectorFamily combines, IrValue vector);
/* For lanes that are combined so: the family that reduces them, or VECTOR_NONE. */
VectorFamily reducing_family(VectorFamily combines);

static inline uint32_t lane_count(IrValue value)
{
    return LLVMGetVectorSize(LLVMTypeOf(value));
}

static inline LLVMTypeRef element_type(IrValue value)
{
    return is_vector(LLVMTypeOf(value)) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

static inline uint32_t element_bits(const Lowering *lowering, IrValue value)
{
    return (uint32_t)type_width_bits(lowering->ir, element_type(value));
}

static inline bool is_mask(IrValue value)
{
    return is_integer_of(element_type(value), 1);
}

static inline LLVMOpcode opcode_of(IrValue value)
{
    return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : 0;
}

static inline unsigned intrinsic_of(IrValue value)
{
    return direct_callee(value) ? LLVMGetIntrinsicID(direct_callee(value)) : 0;
}

static inline VectorFamily family_of(IrValue value)
{
    return plain_family(opcode_of(value), intrinsic_of(value));
}
#endif
