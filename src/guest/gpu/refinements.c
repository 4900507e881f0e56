/* GPUs divide and take roots by refining an estimate with fused multiply-adds, which are slow on most
 * machines. The compilers' refinements end in the correctly rounded result, so each is replaced by the
 * operation itself. */
#include "guest/gpu/internal.h"

#include <string.h>

enum { LETTERS = 26, ESTIMATE_DEPTH = 10 };

typedef struct {
    IrValue value;
    bool is_negated, is_flushed;
} Signed;

typedef struct {
    const char *recipe;
    Signed letters[LETTERS];
} Match;

static bool calls(IrValue value, const char *prefix)
{
    return strncmp(body_callee(value), prefix, strlen(prefix)) == 0;
}

static Signed bare(IrValue value, bool is_negated)
{
    Signed result = {value, is_negated, false};
    for (;; result.value = LLVMGetOperand(result.value, 0))
        if (LLVMGetInstructionOpcode(result.value) == LLVMFNeg)
            result.is_negated = !result.is_negated;
        else if (body_calls(result.value, FLUSH_MARKER))
            result.is_flushed = true;
        else
            return result;
}

static bool is_constant(IrValue value, double wanted)
{
    LLVMBool loses_digits;
    return LLVMIsAConstantFP(value) && LLVMConstRealGetDouble(value, &loses_digits) == wanted;
}

/* Whether the value is a reciprocal but for flushing and, in a double, its lower word. */
static bool is_estimate(IrValue value, unsigned depth)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMFDiv)
        return is_constant(LLVMGetOperand(value, 0), 1);
    bool moves_bits = LLVMIsACastInst(value) || opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMShl ||
                      opcode == LLVMLShr || opcode == LLVMSelect;
    if (gpu_unflushed(value) != value)
        return is_estimate(gpu_unflushed(value), depth);
    for (int i = opcode == LLVMSelect; moves_bits && depth && i < LLVMGetNumOperands(value); i++)
        if (is_estimate(LLVMGetOperand(value, i), depth - 1))
            return true;
    return false;
}

static bool match_letter(Match *match, char letter, Signed operand);

/* Tries both orders of the factors, and the product's sign on either. */
static bool match_step(Match *match, const char *step, IrValue value)
{
    if (*step == 'E')
        return is_estimate(value, ESTIMATE_DEPTH);
    if (*step == 'M' ? LLVMGetInstructionOpcode(value) != LLVMFMul : !calls(value, "llvm.fma."))
        return false;
    for (unsigned way = 0; way < 4; way++) {
        Match trial = *match;
        bool flips = way >= 2;
        if (match_letter(&trial, step[1], bare(LLVMGetOperand(value, way % 2), flips)) &&
            match_letter(&trial, step[2],
                         bare(LLVMGetOperand(value, 1 - way % 2), flips != (*step == 'N'))) &&
            (*step == 'M' || match_letter(&trial, step[3], bare(LLVMGetOperand(value, 2), false)))) {
            *match = trial;
            return true;
        }
    }
    return false;
}

static bool match_letter(Match *match, char letter, Signed operand)
{
    if (letter == '.')
        return true;
    if (letter == '0' || letter == '1' || letter == '%')
        return !operand.is_negated && is_constant(operand.value, letter == '%' ? 0.5 : letter - '0');
    Signed *bound = &match->letters[letter - 'a'];
    if (bound->value)
        return bound->value == operand.value && bound->is_negated == operand.is_negated;
    *bound = operand;
    const char *step = strstr(match->recipe, (char[]){letter, '=', 0});
    return !step || (!operand.is_negated && match_step(match, step + 2, operand.value));
}

static bool match_any(Match *match, const char *const *recipes, IrValue value)
{
    for (; recipes && *recipes; recipes++) {
        *match = (Match){.recipe = *recipes};
        if (match_letter(match, 'z', (Signed){.value = value}))
            return true;
    }
    return false;
}

static IrValue input(Gpu *gpu, const Match *match, char letter)
{
    Signed bound = match->letters[letter - 'a'];
    IrValue value = bound.is_flushed ? gpu_flush(gpu, bound.value) : bound.value;
    return bound.is_negated ? LLVMBuildFNeg(gpu->ir->builder, value, "") : value;
}

void gpu_replace_refinements(Gpu *gpu, const char *const *quotients, const char *const *roots)
{
    const Ir *ir = gpu->ir;
    EACH_BLOCK (block, gpu->function)
        EACH_INSTRUCTION (last, block) {
            Match match;
            if (!calls(last, "llvm.fma."))
                continue;
            LLVMPositionBuilderBefore(ir->builder, last);
            if (match_any(&match, quotients, last))
                LLVMReplaceAllUsesWith(
                    last, ir_binary(ir, LLVMFDiv, input(gpu, &match, 'a'), input(gpu, &match, 'b')));
            else if (match_any(&match, roots, last))
                LLVMReplaceAllUsesWith(last,
                                       ir_intrinsic(ir, "llvm.sqrt", IR_VALUES(input(gpu, &match, 'a'))));
        }
}
