/* On its own, a region waits at its head for its first loads, and at an exit for the jump's delay slots. Here
 * the first instructions of the destination are merged, cycle for cycle, with the last ones before the exit,
 * and the jump skips them:
 *
 *      ?b0 next -> jump                     ?b0 next+2 -> jump
 *      ALU -> r1                            ALU -> r1, ?b0 ALU -> LSU.ld32
 *      r2 -> ALU.add              becomes   !b0 r2 -> ALU.add, ?b0 r3 -> ALU.shl
 *   next: r1 -> LSU.ld32
 *      r3 -> ALU.shl
 *
 * A copied move takes the guard of the jump where that is there to take, and a move that only the other paths
 * need takes the opposite one. A copy reads a value from wherever it is at that time.
 *
 * What must hold is not argued case by case; each merge is replayed beside the code that it replaces.
 * - On the path of the exit, every location that a copy writes holds in each cycle what it would in the
 *   destination, the live registers are the same at the end, and so are the effects and their order.
 * - On every other path through these instructions, the live locations, the results in flight and the effects
 *   are the same. A load counts as an effect, so none is added.
 * - Each instruction still fits the buses, and no two operations reserve one resource. */
#include "scheduler/overlap/edge.h"

#include "scheduler/overlap/buses.h"

#include <stdlib.h>

enum { PATH_LIMIT = REPLAY_FACT_LIMIT, FIRST_COPY_NAME = 1 << 20 };

/* A way through the instructions that may change. */
typedef struct {
    Facts facts;
    uint32_t end;
    BitSet live;
} Path;

typedef struct {
    Overlapper *overlapper;
    const Target *target;
    Layout *layout;
    LayoutExit *exit;
    const Layout *destination;
    uint32_t longest; /* the most cycles that an operation here takes */
    uint32_t warm,
        clean;      /* a replay begins at the first, and knows all that is in flight from the second on */
    uint32_t first; /* that may change */
    Path own, others[PATH_LIMIT];
    uint32_t other_count;
    GuardId *guards;  /* by instruction from `first`: one that holds only on the exit's path, or NO_ID */
    bool *is_foreign; /* by a move's name: only other paths need it */
    ScheduledMoveArray *merged; /* by instruction from `first` */
    uint32_t *own_counts;       /* of those: the moves before the copies */
} Window;

static ScheduledMoveArray moves_at(const Window *window, uint32_t index)
{
    return window->layout->instructions.items[index].moves;
}

static void run_plain(const Window *window, Replay *replay, uint32_t from, uint32_t to)
{
    for (uint32_t index = from; index < to; index++)
        replay_step(replay, moves_at(window, index), moves_at(window, index).count);
}

/* Leaves the replay before instruction `to`. */
static void start_replay(const Window *window, Replay *replay, Facts facts, uint32_t to)
{
    replay_start(replay, facts, &window->exit->live);
    run_plain(window, replay, window->warm, window->clean);
    if (window->clean)
        replay_forget(replay);
    run_plain(window, replay, window->clean, to);
}

static void add_fact(Facts *facts, Fact fact)
{
    for (uint32_t index = 0; index < facts->count; index++)
        if (facts->items[index].condition == fact.condition)
            return;
    if (facts->count < REPLAY_FACT_LIMIT)
        facts->items[facts->count++] = fact;
}

/* `taken` is by exit: what holds if its jump is taken, or condition 0. The path is that of `exit`, or with
 * `goes_on` the one that passes it. */
static Path make_path(const Window *window, const Fact *taken, const LayoutExit *exit, bool goes_on)
{
    const LayoutExit *exits = window->layout->exits.items;
    Arena *arena = window->overlapper->arena;
    Path path = {.end = exit->end};
    if (!goes_on && taken[exit - exits].condition)
        add_fact(&path.facts, taken[exit - exits]);
    for (uint32_t index = window->layout->exits.count; index--;) {
        /* No jump is taken in the delay slots of one that is. */
        bool is_passed =
            goes_on ? &exits[index] <= exit : &exits[index] != exit && exits[index].jump < exit->end;
        if (is_passed && taken[index].condition)
            add_fact(&path.facts, (Fact){taken[index].condition, !taken[index].holds});
    }
    if (goes_on) {
        path.live = layout_live_locations(arena, window->overlapper->model, window->layout, exit->end);
    } else {
        path.live = bitset_create(arena, window->target->locations.count);
        layout_add_live_beyond(exit, path.live);
    }
    return path;
}

static bool find_paths(Window *window)
{
    Replay *replay = window->overlapper->actual;
    const LayoutExit *exits = window->layout->exits.items;
    Fact *taken = ARENA_NEW(window->overlapper->arena, Fact, window->layout->exits.count);
    uint32_t index = window->clean;
    start_replay(window, replay, (Facts){0}, index);
    ARRAY_EACH (exit, window->layout->exits) {
        if (exit->guard == NO_ID || exit->jump < index || exit->jump >= window->exit->end)
            continue;
        run_plain(window, replay, index, exit->jump);
        index = exit->jump;
        taken[exit - exits] = (Fact){replay_condition(replay, exit->guard),
                                     !window->target->machine->guards.items[exit->guard].inverted};
    }
    window->own = make_path(window, taken, window->exit, false);
    if (window->exit->kind == EXIT_BRANCH)
        window->others[window->other_count++] = make_path(window, taken, window->exit, true);
    for (const LayoutExit *exit = exits; exit < window->exit; exit++) {
        if (exit->end <= window->first)
            continue;
        if (window->other_count == PATH_LIMIT)
            return false;
        window->others[window->other_count++] = make_path(window, taken, exit, false);
    }
    return true;
}

static bool is_shared(const Window *window, uint32_t index)
{
    for (uint32_t other = 0; other < window->other_count; other++)
        if (window->others[other].end > index)
            return true;
    return false;
}

static GuardId opposite_of(const Window *window, GuardId guard)
{
    const Machine *machine = window->target->machine;
    GuardId opposite = guard == NO_ID ? NO_ID : machine->guards.items[guard].opposite;
    return opposite != NO_ID && window->overlapper->model->tested[opposite] != NO_ID ? opposite : NO_ID;
}

/* Tries the jump's own guard, or for want of one the opposite of the previous jump's. */
static void find_guards(Window *window)
{
    const LayoutExit *exit = window->exit;
    GuardId guard = exit->guard;
    if (guard == NO_ID && exit->kind != EXIT_BRANCH && exit > window->layout->exits.items)
        guard = opposite_of(window, exit[-1].guard);
    Replay *replay = window->overlapper->actual;
    replay_assign(replay, window->overlapper->start);
    for (uint32_t index = window->first; index < exit->end; index++) {
        bool serves = guard != NO_ID && is_shared(window, index) &&
                      replay_guard(replay, guard) == GUARD_HOLDS &&
                      replay_condition(replay, guard) == window->own.facts.items[0].condition;
        window->guards[index - window->first] = serves ? guard : NO_ID;
        run_plain(window, replay, index, index + 1);
    }
}

static bool agree_on(const Replay *expected, const Replay *actual, BitSet live)
{
    BITSET_EACH (id, live)
        if (expected->contents[id].number != actual->contents[id].number)
            return false;
    return expected->effects == actual->effects && !expected->has_failed && !actual->has_failed;
}

/* A port with no latch must be filled on every path that the checker sees, and it knows no guard's value. */
static bool can_take_guard(const Target *target, const ScheduledMove *move)
{
    return move->guard == NO_ID && !move->form &&
           !(move->starts ? move->starts->has_unlatched_result
                          : target_location(target, move->destination)->is_unlatched);
}

static bool can_squash(const Window *window, const ScheduledMove *move, uint32_t index)
{
    return can_take_guard(window->target, move) && !move_is_control(window->target, move) &&
           opposite_of(window, window->guards[index - window->first]) != NO_ID;
}

static bool path_survives_without_foreign_moves(const Window *window)
{
    Replay *actual = window->overlapper->actual;
    ScheduledMove kept[MACHINE_BUS_LIMIT + 1];
    replay_assign(actual, window->overlapper->start);
    for (uint32_t index = window->first; index < window->exit->end; index++) {
        uint32_t count = 0;
        ARRAY_EACH (move, moves_at(window, index))
            if (!window->is_foreign[move->cycle])
                kept[count++] = *move;
        replay_step(actual, (ScheduledMoveArray){kept, count, count}, count);
    }
    return agree_on(window->overlapper->expected, actual, window->own.live);
}

/* From the last to the first, so that a move's readers are gone when it is tried. */
static void find_foreign_moves(const Window *window)
{
    replay_assign(window->overlapper->expected, window->overlapper->start);
    run_plain(window, window->overlapper->expected, window->first, window->exit->end);
    for (uint32_t index = window->exit->end; index-- > window->first;)
        for (int triggers = 1; triggers >= 0; triggers--)
            ARRAY_EACH (move, moves_at(window, index))
                if ((move->starts != NULL) == triggers && can_squash(window, move, index)) {
                    window->is_foreign[move->cycle] = true;
                    window->is_foreign[move->cycle] = path_survives_without_foreign_moves(window);
                }
}

/* Lets the copy read the value from where it is now, if that is not yet where the destination has it. */
static bool find_source(const Window *window, ScheduledMove *copy)
{
    const Target *target = window->target;
    const Replay *actual = window->overlapper->actual;
    uint64_t wanted = replay_source(window->overlapper->expected, copy);
    if (replay_source(actual, copy) == wanted)
        return true;
    /* A register must get no more bits than the move's own bus gave it. */
    bool is_cut = copy->source != NO_ID && copy->bus != NO_ID && copy->destination < target->register_count &&
                  target->machine->buses.items[copy->bus].width_bits <
                      target_storage(target, target_storage_of(target, copy->destination))->width_bits;
    if (is_cut || !function_optimises(actual->model->function, OPTIMISE_BYPASSING))
        return false;
    copy->bus = NO_ID;
    for (uint32_t index = window->clean; index < window->exit->end; index++)
        ARRAY_EACH (move, moves_at(window, index))
            if (move->source == NO_ID && !move->form && move->constant.kind == CONSTANT_NUMBER &&
                replay_source(actual, move) == wanted) {
                copy->source = NO_ID;
                copy->constant = move->constant;
                return true;
            }
    for (copy->source = target->locations.count; copy->source--;)
        if (actual->contents[copy->source].number == wanted &&
            target_hops(target, target_storage_of(target, copy->source),
                        target_storage_of(target, copy->destination)) == 1)
            return true;
    return false;
}

static bool writes(ScheduledMoveArray moves, LocationId location)
{
    ARRAY_EACH (move, moves)
        if (move->destination == location)
            return true;
    return false;
}

/* Copies come last. */
static int compare_names(const void *first, const void *second)
{
    return ((const ScheduledMove *)first)->cycle - ((const ScheduledMove *)second)->cycle;
}

/* Sets the merged instruction. A write to a register that a copy has written comes too late for this path. */
static bool merge_instruction(const Window *window, uint32_t index, ScheduledMoveArray copies, GuardId guard)
{
    Arena *arena = window->overlapper->arena;
    ScheduledMoveArray *merged = &window->merged[index - window->first];
    merged->count = 0;
    ARRAY_EACH (move, moves_at(window, index)) {
        bool is_overtaken =
            move->destination < window->target->register_count &&
            (window->overlapper->actual->is_copied[move->destination] || writes(copies, move->destination));
        if (is_overtaken && !is_shared(window, index))
            continue;
        ARRAY_PUSH(arena, *merged, *move);
        if (guard != NO_ID && (is_overtaken || window->is_foreign[move->cycle]) &&
            can_squash(window, move, index))
            ARRAY_LAST(*merged).guard = opposite_of(window, guard);
    }
    window->own_counts[index - window->first] = merged->count;
    ARRAY_EACH (move, copies) {
        ScheduledMove copy = *move;
        if (!find_source(window, &copy))
            return false;
        bool takes_guard = guard != NO_ID && can_take_guard(window->target, &copy);
        if (copy.starts && copy.starts->tail_cycles > 1 && !takes_guard && is_shared(window, index))
            return false;
        copy.guard = takes_guard ? guard : copy.guard;
        ARRAY_PUSH(arena, *merged, copy);
    }
    if (!assign_buses(window->target, *merged))
        return false;
    if (merged->count)
        qsort(merged->items, merged->count, sizeof *merged->items, compare_names);
    return true;
}

static bool copies_agree(const Window *window)
{
    const Replay *expected = window->overlapper->expected, *actual = window->overlapper->actual;
    for (LocationId id = 0; id < window->target->locations.count; id++)
        if (expected->is_copied[id] && expected->contents[id].number != actual->contents[id].number)
            return false;
    return true;
}

static ScheduledMoveArray name_copies(const Window *window, uint32_t index)
{
    ScheduledMoveArray copies = window->destination->instructions.items[index].moves;
    copies.items = ARENA_COPY(window->overlapper->arena, copies.items, copies.count);
    for (uint32_t position = 0; position < copies.count; position++)
        copies.items[position].cycle =
            (int32_t)(FIRST_COPY_NAME + index * (MACHINE_BUS_LIMIT + 1) + position);
    return copies;
}

/* Merges so many instructions, and follows the exit's path. */
static bool merge(const Window *window, uint32_t count)
{
    Replay *expected = window->overlapper->expected, *actual = window->overlapper->actual;
    uint32_t end = window->exit->end;
    replay_assign(actual, window->overlapper->start);
    run_plain(window, actual, window->first, end - count);
    replay_assign(expected, actual);
    run_plain(window, expected, end - count, end);
    for (uint32_t index = end - count; index < end; index++) {
        ScheduledMoveArray copies = name_copies(window, index - (end - count));
        GuardId guard = window->guards[index - window->first];
        if (!merge_instruction(window, index, copies, guard) &&
            (guard == NO_ID || !merge_instruction(window, index, copies, NO_ID)))
            return false;
        replay_step(expected, copies, 0);
        replay_step(actual, window->merged[index - window->first], window->own_counts[index - window->first]);
        if (!copies_agree(window))
            return false;
    }
    bool agrees = agree_on(expected, actual, window->own.live);
    while (agrees && (expected->result_count || actual->result_count)) {
        replay_step(expected, (ScheduledMoveArray){0}, 0);
        replay_step(actual, (ScheduledMoveArray){0}, 0);
        agrees = copies_agree(window) && !actual->has_failed;
    }
    return agrees;
}

static uint64_t sum_results(const Replay *replay)
{
    uint64_t sum = 0;
    for (uint32_t index = 0; index < replay->result_count; index++)
        sum += replay->results[index].content.number;
    return sum;
}

static bool path_is_unharmed(const Window *window, const Path *path, uint32_t count)
{
    Replay *expected = window->overlapper->expected, *actual = window->overlapper->actual;
    uint32_t from = window->exit->end - count;
    if (path->end <= from)
        return true;
    start_replay(window, expected, path->facts, from);
    replay_assign(actual, expected);
    run_plain(window, expected, from, path->end);
    for (uint32_t index = from; index < path->end; index++)
        replay_step(actual, window->merged[index - window->first], window->own_counts[index - window->first]);
    /* A guard with a latency would show the copy's value later on. */
    ARRAY_EACH (id, window->overlapper->model->guarding)
        if (actual->is_copied[*id])
            return false;
    return agree_on(expected, actual, path->live) && sum_results(expected) == sum_results(actual);
}

static bool reservations_meet(const Alternative *first, const Alternative *second, int32_t delay)
{
    ARRAY_EACH (one, first->reservations)
        ARRAY_EACH (other, second->reservations)
            if (one->resource == other->resource &&
                one->start_cycle < delay + other->start_cycle + other->cycles &&
                delay + other->start_cycle < one->start_cycle + one->cycles)
                return true;
    return false;
}

static bool resources_are_free(const Window *window, uint32_t index, const ScheduledMove *copy)
{
    for (uint32_t other = window->warm; other < window->exit->end; other++)
        ARRAY_EACH (move, moves_at(window, other))
            if (move->starts &&
                reservations_meet(copy->starts, move->starts, (int32_t)other - (int32_t)index))
                return false;
    return true;
}

static bool try_overlap(const Window *window, uint32_t count)
{
    if (!merge(window, count))
        return false;
    for (uint32_t index = window->exit->end - count; index < window->exit->end; index++)
        ARRAY_EACH (move, window->merged[index - window->first])
            if (move->cycle >= FIRST_COPY_NAME && move->starts && !resources_are_free(window, index, move))
                return false;
    BitSet copied = bitset_create(window->layout->arena, window->target->locations.count);
    for (LocationId id = 0; id < window->target->locations.count; id++)
        if (window->overlapper->expected->is_copied[id])
            bitset_add(copied, id);
    for (uint32_t other = 0; other < window->other_count; other++)
        if (!path_is_unharmed(window, &window->others[other], count))
            return false;
    for (uint32_t index = window->exit->end - count; index < window->exit->end; index++) {
        ScheduledMoveArray moves = window->merged[index - window->first];
        window->layout->instructions.items[index].moves = (ScheduledMoveArray){
            ARENA_COPY(window->layout->arena, moves.items, moves.count), moves.count, moves.count};
    }
    window->exit->offset = count;
    window->exit->copied = copied;
    return true;
}

/* Names the moves that a replay may see. Returns their number. */
static uint32_t name_moves(const Window *window)
{
    uint32_t count = 0;
    for (uint32_t index = window->warm; index < window->exit->end; index++)
        ARRAY_EACH (move, moves_at(window, index))
            move->cycle = (int32_t)count++;
    return count;
}

static bool open_window(Window *window, uint32_t limit, uint32_t frozen)
{
    const LayoutExit *exit = window->exit;
    uint32_t first = MAX(exit->end - MIN(limit, exit->end), MAX(exit->floor, frozen));
    uint32_t warm = MAX(first - MIN(first, window->longest + REPLAY_HISTORY), exit->history);
    window->warm = warm;
    window->clean = warm ? warm + window->longest : 0;
    window->first = MAX(first, window->clean);
    return window->first < exit->end;
}

void overlap_edge(Overlapper *overlapper, Region *region, LayoutExit *exit, const Region *destination,
                  uint32_t limit, uint32_t frozen)
{
    Arena *arena = overlapper->arena;
    Window window = {.overlapper = overlapper,
                     .target = overlapper->target,
                     .layout = region->layout,
                     .exit = exit,
                     .destination = destination->layout,
                     .longest = region->layout->longest_operation_cycles};
    if (!open_window(&window, limit, frozen))
        return;
    ArenaMark mark = arena_mark(arena);
    uint32_t most = exit->end - window.first;
    window.is_foreign = ARENA_NEW(arena, bool, name_moves(&window));
    window.guards = ARENA_NEW(arena, GuardId, most);
    window.merged = ARENA_NEW(arena, ScheduledMoveArray, most);
    window.own_counts = ARENA_NEW(arena, uint32_t, most);
    if (find_paths(&window)) {
        start_replay(&window, overlapper->start, window.own.facts, window.first);
        find_guards(&window);
        find_foreign_moves(&window);
        while (most && !try_overlap(&window, most))
            most--;
    }
    arena_release(arena, mark);
}
