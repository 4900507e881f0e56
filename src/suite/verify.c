/* The optimisation at fault is found by halving: a group is switched off, and split further only if that
 * mends the program. Several can be named, since one optimisation often only shows another its chance. */
#include "suite/verify.h"

#include "suite/expected.h"
#include "support/bits.h"

#include <string.h>

enum { SLOWDOWN_LIMIT = 200, LEAST_CYCLES = 1000 };

uint64_t verify_cycle_limit(const JobResult *known)
{
    return (known->cycles + LEAST_CYCLES) * SLOWDOWN_LIMIT;
}

/* Such a build is only simulated, so it need not fit in the instruction memory. */
static JobResult build_and_run(Arena *arena, const Subject *subject, const Bitcode *bitcode,
                               CompileOptions options, uint64_t cycle_limit)
{
    SchedulerOptions *scheduler = &options.scheduler;
    scheduler->ignores_memory_size = true;
    scheduler->wants_remarks = false;
    scheduler->dump = scheduler->graphviz = scheduler->map = NULL;
    Diagnostics found = {.arena = arena};
    Program program;
    if (!compile_program(arena, subject->machine, bitcode, &options, &program, &found))
        return (JobResult){.status = JOB_REFUSED, .message = job_describe_errors(arena, &found)};
    /* Only its results count, and they come sooner without stalls. */
    ProgramInput input = *subject->input;
    input.memory_model = NULL;
    return job_execute(arena, &program, &input, cycle_limit, NULL);
}

static StringArray list_optimisations(Arena *arena)
{
    StringArray names = {0};
    for (uint32_t i = 0; compile_optimisation_name(i); i++)
        ARRAY_PUSH(arena, names, compile_optimisation_name(i));
    for (uint32_t i = 0; scheduler_optimisation_name(i); i++)
        ARRAY_PUSH(arena, names, scheduler_optimisation_name(i));
    return names;
}

JobResult verify_run_reference(Arena *arena, const Subject *subject, uint64_t cycle_limit)
{
    CompileOptions options = subject->options;
    options.level = LEVEL_O0;
    options.scheduler.profile_path = NULL;
    JobResult result = build_and_run(arena, subject, &subject->reference, options, cycle_limit);
    /* Some programs need their constants folded, or their dead data dropped, to be built at all. */
    if (result.status == JOB_REFUSED) {
        options.level = LEVEL_O1;
        options.scheduler.disabled = list_optimisations(arena);
        result = build_and_run(arena, subject, &subject->bitcode, options, cycle_limit);
    }
    if (!job_has_ended(&result)) {
        result.status = JOB_UNVERIFIED;
        result.message =
            arena_format(arena, "the unoptimised build gave no answer to check against: %s", result.message);
    }
    return result;
}

const char *verify_compare(Arena *arena, const JobResult *reference, const JobResult *other)
{
    if (other->status != reference->status)
        return other->status == JOB_EXITED
                   ? arena_format(arena, "it exits, where this was expected: %s", reference->message)
                   : other->message;
    const char *difference = expected_compare_bytes(arena, reference->output, other->output);
    if (difference)
        return arena_format(arena, "the output differs %s", difference);
    if (other->exit_status != reference->exit_status)
        return arena_format(arena, "the exit status is %d, not %d", other->exit_status,
                            reference->exit_status);
    return expected_compare_files(arena, "", reference->files, other->files);
}

static bool agrees_without(const Subject *subject, const JobResult *reference, StringArray group)
{
    Arena *scratch = arena_create();
    CompileOptions options = subject->options;
    options.scheduler.disabled = (StringArray){0};
    ARRAY_EACH (name, subject->options.scheduler.disabled)
        ARRAY_PUSH(scratch, options.scheduler.disabled, *name);
    ARRAY_EACH (name, group)
        ARRAY_PUSH(scratch, options.scheduler.disabled, *name);
    JobResult result =
        build_and_run(scratch, subject, &subject->bitcode, options, verify_cycle_limit(reference));
    bool agrees = !verify_compare(scratch, reference, &result);
    arena_destroy(scratch);
    return agrees;
}

/* Appends the smallest groups whose absence mends the program. Returns whether there is one. */
static bool find_cures(const Subject *subject, const JobResult *reference, StringArray group, Text *cures)
{
    if (!agrees_without(subject, reference, group))
        return false;
    uint32_t half = group.count / 2, rest = group.count - half;
    bool is_in_first = half && find_cures(subject, reference, (StringArray){group.items, half, half}, cures);
    bool is_in_second =
        half && find_cures(subject, reference, (StringArray){group.items + half, rest, rest}, cures);
    if (is_in_first || is_in_second)
        return true;
    text_append(cures, cures->length ? ", or with --disable " : "--disable ");
    ARRAY_EACH (name, group)
        text_format(cures, "%s%s", name == group.items ? "" : ",", *name);
    return true;
}

const char *verify_explain(Arena *arena, const Subject *subject, const JobResult *reference,
                           const JobResult *optimised)
{
    const char *difference = verify_compare(arena, reference, optimised);
    if (!difference)
        return NULL;
    Text cures = {.arena = arena};
    const char *cause =
        find_cures(subject, reference, list_optimisations(arena), &cures)
            ? arena_format(
                  arena,
                  "they agree with %s: that optimisation is at fault, unless the program's behaviour "
                  "is undefined",
                  text_string(&cures))
            : "they differ with every optimisation of --disable off, so the cause is in LLVM's standard "
              "passes: most likely the program's behaviour is undefined, or it shows clocks or addresses";
    return arena_format(arena, "the optimised build does not do what the unoptimised one does: %s\n%s",
                        difference, cause);
}
