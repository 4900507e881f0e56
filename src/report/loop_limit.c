/* An emulation comes first, since it is what makes the resources busy. Then come the compiler's own bounds,
 * so that the headline agrees with its remark. A loop that has neither is judged by how busy each resource
 * was. */
#include "report/loop_limit.h"

#include "report/loads.h"
#include "report/page.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

enum { LISTED_LOADS = 3 };
/* Of the loop's cycles: a bound or a resource that takes so much limits it, and so does an emulation. */
static const double limiting_share = 0.75, limiting_emulated_share = 0.3;
/* Stalls that take so much come before all else. */
static const double limiting_stall_share = 0.5;

static const char *after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    return found ? found + strlen(words) : NULL;
}

bool loop_bounds_read(Arena *arena, const char *remark, LoopBounds *bounds)
{
    static const char second_bound[] = "), recurrence bound ";
    const char *interval = after(remark, "': interval "), *by_resources = after(remark, ", resource bound "),
               *by_recurrence = after(remark, second_bound);
    const char *resource = by_resources ? after(by_resources, " (") : NULL;
    if (!interval || !resource || !by_recurrence)
        return false;
    *bounds = (LoopBounds){.interval = (int)strtol(interval, NULL, 10),
                           .resource_bound = (int)strtol(by_resources, NULL, 10),
                           .recurrence_bound = (int)strtol(by_recurrence, NULL, 10),
                           .resource = arena_substring(
                               arena, resource, (size_t)(by_recurrence - resource) - strlen(second_bound)),
                           .recurrence = after(remark, "; recurrence: ")};
    return true;
}

static const char *limit_by_bounds(Arena *arena, const LoopBounds *bounds)
{
    int bound = MAX(bounds->resource_bound, bounds->recurrence_bound);
    const char *cause = bounds->recurrence_bound > bounds->resource_bound
                            ? arena_format(arena, "a recurrence of %d cycles", bound)
                            : bounds->resource;
    return bound >= limiting_share * bounds->interval
               ? cause
               : arena_format(arena, "its schedule, of %d cycles where %s would allow %d", bounds->interval,
                              cause, bound);
}

static const char *limit_by_emulation(Arena *arena, const Observation *observation, const CodeLoop *loop,
                                      const Usage *usage)
{
    EmulationArray emulations = emulation_count(arena, &observation->program, loop->first, loop->end,
                                                observation_loop_runs(arena, observation, loop));
    double cycles = 0;
    ARRAY_EACH (emulation, emulations)
        cycles += emulation->cycles;
    double share = cycles / (double)MAX(*usage->cycles, 1);
    if (share < limiting_emulated_share)
        return NULL;
    return arena_format(arena, "the emulation of %s%s, which takes %.0f%% of its cycles",
                        emulations.items[0].operation, emulations.count > 1 ? " and others" : "",
                        100 * share);
}

void loop_limit_format(const Observation *observation, const CodeLoop *loop, const Usage *usage,
                       const LoopBounds *bounds, Text *page)
{
    LoadArray loads = loads_rank(page->arena, usage);
    const char *emulation = limit_by_emulation(page->arena, observation, loop, usage);
    const char *limit = bounds ? limit_by_bounds(page->arena, bounds)
                        : loads.count && loads.items[0].share >= limiting_share
                            ? loads.items[0].name
                            : "dependences, latencies and jumps, not by one resource";
    double stall_share = (double)loop->stall_cycles / (double)MAX(loop->cycles, 1);
    text_append(page, "<p class=\"limit\">");
    if (stall_share >= limiting_stall_share)
        text_format(page,
                    "<b>Limited by stalls, which take %.0f%% of its cycles.</b> The rest is limited by %s.",
                    100 * stall_share, page_text(page, emulation ? emulation : limit));
    else
        text_format(page, "<b>Limited by %s.</b>", page_text(page, emulation ? emulation : limit));
    if (emulation)
        text_format(page, " That code is limited by %s.", page_text(page, limit));
    text_append(page, " In use:");
    for (uint32_t i = 0; i < loads.count && i < LISTED_LOADS; i++)
        text_format(page, "%s %s %.0f%%", i ? "," : "", page_text(page, loads.items[i].name),
                    100 * MIN(loads.items[i].share, 1));
    text_append(page, loads.count ? ".</p>\n" : " nothing.</p>\n");
    if (bounds && bounds->recurrence)
        text_format(
            page,
            "<p class=\"recurrence\">Each trip waits for this chain in the one before: <code>%s</code></p>\n",
            page_text(page, bounds->recurrence));
}
