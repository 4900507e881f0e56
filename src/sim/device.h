/* Puts something else in place of a range of a data memory. */
#ifndef SIM_DEVICE_H
#define SIM_DEVICE_H
#include "sim/simulator.h"

typedef struct {
    uint64_t offset_maus; /* from the start of the range */
    uint8_t *bytes;       /* laid out as in a DataSection */
    size_t size_bytes;
    bool is_write;
    bool is_debug;        /* the core did not ask: it takes no time */
    uint64_t cycle;       /* in which the instruction began */
    uint64_t wait_cycles; /* 0; the device may raise it */
} DeviceAccess;

typedef struct {
    const char *name; /* for messages; it must outlive the simulator */
    SpaceId space;
    uint64_t address, size_maus;
    bool (*access)(void *context, DeviceAccess *access); /* false is a fault */
    void *context;
    bool is_memory; /* it is given the program's initial data in its range */
} Device;

/* At any time between two instructions. From then on the run is interpreted, an instruction at a time. */
bool simulator_map_device(Simulator *simulator, const Device *device, Diagnostics *diagnostics);
/* A debug access to MAUs that are laid out as in a DataSection, of memory and devices alike. Returns false if
 * they are not all in the data space, or if a device refuses. */
bool simulator_copy(const Simulator *simulator, SpaceId space, uint64_t address, uint64_t size_maus,
                    uint8_t *bytes, bool is_write);
#endif
