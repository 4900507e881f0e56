/* The corner cases of the base operations, with the values that OpenASIP's simulator gives. */
#include "../unit.h"
#include "machine/evaluate.h"
#include "machine/meaning.h"

#include <inttypes.h>

enum { ONE = 0x3f800000, TWO = 0x40000000, QUIET_NAN = 0x7fc00000 };

typedef struct {
    OperationId operation;
    uint64_t inputs[3], result;
} Case;

#define CASE(NAME, result, ...) {OPERATION_##NAME, {__VA_ARGS__}, result}

/* `port_bits` is for every input, or 0 for the usual widths. */
static void check_cases(const Case *cases, size_t count, uint32_t port_bits)
{
    for (const Case *each = cases; each < cases + count; each++) {
        uint64_t outputs[8] = {0};
        const uint32_t widths[] = {port_bits, port_bits, port_bits};
        const Operation *operation = &base_operations[each->operation];
        CU_ASSERT_PTR_NULL(
            operation_evaluate(each->operation, each->inputs, port_bits ? widths : NULL, outputs));
        if (outputs[0] != each->result)
            printf("\n%s(%#" PRIx64 ", %#" PRIx64 ") gave %#" PRIx64 "\n", operation->name, each->inputs[0],
                   each->inputs[1], outputs[0]);
        CU_ASSERT_EQUAL(outputs[0], each->result);
    }
}

static void integers(void)
{
    static const Case cases[] = {
        CASE(ADD, 1, 0xffffffff, 2),
        CASE(ABS, 0x80000000, 0x80000000),
        CASE(MAC, 7, 1, 2, 3),
        CASE(SHL2ADD, 13, 3, 1),
        CASE(MULHI, 0xffffffff, 0xffffffff, 2),
        CASE(MULHIU, 1, 0xffffffff, 2),
        CASE(MULHISU, 1, 2, 0xffffffff),
        CASE(DIV, 0xfffffffd, 0xfffffff9, 2),
        CASE(MOD, 0xffffffff, 0xfffffff9, 2),
        CASE(REM, 0xffffffff, 7, 4),
        CASE(MIN, 0xffffffff, 0xffffffff, 1),
        CASE(MINU, 1, 0xffffffff, 1),
        CASE(ANDN, 4, 6, 3),
        CASE(SHL, 2, 1, 33),
        CASE(SHR, 0, 0x80000000, 33),
        CASE(SHR, 0xffffffff, 0x80000000, 31),
        CASE(SHRU, 5, 5, 32),
        CASE(SHRU, 0, 5, 33),
        CASE(ROTL, 3, 0x80000001, 33),
        CASE(ROTR, 0x80000000, 1, 1),
        CASE(SHR16_32, 0xffff8000, 0x80000000),
        CASE(SXBW, UINT64_MAX, 1),
        CASE(SXQW, UINT64_MAX - 0x7f, 0x180),
        CASE(TRUNCWH, 0x8000, 0x18000),
        CASE(SELECT, 6, 5, 6, 2),
        CASE(SELECT, 5, 5, 6, 3),
        CASE(LMBD, 33, 0, 1),
        CASE(LMBD, 32, 0xffffffff, 0),
        CASE(LMBD, 27, 16, 1),
        CASE(GT, 0, 0xffffffff, 0),
        CASE(GTU, 1, 0xffffffff, 0),
        CASE(LEU, 1, 4, 4),
        CASE(SHL64, 2, 1, 65),
        CASE(SHRU64, 5, 5, 64),
        CASE(SHR64, 0, UINT64_MAX, 65),
        CASE(SXW64, UINT64_MAX, 0xffffffff),
        CASE(DIV64, UINT64_MAX - 2, UINT64_MAX - 6, 2),
        CASE(LT64, 1, UINT64_MAX, 0),
        CASE(ROTL64, 1, UINT64_C(1) << 63, 1),
    };
    check_cases(cases, COUNT_OF(cases), 0);
}

static void narrow_ports(void)
{
    static const Case cases[] = {CASE(GT, 1, 0xffff, 0), CASE(SHR, 0x7fff, 0xffff, 1),
                                 CASE(MAX, 1, 0xffff, 1), CASE(CIF, 0xbf800000, 0xffff)};
    check_cases(cases, COUNT_OF(cases), 16);
}

static void floats(void)
{
    static const Case cases[] = {
        CASE(ADDF, TWO, ONE, ONE),
        CASE(DIVF, 0xffc00000, 0, 0),
        CASE(ABSF, 0x80000000, 0x80000000),
        CASE(NEGF, 0x80000000, 0),
        CASE(MACF, 0, 0xbf800002, 0x3f800001, 0x3f800001),
        CASE(MAXF, ONE, QUIET_NAN, ONE),
        CASE(MINF, QUIET_NAN, ONE, QUIET_NAN),
        CASE(NEF, 0, QUIET_NAN, ONE),
        CASE(NEUF, 1, QUIET_NAN, ONE),
        CASE(UORDF, 1, ONE, QUIET_NAN),
        CASE(CFI, 0x80000000, QUIET_NAN),
        CASE(CFIU, 0xffffffff, 0xbf800000),
        CASE(CIFU, 0x4f800000, 0xffffffff),
        CASE(CFD, 0x3ff0000000000000, ONE),
        CASE(ADDD, 0x4000000000000000, 0x3ff0000000000000, 0x3ff0000000000000),
        CASE(CFH, 0x3c00, ONE),
        CASE(CFH, 0x7e00, 0x7f800000),
        CASE(CFH, 0, 0x38000000),
        CASE(CHF, 0x37800000, 0x0200),
        CASE(ADDH, 0x7e00, 0x7c00, 0x3c00),
        CASE(CHSU, 0, 0xbc00),
        CASE(CHS, 0x7fff, 0x7bff),
    };
    check_cases(cases, COUNT_OF(cases), 0);
    check_cases((const Case[]){CASE(ADDF, 0x4000000000000000, 0x3ff0000000000000, 0x3ff0000000000000)}, 1,
                64);
}

static void faults(void)
{
    uint64_t result;
    static const OperationId divisions[] = {OPERATION_DIV, OPERATION_MODU, OPERATION_REM, OPERATION_DIVU64};
    for (size_t i = 0; i < COUNT_OF(divisions); i++)
        CU_ASSERT_PTR_NOT_NULL(operation_evaluate(divisions[i], (const uint64_t[]){1, 0}, NULL, &result));
    CU_ASSERT_PTR_NOT_NULL(operation_evaluate(OPERATION_LMBD, (const uint64_t[]){1, 2}, NULL, &result));
}

/* Also shows that each one has a result, and that no extreme operand traps the host. */
static void swappable_operands_can_be_swapped(void)
{
    static const uint64_t values[] = {1,         7, 0x3c00, ONE, 0x80000000, 0xffffffff, UINT64_C(1) << 63,
                                      UINT64_MAX};
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++) {
        const Operation *operation = &base_operations[id];
        uint64_t mask = bits_mask(operation->operands[0].width_bits == 64 ? 64 : 32);
        for (size_t pair = 0; operation_is_evaluable(id) && pair < COUNT_OF(values) * COUNT_OF(values);
             pair++) {
            uint64_t a = values[pair / COUNT_OF(values)] & mask, b = values[pair % COUNT_OF(values)] & mask;
            uint64_t inputs[3] = {a, b, a}, first[8], second[8];
            if (operation_evaluate(id, inputs, NULL, first) || !operation->can_swap)
                continue;
            uint64_t kept = inputs[operation->swapped[0]];
            inputs[operation->swapped[0]] = inputs[operation->swapped[1]];
            inputs[operation->swapped[1]] = kept;
            operation_evaluate(id, inputs, NULL, second);
            bool has_nan =
                operation->operands[0].type == OPERAND_TYPE_FLOAT && (a >= 0xffffffff || b >= 0xffffffff);
            CU_ASSERT(has_nan || first[0] == second[0]);
        }
    }
}

static uint64_t on_byte_lane(OperationId operation, uint8_t a, uint8_t b)
{
    Algebra folding = {0};
    Term result;
    meaning_expand_base(&folding, operation, 8, (const Term[]){term_known(a, 8), term_known(b, 8)}, &result);
    return result.value;
}

static void meanings_hold_for_narrow_words(void)
{
    for (int a = INT8_MIN; a <= INT8_MAX; a += 5)
        for (int b = INT8_MIN; b <= INT8_MAX; b += 3) {
            CU_ASSERT_EQUAL(on_byte_lane(OPERATION_SUB, a, b), (uint8_t)(a - b));
            CU_ASSERT_EQUAL(on_byte_lane(OPERATION_MULHI, a, b), (uint8_t)(a * b >> 8));
            CU_ASSERT_EQUAL(on_byte_lane(OPERATION_MIN, a, b), (uint8_t)MIN(a, b));
            CU_ASSERT_EQUAL(on_byte_lane(OPERATION_GEU, a, b), (uint8_t)a >= (uint8_t)b);
            CU_ASSERT_EQUAL(on_byte_lane(OPERATION_SHR, a, b & 7), (uint8_t)(a >> (b & 7)));
        }
}

int main(void)
{
    return UNIT_RUN(UNIT(integers), UNIT(narrow_ports), UNIT(floats), UNIT(faults),
                    UNIT(meanings_hold_for_narrow_words), UNIT(swappable_operands_can_be_swapped));
}
