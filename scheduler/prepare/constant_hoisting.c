/* A long immediate takes buses in every iteration, and an address in a stack frame takes an addition; a
 * register costs a read port. Both are the same throughout a call, so any place before the loop may make
 * them. */
#include "scheduler/prepare/prepare.h"
#include "scheduler/prepare/pressure.h"
#include "scheduler/tuning.h"

#include <stdlib.h>

typedef struct {
    int64_t number;
    float gain;
    uint32_t order;
} Candidate;
typedef ARRAY(Candidate) CandidateArray;

static bool port_takes_number(const Target *target, const Alternative *alternative, uint32_t input,
                              int64_t number)
{
    const Storage *port =
        target_storage(target, target_port_storage(target, alternative->operands[input].port));
    return target_short_buses(target, number, port->width_bits) & port->input_buses;
}

/* The share of an instruction that the constant takes, beyond what a register would. */
static float cost_of_use(const Target *target, const Step *step, uint32_t input)
{
    int64_t number = step->inputs.items[input].offset;
    if (step->inputs.items[input].kind != OPERAND_NUMBER ||
        (step->opcode != MACHINE_OPERATION && step->opcode != MACHINE_SELECT))
        return 0;
    uint32_t slots = target_number_cost(target, number);
    if (step->opcode == MACHINE_OPERATION) {
        const Operation *operation = target_operation(target, step->operation);
        bool swaps =
            operation->can_swap && (input == operation->swapped[0] || input == operation->swapped[1]);
        ARRAY_EACH (alternative, target->alternatives[step->operation])
            if (port_takes_number(target, alternative, input, number) ||
                (swaps && port_takes_number(target, alternative,
                                            operation->swapped[0] + operation->swapped[1] - input, number)))
                return 0;
        slots = MAX(slots, 1);
    }
    return (float)slots / (float)target->machine->buses.count;
}

static bool is_frame_address(const Function *function, const Step *step)
{
    return step_is_plain(step) && step->operation == function->target->word.add &&
           step->outputs.items[0].kind == OPERAND_VALUE &&
           operands_equal(step->inputs.items[0], operand_register(function->backend->stack_pointer)) &&
           step->inputs.items[1].kind == OPERAND_NUMBER;
}

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *left = first, *right = second;
    if (left->gain != right->gain)
        return left->gain > right->gain ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

static CandidateArray find_candidates(const Function *function, const Loop *loop, bool of_frame)
{
    CandidateArray candidates = {0};
    Map positions = {.arena = function->arena};
    ARRAY_EACH (id, loop->nodes)
        ARRAY_EACH (step, cfg_node(function->cfg, *id)->steps)
            for (uint32_t input = 0; input < step->inputs.count; input++) {
                float cost = !of_frame ? cost_of_use(function->target, step, input)
                             : input && is_frame_address(function, step)
                                 ? MAX(1 / function->target->operations_per_cycle, LEAST_HOISTED_COST)
                                 : 0;
                if (cost < LEAST_HOISTED_COST)
                    continue;
                int64_t number = step->inputs.items[input].offset;
                uint32_t position = map_get_number(&positions, (uint64_t)number);
                if (position == NO_ID) {
                    position = candidates.count;
                    map_put_number(&positions, (uint64_t)number, position);
                    ARRAY_PUSH(function->arena, candidates, (Candidate){number, 0, position});
                }
                candidates.items[position].gain += cost * cfg_node(function->cfg, *id)->frequency;
            }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, compare_candidates);
    return candidates;
}

static void hoist(Function *function, const Loop *loop, int64_t number)
{
    Cfg *cfg = function->cfg;
    Operand value = cfg_new_value(cfg);
    if (cfg_is_condition(cfg, operand_number(number)))
        cfg->types[value.id] = cfg_bank_type(cfg, BANK_GUARD);
    ARRAY_EACH (id, loop->nodes)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            for (uint32_t input = 0; input < step->inputs.count; input++)
                if (operand_is_number(step->inputs.items[input], number) &&
                    cost_of_use(function->target, step, input) > 0)
                    step->inputs.items[input] = value;
    Step copy = step_copy(function->arena, value, operand_number(number));
    node_append(function->arena, cfg_node(cfg, cfg_node(cfg, loop->header)->dominator),
                (StepArray){&copy, 1, 1});
}

static void hoist_frame_address(Function *function, const Loop *loop, int64_t offset)
{
    Cfg *cfg = function->cfg;
    Step sum = step_binary(function->arena, function->target->word.add, cfg_new_value(cfg),
                           operand_register(function->backend->stack_pointer), operand_number(offset));
    ARRAY_EACH (id, loop->nodes)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            if (is_frame_address(function, step) && step->inputs.items[1].offset == offset)
                *step = step_copy(function->arena, step->outputs.items[0], sum.outputs.items[0]);
    node_append(function->arena, cfg_node(cfg, cfg_node(cfg, loop->header)->dominator),
                (StepArray){&sum, 1, 1});
}

static void hoist_from_loops(Function *function, bool of_frame)
{
    Cfg *cfg = function->cfg;
    Liveness liveness = liveness_find(function->arena, cfg);
    const LoopNeeds *needs = find_loop_needs(function->arena, function, &liveness);
    int32_t pool = (int32_t)function->backend->pool.count;
    for (LoopId id = 0; id < cfg->loops.count; id++) {
        const Loop *loop = &cfg->loops.items[id];
        if (!loop->is_innermost)
            continue;
        int32_t room =
            pool - pool / UNHOISTED_REGISTER_SHARE -
            (int32_t)(needs[id].pressure - needs[id].passing + registers_count(&needs[id].clobbers));
        float entries = cfg_node(cfg, cfg_node(cfg, loop->header)->dominator)->frequency;
        CandidateArray candidates = find_candidates(function, loop, of_frame);
        ARRAY_EACH (candidate, candidates) {
            /* It may also push a value that the loop does not use out to memory. */
            bool displaces = room <= (int32_t)needs[id].passing;
            if (room-- > 0 && candidate->gain > entries * (displaces ? DISPLACING_GAIN : HOISTING_GAIN))
                (of_frame ? hoist_frame_address : hoist)(function, loop, candidate->number);
        }
    }
}

void hoist_constants(Function *function)
{
    if (!function->cfg->loops.count || function->wants_small_code)
        return;
    if (function->has_stack_frame) {
        hoist_from_loops(function, true);
        cfg_clean(function->cfg);
    }
    hoist_from_loops(function, false);
}
