/* Float behaviour that GPUs have and C lacks. Flushing a denormal costs four operations, so it is left out
 * wherever the value was flushed before and has only grown, is a whole multiple of the least normal number,
 * or meets a constant that swamps a denormal. */
#include "guest/gpu/internal.h"
#include "support/bits.h"

#include <math.h>
#include <string.h>

enum { LEAST_NORMAL_EXPONENT = -126, LEAST_EXPONENT = -149, NO_FRACTION = 1000, SEARCH_DEPTH = 8 };
#define SIGN_BIT 0x80000000U
#define EXPONENT_BITS 0x7f800000U

IrValue gpu_flush(Gpu *gpu, IrValue value)
{
    return body_call_pure(gpu->ir, FLUSH_MARKER, gpu->ir->f32, &value, 1);
}

IrValue gpu_unflushed(IrValue value)
{
    while (body_calls(value, FLUSH_MARKER))
        value = LLVMGetOperand(value, 0);
    return value;
}

static IrValue compare_with(const Ir *ir, LLVMRealPredicate predicate, IrValue value, double bound)
{
    return LLVMBuildFCmp(ir->builder, predicate, value, LLVMConstReal(LLVMTypeOf(value), bound), "");
}

IrValue gpu_saturate(Gpu *gpu, IrValue value)
{
    const Ir *ir = gpu->ir;
    LLVMTypeRef type = LLVMTypeOf(value);
    value = ir_select(ir, compare_with(ir, LLVMRealOGT, value, 0), value, LLVMConstReal(type, 0));
    return ir_select(ir, compare_with(ir, LLVMRealOGT, value, 1), LLVMConstReal(type, 1), value);
}

IrValue gpu_float_to_integer(Gpu *gpu, IrValue value, unsigned width_bits, bool is_signed)
{
    const Ir *ir = gpu->ir;
    LLVMTypeRef type = ir_integer_type(ir, width_bits);
    uint64_t most = bits_mask(width_bits - is_signed);
    double limit = ldexp(1, (int)width_bits - is_signed);
    IrValue result = LLVMBuildCast(ir->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, value, type, "");
    result = ir_select(ir, compare_with(ir, LLVMRealOGE, value, limit), ir_constant(type, most), result);
    IrValue too_low = LLVMConstNull(type);
    if (is_signed)
        too_low = ir_select(ir, compare_with(ir, LLVMRealOLT, value, 0), ir_constant(type, ~most), too_low);
    return ir_select(ir, compare_with(ir, LLVMRealOGT, value, is_signed ? -limit : 0), result, too_low);
}

/* A register holds a float as an integer, so constants come in both types. */
static bool constant_bits(IrValue value, uint32_t *bits)
{
    LLVMBool loses_digits;
    if (LLVMIsAConstantFP(value))
        memcpy(bits, &(float){(float)LLVMConstRealGetDouble(value, &loses_digits)}, sizeof *bits);
    else if (LLVMIsAConstantInt(value))
        *bits = (uint32_t)LLVMConstIntGetZExtValue(value);
    else
        return false;
    return true;
}

/* Whether the instruction's result is its first operand, but for type and sign. */
static bool keeps_magnitude(IrValue value)
{
    uint32_t bits;
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMBitCast:
    case LLVMFNeg:
    case LLVMFreeze:
        return true;
    case LLVMXor:
    case LLVMOr:
        return constant_bits(LLVMGetOperand(value, 1), &bits) && bits == SIGN_BIT;
    case LLVMAnd:
        return constant_bits(LLVMGetOperand(value, 1), &bits) && bits == ~SIGN_BIT;
    default:
        return body_calls(value, "llvm.fabs.f32");
    }
}

static bool is_converted_integer(IrValue value)
{
    value = gpu_unflushed(value);
    return LLVMIsASIToFPInst(value) || LLVMIsAUIToFPInst(value);
}

static bool is_rounded(IrValue value)
{
    return body_calls(value, "llvm.floor.f32") || body_calls(value, "llvm.ceil.f32") ||
           body_calls(value, "llvm.trunc.f32") || body_calls(value, "llvm.rint.f32");
}

/* A denormal added to this, or taken from it, is rounded away. */
#define LEAST_SWAMPING 0x1p-100F

static float constant_size(IrValue value)
{
    uint32_t bits;
    float real = 0;
    if (constant_bits(value, &bits))
        memcpy(&real, &bits, sizeof real);
    return isfinite(real) ? fabsf(real) : 0;
}

/* Of the larger constant among two operands; 0 if there is none. */
static float constant_operand_size(IrValue instruction)
{
    return fmaxf(constant_size(LLVMGetOperand(instruction, 0)),
                 constant_size(LLVMGetOperand(instruction, 1)));
}

static bool is_sum(IrValue value)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    return opcode == LLVMFAdd || opcode == LLVMFSub;
}

/* Whether the value has no sign, unless it is a NaN. */
static bool is_unsigned(IrValue value, unsigned depth)
{
    uint32_t bits;
    value = gpu_unflushed(value);
    if (constant_bits(value, &bits))
        return !(bits & SIGN_BIT);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode != LLVMFAdd && opcode != LLVMFMul)
        return opcode == LLVMUIToFP || body_calls(value, "llvm.fabs.f32");
    IrValue left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
    return (opcode == LLVMFMul && left == right) ||
           (depth && is_unsigned(left, depth - 1) && is_unsigned(right, depth - 1));
}

/* Whether the result is at least as far from zero as an operand, unless it is zero. */
static bool never_shrinks(IrValue instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMFMul)
        return constant_operand_size(instruction) >= 1;
    return opcode == LLVMFAdd && (LLVMGetOperand(instruction, 0) == LLVMGetOperand(instruction, 1) ||
                                  is_unsigned(instruction, SEARCH_DEPTH));
}

/* An N such that the value, if finite, is a multiple of 2^N. Rounding keeps that true. */
static int granule(IrValue value, unsigned depth)
{
    uint32_t bits;
    if (constant_bits(value, &bits)) {
        int exponent = (int)((bits & EXPONENT_BITS) >> 23);
        if (exponent == 0)
            return bits << 1 ? LEAST_EXPONENT : NO_FRACTION;
        return exponent - 150 + __builtin_ctz(bits | 1U << 23);
    }
    if (is_converted_integer(value) || is_rounded(value))
        return 0;
    if (body_calls(value, "llvm.sqrt.f32"))
        return LEAST_EXPONENT / 2 - 24;
    if (!LLVMIsAInstruction(value) || depth == 0)
        return LEAST_EXPONENT;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    bool is_fused = body_calls(value, "llvm.fma.f32");
    if (keeps_magnitude(value) || body_calls(value, FLUSH_MARKER))
        return granule(LLVMGetOperand(value, 0), depth - 1);
    /* The divisor is below 2^64, and the quotient has 24 digits. */
    if (opcode == LLVMFDiv && is_converted_integer(LLVMGetOperand(value, 1)))
        return granule(LLVMGetOperand(value, 0), depth - 1) - 64 - 24;
    if (opcode != LLVMFAdd && opcode != LLVMFSub && opcode != LLVMFMul && opcode != LLVMSelect && !is_fused)
        return LEAST_EXPONENT;
    int left = granule(LLVMGetOperand(value, opcode == LLVMSelect ? 2 : 0), depth - 1);
    int right = granule(LLVMGetOperand(value, 1), depth - 1);
    /* A sum with a constant is at least half of it, or else the other term is. */
    if (is_sum(value) && constant_operand_size(value) >= LEAST_SWAMPING)
        return MAX(MIN(left, right), ilogbf(constant_operand_size(value)) - 24);
    if (!is_fused)
        return opcode == LLVMFMul ? left + right : MIN(left, right);
    int addend = granule(LLVMGetOperand(value, 2), depth - 1);
    return MIN(left + right, addend);
}

static bool may_be_denormal(const Body *body, const bool *suspect, IrValue value)
{
    uint32_t bits;
    if (constant_bits(value, &bits))
        return !(bits & EXPONENT_BITS) && bits << 1;
    return !LLVMIsAInstruction(value) || suspect[body_number(body, value)];
}

static bool may_give_denormal(const Body *body, const bool *suspect, IrValue instruction)
{
    if (body_calls(instruction, FLUSH_MARKER))
        return false;
    if (keeps_magnitude(instruction))
        return may_be_denormal(body, suspect, LLVMGetOperand(instruction, 0));
    bool is_single = LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMFloatTypeKind;
    if (is_single && granule(instruction, SEARCH_DEPTH) >= LEAST_NORMAL_EXPONENT)
        return false;
    if (!LLVMIsAPHINode(instruction) && !LLVMIsASelectInst(instruction) &&
        !(is_single && never_shrinks(instruction)))
        return true;
    for (int i = LLVMIsASelectInst(instruction) != NULL; i < LLVMGetNumOperands(instruction); i++)
        if (may_be_denormal(body, suspect, LLVMGetOperand(instruction, i)))
            return true;
    return false;
}

static IrValue build_flush(const Ir *ir, IrValue value)
{
    IrValue bits = ir_bitcast(ir, value, ir->i32);
    if (is_unsigned(value, SEARCH_DEPTH))
        return ir_bitcast(
            ir, ir_select(ir, ir_compare_constant(ir, LLVMIntULT, bits, 1U << 23), ir_i32(ir, 0), bits),
            ir->f32);
    IrValue is_tiny =
        ir_compare_constant(ir, LLVMIntEQ, ir_binary_constant(ir, LLVMAnd, bits, EXPONENT_BITS), 0);
    return ir_bitcast(ir, ir_select(ir, is_tiny, ir_binary_constant(ir, LLVMAnd, bits, SIGN_BIT), bits),
                      ir->f32);
}

/* Next to a large enough constant, a denormal has the effect of a zero anyway. */
static void bypass_flushes(IrValue user)
{
    if ((!is_sum(user) && !LLVMIsAFCmpInst(user)) ||
        LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(user, 0))) != LLVMFloatTypeKind ||
        constant_operand_size(user) < LEAST_SWAMPING)
        return;
    for (unsigned i = 0; i < 2; i++)
        LLVMSetOperand(user, i, gpu_unflushed(LLVMGetOperand(user, i)));
}

void gpu_expand_flushes(Gpu *gpu)
{
    Body body = body_read(gpu->arena, gpu->function);
    ARRAY_EACH (user, body.instructions)
        bypass_flushes(*user);
    const IrValue *instructions = body.instructions.items;
    bool *suspect = ARENA_NEW(gpu->arena, bool, body.instructions.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < body.instructions.count; i++)
            if (!suspect[i] && may_give_denormal(&body, suspect, instructions[i]))
                changed = suspect[i] = true;
    }
    ValueArray needed = {0}, needless = {0};
    ARRAY_EACH (call, body.instructions)
        if (body_calls(*call, FLUSH_MARKER)) {
            ValueArray *list =
                may_be_denormal(&body, suspect, LLVMGetOperand(*call, 0)) ? &needed : &needless;
            ARRAY_PUSH(gpu->arena, *list, *call);
        }
    ARRAY_EACH (call, needless) {
        LLVMReplaceAllUsesWith(*call, LLVMGetOperand(*call, 0));
        LLVMInstructionEraseFromParent(*call);
    }
    ARRAY_EACH (call, needed) {
        LLVMPositionBuilderBefore(gpu->ir->builder, *call);
        LLVMReplaceAllUsesWith(*call, build_flush(gpu->ir, LLVMGetOperand(*call, 0)));
        LLVMInstructionEraseFromParent(*call);
    }
}
