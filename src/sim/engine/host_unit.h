/* What the parts of the host share. */
#ifndef SIM_ENGINE_HOST_UNIT_H
#define SIM_ENGINE_HOST_UNIT_H
#include "machine/behaviour.h"
#include "sim/engine/host.h"

typedef struct {
    uint64_t address, value;
    uint32_t size_maus;
    bool is_big_endian;
} QueuedStore;

/* The state that a unit's operations keep. */
typedef struct {
    Simulator *simulator;
    const Unit *unit;
    uint64_t cycle; /* of the trigger that is being run */
    ARRAY(QueuedStore) stores;

    uint16_t load_address, load_stride, store_address, store_stride; /* of the implicit accesses */
    uint64_t clock_start_cycle, timer_end_cycle;
    FILE *stream_in, *stream_out;
    Text streamed; /* if the host `keeps_output` */

    UnitBehaviour *behaviour;
    uint64_t behaviour_cycle; /* up to which its clocked state has come */
} HostUnit;

struct Host {
    HostUnit *units;
    uint64_t clock_megahertz;
    const char *fault;
    bool keeps_output; /* a copy, for the comparison with the hardware */
    Text printed;
};

/* Each runs a base operation of its kind, and returns NULL or a fault. */
const char *host_access_memory(HostUnit *unit, OperationId id, const uint64_t *inputs, uint64_t *outputs);
const char *host_use_device(HostUnit *unit, OperationId id, const uint64_t *inputs, uint64_t *outputs);
/* The same for a load or store of a vector. */
const char *host_access_vector(HostUnit *unit, const Operation *operation, const uint64_t *inputs,
                               uint64_t *outputs);
/* Opens the files that the operation needs. */
bool host_open_device(HostUnit *unit, OperationId id, Diagnostics *diagnostics);
#endif
