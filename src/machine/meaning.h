/* What an operation computes, as an expression over primitives. operations.def declares it once for each base
 * operation, and a module's DAG composes those.
 *
 * The expression is not stored. Expanding it calls an *algebra* for each primitive, operands first, and the
 * algebra makes whatever stands for the result: a step of the simulator, or a piece of a circuit. A primitive
 * whose operands are all known is computed on the spot, which is all that the evaluator needs.
 *
 * An expression is written for a word of any width, so one lane of a vector operation is the expression of
 * its scalar namesake on a narrower word. A term is at most 64 bits wide; a wider operand is several terms,
 * one for each of its words (machine/words.h). */
#ifndef MACHINE_MEANING_H
#define MACHINE_MEANING_H
#include "machine/machine.h"
#include "machine/primitive.h"
#include "machine/words.h"
#include "support/bits.h"

typedef struct {
    uint64_t value; /* if known; else whatever the algebra knows it by */
    uint32_t bits;
    bool is_known;
} Term;

typedef struct Algebra Algebra;
struct Algebra {
    /* Operands that the primitive lacks are known and 0. At least one of the others is not known. */
    Term (*apply)(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c);
    /* Stands in for an operation that has no expression: an access, an effect or a plug-in. May be NULL. */
    bool (*perform)(Algebra *algebra, OperationId operation, const Term *inputs, Term *outputs);
    /* Two terms side by side. May be NULL: a shift and an OR do it then. */
    Term (*join)(Algebra *algebra, Term high, Term low);
    bool prefers_dags; /* to the plug-in of an operation that has both */
    const char *fault; /* set when an operation is known to fail, as a division by zero does */
};

static inline Term term_known(uint64_t value, uint32_t bits)
{
    return (Term){value & bits_mask(bits), bits, true};
}

/* What the algebra knows as `handle`, in a port of that width. An operand on no port has 0 bits, and is 0. */
static inline Term term_in_port(uint64_t handle, uint32_t port_bits)
{
    return port_bits ? (Term){handle, MIN(port_bits, 64), false} : term_known(0, 1);
}

/* One primitive, folded if its operands are known. */
Term term_apply(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c);
Term term_resize(Algebra *algebra, Term term, uint32_t bits);

/* The width of the word that a base operation works on: 32 or 64. */
uint32_t meaning_word_bits(OperationId operation);
/* The results of a base operation that only computes, on a word of `word_bits`; or, of a branch or call, the
 * one bit that says whether it is taken. Each input is as wide as its port, which some results depend on.
 * Each output is to be zero-extended or cut to its port. */
void meaning_expand_base(Algebra *algebra, OperationId operation, uint32_t word_bits, const Term *inputs,
                         Term *outputs);
/* The same for any operation of the machine but a branch or call. Returns false if it, or a step of its DAG,
 * has no expression and `perform` does not take it. */
bool meaning_expand(Algebra *algebra, Arena *scratch, const Machine *machine, OperationId operation,
                    const Term *inputs, Term *outputs);
#endif
