/* Integer operations that the machine lacks become calls while they are still IR, so that the routines can be
 * inlined and specialised. What a short sequence can do, such as a product with a constant, is left to
 * selection.
 *
 * An operation may have been moved to where its operands break their `nuw` or `nsw`. It then only gives
 * poison, but a routine branches on its arguments and indexes tables with them. So such an operand is frozen,
 * and a range that a routine relies on is imposed after that.
 *
 * An operand narrower than the routine's is extended as the operation would read it, and a routine for small
 * operands is chosen only from bits that are known where the operation stands. A routine must touch no memory
 * that the program can see, since its calls say so. */
#include "compile/ir/heat.h"
#include "compile/ir/passes.h"
#include "compile/marks.h"
#include "shim/evolution.h"
#include "shim/ir.h"
#include "support/bits.h"

/* Whether it may be poison in a program that has no undefined behaviour. `seen` has room for a few values. */
static bool may_be_poison(IrValue value, ValueArray *seen)
{
    if (LLVMIsALoadInst(value))
        return shim_can_make_poison(value);
    IrValue callee = direct_callee(value);
    if (!LLVMIsAInstruction(value) || LLVMIsAFreezeInst(value) ||
        (LLVMIsACallInst(value) && !(callee && has_attribute(callee, "speculatable"))))
        return false;
    ARRAY_EACH (other, *seen)
        if (*other == value)
            return false;
    if (seen->count == seen->capacity || shim_can_make_poison(value))
        return true;
    seen->items[seen->count++] = value;
    for (int index = 0; index < LLVMGetNumOperands(value); index++)
        if (may_be_poison(LLVMGetOperand(value, index), seen))
            return true;
    return false;
}

static IrValue freeze_if_needed(const Ir *ir, IrValue value)
{
    IrValue seen[32];
    return may_be_poison(value, &(ValueArray){seen, 0, COUNT_OF(seen)})
               ? LLVMBuildFreeze(ir->builder, value, "")
               : value;
}

IrValue call_routine(Compilation *compilation, IrValue origin, const char *operation, const char *routine,
                     LLVMTypeRef result, IrValue *arguments, size_t count)
{
    const Ir *ir = &compilation->ir;
    remark_emulation(compilation, value_place(compilation->arena, origin), operation, routine);
    for (size_t index = 0; index < count; index++)
        arguments[index] = freeze_if_needed(ir, arguments[index]);
    IrValue call = ir_call_named(ir, routine, result, arguments, count);
    mark_emulating_call(compilation, call, operation, routine);
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(ir->context, attribute_kind("memory"), 0));
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(ir->context, attribute_kind("nounwind"), 0));
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                             LLVMCreateEnumAttribute(ir->context, attribute_kind("willreturn"), 0));
    return call;
}

static const char *integer_routine(Compilation *compilation, const char *stem, unsigned width_bits)
{
    return arena_format(compilation->arena, "__%s%s3", stem,
                        width_bits == 32   ? "si"
                        : width_bits == 64 ? "di"
                                           : "ti");
}

/* One word or two; 0 if the value is wider. */
static unsigned routine_width(const Compilation *compilation, IrValue value)
{
    unsigned word_bits = compilation->abi.word_bits;
    return ir_width(value) <= word_bits ? word_bits : ir_width(value) <= 2 * word_bits ? 2 * word_bits : 0;
}

/* How many bytes hold the value, with or without a sign: 1, 2, or 3 for any more. */
static unsigned digit_count(IrValue value, IrValue at)
{
    ShimKnownBits known = shim_known_bits(value, at);
    unsigned bits = MIN(bits_length(known.maximum), ir_width(value) - known.sign_bits + 1);
    return bits <= 8 ? 1 : bits <= 16 ? 2 : 3;
}

/* The same value, with as few digits even if it was poison. */
static IrValue impose_digits(const Ir *ir, IrValue value, IrValue at, unsigned digits)
{
    IrValue frozen = freeze_if_needed(ir, value);
    if (frozen == value)
        return value;
    return ir_reinterpret(ir, ir_resize(ir, frozen, 8 * digits), LLVMTypeOf(value),
                          bits_length(shim_known_bits(value, at).maximum) > 8 * digits);
}

static IrValue multiply_by_squares(Compilation *compilation, IrValue instruction, IrValue left, IrValue right)
{
    unsigned left_digits = digit_count(left, instruction), right_digits = digit_count(right, instruction);
    const char *routine = MAX(left_digits, right_digits) > 2 ? "__tta_mul_words"
                          : left_digits != right_digits      ? "__tta_mul_half_byte"
                          : left_digits == 2                 ? "__tta_mul_halves"
                                                             : "__tta_mul_bytes";
    if (MAX(left_digits, right_digits) <= 2) {
        left = impose_digits(&compilation->ir, left, instruction, left_digits);
        right = impose_digits(&compilation->ir, right, instruction, right_digits);
    }
    bool swaps = left_digits < right_digits;
    return call_routine(compilation, instruction, "mul", routine, LLVMTypeOf(left),
                        IR_VALUES(swaps ? right : left, swaps ? left : right));
}

void expose_small_operands(Compilation *compilation, IrValue function)
{
    ShimEvolution *evolution = NULL;
    INSTRUCTIONS_EACH(instruction, function)
    {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

        if (LLVMTypeOf(instruction) != compilation->ir.address ||
            (is_division(instruction) ? !LLVMIsConstant(LLVMGetOperand(instruction, 1))
                                      : opcode != LLVMMul || !compilation->multiplies_by_squares ||
                                            LLVMIsConstant(LLVMGetOperand(instruction, 1))))
            continue;
        evolution = evolution ? evolution : shim_open_evolution(function);
        for (unsigned index = 0; index < 2; index++) {
            IrValue operand = LLVMGetOperand(instruction, index);
            unsigned bits = bits_length(shim_greatest_value(evolution, operand));
            ir_before(&compilation->ir, instruction);
            if (bits <= compilation->abi.word_bits / 2 && digit_count(operand, instruction) > 2)
                LLVMSetOperand(instruction, index,
                               ir_binary_constant(&compilation->ir, LLVMAnd, operand, bits_mask(bits)));
        }
    }
    if (evolution)
        shim_close_evolution(evolution);
}

void choose_emulation_tables(Compilation *compilation)
{
    enum { SQUARES_BYTES = 12288, RECIPROCALS_BYTES = 512, LEAST_PRODUCTS = 1000, LEAST_QUOTIENTS = 100 };
    const Target *target = &compilation->target;
    uint64_t spare_bytes = compilation->enables[OPTIMISE_TABLES] ? spare_data_bytes(compilation) : 0;
    bool may_multiply =
        !target_can_multiply(target) && compilation->abi.word_bits == 32 && spare_bytes >= SQUARES_BYTES;
    bool may_divide = target_can_multiply(target) && target_has_word(target, OPERATION_SHRU) &&
                      !target_has_word(target, OPERATION_DIVU) && spare_bytes >= RECIPROCALS_BYTES;
    if (!may_multiply && !may_divide)
        return;
    Heat heat = estimate_heat(compilation);
    double products = 0, quotients = 0;
    ARRAY_EACH (function, heat.functions)
        for (const ShimBlockFacts *block = function->blocks; block < function->blocks + function->block_count;
             block++)
            BLOCK_EACH(instruction, block->block)
            {
                double runs =
                    LLVMIsABinaryOperator(instruction) && !LLVMIsConstant(LLVMGetOperand(instruction, 1))
                        ? function->calls * block->frequency
                        : 0;
                products += LLVMGetInstructionOpcode(instruction) == LLVMMul ? runs : 0;
                quotients += is_division(instruction) ? runs : 0;
            }
    compilation->multiplies_by_squares = may_multiply && products >= LEAST_PRODUCTS;
    compilation->divides_by_table = may_divide && quotients >= LEAST_QUOTIENTS;
}

static IrValue lower_multiplication(Compilation *compilation, IrValue instruction)
{
    const Ir *ir = &compilation->ir;
    const Target *target = &compilation->target;
    IrValue left = LLVMGetOperand(instruction, 0), right = LLVMGetOperand(instruction, 1);
    unsigned width_bits = routine_width(compilation, instruction);
    if (!width_bits)
        return NULL;
    if (width_bits == compilation->abi.word_bits) {
        bool is_cheap = LLVMIsAConstantInt(right) && compilation->enables[OPTIMISE_CONSTANT_ARITHMETIC];
        if (target_can_multiply(target) || is_cheap)
            return NULL;
    }
    left = ir_resize_signed(ir, left, width_bits);
    right = ir_resize_signed(ir, right, width_bits);
    IrValue product;
    if (width_bits > compilation->abi.word_bits && width_bits == 64)
        product = lower_wide_product(compilation, instruction, left, right);
    else if (width_bits == 32 && compilation->multiplies_by_squares)
        product = multiply_by_squares(compilation, instruction, left, right);
    else
        product = call_routine(
            compilation, instruction, width_bits > compilation->abi.word_bits ? "wide mul" : "mul",
            integer_routine(compilation, "mul", width_bits), LLVMTypeOf(left), IR_VALUES(left, right));
    return ir_resize(ir, product, ir_width(instruction));
}

static IrValue lower_shift(Compilation *compilation, IrValue instruction, OperationId generic,
                           const char *stem)
{
    const Ir *ir = &compilation->ir;
    IrValue value = LLVMGetOperand(instruction, 0), count = LLVMGetOperand(instruction, 1);
    unsigned width_bits = routine_width(compilation, instruction);
    if (!width_bits || LLVMIsAConstantInt(count) || target_has_word(&compilation->target, generic))
        return NULL;
    value =
        generic == OPERATION_SHR ? ir_resize_signed(ir, value, width_bits) : ir_resize(ir, value, width_bits);
    IrValue result = call_routine(compilation, instruction, base_operations[generic].name,
                                  integer_routine(compilation, stem, width_bits), LLVMTypeOf(value),
                                  IR_VALUES(value, ir_resize(ir, count, 32)));
    return ir_resize(ir, result, ir_width(instruction));
}

static IrValue lower_instruction(Compilation *compilation, IrValue instruction)
{
    switch (is_integer(LLVMTypeOf(instruction)) ? LLVMGetInstructionOpcode(instruction) : LLVMFAdd) {
    case LLVMMul:
        return lower_multiplication(compilation, instruction);
    case LLVMShl:
        return lower_shift(compilation, instruction, OPERATION_SHL, "ashl");
    case LLVMLShr:
        return lower_shift(compilation, instruction, OPERATION_SHRU, "lshr");
    case LLVMAShr:
        return lower_shift(compilation, instruction, OPERATION_SHR, "ashr");
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
        return lower_division(compilation, instruction);
    default:
        return lower_float(compilation, instruction);
    }
}

bool emulate_operations(Compilation *compilation, IrValue function)
{
    bool has_changed = false;
    INSTRUCTIONS_EACH(instruction, function)
    {
        ir_before(&compilation->ir, instruction);
        IrValue replacement = lower_instruction(compilation, instruction);
        if (replacement)
            replace_instruction(instruction, replacement);
        has_changed |= replacement != NULL;
    }
    return has_changed;
}
