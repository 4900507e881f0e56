/* Runs a suite. Each program is linked once for each ABI, and each case is one job. */
#include "suite/suite.h"

#include "machine/origin.h"
#include "suite/baseline.h"
#include "support/parallel.h"
#include "support/paths.h"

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
    BaselineRowArray accepted;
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
        /* Machines of different folders have different modules, and so different macros. */
        if (other->program == program && other->machine->little_endian == machine->little_endian &&
            other->machine->word_bits == machine->word_bits &&
            strcmp(path_folder(run->arena, other->machine->path), path_folder(run->arena, machine->path)) ==
                0)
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
        item.loaded = adf->machine;
        uint32_t preparation = item.message ? NO_ID : preparation_for(run, program, adf->machine);
        ARRAY_PUSH(run->arena, run->cases, item);
        ARRAY_PUSH(run->arena, run->case_preparations, preparation);
    }
}

static void prepare(void *context, uint32_t index)
{
    const Run *run = context;
    Preparation *item = &run->preparations.items[index];
    Workload workload = item->program->workload;
    workload.has_reference =
        run->options->updates && !run->options->skips_verifying && !item->program->skips_verifying;
    workload_prepare(item->diagnostics.arena, &workload, item->machine, &item->code, &item->diagnostics);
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
        ARRAY_PUSH(run->arena, run->accepted, now);
        item->verdict = item->verdict == VERDICT_WORSE ? VERDICT_PASSED : item->verdict;
    }
}

static const char *judge_output(const Run *run, const SuiteProgram *program, const JobResult *result)
{
    if (run->options->updates)
        suite_write_missing(program, result, run->diagnostics);
    return suite_check_output(run->arena, program, result);
}

static bool judge(void *context, uint32_t index, const JobResult *result)
{
    Run *run = context;
    SuiteCase *item = &run->cases.items[run->job_cases.items[index]];
    item->cycles = result->cycles;
    item->instructions = result->instructions;
    bool is_status_expected = result->exit_status == item->program->exit_status;
    if (result->status == JOB_DIFFERENT || result->status == JOB_UNVERIFIED) {
        if (result->status == JOB_DIFFERENT)
            suite_write_missing(item->program, result, run->diagnostics);
        item->verdict = result->status == JOB_DIFFERENT ? VERDICT_WRONG : VERDICT_BROKEN;
        item->message =
            arena_format(run->arena,
                         "%s\nto accept the optimised build's output unchecked, delete the expected "
                         "files and give --no-verify, or \"verify\": false in suite.json",
                         result->message);
    } else if (result->status != JOB_EXITED && !(result->status == JOB_FAULTED && is_status_expected)) {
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
        Preparation *preparation = &run->preparations.items[run->case_preparations.items[i]];
        if (preparation->diagnostics.error_count ||
            !workload_add_input(run->arena, &item->program->workload, item->loaded, &preparation->code,
                                &preparation->diagnostics)) {
            item->verdict = VERDICT_BROKEN;
            item->message = job_describe_errors(run->arena, &preparation->diagnostics);
            continue;
        }
        ARRAY_PUSH(run->arena, jobs,
                   (Job){&run->adfs[item->machine - run->suite->machines.items], &preparation->code,
                         run->suite->cycle_limit, .verifies = true, .uses_rtl = run->options->uses_rtl});
        ARRAY_PUSH(run->arena, run->job_cases, i);
    }
    report_ended_cases(run);
    return runner_run(run->arena, &run->options->runner, jobs.items, jobs.count, judge, run,
                      run->diagnostics);
}

static void list_files_read(const Run *run, const char *baseline_path, StringArray *paths)
{
    Arena *arena = run->arena;
    ARRAY_PUSH(arena, *paths, baseline_path);
    ARRAY_PUSH(arena, *paths, path_join(arena, run->suite->folder, "suite.json"));
    for (uint32_t i = 0; i < run->suite->machines.count; i++) {
        ARRAY_PUSH(arena, *paths, run->suite->machines.items[i].path);
        if (run->adfs[i].machine)
            machine_list_files(arena, run->adfs[i].machine, paths);
    }
    ARRAY_EACH (program, run->suite->programs)
        suite_list_files(arena, program, paths);
    ARRAY_EACH (preparation, run->preparations)
        ARRAY_EACH (path, preparation->code.files_read)
            ARRAY_PUSH(arena, *paths, *path);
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
    if (!run_jobs(&run) ||
        (options->updates && !baseline_update(arena, baseline_path, run.accepted, diagnostics)))
        return false;
    if (options->files_read)
        list_files_read(&run, baseline_path, options->files_read);
    return true;
}
