/* The few functions on bit vectors from which the meaning of every operation is built (machine/meaning.h).
 *
 * Operands have 1 to 64 bits. Unless a line says otherwise, a and b are equally wide and so is the result.
 * Floats are IEEE 754 singles or doubles, rounded to nearest even. NaNs are as x86-64 has them: a NaN operand
 * comes through made quiet, the first before the second, and a new NaN is negative with no payload. */
#ifndef MACHINE_PRIMITIVE_H
#define MACHINE_PRIMITIVE_H
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PRIMITIVE_RESIZE,      /* a, cut or zero-extended to the result's width */
    PRIMITIVE_SIGN_EXTEND, /* the low b bits of a, to the result's width; b is known */
    PRIMITIVE_SELECT,      /* a if the one bit of c is set, else b */
    PRIMITIVE_AND,
    PRIMITIVE_OR,
    PRIMITIVE_XOR,
    PRIMITIVE_ADD,
    PRIMITIVE_SUBTRACT,
    PRIMITIVE_MULTIPLY,
    PRIMITIVE_MULTIPLY_HIGH, /* the upper half of the whole product */
    PRIMITIVE_MULTIPLY_HIGH_UNSIGNED,
    PRIMITIVE_DIVIDE, /* toward zero, and wrapping. These four give any value if b is 0 */
    PRIMITIVE_DIVIDE_UNSIGNED,
    PRIMITIVE_REMAINDER,
    PRIMITIVE_REMAINDER_UNSIGNED,
    PRIMITIVE_SHIFT_LEFT, /* these five take b modulo the width, which is a power of two */
    PRIMITIVE_SHIFT_RIGHT,
    PRIMITIVE_SHIFT_RIGHT_UNSIGNED,
    PRIMITIVE_ROTATE_LEFT,
    PRIMITIVE_ROTATE_RIGHT,
    PRIMITIVE_LEADING_ZEROS, /* of a; its width for 0 */
    PRIMITIVE_EQUAL,         /* these three give one bit */
    PRIMITIVE_GREATER,
    PRIMITIVE_GREATER_UNSIGNED,

    PRIMITIVE_FLOAT_ADD,
    PRIMITIVE_FLOAT_SUBTRACT,
    PRIMITIVE_FLOAT_MULTIPLY,
    PRIMITIVE_FLOAT_DIVIDE,
    PRIMITIVE_FLOAT_ROOT,
    PRIMITIVE_FLOAT_COMPARE,   /* one bit: whether the Ordering of a and b is among those of c, which is known
                                */
    PRIMITIVE_FLOAT_RESIZE,    /* between single and double */
    PRIMITIVE_FLOAT_TO_SIGNED, /* toward zero. The least integer for a NaN and for what does not fit */
    PRIMITIVE_FLOAT_FROM_SIGNED,
    PRIMITIVE_FLOAT_FROM_UNSIGNED,
    PRIMITIVE_COUNT,
    PRIMITIVE_FIRST_FLOAT = PRIMITIVE_FLOAT_ADD,
} Primitive;

typedef enum { ORDERING_LESS = 1, ORDERING_EQUAL = 2, ORDERING_GREATER = 4, ORDERING_NONE = 8 } Ordering;

/* `bits` is the width of a. Operands and result are zero above their widths. */
uint64_t primitive_evaluate(Primitive primitive, uint32_t bits, uint32_t result_bits, uint64_t a, uint64_t b,
                            uint64_t c);
/* The part of it for floats, in primitive_float.c. */
uint64_t primitive_evaluate_float(Primitive primitive, uint32_t bits, uint32_t result_bits, uint64_t a,
                                  uint64_t b, uint64_t c);
#endif
