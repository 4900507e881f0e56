/* A guess at where the program spends its time, from trip counts, branch odds and the call graph. */
#ifndef COMPILE_IR_HEAT_H
#define COMPILE_IR_HEAT_H
#include "compile/compilation.h"
#include "shim/ir.h"

typedef struct {
    IrValue function;
    ShimBlockFacts *blocks;
    uint32_t block_count;
    uint32_t size; /* in simple operations */
    double work;   /* simple operations in one call, without those of its callees */
    double calls;  /* in one run of the program */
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
/* Whether saving so much work in a run pays for so much more code. */
bool heat_pays(const Compilation *compilation, const Heat *heat, double saved_work, double added_size);
/* The data memory that tables for speed may still take: a small share of what the variables leave. */
uint64_t spare_data_bytes(const Compilation *compilation);
#endif
