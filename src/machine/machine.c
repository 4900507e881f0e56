#include "machine/machine.h"

#include "support/bits.h"

#include <ctype.h>
#include <string.h>

UnitId machine_find_unit(const Machine *machine, const char *name)
{
    for (UnitId id = 0; id < machine->units.count; id++)
        if (strcmp(machine->units.items[id].name, name) == 0)
            return id;
    return NO_ID;
}

FileId machine_find_file(const Machine *machine, const char *name)
{
    for (FileId id = 0; id < machine->files.count; id++)
        if (strcmp(machine->files.items[id].name, name) == 0)
            return id;
    return NO_ID;
}

SpaceId machine_find_space(const Machine *machine, const char *name)
{
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        if (strcmp(machine->spaces.items[id].name, name) == 0)
            return id;
    return NO_ID;
}

BusId machine_find_bus(const Machine *machine, const char *name)
{
    for (BusId id = 0; id < machine->buses.count; id++)
        if (strcmp(machine->buses.items[id].name, name) == 0)
            return id;
    return NO_ID;
}

PortId machine_find_port(const Machine *machine, IdArray ports, const char *name)
{
    ARRAY_EACH (port, ports)
        if (strcmp(machine->ports.items[*port].name, name) == 0)
            return *port;
    return NO_ID;
}

OperationId machine_find_operation(const Machine *machine, const char *name)
{
    char folded[OPERATION_NAME_LIMIT];
    size_t length = strlen(name);
    if (length > sizeof folded)
        return NO_ID;
    for (size_t i = 0; i < length; i++)
        folded[i] = (char)tolower((unsigned char)name[i]);
    return map_get(&machine->operation_ids, folded, length);
}

OperationId machine_add_operation(Arena *arena, Machine *machine, Operation operation)
{
    OperationId id = machine->operations.count;
    ARRAY_PUSH(arena, machine->operations, operation);
    machine->operation_ids.arena = arena;
    map_put(&machine->operation_ids, operation.name, strlen(operation.name), id);
    return id;
}

SpaceId machine_data_space(const Machine *machine, uint32_t number)
{
    SpaceId only = NO_ID;
    uint32_t count = 0;
    for (SpaceId id = 0; id < machine->spaces.count; id++) {
        if (id == machine_code_space(machine))
            continue;
        if (ids_find(machine->spaces.items[id].numerical_ids, number) != NO_ID)
            return id;
        only = id;
        count++;
    }
    return count == 1 ? only : NO_ID;
}

const UnitOperation *unit_find_operation(const Unit *unit, OperationId operation)
{
    ARRAY_EACH (candidate, unit->operations)
        if (candidate->operation == operation)
            return candidate;
    return NULL;
}

uint32_t unit_operation_find_operand(const UnitOperation *operation, PortId port)
{
    for (uint32_t operand = 0; operand < operation->operands.count; operand++)
        if (operation->operands.items[operand].port == port)
            return operand;
    return NO_ID;
}

uint32_t unit_operation_cycles(const UnitOperation *operation)
{
    uint32_t cycles = 1;
    ARRAY_EACH (binding, operation->operands)
        cycles = MAX(cycles, binding->start_cycle + binding->cycles);
    ARRAY_EACH (use, operation->resources)
        cycles = MAX(cycles, use->start_cycle + use->cycles);
    return cycles;
}

const char *machine_port_name(Arena *arena, const Machine *machine, PortId id)
{
    const Port *port = &machine->ports.items[id];
    const char *owner =
        port->unit != NO_ID ? machine->units.items[port->unit].name : machine->files.items[port->file].name;
    return arena_format(arena, "%s.%s", owner, port->name);
}
