/* What one move does, as far as the rules care. */
#include "program/check/check.h"

const UnitOperation *move_started_operation(const Machine *machine, const Move *move)
{
    if (move->destination.kind != TERMINAL_PORT)
        return NULL;
    const Port *port = &machine->ports.items[move->destination.port];
    if (!port->triggers ||
        (move->guard != NO_ID && machine->guards.items[move->guard].kind == GUARD_ALWAYS_FALSE))
        return NULL;
    return unit_find_operation(&machine->units.items[port->unit], move->destination.operation);
}

bool move_is_conditional(const Machine *machine, const Move *move)
{
    return move->guard != NO_ID && machine->guards.items[move->guard].kind != GUARD_ALWAYS_TRUE;
}

bool move_transfers_control(const Machine *machine, const Move *move)
{
    return move->destination.kind == TERMINAL_PORT &&
           move->destination.port == machine->units.items[machine->control_unit].trigger &&
           move_started_operation(machine, move) &&
           machine->operations.items[move->destination.operation].flags &
               (OPERATION_IS_BRANCH | OPERATION_IS_CALL);
}

bool move_jumps_if_executed(const Machine *machine, const Move *move)
{
    if (!move_transfers_control(machine, move))
        return false;
    OperationId id = move->destination.operation;
    return id == OPERATION_JUMP || id == OPERATION_JUMPR ||
           (id < BASE_OPERATION_COUNT && base_operations[id].flags & OPERATION_IS_CALL);
}

bool move_surely_jumps(const Machine *machine, const Move *move)
{
    return move_jumps_if_executed(machine, move) && !move_is_conditional(machine, move);
}

uint32_t move_result_latency(const Machine *machine, const Move *move, PortId port)
{
    const UnitOperation *started = move_started_operation(machine, move);
    uint32_t operand = started ? unit_operation_find_operand(started, port) : NO_ID;
    return operand == NO_ID ? 0 : started->operands.items[operand].latency_cycles;
}
