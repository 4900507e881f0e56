/* IEEE 754 double precision in software. */
#include "word.h"

#if __SIZEOF_DOUBLE__ == 8
typedef double Float;
#define SQUARE_ROOT sqrt
#define FUSED_MULTIPLY_ADD fma
#else
/* C has no such type then, but bitcode and guests may still use it. It travels as its bits. */
typedef uint64_t Float;
#define SQUARE_ROOT __tta_sqrtdf
#define FUSED_MULTIPLY_ADD __tta_fmadf
#endif
typedef uint64_t Bits;
typedef int64_t SignedBits;
#define WIDTH 64
#define FRACTION_BITS 52
#define FLOAT_ROUTINE(prefix, suffix) prefix##df##suffix
#include "float_format.h"

#include "float_add.h"
#include "float_compare.h"
#include "float_divide.h"
#include "float_integer.h"
#include "float_multiply.h"
#include "float_narrow.h"

typedef union {
    float value;
    uint32_t bits;
} Single;

Float __extendsfdf2(float value)
{
    return to_float(widen((Single){.value = value}.bits, 32, 23));
}

float __truncdfsf2(Float value)
{
    return (Single){.bits = narrow(to_bits(value), 32, 23)}.value;
}

uint16_t __truncdfhf2(Float value)
{
    return narrow(to_bits(value), 16, 10);
}
