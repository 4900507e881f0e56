/* The flow graphs of a kernel and of the subroutines that it calls. Addresses count from the start of the
 * code.
 *
 * SSY, PBK and their kin push a target on a control stack, and SYNC, BRK and their kin go to the newest
 * target of their kind. Every stack with which a block can be entered is found and numbered, which makes each
 * pop an edge. Where a block has several, their number is the selector that chooses among its edges. */
#ifndef GUEST_MAXWELL_GRAPH_H
#define GUEST_MAXWELL_GRAPH_H
#include "guest/flow.h"
#include "guest/maxwell/container.h"
#include "guest/maxwell/instruction.h"
#include "support/map.h"

/* One way through a block. Stack 0 is the empty one. */
typedef struct {
    uint32_t entered, pushed, popped; /* the stack at its start, after its pushes, and after its pop */
    uint32_t pop_target;              /* a block; NO_ID if it has no pop, or that leaves the function */
} MaxwellPassage;

typedef struct {
    ARRAY(MaxwellPassage) passages; /* none if the block cannot be reached */
    /* The address of the LDC that reads a BRX's table, whose entries are the values of its edges; or 0. */
    uint32_t table_load;
} MaxwellBlock;

typedef struct {
    FlowGraph graph;
    ARRAY(MaxwellBlock) blocks;
    IdArray callees;
    uint32_t instruction_count;
    bool is_recursive;
} MaxwellFunction;

typedef struct {
    Arena *arena;
    const MaxwellContainer *container;
    const MaxwellKernel *kernel;
    Diagnostics *diagnostics;
    ARRAY(MaxwellFunction *) functions; /* the kernel's own first */
    Map by_entry;
} MaxwellCode;

/* What cannot be followed is an error in `diagnostics`, and the graphs hold the rest. */
MaxwellCode maxwell_recover(Arena *arena, const MaxwellContainer *container, const MaxwellKernel *kernel,
                            Diagnostics *diagnostics);
MaxwellInstruction maxwell_fetch(const MaxwellCode *code, uint32_t address);
MaxwellInstruction maxwell_last(const MaxwellCode *code, const FlowBlock *block);
/* Where a branch, push or call goes, or NO_ID if no instruction is there. */
uint32_t maxwell_target(const MaxwellCode *code, int64_t address);
/* An error that gives the instruction's address, bytes and text, and then `problem`. Returns false. */
bool maxwell_report(const MaxwellCode *code, const MaxwellInstruction *instruction, const char *problem);

#define MAXWELL_EACH(address, block)                                                                         \
    for (uint32_t address = (block)->start; address < (block)->end; address = maxwell_next(address))

/* The steps of maxwell_recover */

/* Adds the edges of the BRX at the address. Returns its `table_load`. */
uint32_t maxwell_resolve_table(const MaxwellCode *code, FlowGraph *graph, uint32_t address);
/* Fills in the passages, and adds the edges of pops. Every push's target must start a block. */
void maxwell_resolve_pops(const MaxwellCode *code, MaxwellFunction *function);
#endif
