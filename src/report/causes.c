#include "report/causes.h"

#include "report/page.h"
#include "support/paths.h"

#include <string.h>

enum { LISTED_LINES = 3 };
static const double least_share = 0.001;

/* Each program's lines of the operation that run most. */
static void format_lines(const Observation *observations, uint32_t count, const char *operation, Text *page)
{
    EmulationArray lines = {0};
    for (const Observation *observation = observations; observation < observations + count; observation++)
        for (uint32_t address = 0; address < observation->program.instructions.count; address++)
            ARRAY_EACH (move, observation->program.instructions.items[address].moves) {
                const char *emulated = move_emulated_operation(move);
                if (observation->runs[address] && emulated && strcmp(emulated, operation) == 0 &&
                    move->place.file && move->place.line)
                    emulation_add(page->arena, &lines,
                                  (Emulation){arena_format(page->arena, "%s:%u", path_name(move->place.file),
                                                           move->place.line),
                                              (double)observation->runs[address]});
            }
    for (uint32_t i = 0; i < lines.count && i < LISTED_LINES; i++)
        text_format(page, "%s<code>%s</code>", i ? ", " : "", page_text(page, lines.items[i].operation));
}

static void format_remedy(const Machine *machine, const char *operation, Text *page)
{
    const char *remedy = emulation_remedy(machine, operation);
    if (remedy)
        text_format(page, "<code class=\"remedy\">%s</code>", remedy);
    else if (machine_find_operation(machine, operation) != NO_ID)
        text_append(page, "none that fits the word; use <code>float</code>, or <code>--short-double</code>");
    else
        text_append(page, "no base operation; use a narrower type");
}

void causes_format_emulation(const Measurement *base, const Observation *observations, uint32_t count,
                             Text *page)
{
    Text rows = {.arena = page->arena};
    ARRAY_EACH (emulation, base->emulations) {
        double share = emulation->cycles / (double)base->cycles;
        if (share < least_share)
            continue;
        text_format(&rows, "<tr class=\"emulated\"><td>%s</td>", page_text(page, emulation->operation));
        page_share_cell(&rows, share);
        text_append(&rows, "<td>");
        format_remedy(base->cost.machine, emulation->operation, &rows);
        text_append(&rows, "</td><td>");
        format_lines(observations, count, emulation->operation, &rows);
        text_append(&rows, "</td></tr>\n");
    }
    if (rows.length)
        text_format(
            page,
            "<h2>Emulated operations</h2>\n<p>The machine lacks these, so other operations do their "
            "work.</p>\n"
            "<table><tr><th>Operation</th><th>Of all cycles</th><th>What would replace it</th><th>Mostly "
            "at</th></tr>\n%s</table>\n",
            text_string(&rows));
}

void causes_format_unselected(const Observation *observations, uint32_t count, Text *page)
{
    Text items = {.arena = page->arena};
    for (const Observation *observation = observations; observation < observations + count; observation++)
        ARRAY_EACH (remark, observation->remarks.list)
            if (strncmp(remark->message, REMARK_NOT_SELECTED, strlen(REMARK_NOT_SELECTED)) == 0)
                text_format(&items, "<li class=\"unselected\">For %s, the compiler %s.</li>\n",
                            page_text(page, observation->name), page_text(page, remark->message));
    if (items.length)
        text_format(page, "<h2>Custom operations that go unused</h2>\n<ul>\n%s</ul>\n", text_string(&items));
}
