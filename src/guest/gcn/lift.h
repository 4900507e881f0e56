/* One kernel, from its routines to a tta_kernel in the module. */
#ifndef GUEST_GCN_LIFT_H
#define GUEST_GCN_LIFT_H
#include "guest/gcn/routines.h"

typedef struct {
    bool is_lifted, is_whole_wave;
    uint64_t crossing; /* then, an instruction whose result depends on other lanes */
} GcnOutcome;

/* Reports every instruction that is unknown or has no translation. */
GcnOutcome gcn_lift_kernel(Arena *arena, const Ir *ir, const GcnKernel *kernel, const GcnRoutines *routines,
                           Diagnostics *diagnostics);
#endif
