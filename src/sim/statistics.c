#include "sim/statistics.h"

#include "program/binding.h"
#include "sim/code_map.h"
#include "sim/engine/system.h"

#include <assert.h>

static uint64_t *count_instructions(Arena *arena, const Simulator *simulator)
{
    uint64_t *counts = ARENA_NEW(arena, uint64_t, simulator->program->instructions.count);
    ARRAY_EACH (block, simulator->blocks.all)
        for (uint32_t i = 0; i < (*block)->length; i++)
            counts[(*block)->address + i] += (*block)->count;
    const Frame *frame = &simulator->frame;
    if (frame->fault_step)
        for (uint32_t i = frame->fault_step->offset; i < frame->fault_block->length; i++)
            counts[frame->fault_block->address + i]--;
    return counts;
}

static uint64_t read_counter(const Simulator *simulator, uint32_t address, uint32_t position)
{
    Slot first = simulator->counters[address];
    return first == SLOT_ZERO ? 0 : simulator->slots.values.items[first + position];
}

static uint64_t count_move(const Simulator *simulator, uint32_t address, uint32_t position, uint64_t runs)
{
    const Instruction *instruction = &simulator->program->instructions.items[address];
    GuardId guard = instruction->moves.items[position].guard;
    if (guard == NO_ID)
        return runs;
    uint32_t counting = decode_counting_move(simulator->machine, instruction, position);
    uint64_t count = read_counter(simulator, address, counting);
    return instruction->moves.items[counting].guard == guard ? count : runs - count;
}

static uint64_t **make_rows(Arena *arena, uint32_t count)
{
    return ARENA_NEW(arena, uint64_t *, count);
}

static Statistics make_empty(Arena *arena, const Program *program)
{
    const Machine *machine = program->machine;
    Statistics statistics = {
        .taken_counts = ARENA_NEW(arena, uint64_t, program->instructions.count),
        .move_counts = make_rows(arena, program->instructions.count),
        .bus_moves = ARENA_NEW(arena, uint64_t, machine->buses.count),
        .socket_moves = ARENA_NEW(arena, uint64_t, machine->sockets.count),
        .connection_moves = make_rows(arena, machine->sockets.count),
        .port_reads = ARENA_NEW(arena, uint64_t, machine->ports.count),
        .port_writes = ARENA_NEW(arena, uint64_t, machine->ports.count),
        .unit_triggers = ARENA_NEW(arena, uint64_t, machine->units.count),
        .unit_operations = make_rows(arena, machine->units.count),
        .operation_triggers = ARENA_NEW(arena, uint64_t, machine->operations.count),
        .file_reads = ARENA_NEW(arena, uint64_t, machine->files.count),
        .file_writes = ARENA_NEW(arena, uint64_t, machine->files.count),
        .register_read_counts = make_rows(arena, machine->files.count),
        .register_write_counts = make_rows(arena, machine->files.count),
        .guard_uses = ARENA_NEW(arena, uint64_t, machine->guards.count),
    };
    for (SocketId id = 0; id < machine->sockets.count; id++)
        statistics.connection_moves[id] = ARENA_NEW(arena, uint64_t, machine->buses.count);
    for (UnitId id = 0; id < machine->units.count; id++)
        statistics.unit_operations[id] =
            ARENA_NEW(arena, uint64_t, machine->units.items[id].operations.count);
    for (FileId id = 0; id < machine->files.count; id++) {
        statistics.register_read_counts[id] = ARENA_NEW(arena, uint64_t, machine->files.items[id].size);
        statistics.register_write_counts[id] = ARENA_NEW(arena, uint64_t, machine->files.items[id].size);
    }
    return statistics;
}

static void add_socket(Statistics *statistics, SocketId socket, BusId bus, uint64_t count)
{
    statistics->socket_moves[socket] += count;
    statistics->connection_moves[socket][bus] += count;
}

static void add_read(Statistics *statistics, const Machine *machine, const Move *move, PortId port,
                     uint64_t count)
{
    const Terminal *source = &move->source;
    if (source->kind == TERMINAL_IMMEDIATE)
        return;
    statistics->port_reads[port] += count;
    add_socket(statistics, machine->ports.items[port].output_socket, move->bus, count);
    if (source->kind == TERMINAL_REGISTER) {
        statistics->file_reads[source->file] += count;
        statistics->register_read_counts[source->file][source->index] += count;
        if (!machine->files.items[source->file].is_immediate_unit)
            statistics->register_reads += count;
    }
}

static void add_write(Statistics *statistics, const Machine *machine, const Move *move, PortId port,
                      uint64_t count)
{
    const Terminal *destination = &move->destination;
    statistics->port_writes[port] += count;
    add_socket(statistics, machine->ports.items[port].input_socket, move->bus, count);
    if (destination->kind == TERMINAL_REGISTER) {
        statistics->file_writes[destination->file] += count;
        statistics->register_write_counts[destination->file][destination->index] += count;
        statistics->register_writes += count;
    } else if (destination->operation != NO_ID) {
        UnitId id = machine->ports.items[port].unit;
        const Unit *unit = &machine->units.items[id];
        statistics->operations += count;
        statistics->unit_triggers[id] += count;
        statistics->unit_operations[id][unit_find_operation(unit, destination->operation) -
                                        unit->operations.items] += count;
        statistics->operation_triggers[destination->operation] += count;
    }
}

static bool always_transfers(const Machine *machine, const Move *move)
{
    return move_starts(machine, move, OPERATION_IS_CALL) ||
           (move_starts(machine, move, OPERATION_IS_BRANCH) &&
            move_started_operation(machine, move)->input_count == 1);
}

static void add_instruction(Statistics *statistics, const Simulator *simulator, uint32_t address)
{
    const Machine *machine = simulator->machine;
    const Instruction *instruction = &simulator->program->instructions.items[address];
    uint64_t runs = statistics->instruction_counts[address];
    InstructionBinding binding;
    const char *refusal = instruction_bind(machine, instruction, &binding);
    assert(!refusal);
    statistics->taken_counts[address] = read_counter(simulator, address, instruction->moves.count);
    for (uint32_t i = 0; i < instruction->moves.count; i++) {
        const Move *move = &instruction->moves.items[i];
        uint64_t count = statistics->move_counts[address][i] = count_move(simulator, address, i, runs);
        statistics->moves += count;
        statistics->squashed_moves += runs - count;
        statistics->bus_moves[move->bus] += count;
        if (move->guard != NO_ID)
            statistics->guard_uses[move->guard] += runs;
        if (always_transfers(machine, move))
            statistics->taken_counts[address] += count;
        add_read(statistics, machine, move, binding.source_ports[i], count);
        add_write(statistics, machine, move, binding.destination_ports[i], count);
    }
    ARRAY_EACH (immediate, instruction->long_immediates) {
        statistics->long_immediates += runs;
        statistics->file_writes[immediate->file] += runs;
        statistics->register_write_counts[immediate->file][immediate->index] += runs;
    }
}

Statistics simulator_statistics(Arena *arena, const Simulator *simulator)
{
    const InstructionArray *instructions = &simulator->program->instructions;
    Statistics statistics = make_empty(arena, simulator->program);
    statistics.cycles = simulator->outcome.cycles;
    statistics.stall_cycles = simulator->outcome.stall_cycles;
    if (simulator->system) {
        statistics.stall_counts = ARENA_COPY(arena, simulator->system->stall_counts, instructions->count);
        statistics.stall_sources = timing_sources(arena, simulator->system->timing);
    }
    statistics.instruction_counts = count_instructions(arena, simulator);
    for (uint32_t address = 0; address < instructions->count; address++) {
        statistics.move_counts[address] =
            ARENA_NEW(arena, uint64_t, instructions->items[address].moves.count);
        if (statistics.instruction_counts[address])
            add_instruction(&statistics, simulator, address);
    }
    return statistics;
}
