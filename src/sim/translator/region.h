/* What the translator hands to the module that holds LLVM (src/sim/lift). The simulator runs on meanwhile, so
 * a region has copies of all that changes. */
#ifndef SIM_TRANSLATOR_REGION_H
#define SIM_TRANSLATOR_REGION_H
#include "machine/vector_meaning.h"
#include "sim/engine/block.h"
#include "sim/engine/memory.h"
#include "sim/engine/sites.h"

typedef struct {
    Block *block;
    uint64_t count;
    uint32_t successors[2]; /* by edge: positions in the region, or NO_ID */
    IdArray targets;        /* of STEP_DISPATCH: the blocks of the region that it has been seen to reach */
} RegionBlock;

/* What translated code calls and touches, besides its frame. */
typedef struct {
    const Memory *memories;
    uint32_t space_count;
    uint64_t *arguments, *results;
    bool (*execute)(struct Simulator *simulator, uint32_t site, int64_t cycles_left);
    void (*commit)(struct Simulator *simulator, uint32_t site);
    uint64_t (*nan)(OperationId operation, uint64_t a, uint64_t b);
    const Site *sites;
    Term (*vector_lanes)(LaneReader *reader);
    void (*vector_evaluate)(const Operation *operation, const uint64_t *inputs, uint64_t *outputs);
} RegionHost;

/* A block's position becomes its `native_entry` once the code is installed. */
typedef struct {
    Arena *arena;
    uint32_t number, step_count;
    ARRAY(RegionBlock) blocks;
    const SlotType *types;
    const uint64_t *constants; /* by slot */
    uint32_t slot_count;
    RegionHost host;

    NativeCode *code;  /* the result, */
    const char *error; /* or why there is none */
} Region;

/* `state` is NULL at first, and belongs to one thread at a time. */
typedef struct {
    void (*translate)(void **state, Region *region);
    void (*release)(void *state);
} Lifter;
#endif
