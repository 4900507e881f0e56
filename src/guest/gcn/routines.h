/* Flow recovery for GCN: a kernel and all that it can call. A block ends at a branch, at a call, and at every
 * write to EXEC, so the same lanes are live throughout it. */
#ifndef GUEST_GCN_ROUTINES_H
#define GUEST_GCN_ROUTINES_H
#include "guest/flow.h"
#include "guest/gcn/container.h"
#include "guest/gcn/instruction.h"
#include "support/map.h"

typedef struct {
    const GcnProgram *program;
    ARRAY(FlowGraph) graphs; /* the kernel's, then those of the routines whose addresses are taken */
    Map by_entry;            /* into `graphs` */
    unsigned vector_count;   /* one more than the highest vector register named */
    bool uses_shared, uses_pixels, indexes_vectors;
} GcnRoutines;

GcnRoutines gcn_find_routines(Arena *arena, const GcnProgram *program, const GcnKernel *kernel);
/* Outside the code there is no instruction. */
GcnInstruction gcn_fetch(const GcnProgram *program, uint64_t address);
/* The address that s_getpc_b64 and the addition or subtraction after it name; else 0. */
uint64_t gcn_computed_address(const GcnProgram *program, const GcnInstruction *get);
/* The address that the block, up to the jump or call `jump`, computes into that one's register; else 0. */
uint64_t gcn_local_target(const GcnProgram *program, uint64_t block_start, const GcnInstruction *jump);
/* The routine, other than the kernel, whose address the block computes for the call; else NO_ID. */
uint32_t gcn_known_callee(const GcnRoutines *routines, uint64_t block_start, const GcnInstruction *call);

/* The innermost divergence scope of each block: code that runs under an EXEC narrowed at `opened_at`. */
typedef struct GcnScope {
    const struct GcnScope *outer;
    uint64_t opened_at;
    unsigned depth, saved_in; /* the scalar register that will restore EXEC, or GCN_EXEC if none is known */
} GcnScope;

/* By block; NULL where all lanes are live. */
const GcnScope **gcn_find_scopes(Arena *arena, const GcnProgram *program, const FlowGraph *graph);
#endif
