/* Constants and copies move into the operands that use them. */
#include "compile/select/values.h"
#include "support/bits.h"

static bool is_float_condition(const Values *values, Operand operand)
{
    const MachineInstruction *definition = definition_of(values, operand);
    OperationId name = name_of(values, definition);
    if (name == OPERATION_XOR)
        return is_number_of(definition->inputs.items[1], 1) &&
               is_float_condition(values, definition->inputs.items[0]);
    return name != NO_ID && base_operations[name].operands[0].type == OPERAND_TYPE_FLOAT &&
           definition->inputs.count == 2 && base_operations[name].operands[2].width_bits == 1;
}

/* Returns whether the instruction has become a copy. */
static bool fold(const Values *values, MachineInstruction *instruction)
{
    const Target *target = values->emitter->target;
    OperationId name = name_of(values, instruction);
    if (name == NO_ID || instruction->inputs.count != 2 || instruction->memory)
        return false;
    Operand a = instruction->inputs.items[0], b = instruction->inputs.items[1];
    if (b.kind != OPERAND_NUMBER)
        return false;
    bool is_address = a.kind == OPERAND_GLOBAL || a.kind == OPERAND_FRAME;
    if (name == OPERATION_ADD && (is_address || a.kind == OPERAND_NUMBER)) {
        a.offset = bits_sign_extend((uint64_t)a.offset + (uint64_t)b.offset, target->machine->word_bits);
    } else if ((name == OPERATION_EQ || name == OPERATION_NE) && (uint64_t)b.offset <= 1 &&
               is_float_condition(values, a)) {
        if ((name == OPERATION_EQ) != b.offset) {
            rewrite(values, instruction, target_word_operation(target, OPERATION_XOR),
                    OPERANDS(a, number_operand(1)));
            return false;
        }
    } else if (name != OPERATION_AND || b.offset != 1 || !is_float_condition(values, a)) {
        return false;
    }
    rewrite(values, instruction, NO_ID, &a, 1);
    return true;
}

static Operand look_through_copies(const Values *values, Operand operand)
{
    for (const MachineInstruction *copy;
         (copy = definition_of(values, operand)) && copy->opcode == MACHINE_COPY;)
        operand = copy->inputs.items[0];
    return operand.kind == OPERAND_VALUE && !values->definitions[operand.id]
               ? (Operand){OPERAND_UNDEFINED, 0, 0}
               : operand;
}

static bool is_removable(const Values *values, const MachineInstruction *instruction)
{
    if (instruction->opcode != MACHINE_OPERATION)
        return instruction->opcode == MACHINE_COPY || instruction->opcode == MACHINE_SELECT ||
               instruction->opcode == MACHINE_PHI;
    uint32_t flags = values->emitter->target->machine->operations.items[instruction->operation].flags;
    return !instruction->is_volatile && !(flags & (OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS)) &&
           !(instruction->memory && instruction->memory->is_volatile);
}

static void mark_inputs(const Values *values, const MachineInstruction *instruction, BitSet live,
                        IdArray *pending)
{
    ARRAY_EACH (input, instruction->inputs)
        if (input->kind == OPERAND_VALUE && !bitset_has(live, input->id)) {
            bitset_add(live, input->id);
            ARRAY_PUSH(values->emitter->arena, *pending, input->id);
        }
}

static void remove_dead_code(const Values *values)
{
    MachineFunction *function = values->emitter->function;
    BitSet live = bitset_create(values->emitter->arena, function->value_count);
    IdArray pending = {0};
    ARRAY_EACH (block, function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            if (!is_removable(values, instruction))
                mark_inputs(values, instruction, live, &pending);
    while (pending.count)
        mark_inputs(values, values->definitions[pending.items[--pending.count]], live, &pending);
    ARRAY_EACH (block, function->blocks) {
        uint32_t kept = 0;
        ARRAY_EACH (instruction, block->instructions) {
            bool is_live = !is_removable(values, instruction);
            ARRAY_EACH (output, instruction->outputs)
                is_live |= bitset_has(live, *output);
            if (is_live)
                block->instructions.items[kept++] = *instruction;
        }
        block->instructions.count = kept;
    }
}

void propagate_operands(Emitter *emitter)
{
    Values values = index_values(emitter);
    for (bool has_folded = true; has_folded;) {
        has_folded = false;
        ARRAY_EACH (block, emitter->function->blocks)
            ARRAY_EACH (instruction, block->instructions) {
                ARRAY_EACH (input, instruction->inputs)
                    *input = look_through_copies(&values, *input);
                has_folded |= fold(&values, instruction);
            }
    }
    remove_dead_code(&values);
}
