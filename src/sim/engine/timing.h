/* Turns the requests of one instruction into the cycles for which the core is locked.
 *
 * As in the hardware, all requests are made together and done together, so the slowest decides. Nothing in
 * the core moves meanwhile: a stall changes when things happen, and never what happens. */
#ifndef SIM_ENGINE_TIMING_H
#define SIM_ENGINE_TIMING_H
#include "sim/memory_model.h"
#include "sim/stalls.h"

typedef struct Timing Timing;

Timing *timing_create(Arena *arena, const Machine *machine, MemoryModel model);
/* Each adds a request to the present instruction, which began in `cycle`. */
void timing_access(Timing *timing, SpaceId id, uint64_t address, uint32_t size_maus, bool is_write);
void timing_device(Timing *timing, SpaceId space, uint64_t wait_cycles);
void timing_stream(Timing *timing, UnitId unit, OperationId operation, uint64_t cycle);
/* Ends the instruction, and returns its stall. */
uint64_t timing_settle(Timing *timing, uint64_t cycle);
/* Those that have had a request. */
StallSourceArray timing_sources(Arena *arena, const Timing *timing);
#endif
