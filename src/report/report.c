#include "report/report.h"

#include "report/causes.h"
#include "report/drawing.h"
#include "report/loads.h"
#include "report/loop_view.h"
#include "report/page.h"
#include "report/suggestions.h"
#include "sim/source_map.h"
#include "support/paths.h"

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
    page_figure(page, "Instruction memory", base->area - base->cost.core_area);
    page_figure(page, "Data memory", base->cost.data_memory_area);
    if (base->cost.period_ns > 0) {
        page_figure(page, "Clock rate, estimated MHz", 1000 / base->cost.period_ns);
        page_figure(page, "Run time, all programs, in ns", (double)base->cycles * base->cost.period_ns);
    }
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

typedef struct {
    const char *name;
    uint64_t cycles;
} Account;

typedef struct {
    Map positions;
    ARRAY(Account) accounts;
} Ledger;

static void charge(Ledger *ledger, const char *name, uint64_t cycles)
{
    if (map_get_name(&ledger->positions, name) == NO_ID) {
        map_put_name(&ledger->positions, name, ledger->accounts.count);
        ARRAY_PUSH(ledger->positions.arena, ledger->accounts, (Account){name, 0});
    }
    ledger->accounts.items[map_get_name(&ledger->positions, name)].cycles += cycles;
}

static void format_ledger(Ledger *ledger, const char *title, const Observation *observation, Text *page)
{
    uint64_t rest = observation->cycles;
    text_format(page, "<div><h3>%s, by %s</h3><table>\n", page_text(page, observation->name), title);
    for (uint32_t row = 0; row + 1 < LISTED_ROWS && row < ledger->accounts.count && rest; row++) {
        Account *most = ledger->accounts.items;
        ARRAY_EACH (account, ledger->accounts)
            most = account->cycles > most->cycles ? account : most;
        format_cycles_row(most->name, most->cycles, observation->cycles, page);
        rest -= most->cycles;
        most->cycles = 0;
    }
    if (rest)
        format_cycles_row("(others)", rest, observation->cycles, page);
    text_append(page, "</table></div>\n");
}

static void format_causes(const Observation *observation, Text *page)
{
    Ledger causes = {.positions = {.arena = page->arena}};
    charge(&causes, "running", observation->cycles - observation->statistics.stall_cycles);
    ARRAY_EACH (source, observation->statistics.stall_sources)
        for (StallCause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
            charge(&causes, arena_format(page->arena, "%s of %s", stall_cause_name(cause), source->name),
                   source->cycles[cause]);
    format_ledger(&causes, "cause of stall", observation, page);
}

/* An instruction with no line of its own, such as one that waits, counts for the line before it. */
static void format_program(const Observation *observation, Text *page)
{
    Ledger functions = {.positions = {.arena = page->arena}}, lines = functions;
    const Origin *origins = source_map_create(page->arena, &observation->program, &observation->map);
    ARRAY_EACH (function, observation->map.functions) {
        const char *line = NULL;
        for (uint32_t address = function->first; address < function->end; address++) {
            if (!observation->runs[address])
                continue;
            Place place = instruction_place(&observation->program.instructions.items[address]);
            if (place.file)
                line = arena_format(page->arena, "%s:%u", path_name(place.file), place.line);
            uint64_t cycles = statistics_cycles_at(&observation->statistics, address);
            charge(&functions, origin_title(page->arena, &origins[address], function->name), cycles);
            if (line)
                charge(&lines, line, cycles);
        }
    }
    if (observation->statistics.stall_cycles)
        format_causes(observation, page);
    format_ledger(&functions, "function", observation, page);
    if (lines.accounts.count)
        format_ledger(&lines, "source line", observation, page);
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
        if (!observe(arena, &(Job){adf, &study->codes.items[i], JOB_DEFAULT_CYCLE_LIMIT, .verifies = false},
                     &observations[i], diagnostics))
            return false;
    SuggestionArray suggestions = {0};
    Diagnostics obstacle = {.arena = arena};
    if (suggestion_limit && study_check_portable(study, &obstacle) &&
        !suggestions_measure(arena, study, adf, observations, suggestion_limit, &suggestions, diagnostics))
        return false;

    page_begin(page, path_name(adf->machine->path));
    format_figures(&study->base, page);
    causes_format_emulation(&study->base, observations, count, page);
    causes_format_unselected(observations, count, page);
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
        format_program(&observations[i], page);
    text_append(page, "</div>\n");
    format_loops(observations, count, page);
    text_append(page, "<p class=\"note\">Cycles are simulated exactly. Area and energy are estimates, which "
                      "leave out data memory, wires and the clock rate.</p>\n");
    page_end(page);
    return true;
}
