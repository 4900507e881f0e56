/* When the passes of a loop so far stand for all that follow.
 *
 * Name each term after the first result of the IR's run that equals it. The state repeats if there is a
 * period, some whole trips of the IR, such that
 * - from one pass to the next, each cell keeps its term, or has no name both times, or its name moves on by
 * the period; and the same from that pass to the one after it;
 * - within the IR, the names of one period's results are those of the period before, kept or moved on
 * likewise.
 *
 * Where variables trade places in each trip, several passes count as one.
 *
 * Operations are uninterpreted, so whether two new terms are equal depends only on the operations, which are
 * the same in every pass, and on which older terms were equal. The two conditions say that those equalities
 * are the same at the start of two passes, in the code, in the IR and between them. So the next pass makes
 * the same comparisons with the same outcomes, one period on, and ends with the same equalities again; and so
 * on. Equalities that hold only at first, as between variables that all start at 0, keep the names from
 * repeating until they are gone. Arithmetic enters in two places, which are held to the same standard: the
 * gap between addresses (order.c), and a test that is left out because the trip count is known. */
#include "scheduler/validate/run.h"

typedef struct {
    Run *run;
    Map first_results; /* by settled term */
    uint32_t period;   /* in results; 0 until some cell shows it */
    uint32_t start;    /* the oldest name that moved on */
} Naming;

static uint32_t name_of(Naming *naming, TermId term)
{
    return map_get_number(&naming->first_results, run_settle(naming->run, term));
}

static bool cells_move_on(Naming *naming, const TermId *before, const TermId *after)
{
    naming->start = NO_ID;
    for (CellId cell = 0; cell < naming->run->replay->validator->cell_count; cell++) {
        if (before[cell] == after[cell])
            continue;
        uint32_t old = name_of(naming, before[cell]), new = name_of(naming, after[cell]);
        if (old == new)
            continue;
        if (old == NO_ID || new == NO_ID || new < old || (naming->period && new - old != naming->period))
            return false;
        naming->period = new - old;
        naming->start = MIN(naming->start, old);
    }
    return true;
}

static bool results_move_on(Naming *naming)
{
    const Result *results = naming->run->results.items;
    if (naming->start + 2 * naming->period > naming->run->results.count)
        return false;
    for (uint32_t index = naming->start; index < naming->start + naming->period; index++) {
        const Result *old = &results[index], *new = old + naming->period;
        uint32_t name = name_of(naming, old->term), next = name_of(naming, new->term);
        if (old->step != new->step || (next != name && next != name + naming->period))
            return false;
    }
    return true;
}

/* If the passes that repeat leave out tests, the real trip count must end the loop where this path ended it.
 */
static bool count_fits(const Naming *naming)
{
    const Run *run = naming->run;
    if (!run->trip_count || run->path.loop.passes || run->last_counted_trip > run->trip_starts.count ||
        run->trip_starts.items[run->last_counted_trip - 1] < naming->start)
        return true;
    uint32_t trips = 0;
    ARRAY_EACH (start, run->trip_starts)
        trips += *start >= naming->start && *start < naming->start + naming->period;
    return trips && (run->trip_count - run->trip_starts.count) % trips == 0;
}

/* For a loop in which no cell follows the IR, so that the IR's own last trips must stand still. */
static bool last_trips_repeat(Naming *naming)
{
    enum { LEAST_TRIPS = 8 };
    IdArray starts = naming->run->trip_starts;
    for (uint32_t trips = 1; starts.count >= LEAST_TRIPS && 2 * trips < starts.count; trips++) {
        naming->start = starts.items[starts.count - 1 - 2 * trips];
        naming->period = starts.items[starts.count - 1 - trips] - naming->start;
        if (results_move_on(naming) && count_fits(naming))
            return true;
    }
    return false;
}

/* Compares the visit with those `stride` and twice as many passes later. */
static bool state_repeats(Naming *naming, const Visit *first, size_t stride)
{
    naming->period = 0;
    if (!cells_move_on(naming, first->cells, first[stride].cells) ||
        !cells_move_on(naming, first[stride].cells, first[2 * stride].cells))
        return false;
    if (naming->start == NO_ID)
        return !naming->period && last_trips_repeat(naming);
    return results_move_on(naming) && count_fits(naming);
}

void run_prove_loops(Run *run)
{
    Visit *visits = run->replay->visits.items;
    if (run->path.visit_count < 3)
        return;
    Naming naming = {.run = run, .first_results = {.arena = run->replay->paths}};
    for (uint32_t index = run->results.count; index--;)
        map_put_number(&naming.first_results, run_settle(run, run->results.items[index].term), index);
    for (uint32_t begin = 0, end = 0; begin < run->path.visit_count; begin = end) {
        while (end < run->path.visit_count && visits[end].instruction == visits[begin].instruction)
            end++;
        Visit *last = &visits[end - 1];
        for (uint32_t stride = 1; begin + 2 * stride < end; stride++)
            for (uint32_t first = begin; !last->is_proved && first + 2 * stride < end; first++)
                last->is_proved = state_repeats(&naming, &visits[first], stride);
    }
}
