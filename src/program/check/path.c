#include "program/check/path.h"

#include "program/check/check.h"

/* The cycles after which the move shows in the guard, or NO_ID if it never does. */
static uint32_t cycles_until_seen(const Machine *machine, const Move *move, const Guard *guard)
{
    bool writes_it = terminals_coincide(move->destination, guard_terminal(guard));
    if (guard->kind == GUARD_REGISTER)
        return writes_it
                   ? machine->guard_latency_cycles + machine->files.items[guard->file].guard_latency_cycles
                   : NO_ID;
    if (writes_it)
        return 1 + port_guard_delay_cycles(machine);
    uint32_t latency = move_result_latency(machine, move, guard->port);
    return latency ? latency + port_guard_delay_cycles(machine) : NO_ID;
}

/* Whether the guard may differ between that cycle and the last. */
static bool may_have_changed(const Path *path, const Guard *guard, uint32_t since)
{
    uint32_t now = path->steps.count - 1;
    for (uint32_t cycle = 0; cycle < now; cycle++)
        ARRAY_EACH (move, flow_instruction(path->flow, path->steps.items[cycle])->moves) {
            uint32_t delay = cycles_until_seen(path->flow->program->machine, move, guard);
            if (delay != NO_ID && cycle + delay > since && cycle + delay <= now)
                return true;
        }
    return false;
}

static bool add_fact(Path *path, GuardId id, bool holds)
{
    if (id == NO_ID)
        return holds;
    const Guard *guard = &path->flow->program->machine->guards.items[id];
    if (guard->kind == GUARD_ALWAYS_TRUE || guard->kind == GUARD_ALWAYS_FALSE)
        return holds == (guard->kind == GUARD_ALWAYS_TRUE);
    if (path->flow->tests_zero[id])
        return holds == guard->inverted;
    for (uint32_t i = path->facts.count; i--;) {
        const GuardFact *latest = &path->facts.items[i];
        if (latest->guard != id && latest->guard != guard->opposite)
            continue;
        bool agrees = (latest->guard == id) == (latest->holds == holds);
        if (!agrees && !may_have_changed(path, guard, latest->cycle))
            return false;
        break;
    }
    ARRAY_PUSH(path->arena, path->facts, (GuardFact){path->steps.count - 1, id, holds});
    return true;
}

bool path_extend(Path *path, StepId id)
{
    const Machine *machine = path->flow->program->machine;
    const Step *step = &path->flow->steps.items[id];
    ARRAY_PUSH(path->arena, path->steps, id);
    ARRAY_EACH (move, flow_instruction(path->flow, id)->moves) {
        bool is_taken = move == step->jump;
        if ((is_taken || move_jumps_if_executed(machine, move)) && !add_fact(path, move->guard, is_taken))
            return false;
    }
    return true;
}

static bool extend_with_history(Path *path, StepId step, uint32_t history_cycles)
{
    StepId before = history_cycles ? flow_only_predecessor(path->flow, step) : NO_ID;
    return (before == NO_ID || extend_with_history(path, before, history_cycles - 1)) &&
           path_extend(path, step);
}

bool path_start(Path *path, StepId step)
{
    path_rewind(path, (PathMark){0, 0});
    /* Far enough for a pair of jumps, the second in the last delay slot of the first. */
    return extend_with_history(path, step, 2 * path->flow->program->machine->delay_slots + 1);
}

bool path_assume_executed(Path *path, const Move *move)
{
    return add_fact(path, move->guard, true);
}

bool path_may_execute(Path *path, const Move *move)
{
    PathMark mark = path_mark(path);
    bool may = path_assume_executed(path, move);
    path_rewind(path, mark);
    return may;
}
