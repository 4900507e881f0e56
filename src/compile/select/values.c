#include "compile/select/values.h"

Values index_values(Emitter *emitter)
{
    MachineFunction *function = emitter->function;
    Values values = {emitter, ARENA_NEW(emitter->arena, MachineInstruction *, function->value_count),
                     ARENA_NEW(emitter->arena, uint32_t, function->value_count),
                     ARENA_NEW(emitter->arena, uint32_t, function->value_count)};
    ARRAY_EACH (block, function->blocks)
        ARRAY_EACH (instruction, block->instructions) {
            ARRAY_EACH (output, instruction->outputs) {
                values.definitions[*output] = instruction;
                values.homes[*output] = block - function->blocks.items;
            }
            ARRAY_EACH (input, instruction->inputs)
                if (input->kind == OPERAND_VALUE)
                    values.uses[input->id]++;
        }
    return values;
}

MachineInstruction *definition_of(const Values *values, Operand operand)
{
    return operand.kind == OPERAND_VALUE ? values->definitions[operand.id] : NULL;
}

OperationId name_of(const Values *values, const MachineInstruction *instruction)
{
    if (!instruction || instruction->opcode != MACHINE_OPERATION || instruction->is_volatile ||
        instruction->unit != NO_ID || instruction->operation >= BASE_OPERATION_COUNT)
        return NO_ID;
    bool is_float = base_operations[instruction->operation].operands[0].type == OPERAND_TYPE_FLOAT;
    return is_float ? instruction->operation
                    : target_generic_operation(values->emitter->target, instruction->operation);
}

bool is_number_of(Operand operand, int64_t number)
{
    return operand.kind == OPERAND_NUMBER && operand.offset == number;
}

void rewrite(const Values *values, MachineInstruction *instruction, OperationId operation,
             const Operand *inputs, size_t count)
{
    instruction->opcode = operation == NO_ID ? MACHINE_COPY : MACHINE_OPERATION;
    instruction->operation = operation;
    instruction->inputs.count = 0;
    for (size_t index = 0; index < count; index++)
        ARRAY_PUSH(values->emitter->arena, instruction->inputs, inputs[index]);
}

const MachineInstruction *private_source(const Values *values, uint32_t block, Operand operand,
                                         OperationId name)
{
    const MachineInstruction *definition = definition_of(values, operand);
    return definition && name_of(values, definition) == name && values->uses[operand.id] == 1 &&
                   values->homes[operand.id] == block
               ? definition
               : NULL;
}

bool is_comparison(OperationId generic)
{
    static const OperationId COMPARISONS[] = {OPERATION_EQ,  OPERATION_NE, OPERATION_GT,  OPERATION_GE,
                                              OPERATION_LT,  OPERATION_LE, OPERATION_GTU, OPERATION_GEU,
                                              OPERATION_LTU, OPERATION_LEU};
    for (size_t index = 0; index < COUNT_OF(COMPARISONS); index++)
        if (COMPARISONS[index] == generic)
            return true;
    return false;
}

unsigned extension_width(OperationId name)
{
    return name == OPERATION_SXQW ? 8 : name == OPERATION_SXHW ? 16 : name == OPERATION_SXW64 ? 32 : 0;
}
