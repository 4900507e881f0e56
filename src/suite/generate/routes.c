/* Ways from a source to a destination: breadth-first, over the register files. */
#include "suite/generate/emitter.h"

#include "program/binding.h"
#include "support/bits.h"

#include <stdlib.h>

EmitterMark emitter_mark(const Emitter *emitter)
{
    return (EmitterMark){emitter->code.count, emitter->pins.count, emitter->quiet_address};
}

void emitter_rollback(Emitter *emitter, EmitterMark mark)
{
    emitter->code.count = mark.address;
    emitter->pins.count = mark.pin_count;
    emitter->quiet_address = mark.quiet_address;
}

void emitter_wait(Emitter *emitter, uint32_t address)
{
    while (emitter->code.count < address)
        ARRAY_PUSH(emitter->arena, emitter->code, (Instruction){0});
}

Input emitter_random_input(Emitter *emitter)
{
    Input input = exact_input(random_next(&emitter->random));
    input.may_shrink = true;
    return input;
}

uint32_t emitter_free_register(const Emitter *emitter, FileId id)
{
    const RegisterFile *file = &emitter->machine->files.items[id];
    for (uint32_t index = file->size; index-- > file->has_zero_register;) {
        bool is_pinned = false;
        ARRAY_EACH (pin, emitter->pins)
            is_pinned |= terminals_coincide(*pin, register_terminal(id, index));
        if (!is_pinned)
            return index;
    }
    return NO_ID;
}

BusSet terminal_buses(const Machine *machine, Terminal terminal, SocketDirection direction)
{
    IdArray ports = terminal.kind == TERMINAL_PORT ? (IdArray){&terminal.port, 1, 1}
                                                   : machine->files.items[terminal.file].ports;
    BusSet buses = 0;
    ARRAY_EACH (port, ports)
        buses |= direction == SOCKET_INPUT ? machine->ports.items[*port].input_buses
                                           : machine->ports.items[*port].output_buses;
    return buses;
}

static int compare_moves(const void *left, const void *right)
{
    return (int)((const Move *)left)->bus - (int)((const Move *)right)->bus;
}

bool emitter_can_join(const Emitter *emitter, Instruction *instruction, Passage passage)
{
    Move *moves = instruction->moves.items;
    uint32_t count = instruction->moves.count;
    qsort(moves, count, sizeof *moves, compare_moves);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (moves[i].bus == moves[j].bus ||
                terminals_coincide(moves[i].destination, moves[j].destination))
                return false;
    InstructionBinding binding;
    if (instruction_bind(emitter->machine, instruction, &binding) || binding.overloads_socket)
        return false;
    bool uses_passage = passage.port == NO_ID;
    for (uint32_t i = 0; i < count; i++)
        uses_passage |= moves[i].bus == passage.bus && (binding.source_ports[i] == passage.port ||
                                                        binding.destination_ports[i] == passage.port);
    return uses_passage;
}

static void emit(Emitter *emitter, Move move)
{
    Instruction instruction = {0};
    ARRAY_PUSH(emitter->arena, instruction.moves, move);
    ARRAY_PUSH(emitter->arena, emitter->code, instruction);
}

static Move move_between(Emitter *emitter, Terminal source, Terminal destination, BusSet buses)
{
    for (uint32_t skipped = random_below(&emitter->random, buses_count(buses)); skipped; skipped--)
        buses &= buses - 1;
    Move move = {.bus = buses_first(buses), .guard = NO_ID, .source = source, .destination = destination};
    const Bus *bus = &emitter->machine->buses.items[move.bus];
    if (source.kind == TERMINAL_IMMEDIATE)
        move.source.immediate.bits =
            bits_extend(source.immediate.bits, bus->immediate_bits, bus->immediate_sign_extends);
    return move;
}

typedef struct {
    Terminal place;
    BusSet onward_buses, arrival_buses;
    uint32_t previous;
} Stop;

static void emit_way_to(Emitter *emitter, const Stop *stops, uint32_t stop)
{
    if (stop == 0)
        return;
    emit_way_to(emitter, stops, stops[stop].previous);
    emit(emitter, move_between(emitter, stops[stops[stop].previous].place, stops[stop].place,
                               stops[stop].arrival_buses));
}

/* Over buses and files of at least `bits`. Emits nothing if there is no way. */
static bool find_way(Emitter *emitter, Terminal source, BusSet first_buses, Terminal destination,
                     BusSet last_buses, uint32_t bits, Move *last)
{
    const Machine *machine = emitter->machine;
    BusSet wide = 0;
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        wide |= machine->buses.items[bus].width_bits >= bits ? buses_only(bus) : 0;
    last_buses &= terminal_buses(machine, destination, SOCKET_INPUT);
    Stop stops[MACHINE_FILE_LIMIT + 1];
    stops[0] = (Stop){source, first_buses & wide, 0, 0};
    bool is_reached[MACHINE_FILE_LIMIT] = {0};
    for (uint32_t at = 0, count = 1; at < count; at++) {
        if (stops[at].onward_buses & last_buses) {
            emit_way_to(emitter, stops, at);
            *last = move_between(emitter, stops[at].place, destination, stops[at].onward_buses & last_buses);
            if (last->source.kind == TERMINAL_REGISTER)
                ARRAY_PUSH(emitter->arena, emitter->pins, last->source);
            return true;
        }
        for (FileId file = 0; file < machine->files.count; file++) {
            Terminal next = register_terminal(file, emitter_free_register(emitter, file));
            BusSet buses = stops[at].onward_buses & terminal_buses(machine, next, SOCKET_INPUT);
            if (is_reached[file] || !buses || next.index == NO_ID ||
                machine->files.items[file].width_bits < bits)
                continue;
            is_reached[file] = true;
            stops[count++] = (Stop){next, terminal_buses(machine, next, SOCKET_OUTPUT) & wide, buses, at};
        }
    }
    return false;
}

/* Never to zero, so that it can be a divisor. Returns false once nothing is left to lose. */
static bool shrink(Input *input)
{
    uint64_t *value = &input->source.immediate.bits;
    if (!input->may_shrink || *value <= 1)
        return false;
    *value = MAX(*value & bits_mask(bits_length(*value) - 1), 1);
    return true;
}

bool emitter_long_immediate(Emitter *emitter, Terminal destination, Input input)
{
    const RegisterFile *unit = &emitter->machine->files.items[destination.file];
    Instruction instruction = {0};
    ARRAY_PUSH(emitter->arena, instruction.long_immediates,
               (LongImmediate){.file = destination.file, .index = destination.index});
    InstructionBinding binding;
    do {
        instruction.long_immediates.items[0].value = (Immediate){
            bits_extend(input.source.immediate.bits, unit->width_bits, unit->sign_extends), NO_ID};
        if (!instruction_bind(emitter->machine, &instruction, &binding)) {
            ARRAY_PUSH(emitter->arena, emitter->code, instruction);
            return true;
        }
    } while (shrink(&input));
    return false;
}

static bool approach_constant(Emitter *emitter, uint64_t value, Terminal destination, BusSet last_buses,
                              Move *last)
{
    const Machine *machine = emitter->machine;
    uint32_t bits = bits_length(value);
    uint64_t kept = bits_mask(terminal_width_bits(machine, destination));
    BusSet buses = 0;
    for (BusId id = 0; id < machine->buses.count; id++) {
        const Bus *bus = &machine->buses.items[id];
        if (bus->immediate_bits &&
            (bits_extend(value, bus->immediate_bits, bus->immediate_sign_extends) & kept) == value)
            buses |= buses_only(id);
    }
    if (find_way(emitter, exact_input(value).source, buses, destination, last_buses, bits, last))
        return true;
    for (FileId file = 0; file < machine->files.count; file++) {
        const RegisterFile *unit = &machine->files.items[file];
        Terminal holder = register_terminal(file, emitter_free_register(emitter, file));
        EmitterMark start = emitter_mark(emitter);
        if (unit->is_immediate_unit && unit->width_bits >= bits && holder.index != NO_ID &&
            emitter_long_immediate(emitter, holder, exact_input(value)) &&
            find_way(emitter, holder, terminal_buses(machine, holder, SOCKET_OUTPUT), destination, last_buses,
                     bits, last))
            return true;
        emitter_rollback(emitter, start);
    }
    return false;
}

bool emitter_approach(Emitter *emitter, Input input, BusSet first_buses, Terminal destination,
                      BusSet last_buses, Move *last)
{
    const Machine *machine = emitter->machine;
    uint32_t bits = terminal_width_bits(machine, destination);
    if (input.source.kind == TERMINAL_IMMEDIATE) {
        input.source.immediate.bits &= bits_mask(bits);
        while (!approach_constant(emitter, input.source.immediate.bits, destination, last_buses, last))
            if (!shrink(&input))
                return false;
        return true;
    }
    first_buses &= terminal_buses(machine, input.source, SOCKET_OUTPUT);
    for (bits = MIN(bits, terminal_width_bits(machine, input.source)); bits; bits /= 2)
        if (find_way(emitter, input.source, first_buses, destination, last_buses, bits, last))
            return true;
    return false;
}

bool emitter_move(Emitter *emitter, Input input, BusSet first_buses, Terminal destination, BusSet last_buses)
{
    uint32_t pin_count = emitter->pins.count;
    Move last;
    if (!emitter_approach(emitter, input, first_buses, destination, last_buses, &last))
        return false;
    emit(emitter, last);
    emitter->pins.count = pin_count;
    return true;
}
