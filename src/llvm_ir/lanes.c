/* A term stands for all lanes of the output at once, by position. */
#include "llvm_ir/lanes.h"

#include "llvm_ir/splat.h"

enum { MOST_POSITIONS = 2 * VECTOR_MOST_BITS / 8 };

typedef struct {
    Algebra algebra;
    LaneReader reader;
    const Ir *ir;
    const IrValue *inputs;
    uint32_t lanes;
    bool spells_nans, has_failed;
} AllLanes;

static AllLanes *of_reader(LaneReader *reader)
{
    return (AllLanes *)reader->algebra;
}

static LLVMTypeRef lanes_type(const AllLanes *self, uint32_t bits)
{
    return LLVMVectorType(ir_integer_type(self->ir, bits), self->lanes);
}

static IrValue constant_vector(const Ir *ir, uint32_t bits, const uint32_t *numbers, uint32_t count)
{
    IrValue elements[MOST_POSITIONS];
    for (uint32_t i = 0; i < count; i++)
        elements[i] = ir_constant(ir_integer_type(ir, bits), numbers[i]);
    return LLVMConstVector(elements, count);
}

static IrValue in_all_lanes(const AllLanes *self, IrValue scalar)
{
    return splat(self->ir, scalar, self->lanes);
}

static IrValue constant(const AllLanes *self, uint32_t bits, uint64_t value)
{
    return in_all_lanes(self, ir_constant(ir_integer_type(self->ir, bits), value));
}

static IrValue value_of(const AllLanes *self, Term term)
{
    return term.is_known ? constant(self, term.bits, term.value) : (IrValue)(uintptr_t)term.value;
}

static Term term_of(IrValue value, uint32_t bits)
{
    return (Term){(uintptr_t)value, bits, false};
}

static IrValue input_lanes(const AllLanes *self, uint32_t input, uint32_t bits)
{
    uint32_t count = vector_bits(self->reader.operation->vector) / bits;
    return ir_bitcast(self->ir, self->inputs[input], LLVMVectorType(ir_integer_type(self->ir, bits), count));
}

static IrValue gather(const AllLanes *self, uint32_t input, uint32_t bits, const uint32_t *positions,
                      uint32_t count)
{
    bool has_second = false;
    for (uint32_t i = 0; i < count; i++)
        has_second |= positions[i] >= vector_bits(self->reader.operation->vector) / bits;
    IrValue first = input_lanes(self, input, bits);
    return LLVMBuildShuffleVector(self->ir->builder, first,
                                  has_second ? input_lanes(self, input + 1, bits) : first,
                                  constant_vector(self->ir, 32, positions, count), "");
}

static Term pick(LaneReader *reader, LanePick pick)
{
    const AllLanes *self = of_reader(reader);
    uint32_t positions[MOST_POSITIONS];
    for (uint32_t i = 0; i < self->lanes; i++)
        positions[i] = vector_picked_position(reader->operation, pick,
                                              vector_position(reader->operation, self->lanes, i));
    return term_of(gather(self, pick.input, pick.bits, positions, self->lanes), pick.bits);
}

static Term look_up(LaneReader *reader, uint32_t count, Term position)
{
    const AllLanes *self = of_reader(reader);
    const Ir *ir = self->ir;
    uint32_t all[MOST_POSITIONS];
    for (uint32_t i = 0; i < count; i++)
        all[i] = i;
    IrValue table = gather(self, 0, position.bits, all, count), positions = value_of(self, position);
    IrValue result = LLVMGetPoison(lanes_type(self, position.bits));
    for (uint32_t i = 0; i < self->lanes; i++) {
        IrValue lane = ir_i32(ir, i);
        IrValue index = ir_resize(ir, LLVMBuildExtractElement(ir->builder, positions, lane, ""), 32);
        result = LLVMBuildInsertElement(ir->builder, result,
                                        LLVMBuildExtractElement(ir->builder, table, index, ""), lane, "");
    }
    return term_of(result, position.bits);
}

static Term scalar(LaneReader *reader, uint32_t input)
{
    const AllLanes *self = of_reader(reader);
    uint32_t bits = reader->operation->vector.element_bits;
    return term_of(in_all_lanes(self, ir_resize(self->ir, self->inputs[input], bits)), bits);
}

static Term number(LaneReader *reader)
{
    const AllLanes *self = of_reader(reader);
    uint32_t numbers[MOST_POSITIONS], bits = reader->operation->vector.element_bits;
    for (uint32_t i = 0; i < self->lanes; i++)
        numbers[i] = vector_position(reader->operation, self->lanes, i);
    return term_of(constant_vector(self->ir, bits, numbers, self->lanes), bits);
}

static IrValue resized(const AllLanes *self, IrValue value, uint32_t bits, bool is_signed)
{
    return LLVMBuildIntCast2(self->ir->builder, value, lanes_type(self, bits), is_signed, "");
}

static IrValue high_product(const AllLanes *self, uint32_t bits, IrValue a, IrValue b, bool is_signed)
{
    LLVMBuilderRef builder = self->ir->builder;
    IrValue product = LLVMBuildMul(builder, resized(self, a, 2 * bits, is_signed),
                                   resized(self, b, 2 * bits, is_signed), "");
    return resized(self, LLVMBuildLShr(builder, product, constant(self, 2 * bits, bits), ""), bits, false);
}

/* NULL for a primitive that no vector operation uses. */
static IrValue compute(const AllLanes *self, Primitive primitive, uint32_t result_bits, const Term terms[3])
{
    static const uint8_t opcodes[PRIMITIVE_COUNT] = {[PRIMITIVE_AND] = LLVMAnd,
                                                     [PRIMITIVE_OR] = LLVMOr,
                                                     [PRIMITIVE_XOR] = LLVMXor,
                                                     [PRIMITIVE_ADD] = LLVMAdd,
                                                     [PRIMITIVE_SUBTRACT] = LLVMSub,
                                                     [PRIMITIVE_MULTIPLY] = LLVMMul,
                                                     [PRIMITIVE_SHIFT_LEFT] = LLVMShl,
                                                     [PRIMITIVE_SHIFT_RIGHT] = LLVMAShr,
                                                     [PRIMITIVE_SHIFT_RIGHT_UNSIGNED] = LLVMLShr};
    LLVMBuilderRef builder = self->ir->builder;
    IrValue a = value_of(self, terms[0]), b = value_of(self, terms[1]);
    uint32_t bits = terms[0].bits;
    switch (primitive) {
    case PRIMITIVE_RESIZE:
        return resized(self, a, result_bits, false);
    case PRIMITIVE_SIGN_EXTEND:
        return resized(self, resized(self, a, (uint32_t)terms[1].value, false), result_bits, true);
    case PRIMITIVE_SELECT:
        return LLVMBuildSelect(builder, value_of(self, terms[2]), a, b, "");
    case PRIMITIVE_MULTIPLY_HIGH:
    case PRIMITIVE_MULTIPLY_HIGH_UNSIGNED:
        return high_product(self, bits, a, b, primitive == PRIMITIVE_MULTIPLY_HIGH);
    case PRIMITIVE_SHIFT_LEFT ... PRIMITIVE_SHIFT_RIGHT_UNSIGNED:
        return LLVMBuildBinOp(builder, opcodes[primitive], a,
                              LLVMBuildAnd(builder, b, constant(self, bits, bits - 1), ""), "");
    case PRIMITIVE_ROTATE_LEFT:
        return ir_intrinsic(self->ir, "llvm.fshl", (IrValue[]){a, a, b}, 3);
    case PRIMITIVE_EQUAL:
        return LLVMBuildICmp(builder, LLVMIntEQ, a, b, "");
    case PRIMITIVE_GREATER:
    case PRIMITIVE_GREATER_UNSIGNED:
        return LLVMBuildICmp(builder, primitive == PRIMITIVE_GREATER ? LLVMIntSGT : LLVMIntUGT, a, b, "");
    default:
        return opcodes[primitive] ? LLVMBuildBinOp(builder, opcodes[primitive], a, b, "") : NULL;
    }
}

static LLVMTypeRef reals_type(const AllLanes *self, uint32_t bits)
{
    LLVMContextRef context = self->ir->context;
    return LLVMVectorType(bits == 32 ? LLVMFloatTypeInContext(context) : LLVMDoubleTypeInContext(context),
                          self->lanes);
}

/* `replacement` in the lanes where `real` is a NaN. */
static IrValue where_nan(const AllLanes *self, IrValue real, IrValue replacement, IrValue otherwise)
{
    LLVMBuilderRef builder = self->ir->builder;
    return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, real, real, ""), replacement,
                           otherwise, "");
}

/* LLVM leaves the bits of a NaN open, so they are spelled out as machine/primitive.h has them. */
static IrValue calculate(const AllLanes *self, Primitive primitive, uint32_t bits, IrValue a, IrValue b)
{
    static const LLVMOpcode opcodes[] = {LLVMFAdd, LLVMFSub, LLVMFMul, LLVMFDiv};
    LLVMBuilderRef builder = self->ir->builder;
    IrValue x = LLVMBuildBitCast(builder, a, reals_type(self, bits), ""),
            y = LLVMBuildBitCast(builder, b, LLVMTypeOf(x), "");
    IrValue real = primitive == PRIMITIVE_FLOAT_ROOT
                       ? ir_intrinsic(self->ir, "llvm.sqrt", &x, 1)
                       : LLVMBuildBinOp(builder, opcodes[primitive - PRIMITIVE_FLOAT_ADD], x, y, "");
    if (!self->spells_nans)
        return LLVMBuildBitCast(builder, real, LLVMTypeOf(a), "");
    uint64_t quiet_bit = UINT64_C(1) << (bits == 32 ? 22 : 51);
    IrValue nan = where_nan(self, x, a, where_nan(self, y, b, constant(self, bits, -quiet_bit)));
    return where_nan(self, real, LLVMBuildOr(builder, nan, constant(self, bits, quiet_bit), ""),
                     LLVMBuildBitCast(builder, real, LLVMTypeOf(a), ""));
}

static IrValue compute_float(const AllLanes *self, Primitive primitive, uint32_t result_bits,
                             const Term terms[3])
{
    LLVMBuilderRef builder = self->ir->builder;
    uint32_t bits = terms[0].bits;
    LLVMTypeRef reals = reals_type(self, bits);
    IrValue a = value_of(self, terms[0]), x = LLVMBuildBitCast(builder, a, reals, "");
    switch (primitive) {
    case PRIMITIVE_FLOAT_ADD ... PRIMITIVE_FLOAT_ROOT:
        return calculate(self, primitive, bits, a,
                         primitive == PRIMITIVE_FLOAT_ROOT ? a : value_of(self, terms[1]));
    case PRIMITIVE_FLOAT_COMPARE: {
        /* LLVM's predicates are sets of orderings too. */
        uint64_t set = terms[2].value;
        LLVMRealPredicate predicate =
            (set & ORDERING_LESS ? LLVMRealOLT : 0) | (set & ORDERING_EQUAL ? LLVMRealOEQ : 0) |
            (set & ORDERING_GREATER ? LLVMRealOGT : 0) | (set & ORDERING_NONE ? LLVMRealUNO : 0);
        return LLVMBuildFCmp(builder, predicate, x,
                             LLVMBuildBitCast(builder, value_of(self, terms[1]), reals, ""), "");
    }
    case PRIMITIVE_FLOAT_TO_SIGNED: {
        uint64_t least = UINT64_C(1) << (result_bits - 1);
        IrValue limit = in_all_lanes(self, LLVMConstReal(LLVMGetElementType(reals), (double)least));
        IrValue fits =
            LLVMBuildFCmp(builder, LLVMRealOLT, ir_intrinsic(self->ir, "llvm.fabs", &x, 1), limit, "");
        return LLVMBuildSelect(builder, fits, LLVMBuildFPToSI(builder, x, lanes_type(self, result_bits), ""),
                               constant(self, result_bits, least), "");
    }
    case PRIMITIVE_FLOAT_RESIZE:
        return self->spells_nans
                   ? NULL
                   : LLVMBuildBitCast(builder, LLVMBuildFPCast(builder, x, reals_type(self, result_bits), ""),
                                      lanes_type(self, result_bits), "");
    case PRIMITIVE_FLOAT_FROM_SIGNED:
    case PRIMITIVE_FLOAT_FROM_UNSIGNED:
        x = LLVMBuildCast(builder, primitive == PRIMITIVE_FLOAT_FROM_SIGNED ? LLVMSIToFP : LLVMUIToFP, a,
                          reals, "");
        return LLVMBuildBitCast(builder, x, LLVMTypeOf(a), "");
    default:
        return NULL;
    }
}

static Term apply(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c)
{
    AllLanes *self = (AllLanes *)algebra;
    IrValue result = (primitive < PRIMITIVE_FIRST_FLOAT ? compute : compute_float)(
        self, primitive, result_bits, (const Term[]){a, b, c});
    self->has_failed |= !result;
    return result ? term_of(result, result_bits) : term_known(0, result_bits);
}

IrValue ir_vector_operation(LaneBuilder builder, const Operation *operation, const IrValue *inputs)
{
    AllLanes self = {.algebra = {.apply = apply},
                     .reader = {&self.algebra, operation, pick, look_up, scalar, number},
                     .ir = builder.ir,
                     .inputs = inputs,
                     .lanes = vector_output_lanes(operation),
                     .spells_nans = builder.spells_nans};
    Term result = builder.expand(&self.reader);
    return self.has_failed ? NULL : value_of(&self, result);
}
