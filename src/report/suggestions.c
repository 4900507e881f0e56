#include "report/suggestions.h"

#include "explore/changes.h"
#include "report/chains.h"
#include "report/page.h"
#include "suite/modules.h"
#include "suite/paths.h"
#include "suite/quote.h"

#include <stdlib.h>
#include <string.h>

/* A smaller change than this share is within what any edit does to the schedules. */
static const double least_gain = 0.005, most_loss = 0.1;

typedef struct {
    Arena *arena;
    Adf base; /* read again, so that it knows the operations of the chains */
    SuggestionArray *suggestions;
    ARRAY(Adf) adfs;
} Trials;

static void add_trial(Trials *trials, const Change *change, const Chain *chain)
{
    Adf adf;
    Suggestion suggestion = {.title = change->title,
                             .edits = changes_apply(trials->arena, &trials->base, change->steps, &adf)};
    if (!*suggestion.edits)
        return;
    if (chain) {
        suggestion.module_name = arena_format(trials->arena, "%s.opp", chain->name);
        suggestion.module = chains_module(trials->arena, chain, 1);
    }
    ARRAY_PUSH(trials->arena, trials->adfs, adf);
    ARRAY_PUSH(trials->arena, *trials->suggestions, suggestion);
}

static int compare_promise(const void *left, const void *right)
{
    const Change *first = left, *second = right;
    double difference =
        (4 * first->guess.cycles + first->guess.area) - (4 * second->guess.cycles + second->guess.area);
    return difference == 0 ? strcmp(first->title, second->title) : difference < 0 ? -1 : 1;
}

static void add_best(Trials *trials, ChangeArray changes, uint32_t total)
{
    if (changes.count)
        qsort(changes.items, changes.count, sizeof(Change), compare_promise);
    for (uint32_t i = 0; i < changes.count && trials->adfs.count < total; i++)
        add_trial(trials, &changes.items[i], NULL);
}

static void list_trials(Trials *trials, const Study *study, ChainArray chains, uint32_t limit)
{
    Arena *arena = trials->arena;
    ARRAY_EACH (chain, chains) {
        const char *unit = trials->base.machine->units.items[chain->unit].name;
        Change change = change_create(
            arena, arena_format(arena, "a custom operation %s in %s", chain->formula, unit),
            arena_format(arena, "add-operation %s %s latency=%u", unit, chain->name, chain->latency_cycles),
            (Effect){0});
        add_trial(trials, &change, chain);
    }
    ChangeArray growth = {0}, trimming = {0};
    changes_propose_growth(arena, &study->base, &growth);
    changes_propose_trimming(arena, &study->base, &trimming);
    add_best(trials, growth, limit - limit / 4);
    add_best(trials, trimming, limit);
}

bool suggestions_measure(Arena *arena, const Study *study, const Adf *base, const Observation *observations,
                         uint32_t limit, SuggestionArray *suggestions, Diagnostics *diagnostics)
{
    ChainArray chains = chains_find(arena, observations, study->codes.count, limit / 4);
    ModuleFile module = {"tta-chains.opp", {.arena = arena}};
    text_append(&module.bytes, chains_module(arena, chains.items, chains.count));
    ModuleFiles modules = {0};
    ARRAY_PUSH(arena, modules, module);
    const char *folder = folder_make_temporary(arena, NULL, diagnostics);
    if (!folder)
        return false;
    Trials trials = {.arena = arena, .suggestions = suggestions};
    bool healthy = modules_gather(arena, base->machine, &modules, diagnostics) &&
                   modules_write(arena, modules, folder, diagnostics) &&
                   adf_parse(arena, path_join(arena, folder, path_name(base->machine->path)), base->text,
                             &trials.base, diagnostics);
    if (healthy)
        list_trials(&trials, study, chains, limit);
    Measurement *measurements = ARENA_NEW(arena, Measurement, trials.adfs.count);
    healthy = healthy &&
              study_measure(arena, study, trials.adfs.items, trials.adfs.count, measurements, diagnostics);
    for (uint32_t i = 0; i < trials.adfs.count; i++)
        suggestions->items[i].measured = measurements[i];
    folder_remove(folder);
    return healthy;
}

typedef enum { GAIN_CYCLES, GAIN_AREA, GAIN_NONE } Gain;

static Gain gain_of(const Measurement *base, const Measurement *measured)
{
    if (measured->is_ok && (double)measured->cycles < (double)base->cycles * (1 - least_gain))
        return GAIN_CYCLES;
    return measured->is_ok && measured->area < base->area * (1 - least_gain) &&
                   (double)measured->cycles < (double)base->cycles * (1 + most_loss)
               ? GAIN_AREA
               : GAIN_NONE;
}

static void format_row(const Measurement *base, const Suggestion *suggestion, Text *page)
{
    const Measurement *measured = &suggestion->measured;
    text_format(page, "<tr class=\"suggestion\" data-cycles=\"%llu\">", (unsigned long long)measured->cycles);
    if (measured->is_ok) {
        page_change_cell(page, (double)base->cycles, (double)measured->cycles);
        page_change_cell(page, base->area, measured->area);
        page_change_cell(page, base->energy, measured->energy);
    } else {
        text_format(page, "<td colspan=\"3\" class=\"worse\">%s</td>", measured->status);
    }
    text_format(page, "<td><details><summary>%s</summary>", page_text(page, suggestion->title));
    if (!measured->is_ok)
        text_format(page, "<p>%s</p>", page_text(page, measured->message));
    if (suggestion->module)
        text_format(page,
                    "<p>Save this beside the machine as <code class=\"module-name\">%s</code>. Check that "
                    "its latency meets your clock.</p><pre class=\"module\">%s</pre>",
                    page_text(page, suggestion->module_name), page_text(page, suggestion->module));
    text_format(page, "<pre class=\"command\">tta edit -a %s -i %s</pre></details></td></tr>\n",
                page_text(page, quote_shell(page->arena, base->cost.machine->path)),
                page_text(page, suggestion->edits));
}

static int compare_cycles(const void *left, const void *right)
{
    const Suggestion *first = left, *second = right;
    return first->measured.cycles == second->measured.cycles  ? strcmp(first->title, second->title)
           : first->measured.cycles < second->measured.cycles ? -1
                                                              : 1;
}

static int compare_areas(const void *left, const void *right)
{
    const Suggestion *first = left, *second = right;
    return first->measured.area == second->measured.area  ? compare_cycles(left, right)
           : first->measured.area < second->measured.area ? -1
                                                          : 1;
}

void suggestions_format(const Study *study, SuggestionArray suggestions, Text *page)
{
    static const char *const headings[] = {[GAIN_CYCLES] = "<h3>For fewer cycles</h3>",
                                           [GAIN_AREA] = "<h3>For less area</h3>",
                                           [GAIN_NONE] = "<details><summary>Tried, with no gain</summary>"};
    text_append(page, "<h2>What to change</h2>\n<p>Each change was made alone, and the programs were "
                      "compiled and run on it. Open one for its command.</p>\n<div class=\"beside\">\n");
    for (Gain gain = GAIN_CYCLES; gain <= GAIN_NONE; gain++) {
        qsort(suggestions.items, suggestions.count, sizeof(Suggestion),
              gain == GAIN_AREA ? compare_areas : compare_cycles);
        Text rows = {.arena = page->arena};
        ARRAY_EACH (suggestion, suggestions)
            if (gain_of(&study->base, &suggestion->measured) == gain)
                format_row(&study->base, suggestion, &rows);
        text_format(page, "%s%s", gain == GAIN_NONE ? "</div>\n" : "<div>", headings[gain]);
        if (rows.length)
            text_format(page,
                        "<table><tr><th class=\"number\">Cycles</th><th class=\"number\">Area</th><th "
                        "class=\"number\">Energy</th><th>Change</th></tr>\n%s</table>",
                        text_string(&rows));
        else
            text_append(page, "<p>None.</p>");
        text_append(page, gain == GAIN_NONE ? "</details>\n" : "</div>\n");
    }
}
