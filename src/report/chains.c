#include "report/chains.h"

#include "report/dataflow.h"
#include "support/bits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STEP_LIMIT = 4, LEAF_LIMIT = 3, LOOP_PASSES = 3, LEAST_SHARE_INVERSE = 200 };

typedef struct {
    Arena *arena, *scratch;
    const Machine *machine;
    FlowValueArray values;
    ChainArray chains;
    Map formulas;
    uint32_t members[STEP_LIMIT], member_count; /* the root first */
    Map counted;                                /* formulas, with the root that they were last counted for */
} Finder;

/* A tree, written out. */
typedef struct {
    Text formula, name, steps;
    IdArray leaves;
    uint32_t step_count, width_bits;
    const FlowValue *slowest;
} Spelling;

static bool is_member(const Finder *finder, uint32_t value)
{
    return ids_find((IdArray){(uint32_t *)finder->members, finder->member_count, STEP_LIMIT}, value) != NO_ID;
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
    return result;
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
                   .unit = spelling->slowest->unit,
                   .latency_cycles = latency_of(spelling->slowest)};
}

static void count_tree(Finder *finder, uint64_t runs)
{
    Spelling spelling = {.formula = {.arena = finder->scratch},
                         .name = {.arena = finder->scratch},
                         .steps = {.arena = finder->scratch}};
    spell(finder, &spelling, finder->members[0]);
    const char *formula = text_string(&spelling.formula);
    if (spelling.leaves.count == 0 || spelling.leaves.count > LEAF_LIMIT ||
        map_get_name(&finder->counted, formula) == finder->members[0])
        return;
    map_put_name(&finder->counted, formula, finder->members[0]);
    if (map_get_name(&finder->formulas, formula) == NO_ID) {
        map_put_name(&finder->formulas, formula, finder->chains.count);
        ARRAY_PUSH(finder->arena, finder->chains, make_chain(finder, &spelling));
    }
    finder->chains.items[map_get_name(&finder->formulas, formula)].saved_operations +=
        runs * (finder->member_count - 1);
}

static void grow(Finder *finder, uint64_t runs)
{
    if (finder->member_count > 1)
        count_tree(finder, runs);
    for (uint32_t member = 0; member < finder->member_count && finder->member_count < STEP_LIMIT; member++) {
        const FlowValue *value = &finder->values.items[finder->members[member]];
        for (uint32_t operand = 0;
             operand < finder->machine->operations.items[value->operation->operation].input_count;
             operand++) {
            const FlowValue *input = &finder->values.items[value->inputs[operand]];
            /* One instruction twice would be two iterations of a loop. */
            bool is_repeat = false;
            for (uint32_t other = 0; other < finder->member_count; other++)
                is_repeat |= finder->values.items[finder->members[other]].address == input->address &&
                             finder->values.items[finder->members[other]].unit == input->unit;
            if (!input->operation || input->use_count != 1 || is_repeat)
                continue;
            finder->members[finder->member_count++] = value->inputs[operand];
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
    finder->counted = (Map){.arena = finder->scratch};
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

static int compare_savings(const void *left, const void *right)
{
    const Chain *first = left, *second = right;
    return first->saved_operations == second->saved_operations  ? strcmp(first->formula, second->formula)
           : first->saved_operations < second->saved_operations ? 1
                                                                : -1;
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
        ARRAY_EACH (block, observation->map.blocks)
            if (block->first < block->end && observation->runs[block->first])
                search_block(&finder, observation, block);
    }
    if (finder.chains.count)
        qsort(finder.chains.items, finder.chains.count, sizeof(Chain), compare_savings);
    finder.chains.count = MIN(finder.chains.count, limit);
    while (finder.chains.count && ARRAY_LAST(finder.chains).saved_operations < cycles / LEAST_SHARE_INVERSE)
        finder.chains.count--;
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
