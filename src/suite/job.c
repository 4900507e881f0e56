#include "suite/job.h"

#include "program/assembly.h"
#include "program/checker.h"
#include "program/tpef.h"
#include "support/bits.h"

#include <inttypes.h>

/* The output is measured after each slice. */
enum { SLICE_CYCLES = 1 << 24 };

const char *job_status_name(JobStatus status)
{
    static const char *const names[] = {[JOB_EXITED] = "exited",   [JOB_REFUSED] = "refused",
                                        [JOB_FAULTED] = "faulted", [JOB_OVER_LIMIT] = "over-limit",
                                        [JOB_CRASHED] = "crashed", [JOB_LOST] = "lost"};
    return names[status];
}

JobResult job_failure(Arena *arena, const Job *job, JobStatus status, const char *message)
{
    return (JobResult){.status = status,
                       .message = arena_string(arena, message),
                       .output = {.arena = arena},
                       .executed = usage_create(arena, job->adf->machine),
                       .written = usage_create(arena, job->adf->machine)};
}

const char *job_describe_errors(Arena *arena, const Diagnostics *diagnostics)
{
    Text text = {.arena = arena};
    ARRAY_EACH (item, diagnostics->list) {
        if (item->severity != SEVERITY_ERROR)
            continue;
        text_append(&text, text.length ? "\n" : "");
        if (item->place.file && item->place.line)
            text_format(&text, "%s:%u: ", item->place.file, item->place.line);
        text_append(&text, item->message);
    }
    return text_string(&text);
}

bool job_build(Arena *arena, const Job *job, bool wants_remarks, Program *program, Diagnostics *diagnostics)
{
    const Machine *machine = job->adf->machine;
    const ProgramCode *code = job->code;
    const char *bytes = text_string(&code->bytes);
    if (code->kind == CODE_BITCODE) {
        Bitcode bitcode = {compile_abi(machine), bytes, code->bytes.length};
        CompileOptions options = {.level = code->level,
                                  .scheduler = {.thread_count = 1, .wants_remarks = wants_remarks}};
        return compile_check_machine(machine, diagnostics) &&
               compile_program(arena, machine, &bitcode, &options, program, diagnostics);
    }
    const Program *loaded =
        code->kind == CODE_ASSEMBLY
            ? assembly_parse(arena, machine, code->name, bytes, code->bytes.length, diagnostics)
            : tpef_parse(arena, machine, code->name, bytes, code->bytes.length, diagnostics);
    if (loaded)
        *program = *loaded;
    return loaded && program_check(program, diagnostics);
}

static void simulate(Arena *arena, Simulator *simulator, uint64_t cycle_limit, JobResult *result)
{
    Outcome outcome = {0};
    do
        outcome = simulator_run(simulator, outcome.cycles + MIN(SLICE_CYCLES, cycle_limit - outcome.cycles));
    while (outcome.kind == OUTCOME_PAUSED && outcome.cycles < cycle_limit &&
           result->output.length <= JOB_OUTPUT_LIMIT_BYTES);
    result->cycles = outcome.cycles;
    result->exit_status = outcome.exit_status;
    if (result->output.length > JOB_OUTPUT_LIMIT_BYTES) {
        result->status = JOB_OVER_LIMIT;
        result->message =
            arena_format(arena, "the program printed more than %d MiB", JOB_OUTPUT_LIMIT_BYTES >> 20);
        result->output = (Text){.arena = arena};
    } else if (outcome.kind == OUTCOME_PAUSED) {
        result->status = JOB_OVER_LIMIT;
        result->message =
            arena_format(arena, "the program had not ended after %" PRIu64 " cycles", cycle_limit);
    } else if (outcome.kind != OUTCOME_EXITED) {
        result->status = JOB_FAULTED;
        result->message = arena_string(arena, outcome.message);
    }
}

JobResult job_run(Arena *arena, const Job *job, JobDetails *details)
{
    JobDetails own = {0}, *made = details ? details : &own;
    made->remarks = (Diagnostics){.arena = arena};
    JobResult result = {.message = "", .output = {.arena = arena}};
    SimulatorOptions options = {.engine = made->on_transfer ? ENGINE_INTERPRET : ENGINE_AUTO,
                                .output = &result.output,
                                .on_transfer = made->on_transfer,
                                .reports_every_transfer = true,
                                .transfer_context = made->transfer_context};
    Simulator *simulator = job_build(arena, job, details != NULL, &made->program, &made->remarks)
                               ? simulator_create(&made->program, &options, &made->remarks)
                               : NULL;
    if (!simulator)
        return job_failure(arena, job, JOB_REFUSED, job_describe_errors(arena, &made->remarks));
    simulate(arena, simulator, job->cycle_limit, &result);
    made->statistics = simulator_statistics(arena, simulator);
    simulator_destroy(simulator);
    uint32_t end = made->program.instructions.count;
    result.instructions = end;
    result.executed = usage_count(arena, &made->program, 0, end, made->statistics.instruction_counts);
    result.written = usage_count(arena, &made->program, 0, end, NULL);
    return result;
}
