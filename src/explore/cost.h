/* An estimate of a machine's area, clock period and energy. It leaves out wires. */
#ifndef EXPLORE_COST_H
#define EXPLORE_COST_H
#include "rtl/core/core.h"
#include "suite/usage.h"
#include "support/text.h"

typedef enum {
#define COST(NAME, ...) COST_##NAME,
#include "explore/cost.def"
#undef COST
    COST_KEY_COUNT
} CostKey;

typedef struct {
    const char *name;
    double area;
} OperationArea;

typedef struct {
    double values[COST_KEY_COUNT];
    ARRAY(OperationArea) operations; /* with circuits of their own, in place of the shared ones */
} CostModel;

/* cost_model.c. What the file leaves out keeps its default; a NULL path leaves out everything. */
bool cost_model_load(Arena *arena, const char *path, CostModel *model, Diagnostics *diagnostics);
CostModel cost_model_default(void);
void cost_model_format(const CostModel *model, Text *text);

typedef struct {
    const CostModel *model;
    const Machine *machine;
    double *bus_areas; /* by BusId, with the bus's connections */
    double *unit_areas, *file_areas;
    double decoder_area;
    double core_area; /* all of those */
    double data_memory_area;
    uint32_t instruction_bits; /* in the memory */
    /* The core's own, and that with its memories; 0 if the machine cannot be built. */
    double core_period_ns, period_ns;
    UnitId slowest_unit; /* that adds most to the period, or NO_ID */
} Cost;

Cost cost_estimate(Arena *arena, const CostModel *model, const Machine *machine);
Cost cost_estimate_core(Arena *arena, const CostModel *model, const Machine *machine,
                        const CoreOptions *options);
/* The core, and an instruction memory of just that size. */
double cost_area(const Cost *cost, uint64_t instructions);
double cost_energy(const Cost *cost, const Usage *executed, uint64_t instructions);
/* Of the circuits that the operation needs, whether or not others share them. */
double cost_of_operation(const CostModel *model, const Machine *machine, OperationId operation);
#endif
