#include "sim/engine/builder.h"

#include "support/bits.h"

/* How far back an equal step is looked for. */
enum { REUSE_WINDOW_STEPS = 48 };

SlotFacts *builder_facts(Builder *builder, Slot slot)
{
    while (builder->facts.count < builder->slots->values.count)
        ARRAY_PUSH(builder->slots->arena, builder->facts, (SlotFacts){0});
    return &builder->facts.items[slot];
}

static uint32_t bits_of(Builder *builder, Slot value)
{
    SlotType type = builder->slots->types.items[value];
    return type.kind == SLOT_TEMPORARY ? builder_facts(builder, value)->bits : type.bits;
}

const Step *builder_made_by(Builder *builder, Slot value, StepCode code)
{
    if (builder->slots->types.items[value].kind != SLOT_TEMPORARY)
        return NULL;
    const Step *step = &builder->steps.items[builder_facts(builder, value)->step];
    return step->code == code ? step : NULL;
}

Slot builder_temporary(Builder *builder, uint32_t bits)
{
    if (builder->used_temporaries == builder->temporaries.count)
        ARRAY_PUSH(builder->slots->arena, builder->temporaries,
                   slots_add(builder->slots, SLOT_TEMPORARY, 64, 1));
    Slot slot = builder->temporaries.items[builder->used_temporaries++];
    *builder_facts(builder, slot) = (SlotFacts){.step = builder->steps.count, .bits = MIN(bits, 64)};
    return slot;
}

Slot builder_emit(Builder *builder, Step step, uint32_t result_bits)
{
    if (result_bits)
        step.result = builder_temporary(builder, result_bits);
    step.offset = builder->offset;
    step.site = builder->site;
    ARRAY_PUSH(builder->slots->arena, builder->steps, step);
    return step.result;
}

static uint32_t result_bits(Builder *builder, StepCode code, Slot a, Slot b)
{
    static const uint8_t declared[] = {
#define PURE(NAME, bits, value) bits,
#define FLOAT PURE
#include "sim/engine/steps.def"
#undef FLOAT
#undef PURE
    };
    uint32_t a_bits = MAX(bits_of(builder, a), 1), b_bits = MAX(bits_of(builder, b), 1);
    switch (code) {
    case STEP_AND:
    case STEP_MINU:
        return MIN(a_bits, b_bits);
    case STEP_SELECT:
    case STEP_IOR:
    case STEP_XOR:
    case STEP_MAXU:
        return MAX(a_bits, b_bits);
    default:
        return declared[code];
    }
}

Slot builder_compute(Builder *builder, StepCode code, Slot a, Slot b, Slot c)
{
    uint32_t count = builder->steps.count;
    for (uint32_t i = count; i > 0 && count - i < REUSE_WINDOW_STEPS; i--) {
        const Step *step = &builder->steps.items[i - 1];
        if (step->code == code && step->a == a && step->b == b && step->c == c)
            return step->result;
    }
    return builder_emit(builder, (Step){.code = code, .a = a, .b = b, .c = c},
                        result_bits(builder, code, a, b));
}

Slot builder_constant(Builder *builder, uint64_t value)
{
    return slots_constant(builder->slots, value);
}

Slot builder_cut(Builder *builder, Slot value, uint32_t bits)
{
    if (bits_of(builder, value) <= bits)
        return value;
    if (slots_is_constant(builder->slots, value))
        return builder_constant(builder, builder->slots->values.items[value] & bits_mask(bits));
    return builder_compute(builder, STEP_AND, value, builder_constant(builder, bits_mask(bits)), SLOT_ZERO);
}

/* The condition that this one is the negation of, or NO_ID. */
static Slot builder_negated(Builder *builder, Slot condition)
{
    const Step *step = builder_made_by(builder, condition, STEP_XOR);
    return step && step->b == SLOT_ONE && bits_of(builder, step->a) <= 1 ? step->a : NO_ID;
}

Slot builder_not(Builder *builder, Slot condition)
{
    if (condition == SLOT_ZERO || condition == SLOT_ONE)
        return condition == SLOT_ZERO ? SLOT_ONE : SLOT_ZERO;
    Slot plain = builder_negated(builder, condition);
    return plain != NO_ID ? plain : builder_compute(builder, STEP_XOR, condition, SLOT_ONE, SLOT_ZERO);
}

static bool are_opposite(Builder *builder, Slot first, Slot second)
{
    return builder_negated(builder, first) == second || builder_negated(builder, second) == first;
}

Slot builder_both(Builder *builder, Slot first, Slot second)
{
    if (first == SLOT_ZERO || second == SLOT_ZERO || are_opposite(builder, first, second))
        return SLOT_ZERO;
    if (first == SLOT_ONE || second == SLOT_ONE || first == second)
        return first == SLOT_ONE ? second : first;
    return builder_compute(builder, STEP_AND, first, second, SLOT_ZERO);
}

Slot builder_either(Builder *builder, Slot first, Slot second)
{
    if (first == SLOT_ONE || second == SLOT_ONE || are_opposite(builder, first, second))
        return SLOT_ONE;
    if (first == SLOT_ZERO || second == SLOT_ZERO || first == second)
        return first == SLOT_ZERO ? second : first;
    return builder_compute(builder, STEP_IOR, first, second, SLOT_ZERO);
}

static Slot assume_that(Builder *builder, Slot condition, bool holds, Slot value)
{
    for (const Step *step; (step = builder_made_by(builder, value, STEP_SELECT)) && step->c == condition;)
        value = holds ? step->a : step->b;
    return value;
}

Slot builder_assume(Builder *builder, Slot condition, Slot value)
{
    Slot plain = builder_negated(builder, condition);
    return assume_that(builder, plain != NO_ID ? plain : condition, plain == NO_ID, value);
}

Slot builder_select(Builder *builder, Slot condition, Slot if_true, Slot if_false)
{
    if (condition == SLOT_ONE || condition == SLOT_ZERO)
        return condition == SLOT_ONE ? if_true : if_false;
    Slot plain = builder_negated(builder, condition);
    if (plain != NO_ID)
        return builder_select(builder, plain, if_false, if_true);
    if_true = assume_that(builder, condition, true, if_true);
    if_false = assume_that(builder, condition, false, if_false);
    return if_true == if_false ? if_true
                               : builder_compute(builder, STEP_SELECT, if_true, if_false, condition);
}

Slot builder_read(Builder *builder, Slot state)
{
    const SlotFacts *facts = builder_facts(builder, state);
    return facts->is_written ? facts->current : state;
}

void builder_write(Builder *builder, Slot state, Slot value)
{
    SlotFacts *facts = builder_facts(builder, state);
    if (!facts->is_written)
        ARRAY_PUSH(builder->slots->arena, builder->written, state);
    facts->is_written = true;
    facts->current = value;
}

void builder_discard(Builder *builder, Slot state)
{
    builder_facts(builder, state)->current = state;
}
