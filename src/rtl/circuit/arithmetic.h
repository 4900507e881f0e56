/* Circuits for arithmetic, in pieces that are small enough for a pipeline to cut between them. */
#ifndef RTL_CIRCUIT_ARITHMETIC_H
#define RTL_CIRCUIT_ARITHMETIC_H
#include "rtl/circuit/pipeline.h"

/* Lets a divider or a square root use its steps again, cycle after cycle, instead of having one for each bit.
 * With fewer than 2 `cycles` it does not. Its operands are needed in `first_stage`, and no other use may
 * reach that stage in the `cycles` - 1 after it. */
typedef struct {
    Pipeline *pipeline;
    Net *is_wanted; /* by the use that is starting */
    uint32_t first_stage, cycles;
} Folding;

/* integers.c */
/* a + b + carry. */
Net *circuit_sum(Net *a, Net *b, Net *carry);
/* No wider than its operands make it necessary. */
Net *circuit_add(Net *a, Net *b, bool subtracts);
Net *circuit_negate_if(Net *condition, Net *a);
Net *circuit_less(Net *a, Net *b, bool is_signed);
/* The low `bits` of the product of a and b, which may differ in width, and are two's complement if signed. */
Net *circuit_multiply(Net *a, Net *b, bool is_signed, uint32_t bits);
/* The count may have any width. `fill` is the bit that comes in. */
Net *circuit_shift_left(Net *a, Net *count);
Net *circuit_shift_right(Net *a, Net *count, Net *fill);
/* Bit 0 is also set if any set bit was shifted out. */
Net *circuit_shift_right_sticky(Net *a, Net *count);
Net *circuit_rotate_right(Net *a, Net *count);
/* As wide as a count up to the width of `a` needs. */
Net *circuit_leading_zeros(Net *a);

typedef struct {
    Net *result, *remainder;
} Division;
/* Divides `high` joined with `low`. `high` is as wide as the divisor and less than it. The quotient is as
 * wide as `low`. All are unsigned. */
Division circuit_divide(Net *high, Net *low, Net *divisor, Folding folding);
/* The radicand has an even width, and the root half of it. */
Division circuit_root(Net *radicand, Folding folding);

/* floats.c: the primitives of machine/primitive.h, bit for bit. */
Net *circuit_float_add(Net *a, Net *b, Net *subtracts);
Net *circuit_float_multiply(Net *a, Net *b);
Net *circuit_float_divide(Net *a, Net *b, Folding folding);
Net *circuit_float_root(Net *a, Folding folding);
Net *circuit_float_compare(Net *a, Net *b, uint32_t orderings);
Net *circuit_float_resize(Net *a, uint32_t bits);
Net *circuit_float_to_signed(Net *a, uint32_t bits);
Net *circuit_float_from_integer(Net *a, Net *is_signed);
#endif
