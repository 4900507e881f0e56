#include "explore/prune.h"

#include "explore/changes.h"

#include <inttypes.h>

bool prune_machine(Arena *arena, const Study *study, const Adf *base, Adf *result, Diagnostics *diagnostics)
{
    const Measurement *before = &study->base;
    Measurement after = *before;
    if (*changes_apply(arena, base, changes_list_unused(arena, &before->written), result) &&
        !study_measure(arena, study, result, 1, &after, diagnostics))
        return false;
    if (!after.is_ok)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "a program fails on the pruned machine, so remove parts by name instead: %s",
                                 after.message);
    diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                    "pruning took the estimated area from %.0f to %.0f, and the cycles from %" PRIu64
                    " to %" PRIu64,
                    before->area, after.area, before->cycles, after.cycles);
    return true;
}
