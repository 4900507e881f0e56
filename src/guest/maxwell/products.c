/* Maxwell multiplies 16 bits by 16, so a product of words is a chain of XMADs. Each XMAD is first a call.
 * Once registers have become values, the chains are found wherever their links lie, and made multiplications
 * again. With L and H for the halves of a word:
 *
 *     PSL.CBCC(aH, MRG(aL, bH, 0)H, XMAD(aL, bL, c))                       is  a * b + c
 *     PSL(aH, b, XMAD(aL, b, c)), for a half b                             is  a * b + c
 *     RS(CHI(aH, bL, XMAD(aL, bL, 0)), XMAD(aL, bH, 0), XMAD(aH, bH, c))   is  (a * b >> 32) + c
 *
 * In the signed form of the last, the high halves are signed and the last XMAD is a CSFU. */
#include "guest/maxwell/lifter.h"

#include <stdlib.h>
#include <string.h>

#define HALF_PRODUCT "tta.maxwell.xmad"
#define SHIFTED_SUM "tta.maxwell.iadd3.rs"

/* The bits of an XMAD's form. The last three are a number: what is made of its addend. */
enum { A_SIGNED = 1, B_SIGNED = 2, A_HIGH = 4, B_HIGH = 8, SHIFTS_LEFT = 16, MERGES = 32, ADDEND_SHIFT = 6 };
enum {
    ADDEND_LOW = 1 << ADDEND_SHIFT,
    ADDEND_HIGH = 2 << ADDEND_SHIFT,
    ADDEND_FIXES_SIGNS = 3 << ADDEND_SHIFT,
    ADDEND_PLUS_B = 4 << ADDEND_SHIFT
};
enum { ADDEND_MASK = 7 << ADDEND_SHIFT };

typedef struct {
    IrValue a, b, c;
    unsigned form;
} Product;

static Product current_product(MaxwellLifter *lifter)
{
    return (Product){SOURCE(A), SOURCE(B), SOURCE(C),
                     MODIFIER(SOURCE) | OPERAND(A)->select * A_HIGH | OPERAND(B)->select * B_HIGH |
                         MODIFIER(HIGH) * SHIFTS_LEFT | MODIFIER(SUBMODE) * MERGES |
                         MODIFIER(MODE) << ADDEND_SHIFT};
}

static IrValue pure_marker(MaxwellLifter *lifter, const char *name, IrValue *arguments, size_t count)
{
    IrValue call = maxwell_call_pure(lifter, name, lifter->ir->i32, arguments, count);
    ir_add_attribute(lifter->ir, LLVMGetCalledValue(call), "speculatable");
    return call;
}

/* The form is part of the name, so that no pass can merge two calls that differ in it. */
static const char *marker_name(const MaxwellLifter *lifter, unsigned form)
{
    return arena_format(lifter->code->arena, HALF_PRODUCT ".%u", form);
}

IrValue maxwell_half_product(MaxwellLifter *lifter)
{
    Product product = current_product(lifter);
    return pure_marker(lifter, marker_name(lifter, product.form), IR_VALUES(product.a, product.b, product.c));
}

IrValue maxwell_shifted_sum(MaxwellLifter *lifter, IrValue a, IrValue b, IrValue c)
{
    return pure_marker(lifter, SHIFTED_SUM, IR_VALUES(a, b, c));
}

static IrValue half(MaxwellLifter *lifter, IrValue word, bool is_high, bool is_signed)
{
    return EXTEND(FIELD(word, 16 * is_high, 16), 32, is_signed);
}

/* A negative factor takes 65536 off, unless the low half of the other's register is zero. */
static IrValue sign_fix(MaxwellLifter *lifter, IrValue factor, IrValue other_word)
{
    IrValue applies = BINARY(And, COMPARE_WITH(SLT, factor, 0), COMPARE_WITH(NE, RESIZE(other_word, 16), 0));
    return SELECT(applies, WORD(0x10000), WORD(0));
}

static void build_terms(MaxwellLifter *lifter, Product product, IrValue terms[2])
{
    IrValue a = half(lifter, product.a, product.form & A_HIGH, product.form & A_SIGNED);
    IrValue b = half(lifter, product.b, product.form & B_HIGH, product.form & B_SIGNED);
    unsigned addend = product.form & ADDEND_MASK;
    terms[0] = BINARY_WITH(Shl, BINARY(Mul, a, b), product.form & SHIFTS_LEFT ? 16 : 0);
    terms[1] = product.c;
    if (addend == ADDEND_LOW || addend == ADDEND_HIGH)
        terms[1] = half(lifter, product.c, addend == ADDEND_HIGH, false);
    else if (addend == ADDEND_PLUS_B)
        terms[1] = BINARY(Add, product.c, BINARY_WITH(Shl, product.b, 16));
    else if (addend == ADDEND_FIXES_SIGNS)
        terms[1] = BINARY(Sub, product.c,
                          BINARY(Add, sign_fix(lifter, a, product.b), sign_fix(lifter, b, product.a)));
}

void maxwell_half_product_terms(MaxwellLifter *lifter, IrValue terms[2])
{
    build_terms(lifter, current_product(lifter), terms);
}

static IrValue expand_product(MaxwellLifter *lifter, Product product)
{
    IrValue terms[2];
    build_terms(lifter, product, terms);
    IrValue sum = BINARY(Add, terms[0], terms[1]);
    return product.form & MERGES ? ir_join(lifter->ir, RESIZE(product.b, 16), RESIZE(sum, 16)) : sum;
}

static const char *callee_name(IrValue value)
{
    size_t length;
    return LLVMIsACallInst(value) ? LLVMGetValueName2(LLVMGetCalledValue(value), &length) : "";
}

/* Its form is NO_ID unless the value is an XMAD. */
static Product read_product(IrValue value)
{
    const char *name = callee_name(value);
    if (strncmp(name, HALF_PRODUCT ".", sizeof HALF_PRODUCT) != 0)
        return (Product){.form = NO_ID};
    return (Product){LLVMGetOperand(value, 0), LLVMGetOperand(value, 1), LLVMGetOperand(value, 2),
                     strtoul(name + sizeof HALF_PRODUCT, NULL, 10)};
}

/* Whether a factor is the wanted half of a word. A small constant may stand for the half of a large one. */
static bool is_half(IrValue factor, bool is_high, IrValue word, bool wants_high)
{
    if (LLVMIsAConstantInt(factor) && LLVMIsAConstantInt(word))
        return (uint16_t)(LLVMConstIntGetZExtValue(factor) >> 16 * is_high) ==
               (uint16_t)(LLVMConstIntGetZExtValue(word) >> 16 * wants_high);
    return factor == word && is_high == wants_high;
}

static Product commuted(Product product)
{
    unsigned of_a = product.form & (A_SIGNED | A_HIGH), of_b = product.form & (B_SIGNED | B_HIGH);
    return (Product){product.b, product.a, product.c, (product.form ^ of_a ^ of_b) | of_a << 1 | of_b >> 1};
}

static bool matches_in_order(Product product, IrValue a, IrValue b, unsigned form)
{
    return (product.form | A_HIGH | B_HIGH) == (form | A_HIGH | B_HIGH) &&
           is_half(product.a, product.form & A_HIGH, a, form & A_HIGH) &&
           is_half(product.b, product.form & B_HIGH, b, form & B_HIGH);
}

/* The addend of the value if it is an XMAD of the form on `a` and `b`, in either order. Else NULL. */
static IrValue addend_of(IrValue value, IrValue a, IrValue b, unsigned form)
{
    Product product = value ? read_product(value) : (Product){.form = NO_ID};
    return product.form != NO_ID &&
                   (matches_in_order(product, a, b, form) || matches_in_order(commuted(product), a, b, form))
               ? product.c
               : NULL;
}

static bool is_zero(IrValue value)
{
    return value && LLVMIsAConstantInt(value) && LLVMIsNull(value);
}

static IrValue join_low(MaxwellLifter *lifter, Product last)
{
    IrValue addend;
    if (last.form == (A_HIGH | B_HIGH | SHIFTS_LEFT | ADDEND_PLUS_B)) {
        Product merge = read_product(last.b);
        if (merge.form == (B_HIGH | MERGES) && merge.a == last.a && is_zero(merge.c) &&
            (addend = addend_of(last.c, last.a, merge.b, 0)))
            return BINARY(Add, BINARY(Mul, last.a, merge.b), addend);
    }
    for (int order = 0; order < 2; order++, last = commuted(last)) {
        unsigned of_b = last.form & (B_SIGNED | B_HIGH);
        if ((last.form ^ of_b) == (A_HIGH | SHIFTS_LEFT) &&
            (addend = addend_of(last.c, last.a, last.b, of_b)))
            return BINARY(Add, BINARY(Mul, last.a, half(lifter, last.b, of_b & B_HIGH, of_b & B_SIGNED)),
                          addend);
    }
    return NULL;
}

static IrValue join_high(MaxwellLifter *lifter, IrValue carried, IrValue crossed, IrValue top)
{
    Product highs = read_product(top);
    bool is_signed = highs.form == (A_HIGH | B_HIGH | A_SIGNED | B_SIGNED | ADDEND_FIXES_SIGNS);
    if (!is_signed && highs.form != (A_HIGH | B_HIGH))
        return NULL;
    for (int order = 0; order < 2; order++, highs = commuted(highs)) {
        IrValue lows = addend_of(carried, highs.a, highs.b, A_HIGH | is_signed * A_SIGNED | ADDEND_HIGH);
        if (is_zero(addend_of(lows, highs.a, highs.b, 0)) &&
            is_zero(addend_of(crossed, highs.a, highs.b, B_HIGH | is_signed * B_SIGNED)))
            return BINARY(
                Add,
                FIELD(BINARY(Mul, EXTEND(highs.a, 64, is_signed), EXTEND(highs.b, 64, is_signed)), 32, 32),
                highs.c);
    }
    return NULL;
}

static IrValue replacement(MaxwellLifter *lifter, IrValue call)
{
    Product product = read_product(call);
    if (product.form != NO_ID) {
        IrValue joined = join_low(lifter, product);
        return joined ? joined : expand_product(lifter, product);
    }
    IrValue a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1), c = LLVMGetOperand(call, 2);
    IrValue joined = join_high(lifter, a, b, c);
    if (joined || (joined = join_high(lifter, b, a, c)))
        return joined;
    return BINARY(Add, FIELD(BINARY(Add, RESIZE(a, 64), RESIZE(b, 64)), 16, 32), c);
}

static bool is_marker(const char *name)
{
    return strncmp(name, HALF_PRODUCT ".", sizeof HALF_PRODUCT) == 0 || strcmp(name, SHIFTED_SUM) == 0;
}

void maxwell_join_products(MaxwellLifter *lifter, IrValue function)
{
    typedef struct {
        IrValue call, value;
    } Change;
    ARRAY(Change) changes = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (IrValue call = LLVMGetFirstInstruction(block); call; call = LLVMGetNextInstruction(call))
            if (is_marker(callee_name(call))) {
                LLVMPositionBuilderBefore(lifter->ir->builder, call);
                ARRAY_PUSH(lifter->code->arena, changes, (Change){call, replacement(lifter, call)});
            }
    /* Only now, for a link may belong to several chains. */
    ARRAY_EACH (change, changes) {
        LLVMReplaceAllUsesWith(change->call, change->value);
        LLVMInstructionEraseFromParent(change->call);
    }
    for (IrValue marker = LLVMGetFirstFunction(lifter->ir->module), next; marker; marker = next) {
        size_t length;
        next = LLVMGetNextFunction(marker);
        if (is_marker(LLVMGetValueName2(marker, &length)) && !LLVMGetFirstUse(marker))
            LLVMDeleteFunction(marker);
    }
}
