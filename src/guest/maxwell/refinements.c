/* Maxwell divides and takes roots by refining MUFU's estimate with fused multiply-adds, which are slow on
 * most machines. ptxas's refinements end in the correctly rounded result, so each is replaced by the
 * operation itself.
 *
 * A recipe is a list of steps, the result first. A step is a letter, '=', an operator and its operands: F is
 * x * y + z, N is z - x * y, M is x * y and E is an estimate from MUFU. A letter that has no step is an
 * input, and a dot is anything. */
#include "guest/maxwell/lifter.h"

#include <string.h>

enum { LETTERS = 26, ESTIMATE_DEPTH = 10 };

static const char *const quotients[] = {
    "z=Frmq m=Nbqa q=Far0 r=Fses e=Nbs1 s=E",
    "z=Frmq m=Nbqa q=Mar r=Ftft f=Nbt1 t=Fsgs g=Feee e=Nbs1 s=E",
    NULL,
};
static const char *const roots[] = {
    "z=Fmhg m=Ngga g=Mas h=Ms. s=E",
    "z=Fm.g m=Ngga g=May y=Fuvs u=Fe.. v=Mse e=Nat1 t=Mss s=E",
    NULL,
};

typedef struct {
    IrValue value;
    bool is_negated;
} Signed;

typedef struct {
    const char *recipe;
    Signed letters[LETTERS];
} Match;

static bool calls(IrValue value, const char *prefix)
{
    size_t length;
    return LLVMIsACallInst(value) &&
           strncmp(LLVMGetValueName2(LLVMGetCalledValue(value), &length), prefix, strlen(prefix)) == 0;
}

static Signed bare(IrValue value, bool is_negated)
{
    while (LLVMGetInstructionOpcode(value) == LLVMFNeg) {
        value = LLVMGetOperand(value, 0);
        is_negated = !is_negated;
    }
    return (Signed){value, is_negated};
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
    if (letter == '0' || letter == '1')
        return !operand.is_negated && is_constant(operand.value, letter - '0');
    Signed *bound = &match->letters[letter - 'a'];
    if (bound->value)
        return gpu_unflushed(bound->value) == gpu_unflushed(operand.value) &&
               bound->is_negated == operand.is_negated;
    *bound = operand;
    const char *step = strstr(match->recipe, (char[]){letter, '=', 0});
    return !step || (!operand.is_negated && match_step(match, step + 2, gpu_unflushed(operand.value)));
}

static bool match_any(Match *match, const char *const *recipes, IrValue value)
{
    for (; *recipes; recipes++) {
        *match = (Match){.recipe = *recipes};
        if (match_letter(match, 'z', (Signed){value, false}))
            return true;
    }
    return false;
}

static IrValue input(MaxwellLifter *lifter, const Match *match, char letter)
{
    Signed bound = match->letters[letter - 'a'];
    return bound.is_negated ? LLVMBuildFNeg(lifter->ir->builder, bound.value, "") : bound.value;
}

void maxwell_replace_refinements(MaxwellLifter *lifter, IrValue function)
{

    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (IrValue last = LLVMGetFirstInstruction(block); last; last = LLVMGetNextInstruction(last)) {
            Match match;
            if (!calls(last, "llvm.fma."))
                continue;
            LLVMPositionBuilderBefore(lifter->ir->builder, last);
            if (match_any(&match, quotients, last)) {
                LLVMReplaceAllUsesWith(last,
                                       BINARY(FDiv, input(lifter, &match, 'a'), input(lifter, &match, 'b')));
            } else if (match_any(&match, roots, last)) {
                LLVMReplaceAllUsesWith(last, INTRINSIC("llvm.sqrt", input(lifter, &match, 'a')));
            }
        }
}
