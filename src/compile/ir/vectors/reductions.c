/* From all lanes to one scalar.
 *
 * Only the total of a sum's lanes matters, not which lane holds what. So its terms may be added in any order,
 * and a term of narrow lanes by an operation that adds neighbours: a dot product, or a sum of differences.
 * What must hold: such a term is the product, or the distance, of its inputs in whole numbers; and lanes
 * beyond a vector's end count for nothing. Floats are added in the order of their lanes, unless the program
 * allows another. */
#include "compile/ir/vectors/lowering.h"
#include "support/bits.h"

#define REDUCE "llvm.vector.reduce."

typedef struct {
    const char *name, *intrinsic; /* that combines two scalars, or else `opcode` does */
    LLVMOpcode opcode;
    VectorFamily combines, reduces;
} Reduction;

static const Reduction REDUCTIONS[] = {
    {REDUCE "add", NULL, LLVMAdd, VECTOR_ADD, VECTOR_REDADD},
    {REDUCE "mul", NULL, LLVMMul, VECTOR_MUL, VECTOR_NONE},
    {REDUCE "and", NULL, LLVMAnd, VECTOR_AND, VECTOR_REDAND},
    {REDUCE "or", NULL, LLVMOr, VECTOR_IOR, VECTOR_REDIOR},
    {REDUCE "xor", NULL, LLVMXor, VECTOR_XOR, VECTOR_REDXOR},
    {REDUCE "smin", "llvm.smin", 0, VECTOR_MIN, VECTOR_REDMIN},
    {REDUCE "smax", "llvm.smax", 0, VECTOR_MAX, VECTOR_REDMAX},
    {REDUCE "umin", "llvm.umin", 0, VECTOR_MINU, VECTOR_REDMINU},
    {REDUCE "umax", "llvm.umax", 0, VECTOR_MAXU, VECTOR_REDMAXU},
    {REDUCE "fadd", NULL, LLVMFAdd, VECTOR_ADDF, VECTOR_NONE},
    {REDUCE "fmul", NULL, LLVMFMul, VECTOR_MULF, VECTOR_NONE},
    {REDUCE "fmin", "llvm.minnum", 0, VECTOR_NONE, VECTOR_NONE},
    {REDUCE "fmax", "llvm.maxnum", 0, VECTOR_NONE, VECTOR_NONE},
};

static const Reduction *find_reduction(VectorFamily combines)
{
    for (size_t index = 0; index < COUNT_OF(REDUCTIONS); index++)
        if (REDUCTIONS[index].combines == combines)
            return &REDUCTIONS[index];
    return NULL;
}

VectorFamily reducing_family(VectorFamily combines)
{
    return find_reduction(combines) ? find_reduction(combines)->reduces : VECTOR_NONE;
}

IrValue build_reduction(const Ir *ir, VectorFamily combines, IrValue vector)
{
    return ir_intrinsic(ir, find_reduction(combines)->name, &vector, 1);
}

static bool is_lone_sum(IrValue value, IrValue user)
{
    return is_intrinsic_call(value, REDUCE "add") && has_one_use(value) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(user);
}

/* The operand of a scalar addition, or of one that only it uses, which is a sum of vectors of that type. */
static bool find_sum(IrValue addition, unsigned side, LLVMTypeRef type, IrValue *user, unsigned *index)
{
    IrValue value = LLVMGetOperand(addition, side);
    *user = addition;
    *index = side;
    if (is_lone_sum(value, addition))
        return LLVMTypeOf(LLVMGetOperand(value, 0)) == type;
    for (*index = 0; *index < 2 && opcode_of(value) == LLVMAdd && has_one_use(value); ++*index) {
        IrValue inner = LLVMGetOperand(*user = value, *index);
        if (is_lone_sum(inner, addition) && LLVMTypeOf(LLVMGetOperand(inner, 0)) == type)
            return true;
    }
    return false;
}

/* LLVM counts the lanes of a mask that are set as the bits of one integer. */
static void restore_count(const Ir *ir, IrValue count)
{
    IrValue cast = LLVMGetOperand(count, 0), mask = LLVMIsABitCastInst(cast) ? LLVMGetOperand(cast, 0) : NULL;
    if (!mask || !is_vector(LLVMTypeOf(mask)) || !is_mask(mask) || !has_one_use(cast) ||
        is_vector(LLVMTypeOf(count)) || lane_count(mask) > UINT8_MAX)
        return;
    ir_before(ir, count);
    IrValue sum = ir_intrinsic(
        ir, REDUCE "add",
        IR_VALUES(LLVMBuildSExt(ir->builder, mask, LLVMVectorType(ir->i8, lane_count(mask)), "")));
    replace_instruction(count, ir_resize(ir, LLVMBuildNeg(ir->builder, sum, ""), lane_count(mask)));
    replace_instruction(cast, NULL);
}

void merge_sums(const Ir *ir, IrValue function)
{
    INSTRUCTIONS_EACH(count, function)
    if (is_intrinsic_call(count, "llvm.ctpop"))
        restore_count(ir, count);
    INSTRUCTIONS_EACH(addition, function)
    for (unsigned side = 0; side < 2 && opcode_of(addition) == LLVMAdd; side++) {
        IrValue sum = LLVMGetOperand(addition, side), user;
        unsigned index;
        if (!is_lone_sum(sum, addition) ||
            !find_sum(addition, !side, LLVMTypeOf(LLVMGetOperand(sum, 0)), &user, &index))
            continue;
        IrValue earlier = LLVMGetOperand(user, index);
        ir_before(ir, addition);
        IrValue merged = ir_intrinsic(
            ir, REDUCE "add",
            IR_VALUES(ir_binary(ir, LLVMAdd, LLVMGetOperand(earlier, 0), LLVMGetOperand(sum, 0))));
        replace_instruction(addition, user == addition
                                          ? merged
                                          : ir_binary(ir, LLVMAdd, LLVMGetOperand(user, !index), merged));
        if (user != addition)
            replace_instruction(user, NULL);
        replace_instruction(earlier, NULL);
        replace_instruction(sum, NULL);
        break;
    }
}

/* The totals so far of a sum: of the terms that were taken in lanes of 8 bits, of 16, and of their own width.
 */
typedef struct {
    Lowering *lowering;
    uint32_t lanes, bits;
    IrValue totals[3];
} Sum;

/* A term by an operation that adds neighbours. With no `b`, that is `filler` in all lanes. */
static bool accumulate(Sum *sum, VectorFamily family, uint32_t bits, IrValue a, IrValue b, uint64_t filler)
{
    Lowering *lowering = sum->lowering;
    VectorBuilder *builder = &lowering->builder;
    uint32_t size_bits = sum->lanes * bits;
    if (!vector_has(builder, family, bits) ||
        size_bits % MIN(size_bits > builder->units->bits ? builder->units->bits : 32, builder->units->bits) ||
        lane_facts(lowering, a).source_bits > bits || (b && lane_facts(lowering, b).source_bits > bits) ||
        element_bits(lowering, a) < bits)
        return false;
    IrValue *first = registers_of(lowering, a, bits), *second = b ? registers_of(lowering, b, bits) : NULL,
            *total = &sum->totals[bits / 16];
    *total = *total ? *total : vector_number(builder, 32, 0);
    for (uint32_t part = 0; part < registers_for(builder, sum->lanes, bits); part++)
        *total = vector_apply(builder, family, bits, *total, first[part],
                              b ? second[part] : vector_number(builder, bits, filler));
    return true;
}

static bool add_product(Sum *sum, IrValue a, IrValue b, uint32_t bits)
{
    Lowering *lowering = sum->lowering;
    return (fits_signed(lowering, a, bits) && fits_signed(lowering, b, bits) &&
            accumulate(sum, VECTOR_DOT, bits, a, b, 0)) ||
           (fits_unsigned(lowering, a, bits) && fits_unsigned(lowering, b, bits) &&
            accumulate(sum, VECTOR_DOTU, bits, a, b, 0)) ||
           (fits_signed(lowering, a, bits) && fits_unsigned(lowering, b, bits) &&
            accumulate(sum, VECTOR_DOTSU, bits, a, b, 0)) ||
           (fits_unsigned(lowering, a, bits) && fits_signed(lowering, b, bits) &&
            accumulate(sum, VECTOR_DOTSU, bits, b, a, 0));
}

static bool add_narrow_term(Sum *sum, IrValue term, uint32_t bits)
{
    Lowering *lowering = sum->lowering;
    bool is_extended = opcode_of(term) == LLVMZExt || opcode_of(term) == LLVMSExt,
         is_signed = opcode_of(term) != LLVMZExt;
    IrValue inner = is_extended ? LLVMGetOperand(term, 0) : term, a, b;
    if (opcode_of(inner) == LLVMMul &&
        (!is_extended ||
         range_fits(exact_range(lowering, inner), element_bits(lowering, inner), is_signed)) &&
        add_product(sum, LLVMGetOperand(inner, 0), LLVMGetOperand(inner, 1), bits))
        return true;
    if (is_distance(lowering, inner, &a, &b) && lane_facts(lowering, inner).range.least >= 0 &&
        ((fits_unsigned(lowering, a, bits) && fits_unsigned(lowering, b, bits) &&
          accumulate(sum, VECTOR_SADU, bits, a, b, 0)) ||
         (fits_signed(lowering, a, bits) && fits_signed(lowering, b, bits) &&
          accumulate(sum, VECTOR_SAD, bits, a, b, 0))))
        return true;
    return (fits_unsigned(lowering, term, bits) && (accumulate(sum, VECTOR_SADU, bits, term, NULL, 0) ||
                                                    accumulate(sum, VECTOR_DOTU, bits, term, NULL, 1))) ||
           (fits_signed(lowering, term, bits) && accumulate(sum, VECTOR_DOT, bits, term, NULL, 1));
}

/* What leaves the other input as it is. */
static uint64_t neutral_number(VectorFamily family, uint32_t bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return family == VECTOR_AND || family == VECTOR_MINU ? UINT64_MAX
           : family == VECTOR_MIN                        ? sign - 1
           : family == VECTOR_MAX                        ? sign
                                                         : family == VECTOR_MUL;
}

/* Combines the registers of a value with `total`, which may be NULL. */
static IrValue combine_parts(Lowering *lowering, VectorFamily family, uint32_t bits, IrValue total,
                             IrValue value)
{
    VectorBuilder *builder = &lowering->builder;
    IrValue *registers = registers_of(lowering, value, bits);
    uint32_t each = lanes_in_register(builder, bits);
    for (uint32_t first = 0; first < lane_count(value); first += each) {
        IrValue part = registers[first / each];
        if (lane_count(value) - first < each) {
            IrValue mask = vector_leading_mask(builder, bits, lane_count(value) - first);
            uint64_t neutral = neutral_number(family, bits);
            part = neutral ? vector_apply(builder, VECTOR_BITSELECT, bits, part,
                                          vector_number(builder, bits, neutral), mask)
                           : vector_binary(builder, VECTOR_AND, bits, part, mask);
        }
        total = total ? vector_binary(builder, family, bits, total, part) : part;
    }
    return total;
}

static void add_terms(Sum *sum, IrValue term, LLVMBasicBlockRef block)
{
    if (sum->bits == 32 && opcode_of(term) != LLVMAdd &&
        (add_narrow_term(sum, term, 8) || add_narrow_term(sum, term, 16)))
        return;
    if (opcode_of(term) == LLVMAdd && has_one_use(term) && LLVMGetInstructionParent(term) == block) {
        add_terms(sum, LLVMGetOperand(term, 0), block);
        add_terms(sum, LLVMGetOperand(term, 1), block);
    } else {
        sum->totals[2] = combine_parts(sum->lowering, VECTOR_ADD, sum->bits, sum->totals[2], term);
    }
}

static IrValue sum_registers(Lowering *lowering, IrValue value, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    Sum sum = {.lowering = lowering, .lanes = lane_count(value), .bits = bits};
    add_terms(&sum, value, LLVMGetInstructionParent(lowering->place));
    IrValue total = sum.totals[2];
    for (uint32_t narrow = 8; narrow <= 16; narrow *= 2) {
        IrValue part = sum.totals[narrow / 16];
        if (part && sum.lanes * narrow < builder->units->bits)
            part = vector_binary(builder, VECTOR_AND, bits, part,
                                 vector_leading_mask(builder, narrow, sum.lanes));
        total = total && part ? vector_binary(builder, VECTOR_ADD, bits, total, part) : total ? total : part;
    }
    return total;
}

static IrValue combine_scalars(const Ir *ir, const Reduction *reduction, IrValue total, const IrValue *lanes,
                               uint32_t count)
{
    for (uint32_t lane = 0; lane < count; lane++)
        total = !total                 ? lanes[lane]
                : reduction->intrinsic ? ir_intrinsic(ir, reduction->intrinsic, IR_VALUES(total, lanes[lane]))
                                       : ir_binary(ir, reduction->opcode, total, lanes[lane]);
    return total;
}

/* NULL if the machine cannot combine the registers. */
static IrValue reduce_integers(Lowering *lowering, const Reduction *reduction, IrValue value)
{
    VectorBuilder *builder = &lowering->builder;
    uint32_t bits = home_bits(lowering, value);
    if (!bits || (is_mask(value) && reduction->opcode != LLVMAnd && reduction->opcode != LLVMOr))
        return NULL;
    builder->has_failed = false;
    IrValue total = reduction->combines == VECTOR_ADD
                        ? sum_registers(lowering, value, bits)
                        : combine_parts(lowering, reduction->combines, bits, NULL, value),
            lanes[LANE_LIMIT];
    if (builder->has_failed)
        return NULL;
    if (vector_has(builder, reduction->reduces, bits)) {
        total = vector_unary(builder, reduction->reduces, bits, total);
    } else {
        uint32_t count = MIN(lane_count(value), lanes_in_register(builder, bits));
        vector_take_apart(builder, bits, total, lanes, count);
        total = combine_scalars(lowering->ir, reduction, NULL, lanes, count);
    }
    return ir_resize(lowering->ir, total, element_bits(lowering, value));
}

static IrValue reduce(Lowering *lowering, const Reduction *reduction, IrValue start, IrValue value)
{
    IrValue result = is_integer(element_type(value)) ? reduce_integers(lowering, reduction, value) : NULL;
    return result ? result
                  : combine_scalars(lowering->ir, reduction, start, lanes_of(lowering, value),
                                    lane_count(value));
}

/* LLVM asks whether any lane of a mask is set, or all, by comparing its bits as one integer. All the same to
 * that test is an integer of all ones or all zeros. */
static IrValue reduce_mask_bits(Lowering *lowering, IrValue cast)
{
    enum { REDUCE_AND = 2, REDUCE_OR };
    IrValue mask = LLVMGetOperand(cast, 0),
            test = has_one_use(cast) ? LLVMGetUser(LLVMGetFirstUse(cast)) : NULL;
    uint64_t number;
    if (!is_mask(mask) || !LLVMIsAICmpInst(test) || LLVMGetICmpPredicate(test) > LLVMIntNE ||
        !is_number(LLVMGetOperand(test, 1), &number) || (number && number != bits_mask(lane_count(mask))))
        return NULL;
    return ir_resize_signed(lowering->ir,
                            reduce(lowering, &REDUCTIONS[number ? REDUCE_AND : REDUCE_OR], NULL, mask),
                            lane_count(mask));
}

IrValue lower_reduction(Lowering *lowering, IrValue instruction)
{
    if (LLVMIsABitCastInst(instruction))
        return reduce_mask_bits(lowering, instruction);
    for (const Reduction *reduction = REDUCTIONS; reduction < REDUCTIONS + COUNT_OF(REDUCTIONS); reduction++)
        if (is_intrinsic_call(instruction, reduction->name)) {
            bool has_start = LLVMGetNumArgOperands(instruction) == 2;
            return reduce(lowering, reduction, has_start ? LLVMGetOperand(instruction, 0) : NULL,
                          LLVMGetOperand(instruction, has_start));
        }
    return NULL;
}
