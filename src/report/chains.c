#include "report/chains.h"

#include "report/dataflow.h"
#include "report/twins.h"
#include "support/bits.h"

#include <inttypes.h>
#include <string.h>

enum { STEP_LIMIT = 6, LEAF_LIMIT = 3, LOOP_PASSES = 3, LEAST_SHARE_INVERSE = 200 };

typedef struct {
    Arena *arena, *scratch;
    const Machine *machine;
    FlowValueArray values;
    ChainArray chains;
    Map formulas;
    uint32_t members[STEP_LIMIT], member_count; /* the root first */
    uint64_t program_number;
} Finder;

/* A tree, written out. */
typedef struct {
    Text formula, name, steps;
    IdArray leaves;
    const char *results[STEP_LIMIT]; /* by member, once its step is written */
    uint32_t step_count, slow_step_count, width_bits;
    const FlowValue *slowest;
} Spelling;

static uint32_t find_member(const Finder *finder, uint32_t value)
{
    return ids_find((IdArray){(uint32_t *)finder->members, finder->member_count, STEP_LIMIT}, value);
}

static bool is_member(const Finder *finder, uint32_t value)
{
    return find_member(finder, value) != NO_ID;
}

/* Whether it is more than wires and one gate for each bit. */
static bool is_slow(const Finder *finder, const FlowValue *value, const Operation *operation)
{
    OperationId id = value->operation->operation;
    if (operation->input_count == 2 && operation->operands[1].width_bits < 8)
        return !finder->values.items[value->inputs[1]].is_constant;
    return strncmp(operation->name, "and", 3) != 0 && strncmp(operation->name, "ior", 3) != 0 &&
           strncmp(operation->name, "xor", 3) != 0 && strncmp(operation->name, "sx", 2) != 0 &&
           id != OPERATION_NOT;
}

static uint32_t latency_of(const FlowValue *value)
{
    return ARRAY_LAST(value->operation->operands).latency_cycles;
}

/* Distances, masks and factors become wires. Other constants vary from place to place, and stay inputs. */
static bool absorbs_constant(const Operation *operation, uint32_t operand)
{
    return operation->operands[operand].width_bits < 8 || strncmp(operation->name, "and", 3) == 0 ||
           strncmp(operation->name, "mul", 3) == 0;
}

static const char *spell_leaf(const Finder *finder, Spelling *spelling, uint32_t id)
{
    if (ids_find(spelling->leaves, id) == NO_ID)
        ARRAY_PUSH(finder->scratch, spelling->leaves, id);
    uint32_t position = ids_find(spelling->leaves, id);
    text_format(&spelling->formula, "%c", 'a' + position);
    return arena_format(finder->scratch, "IO(%u)", position + 1);
}

/* Returns what the DAG calls the value. Of two inputs that may trade places, a member comes first and a
 * constant last, so that equal trees are spelt alike. */
static const char *spell(const Finder *finder, Spelling *spelling, uint32_t id)
{
    const FlowValue *value = &finder->values.items[id];
    const Operation *operation = &finder->machine->operations.items[value->operation->operation];
    uint32_t inputs[FLOW_INPUT_LIMIT], left = operation->swapped[0], right = operation->swapped[1];
    memcpy(inputs, value->inputs, sizeof inputs);
    if (operation->can_swap && (finder->values.items[inputs[left]].is_constant ||
                                (is_member(finder, inputs[right]) && !is_member(finder, inputs[left])))) {
        inputs[left] = value->inputs[right];
        inputs[right] = value->inputs[left];
    }
    Text arguments = {.arena = finder->scratch};
    text_format(&spelling->formula, "%s(", operation->name);
    for (uint32_t operand = 0; operand < operation->input_count; operand++) {
        const FlowValue *input = &finder->values.items[inputs[operand]];
        const char *argument;
        text_append(&spelling->formula, operand ? ", " : "");
        if (is_member(finder, inputs[operand])) {
            argument = spell(finder, spelling, inputs[operand]);
        } else if (input->is_constant && absorbs_constant(operation, operand)) {
            argument = arena_format(
                finder->scratch, "%" PRId64,
                bits_sign_extend(input->constant, MAX(operation->operands[operand].width_bits, 32)));
            text_append(&spelling->formula, argument);
        } else {
            argument = spell_leaf(finder, spelling, inputs[operand]);
        }
        text_format(&arguments, "%s, ", argument);
        spelling->width_bits = MAX(spelling->width_bits, operation->operands[operand].width_bits);
    }
    text_append(&spelling->formula, ")");
    const char **written = &spelling->results[find_member(finder, id)];
    if (*written)
        return *written;
    spelling->slow_step_count += is_slow(finder, value, operation);
    text_format(&spelling->name, "%s%s", spelling->name.length ? "_" : "", operation->name);
    if (!spelling->slowest || latency_of(value) >= latency_of(spelling->slowest))
        spelling->slowest = value;
    bool is_root = id == finder->members[0];
    const char *result = is_root ? arena_format(finder->scratch, "IO(%u)", spelling->leaves.count + 1)
                                 : arena_format(finder->scratch, "t%u", ++spelling->step_count);
    if (!is_root)
        text_format(&spelling->steps, "      SimValue %s;\n", result);
    text_format(&spelling->steps, "      EXEC_OPERATION(%s, %s%s);\n", operation->name,
                text_string(&arguments), result);
    return *written = result;
}

typedef struct {
    const Finder *finder;
    IdArray leaves;
} Tree;

static uint64_t evaluate(const Tree *tree, const uint64_t *leaves, uint32_t id)
{
    const FlowValue *value = &tree->finder->values.items[id];
    if (!is_member(tree->finder, id))
        return ids_find(tree->leaves, id) == NO_ID ? value->constant : leaves[ids_find(tree->leaves, id)];
    OperationId operation = value->operation->operation;
    uint64_t inputs[FLOW_INPUT_LIMIT] = {0};
    for (uint32_t operand = 0; operand < base_operations[operation].input_count; operand++)
        inputs[operand] = evaluate(tree, leaves, value->inputs[operand]);
    return twin_evaluate(tree->finder->machine, operation, inputs);
}

static uint64_t evaluate_tree(const void *context, const uint64_t *leaves)
{
    const Tree *tree = context;
    return evaluate(tree, leaves, tree->finder->members[0]);
}

/* `definition` lacks the name as yet. */
static Chain make_chain(const Finder *finder, const Spelling *spelling)
{
    Arena *arena = finder->arena;
    const char *type = spelling->width_bits > 32 ? "ULongWord" : "UIntWord";
    Text body = {.arena = arena};
    text_format(&body,
                "    <description>%s</description>\n    <inputs>%u</inputs>\n    <outputs>1</outputs>\n",
                text_string(&spelling->formula), spelling->leaves.count);
    for (uint32_t operand = 0; operand <= spelling->leaves.count; operand++)
        text_format(&body, "    <%s id=\"%u\" type=\"%s\"/>\n",
                    operand < spelling->leaves.count ? "in" : "out", operand + 1, type);
    text_format(&body, "    <trigger-semantics>\n%s    </trigger-semantics>\n",
                text_string(&spelling->steps));
    return (Chain){.formula = arena_string(arena, text_string(&spelling->formula)),
                   .name = arena_string(arena, text_string(&spelling->name)),
                   .definition = text_string(&body),
                   .twin = twin_find(finder->machine, spelling->leaves.count, evaluate_tree,
                                     &(Tree){finder, spelling->leaves}),
                   .unit = spelling->slowest->unit,
                   .latency_cycles =
                       latency_of(spelling->slowest) + (MAX(spelling->slow_step_count, 1) - 1) / 2};
}

static uint32_t input_count_of(const Finder *finder, const FlowValue *value)
{
    return finder->machine->operations.items[value->operation->operation].input_count;
}

/* How often the members use the value. */
static uint32_t count_uses(const Finder *finder, uint32_t id)
{
    uint32_t count = 0;
    for (uint32_t member = 0; member < finder->member_count; member++) {
        const FlowValue *value = &finder->values.items[finder->members[member]];
        for (uint32_t operand = 0; operand < input_count_of(finder, value); operand++)
            count += value->inputs[operand] == id;
    }
    return count;
}

static void count_tree(Finder *finder, uint64_t runs)
{
    Spelling spelling = {.formula = {.arena = finder->scratch},
                         .name = {.arena = finder->scratch},
                         .steps = {.arena = finder->scratch}};
    spell(finder, &spelling, finder->members[0]);
    const char *formula = text_string(&spelling.formula);
    if (spelling.leaves.count == 0 || spelling.leaves.count > LEAF_LIMIT)
        return;
    if (map_get_name(&finder->formulas, formula) == NO_ID) {
        map_put_name(&finder->formulas, formula, finder->chains.count);
        ARRAY_PUSH(finder->arena, finder->chains, make_chain(finder, &spelling));
    }
    Chain *chain = &finder->chains.items[map_get_name(&finder->formulas, formula)];
    chain->saved_operations += runs * (finder->member_count - 1);
    for (uint32_t member = 0; member < finder->member_count; member++) {
        const FlowValue *value = &finder->values.items[finder->members[member]];
        ARRAY_PUSH(finder->arena, chain->sites,
                   finder->program_number << 48 | (uint64_t)value->unit << 32 | value->address);
    }
}

/* One instruction twice would be two iterations of a loop. */
static bool repeats_member(const Finder *finder, const FlowValue *value)
{
    for (uint32_t member = 0; member < finder->member_count; member++)
        if (finder->values.items[finder->members[member]].address == value->address &&
            finder->values.items[finder->members[member]].unit == value->unit)
            return true;
    return false;
}

/* Members join from the latest back, so each set is made once, and a value's users are there before it. */
static void grow(Finder *finder, uint64_t runs)
{
    if (finder->member_count > 1) {
        ArenaMark start = arena_mark(finder->scratch);
        count_tree(finder, runs);
        arena_release(finder->scratch, start);
    }
    uint32_t tried[STEP_LIMIT * FLOW_INPUT_LIMIT], tried_count = 0;
    for (uint32_t member = 0; member < finder->member_count && finder->member_count < STEP_LIMIT; member++) {
        const FlowValue *value = &finder->values.items[finder->members[member]];
        for (uint32_t operand = 0; operand < input_count_of(finder, value); operand++) {
            uint32_t id = value->inputs[operand];
            const FlowValue *input = &finder->values.items[id];
            if (!input->operation || id >= finder->members[finder->member_count - 1] ||
                input->use_count != count_uses(finder, id) || repeats_member(finder, input) ||
                ids_find((IdArray){tried, tried_count, tried_count}, id) != NO_ID)
                continue;
            tried[tried_count++] = finder->members[finder->member_count++] = id;
            grow(finder, runs);
            finder->member_count--;
        }
    }
}

static void search_block(Finder *finder, const Observation *observation, const CodeRange *block)
{
    uint32_t passes = 1, end = block->end;
    ARRAY_EACH (loop, observation->loops)
        if (loop->first == block->first && loop->end <= block->end) {
            passes = LOOP_PASSES;
            end = loop->end;
        }
    finder->scratch = arena_create();
    finder->values = dataflow_trace(finder->scratch, &observation->program, block->first, end, passes);
    for (uint32_t root = 0; root < finder->values.count; root++) {
        const FlowValue *value = &finder->values.items[root];
        finder->members[0] = root;
        finder->member_count = 1;
        if (value->operation && value->pass == passes / 2)
            grow(finder, observation->runs[value->address]);
    }
    arena_destroy(finder->scratch);
}

/* A chain that overlaps those chosen counts for less, so that they are not all variants of one. */
static ChainArray choose(const Finder *finder, uint32_t limit, uint64_t least_saving)
{
    ChainArray chosen = {0};
    Map taken = {.arena = finder->arena};
    while (chosen.count < limit) {
        Chain *best = NULL;
        double best_worth = 0;
        ARRAY_EACH (chain, finder->chains) {
            uint32_t overlap = 0;
            ARRAY_EACH (site, chain->sites)
                overlap += map_get_number(&taken, *site) != NO_ID;
            double worth = (double)chain->saved_operations * (1 - 0.9 * overlap / chain->sites.count);
            if (chain->saved_operations > least_saving && worth > best_worth) {
                best = chain;
                best_worth = worth;
            }
        }
        if (!best)
            break;
        ARRAY_PUSH(finder->arena, chosen, *best);
        ARRAY_EACH (site, best->sites)
            map_put_number(&taken, *site, 0);
        best->saved_operations = 0;
    }
    return chosen;
}

static void name_chains(const Finder *finder)
{
    Map names = {.arena = finder->arena};
    ARRAY_EACH (chain, finder->chains) {
        const char *stem = chain->name;
        for (uint32_t number = 2; map_get_name(&names, chain->name) != NO_ID ||
                                  machine_find_operation(finder->machine, chain->name) != NO_ID;
             number++)
            chain->name = arena_format(finder->arena, "%s_%u", stem, number);
        map_put_name(&names, chain->name, 0);
        chain->definition =
            arena_format(finder->arena, "  <operation>\n    <name>%s</name>\n%s  </operation>\n", chain->name,
                         chain->definition);
    }
}

ChainArray chains_find(Arena *arena, const Observation *observations, uint32_t count, uint32_t limit)
{
    Finder finder = {.arena = arena, .machine = observations->program.machine, .formulas = {.arena = arena}};
    uint64_t cycles = 0;
    for (const Observation *observation = observations; observation < observations + count; observation++) {
        cycles += observation->cycles;
        finder.program_number++;
        ARRAY_EACH (block, observation->map.blocks)
            if (block->first < block->end && observation->runs[block->first])
                search_block(&finder, observation, block);
    }
    finder.chains = choose(&finder, limit, cycles / LEAST_SHARE_INVERSE);
    name_chains(&finder);
    return finder.chains;
}

const char *chains_module(Arena *arena, const Chain *chains, uint32_t count)
{
    Text module = {.arena = arena};
    text_append(&module, "<osal version=\"0.1\">\n");
    for (uint32_t i = 0; i < count; i++)
        text_append(&module, chains[i].definition);
    text_append(&module, "</osal>\n");
    return text_string(&module);
}
