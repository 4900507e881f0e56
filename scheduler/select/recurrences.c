/* Balances a sum, or any operation that is as associative, across the back edge of a loop of one node. Where
 * one trip ends with p = late + early and the next goes on with p + other, the next trip gets both terms and
 * computes late + (early + other). That takes an operation more, and one less on the recurrence.
 *
 * What must hold: the two new parameters always join to p, so on entry they are p's argument and the
 * operation's neutral element. */
#include "scheduler/select/selector.h"

enum { INDEPENDENT = -1 };

typedef struct {
    Selector *selector;
    NodeId id;
    Node *node;
    Operand parameter;
    int32_t *depths; /* by step: the cycles from the parameter to its result, or INDEPENDENT */
} Recurrence;

static int32_t depth_of(const Recurrence *recurrence, Operand operand)
{
    if (operands_equal(operand, recurrence->parameter))
        return 0;
    const Definition *definition =
        operand.kind == OPERAND_VALUE ? &recurrence->selector->definitions[operand.id] : NULL;
    return definition && definition->step && definition->node == recurrence->id
               ? recurrence->depths[definition->index]
               : INDEPENDENT;
}

/* With the result of `hastened`, if any, as early as the parameter. */
static void find_depths(const Recurrence *recurrence, const Step *hastened)
{
    const Target *target = recurrence->selector->target;
    for (uint32_t index = 0; index < recurrence->node->steps.count; index++) {
        const Step *step = &recurrence->node->steps.items[index];
        int32_t depth = INDEPENDENT;
        STEP_EACH_USE (use, step)
            depth = MAX(depth, depth_of(recurrence, *use));
        bool has_unit =
            step->opcode == MACHINE_OPERATION && step->outputs.count && target_has(target, step->operation);
        if (depth != INDEPENDENT && step != hastened)
            depth += has_unit ? (int32_t)target_latency_cycles(target, step->operation) : 1;
        recurrence->depths[index] = depth;
    }
}

/* The step that joins the parameter with a term from elsewhere, or NULL. */
static Step *find_joining_use(const Recurrence *recurrence, OperationId name, Operand *other)
{
    ARRAY_EACH (step, recurrence->node->steps)
        for (int side = 0; side < 2 && name_of(recurrence->selector, step) == name; side++) {
            *other = step->inputs.items[!side];
            if (operands_equal(step->inputs.items[side], recurrence->parameter) &&
                depth_of(recurrence, *other) == INDEPENDENT)
                return step;
        }
    return NULL;
}

static void carry_terms(const Recurrence *recurrence, uint32_t index, Step *use, Operand other,
                        const Operand terms[2])
{
    Selector *selector = recurrence->selector;
    Cfg *cfg = selector->cfg;
    Node *node = recurrence->node;
    Operand late = cfg_new_value(cfg), early = cfg_new_value(cfg), rest = cfg_new_value(cfg);
    Operand neutral = operand_number(name_of(selector, use) == OPERATION_AND ? -1 : 0);
    ARRAY_PUSH(cfg->arena, node->parameters, late);
    ARRAY_PUSH(cfg->arena, node->parameters, early);
    ARRAY_EACH (predecessor, node->predecessors) {
        Edge *edge = cfg_edge(cfg, *predecessor);
        bool repeats = predecessor->from == recurrence->id;
        Operand whole = edge->arguments.items[index];
        ARRAY_PUSH(cfg->arena, edge->arguments, repeats ? terms[0] : whole);
        ARRAY_PUSH(cfg->arena, edge->arguments, repeats ? terms[1] : neutral);
    }
    StepArray steps = {0};
    ARRAY_EACH (step, node->steps) {
        if (step == use) {
            Step first = step_binary(cfg->arena, use->operation, rest, early, other);
            first.place = use->place;
            ARRAY_PUSH(cfg->arena, steps, first);
            rewrite(selector, use, use->operation, OPERANDS(late, rest));
        }
        ARRAY_PUSH(cfg->arena, steps, *step);
    }
    node->steps = steps;
}

static bool shorten(Recurrence *recurrence, uint32_t index, Operand next)
{
    Selector *selector = recurrence->selector;
    /* The steps of another loop may already use values that have no definitions. */
    if (next.kind != OPERAND_VALUE || selector->definitions[next.id].node != recurrence->id)
        return false;
    const Step *join = source_of(selector, next);
    OperationId name = name_of(selector, join);
    if (!is_associative(name) || cfg_is_condition(selector->cfg, recurrence->parameter))
        return false;
    find_depths(recurrence, NULL);
    int32_t cycles = depth_of(recurrence, next);
    bool swaps = depth_of(recurrence, join->inputs.items[0]) < depth_of(recurrence, join->inputs.items[1]);
    Operand terms[] = {join->inputs.items[swaps], join->inputs.items[!swaps]}, other;
    Step *use = find_joining_use(recurrence, name, &other);
    float busy_cycles = (float)(recurrence->node->steps.count + 1) / selector->target->operations_per_cycle;
    if (!use || use == join || depth_of(recurrence, terms[0]) < depth_of(recurrence, terms[1]) + 2 ||
        (float)cycles < MAX(busy_cycles, (float)(selector->target->delay_slots + 1)) + 1)
        return false;
    find_depths(recurrence, use);
    if (depth_of(recurrence, next) == cycles)
        return false;
    carry_terms(recurrence, index, use, other, terms);
    return true;
}

/* The only edge from the node to itself, or NULL. */
static const Edge *find_back_edge(const Node *node, NodeId id)
{
    const Edge *back = NULL;
    uint32_t count = 0;
    ARRAY_EACH (edge, node->successors)
        if (edge->to == id) {
            back = edge;
            count++;
        }
    return count == 1 ? back : NULL;
}

void balance_recurrences(Selector *selector)
{
    if (selector->function->wants_small_code ||
        selector->target->word_registers.count < LEAST_REGISTERS_FOR_TERMS)
        return;
    ARRAY_EACH (id, selector->cfg->order) {
        Node *node = cfg_node(selector->cfg, *id);
        const Edge *back = node->steps.count <= LOOP_STEP_LIMIT ? find_back_edge(node, *id) : NULL;
        Recurrence recurrence = {selector, *id, node,
                                 .depths = ARENA_NEW(selector->arena, int32_t, back ? node->steps.count : 0)};
        /* One for a node, since the definitions then no longer fit its steps. */
        for (uint32_t index = 0; back && index < node->parameters.count; index++) {
            recurrence.parameter = node->parameters.items[index];
            if (shorten(&recurrence, index, back->arguments.items[index]))
                break;
        }
    }
}
