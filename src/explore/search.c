#include "explore/search.h"

#include "support/bits.h"
#include "support/random.h"

#include <math.h>
#include <string.h>

enum { COMPANION_LIMIT = 2 };
/* Per unit of logarithm beyond a limit. */
static const double penalty = 8;
static const double noise = 0.004, trust_in_lessons = 0.8;
/* What a change is taken to have cost when its design failed. */
static const Effect failure = {0.3, 0};

/* A goal weighs cycles against area, and may keep one of them from exceeding the base's. */
typedef struct {
    double cycle_weight;
    bool keeps_cycles, keeps_area;
} Goal;
static const Goal goals[] = {{0.95, false, false}, {0.2, true, false}, {0.75, false, false},
                             {0.85, false, true},  {0.2, true, false}, {0.45, false, false}};

typedef struct {
    Effect position; /* of the duration and the area themselves */
    bool is_open;    /* it works, and no other design beats it */
    ChangeArray changes;
    bool *is_tried;
} Node;

struct Search {
    Arena *arena;
    const ExploreOptions *options;
    Random random;
    uint32_t turn;
    double base_cycle; /* the logarithm of the duration of one, on the base */
    ARRAY(Node) nodes;
    Map lesson_ids; /* by title */
    ARRAY(Effect) lessons;
    bool was_offered[BASE_OPERATION_COUNT], was_used[BASE_OPERATION_COUNT]; /* on any design */
};

Search *search_create(Arena *arena, const ExploreOptions *options)
{
    Search *search = ARENA_NEW(arena, Search, 1);
    *search = (Search){
        .arena = arena, .options = options, .random = {options->seed}, .lesson_ids = {.arena = arena}};
    return search;
}

static Effect sum(Effect first, Effect second, double factor)
{
    return (Effect){first.cycles + factor * second.cycles, first.area + factor * second.area};
}

static Effect blend(Effect first, Effect second, double second_share)
{
    return sum(first, sum(second, first, -1), second_share);
}

static void learn(Search *search, const char *title, Effect effect)
{
    uint32_t id = map_get_name(&search->lesson_ids, title);
    if (id == NO_ID) {
        map_put_name(&search->lesson_ids, title, search->lessons.count);
        ARRAY_PUSH(search->arena, search->lessons, effect);
    } else {
        search->lessons.items[id] = blend(search->lessons.items[id], effect, 0.6);
    }
}

static bool beats(Effect first, Effect second)
{
    return first.cycles <= second.cycles && first.area <= second.area;
}

static void note_operations(Search *search, const Usage *executed)
{
    for (UnitId id = 0; id < executed->machine->units.count; id++) {
        const Unit *unit = &executed->machine->units.items[id];
        for (uint32_t i = 0; i < unit->operations.count; i++) {
            OperationId operation = unit->operations.items[i].operation;
            if (operation < BASE_OPERATION_COUNT) {
                search->was_offered[operation] = true;
                search->was_used[operation] |= executed->unit_operations[id][i] != 0;
            }
        }
    }
}

/* Whether it only adds operations that the programs have had, and did not run. */
static bool is_futile(const Search *search, const Change *change)
{
    ARRAY_EACH (id, change->added_operations)
        if (*id >= BASE_OPERATION_COUNT || !search->was_offered[*id] || search->was_used[*id])
            return false;
    return change->added_operations.count != 0;
}

double search_duration(const ExploreOptions *options, const Measurement *measured)
{
    return options->ranks_by_time ? round((double)measured->cycles * measured->cost.period_ns)
                                  : (double)measured->cycles;
}

void search_add(Search *search, const Trial *trial, const Measurement *measured)
{
    Node node = {
        .position = {log(MAX(search_duration(search->options, measured), 1)), log(MAX(measured->area, 1))},
        .is_open = measured->is_ok};
    if (measured->is_ok)
        note_operations(search, &measured->executed);
    if (!trial)
        search->base_cycle = node.position.cycles - log((double)MAX(measured->cycles, 1));
    else if (trial->parent != NO_ID)
        learn(search, trial->lesson,
              measured->is_ok
                  ? sum(sum(node.position, search->nodes.items[trial->parent].position, -1), trial->known, -1)
                  : failure);
    ARRAY_EACH (other, search->nodes)
        node.is_open &= !other->is_open || !beats(other->position, node.position);
    if (node.is_open) {
        ARRAY_EACH (other, search->nodes)
            other->is_open &= !beats(node.position, other->position);
        changes_propose_growth(search->arena, measured, &node.changes);
        changes_propose_trimming(search->arena, measured, &node.changes);
        if (search->options->ranks_by_time)
            changes_propose_timing(search->arena, measured, &node.changes);
        node.is_tried = ARENA_NEW(search->arena, bool, node.changes.count);
    }
    ARRAY_PUSH(search->arena, search->nodes, node);
}

/* Lower is better. */
static double score(const Search *search, const Goal *goal, Effect position)
{
    Effect base = search->nodes.items[0].position;
    double excess = (goal->keeps_cycles ? MAX(position.cycles - base.cycles, 0) : 0) +
                    (goal->keeps_area ? MAX(position.area - base.area, 0) : 0);
    if (search->options->most_cycles > 0)
        excess += 2 * MAX(position.cycles - search->base_cycle - log(search->options->most_cycles), 0);
    if (search->options->most_area > 0)
        excess += 2 * MAX(position.area - log(search->options->most_area), 0);
    return goal->cycle_weight * position.cycles + (1 - goal->cycle_weight) * position.area + penalty * excess;
}

static Effect expected_effect(const Search *search, const Change *change, bool *is_known)
{
    uint32_t id = map_get_name(&search->lesson_ids, change->title);
    *is_known = id != NO_ID;
    return *is_known ? blend(change->guess, search->lessons.items[id], trust_in_lessons) : change->guess;
}

static void add_change(Search *search, Trial *trial, const Change *change)
{
    trial->title =
        trial->title ? arena_format(search->arena, "%s; %s", trial->title, change->title) : change->title;
    ARRAY_EACH (step, change->steps)
        ARRAY_PUSH(search->arena, trial->steps, *step);
}

/* Whether the change is about a kind of part, such as buses, that the trial changes already. For files and
 * units, it is the one part that counts. */
static bool overlaps(Arena *arena, const Trial *trial, const Change *change)
{
    const char *noun = strchr(change->steps.items[0], '-');
    size_t length = strcspn(noun, " ");
    if (strncmp(noun, "-file", length) == 0 || strncmp(noun, "-unit", length) == 0 ||
        strncmp(noun, "-operation", length) == 0)
        length += 1 + strcspn(noun + length + 1, " ");
    const char *subject = arena_substring(arena, noun, length);
    ARRAY_EACH (step, trial->steps)
        if (strstr(*step, subject))
            return true;
    return false;
}

static void add_companions(Search *search, const Goal *goal, Effect position, Trial *trial)
{
    const Node *node = &search->nodes.items[trial->parent];
    for (uint32_t round = random_below(&search->random, COMPANION_LIMIT + 1); round; round--) {
        uint32_t best = NO_ID;
        Effect best_effect = {0};
        for (uint32_t i = 0; i < node->changes.count; i++) {
            bool is_known;
            Effect effect = expected_effect(search, &node->changes.items[i], &is_known);
            if (is_known && !is_futile(search, &node->changes.items[i]) &&
                !overlaps(search->arena, trial, &node->changes.items[i]) &&
                score(search, goal, sum(position, effect, 1)) + noise <
                    score(search, goal, sum(position, best_effect, 1))) {
                best = i;
                best_effect = effect;
            }
        }
        if (best == NO_ID)
            return;
        add_change(search, trial, &node->changes.items[best]);
        position = sum(position, best_effect, 1);
        trial->known = sum(trial->known, best_effect, 1);
    }
}

/* Designs that others beat are a last resort. */
bool search_next(Search *search, Trial *trial)
{
    const Goal *goal = &goals[search->turn++ % COUNT_OF(goals)];
    uint32_t parent = NO_ID, chosen = 0;
    double best_score = INFINITY;
    Effect best_position = {0};
    for (uint32_t id = 0; id < search->nodes.count; id++) {
        const Node *node = &search->nodes.items[id];
        for (uint32_t i = 0; i < node->changes.count; i++) {
            if (node->is_tried[i] || is_futile(search, &node->changes.items[i]))
                continue;
            bool is_known;
            Effect position =
                sum(node->position, expected_effect(search, &node->changes.items[i], &is_known), 1);
            double value = score(search, goal, position) + (node->is_open ? 0 : penalty) -
                           (is_known ? 1 : 3) * noise * random_below(&search->random, 1024) / 1024;
            if (value < best_score) {
                best_score = value;
                best_position = position;
                parent = id;
                chosen = i;
            }
        }
    }
    if (parent == NO_ID)
        return false;
    Node *node = &search->nodes.items[parent];
    node->is_tried[chosen] = true;
    *trial = (Trial){.parent = parent, .lesson = node->changes.items[chosen].title};
    add_change(search, trial, &node->changes.items[chosen]);
    add_companions(search, goal, best_position, trial);
    return true;
}
