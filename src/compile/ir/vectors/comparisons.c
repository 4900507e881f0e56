/* Compares narrow lanes with an `int` that is the same in all of them, such as a threshold, without widening.
 *
 * If the lanes can hold the scalar, it is cut to them. If not, all lanes lie on one side of it, and give what
 * a zero would. What must hold for that: the lanes are not negative, or the comparison is not an unsigned
 * order. */
#include "compile/ir/vectors/lowering.h"
#include "llvm_ir/splat.h"

static IrValue compare_either_way(const Ir *ir, IrValue comparison, unsigned side, IrValue lanes,
                                  IrValue scalar)
{
    return ir_compare(ir, LLVMGetICmpPredicate(comparison), side ? scalar : lanes, side ? lanes : scalar);
}

/* NULL unless operand `side` is narrow, and the other uniform and wide. */
static IrValue narrow(Lowering *lowering, IrValue comparison, unsigned side)
{
    const Ir *ir = lowering->ir;
    IrValue lanes = LLVMGetOperand(comparison, side),
            scalar = uniform_lane(LLVMGetOperand(comparison, !side));
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    if (!scalar || LLVMIsConstant(scalar) || uniform_lane(lanes) || !is_integer(LLVMTypeOf(scalar)))
        return NULL;
    uint32_t bits = holding_bits(lowering, lanes), count = lane_count(lanes);
    bool is_signed = !fits_unsigned(lowering, lanes, bits);
    if (bits >= comparison_bits(lowering, comparison) ||
        (is_signed && predicate >= LLVMIntUGT && predicate < LLVMIntSGT))
        return NULL;
    ir_before(ir, comparison);
    IrValue held = ir_reinterpret(ir, ir_resize(ir, scalar, bits), LLVMTypeOf(scalar), is_signed),
            near = compare_either_way(ir, comparison, side, lanes, splat(ir, held, count)),
            far = compare_either_way(ir, comparison, side, LLVMConstNull(LLVMTypeOf(scalar)), scalar);
    return ir_select(ir, ir_compare(ir, LLVMIntEQ, held, scalar), near, splat(ir, far, count));
}

void narrow_comparisons(Compilation *compilation, IrValue function)
{
    Lowering lowering = start_lowering(compilation);
    /* The old one stays, so that no other takes its address and its facts. */
    INSTRUCTIONS_EACH(comparison, function)
    if (LLVMIsAICmpInst(comparison) && is_vector(LLVMTypeOf(comparison))) {
        IrValue narrowed = narrow(&lowering, comparison, 0);
        narrowed = narrowed ? narrowed : narrow(&lowering, comparison, 1);
        if (narrowed)
            LLVMReplaceAllUsesWith(comparison, narrowed);
    }
}
