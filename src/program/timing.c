#include "program/timing.h"

#include "support/map.h"
#include "support/text.h"

#include <string.h>

static const char *describe_operation(Arena *arena, const Machine *machine, const Unit *unit,
                                      const UnitOperation *implemented)
{
    const Operation *operation = &machine->operations.items[implemented->operation];
    Text text = {.arena = arena};
    text_format(&text, "%s.%s has latency", unit->name, operation->name);
    for (uint32_t operand = operation->input_count; operand < implemented->operands.count; operand++)
        text_format(&text, " %u", implemented->operands.items[operand].latency_cycles);
    return text.bytes;
}

static uint64_t key_of(UnitId unit, OperationId operation)
{
    return (uint64_t)unit << 32 | operation;
}

/* `started` has the pairs of unit and operation, and `guards` says which files; NULL stands for all. */
static StringArray list_timing(Arena *arena, const Machine *machine, const Map *started, const bool *guards)
{
    StringArray facts = {0};
    ARRAY_PUSH(arena, facts, arena_format(arena, "jumps have %u delay slots", machine->delay_slots));
    for (FileId id = 0; id < machine->files.count; id++)
        if (!guards || guards[id])
            ARRAY_PUSH(
                arena, facts,
                arena_format(arena, "guards on %s have latency %u", machine->files.items[id].name,
                             machine->guard_latency_cycles + machine->files.items[id].guard_latency_cycles));
    if (!guards || guards[machine->files.count])
        ARRAY_PUSH(arena, facts,
                   arena_format(arena, "guards of ports have latency %u", machine->guard_latency_cycles));
    for (UnitId id = 0; id < machine->units.count; id++)
        ARRAY_EACH (implemented, machine->units.items[id].operations)
            if (machine->operations.items[implemented->operation].output_count &&
                (!started || map_get_number(started, key_of(id, implemented->operation)) != NO_ID))
                ARRAY_PUSH(arena, facts,
                           describe_operation(arena, machine, &machine->units.items[id], implemented));
    return facts;
}

StringArray timing_of_machine(Arena *arena, const Machine *machine)
{
    return list_timing(arena, machine, NULL, NULL);
}

StringArray timing_of_program(Arena *arena, const Program *program)
{
    const Machine *machine = program->machine;
    bool is_compiled = false;
    ARRAY_EACH (symbol, program->symbols)
        is_compiled |= strcmp(symbol->name, PROGRAM_EXIT_STATUS) == 0;
    if (!is_compiled)
        return (StringArray){0};
    Map started = {.arena = arena};
    bool *guards = ARENA_NEW(arena, bool, machine->files.count + 1); /* the last is for ports */
    ARRAY_EACH (instruction, program->instructions)
        ARRAY_EACH (move, instruction->moves) {
            const Terminal *to = &move->destination;
            if (to->kind == TERMINAL_PORT && to->operation != NO_ID)
                map_put_number(&started, key_of(machine->ports.items[to->port].unit, to->operation), 0);
            const Guard *guard = move->guard == NO_ID ? NULL : &machine->guards.items[move->guard];
            if (guard && guard->kind == GUARD_REGISTER)
                guards[guard->file] = true;
            else if (guard && guard->kind == GUARD_PORT)
                guards[machine->files.count] = true;
        }
    return list_timing(arena, machine, &started, guards);
}
