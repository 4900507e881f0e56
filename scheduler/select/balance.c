/* Terms of a sum, or of any operation that is as associative, are joined in the order in which they are
 * ready, and a value from the last trip of a loop comes last. Where time is spent on throughput rather than
 * on waiting, the products of a sum first form a few chains of `mac`, which leave the adders free.
 *
 * Only integer operations are reordered, which are associative modulo the word, and only links of a chain
 * that nothing else uses. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

#include <stdlib.h>

typedef struct {
    Operand operand;
    uint32_t ready_cycle, position; /* the position is that of the instruction after its definition */
    bool frees_register;            /* the node computes it for this use alone */
} Term;
typedef ARRAY(Term) TermArray;

typedef struct {
    Selector *selector;
    NodeId node;
    Step *steps;
    uint32_t *ready_cycles; /* by position */
    StepArray *added;       /* before each position */
    bool *is_carried;       /* by position: computed from the last trip's results, not only loaded by them */
    bool is_loop;
} Balance;

static Term make_term(const Balance *balance, Operand operand)
{
    enum { LATE_CYCLES = 1000 };
    const Definition *definition =
        operand.kind == OPERAND_VALUE ? &balance->selector->definitions[operand.id] : NULL;
    if (!definition || definition->node != balance->node)
        return (Term){operand, 0, 0, false};
    bool is_private = definition->use_count == 1;
    if (!definition->step)
        return (Term){operand, is_private ? LATE_CYCLES : 0, 0, is_private};
    return (Term){operand, balance->ready_cycles[definition->index], definition->index + 1, is_private};
}

static void gather_terms(const Balance *balance, const Step *root, TermArray *terms)
{
    Selector *selector = balance->selector;
    ARRAY_PUSH(selector->arena, *terms, make_term(balance, root->inputs.items[0]));
    ARRAY_PUSH(selector->arena, *terms, make_term(balance, root->inputs.items[1]));
    for (uint32_t index = 0; index < terms->count;) {
        const Step *part =
            private_source(selector, balance->node, terms->items[index].operand, name_of(selector, root));
        if (!part) {
            index++;
            continue;
        }
        terms->items[index] = make_term(balance, part->inputs.items[0]);
        ARRAY_PUSH(selector->arena, *terms, make_term(balance, part->inputs.items[1]));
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

typedef struct Join {
    Term term;
    const struct Join *parts[2]; /* NULL for one of the terms that are joined */
} Join;

/* Huffman's method, with the joined terms in a second queue, which is sorted by itself. */
static const Join *join_terms(Arena *arena, TermArray terms)
{
    Join *leaves = ARENA_NEW(arena, Join, terms.count), *joined = ARENA_NEW(arena, Join, terms.count);
    for (uint32_t index = 0; index < terms.count; index++)
        leaves[index].term = terms.items[index];
    uint32_t next = 0, next_joined = 0;
    for (uint32_t count = 0; count < terms.count - 1; count++) {
        const Join **parts = joined[count].parts;
        for (int side = 0; side < 2; side++)
            parts[side] =
                next_joined == count || (next < terms.count &&
                                         terms.items[next].ready_cycle < joined[next_joined].term.ready_cycle)
                    ? &leaves[next++]
                    : &joined[next_joined++];
        joined[count].term =
            (Term){.ready_cycle = MAX(parts[0]->term.ready_cycle, parts[1]->term.ready_cycle) + 1,
                   .position = MAX(parts[0]->term.position, parts[1]->term.position),
                   .frees_register = parts[0]->term.frees_register || parts[1]->term.frees_register};
    }
    return terms.count > 1 ? &joined[terms.count - 2] : leaves;
}

/* A join stands right after its parts if that frees a register. Else it would only take one more until it is
 * wanted, so it stands at `wanted_position`. */
static Operand emit_join(Balance *balance, OperationId name, const Join *join, uint32_t wanted_position)
{
    if (!join->parts[0])
        return join->term.operand;
    uint32_t position = join->term.frees_register ? join->term.position : wanted_position;
    Operand first = emit_join(balance, name, join->parts[0], position),
            second = emit_join(balance, name, join->parts[1], position);
    bool swaps = first.kind != OPERAND_VALUE;
    balance->selector->list = &balance->added[position];
    return emit(balance->selector, name, OPERANDS(swaps ? second : first, swaps ? first : second));
}

static const Step *free_product(const Balance *balance, Term term)
{
    const Step *product = private_source(balance->selector, balance->node, term.operand, OPERATION_MUL);
    return product && !balance->is_carried[product - balance->steps] ? product : NULL;
}

static Term accumulate(Balance *balance, Term sum, Term term)
{
    Selector *selector = balance->selector;
    const Operand *factors = free_product(balance, term)->inputs.items;
    uint32_t latency =
        target_latency_cycles(selector->target, target_word_operation(selector->target, OPERATION_MAC));
    Term result = {.ready_cycle = MAX(sum.ready_cycle + latency, term.ready_cycle),
                   .position = MAX(sum.position, term.position),
                   .frees_register = true};
    selector->list = &balance->added[result.position];
    result.operand = emit(selector, OPERATION_MAC, OPERANDS(sum.operand, factors[0], factors[1]));
    return result;
}

/* Returns whether it replaced the products among the sorted terms by the ends of their chains. */
static bool chain_products(Balance *balance, TermArray *terms)
{
    const Target *target = balance->selector->target;
    Arena *arena = balance->selector->arena;
    OperationId mac = target_word_operation(target, OPERATION_MAC);
    TermArray products = {0}, others = {0};
    ARRAY_EACH (term, *terms) {
        TermArray *kind = free_product(balance, *term) ? &products : &others;
        ARRAY_PUSH(arena, *kind, *term);
    }
    if (!target_has(target, mac) || !function_optimises(balance->selector->function, OPTIMISE_FUSE) ||
        products.count < (balance->is_loop ? LEAST_CHAINED_IN_LOOP : LEAST_CHAINED))
        return false;
    uint32_t count = MIN((products.count + MAC_CHAIN_LENGTH - 1) / MAC_CHAIN_LENGTH,
                         target_latency_cycles(target, mac) * target->alternatives[mac].count);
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
    Selector *selector = balance->selector;
    const Target *target = selector->target;
    const Step *step = &balance->steps[position];
    uint32_t *ready = &balance->ready_cycles[position];
    STEP_EACH_USE (use, step) {
        const Definition *source = use->kind == OPERAND_VALUE ? &selector->definitions[use->id] : NULL;
        if (!source || source->node != balance->node)
            continue;
        *ready = MAX(*ready, source->step ? balance->ready_cycles[source->index] : 0);
        balance->is_carried[position] |=
            (!source->step || balance->is_carried[source->index]) && !step->memory;
    }
    bool is_usable =
        step->opcode == MACHINE_OPERATION && step->outputs.count && target_has(target, step->operation);
    *ready += is_usable ? target_latency_cycles(target, step->operation) : 1;
}

static uint32_t chain_cycles(const Balance *balance, const Step *root, Operand operand)
{
    uint32_t cycles = 0;
    /* Chains are long on one side only, so this recursion on the other stays shallow. */
    for (uint32_t depth = 0;; depth++) {
        const Step *part =
            private_source(balance->selector, balance->node, operand, name_of(balance->selector, root));
        if (!part)
            return MAX(cycles, depth + make_term(balance, operand).ready_cycle);
        bool left_is_longer = private_source(balance->selector, balance->node, part->inputs.items[0],
                                             name_of(balance->selector, root));
        cycles = MAX(cycles, depth + 1 + chain_cycles(balance, root, part->inputs.items[left_is_longer]));
        operand = part->inputs.items[!left_is_longer];
    }
}

static void balance_node(Selector *selector, NodeId id)
{
    Node *node = cfg_node(selector->cfg, id);
    uint32_t count = node->steps.count;
    Balance balance = {selector,
                       id,
                       node->steps.items,
                       ARENA_NEW(selector->arena, uint32_t, count),
                       ARENA_NEW(selector->arena, StepArray, count),
                       ARENA_NEW(selector->arena, bool, count),
                       false};
    ARRAY_EACH (successor, node->successors)
        balance.is_loop |= successor->to == id;
    bool *is_inner = ARENA_NEW(selector->arena, bool, count);
    ARRAY_EACH (step, node->steps)
        ARRAY_EACH (input, step->inputs) {
            const Step *part = private_source(selector, id, *input, name_of(selector, step));
            if (part && is_associative(name_of(selector, part)))
                is_inner[part - balance.steps] = true;
        }
    for (uint32_t position = 0; position < count; position++) {
        Step *step = &balance.steps[position];
        uint32_t *ready = &balance.ready_cycles[position];
        estimate_readiness(&balance, position);
        if (is_inner[position] || !is_associative(name_of(selector, step)))
            continue;
        TermArray terms = {0};
        gather_terms(&balance, step, &terms);
        qsort(terms.items, terms.count, sizeof *terms.items, compare_terms);
        uint32_t before = 1 + MAX(chain_cycles(&balance, step, step->inputs.items[0]),
                                  chain_cycles(&balance, step, step->inputs.items[1]));
        selector->place = step->place;
        bool is_chained = name_of(selector, step) == OPERATION_ADD && chain_products(&balance, &terms);
        const Join *tree = join_terms(selector->arena, terms);
        uint32_t after = tree->term.ready_cycle;
        if (after >= before && !is_chained)
            continue;
        *ready = *ready + after - MIN(*ready + after, before);
        Operand whole = emit_join(&balance, name_of(selector, step), tree, position);
        rewrite(selector, step, NO_ID, &whole, 1);
    }
    StepArray steps = {0};
    for (uint32_t position = 0; position < count; position++) {
        ARRAY_EACH (step, balance.added[position])
            ARRAY_PUSH(selector->cfg->arena, steps, *step);
        ARRAY_PUSH(selector->cfg->arena, steps, balance.steps[position]);
    }
    node->steps = steps;
}

void balance_chains(Selector *selector)
{
    if (selector->target->width_moves < BALANCING_MACHINE_MOVES)
        return; /* it waits for its buses, not for its results */
    ARRAY_EACH (id, selector->cfg->order)
        balance_node(selector, *id);
}
