/* tta explore: search for better machines. */
#include "report/report.h"
#include "support/file.h"
#include "support/paths.h"
#include "tools/tta/shared_options.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_BUDGET = 100, DEFAULT_BATCH = 6, BUDGET_LIMIT = 100000, BATCH_LIMIT = 10000 };

typedef struct {
    Invocation *invocation;
    uint64_t budget;
} Progress;

static bool show_progress(void *context, const Exploration *exploration)
{
    const Progress *progress = context;
    Text page = {.arena = arena_create()};
    IdArray front = exploration_front(page.arena, exploration);
    const Design *designs = exploration->designs.items;
    if (!option_is_given(progress->invocation, "quiet")) {
        fprintf(stderr, "%u of %" PRIu64 " designs, %u on the front", exploration->designs.count,
                progress->budget, front.count);
        if (front.count)
            fprintf(stderr, "; the fastest takes %.2f of the base's %s, the smallest %.2f of its area",
                    designs[front.items[0]].duration / designs->duration,
                    exploration->ranks_by_time ? "time" : "cycles",
                    designs[ARRAY_LAST(front)].area / designs->area);
        fputc('\n', stderr);
    }
    report_format_exploration(exploration, &page);
    bool written = file_write(path_join(progress->invocation->arena, exploration->folder, "index.html"),
                              page.bytes, page.length, progress->invocation->diagnostics);
    arena_destroy(page.arena);
    return written;
}

static void print_front(Invocation *invocation, const Exploration *exploration)
{
    IdArray front = exploration_front(invocation->arena, exploration);
    printf("%12s %10s %5s %6s %12s  design (area and time are estimates)\n", "cycles", "area", "bits", "MHz",
           "time, us");
    ARRAY_EACH (id, front) {
        const Design *design = &exploration->designs.items[*id];
        printf("%12" PRIu64 " %10.0f %5u %6.0f %12.1f  %s: %s\n", design->cycles, design->area,
               design->instruction_bits, design->period_ns > 0 ? 1000 / design->period_ns : 0,
               (double)design->cycles * design->period_ns / 1000,
               path_join(invocation->arena, exploration->folder, design->adf_path), design->summary);
        if (design->synthesised_period_ns > 0)
            printf("%12s by synthesis, its core has %.0f gates (estimated: %.0f) and runs at %.0f MHz\n", "",
                   design->synthesised_core_area, design->core_area, 1000 / design->synthesised_period_ns);
    }
    if (front.count == 0)
        diagnostics_add(invocation->diagnostics, SEVERITY_WARNING, NOWHERE,
                        "no design is within the limits; raise them, or the budget");
    ARRAY_EACH (design, exploration->designs)
        if (design->is_unexpected)
            diagnostics_add(
                invocation->diagnostics, SEVERITY_WARNING,
                (Place){path_join(invocation->arena, exploration->folder, design->adf_path), 0},
                "a fault of the compiler, or undefined behaviour of the program, shows on this design: %s",
                design->message);
}

static int run(Invocation *invocation)
{
    uint64_t batch_size = DEFAULT_BATCH;
    Progress progress = {invocation, DEFAULT_BUDGET};
    ExploreOptions options = {.folder = option_value(invocation, "output", ""),
                              .seed = 1,
                              .on_progress = show_progress,
                              .context = &progress};
    if (!*options.folder) {
        diagnostics_error(invocation->diagnostics, NOWHERE, "name a folder for the results with -o");
        return STATUS_USAGE;
    }
    if (!option_number(invocation, "budget", 1, BUDGET_LIMIT, &progress.budget) ||
        !option_number(invocation, "batch", 1, BATCH_LIMIT, &batch_size) ||
        !option_number(invocation, "seed", 0, UINT64_MAX, &options.seed) ||
        !option_real(invocation, "max-area", &options.most_area) ||
        !option_real(invocation, "max-cycles", &options.most_cycles))
        return STATUS_USAGE;
    const char *objective = option_value(invocation, "objective", "cycles");
    options.ranks_by_time = strcmp(objective, "time") == 0;
    options.confirms_front = option_is_given(invocation, "confirm");
    if (!options.ranks_by_time && strcmp(objective, "cycles") != 0) {
        diagnostics_error(invocation->diagnostics, NOWHERE, "--objective takes cycles or time, not '%s'",
                          objective);
        return STATUS_USAGE;
    }
    options.budget = (uint32_t)progress.budget;
    options.batch_size = (uint32_t)batch_size;
    Study study;
    Exploration exploration;
    if (!option_study(invocation, invocation->operands, false, &study) ||
        !explore(invocation->arena, &study, &invocation->adf, &options, &exploration,
                 invocation->diagnostics))
        return STATUS_FAILURE;
    print_front(invocation, &exploration);
    return STATUS_SUCCESS;
}

const Command explore_command = {
    .summary = "search for machines that are faster or smaller",
    .usage = "-a BASE.adf -o FOLDER [OPTION...] PROGRAM...",
    .description =
        "Changes the base's buses, units, operations, files, ports, immediates and connections, runs the\n"
        "programs on each design, and keeps the Pareto front of cycles against estimated area. The folder "
        "gets\n"
        "the designs, results.csv and index.html. The same command resumes a run, or extends its budget.\n"
        "A PROGRAM is one file of C or bitcode; or the folder of a suite, for all its programs.\n",
    .example = "  tta explore -a machine.adf -o search --budget 200 filter.c codec.c\n",
    .adf = ADF_REQUIRED,
    .options =
        (const CommandOption[]){
            {"output", 'o', "FOLDER", "for the results"},
            {"budget", 0, "N", "the most designs to try, the base among them (100)"},
            {"objective", 0, "NAME",
             "cycles (the default); or time, which also varies latencies and delay slots"},
            {"confirm", 0, NULL, "synthesise the designs of the front in the end"},
            {"max-area", 0, "GATES", "seek, and keep on the front, only designs this small"},
            {"max-cycles", 0, "N", "likewise, for the cycles of all the programs together"},
            {"seed", 0, "N", "the same seed gives the same designs (1)"},
            {"batch", 0, "N", "designs that are measured at once (6); raise it for many cores"},
            {"quiet", 'q', NULL, "show no progress"},
            STUDY_OPTIONS,
            RUNNER_OPTIONS,
            {0}},
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run,
};
