/* Selects custom operations whose DAGs stand, step for step, among the machine's own operations.
 *
 * ir/patterns.c finds an operation however the source spells it. This finds the chains that only unrolling,
 * strength reduction and selection make, which are those that a designer reads in a schedule. */
#include "compile/select/values.h"
#include "machine/dag.h"
#include "support/bits.h"

enum { DAG_STEP_LIMIT = 12, STEP_INPUT_LIMIT = 3 };

typedef struct {
    DagValue wanted;
    Operand found;
} Pair;

/* First the pairs that agree, then those still to compare. */
typedef struct {
    const Values *values;
    const Dag *dag;
    uint32_t block, count;
    Pair pairs[1 + DAG_STEP_LIMIT * STEP_INPUT_LIMIT];
} Match;

static bool only_computes(const Operation *operation)
{
    return !operation->flags && !operation->shares_state_with.count && operation->output_count == 1;
}

/* A narrower operand would cut a value that the steps pass on whole. */
static bool is_candidate(const Target *target, OperationId id, const Dag *dag)
{
    const Operation *operations = target->machine->operations.items, *operation = &operations[id];
    bool suits = only_computes(operation) && target_can_use(target, id) && dag->steps.count > 1 &&
                 dag->steps.count <= DAG_STEP_LIMIT && dag->outputs[0].kind == DAG_RESULT;
    for (uint32_t index = 0; suits && index <= operation->input_count; index++)
        suits = operation->operands[index].width_bits == target->machine->word_bits;
    ARRAY_EACH (step, dag->steps)
        suits &= only_computes(&operations[step->operation]) &&
                 operations[step->operation].input_count <= STEP_INPUT_LIMIT;
    return suits;
}

static bool are_equal(Operand first, Operand second)
{
    return first.kind == second.kind && first.id == second.id && first.offset == second.offset;
}

static const Pair *find_pair(const Match *match, uint32_t count, DagValueKind kind, uint32_t index)
{
    for (const Pair *pair = match->pairs; pair < match->pairs + count; pair++)
        if (pair->wanted.kind == kind && pair->wanted.index == index)
            return pair;
    return NULL;
}

/* A step whose result something else uses would have to stay. */
static bool frees_its_steps(const Match *match)
{
    for (const Pair *pair = match->pairs + 1; pair < match->pairs + match->count; pair++) {
        uint32_t uses = 0;
        for (uint32_t other = 1; other < match->count; other++)
            uses += are_equal(match->pairs[other].found, pair->found);
        if (pair->wanted.kind == DAG_RESULT && uses < match->values->uses[pair->found.id])
            return false;
    }
    return true;
}

/* Compares the pairs from `next` on. After a failure, `count` is as it was. */
static bool compare_pairs(Match *match, uint32_t next)
{
    if (next == match->count)
        return frees_its_steps(match);
    const Machine *machine = match->values->emitter->target->machine;
    Pair pair = match->pairs[next];
    if (pair.wanted.kind == DAG_CONSTANT)
        return pair.found.kind == OPERAND_NUMBER &&
               !(((uint64_t)pair.found.offset ^ pair.wanted.constant) & bits_mask(machine->word_bits)) &&
               compare_pairs(match, next + 1);
    const Pair *known = find_pair(match, next, pair.wanted.kind, pair.wanted.index);
    if (known || pair.wanted.kind == DAG_INPUT)
        return (!known || are_equal(known->found, pair.found)) && compare_pairs(match, next + 1);

    const DagStep *step = &match->dag->steps.items[pair.wanted.index];
    const MachineInstruction *source = definition_of(match->values, pair.found);
    if (!source || source->opcode != MACHINE_OPERATION || source->operation != step->operation ||
        source->is_volatile || source->unit != NO_ID || match->values->homes[pair.found.id] != match->block)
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

/* From the end of each block, so that a chain is taken from its last step. */
static void apply_everywhere(Emitter *emitter, OperationId id, const Dag *dag)
{
    Values values = index_values(emitter);
    uint32_t input_count = emitter->target->machine->operations.items[id].input_count;
    for (uint32_t block = 0; block < emitter->function->blocks.count; block++) {
        MachineBlock *code = &emitter->function->blocks.items[block];
        for (uint32_t position = code->instructions.count; position--;) {
            MachineInstruction *root = &code->instructions.items[position];
            if (root->outputs.count != 1)
                continue;
            Match match = {
                &values, dag, block, 1, {{dag->outputs[0], value_operand(root->outputs.items[0])}}};
            if (!compare_pairs(&match, 0))
                continue;
            Operand inputs[OPERATION_OPERAND_LIMIT];
            for (uint32_t index = 0; index < input_count; index++) {
                const Pair *pair = find_pair(&match, match.count, DAG_INPUT, index);
                inputs[index] = pair ? pair->found : number_operand(0);
            }
            rewrite(&values, root, id, inputs, input_count);
        }
    }
    propagate_operands(emitter);
}

void match_custom_operations(Emitter *emitter)
{
    const Machine *machine = emitter->target->machine;
    for (uint32_t size = DAG_STEP_LIMIT; size; size--)
        for (OperationId id = BASE_OPERATION_COUNT; id < machine->operations.count; id++)
            for (uint32_t index = 0; index < machine->operations.items[id].dag_count; index++) {
                const Dag *dag = &machine->operations.items[id].dags[index];
                if (dag->steps.count == size && is_candidate(emitter->target, id, dag))
                    apply_everywhere(emitter, id, dag);
            }
}
