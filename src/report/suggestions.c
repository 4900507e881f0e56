#include "report/suggestions.h"

#include "explore/changes.h"
#include "report/chains.h"
#include "report/page.h"
#include "suite/modules.h"
#include "support/paths.h"
#include "support/quote.h"

#include <stdlib.h>
#include <string.h>

/* A smaller change than this share is within what any edit does to the schedules. */
static const double least_gain = 0.005, most_loss = 0.1;
/* Two spellings of one operation can give schedules that differ by so much. */
static const double twin_margin = 0.02;
/* Of the cycles. The remedy for such an emulation is small beside anything else that gains as much. */
static const double leading_emulated_share = 0.2;

typedef struct {
    Arena *arena;
    Adf base; /* read again, so that it knows the operations of the chains */
    SuggestionArray *suggestions;
    ARRAY(Adf) adfs;
} Trials;

/* Returns the position of its suggestion, which may be an earlier one for the same machine; or NO_ID. */
static uint32_t add_trial(Trials *trials, const Change *change)
{
    Adf adf;
    Suggestion suggestion = {.title = change->title,
                             .edits = changes_apply(trials->arena, &trials->base, change->steps, &adf),
                             .twin = NO_ID,
                             .leads = change->emulated_share >= leading_emulated_share};
    if (!*suggestion.edits)
        return NO_ID;
    for (uint32_t i = 0; i < trials->adfs.count; i++)
        if (strcmp(text_string(&trials->adfs.items[i].text), text_string(&adf.text)) == 0)
            return i;
    ARRAY_PUSH(trials->arena, trials->adfs, adf);
    ARRAY_PUSH(trials->arena, *trials->suggestions, suggestion);
    return trials->adfs.count - 1;
}

/* `title` lacks the unit. */
static uint32_t add_operation(Trials *trials, const Chain *chain, const char *title, const char *name)
{
    Arena *arena = trials->arena;
    const char *unit = trials->base.machine->units.items[chain->unit].name;
    Change change = change_create(
        arena, arena_format(arena, "%s in %s", title, unit),
        arena_format(arena, "add-operation %s %s latency=%u", unit, name, chain->latency_cycles),
        (Effect){0});
    return add_trial(trials, &change);
}

static void add_chain(Trials *trials, const Chain *chain)
{
    Arena *arena = trials->arena;
    uint32_t twin = NO_ID;
    if (chain->twin != NO_ID) {
        const char *name = base_operations[chain->twin].name;
        twin = add_operation(trials, chain, arena_format(arena, "the built-in operation %s", name), name);
    }
    uint32_t position = add_operation(
        trials, chain, arena_format(arena, "a custom operation %s", chain->formula), chain->name);
    if (position == NO_ID)
        return;
    Suggestion *suggestion = &trials->suggestions->items[position];
    suggestion->module_name = arena_format(arena, "%s.opp", chain->name);
    suggestion->module = chains_module(arena, chain, 1);
    suggestion->operation = chain->name;
    suggestion->twin = twin;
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
        add_trial(trials, &changes.items[i]);
}

static void list_trials(Trials *trials, const Study *study, ChainArray chains, uint32_t limit)
{
    Arena *arena = trials->arena;
    ARRAY_EACH (chain, chains)
        add_chain(trials, chain);
    ChangeArray growth = {0}, trimming = {0};
    changes_propose_growth(arena, &study->base, &growth);
    changes_propose_trimming(arena, &study->base, &trimming);
    add_best(trials, growth, limit - limit / 4);
    add_best(trials, trimming, limit);
}

/* A custom operation needs a module and a circuit of the user's own, so it must beat its built-in twin. */
static SuggestionArray drop_twins(Arena *arena, SuggestionArray all)
{
    SuggestionArray kept = {0};
    ARRAY_EACH (suggestion, all) {
        const Measurement *twin = suggestion->twin == NO_ID ? NULL : &all.items[suggestion->twin].measured;
        if (!twin || !twin->is_ok ||
            (double)suggestion->measured.cycles < (double)twin->cycles * (1 - twin_margin))
            ARRAY_PUSH(arena, kept, *suggestion);
    }
    return kept;
}

/* Whole vector units are many times the area of a core, and a program uses few of their operations. */
static bool fit_vectors(const Trials *trials, const Study *study, Suggestion *suggestion,
                        Diagnostics *diagnostics)
{
    Arena *arena = trials->arena;
    const char *edits = suggestion->measured.is_ok ? changes_list_used_vectors(arena, trials->base.machine,
                                                                               &suggestion->measured.written)
                                                   : NULL;
    if (!edits)
        return true;
    Adf adf;
    Measurement fitted;
    edits = changes_apply(arena, &trials->base, change_create(arena, "", edits, (Effect){0}).steps, &adf);
    if (!study_measure(arena, study, &adf, 1, &fitted, diagnostics))
        return false;
    if (*edits && fitted.is_ok &&
        (double)fitted.cycles < (double)suggestion->measured.cycles * (1 + most_loss)) {
        suggestion->title = arena_format(arena, "%s, with only the operations in use", suggestion->title);
        suggestion->edits = edits;
        suggestion->measured = fitted;
    }
    return true;
}

bool suggestions_measure(Arena *arena, const Study *study, const Adf *base, const Observation *observations,
                         uint32_t limit, SuggestionArray *suggestions, Diagnostics *diagnostics)
{
    ChainArray chains = chains_find(arena, observations, study->codes.count, limit / 4);
    NamedFile module = {"tta-chains.opp", {.arena = arena}};
    text_append(&module.bytes, chains_module(arena, chains.items, chains.count));
    FileSet modules = {0};
    ARRAY_PUSH(arena, modules, module);
    const char *folder = folder_make_temporary(arena, NULL, diagnostics);
    if (!folder)
        return false;
    Trials trials = {.arena = arena, .suggestions = suggestions};
    bool healthy = modules_gather(arena, base->machine, &modules, diagnostics) &&
                   file_set_write(modules, folder, diagnostics) &&
                   adf_parse(arena, path_join(arena, folder, path_name(base->machine->path)), base->text,
                             &trials.base, diagnostics);
    if (healthy)
        list_trials(&trials, study, chains, limit);
    Measurement *measurements = ARENA_NEW(arena, Measurement, trials.adfs.count);
    healthy = healthy &&
              study_measure(arena, study, trials.adfs.items, trials.adfs.count, measurements, diagnostics);
    for (uint32_t i = 0; i < trials.adfs.count; i++) {
        suggestions->items[i].measured = measurements[i];
        healthy = healthy && fit_vectors(&trials, study, &suggestions->items[i], diagnostics);
    }
    *suggestions = drop_twins(arena, *suggestions);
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

static bool is_in_code(const Usage *written, const char *name)
{
    const Machine *machine = written->machine;
    uint64_t count = 0;
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        const UnitOperation *operation = unit_find_operation(unit, machine_find_operation(machine, name));
        count += operation ? written->unit_operations[id][operation - unit->operations.items] : 0;
    }
    return count != 0;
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
    if (measured->is_ok && suggestion->operation && !is_in_code(&measured->written, suggestion->operation))
        text_append(
            page,
            "<p class=\"unselected\">It was not selected: its steps meet only in the schedule. Before that "
            "they "
            "stand in different blocks or trips of a loop, or one has another use. Name it in the source "
            "to use it.</p>");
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
    if (first->leads != second->leads)
        return first->leads ? -1 : 1;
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
