#include "cfg/step.h"

#include "support/bits.h"

Step step_operation(Arena *arena, OperationId operation, Operand output, const Operand *inputs,
                    uint32_t input_count)
{
    Step step = {.opcode = MACHINE_OPERATION,
                 .operation = operation,
                 .unit = NO_ID,
                 .inputs = {ARENA_COPY(arena, inputs, input_count), input_count, input_count}};
    if (output.kind != OPERAND_UNDEFINED)
        step.outputs = (OperandArray){ARENA_COPY(arena, &output, 1), 1, 1};
    return step;
}

Step step_copy(Arena *arena, Operand output, Operand input)
{
    Step step = step_operation(arena, NO_ID, output, &input, 1);
    step.opcode = MACHINE_COPY;
    return step;
}

Step step_binary(Arena *arena, OperationId operation, Operand output, Operand first, Operand second)
{
    return step_operation(arena, operation, output, (Operand[]){first, second}, 2);
}

Step step_select(Arena *arena, Operand output, Operand condition, Operand if_true, Operand if_false)
{
    Step step = step_binary(arena, NO_ID, output, if_true, if_false);
    step.opcode = MACHINE_SELECT;
    step.guard = condition;
    return step;
}

bool step_transfers_control(const Step *step)
{
    return step->opcode == MACHINE_CALL || step->opcode == MACHINE_BRANCH ||
           step->opcode == MACHINE_INDIRECT || step->opcode == MACHINE_RETURN ||
           step->opcode == MACHINE_LONG_JUMP;
}

bool step_is_plain(const Step *step)
{
    return step && step->opcode == MACHINE_OPERATION && step->unit == NO_ID && !step->is_volatile &&
           step->guard.kind == OPERAND_UNDEFINED;
}

bool step_has_effects(const Machine *machine, const Step *step)
{
    ARRAY_EACH (output, step->outputs)
        if (output->kind == OPERAND_REGISTER && step->opcode == MACHINE_COPY)
            return true;
    switch (step->opcode) {
    case MACHINE_OPERATION:
        return step->is_volatile || (step->memory && step->memory->is_volatile) ||
               machine->operations.items[step->operation].shares_state_with.count ||
               machine->operations.items[step->operation].flags &
                   (OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED);
    case MACHINE_LOAD:
        return step->memory->is_volatile;
    case MACHINE_COPY:
    case MACHINE_SELECT:
    case MACHINE_READ_STACK:
    case MACHINE_ENTRY_STACK:
    case MACHINE_RETURN_ADDRESS:
        return false;
    default:
        return true;
    }
}

bool step_is_speculable(const Machine *machine, const Step *step)
{
    if (step_has_effects(machine, step))
        return false;
    if (step->opcode != MACHINE_OPERATION)
        return step->opcode == MACHINE_COPY || step->opcode == MACHINE_SELECT;
    uint32_t flags = machine->operations.items[step->operation].flags;
    if (flags & OPERATION_MAY_TRAP)
        return false;
    return !(flags & OPERATION_READS_MEMORY) || (step->memory && step->memory->is_safe);
}
