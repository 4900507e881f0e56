/* Where the program spends its time, from trip counts, the call graph and branch odds: guessed or measured.
 */
#ifndef COMPILE_IR_HEAT_H
#define COMPILE_IR_HEAT_H
#include "compile/compilation.h"
#include "compile/ir/tuning.h"
#include "shim/ir.h"

typedef struct {
    IrValue function;
    ShimBlockFacts *blocks;
    uint32_t block_count;
    uint32_t size;     /* in simple operations */
    double work;       /* simple operations in one call, without those of its callees */
    double total_work; /* with them */
    double calls;      /* in one run of the program */
    uint32_t frame_bytes;
    bool is_recursive;
} FunctionHeat;

typedef struct {
    ARRAY(FunctionHeat) functions; /* callers before their callees */
    Map positions;
    uint32_t size;
    double work;
} Heat;

Heat estimate_heat(Compilation *compilation);
/* NULL for a declaration. */
FunctionHeat *heat_of(const Heat *heat, IrValue function);
bool has_loops(const ShimBlockFacts *blocks, uint32_t block_count);
/* Whether saving so much work in a run pays for so much more code. */
bool heat_pays(const Compilation *compilation, const Heat *heat, double saved_work, double added_size);
/* How much code a pass may add to this program. */
double heat_budget(const Compilation *compilation, const Heat *heat, Budget budget);
#endif
