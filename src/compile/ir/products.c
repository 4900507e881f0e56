/* Products of two words, on a machine of 32 bits.
 *
 * A product is that of its operands' low words only if the high ones are known, where it stands, to be copies
 * of the sign or zeros; else the cross terms are added. Either high product gives the other, since a negative
 * operand read without its sign is 2^32 more, which adds the other operand to the high word. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "shim/ir.h"

enum { WORD_BITS = 32 };

bool has_high_product(const Compilation *compilation)
{
    return target_has_word(&compilation->target, OPERATION_MULHI) ||
           target_has_word(&compilation->target, OPERATION_MULHIU);
}

static IrValue if_negative(const Ir *ir, IrValue tested, IrValue value)
{
    return ir_binary(ir, LLVMAnd, value, ir_binary_constant(ir, LLVMAShr, tested, WORD_BITS - 1));
}

IrValue build_high_product(Compilation *compilation, IrValue left, IrValue right, bool is_signed)
{
    const Ir *ir = &compilation->ir;
    OperationId wanted = is_signed ? OPERATION_MULHI : OPERATION_MULHIU,
                other = is_signed ? OPERATION_MULHIU : OPERATION_MULHI;
    if (target_has_word(&compilation->target, wanted))
        return call_operation(compilation, wanted, ir->i32, IR_VALUES(left, right));
    IrValue high = call_operation(compilation, other, ir->i32, IR_VALUES(left, right));
    IrValue first = if_negative(ir, left, right), second = if_negative(ir, right, left);
    return ir_binary(ir, is_signed ? LLVMSub : LLVMAdd, high, ir_binary(ir, LLVMAdd, first, second));
}

typedef struct {
    IrValue whole, low;
    bool fits_unsigned, fits_signed, fits_half; /* a word, a word, and half a word with a sign */
} Factor;

static Factor describe(const Ir *ir, IrValue value, IrValue at)
{
    ShimKnownBits known = shim_known_bits(value, at);
    return (Factor){.whole = value,
                    .low = ir_resize(ir, value, WORD_BITS),
                    .fits_unsigned = known.maximum <= UINT32_MAX,
                    .fits_signed = known.sign_bits > WORD_BITS,
                    .fits_half = known.sign_bits > WORD_BITS + WORD_BITS / 2};
}

static IrValue add_cross_term(const Ir *ir, IrValue sum, Factor factor, Factor other)
{
    if (factor.fits_unsigned)
        return sum;
    IrValue high = ir_field(ir, factor.whole, WORD_BITS, WORD_BITS);
    return ir_binary(ir, LLVMAdd, sum, ir_binary(ir, LLVMMul, high, other.low));
}

static IrValue high_word_by_operation(Compilation *compilation, Factor a, Factor b)
{
    const Ir *ir = &compilation->ir;
    bool has_unsigned = target_has_word(&compilation->target, OPERATION_MULHIU);
    if (a.fits_signed && b.fits_signed && !(a.fits_unsigned && b.fits_unsigned && has_unsigned))
        return build_high_product(compilation, a.low, b.low, true);
    return add_cross_term(ir, add_cross_term(ir, build_high_product(compilation, a.low, b.low, false), a, b),
                          b, a);
}

IrValue lower_wide_product(Compilation *compilation, IrValue origin, IrValue left, IrValue right)
{
    const Ir *ir = &compilation->ir;
    Factor a = describe(ir, left, origin), b = describe(ir, right, origin);
    if (has_high_product(compilation)) {
        IrValue high = high_word_by_operation(compilation, a, b);
        return ir_join(ir, high, ir_binary(ir, LLVMMul, a.low, b.low));
    }
    if (a.fits_unsigned && b.fits_unsigned)
        return call_routine(compilation, origin, "64-bit mul", "__tta_umul_wide", ir->i64,
                            IR_VALUES(a.low, b.low));
    if (a.fits_signed && b.fits_signed)
        return call_routine(compilation, origin, "wide mul",
                            a.fits_half || b.fits_half ? "__tta_mul_wide_half" : "__tta_mul_wide", ir->i64,
                            IR_VALUES(a.fits_half ? b.low : a.low, a.fits_half ? a.low : b.low));
    return call_routine(compilation, origin, "wide mul", "__muldi3", ir->i64, IR_VALUES(left, right));
}
