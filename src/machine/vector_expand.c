/* Expands a vector operation a lane at a time, from words to words: for the evaluator and for hardware. */
#include "machine/meaning_words.h"
#include "machine/vector_meaning.h"

enum { MOST_INPUTS = 3, MOST_WORDS = VECTOR_MOST_BITS / 64 };

typedef struct {
    LaneReader reader;
    const Term *inputs[MOST_INPUTS];
    uint32_t lane;
} OneLane;

static Term element(const OneLane *self, uint32_t input, uint32_t bits, uint32_t position)
{
    Algebra *algebra = self->reader.algebra;
    uint32_t size_bits = vector_bits(self->reader.operation->vector), bit = position * bits;
    if (bit >= size_bits) {
        bit -= size_bits;
        input++;
    }
    Term word = self->inputs[input][bit / 64];
    if (word.is_known)
        return term_known(word.value >> bit % 64, bits);
    return RESIZE(SHIFT_RIGHT_UNSIGNED(RESIZE(word, 64), U64(bit % 64)), bits);
}

static Term pick(LaneReader *reader, LanePick pick)
{
    const OneLane *self = (OneLane *)reader;
    return element(self, pick.input, pick.bits, vector_picked_position(reader->operation, pick, self->lane));
}

static Term choose(const OneLane *self, uint32_t first, uint32_t count, Term position)
{
    Algebra *algebra = self->reader.algebra;
    if (count == 1 || position.is_known)
        return element(self, 0, position.bits, first + (position.is_known ? (uint32_t)position.value : 0));
    Term low = choose(self, first, count / 2, position),
         high = choose(self, first + count / 2, count / 2, position);
    return SELECT(BITS(position, bits_length(count) - 2, 1), high, low);
}

static Term look_up(LaneReader *reader, uint32_t count, Term position)
{
    return choose((OneLane *)reader, 0, count, position);
}

static Term scalar(LaneReader *reader, uint32_t input)
{
    return term_resize(reader->algebra, ((OneLane *)reader)->inputs[input][0],
                       reader->operation->vector.element_bits);
}

static Term number(LaneReader *reader)
{
    return term_known(((OneLane *)reader)->lane, reader->operation->vector.element_bits);
}

static Term join(Algebra *algebra, Term high, Term low)
{
    if (high.is_known && low.is_known)
        return (Term){high.value << low.bits | low.value, high.bits + low.bits, true};
    if (algebra->join)
        return algebra->join(algebra, high, low);
    return RESIZE(OR(SHIFT_LEFT(RESIZE(high, 64), U64(low.bits)), RESIZE(low, 64)), high.bits + low.bits);
}

void vector_expand(Algebra *algebra, const Operation *operation, const Term *inputs, Term *outputs)
{
    OneLane self = {.reader = {algebra, operation, pick, look_up, scalar, number}};
    for (uint32_t input = 0; input < operation->input_count; input++)
        self.inputs[input] = inputs + operand_first_word(operation, input);
    uint32_t lanes = vector_output_lanes(operation), bit = 0;
    for (uint32_t position = 0; position < lanes; position++) {
        self.lane = vector_position(operation, lanes, position);
        Term lane = vector_lanes(&self.reader), *word = &outputs[bit / 64];
        *word = bit % 64 ? join(algebra, lane, *word) : lane;
        bit += lane.bits;
    }
}

void vector_evaluate(const Operation *operation, const uint64_t *inputs, uint64_t *outputs)
{
    Term terms[MOST_INPUTS * MOST_WORDS], results[MOST_WORDS];
    for (uint32_t word = operation_input_words(operation); word-- > 0;)
        terms[word] = U64(inputs[word]);
    vector_expand(&(Algebra){0}, operation, terms, results);
    for (uint32_t word = 0; word < operand_words(operation, operation->input_count); word++)
        outputs[word] = results[word].value;
}
