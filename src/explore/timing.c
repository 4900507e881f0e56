/* Changes that trade cycles against the clock period. A guess is of the run time. */
#include "explore/changes.h"

#include "support/bits.h"

#include <math.h>

/* Guesses, as logarithms. A deeper unit gains at most a third of the period, and only down to that of a plain
 * ALU. */
static const double most_gain = 0.4, least_gain = 0.03, plain_period_ns = 4, deeper_area = 0.02;
static const Effect shallower = {-0.02, -0.01};
/* Of a delay slot more or fewer, which may pay either way. */
static const Effect other_slots = {-0.015, 0};

static uint32_t interval_of(const UnitOperation *operation)
{
    uint32_t cycles = 1;
    ARRAY_EACH (resource, operation->resources)
        cycles = MAX(cycles, resource->cycles);
    return cycles;
}

/* A long latency changes by half, since one cycle of it makes little odds. */
static void propose_latencies(Arena *arena, const Machine *machine, const Unit *unit, bool is_deeper,
                              Effect guess, ChangeArray *changes)
{
    Change change = {
        .title = arena_format(arena, "%s latencies in %s", is_deeper ? "longer" : "shorter", unit->name),
        .guess = guess};
    ARRAY_EACH (timing, unit->operations) {
        const Operation *operation = &machine->operations.items[timing->operation];
        uint32_t latency = operation->output_count ? ARRAY_LAST(timing->operands).latency_cycles : 0;
        uint32_t step = MAX(is_deeper ? latency / 2 : latency / 3, 1),
                 changed = is_deeper ? latency + step : latency - step;
        if (!latency || !changed)
            continue;
        uint32_t interval = interval_of(timing) > 1 ? MAX(interval_of(timing) * changed / latency, 2) : 1;
        ARRAY_PUSH(arena, change.steps,
                   arena_format(arena, "set-operation %s %s latency=%u interval=%u", unit->name,
                                operation->name, changed, interval));
    }
    if (change.steps.count)
        ARRAY_PUSH(arena, *changes, change);
}

static void propose_slots(Arena *arena, uint32_t slots, ChangeArray *changes)
{
    ARRAY_PUSH(arena, *changes,
               change_create(arena, arena_format(arena, "%u delay slot%s", slots, slots == 1 ? "" : "s"),
                             arena_format(arena, "set-control delay-slots=%u", slots), other_slots));
}

void changes_propose_timing(Arena *arena, const Measurement *measured, ChangeArray *changes)
{
    const Machine *machine = measured->cost.machine;
    double gain = log(measured->cost.period_ns / plain_period_ns);
    Effect deeper = {-fmax(fmin(gain, most_gain), least_gain), deeper_area};
    for (UnitId id = 0; id < machine->units.count; id++) {
        bool is_slowest = id == measured->cost.slowest_unit;
        if (id != machine->control_unit)
            propose_latencies(arena, machine, &machine->units.items[id], is_slowest,
                              is_slowest ? deeper : shallower, changes);
    }
    propose_slots(arena, machine->delay_slots + 1, changes);
    if (machine->delay_slots)
        propose_slots(arena, machine->delay_slots - 1, changes);
}
