#include "explore/study.h"

#include "support/bits.h"

#include <string.h>

/* A design may be so many times slower than the base before its run is stopped. */
enum { SLOWDOWN_LIMIT = 200 };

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
    return result->status == JOB_LOST || !round->study->store ||
           store_add(round->study->store, &round->jobs.items[index], position % round->study->codes.count,
                     result, round->diagnostics);
}

static bool agrees(const JobResult *result, const JobResult *base)
{
    return result->exit_status == base->exit_status && result->output.length == base->output.length &&
           memcmp(text_string(&result->output), text_string(&base->output), base->output.length) == 0;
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
        if (!has_exited || (study->base.results && !agrees(result, &study->base.results[i]))) {
            total.is_ok = false;
            total.is_unexpected = result->status != JOB_REFUSED && result->status != JOB_OVER_LIMIT;
            total.status = has_exited ? "wrong-output" : job_status_name(result->status);
            total.message =
                arena_format(arena, "%s: %s", study->codes.items[i].name,
                             has_exited ? "the output or the exit status differs from the base machine's"
                                        : result->message);
        }
        total.cycles += result->cycles;
        total.instructions = MAX(total.instructions, result->instructions);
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
                   study->base.results ? (study->base.results[program].cycles + 1000) * SLOWDOWN_LIMIT
                                       : JOB_DEFAULT_CYCLE_LIMIT};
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
    if (!measurement.is_ok)
        return diagnostics_error(diagnostics, (Place){base->machine->path, 0},
                                 "a program does not run on this machine: %s", measurement.message);
    for (uint32_t i = 0; i < study->codes.count; i++)
        if (measurement.results[i].output.length == 0 && study->codes.items[i].kind == CODE_BITCODE)
            diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                            "%s prints nothing, so only its exit status is checked on other machines",
                            study->codes.items[i].name);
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
