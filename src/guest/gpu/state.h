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

/* Whether the value follows from the ids and the arguments alone, in at most `*budget` instructions. */
bool gpu_can_recompute(const Gpu *gpu, IrValue value, unsigned *budget);
/* Builds such a value again where the builder is. */
IrValue gpu_recompute(const Ir *ir, IrValue value);

/* A work-item does nothing unless the comparison is `wanted`. */
typedef struct {
    IrValue comparison; /* shares no instruction with the work-item's code */
    bool wanted;
    uint32_t counting_side; /* the operand that grows with x; NO_ID if the whole row gets one answer */
} EntryTest;
typedef ARRAY(EntryTest) EntryTests;

/* Takes them out of the work-item's code, which may then run only where all pass. Comes before
 * gpu_find_state. */
EntryTests gpu_take_entry_tests(const Gpu *gpu);
/* How many of the next work-items are sure to get the same answer as this one. */
IrValue gpu_items_alike(const Ir *ir, IrValue comparison, unsigned counting_side);
#endif
