#include "suite/job.h"

#include "program/assembly.h"
#include "program/checker.h"
#include "program/tpef.h"
#include "suite/verify.h"
#include "support/bits.h"

#include <stdlib.h>

const char *job_status_name(JobStatus status)
{
    static const char *const names[] = {
        [JOB_EXITED] = "exited",         [JOB_REFUSED] = "refused",        [JOB_FAULTED] = "faulted",
        [JOB_OVER_LIMIT] = "over-limit", [JOB_CRASHED] = "crashed",        [JOB_NO_INPUT] = "no-input",
        [JOB_UNVERIFIED] = "unverified", [JOB_DIFFERENT] = "wrong-output", [JOB_LOST] = "lost"};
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

static bool describe_build(Arena *arena, const Job *job, Subject *subject, Diagnostics *diagnostics)
{
    const ProgramCode *code = job->code;
    Request request = code->request;
    if (!request_take_machine(arena, job->adf->machine, &request, diagnostics))
        return false;
    Abi abi = request.sources.abi;
    *subject = (Subject){.machine = job->adf->machine,
                         .bitcode = {abi, text_string(&code->bytes), code->bytes.length},
                         .reference = {abi, text_string(&code->reference), code->reference.length},
                         .options = request.compile,
                         .input = &code->input};
    subject->options.scheduler.thread_count = MAX(request.compile.scheduler.thread_count, 1);
    return true;
}

typedef enum { NOTES_NONE, NOTES_EMULATION, NOTES_ALL } Notes;

static bool build_with(Arena *arena, const Job *job, Notes notes, Program *program, Diagnostics *diagnostics)
{
    const Machine *machine = job->adf->machine;
    const ProgramCode *code = job->code;
    const char *bytes = text_string(&code->bytes);
    if (code->kind == CODE_BITCODE) {
        Subject build;
        if (!compile_check_machine(machine, diagnostics) || !describe_build(arena, job, &build, diagnostics))
            return false;
        build.options.scheduler.wants_remarks = notes == NOTES_ALL;
        build.options.scheduler.marks_emulation = notes != NOTES_NONE;
        return compile_program(arena, machine, &build.bitcode, &build.options, program, diagnostics);
    }
    const Program *loaded =
        code->kind == CODE_ASSEMBLY
            ? assembly_parse(arena, machine, code->name, bytes, code->bytes.length, diagnostics)
            : tpef_parse(arena, machine, code->name, bytes, code->bytes.length, diagnostics);
    if (loaded)
        *program = *loaded;
    return loaded && program_check(program, diagnostics);
}

bool job_build(Arena *arena, const Job *job, Program *program, Diagnostics *diagnostics)
{
    return build_with(arena, job, NOTES_NONE, program, diagnostics);
}

static void verify(Arena *arena, const Job *job, JobResult *result)
{
    Subject subject;
    if (!describe_build(arena, job, &subject, &(Diagnostics){.arena = arena}))
        abort(); /* the job was built from the same description */
    JobResult reference =
        verify_run_reference(arena, &subject, MAX(job->cycle_limit, verify_cycle_limit(result)));
    if (reference.status == JOB_UNVERIFIED) {
        result->status = JOB_UNVERIFIED;
        result->message = reference.message;
        return;
    }
    const char *difference = verify_explain(arena, &subject, &reference, result);
    if (!difference)
        return;
    result->status = JOB_DIFFERENT;
    result->message = difference;
    result->exit_status = reference.exit_status;
    result->output = reference.output;
    result->files = reference.files;
}

JobResult job_run(Arena *arena, const Job *job, JobDetails *details)
{
    JobDetails own = {0}, *made = details ? details : &own;
    made->remarks = (Diagnostics){.arena = arena};
    made->uses_rtl = job->uses_rtl;
    if (!build_with(arena, job, details ? NOTES_ALL : NOTES_EMULATION, &made->program, &made->remarks))
        return job_failure(arena, job, JOB_REFUSED, job_describe_errors(arena, &made->remarks));
    JobResult result = job_execute(arena, &made->program, &job->code->input, job->cycle_limit, made);
    if (result.status == JOB_REFUSED || result.status == JOB_LOST)
        return job_failure(arena, job, result.status, result.message);
    uint32_t end = made->program.instructions.count;
    result.executed = usage_count(arena, &made->program, 0, end, made->statistics.instruction_counts);
    result.written = usage_count(arena, &made->program, 0, end, NULL);
    result.emulations = emulation_count(arena, &made->program, 0, end, made->statistics.instruction_counts);
    if (job->verifies && job->code->reference.length && job_has_ended(&result))
        verify(arena, job, &result);
    return result;
}
