/* Our own vectoriser, for the loops that LLVM's cannot take or takes badly: see plan.h. */
#ifndef COMPILE_VECTORS_WIDEN_WIDEN_H
#define COMPILE_VECTORS_WIDEN_WIDEN_H
#include "compile/ir/heat.h"

/* Properties of loops. LLVM's vectoriser leaves the first alone, and may still take the second. */
#define IS_VECTORISED "llvm.loop.isvectorized"
#define IS_WIDENED "tta.widened"

typedef struct {
    Place place;
    uint32_t lanes;
    bool is_around; /* the loop at `place` lies in the one that was widened */
} Widened;
typedef ARRAY(Widened) WidenedArray;

/* The function's loops are in the form of loop-simplify, before and after. */
WidenedArray widen_loops(Compilation *compilation, const Heat *heat, IrValue function, bool is_last_round);
#endif
