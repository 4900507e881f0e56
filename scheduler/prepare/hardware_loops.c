/* Prepares loops whose count is known only at run time for `hwloop`. A loop of one node that ends when an
 * induction variable equals an invariant gets a counter that runs down to 0, which the scheduler can hand to
 * the control unit. A hardware loop cannot be left before its pipeline is full, and its count has few bits,
 * so a test sends all other counts to a copy of the loop:
 *
 *     excess = end - start - least * step
 *     if (excess & ~(limit * step)) the copy; else the loop, with counter = least + excess / step
 *
 * What must hold: the step is a power of two or its negative, and `limit` one less than a power of two. Then
 * the test passes only if the distance is a multiple of the step, in the word's arithmetic, so the variable
 * first equals the end after just `counter` trips, whether or not it wraps. The loop has one entry and one
 * exit, and its values leave only through that exit's parameters, which the copy can feed too. */
#include "cfg/definitions.h"
#include "scheduler/prepare/estimate.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/target/conditions.h"
#include "scheduler/tuning.h"

typedef struct {
    NodeId node;
    uint32_t back; /* the successor that repeats it */
    Predecessor entry;
    Operand start, end; /* of the variable */
    int64_t step;
    bool tests_old_value; /* and so runs once more */
} CountedLoop;

static bool is_own(const Definition *definitions, const CountedLoop *loop, Operand operand)
{
    return operand.kind == OPERAND_VALUE && definitions[operand.id].node == loop->node;
}

/* Whether the operand is a parameter that grows by a constant, or that parameter's next value. */
static bool find_variable(const Function *function, const Definition *definitions, CountedLoop *loop,
                          Operand operand)
{
    const Node *node = cfg_node(function->cfg, loop->node);
    for (uint32_t index = 0; index < node->parameters.count; index++) {
        Operand parameter = node->parameters.items[index],
                next = node->successors.items[loop->back].arguments.items[index];
        const Step *sum = is_own(definitions, loop, next) ? definitions[next.id].step : NULL;
        if (!sum || !step_is_plain(sum) ||
            (!operands_equal(operand, parameter) && !operands_equal(operand, next)))
            continue;
        bool subtracts = sum->operation == function->target->word.subtract;
        if ((!subtracts && sum->operation != function->target->word.add) ||
            !operands_equal(sum->inputs.items[0], parameter) || sum->inputs.items[1].kind != OPERAND_NUMBER ||
            sum->inputs.items[1].offset < -MOST_COUNTED_STEP ||
            sum->inputs.items[1].offset > MOST_COUNTED_STEP)
            continue;
        loop->step = subtracts ? -sum->inputs.items[1].offset : sum->inputs.items[1].offset;
        loop->start = cfg_edge(function->cfg, loop->entry)->arguments.items[index];
        loop->tests_old_value = operands_equal(operand, parameter);
        return __builtin_popcountll((uint64_t)MAX(loop->step, -loop->step)) == 1;
    }
    return false;
}

static bool find_counted_loop(const Function *function, const Definition *definitions, CountedLoop *loop)
{
    const Node *node = cfg_node(function->cfg, loop->node);
    const Step *branch = node_control(node);
    if (!branch || branch->opcode != MACHINE_BRANCH || node->predecessors.count != 2 ||
        node->is_address_taken || !is_own(definitions, loop, branch->guard))
        return false;
    loop->back = node->successors.items[1].to == loop->node;
    loop->entry = node->predecessors.items[node->predecessors.items[0].from == loop->node];
    const Step *test = definitions[branch->guard.id].step;
    if (loop->entry.from == loop->node || node->successors.items[loop->back].repeats.trip_count || !test ||
        !step_is_plain(test) ||
        relation_of(function->target, test->operation) != (loop->back ? RELATION_EQ : RELATION_NE))
        return false;
    uint32_t variable = is_own(definitions, loop, test->inputs.items[1]);
    loop->end = test->inputs.items[!variable];
    return !is_own(definitions, loop, loop->end) &&
           find_variable(function, definitions, loop, test->inputs.items[variable]);
}

/* The trips that fill the pipeline, by estimate; or 0 if the branch is too little of the loop to matter. */
static uint32_t find_least_trips(Estimate *estimate, const Node *node)
{
    const Target *target = estimate->function->target;
    estimate_begin(estimate);
    estimate_add_steps(estimate, node->steps, 0);
    float lead = (float)target->delay_slots + 1,
          interval = estimate->operations / target->operations_per_cycle;
    if (estimate->operations > MOST_COUNTED_OPERATIONS || interval < lead * LEAST_COUNTED_LOAD)
        return 0;
    return (uint32_t)(estimate->height / MAX(interval, lead)) + SPARE_STAGES;
}

/* Gives the loop an exit node of its own, whose parameters stand for the loop's values in all later code. */
static void close_loop(Cfg *cfg, const Definition *definitions, const CountedLoop *loop)
{
    uint32_t *outer = ids_unset(cfg->arena, cfg->value_count), value_count = cfg->value_count;
    NodeId exit = cfg_split_edge(cfg, loop->node, !loop->back);
    ARRAY(Operand *) uses = {0};
    for (NodeId id = 0; id < cfg->nodes.count; id++) {
        if (id == loop->node)
            continue;
        ARRAY_EACH (step, cfg_node(cfg, id)->steps)
            STEP_EACH_USE (use, step)
                ARRAY_PUSH(cfg->arena, uses, use);
        ARRAY_EACH (edge, cfg_node(cfg, id)->successors)
            ARRAY_EACH (argument, edge->arguments)
                ARRAY_PUSH(cfg->arena, uses, argument);
    }
    ARRAY_EACH (use, uses) {
        if ((*use)->id >= value_count || !is_own(definitions, loop, **use))
            continue;
        if (outer[(*use)->id] == NO_ID) {
            Operand parameter = cfg_new_value(cfg);
            outer[(*use)->id] = parameter.id;
            ARRAY_PUSH(cfg->arena, cfg_node(cfg, exit)->parameters, parameter);
            ARRAY_PUSH(cfg->arena, cfg_node(cfg, loop->node)->successors.items[!loop->back].arguments, **use);
        }
        (*use)->id = outer[(*use)->id];
    }
}

static Operand renamed(const uint32_t *names, Operand operand)
{
    return operand.kind == OPERAND_VALUE && names[operand.id] != NO_ID ? operand_value(names[operand.id])
                                                                       : operand;
}

/* With `defines`, each gets a new name. */
static OperandArray rename_all(Cfg *cfg, uint32_t *names, OperandArray operands, bool defines)
{
    OperandArray copies = {0};
    ARRAY_EACH (operand, operands) {
        if (defines && operand->kind == OPERAND_VALUE)
            names[operand->id] = cfg_new_value(cfg).id;
        ARRAY_PUSH(cfg->arena, copies, renamed(names, *operand));
    }
    return copies;
}

static NodeId copy_loop(Cfg *cfg, const CountedLoop *loop)
{
    uint32_t *names = ids_unset(cfg->arena, cfg->value_count);
    NodeId id = cfg_add_node(cfg);
    Node *copy = cfg_node(cfg, id);
    const Node *node = cfg_node(cfg, loop->node);
    copy->parameters = rename_all(cfg, names, node->parameters, true);
    ARRAY_EACH (each, node->steps) {
        Step step = *each;
        step.inputs = rename_all(cfg, names, step.inputs, false);
        step.guard = renamed(names, step.guard);
        step.outputs = rename_all(cfg, names, step.outputs, true);
        ARRAY_PUSH(cfg->arena, copy->steps, step);
    }
    ARRAY_EACH (each, node->successors) {
        Edge edge = *each;
        edge.to = edge.to == loop->node ? id : edge.to;
        edge.probability = 0.5F;
        edge.arguments = rename_all(cfg, names, edge.arguments, false);
        ARRAY_PUSH(cfg->arena, copy->successors, edge);
    }
    return id;
}

static Operand append(Function *function, NodeId id, OperationId generic, Operand first, Operand second)
{
    Step step = step_binary(function->arena, target_word_operation(function->target, generic),
                            cfg_new_value(function->cfg), first, second);
    node_append(function->arena, cfg_node(function->cfg, id), (StepArray){&step, 1, 1});
    return step.outputs.items[0];
}

static void add_test(Function *function, const CountedLoop *loop, NodeId copy, uint32_t least_trips)
{
    const Target *target = function->target;
    Cfg *cfg = function->cfg;
    const Binding *operands = target->alternatives[OPERATION_HWLOOP].items[0].operands;
    int64_t size = MAX(loop->step, -loop->step);
    /* Half of the port's range is left for `least_trips`. */
    uint64_t limit =
        bits_mask(MIN(target->machine->ports.items[operands[0].port].width_bits - 1, MOST_COUNT_BITS));
    NodeId id = cfg_split_edge(cfg, loop->entry.from, loop->entry.index);
    Operand distance = append(function, id, OPERATION_SUB, loop->step > 0 ? loop->end : loop->start,
                              loop->step > 0 ? loop->start : loop->end);
    Operand excess = append(function, id, OPERATION_SUB, distance,
                            operand_number((least_trips - loop->tests_old_value) * size));
    Operand rest =
        append(function, id, OPERATION_AND, excess, operand_number((int64_t)~(limit * (uint64_t)size)));
    Operand fits = append(function, id, OPERATION_EQ, rest, operand_number(0));
    Operand trips =
        append(function, id, OPERATION_SHRU, excess, operand_number(__builtin_ctzll((uint64_t)size)));
    Operand counter = append(function, id, OPERATION_ADD, trips, operand_number(least_trips));
    Node *node = cfg_node(cfg, id);
    ARRAY_PUSH(cfg->arena, node->steps,
               (Step){.opcode = MACHINE_BRANCH, .operation = NO_ID, .unit = NO_ID, .guard = fits});
    Edge other = {.to = copy, .kind = EDGE_JUMP, .probability = UNCOUNTED_PROBABILITY};
    ARRAY_EACH (argument, node->successors.items[0].arguments)
        ARRAY_PUSH(cfg->arena, other.arguments, *argument);
    node->successors.items[0].probability = 1 - UNCOUNTED_PROBABILITY;
    ARRAY_PUSH(cfg->arena, node->successors.items[0].arguments, counter);
    ARRAY_PUSH(cfg->arena, node->successors, other);
}

static void add_counter(Function *function, const CountedLoop *loop, uint32_t least_trips)
{
    Cfg *cfg = function->cfg;
    Operand counter = cfg_new_value(cfg);
    Operand next = append(function, loop->node, OPERATION_ADD, counter, operand_number(-1));
    Operand test =
        append(function, loop->node, loop->back ? OPERATION_EQ : OPERATION_NE, next, operand_number(0));
    Node *node = cfg_node(cfg, loop->node);
    ARRAY_LAST(node->steps).guard = test;
    ARRAY_PUSH(cfg->arena, node->parameters, counter);
    ARRAY_PUSH(cfg->arena, node->successors.items[loop->back].arguments, next);
    node->successors.items[loop->back].repeats.least_trips = least_trips;
}

void count_loops(Function *function)
{
    const Target *target = function->target;
    Cfg *cfg = function->cfg;
    if (!target_fits_hardware_loop(target, 2 * MOST_COUNTED_OPERATIONS) ||
        !target_has_word(target, OPERATION_EQ) || !target_has_word(target, OPERATION_SHRU) ||
        !function_optimises(function, OPTIMISE_PIPELINING) || function->wants_small_code)
        return;
    Estimate estimate = estimate_create(function->arena, function);
    IdArray headers = {0};
    ARRAY_EACH (loop, cfg->loops)
        if (loop->nodes.count == 1)
            ARRAY_PUSH(function->arena, headers, loop->header);
    ARRAY_EACH (header, headers) {
        const Definition *definitions = cfg_find_definitions(function->arena, cfg);
        CountedLoop loop = {.node = *header};
        uint32_t least_trips = find_counted_loop(function, definitions, &loop)
                                   ? find_least_trips(&estimate, cfg_node(cfg, *header))
                                   : 0;
        if (!least_trips || least_trips > MOST_COUNTED_OPERATIONS)
            continue;
        close_loop(cfg, definitions, &loop);
        add_test(function, &loop, copy_loop(cfg, &loop), least_trips);
        add_counter(function, &loop, least_trips);
        cfg_analyse(cfg);
    }
    cfg_simplify(cfg);
}
