/* Gives the words of the expressions in vector_operations.def their meaning. */
#include "machine/vector_meaning.h"
#include "machine/meaning_words.h"

/* The inputs' lanes: that of the same number; of the first or the last half; of two inputs end to end; and
 * the accumulator's, which is as wide as the output's. */
#define PICK_OF(bits, input, first, pair_step, odd_step)                                                     \
    reader->pick(reader, (LanePick){input, bits, first, pair_step, odd_step})
#define PICK(input, first, pair_step, odd_step) PICK_OF(word_bits, input, first, pair_step, odd_step)
#define EVERY(input, first, step) PICK(input, first, 2 * (step), step)
#define A EVERY(0, 0, 1)
#define B EVERY(1, 0, 1)
#define C EVERY(2, 0, 1)
#define LOW(input) EVERY(input, 0, 1)
#define HIGH(input) EVERY(input, lanes / 2, 1)
#define BOTH A
#define TOTAL PICK_OF(result_bits, 0, 0, 2, 1)
#define SCALAR(input) reader->scalar(reader, input)
#define LANE_NUMBER reader->number(reader)
#define LOOK_UP(count, index) look_up(reader, count, index)

/* To the width of the output's lanes. */
#define SIGNED(a) SIGN_EXTEND(a, word_bits, result_bits)
#define UNSIGNED(a) RESIZE(a, result_bits)
#define MASK(bit) SIGN_EXTEND(bit, 1, result_bits)

#define PRODUCT(EXTENDED, HALF, input) MULTIPLY(EXTENDED(HALF(input)), EXTENDED(HALF((input) + 1)))
#define DISTANCE(IS_LARGER, a, b) distance(algebra, IS_LARGER(a, b), a, b)
#define CLAMP(a, least, most) clamp(algebra, a, WORD(least), WORD(most))
#define SATURATED_SUM(a, b) saturated(algebra, a, b, false)
#define SATURATED_DIFFERENCE(a, b) saturated(algebra, a, b, true)
#define REDUCED(FAMILY) reduce(reader, VECTOR_##FAMILY, 0, lanes)
#define ACCUMULATED(contribution) accumulate(reader, contribution)

/* Halves are computed as singles, as their scalar namesakes are. */
#define COMPUTABLE(a) (word_bits == 16 ? SINGLE(a) : (a))
#define ROUNDED(a) (word_bits == 16 ? RESIZE(HALF(a), 16) : (a))
#define FA COMPUTABLE(A)
#define FB COMPUTABLE(B)
#define FC COMPUTABLE(C)
#define WIDER_FLOAT(a) (word_bits == 16 ? SINGLE(a) : FLOAT_RESIZE(a, 64))
#define NARROWER_FLOAT(a) (word_bits == 32 ? RESIZE(HALF(a), 16) : FLOAT_RESIZE(a, 32))

static Term look_up(LaneReader *reader, uint32_t count, Term index)
{
    Algebra *algebra = reader->algebra;
    uint32_t mirror = vector_position(reader->operation, reader->operation->vector.lanes, 0);
    return reader->look_up(reader, count, XOR(AND(index, LIKE(index, count - 1)), LIKE(index, mirror)));
}

static Term distance(Algebra *algebra, Term is_larger, Term a, Term b)
{
    return SELECT(is_larger, SUBTRACT(a, b), SUBTRACT(b, a));
}

static Term clamp(Algebra *algebra, Term a, Term least, Term most)
{
    return SELECT(GREATER(a, most), most, SELECT(GREATER(least, a), least, a));
}

/* It overflows if the result's sign is not that of a, although b pushes away from zero. */
static Term saturated(Algebra *algebra, Term a, Term b, bool subtracts)
{
    Term zero = LIKE(a, 0), result = subtracts ? SUBTRACT(a, b) : ADD(a, b);
    Term overflows = GREATER(zero, AND(XOR(a, result), subtracts ? XOR(a, b) : XOR(b, result)));
    Term most = LIKE(a, bits_mask(a.bits - 1));
    return SELECT(overflows, SELECT(GREATER(zero, a), NOT(most), most), result);
}

static Term reduce(LaneReader *reader, VectorFamily family, uint32_t first, uint32_t count)
{
    Algebra *algebra = reader->algebra;
    if (count == 1)
        return PICK_OF(reader->operation->vector.element_bits, 0, first, 0, 0);
    Term a = reduce(reader, family, first, count / 2),
         b = reduce(reader, family, first + count / 2, count / 2);
    switch (family) {
    case VECTOR_ADD:
        return ADD(a, b);
    case VECTOR_MIN:
        return SMALLER(GREATER, a, b);
    case VECTOR_MAX:
        return LARGER(GREATER, a, b);
    case VECTOR_MINU:
        return SMALLER(ABOVE, a, b);
    case VECTOR_MAXU:
        return LARGER(ABOVE, a, b);
    case VECTOR_AND:
        return AND(a, b);
    case VECTOR_IOR:
        return OR(a, b);
    default:
        return XOR(a, b);
    }
}

/* What two lanes add to an accumulator's 32 bits. A product fits in twice their width. */
static Term signed_distance(Algebra *algebra, Term a, Term b)
{
    return RESIZE(DISTANCE(GREATER, a, b), 32);
}

static Term unsigned_distance(Algebra *algebra, Term a, Term b)
{
    return RESIZE(DISTANCE(ABOVE, a, b), 32);
}

static Term signed_product(Algebra *algebra, Term a, Term b)
{
    uint32_t bits = 2 * a.bits;
    return SIGN_EXTEND(MULTIPLY(SIGN_EXTEND(a, a.bits, bits), SIGN_EXTEND(b, b.bits, bits)), bits, 32);
}

static Term unsigned_product(Algebra *algebra, Term a, Term b)
{
    return RESIZE(MULTIPLY(RESIZE(a, 2 * a.bits), RESIZE(b, 2 * b.bits)), 32);
}

static Term mixed_product(Algebra *algebra, Term a, Term b)
{
    uint32_t bits = 2 * a.bits;
    return SIGN_EXTEND(MULTIPLY(SIGN_EXTEND(a, a.bits, bits), RESIZE(b, bits)), bits, 32);
}

static Term accumulate(LaneReader *reader, Term (*contribution)(Algebra *, Term, Term))
{
    Algebra *algebra = reader->algebra;
    uint32_t word_bits = reader->operation->vector.element_bits, result_bits = 32,
             count = result_bits / word_bits;
    Term sum = TOTAL;
    for (uint32_t i = 0; i < count; i += 2) {
        Term first = contribution(algebra, EVERY(1, i, count), EVERY(2, i, count));
        sum = ADD(sum, ADD(first, contribution(algebra, EVERY(1, i + 1, count), EVERY(2, i + 1, count))));
    }
    return sum;
}

/* Each row becomes a function, whose body is the row's properties as one comma expression. */
#define LANES(expression) expression
#define SWAPS(...) (void)0
#define LOADS ABSENT
#define STORES ABSENT
#define VECTOR(NAME, stem, unit, type, widths, operands, ...)                                                \
    static Term expand_##NAME(LaneReader *reader, Algebra *algebra, uint32_t word_bits, uint32_t lanes,      \
                              uint32_t result_bits)                                                          \
    {                                                                                                        \
        (void)reader, (void)algebra, (void)word_bits, (void)lanes, (void)result_bits;                        \
        return __VA_ARGS__;                                                                                  \
    }
#include "machine/vector_operations.def"
#undef VECTOR

static Term (*const expansions[VECTOR_FAMILY_COUNT])(LaneReader *, Algebra *, uint32_t, uint32_t,
                                                     uint32_t) = {
#define VECTOR(NAME, ...) [VECTOR_##NAME] = expand_##NAME,
#include "machine/vector_operations.def"
#undef VECTOR
};

Term vector_lanes(LaneReader *reader)
{
    Algebra *algebra = reader->algebra;
    const Operation *operation = reader->operation;
    VectorShape shape = operation->vector;
    OperandKind output = operation->operands[operation->input_count];
    Term lane = expansions[shape.family](reader, algebra, shape.element_bits, shape.lanes,
                                         output.width_bits / vector_output_lanes(operation));
    if (output.lanes)
        return lane;
    return output.type == OPERAND_TYPE_SIGNED ? SIGN_EXTEND(lane, lane.bits, 64) : RESIZE(lane, 64);
}
