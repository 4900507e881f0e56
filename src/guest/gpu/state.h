/* The work-item's function made ready to be cut: each wait ends a block, no value outlives its block, and it
 * is known which variables must be kept over each wait. */
#ifndef GUEST_GPU_STATE_H
#define GUEST_GPU_STATE_H
#include "guest/gpu/internal.h"
#include "support/bitset.h"

/* Where a part begins. */
typedef struct {
    GpuWait wait;
    uint32_t block;
} Resumption;

typedef struct {
    Body body;
    ARRAY(Resumption) resumptions; /* by rank; the first is the entry */
    uint32_t *resumption_after;    /* by block: the one that its wait leads to, or NO_ID */
    uint32_t variable_count;       /* the variables are the first instructions */
    BitSet *live, *written;        /* by block: on entry to it, and in it */
    uint32_t *offsets;             /* by variable: in the work-item's record, or NO_ID */
    uint32_t item_bytes;
} ItemState;

ItemState gpu_find_state(Gpu *gpu);
#endif
