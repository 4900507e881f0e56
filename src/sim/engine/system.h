/* What lies round the core: memories that take time, and devices. A simulator has a system only if it has a
 * memory model or a device. Then every access goes through the host, and every block is one instruction long;
 * the other simulators pay nothing for it. */
#ifndef SIM_ENGINE_SYSTEM_H
#define SIM_ENGINE_SYSTEM_H
#include "sim/device.h"
#include "sim/engine/engine.h"
#include "sim/engine/timing.h"

typedef struct System {
    MemoryModel model;
    Timing *timing;
    uint64_t *stall_counts; /* by address */
    ARRAY(Device) devices;
    const char *fault; /* of the first device that has refused an access */

    /* A transfer is held back until the stall of the instruction before it is known. */
    void (*on_transfer)(void *context, Transfer transfer);
    void *transfer_context;
    Transfer transfer;
    bool has_transfer;
} System;

/* Gives the simulator a system, with the memory model of its options. Blocks that are decoded already do not
 * know of it. */
bool system_open(Simulator *simulator, Diagnostics *diagnostics);
/* Runs whole instructions, stalls and all, until `cycle_limit` is reached or passed, or the run cannot go on.
 */
void system_run(Simulator *simulator, uint64_t cycle_limit);

/* devices.c. A load or store of the core, with a system or without. The space holds the range. */
uint64_t system_load(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                     bool is_big_endian);
void system_store(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                  bool is_big_endian, uint64_t value);
#endif
