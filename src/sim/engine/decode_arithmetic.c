/* The base operations that have steps of their own. Each must give what `operation_evaluate` does. */
#include "sim/engine/decoder.h"

typedef enum {
    FORM_HOST,
    FORM_PLAIN,     /* step(a, b, c) */
    FORM_SWAPPED,   /* step(b, a) */
    FORM_BY,        /* step(a, constant) */
    FORM_FROM_ZERO, /* step(0, a) */
    FORM_COMPLEMENT,
    FORM_FLIP_SIGN,
    FORM_AND_NOT,
    FORM_SHIFT_ADD,  /* step(a << constant, b) */
    FORM_ACCUMULATE, /* step(a, constant(b, c)), the constant being a step */
    FORM_EXTEND,     /* from `constant` bits */
    FORM_SELECT,
    FORM_ADD_SUBTRACT,
} Form;

typedef enum {
    PORTS_32_ANY,      /* works on the low 32 bits of any ports */
    PORTS_32_AT_LEAST, /* the same, but narrower ports change the result */
    PORTS_32_EXACTLY,
    PORTS_64,
} Ports;

typedef struct {
    uint8_t form, ports, step, constant;
    bool is_negated;
} Recipe;

#define MADE(NAME, ports_, form_, step_, constant_)                                                          \
    [OPERATION_##NAME] = {                                                                                   \
        .form = FORM_##form_, .ports = PORTS_##ports_, .step = STEP_##step_, .constant = (constant_)}
#define PLAIN(NAME, ports, step) MADE(NAME, ports, PLAIN, step, 0)
#define ORDER(GREATER, LESS, ports, step) PLAIN(GREATER, ports, step), MADE(LESS, ports, SWAPPED, step, 0)
#define NEGATED(NAME, form_, step_)                                                                          \
    [OPERATION_##                                                                                            \
        NAME] = {.form = FORM_##form_, .ports = PORTS_32_EXACTLY, .step = STEP_##step_, .is_negated = true}
#define SHIFTS(count, bits, ports)                                                                           \
    MADE(SHL##count##_##bits, ports, BY, SHL##bits, count),                                                  \
        MADE(SHR##count##_##bits, ports, BY, SHR##bits, count),                                              \
        MADE(SHRU##count##_##bits, ports, BY, SHRU##bits, count)
#define BOTH_SHIFTS(count) SHIFTS(count, 32, 32_AT_LEAST), SHIFTS(count, 64, 64)

static const Recipe recipes[BASE_OPERATION_COUNT] = {
    PLAIN(ADD, 32_ANY, ADD32),
    PLAIN(SUB, 32_ANY, SUB32),
    PLAIN(MUL, 32_ANY, MUL32),
    PLAIN(MAC, 32_ANY, MAC32),
    PLAIN(MULHI, 32_AT_LEAST, MULHI32),
    PLAIN(MULHIU, 32_ANY, MULHIU32),
    PLAIN(ABS, 32_ANY, ABS32),
    PLAIN(MIN, 32_AT_LEAST, MIN32),
    PLAIN(MAX, 32_AT_LEAST, MAX32),
    PLAIN(MINU, 32_ANY, MINU),
    PLAIN(MAXU, 32_ANY, MAXU),
    PLAIN(AND, 32_ANY, AND),
    PLAIN(IOR, 32_ANY, IOR),
    PLAIN(XOR, 32_ANY, XOR),
    PLAIN(SHL, 32_ANY, SHL32),
    PLAIN(SHR, 32_ANY, SHR32),
    PLAIN(SHRU, 32_ANY, SHRU32),
    PLAIN(ROTL, 32_ANY, ROTL32),
    PLAIN(ROTR, 32_ANY, ROTR32),
    PLAIN(EQ, 32_ANY, EQ),
    PLAIN(NE, 32_ANY, NE),
    ORDER(GT, LT, 32_ANY, GT32),
    ORDER(GE, LE, 32_ANY, GE32),
    ORDER(GTU, LTU, 32_ANY, GTU),
    ORDER(GEU, LEU, 32_ANY, GEU),
    MADE(NEG, 32_ANY, FROM_ZERO, SUB32, 0),
    MADE(NOT, 32_ANY, COMPLEMENT, XOR, 0),
    MADE(ANDN, 32_ANY, AND_NOT, AND, 0),
    MADE(SHL1ADD, 32_ANY, SHIFT_ADD, ADD32, 1),
    MADE(SHL2ADD, 32_ANY, SHIFT_ADD, ADD32, 2),
    MADE(ADDSUB, 32_ANY, ADD_SUBTRACT, ADD32, 0),
    MADE(SXBW, 32_ANY, EXTEND, EXTEND64, 1),
    MADE(SXQW, 32_ANY, EXTEND, EXTEND64, 8),
    MADE(SXHW, 32_ANY, EXTEND, EXTEND64, 16),
    MADE(SELECT, 32_ANY, SELECT, SELECT, 0),
    BOTH_SHIFTS(1),
    BOTH_SHIFTS(2),
    BOTH_SHIFTS(4),
    BOTH_SHIFTS(8),
    BOTH_SHIFTS(16),
    SHIFTS(32, 64, 64),

    PLAIN(ADD64, 64, ADD64),
    PLAIN(SUB64, 64, SUB64),
    PLAIN(MUL64, 64, MUL64),
    PLAIN(MINU64, 64, MINU),
    PLAIN(MAXU64, 64, MAXU),
    PLAIN(AND64, 64, AND),
    PLAIN(IOR64, 64, IOR),
    PLAIN(XOR64, 64, XOR),
    PLAIN(SHL64, 64, SHL64),
    PLAIN(SHR64, 64, SHR64),
    PLAIN(SHRU64, 64, SHRU64),
    PLAIN(EQ64, 64, EQ),
    PLAIN(NE64, 64, NE),
    ORDER(GT64, LT64, 64, GT64),
    ORDER(GE64, LE64, 64, GE64),
    ORDER(GTU64, LTU64, 64, GTU),
    ORDER(GEU64, LEU64, 64, GEU),
    MADE(NEG64, 64, FROM_ZERO, SUB64, 0),
    MADE(NOT64, 64, COMPLEMENT, XOR, 0),
    MADE(MAC64, 64, ACCUMULATE, ADD64, STEP_MUL64),
    MADE(SHL1ADD64, 64, SHIFT_ADD, ADD64, 1),
    MADE(SHL2ADD64, 64, SHIFT_ADD, ADD64, 2),
    MADE(SHL3ADD64, 64, SHIFT_ADD, ADD64, 3),
    MADE(SXB64, 64, EXTEND, EXTEND64, 1),
    MADE(SXQ64, 64, EXTEND, EXTEND64, 8),
    MADE(SXH64, 64, EXTEND, EXTEND64, 16),
    MADE(SXW64, 64, EXTEND, EXTEND64, 32),
    MADE(ZXW64, 32_ANY, BY, IOR, 0),
    MADE(SELECT64, 32_ANY, SELECT, SELECT, 0),

    PLAIN(ADDF, 32_EXACTLY, ADDF),
    PLAIN(SUBF, 32_EXACTLY, SUBF),
    PLAIN(MULF, 32_EXACTLY, MULF),
    PLAIN(DIVF, 32_EXACTLY, DIVF),
    PLAIN(SQRTF, 32_EXACTLY, SQRTF),
    PLAIN(ABSF, 32_EXACTLY, ABSF),
    MADE(NEGF, 32_EXACTLY, FLIP_SIGN, XOR, 0),
    MADE(MACF, 32_EXACTLY, ACCUMULATE, ADDF, STEP_MULF),
    MADE(MSUF, 32_EXACTLY, ACCUMULATE, SUBF, STEP_MULF),
    PLAIN(EQF, 32_EXACTLY, EQF),
    PLAIN(NEF, 32_EXACTLY, NEF),
    PLAIN(UORDF, 32_EXACTLY, UORDF),
    ORDER(GTF, LTF, 32_EXACTLY, GTF),
    ORDER(GEF, LEF, 32_EXACTLY, GEF),
    NEGATED(NEUF, PLAIN, EQF),
    NEGATED(EQUF, PLAIN, NEF),
    NEGATED(ORDF, PLAIN, UORDF),
    NEGATED(LEUF, PLAIN, GTF),
    NEGATED(LTUF, PLAIN, GEF),
    NEGATED(GEUF, SWAPPED, GTF),
    NEGATED(GTUF, SWAPPED, GEF),
    PLAIN(CIF, 32_EXACTLY, CIF),
    PLAIN(CIFU, 32_ANY, CIFU),
    PLAIN(CFI, 32_ANY, CFI),
    PLAIN(ADDD, 64, ADDD),
    PLAIN(SUBD, 64, SUBD),
    PLAIN(MULD, 64, MULD),
    PLAIN(DIVD, 64, DIVD),
    MADE(MACD, 64, ACCUMULATE, ADDD, STEP_MULD),
    MADE(MSUD, 64, ACCUMULATE, SUBD, STEP_MULD),
};

static bool suits_ports(Ports ports, const uint32_t *port_bits, uint32_t input_count)
{
    for (uint32_t i = 0; i < input_count; i++)
        if ((ports == PORTS_32_AT_LEAST && port_bits[i] < 32) ||
            (ports == PORTS_32_EXACTLY && port_bits[i] != 32) || (ports == PORTS_64 && port_bits[i] < 64))
            return false;
    return true;
}

static Slot apply(Builder *builder, StepCode code, Slot a, Slot b)
{
    return builder_compute(builder, code, a, b, SLOT_ZERO);
}

static Slot follow_recipe(Builder *builder, Recipe recipe, const Slot in[3], uint32_t result_bits)
{
    bool is_wide = recipe.ports == PORTS_64;
    uint64_t ones = bits_mask(is_wide ? 64 : 32);
    switch (recipe.form) {
    case FORM_SWAPPED:
        return apply(builder, recipe.step, in[1], in[0]);
    case FORM_BY:
        return builder_compute(builder, recipe.step, in[0], builder_constant(builder, recipe.constant),
                               in[2]);
    case FORM_FROM_ZERO:
        return apply(builder, recipe.step, SLOT_ZERO, in[0]);
    case FORM_COMPLEMENT:
        return apply(builder, STEP_XOR, in[0], builder_constant(builder, ones));
    case FORM_FLIP_SIGN:
        return apply(builder, STEP_XOR, in[0], builder_constant(builder, ones ^ ones >> 1));
    case FORM_AND_NOT:
        return apply(builder, STEP_AND, in[0],
                     apply(builder, STEP_XOR, in[1], builder_constant(builder, ones)));
    case FORM_SHIFT_ADD: {
        Slot shifted = apply(builder, is_wide ? STEP_SHL64 : STEP_SHL32, in[0],
                             builder_constant(builder, recipe.constant));
        return apply(builder, recipe.step, shifted, in[1]);
    }
    case FORM_ACCUMULATE:
        return apply(builder, recipe.step, in[0], apply(builder, recipe.constant, in[1], in[2]));
    case FORM_EXTEND:
        return apply(builder, result_bits > 32 ? STEP_EXTEND64 : STEP_EXTEND32, in[0],
                     builder_constant(builder, 64 - recipe.constant));
    default:
        return builder_compute(builder, recipe.step, in[0], in[1], in[2]);
    }
}

bool decode_arithmetic(Builder *builder, OperationId id, const uint32_t *port_bits, const Slot *inputs,
                       Slot *outputs)
{
    if (id >= BASE_OPERATION_COUNT)
        return false;
    Recipe recipe = recipes[id];
    uint32_t input_count = base_operations[id].input_count;
    if (recipe.form == FORM_HOST || !suits_ports(recipe.ports, port_bits, input_count))
        return false;
    if (recipe.form == FORM_SELECT) {
        outputs[0] = builder_select(builder, builder_cut(builder, inputs[2], 1), inputs[0], inputs[1]);
        return true;
    }

    Slot in[3] = {SLOT_ZERO, SLOT_ZERO, SLOT_ZERO};
    for (uint32_t i = 0; i < input_count; i++)
        in[i] = builder_cut(builder, inputs[i], recipe.ports == PORTS_64 ? 64 : 32);
    if (recipe.step == STEP_SHR32 || recipe.step == STEP_SHRU32)
        in[2] = builder_constant(builder, MIN(port_bits[0], 64));
    outputs[0] = follow_recipe(builder, recipe, in, port_bits[input_count]);
    if (recipe.is_negated)
        outputs[0] = builder_not(builder, outputs[0]);
    if (recipe.form == FORM_ADD_SUBTRACT)
        outputs[1] = apply(builder, STEP_SUB32, in[0], in[1]);
    return true;
}
