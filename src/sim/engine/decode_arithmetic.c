/* The algebra that turns an operation's meaning into steps. A term is a slot, zero above the term's width.
 * An operation with a primitive that has no step is left to the host, whole. */
#include "machine/meaning.h"
#include "sim/engine/decoder.h"

typedef struct {
    Algebra algebra;
    Builder *builder;
    bool needs_host;
} StepAlgebra;

/* STEP_COPY, which is 0, stands for none. Divisions have none, since only the host reports their faults. */
static const struct {
    uint8_t of_any_width, of_32_bits, of_64_bits;
} steps[PRIMITIVE_COUNT] = {
    [PRIMITIVE_AND] = {STEP_AND, 0, 0},
    [PRIMITIVE_OR] = {STEP_IOR, 0, 0},
    [PRIMITIVE_XOR] = {STEP_XOR, 0, 0},
    [PRIMITIVE_EQUAL] = {STEP_EQ, 0, 0},
    [PRIMITIVE_GREATER_UNSIGNED] = {STEP_GTU, 0, 0},
    [PRIMITIVE_GREATER] = {0, STEP_GT32, STEP_GT64},
    [PRIMITIVE_ADD] = {0, STEP_ADD32, STEP_ADD64},
    [PRIMITIVE_SUBTRACT] = {0, STEP_SUB32, STEP_SUB64},
    [PRIMITIVE_MULTIPLY] = {0, STEP_MUL32, STEP_MUL64},
    [PRIMITIVE_MULTIPLY_HIGH] = {0, STEP_MULHI32, 0},
    [PRIMITIVE_MULTIPLY_HIGH_UNSIGNED] = {0, STEP_MULHIU32, 0},
    [PRIMITIVE_SHIFT_LEFT] = {0, STEP_SHL32, STEP_SHL64},
    [PRIMITIVE_SHIFT_RIGHT] = {0, STEP_SHR32, STEP_SHR64},
    [PRIMITIVE_SHIFT_RIGHT_UNSIGNED] = {0, STEP_SHRU32, STEP_SHRU64},
    [PRIMITIVE_ROTATE_LEFT] = {0, STEP_ROTL32, 0},
    [PRIMITIVE_ROTATE_RIGHT] = {0, STEP_ROTR32, 0},
    [PRIMITIVE_FLOAT_ADD] = {0, STEP_ADDF, STEP_ADDD},
    [PRIMITIVE_FLOAT_SUBTRACT] = {0, STEP_SUBF, STEP_SUBD},
    [PRIMITIVE_FLOAT_MULTIPLY] = {0, STEP_MULF, STEP_MULD},
    [PRIMITIVE_FLOAT_DIVIDE] = {0, STEP_DIVF, STEP_DIVD},
    [PRIMITIVE_FLOAT_ROOT] = {0, STEP_SQRTF, 0},
    [PRIMITIVE_FLOAT_FROM_SIGNED] = {0, STEP_CIF, 0},
    [PRIMITIVE_FLOAT_FROM_UNSIGNED] = {0, STEP_CIFU, 0},
};

static Slot slot_of(Builder *builder, Term term)
{
    return term.is_known ? builder_constant(builder, term.value) : (Slot)term.value;
}

static Slot binary(Builder *builder, StepCode code, Slot a, Slot b)
{
    return builder_compute(builder, code, a, b, SLOT_ZERO);
}

/* Each of the next four saves a step where the interpreter has one for two primitives. */
static Slot cut(Builder *builder, Slot value, uint32_t bits)
{
    const Step *extension = builder_made_by(builder, value, STEP_EXTEND64);
    if (extension && bits <= 32 && builder->slots->values.items[extension->b] >= 32)
        value = binary(builder, STEP_EXTEND32, extension->a, extension->b);
    return builder_cut(builder, value, bits);
}

static Slot negate(Builder *builder, Slot condition)
{
    static const uint8_t opposites[][2] = {
        {STEP_EQ, STEP_NE}, {STEP_GTU, STEP_GEU}, {STEP_GT32, STEP_GE32}, {STEP_GT64, STEP_GE64}};
    for (size_t i = 0; i < COUNT_OF(opposites); i++) {
        const Step *test = builder_made_by(builder, condition, opposites[i][0]);
        if (test)
            return binary(builder, opposites[i][1], test->b, test->a);
    }
    return builder_not(builder, condition);
}

static Slot add(Builder *builder, Slot a, Slot b)
{
    const Step *product = builder_made_by(builder, b, STEP_MUL32);
    return product ? builder_compute(builder, STEP_MAC32, a, product->a, product->b)
                   : binary(builder, STEP_ADD32, a, b);
}

static Slot choose(Builder *builder, Slot condition, Slot a, Slot b)
{
    static const struct {
        uint8_t test, larger, smaller, shift, limited_shift;
    } forms[] = {{STEP_GT32, STEP_MAX32, STEP_MIN32, STEP_SHR32, STEP_SHR32_UP_TO},
                 {STEP_GTU, STEP_MAXU, STEP_MINU, STEP_SHRU32, STEP_SHRU32_UP_TO},
                 {STEP_GT64, 0, 0, STEP_SHR64, STEP_SHR64_UP_TO},
                 {STEP_GTU, 0, 0, STEP_SHRU64, STEP_SHRU64_UP_TO}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Step *test = builder_made_by(builder, condition, forms[i].test),
                   *shift = builder_made_by(builder, b, forms[i].shift),
                   *negation = builder_made_by(builder, a, STEP_SUB32);
        if (!test)
            continue;
        if (forms[i].larger && ((a == test->a && b == test->b) || (a == test->b && b == test->a)))
            return binary(builder, a == test->a ? forms[i].larger : forms[i].smaller, a, b);
        if (a == SLOT_ZERO && shift && shift->b == test->a && slots_is_constant(builder->slots, test->b) &&
            builder->slots->values.items[test->b] <= INT32_MAX)
            return builder_compute(builder, forms[i].limited_shift, shift->a, shift->b, test->b);
        if (test->code == STEP_GT32 && test->a == SLOT_ZERO && test->b == b && negation &&
            negation->a == SLOT_ZERO && negation->b == b)
            return binary(builder, STEP_ABS32, b, SLOT_ZERO);
    }
    return builder_select(builder, condition, a, b);
}

static Slot compare_singles(Builder *builder, Slot a, Slot b, uint32_t orderings)
{
    enum { ORDERED = ORDERING_LESS | ORDERING_EQUAL | ORDERING_GREATER };
    if (orderings == ORDERING_NONE)
        return binary(builder, STEP_UORDF, a, b);
    if (orderings & ORDERING_NONE || orderings == ORDERED)
        return builder_not(builder, compare_singles(builder, a, b, orderings ^ (ORDERED | ORDERING_NONE)));
    if (orderings == ORDERING_EQUAL || orderings == (ORDERING_LESS | ORDERING_GREATER))
        return binary(builder, orderings == ORDERING_EQUAL ? STEP_EQF : STEP_NEF, a, b);
    StepCode code = orderings & ORDERING_EQUAL ? STEP_GEF : STEP_GTF;
    return orderings & ORDERING_LESS ? binary(builder, code, b, a) : binary(builder, code, a, b);
}

/* NO_ID if there is no step for it. */
static Slot make_steps(Builder *builder, Primitive primitive, uint32_t result_bits, const Term terms[3])
{
    Slot a = slot_of(builder, terms[0]), b = slot_of(builder, terms[1]), c = slot_of(builder, terms[2]);
    uint32_t bits = terms[0].bits;
    switch (primitive) {
    case PRIMITIVE_RESIZE:
        return cut(builder, a, result_bits);
    case PRIMITIVE_SIGN_EXTEND:
        return cut(builder, binary(builder, STEP_EXTEND64, a, builder_constant(builder, 64 - terms[1].value)),
                   result_bits);
    case PRIMITIVE_SELECT:
        return choose(builder, c, a, b);
    case PRIMITIVE_FLOAT_COMPARE:
        return bits == 32 ? compare_singles(builder, a, b, (uint32_t)terms[2].value) : NO_ID;
    case PRIMITIVE_FLOAT_TO_SIGNED:
        return bits == 32 && result_bits == 32 ? binary(builder, STEP_CFI, a, SLOT_ZERO) : NO_ID;
    default:
        break;
    }
    StepCode code = steps[primitive].of_any_width;
    if (!code && (bits == 32 || bits == 64))
        code = bits == 32 ? steps[primitive].of_32_bits : steps[primitive].of_64_bits;
    if (code == STEP_XOR && bits == 1 && b == SLOT_ONE)
        return negate(builder, a);
    if (code == STEP_ADD32)
        return add(builder, a, b);
    return code ? builder_compute(builder, code, a, b, c) : NO_ID;
}

static Term apply(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c)
{
    StepAlgebra *self = (StepAlgebra *)algebra;
    Slot result = make_steps(self->builder, primitive, result_bits, (const Term[]){a, b, c});
    self->needs_host |= result == NO_ID;
    return (Term){result == NO_ID ? SLOT_ZERO : result, result_bits, false};
}

static void gather_inputs(const Site *site, const Slot *inputs, Term *terms)
{
    for (uint32_t i = 0; i < site->operation->input_count; i++)
        terms[i] = term_in_port(inputs[i], site->port_bits[i]);
}

bool decode_computation(Decoder *decoder, const Site *site, const Slot *inputs, Slot *outputs)
{
    StepAlgebra self = {{.apply = apply}, decoder->builder, false};
    uint32_t input_count = site->operation->input_count;
    Term terms[OPERATION_OPERAND_LIMIT], *results = terms + input_count;
    gather_inputs(site, inputs, terms);
    if (!meaning_expand(&self.algebra, decoder->simulator->scratch, decoder->machine, site->id, terms,
                        results) ||
        self.needs_host || self.algebra.fault)
        return false;
    for (uint32_t i = 0; i < site->operation->output_count; i++)
        outputs[i] = cut(self.builder, slot_of(self.builder, results[i]), site->port_bits[input_count + i]);
    return true;
}

Slot decode_branch_condition(Builder *builder, const Site *site, const Slot *inputs)
{
    StepAlgebra self = {{.apply = apply}, builder, false};
    Term terms[OPERATION_OPERAND_LIMIT], is_taken;
    gather_inputs(site, inputs, terms);
    meaning_expand_base(&self.algebra, site->id, meaning_word_bits(site->id), terms, &is_taken);
    return slot_of(builder, is_taken);
}
