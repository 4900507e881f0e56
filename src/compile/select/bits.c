/* Which bits of each value matter. LLVM's selection knows this only within a block, and only before
 * expansion. */
#include "support/bits.h"
#include "compile/select/values.h"

static uint64_t needed_for_shift(OperationId name, uint64_t wanted, unsigned count, unsigned word_bits)
{
    if (name == OPERATION_SHL)
        return wanted >> count;
    bool needs_sign = name == OPERATION_SHR && count && wanted >> (word_bits - count);
    return wanted << count | (uint64_t)needs_sign << (word_bits - 1);
}

/* The bits of that input which the `wanted` bits of the output depend on. */
static uint64_t needed_bits(const Values *values, const MachineInstruction *instruction, uint32_t input,
                            uint64_t wanted)
{
    unsigned word_bits = values->emitter->target->machine->word_bits;
    OperationId name = name_of(values, instruction);
    if (instruction->opcode == MACHINE_PHI || instruction->opcode == MACHINE_COPY ||
        (instruction->opcode == MACHINE_SELECT && input))
        return wanted;
    if (instruction->memory)
        return instruction->memory->size_bytes && !instruction->outputs.count &&
                       input == instruction->inputs.count - 1
                   ? bits_mask(8 * instruction->memory->size_bytes)
                   : UINT64_MAX;
    if (name == NO_ID)
        return UINT64_MAX;
    Operand last = ARRAY_LAST(instruction->inputs);
    switch (name) {
    case OPERATION_AND:
        return last.kind == OPERAND_NUMBER ? wanted & (uint64_t)last.offset : wanted;
    case OPERATION_IOR:
    case OPERATION_XOR:
        return wanted;
    case OPERATION_ADD:
    case OPERATION_SUB:
    case OPERATION_MUL:
    case OPERATION_MAC:
    case OPERATION_NEG:
        return bits_mask(bits_length(wanted));
    case OPERATION_SHL:
    case OPERATION_SHR:
    case OPERATION_SHRU:
        return last.kind == OPERAND_NUMBER
                   ? needed_for_shift(name, wanted, last.offset & (word_bits - 1), word_bits)
                   : UINT64_MAX;
    case OPERATION_SHR1_32:
    case OPERATION_SHRU1_32:
        return needed_for_shift(name == OPERATION_SHR1_32 ? OPERATION_SHR : OPERATION_SHRU, wanted, 1,
                                word_bits);
    default:
        return extension_width(name) ? bits_mask(extension_width(name)) : UINT64_MAX;
    }
}

static void spread(const Values *values, const MachineInstruction *instruction, uint64_t *wanted,
                   IdArray *pending)
{
    uint64_t word = bits_mask(values->emitter->target->machine->word_bits);
    uint64_t output = instruction->outputs.count == 1 ? wanted[instruction->outputs.items[0]] : word;
    for (uint32_t index = 0; index < instruction->inputs.count; index++) {
        Operand input = instruction->inputs.items[index];
        uint64_t needed = input.kind == OPERAND_VALUE
                              ? needed_bits(values, instruction, index, output) & word & ~wanted[input.id]
                              : 0;
        if (needed) {
            wanted[input.id] |= needed;
            ARRAY_PUSH(values->emitter->arena, *pending, input.id);
        }
    }
}

uint64_t *find_wanted_bits(Emitter *emitter)
{
    Values values = index_values(emitter);
    uint64_t *wanted = ARENA_NEW(emitter->arena, uint64_t, emitter->function->value_count);
    IdArray pending = {0};
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            spread(&values, instruction, wanted, &pending);
    while (pending.count) {
        const MachineInstruction *definition = values.definitions[pending.items[--pending.count]];
        if (definition && definition->outputs.count == 1)
            spread(&values, definition, wanted, &pending);
    }
    return wanted;
}

/* A condition must stay 0 or 1, but then all of its bits are wanted. */
void drop_idle_masks(Emitter *emitter)
{
    const uint64_t *wanted = find_wanted_bits(emitter);
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions) {
            OperationId name = instruction->memory ? NO_ID : name_of(&values, instruction);
            if (name != OPERATION_AND && !extension_width(name))
                continue;
            Operand value = instruction->inputs.items[0], last = ARRAY_LAST(instruction->inputs);
            uint64_t kept = name != OPERATION_AND         ? bits_mask(extension_width(name))
                            : last.kind == OPERAND_NUMBER ? (uint64_t)last.offset
                                                          : 0;
            if (!(wanted[instruction->outputs.items[0]] & ~kept))
                rewrite(&values, instruction, NO_ID, &value, 1);
        }
}

/* Without an operation that extends, the sign of a narrow value is cheaper to mask than to spread. */
void test_sign_bits(Emitter *emitter)
{
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (test, block->instructions) {
            OperationId name = name_of(&values, test);
            bool is_negative = name == OPERATION_LT && is_number_of(test->inputs.items[1], 0);
            if (!is_negative && !(name == OPERATION_GT && is_number_of(test->inputs.items[1], -1)))
                continue;
            Operand extended = test->inputs.items[0];
            MachineInstruction *source = definition_of(&values, extended);
            OperationId extension = name_of(&values, source);
            if (!extension_width(extension) || target_has(emitter->target, extension) ||
                values.uses[extended.id] != 1)
                continue;
            rewrite(&values, source, target_word_operation(emitter->target, OPERATION_AND),
                    OPERANDS(source->inputs.items[0],
                             number_operand(INT64_C(1) << (extension_width(extension) - 1))));
            rewrite(&values, test,
                    target_word_operation(emitter->target, is_negative ? OPERATION_NE : OPERATION_EQ),
                    OPERANDS(extended, number_operand(0)));
        }
}
