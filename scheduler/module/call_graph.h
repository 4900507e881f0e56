/* Who calls whom, how often, and what follows for frames and registers. */
#ifndef SCHEDULER_MODULE_CALL_GRAPH_H
#define SCHEDULER_MODULE_CALL_GRAPH_H
#include "scheduler/module/function.h"

/* Makes `functions`, with a `cfg` for each that the entry or a global reaches, and sets the convention. */
bool call_graph_build(Arena *arena, Backend *backend, Diagnostics *diagnostics);
/* What the call may overwrite. Every function of a lower level than the caller has been scheduled. */
RegisterSet call_clobbers(const Function *caller, const Step *call);
#endif
