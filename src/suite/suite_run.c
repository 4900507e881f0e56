/* Runs a suite. Each program is linked once for each ABI, and each case is one job. */
#include "suite/suite.h"

#include "suite/baseline.h"
#include "suite/expected.h"
#include "suite/paths.h"
#include "support/file.h"
#include "support/parallel.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

/* One program, prepared for the ABI of one machine. */
typedef struct {
    const SuiteProgram *program;
    const Machine *machine;
    Diagnostics diagnostics;
    ProgramCode code;
} Preparation;

typedef struct {
    Arena *arena;
    const Suite *suite;
    const SuiteOptions *options;
    Diagnostics *diagnostics;
    Baseline baseline;
    SuiteCaseArray cases;
    Adf *adfs; /* by machine */
    ARRAY(Preparation) preparations;
    IdArray case_preparations; /* NO_ID if the machine cannot be read */
    IdArray job_cases;
    uint32_t reported_count;
} Run;

static bool is_selected(const Run *run, const SuiteCase *item)
{
    bool suits = item->program->machines.count == 0, is_wanted = run->options->only.count == 0;
    ARRAY_EACH (name, item->program->machines)
        suits |= strcmp(*name, item->machine->name) == 0;
    ARRAY_EACH (pattern, run->options->only)
        is_wanted |= strcmp(*pattern, item->name) == 0 || fnmatch(*pattern, item->name, 0) == 0;
    return suits && is_wanted;
}

static uint32_t preparation_for(Run *run, const SuiteProgram *program, const Machine *machine)
{
    for (uint32_t i = 0; i < run->preparations.count; i++) {
        const Preparation *other = &run->preparations.items[i];
        if (other->program == program && other->machine->little_endian == machine->little_endian &&
            other->machine->word_bits == machine->word_bits)
            return i;
    }
    Preparation fresh = {.program = program, .machine = machine, .diagnostics = {.arena = arena_create()}};
    arena_adopt(run->arena, fresh.diagnostics.arena);
    ARRAY_PUSH(run->arena, run->preparations, fresh);
    return run->preparations.count - 1;
}

static void list_cases(Run *run, const SuiteMachine *machine, Adf *adf)
{
    Diagnostics found = {.arena = run->arena};
    ARRAY_EACH (program, run->suite->programs) {
        SuiteCase item = {.machine = machine,
                          .program = program,
                          .name = arena_format(run->arena, "%s/%s", machine->name, program->workload.name)};
        if (!is_selected(run, &item))
            continue;
        if (!adf->machine && (found.error_count || !adf_load(run->arena, machine->path, adf, &found))) {
            item.verdict = VERDICT_BROKEN;
            item.message = job_describe_errors(run->arena, &found);
        }
        uint32_t preparation = item.message ? NO_ID : preparation_for(run, program, adf->machine);
        ARRAY_PUSH(run->arena, run->cases, item);
        ARRAY_PUSH(run->arena, run->case_preparations, preparation);
    }
}

static void prepare(void *context, uint32_t index)
{
    Preparation *item = &((Run *)context)->preparations.items[index];
    workload_prepare(item->diagnostics.arena, &item->program->workload, item->machine, false, &item->code,
                     &item->diagnostics);
}

/* A case has ended once it has a message. */
static void report_ended_cases(Run *run)
{
    for (; run->reported_count < run->cases.count && run->cases.items[run->reported_count].message;
         run->reported_count++)
        if (run->options->on_case)
            run->options->on_case(run->options->context, &run->cases.items[run->reported_count]);
}

/* Returns -1, 0 or 1, for better, within the tolerance, or worse. */
static int compare_figure(const Run *run, const char *what, uint64_t now, uint64_t before, Text *message)
{
    double percent = before ? 100 * ((double)now - (double)before) / (double)before : now ? 100 : 0;
    double tolerance = run->suite->tolerance_percent;
    if (percent <= tolerance && percent >= -tolerance)
        return 0;
    text_format(message, "%s%s went from %" PRIu64 " to %" PRIu64 " (%+.1f%%)", message->length ? "; " : "",
                what, before, now, percent);
    return percent > 0 ? 1 : -1;
}

static void judge_figures(Run *run, SuiteCase *item)
{
    BaselineRow now = {item->machine->name, item->program->workload.name, item->cycles, item->instructions};
    const BaselineRow *before = baseline_find(&run->baseline, now.machine, now.program);
    Text message = {.arena = run->arena};
    item->verdict = VERDICT_NEW;
    if (before) {
        int speed = compare_figure(run, "cycles", now.cycles, before->cycles, &message);
        int size = compare_figure(run, "instructions", now.instructions, before->instructions, &message);
        item->verdict = speed > 0 || size > 0 ? VERDICT_WORSE
                        : speed || size       ? VERDICT_BETTER
                                              : VERDICT_PASSED;
    }
    item->message = text_string(&message);
    if (run->options->updates) {
        baseline_set(&run->baseline, now);
        item->verdict = item->verdict == VERDICT_WORSE ? VERDICT_PASSED : item->verdict;
    }
}

/* --update writes a missing file, and never changes one: a wrong output must not be accepted by habit. */
static const char *judge_output(const Run *run, const SuiteProgram *program, const JobResult *result)
{
    const char *path = program->expected_path;
    if (result->exit_status != program->exit_status)
        return arena_format(run->arena, "the exit status is %d, not %d", result->exit_status,
                            program->exit_status);
    Diagnostics found = {.arena = run->arena};
    Text expected = {.arena = run->arena};
    if (!path_exists(path) && !run->options->updates)
        return arena_format(run->arena, "%s is missing; write it, or take this run's output with --update",
                            path);
    if ((!path_exists(path) &&
         !file_write(path, text_string(&result->output), result->output.length, &found)) ||
        !file_read(path, &expected, &found))
        return arena_format(run->arena, "%s: %s", path, job_describe_errors(run->arena, &found));
    return expected_compare(run->arena, path, expected, result->output);
}

static bool judge(void *context, uint32_t index, const JobResult *result)
{
    Run *run = context;
    SuiteCase *item = &run->cases.items[run->job_cases.items[index]];
    item->cycles = result->cycles;
    item->instructions = result->instructions;
    bool expects_fault = result->status == JOB_FAULTED && result->exit_status == item->program->exit_status;
    if (result->status != JOB_EXITED && !expects_fault) {
        item->verdict = VERDICT_BROKEN;
        item->message = result->message;
    } else if ((item->message = judge_output(run, item->program, result))) {
        item->verdict = VERDICT_WRONG;
    } else {
        judge_figures(run, item);
    }
    report_ended_cases(run);
    return true;
}

static bool run_jobs(Run *run)
{
    ARRAY(Job) jobs = {0};
    for (uint32_t i = 0; i < run->cases.count; i++) {
        SuiteCase *item = &run->cases.items[i];
        if (item->message)
            continue;
        const Preparation *preparation = &run->preparations.items[run->case_preparations.items[i]];
        if (preparation->diagnostics.error_count) {
            item->verdict = VERDICT_BROKEN;
            item->message = job_describe_errors(run->arena, &preparation->diagnostics);
            continue;
        }
        ARRAY_PUSH(run->arena, jobs,
                   (Job){&run->adfs[item->machine - run->suite->machines.items], &preparation->code,
                         run->suite->cycle_limit});
        ARRAY_PUSH(run->arena, run->job_cases, i);
    }
    report_ended_cases(run);
    return runner_run(run->arena, &run->options->runner, jobs.items, jobs.count, judge, run,
                      run->diagnostics);
}

bool suite_run(Arena *arena, const Suite *suite, const SuiteOptions *options, SuiteCaseArray *cases,
               Diagnostics *diagnostics)
{
    Run run = {.arena = arena,
               .suite = suite,
               .options = options,
               .diagnostics = diagnostics,
               .adfs = ARENA_NEW(arena, Adf, suite->machines.count)};
    const char *baseline_path = path_join(arena, suite->folder, "baseline.tsv");
    if (!baseline_load(arena, baseline_path, &run.baseline, diagnostics))
        return false;
    for (uint32_t i = 0; i < suite->machines.count; i++)
        list_cases(&run, &suite->machines.items[i], &run.adfs[i]);
    if (run.cases.count == 0)
        return diagnostics_error(diagnostics, (Place){suite->folder, 0},
                                 "no case is selected; a case is named MACHINE/PROGRAM, as in '%s/%s'",
                                 suite->machines.items[0].name, suite->programs.items[0].workload.name);
    parallel_for(options->runner.kind == RUNNER_LOCAL ? options->runner.process_count : 0,
                 run.preparations.count, prepare, &run);
    *cases = run.cases;
    return run_jobs(&run) && (!options->updates || baseline_save(&run.baseline, baseline_path, diagnostics));
}
