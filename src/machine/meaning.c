/* Gives the words of the expressions in operations.def their meaning. */
#include "machine/meaning.h"

#include "machine/dag.h"
#include "machine/evaluate.h"
#include "machine/meaning_words.h"
#include "machine/vector_meaning.h"

Term term_apply(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c)
{
    if (a.is_known && b.is_known && c.is_known)
        return (Term){primitive_evaluate(primitive, a.bits, result_bits, a.value, b.value, c.value),
                      result_bits, true};
    if (primitive == PRIMITIVE_SELECT && c.is_known)
        return c.value ? a : b;
    return algebra->apply(algebra, primitive, result_bits, a, b, c);
}

Term term_resize(Algebra *algebra, Term term, uint32_t bits)
{
    if (term.is_known)
        return term_known(term.value, bits);
    return term.bits == bits ? term : algebra->apply(algebra, PRIMITIVE_RESIZE, bits, term, ABSENT, ABSENT);
}

/* The inputs: as in their ports; as words; sign-extended from a narrower port; as floats, which are doubles
 * if the first port has 64 bits; and as halves, turned into singles. */
#define PORT(input) inputs[input]
#define A RESIZE(PORT(0), word_bits)
#define B RESIZE(PORT(1), word_bits)
#define C RESIZE(PORT(2), word_bits)
#define SA signed_word(algebra, PORT(0), word_bits)
#define SB signed_word(algebra, PORT(1), word_bits)
#define FA RESIZE(PORT(0), PORT(0).bits == 64 ? 64 : 32)
#define FB RESIZE(PORT(1), PORT(0).bits == 64 ? 64 : 32)
#define FC RESIZE(PORT(2), PORT(0).bits == 64 ? 64 : 32)
#define HA SINGLE(PORT(0))
#define HB SINGLE(PORT(1))
#define HC SINGLE(PORT(2))

/* More words that stand for several primitives. */
#define FLIP_SIGN(a) flip_sign(algebra, a)
#define FLOAT_MAGNITUDE(a) float_magnitude(algebra, a)
#define DIVISOR(b) divisor(algebra, b)
#define NEAREST_REMAINDER(a, b) nearest_remainder(algebra, a, b)
#define NEAREST_REMAINDER_UNSIGNED(a, b) nearest_remainder_unsigned(algebra, a, b)
#define BITS_BEFORE_FIRST(a, bit) bits_before_first(algebra, a, bit)
#define SATURATE(single, least, most) saturate(algebra, single, least, most)
#define DOUBLE_TO_UNSIGNED(a) double_to_unsigned(algebra, a)

static Term signed_word(Algebra *algebra, Term port, uint32_t word_bits)
{
    return port.bits < word_bits ? SIGN_EXTEND(port, port.bits, word_bits) : RESIZE(port, word_bits);
}

static Term flip_sign(Algebra *algebra, Term a)
{
    return XOR(a, LIKE(a, ~bits_mask(a.bits - 1)));
}

/* Negative zero and NaNs keep their signs. */
static Term float_magnitude(Algebra *algebra, Term a)
{
    return SELECT(FLOAT_IS(a, LIKE(a, 0), LESS), FLIP_SIGN(a), a);
}

static Term divisor(Algebra *algebra, Term b)
{
    if (b.is_known && b.value == 0)
        algebra->fault = "division by zero";
    return b;
}

/* Whether a quotient that was rounded toward zero is not the nearest, ties going to even. */
static Term rounds_away(Algebra *algebra, Term quotient, Term rest, Term size)
{
    Term other = SUBTRACT(size, rest);
    return OR(ABOVE(rest, other), AND(EQUAL(rest, other), RESIZE(quotient, 1)));
}

static Term nearest_remainder_unsigned(Algebra *algebra, Term a, Term b)
{
    Term rest = REMAINDER_UNSIGNED(a, b);
    return SELECT(rounds_away(algebra, DIVIDE_UNSIGNED(a, b), rest, b), SUBTRACT(rest, b), rest);
}

static Term nearest_remainder(Algebra *algebra, Term a, Term b)
{
    Term rest = nearest_remainder_unsigned(algebra, MAGNITUDE(a), MAGNITUDE(b));
    return SELECT(GREATER(LIKE(a, 0), a), NEGATE(rest), rest);
}

/* If there is no such bit: the width for a 0, but one more for a 1. */
static Term bits_before_first(Algebra *algebra, Term a, Term bit)
{
    if (bit.is_known && bit.value > 1)
        algebra->fault = "the second operand of lmbd must be 0 or 1";
    Term seeks_one = RESIZE(bit, 1);
    return SELECT(AND(seeks_one, EQUAL(a, LIKE(a, 0))), LIKE(a, a.bits + 1),
                  LEADING_ZEROS(SELECT(seeks_one, a, NOT(a))));
}

/* A NaN becomes 0. */
static Term saturate(Algebra *algebra, Term single, int32_t least, int32_t most)
{
    Term inside = SELECT(FLOAT_IS(single, single, UNORDERED), U32(0), TO_SIGNED(single, 32));
    return SELECT(FLOAT_IS(single, REAL(least), LESS), U32(least),
                  SELECT(FLOAT_IS(single, REAL(most), MORE), U32(most), inside));
}

/* From 2 to the 64 on, the result is 0. In the binade below, it is the significand. */
static Term double_to_unsigned(Algebra *algebra, Term a)
{
    Term top = U64(UINT64_C(1) << 63), limit = FROM_UNSIGNED(top);
    Term large = SELECT(EQUAL(BITS(a, 52, 12), BITS(limit, 52, 12)), OR(SHIFT_LEFT(a, U64(11)), top), U64(0));
    return SELECT(FLOAT_IS(a, limit, MORE | SAME), large, TO_SIGNED(a, 64));
}

static void give(Term *outputs, const Term *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        outputs[i] = results[i];
}

/* Each row becomes a function, whose body is the row's properties as one comma expression. */
#define GIVES(...) give(outputs, (const Term[]){__VA_ARGS__}, COUNT_OF(((const Term[]){__VA_ARGS__})))
#define TAKEN_IF GIVES
#define SWAPS(...) (void)0
#define ACCESSES(...) (void)0
#define OPERATION(NAME, name, input_kinds, output_kinds, flags, ...)                                         \
    static void expand_##NAME(Algebra *algebra, uint32_t word_bits, const Term *inputs, Term *outputs)       \
    {                                                                                                        \
        (void)algebra, (void)word_bits, (void)inputs, (void)outputs;                                         \
        __VA_ARGS__;                                                                                         \
    }
#include "machine/operations.def"
#undef OPERATION

static void (*const expansions[BASE_OPERATION_COUNT])(Algebra *, uint32_t, const Term *, Term *) = {
#define OPERATION(NAME, ...) expand_##NAME,
#include "machine/operations.def"
#undef OPERATION
};

uint32_t meaning_word_bits(OperationId operation)
{
    return base_operations[operation].operands[0].width_bits == 64 ? 64 : 32;
}

void meaning_expand_base(Algebra *algebra, OperationId operation, uint32_t word_bits, const Term *inputs,
                         Term *outputs)
{
    expansions[operation](algebra, word_bits, inputs, outputs);
}

typedef struct {
    const Machine *machine;
    const Operation *operation;
    const Term *inputs;
    Term **results; /* by step */
} DagTerms;

static Term dag_term(const DagTerms *terms, DagValue value, uint32_t word)
{
    if (value.kind == DAG_CONSTANT)
        return U64(dag_constant_word(value, word));
    uint32_t position = dag_word_position(terms->machine, terms->operation, value, word);
    if (position == NO_ID)
        return U64(0);
    return (value.kind == DAG_INPUT ? terms->inputs : terms->results[value.index])[position];
}

static bool expand_dag(Algebra *algebra, Arena *scratch, const Machine *machine, const Operation *operation,
                       const Term *inputs, Term *outputs)
{
    const Dag *dag = operation->dags;
    DagTerms terms = {machine, operation, inputs, ARENA_NEW(scratch, Term *, dag->steps.count)};
    for (uint32_t position = 0; position < dag->steps.count; position++) {
        const DagStep *step = &dag->steps.items[position];
        const Operation *used = &machine->operations.items[step->operation];
        Term arguments[OPERATION_WORD_LIMIT], *argument = arguments;
        for (uint32_t i = 0; i < used->input_count; i++)
            for (uint32_t word = 0; word < operand_words(used, i); word++) {
                Term value = dag_term(&terms, step->inputs[i], word);
                uint32_t bits = dag_operand_bits(used, i);
                *argument++ = RESIZE(value, step->inputs[i].kind == DAG_INPUT ? MIN(bits, value.bits) : bits);
            }
        terms.results[position] = ARENA_NEW(scratch, Term, operation_output_words(used));
        if (!meaning_expand(algebra, scratch, machine, step->operation, arguments, terms.results[position]))
            return false;
    }
    for (uint32_t i = 0; i < operation->output_count; i++)
        for (uint32_t word = 0; word < operand_words(operation, operation->input_count + i); word++)
            *outputs++ = dag_term(&terms, dag->outputs[i], word);
    return true;
}

bool meaning_expand(Algebra *algebra, Arena *scratch, const Machine *machine, OperationId operation,
                    const Term *inputs, Term *outputs)
{
    const Operation *definition = &machine->operations.items[operation];
    if (operation_is_evaluable(operation)) {
        meaning_expand_base(algebra, operation, meaning_word_bits(operation), inputs, outputs);
        return true;
    }
    if (operation_is_vector(definition) && !definition->access_maus) {
        vector_expand(algebra, definition, inputs, outputs);
        return true;
    }
    if (definition->dag_count && (algebra->prefers_dags || !definition->plugin_path))
        return expand_dag(algebra, scratch, machine, definition, inputs, outputs);
    return algebra->perform && algebra->perform(algebra, operation, inputs, outputs);
}
