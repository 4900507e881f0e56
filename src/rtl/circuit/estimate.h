/* What synthesis would make of a netlist, without running it: areas in two-input NAND gates, and times in
 * nanoseconds of the OSU 0.18 um cells. docs/cost.md compares the two. */
#ifndef RTL_CIRCUIT_ESTIMATE_H
#define RTL_CIRCUIT_ESTIMATE_H
#include "rtl/circuit/netlist.h"

/* `live` is of `netlist_live_nets`. Returns the area of each net, by its id. */
double *estimate_areas(Arena *arena, const Netlist *netlist, NetArray live);

typedef struct {
    double period_ns;
    const NetModule *slowest; /* the module that adds most to the longest path; NULL if there is no path */
} Period;

/* Between the registers of the netlist. If `outside_ns` is above 0, also with the top's inputs coming so long
 * after the edge, and its outputs going to registers. */
Period estimate_period(Arena *arena, const Netlist *netlist, NetArray live, double outside_ns);
#endif
