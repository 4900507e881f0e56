/* tta check: is the machine valid and can it run C; is a program legal on it. */
#include "program/checker.h"
#include "program/load.h"
#include "scheduler/scheduler.h"
#include "tools/tta/command.h"

static void warn_of_undefined_operations(const Machine *machine, Diagnostics *diagnostics)
{
    ARRAY_EACH (operation, machine->operations)
        if (operation->flags & OPERATION_IS_UNDEFINED)
            diagnostics_add(diagnostics, SEVERITY_WARNING, (Place){machine->path, 0},
                            "no module defines '%s', so no program can use it; put its .opp file in the "
                            "current folder or in $TCE_OSAL_PATH",
                            operation->name);
}

static bool check_machine(Invocation *invocation)
{
    const Machine *machine = invocation->machine;
    warn_of_undefined_operations(machine, invocation->diagnostics);
    bool runs_c = scheduler_check_machine(machine, invocation->diagnostics);
    printf("%s: valid, %s run C\n", machine->path, runs_c ? "and can" : "but cannot");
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

static int run(Invocation *invocation)
{
    bool passes = invocation->operands.count || check_machine(invocation);
    ARRAY_EACH (path, invocation->operands)
        passes &= check_program(invocation, *path);
    return passes ? STATUS_SUCCESS : STATUS_FAILURE;
}

const Command check_command = {
    .summary = "check a machine, or a program on it",
    .usage = "-a MACHINE.adf [PROGRAM...]",
    .description = "Says whether the machine is valid and can run C, and if not, what it lacks.\n"
                   "With programs (TPEF or .tceasm), says instead whether each obeys the machine's rules.\n",
    .example = "  tta check -a machine.adf\n  tta check -a machine.adf hello.tpef\n",
    .adf = ADF_REQUIRED,
    .most_operands = UINT32_MAX,
    .run = run,
};
