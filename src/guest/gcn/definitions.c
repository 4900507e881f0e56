/* The functions that opcodes' formulas share. Those on floats serve both widths. */
#include "guest/gcn/formula.h"

#include <string.h>

/* clang-format off */
static const struct {
    const char *name, *formula;
} definitions[] = {
    /* Integers. `overflows` takes two addends and their sum. */
    {"overflows", "less((a ^ c) & (b ^ c), 0)"},
    {"carries", "a + b < a | a + b + c < a + b"},
    {"borrows", "a < b | a - b < c"},
    {"product", "resize(a, 64) * resize(b, 64)"},
    {"signed_product", "extend(a, 64) * extend(b, 64)"},
    {"signed24", "shift_signed(a << 8, 8)"},
    {"clamp", "llvm.smin(llvm.smax(a, b), c)"},
    {"pack", "a & 0xffff | b << 16"},
    /* `c` bits of `a` from bit `b` up. */
    {"field", "c >= width(a) ? a >> b : a >> b & (like(a, 1) << c) - 1"},
    {"signed_field", "rest = shift_signed(a, b); c == 0 ? 0 : c >= width(a) ? rest : shift_signed(rest << 0 - c, 0 - c)"},
    {"lowest_one", "a == 0 ? -1 : llvm.cttz(a)"},
    {"leading_zeros", "a == 0 ? -1 : llvm.ctlz(a)"},
    {"leading_signs", "leading_zeros(a ^ shift_signed(a, -1))"},
    {"any_in_quad", "(a | a >> 1 | a >> 2 | a >> 3) & 0x1111111111111111"},
    {"quad_mask", "quads = any_in_quad(a); twos = (quads | quads >> 3) & 0x03030303; "
                  "fours = (twos | twos >> 6) & 0x000f000f; (fours | fours >> 12) & 255"},

    /* Sums of absolute differences. With `c` set, a byte of `b` that is zero does not count. */
    {"distance", "a > b ? a - b : b - a"},
    {"byte_distance", "c != 0 & (b & 255) == 0 ? 0 : distance(a & 255, b & 255)"},
    {"byte_distances", "byte_distance(a, b, c) + byte_distance(a >> 8, b >> 8, c) + "
                       "byte_distance(a >> 16, b >> 16, c) + byte_distance(a >> 24, b >> 24, c)"},
    {"window_distance", "resize(byte_distances(resize(a, 32), b, c), 64)"},
    {"sliding_distances", "window_distance(a, b, c) | window_distance(a >> 8, b, c) << 16 | "
                          "window_distance(a >> 16, b, c) << 32 | window_distance(a >> 24, b, c) << 48"},
    {"add_shorts", "tops = like(a, 0x8000800080008000); (a & ~tops) + (b & ~tops) ^ (a ^ b) & tops"},
    {"add_word", "resize(resize(a >> c * 16 & 0xffff, 32) + resize(b >> c * 32, 32), 128) << c * 32"},

    /* The parts of a float */
    {"digits", "width(a) == 32 ? 23 : 52"},
    {"bias", "width(a) == 32 ? 127 : 1023"},
    {"exponent", "resize(bits(a) << 1 >> digits(a) + 1, 32)"},
    {"infinity", "like(a, 1e999)"},
    {"largest", "real(bits(infinity(a)) - 1)"},
    {"is_infinite", "llvm.fabs(a) == infinity(a)"},
    {"is_special", "a == 0 | exponent(a) == 2 * bias(a) + 1"},
    {"normalised", "exponent(a) == 0 ? a * 0x1p64 : a"},
    {"binary_exponent", "is_special(a) ? 0 : exponent(normalised(a)) - bias(a) + (exponent(a) == 0 ? -63 : 1)"},
    {"mantissa", "is_special(a) ? a : real(bits(normalised(a)) & ~bits(infinity(a)) | bits(like(a, 0.5)))"},
    {"in_class", "size = bits(llvm.fabs(a)); top = bits(infinity(a)); "
                 "rank = size == 0 ? 0 : exponent(a) == 0 ? 1 : size < top ? 2 : 3; "
                 "class = size > top ? resize(size >> digits(a) - 1 & 1, 32) : less(bits(a), 0) ? 5 - rank : 6 + rank; "
                 "(b >> class & 1) != 0"},

    /* Float arithmetic. -0 is below +0, and a NaN loses to a number. */
    {"minimum", "a == b ? real(bits(a) | bits(b)) : a < b | b != b ? a : b"},
    {"maximum", "a == b ? real(bits(a) & bits(b)) : a > b | b != b ? a : b"},
    {"legacy_product", "a == 0 | b == 0 ? 0 : a * b"},
    {"finite", "is_infinite(a) ? llvm.copysign(largest(a), a) : a"},
    {"fraction", "rest = a - llvm.floor(a); rest >= 1 ? real(bits(like(a, 1)) - 1) : rest"},
    {"radians", "(a - llvm.rint(a)) * 6.283185307179586"},
    {"faces", "llvm.fabs(a) >= llvm.fabs(b) & llvm.fabs(a) >= llvm.fabs(c)"},
    /* 2 to the power `b`, in the type of `a`. A constant power makes `scale` one multiplication. */
    {"power", "real(resize(b + bias(a), width(a)) << digits(a))"},
    {"scale", "b + bias(a) - 1 < 2 * bias(a) ? a * power(a, b) : llvm.ldexp(a, b)"},

    /* The steps of a division, which keep its middle steps away from overflow and from denormals. In the
     * first three, `a` is the divisor and `b` the dividend. */
    {"is_huge", "~less(exponent(b) - exponent(a), width(a) == 32 ? 96 : 768)"},
    {"is_tiny", "less(exponent(b) - exponent(a), 2 - bias(a))"},
    {"rescales", "a != 0 & b != 0 & (is_huge(a, b) | exponent(a) != 0 & is_tiny(a, b))"},
    {"prescale", "up = a * power(a, 2 * width(a)); down = a * power(a, 0 - 2 * width(a)); "
                 "is_large = exponent(b) >= 2 * bias(a) - 1; "
                 "b == 0 | c == 0 ? real(~bits(like(a, 0))) : is_huge(b, c) ? (a == b ? up : a) : exponent(b) == 0 ? up : "
                 "is_tiny(b, c) ? (is_large ? (a == b ? down : a) : a == c ? up : a) : "
                 "is_large ? down : exponent(c) <= digits(a) + 1 ? up : a"},
    {"postscale", "c ? a * power(a, exponent(b) >= bias(a) ? 2 * width(a) : 0 - 2 * width(a)) : a"},
    {"fix_quotient", "vanishes = less(exponent(c) - exponent(b), 0 - bias(a) - digits(a) - 1); "
                     "size = b == 0 | is_infinite(c) ? infinity(a) : is_infinite(b) | c == 0 | vanishes ? 0 : "
                     "a != a ? infinity(a) : a; "
                     "b != b | c != c ? b + c : b == 0 & c == 0 | is_infinite(b) & is_infinite(c) ? "
                     "real(bits(-infinity(a)) | bits(infinity(a)) >> 1) : llvm.copysign(size, real(bits(b) ^ bits(c)))"},

    /* Small formats. `to_half` rounds to nearest if `b` is set, and else towards zero. */
    {"unsigned_normal", "llvm.umin(to_unsigned(llvm.rint(a * 65535)), 65535)"},
    {"signed_normal", "clamp(to_signed(llvm.rint(a * 32767)), -32767, 32767)"},
    {"insert_byte", "c & ~(255 << b * 8) | llvm.umin(to_unsigned(llvm.rint(a)), 255) << b * 8"},
    {"to_half", "size = bits(a) & 0x7fffffff; dropped = clamp(126 - exponent(a), 13, 31); "
                "body = exponent(a) > 112 ? size - 0x38000000 : size & 0x7fffff | 0x800000; "
                "push = b != 0 ? (1 << dropped - 1) - 1 + (body >> dropped & 1) : 0; "
                "half = size > 0x7f800000 ? 0x7e00 : size == 0x7f800000 ? 0x7c00 : llvm.umin(body + push >> dropped, 0x7bff + b); "
                "half | bits(a) >> 16 & 0x8000"},
    {"from_half", "size = a & 0x7fff; "
                  "wide = size >= 0x7c00 ? size << 13 | 0x7f800000 : size >= 0x400 ? (size << 13) + 0x38000000 : "
                  "bits(signed_float(size, 32) * 0x1p-24); real(wide | (a & 0x8000) << 16)"},
};
/* clang-format on */

const char *formula_definition(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        if (strcmp(definitions[i].name, name) == 0)
            return definitions[i].formula;
    return NULL;
}
