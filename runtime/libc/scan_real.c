/* Text to float or double, rounded once, to nearest with ties to even. The number is held exactly, as a
 * quotient of two long integers, and its bits come from long division. No float operation or heap is needed.
 */
#include "scanner.h"

enum {
    NATURAL_LIMB_BITS = 28, /* sixteen times a limb, and a carry, fit a word */
    LIMB_MASK = (1 << NATURAL_LIMB_BITS) - 1,
    /* No number halfway between two doubles has more digits. Of the rest it matters only whether all are 0.
     */
    DECIMAL_DIGITS = 768,
    HEXADECIMAL_DIGITS = 16,
    /* A first digit at a power of ten beyond these makes any number infinite, or zero. */
    HIGHEST_POWER = 309,
    LOWEST_POWER = -325,
    LIMB_COUNT =
        2560 / NATURAL_LIMB_BITS + 2, /* holds twice 10^DECIMAL_DIGITS, and twice 5^(DECIMAL_DIGITS + 325) */
    EXPONENT_LIMIT = 100000000,
};

/* The lowest limb comes first, and the highest is not 0. */
typedef struct {
    int count;
    uint32_t limbs[LIMB_COUNT];
} Natural;

__attribute__((noinline)) static void multiply_add(Natural *number, uint32_t factor, uint32_t carry)
{
    for (int i = 0; i < number->count; i++) {
        uint32_t limb = number->limbs[i] * factor + carry;
        number->limbs[i] = limb & LIMB_MASK;
        carry = limb >> NATURAL_LIMB_BITS;
    }
    if (carry)
        number->limbs[number->count++] = carry;
}

__attribute__((noinline)) static bool is_less(const Natural *a, const Natural *b)
{
    if (a->count != b->count)
        return a->count < b->count;
    for (int i = a->count; i--;)
        if (a->limbs[i] != b->limbs[i])
            return a->limbs[i] < b->limbs[i];
    return false;
}

/* One step of long division: takes the divisor from the rest if it can, and doubles the rest. */
__attribute__((noinline)) static bool next_bit(Natural *rest, const Natural *divisor)
{
    bool fits = !is_less(rest, divisor);
    for (int i = 0, borrow = 0; fits && i < rest->count; i++) {
        int32_t limb = (int32_t)(rest->limbs[i] - (i < divisor->count ? divisor->limbs[i] : 0)) - borrow;
        borrow = limb < 0;
        rest->limbs[i] = limb & LIMB_MASK;
    }
    while (rest->count && !rest->limbs[rest->count - 1])
        rest->count--;
    multiply_add(rest, 2, 0);
    return fits;
}

/* digits * 2^twos * 5^fives, and a little more if `is_cut`. */
typedef struct {
    Natural digits;
    int twos, fives;
    bool is_cut;
} Exact;

typedef struct {
    int fraction_bits, bias;
    uint64_t implicit, infinite, sign;
} Format;

static void round_exact(Exact *exact, const Format *format, ScannedReal *result)
{
    Natural *rest = &exact->digits, divisor;
    divisor.count = 1, divisor.limbs[0] = 1;
    for (int fives = exact->fives; fives; fives += fives < 0 ? 1 : -1)
        multiply_add(fives < 0 ? &divisor : rest, 5, 0);
    int exponent = exact->twos;
    for (; is_less(&divisor, rest); exponent++)
        multiply_add(&divisor, 2, 0);
    for (; is_less(rest, &divisor); exponent--)
        multiply_add(rest, 2, 0);

    /* Now the number is rest / divisor * 2^exponent, and that quotient is from 1 to 2. */
    int biased = exponent + format->bias, count = format->fraction_bits + (biased < 1 ? biased : 1);
    uint64_t bits = biased < 1 ? 0 : (uint64_t)(biased - 1);
    uint64_t digits = 0;
    for (int i = 0; i < count; i++)
        digits += digits + next_bit(rest, &divisor);
    for (int i = 0; i < format->fraction_bits; i++)
        bits += bits;
    bool has_half = count >= 0 && next_bit(rest, &divisor), has_more = rest->count || exact->is_cut;
    bits += digits + (has_half && (has_more || digits & 1));
    bool overflows = exponent > format->bias || bits >= format->infinite;
    result->bits = overflows ? format->infinite : bits;
    result->is_out_of_range = overflows || (bits < format->implicit && (has_half || has_more));
}

static bool accept_word(Scanner *scanner, const char *word)
{
    while (*word && __tta_accept(scanner, *word))
        word++;
    return !*word;
}

static bool accept_sign(Scanner *scanner)
{
    return !__tta_accept(scanner, '+') && __tta_accept(scanner, '-');
}

static int scan_exponent(Scanner *scanner, char letter, ScannedReal *result)
{
    if (!__tta_accept(scanner, letter))
        return 0;
    bool is_negative = accept_sign(scanner);
    int exponent = 0;
    for (int digit; (digit = __tta_accept_digit(scanner, 10)) >= 0; result->end = scanner->taken)
        exponent = exponent < EXPONENT_LIMIT ? exponent * 10 + digit : exponent;
    return is_negative ? -exponent : exponent;
}

static void scan_finite(Scanner *scanner, const Format *format, ScannedReal *result)
{
    int base = 10, kept = 0, scale = 0;
    bool has_digits = __tta_accept(scanner, '0'), has_point = false;
    if (has_digits)
        result->end = scanner->taken;
    if (has_digits && __tta_accept(scanner, 'x'))
        base = 16, has_digits = false;
    Exact exact;
    exact.digits.count = 0, exact.is_cut = false;
    for (;;) {
        int digit = __tta_accept_digit(scanner, base);
        if (digit < 0 && (has_point || !__tta_accept(scanner, '.')))
            break;
        if (digit < 0) {
            has_point = true;
        } else if (kept < (base == 10 ? DECIMAL_DIGITS : HEXADECIMAL_DIGITS)) {
            multiply_add(&exact.digits, base, digit);
            kept += exact.digits.count != 0;
            scale -= has_point;
        } else {
            exact.is_cut |= digit != 0;
            scale += !has_point;
        }
        if ((has_digits |= digit >= 0))
            result->end = scanner->taken;
    }
    int exponent = has_digits ? scan_exponent(scanner, base == 10 ? 'e' : 'p', result) : 0;
    if (!kept)
        return;
    exact.fives = base == 10 ? scale + exponent : 0;
    exact.twos = base == 10 ? exact.fives : 4 * scale + exponent;
    int power = exact.fives + kept - 1;
    if (power > HIGHEST_POWER || power < LOWEST_POWER)
        result->bits = power > 0 ? format->infinite : 0, result->is_out_of_range = true;
    else
        round_exact(&exact, format, result);
}

static void scan_nan_details(Scanner *scanner, ScannedReal *result)
{
    if (!__tta_accept(scanner, '('))
        return;
    while (__tta_accept_digit(scanner, 36) >= 0 || __tta_accept(scanner, '_'))
        ;
    if (__tta_accept(scanner, ')'))
        result->end = scanner->taken;
}

ScannedReal __tta_scan_real(Scanner *scanner, size_t size_bytes)
{
    static const Format SINGLE = {23, 127, 1ULL << 23, 0xffULL << 23, 1ULL << 31};
    static const Format DOUBLE = {52, 1023, 1ULL << 52, 0x7ffULL << 52, 1ULL << 63};
    const Format *format = size_bytes == 8 ? &DOUBLE : &SINGLE;
    ScannedReal result = {0};
    bool is_negative = accept_sign(scanner);
    if (__tta_accept(scanner, 'i')) {
        if (accept_word(scanner, "nf")) {
            result = (ScannedReal){.bits = format->infinite, .end = scanner->taken};
            if (accept_word(scanner, "inity"))
                result.end = scanner->taken;
        }
    } else if (__tta_accept(scanner, 'n')) {
        if (accept_word(scanner, "an")) {
            result = (ScannedReal){.bits = format->infinite | format->implicit >> 1, .end = scanner->taken};
            scan_nan_details(scanner, &result);
        }
    } else {
        scan_finite(scanner, format, &result);
    }
    if (is_negative && result.end)
        result.bits |= format->sign;
    return result;
}
