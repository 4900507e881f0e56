/* Base operations that do the work of two. */
#include "compile/select/values.h"
#include "support/bits.h"

/* A sum that waits for the product's latency at every term is slow, unless moves are scarcer than cycles. */
static bool suits_accumulation(const Values *values, uint32_t block, Operand sum, OperationId fused,
                               OperationId product)
{
    const Target *target = values->emitter->target;
    const MachineInstruction *source = definition_of(values, sum);
    if (!target_can_use(target, product) || target->optimises_for_size || !source ||
        values->homes[sum.id] != block)
        return true;
    return target->width_moves * (target_latency_cycles(target, fused) - 1) <= 8;
}

static bool fuse_addend(const Values *values, uint32_t block, MachineInstruction *sum, Operand term,
                        Operand rest)
{
    const Target *target = values->emitter->target;
    const MachineInstruction *product = private_source(values, block, term, OPERATION_MUL);
    OperationId fused = target_word_operation(target, OPERATION_MAC);
    if (product && target_can_use(target, fused) &&
        suits_accumulation(values, block, rest, fused, product->operation)) {
        rewrite(values, sum, fused, OPERANDS(rest, product->inputs.items[0], product->inputs.items[1]));
        return true;
    }
    /* A shift with other users stays for them, and this sum still no longer waits for it. */
    const MachineInstruction *shift = definition_of(values, term);
    if (name_of(values, shift) != OPERATION_SHL || shift->inputs.items[1].kind != OPERAND_NUMBER ||
        values->homes[term.id] != block)
        return false;
    int64_t count = shift->inputs.items[1].offset;
    fused = count == 1 || count == 2
                ? target_word_operation(target, count == 1 ? OPERATION_SHL1ADD : OPERATION_SHL2ADD)
            : count == 3 && target->machine->word_bits == 64 ? OPERATION_SHL3ADD64
                                                             : NO_ID;
    if (target_can_use(target, fused))
        rewrite(values, sum, fused, OPERANDS(shift->inputs.items[0], rest));
    return target_can_use(target, fused);
}

static bool fuse_float_product(const Values *values, uint32_t block, MachineInstruction *sum, Operand term,
                               Operand rest)
{
    static const OperationId FORMS[][3] = {{OPERATION_ADDF, OPERATION_MULF, OPERATION_MACF},
                                           {OPERATION_SUBF, OPERATION_MULF, OPERATION_MSUF},
                                           {OPERATION_ADDD, OPERATION_MULD, OPERATION_MACD},
                                           {OPERATION_SUBD, OPERATION_MULD, OPERATION_MSUD}};
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        const MachineInstruction *product = private_source(values, block, term, FORMS[form][1]);
        if (sum->operation == FORMS[form][0] && product &&
            target_can_use(values->emitter->target, FORMS[form][2])) {
            rewrite(values, sum, FORMS[form][2],
                    OPERANDS(rest, product->inputs.items[0], product->inputs.items[1]));
            return true;
        }
    }
    return false;
}

static bool fuse_complement(const Values *values, MachineInstruction *conjunction, Operand mask, Operand rest)
{
    const MachineInstruction *source = definition_of(values, mask);
    OperationId name = name_of(values, source);
    if (!target_has(values->emitter->target, OPERATION_ANDN) ||
        (name != OPERATION_NOT && (name != OPERATION_XOR || !is_number_of(source->inputs.items[1], -1))))
        return false;
    rewrite(values, conjunction, OPERATION_ANDN, OPERANDS(rest, source->inputs.items[0]));
    return true;
}

static void fuse_offset(const Values *values, uint32_t block, MachineInstruction *access)
{
    const Operation *plain = &base_operations[access->operation];
    const MachineInstruction *sum = private_source(values, block, access->inputs.items[0], OPERATION_ADD);
    bool stores = plain->flags & OPERATION_WRITES_MEMORY, has_offset = plain->flags & OPERATION_ADDS_OFFSET;
    AccessKind kind = stores                                  ? ACCESS_STORE
                      : plain->flags & OPERATION_SIGN_EXTENDS ? ACCESS_LOAD_SIGNED
                                                              : ACCESS_LOAD_UNSIGNED;
    /* Only accesses that selection made have a size. */
    OperationId fused =
        sum && access->memory->size_bytes && (!has_offset || is_number_of(access->inputs.items[1], 0))
            ? target_find_access(values->emitter->target, access->memory->space, kind, plain->access_maus,
                                 true)
            : NO_ID;
    if (fused != NO_ID)
        rewrite(values, access, fused,
                (Operand[]){sum->inputs.items[0], sum->inputs.items[1], ARRAY_LAST(access->inputs)},
                2 + stores);
}

static void fuse(const Values *values, uint32_t block, MachineInstruction *instruction)
{
    const Target *target = values->emitter->target;
    OperationId name = name_of(values, instruction);
    if (instruction->memory && instruction->operation < BASE_OPERATION_COUNT)
        fuse_offset(values, block, instruction);
    if (name == NO_ID || instruction->memory || instruction->inputs.count != 2)
        return;
    Operand a = instruction->inputs.items[0], b = instruction->inputs.items[1];
    if (name == OPERATION_ADD && !fuse_addend(values, block, instruction, b, a))
        fuse_addend(values, block, instruction, a, b);
    else if (name == OPERATION_AND && !fuse_complement(values, instruction, b, a))
        fuse_complement(values, instruction, a, b);
    else if (name == OPERATION_SUB && is_number_of(a, 0) && target_has(target, OPERATION_NEG))
        rewrite(values, instruction, target_word_operation(target, OPERATION_NEG), &b, 1);
    else if (name == OPERATION_XOR && is_number_of(b, -1) && target_has(target, OPERATION_NOT))
        rewrite(values, instruction, target_word_operation(target, OPERATION_NOT), &a, 1);
    else if (name == OPERATION_XOR && is_number_of(b, INT32_MIN) && target_has(target, OPERATION_NEGF) &&
             !target_is_short_immediate(target, b.offset) &&
             name_of(values, definition_of(values, a)) != NO_ID &&
             base_operations[definition_of(values, a)->operation].operands[0].type == OPERAND_TYPE_FLOAT)
        rewrite(values, instruction, OPERATION_NEGF, &a, 1);
    else if (!fuse_float_product(values, block, instruction, b, a) &&
             (name == OPERATION_ADDF || name == OPERATION_ADDD))
        fuse_float_product(values, block, instruction, a, b);
}

void fuse_operations(Emitter *emitter)
{
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            fuse(&values, block - emitter->function->blocks.items, instruction);
}
