/* What if-conversion and the copying of code gain depends on registers, ports and pipelining, which no
 * estimate sees. So a function is prepared once for each strategy. Each hot area of it that comes out in more
 * than one shape is scheduled in each shape, with little effort, and gets the strategy with the fewest
 * expected cycles.
 *
 * Any strategy gives a right program, and nothing of a trial is kept but the choice. */
#include "scheduler/trials.h"

#include "scheduler/emit/schedule_region.h"
#include "scheduler/overlap/delay_slots.h"
#include "scheduler/passes.h"
#include "scheduler/tuning.h"
#include "support/parallel.h"
#include "support/random.h"

#include <math.h>

/* The first is the usual one, and wins a tie. */
static const Strategy CANDIDATES[] = {
    {CONVERT_BY_ESTIMATE, COPY_USUALLY}, {CONVERT_NOTHING, COPY_USUALLY},
    {CONVERT_EAGERLY, COPY_USUALLY},     {CONVERT_ALL, COPY_USUALLY},
    {CONVERT_BY_ESTIMATE, COPY_NOTHING}, {CONVERT_BY_ESTIMATE, COPY_FREELY},
};
enum { CANDIDATE_COUNT = COUNT_OF(CANDIDATES) };

typedef struct {
    uint64_t shape; /* a hash of its regions */
    bool is_scheduled;
    float cycles;
    uint32_t size;
} Outcome;

typedef struct {
    Function function;
    Outcome *areas;
} Trial;

typedef struct {
    Function *function;
    uint32_t area_count;
    bool *is_hot; /* by area */
    Trial trials[CANDIDATE_COUNT];
} Contest;

/* An area is hot if its share of the program's trials, which grows as that of the search does, covers its
 * steps. */
static bool find_hot_areas(Arena *arena, Contest *contest)
{
    const Function *function = contest->function;
    const Cfg *body = function->source->body;
    float *shares = ARENA_NEW(arena, float, contest->area_count);
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, contest->area_count);
    bool *has_choice = ARENA_NEW(arena, bool, contest->area_count), has_any = false;
    ARRAY_EACH (id, body->order) {
        const Node *node = cfg_node(body, *id);
        uint32_t area = function_area(function, *id);
        float runs = function->calls * node->frequency;
        shares[area] +=
            runs < LEAST_TRIED_RUNS
                ? 0
                : function_stake(function, node->frequency, node->steps.count) / function->backend->stakes;
        sizes[area] += node->steps.count;
        has_choice[area] |= node->successors.count > 1 && node->successors.items[0].to != *id &&
                            node->successors.items[1].to != *id;
    }
    contest->is_hot = has_choice;
    for (uint32_t area = 0; area < contest->area_count; area++)
        has_any |= contest->is_hot[area] &= shares[area] * PROGRAM_TRIAL_STEPS >= (float)sizes[area];
    return has_any;
}

static const Strategy *everywhere(Arena *arena, const Contest *contest, Strategy strategy)
{
    Strategy *strategies = ARENA_NEW(arena, Strategy, contest->area_count);
    for (uint32_t area = 0; area < contest->area_count; area++)
        strategies[area] = contest->is_hot[area] ? strategy : CANDIDATES[0];
    return strategies;
}

static Outcome *outcome_of(const Trial *trial, const Region *region)
{
    return &trial->areas[function_area(&trial->function, region->nodes.items[0])];
}

static void prepare_trial(void *context, uint32_t index)
{
    Trial *trial = ((Trial **)context)[index];
    function_begin_attempt(&trial->function);
    passes_run(&trial->function, STAGE_PREPARE);
    ARRAY_EACH (region, trial->function.regions) {
        Random hash = {0};
        ARRAY_EACH (item, region->items)
            if (item->step && item->step->opcode != MACHINE_COPY)
                hash.state = random_next(&hash) + item->step->opcode + 64 * (uint64_t)item->exit;
        outcome_of(trial, region)->shape += random_next(&hash);
    }
}

/* Of the trials that give a contested area one shape, the first is scheduled. */
static void choose_outcomes(Contest *contest, uint32_t area)
{
    uint32_t shapes = 0;
    for (Trial *trial = contest->trials; trial < contest->trials + CANDIDATE_COUNT; trial++) {
        bool is_new = contest->is_hot[area] && !trial->function.diagnostics.error_count;
        for (const Trial *earlier = contest->trials; earlier < trial; earlier++)
            is_new &= earlier->areas[area].shape != trial->areas[area].shape;
        trial->areas[area].is_scheduled = is_new;
        shapes += is_new;
    }
    contest->trials[0].areas[area].is_scheduled &= shapes > 1;
}

static void place_region(void *context, uint32_t index)
{
    passes_place(((Region **)context)[index]);
}

static void measure_trial(void *context, uint32_t index)
{
    Trial *trial = ((Trial **)context)[index];
    Function *function = &trial->function;
    ARRAY_EACH (region, function->regions) {
        if (region->lacks_registers)
            outcome_of(trial, region)->cycles = INFINITY;
        if (!region->layout || region->lacks_registers)
            region_leave_unscheduled(region);
    }
    if (function_optimises(function, OPTIMISE_DELAY_SLOTS))
        overlap_regions(function);
    ARRAY_EACH (region, function->regions) {
        outcome_of(trial, region)->cycles += region->frequency * layout_expected_cycles(region->layout);
        outcome_of(trial, region)->size += region->layout->instructions.count - region->code.skipped;
        arena_destroy(region->arena);
        arena_destroy(region->layout_arena);
    }
    function_end_attempt(function);
}

static Strategy find_winner(const Contest *contest, uint32_t area)
{
    uint32_t best = 0;
    float least = INFINITY;
    for (uint32_t index = 0; index < CANDIDATE_COUNT; index++) {
        /* What the verifier rejects is done again for real, so that the error is reported. */
        if (contest->function->backend->verifies && contest->trials[index].function.diagnostics.error_count)
            return contest->is_hot[area] ? CANDIDATES[index] : CANDIDATES[0];
        const Outcome *outcome = &contest->trials[index].areas[area];
        float score =
            outcome->cycles * powf((float)outcome->size, TRIAL_SIZE_EXPONENT) * (index ? TRIAL_MARGIN : 1);
        if (outcome->is_scheduled && score < least) {
            least = score;
            best = index;
        }
    }
    return CANDIDATES[best];
}

static void hold_contest(Arena *scratch, const Backend *backend, Contest *contest)
{
    Trial *trials[CANDIDATE_COUNT];
    for (uint32_t index = 0; index < CANDIDATE_COUNT; index++) {
        Trial *trial = trials[index] = &contest->trials[index];
        *trial = (Trial){*contest->function, ARENA_NEW(scratch, Outcome, contest->area_count)};
        trial->function.is_trial = true;
        trial->function.strategies = everywhere(scratch, contest, CANDIDATES[index]);
    }
    uint32_t threads = backend->options->thread_count;
    parallel_for(threads, CANDIDATE_COUNT, prepare_trial, trials);
    for (uint32_t area = 0; area < contest->area_count; area++)
        choose_outcomes(contest, area);
    ARRAY(Region *) regions = {0};
    for (uint32_t index = 0; index < CANDIDATE_COUNT; index++)
        ARRAY_EACH (region, trials[index]->function.regions)
            if (outcome_of(trials[index], region)->is_scheduled)
                ARRAY_PUSH(scratch, regions, region);
    regions_sort_slowest_first(regions.items, regions.count);
    parallel_for(threads, regions.count, place_region, regions.items);
    parallel_for(threads, CANDIDATE_COUNT, measure_trial, trials);
}

void trials_choose_strategies(Arena *arena, const Backend *backend, FunctionArray functions)
{
    ARRAY_EACH (each, functions) {
        Function *function = *each;
        if (function->strategies || !function_optimises(function, OPTIMISE_TRIALS) ||
            !function_optimises(function, OPTIMISE_SEARCH) || function->wants_small_code)
            continue;
        Arena *scratch = arena_create();
        Contest contest = {.function = function, .area_count = function->source->body->loops.count + 1};
        if (find_hot_areas(scratch, &contest)) {
            hold_contest(scratch, backend, &contest);
            Strategy *strategies = ARENA_NEW(arena, Strategy, contest.area_count);
            for (uint32_t area = 0; area < contest.area_count; area++)
                strategies[area] = find_winner(&contest, area);
            function->strategies = strategies;
        }
        arena_destroy(scratch);
    }
}
