/* Holds the estimates of an exploration's front against synthesis. */
#include "explore/explore.h"

#include "rtl/synthesis.h"
#include "support/paths.h"

static bool synthesise_design(Arena *arena, const char *path, Design *design, Diagnostics *diagnostics)
{
    const Machine *machine = machine_load(arena, path, diagnostics);
    const Core *core =
        machine ? core_build(arena, machine, &(CoreOptions){.omits_undefined = true}, diagnostics) : NULL;
    RtlDesign files = {.arena = arena};
    if (!core || !design_add_core(&files, core, diagnostics))
        return false;
    SynthesisJob job = {core, &files, folder_make_temporary(arena, NULL, diagnostics), false, diagnostics};
    if (!job.folder)
        return false;
    Synthesis result;
    bool is_done = design_save(&files, job.folder, diagnostics) && synthesise_cells(&job, NULL, &result);
    folder_remove(job.folder);
    if (is_done) {
        design->synthesised_core_area = result.area / SYNTHESIS_USUAL_GATE_AREA;
        design->synthesised_period_ns = result.period_ns;
    }
    return is_done;
}

bool exploration_confirm_front(Exploration *exploration, Diagnostics *diagnostics)
{
    bool is_done = true;
    for (uint32_t id = 0; is_done && id < exploration->designs.count; id++) {
        Design *design = &exploration->designs.items[id];
        if (!design->is_on_front)
            continue;
        Diagnostics found = {.arena = arena_create()};
        is_done = synthesise_design(
            found.arena, path_join(found.arena, exploration->folder, design->adf_path), design, &found);
        diagnostics_merge(diagnostics, &found);
        arena_destroy(found.arena);
    }
    return is_done;
}
