/* Arithmetic on registers. Integers are computed in the narrowest lanes that give the bits which are wanted,
 * since C widens every byte to an int, and a register holds four times as many bytes.
 *
 * What must hold to compute in lanes of `width` bits a value of which `wanted` bits are asked for:
 * - If fewer bits are computed than wanted, the value's range fits them, so extending it gives the rest.
 * - Sums, products, left shifts and bitwise operations need no more: their low bits come from low bits.
 * - For any other operation the operands' ranges fit too; or, in a right shift, all bits that reach the
 * wanted ones are there.
 * - A shift's count is less than `width`.
 * Floats keep their width and their roundings. */
#include "compile/ir/vectors/lowering.h"
#include "support/bits.h"

#include <string.h>

/* One attempt at an instruction. */
typedef struct {
    Lowering *lowering;
    VectorBuilder *builder;
    IrValue value;
    uint32_t lanes, wanted, width;
} Attempt;

VectorFamily plain_family(LLVMOpcode opcode, unsigned intrinsic)
{
    static const struct {
        const char *name;
        VectorFamily family;
    } INTRINSICS[] = {{"llvm.abs", VECTOR_ABS},          {"llvm.smin", VECTOR_MIN},
                      {"llvm.smax", VECTOR_MAX},         {"llvm.umin", VECTOR_MINU},
                      {"llvm.umax", VECTOR_MAXU},        {"llvm.sadd.sat", VECTOR_ADDSAT},
                      {"llvm.uadd.sat", VECTOR_ADDSATU}, {"llvm.ssub.sat", VECTOR_SUBSAT},
                      {"llvm.usub.sat", VECTOR_SUBSATU}, {"llvm.fabs", VECTOR_ABSF},
                      {"llvm.sqrt", VECTOR_SQRTF},       {"llvm.fmuladd", VECTOR_MACF}};
    static const VectorFamily OPCODES[] = {
        [LLVMAdd] = VECTOR_ADD,   [LLVMSub] = VECTOR_SUB,   [LLVMMul] = VECTOR_MUL,
        [LLVMAnd] = VECTOR_AND,   [LLVMOr] = VECTOR_IOR,    [LLVMXor] = VECTOR_XOR,
        [LLVMShl] = VECTOR_SHL,   [LLVMAShr] = VECTOR_SHR,  [LLVMLShr] = VECTOR_SHRU,
        [LLVMFAdd] = VECTOR_ADDF, [LLVMFSub] = VECTOR_SUBF, [LLVMFMul] = VECTOR_MULF,
        [LLVMFDiv] = VECTOR_DIVF, [LLVMFNeg] = VECTOR_NEGF};
    for (size_t index = 0; intrinsic && index < COUNT_OF(INTRINSICS); index++)
        if (intrinsic == LLVMLookupIntrinsicID(INTRINSICS[index].name, strlen(INTRINSICS[index].name)))
            return INTRINSICS[index].family;
    return opcode < COUNT_OF(OPCODES) ? OPCODES[opcode] : VECTOR_NONE;
}

static IrValue operand(IrValue value, unsigned index)
{
    return LLVMGetOperand(value, index);
}

static uint32_t part_count(const Attempt *attempt, uint32_t bits)
{
    return registers_for(attempt->builder, attempt->lanes, bits);
}

static IrValue *input(const Attempt *attempt, IrValue value)
{
    return registers_of(attempt->lowering, value, attempt->width);
}

static IrValue *repeat(const Attempt *attempt, IrValue value)
{
    IrValue *list = new_list(attempt->lowering, part_count(attempt, attempt->width));
    for (uint32_t part = 0; part < part_count(attempt, attempt->width); part++)
        list[part] = value;
    return list;
}

static IrValue *numbers(const Attempt *attempt, uint64_t number)
{
    return repeat(attempt, vector_number(attempt->builder, attempt->width, number));
}

static IrValue *give_up(const Attempt *attempt)
{
    return repeat(attempt, vector_fail(attempt->builder, VECTOR_NONE, attempt->width));
}

static IrValue *apply(const Attempt *attempt, VectorFamily family, const IrValue *a, const IrValue *b,
                      const IrValue *c)
{
    IrValue *result = repeat(attempt, NULL);
    for (uint32_t part = 0; part < part_count(attempt, attempt->width); part++)
        result[part] = vector_apply(attempt->builder, family, attempt->width, a[part], b ? b[part] : NULL,
                                    c ? c[part] : NULL);
    return result;
}

static IrValue *apply_to(const Attempt *attempt, VectorFamily family, IrValue a, IrValue b)
{
    IrValue *first = input(attempt, a);
    return apply(attempt, family, first, b ? input(attempt, b) : NULL, NULL);
}

static IrValue *shift(const Attempt *attempt, VectorFamily family, IrValue *a, uint32_t count)
{
    return count ? apply(attempt, family, a,
                         repeat(attempt, ir_constant(attempt->builder->ir->address, count)), NULL)
                 : a;
}

/* To lanes of half as many bits. The family is told `named_bits`. */
static IrValue *halve(const Attempt *attempt, VectorFamily family, uint32_t named_bits, const IrValue *from,
                      uint32_t bits)
{
    IrValue *result = new_list(attempt->lowering, part_count(attempt, bits / 2));
    for (uint32_t part = 0; part < part_count(attempt, bits / 2); part++)
        result[part] = vector_binary(attempt->builder, family, named_bits, from[(size_t)2 * part],
                                     from[MIN(2 * part + 1, part_count(attempt, bits) - 1)]);
    return result;
}

/* To lanes of twice as many bits, by a family for each half; each adds to `totals`, if there are any. */
static IrValue *widen(const Attempt *attempt, VectorFamily low, VectorFamily high, uint32_t bits,
                      const IrValue *totals, const IrValue *a, const IrValue *b)
{
    IrValue *result = new_list(attempt->lowering, part_count(attempt, 2 * bits));
    for (uint32_t part = 0; part < part_count(attempt, 2 * bits); part++) {
        VectorFamily family = part % 2 ? high : low;
        result[part] =
            totals ? vector_apply(attempt->builder, family, bits, totals[part], a[part / 2], b[part / 2])
                   : vector_binary(attempt->builder, family, bits, a[part / 2], b ? b[part / 2] : NULL);
    }
    return result;
}

static IrValue *resize(const Attempt *attempt, IrValue *registers, uint32_t from, uint32_t to, bool is_signed)
{
    for (; from < to; from *= 2)
        registers = widen(attempt, is_signed ? VECTOR_SXLO : VECTOR_ZXLO,
                          is_signed ? VECTOR_SXHI : VECTOR_ZXHI, from, NULL, registers, NULL);
    for (; from > to; from /= 2)
        registers = halve(attempt, VECTOR_PACK, from, registers, from);
    return registers;
}

typedef enum { HOLDS_NEITHER, HOLDS_UNSIGNED, HOLDS_SIGNED } Holding;

/* How lanes of that width hold both values whole. */
static Holding holding(Lowering *lowering, IrValue a, IrValue b, uint32_t bits)
{
    return fits_signed(lowering, a, bits) && fits_signed(lowering, b, bits)       ? HOLDS_SIGNED
           : fits_unsigned(lowering, a, bits) && fits_unsigned(lowering, b, bits) ? HOLDS_UNSIGNED
                                                                                  : HOLDS_NEITHER;
}

/* The same, if they need not be packed to get there. */
static Holding cheap_holding(Lowering *lowering, IrValue instruction, uint32_t bits)
{
    IrValue a = operand(instruction, 0), b = operand(instruction, 1);
    return MAX(lane_facts(lowering, a).source_bits, lane_facts(lowering, b).source_bits) <= bits
               ? holding(lowering, a, b, bits)
               : HOLDS_NEITHER;
}

/* Whether the arithmetic gives the whole number, and does not wrap. */
static bool is_exact(Lowering *lowering, IrValue value, LLVMOpcode opcode)
{
    return opcode_of(value) == opcode &&
           range_fits(exact_range(lowering, value), element_bits(lowering, value), true);
}

bool is_distance(Lowering *lowering, IrValue value, IrValue *a, IrValue *b)
{
    if (family_of(value) != VECTOR_ABS || !is_exact(lowering, operand(value, 0), LLVMSub))
        return false;
    *a = operand(operand(value, 0), 0);
    *b = operand(operand(value, 0), 1);
    return true;
}

/* Sums and products */

static const VectorFamily WIDENING[2][2][2] = {
    {{VECTOR_WMULLOU, VECTOR_WMULHIU}, {VECTOR_WMULLO, VECTOR_WMULHI}},
    {{VECTOR_WMACLOU, VECTOR_WMACHIU}, {VECTOR_WMACLO, VECTOR_WMACHI}}};

/* Adds the product to `totals`, if there are any. */
static IrValue *multiply(const Attempt *attempt, IrValue product, const IrValue *totals)
{
    uint32_t half = attempt->width / 2;
    Holding held = half >= 8 ? cheap_holding(attempt->lowering, product, half) : HOLDS_NEITHER;
    const VectorFamily *pair = WIDENING[totals != NULL][held == HOLDS_SIGNED];
    bool widens = held && vector_can_apply(attempt->builder, pair[0], half) &&
                  vector_can_apply(attempt->builder, pair[1], half);
    IrValue *a = registers_of(attempt->lowering, operand(product, 0), widens ? half : attempt->width),
            *b = registers_of(attempt->lowering, operand(product, 1), widens ? half : attempt->width);
    if (widens)
        return widen(attempt, pair[0], pair[1], half, totals, a, b);
    return totals ? apply(attempt, VECTOR_MAC, totals, a, b) : apply(attempt, VECTOR_MUL, a, b, NULL);
}

static bool has_idle_multiplier(IrValue instruction)
{
    enum { REACH = 64 };
    for (int step = 0; step < REACH && LLVMGetPreviousInstruction(instruction); step++)
        instruction = LLVMGetPreviousInstruction(instruction);
    for (int step = 0; step < 2 * REACH && instruction;
         step++, instruction = LLVMGetNextInstruction(instruction))
        if (opcode_of(instruction) == LLVMMul && is_vector(LLVMTypeOf(instruction)))
            return false;
    return true;
}

/* Where the multiplier has nothing else to do, it extends a term, shifts it and adds it at once. NULL unless
 * the term is such. */
static IrValue *add_as_product(const Attempt *attempt, IrValue total, IrValue term)
{
    Lowering *lowering = attempt->lowering;
    uint32_t half = attempt->width / 2;
    uint64_t count = 0;
    bool is_shifted =
        opcode_of(term) == LLVMShl && has_one_use(term) && is_uniform_number(operand(term, 1), &count);
    IrValue narrow = is_shifted ? operand(term, 0) : term;
    if (half < 8 || count >= half - 1 || !(opcode_of(narrow) == LLVMZExt || opcode_of(narrow) == LLVMSExt) ||
        element_bits(lowering, operand(narrow, 0)) != half || !has_idle_multiplier(attempt->value))
        return NULL;
    const VectorFamily *pair = WIDENING[1][opcode_of(narrow) == LLVMSExt];
    if (!vector_has(attempt->builder, pair[0], half) || !vector_has(attempt->builder, pair[1], half))
        return NULL;
    IrValue *totals = input(attempt, total), *lanes = registers_of(lowering, operand(narrow, 0), half);
    return widen(attempt, pair[0], pair[1], half, totals, lanes,
                 repeat(attempt, vector_number(attempt->builder, half, UINT64_C(1) << count)));
}

/* A sum that goes round a loop would wait for the multiplier in each trip. */
static bool is_carried(IrValue value)
{
    enum { REACH = 8 };
    for (int step = 0; step < REACH && opcode_of(value) == LLVMAdd; step++)
        value = operand(value, opcode_of(operand(value, 0)) == LLVMMul);
    return LLVMIsAPHINode(value);
}

static IrValue *add(const Attempt *attempt)
{
    IrValue value = attempt->value;
    for (unsigned side = 0; side < 2; side++) {
        IrValue product = operand(value, side), other = operand(value, !side);
        if (opcode_of(product) == LLVMMul && has_one_use(product) &&
            LLVMGetInstructionParent(product) == LLVMGetInstructionParent(value) &&
            vector_can_apply(attempt->builder, VECTOR_MAC, attempt->width) &&
            (!is_carried(other) || part_count(attempt, attempt->width) > 2))
            return multiply(attempt, product, input(attempt, other));
    }
    for (unsigned side = 0; side < 2; side++) {
        IrValue *sum = is_carried(operand(value, side))
                           ? NULL
                           : add_as_product(attempt, operand(value, side), operand(value, !side));
        if (sum)
            return sum;
    }
    return apply_to(attempt, VECTOR_ADD, operand(value, 0), operand(value, 1));
}

/* For dividends up to `most`. Granlund and Montgomery, 1994. */
static IrValue *divide_unsigned(const Attempt *attempt, IrValue *dividend, uint64_t divisor, uint64_t most)
{
    uint32_t length = bits_length(divisor - 1), width = attempt->width;
    if (!(divisor & (divisor - 1)))
        return shift(attempt, VECTOR_SHRUSAME, dividend, length);
    for (uint32_t extra = 0; extra < length; extra++) {
        unsigned __int128 power = (unsigned __int128)1 << (width + extra), factor = power / divisor + 1;
        if ((factor * divisor - power) * most < power)
            return shift(attempt, VECTOR_SHRUSAME,
                         apply(attempt, VECTOR_MULHIU, dividend, numbers(attempt, (uint64_t)factor), NULL),
                         extra);
    }
    uint64_t factor = (uint64_t)(((((unsigned __int128)1 << length) - divisor) << width) / divisor + 1);
    IrValue *high = apply(attempt, VECTOR_MULHIU, dividend, numbers(attempt, factor), NULL),
            *half = shift(attempt, VECTOR_SHRUSAME, apply(attempt, VECTOR_SUB, dividend, high, NULL), 1);
    return shift(attempt, VECTOR_SHRUSAME, apply(attempt, VECTOR_ADD, half, high, NULL), length - 1);
}

/* Only by a positive constant. */
static IrValue *divide(const Attempt *attempt)
{
    LLVMOpcode opcode = opcode_of(attempt->value);
    uint64_t divisor, top = UINT64_C(1) << (attempt->width - 1);
    if (!is_uniform_number(operand(attempt->value, 1), &divisor) || !divisor || divisor >= top)
        return give_up(attempt);
    Range range = lane_facts(attempt->lowering, operand(attempt->value, 0)).range;
    bool is_unsigned = range.least >= 0 || opcode == LLVMUDiv || opcode == LLVMURem;
    if (attempt->width < element_bits(attempt->lowering, attempt->value) &&
        !range_fits(range, attempt->width, !is_unsigned))
        return give_up(attempt);
    IrValue *dividend = input(attempt, operand(attempt->value, 0)), *quotient;
    if (is_unsigned) {
        quotient = divide_unsigned(attempt, dividend, divisor,
                                   range.least >= 0 ? (uint64_t)range.most : bits_mask(attempt->width));
    } else if (divisor > 1 && !(divisor & (divisor - 1))) {
        uint32_t count = bits_length(divisor - 1);
        IrValue *bias = shift(attempt, VECTOR_SHRUSAME, shift(attempt, VECTOR_SHRSAME, dividend, count - 1),
                              attempt->width - count);
        quotient = shift(attempt, VECTOR_SHRSAME, apply(attempt, VECTOR_ADD, dividend, bias, NULL), count);
    } else {
        IrValue *signs = shift(attempt, VECTOR_SHRSAME, dividend, attempt->width - 1);
        quotient = divide_unsigned(attempt, apply(attempt, VECTOR_ABS, dividend, NULL, NULL), divisor, top);
        quotient = apply(attempt, VECTOR_SUB, apply(attempt, VECTOR_XOR, quotient, signs, NULL), signs, NULL);
    }
    if (opcode == LLVMUDiv || opcode == LLVMSDiv)
        return quotient;
    return apply(attempt, VECTOR_SUB, dividend,
                 apply(attempt, VECTOR_MUL, quotient, numbers(attempt, divisor), NULL), NULL);
}

/* Shifts */

static IrValue *shift_by(const Attempt *attempt, VectorFamily family, IrValue *shifted, IrValue counts)
{
    const Ir *ir = attempt->builder->ir;
    IrValue count = uniform_lane(counts);
    if (!count)
        return apply(attempt, family, shifted, input(attempt, counts), NULL);
    family = family == VECTOR_SHL ? VECTOR_SHLSAME : family == VECTOR_SHR ? VECTOR_SHRSAME : VECTOR_SHRUSAME;
    return apply(attempt, family, shifted, repeat(attempt, ir_reinterpret(ir, count, ir->address, false)),
                 NULL);
}

/* Whether it is a + b + 1 in whole numbers. */
static bool is_rounded_sum(Lowering *lowering, IrValue sum, IrValue *a, IrValue *b)
{
    for (unsigned side = 0; side < 2 && is_exact(lowering, sum, LLVMAdd); side++) {
        IrValue inner = operand(sum, side);
        uint64_t number;
        if (!is_exact(lowering, inner, LLVMAdd))
            continue;
        *a = operand(inner, 0);
        for (unsigned is_outer = 0; is_outer < 2; is_outer++) {
            *b = is_outer ? operand(inner, 1) : operand(sum, !side);
            if (is_uniform_number(is_outer ? operand(sum, !side) : operand(inner, 1), &number) && number == 1)
                return true;
        }
    }
    return false;
}

/* NULL unless the shift is a mean, or takes the high halves of lanes twice as wide. */
static IrValue *shift_idiom(const Attempt *attempt, uint64_t count)
{
    Lowering *lowering = attempt->lowering;
    IrValue source = operand(attempt->value, 0), a, b;
    uint32_t width = attempt->width;
    if (count == 1 && vector_has(attempt->builder, VECTOR_AVGU, width) &&
        is_rounded_sum(lowering, source, &a, &b) && fits_unsigned(lowering, a, width) &&
        fits_unsigned(lowering, b, width))
        return apply_to(attempt, VECTOR_AVGU, a, b);
    if (count != width || 2 * width > element_bits(lowering, source))
        return NULL;
    Holding held = opcode_of(source) == LLVMMul ? cheap_holding(lowering, source, width) : HOLDS_NEITHER;
    VectorFamily high = held == HOLDS_SIGNED ? VECTOR_MULHI : VECTOR_MULHIU;
    if (held && vector_has(attempt->builder, high, width))
        return apply_to(attempt, high, operand(source, 0), operand(source, 1));
    high = lowering->ir->big_endian ? VECTOR_EVEN : VECTOR_ODD;
    return vector_has(attempt->builder, high, width)
               ? halve(attempt, high, width, registers_of(lowering, source, 2 * width), 2 * width)
               : NULL;
}

static IrValue *shift_lanes(const Attempt *attempt, VectorFamily family)
{
    Lowering *lowering = attempt->lowering;
    IrValue source = operand(attempt->value, 0), counts = operand(attempt->value, 1);
    Range range = lane_facts(lowering, counts).range;
    IrValue *result =
        family != VECTOR_SHL && range.least == range.most ? shift_idiom(attempt, (uint64_t)range.most) : NULL;
    if (result)
        return result;
    if (attempt->width < element_bits(lowering, source)) {
        if (range.least < 0 || range.most >= attempt->width)
            return give_up(attempt);
        if (family != VECTOR_SHL && fits_unsigned(lowering, source, attempt->width))
            family = VECTOR_SHRU;
        else if (family != VECTOR_SHL && attempt->wanted + range.most > attempt->width &&
                 !(family == VECTOR_SHR && fits_signed(lowering, source, attempt->width)))
            return give_up(attempt);
    }
    return shift_by(attempt, family, input(attempt, source), counts);
}

static IrValue *funnel_shift(const Attempt *attempt, bool goes_left)
{
    IrValue value = attempt->value, *high = input(attempt, operand(value, 0)),
            *low = input(attempt, operand(value, 1));
    uint64_t count;
    if (operand(value, 0) == operand(value, 1) && vector_has(attempt->builder, VECTOR_ROTL, attempt->width)) {
        IrValue *counts = input(attempt, operand(value, 2));
        return apply(attempt, VECTOR_ROTL, high,
                     goes_left ? counts : apply(attempt, VECTOR_NEG, counts, NULL, NULL), NULL);
    }
    if (!is_uniform_number(operand(value, 2), &count) || !(count %= attempt->width))
        return give_up(attempt);
    count = goes_left ? count : attempt->width - count;
    high = shift(attempt, VECTOR_SHLSAME, high, count);
    return apply(attempt, VECTOR_IOR, high, shift(attempt, VECTOR_SHRUSAME, low, attempt->width - count),
                 NULL);
}

static IrValue *swap_bytes(const Attempt *attempt)
{
    uint32_t indices[LANE_LIMIT];
    for (uint32_t byte = 0; byte < LANE_LIMIT; byte++)
        indices[byte] = byte ^ (attempt->width / 8 - 1);
    IrValue *source = input(attempt, operand(attempt->value, 0)), *result = repeat(attempt, NULL);
    for (uint32_t part = 0; part < part_count(attempt, attempt->width); part++)
        result[part] = vector_shuffle(attempt->builder, 8, source[part], source[part], indices);
    return result;
}

/* Minima, maxima and saturation */

/* Takes off the minima and maxima with constants. The value is what is left, clamped to `limits`. */
static IrValue strip_clamps(Lowering *lowering, IrValue value, Range *limits)
{
    VectorFamily family = family_of(value);
    uint64_t number;
    if ((family != VECTOR_MIN && family != VECTOR_MAX && family != VECTOR_MINU) ||
        !is_uniform_number(operand(value, 1), &number) ||
        (family == VECTOR_MINU && (lane_facts(lowering, operand(value, 0)).range.least < 0 ||
                                   lane_facts(lowering, operand(value, 1)).range.least < 0))) {
        *limits = lane_facts(lowering, value).range;
        return value;
    }
    IrValue inner = strip_clamps(lowering, operand(value, 0), limits);
    /* The constant's own range is that of its type, if a lane is undefined. */
    __int128 bound = bits_sign_extend(number, element_bits(lowering, value));
    *limits = family == VECTOR_MAX ? (Range){MAX(limits->least, bound), MAX(limits->most, bound)}
                                   : (Range){MIN(limits->least, bound), MIN(limits->most, bound)};
    return inner;
}

/* NULL unless the value is another, clamped to just what the lanes hold. */
static IrValue *saturate(const Attempt *attempt)
{
    Lowering *lowering = attempt->lowering;
    uint32_t width = attempt->width, bits = 2 * width;
    Range limits;
    IrValue inner = strip_clamps(lowering, attempt->value, &limits);
    LaneFacts facts = lane_facts(lowering, inner);
    if (inner == attempt->value || bits > element_bits(lowering, inner))
        return NULL;
    bool is_signed = limits.least < 0;
    __int128 most = bits_mask(width - is_signed), least = is_signed ? -most - 1 : 0;
    if (limits.least != MAX(least, facts.range.least) || limits.most != MIN(most, facts.range.most))
        return NULL;
    bool adds = is_exact(lowering, inner, LLVMAdd);
    VectorFamily family = is_signed ? (adds ? VECTOR_ADDSAT : VECTOR_SUBSAT)
                          : adds    ? VECTOR_ADDSATU
                                    : VECTOR_SUBSATU;
    if ((adds || is_exact(lowering, inner, LLVMSub)) && vector_can_apply(attempt->builder, family, width) &&
        range_fits(lane_facts(lowering, operand(inner, 0)).range, width, is_signed) &&
        range_fits(lane_facts(lowering, operand(inner, 1)).range, width, is_signed))
        return apply_to(attempt, family, operand(inner, 0), operand(inner, 1));
    /* A sum that saturates in wider lanes is clamped the same. */
    VectorFamily wide_sum = adds ? VECTOR_ADDSAT : VECTOR_SUBSAT;
    Attempt wide = *attempt;
    wide.width = bits;
    bool saturates_twice =
        (adds || is_exact(lowering, inner, LLVMSub)) && !fits_signed(lowering, inner, bits) &&
        cheap_holding(lowering, inner, bits) == HOLDS_SIGNED && vector_has(attempt->builder, wide_sum, bits);
    while (!saturates_twice && (bits < facts.source_bits || !fits_signed(lowering, inner, bits)))
        bits *= 2;
    family = is_signed ? VECTOR_PACKSAT : VECTOR_PACKSATSU;
    bool has_all = vector_has(attempt->builder, family, 2 * width);
    for (uint32_t step = bits; step > 2 * width; step /= 2)
        has_all &= vector_has(attempt->builder, VECTOR_PACKSAT, step);
    IrValue *registers = !has_all          ? NULL
                         : saturates_twice ? apply_to(&wide, wide_sum, operand(inner, 0), operand(inner, 1))
                                           : registers_of(lowering, inner, bits);
    for (; has_all && bits > width; bits /= 2)
        registers = halve(attempt, bits == 2 * width ? family : VECTOR_PACKSAT, bits, registers, bits);
    return registers;
}

/* Extending the sign keeps the unsigned order too. */
static IrValue *choose_extreme(const Attempt *attempt, VectorFamily family)
{
    IrValue a = operand(attempt->value, 0), b = operand(attempt->value, 1), *result = saturate(attempt);
    Holding held = holding(attempt->lowering, a, b, attempt->width);
    if (result || !held)
        return result ? result : give_up(attempt);
    if (held == HOLDS_UNSIGNED)
        family = family == VECTOR_MIN ? VECTOR_MINU : family == VECTOR_MAX ? VECTOR_MAXU : family;
    return apply_to(attempt, family, a, b);
}

static IrValue *magnitude(const Attempt *attempt)
{
    IrValue a, b, source = operand(attempt->value, 0);
    Holding held = is_distance(attempt->lowering, attempt->value, &a, &b)
                       ? holding(attempt->lowering, a, b, attempt->width)
                       : HOLDS_NEITHER;
    if (held)
        return apply_to(attempt, held == HOLDS_SIGNED ? VECTOR_ABSDIFF : VECTOR_ABSDIFFU, a, b);
    return fits_signed(attempt->lowering, source, attempt->width)
               ? apply_to(attempt, VECTOR_ABS, source, NULL)
               : give_up(attempt);
}

/* Comparisons and choices */

uint32_t comparison_bits(Lowering *lowering, IrValue comparison)
{
    uint32_t own = element_bits(lowering, operand(comparison, 0)), bits = 8;
    while (bits < own && !(LLVMIsAICmpInst(comparison) && cheap_holding(lowering, comparison, bits)))
        bits *= 2;
    return MIN(bits, own);
}

static IrValue *compare_integers(const Attempt *attempt)
{
    IrValue a = operand(attempt->value, 0), b = operand(attempt->value, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(attempt->value);
    if (!is_integer(element_type(a)))
        return give_up(attempt);
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE)
        return apply_to(attempt, predicate == LLVMIntEQ ? VECTOR_EQ : VECTOR_NE, a, b);
    /* Signed and unsigned each come in the order >, >=, <, <=. */
    unsigned order = (predicate - LLVMIntUGT) % 4;
    bool is_signed =
        predicate >= LLVMIntSGT && holding(attempt->lowering, a, b, attempt->width) == HOLDS_SIGNED;
    VectorFamily family = order % 2   ? (is_signed ? VECTOR_GE : VECTOR_GEU)
                          : is_signed ? VECTOR_GT
                                      : VECTOR_GTU;
    return order < 2 ? apply_to(attempt, family, a, b) : apply_to(attempt, family, b, a);
}

/* A predicate is a set of outcomes, in LLVM's own encoding. */
static IrValue *compare_floats(const Attempt *attempt, unsigned outcomes, IrValue a, IrValue b)
{
    if (outcomes == LLVMRealUNE)
        return apply_to(attempt, VECTOR_NEUF, a, b);
    if (outcomes & LLVMRealUNO)
        return apply(attempt, VECTOR_NOT, compare_floats(attempt, outcomes ^ LLVMRealPredicateTrue, a, b),
                     NULL, NULL);
    if ((outcomes & LLVMRealONE) == LLVMRealONE) {
        IrValue *less = apply_to(attempt, VECTOR_GTF, b, a);
        return apply(attempt, VECTOR_IOR, less, compare_floats(attempt, outcomes ^ LLVMRealOLT, a, b), NULL);
    }
    if (!(outcomes & LLVMRealONE))
        return outcomes ? apply_to(attempt, VECTOR_EQF, a, b) : numbers(attempt, 0);
    VectorFamily family = outcomes & LLVMRealOEQ ? VECTOR_GEF : VECTOR_GTF;
    return outcomes & LLVMRealOGT ? apply_to(attempt, family, a, b) : apply_to(attempt, family, b, a);
}

/* NULL unless the value is another with all its bits inverted. */
static IrValue inverse_of(const Attempt *attempt, IrValue value)
{
    uint64_t number;
    return opcode_of(value) == LLVMXor && is_uniform_number(operand(value, 1), &number) &&
                   number == bits_mask(element_bits(attempt->lowering, value))
               ? operand(value, 0)
               : NULL;
}

static IrValue *conjoin(const Attempt *attempt, IrValue a, IrValue b)
{
    if (inverse_of(attempt, b))
        return apply_to(attempt, VECTOR_ANDN, a, inverse_of(attempt, b));
    return inverse_of(attempt, a) ? apply_to(attempt, VECTOR_ANDN, b, inverse_of(attempt, a))
                                  : apply_to(attempt, VECTOR_AND, a, b);
}

static IrValue *choose(const Attempt *attempt)
{
    IrValue condition = operand(attempt->value, 0), a = operand(attempt->value, 1),
            b = operand(attempt->value, 2);
    /* By a mask too, since not every machine can guard the move of a vector. */
    if (!is_vector(LLVMTypeOf(condition))) {
        IrValue *first = input(attempt, a), *second = input(attempt, b);
        uint32_t bits = MIN(attempt->width, attempt->builder->compilation->target.word_bits);
        IrValue mask =
            vector_broadcast(attempt->builder, bits, ir_resize_signed(attempt->builder->ir, condition, bits));
        return apply(attempt, VECTOR_BITSELECT, first, second, repeat(attempt, mask));
    }
    LLVMRealPredicate order =
        LLVMIsAFCmpInst(condition) ? LLVMGetFCmpPredicate(condition) : LLVMRealPredicateFalse;
    for (unsigned side = 0; side < 2 && (order == LLVMRealOLT || order == LLVMRealOGT); side++)
        if (operand(condition, side) == a && operand(condition, !side) == b)
            return apply_to(attempt, (order == LLVMRealOLT) != side ? VECTOR_MINF : VECTOR_MAXF, a, b);
    if (LLVMIsNull(a) || LLVMIsNull(b))
        return LLVMIsNull(b) ? conjoin(attempt, a, condition) : apply_to(attempt, VECTOR_ANDN, b, condition);
    IrValue *first = input(attempt, a), *second = input(attempt, b);
    return apply(attempt, VECTOR_BITSELECT, first, second, input(attempt, condition));
}

/* Floats */

/* The machine's minimum gives its second input if either is a NaN. */
static IrValue *choose_number(const Attempt *attempt, VectorFamily family)
{
    IrValue *a = input(attempt, operand(attempt->value, 0)), *b = input(attempt, operand(attempt->value, 1)),
            *extreme = apply(attempt, family, a, b, NULL);
    return apply(attempt, VECTOR_BITSELECT, extreme, a, apply(attempt, VECTOR_EQF, b, b, NULL));
}

static bool is_ieee(IrValue value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(element_type(value));
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static IrValue *convert(const Attempt *attempt)
{
    Lowering *lowering = attempt->lowering;
    IrValue source = operand(attempt->value, 0);
    LLVMOpcode opcode = opcode_of(attempt->value);
    uint32_t from = element_bits(lowering, source), to = attempt->width;
    if (!is_lane_width(from))
        return give_up(attempt);
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP) {
        bool is_signed = opcode == LLVMSIToFP;
        if (from > to || !is_ieee(attempt->value))
            return give_up(attempt);
        IrValue *integers = resize(attempt, registers_of(lowering, source, from), from, to, is_signed);
        return apply(attempt,
                     is_signed || from < to || fits_unsigned(lowering, source, to) ? VECTOR_CIF : VECTOR_CIFU,
                     integers, NULL, NULL);
    }
    if (!is_ieee(source))
        return give_up(attempt);
    if (opcode == LLVMFPToSI || opcode == LLVMFPToUI) {
        Attempt floats = *attempt;
        floats.width = from;
        return to > from
                   ? give_up(attempt)
                   : resize(attempt,
                            apply_to(&floats, opcode == LLVMFPToSI || to < from ? VECTOR_CFI : VECTOR_CFIU,
                                     source, NULL),
                            from, to, false);
    }
    if (!is_ieee(attempt->value) || (to != 2 * from && from != 2 * to))
        return give_up(attempt);
    IrValue *registers = registers_of(lowering, source, from);
    return to > from ? widen(attempt, VECTOR_WIDENLOF, VECTOR_WIDENHIF, from, NULL, registers, NULL)
                     : halve(attempt, VECTOR_PACKF, from, registers, from);
}

static IrValue *compute_floats(const Attempt *attempt, VectorFamily family)
{
    IrValue value = attempt->value;
    if (!is_ieee(value))
        return give_up(attempt);
    if (family == VECTOR_MACF) {
        IrValue *a = input(attempt, operand(value, 0)), *b = input(attempt, operand(value, 1)),
                *total = input(attempt, operand(value, 2));
        return LLVMIsAPHINode(operand(value, 2))
                   ? apply(attempt, VECTOR_ADDF, apply(attempt, VECTOR_MULF, a, b, NULL), total, NULL)
                   : apply(attempt, family, total, a, b);
    }
    for (unsigned side = 0; side < 2 && family == VECTOR_ADDF; side++) {
        IrValue product = operand(value, side), other = operand(value, !side);
        if (opcode_of(product) != LLVMFMul || !has_one_use(product) || LLVMIsAPHINode(other) ||
            LLVMGetInstructionParent(product) != LLVMGetInstructionParent(value))
            continue;
        IrValue *total = input(attempt, other), *a = input(attempt, operand(product, 0));
        return apply(attempt, VECTOR_MACF, total, a, input(attempt, operand(product, 1)));
    }
    bool is_unary = family == VECTOR_NEGF || family == VECTOR_ABSF || family == VECTOR_SQRTF;
    return apply_to(attempt, family, operand(value, 0), is_unary ? NULL : operand(value, 1));
}

/* Casts */

static IrValue *extend(const Attempt *attempt, bool is_signed)
{
    Lowering *lowering = attempt->lowering;
    IrValue source = operand(attempt->value, 0);
    uint32_t from = element_bits(lowering, source);
    if (is_mask(source))
        return is_signed ? input(attempt, source) : apply_to(attempt, VECTOR_NEG, source, NULL);
    if (!is_lane_width(from))
        return give_up(attempt);
    from = MIN(from, attempt->width);
    return resize(attempt, registers_of(lowering, source, from), from, attempt->width, is_signed);
}

static IrValue *reinterpret(const Attempt *attempt)
{
    Lowering *lowering = attempt->lowering;
    const Ir *ir = lowering->ir;
    IrValue source = operand(attempt->value, 0);
    uint32_t from = element_bits(lowering, source),
             word_bits = attempt->builder->compilation->target.word_bits;
    if (is_vector(LLVMTypeOf(source)))
        return !is_mask(source) && home_bits(lowering, source) ? registers_of(lowering, source, from)
                                                               : give_up(attempt);
    if (from % word_bits)
        return give_up(attempt);
    IrValue *words = new_list(lowering, from / word_bits),
            whole = ir_bitcast(ir, source, ir_integer_type(ir, from));
    for (uint32_t index = 0; index < from / word_bits; index++)
        words[index] = ir_field(
            ir, whole, ir->big_endian ? from - word_bits * (index + 1) : word_bits * index, word_bits);
    return gather_lanes(lowering, words, from / word_bits, word_bits);
}

/* Those that can be done in narrower lanes than their own. NULL for any other. */
static IrValue *compute_narrow(const Attempt *attempt)
{
    IrValue value = attempt->value;
    VectorFamily family = family_of(value);
    switch (family) {
    case VECTOR_ADD:
        return add(attempt);
    case VECTOR_MUL:
        return multiply(attempt, value, NULL);
    case VECTOR_AND:
        return conjoin(attempt, operand(value, 0), operand(value, 1));
    case VECTOR_XOR:
        if (inverse_of(attempt, value))
            return apply_to(attempt, VECTOR_NOT, operand(value, 0), NULL);
        __attribute__((fallthrough));
    case VECTOR_SUB:
    case VECTOR_IOR:
        return apply_to(attempt, family, operand(value, 0), operand(value, 1));
    case VECTOR_SHL:
    case VECTOR_SHR:
    case VECTOR_SHRU:
        return shift_lanes(attempt, family);
    case VECTOR_MIN:
    case VECTOR_MAX:
    case VECTOR_MINU:
    case VECTOR_MAXU:
        return choose_extreme(attempt, family);
    case VECTOR_ABS:
        return magnitude(attempt);
    default:
        break;
    }
    switch (opcode_of(value)) {
    case LLVMSelect:
        return choose(attempt);
    case LLVMZExt:
    case LLVMSExt:
        return extend(attempt, opcode_of(value) == LLVMSExt);
    case LLVMTrunc:
        return is_lane_width(element_bits(attempt->lowering, operand(value, 0)))
                   ? input(attempt, operand(value, 0))
                   : give_up(attempt);
    default:
        return is_division(value) ? divide(attempt) : NULL;
    }
}

static IrValue *compute_at_home(const Attempt *attempt)
{
    IrValue value = attempt->value;
    VectorFamily family = family_of(value);
    if (family != VECTOR_NONE)
        return is_integer(element_type(value))
                   ? apply_to(attempt, family, operand(value, 0), operand(value, 1))
                   : compute_floats(attempt, family);
    if (is_intrinsic_call(value, "llvm.fshl") || is_intrinsic_call(value, "llvm.fshr"))
        return funnel_shift(attempt, is_intrinsic_call(value, "llvm.fshl"));
    if (is_intrinsic_call(value, "llvm.bswap"))
        return swap_bytes(attempt);
    if (is_ieee(value) &&
        (is_intrinsic_call(value, "llvm.minnum") || is_intrinsic_call(value, "llvm.maxnum")))
        return choose_number(attempt, is_intrinsic_call(value, "llvm.minnum") ? VECTOR_MINF : VECTOR_MAXF);
    switch (opcode_of(value)) {
    case LLVMBitCast:
        return reinterpret(attempt);
    case LLVMFreeze: {
        IrValue *source = input(attempt, operand(value, 0)), *result = repeat(attempt, NULL);
        for (uint32_t part = 0; part < part_count(attempt, attempt->width); part++)
            result[part] = LLVMBuildFreeze(attempt->builder->ir->builder, source[part], "");
        return result;
    }
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
    case LLVMFPExt:
    case LLVMFPTrunc:
        return convert(attempt);
    default:
        return give_up(attempt);
    }
}

static IrValue *compute_mask(Attempt attempt)
{
    IrValue value = attempt.value, *result;
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMSelect)
        return compute_narrow(&attempt);
    if (opcode != LLVMICmp && opcode != LLVMFCmp)
        return give_up(&attempt);
    attempt.width = comparison_bits(attempt.lowering, value);
    if (!is_lane_width(attempt.width) || attempt.width > attempt.builder->units->bits ||
        (opcode == LLVMFCmp && !is_ieee(operand(value, 0))))
        return NULL;
    result = opcode == LLVMICmp ? compare_integers(&attempt)
                                : compare_floats(&attempt, LLVMGetFCmpPredicate(value), operand(value, 0),
                                                 operand(value, 1));
    return resize(&attempt, result, attempt.width, attempt.wanted, true);
}

/* Where to start: see the opening comment. */
static uint32_t narrowest_width(Lowering *lowering, IrValue value, uint32_t wanted)
{
    uint32_t width = 8;
    VectorFamily family = family_of(value);
    while (width < wanted && !fits_signed(lowering, value, width) && !fits_unsigned(lowering, value, width))
        width *= 2;
    /* These pack better than their inputs would. */
    bool packs = family == VECTOR_MIN || family == VECTOR_MAX || family == VECTOR_MINU ||
                 family == VECTOR_SHR || family == VECTOR_SHRU || LLVMIsACastInst(value);
    return packs && width == wanted ? width : MAX(width, lane_facts(lowering, value).source_bits);
}

IrValue *compute_registers(Lowering *lowering, IrValue instruction, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    Attempt attempt = {lowering, builder, instruction, lane_count(instruction), bits, bits};
    uint32_t own = element_bits(lowering, instruction);
    if (is_mask(instruction))
        return compute_mask(attempt);
    if (!is_lane_width(own))
        return NULL;
    attempt.width =
        is_integer(element_type(instruction)) ? MIN(narrowest_width(lowering, instruction, bits), own) : own;
    for (; attempt.width <= MIN(own, builder->units->bits); attempt.width *= 2) {
        builder->has_failed = false;
        IrValue *result = compute_narrow(&attempt);
        if (!result && attempt.width == own)
            result = bits == own ? compute_at_home(&attempt) : try_registers(lowering, instruction, own);
        if (result)
            result = resize(&attempt, result, attempt.width, bits,
                            !fits_unsigned(lowering, instruction, attempt.width));
        if (result && !builder->has_failed)
            return result;
    }
    return NULL;
}
