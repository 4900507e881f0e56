/* A site is one operation of one unit, with what the engines need to know of it. */
#ifndef SIM_ENGINE_SITES_H
#define SIM_ENGINE_SITES_H
#include "sim/simulator.h"

typedef uint32_t SiteId;

typedef struct {
    UnitId unit;
    OperationId id;
    const Operation *operation;
    const UnitOperation *timing;
    const uint32_t *port_bits; /* by operand */
    uint32_t busy_cycles; /* the furthest that a later trigger can be and still conflict; 0 if none can */
} Site;

typedef struct {
    ARRAY(Site) list;
    SiteId *first_of_unit; /* with one more entry, for the end */
} Sites;

Sites sites_create(Arena *arena, const Machine *machine, PipelineChecks checks);
SiteId sites_find(const Sites *sites, UnitId unit, OperationId operation);
/* Whether two operations of a unit, triggered so far apart, hold one resource or port in one cycle. */
bool sites_conflict(const Site *earlier, const Site *later, uint32_t distance_cycles);
#endif
