/* A product with a constant, by shifts, additions and subtractions (Bernstein, 1986). */
#include "compile/select/selection.h"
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
} Step;

typedef struct {
    const Target *target;
    Map known; /* a factor's place in `steps` */
    ARRAY(Step) steps;
} Search;

/* Past so many factors the search stops trying to divide, and then ends in time linear in the word's width.
 */
enum { SEARCH_LIMIT = 400 };

static OperationId scaled_addition(const Target *target, StepKind kind, unsigned shift)
{
    OperationId generic = shift == 1 ? OPERATION_SHL1ADD : OPERATION_SHL2ADD;
    return (kind == STEP_ADD || kind == STEP_FACTOR_ADD) && shift <= 2 && target_has(target, generic)
               ? generic
               : NO_ID;
}

static Step find_step(Search *search, uint64_t factor);

static void try_step(Search *search, Step *best, StepKind kind, unsigned shift, uint64_t part)
{
    uint32_t cost = scaled_addition(search->target, kind, shift) != NO_ID
                        ? 2
                        : left_shift_cost(search->target, shift) + (kind == STEP_SHIFT ? 0 : 2);
    cost += find_step(search, part).cost;
    if (cost < best->cost)
        *best = (Step){kind, shift, part, cost};
}

/* The factor is at least 1 and at most 2^63. */
static Step find_step(Search *search, uint64_t factor)
{
    uint32_t position = map_get_number(&search->known, factor);
    if (position != NO_ID || factor == 1)
        return factor == 1 ? (Step){STEP_NONE, 0, 1, 0} : search->steps.items[position];
    Step best = {.cost = UINT32_MAX};
    for (int change = factor % 2 ? -1 : 0; change <= 1; change += 2) {
        unsigned shift = __builtin_ctzll(factor + change);
        if (shift < search->target->machine->word_bits)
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

bool prefers_shifts(const Emitter *emitter, int64_t factor)
{
    const Target *target = emitter->target;
    if (!emitter->selection->compilation->enables[OPTIMISE_CONSTANT_ARITHMETIC])
        return !target_can_multiply(target);
    /* A product takes the moves of one simple operation, but is slower. */
    if (target_can_multiply(target))
        return (factor == 3 && target_has(target, OPERATION_SHL1ADD)) ||
               (factor == 5 && target_has(target, OPERATION_SHL2ADD));
    return true;
}

static Operand build(Emitter *emitter, Search *search, Operand value, uint64_t factor)
{
    Step step = find_step(search, factor);
    if (step.kind == STEP_NONE)
        return value;
    Operand part = build(emitter, search, value, step.part);
    Operand term = step.kind == STEP_ADD || step.kind == STEP_SUBTRACT ? value : part;
    OperationId scaled = scaled_addition(emitter->target, step.kind, step.shift);
    if (scaled != NO_ID)
        return emit(emitter, scaled, OPERANDS(part, term));
    Operand shifted = emit(emitter, OPERATION_SHL, OPERANDS(part, number_operand(step.shift)));
    bool adds = step.kind == STEP_ADD || step.kind == STEP_FACTOR_ADD;
    return step.kind == STEP_SHIFT
               ? shifted
               : emit(emitter, adds ? OPERATION_ADD : OPERATION_SUB, OPERANDS(shifted, term));
}

Operand emit_constant_product(Emitter *emitter, Operand value, int64_t factor)
{
    Search search = {.target = emitter->target, .known = {.arena = emitter->arena}};
    if (!factor)
        return number_operand(0);
    Operand product = build(emitter, &search, value, magnitude(factor));
    return factor < 0 ? emit(emitter, OPERATION_NEG, &product, 1) : product;
}
