/* The area and the clock period of a machine's core, from its netlist alone. That takes milliseconds. */
#ifndef RTL_ESTIMATE_H
#define RTL_ESTIMATE_H
#include "rtl/core/core.h"

/* Areas are in two-input NAND gates. The user's own Verilog counts as nothing. */
typedef struct {
    double *unit_areas, *file_areas;
    double interconnect_area, decoder_area; /* the latter with the fetch */
    double core_period_ns;                  /* between its own registers, as synthesis times it */
    double period_ns;                       /* with the memories */
    UnitId slowest_unit;                    /* that adds most to that period; NO_ID if another part does */
} CoreEstimate;

/* A memory gives its data `memory_ns` after the edge. Returns false if the core cannot be built. */
bool core_estimate(Arena *arena, const Machine *machine, const CoreOptions *options, double memory_ns,
                   CoreEstimate *estimate);
/* The logic of a custom operation, from its DAG. Negative if it has none, or one that does more than compute.
 */
double operation_estimate_area(const Machine *machine, OperationId operation);
#endif
