/* Whether a work-item can run without its wave. While lifting, all that would depend on other lanes is built
 * as a marker call with no side effect. The optimiser removes those that nothing reads, which for most
 * kernels is all. single_lane_settle then replaces those that one lane can answer; if any is left, the wave
 * is needed. */
#ifndef GUEST_GCN_SINGLE_LANE_H
#define GUEST_GCN_SINGLE_LANE_H
#include "guest/gpu/gpu.h"

typedef struct {
    Arena *arena;
    const Ir *ir;
    bool is_alone;    /* it is the one lane of its wave, as a pixel is */
    uint64_t address; /* of the instruction being lifted; after a failure, of one that needs the wave */
    uint32_t serial;
    bool is_refused;
    uint64_t refused_at;
} SingleLane;

/* An i32 that holds other lanes' data, such as half of a mask. */
IrValue single_lane_foreign(SingleLane *single);
IrValue single_lane_foreign_bit(SingleLane *single);
/* The value, which may differ between lanes. */
IrValue single_lane_varying(SingleLane *single, IrValue value);
/* The i32 value, provided that it is the same in all live lanes. An idle lane does not know it. */
IrValue single_lane_uniform(SingleLane *single, IrValue value, IrValue exec);
/* Whether a pair of registers, whose halves give the i32 `either`, has a bit set. If the pair is a mask, the
 * lane's `bit` must be the same in all live lanes, and the i1 `is_masked` must say that it is clear in the
 * idle ones, which do not know the answer. */
IrValue single_lane_any(SingleLane *single, IrValue either, IrValue bit, IrValue exec, IrValue is_masked);
/* Compilers keep scalar registers in the lanes of a vector register, which they may in turn keep in memory.
 * A spill gives the vector register's new contents, and a reload from those gives back the word or its bit.
 */
IrValue single_lane_spill(SingleLane *single, IrValue contents, IrValue lane, IrValue word, IrValue bit);
IrValue single_lane_reload(SingleLane *single, IrValue contents, IrValue lane, bool wants_bit);
/* The instruction always needs the wave. */
void single_lane_refuse(SingleLane *single);

/* Simplifies the work-item's code and takes the markers out. Returns false if the wave is needed. */
bool single_lane_settle(SingleLane *single, Gpu *gpu);
/* Removes the markers' declarations, once no function calls them. */
void single_lane_clean_up(const Ir *ir);
#endif
