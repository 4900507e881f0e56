#include "tools/tta/shared_options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { JOB_COUNT_LIMIT = 4096 };

StringArray option_values(const Invocation *invocation, const char *name)
{
    StringArray values = {0};
    ARRAY_EACH (given, invocation->options)
        if (strcmp(given->option->name, name) == 0)
            ARRAY_PUSH(invocation->arena, values, given->value);
    return values;
}

bool option_real(Invocation *invocation, const char *name, double *number)
{
    const char *text = option_value(invocation, name, NULL);
    if (!text)
        return true;
    char *end;
    *number = strtod(text, &end);
    return (end != text && !*end && isfinite(*number) && *number >= 0) ||
           diagnostics_error(invocation->diagnostics, NOWHERE, "--%s takes a number such as 2.5, not '%s'",
                             name, text);
}

bool option_runner(Invocation *invocation, Runner *runner)
{
    uint64_t jobs = 0;
    if (!option_number(invocation, "jobs", 1, JOB_COUNT_LIMIT, &jobs))
        return false;
    *runner = (Runner){.process_count = (uint32_t)jobs,
                       .arguments = option_values(invocation, "via-option"),
                       .tta = option_value(invocation, "via-tta", NULL)};
    const char *via = option_value(invocation, "via", NULL);
    if (!via)
        return (!runner->arguments.count && !runner->tta) ||
               diagnostics_error(invocation->diagnostics, NOWHERE, "--via-option and --via-tta need --via");
    runner->kind = strcmp(via, "parallel") == 0 ? RUNNER_PARALLEL : RUNNER_SLURM;
    return runner->kind == RUNNER_PARALLEL || strcmp(via, "slurm") == 0 ||
           diagnostics_error(invocation->diagnostics, NOWHERE, "--via takes parallel or slurm, not '%s'",
                             via);
}

static bool prepare_programs(Invocation *invocation, StringArray paths, bool has_line_numbers,
                             ProgramCodeArray *codes)
{
    Arena *arena = invocation->arena;
    StringArray flags = {0};
    ARRAY_EACH (given, invocation->options)
        if (given->option->letter && strchr("ODI", given->option->letter))
            ARRAY_PUSH(arena, flags, arena_format(arena, "-%c%s", given->option->letter, given->value));
    if (!workload_check_flags(flags, NOWHERE, invocation->diagnostics))
        return false;
    ARRAY_EACH (path, paths) {
        Workload workload = workload_of_file(arena, *path, flags);
        ProgramCode code;
        if (!workload_prepare(arena, &workload, invocation->machine, has_line_numbers, &code,
                              invocation->diagnostics))
            return false;
        ARRAY_PUSH(arena, *codes, code);
    }
    return true;
}

bool option_study(Invocation *invocation, StringArray paths, bool has_line_numbers, Study *study, Adf *base)
{
    CostModel *model = ARENA_NEW(invocation->arena, CostModel, 1);
    *study = (Study){.model = model};
    return option_runner(invocation, &study->runner) &&
           cost_model_load(invocation->arena, option_value(invocation, "cost-model", NULL), model,
                           invocation->diagnostics) &&
           adf_of_machine(invocation->arena, invocation->machine, base, invocation->diagnostics) &&
           prepare_programs(invocation, paths, has_line_numbers, &study->codes);
}
