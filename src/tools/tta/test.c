/* tta test: regression suites, and generated tests for hardware. */
#include "suite/generate.h"
#include "suite/suite.h"
#include "tools/tta/shared_options.h"

enum { LISTED_PART_LIMIT = 12 };

static void print_coverage(const Coverage *coverage)
{
    printf("%u of %u %s", coverage->total - coverage->unused.count, coverage->total, coverage->kind);
    for (uint32_t i = 0; i < coverage->unused.count && i < LISTED_PART_LIMIT; i++)
        printf("%s%s", i ? ", " : "; not ", coverage->unused.items[i]);
    puts(coverage->unused.count > LISTED_PART_LIMIT ? ", ..." : "");
}

static int generate(Invocation *invocation, const char *folder)
{
    Arena *arena = invocation->arena;
    Diagnostics *diagnostics = invocation->diagnostics;
    StringArray machines = option_values(invocation, "adf");
    uint64_t seed = 1;
    if (!option_number(invocation, "seed", 0, UINT64_MAX, &seed))
        return STATUS_USAGE;
    if (machines.count != 1) {
        diagnostics_error(diagnostics, NOWHERE, "--generate needs one machine; name it with -a");
        return STATUS_USAGE;
    }
    Adf adf;
    GeneratedSuite suite;
    if (!adf_load(arena, machines.items[0], &adf, diagnostics) ||
        !generate_tests(arena, &adf, seed, &suite, diagnostics) ||
        !generate_save(arena, &adf, &suite, folder, diagnostics))
        return STATUS_FAILURE;
    printf("%u test%s in %s, using:\n", suite.tests.count, suite.tests.count == 1 ? "" : "s", folder);
    for (size_t kind = 0; kind < COVERAGE_KIND_COUNT; kind++)
        print_coverage(&suite.coverage[kind]);
    return STATUS_SUCCESS;
}

typedef struct {
    Arena *arena;
    const Suite *suite;
    bool is_quiet;
} Printer;

static void print_case(void *context, const SuiteCase *ended)
{
    const Printer *printer = context;
    Text text = {.arena = printer->arena};
    if (!printer->is_quiet || verdict_fails(ended->verdict))
        suite_format_case(printer->suite, ended, &text);
    fputs(text_string(&text), stdout);
    fflush(stdout);
}

static int summarise(SuiteCaseArray cases, bool was_updated)
{
    uint32_t failed = 0, moved = 0;
    ARRAY_EACH (item, cases) {
        failed += verdict_fails(item->verdict);
        moved += item->verdict >= VERDICT_NEW && item->verdict <= VERDICT_WORSE;
    }
    printf("%u passed, %u failed", cases.count - failed, failed);
    if (was_updated)
        printf("; the baseline is updated");
    else if (moved)
        printf("; --update accepts the new figures of %u", moved);
    putchar('\n');
    return failed ? STATUS_FAILURE : STATUS_SUCCESS;
}

static int run(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Diagnostics *diagnostics = invocation->diagnostics;
    const char *folder = invocation->operands.items[0];
    if (option_is_given(invocation, "generate"))
        return generate(invocation, folder);
    Suite suite;
    Printer printer = {arena, &suite, option_is_given(invocation, "quiet")};
    SuiteOptions options = {.only = option_values(invocation, "only"),
                            .updates = option_is_given(invocation, "update"),
                            .skips_verifying = option_is_given(invocation, "no-verify"),
                            .uses_rtl = option_is_given(invocation, "rtl"),
                            .files_read = &invocation->inputs,
                            .on_case = print_case,
                            .context = &printer};
    if (!suite_load(arena, folder, option_values(invocation, "adf"), &suite, diagnostics))
        return STATUS_FAILURE;
    if (!option_runner(invocation, &options.runner) ||
        !option_real(invocation, "tolerance", &suite.tolerance_percent))
        return STATUS_USAGE;
    SuiteCaseArray cases;
    if (!suite_run(arena, &suite, &options, &cases, diagnostics))
        return STATUS_FAILURE;
    const char *junit_path = option_value(invocation, "junit", NULL);
    if (junit_path) {
        Text junit = {.arena = arena};
        suite_format_junit(&suite, cases, &junit);
        command_write_file(invocation, junit_path, &junit);
    }
    return summarise(cases, options.updates);
}

const Command test_command = {
    .summary = "run a suite of programs on its machines",
    .usage = "[OPTION...] FOLDER",
    .description =
        "Runs every program of the folder on every machine of it. The output must equal NAME.expected, and\n"
        "cycles and size may not exceed those of baseline.tsv by more than the tolerance. A suite.json in "
        "the\n"
        "folder can name other programs, machines and flags.\n",
    .example = "  tta test --update suite\n  tta test --junit results.xml suite\n  tta test --generate -a "
               "machine.adf rtl-tests\n",
    .options =
        (const CommandOption[]){
            {"adf", 'a', "FILE", "a machine to use in place of the suite's; may be repeated"},
            {"only", 0, "PATTERN", "only the cases that match, such as 'dsp6/*'; may be repeated"},
            {"update", 0, NULL, "accept cycles and sizes, and write missing .expected files"},
            VERIFY_OPTION,
            {"rtl", 0, NULL, "also run each case on the machine's Verilog, in step"},
            {"tolerance", 0, "PERCENT", "how much worse a figure may be (the suite's, or 2)"},
            {"junit", 0, "FILE", "write the results as JUnit XML"},
            {"quiet", 'q', NULL, "print only failures and the sum"},
            {"generate", 0, NULL, "fill the folder with tests of every part of the machine"},
            {"seed", 0, "N", "for --generate (1)"},
            RUNNER_OPTIONS,
            {0}},
    .other_output = "junit",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
