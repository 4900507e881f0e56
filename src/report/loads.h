/* The resources of a machine, by how busy they were. */
#ifndef REPORT_LOADS_H
#define REPORT_LOADS_H
#include "suite/usage.h"

typedef struct {
    const char *name; /* "the buses", "ALU", "the read ports of RF" */
    double share;     /* of what it could have done in those cycles */
} Load;
typedef ARRAY(Load) LoadArray;

/* Those that were used at all, the busiest first. */
LoadArray loads_rank(Arena *arena, const Usage *executed);
#endif
