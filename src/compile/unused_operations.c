/* Why a custom operation was not selected: the first condition of ir/patterns.c that it does not meet. */
#include "compile/compilation.h"

#include "support/bits.h"

static const char *find_narrow_operand(Compilation *compilation, OperationId id)
{
    const Operation *operation = &compilation->machine->operations.items[id];
    for (uint32_t index = 0; index < operation->input_count; index++) {
        uint32_t bits =
            MIN(operation->operands[index].width_bits, target_port_bits(&compilation->target, id, index));
        if (bits < compilation->abi.word_bits && operation->operands[index].type != OPERAND_TYPE_FLOAT)
            return arena_format(compilation->arena,
                                ", on a value that is known to fit the %u bits of operand %u", bits,
                                index + 1);
    }
    return "";
}

static const char *find_reason(Compilation *compilation, const UnitOperation *implemented)
{
    OperationId id = implemented->operation;
    const Operation *operation = &compilation->machine->operations.items[id];
    const char *obstacle = target_find_obstacle(compilation->arena, &compilation->target, implemented);
    if (obstacle && !target_has(&compilation->target, id))
        return obstacle;
    if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY))
        return "it touches memory, so the source must name it";
    if (operation->flags & ~OPERATION_MAY_TRAP || operation->shares_state_with.count)
        return "it has state or side effects, so the source must name it";
    if (!operation->dag_count)
        return "it has no DAG in <trigger-semantics>, so the source must name it";
    if (!compilation->enables[OPTIMISE_CUSTOM_OPERATIONS])
        return "custom-operations is off, by -O0 or --disable";
    if (operation->flags & OPERATION_MAY_TRAP)
        return "it may trap, so it is taken only for a division that the source is sure to make";
    return arena_format(compilation->arena,
                        "no block computes its DAG%s, with inner results that nothing else uses",
                        find_narrow_operand(compilation, id));
}

void remark_unused_operations(Compilation *compilation, const Program *program)
{
    const Machine *machine = compilation->machine;
    bool *is_settled = ARENA_NEW(compilation->arena, bool, machine->operations.count);
    ARRAY_EACH (instruction, program->instructions)
        ARRAY_EACH (move, instruction->moves)
            if (move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID)
                is_settled[move->destination.operation] = true;
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implemented, unit->operations) {
            const Operation *operation = &machine->operations.items[implemented->operation];
            if (implemented->operation >= BASE_OPERATION_COUNT && !operation->vector.family &&
                !is_settled[implemented->operation])
                diagnostics_add(compilation->diagnostics, SEVERITY_REMARK, operation->place,
                                REMARK_NOT_SELECTED "'%s': %s", operation->name,
                                find_reason(compilation, implemented));
            is_settled[implemented->operation] = true;
        }
}
