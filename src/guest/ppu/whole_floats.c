/* Floats in whole vector registers. The machine's arithmetic is the guest's but for NaNs, whose bits differ,
 * and denormals, which the guest may flush. So the operands and the result are tested, and if any lane has
 * such a value the runtime computes all four again. The estimates that take more than a division are always
 * its own. */
#include "guest/ppu/whole.h"
#include "llvm_ir/splat.h"

#include <math.h>
#include <string.h>

#define SIGN_BIT 0x80000000U
enum { LEAST_NORMAL = 1 << 23, OPERAND_COUNT = 3 };

static IrValue as_reals(const Ir *ir, IrValue words)
{
    return cast_lanes(ir, LLVMBitCast, words, ir->f32);
}

static IrValue as_mask(const Ir *ir, IrValue condition)
{
    return cast_lanes(ir, LLVMSExt, condition, ir->i32);
}

static IrValue converted(PpuEmitter *emitter, unsigned operation)
{
    const Ir *ir = emitter->ir;
    double scale = ldexp(1, (int)LLVMConstIntGetZExtValue(ppu_bits(emitter, FIELD_A, 5)));
    IrValue words = ppu_whole(emitter, FIELD_B, WORD), reals = as_reals(ir, words);
    if (operation == PPU_FROM_INTEGER || operation == PPU_FROM_UNSIGNED)
        return ir_binary(
            ir, LLVMFMul,
            cast_lanes(ir, operation == PPU_FROM_INTEGER ? LLVMSIToFP : LLVMUIToFP, words, ir->f32),
            reals_like(ir, reals, 1 / scale));
    bool is_signed = operation == PPU_TO_WORD;
    reals = ir_binary(ir, LLVMFMul, reals, reals_like(ir, reals, scale));
    IrValue is_above =
                compare_reals(ir, LLVMRealOGE, reals, reals_like(ir, reals, is_signed ? 0x1p31 : 0x1p32)),
            is_below = compare_reals(ir, is_signed ? LLVMRealOLT : LLVMRealOLE, reals,
                                     reals_like(ir, reals, is_signed ? -0x1p31 : -1)),
            result = cast_lanes(ir, is_signed ? LLVMFPToSI : LLVMFPToUI, reals, ir->i32);
    ppu_note_saturation(emitter, ir_binary(ir, LLVMOr, is_above, is_below));
    result = ir_select(ir, compare_reals(ir, LLVMRealOEQ, reals, reals), result, numbers_like(ir, words, 0));
    result = ir_select(ir, is_above, numbers_like(ir, words, is_signed ? INT32_MAX : UINT32_MAX), result);
    return ir_select(ir, is_below, numbers_like(ir, words, is_signed ? SIGN_BIT : 0), result);
}

/* Of two zeros, the positive is the larger. */
static IrValue extreme(const Ir *ir, bool wants_larger, IrValue a, IrValue b)
{
    LLVMRealPredicate beats = wants_larger ? LLVMRealOGT : LLVMRealOLT;
    IrValue first = ppu_as_elements(ir, ir_select(ir, compare_reals(ir, beats, a, b), a, b), WORD),
            second = ppu_as_elements(ir, ir_select(ir, compare_reals(ir, beats, b, a), b, a), WORD);
    return as_reals(ir, ir_binary(ir, wants_larger ? LLVMAnd : LLVMOr, first, second));
}

static IrValue out_of_bounds(const Ir *ir, IrValue a, IrValue b)
{
    IrValue is_above = as_mask(ir, compare_reals(ir, LLVMRealUGT, a, b)),
            is_below = as_mask(ir, compare_reals(ir, LLVMRealULT, a, LLVMBuildFNeg(ir->builder, b, "")));
    is_above = with_number(ir, LLVMAnd, is_above, SIGN_BIT);
    return ir_binary(ir, LLVMOr, is_above, with_number(ir, LLVMAnd, is_below, SIGN_BIT >> 1));
}

/* The operands are those of the fields A, B and C. */
static IrValue compute(const Ir *ir, unsigned operation, IrValue a, IrValue b, IrValue c)
{
    static const char *const ROUNDINGS[] = {"llvm.rint", "llvm.trunc", "llvm.ceil", "llvm.floor"};
    static const LLVMRealPredicate COMPARISONS[] = {LLVMRealOEQ, LLVMRealOGE, LLVMRealOGT};
    switch (operation) {
    case PPU_ADD:
    case PPU_SUBTRACT:
        return ir_binary(ir, operation == PPU_ADD ? LLVMFAdd : LLVMFSub, a, b);
    case PPU_MULTIPLY_ADD:
        return ir_intrinsic(ir, "llvm.fma", IR_VALUES(a, c, b));
    case PPU_MULTIPLY_SUBTRACT | PPU_NEGATED:
        return LLVMBuildFNeg(ir->builder,
                             ir_intrinsic(ir, "llvm.fma", IR_VALUES(a, c, LLVMBuildFNeg(ir->builder, b, ""))),
                             "");
    case PPU_RECIPROCAL:
        return ir_binary(ir, LLVMFDiv, reals_like(ir, b, 1), b);
    case PPU_MAXIMUM:
    case PPU_MINIMUM:
        return extreme(ir, operation == PPU_MAXIMUM, a, b);
    case PPU_NEAREST ... PPU_FLOOR:
        return ir_intrinsic(ir, ROUNDINGS[operation - PPU_NEAREST], &b, 1);
    case PPU_EQUAL ... PPU_GREATER:
        return as_mask(ir, compare_reals(ir, COMPARISONS[operation - PPU_EQUAL], a, b));
    default:
        return out_of_bounds(ir, a, b);
    }
}

/* `least`, which may be NULL, or else a number that grows with the value's size, but is largest for a zero.
 */
static IrValue lower_rank(const Ir *ir, IrValue least, IrValue reals)
{
    IrValue rank = with_number(ir, LLVMSub, with_number(ir, LLVMShl, ppu_as_elements(ir, reals, WORD), 1), 1);
    return least ? ir_intrinsic(ir, "llvm.umin", IR_VALUES(least, rank)) : rank;
}

/* The least normal number counts too, since the guest flushes a result before it rounds. */
static IrValue is_unusual(const Ir *ir, unsigned operation, const IrValue *operands, IrValue result)
{
    bool compares = operation >= PPU_EQUAL && operation <= PPU_BOUNDS,
         chooses = operation == PPU_MAXIMUM || operation == PPU_MINIMUM;
    IrValue least = NULL;
    for (unsigned i = 0; i < OPERAND_COUNT; i++)
        least = operands[i] ? lower_rank(ir, least, operands[i]) : least;
    least = compares || chooses ? least : lower_rank(ir, least, result);
    IrValue lanes = ir_compare(ir, LLVMIntULT, least, numbers_like(ir, least, (uint64_t)2 * LEAST_NORMAL));
    if (!compares)
        lanes = ir_binary(
            ir, LLVMOr, lanes,
            compare_reals(ir, LLVMRealUNO, chooses ? operands[0] : result, chooses ? operands[1] : result));
    return test_mask(ir, lanes, false);
}

static IrValue in_runtime(PpuEmitter *emitter, const IrValue *operands)
{
    const Ir *ir = emitter->ir;
    IrValue words = ppu_state_pointer(ir, ir_i32(ir, PPU_SCRATCH));
    for (unsigned i = 0; i < OPERAND_COUNT; i++)
        ir_store(ir, operands[i] ? operands[i] : LLVMConstNull(ppu_whole_type(ir)),
                 ir_offset(ir, words, ir_i32(ir, i * VECTOR_BYTES)), WORD);
    ppu_call(emitter, "__ppu_vector_floats", ir->void_type,
             IR_VALUES(ir_i32(ir, emitter->instruction->variant)));
    return ir_load(ir, ppu_whole_type(ir), words, WORD);
}

IrValue ppu_whole_floats(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    unsigned operation = emitter->instruction->variant;
    if (operation == PPU_FROM_INTEGER || operation == PPU_FROM_UNSIGNED || operation == PPU_TO_WORD ||
        operation == PPU_TO_UNSIGNED)
        return converted(emitter, operation);
    IrValue operands[OPERAND_COUNT] = {0};
    for (unsigned i = 0; i < OPERAND_COUNT; i++)
        if (strchr(emitter->instruction->operands, "yzw"[i]))
            operands[i] = as_reals(ir, ppu_whole(emitter, FIELD_A - 5 * i, WORD));
    if (operation == PPU_RECIPROCAL_ROOT || operation == PPU_POWER || operation == PPU_LOGARITHM)
        return in_runtime(emitter, operands);
    IrValue result = compute(ir, operation, operands[0], operands[1], operands[2]),
            words = ppu_as_elements(ir, result, WORD);
    PpuIf scope;
    if (!ppu_if(ir, is_unusual(ir, operation, operands, result), PPU_RARELY, &scope))
        return words;
    return ppu_end_if_with(ir, &scope, in_runtime(emitter, operands), words);
}
