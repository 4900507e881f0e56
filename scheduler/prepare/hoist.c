/* A long immediate takes buses in every iteration; a register costs a read port. */
#include "scheduler/allocate/pressure.h"
#include "scheduler/prepare/prepare.h"

#include <stdlib.h>

typedef struct {
    int64_t number;
    float gain;
    uint32_t order;
} Candidate;
typedef ARRAY(Candidate) CandidateArray;

static bool port_takes_number(const Target *target, const Way *way, uint32_t input, int64_t number)
{
    const Station *port = target_station(target, target_port_station(target, way->operands[input].port));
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
        ARRAY_EACH (way, target->ways[step->operation])
            if (port_takes_number(target, way, input, number) ||
                (swaps && port_takes_number(target, way,
                                            operation->swapped[0] + operation->swapped[1] - input, number)))
                return 0;
        slots = MAX(slots, 1);
    }
    return (float)slots / (float)target->machine->buses.count;
}

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *left = first, *right = second;
    if (left->gain != right->gain)
        return left->gain > right->gain ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

static CandidateArray find_candidates(const Function *function, const Loop *loop)
{
    const float least_cost = 0.2F;
    CandidateArray candidates = {0};
    Map positions = {.arena = function->arena};
    ARRAY_EACH (id, loop->nodes)
        ARRAY_EACH (step, cfg_node(function->cfg, *id)->steps)
            for (uint32_t input = 0; input < step->inputs.count; input++) {
                float cost = cost_of_use(function->target, step, input);
                if (cost < least_cost)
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

void hoist_constants(Function *function)
{
    Cfg *cfg = function->cfg;
    if (!cfg->loops.count)
        return;
    Liveness liveness = liveness_find(function->arena, cfg);
    const LoopNeeds *needs = find_loop_needs(function->arena, function, &liveness);
    int32_t pool = (int32_t)function->compilation->pool.count;
    for (LoopId id = 0; id < cfg->loops.count; id++) {
        const Loop *loop = &cfg->loops.items[id];
        if (!loop->is_innermost)
            continue;
        int32_t room =
            pool - pool / 8 -
            (int32_t)(needs[id].pressure - needs[id].passing + registers_count(&needs[id].clobbers));
        float entries = cfg_node(cfg, cfg_node(cfg, loop->header)->dominator)->frequency;
        CandidateArray candidates = find_candidates(function, loop);
        ARRAY_EACH (candidate, candidates) {
            /* It may also push a value that the loop does not use out to memory. */
            bool displaces = room <= (int32_t)needs[id].passing;
            if (room-- > 0 && candidate->gain > entries * (displaces ? 4 : 1.5F))
                hoist(function, loop, candidate->number);
        }
    }
}
