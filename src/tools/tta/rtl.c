/* tta rtl: the Verilog of a machine, and a test bench that runs a program on it. */
#include "tools/tta/core_options.h"

static int run(Invocation *invocation)
{
    Diagnostics *diagnostics = invocation->diagnostics;
    const char *folder = option_value(invocation, "output", "");
    if (!*folder) {
        diagnostics_error(diagnostics, NOWHERE, "name the folder to write with -o");
        return STATUS_USAGE;
    }
    Hardware hardware;
    int status = option_hardware(invocation, &hardware);
    return status != STATUS_SUCCESS || design_save(&hardware.design, folder, diagnostics) ? status
                                                                                          : STATUS_FAILURE;
}

const Command rtl_command = {
    .summary = "write a machine's Verilog, and a test bench",
    .usage = "-a MACHINE.adf -o FOLDER [OPTION...] [PROGRAM]",
    .description =
        "Writes the machine as Verilog-2005 into FOLDER/core, with the top module tta_core.\n"
        "With a program (TPEF or .tceasm), also writes its images and the test bench tta_bench.\n"
        "Run in FOLDER, that writes what the program prints to output.bin, and its cycles to cycles.txt.\n",
    .example = "  tta rtl -a machine.adf -o chip hello.tpef\n"
               "  cd chip && iverilog -o run core/*.v bench/*.v && vvp run && cat output.bin\n",
    .adf = ADF_REQUIRED,
    .options = (const CommandOption[]){{"output", 'o', "FOLDER", "where to write"}, CORE_OPTIONS, {0}},
    .most_operands = 1,
    .run = run,
};
