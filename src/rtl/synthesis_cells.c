/* Synthesis to standard cells. Nothing is placed, so there are no wires, and only paths between registers of
 * the core are timed. */
#include "rtl/synthesis.h"

#include "rtl/tool.h"
#include "support/file.h"
#include "support/paths.h"

#include <string.h>

enum { TRIAL_PERIOD_NS = 1000 };

/* A library that has no cell of that name gets ABC's own driver. */
static const char LOADS[] = "set_driving_cell BUFX2\nset_load 0.02\n";
static const char MAPPING[] = "synth -flatten -top tta_core\n"
                              "dfflibmap -liberty cells.lib\n"
                              "abc -liberty cells.lib -constr loads\n"
                              "splitnets\n"
                              "opt_clean -purge\n"
                              "tee -o report stat -liberty cells.lib\n";

static bool save(const SynthesisJob *job, const char *name, const char *text)
{
    return file_write(path_join(job->design->arena, job->folder, name), text, strlen(text), job->diagnostics);
}

/* The net on the output of the flip-flop that OpenSTA names after `key`; else what it names. */
static const char *register_named(Arena *arena, const char *timing, const char *key, const char *cells)
{
    const char *name = strstr(timing, key);
    name = name ? arena_substring(arena, name + strlen(key), strcspn(name + strlen(key), " \n")) : "";
    const char *cell = strstr(cells, arena_format(arena, " %s (\n", name));
    const char *pin = cell ? strstr(cell, "    .Q") : NULL;
    if (!pin)
        return name;
    pin += strcspn(pin, "(") + 1;
    pin += *pin == '\\';
    return arena_substring(arena, pin, strcspn(pin, ")"));
}

static bool time_cells(const SynthesisJob *job, Synthesis *result)
{
    Arena *arena = job->design->arena;
    Text cells = {.arena = arena};
    const char *script = arena_format(arena,
                                      "read_liberty cells.lib\nread_verilog cells.v\nlink_design tta_core\n"
                                      "set_cmd_units -time ns\ncreate_clock -name clk -period %d clk\n"
                                      "report_checks\nreport_worst_slack\nexit\n",
                                      TRIAL_PERIOD_NS);
    const char *timing =
        save(job, "timing.tcl", script)
            ? tool_run(arena, TOOL(job->folder, "opensta", "sta", "-no_splash", "timing.tcl"),
                       job->diagnostics)
            : NULL;
    if (!timing || !file_read(path_join(arena, job->folder, "cells.v"), &cells, job->diagnostics))
        return false;
    if (!strstr(timing, "Endpoint: "))
        return diagnostics_error(job->diagnostics, NOWHERE,
                                 "OpenSTA found no path to time; it said:\n%.1000s", timing);
    result->period_ns = TRIAL_PERIOD_NS - synthesis_number(timing, "worst slack");
    synthesis_describe_path(job, register_named(arena, timing, "Startpoint: ", cells.bytes),
                            register_named(arena, timing, "Endpoint: ", cells.bytes), result);
    return true;
}

bool synthesise_cells(const SynthesisJob *job, const char *liberty_path, Synthesis *result)
{
    Arena *arena = job->design->arena;
    *result = (Synthesis){0};
    if (!liberty_path && !path_exists(liberty_path = SYNTHESIS_USUAL_LIBERTY))
        return diagnostics_error(job->diagnostics, (Place){liberty_path, 0},
                                 "this library is missing; install the package qflow-tech-osu018");
    Text library = {.arena = arena};
    if (!file_read(liberty_path, &library, job->diagnostics) ||
        !save(job, "cells.lib", text_string(&library) + text_mark_length(text_string(&library))) ||
        !save(job, "loads", LOADS))
        return false;
    const char *report = synthesis_run_yosys(
        job, NULL, false, arena_format(arena, "%swrite_verilog -noattr -noexpr cells.v", MAPPING));
    if (!report || !time_cells(job, result))
        return false;
    result->area = synthesis_number(report, "Chip area");
    if (!job->wants_parts)
        return true;
    if ((report = synthesis_run_yosys(job, NULL, true, MAPPING)))
        synthesis_share_area(job, report, "Chip area", result);
    return report != NULL;
}
