/* Gives the multiplier some of the adders' work, in nodes where they are the busiest units. A shift to the
 * left is a product, and y + (x << k) is one `mac` in place of two operations. The multiplier is slower, so
 * it gets only what has the time: steps off the longest chain, or in a loop off the longest recurrence.
 *
 * What must hold: each rewrite is an identity modulo the word; an `ior` counts as a sum only if its sides
 * have no bit in common, whatever their inputs hold; and the multiplier's ports take whole words. */
#include "scheduler/prepare/prepare.h"
#include "scheduler/select/selector.h"

/* addend + value * factor. With no addend it is a plain product. */
typedef struct {
    Operand addend, value;
    int64_t factor;
    uint32_t shifted; /* with an addend: the value of the shift that it replaces too */
} Product;

typedef struct {
    float start, tail;   /* the cycles before the step, and those from its result to the end */
    uint64_t from, into; /* in a loop: the parameters that it depends on, and those whose arguments need it */
} Timing;

/* In cycles for one run of the node. */
typedef struct {
    float adders, multipliers, buses, others, chain;
} Load;

typedef struct {
    Selector *selector;
    NodeId id;
    Node *node;
    const Edge *back_edge; /* or NULL */
    Timing *timings;
    Load load;
} Relief;

static bool runs_on(const Target *target, OperationId operation, UnitId unit)
{
    ARRAY_EACH (alternative, target->alternatives[operation])
        if (alternative->unit == unit)
            return true;
    return false;
}

static bool is_usable(const Target *target, OperationId operation)
{
    if (!target_has(target, operation))
        return false;
    for (uint32_t operand = 0; operand <= target_operation(target, operation)->input_count; operand++)
        if (target_port_bits(target, operation, operand) < target->word_bits)
            return false;
    ARRAY_EACH (alternative, target->alternatives[operation])
        if (runs_on(target, target->word.add, alternative->unit))
            return false;
    return true;
}

static float latency_of(const Target *target, const Step *step)
{
    return step->opcode == MACHINE_OPERATION && step->outputs.count
               ? (float)target_latency_cycles(target, step->operation)
               : step->opcode != MACHINE_COPY;
}

/* Of a value that a step of the node gives; else NULL. */
static Timing *timing_of(const Relief *relief, Operand operand)
{
    const Definition *definition =
        operand.kind == OPERAND_VALUE ? &relief->selector->definitions[operand.id] : NULL;
    return definition && definition->node == relief->id && definition->step
               ? &relief->timings[definition->index]
               : NULL;
}

static bool is_urgent(const Relief *relief, const Timing *timing)
{
    return timing && (!relief->back_edge || timing->from & timing->into);
}

static float ready_cycle(const Relief *relief, Operand operand)
{
    const Timing *timing = timing_of(relief, operand);
    return is_urgent(relief, timing)
               ? timing->start + latency_of(relief->selector->target, source_of(relief->selector, operand))
               : 0;
}

static void find_start(const Relief *relief, uint32_t index)
{
    const Step *step = &relief->node->steps.items[index];
    Timing *timing = &relief->timings[index];
    timing->start = 0;
    STEP_EACH_USE (use, step)
        timing->start = MAX(timing->start, ready_cycle(relief, *use) + (use == &step->guard));
}

/* Parameters beyond the 64th share bits, which only makes more steps urgent. */
static void find_recurrences(const Relief *relief)
{
    const Definition *definitions = relief->selector->definitions;
    StepArray steps = relief->node->steps;
    for (uint32_t index = 0; index < steps.count; index++)
        STEP_EACH_USE (use, &steps.items[index])
            if (timing_of(relief, *use))
                relief->timings[index].from |= timing_of(relief, *use)->from;
            else if (use->kind == OPERAND_VALUE && definitions[use->id].node == relief->id)
                relief->timings[index].from |= UINT64_C(1) << definitions[use->id].index % 64;
    for (uint32_t index = 0; index < relief->back_edge->arguments.count; index++)
        if (timing_of(relief, relief->back_edge->arguments.items[index]))
            timing_of(relief, relief->back_edge->arguments.items[index])->into |= UINT64_C(1) << index % 64;
    for (uint32_t index = steps.count; index--;)
        STEP_EACH_USE (use, &steps.items[index])
            if (timing_of(relief, *use))
                timing_of(relief, *use)->into |= relief->timings[index].into;
}

static void find_chain(Relief *relief)
{
    const Target *target = relief->selector->target;
    StepArray steps = relief->node->steps;
    if (relief->back_edge)
        find_recurrences(relief);
    for (uint32_t index = steps.count; index--;) {
        const Step *step = &steps.items[index];
        if (!is_urgent(relief, &relief->timings[index]))
            continue;
        float height = relief->timings[index].tail + latency_of(target, step) +
                       (step == node_control(relief->node) ? (float)target->delay_slots : 0);
        relief->load.chain = MAX(relief->load.chain, height);
        STEP_EACH_USE (use, step)
            if (timing_of(relief, *use))
                timing_of(relief, *use)->tail =
                    MAX(timing_of(relief, *use)->tail, height + (use == &step->guard));
    }
}

static void find_load(Relief *relief)
{
    const Target *target = relief->selector->target;
    float *units = ARENA_NEW(relief->selector->arena, float, target->machine->units.count);
    Load *load = &relief->load;
    ARRAY_EACH (step, relief->node->steps) {
        load->buses += step->opcode == MACHINE_COPY
                           ? 0
                           : FEWEST_MOVES_PER_OPERATION / (float)target->machine->buses.count;
        if (step->opcode == MACHINE_OPERATION)
            ARRAY_EACH (alternative, target->alternatives[step->operation])
                units[alternative->unit] += 1 / (float)target->alternatives[step->operation].count;
    }
    for (UnitId unit = 0; unit < target->machine->units.count; unit++)
        if (runs_on(target, target->word.add, unit))
            load->adders += units[unit] / (float)target->alternatives[target->word.add].count;
        else if (runs_on(target, target->word.multiply, unit))
            load->multipliers = MAX(load->multipliers, units[unit]);
        else
            load->others = MAX(load->others, units[unit]);
}

/* The count of a shift by a constant, or 0. */
static unsigned shift_count(const Selector *selector, const Step *step, OperationId name)
{
    const Operand *count = name_of(selector, step) == name ? &step->inputs.items[1] : NULL;
    return count && count->kind == OPERAND_NUMBER && (uint64_t)count->offset < selector->target->word_bits
               ? (unsigned)count->offset
               : 0;
}

static int64_t power_of_two(const Target *target, unsigned exponent, bool negates)
{
    uint64_t power = UINT64_C(1) << exponent;
    return bits_sign_extend(negates ? -power : power, target->word_bits);
}

static bool find_shifted_sum(const Relief *relief, const Step *step, Product *product)
{
    const Selector *selector = relief->selector;
    OperationId name = name_of(selector, step);
    if (name != OPERATION_ADD && name != OPERATION_SUB && name != OPERATION_IOR)
        return false;
    for (int side = name == OPERATION_SUB; side < 2; side++) {
        Operand addend = step->inputs.items[!side];
        const Step *shift = private_source(selector, relief->id, step->inputs.items[side], OPERATION_SHL);
        unsigned count = shift_count(selector, shift, OPERATION_SHL),
                 cleared = shift_count(selector, source_of(selector, addend), OPERATION_SHRU);
        if (!count || (name == OPERATION_IOR && count + cleared < selector->target->word_bits))
            continue;
        *product = (Product){addend, shift->inputs.items[0],
                             power_of_two(selector->target, count, name == OPERATION_SUB),
                             shift->outputs.items[0].id};
        return true;
    }
    return false;
}

static bool find_shift(const Relief *relief, const Step *step, Product *product)
{
    const Target *target = relief->selector->target;
    unsigned count = shift_count(relief->selector, step, OPERATION_SHL);
    if (count && !relief->selector->definitions[step->outputs.items[0].id].use_count)
        return false; /* a sum has taken it */
    if (count)
        *product = (Product){NO_OPERAND, step->inputs.items[0], power_of_two(target, count, false), NO_ID};
    return count && target_is_short_immediate(target, product->factor);
}

static float busiest(Load load)
{
    return MAX(MAX(load.adders, load.multipliers), MAX(load.buses, load.others));
}

static void try_product(Relief *relief, uint32_t index, const Product *product)
{
    const Target *target = relief->selector->target;
    bool adds = product->addend.kind != OPERAND_UNDEFINED;
    OperationId operation = target_word_operation(target, adds ? OPERATION_MAC : OPERATION_MUL);
    if (!is_usable(target, operation))
        return;
    Load load = relief->load;
    load.adders -= (float)(1 + adds) / (float)target->alternatives[target->word.add].count;
    load.multipliers += 1 / (float)target->alternatives[operation].count;
    load.buses += ((float)target_number_cost(target, product->factor) - (float)adds) /
                  (float)target->machine->buses.count;
    const Timing *timing = &relief->timings[index];
    float path = MAX(ready_cycle(relief, product->addend), ready_cycle(relief, product->value)) +
                 (float)target_latency_cycles(target, operation) + timing->tail;
    float chain = MAX(load.chain, is_urgent(relief, timing) ? path : 0);
    if (busiest(load) >= busiest(relief->load) ||
        chain > busiest(load) * (relief->back_edge ? 1 : OVERLAPPED_CHAIN_FACTOR))
        return;
    relief->load = load;
    if (adds)
        relief->selector->definitions[product->shifted].use_count = 0;
    Operand inputs[] = {product->addend, product->value, operand_number(product->factor)};
    rewrite(relief->selector, &relief->node->steps.items[index], operation, inputs + !adds, 2 + adds);
}

static void take_products(Relief *relief, bool (*find)(const Relief *, const Step *, Product *))
{
    find_chain(relief);
    for (uint32_t index = 0; index < relief->node->steps.count; index++) {
        Product product;
        if (find(relief, &relief->node->steps.items[index], &product))
            try_product(relief, index, &product);
        find_start(relief, index);
    }
}

static void relieve_node(Selector *selector, NodeId id)
{
    Node *node = cfg_node(selector->cfg, id);
    Relief relief = {selector, id, node, .timings = ARENA_NEW(selector->arena, Timing, node->steps.count)};
    ARRAY_EACH (edge, node->successors)
        relief.back_edge = edge->to == id ? edge : relief.back_edge;
    find_load(&relief);
    /* Such a loop waits for its jump. */
    if (relief.back_edge && busiest(relief.load) < (float)(selector->target->delay_slots + 2))
        return;
    take_products(&relief, find_shifted_sum);
    take_products(&relief, find_shift);
}

void use_spare_multiplier(Selector *selector)
{
    if (!is_usable(selector->target, selector->target->word.multiply))
        return;
    ARRAY_EACH (id, selector->cfg->order)
        relieve_node(selector, *id);
}
