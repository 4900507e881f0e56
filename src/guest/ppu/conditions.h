/* What the way that a conditional branch goes tells of the registers. With it, the counter of a loop keeps
 * its bounds, and so loses its upper half. */
#ifndef GUEST_PPU_CONDITIONS_H
#define GUEST_PPU_CONDITIONS_H
#include "guest/ppu/program.h"

/* A general register that a branch compared with a constant. */
typedef struct {
    uint32_t slot; /* NO_ID if there is none */
    int64_t constant;
} PpuLimit;

/* Narrows the facts at the end of a block to those that hold along one of its edges. */
PpuLimit ppu_facts_narrow(PpuFacts *facts, const PpuImage *image, const PpuFunction *function,
                          const FlowEdge *edge);
/* Call it before `along` joins the facts at the head of a loop. A counter that moves towards its limit gets
 * that as its bound, where widening would take it past. Returns whether `head` changed. */
bool ppu_facts_reach_limit(PpuFacts *head, const PpuFacts *along, PpuLimit limit);
#endif
