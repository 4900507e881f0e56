/* Makes the graph of a function from blocks as LLVM has them: with phis, with calls and several branches in
 * one block, and with edges that no instruction names. Blocks are numbered from 0, in the order in which they
 * begin. */
#ifndef CFG_BUILD_H
#define CFG_BUILD_H
#include "cfg/cfg.h"

typedef struct {
    Cfg *cfg; /* fresh from cfg_create() */
    ARRAY(struct SourceBlock) blocks;
    uint32_t site_count;
} CfgBuilder;

/* `trip_count` is that of the loop that the block heads, or 0. */
void build_begin_block(CfgBuilder *builder, uint32_t trip_count, bool forbids_unrolling);
/* These add to the block that began last. */
void build_successor(CfgBuilder *builder, uint32_t block, float probability);
void build_phi(CfgBuilder *builder, Operand output, OperandArray inputs, IdArray from);
void build_step(CfgBuilder *builder, Step step);
void build_branch(CfgBuilder *builder, Operand condition, uint32_t to, Place place);
void build_jump(CfgBuilder *builder, uint32_t to);
/* Until this, a node holds all the steps of a block, and there are no edges. Leaves the graph simplified. */
void build_finish(CfgBuilder *builder);
#endif
