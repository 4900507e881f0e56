/* Shortens the path from a value to the jump that tests it. Equality survives any step that can be undone,
 * modulo the word, so the test moves before such a step: a loop tests its counter beside the increment, not
 * after it. And a guard takes the lowest bit of a word, so one shift tests any bit, with no mask and no
 * comparison. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

/* The constant less `amount`, unless that is dearer; else OPERAND_UNDEFINED. */
static Operand lower_limit(const Target *target, Operand limit, int64_t amount)
{
    Operand lower = {limit.kind, limit.id,
                     bits_sign_extend((uint64_t)limit.offset - (uint64_t)amount, target->word_bits)};
    bool is_as_cheap =
        limit.kind == OPERAND_NUMBER
            ? target_number_cost(target, lower.offset) <= target_number_cost(target, limit.offset)
            : limit.kind == OPERAND_GLOBAL || limit.kind == OPERAND_FRAME;
    return is_as_cheap ? lower : NO_OPERAND;
}

static void test_earlier(Selector *selector, NodeId id, Step *test)
{
    Operand value = test->inputs.items[0], other = test->inputs.items[1];
    const Step *source = source_of(selector, value);
    OperationId name = name_of(selector, source);
    if ((name == OPERATION_SUB || name == OPERATION_XOR) && operand_is_number(other, 0) &&
        private_source(selector, id, value, name)) {
        rewrite(selector, test, test->operation, source->inputs.items, 2);
    } else if (name == OPERATION_ADD && source->inputs.items[1].kind == OPERAND_NUMBER &&
               selector->definitions[value.id].node == id) {
        Operand limit = lower_limit(selector->target, other, source->inputs.items[1].offset);
        if (limit.kind != OPERAND_UNDEFINED)
            rewrite(selector, test, test->operation, OPERANDS(source->inputs.items[0], limit));
    }
}

/* The place of the mask's only bit, or OPERAND_UNDEFINED. */
static Operand place_of_bit(const Selector *selector, Operand mask)
{
    const Step *shift = source_of(selector, mask);
    if (name_of(selector, shift) == OPERATION_SHL && operand_is_number(shift->inputs.items[0], 1))
        return shift->inputs.items[1];
    uint64_t bits = (uint64_t)mask.offset & bits_mask(selector->target->word_bits);
    return mask.kind == OPERAND_NUMBER && bits > 1 && !(bits & (bits - 1))
               ? operand_number(__builtin_ctzll(bits))
               : NO_OPERAND;
}

/* `shl` takes its count modulo the word's width, but `shru` gives 0 for a greater one. */
static Operand emit_wrapped_count(Selector *selector, Operand count)
{
    int64_t greatest = selector->target->word_bits - 1;
    if (count.kind == OPERAND_NUMBER)
        return operand_number(count.offset & greatest);
    const Step *source = source_of(selector, count);
    const Operand *mask = name_of(selector, source) == OPERATION_AND ? &source->inputs.items[1] : NULL;
    return mask && mask->kind == OPERAND_NUMBER && !(mask->offset & ~greatest)
               ? count
               : emit(selector, OPERATION_AND, OPERANDS(count, operand_number(greatest)));
}

/* What follows the shift folds into the guards, when comparisons and selects are lowered. */
static bool test_by_shift(Selector *selector, const Step *test, void *context)
{
    const bool *is_data = context;
    OperationId name = name_of(selector, test);
    if ((name != OPERATION_EQ && name != OPERATION_NE) || !operand_is_number(test->inputs.items[1], 0) ||
        is_data[test->outputs.items[0].id])
        return false;
    const Step *masking = source_of(selector, test->inputs.items[0]);
    for (int side = 0; side < 2 && name_of(selector, masking) == OPERATION_AND; side++) {
        Operand place = place_of_bit(selector, masking->inputs.items[side]);
        if (place.kind == OPERAND_UNDEFINED)
            continue;
        Operand count = emit_wrapped_count(selector, place);
        Operand shifted = emit(selector, OPERATION_SHRU, OPERANDS(masking->inputs.items[!side], count));
        Operand bit = emit(selector, OPERATION_AND, OPERANDS(shifted, operand_number(1)));
        emit_copy(selector, test->outputs.items[0],
                  name == OPERATION_EQ ? emit(selector, OPERATION_XOR, OPERANDS(bit, operand_number(1)))
                                       : bit);
        return true;
    }
    return false;
}

void shorten_conditions(Selector *selector)
{
    CFG_EACH_STEP (id, step, selector->cfg)
        if (name_of(selector, step) == OPERATION_EQ || name_of(selector, step) == OPERATION_NE)
            test_earlier(selector, *id, step);
    if (!target_has_guards(selector->target) || !target_has_word(selector->target, OPERATION_SHRU))
        return;
    bool *is_data = find_data_uses(selector);
    ARRAY_EACH (id, selector->cfg->order)
        replace_steps(selector, *id, test_by_shift, is_data);
}
