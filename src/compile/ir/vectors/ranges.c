/* The ranges of integer lanes, which say how narrow a computation may be made. LLVM's known bits lose too
 * much in sums and differences for that. No flag of an instruction is relied on. */
#include "compile/ir/vectors/lowering.h"
#include "support/bits.h"

static Range whole_range(uint32_t bits)
{
    __int128 half = (__int128)1 << (MIN(bits, 65) - 1);
    return (Range){-half, half - 1};
}

bool range_fits(Range range, uint32_t bits, bool is_signed)
{
    return is_signed ? range.least >= whole_range(bits).least && range.most <= whole_range(bits).most
                     : range.least >= 0 && range.most <= bits_mask(bits);
}

static Range range_of(Lowering *lowering, IrValue instruction, unsigned operand)
{
    return lane_facts(lowering, LLVMGetOperand(instruction, operand)).range;
}

static Range hull(Range a, Range b)
{
    return (Range){MIN(a.least, b.least), MAX(a.most, b.most)};
}

static Range product(Range a, Range b)
{
    Range low = {MIN(a.least * b.least, a.least * b.most), MAX(a.least * b.least, a.least * b.most)},
          high = {MIN(a.most * b.least, a.most * b.most), MAX(a.most * b.least, a.most * b.most)};
    return hull(low, high);
}

static Range as_unsigned(Range range, uint32_t bits)
{
    return range.least >= 0 ? range : (Range){0, bits_mask(bits)};
}

Range exact_range(Lowering *lowering, IrValue instruction)
{
    Range a = range_of(lowering, instruction, 0), b = range_of(lowering, instruction, 1);
    if (opcode_of(instruction) == LLVMMul)
        return product(a, b);
    return opcode_of(instruction) == LLVMSub ? (Range){a.least - b.most, a.most - b.least}
                                             : (Range){a.least + b.least, a.most + b.most};
}

static Range bitwise_range(Range a, Range b)
{
    Range both = hull(a, b);
    __int128 power = (__int128)1 << bits_length((uint64_t)MAX(MAX(both.most, -both.least - 1), 0));
    return (Range){both.least < 0 ? -power : 0, power - 1};
}

static bool quotient_range(Lowering *lowering, IrValue value, Range *range)
{
    LLVMOpcode opcode = opcode_of(value);
    Range a = range_of(lowering, value, 0), b = range_of(lowering, value, 1);
    if (b.least != b.most || b.least <= 0)
        return false;
    if (opcode == LLVMUDiv || opcode == LLVMURem)
        a = as_unsigned(a, element_bits(lowering, value));
    *range = opcode == LLVMUDiv || opcode == LLVMSDiv ? (Range){a.least / b.most, a.most / b.most}
                                                      : (Range){a.least < 0 ? 1 - b.most : 0, b.most - 1};
    return true;
}

/* The result may lie beyond the type. Returns false for an instruction that cannot be made narrower. */
static bool computed_range(Lowering *lowering, IrValue value, uint32_t bits, Range *range)
{
    VectorFamily family = family_of(value);
    if (family == VECTOR_NONE)
        return is_division(value) && quotient_range(lowering, value, range);
    Range a = range_of(lowering, value, 0), b = range_of(lowering, value, 1);
    bool is_small_count = b.least >= 0 && b.most < MIN(bits, 63);
    switch (family) {
    case VECTOR_ADD:
    case VECTOR_SUB:
    case VECTOR_MUL:
        *range = exact_range(lowering, value);
        return true;
    case VECTOR_SHL:
        if (is_small_count)
            *range = product(a, (Range){(__int128)1 << b.least, (__int128)1 << b.most});
        return is_small_count;
    case VECTOR_SHRU:
    case VECTOR_SHR:
        a = family == VECTOR_SHRU ? as_unsigned(a, bits) : a;
        if (is_small_count)
            *range = hull((Range){a.least >> b.least, a.most >> b.least},
                          (Range){a.least >> b.most, a.most >> b.most});
        return is_small_count;
    case VECTOR_AND:
    case VECTOR_MINU:
        *range = a.least >= 0 || b.least >= 0
                     ? (Range){0, MIN(as_unsigned(a, bits).most, as_unsigned(b, bits).most)}
                 : family == VECTOR_AND ? bitwise_range(a, b)
                                        : hull(a, b);
        return true;
    case VECTOR_IOR:
    case VECTOR_XOR:
        *range = bitwise_range(a, b);
        return true;
    case VECTOR_MIN:
        *range = (Range){MIN(a.least, b.least), MIN(a.most, b.most)};
        return true;
    case VECTOR_MAX:
        *range = (Range){MAX(a.least, b.least), MAX(a.most, b.most)};
        return true;
    case VECTOR_MAXU:
        *range = hull(a, b);
        return true;
    case VECTOR_ABS:
        *range = (Range){0, MAX(a.most, -a.least)};
        return true;
    default:
        return false;
    }
}

static Range constant_range(const Lowering *lowering, IrValue value, uint32_t bits)
{
    Range range = {0, 0};
    bool is_first = true;
    for (uint32_t lane = 0; lane < (is_vector(LLVMTypeOf(value)) ? lane_count(value) : 1); lane++) {
        IrValue element = is_vector(LLVMTypeOf(value)) ? LLVMGetAggregateElement(value, lane) : value;
        uint64_t number;
        if (!element || !is_number(element, &number))
            return whole_range(element_bits(lowering, value));
        Range one = {bits_sign_extend(number, bits), bits_sign_extend(number, bits)};
        range = is_first ? one : hull(range, one);
        is_first = false;
    }
    return range;
}

static uint32_t source_bits(Lowering *lowering, IrValue instruction, unsigned operand)
{
    return lane_facts(lowering, LLVMGetOperand(instruction, operand)).source_bits;
}

/* Each lane of a phi, minimum or maximum is that of one of its inputs. Adds those that are none of these, and
 * any phi that a pass has yet to give its inputs. */
static void find_candidates(Lowering *lowering, IrValue value, Map *seen, ValueArray *candidates)
{
    enum { REACH = 64 };
    VectorFamily family = family_of(value);
    bool is_extreme =
        family == VECTOR_MIN || family == VECTOR_MAX || family == VECTOR_MINU || family == VECTOR_MAXU;
    if (map_get_number(seen, (uintptr_t)value) != NO_ID)
        return;
    map_put_number(seen, (uintptr_t)value, 0);
    if (seen->count > REACH || (!is_extreme && !(LLVMIsAPHINode(value) && LLVMCountIncoming(value))))
        ARRAY_PUSH(lowering->arena, *candidates, value);
    else
        for (int index = 0; index < (is_extreme ? 2 : LLVMGetNumOperands(value)); index++)
            find_candidates(lowering, LLVMGetOperand(value, index), seen, candidates);
}

static void record_facts(Lowering *lowering, IrValue value, LaneFacts facts)
{
    map_put_number(&lowering->fact_ids, (uintptr_t)value, lowering->facts.count);
    ARRAY_PUSH(lowering->arena, lowering->facts, facts);
}

/* What is computed from the phi on the way round a loop sees `unknown`. */
static LaneFacts phi_facts(Lowering *lowering, IrValue phi, LaneFacts unknown)
{
    Map seen = {.arena = lowering->arena};
    ValueArray candidates = {0};
    LaneFacts facts = unknown;
    record_facts(lowering, phi, unknown);
    find_candidates(lowering, phi, &seen, &candidates);
    ARRAY_EACH (candidate, candidates) {
        LaneFacts one = lane_facts(lowering, *candidate);
        facts = candidate == candidates.items
                    ? one
                    : (LaneFacts){hull(facts.range, one.range), MAX(facts.source_bits, one.source_bits)};
    }
    return range_fits(facts.range, unknown.source_bits / 2, true) ||
                   range_fits(facts.range, unknown.source_bits / 2, false)
               ? facts
               : unknown;
}

/* The widest lanes in which a mask's comparisons are made. Those behind a phi may depend on what is asked. */
static uint32_t mask_source_bits(Lowering *lowering, IrValue mask, uint32_t depth, bool is_carried)
{
    enum { REACH = 4 };
    uint32_t bits = 8;
    if (!is_vector(LLVMTypeOf(mask)) || !is_mask(mask) || !LLVMIsAInstruction(mask) || depth > REACH)
        return bits;
    if (LLVMIsACmpInst(mask))
        return is_carried ? element_bits(lowering, LLVMGetOperand(mask, 0)) : comparison_bits(lowering, mask);
    for (int index = 0; index < LLVMGetNumOperands(mask); index++) {
        uint32_t own = mask_source_bits(lowering, LLVMGetOperand(mask, index), depth + 1,
                                        is_carried || LLVMIsAPHINode(mask));
        bits = MAX(bits, own);
    }
    return bits;
}

static LaneFacts find_facts(Lowering *lowering, IrValue value)
{
    uint32_t bits = element_bits(lowering, value);
    LaneFacts facts = {whole_range(bits), MAX(bits, 8)};
    if (!is_integer(element_type(value)) || bits > 64)
        return facts;
    if (LLVMIsConstant(value))
        return (LaneFacts){constant_range(lowering, value, bits), 8};
    if (is_vector(LLVMTypeOf(value)) && uniform_lane(value))
        return (LaneFacts){lane_facts(lowering, uniform_lane(value)).range, 8};
    switch (opcode_of(value)) {
    case LLVMPHI:
        return bits > 8 ? phi_facts(lowering, value, facts) : facts;
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc:
        facts = lane_facts(lowering, LLVMGetOperand(value, 0));
        if (opcode_of(value) == LLVMZExt)
            facts.range = as_unsigned(facts.range, element_bits(lowering, LLVMGetOperand(value, 0)));
        if (is_mask(LLVMGetOperand(value, 0)))
            facts.source_bits = mask_source_bits(lowering, LLVMGetOperand(value, 0), 0, false);
        facts.source_bits = MIN(facts.source_bits, MAX(bits, 8));
        break;
    case LLVMSelect:
        facts = (LaneFacts){hull(range_of(lowering, value, 1), range_of(lowering, value, 2)),
                            MAX(source_bits(lowering, value, 1), source_bits(lowering, value, 2))};
        break;
    default:
        if (computed_range(lowering, value, bits, &facts.range))
            facts.source_bits = MAX(source_bits(lowering, value, 0), source_bits(lowering, value, 1));
    }
    if (!range_fits(facts.range, bits, true))
        facts.range = whole_range(bits);
    return facts;
}

LaneFacts lane_facts(Lowering *lowering, IrValue value)
{
    uint32_t id = map_get_number(&lowering->fact_ids, (uintptr_t)value);
    if (id != NO_ID)
        return lowering->facts.items[id];
    LaneFacts facts = find_facts(lowering, value);
    record_facts(lowering, value, facts);
    return facts;
}

bool fits_signed(Lowering *lowering, IrValue value, uint32_t bits)
{
    return range_fits(lane_facts(lowering, value).range, bits, true);
}

bool fits_unsigned(Lowering *lowering, IrValue value, uint32_t bits)
{
    return range_fits(lane_facts(lowering, value).range, bits, false);
}

uint32_t holding_bits(Lowering *lowering, IrValue value)
{
    uint32_t bits = lane_facts(lowering, value).source_bits;
    while (bits < element_bits(lowering, value) && !fits_signed(lowering, value, bits) &&
           !fits_unsigned(lowering, value, bits))
        bits *= 2;
    return bits;
}
