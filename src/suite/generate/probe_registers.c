/* Probes of registers, of the ports of their files, and of guards. */
#include "suite/generate/probes.h"

#include "support/bits.h"

enum { FILLER_TRIES = 200 };

/* Any register, or port with a latch that starts nothing, at that end of the bus. */
static bool draw_terminal(Emitter *emitter, BusId bus, SocketDirection direction, Terminal *terminal)
{
    const Machine *machine = emitter->machine;
    PortId id = random_below(&emitter->random, machine->ports.count);
    const Port *port = &machine->ports.items[id];
    *terminal = port->file == NO_ID
                    ? port_terminal(id, NO_ID)
                    : register_terminal(
                          port->file, random_below(&emitter->random, machine->files.items[port->file].size));
    return !port->triggers && !port->no_register &&
           terminal_buses(machine, *terminal, direction) & buses_only(bus);
}

/* Another access to the file, which takes one of its ports. Mostly on an earlier bus, since that chooses
 * first. */
static void add_filler(Emitter *emitter, const Probe *probe, Instruction *instruction)
{
    const Machine *machine = emitter->machine;
    uint32_t bus_count =
        probe->passage.bus && random_below(&emitter->random, 4) ? probe->passage.bus : machine->buses.count;
    Move move = {.bus = random_below(&emitter->random, bus_count), .guard = NO_ID};
    bool reads = probe->direction == SOCKET_OUTPUT;
    Terminal *own = reads ? &move.source : &move.destination,
             *other = reads ? &move.destination : &move.source;
    *own = register_terminal(probe->place.file,
                             random_below(&emitter->random, machine->files.items[probe->place.file].size));
    if (!(terminal_buses(machine, *own, probe->direction) & buses_only(move.bus)))
        return;
    for (uint32_t try = 0; try < machine->ports.count; try++)
        if (draw_terminal(emitter, move.bus, reads ? SOCKET_INPUT : SOCKET_OUTPUT, other)) {
            ARRAY_PUSH(emitter->arena, instruction->moves, move);
            return;
        }
}

/* A program names no port of a file: the loader takes the first that is free. So other moves must take those
 * before the one that is wanted. */
static bool force_port(Emitter *emitter, const Probe *probe, uint32_t address)
{
    uint32_t port_count = emitter->machine->files.items[probe->place.file].ports.count;
    for (uint32_t try = 0; try < FILLER_TRIES; try++) {
        ArenaMark start = arena_mark(emitter->arena);
        Instruction instruction = instruction_copy(emitter->arena, &emitter->code.items[address]);
        for (uint32_t fillers = try % port_count; fillers; fillers--)
            add_filler(emitter, probe, &instruction);
        if (emitter_can_join(emitter, &instruction, probe->passage)) {
            emitter->code.items[address] = instruction;
            return true;
        }
        arena_release(emitter->arena, start);
    }
    return false;
}

static bool fill(Emitter *emitter, Terminal place, Input input, BusSet buses)
{
    if (place.kind == TERMINAL_REGISTER && emitter->machine->files.items[place.file].is_immediate_unit)
        return emitter_long_immediate(emitter, place, input);
    return emitter_move(emitter, input, ANY_BUS, place, buses);
}

/* Hardware need keep only an instruction's address in the return address port. The length is drawn too, so
 * that some try finds a value that the machine can make whole. */
static Input value_for(Emitter *emitter, Terminal place)
{
    const Machine *machine = emitter->machine;
    if (place.kind != TERMINAL_PORT || place.port != machine->return_address)
        return emitter_random_input(emitter);
    uint32_t bits = bits_length(machine->spaces.items[machine_code_space(machine)].max_address);
    bits -= random_below(&emitter->random, 2) ? random_below(&emitter->random, bits + 1) : 0;
    return exact_input(random_next(&emitter->random) & bits_mask(MIN(bits, 32)));
}

/* Between the write and the read, each register whose index differs in one bit is written too. */
bool probe_register(Emitter *emitter, const Probe *probe)
{
    Terminal place = probe->place;
    bool is_register = place.kind == TERMINAL_REGISTER, has_passage = probe->passage.port != NO_ID;
    BusSet bus = has_passage ? buses_only(probe->passage.bus) : ANY_BUS;
    if (!fill(emitter, place, value_for(emitter, place), probe->direction == SOCKET_INPUT ? bus : ANY_BUS))
        return false;
    ARRAY_PUSH(emitter->arena, emitter->pins, place);
    uint32_t write = emitter->code.count - 1,
             size = is_register && !has_passage ? emitter->machine->files.items[place.file].size : 0;
    for (uint32_t bit = 1; bit < size; bit *= 2)
        if ((place.index ^ bit) < size && !fill(emitter, register_terminal(place.file, place.index ^ bit),
                                                emitter_random_input(emitter), ANY_BUS))
            return false;
    uint32_t read = emitter->code.count;
    return emitter_print(emitter, place, probe->direction == SOCKET_OUTPUT ? bus : ANY_BUS) &&
           (!is_register || !has_passage ||
            force_port(emitter, probe, probe->direction == SOCKET_INPUT ? write : read));
}

static bool set_condition(Emitter *emitter, const Probe *probe, const Guard *guard)
{
    const Machine *machine = emitter->machine;
    if (guard->kind == GUARD_REGISTER) {
        if (!fill(emitter, guard_terminal(guard), exact_input(probe->round % 2), ANY_BUS))
            return false;
        ARRAY_PUSH(emitter->arena, emitter->pins, guard_terminal(guard));
        emitter->quiet_address =
            emitter->code.count - 1 + machine->files.items[guard->file].guard_latency_cycles;
    } else {
        Input inputs[OPERATION_OPERAND_LIMIT];
        probe_draw_inputs(emitter, probe, inputs);
        if (!emitter_trigger(emitter, probe->operation, inputs, NO_PASSAGE))
            return false;
    }
    emitter_wait(emitter, emitter->quiet_address + machine->guard_latency_cycles);
    return true;
}

/* An operation runs twice, and the second time the move to that port is guarded. */
static bool guard_operand(Emitter *emitter, const Probe *probe, PortId id)
{
    const Machine *machine = emitter->machine;
    const Port *port = &machine->ports.items[id];
    if (port->unit == NO_ID || port->no_register || !(port->input_buses & buses_only(probe->passage.bus)))
        return false;
    Probe use = {.passage = {id, probe->passage.bus},
                 .direction = SOCKET_INPUT,
                 .operation = probe_operation_on(machine, id, true),
                 .unit = port->unit};
    if (!use.operation || machine->ports.items[ARRAY_LAST(use.operation->operands).port].no_register ||
        !probe_operation(emitter, &use))
        return false;
    uint32_t address = emitter->code.count;
    if (!probe_operation(emitter, &use))
        return false;
    for (; address < emitter->code.count; address++)
        ARRAY_EACH (move, emitter->code.items[address].moves)
            if (move->destination.kind == TERMINAL_PORT && move->destination.port == id &&
                move->bus == probe->passage.bus) {
                move->guard = probe->guard;
                return true;
            }
    return false;
}

/* A register is cleared, set under the guard, and printed; on a bus that reaches none, an operand is. */
bool probe_guard(Emitter *emitter, const Probe *probe)
{
    if (!set_condition(emitter, probe, &emitter->machine->guards.items[probe->guard]))
        return false;
    EmitterMark start = emitter_mark(emitter);
    for (FileId file = 0; file < emitter->machine->files.count; file++) {
        Terminal flag = register_terminal(file, emitter_free_register(emitter, file));
        ARRAY_PUSH(emitter->arena, emitter->pins, flag);
        if (flag.index != NO_ID && emitter_move(emitter, exact_input(0), ANY_BUS, flag, ANY_BUS) &&
            emitter_move(emitter, exact_input(1), ANY_BUS, flag, buses_only(probe->passage.bus))) {
            ARRAY_LAST(emitter->code).moves.items[0].guard = probe->guard;
            if (emitter_print_byte(emitter, (Input){flag, false}, ANY_BUS))
                return true;
        }
        emitter_rollback(emitter, start);
    }
    for (PortId port = 0; port < emitter->machine->ports.count; port++) {
        if (guard_operand(emitter, probe, port))
            return true;
        emitter_rollback(emitter, start);
    }
    return false;
}
