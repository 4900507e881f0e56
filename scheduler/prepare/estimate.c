#include "scheduler/prepare/estimate.h"

#include "scheduler/module/accesses.h"
#include "scheduler/tuning.h"

Estimate estimate_create(Arena *arena, const Function *function)
{
    return (Estimate){.function = function,
                      .unit_cycles = ARENA_NEW(arena, float, function->target->machine->units.count)};
}

void estimate_begin(Estimate *estimate)
{
    const Function *function = estimate->function;
    ARRAY_RESERVE(function->arena, estimate->ready, function->cfg->value_count);
    estimate->ready.count = function->cfg->value_count;
    estimate->run++;
    estimate->height = estimate->operations = 0;
    estimate->last_store = NULL;
    for (UnitId unit = 0; unit < function->target->machine->units.count; unit++)
        estimate->unit_cycles[unit] = 0;
}

float estimate_ready(const Estimate *estimate, Operand operand)
{
    const ReadyTime *time = operand.kind == OPERAND_VALUE ? &estimate->ready.items[operand.id] : NULL;
    return time && time->run == estimate->run ? time->cycle : 0;
}

float estimate_guard_ready(const Estimate *estimate, Operand condition)
{
    return estimate_ready(estimate, condition) + (float)target_guard_delay(estimate->function->target);
}

void estimate_add_work(Estimate *estimate, float operations, Operand value, float cycle)
{
    if (value.kind == OPERAND_VALUE)
        estimate->ready.items[value.id] = (ReadyTime){estimate->run, cycle};
    estimate->height = MAX(estimate->height, cycle);
    estimate->operations += operations;
}

/* Only the latest store is looked at, which is enough to see a chain through memory. */
static float order_access(Estimate *estimate, const Step *step, float start)
{
    if (estimate->last_store && accesses_may_meet(estimate->function, estimate->last_store, step->memory))
        start = MAX(start, estimate->last_store_cycle + 1);
    if (target_operation(estimate->function->target, step->operation)->flags & OPERATION_WRITES_MEMORY) {
        estimate->last_store = step->memory;
        estimate->last_store_cycle = start;
    }
    return start;
}

static void add_operation(Estimate *estimate, const Step *step, float start)
{
    const Target *target = estimate->function->target;
    AlternativeArray alternatives = target->alternatives[step->operation];
    if (step->memory)
        start = order_access(estimate, step, start);
    ARRAY_EACH (alternative, alternatives)
        estimate->unit_cycles[alternative->unit] += 1 / (float)alternatives.count;
    estimate_add_work(estimate, 1, NO_OPERAND, start + 1);
    ARRAY_EACH (output, step->outputs)
        estimate_add_work(estimate, 0, *output,
                          start + (float)target_latency_cycles(target, step->operation));
}

void estimate_add_steps(Estimate *estimate, StepArray steps, float not_before)
{
    const Target *target = estimate->function->target;
    ARRAY_EACH (step, steps) {
        float start = step_is_speculable(target->machine, step) ? 0 : not_before;
        ARRAY_EACH (input, step->inputs)
            start = MAX(start, estimate_ready(estimate, *input));
        if (step->guard.kind != OPERAND_UNDEFINED)
            start = MAX(start, estimate_guard_ready(estimate, step->guard));
        if (step->opcode == MACHINE_OPERATION)
            add_operation(estimate, step, start);
        else if (step->opcode == MACHINE_SELECT)
            estimate_add_work(estimate, target_select_operations(target), step->outputs.items[0],
                              start + SELECT_CYCLES);
        else if (step->opcode == MACHINE_COPY)
            estimate_add_work(estimate, 0, step->outputs.items[0], start);
    }
}

float estimate_cycles(const Estimate *estimate)
{
    const Target *target = estimate->function->target;
    float busiest = estimate->operations / target->operations_per_cycle;
    for (UnitId unit = 0; unit < target->machine->units.count; unit++)
        busiest = MAX(busiest, estimate->unit_cycles[unit]);
    return MAX(busiest, estimate->height) + SHARE_OF_LESSER_BOUND * MIN(busiest, estimate->height);
}
