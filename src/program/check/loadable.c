/* The rules without which a program cannot be bound to its machine. */
#include "program/binding.h"
#include "program/check/check.h"

#include <inttypes.h>

static const char *check_register(Arena *arena, const Machine *machine, FileId file, uint32_t index)
{
    if (file >= machine->files.count)
        return "a register is in no file of the machine";
    const RegisterFile *registers = &machine->files.items[file];
    return index < registers->size ? NULL
                                   : arena_format(arena, "'%s' has no register %u", registers->name, index);
}

static const char *check_ids(Arena *arena, const Machine *machine, Terminal terminal)
{
    if (terminal.kind == TERMINAL_REGISTER)
        return check_register(arena, machine, terminal.file, terminal.index);
    if (terminal.kind == TERMINAL_PORT &&
        (terminal.port >= machine->ports.count || machine->ports.items[terminal.port].unit == NO_ID))
        return "a move names a port of no unit";
    return NULL;
}

static BusSet buses_of_port(const Machine *machine, PortId port, bool is_source)
{
    return is_source ? machine->ports.items[port].output_buses : machine->ports.items[port].input_buses;
}

static const char *check_connection(Arena *arena, const Machine *machine, BusId bus, Terminal terminal,
                                    bool is_source)
{
    BusSet buses = 0;
    if (terminal.kind == TERMINAL_IMMEDIATE)
        return is_source ? NULL : "a move writes to an immediate";
    if (terminal.kind == TERMINAL_PORT) {
        buses = buses_of_port(machine, terminal.port, is_source);
    } else {
        ARRAY_EACH (port, machine->files.items[terminal.file].ports)
            buses |= buses_of_port(machine, *port, is_source);
    }
    if (buses & buses_only(bus))
        return NULL;
    const char *name = terminal.kind == TERMINAL_PORT ? machine_port_name(arena, machine, terminal.port)
                                                      : machine->files.items[terminal.file].name;
    return arena_format(arena, "bus '%s' cannot %s '%s', since no socket joins them",
                        machine->buses.items[bus].name, is_source ? "read" : "write", name);
}

static const char *check_opcode(Arena *arena, const Machine *machine, Terminal destination)
{
    if (destination.kind != TERMINAL_PORT || !machine->ports.items[destination.port].triggers)
        return NULL;
    const Unit *unit = &machine->units.items[machine->ports.items[destination.port].unit];
    if (unit_find_operation(unit, destination.operation))
        return NULL;
    return arena_format(arena, "'%s' triggers, so a move to it must name an operation of that unit",
                        machine_port_name(arena, machine, destination.port));
}

static const char *check_move(Arena *arena, const Machine *machine, const Move *move)
{
    const char *problem;
    if ((problem = check_ids(arena, machine, move->source)) ||
        (problem = check_ids(arena, machine, move->destination)) ||
        (problem = check_connection(arena, machine, move->bus, move->source, true)) ||
        (problem = check_connection(arena, machine, move->bus, move->destination, false)))
        return problem;
    if (move->guard != NO_ID && (move->guard >= machine->guards.count ||
                                 !(machine->guards.items[move->guard].buses & buses_only(move->bus))))
        return arena_format(arena, "bus '%s' does not list the guard of its move",
                            machine->buses.items[move->bus].name);
    return check_opcode(arena, machine, move->destination);
}

static const char *check_long_immediate(Arena *arena, const Machine *machine, const Instruction *instruction,
                                        const LongImmediate *immediate)
{
    const char *problem = check_register(arena, machine, immediate->file, immediate->index);
    for (const LongImmediate *other = instruction->long_immediates.items; !problem && other < immediate;
         other++)
        if (other->file == immediate->file)
            problem = arena_format(arena, "two long immediates go to '%s'",
                                   machine->files.items[immediate->file].name);
    return problem;
}

const char *check_and_bind(Arena *arena, const Machine *machine, const Instruction *instruction,
                           InstructionBinding *binding)
{
    const char *problem;
    ARRAY_EACH (move, instruction->moves) {
        if (move->bus >= machine->buses.count)
            return "a move is on no bus of the machine";
        if (move > instruction->moves.items && move[-1].bus == move->bus)
            return arena_format(arena, "two moves share bus '%s'", machine->buses.items[move->bus].name);
        if (move > instruction->moves.items && move[-1].bus > move->bus)
            return "the moves are not in the order of their buses";
        if ((problem = check_move(arena, machine, move)))
            return problem;
    }
    ARRAY_EACH (immediate, instruction->long_immediates)
        if ((problem = check_long_immediate(arena, machine, instruction, immediate)))
            return problem;
    return instruction_bind(machine, instruction, binding);
}

const char *instruction_check_loadable(Arena *arena, const Machine *machine, const Instruction *instruction)
{
    InstructionBinding binding;
    return check_and_bind(arena, machine, instruction, &binding);
}

const char *program_check_data(Arena *arena, const Program *program)
{
    const Machine *machine = program->machine;
    const DataSection *previous[MACHINE_SPACE_LIMIT] = {0};
    ARRAY_EACH (section, program->data) {
        if (section->space >= machine->spaces.count || section->space == machine_code_space(machine) ||
            machine->spaces.items[section->space].mau_bits > 64)
            return "some data is in no data space with MAUs of up to 64 bits";
        if (!section->size_maus)
            continue;
        const AddressSpace *space = &machine->spaces.items[section->space];
        if (section->address < space->min_address || section->address > space->max_address ||
            section->size_maus - 1 > space->max_address - section->address)
            return arena_format(arena,
                                "the data at %" PRIu64 " to %" PRIu64
                                " is not all in '%s', which goes from %" PRIu64 " to %" PRIu64,
                                section->address, section->address + section->size_maus - 1, space->name,
                                space->min_address, space->max_address);
        const DataSection *before = previous[section->space];
        if (before && section->address <= before->address + before->size_maus - 1)
            return arena_format(arena, "the data at %" PRIu64 " in '%s' overlaps or precedes earlier data",
                                section->address, space->name);
        previous[section->space] = section;
        ARRAY_EACH (relocation, section->relocations)
            if (!section->bytes || relocation->offset_maus + relocation->size_maus > section->size_maus)
                return "a relocation lies outside the initialised data";
    }
    return NULL;
}

bool program_check_size(const Program *program, Diagnostics *diagnostics)
{
    const AddressSpace *space = &program->machine->spaces.items[machine_code_space(program->machine)];
    uint64_t last = space->max_address - space->min_address;
    return program->instructions.count - 1 <= last ||
           diagnostics_error(diagnostics, NOWHERE,
                             "the program has %u instructions, but '%s' has room for %" PRIu64
                             "; raise its max-address",
                             program->instructions.count, space->name, last + 1);
}
