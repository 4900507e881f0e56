#include "suite/usage.h"

#include "program/binding.h"
#include "support/bits.h"
#include "support/bitset.h"

static uint64_t *take(uint64_t **next, size_t count)
{
    *next += count;
    return *next - count;
}

Usage usage_create(Arena *arena, const Machine *machine)
{
    size_t buses = machine->buses.count, units = machine->units.count, files = machine->files.count;
    Usage usage = {.machine = machine,
                   .count = 3 + buses * (1 + machine->sockets.count) + 2 * units + 5 * files};
    ARRAY_EACH (unit, machine->units)
        usage.count += unit->operations.count;
    uint64_t *next = usage.counts = ARENA_NEW(arena, uint64_t, usage.count);
    usage.cycles = take(&next, 1);
    usage.full_cycles = take(&next, 1);
    usage.long_immediates = take(&next, 1);
    usage.bus_slots = take(&next, buses);
    usage.connections = ARENA_NEW(arena, uint64_t *, machine->sockets.count);
    for (SocketId socket = 0; socket < machine->sockets.count; socket++)
        usage.connections[socket] = take(&next, buses);
    usage.unit_triggers = take(&next, units);
    usage.unit_busy_cycles = take(&next, units);
    usage.unit_operations = ARENA_NEW(arena, uint64_t *, units);
    for (UnitId unit = 0; unit < units; unit++)
        usage.unit_operations[unit] = take(&next, machine->units.items[unit].operations.count);
    usage.file_reads = take(&next, files);
    usage.file_writes = take(&next, files);
    usage.file_full_reads = take(&next, files);
    usage.file_full_writes = take(&next, files);
    usage.file_registers = take(&next, files);
    return usage;
}

uint32_t file_port_count(const Machine *machine, FileId file, SocketDirection direction)
{
    uint32_t count = 0;
    ARRAY_EACH (id, machine->files.items[file].ports) {
        const Port *port = &machine->ports.items[*id];
        count += (direction == SOCKET_INPUT ? port->input_buses : port->output_buses) != 0;
    }
    return count;
}

static void count_trigger(Usage *usage, Terminal trigger, uint64_t runs)
{
    UnitId id = usage->machine->ports.items[trigger.port].unit;
    const Unit *unit = &usage->machine->units.items[id];
    const UnitOperation *operation = unit_find_operation(unit, trigger.operation);
    uint32_t busy_cycles = 1;
    ARRAY_EACH (resource, operation->resources)
        busy_cycles = MAX(busy_cycles, resource->cycles);
    usage->unit_triggers[id] += runs;
    usage->unit_busy_cycles[id] += runs * busy_cycles;
    usage->unit_operations[id][operation - unit->operations.items] += runs;
}

/* `ports` are those of one end of an instruction's moves. Moves that share a port count once. */
static void count_files(Usage *usage, const PortId *ports, uint32_t count, SocketDirection direction,
                        uint64_t runs)
{
    uint32_t taken[MACHINE_FILE_LIMIT] = {0};
    for (uint32_t i = 0; i < count; i++) {
        FileId file = ports[i] == NO_ID ? NO_ID : usage->machine->ports.items[ports[i]].file;
        if (file == NO_ID || ids_find((IdArray){(uint32_t *)ports, i, i}, ports[i]) != NO_ID)
            continue;
        (direction == SOCKET_INPUT ? usage->file_writes : usage->file_reads)[file] += runs;
        if (++taken[file] == file_port_count(usage->machine, file, direction))
            (direction == SOCKET_INPUT ? usage->file_full_writes : usage->file_full_reads)[file] += runs;
    }
}

static void count_instruction(Usage *usage, const Instruction *instruction, BitSet *registers, uint64_t runs)
{
    const Machine *machine = usage->machine;
    InstructionBinding binding;
    if (instruction_bind(machine, instruction, &binding))
        return;
    BusSet buses = machine->templates.items[binding.template_id].buses;
    for (uint32_t i = 0; i < instruction->moves.count; i++) {
        const Move *move = &instruction->moves.items[i];
        buses |= buses_only(move->bus);
        if (binding.source_ports[i] != NO_ID)
            usage->connections[machine->ports.items[binding.source_ports[i]].output_socket][move->bus] +=
                runs;
        usage->connections[machine->ports.items[binding.destination_ports[i]].input_socket][move->bus] +=
            runs;
        if (move->source.kind == TERMINAL_REGISTER)
            bitset_add(registers[move->source.file], move->source.index);
        if (move->destination.kind == TERMINAL_REGISTER)
            bitset_add(registers[move->destination.file], move->destination.index);
        else if (move->destination.operation != NO_ID)
            count_trigger(usage, move->destination, runs);
    }
    count_files(usage, binding.source_ports, instruction->moves.count, SOCKET_OUTPUT, runs);
    count_files(usage, binding.destination_ports, instruction->moves.count, SOCKET_INPUT, runs);
    BUSES_EACH (bus, buses)
        usage->bus_slots[bus] += runs;
    *usage->cycles += runs;
    *usage->full_cycles += buses_count(buses) == machine->buses.count ? runs : 0;
    *usage->long_immediates += runs * instruction->long_immediates.count;
}

Usage usage_count(Arena *arena, const Program *program, uint32_t first, uint32_t end, const uint64_t *runs)
{
    const Machine *machine = program->machine;
    Usage usage = usage_create(arena, machine);
    ArenaMark start = arena_mark(arena);
    BitSet *registers = ARENA_NEW(arena, BitSet, machine->files.count);
    for (FileId file = 0; file < machine->files.count; file++)
        registers[file] = bitset_create(arena, machine->files.items[file].size);
    for (uint32_t address = first; address < end; address++)
        if (!runs || runs[address])
            count_instruction(&usage, &program->instructions.items[address], registers,
                              runs ? runs[address] : 1);
    for (FileId file = 0; file < machine->files.count; file++)
        usage.file_registers[file] = bitset_count(registers[file]);
    arena_release(arena, start);
    return usage;
}

void usage_add(Usage *total, const Usage *other)
{
    size_t first_register_count = (size_t)(total->file_registers - total->counts);
    for (size_t i = 0; i < total->count; i++)
        total->counts[i] = i < first_register_count ? total->counts[i] + other->counts[i]
                                                    : MAX(total->counts[i], other->counts[i]);
}

double usage_share(const Usage *usage, uint64_t count)
{
    return *usage->cycles ? (double)count / (double)*usage->cycles : 0;
}

uint64_t usage_of_port(const Usage *usage, PortId id)
{
    const Port *port = &usage->machine->ports.items[id];
    uint64_t moves = 0;
    BUSES_EACH (bus, port->input_buses)
        moves += usage->connections[port->input_socket][bus];
    BUSES_EACH (bus, port->output_buses)
        moves += usage->connections[port->output_socket][bus];
    return moves;
}
