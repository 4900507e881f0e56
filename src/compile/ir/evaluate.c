#include "compile/ir/evaluate.h"

#include "support/bits.h"

static bool is_small_integer(IrValue value)
{
    return is_integer(LLVMTypeOf(value)) && ir_width(value) <= 64;
}

static bool read_choice(IrValue call, Formula *formula)
{
    static const struct {
        const char *name;
        LLVMIntPredicate predicate;
    } CHOICES[] = {{"llvm.smin", LLVMIntSLT},
                   {"llvm.smax", LLVMIntSGT},
                   {"llvm.umin", LLVMIntULT},
                   {"llvm.umax", LLVMIntUGT}};
    formula->input_count = 2;
    for (size_t index = 0; index < COUNT_OF(CHOICES); index++)
        if (is_intrinsic_call(call, CHOICES[index].name))
            formula->predicate = CHOICES[index].predicate;
    return formula->predicate != LLVMIntEQ;
}

bool read_formula(IrValue instruction, Formula *formula)
{
    if (!is_small_integer(instruction))
        return false;
    *formula = (Formula){.opcode = LLVMGetInstructionOpcode(instruction),
                         .predicate = LLVMIntEQ,
                         .input_count = LLVMGetNumOperands(instruction),
                         .output_bits = ir_width(instruction)};
    if (LLVMIsAICmpInst(instruction))
        formula->predicate = LLVMGetICmpPredicate(instruction);
    else if (LLVMIsACallInst(instruction)
                 ? !read_choice(instruction, formula)
                 : !LLVMIsABinaryOperator(instruction) && !LLVMIsASelectInst(instruction) &&
                       !LLVMIsACastInst(instruction))
        return false;
    for (unsigned index = 0; index < formula->input_count; index++) {
        IrValue input = LLVMGetOperand(instruction, index);
        if (!is_small_integer(input) || (LLVMIsConstant(input) && !LLVMIsAConstantInt(input)))
            return false;
    }
    formula->input_bits = ir_width(LLVMGetOperand(instruction, 0));
    /* Then it is also a sum and an exclusive or, of which the last keeps a function linear. */
    if (formula->opcode == LLVMOr && LLVMGetIsDisjoint(instruction))
        formula->opcode = LLVMXor;
    return true;
}

static bool holds(LLVMIntPredicate predicate, uint64_t a, uint64_t b, unsigned width_bits)
{
    bool is_signed = predicate == LLVMIntSGT || predicate == LLVMIntSGE || predicate == LLVMIntSLT ||
                     predicate == LLVMIntSLE;
    bool is_less = is_signed ? bits_sign_extend(a, width_bits) < bits_sign_extend(b, width_bits) : a < b;
    switch (predicate) {
    case LLVMIntEQ:
        return a == b;
    case LLVMIntNE:
        return a != b;
    case LLVMIntULT:
    case LLVMIntSLT:
        return is_less;
    case LLVMIntUGE:
    case LLVMIntSGE:
        return !is_less;
    case LLVMIntULE:
    case LLVMIntSLE:
        return is_less || a == b;
    default:
        return !is_less && a != b;
    }
}

static uint64_t compute(const Formula *formula, const uint64_t *inputs)
{
    uint64_t a = inputs[0], b = inputs[formula->input_count > 1];
    int64_t signed_a = bits_sign_extend(a, formula->input_bits),
            signed_b = bits_sign_extend(b, formula->input_bits);
    switch (formula->opcode) {
    case LLVMAdd:
        return a + b;
    case LLVMSub:
        return a - b;
    case LLVMMul:
        return a * b;
    case LLVMUDiv:
        return b ? a / b : 0;
    case LLVMURem:
        return b ? a % b : 0;
    case LLVMSDiv:
        return !b || signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case LLVMSRem:
        return !b || signed_b == -1 ? 0 : (uint64_t)(signed_a % signed_b);
    case LLVMAnd:
        return a & b;
    case LLVMOr:
        return a | b;
    case LLVMXor:
        return a ^ b;
    case LLVMShl:
        return a << (b & 63);
    case LLVMLShr:
        return a >> (b & 63);
    case LLVMAShr:
        return (uint64_t)(signed_a >> (b & 63));
    case LLVMSExt:
        return (uint64_t)signed_a;
    case LLVMICmp:
        return holds(formula->predicate, a, b, formula->input_bits);
    case LLVMSelect:
        return a ? b : inputs[2];
    case LLVMCall:
        return holds(formula->predicate, a, b, formula->input_bits) ? a : b;
    default:
        return a;
    }
}

uint64_t evaluate_formula(const Formula *formula, const uint64_t *inputs)
{
    return compute(formula, inputs) & bits_mask(formula->output_bits);
}
