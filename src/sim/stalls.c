#include "sim/stalls.h"

static const struct {
    const char *key, *name;
} causes[STALL_CAUSE_COUNT] = {
    [STALL_WAIT_STATES] = {"wait_states", "wait states"},
    [STALL_BANK_CONFLICTS] = {"bank_conflicts", "bank conflicts"},
    [STALL_CACHE_MISSES] = {"cache_misses", "cache misses"},
    [STALL_WRITE_BACKS] = {"write_backs", "write-backs"},
    [STALL_DEVICES] = {"devices", "devices"},
    [STALL_BACK_PRESSURE] = {"back_pressure", "back pressure"},
};

const char *stall_cause_key(StallCause cause)
{
    return causes[cause].key;
}

const char *stall_cause_name(StallCause cause)
{
    return causes[cause].name;
}
