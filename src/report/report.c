#include "report/report.h"

#include "report/drawing.h"
#include "report/loads.h"
#include "report/loop_view.h"
#include "report/page.h"
#include "report/suggestions.h"
#include "suite/paths.h"

enum { LISTED_ROWS = 10, LOOP_LIMIT = 4 };
/* Of a program's cycles. */
static const double hot_share = 0.03;

static void format_figures(const Measurement *base, Text *page)
{
    text_format(page, "<p>%s.</p>\n<dl class=\"figures\">\n",
                machine_summary(page->arena, base->cost.machine));
    page_figure(page, "Cycles, all programs", (double)base->cycles);
    page_figure(page, "Instructions, largest program", (double)base->instructions);
    page_figure(page, "Bits per instruction", base->cost.instruction_bits);
    page_figure(page, "Core area, estimated gates", base->cost.core_area);
    page_figure(page, "With instruction memory", base->area);
    text_append(page, "</dl>\n");
}

static void format_loads(const Usage *executed, Text *page)
{
    LoadArray loads = loads_rank(page->arena, executed);
    text_append(page, "<div><h3>The busiest resources</h3><table>\n");
    for (uint32_t i = 0; i < loads.count && i < LISTED_ROWS; i++) {
        text_format(page, "<tr><td>%s</td>", page_text(page, loads.items[i].name));
        page_share_cell(page, loads.items[i].share);
        text_append(page, "</tr>\n");
    }
    text_append(page, "</table></div>\n");
}

static void format_cycles_row(const char *name, uint64_t cycles, uint64_t total, Text *page)
{
    text_format(page, "<tr><td><code>%s</code></td><td class=\"number\">%s</td>", page_text(page, name),
                page_number(page, (double)cycles));
    page_share_cell(page, (double)cycles / (double)total);
    text_append(page, "</tr>\n");
}

static void format_functions(const Observation *observation, Text *page)
{
    CodeRangeArray functions = observation->map.functions;
    uint64_t *cycles = ARENA_NEW(page->arena, uint64_t, functions.count), rest = observation->cycles;
    for (uint32_t i = 0; i < functions.count; i++)
        cycles[i] = observation_cycles(observation, functions.items[i].first, functions.items[i].end);
    text_format(page, "<div><h3>%s: %s cycles, %s instructions</h3><table class=\"functions\">\n",
                page_text(page, observation->name), page_number(page, (double)observation->cycles),
                page_number(page, observation->program.instructions.count));
    for (uint32_t row = 0; row + 1 < LISTED_ROWS && rest; row++) {
        uint32_t most = 0;
        for (uint32_t i = 1; i < functions.count; i++)
            most = cycles[i] > cycles[most] ? i : most;
        format_cycles_row(functions.items[most].name, cycles[most], observation->cycles, page);
        rest -= cycles[most];
        cycles[most] = 0;
    }
    if (rest)
        format_cycles_row("(others)", rest, observation->cycles, page);
    text_append(page, "</table></div>\n");
}

static void format_loops(const Observation *observations, uint32_t count, Text *page)
{
    text_append(page, "<h2>Hot loops</h2>\n<p>A row is a cycle and a column a bus; idle buses are left out. "
                      "<span class=\"trigger\">Triggers</span>, "
                      "<span class=\"control\">jumps</span>, <span class=\"constant\">long immediates</span> "
                      "and <span class=\"move\">other moves</span> end with their source line.</p>\n");
    for (const Observation *observation = observations; observation < observations + count; observation++) {
        uint32_t shown = 0;
        while (shown < observation->loops.count && shown < LOOP_LIMIT &&
               (double)observation->loops.items[shown].cycles >= hot_share * (double)observation->cycles)
            loop_view_format(observation, &observation->loops.items[shown++], page);
        if (!shown)
            text_format(page, "<p>No loop of %s takes %.0f%% of its cycles.</p>\n",
                        page_text(page, observation->name), 100 * hot_share);
    }
}

bool report_format(const Study *study, const Adf *adf, uint32_t suggestion_limit, Text *page,
                   Diagnostics *diagnostics)
{
    Arena *arena = page->arena;
    uint32_t count = study->codes.count;
    Observation *observations = ARENA_NEW(arena, Observation, count);
    for (uint32_t i = 0; i < count; i++)
        observations[i] = observe(arena, &(Job){adf, &study->codes.items[i], JOB_DEFAULT_CYCLE_LIMIT});
    SuggestionArray suggestions = {0};
    Diagnostics obstacle = {.arena = arena};
    if (suggestion_limit && study_check_portable(study, &obstacle) &&
        !suggestions_measure(arena, study, adf, observations, suggestion_limit, &suggestions, diagnostics))
        return false;

    page_begin(page, path_name(adf->machine->path));
    format_figures(&study->base, page);
    text_append(page, "<div class=\"scroll\">\n");
    drawing_format(adf->machine, &study->base.executed, page);
    text_append(page, "</div>\n");
    if (suggestions.count)
        suggestions_format(study, suggestions, page);
    if (obstacle.error_count)
        text_format(page, "<p class=\"note\">No change was tried: %s.</p>\n",
                    page_text(page, job_describe_errors(arena, &obstacle)));
    text_append(page, "<h2>Where the cycles go</h2>\n<div class=\"beside\">\n");
    format_loads(&study->base.executed, page);
    for (uint32_t i = 0; i < count; i++)
        format_functions(&observations[i], page);
    text_append(page, "</div>\n");
    format_loops(observations, count, page);
    text_append(page, "<p class=\"note\">Cycles are simulated exactly. Area and energy are estimates, which "
                      "leave out data memory, wires and the clock rate.</p>\n");
    page_end(page);
    return true;
}
