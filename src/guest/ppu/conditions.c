#include "guest/ppu/conditions.h"

#include "guest/ppu/values.h"
#include "support/bits.h"

/* The outcomes of a comparison, each at the place of its bit in a condition field. */
enum { LESS = 1, GREATER = 2, EQUAL = 4, ANY_OUTCOME = 7 };

static const PpuLimit NO_LIMIT = {NO_ID, 0};

/* The values from `least` to `most` that have the known low bits of `value`; `value` if there are none. */
static PpuValue with_bounds(PpuValue value, int64_t least, int64_t most)
{
    uint64_t mask = bits_mask(value.known_bits);
    if (__builtin_add_overflow(least, (value.low_bits - (uint64_t)least) & mask, &least) ||
        __builtin_sub_overflow(most, ((uint64_t)most - value.low_bits) & mask, &most) || least > most)
        return value;
    value.least = least;
    value.most = most;
    return least == most ? ppu_value_constant(least) : value;
}

/* What remains of `value` if comparing it with `other` has one of the outcomes. */
static PpuValue narrow(PpuValue value, PpuValue other, unsigned outcomes)
{
    int64_t least = value.least, most = value.most;
    if (!(outcomes & LESS))
        least = MAX(least, other.least + (!(outcomes & EQUAL) && other.least < INT64_MAX));
    if (!(outcomes & GREATER))
        most = MIN(most, other.most - (!(outcomes & EQUAL) && other.most > INT64_MIN));
    if (!(outcomes & EQUAL) && ppu_value_is_constant(other) && least < most) {
        least += least == other.least;
        most -= most == other.least;
    }
    return with_bounds(value, least, most);
}

/* Whether the comparison sees the value as the number that the facts bound. */
static bool is_seen_whole(PpuValue value, bool is_wide, bool is_signed)
{
    int64_t most = is_wide ? INT64_MAX : is_signed ? INT32_MAX : UINT32_MAX;
    return value.kind == VALUE_NUMBER && value.least >= (is_signed ? ~most : 0) && value.most <= most;
}

static PpuLimit narrow_operands(PpuFacts *facts, unsigned variant, uint32_t word, unsigned outcomes)
{
    bool is_wide = word & WIDE_COMPARISON_BIT, is_signed = variant & SIGNED;
    unsigned first = ppu_field(word, FIELD_A), second = ppu_field(word, FIELD_B);
    PpuValue left = facts->values[first];
    PpuValue right = variant & IMMEDIATE ? ppu_value_constant(is_signed ? (int16_t)word : (uint16_t)word)
                                         : facts->values[second];
    if (!is_seen_whole(left, is_wide, is_signed) || !is_seen_whole(right, is_wide, is_signed))
        return NO_LIMIT;
    facts->values[first] = narrow(left, right, outcomes);
    unsigned mirrored =
        (outcomes & EQUAL) | (outcomes & LESS ? GREATER : 0) | (outcomes & GREATER ? LESS : 0);
    if (!(variant & IMMEDIATE))
        facts->values[second] = narrow(right, left, mirrored);
    return ppu_value_is_constant(right)                            ? (PpuLimit){first, right.least}
           : ppu_value_is_constant(left) && !(variant & IMMEDIATE) ? (PpuLimit){second, left.least}
                                                                   : NO_LIMIT;
}

/* The comparison must be in the branch's block, which ends at `end`, and its operands unchanged since. */
static PpuLimit narrow_compared(PpuFacts *facts, const PpuImage *image, const PpuBlock *block, uint32_t end,
                                unsigned field, unsigned outcomes)
{
    PpuSlots written = 0;
    for (uint32_t i = block->step_count; i--; end -= 4) {
        const PpuEffects *effects = block->steps[i].effects;
        if (effects->writes >> (PPU_CR + field) & 1) {
            if (effects->instruction->family != FAMILY_compare || effects->reads & written)
                break;
            return narrow_operands(facts, effects->instruction->variant, ppu_image_word(image, end - 4),
                                   outcomes);
        }
        written |= effects->writes;
    }
    return NO_LIMIT;
}

PpuLimit ppu_facts_narrow(PpuFacts *facts, const PpuImage *image, const PpuFunction *function,
                          const FlowEdge *edge)
{
    const PpuBlock *block = &function->blocks[edge->from];
    if (!block->end.is_conditional || block->end.links || edge->kind == FLOW_CASE)
        return NO_LIMIT;
    uint32_t end = (uint32_t)function->graph.blocks.items[edge->from].end,
             word = ppu_image_word(image, end - 4);
    unsigned options = ppu_field(word, FIELD_T), bit = ppu_field(word, FIELD_A);
    bool is_taken = edge->kind != FLOW_FALL;
    PpuValue *counter = &facts->values[VALUE_OF_CTR];
    /* A loop that CTR ends goes on only while that is not zero. */
    if (options & BRANCH_IGNORES_CR && is_taken != ((options & BRANCH_IF_ZERO) != 0) &&
        counter->kind == VALUE_NUMBER && counter->least == 0 && counter->most > 1)
        counter->least = 1;
    unsigned outcome = 1u << bit % 4;
    if (!(options & BRANCH_KEEPS_CTR) || !(outcome & ANY_OUTCOME))
        return NO_LIMIT;
    bool is_set = is_taken == ((options & BRANCH_IF_SET) != 0);
    return narrow_compared(facts, image, block, end, bit / 4, is_set ? outcome : ANY_OUTCOME & ~outcome);
}

bool ppu_facts_reach_limit(PpuFacts *head, const PpuFacts *along, PpuLimit limit)
{
    if (limit.slot == NO_ID || head->values[limit.slot].kind != VALUE_NUMBER)
        return false;
    PpuValue before = head->values[limit.slot], joined = ppu_value_join(before, along->values[limit.slot]);
    bool rises = joined.most > before.most && joined.most <= limit.constant;
    bool falls = joined.least < before.least && joined.least >= limit.constant;
    if (rises && joined.least == before.least)
        head->values[limit.slot] =
            with_bounds(joined, joined.least, limit.constant - (joined.most < limit.constant));
    else if (falls && joined.most == before.most)
        head->values[limit.slot] =
            with_bounds(joined, limit.constant + (joined.least > limit.constant), joined.most);
    return !ppu_value_equal(before, head->values[limit.slot]);
}
