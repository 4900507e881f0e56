/* tta synth: the area and the clock rate of a machine, or a bitstream for an FPGA. */
#include "rtl/synthesis.h"
#include "sim/json.h"
#include "support/document.h"
#include "support/file.h"
#include "support/paths.h"
#include "tools/tta/core_options.h"
#include "tools/tta/shared_options.h"

#include <string.h>

static const double USUAL_CLOCK_MEGAHERTZ = 12;

static const struct {
    const char *device, *package;
} devices[] = {{"hx8k", "ct256"}, {"lp8k", "cm81"},  {"up5k", "sg48"},
               {"hx4k", "tq144"}, {"hx1k", "tq144"}, {"lp1k", "qn84"}};

static void print_text(const Synthesis *result, bool is_fpga)
{
    puts(is_fpga ? "Area, in lookup tables" : "Area, in the library's units");
    ARRAY_EACH (part, result->parts)
        printf("%-12s %-16s %9.0f %5.1f%%\n", part->kind, part->name, part->area,
               100 * part->area / result->area);
    printf("%-12s %-16s %9.0f\n", is_fpga ? "chip" : "core", "", result->area);
    if (is_fpga)
        printf("The chip uses %u of %u logic cells, and %u of %u RAM blocks\n", result->logic_cells,
               result->logic_cell_limit, result->ram_blocks, result->ram_block_limit);
    printf("Clock period %.2f ns, which is %.1f MHz\nCritical path\n", result->period_ns,
           1000 / result->period_ns);
    for (uint32_t i = 0; i < result->path.count; i++)
        printf("  %-7s %s\n",
               i == 0                       ? "from"
               : i + 1 < result->path.count ? "through"
                                            : "to",
               result->path.items[i]);
}

static void print_json(Arena *arena, const Synthesis *result, bool is_fpga)
{
    json_t *document = document_create("tta-synthesis"), *parts = json_array(), *path = json_array();
    json_put(document, "area", json_real(result->area));
    json_put(document, "period_ns", json_real(result->period_ns));
    json_put(document, "megahertz", json_real(1000 / result->period_ns));
    ARRAY_EACH (part, result->parts)
        json_array_append_new(
            parts, json_pack("{s:s, s:s, s:f}", "kind", part->kind, "name", part->name, "area", part->area));
    ARRAY_EACH (step, result->path)
        json_array_append_new(path, json_string(*step));
    json_put(document, "parts", parts);
    json_put(document, "critical_path", path);
    if (is_fpga) {
        json_put_count(document, "logic_cells", result->logic_cells);
        json_put_count(document, "ram_blocks", result->ram_blocks);
    }
    Text text = {.arena = arena};
    document_finish(document, JSON_INDENT(2) | JSON_REAL_PRECISION(9), &text);
    fputs(text.bytes, stdout);
}

static bool read_fpga(Invocation *invocation, Ice40 *fpga)
{
    Diagnostics *diagnostics = invocation->diagnostics;
    *fpga = (Ice40){option_value(invocation, "ice40", NULL), NULL, option_value(invocation, "pins", NULL),
                    USUAL_CLOCK_MEGAHERTZ};
    if (!fpga->device)
        return !(fpga->pins_path || option_is_given(invocation, "package") ||
                 option_is_given(invocation, "clock")) ||
               diagnostics_error(diagnostics, NOWHERE, "--pins, --package and --clock are for --ice40");
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (strcmp(devices[i].device, fpga->device) == 0)
            fpga->package = option_value(invocation, "package", devices[i].package);
    if (!fpga->package)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "--ice40 takes hx8k, lp8k, up5k, hx4k, hx1k or lp1k, not '%s'",
                                 fpga->device);
    if (!invocation->operands.count || !option_is_given(invocation, "output") ||
        option_is_given(invocation, "liberty"))
        return diagnostics_error(diagnostics, NOWHERE,
                                 "--ice40 needs a program and a folder (-o), and takes no --liberty");
    if (!option_real(invocation, "clock", &fpga->clock_megahertz))
        return false;
    return (fpga->clock_megahertz >= 1 && fpga->clock_megahertz <= 1000) ||
           diagnostics_error(diagnostics, NOWHERE, "--clock takes 1 to 1000 MHz");
}

static int run(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Diagnostics *diagnostics = invocation->diagnostics;
    Ice40 fpga;
    Hardware hardware;
    int status = read_fpga(invocation, &fpga) ? option_hardware(invocation, &hardware) : STATUS_USAGE;
    if (status != STATUS_SUCCESS)
        return status;
    if (fpga.device && !design_add_chip(&hardware.design, hardware.core, hardware.program,
                                        fpga.clock_megahertz, diagnostics))
        return STATUS_FAILURE;
    if (fpga.device && !fpga.pins_path)
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE,
                        "without --pins, clk and tx are on any pins, so the bitstream suits no board");
    /* The tools' own files would replace any of the user's that have their names. */
    const char *folder = option_value(invocation, "output", NULL);
    SynthesisJob job = {hardware.core, &hardware.design, folder_make_temporary(arena, NULL, diagnostics),
                        !option_is_given(invocation, "quick"), diagnostics};
    if (!job.folder)
        return STATUS_FAILURE;
    Synthesis result;
    const char *product = fpga.device ? "tta_chip.bin" : "cells.v";
    Text bytes = {.arena = arena};
    bool is_done =
        (!folder || design_save(&hardware.design, folder, diagnostics)) &&
        design_save(&hardware.design, job.folder, diagnostics) &&
        (fpga.device ? synthesise_ice40(&job, &fpga, &result)
                     : synthesise_cells(&job, option_value(invocation, "liberty", NULL), &result)) &&
        (!folder || (file_read(path_join(arena, job.folder, product), &bytes, diagnostics) &&
                     command_write_file(invocation, path_join(arena, folder, product), &bytes)));
    folder_remove(job.folder);
    if (is_done && option_is_given(invocation, "json"))
        print_json(arena, &result, fpga.device);
    else if (is_done)
        print_text(&result, fpga.device);
    return is_done ? STATUS_SUCCESS : STATUS_FAILURE;
}

const Command synth_command = {
    .summary = "synthesise a machine: area, clock rate, bitstream",
    .usage = "-a MACHINE.adf [OPTION...] [PROGRAM]",
    .description =
        "Synthesises the core with Yosys, times it with OpenSTA, and prints the area of each part, the "
        "clock\n"
        "rate and the critical path. With --ice40, makes the bitstream FOLDER/tta_chip.bin instead, which\n"
        "runs the program from block RAM and prints through a UART.\n",
    .example = "  tta synth -a machine.adf\n  tta synth -a machine.adf --ice40 hx8k --pins board.pcf -o chip "
               "hello.tpef\n",
    .adf = ADF_REQUIRED,
    .options =
        (const CommandOption[]){
            {"output", 'o', "FOLDER", "keep the Verilog there, and the netlist or bitstream"},
            {"json", 0, NULL, "print JSON"},
            {"quick", 0, NULL, "leave out the areas of the parts, which take as long again"},
            {"liberty", 0, "FILE", "the cells to use (those of the package qflow-tech-osu018)"},
            {"ice40", 0, "DEVICE", "hx8k, lp8k, up5k, hx4k, hx1k or lp1k"},
            {"package", 0, "NAME", "of that device, as nextpnr-ice40 names it"},
            {"pins", 0, "FILE", "a PCF file that places clk and tx"},
            {"clock", 0, "MHZ", "the board's clock (12)"},
            CORE_OPTIONS,
            {0}},
    .most_operands = 1,
    .run = run,
};
