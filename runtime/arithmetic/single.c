/* IEEE 754 single precision in software. */
#include "word.h"

typedef float Float;
typedef uint32_t Bits;
typedef int32_t SignedBits;
#define WIDTH 32
#define FRACTION_BITS 23
#define FLOAT_ROUTINE(prefix, suffix) prefix##sf##suffix
#define SQUARE_ROOT sqrtf
#define FUSED_MULTIPLY_ADD fmaf
#include "float_format.h"

#include "float_add.h"
#include "float_compare.h"
#include "float_divide.h"
#include "float_integer.h"
#include "float_multiply.h"
#include "float_narrow.h"

/* Half precision travels as its bits. */
float __extendhfsf2(uint16_t half)
{
    return to_float(widen(half, 16, 10));
}

uint16_t __truncsfhf2(float value)
{
    return narrow(to_bits(value), 16, 10);
}
