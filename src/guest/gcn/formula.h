/* The formulas that give opcodes their meaning, built as IR while they are read.
 *
 * A formula is a list of `name = expression;`, and then the expression that is its result, if it has one.
 * Expressions have C's operators and precedence, with these differences: integers are unsigned, the narrower
 * of two is widened, a shift count is taken modulo the width, and a number takes the type of the other
 * operand. A call is to a function of definitions.c, a primitive of formula.c, an intrinsic ("llvm.") or the
 * runtime ("__tta_"). Formulas are our own text, so a mistake in one is an assertion. */
#ifndef GUEST_GCN_FORMULA_H
#define GUEST_GCN_FORMULA_H
#include "guest/gpu/gpu.h"

typedef struct {
    Gpu *gpu;
    const Ir *ir;
    IrValue sources[3]; /* `a`, `b` and `c` */
    /* Gives the value of any other name that was not assigned. */
    IrValue (*look_up)(void *context, const char *name);
    void *context;
} FormulaInputs;

/* NULL for what the formula does not give. */
typedef struct {
    IrValue value, scc, carry;
} FormulaResult;

FormulaResult formula_build(const FormulaInputs *inputs, const char *formula);
/* The formula of a function whose parameters are `a`, `b` and `c`, or NULL. */
const char *formula_definition(const char *name);
#endif
