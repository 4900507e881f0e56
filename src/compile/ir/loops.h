/* The loops of a function, in the form that LLVM's loop-simplify gives them. */
#ifndef COMPILE_IR_LOOPS_H
#define COMPILE_IR_LOOPS_H
#include "compile/ir/walk.h"
#include "shim/ir.h"
#include "support/map.h"

typedef struct {
    uint32_t header, preheader, latch; /* block numbers */
    IdArray blocks;                    /* without those of inner loops */
    uint32_t depth;
    bool is_innermost;
} SimpleLoop;

typedef struct {
    ShimBlockFacts *blocks;
    uint32_t block_count;
    Map numbers;
    bool *runs_each_trip;    /* by block: it dominates the latch of its own loop */
    ARRAY(SimpleLoop) loops; /* inner ones first; none that lacks a preheader or has several latches */
} LoopNest;

LoopNest find_loop_nest(Arena *arena, IrValue function);
uint32_t block_number(const LoopNest *nest, LLVMBasicBlockRef block);
/* Inner loops count. */
bool loop_contains(const LoopNest *nest, const SimpleLoop *loop, uint32_t block);
IrValue block_end(const LoopNest *nest, uint32_t block);
#endif
