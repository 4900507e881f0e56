/* a * b + c with one rounding, from operations that each round. The product and then the sum are made exact
 * as pairs of floats. The two errors are added with rounding to odd, which leaves the last rounding all that
 * it needs. Boldo and Melquiond, "Emulation of a FMA and Correctly Rounded Sums", 2008.
 *
 * What must hold: nothing overflows, and no digit of the product lies below the least subnormal. If a lane
 * might break that, all take the scalar routine. The errors are kept negated, so that one of zero is positive
 * and its subtraction leaves a negative zero as it is. */
#include "compile/ir/lockstep/row.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/lowering.h"
#include "llvm_ir/splat.h"

#define UPPER_DIGITS 0xfffff000U
static const double LEAST_PRODUCT = 0x1p-100, MOST_TERM = 0x1p126;

static IrValue add(const Ir *ir, IrValue a, IrValue b)
{
    return ir_binary(ir, LLVMFAdd, a, b);
}

static IrValue subtract(const Ir *ir, IrValue a, IrValue b)
{
    return ir_binary(ir, LLVMFSub, a, b);
}

static IrValue bits_of(const Ir *ir, IrValue reals)
{
    return cast_lanes(ir, LLVMBitCast, reals, ir->i32);
}

/* Into two of 12 digits, whose products are exact. */
static void split(const Ir *ir, IrValue value, IrValue parts[2])
{
    parts[0] =
        cast_lanes(ir, LLVMBitCast, with_number(ir, LLVMAnd, bits_of(ir, value), UPPER_DIGITS), ir->f32);
    parts[1] = subtract(ir, value, parts[0]);
}

/* By how much the rounded product exceeds the true one. After Dekker. */
static IrValue product_excess(const Ir *ir, IrValue product, IrValue a, IrValue b)
{
    IrValue left[2], right[2];
    split(ir, LLVMBuildFNeg(ir->builder, a, ""), left);
    split(ir, b, right);
    for (unsigned term = 0; term < 4; term++)
        product = add(ir, product, ir_binary(ir, LLVMFMul, left[term / 2], right[term % 2]));
    return product;
}

/* The same for a sum. After Knuth. */
static IrValue sum_excess(const Ir *ir, IrValue sum, IrValue a, IrValue b)
{
    IrValue like_b = subtract(ir, sum, a), like_a = subtract(ir, sum, like_b),
            first = subtract(ir, like_a, a);
    return add(ir, first, subtract(ir, like_b, b));
}

/* An inexact sum is cut toward zero, and gets its last digit set. */
static IrValue add_to_odd(const Ir *ir, IrValue a, IrValue b)
{
    IrValue sum = add(ir, a, b), excess = sum_excess(ir, sum, a, b), bits = bits_of(ir, sum),
            falls_short = with_number(ir, LLVMLShr, ir_binary(ir, LLVMXor, bits, bits_of(ir, excess)), 31),
            less = with_number(ir, LLVMSub, bits, 1),
            odd = with_number(ir, LLVMOr, ir_binary(ir, LLVMAdd, less, falls_short), 1),
            is_exact = compare_reals(ir, LLVMRealOEQ, excess, reals_like(ir, a, 0));
    return cast_lanes(ir, LLVMBitCast, ir_select(ir, is_exact, bits, odd), ir->f32);
}

static IrValue is_in_range(const Ir *ir, IrValue product, IrValue a, IrValue b, IrValue c)
{
    IrValue zero = reals_like(ir, a, 0), size = ir_intrinsic(ir, "llvm.fabs", &product, 1),
            is_whole = compare_reals(ir, LLVMRealOGE, size, reals_like(ir, a, LEAST_PRODUCT));
    is_whole = ir_binary(ir, LLVMOr, is_whole, compare_reals(ir, LLVMRealOEQ, a, zero));
    is_whole = ir_binary(ir, LLVMOr, is_whole, compare_reals(ir, LLVMRealOEQ, b, zero));
    size = add(ir, size, ir_intrinsic(ir, "llvm.fabs", &c, 1));
    return ir_binary(ir, LLVMAnd, is_whole,
                     compare_reals(ir, LLVMRealOLT, size, reals_like(ir, a, MOST_TERM)));
}

void expand_fused(const Ir *ir, IrValue call)
{
    IrValue a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1), c = LLVMGetOperand(call, 2);
    LLVMBasicBlockRef ways[2] = {LLVMGetInstructionParent(call), shim_split_block(call)},
                      after = shim_split_block(LLVMGetNextInstruction(call));
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(ways[0]));
    ir_enter(ir, ways[0]);
    IrValue product = ir_binary(ir, LLVMFMul, a, b),
            fits = test_mask(ir, is_in_range(ir, product, a, b, c), true),
            first = product_excess(ir, product, a, b), sum = add(ir, c, product),
            result = subtract(ir, sum, add_to_odd(ir, first, sum_excess(ir, sum, c, product)));
    set_odds(ir, LLVMBuildCondBr(ir->builder, fits, after, ways[1]), LOCKSTEP_IN_RANGE_ODDS, 1);
    /* The lowering takes a vector apart where it is made, which must not be on the quick way. */
    ir_before(ir, call);
    for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++)
        LLVMSetOperand(call, index, LLVMBuildFreeze(ir->builder, LLVMGetOperand(call, index), ""));
    ir_before(ir, LLVMGetFirstInstruction(after));
    IrValue joined = LLVMBuildPhi(ir->builder, LLVMTypeOf(call), "");
    LLVMReplaceAllUsesWith(call, joined);
    LLVMAddIncoming(joined, (IrValue[]){result, call}, ways, COUNT_OF(ways));
}
