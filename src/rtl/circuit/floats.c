/* IEEE 754 singles and doubles, with subnormals. Exponents are biased throughout, and have two bits to spare,
 * so that they can go below 1 and above the largest. */
#include "machine/primitive.h"
#include "rtl/circuit/arithmetic.h"

typedef struct {
    uint32_t exponent_bits, fraction_bits;
    uint64_t bias;
} Format;

static Format format_of(uint32_t bits)
{
    return bits == 64 ? (Format){11, 52, 1023} : (Format){8, 23, 127};
}

/* The exponent is that of the significand's top bit. */
typedef struct {
    Net *sign, *exponent, *significand;
} Number;

typedef struct {
    Net *is_zero, *is_infinite, *is_nan;
} Class;

static Net *magnitude_of(Net *a)
{
    return net_slice(a, 0, a->bits - 1);
}

static Class classify(Net *a)
{
    Format format = format_of(a->bits);
    Net *is_special =
        net_equals(net_slice(a, format.fraction_bits, format.exponent_bits), bits_mask(format.exponent_bits));
    Net *has_fraction = net_any(net_slice(a, 0, format.fraction_bits));
    return (Class){net_name(net_not(net_any(magnitude_of(a))), "is_zero"),
                   net_name(net_and(is_special, net_not(has_fraction)), "is_infinite"),
                   net_name(net_and(is_special, has_fraction), "is_nan")};
}

static Number unpack(Net *a)
{
    Format format = format_of(a->bits);
    Net *field = net_slice(a, format.fraction_bits, format.exponent_bits), *is_normal = net_any(field);
    Net *exponent = net_join(net_top(field, field->bits - 1), net_or(net_bit(field, 0), net_not(is_normal)));
    return (Number){net_top(a, 1), net_resize(exponent, field->bits + 2),
                    net_join(is_normal, net_slice(a, 0, format.fraction_bits))};
}

static Number shifted_left(Number number, Net *count)
{
    return (Number){
        number.sign,
        net_name(net_subtract(number.exponent, net_resize(count, number.exponent->bits)), "exponent"),
        circuit_shift_left(number.significand, count)};
}

static Number normalise(Number number)
{
    return shifted_left(number, circuit_leading_zeros(number.significand));
}

/* For a significand of which one of the two top bits is set. */
static Number normalise_by_one(Number number)
{
    return shifted_left(number, net_not(net_top(number.significand, 1)));
}

/* The bits that the format keeps, one more, and whether any further one is set. */
static Net *with_sticky_bit(Net *significand, Format format)
{
    uint32_t kept = format.fraction_bits + 2;
    if (significand->bits <= kept)
        return net_join(significand, net_zeros(significand, kept + 1 - significand->bits));
    return net_join(net_top(significand, kept), net_any(net_slice(significand, 0, significand->bits - kept)));
}

/* Brings an exponent below 1 up to it. */
static Number denormalise(Number number, Format format)
{
    Net *one = net_like(number.exponent, 1), *lack = net_subtract(one, number.exponent);
    Net *is_tiny = net_name(net_not(net_top(lack, 1)), "is_tiny");
    Net *count = net_gate(is_tiny, magnitude_of(lack));
    return (Number){number.sign, net_select(is_tiny, one, number.exponent),
                    circuit_shift_right_sticky(with_sticky_bit(number.significand, format), count)};
}

static Net *infinity(Net *sign, Format format)
{
    return net_join(sign,
                    net_join(net_ones(sign, format.exponent_bits), net_zeros(sign, format.fraction_bits)));
}

/* The number is normalised, or its exponent is 1, or it is 0. Rounding may carry into the exponent. */
static Net *round_and_pack(Number number, Format format)
{
    Net *significand = with_sticky_bit(number.significand, format), *is_normal = net_top(significand, 1);
    Net *rounds_up =
        net_and(net_bit(significand, 1), net_or(net_bit(significand, 0), net_bit(significand, 2)));
    Net *packed = net_join(net_gate(is_normal, net_resize(number.exponent, format.exponent_bits)),
                           net_slice(significand, 2, format.fraction_bits));
    Net *rounded = net_name(net_select(rounds_up, net_add(packed, net_like(packed, 1)), packed), "rounded");
    Net *largest = net_like(number.exponent, 2 * format.bias);
    Net *overflows = net_name(net_and(is_normal, net_less(largest, number.exponent)), "overflows");
    return net_join(number.sign, net_select(overflows, magnitude_of(infinity(number.sign, format)), rounded));
}

static Net *quieted(Net *a)
{
    return net_or(a, net_like(a, UINT64_C(1) << (format_of(a->bits).fraction_bits - 1)));
}

typedef struct {
    Net *is_invalid, *is_infinite, *is_zero, *sign;
} Exceptions;

/* The exceptional result is known early, so it is put together apart, and chosen last. */
static Net *finish(Net *usual, Net *a, Net *b, Exceptions exceptions)
{
    Format format = format_of(a->bits);
    Net *a_is_nan = classify(a).is_nan, *has_nan = net_or(a_is_nan, classify(b).is_nan);
    Net *limit = net_select(exceptions.is_infinite, infinity(exceptions.sign, format),
                            net_join(exceptions.sign, net_zeros(a, a->bits - 1)));
    Net *made = net_select(exceptions.is_invalid, quieted(infinity(net_ones(a, 1), format)), limit);
    Net *special = net_name(net_select(has_nan, quieted(net_select(a_is_nan, a, b)), made), "special");
    Net *is_special =
        net_or(net_or(has_nan, exceptions.is_invalid), net_or(exceptions.is_infinite, exceptions.is_zero));
    return net_select(net_name(is_special, "is_special"), special, usual);
}

/* The sum has a bit on top for the carry, and three below for rounding. A marker stops its normalisation at
 * the least exponent. */
Net *circuit_float_add(Net *a, Net *b, Net *subtracts)
{
    Format format = format_of(a->bits);
    Net *term = net_join(net_xor(net_top(b, 1), subtracts), magnitude_of(b));
    Net *swaps = net_less(magnitude_of(a), magnitude_of(b)),
        *differ = net_xor(net_top(a, 1), net_top(term, 1));
    Number larger = unpack(net_name(net_select(swaps, term, a), "larger")),
           smaller = unpack(net_name(net_select(swaps, a, term), "smaller"));
    Net *exponent = net_resize(larger.exponent, format.exponent_bits);
    Net *distance =
        net_name(net_subtract(exponent, net_resize(smaller.exponent, exponent->bits)), "distance");
    uint32_t bits = format.fraction_bits + 5;
    Net *first = net_resize(net_join(larger.significand, net_zeros(a, 3)), bits);
    Net *second = net_resize(
        circuit_shift_right_sticky(net_join(smaller.significand, net_zeros(a, 3)), distance), bits);
    Net *sum = net_name(circuit_sum(first, net_xor(second, net_repeat(differ, bits)), differ), "sum");

    Net *marker = circuit_shift_right(net_like(sum, UINT64_C(1) << (bits - 1)), exponent, net_zeros(a, 1));
    Number whole = {net_and(larger.sign, net_or(net_not(differ), net_any(sum))),
                    net_add(larger.exponent, net_like(larger.exponent, 1)), sum};
    Net *usual = round_and_pack(shifted_left(whole, circuit_leading_zeros(net_or(sum, marker))), format);
    Class x = classify(a), y = classify(b);
    return finish(usual, a, b,
                  (Exceptions){net_and(differ, net_and(x.is_infinite, y.is_infinite)),
                               net_or(x.is_infinite, y.is_infinite), net_zeros(a, 1), larger.sign});
}

Net *circuit_float_multiply(Net *a, Net *b)
{
    Format format = format_of(a->bits);
    Number first = normalise(unpack(a)), second = normalise(unpack(b));
    Net *exponents = net_add(first.exponent, second.exponent);
    Net *product =
        circuit_multiply(first.significand, second.significand, false, 2 * first.significand->bits);
    Number whole = {net_xor(first.sign, second.sign),
                    net_subtract(exponents, net_like(exponents, format.bias - 1)),
                    with_sticky_bit(product, (Format){.fraction_bits = format.fraction_bits + 1})};
    Class x = classify(a), y = classify(b);
    Net *is_infinite = net_or(x.is_infinite, y.is_infinite), *is_zero = net_or(x.is_zero, y.is_zero);
    return finish(round_and_pack(denormalise(normalise_by_one(whole), format), format), a, b,
                  (Exceptions){net_and(is_infinite, is_zero), is_infinite, is_zero, whole.sign});
}

Net *circuit_float_divide(Net *a, Net *b, Folding folding)
{
    Format format = format_of(a->bits);
    Number first = normalise(unpack(a)), second = normalise(unpack(b));
    Net *exponents = net_subtract(first.exponent, second.exponent), *dividend = first.significand;
    Division division = circuit_divide(net_resize(net_top(dividend, format.fraction_bits), dividend->bits),
                                       net_join(net_bit(dividend, 0), net_zeros(a, format.fraction_bits + 2)),
                                       second.significand, folding);
    Number whole = {net_xor(first.sign, second.sign), net_add(exponents, net_like(exponents, format.bias)),
                    net_join(division.result, net_any(division.remainder))};
    Class x = classify(a), y = classify(b);
    return finish(round_and_pack(denormalise(normalise_by_one(whole), format), format), a, b,
                  (Exceptions){net_or(net_and(x.is_zero, y.is_zero), net_and(x.is_infinite, y.is_infinite)),
                               net_or(x.is_infinite, y.is_zero), net_or(x.is_zero, y.is_infinite),
                               whole.sign});
}

/* An odd exponent goes into the radicand, as a factor of 2. */
Net *circuit_float_root(Net *a, Folding folding)
{
    Format format = format_of(a->bits);
    Number number = normalise(unpack(a));
    Net *doubled = net_add(number.exponent, net_like(number.exponent, format.bias)), *zero = net_zeros(a, 1);
    Net *radicand = net_select(net_bit(doubled, 0), net_join(number.significand, zero),
                               net_join(zero, number.significand));
    Division root = circuit_root(net_join(radicand, net_zeros(a, radicand->bits)), folding);
    Number whole = {zero, net_join(zero, net_top(doubled, doubled->bits - 1)),
                    net_join(root.result, net_any(root.remainder))};
    Class x = classify(a);
    return finish(
        round_and_pack(whole, format), a, a,
        (Exceptions){net_and(number.sign, net_not(x.is_zero)), x.is_infinite, x.is_zero, number.sign});
}

Net *circuit_float_compare(Net *a, Net *b, uint32_t orderings)
{
    Class x = classify(a), y = classify(b);
    Net *has_nan = net_or(x.is_nan, y.is_nan), *a_sign = net_top(a, 1);
    Net *are_equal = net_or(net_equal(a, b), net_and(x.is_zero, y.is_zero));
    Net *is_less = net_select(net_xor(a_sign, net_top(b, 1)), a_sign,
                              net_xor(a_sign, net_less(magnitude_of(a), magnitude_of(b))));
    Net *listed = net_constant(a->module, 4, orderings);
#define IS_LISTED(ordering) net_bit(listed, bits_length(ordering) - 1)
    return net_select(has_nan, IS_LISTED(ORDERING_NONE),
                      net_select(are_equal, IS_LISTED(ORDERING_EQUAL),
                                 net_select(is_less, IS_LISTED(ORDERING_LESS), IS_LISTED(ORDERING_GREATER))));
#undef IS_LISTED
}

Net *circuit_float_resize(Net *a, uint32_t bits)
{
    Format from = format_of(a->bits), to = format_of(bits);
    Number number = bits > a->bits ? normalise(unpack(a)) : unpack(a);
    Net *exponent = net_extend(number.exponent, format_of(64).exponent_bits + 2, true);
    number.exponent = net_add(exponent, net_like(exponent, to.bias - from.bias));
    Net *usual = round_and_pack(bits > a->bits ? number : denormalise(number, to), to);

    Class x = classify(a);
    Net *payload = net_top(net_join(net_slice(a, 0, from.fraction_bits), net_zeros(a, to.fraction_bits)),
                           to.fraction_bits);
    Net *limit = infinity(number.sign, to);
    return net_select(x.is_nan, quieted(net_or(limit, net_resize(payload, bits))),
                      net_select(x.is_infinite, limit, usual));
}

Net *circuit_float_to_signed(Net *a, uint32_t bits)
{
    Number number = unpack(a);
    Net *limit = net_like(number.exponent, format_of(a->bits).bias + bits - 1);
    Net *placed = net_top(net_join(number.significand, net_zeros(a, bits)), bits);
    Net *size = circuit_shift_right(placed, net_subtract(limit, number.exponent), net_zeros(a, 1));
    return net_select(net_less(number.exponent, limit), circuit_negate_if(number.sign, size),
                      net_like(size, UINT64_C(1) << (bits - 1)));
}

Net *circuit_float_from_integer(Net *a, Net *is_signed)
{
    Format format = format_of(a->bits);
    Net *sign = net_and(is_signed, net_top(a, 1)), *size = circuit_negate_if(sign, a);
    size = net_resize(size, net_significant_bits(size, false));
    Net *exponent = net_constant(a->module, format.exponent_bits + 2, format.bias + size->bits - 1);
    return round_and_pack(normalise((Number){sign, exponent, size}), format);
}
