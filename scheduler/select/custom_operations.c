/* Selects custom operations whose DAGs stand, step for step, among the machine's own operations.
 *
 * ir/patterns.c finds an operation however the source spells it. This finds the chains that only unrolling,
 * strength reduction and selection make, which are those that a designer reads in a schedule.
 *
 * The operation and each step only compute and cannot trap, and every operand and port holds a whole
 * register. Then the unit does to each bit what the chain did. */
#include "machine/dag.h"
#include "machine/vector.h"
#include "scheduler/select/selector.h"
#include "support/bits.h"

enum { DAG_STEP_LIMIT = 12, STEP_INPUT_LIMIT = 3 };

typedef struct {
    DagValue wanted;
    Operand found;
} Pair;

/* First the pairs that agree, then those still to compare. */
typedef struct {
    Selector *selector;
    const Dag *dag;
    NodeId node;
    uint32_t count;
    Pair pairs[1 + DAG_STEP_LIMIT * STEP_INPUT_LIMIT];
} Match;

static bool only_computes(const Operation *operation)
{
    return !(operation->flags & ~(uint32_t)OPERATION_IS_BIG_ENDIAN) && !operation->shares_state_with.count &&
           operation->output_count == 1;
}

static uint32_t chain_cycles(const Target *target, const Dag *dag)
{
    uint32_t ready[DAG_STEP_LIMIT] = {0};
    for (uint32_t index = 0; index < dag->steps.count; index++) {
        const DagStep *step = &dag->steps.items[index];
        for (uint32_t input = 0; input < target_operation(target, step->operation)->input_count; input++)
            if (step->inputs[input].kind == DAG_RESULT)
                ready[index] = MAX(ready[index], ready[step->inputs[input].index]);
        ready[index] +=
            target_has(target, step->operation) ? target_latency_cycles(target, step->operation) : 1;
    }
    return ready[dag->outputs[0].index];
}

/* A narrower operand or port would cut a value that the steps pass on whole. */
static bool is_candidate(const Target *target, OperationId id, const Dag *dag)
{
    const Operation *operations = target->machine->operations.items, *operation = &operations[id];
    bool suits = only_computes(operation) && target_has(target, id) && dag->steps.count > 1 &&
                 dag->steps.count <= DAG_STEP_LIMIT && dag->outputs[0].kind == DAG_RESULT;
    for (uint32_t index = 0; suits && index <= operation->input_count; index++) {
        uint32_t bits =
            operand_is_wide(target->machine, operation, index) ? target->vector_bits : target->word_bits;
        suits = operation->operands[index].width_bits == bits && target_port_bits(target, id, index) >= bits;
    }
    ARRAY_EACH (step, dag->steps)
        suits &= only_computes(&operations[step->operation]) &&
                 operations[step->operation].input_count <= STEP_INPUT_LIMIT;
    return suits && target_fusion_pays(target, id, dag->steps.count, chain_cycles(target, dag));
}

static const Pair *find_pair(const Match *match, uint32_t count, DagValueKind kind, uint32_t index)
{
    for (const Pair *pair = match->pairs; pair < match->pairs + count; pair++)
        if (pair->wanted.kind == kind && pair->wanted.index == index)
            return pair;
    return NULL;
}

/* One that fills a vector with a number. It stands before the loop, and may well serve other steps. */
static bool is_vector_constant(const Match *match, uint32_t index)
{
    const DagStep *step = &match->dag->steps.items[index];
    return target_operation(match->selector->target, step->operation)->vector.family == VECTOR_BCAST &&
           step->inputs[0].kind == DAG_CONSTANT;
}

/* A step whose result something else uses would have to stay. */
static bool frees_its_steps(const Match *match)
{
    for (const Pair *pair = match->pairs + 1; pair < match->pairs + match->count; pair++) {
        uint32_t uses = 0;
        for (uint32_t other = 1; other < match->count; other++)
            uses += operands_equal(match->pairs[other].found, pair->found);
        if (pair->wanted.kind == DAG_RESULT && !is_vector_constant(match, pair->wanted.index) &&
            uses < match->selector->definitions[pair->found.id].use_count)
            return false;
    }
    return true;
}

/* Compares the pairs from `next` on. After a failure, `count` is as it was. */
static bool compare_pairs(Match *match, uint32_t next)
{
    if (next == match->count)
        return frees_its_steps(match);
    const Machine *machine = match->selector->target->machine;
    Pair pair = match->pairs[next];
    if (pair.wanted.kind == DAG_CONSTANT)
        return pair.found.kind == OPERAND_NUMBER &&
               !(((uint64_t)pair.found.offset ^ pair.wanted.constant) & bits_mask(machine->word_bits)) &&
               compare_pairs(match, next + 1);
    const Pair *known = find_pair(match, next, pair.wanted.kind, pair.wanted.index);
    if (known || pair.wanted.kind == DAG_INPUT)
        return (!known || operands_equal(known->found, pair.found)) && compare_pairs(match, next + 1);

    const DagStep *step = &match->dag->steps.items[pair.wanted.index];
    const Step *source = source_of(match->selector, pair.found);
    if (!step_is_plain(source) || source->operation != step->operation ||
        (match->selector->definitions[pair.found.id].node != match->node &&
         !is_vector_constant(match, pair.wanted.index)))
        return false;
    const Operation *operation = &machine->operations.items[step->operation];
    uint32_t count = match->count;
    for (int swaps = 0; swaps <= operation->can_swap; swaps++) {
        for (uint32_t index = 0; index < operation->input_count; index++)
            match->pairs[match->count++] = (Pair){step->inputs[index], source->inputs.items[index]};
        for (int side = 0; swaps && side < 2; side++)
            match->pairs[count + operation->swapped[side]].found =
                source->inputs.items[operation->swapped[!side]];
        if (compare_pairs(match, next + 1))
            return true;
        match->count = count;
    }
    return false;
}

/* From the end of each node, so that a chain is taken from its last step. */
static void apply_everywhere(Selector *selector, OperationId operation, const Dag *dag)
{
    uint32_t input_count = target_operation(selector->target, operation)->input_count;
    ARRAY_EACH (id, selector->cfg->order) {
        StepArray steps = cfg_node(selector->cfg, *id)->steps;
        for (uint32_t position = steps.count; position--;) {
            Step *root = &steps.items[position];
            if (root->outputs.count != 1)
                continue;
            Match match = {selector, dag, *id, 1, {{dag->outputs[0], root->outputs.items[0]}}};
            if (!compare_pairs(&match, 0))
                continue;
            Operand inputs[OPERATION_OPERAND_LIMIT];
            for (uint32_t index = 0; index < input_count; index++) {
                const Pair *pair = find_pair(&match, match.count, DAG_INPUT, index);
                inputs[index] = pair ? pair->found
                                : operand_is_wide(selector->target->machine,
                                                  target_operation(selector->target, operation), index)
                                    ? NO_OPERAND
                                    : operand_number(0);
            }
            rewrite(selector, root, operation, inputs, input_count);
        }
    }
    cfg_clean(selector->cfg);
    selector->definitions = cfg_find_definitions(selector->arena, selector->cfg);
}

void match_custom_operations(Selector *selector)
{
    const Machine *machine = selector->target->machine;
    for (uint32_t size = DAG_STEP_LIMIT; size; size--)
        for (OperationId id = BASE_OPERATION_COUNT; id < machine->operations.count; id++)
            for (uint32_t index = 0; index < machine->operations.items[id].dag_count; index++) {
                const Dag *dag = &machine->operations.items[id].dags[index];
                if (dag->steps.count == size && is_candidate(selector->target, id, dag))
                    apply_everywhere(selector, id, dag);
            }
}
