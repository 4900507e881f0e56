/* Synthesis, placement and routing for a Lattice iCE40. */
#include "rtl/synthesis.h"

#include "rtl/tool.h"
#include "support/file.h"
#include "support/paths.h"

#include <jansson.h>
#include <string.h>

static json_t *load_json(const SynthesisJob *job, const char *name)
{
    return json_load_file(path_join(job->design->arena, job->folder, name), 0, NULL);
}

static json_t *first_member(json_t *object)
{
    return json_object_iter_value(json_object_iter(object));
}

/* The name of the net that a cell drives, without that of the core; else the cell's own. */
static const char *output_of(Arena *arena, json_t *routed, const char *cell)
{
    json_t *top = first_member(json_object_get(routed, "modules")), *net;
    json_t *pins = json_object_get(json_object_get(json_object_get(top, "cells"), cell), "connections");
    const char *name, *found = cell;
    json_object_foreach(json_object_get(top, "netnames"), name,
                        net) if (json_equal(json_object_get(net, "bits"), json_object_get(pins, "O"))) found =
        name;
    return arena_string(arena, found + (strncmp(found, "core.", strlen("core.")) == 0 ? strlen("core.") : 0));
}

static const char *cell_of(json_t *step)
{
    return json_string_value(json_object_get(json_object_get(step, "to"), "cell")) ?: "";
}

static void read_path(const SynthesisJob *job, json_t *report, Synthesis *result)
{
    Arena *arena = job->design->arena;
    json_t *routed = load_json(job, "routed.json"), *path;
    size_t index;
    json_array_foreach(json_object_get(report, "critical_paths"), index, path)
    {
        json_t *steps = json_object_get(path, "path");
        if (!result->path.count && json_equal(json_object_get(path, "from"), json_object_get(path, "to")))
            synthesis_describe_path(
                job, output_of(arena, routed, cell_of(json_array_get(steps, 0))),
                output_of(arena, routed, cell_of(json_array_get(steps, json_array_size(steps) - 1))), result);
    }
    json_decref(routed);
}

static bool read_report(const SynthesisJob *job, Synthesis *result)
{
    json_t *report = load_json(job, "timing.json");
    int cells[2], blocks[2];
    double megahertz =
        json_number_value(json_object_get(first_member(json_object_get(report, "fmax")), "achieved"));
    bool is_read =
        megahertz > 0 && json_unpack(report, "{s:{s:{s:i, s:i}, s:{s:i, s:i}}}", "utilization", "ICESTORM_LC",
                                     "used", &cells[0], "available", &cells[1], "ICESTORM_RAM", "used",
                                     &blocks[0], "available", &blocks[1]) == 0;
    if (is_read) {
        *result = (Synthesis){.period_ns = 1000 / megahertz,
                              .logic_cells = cells[0],
                              .logic_cell_limit = cells[1],
                              .ram_blocks = blocks[0],
                              .ram_block_limit = blocks[1]};
        read_path(job, report, result);
    }
    json_decref(report);
    return is_read || diagnostics_error(job->diagnostics, NOWHERE,
                                        "nextpnr's report has no clock rate or no use of cells");
}

static bool place_and_route(const SynthesisJob *job, const Ice40 *target)
{
    Arena *arena = job->design->arena;
    Text pins = {.arena = arena};
    if (target->pins_path &&
        (!file_read(target->pins_path, &pins, job->diagnostics) ||
         !file_write(path_join(arena, job->folder, "placed.pcf"),
                     text_string(&pins) + text_mark_length(text_string(&pins)),
                     pins.length - text_mark_length(text_string(&pins)), job->diagnostics)))
        return false;
    Tool nextpnr =
        TOOL(job->folder, "nextpnr-ice40", "nextpnr-ice40", arena_format(arena, "--%s", target->device),
             arena_format(arena, "--package=%s", target->package), "--json", "cells.json", "--asc",
             "tta_chip.asc", "--report", "timing.json", "--write", "routed.json",
             arena_format(arena, "--freq=%g", target->clock_megahertz),
             target->pins_path ? "--pcf=placed.pcf" : NULL);
    if (tool_run(arena, nextpnr, job->diagnostics))
        return true;
    diagnostics_add(job->diagnostics, SEVERITY_NOTE, NOWHERE,
                    "if the chip is too large or too slow, try a smaller machine or program, --compress, or "
                    "a lower --clock");
    return false;
}

bool synthesise_ice40(const SynthesisJob *job, const Ice40 *target, Synthesis *result)
{
    Arena *arena = job->design->arena;
    const char *report = synthesis_run_yosys(
        job, "chip", false, "synth_ice40 -top tta_chip -json cells.json\ntee -o report stat");
    if (!report || !place_and_route(job, target) || !read_report(job, result) ||
        !tool_run(arena, TOOL(job->folder, "fpga-icestorm", "icepack", "tta_chip.asc", "tta_chip.bin"),
                  job->diagnostics))
        return false;
    result->area = synthesis_number(report, "SB_LUT4");
    if (!job->wants_parts)
        return true;
    if ((report = synthesis_run_yosys(job, NULL, true, "synth_ice40 -top tta_core\ntee -o report stat")))
        synthesis_share_area(job, report, "SB_LUT4", result);
    return report != NULL;
}
