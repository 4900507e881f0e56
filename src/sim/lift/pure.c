/* The steps of steps.def. */
#include "sim/lift/lift.h"

#include "support/bits.h"

typedef enum {
    SHAPE_SPECIAL,
    SHAPE_BINARY,
    SHAPE_COMPARE,
    SHAPE_CHOOSE,
    SHAPE_SHIFT,
    SHAPE_LIMITED_SHIFT,
    SHAPE_FLOAT,
    SHAPE_FLOAT_COMPARE
} Shape;

typedef struct {
    uint8_t shape, bits; /* of the operands; 0: of the wider one */
    uint16_t opcode;     /* or predicate */
    OperationId operation;
} Form;

#define BINARY(NAME, bits, opcode) [STEP_##NAME] = {SHAPE_BINARY, bits, LLVM##opcode, 0}
#define COMPARE(NAME, bits, predicate) [STEP_##NAME] = {SHAPE_COMPARE, bits, LLVMInt##predicate, 0}
#define CHOOSE(NAME, bits, predicate) [STEP_##NAME] = {SHAPE_CHOOSE, bits, LLVMInt##predicate, 0}
#define SHIFT(NAME, bits, opcode) [STEP_##NAME] = {SHAPE_SHIFT, bits, LLVM##opcode, 0}
#define RIGHT_SHIFTS(NAME, bits, opcode)                                                                     \
    SHIFT(NAME, bits, opcode), [STEP_##NAME##_UP_TO] = {SHAPE_LIMITED_SHIFT, bits, LLVM##opcode, 0}
#define FLOAT(NAME, bits, opcode) [STEP_##NAME] = {SHAPE_FLOAT, bits, LLVM##opcode, OPERATION_##NAME}
#define FLOAT_COMPARE(NAME, predicate) [STEP_##NAME] = {SHAPE_FLOAT_COMPARE, 32, LLVMReal##predicate, 0}

static const Form forms[STEP_RESULT] = {
    BINARY(AND, 0, And),
    BINARY(IOR, 0, Or),
    BINARY(XOR, 0, Xor),
    BINARY(ADD32, 32, Add),
    BINARY(SUB32, 32, Sub),
    BINARY(MUL32, 32, Mul),
    BINARY(ADD64, 64, Add),
    BINARY(SUB64, 64, Sub),
    BINARY(MUL64, 64, Mul),
    COMPARE(EQ, 0, EQ),
    COMPARE(NE, 0, NE),
    COMPARE(GTU, 0, UGT),
    COMPARE(GEU, 0, UGE),
    COMPARE(GT32, 32, SGT),
    COMPARE(GE32, 32, SGE),
    COMPARE(GT64, 64, SGT),
    COMPARE(GE64, 64, SGE),
    CHOOSE(MINU, 0, ULT),
    CHOOSE(MAXU, 0, UGT),
    CHOOSE(MIN32, 32, SLT),
    CHOOSE(MAX32, 32, SGT),
    FLOAT(ADDF, 32, FAdd),
    FLOAT(SUBF, 32, FSub),
    FLOAT(MULF, 32, FMul),
    FLOAT(DIVF, 32, FDiv),
    FLOAT(SQRTF, 32, Call),
    FLOAT(ADDD, 64, FAdd),
    FLOAT(SUBD, 64, FSub),
    FLOAT(MULD, 64, FMul),
    FLOAT(DIVD, 64, FDiv),
    FLOAT_COMPARE(EQF, OEQ),
    FLOAT_COMPARE(NEF, ONE),
    FLOAT_COMPARE(GTF, OGT),
    FLOAT_COMPARE(GEF, OGE),
    FLOAT_COMPARE(UORDF, UNO),
    SHIFT(SHL32, 32, Shl),
    SHIFT(SHL64, 64, Shl),
    RIGHT_SHIFTS(SHR32, 32, AShr),
    RIGHT_SHIFTS(SHR64, 64, AShr),
    RIGHT_SHIFTS(SHRU32, 32, LShr),
    RIGHT_SHIFTS(SHRU64, 64, LShr),
};

static uint32_t width_of(Value value)
{
    return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static uint32_t wider_operand(Lift *lift, const Step *step)
{
    uint32_t a = width_of(lift_read(lift, step->a)), b = width_of(lift_read(lift, step->b));
    return MAX(a, b);
}

static Value as_real(Lift *lift, Value value)
{
    LLVMTypeRef type = width_of(value) == 32 ? LLVMFloatTypeInContext(lift->context)
                                             : LLVMDoubleTypeInContext(lift->context);
    return LLVMIsABitCastInst(value) ? LLVMGetOperand(value, 0)
                                     : LLVMBuildBitCast(lift->builder, value, type, "");
}

static Value lift_float(Lift *lift, Form form, Value a, Value b)
{
    LLVMBuilderRef builder = lift->builder;
    Value x = as_real(lift, a), y = as_real(lift, b);
    Value result = form.opcode == LLVMCall ? lift_intrinsic(lift, "llvm.sqrt", &x, 1)
                                           : LLVMBuildBinOp(builder, form.opcode, x, y, "");
    Join done = lift_new_join(lift, &(LLVMTypeRef){LLVMTypeOf(result)}, 1);
    LLVMBasicBlockRef rare = lift_new_block(lift);
    lift_branch(lift, LLVMBuildFCmp(builder, LLVMRealUNO, result, result, ""), rare,
                lift_pass(lift, done, &result), 0, 1 << 20);

    LLVMPositionBuilderAtEnd(builder, rare);
    Value arguments[] = {lift_number(lift, 32, form.operation),
                         lift_resize(lift, LLVMBuildBitCast(builder, x, LLVMTypeOf(a), ""), 64),
                         lift_resize(lift, LLVMBuildBitCast(builder, y, LLVMTypeOf(a), ""), 64)};
    Value nan = lift_call(lift, (void (*)(void))lift->region->host.nan, lift_type(lift, 64), arguments, 3);
    LLVMBuildBr(builder, lift_pass(lift, done, &(Value){as_real(lift, lift_resize(lift, nan, form.bits))}));
    LLVMPositionBuilderAtEnd(builder, done.block);
    return LLVMBuildBitCast(builder, done.phis[0], LLVMTypeOf(a), "");
}

static Value lift_shift(Lift *lift, const Step *step, Form form, Value a, Value count)
{
    LLVMBuilderRef builder = lift->builder;
    Value low = LLVMBuildAnd(builder, count, lift_number(lift, form.bits, form.bits - 1), "");
    Value shifted = LLVMBuildBinOp(builder, form.opcode, a, low, "");
    if (form.shape == SHAPE_SHIFT)
        return shifted;
    Value is_beyond = LLVMBuildICmp(builder, form.opcode == LLVMAShr ? LLVMIntSGT : LLVMIntUGT, count,
                                    lift_read_as(lift, step->c, form.bits), "");
    return LLVMIsNull(is_beyond)
               ? shifted
               : LLVMBuildSelect(builder, is_beyond, lift_number(lift, form.bits, 0), shifted, "");
}

static Value lift_high_product(Lift *lift, Value a, Value b, bool is_signed)
{
    LLVMBuilderRef builder = lift->builder;
    a = LLVMBuildIntCast2(builder, a, lift_type(lift, 64), is_signed, "");
    b = LLVMBuildIntCast2(builder, b, lift_type(lift, 64), is_signed, "");
    return lift_resize(
        lift, LLVMBuildLShr(builder, LLVMBuildMul(builder, a, b, ""), lift_number(lift, 64, 32), ""), 32);
}

static Value lift_conversion(Lift *lift, StepCode code, Value a)
{
    LLVMBuilderRef builder = lift->builder;
    LLVMTypeRef word = lift_type(lift, 32), real = LLVMFloatTypeInContext(lift->context);
    if (code == STEP_CIF || code == STEP_CIFU)
        return LLVMBuildBitCast(
            builder, LLVMBuildCast(builder, code == STEP_CIF ? LLVMSIToFP : LLVMUIToFP, a, real, ""), word,
            "");
    Value x = as_real(lift, a), sign = lift_number(lift, 32, UINT32_C(1) << 31);
    Value fits = LLVMBuildFCmp(builder, LLVMRealOLT, lift_intrinsic(lift, "llvm.fabs", &x, 1),
                               LLVMConstReal(real, 0x1p31), "");
    return LLVMBuildSelect(builder, fits, LLVMBuildFPToSI(builder, x, word, ""), sign, "");
}

static Value lift_special_word(Lift *lift, const Step *step)
{
    LLVMBuilderRef builder = lift->builder;
    Value a = lift_read_as(lift, step->a, 32), b = lift_read_as(lift, step->b, 32);
    switch (step->code) {
    case STEP_SWAP16:
        return lift_resize(lift, lift_intrinsic(lift, "llvm.bswap", &(Value){lift_resize(lift, a, 16)}, 1),
                           32);
    case STEP_SWAP32:
        return lift_intrinsic(lift, "llvm.bswap", &a, 1);
    case STEP_MAC32:
        return LLVMBuildAdd(builder, a, LLVMBuildMul(builder, b, lift_read_as(lift, step->c, 32), ""), "");
    case STEP_MULHI32:
    case STEP_MULHIU32:
        return lift_high_product(lift, a, b, step->code == STEP_MULHI32);
    case STEP_ABS32:
        return lift_intrinsic(lift, "llvm.abs", (Value[]){a, lift_number(lift, 1, false)}, 2);
    case STEP_ROTL32:
    case STEP_ROTR32:
        return lift_intrinsic(lift, step->code == STEP_ROTL32 ? "llvm.fshl" : "llvm.fshr", (Value[]){a, a, b},
                              3);
    default:
        return lift_conversion(lift, step->code, a);
    }
}

static Value lift_special(Lift *lift, const Step *step)
{
    switch (step->code) {
    case STEP_COPY:
        return lift_read(lift, step->a);
    case STEP_SELECT: {
        uint32_t bits = wider_operand(lift, step);
        Value a = lift_read_as(lift, step->a, bits), b = lift_read_as(lift, step->b, bits);
        return LLVMBuildSelect(lift->builder, lift_read_as(lift, step->c, 1), a, b, "");
    }
    case STEP_EXTEND32:
    case STEP_EXTEND64:
        return LLVMBuildIntCast2(lift->builder,
                                 lift_read_as(lift, step->a, 64 - lift->region->constants[step->b]),
                                 lift_type(lift, step->code == STEP_EXTEND32 ? 32 : 64), true, "");
    default:
        return lift_special_word(lift, step);
    }
}

Value lift_pure(Lift *lift, const Step *step)
{
    Form form = forms[step->code];
    if (form.shape == SHAPE_SPECIAL)
        return lift_special(lift, step);
    /* A mask keeps no more than its own bits, and a condition should stay one bit wide. */
    bool is_mask = step->code == STEP_AND && lift->region->types[step->b].kind == SLOT_CONSTANT;
    uint32_t bits = form.bits ? form.bits
                    : is_mask ? lift_slot_bits(lift, step->b)
                              : wider_operand(lift, step);
    LLVMBuilderRef builder = lift->builder;
    Value a = lift_read_as(lift, step->a, bits), b = lift_read_as(lift, step->b, bits);
    switch (form.shape) {
    case SHAPE_BINARY:
        return LLVMBuildBinOp(builder, form.opcode, a, b, "");
    case SHAPE_COMPARE:
        return LLVMBuildICmp(builder, form.opcode, a, b, "");
    case SHAPE_CHOOSE:
        return LLVMBuildSelect(builder, LLVMBuildICmp(builder, form.opcode, a, b, ""), a, b, "");
    case SHAPE_SHIFT:
    case SHAPE_LIMITED_SHIFT:
        return lift_shift(lift, step, form, a, b);
    case SHAPE_FLOAT:
        return lift_float(lift, form, a, b);
    default:
        a = as_real(lift, a);
        return LLVMBuildFCmp(builder, form.opcode, a, as_real(lift, b), "");
    }
}
