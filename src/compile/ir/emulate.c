/* Integer operations that the machine lacks become calls while they are still IR, so that the routines can be
 * inlined and specialised. What a short sequence can do, such as a product with a constant, is left to
 * selection. */
#include "compile/ir/passes.h"
#include "shim/ir.h"
#include "support/bits.h"

IrValue call_routine(Compilation *compilation, IrValue origin, const char *operation, const char *routine,
                     LLVMTypeRef result, IrValue *arguments, size_t count)
{
    const Ir *ir = &compilation->ir;
    remark_emulation(compilation, value_place(compilation->arena, origin), operation, routine);
    IrValue call = ir_call_named(ir, routine, result, arguments, count);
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
    } else if (target_can_multiply(target) && target_has(target, OPERATION_MULHIU)) {
        return NULL;
    }
    left = ir_resize_signed(ir, left, width_bits);
    right = ir_resize_signed(ir, right, width_bits);
    IrValue product;
    if (width_bits > compilation->abi.word_bits && width_bits == 64 &&
        (shim_known_bits(left, instruction).maximum | shim_known_bits(right, instruction).maximum) <=
            UINT32_MAX)
        product = call_routine(compilation, instruction, "64-bit mul", "__tta_umul_wide", ir->i64,
                               IR_VALUES(ir_resize(ir, left, 32), ir_resize(ir, right, 32)));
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
    if (!width_bits || LLVMIsAConstantInt(count) || target_has(&compilation->target, generic))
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
