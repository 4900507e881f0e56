/* tta check: is the machine valid and can it run C; is a program legal on it. */
#include "machine/osal.h"
#include "program/checker.h"
#include "program/load.h"
#include "rtl/proge.h"
#include "scheduler/scheduler.h"
#include "tools/tta/command.h"

static void warn_of_undefined_operations(const Machine *machine, Diagnostics *diagnostics)
{
    for (OperationId id = BASE_OPERATION_COUNT; id < machine->operations.count; id++) {
        const Operation *operation = &machine->operations.items[id];
        if (!(operation->flags & OPERATION_IS_UNDEFINED))
            continue;
        if (machine_find_operation(machine, operation->name) == id)
            diagnostics_add(diagnostics, SEVERITY_WARNING, (Place){machine->path, 0},
                            "no module defines '%s', so no program can use it; put its .opp file in the "
                            "current folder or in $TCE_OSAL_PATH",
                            operation->name);
        else
            diagnostics_add(
                diagnostics, SEVERITY_WARNING, operation->place,
                "'%s' has fewer operands than the %u that are bound here, so no program can use it in "
                "this unit; remove the spare <bind>",
                operation->name, operation->input_count + operation->output_count);
    }
}

static bool check_machine(Invocation *invocation)
{
    const Machine *machine = invocation->machine;
    warn_of_undefined_operations(machine, invocation->diagnostics);
    bool runs_c = scheduler_check_machine(machine, invocation->diagnostics);
    printf("%s: valid, %s run C\n", machine->path, runs_c ? "and can" : "but cannot");
    Text modules = {.arena = invocation->arena};
    osal_list_modules(machine, &modules);
    fputs(text_string(&modules), stdout);
    return runs_c;
}

static bool check_program(Invocation *invocation, const char *path)
{
    Diagnostics found = {.arena = invocation->arena};
    const Program *program = program_load(invocation->arena, invocation->machine, path, &found);
    bool is_legal = program && program_check(program, &found) && program_check_size(program, &found);
    ARRAY_EACH (diagnostic, found.list)
        if (!diagnostic->place.file)
            diagnostic->place = (Place){path, 0};
    diagnostics_merge(invocation->diagnostics, &found);
    if (is_legal)
        printf("%s: legal on %s\n", path, invocation->machine->path);
    return is_legal;
}

static bool check_for_proge(Invocation *invocation)
{
    bool is_taken = proge_check_machine(invocation->machine, invocation->diagnostics);
    printf("%s: ProGe would %s it\n", invocation->machine->path, is_taken ? "take" : "refuse");
    return is_taken;
}

static int run(Invocation *invocation)
{
    bool passes = option_is_given(invocation, "proge")
                      ? check_for_proge(invocation)
                      : invocation->operands.count || check_machine(invocation);
    ARRAY_EACH (path, invocation->operands)
        passes &= check_program(invocation, *path);
    return passes ? STATUS_SUCCESS : STATUS_FAILURE;
}

const Command check_command = {
    .summary = "check a machine, or a program on it",
    .usage = "-a MACHINE.adf [--proge] [PROGRAM...]",
    .description = "Says whether the machine is valid and can run C, and if not, what it lacks.\n"
                   "With programs (TPEF or .tceasm), says instead whether each obeys the machine's rules.\n",
    .example = "  tta check -a machine.adf\n  tta check -a machine.adf hello.tpef\n",
    .adf = ADF_REQUIRED,
    .options =
        (const CommandOption[]){
            {"proge", 0, NULL, "say instead whether OpenASIP's ProGe would take the machine"}, {0}},
    .most_operands = UINT32_MAX,
    .run = run,
};
