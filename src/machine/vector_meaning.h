/* What the built-in vector operations compute. Each row of vector_operations.def is an expression for one
 * lane of the output, over primitives (machine/meaning.h) and the inputs' lanes, which a *reader* supplies. A
 * reader may stand for one lane at a time, or for all at once, as the simulator's translator does with the
 * host's vectors. */
#ifndef MACHINE_VECTOR_MEANING_H
#define MACHINE_VECTOR_MEANING_H
#include "machine/meaning.h"
#include "machine/vector.h"

/* For output lane L, lane `first + L / 2 * pair_step + L % 2 * odd_step` of an input that is cut into lanes
 * of `bits`. The count runs on into the next input. */
typedef struct {
    uint32_t input, bits, first, pair_step, odd_step;
} LanePick;

/* A *position* counts lanes from the lowest bits, and on into the next input. */
typedef struct LaneReader LaneReader;
struct LaneReader {
    Algebra *algebra;
    const Operation *operation;
    Term (*pick)(LaneReader *reader, LanePick pick);
    /* The element at a position among the first `count`, from input 0 on. */
    Term (*look_up)(LaneReader *reader, uint32_t count, Term position);
    /* These two are as wide as an element. */
    Term (*scalar)(LaneReader *reader, uint32_t input);
    Term (*number)(LaneReader *reader);
};

/* Turns a lane's number into its position among `lanes`, and back. */
static inline uint32_t vector_position(const Operation *operation, uint32_t lanes, uint32_t lane)
{
    return operation->flags & OPERATION_IS_BIG_ENDIAN ? lane ^ (lanes - 1) : lane;
}

static inline uint32_t vector_picked_position(const Operation *operation, LanePick pick, uint32_t lane)
{
    return vector_position(operation, vector_bits(operation->vector) / pick.bits,
                           pick.first + lane / 2 * pick.pair_step + lane % 2 * pick.odd_step);
}

/* 1 for a scalar. */
static inline uint32_t vector_output_lanes(const Operation *operation)
{
    return MAX(operation->operands[operation->input_count].lanes, 1);
}

/* None of these three takes a load or a store. */
/* The output's lane or lanes that the reader stands for. A scalar is extended to 64 bits. */
Term vector_lanes(LaneReader *reader);
/* The output's words from those of the inputs, a lane at a time. */
void vector_expand(Algebra *algebra, const Operation *operation, const Term *inputs, Term *outputs);
void vector_evaluate(const Operation *operation, const uint64_t *inputs, uint64_t *outputs);
#endif
