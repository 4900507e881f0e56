#include "tools/tta/shared_options.h"

#include "sim/memory_model.h"
#include "support/paths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An NFS client may take a minute to see what another wrote. */
enum { JOB_COUNT_LIMIT = 4096, DEFAULT_WAIT_SECONDS = 60 };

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
    uint64_t jobs = 0, wait_seconds = DEFAULT_WAIT_SECONDS;
    if (!option_number(invocation, "jobs", 1, JOB_COUNT_LIMIT, &jobs) ||
        !option_number(invocation, "via-wait", 0, UINT32_MAX, &wait_seconds))
        return false;
    *runner = (Runner){.process_count = (uint32_t)jobs,
                       .wait_seconds = (uint32_t)wait_seconds,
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

/* What the options give to each program. */
static bool read_program_options(Invocation *invocation, Workload *common)
{
    Arena *arena = invocation->arena;
    ARRAY_EACH (given, invocation->options) {
        const CommandOption *option = given->option;
        if (option->letter && strchr("ODI", option->letter))
            ARRAY_PUSH(arena, common->flags, arena_format(arena, "-%c%s", option->letter, given->value));
        else if (strcmp(option->name, "profile-use") == 0)
            ARRAY_PUSH(arena, common->flags, arena_format(arena, "--profile-use=%s", given->value));
        else if (strcmp(option->name, "flag") == 0)
            ARRAY_PUSH(arena, common->flags, given->value);
        else if (strcmp(option->name, "memory") == 0)
            common->input.memory_model = memory_model_join(arena, common->input.memory_model, given->value);
        else if (strcmp(option->name, "input") == 0)
            ARRAY_PUSH(arena, common->input.files, (InputFile){given->value, given->value});
    }
    common->files = option_values(invocation, "link");
    common->input.arguments = option_values(invocation, "argument");
    common->input.standard_input = option_value(invocation, "stdin", NULL);
    common->has_reference = !option_is_given(invocation, "no-verify");
    return workload_check_flags(common->flags, NOWHERE, invocation->diagnostics);
}

static StringArray joined(Arena *arena, StringArray first, StringArray second)
{
    StringArray all = {0};
    ARRAY_EACH (word, first)
        ARRAY_PUSH(arena, all, *word);
    ARRAY_EACH (word, second)
        ARRAY_PUSH(arena, all, *word);
    return all;
}

static bool add_program(Invocation *invocation, Workload workload, const Workload *common,
                        const SuiteProgram *expectation, Study *study)
{
    Arena *arena = invocation->arena;
    workload.files = joined(arena, workload.files, common->files);
    workload.flags = joined(arena, workload.flags, common->flags);
    workload.input.arguments = joined(arena, workload.input.arguments, common->input.arguments);
    ARRAY_EACH (file, common->input.files)
        ARRAY_PUSH(arena, workload.input.files, *file);
    if (common->input.standard_input)
        workload.input.standard_input = common->input.standard_input;
    workload.input.memory_model =
        memory_model_join(arena, workload.input.memory_model, common->input.memory_model);
    workload.has_line_numbers = common->has_line_numbers;
    workload.has_reference = common->has_reference && workload.has_reference;
    ProgramCode code;
    if (!workload_prepare(arena, &workload, invocation->machine, &code, invocation->diagnostics) ||
        !workload_add_input(arena, &workload, invocation->machine, &code, invocation->diagnostics))
        return false;
    invocation->inputs = joined(arena, invocation->inputs, code.files_read);
    ARRAY_PUSH(arena, study->codes, code);
    ARRAY_PUSH(arena, study->expectations, expectation);
    return true;
}

/* Expected files are the reference of a program that has them. */
static bool add_suite(Invocation *invocation, const char *folder, const Workload *common, Study *study)
{
    Arena *arena = invocation->arena;
    const char *machine_path = invocation->machine->path;
    Suite suite;
    if (!suite_load(arena, folder, (StringArray){&machine_path, 1, 1}, &suite, invocation->diagnostics))
        return false;
    ARRAY_PUSH(arena, invocation->inputs, path_join(arena, folder, "suite.json"));
    ARRAY_PUSH(arena, invocation->inputs, path_join(arena, folder, "baseline.tsv"));
    ARRAY_EACH (program, suite.programs) {
        bool is_expected = path_exists(suite_expected_path(program));
        Workload workload = program->workload;
        workload.has_reference = !is_expected && !program->skips_verifying;
        suite_list_files(arena, program, &invocation->inputs);
        if (!add_program(invocation, workload, common, is_expected ? program : NULL, study))
            return false;
    }
    return true;
}

static bool prepare_programs(Invocation *invocation, StringArray paths, bool has_line_numbers, Study *study)
{
    Workload common = {.has_line_numbers = has_line_numbers};
    bool is_prepared = read_program_options(invocation, &common);
    for (uint32_t i = 0; is_prepared && i < paths.count; i++) {
        Workload workload = workload_of_file(invocation->arena, paths.items[i], (StringArray){0});
        workload.has_reference = true;
        is_prepared = path_is_folder(paths.items[i])
                          ? add_suite(invocation, paths.items[i], &common, study)
                          : add_program(invocation, workload, &common, NULL, study);
    }
    return is_prepared;
}

bool option_study(Invocation *invocation, StringArray paths, bool has_line_numbers, Study *study)
{
    CostModel *model = ARENA_NEW(invocation->arena, CostModel, 1);
    *study = (Study){.model = model};
    return option_runner(invocation, &study->runner) &&
           cost_model_load(invocation->arena, option_value(invocation, "cost-model", NULL), model,
                           invocation->diagnostics) &&
           prepare_programs(invocation, paths, has_line_numbers, study);
}
