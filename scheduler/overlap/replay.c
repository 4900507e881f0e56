#include "scheduler/overlap/replay.h"

#include "scheduler/module/accesses.h"
#include "support/random.h"

#include <string.h>

/* These keep hashes of different things apart. */
enum { SALT_ENTRY = 1, SALT_NUMBER, SALT_ADDRESS, SALT_RESULT, SALT_MERGE, SALT_CUT, SALT_DEAD };

static uint64_t mix(uint64_t first, uint64_t second)
{
    Random random = {first * UINT64_C(0x2545f4914f6cdd1d) ^ second};
    return random_next(&random) + first;
}

static Content content_named(uint64_t number)
{
    return (Content){number, number};
}

const ReplayModel *replay_model(Arena *arena, const Function *function)
{
    const Target *target = function->target;
    ReplayModel model = {.function = function, .tested = ids_unset(arena, target->machine->guards.count)};
    for (LocationId id = 0; id < target->locations.count; id++) {
        const Location *location = target_location(target, id);
        if (location->is_unlatched)
            ARRAY_PUSH(arena, model.unlatched, id);
        if (location->guards[0] == NO_ID && location->guards[1] == NO_ID)
            continue;
        if (location->guard_cycles >= REPLAY_HISTORY)
            return NULL;
        for (int inverted = 0; inverted < 2; inverted++)
            if (location->guards[inverted] != NO_ID)
                model.tested[location->guards[inverted]] = id;
        if (location->guard_cycles)
            ARRAY_PUSH(arena, model.guarding, id);
    }
    ARRAY_EACH (region, function->regions)
        ARRAY_EACH (item, region->items)
            model.has_barriers |= item->step && item->step->opcode == MACHINE_BARRIER;
    return ARENA_COPY(arena, &model, 1);
}

Replay *replay_create(Arena *arena, const ReplayModel *model)
{
    Replay *replay = ARENA_NEW(arena, Replay, 1);
    uint32_t count = model->function->target->locations.count;
    replay->model = model;
    replay->contents = ARENA_NEW(arena, Content, count);
    replay->is_copied = ARENA_NEW(arena, bool, count);
    replay->history = ARENA_NEW(arena, Content, (size_t)REPLAY_HISTORY * model->guarding.count);
    return replay;
}

void replay_start(Replay *replay, Facts facts, const RegisterSet *live_in)
{
    uint32_t count = replay->model->function->target->locations.count;
    replay->facts = facts;
    replay->live_in = live_in;
    replay->cycle = REPLAY_HISTORY;
    replay->result_count = replay->store_count = 0;
    replay->effects = replay->order = 0;
    replay->has_failed = false;
    memset(replay->is_copied, 0, count);
    replay_forget(replay);
}

void replay_forget(Replay *replay)
{
    uint32_t count = replay->model->function->target->locations.count;
    uint64_t name = mix(SALT_ENTRY, (uint64_t)replay->cycle);
    for (LocationId id = 0; id < count; id++)
        replay->contents[id] = content_named(name++);
    for (uint32_t index = 0; index < REPLAY_HISTORY * replay->model->guarding.count; index++)
        replay->history[index] = content_named(name++);
}

void replay_assign(Replay *replay, const Replay *other)
{
    uint32_t count = replay->model->function->target->locations.count;
    Content *contents = replay->contents, *history = replay->history;
    bool *is_copied = replay->is_copied;
    *replay = *other;
    replay->contents = memcpy(contents, other->contents, count * sizeof *contents);
    replay->is_copied = memcpy(is_copied, other->is_copied, count);
    replay->history = history;
    for (uint32_t index = 0; index < REPLAY_HISTORY * replay->model->guarding.count; index++)
        history[index] = other->history[index];
}

static Content *history_of(const Replay *replay, uint32_t position, int32_t cycle)
{
    return &replay->history[position * REPLAY_HISTORY + (uint32_t)cycle % REPLAY_HISTORY];
}

static Content guard_content(const Replay *replay, GuardId guard)
{
    LocationId id = replay->model->tested[guard];
    int32_t delay = target_location(replay->model->function->target, id)->guard_cycles;
    return delay ? *history_of(replay, ids_find(replay->model->guarding, id), replay->cycle - delay)
                 : replay->contents[id];
}

uint64_t replay_condition(const Replay *replay, GuardId guard)
{
    return guard_content(replay, guard).condition;
}

static bool is_inverted(const Replay *replay, GuardId guard)
{
    return replay->model->function->target->machine->guards.items[guard].inverted;
}

GuardState replay_guard(const Replay *replay, GuardId guard)
{
    if (guard == NO_ID)
        return GUARD_HOLDS;
    uint64_t condition = replay_condition(replay, guard);
    for (const Fact *fact = replay->facts.items; fact < replay->facts.items + replay->facts.count; fact++)
        if (fact->condition == condition)
            return fact->holds != is_inverted(replay, guard) ? GUARD_HOLDS : GUARD_FAILS;
    return GUARD_UNKNOWN;
}

static Content source_content(const Replay *replay, const ScheduledMove *move)
{
    if (move->source != NO_ID)
        return replay->contents[move->source];
    return content_named(move->constant.kind == CONSTANT_NUMBER
                             ? mix(SALT_NUMBER, (uint64_t)move->constant.number)
                             : mix(SALT_ADDRESS, (uint64_t)move->cycle));
}

uint64_t replay_source(const Replay *replay, const ScheduledMove *move)
{
    return source_content(replay, move).number;
}

/* `guard` is all 0 for a write that surely happens. */
static void write_location(Replay *replay, LocationId id, Content content, Content guard, bool is_copy)
{
    Content *place = &replay->contents[id];
    /* What the copied code did not ask for cannot matter to it, even under a guard that fails. */
    if (is_copy && !replay->is_copied[id] && !registers_have(replay->live_in, id))
        *place = content_named(SALT_DEAD);
    replay->is_copied[id] |= is_copy;
    if (guard.number)
        content = (Content){mix(mix(guard.number, content.number), place->number),
                            mix(mix(guard.condition, content.condition), place->condition)};
    *place = content;
}

static bool keeps_order(const Replay *replay, const ScheduledMove *trigger, const Operation *operation)
{
    const Step *step = trigger->step;
    bool accesses = operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    return step_keeps_order(replay->model->function->target, step) ||
           (accesses && replay->model->has_barriers);
}

/* The earlier stores that the access may meet. Stores to one object keep their order, whatever their types.
 */
static uint64_t stores_before(const Replay *replay, const Step *step, bool stores)
{
    uint64_t sum = 0;
    for (const Store *store = replay->stores; store < replay->stores + replay->store_count; store++) {
        const MemoryAccess *earlier = store->step->memory, *later = step->memory;
        const Function *function = replay->model->function;
        if (!earlier || !later || (stores && !accesses_lie_apart(earlier, later)) ||
            accesses_may_meet(function, earlier, later) || accesses_may_meet(function, later, earlier))
            sum += store->number;
    }
    return sum;
}

/* Returns a number for this run of the operation. */
static uint64_t number_operation(Replay *replay, const ScheduledMove *trigger, uint64_t guard)
{
    const Target *target = replay->model->function->target;
    const Operation *operation = target_operation(target, trigger->starts->operation);
    uint64_t number = mix(mix(SALT_RESULT, (uint64_t)trigger->cycle), guard);
    for (uint32_t input = 0; input < operation->input_count; input++)
        number = mix(number, replay->contents[alternative_location(target, trigger->starts, input)].number);
    bool accesses = operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    if (accesses)
        number =
            mix(number, stores_before(replay, trigger->step, operation->flags & OPERATION_WRITES_MEMORY));
    if (trigger->step && !trigger->way_out && keeps_order(replay, trigger, operation))
        number = mix(number, replay->order);
    if (accesses || move_is_control(target, trigger) ||
        (trigger->step && !step_is_speculable(target->machine, trigger->step)))
        replay->effects += number;
    return number;
}

static void start_operation(Replay *replay, const ScheduledMove *trigger, uint64_t number, Content guard,
                            bool is_copy)
{
    const Target *target = replay->model->function->target;
    const Operation *operation = target_operation(target, trigger->starts->operation);
    if (trigger->step && !trigger->way_out && keeps_order(replay, trigger, operation))
        replay->order += number;
    replay->has_failed |= replay->store_count == REPLAY_ACCESS_LIMIT ||
                          replay->result_count + operation->output_count > REPLAY_RESULT_LIMIT;
    if (replay->has_failed)
        return;
    if (operation->flags & OPERATION_WRITES_MEMORY)
        replay->stores[replay->store_count++] = (Store){trigger->step, number};
    for (uint32_t index = operation->input_count; index < operation->input_count + operation->output_count;
         index++)
        replay->results[replay->result_count++] =
            (Result){.port = alternative_location(target, trigger->starts, index),
                     .cycle = replay->cycle + (int32_t)trigger->starts->operands[index].latency_cycles,
                     .content = {mix(number, index), mix(mix(SALT_RESULT, (uint64_t)trigger->cycle), index)},
                     .guard = guard,
                     .is_copy = is_copy};
}

static void land_results(Replay *replay)
{
    ARRAY_EACH (id, replay->model->unlatched)
        replay->contents[*id] = content_named(SALT_DEAD);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < replay->result_count; index++) {
        Result result = replay->results[index];
        if (result.cycle > replay->cycle) {
            replay->results[kept++] = result;
            continue;
        }
        for (uint32_t other = index + 1; other < replay->result_count; other++)
            replay->has_failed |= replay->results[other].port == result.port &&
                                  replay->results[other].cycle == result.cycle &&
                                  replay->results[other].is_copy != result.is_copy;
        write_location(replay, result.port, result.content, result.guard, result.is_copy);
        if (result.guard.number &&
            target_location(replay->model->function->target, result.port)->is_unlatched)
            replay->contents[result.port] = content_named(SALT_DEAD);
    }
    replay->result_count = kept;
}

static Content unknown_guard(const Replay *replay, GuardId guard)
{
    Content tested = guard_content(replay, guard);
    uint64_t polarity = mix(SALT_MERGE, is_inverted(replay, guard));
    return (Content){mix(tested.number, polarity) | 1, mix(tested.condition, polarity)};
}

/* A port with no latch may be read only as a result arrives, even by a move that nothing needs. */
static bool reads_empty_port(const Replay *replay, const ScheduledMove *move)
{
    return move->source != NO_ID &&
           target_location(replay->model->function->target, move->source)->is_unlatched &&
           replay->contents[move->source].number == SALT_DEAD;
}

static Content cut_to_destination(const Target *target, const ScheduledMove *move, Content content)
{
    uint32_t bits = target_storage(target, target_storage_of(target, move->destination))->width_bits;
    if (bits < target->word_bits)
        content.number = mix(mix(SALT_CUT, bits), content.number);
    return content;
}

void replay_step(Replay *replay, ScheduledMoveArray moves, uint32_t first_copy)
{
    const Target *target = replay->model->function->target;
    struct {
        bool runs;
        uint64_t number;
        Content guard, content;
    } states[2 * (MACHINE_BUS_LIMIT + 1)];
    for (uint32_t index = 0; index < moves.count; index++) {
        const ScheduledMove *move = &moves.items[index];
        GuardState state = replay_guard(replay, move->guard);
        states[index].runs = state != GUARD_FAILS;
        replay->has_failed |= states[index].runs && reads_empty_port(replay, move);
        /* The facts are about the conditions of jumps, and hold only while those are computed as before. */
        if (move->guard != NO_ID && move_is_control(target, move))
            replay->effects += mix((uint64_t)move->cycle, guard_content(replay, move->guard).number);
        states[index].guard = state == GUARD_UNKNOWN ? unknown_guard(replay, move->guard) : (Content){0};
        states[index].content = cut_to_destination(target, move, source_content(replay, move));
    }
    for (uint32_t position = 0; position < replay->model->guarding.count; position++)
        *history_of(replay, position, replay->cycle) =
            replay->contents[replay->model->guarding.items[position]];
    for (uint32_t index = 0; index < moves.count; index++) {
        const ScheduledMove *move = &moves.items[index];
        for (uint32_t own = 0; index >= first_copy && states[index].runs && own < first_copy; own++)
            replay->has_failed |= states[own].runs && moves.items[own].destination == move->destination;
        /* A trigger's operand is used at once, so it need not be merged with the port's old value. */
        if (states[index].runs && !move->starts)
            write_location(replay, move->destination, states[index].content, states[index].guard,
                           index >= first_copy);
    }
    /* An access does not see the stores of its own cycle. */
    for (uint32_t index = 0; index < moves.count; index++)
        if (states[index].runs && moves.items[index].starts) {
            replay->contents[moves.items[index].destination] = states[index].content;
            states[index].number = number_operation(replay, &moves.items[index], states[index].guard.number);
        }
    for (uint32_t index = 0; index < moves.count; index++)
        if (states[index].runs && moves.items[index].starts)
            start_operation(replay, &moves.items[index], states[index].number, states[index].guard,
                            index >= first_copy);
    replay->cycle++;
    land_results(replay);
}
