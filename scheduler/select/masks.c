/* Which bits of each value matter. LLVM's selection knows this only within a block, and only before
 * expansion.
 *
 * Afterwards the other bits of a value may hold anything. So addresses, conditions, and the inputs of
 * whatever is not understood here want all their bits. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

static uint64_t needed_for_shift(OperationId name, uint64_t wanted, unsigned count, unsigned word_bits)
{
    if (name == OPERATION_SHL)
        return wanted >> count;
    bool needs_sign = name == OPERATION_SHR && count && wanted >> (word_bits - count);
    return wanted << count | (uint64_t)needs_sign << (word_bits - 1);
}

/* The bits of that input which the `wanted` bits of the output depend on. */
static uint64_t needed_bits(const Selector *selector, const Step *step, uint32_t input, uint64_t wanted)
{
    unsigned word_bits = selector->target->word_bits;
    OperationId name = name_of(selector, step);
    if (step->opcode == MACHINE_COPY || step->opcode == MACHINE_SELECT)
        return wanted;
    if (step->memory)
        return step->memory->size_bytes && !step->outputs.count && input == step->inputs.count - 1
                   ? bits_mask(8 * step->memory->size_bytes)
                   : UINT64_MAX;
    if (name == NO_ID)
        return UINT64_MAX;
    Operand last = ARRAY_LAST(step->inputs);
    switch (name) {
    case OPERATION_AND:
        return last.kind == OPERAND_NUMBER ? wanted & (uint64_t)last.offset : wanted;
    case OPERATION_IOR:
    case OPERATION_XOR:
        return wanted;
    case OPERATION_ADD:
    case OPERATION_SUB:
    case OPERATION_MUL:
    case OPERATION_MAC:
    case OPERATION_NEG:
        return bits_mask(bits_length(wanted));
    case OPERATION_SHL:
    case OPERATION_SHR:
    case OPERATION_SHRU:
        return last.kind == OPERAND_NUMBER
                   ? needed_for_shift(name, wanted, last.offset & (word_bits - 1), word_bits)
                   : UINT64_MAX;
    case OPERATION_SHR1_32:
    case OPERATION_SHRU1_32:
        return needed_for_shift(name == OPERATION_SHR1_32 ? OPERATION_SHR : OPERATION_SHRU, wanted, 1,
                                word_bits);
    default:
        return extension_width(name) ? bits_mask(extension_width(name)) : UINT64_MAX;
    }
}

typedef struct {
    const Selector *selector;
    uint64_t *wanted;
    IdArray pending;
} Demand;

static void want(Demand *demand, Operand operand, uint64_t bits)
{
    bits &= bits_mask(demand->selector->target->word_bits);
    if (operand.kind == OPERAND_VALUE && bits & ~demand->wanted[operand.id]) {
        demand->wanted[operand.id] |= bits;
        ARRAY_PUSH(demand->selector->arena, demand->pending, operand.id);
    }
}

static void spread(Demand *demand, const Step *step)
{
    uint64_t output = step->outputs.count == 1 ? demand->wanted[step->outputs.items[0].id] : UINT64_MAX;
    for (uint32_t index = 0; index < step->inputs.count; index++)
        want(demand, step->inputs.items[index], needed_bits(demand->selector, step, index, output));
    want(demand, step->guard, UINT64_MAX);
}

uint64_t *find_wanted_bits(Selector *selector)
{
    Demand demand = {selector, ARENA_NEW(selector->arena, uint64_t, selector->cfg->value_count), {0}};
    CFG_EACH_STEP (id, step, selector->cfg)
        spread(&demand, step);
    while (demand.pending.count) {
        uint32_t value = demand.pending.items[--demand.pending.count];
        const Definition *definition = &selector->definitions[value];
        if (!definition->step)
            DEFINITION_EACH_SOURCE (argument, selector->cfg, definition)
                want(&demand, *argument, demand.wanted[value]);
        else if (definition->step->outputs.count == 1)
            spread(&demand, definition->step);
    }
    return demand.wanted;
}

/* A condition must stay 0 or 1, but then all of its bits are wanted. */
void drop_idle_masks(Selector *selector)
{
    const uint64_t *wanted = find_wanted_bits(selector);
    CFG_EACH_STEP (id, step, selector->cfg) {
        OperationId name = step->memory ? NO_ID : name_of(selector, step);
        if (name != OPERATION_AND && !extension_width(name))
            continue;
        Operand value = step->inputs.items[0], last = ARRAY_LAST(step->inputs);
        uint64_t kept = name != OPERATION_AND         ? bits_mask(extension_width(name))
                        : last.kind == OPERAND_NUMBER ? (uint64_t)last.offset
                                                      : 0;
        if (!(wanted[step->outputs.items[0].id] & ~kept))
            rewrite(selector, step, NO_ID, &value, 1);
    }
}

/* Without an operation that extends, the sign of a narrow value is cheaper to mask than to spread. */
void test_sign_bits(Selector *selector)
{
    CFG_EACH_STEP (id, test, selector->cfg) {
        OperationId name = name_of(selector, test);
        bool is_negative = name == OPERATION_LT && operand_is_number(test->inputs.items[1], 0);
        if (!is_negative && !(name == OPERATION_GT && operand_is_number(test->inputs.items[1], -1)))
            continue;
        Operand extended = test->inputs.items[0];
        Step *source = source_of(selector, extended);
        OperationId extension = name_of(selector, source);
        if (!extension_width(extension) || target_has_word(selector->target, extension) ||
            selector->definitions[extended.id].use_count != 1)
            continue;
        rewrite(selector, source, target_word_operation(selector->target, OPERATION_AND),
                OPERANDS(source->inputs.items[0],
                         operand_number(INT64_C(1) << (extension_width(extension) - 1))));
        rewrite(selector, test,
                target_word_operation(selector->target, is_negative ? OPERATION_NE : OPERATION_EQ),
                OPERANDS(extended, operand_number(0)));
    }
}
