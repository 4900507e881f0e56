/* The results of a suite, for people and as JUnit XML. */
#include "suite/suite.h"
#include "support/quote.h"

#include <inttypes.h>
#include <string.h>

static const char *const verdict_names[] = {[VERDICT_PASSED] = "ok",     [VERDICT_NEW] = "new",
                                            [VERDICT_BETTER] = "better", [VERDICT_WORSE] = "WORSE",
                                            [VERDICT_WRONG] = "WRONG",   [VERDICT_BROKEN] = "BROKEN"};

/* The `tta test` command for this case alone. */
static const char *repeat_command(Arena *arena, const Suite *suite, const SuiteCase *item)
{
    return arena_format(arena, "tta test -a %s --only %s --tolerance %g %s%s",
                        quote_shell(arena, item->machine->path), quote_shell(arena, item->name),
                        suite->tolerance_percent, *suite->folder == '-' ? "./" : "",
                        quote_shell(arena, suite->folder));
}

static void format_remedy(const Suite *suite, const SuiteCase *item, const char *margin, Text *text)
{
    text_format(text, "%srepeat:  %s\n", margin, repeat_command(text->arena, suite, item));
    text_format(text, "%sby hand: %s\n", margin,
                workload_commands(text->arena, &item->program->workload, item->machine->path, item->loaded));
}

void suite_format_case(const Suite *suite, const SuiteCase *item, Text *text)
{
    static const char margin[] = "       ";
    text_format(text, "%-6s ", verdict_names[item->verdict]);
    if (item->verdict == VERDICT_BROKEN)
        text_format(text, "%s\n", item->name);
    else
        text_format(text, "%-32s %12" PRIu64 " cycles %8" PRIu64 " instructions\n", item->name, item->cycles,
                    item->instructions);
    for (const char *line = item->message; *line;) {
        size_t length = strcspn(line, "\n");
        text_format(text, "%s%.*s\n", margin, (int)length, line);
        line += length + (line[length] == '\n');
    }
    if (verdict_fails(item->verdict))
        format_remedy(suite, item, margin, text);
}

static void format_counts(const SuiteCase *first, const SuiteCase *end, Text *text)
{
    uint32_t failures = 0, errors = 0;
    for (const SuiteCase *item = first; item < end; item++) {
        errors += item->verdict == VERDICT_BROKEN;
        failures += verdict_fails(item->verdict) && item->verdict != VERDICT_BROKEN;
    }
    text_format(text, " tests=\"%td\" failures=\"%u\" errors=\"%u\">\n", end - first, failures, errors);
}

static void format_junit_case(const Suite *suite, const SuiteCase *item, Text *text)
{
    Arena *arena = text->arena;
    text_format(text, "    <testcase classname=\"%s\" name=\"%s\">\n",
                quote_markup(arena, item->machine->name), quote_markup(arena, item->program->workload.name));
    if (verdict_fails(item->verdict)) {
        const char *tag = item->verdict == VERDICT_BROKEN ? "error" : "failure";
        Text remedy = {.arena = arena};
        format_remedy(suite, item, "", &remedy);
        text_format(text, "      <%s type=\"%s\" message=\"%s\">%s</%s>\n", tag, verdict_names[item->verdict],
                    quote_markup(arena, item->message), quote_markup(arena, text_string(&remedy)), tag);
    }
    text_append(text, "    </testcase>\n");
}

/* Jenkins's schema gives properties to a suite, and none to a case. */
static void format_properties(const SuiteCase *first, const SuiteCase *end, Text *text)
{
    text_append(text, "    <properties>\n");
    for (const SuiteCase *item = first; item < end; item++) {
        const char *name = quote_markup(text->arena, item->program->workload.name);
        text_format(text,
                    "      <property name=\"%s.cycles\" value=\"%" PRIu64 "\"/>\n"
                    "      <property name=\"%s.code_instructions\" value=\"%" PRIu64 "\"/>\n",
                    name, item->cycles, name, item->instructions);
    }
    text_append(text, "    </properties>\n");
}

void suite_format_junit(const Suite *suite, SuiteCaseArray cases, Text *text)
{
    const SuiteCase *end = cases.items + cases.count;
    text_format(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"%s\"",
                quote_markup(text->arena, suite->folder));
    format_counts(cases.items, end, text);
    for (const SuiteCase *first = cases.items, *next = first; first < end; first = next) {
        while (next < end && next->machine == first->machine)
            next++;
        text_format(text, "  <testsuite name=\"%s\"", quote_markup(text->arena, first->machine->name));
        format_counts(first, next, text);
        format_properties(first, next, text);
        for (const SuiteCase *item = first; item < next; item++)
            format_junit_case(suite, item, text);
        text_append(text, "  </testsuite>\n");
    }
    text_append(text, "</testsuites>\n");
}
