/* A product with a constant, by shifts, additions and subtractions (Bernstein, 1986). Each link is an
 * identity modulo the word, and no shift is as long as the word. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

/* With p the product for `part`, and x the value: */
typedef enum {
    STEP_NONE,            /* x */
    STEP_SHIFT,           /* p << shift */
    STEP_ADD,             /* (p << shift) + x */
    STEP_SUBTRACT,        /* (p << shift) - x */
    STEP_FACTOR_ADD,      /* (p << shift) + p */
    STEP_FACTOR_SUBTRACT, /* (p << shift) - p */
} StepKind;

typedef struct {
    StepKind kind;
    unsigned shift;
    uint64_t part;
    uint32_t cost; /* in moves */
} Link;

typedef struct {
    const Target *target;
    Map known; /* a factor's place in `steps` */
    ARRAY(Link) steps;
} Search;

/* Past so many factors the search stops trying to divide, and then ends in time linear in the word's width.
 */
enum { SEARCH_LIMIT = 400 };

static OperationId scaled_addition(const Target *target, StepKind kind, unsigned shift)
{
    OperationId generic = shift == 1 ? OPERATION_SHL1ADD : OPERATION_SHL2ADD;
    return (kind == STEP_ADD || kind == STEP_FACTOR_ADD) && shift <= 2 && target_has_word(target, generic)
               ? generic
               : NO_ID;
}

static Link find_step(Search *search, uint64_t factor);

static void try_step(Search *search, Link *best, StepKind kind, unsigned shift, uint64_t part)
{
    uint32_t cost = scaled_addition(search->target, kind, shift) != NO_ID
                        ? 2
                        : left_shift_cost(search->target, shift) + (kind == STEP_SHIFT ? 0 : 2);
    cost += find_step(search, part).cost;
    if (cost < best->cost)
        *best = (Link){kind, shift, part, cost};
}

/* The factor is at least 1 and at most 2^63. */
static Link find_step(Search *search, uint64_t factor)
{
    uint32_t position = map_get_number(&search->known, factor);
    if (position != NO_ID || factor == 1)
        return factor == 1 ? (Link){STEP_NONE, 0, 1, 0} : search->steps.items[position];
    Link best = {.cost = UINT32_MAX};
    for (int change = factor % 2 ? -1 : 0; change <= 1; change += 2) {
        unsigned shift = __builtin_ctzll(factor + change);
        if (shift < search->target->word_bits)
            try_step(search, &best,
                     !change      ? STEP_SHIFT
                     : change < 0 ? STEP_ADD
                                  : STEP_SUBTRACT,
                     shift, (factor + change) >> shift);
    }
    for (unsigned shift = 1; factor % 2 && factor >> shift > 1 && search->steps.count < SEARCH_LIMIT;
         shift++) {
        uint64_t power = UINT64_C(1) << shift;
        if (factor % (power + 1) == 0)
            try_step(search, &best, STEP_FACTOR_ADD, shift, factor / (power + 1));
        if (shift > 2 && factor % (power - 1) == 0)
            try_step(search, &best, STEP_FACTOR_SUBTRACT, shift, factor / (power - 1));
    }
    map_put_number(&search->known, factor, search->steps.count);
    ARRAY_PUSH(search->known.arena, search->steps, best);
    return best;
}

static uint64_t magnitude(int64_t factor)
{
    return factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
}

bool prefers_shifts(const Selector *selector, int64_t factor)
{
    const Target *target = selector->target;
    if (!function_optimises(selector->function, OPTIMISE_CONSTANT_ARITHMETIC))
        return !target_can_multiply(target);
    /* A product takes the moves of one simple operation, but is slower. */
    if (target_can_multiply(target))
        return (factor == 3 && target_has_word(target, OPERATION_SHL1ADD)) ||
               (factor == 5 && target_has_word(target, OPERATION_SHL2ADD));
    return true;
}

static Operand build(Selector *selector, Search *search, Operand value, uint64_t factor)
{
    Link step = find_step(search, factor);
    if (step.kind == STEP_NONE)
        return value;
    Operand part = build(selector, search, value, step.part);
    Operand term = step.kind == STEP_ADD || step.kind == STEP_SUBTRACT ? value : part;
    OperationId scaled = scaled_addition(selector->target, step.kind, step.shift);
    if (scaled != NO_ID)
        return emit(selector, scaled, OPERANDS(part, term));
    Operand shifted = emit(selector, OPERATION_SHL, OPERANDS(part, operand_number(step.shift)));
    bool adds = step.kind == STEP_ADD || step.kind == STEP_FACTOR_ADD;
    return step.kind == STEP_SHIFT
               ? shifted
               : emit(selector, adds ? OPERATION_ADD : OPERATION_SUB, OPERANDS(shifted, term));
}

Operand emit_constant_product(Selector *selector, Operand value, int64_t factor)
{
    Search search = {.target = selector->target, .known = {.arena = selector->arena}};
    if (!factor)
        return operand_number(0);
    Operand product = build(selector, &search, value, magnitude(factor));
    return factor < 0 ? emit(selector, OPERATION_NEG, &product, 1) : product;
}
