#include "sim/engine/sites.h"

#include "machine/conflict.h"
#include "support/bits.h"

#include <assert.h>

bool sites_conflict(const Site *earlier, const Site *later, uint32_t distance_cycles)
{
    return unit_operations_share_resource(earlier->timing, later->timing, distance_cycles) ||
           unit_operations_share_port(earlier->timing, later->timing, distance_cycles);
}

static bool is_checked(const Unit *unit, PipelineChecks checks)
{
    if (checks != PIPELINE_CHECKS_USUAL)
        return checks == PIPELINE_CHECKS_ALL;
    ARRAY_EACH (timing, unit->operations)
        if (unit_operation_cycles(timing) != unit_operation_cycles(unit->operations.items))
            return true;
    return unit->resources.count > 0;
}

static void find_busy_cycles(Site *first, Site *end)
{
    for (Site *site = first; site < end; site++)
        for (uint32_t length = unit_operation_cycles(site->timing); length > 1 && !site->busy_cycles;
             length--)
            for (const Site *later = first; later < end; later++)
                if (sites_conflict(site, later, length - 1))
                    site->busy_cycles = length - 1;
}

static Site make_site(Arena *arena, const Machine *machine, UnitId unit, const UnitOperation *timing)
{
    uint32_t *port_bits = ARENA_NEW(arena, uint32_t, timing->operands.count);
    for (uint32_t i = 0; i < timing->operands.count; i++) {
        PortId port = timing->operands.items[i].port;
        port_bits[i] = port == NO_ID ? 0 : machine->ports.items[port].width_bits;
    }
    return (Site){.unit = unit,
                  .id = timing->operation,
                  .operation = &machine->operations.items[timing->operation],
                  .timing = timing,
                  .port_bits = port_bits};
}

Sites sites_create(Arena *arena, const Machine *machine, PipelineChecks checks)
{
    Sites sites = {.first_of_unit = ARENA_NEW(arena, SiteId, machine->units.count + 1)};
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        ARRAY_EACH (timing, unit->operations)
            ARRAY_PUSH(arena, sites.list, make_site(arena, machine, id, timing));
        sites.first_of_unit[id + 1] = sites.list.count;
        if (id != machine->control_unit && unit->operations.count && is_checked(unit, checks))
            find_busy_cycles(sites.list.items + sites.first_of_unit[id], sites.list.items + sites.list.count);
    }
    return sites;
}

SiteId sites_find(const Sites *sites, UnitId unit, OperationId operation)
{
    SiteId site = sites->first_of_unit[unit];
    while (site < sites->first_of_unit[unit + 1] && sites->list.items[site].id != operation)
        site++;
    assert(site < sites->first_of_unit[unit + 1]);
    return site;
}
