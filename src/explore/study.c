#include "explore/study.h"

#include "suite/verify.h"
#include "support/bits.h"

typedef struct {
    const Study *study;
    ARRAY(Job) jobs;
    IdArray positions;  /* by job: in `results` */
    JobResult *results; /* by machine, then by program */
    Diagnostics *diagnostics;
    const char *loss; /* the message of a job that was lost */
} Round;

static bool keep(void *context, uint32_t index, const JobResult *result)
{
    Round *round = context;
    uint32_t position = round->positions.items[index];
    round->results[position] = *result;
    if (result->status == JOB_LOST)
        round->loss = result->message;
    /* Other options may get round these, and need no other store. */
    bool may_change =
        result->status == JOB_LOST || result->status == JOB_DIFFERENT || result->status == JOB_UNVERIFIED;
    return may_change || !round->study->store ||
           store_add(round->study->store, &round->jobs.items[index], position % round->study->codes.count,
                     result, round->diagnostics);
}

static Measurement sum_up(Arena *arena, const Study *study, const Machine *machine, const JobResult *results)
{
    Measurement total = {.status = "ok",
                         .message = "",
                         .is_ok = true,
                         .cost = cost_estimate(arena, study->model, machine),
                         .executed = usage_create(arena, machine),
                         .written = usage_create(arena, machine),
                         .results = results};
    for (uint32_t i = 0; i < study->codes.count && total.is_ok; i++) {
        const JobResult *result = &results[i];
        bool has_exited = result->status == JOB_EXITED;
        const char *difference =
            has_exited && study->base.results ? verify_compare(arena, &study->base.results[i], result) : NULL;
        if (!has_exited || difference) {
            total.is_ok = false;
            total.is_unexpected = result->status != JOB_REFUSED && result->status != JOB_OVER_LIMIT;
            total.status = has_exited ? "wrong-output" : job_status_name(result->status);
            total.message = arena_format(arena, "%s: %s%s", study->codes.items[i].name,
                                         difference ? "against the base machine, " : "",
                                         difference ? difference : result->message);
        }
        total.cycles += result->cycles;
        total.instructions = MAX(total.instructions, result->instructions);
        ARRAY_EACH (emulation, result->emulations)
            emulation_add(arena, &total.emulations, *emulation);
        usage_add(&total.executed, &result->executed);
        usage_add(&total.written, &result->written);
    }
    total.area = cost_area(&total.cost, total.instructions);
    total.energy = cost_energy(&total.cost, &total.executed, total.instructions);
    return total;
}

bool study_measure(Arena *arena, const Study *study, const Adf *adfs, uint32_t count,
                   Measurement *measurements, Diagnostics *diagnostics)
{
    uint32_t program_count = study->codes.count;
    Round round = {.study = study,
                   .results = ARENA_NEW(arena, JobResult, count * program_count),
                   .diagnostics = diagnostics};
    for (uint32_t position = 0; position < count * program_count; position++) {
        uint32_t program = position % program_count;
        Job job = {&adfs[position / program_count], &study->codes.items[program],
                   study->base.results ? verify_cycle_limit(&study->base.results[program])
                                       : JOB_DEFAULT_CYCLE_LIMIT,
                   .verifies = !study->base.results};
        if (study->store && store_find(study->store, arena, &job, program, &round.results[position]))
            continue;
        ARRAY_PUSH(arena, round.jobs, job);
        ARRAY_PUSH(arena, round.positions, position);
    }
    if (!runner_run(arena, &study->runner, round.jobs.items, round.jobs.count, keep, &round, diagnostics))
        return false;
    if (round.loss)
        return diagnostics_error(diagnostics, NOWHERE, "a job was lost, so run this command again: %s",
                                 round.loss);
    for (uint32_t i = 0; i < count; i++)
        measurements[i] = sum_up(arena, study, adfs[i].machine, round.results + i * program_count);
    return true;
}

bool study_begin(Arena *arena, Study *study, const Adf *base, Diagnostics *diagnostics)
{
    Measurement measurement;
    if (!study_measure(arena, study, base, 1, &measurement, diagnostics))
        return false;
    study->base = measurement;
    for (uint32_t i = 0; i < study->codes.count; i++) {
        const JobResult *result = &measurement.results[i];
        const ProgramCode *code = &study->codes.items[i];
        if (result->status == JOB_DIFFERENT || result->status == JOB_UNVERIFIED)
            return diagnostics_error(diagnostics, (Place){base->machine->path, 0},
                                     "%s: %s\n--no-verify takes the optimised build's output unchecked",
                                     code->name, result->message);
        if (result->status != JOB_EXITED)
            return diagnostics_error(diagnostics, (Place){base->machine->path, 0},
                                     "a program does not run on this machine: %s: %s", code->name,
                                     result->message);
        const SuiteProgram *expected = study->expectations.items[i];
        const char *difference = expected ? suite_check_output(arena, expected, result) : NULL;
        if (difference)
            return diagnostics_error(diagnostics, (Place){base->machine->path, 0}, "%s fails its suite: %s",
                                     code->name, difference);
        if (result->output.length == 0 && result->files.count == 0 && code->kind == CODE_BITCODE)
            diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                            "%s writes nothing, so only its exit status is checked on other machines",
                            code->name);
        if (result->exit_status != 0 && !expected)
            diagnostics_add(
                diagnostics, SEVERITY_WARNING, NOWHERE,
                "%s exits with status %d; if that is a failure, these figures are those of the failure",
                code->name, result->exit_status);
    }
    return true;
}

bool study_check_portable(const Study *study, Diagnostics *diagnostics)
{
    ARRAY_EACH (code, study->codes)
        if (code->kind != CODE_BITCODE)
            return diagnostics_error(diagnostics, NOWHERE,
                                     "%s is scheduled for one machine, and cannot be built for another; give "
                                     "its source or bitcode",
                                     code->name);
    return true;
}
