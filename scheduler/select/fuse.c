/* Base operations that do the work of two. Each gives the same bits as the pair: `macf` rounds twice, and an
 * access adds only what its ports hold whole. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

/* A sum that waits for the product's latency at every term is slow, unless moves are scarcer than cycles. */
static bool suits_accumulation(Selector *selector, NodeId node, Operand sum, OperationId fused,
                               OperationId product)
{
    const Target *target = selector->target;
    const Step *source = source_of(selector, sum);
    if (!target_has(target, product) || selector->function->wants_small_code || !source ||
        selector->definitions[sum.id].node != node)
        return true;
    return target->width_moves * (target_latency_cycles(target, fused) - 1) <= MAC_WAIT_MOVES;
}

static bool fuse_addend(Selector *selector, NodeId node, Step *sum, Operand term, Operand rest)
{
    const Target *target = selector->target;
    const Step *product = private_source(selector, node, term, OPERATION_MUL);
    OperationId fused = target_word_operation(target, OPERATION_MAC);
    if (product && target_has(target, fused) &&
        suits_accumulation(selector, node, rest, fused, product->operation)) {
        rewrite(selector, sum, fused, OPERANDS(rest, product->inputs.items[0], product->inputs.items[1]));
        return true;
    }
    /* A shift with other users stays for them, and this sum still no longer waits for it. */
    const Step *shift = source_of(selector, term);
    if (name_of(selector, shift) != OPERATION_SHL || shift->inputs.items[1].kind != OPERAND_NUMBER ||
        selector->definitions[term.id].node != node)
        return false;
    int64_t count = shift->inputs.items[1].offset;
    fused = count == 1 || count == 2
                ? target_word_operation(target, count == 1 ? OPERATION_SHL1ADD : OPERATION_SHL2ADD)
            : count == 3 && target->word_bits == 64 ? OPERATION_SHL3ADD64
                                                    : NO_ID;
    if (target_has(target, fused))
        rewrite(selector, sum, fused, OPERANDS(shift->inputs.items[0], rest));
    return target_has(target, fused);
}

static bool fuse_float_product(Selector *selector, NodeId node, Step *sum, Operand term, Operand rest)
{
    static const OperationId FORMS[][3] = {{OPERATION_ADDF, OPERATION_MULF, OPERATION_MACF},
                                           {OPERATION_SUBF, OPERATION_MULF, OPERATION_MSUF},
                                           {OPERATION_ADDD, OPERATION_MULD, OPERATION_MACD},
                                           {OPERATION_SUBD, OPERATION_MULD, OPERATION_MSUD}};
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        const Step *product = private_source(selector, node, term, FORMS[form][1]);
        if (sum->operation == FORMS[form][0] && product && target_has(selector->target, FORMS[form][2])) {
            rewrite(selector, sum, FORMS[form][2],
                    OPERANDS(rest, product->inputs.items[0], product->inputs.items[1]));
            return true;
        }
    }
    return false;
}

static bool fuse_complement(Selector *selector, Step *conjunction, Operand mask, Operand rest)
{
    const Step *source = source_of(selector, mask);
    OperationId name = name_of(selector, source);
    if (!target_has_word(selector->target, OPERATION_ANDN) ||
        (name != OPERATION_NOT && (name != OPERATION_XOR || !operand_is_number(source->inputs.items[1], -1))))
        return false;
    rewrite(selector, conjunction, OPERATION_ANDN, OPERANDS(rest, source->inputs.items[0]));
    return true;
}

/* An address fits a narrow port, but the terms of its sum need not: one may be negative. */
static bool port_holds_term(const Target *target, OperationId access, const Step *sum, uint32_t index)
{
    uint32_t bits = target_port_bits(target, access, index);
    Operand term = sum->inputs.items[index];
    return bits >= target->word_bits || (term.kind == OPERAND_NUMBER && !((uint64_t)term.offset >> bits));
}

static void fuse_offset(Selector *selector, NodeId node, Step *access)
{
    const Operation *plain = &base_operations[access->operation];
    const Step *sum = private_source(selector, node, access->inputs.items[0], OPERATION_ADD);
    bool stores = plain->flags & OPERATION_WRITES_MEMORY, has_offset = plain->flags & OPERATION_ADDS_OFFSET;
    AccessKind kind = stores                                  ? ACCESS_STORE
                      : plain->flags & OPERATION_SIGN_EXTENDS ? ACCESS_LOAD_SIGNED
                                                              : ACCESS_LOAD_UNSIGNED;
    /* Only accesses that selection made have a size. */
    OperationId fused =
        sum && access->memory->size_bytes && (!has_offset || operand_is_number(access->inputs.items[1], 0))
            ? target_find_access(selector->target, access->memory->space, kind, plain->access_maus, true)
            : NO_ID;
    if (fused != NO_ID && port_holds_term(selector->target, fused, sum, 0) &&
        port_holds_term(selector->target, fused, sum, 1))
        rewrite(selector, access, fused,
                (Operand[]){sum->inputs.items[0], sum->inputs.items[1], ARRAY_LAST(access->inputs)},
                2 + stores);
}

static bool gives_float(Selector *selector, Operand operand)
{
    const Step *source = source_of(selector, operand);
    if (name_of(selector, source) == NO_ID)
        return false;
    OperandKind result = base_operations[source->operation].operands[source->inputs.count];
    return result.type == OPERAND_TYPE_FLOAT && result.width_bits == 32;
}

static void fuse(Selector *selector, NodeId node, Step *step)
{
    const Target *target = selector->target;
    OperationId name = name_of(selector, step);
    if (step->memory && step->operation < BASE_OPERATION_COUNT)
        fuse_offset(selector, node, step);
    if (name == NO_ID || step->memory || step->inputs.count != 2)
        return;
    Operand a = step->inputs.items[0], b = step->inputs.items[1];
    if (name == OPERATION_ADD && !fuse_addend(selector, node, step, b, a))
        fuse_addend(selector, node, step, a, b);
    else if (name == OPERATION_AND && !fuse_complement(selector, step, b, a))
        fuse_complement(selector, step, a, b);
    else if (name == OPERATION_SUB && operand_is_number(a, 0) && target_has_word(target, OPERATION_NEG))
        rewrite(selector, step, target_word_operation(target, OPERATION_NEG), &b, 1);
    else if (name == OPERATION_XOR && operand_is_number(b, -1) && target_has_word(target, OPERATION_NOT))
        rewrite(selector, step, target_word_operation(target, OPERATION_NOT), &a, 1);
    else if (name == OPERATION_XOR && operand_is_number(b, INT32_MIN) &&
             target_has_word(target, OPERATION_NEGF) && !target_is_short_immediate(target, b.offset) &&
             gives_float(selector, a))
        rewrite(selector, step, OPERATION_NEGF, &a, 1);
    else if (!fuse_float_product(selector, node, step, b, a) &&
             (name == OPERATION_ADDF || name == OPERATION_ADDD))
        fuse_float_product(selector, node, step, a, b);
}

void fuse_operations(Selector *selector)
{
    CFG_EACH_STEP (id, step, selector->cfg)
        fuse(selector, *id, step);
}
