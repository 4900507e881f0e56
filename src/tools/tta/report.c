/* tta report: one page on a machine and its programs. */
#include "report/report.h"
#include "tools/tta/shared_options.h"

enum { DEFAULT_SUGGESTIONS = 24, SUGGESTION_LIMIT = 1000 };

static int run(Invocation *invocation)
{
    uint64_t limit = DEFAULT_SUGGESTIONS;
    if (!option_number(invocation, "suggestions", 0, SUGGESTION_LIMIT, &limit))
        return STATUS_USAGE;
    Study study;
    Text page = {.arena = invocation->arena};
    if (!option_study(invocation, invocation->operands, true, &study) ||
        !study_begin(invocation->arena, &study, &invocation->adf, invocation->diagnostics) ||
        !report_format(&study, &invocation->adf, (uint32_t)limit, &page, invocation->diagnostics))
        return STATUS_FAILURE;
    return command_write_output(invocation, &page);
}

const Command report_command = {
    .summary = "explain where the cycles go, and what to change",
    .usage = "-a MACHINE.adf [-o PAGE.html] [OPTION...] PROGRAM...",
    .description =
        "Writes one HTML page: the machine coloured by use, the cycles by function, each hot loop's "
        "schedule\n"
        "beside its source, and changes to the machine, each measured by compiling for it. A PROGRAM is one\n"
        "file of C, bitcode, assembly or TPEF; or the folder of a suite, for all its programs.\n",
    .example = "  tta report -a machine.adf -o report.html filter.c\n",
    .adf = ADF_REQUIRED,
    .options = (const CommandOption[]){{"output", 'o', "FILE", "where to write the page (standard output)"},
                                       {"suggestions", 0, "N", "the most changes to try (24)"},
                                       STUDY_OPTIONS,
                                       RUNNER_OPTIONS,
                                       {0}},
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run,
};
