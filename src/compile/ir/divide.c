/* Division. A constant divisor becomes a product with its reciprocal (Granlund and Montgomery, 1994). Most
 * machines have no high product, so a dividend that is known to be small gets a reciprocal that needs none.
 *
 * A reciprocal is right only up to the greatest dividend that it was found for, and for a divisor below half
 * the word's range. A signed quotient is that of the magnitudes, where the least integer's is taken as
 * unsigned. */
#include "compile/ir/passes.h"
#include "shim/ir.h"
#include "support/bits.h"

typedef unsigned __int128 Wide;

typedef struct {
    Wide multiplier;
    unsigned shift;
} Reciprocal;

/* The smallest that is exact for every dividend up to `maximum`. The divisor is below 2^63. */
static Reciprocal find_reciprocal(uint64_t divisor, uint64_t maximum)
{
    for (unsigned shift = 0;; shift++) {
        Wide power = (Wide)1 << shift, multiplier = (power + divisor - 1) / divisor;
        if ((multiplier * divisor - power) * maximum < power)
            return (Reciprocal){multiplier, shift};
    }
}

static IrValue high_product(Compilation *compilation, IrValue origin, IrValue value, uint64_t factor)
{
    const Ir *ir = &compilation->ir;
    if (has_high_product(compilation))
        return build_high_product(compilation, value, ir_constant(ir->address, factor), false);
    return call_routine(compilation, origin, "mulhiu", "__tta_mulhiu", ir->address,
                        IR_VALUES(value, ir_constant(ir->address, factor)));
}

static IrValue multiply_by_reciprocal(Compilation *compilation, IrValue origin, IrValue dividend,
                                      Reciprocal reciprocal, bool fits_word)
{
    const Ir *ir = &compilation->ir;
    unsigned word_bits = compilation->abi.word_bits;
    if (fits_word)
        return reciprocal.shift >= word_bits
                   ? LLVMConstNull(ir->address)
                   : ir_binary_constant(ir, LLVMLShr,
                                        ir_binary_constant(ir, LLVMMul, dividend, reciprocal.multiplier),
                                        reciprocal.shift);
    for (; reciprocal.shift < word_bits; reciprocal.shift++)
        reciprocal.multiplier *= 2;
    IrValue high = high_product(compilation, origin, dividend, reciprocal.multiplier);
    if (reciprocal.multiplier >> word_bits) {
        IrValue half = ir_binary_constant(ir, LLVMLShr, ir_binary(ir, LLVMSub, dividend, high), 1);
        high = ir_binary(ir, LLVMAdd, half, high);
        reciprocal.shift--;
    }
    return ir_binary_constant(ir, LLVMLShr, high, reciprocal.shift - word_bits);
}

/* Selection divides by a constant itself, if it has the high product of that sign. */
static bool selection_divides(const Compilation *compilation, bool is_signed)
{
    return target_has_word(&compilation->target, is_signed ? OPERATION_MULHI : OPERATION_MULHIU);
}

/* Returns NULL if dividing is as good. */
static IrValue divide_by_constant(Compilation *compilation, IrValue instruction, bool is_signed,
                                  int64_t divisor)
{
    const Ir *ir = &compilation->ir;
    const Target *target = &compilation->target;
    IrValue dividend = LLVMGetOperand(instruction, 0);
    unsigned word_bits = compilation->abi.word_bits;
    uint64_t size = is_signed && divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor;
    if (size >> (word_bits - 1) || selection_divides(compilation, is_signed))
        return NULL;
    ShimKnownBits known = shim_known_bits(dividend, instruction);
    uint64_t maximum = is_signed ? UINT64_C(1) << (ir_width(dividend) - known.sign_bits) : known.maximum;
    Reciprocal reciprocal = find_reciprocal(size, maximum);
    bool fits_word = !(reciprocal.multiplier >> word_bits) && !(reciprocal.multiplier * maximum >> word_bits);

    enum { SHORT_CYCLES = 4, SIGN_CYCLES = 4, HIGH_PRODUCT_CYCLES = 16 };
    uint32_t cycles = (fits_word ? SHORT_CYCLES : HIGH_PRODUCT_CYCLES) + (is_signed ? SIGN_CYCLES : 0);
    OperationId divide = target_word_operation(target, is_signed ? OPERATION_DIV : OPERATION_DIVU);
    if (target_has(target, divide) &&
        (compilation->level == LEVEL_OS || target_latency_cycles(target, divide) <= 2 * cycles))
        return NULL;
    if (!fits_word && !target_can_multiply(target))
        return NULL;

    IrValue negative = NULL;
    dividend = ir_reinterpret(ir, dividend, ir->address, is_signed);
    if (is_signed) {
        negative = ir_compare_constant(ir, divisor < 0 ? LLVMIntSGT : LLVMIntSLT, dividend, 0);
        dividend = ir_intrinsic(ir, "llvm.abs", IR_VALUES(dividend, ir_constant(ir->i1, 0)));
    }
    IrValue quotient = multiply_by_reciprocal(compilation, instruction, dividend, reciprocal, fits_word);
    if (is_signed)
        quotient = ir_select(ir, negative, LLVMBuildNeg(ir->builder, quotient, ""), quotient);
    return ir_resize(ir, quotient, ir_width(instruction));
}

/* With no remainder, as between two pointers, the inverse of the divisor's odd part modulo the word will do.
 */
static IrValue divide_exactly(const Ir *ir, IrValue dividend, int64_t divisor, bool is_signed)
{
    unsigned shift = __builtin_ctzll(divisor);
    uint64_t odd = is_signed ? (uint64_t)(divisor >> shift) : (uint64_t)divisor >> shift, inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    return ir_binary_constant(
        ir, LLVMMul, ir_binary_constant(ir, is_signed ? LLVMAShr : LLVMLShr, dividend, shift), inverse);
}

IrValue lower_division(Compilation *compilation, IrValue instruction)
{
    const Ir *ir = &compilation->ir;
    const Target *target = &compilation->target;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem,
         is_remainder = opcode == LLVMSRem || opcode == LLVMURem;
    IrValue dividend = LLVMGetOperand(instruction, 0), divisor = LLVMGetOperand(instruction, 1);
    unsigned word_bits = compilation->abi.word_bits, width_bits = ir_width(instruction);
    if (width_bits > 2 * word_bits)
        return NULL;

    uint64_t number;
    if (is_number(divisor, &number) && number && compilation->enables[OPTIMISE_CONSTANT_ARITHMETIC]) {
        int64_t value = (int64_t)bits_extend(number, width_bits, is_signed);
        uint64_t size = is_signed && value < 0 ? -(uint64_t)value : (uint64_t)value;
        if (!(size & (size - 1)) || (width_bits <= word_bits && selection_divides(compilation, is_signed) &&
                                     compilation->level != LEVEL_OS))
            return NULL;
        if (!is_remainder && LLVMGetExact(instruction) && width_bits <= word_bits)
            return divide_exactly(ir, dividend, value, is_signed);
        IrValue quotient =
            width_bits <= word_bits ? divide_by_constant(compilation, instruction, is_signed, value) : NULL;
        if (quotient)
            return is_remainder ? ir_binary(ir, LLVMSub, dividend, ir_binary(ir, LLVMMul, quotient, divisor))
                                : quotient;
    }

    OperationId divide = is_signed ? OPERATION_DIV : OPERATION_DIVU;
    OperationId wanted = !is_remainder ? divide : is_signed ? OPERATION_MOD : OPERATION_MODU;
    if (width_bits <= word_bits && (target_has_word(target, wanted) || target_has_word(target, divide)))
        return NULL;
    bool is_wide = width_bits > word_bits;
    LLVMTypeRef type = ir_integer_type(ir, is_wide ? 2 * word_bits : word_bits);
    unsigned type_bits = LLVMGetIntTypeWidth(type);
    const char *routine =
        arena_format(compilation->arena, "__%s%s%s3", is_signed ? "" : "u", is_remainder ? "mod" : "div",
                     type_bits == 32   ? "si"
                     : type_bits == 64 ? "di"
                                       : "ti");
    if (compilation->divides_by_table && !is_signed && !is_wide)
        routine = is_remainder ? "__tta_umod_by_table" : "__tta_udiv_by_table";
    const char *operation =
        arena_format(compilation->arena, "%s%s", is_wide ? "wide " : "", base_operations[wanted].name);
    IrValue result = call_routine(compilation, instruction, operation, routine, type,
                                  IR_VALUES(ir_reinterpret(ir, dividend, type, is_signed),
                                            ir_reinterpret(ir, divisor, type, is_signed)));
    return ir_resize(ir, result, width_bits);
}
