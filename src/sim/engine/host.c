#include "machine/evaluate.h"
#include "sim/engine/host_requests.h"
#include "sim/engine/host_unit.h"
#include "sim/engine/system.h"

#include <stdlib.h>

static const char *execute_base(void *context, OperationId id, const uint64_t *inputs, uint64_t *outputs)
{
    HostUnit *unit = context;
    if (id >= BASE_OPERATION_COUNT)
        return host_access_vector(unit, &unit->simulator->machine->operations.items[id], inputs, outputs);
    if (base_operations[id].flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY))
        return host_access_memory(context, id, inputs, outputs);
    return host_use_device(context, id, inputs, outputs);
}

static bool prepare_site(Simulator *simulator, const Site *site, Diagnostics *diagnostics)
{
    HostUnit *unit = &simulator->host->units[site->unit];
    if (site->id < BASE_OPERATION_COUNT)
        return host_open_device(unit, site->id, diagnostics);
    if (site->operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL))
        return diagnostics_error(diagnostics, site->operation->place,
                                 "'%s' is a custom branch or call, which cannot be simulated; use a base one",
                                 site->operation->name);
    if (!unit->behaviour)
        unit->behaviour =
            behaviour_create(simulator->machine, (BehaviourHost){unit, execute_base, unit->unit});
    return behaviour_prepare(unit->behaviour, site->id, diagnostics);
}

static BitSet triggered_sites(Simulator *simulator)
{
    BitSet sites = bitset_create(simulator->arena, simulator->sites.list.count);
    ARRAY_EACH (instruction, simulator->program->instructions)
        ARRAY_EACH (move, instruction->moves) {
            const Terminal *to = &move->destination;
            if (to->kind == TERMINAL_PORT && to->operation != NO_ID)
                bitset_add(sites, sites_find(&simulator->sites,
                                             simulator->machine->ports.items[to->port].unit, to->operation));
        }
    return sites;
}

bool host_open(Simulator *simulator, Diagnostics *diagnostics)
{
    const Machine *machine = simulator->machine;
    const char *clock = getenv("TCE_RTIMER_CLOCK");
    long megahertz = clock ? strtol(clock, NULL, 10) : 0;
    simulator->host = ARENA_NEW(simulator->arena, struct Host, 1);
    simulator->host->clock_megahertz = megahertz > 0 ? megahertz : 100;
    simulator->host->units = ARENA_NEW(simulator->arena, HostUnit, machine->units.count);
    for (UnitId id = 0; id < machine->units.count; id++)
        simulator->host->units[id] = (HostUnit){.simulator = simulator, .unit = &machine->units.items[id]};

    BitSet sites = triggered_sites(simulator);
    BITSET_EACH (site, sites)
        if (!prepare_site(simulator, &simulator->sites.list.items[site], diagnostics))
            return false;
    return requests_open(simulator, diagnostics);
}

void host_close(Simulator *simulator)
{
    requests_close(simulator);
    for (UnitId id = 0; simulator->host && id < simulator->machine->units.count; id++) {
        HostUnit *unit = &simulator->host->units[id];
        behaviour_destroy(unit->behaviour);
        if (unit->stream_in)
            fclose(unit->stream_in);
        if (unit->stream_out)
            fclose(unit->stream_out);
    }
}

bool host_execute(Simulator *simulator, SiteId id, int64_t cycles_left)
{
    const Site *site = &simulator->sites.list.items[id];
    struct Host *host = simulator->host;
    HostUnit *unit = &host->units[site->unit];
    unit->cycle = simulator->deadline - cycles_left;
    if (site->id >= BASE_OPERATION_COUNT) {
        /* A unit's clock stands while the core is locked. */
        uint64_t unlocked_cycles = unit->cycle - simulator->outcome.stall_cycles;
        behaviour_advance(unit->behaviour, unlocked_cycles - unit->behaviour_cycle);
        unit->behaviour_cycle = unlocked_cycles;
        host->fault = behaviour_execute(unit->behaviour, site->id, simulator->arguments, site->port_bits,
                                        simulator->results);
    } else if (operation_is_evaluable(site->id)) {
        host->fault = operation_evaluate(site->id, simulator->arguments, site->port_bits, simulator->results);
    } else {
        host->fault = execute_base(unit, site->id, simulator->arguments, simulator->results);
    }
    return !host->fault;
}

void host_commit(Simulator *simulator, SiteId site)
{
    HostUnit *unit = &simulator->host->units[simulator->sites.list.items[site].unit];
    ARRAY_EACH (store, unit->stores)
        system_store(simulator, unit->unit->space, store->address, store->size_maus, store->is_big_endian,
                     store->value);
    unit->stores.count = 0;
}

const char *host_fault(const Simulator *simulator)
{
    return simulator->host->fault;
}
