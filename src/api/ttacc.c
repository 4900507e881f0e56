/* Each handle owns the arena that it lies in. */
#include "api/handles.h"

#include "program/tpef.h"
#include "suite/job.h"
#include "support/file.h"

#include <string.h>

struct ttacc_machine {
    Arena *arena;
    Adf adf;
};

typedef struct {
    ttacc_run run;
    Arena *arena;
} RunHandle;

const char *ttacc_version(void)
{
    return TTA_VERSION;
}

void *api_give_up(const Diagnostics *diagnostics, char **error)
{
    Text message = {.arena = diagnostics->arena};
    ARRAY_EACH (item, diagnostics->list)
        if (item->severity == SEVERITY_ERROR)
            text_format(&message, "%s%s", message.length ? "\n" : "",
                        diagnostic_format(message.arena, item, "ttacc"));
    if (error)
        *error = strdup(text_string(&message));
    arena_destroy(diagnostics->arena);
    return NULL;
}

bool api_finish(bool succeeded, const Diagnostics *diagnostics, char **error)
{
    api_give_up(diagnostics, succeeded ? NULL : error);
    return succeeded;
}

ttacc_machine *ttacc_machine_load(const char *adf_path, char **error)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    ttacc_machine *machine = ARENA_NEW(arena, ttacc_machine, 1);
    machine->arena = arena;
    return adf_load(arena, arena_string(arena, adf_path), &machine->adf, &diagnostics)
               ? machine
               : api_give_up(&diagnostics, error);
}

ttacc_machine *ttacc_machine_edit(const ttacc_machine *machine, const char *edits, char **error)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    ttacc_machine *copy = ARENA_NEW(arena, ttacc_machine, 1);
    copy->arena = arena;
    return adf_edit(arena, &machine->adf, edits, arena_string(arena, machine->adf.machine->path), &copy->adf,
                    &diagnostics)
               ? copy
               : api_give_up(&diagnostics, error);
}

bool ttacc_machine_save(const ttacc_machine *machine, const char *adf_path, char **error)
{
    Diagnostics diagnostics = {.arena = arena_create()};
    return api_finish(file_write(adf_path, machine->adf.text.bytes, machine->adf.text.length, &diagnostics),
                      &diagnostics, error);
}

void ttacc_machine_free(ttacc_machine *machine)
{
    arena_destroy(machine ? machine->arena : NULL);
}

static StringArray copy_list(Arena *arena, const char *const *list)
{
    StringArray copy = {0};
    for (; list && *list; list++)
        ARRAY_PUSH(arena, copy, arena_string(arena, *list));
    return copy;
}

ttacc_program *ttacc_compile(const ttacc_machine *machine, const char *const *files, const char *const *flags,
                             char **error)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    ttacc_program *program = ARENA_NEW(arena, ttacc_program, 1);
    program->arena = arena;
    Workload workload = {.files = copy_list(arena, files), .flags = copy_list(arena, flags)};
    if (workload.files.count == 0) {
        diagnostics_error(&diagnostics, NOWHERE, "the list of files is empty");
        return api_give_up(&diagnostics, error);
    }
    workload.name = workload.files.items[0];
    ProgramCode code;
    bool is_built =
        workload_prepare(arena, &workload, machine->adf.machine, &code, &diagnostics) &&
        job_build(arena, &(Job){.adf = &machine->adf, .code = &code}, &program->program, &diagnostics);
    return is_built ? program : api_give_up(&diagnostics, error);
}

size_t ttacc_program_instructions(const ttacc_program *program)
{
    return program->program.instructions.count;
}

bool ttacc_program_save(const ttacc_program *program, const char *tpef_path, char **error)
{
    Diagnostics diagnostics = {.arena = arena_create()};
    return api_finish(tpef_save(&program->program, tpef_path, &diagnostics), &diagnostics, error);
}

void ttacc_program_free(ttacc_program *program)
{
    arena_destroy(program ? program->arena : NULL);
}

ttacc_run api_describe_run(Outcome outcome, const Text *output)
{
    static const ttacc_outcome outcomes[] = {[OUTCOME_PAUSED] = TTACC_CYCLE_LIMIT,
                                             [OUTCOME_EXITED] = TTACC_EXITED,
                                             [OUTCOME_TRAPPED] = TTACC_TRAPPED,
                                             [OUTCOME_FAULTED] = TTACC_FAULTED};
    return (ttacc_run){outcomes[outcome.kind], outcome.exit_status, outcome.cycles,
                       text_string(output),    output->length,      outcome.message ? outcome.message : "",
                       outcome.stall_cycles};
}

ttacc_run *ttacc_simulate(const ttacc_program *program, uint64_t cycle_limit, char **error)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Text output = {.arena = arena};
    Simulator *simulator = simulator_create(
        &program->program, &(SimulatorOptions){.engine = ENGINE_AUTO, .output = &output}, &diagnostics);
    if (!simulator)
        return api_give_up(&diagnostics, error);
    Outcome outcome = simulator_run(simulator, cycle_limit ? cycle_limit : UINT64_MAX);
    RunHandle *handle = ARENA_NEW(arena, RunHandle, 1);
    *handle = (RunHandle){api_describe_run(outcome, &output), arena};
    handle->run.message = arena_string(arena, handle->run.message);
    simulator_destroy(simulator);
    return &handle->run;
}

void ttacc_run_free(ttacc_run *run)
{
    arena_destroy(run ? ((RunHandle *)run)->arena : NULL);
}
