/* Terms of a sum, or of any operation that is as associative, are joined in the order in which they are
 * ready, and a value from the last trip of a loop comes last. */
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
    return joined[terms.count - 2];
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
    Balance balance = {values, block_id, block->instructions.items,
                       ARENA_NEW(emitter->arena, uint32_t, count),
                       ARENA_NEW(emitter->arena, InstructionList, count)};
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
        ARRAY_EACH (input, instruction->inputs)
            if (instruction->opcode != MACHINE_PHI && input->kind == OPERAND_VALUE &&
                values->homes[input->id] == block_id)
                *ready =
                    MAX(*ready, balance.ready_cycles[values->definitions[input->id] - balance.instructions]);
        bool is_usable = instruction->opcode == MACHINE_OPERATION &&
                         target_can_use(emitter->target, instruction->operation);
        *ready += is_usable ? target_latency_cycles(emitter->target, instruction->operation)
                            : instruction->opcode != MACHINE_PHI;
        if (is_inner[position] || !is_associative(name_of(values, instruction)))
            continue;
        TermArray terms = {0};
        gather_terms(&balance, instruction, &terms);
        qsort(terms.items, terms.count, sizeof *terms.items, compare_terms);
        uint32_t before = 1 + MAX(chain_cycles(&balance, instruction, instruction->inputs.items[0]),
                                  chain_cycles(&balance, instruction, instruction->inputs.items[1]));
        uint32_t after = join_terms(&balance, instruction, terms, false).ready_cycle;
        if (after >= before)
            continue;
        *ready -= MIN(*ready, before - after);
        emitter->place = instruction->place;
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
