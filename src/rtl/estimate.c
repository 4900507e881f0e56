#include "rtl/estimate.h"

#include "rtl/circuit/estimate.h"
#include "rtl/circuit/verilog.h"

static double area_of(const NetModule *module, NetArray live, const double *areas)
{
    double area = 0;
    ARRAY_EACH (net, live)
        area += (*net)->module == module ? areas[(*net)->id] : 0;
    return area;
}

bool core_estimate(Arena *arena, const Machine *machine, const CoreOptions *options, double memory_ns,
                   CoreEstimate *estimate)
{
    Arena *scratch = arena_create();
    const Core *core = core_build(scratch, machine, options, &(Diagnostics){.arena = scratch});
    if (core) {
        const Netlist *netlist = core->top->netlist;
        NetArray live = netlist_live_nets(scratch, netlist);
        const double *areas = estimate_areas(scratch, netlist, live);
        Period period = estimate_period(scratch, netlist, live, memory_ns);
        *estimate = (CoreEstimate){.unit_areas = ARENA_NEW(arena, double, machine->units.count),
                                   .file_areas = ARENA_NEW(arena, double, machine->files.count),
                                   .interconnect_area = area_of(core->top, live, areas),
                                   .decoder_area = area_of(core->decoder, live, areas) +
                                                   area_of(core->fetch, live, areas),
                                   .core_period_ns = estimate_period(scratch, netlist, live, 0).period_ns,
                                   .period_ns = period.period_ns,
                                   .slowest_unit = NO_ID};
        for (UnitId id = 0; id < machine->units.count; id++) {
            estimate->unit_areas[id] = area_of(core->units[id], live, areas);
            estimate->slowest_unit = core->units[id] == period.slowest ? id : estimate->slowest_unit;
        }
        for (FileId id = 0; id < machine->files.count; id++)
            estimate->file_areas[id] = area_of(core->files[id], live, areas);
    }
    arena_destroy(scratch);
    return core != NULL;
}

double operation_estimate_area(const Machine *machine, OperationId operation)
{
    Arena *scratch = arena_create();
    const NetModule *logic = operation_build_logic(scratch, machine, operation);
    double area = -1;
    if (logic) {
        NetArray live = netlist_live_nets(scratch, logic->netlist);
        area = area_of(logic, live, estimate_areas(scratch, logic->netlist, live));
    }
    arena_destroy(scratch);
    return area;
}
