/* tta cost: the estimated area of each part of a machine, and its clock period. */
#include "explore/cost.h"
#include "tools/tta/core_options.h"
#include "tools/tta/shared_options.h"

static void print_part(const Cost *cost, const char *kind, const char *name, double area)
{
    printf("%-8s %-16s %9.0f %5.1f%%\n", kind, name, area,
           cost->core_area > 0 ? 100 * area / cost->core_area : 0);
}

static void print_memories_and_period(const Cost *cost, const Program *program)
{
    if (program)
        printf("Instruction memory: %.0f gates for %u instructions\n",
               cost_area(cost, program->instructions.count) - cost->core_area, program->instructions.count);
    printf("Data memory: %.0f gates\n", cost->data_memory_area);
    if (cost->period_ns > 0)
        printf("Clock period: %.2f ns in the core, and %.2f ns with its memories\n", cost->core_period_ns,
               cost->period_ns);
    else
        puts("There is no clock period, as the machine cannot be built; 'tta rtl' says why");
    if (cost->slowest_unit != NO_ID)
        printf("The unit %s adds most to it\n", cost->machine->units.items[cost->slowest_unit].name);
}

static int run(Invocation *invocation)
{
    const Machine *machine = invocation->machine;
    CostModel model;
    if (!cost_model_load(invocation->arena, option_value(invocation, "cost-model", NULL), &model,
                         invocation->diagnostics))
        return STATUS_FAILURE;
    if (option_is_given(invocation, "print-model")) {
        Text text = {.arena = invocation->arena};
        cost_model_format(&model, &text);
        return command_write_output(invocation, &text);
    }
    if (!machine) {
        diagnostics_error(invocation->diagnostics, NOWHERE, "name the machine with -a");
        return STATUS_USAGE;
    }
    CoreOptions options;
    const Program *program;
    int status = option_core(invocation, &options, &program);
    if (status != STATUS_SUCCESS)
        return status;
    options.omits_undefined = true;
    Cost cost = cost_estimate_core(invocation->arena, &model, machine, &options);
    puts("Estimated area, in two-input NAND gates");
    for (UnitId unit = 0; unit < machine->units.count; unit++)
        print_part(&cost, "unit", machine->units.items[unit].name, cost.unit_areas[unit]);
    for (FileId file = 0; file < machine->files.count; file++)
        print_part(&cost, "file", machine->files.items[file].name, cost.file_areas[file]);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        print_part(&cost, "bus", machine->buses.items[bus].name, cost.bus_areas[bus]);
    print_part(&cost, "decoder", "", cost.decoder_area);
    print_part(&cost, "core", "", cost.core_area);
    printf("Each instruction has %u bits, and adds %.1f gates of memory\n", cost.instruction_bits,
           cost_area(&cost, 1) - cost.core_area);
    print_memories_and_period(&cost, program);
    return STATUS_SUCCESS;
}

const Command cost_command = {
    .summary = "estimate a machine's area and clock period",
    .usage = "-a MACHINE.adf [OPTION...] [PROGRAM] | --print-model",
    .description =
        "Prints the estimate that 'tta report' and 'tta explore' use; 'tta synth' measures instead.\n"
        "With a program (TPEF or .tceasm), it also prices its instruction memory.\n",
    .example = "  tta cost -a machine.adf\n  tta cost --print-model > model.json\n",
    .adf = ADF_OPTIONAL,
    .options = (const CommandOption[]){COST_MODEL_OPTION,
                                       {"print-model", 0, NULL, "print the model's numbers as JSON"},
                                       CORE_OPTIONS,
                                       {0}},
    .most_operands = 1,
    .run = run,
};
