/* Terms of a sum, or of any operation that is as associative, are joined in the order in which they are
 * ready, and a value from the last trip of a loop comes last. Where time is spent on throughput rather than
 * on waiting, the products of a sum first form a few chains of `mac`, which leave the adders free. */
#include "compile/select/values.h"
#include "support/bits.h"

#include <stdlib.h>

typedef struct {
    Operand operand;
    uint32_t ready_cycle, position; /* the position is that of the instruction after its definition */
} Term;
typedef ARRAY(Term) TermArray;

typedef struct {
    const Values *values;
    uint32_t block;
    MachineInstruction *instructions;
    uint32_t *ready_cycles; /* by position */
    InstructionList *added; /* before each position */
    bool *is_carried;       /* by position: computed from the last trip's results, not only loaded by them */
    bool is_loop;
} Balance;

static bool is_associative(OperationId name)
{
    return name == OPERATION_ADD || name == OPERATION_XOR || name == OPERATION_IOR || name == OPERATION_AND;
}

static Term make_term(const Balance *balance, Operand operand)
{
    enum { LATE_CYCLES = 1000 };
    const MachineInstruction *source = definition_of(balance->values, operand);
    if (!source || balance->values->homes[operand.id] != balance->block)
        return (Term){operand, 0, 0};
    uint32_t position = source - balance->instructions;
    bool is_sum = source->opcode == MACHINE_PHI && balance->values->uses[operand.id] == 1;
    return (Term){operand, is_sum ? LATE_CYCLES : balance->ready_cycles[position], position + 1};
}

static void gather_terms(const Balance *balance, const MachineInstruction *root, TermArray *terms)
{
    const Values *values = balance->values;
    ARRAY_PUSH(values->emitter->arena, *terms, make_term(balance, root->inputs.items[0]));
    ARRAY_PUSH(values->emitter->arena, *terms, make_term(balance, root->inputs.items[1]));
    for (uint32_t index = 0; index < terms->count;) {
        const MachineInstruction *part =
            private_source(values, balance->block, terms->items[index].operand, name_of(values, root));
        if (!part) {
            index++;
            continue;
        }
        terms->items[index] = make_term(balance, part->inputs.items[0]);
        ARRAY_PUSH(values->emitter->arena, *terms, make_term(balance, part->inputs.items[1]));
    }
}

static int compare_terms(const void *left, const void *right)
{
    const Term *a = left, *b = right;
    if (a->ready_cycle != b->ready_cycle)
        return a->ready_cycle < b->ready_cycle ? -1 : 1;
    return a->position != b->position ? (a->position < b->position ? -1 : 1)
                                      : (int)(a->operand.id - b->operand.id);
}

/* Huffman's method, with the joined terms in a second queue, which is sorted by itself. */
static Term join_terms(Balance *balance, const MachineInstruction *root, TermArray terms, bool emits)
{
    Emitter *emitter = balance->values->emitter;
    Term *joined = ARENA_NEW(emitter->arena, Term, terms.count);
    uint32_t next = 0, next_joined = 0, first_free = 0;
    while (balance->instructions[first_free].opcode == MACHINE_PHI ||
           balance->instructions[first_free].opcode == MACHINE_ARGUMENTS)
        first_free++;
    for (uint32_t count = 0; count < terms.count - 1; count++) {
        Term pair[2];
        for (int side = 0; side < 2; side++)
            pair[side] = next_joined == count || (next < terms.count && terms.items[next].ready_cycle <
                                                                            joined[next_joined].ready_cycle)
                             ? terms.items[next++]
                             : joined[next_joined++];
        joined[count] = (Term){.ready_cycle = MAX(pair[0].ready_cycle, pair[1].ready_cycle) + 1,
                               .position = MAX(MAX(pair[0].position, pair[1].position), first_free)};
        if (!emits)
            continue;
        InstructionList *list = emitter->list;
        bool swaps = pair[0].operand.kind != OPERAND_VALUE;
        emitter->list = &balance->added[joined[count].position];
        joined[count].operand = emit(emitter, name_of(balance->values, root),
                                     OPERANDS(pair[swaps].operand, pair[!swaps].operand));
        emitter->list = list;
    }
    return terms.count > 1 ? joined[terms.count - 2] : terms.items[0];
}

static const MachineInstruction *free_product(const Balance *balance, Term term)
{
    const MachineInstruction *product =
        private_source(balance->values, balance->block, term.operand, OPERATION_MUL);
    return product && !balance->is_carried[product - balance->instructions] ? product : NULL;
}

static Term accumulate(Balance *balance, Term sum, Term term)
{
    Emitter *emitter = balance->values->emitter;
    const Operand *factors = free_product(balance, term)->inputs.items;
    uint32_t latency =
        target_latency_cycles(emitter->target, target_word_operation(emitter->target, OPERATION_MAC));
    Term result = {.ready_cycle = MAX(sum.ready_cycle + latency, term.ready_cycle),
                   .position = MAX(sum.position, term.position)};
    InstructionList *list = emitter->list;
    emitter->list = &balance->added[result.position];
    result.operand = emit(emitter, OPERATION_MAC, OPERANDS(sum.operand, factors[0], factors[1]));
    emitter->list = list;
    return result;
}

/* Returns whether it replaced the products among the sorted terms by the ends of their chains. */
static bool chain_products(Balance *balance, TermArray *terms)
{
    enum { CHAIN_LENGTH = 4, FEW_PRODUCTS = 3, MANY_PRODUCTS = 8 };
    const Target *target = balance->values->emitter->target;
    Arena *arena = balance->values->emitter->arena;
    OperationId mac = target_word_operation(target, OPERATION_MAC);
    TermArray products = {0}, others = {0};
    ARRAY_EACH (term, *terms) {
        TermArray *kind = free_product(balance, *term) ? &products : &others;
        ARRAY_PUSH(arena, *kind, *term);
    }
    if (!target_can_use(target, mac) ||
        !balance->values->emitter->selection->compilation->enables[OPTIMISE_FUSE] ||
        products.count < (balance->is_loop ? FEW_PRODUCTS : MANY_PRODUCTS))
        return false;
    uint32_t count = MIN((products.count + CHAIN_LENGTH - 1) / CHAIN_LENGTH,
                         target_latency_cycles(target, mac) * target_unit_count(target, mac));
    uint32_t seeds = 0;
    terms->count = 0;
    for (uint32_t index = 0; index < products.count; index++) {
        Term product = products.items[index];
        if (index >= count)
            terms->items[index % count] = accumulate(balance, terms->items[index % count], product);
        else if (seeds < others.count && others.items[seeds].ready_cycle < product.ready_cycle)
            terms->items[terms->count++] = accumulate(balance, others.items[seeds++], product);
        else
            terms->items[terms->count++] = product;
    }
    while (seeds < others.count)
        terms->items[terms->count++] = others.items[seeds++];
    qsort(terms->items, terms->count, sizeof *terms->items, compare_terms);
    return true;
}

static void estimate_readiness(Balance *balance, uint32_t position)
{
    const Values *values = balance->values;
    const Target *target = values->emitter->target;
    const MachineInstruction *instruction = &balance->instructions[position];
    uint32_t *ready = &balance->ready_cycles[position];
    balance->is_carried[position] = instruction->opcode == MACHINE_PHI;
    if (instruction->opcode == MACHINE_PHI)
        return;
    ARRAY_EACH (input, instruction->inputs)
        if (input->kind == OPERAND_VALUE && values->homes[input->id] == balance->block) {
            uint32_t source = values->definitions[input->id] - balance->instructions;
            *ready = MAX(*ready, balance->ready_cycles[source]);
            balance->is_carried[position] |= balance->is_carried[source] && !instruction->memory;
        }
    bool is_usable =
        instruction->opcode == MACHINE_OPERATION && target_can_use(target, instruction->operation);
    *ready += is_usable ? target_latency_cycles(target, instruction->operation) : 1;
}

static uint32_t chain_cycles(const Balance *balance, const MachineInstruction *root, Operand operand)
{
    uint32_t cycles = 0;
    /* Chains are long on one side only, so this recursion on the other stays shallow. */
    for (uint32_t depth = 0;; depth++) {
        const MachineInstruction *part =
            private_source(balance->values, balance->block, operand, name_of(balance->values, root));
        if (!part)
            return MAX(cycles, depth + make_term(balance, operand).ready_cycle);
        bool left_is_longer = private_source(balance->values, balance->block, part->inputs.items[0],
                                             name_of(balance->values, root));
        cycles = MAX(cycles, depth + 1 + chain_cycles(balance, root, part->inputs.items[left_is_longer]));
        operand = part->inputs.items[!left_is_longer];
    }
}

static void balance_block(const Values *values, uint32_t block_id)
{
    Emitter *emitter = values->emitter;
    MachineBlock *block = &emitter->function->blocks.items[block_id];
    uint32_t count = block->instructions.count;
    Balance balance = {values,
                       block_id,
                       block->instructions.items,
                       ARENA_NEW(emitter->arena, uint32_t, count),
                       ARENA_NEW(emitter->arena, InstructionList, count),
                       ARENA_NEW(emitter->arena, bool, count),
                       false};
    ARRAY_EACH (successor, block->successors)
        balance.is_loop |= successor->block == block_id;
    bool *is_inner = ARENA_NEW(emitter->arena, bool, count);
    ARRAY_EACH (instruction, block->instructions)
        ARRAY_EACH (input, instruction->inputs) {
            const MachineInstruction *part =
                private_source(values, block_id, *input, name_of(values, instruction));
            if (part && is_associative(name_of(values, part)))
                is_inner[part - balance.instructions] = true;
        }
    for (uint32_t position = 0; position < count; position++) {
        MachineInstruction *instruction = &balance.instructions[position];
        uint32_t *ready = &balance.ready_cycles[position];
        estimate_readiness(&balance, position);
        if (is_inner[position] || !is_associative(name_of(values, instruction)))
            continue;
        TermArray terms = {0};
        gather_terms(&balance, instruction, &terms);
        qsort(terms.items, terms.count, sizeof *terms.items, compare_terms);
        uint32_t before = 1 + MAX(chain_cycles(&balance, instruction, instruction->inputs.items[0]),
                                  chain_cycles(&balance, instruction, instruction->inputs.items[1]));
        emitter->place = instruction->place;
        bool is_chained = name_of(values, instruction) == OPERATION_ADD && chain_products(&balance, &terms);
        uint32_t after = join_terms(&balance, instruction, terms, false).ready_cycle;
        if (after >= before && !is_chained)
            continue;
        *ready = *ready + after - MIN(*ready + after, before);
        Operand whole = join_terms(&balance, instruction, terms, true).operand;
        rewrite(values, instruction, NO_ID, &whole, 1);
    }
    for (uint32_t position = 0; position < count; position++) {
        ARRAY_EACH (instruction, balance.added[position])
            ARRAY_PUSH(emitter->arena, *emitter->list, *instruction);
        ARRAY_PUSH(emitter->arena, *emitter->list, balance.instructions[position]);
    }
    ARRAY_MOVE(block->instructions, *emitter->list);
}

void balance_chains(Emitter *emitter)
{
    if (emitter->target->width_moves < 6)
        return; /* it waits for its buses, not for its results */
    Values values = index_values(emitter);
    for (uint32_t block = 0; block < emitter->function->blocks.count; block++)
        balance_block(&values, block);
}
