/* Spells out, in operations that vector units have, what GPU code often does and they lack. This comes after
 * all of LLVM's combining, which would put some of it together again.
 *
 * What must hold: each expansion gives the bits of its original for all inputs, zeros of both signs and
 * infinities too. A NaN stays a NaN. */
#include "compile/ir/lockstep/lockstep.h"
#include "compile/ir/lockstep/row.h"
#include "compile/ir/vectors/lowering.h"
#include "llvm_ir/splat.h"
#include "support/bits.h"

#include <string.h>

enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127 };
#define SIGN_BIT 0x80000000U

static uint32_t width_of(IrValue vector)
{
    return LLVMGetIntTypeWidth(element_type(vector));
}

/* Ones in the lower half of each field of twice that many bits. */
static uint64_t lower_halves(uint32_t bits)
{
    return UINT64_MAX / ((UINT64_C(1) << bits) + 1);
}

static IrValue upper_fields(const Ir *ir, IrValue value, uint32_t bits)
{
    return with_number(ir, LLVMAnd, with_number(ir, LLVMLShr, value, bits), lower_halves(bits));
}

static IrValue count_ones(const Ir *ir, IrValue value)
{
    value = ir_binary(ir, LLVMSub, value, upper_fields(ir, value, 1));
    IrValue upper = upper_fields(ir, value, 2);
    value = ir_binary(ir, LLVMAdd, with_number(ir, LLVMAnd, value, lower_halves(2)), upper);
    value = with_number(ir, LLVMAnd, ir_binary(ir, LLVMAdd, value, with_number(ir, LLVMLShr, value, 4)),
                        lower_halves(4));
    return with_number(ir, LLVMLShr, with_number(ir, LLVMMul, value, UINT64_MAX / UINT8_MAX),
                       width_of(value) - 8);
}

static IrValue count_leading_zeros(const VectorBuilder *builder, IrValue value)
{
    const Ir *ir = builder->ir;
    if (width_of(value) != 32 || !vector_has(builder, VECTOR_CIFU, 32)) {
        for (uint32_t bits = 1; bits < width_of(value); bits *= 2)
            value = ir_binary(ir, LLVMOr, value, with_number(ir, LLVMLShr, value, bits));
        return count_ones(ir, ir_not(ir, value));
    }
    /* The exponent of a float tells. With a zero after the leading one, no rounding raises it. */
    IrValue thinned = ir_binary(ir, LLVMAnd, value, ir_not(ir, with_number(ir, LLVMLShr, value, 1))),
            bits = cast_lanes(ir, LLVMBitCast, cast_lanes(ir, LLVMUIToFP, thinned, ir->f32), ir->i32),
            zeros = ir_binary(ir, LLVMSub, numbers_like(ir, bits, EXPONENT_BIAS + 31),
                              with_number(ir, LLVMLShr, bits, FRACTION_BITS));
    return ir_intrinsic(ir, "llvm.umin", IR_VALUES(zeros, numbers_like(ir, zeros, 32)));
}

static IrValue count_trailing_zeros(const VectorBuilder *builder, IrValue value)
{
    const Ir *ir = builder->ir;
    IrValue less = with_number(ir, LLVMSub, value, 1),
            trailing = ir_binary(ir, LLVMAnd, less, ir_not(ir, value));
    return ir_binary(ir, LLVMSub, numbers_like(ir, value, width_of(value)),
                     count_leading_zeros(builder, trailing));
}

static IrValue reverse_bits(const Ir *ir, IrValue value)
{
    value = width_of(value) > 8 ? ir_intrinsic(ir, "llvm.bswap", &value, 1) : value;
    for (uint32_t bits = 1; bits < 8; bits *= 2) {
        IrValue upper = upper_fields(ir, value, bits);
        value =
            ir_binary(ir, LLVMOr, upper,
                      with_number(ir, LLVMShl, with_number(ir, LLVMAnd, value, lower_halves(bits)), bits));
    }
    return value;
}

/* NULL if the lowering does better. */
static IrValue funnel_shift(const VectorBuilder *builder, IrValue call, bool goes_left)
{
    const Ir *ir = builder->ir;
    IrValue near = LLVMGetOperand(call, !goes_left), far = LLVMGetOperand(call, goes_left);
    uint32_t width = width_of(call);
    uint64_t number;
    if ((near == far && vector_has(builder, VECTOR_ROTL, width)) ||
        (is_uniform_number(LLVMGetOperand(call, 2), &number) && vector_has(builder, VECTOR_ADD, width)))
        return NULL;
    LLVMOpcode forward = goes_left ? LLVMShl : LLVMLShr, back = goes_left ? LLVMLShr : LLVMShl;
    IrValue count = with_number(ir, LLVMAnd, LLVMGetOperand(call, 2), width - 1),
            rest = with_number(ir, LLVMXor, count, width - 1);
    far = ir_binary(ir, back, with_number(ir, back, far, 1), rest);
    return ir_binary(ir, LLVMOr, ir_binary(ir, forward, near, count), far);
}

static IrValue expand_on_integers(const VectorBuilder *builder, IrValue call)
{
    IrValue value = LLVMGetOperand(call, 0);
    if (is_intrinsic_call(call, "llvm.fshl") || is_intrinsic_call(call, "llvm.fshr"))
        return funnel_shift(builder, call, is_intrinsic_call(call, "llvm.fshl"));
    if (is_intrinsic_call(call, "llvm.ctpop"))
        return count_ones(builder->ir, value);
    if (is_intrinsic_call(call, "llvm.ctlz"))
        return count_leading_zeros(builder, value);
    if (is_intrinsic_call(call, "llvm.cttz"))
        return count_trailing_zeros(builder, value);
    return is_intrinsic_call(call, "llvm.bitreverse") ? reverse_bits(builder->ir, value) : NULL;
}

static IrValue copy_sign(const Ir *ir, IrValue size, IrValue signs)
{
    size = with_number(ir, LLVMAnd, cast_lanes(ir, LLVMBitCast, size, ir->i32), ~SIGN_BIT);
    signs = with_number(ir, LLVMAnd, cast_lanes(ir, LLVMBitCast, signs, ir->i32), SIGN_BIT);
    return cast_lanes(ir, LLVMBitCast, ir_binary(ir, LLVMOr, size, signs), ir->f32);
}

/* A sum with 2^23 has no fraction left. Nor has any float from there on. */
static IrValue round_to_integer(const Ir *ir, IrValue call)
{
    IrValue value = LLVMGetOperand(call, 0), size = ir_intrinsic(ir, "llvm.fabs", &value, 1),
            limit = reals_like(ir, value, 1 << FRACTION_BITS),
            rounded = ir_binary(ir, LLVMFSub, ir_binary(ir, LLVMFAdd, size, limit), limit);
    if (!is_intrinsic_call(call, "llvm.rint")) {
        bool goes_up = is_intrinsic_call(call, "llvm.ceil"),
             truncates = is_intrinsic_call(call, "llvm.trunc");
        rounded = truncates ? rounded : copy_sign(ir, rounded, value);
        IrValue is_past =
            compare_reals(ir, goes_up ? LLVMRealOLT : LLVMRealOGT, rounded, truncates ? size : value);
        rounded = ir_binary(ir, goes_up ? LLVMFAdd : LLVMFSub, rounded,
                            ir_select(ir, is_past, reals_like(ir, value, 1), reals_like(ir, value, 0)));
    }
    rounded = copy_sign(ir, rounded, value);
    IrValue quiet = ir_binary(ir, LLVMFAdd, value, reals_like(ir, value, 0));
    return ir_select(ir, compare_reals(ir, LLVMRealOLT, size, limit), rounded, quiet);
}

static bool gives_floats(const Ir *ir, IrValue value)
{
    return is_vector(LLVMTypeOf(value)) && element_type(value) == ir->f32;
}

static IrValue expand_on_floats(const VectorBuilder *builder, IrValue call)
{
    const Ir *ir = builder->ir;
    if (!gives_floats(ir, call))
        return NULL;
    if (is_intrinsic_call(call, "llvm.copysign"))
        return copy_sign(ir, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1));
    bool rounds = is_intrinsic_call(call, "llvm.rint") || is_intrinsic_call(call, "llvm.floor") ||
                  is_intrinsic_call(call, "llvm.ceil") || is_intrinsic_call(call, "llvm.trunc");
    return rounds ? round_to_integer(ir, call) : NULL;
}

/* LLVM tests a mask by its bits as one integer. */
static IrValue expand_mask_test(const Ir *ir, IrValue test)
{
    IrValue cast = LLVMIsABitCastInst(LLVMGetOperand(test, 0)), mask = cast ? LLVMGetOperand(cast, 0) : NULL;
    uint64_t number;
    if (!mask || !is_vector(LLVMTypeOf(mask)) || !is_mask(mask) || LLVMGetICmpPredicate(test) > LLVMIntNE ||
        !is_number(LLVMGetOperand(test, 1), &number) || (number && number != bits_mask(lane_count(mask))))
        return NULL;
    IrValue holds = test_mask(ir, mask, number != 0);
    return (LLVMGetICmpPredicate(test) == LLVMIntEQ) == (number != 0) ? holds : ir_not(ir, holds);
}

/* For any other use of those bits, such as a switch on both none and all. */
static IrValue expand_mask_bits(const VectorBuilder *builder, IrValue cast)
{
    const Ir *ir = builder->ir;
    if (!LLVMIsABitCastInst(cast))
        return NULL;
    IrValue mask = LLVMGetOperand(cast, 0), weights[32];
    if (!is_vector(LLVMTypeOf(mask)) || !is_mask(mask) || lane_count(mask) > COUNT_OF(weights) ||
        !is_integer(LLVMTypeOf(cast)))
        return NULL;
    for (uint32_t lane = 0; lane < lane_count(mask); lane++)
        weights[lane] = ir_i32(ir, 1U << (ir->big_endian ? lane_count(mask) - 1 - lane : lane));
    IrValue bits = ir_binary(ir, LLVMAnd, cast_lanes(ir, LLVMSExt, mask, ir->i32),
                             LLVMConstVector(weights, lane_count(mask)));
    return ir_resize(ir, ir_intrinsic(ir, "llvm.vector.reduce.or", &bits, 1), lane_count(mask));
}

/* The lowering makes masks only by comparisons of wider lanes, and by logic. */
static IrValue expand_mask(const Ir *ir, IrValue instruction)
{
    IrValue source = LLVMGetOperand(instruction, 0);
    if (opcode_of(instruction) == LLVMTrunc)
        return ir_compare(ir, LLVMIntNE, with_number(ir, LLVMAnd, source, 1), numbers_like(ir, source, 0));
    if (opcode_of(instruction) != LLVMFreeze)
        return NULL;
    source = LLVMBuildFreeze(ir->builder, cast_lanes(ir, LLVMSExt, source, ir->i32), "");
    return ir_compare(ir, LLVMIntNE, source, numbers_like(ir, source, 0));
}

static IrValue expand_in_lockstep(const VectorBuilder *builder, IrValue instruction)
{
    if (!is_vector(LLVMTypeOf(instruction)))
        return LLVMIsAICmpInst(instruction) ? expand_mask_test(builder->ir, instruction) : NULL;
    if (is_mask(instruction))
        return expand_mask(builder->ir, instruction);
    return intrinsic_of(instruction) && is_integer(element_type(instruction)) &&
                   is_lane_width(width_of(instruction))
               ? expand_on_integers(builder, instruction)
               : NULL;
}

/* `expand` gives NULL for an instruction that stays. */
static void expand_each(const VectorBuilder *builder, IrValue function,
                        IrValue (*expand)(const VectorBuilder *, IrValue))
{
    INSTRUCTIONS_EACH(instruction, function)
    {
        ir_before(builder->ir, instruction);
        IrValue expansion = expand(builder, instruction);
        if (expansion)
            replace_instruction(instruction, expansion);
    }
}

static void expand_floats(const VectorBuilder *builder, IrValue function)
{
    ValueArray fused = {0};
    expand_each(builder, function, expand_on_floats);
    INSTRUCTIONS_EACH(call, function)
    if (is_intrinsic_call(call, "llvm.fma") && gives_floats(builder->ir, call))
        ARRAY_PUSH(builder->compilation->scratch, fused, call);
    ARRAY_EACH (call, fused)
        expand_fused(builder->ir, *call);
}

void expand_lane_operations(Compilation *compilation, IrValue function)
{
    VectorBuilder builder = vector_builder(compilation);
    if (computes_on_vectors(compilation) && vector_can_apply(&builder, VECTOR_MACF, 32))
        expand_floats(&builder, function);
    if (!LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, WIDENED_ATTRIBUTE,
                                       strlen(WIDENED_ATTRIBUTE)))
        return;
    run_function_passes(compilation, function, "unreachableblockelim");
    expand_each(&builder, function, expand_in_lockstep);
    expand_each(&builder, function, expand_mask_bits);
    if (!vector_has(&builder, VECTOR_ADD, 64))
        split_wide_lanes(compilation, function);
    run_function_passes(compilation, function, "early-cse,adce");
    sink_to_first_uses(compilation, function);
}
