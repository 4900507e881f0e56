/* The cycles in which the core was locked, and why. */
#ifndef SIM_STALLS_H
#define SIM_STALLS_H
#include "support/array.h"

typedef enum {
    STALL_WAIT_STATES,
    STALL_BANK_CONFLICTS,
    STALL_CACHE_MISSES,
    STALL_WRITE_BACKS,
    STALL_DEVICES,
    STALL_BACK_PRESSURE,
    STALL_CAUSE_COUNT,
} StallCause;

/* An address space, or the streams of a unit. An instruction's stall counts for its slowest source alone. */
typedef struct {
    const char *name;
    bool is_stream;
    uint64_t requests, misses;
    uint64_t cycles[STALL_CAUSE_COUNT];
} StallSource;
typedef ARRAY(StallSource) StallSourceArray;

/* As a key, such as "wait_states"; and for people. */
const char *stall_cause_key(StallCause cause);
const char *stall_cause_name(StallCause cause);
#endif
