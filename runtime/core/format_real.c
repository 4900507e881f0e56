/* printf's conversions of floats. Every digit is exact and ties round to even, with no float operation, no
 * division and no heap. The digits are made twice, once to learn how they round and once to be written, so
 * they need no buffer. */
#include "format.h"

enum {
    FRACTION_BITS = 52,
    BIAS = 1023,
    MAXIMUM_EXPONENT = 2047,
    LIMB_BITS = 28, /* ten times a limb of the fraction fits a word */
    LIMB_DIGITS = 9,
    LIMB_BASE = 1000000000,
    SHORT_WHOLE_LIMBS = 2, /* all that a number with a fraction can need */
    FRACTION_LIMBS = (BIAS + FRACTION_BITS - 1 + LIMB_BITS - 1) / LIMB_BITS,
};

/* What is left of a number as its decimal digits are taken, the highest first. */
typedef struct {
    /* The whole part in base LIMB_BASE, the lowest first; from SHORT_WHOLE_LIMBS on, the fraction in binary,
     * the highest first. */
    uint32_t limbs[SHORT_WHOLE_LIMBS + FRACTION_LIMBS];
    int whole_count, fraction_count;
    int top_digits; /* left in the highest whole limb, which is scaled up to LIMB_DIGITS */
    int first;      /* a digit that was taken already, or 0 */
} Digits;

static void double_whole(Digits *digits, uint32_t carry)
{
    for (int i = 0; i < digits->whole_count; i++) {
        uint32_t limb = digits->limbs[i] + digits->limbs[i] + carry;
        carry = limb >= LIMB_BASE;
        digits->limbs[i] = carry ? limb - LIMB_BASE : limb;
    }
    if (carry)
        digits->limbs[digits->whole_count++] = 1;
}

__attribute__((noinline)) static int take_digit(Digits *digits)
{
    uint32_t digit = digits->first, *fraction = digits->limbs + SHORT_WHOLE_LIMBS;
    if (digit) {
        digits->first = 0;
    } else if (digits->whole_count) {
        uint32_t *top = &digits->limbs[digits->whole_count - 1];
        for (; *top >= LIMB_BASE / 10; digit++)
            *top -= LIMB_BASE / 10;
        *top *= 10;
        if (!--digits->top_digits)
            digits->whole_count--, digits->top_digits = LIMB_DIGITS;
    } else {
        for (int i = digits->fraction_count; i--;) {
            uint32_t limb = fraction[i] * 10 + digit;
            fraction[i] = limb & ((1 << LIMB_BITS) - 1);
            digit = limb >> LIMB_BITS;
        }
        while (digits->fraction_count && !fraction[digits->fraction_count - 1])
            digits->fraction_count--;
    }
    return (int)digit;
}

static bool is_spent(const Digits *digits)
{
    for (int i = 0; i < digits->whole_count; i++)
        if (digits->limbs[i])
            return false;
    return !digits->first && !digits->fraction_count;
}

/* Of significand * 2^exponent. Returns the power of ten of the first digit, which is 0 only for zero. */
__attribute__((noinline)) static int start_digits(Digits *digits, uint64_t significand, int exponent)
{
    *digits = (Digits){.top_digits = LIMB_DIGITS};
    if (!significand)
        return 0;
    /* The bit at the top of `rest` is worth 2^place. */
    uint64_t rest = significand << (63 - FRACTION_BITS);
    int place = exponent + FRACTION_BITS, limb = SHORT_WHOLE_LIMBS;
    for (; place >= 0; place--, rest += rest)
        double_whole(digits, (int64_t)rest < 0);
    for (uint32_t bit = 1 << (LIMB_BITS - 1), at = 1; rest; at++) {
        if ((int)at >= -place) {
            if ((int64_t)rest < 0)
                digits->limbs[limb] |= bit, digits->fraction_count = limb - SHORT_WHOLE_LIMBS + 1;
            rest += rest;
        }
        if (!(bit >>= 1))
            bit = 1 << (LIMB_BITS - 1), limb++;
    }
    int power = digits->whole_count * LIMB_DIGITS, first;
    do
        power--;
    while (!(first = take_digit(digits)));
    digits->first = first;
    return power;
}

/* The first `count` digits of a number, of which the last is one more if `bumps`; then zeros. */
typedef struct {
    int power, count;
    bool bumps;
    bool is_one; /* all digits were nines, or none was kept, and they became a 1 */
} Rounded;

static Rounded round_digits(Digits *digits, int power, int kept)
{
    int last = 0, not_zero = 0, not_nine = 0, taken = 0;
    for (; taken < kept && !is_spent(digits); taken++) {
        last = take_digit(digits);
        not_zero = last ? taken + 1 : not_zero;
        not_nine = last != 9 ? taken + 1 : not_nine;
    }
    int next = kept < 0 ? 0 : take_digit(digits);
    if (next < 5 || (next == 5 && is_spent(digits) && !(last & 1)))
        return (Rounded){.power = power, .count = not_zero};
    return not_nine ? (Rounded){.power = power, .count = not_nine, .bumps = true}
                    : (Rounded){.power = power + 1, .count = 1, .is_one = true};
}

/* Writes a letter, a sign and at least `least` digits so that they end at `end`. Returns the start. */
static char *write_exponent(char *end, char letter, int exponent, int least)
{
    for (int rest = exponent < 0 ? -exponent : exponent; rest || least > 0; least--) {
        int tens = 0;
        for (; rest >= 10; rest -= 10)
            tens++;
        *--end = (char)('0' + rest);
        rest = tens;
    }
    *--end = exponent < 0 ? '-' : '+';
    *--end = letter;
    return end;
}

static void close_field(Sink *sink, const char *text, int spaces)
{
    while (*text)
        __tta_put(sink, *text++);
    __tta_repeat(sink, ' ', spaces);
}

/* A number without its sign, and how it is to look. */
typedef struct {
    uint64_t significand;
    int exponent;
    char case_bit; /* of a letter in lower case, or 0 */
    char prefix[4];
} Real;

enum { SUFFIX_ROOM = sizeof "p+1023", LOWER_CASE = 'a' - 'A' };

static void put_decimal(Sink *sink, const Conversion *conversion, char style, const Real *real)
{
    Digits digits;
    int precision = conversion->precision < 0 ? 6 : conversion->precision;
    int power = start_digits(&digits, real->significand, real->exponent);
    if (style == 'G' && precision)
        precision--;
    Rounded rounded = round_digits(&digits, power, precision + 1 + (style == 'F' ? power : 0));
    power = rounded.power;
    bool is_scientific = style == 'E' || (style == 'G' && (power < -4 || power > precision));
    /* The first digit's place: 0 is just before the point. */
    int lead = is_scientific ? 0 : power;
    if (style == 'G')
        precision = (conversion->alternate ? precision : rounded.count - 1) - lead;
    precision = precision > 0 ? precision : 0;

    char room[SUFFIX_ROOM] = {0}, *end = room + SUFFIX_ROOM - 1;
    const char *suffix = is_scientific ? write_exponent(end, (char)('E' | real->case_bit), power, 2) : end;
    int highest = lead > 0 ? lead : 0;
    bool has_point = precision || conversion->alternate;
    int spaces = __tta_open_field(sink, conversion, real->prefix, 0,
                                  highest + 1 + has_point + precision + (int)(end - suffix));
    start_digits(&digits, real->significand, real->exponent);
    for (int place = highest; place >= -precision; place--) {
        int index = lead - place, digit = 0;
        if (index >= 0 && index < rounded.count)
            digit = rounded.is_one ? 1 : take_digit(&digits) + (rounded.bumps && index == rounded.count - 1);
        __tta_put(sink, (char)('0' + digit));
        if (!place && has_point)
            __tta_put(sink, '.');
    }
    close_field(sink, suffix, spaces);
}

static void put_hexadecimal(Sink *sink, const Conversion *conversion, const Real *real)
{
    uint64_t rest = real->significand, half = (uint64_t)1 << (FRACTION_BITS - 1);
    int precision = conversion->precision;
    if (precision < 0) {
        precision = 0;
        for (uint64_t fraction = rest << (64 - FRACTION_BITS); fraction; fraction <<= 4)
            precision++;
    }
    for (int i = 0; i < precision && half; i++)
        half >>= 4;
    if (half)
        rest += half - !(rest & (half + half));

    char room[SUFFIX_ROOM] = {0}, *end = room + SUFFIX_ROOM - 1;
    const char *suffix = write_exponent(end, (char)('P' | real->case_bit),
                                        real->significand ? real->exponent + FRACTION_BITS : 0, 1);
    bool has_point = precision || conversion->alternate;
    int spaces =
        __tta_open_field(sink, conversion, real->prefix, 0, 1 + has_point + precision + (int)(end - suffix));
    for (int i = 0; i <= precision; i++, rest <<= 4) {
        int digit = (int)(rest >> FRACTION_BITS & 15);
        __tta_put(sink, (char)(digit < 10 ? '0' + digit : ('A' - 10 + digit) | real->case_bit));
        if (!i && has_point)
            __tta_put(sink, '.');
    }
    close_field(sink, suffix, spaces);
}

void __tta_format_real(Sink *sink, Conversion *conversion, char letter, uint64_t bits)
{
    const uint64_t implicit = (uint64_t)1 << FRACTION_BITS;
    int biased = (int)(bits >> FRACTION_BITS) & MAXIMUM_EXPONENT;
    uint64_t fraction = bits & (implicit - 1);
    Real real = {.significand = biased ? fraction | implicit : fraction,
                 .exponent = (biased ? biased : 1) - BIAS - FRACTION_BITS,
                 .case_bit = (char)(letter & LOWER_CASE),
                 .prefix = {(int64_t)bits < 0 ? '-' : conversion->sign}};
    char style = (char)(letter & ~LOWER_CASE);
    if (biased == MAXIMUM_EXPONENT) {
        const char *name = real.case_bit ? (fraction ? "nan" : "inf") : (fraction ? "NAN" : "INF");
        conversion->zeros = false;
        close_field(sink, name, __tta_open_field(sink, conversion, real.prefix, 0, 3));
    } else if (style == 'A') {
        char *base = real.prefix + (real.prefix[0] != 0);
        base[0] = '0', base[1] = (char)('X' | real.case_bit);
        put_hexadecimal(sink, conversion, &real);
    } else {
        put_decimal(sink, conversion, style, &real);
    }
}
