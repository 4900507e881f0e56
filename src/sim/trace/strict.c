#include "sim/trace/strict.h"

#include "machine/vector.h"
#include "sim/code_map.h"
#include "support/bits.h"

#include <inttypes.h>

/* Cycles here are 0 for never: nothing is held or readable from an operation before cycle 1. */
typedef struct {
    uint64_t held_until_cycle; /* of an input: the last in which an operation reads it */
    uint64_t result_cycle;     /* of an output: the first in which its present result was readable */
    uint64_t excused_cycle;    /* of an output: when its first squashed trigger would have given one */
} PortState;

typedef struct {
    PortId port;
    uint64_t cycle;
} DueResult;

typedef struct {
    SpaceId space;
    uint64_t address, size_maus;
} Store;

struct Strict {
    Arena *arena;
    const Machine *machine;
    PortState *ports;
    ARRAY(DueResult) due;
    ARRAY(Store) stores; /* of this cycle */
    uint64_t loop_trigger_cycle, loop_last_cycle;
    const char *complaint;

    const Simulator *simulator; /* during a check */
    const Cycle *cycle;
};

Strict *strict_create(Arena *arena, const Program *program)
{
    Strict *strict = ARENA_NEW(arena, Strict, 1);
    *strict = (Strict){.arena = arena,
                       .machine = program->machine,
                       .ports = ARENA_NEW(arena, PortState, program->machine->ports.count)};
    return strict;
}

__attribute__((format(printf, 2, 3))) static void complain(Strict *strict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!strict->complaint)
        strict->complaint = arena_format_list(strict->arena, format, arguments);
    va_end(arguments);
}

static const char *name_of(Strict *strict, Terminal terminal)
{
    if (terminal.kind == TERMINAL_PORT)
        return machine_port_name(strict->arena, strict->machine, terminal.port);
    return arena_format(strict->arena, "%s.%u", strict->machine->files.items[terminal.file].name,
                        terminal.index);
}

static void land_results(Strict *strict)
{
    uint32_t count = 0;
    ARRAY_EACH (result, strict->due)
        if (result->cycle <= strict->cycle->number)
            strict->ports[result->port].result_cycle = result->cycle;
        else
            strict->due.items[count++] = *result;
    strict->due.count = count;
}

/* Reading an older result while a newer is on its way is ordinary pipelining. */
static void check_read(Strict *strict, Terminal source)
{
    uint64_t result_cycle = strict->ports[source.port].result_cycle;
    uint64_t excused_cycle = strict->ports[source.port].excused_cycle;
    bool is_excused = excused_cycle && excused_cycle <= strict->cycle->number;
    ARRAY_EACH (result, strict->due)
        if (result->port == source.port && !result_cycle && !is_excused)
            complain(strict, "%s is read too early: its first result comes in cycle %" PRIu64,
                     name_of(strict, source), result->cycle);
    if (strict->machine->ports.items[source.port].no_register &&
        (!result_cycle || result_cycle != strict->cycle->number))
        complain(strict, "%s has no register, and is read in a cycle in which no result arrives",
                 name_of(strict, source));
}

static bool changes_port(const Strict *strict, uint32_t position)
{
    const Move *move = &strict->cycle->instruction->moves.items[position];
    uint32_t port_bits = strict->machine->ports.items[move->destination.port].width_bits,
             bus_words = words_for(strict->machine->buses.items[move->bus].width_bits);
    for (uint32_t word = 0; word < words_for(port_bits); word++) {
        uint64_t value = word < bus_words ? strict->cycle->values[position][word] : 0;
        if ((value & bits_mask(bits_in_word(port_bits, word))) !=
            simulator_read_word(strict->simulator, move->destination, word))
            return true;
    }
    return false;
}

static void check_write(Strict *strict, Terminal destination, uint32_t position)
{
    const Port *port = &strict->machine->ports.items[destination.port];
    uint64_t last_cycle = strict->ports[destination.port].held_until_cycle;
    if (last_cycle && last_cycle >= strict->cycle->number && !port->no_register &&
        changes_port(strict, position))
        complain(strict, "%s is overwritten, but an operation reads it until cycle %" PRIu64,
                 name_of(strict, destination), last_cycle);
}

static void check_socket(Strict *strict, Terminal first, Terminal second, bool is_input)
{
    if (first.kind != TERMINAL_PORT || second.kind != TERMINAL_PORT || first.port == second.port)
        return;
    const Port *a = &strict->machine->ports.items[first.port],
               *b = &strict->machine->ports.items[second.port];
    SocketId socket = is_input ? a->input_socket : a->output_socket;
    if (socket == (is_input ? b->input_socket : b->output_socket))
        complain(strict, "%s and %s both use the socket %s", name_of(strict, first), name_of(strict, second),
                 strict->machine->sockets.items[socket].name);
}

static void check_move(Strict *strict, uint32_t position)
{
    const Move *moves = strict->cycle->instruction->moves.items, *move = &moves[position];
    if (move->source.kind == TERMINAL_PORT)
        check_read(strict, move->source);
    if (move->destination.kind == TERMINAL_PORT)
        check_write(strict, move->destination, position);
    for (uint32_t i = 0; i < position; i++) {
        if (!strict->cycle->runs[i])
            continue;
        if (terminals_coincide(moves[i].destination, move->destination))
            complain(strict, "two moves write %s", name_of(strict, move->destination));
        check_socket(strict, moves[i].source, move->source, false);
        check_socket(strict, moves[i].destination, move->destination, true);
    }
}

/* The position of the move that writes the port in this cycle, or NO_ID. */
static uint32_t find_write(const Strict *strict, PortId port)
{
    const Cycle *cycle = strict->cycle;
    for (uint32_t i = 0; i < cycle->instruction->moves.count; i++) {
        const Terminal *destination = &cycle->instruction->moves.items[i].destination;
        if (cycle->runs[i] && destination->kind == TERMINAL_PORT && destination->port == port)
            return i;
    }
    return NO_ID;
}

static uint64_t input_value(const Strict *strict, const UnitOperation *timing, uint32_t operand)
{
    PortId port = timing->operands.items[operand].port;
    if (port == NO_ID)
        return 0;
    uint32_t position = find_write(strict, port);
    if (position == NO_ID)
        return simulator_read(strict->simulator, (Terminal){.kind = TERMINAL_PORT, .port = port});
    return strict->cycle->values[position][0] & bits_mask(strict->machine->ports.items[port].width_bits);
}

static void check_store(Strict *strict, const Unit *unit, const UnitOperation *timing)
{
    const Operation *operation = &strict->machine->operations.items[timing->operation];
    Store store = {unit->space, input_value(strict, timing, 0), operation->access_maus};
    if (operation->flags & OPERATION_ADDS_OFFSET)
        store.address = (uint32_t)(store.address + input_value(strict, timing, 1));
    ARRAY_EACH (other, strict->stores)
        if (other->space == store.space && other->address < store.address + store.size_maus &&
            store.address < other->address + other->size_maus)
            complain(strict, "two stores write address 0x%" PRIx64, MAX(store.address, other->address));
    ARRAY_PUSH(strict->arena, strict->stores, store);
}

static void note_operand(Strict *strict, const Binding *binding, bool is_input, uint32_t latency_cycles)
{
    uint64_t now = strict->cycle->number;
    if (!is_input) {
        ARRAY_PUSH(strict->arena, strict->due, (DueResult){binding->port, now + latency_cycles});
        return;
    }
    PortState *state = &strict->ports[binding->port];
    if (binding->cycles)
        state->held_until_cycle =
            MAX(state->held_until_cycle, now + binding->start_cycle + binding->cycles - 1);
    if (strict->machine->ports.items[binding->port].no_register && binding->start_cycle == 0 &&
        find_write(strict, binding->port) == NO_ID)
        complain(strict, "%s has no register, and is not written in the cycle of the trigger",
                 machine_port_name(strict->arena, strict->machine, binding->port));
}

static void check_trigger(Strict *strict, Terminal trigger)
{
    const Machine *machine = strict->machine;
    const Unit *unit = &machine->units.items[machine->ports.items[trigger.port].unit];
    const UnitOperation *timing = unit_find_operation(unit, trigger.operation);
    const Operation *operation = &machine->operations.items[trigger.operation];
    for (uint32_t i = 0; i < timing->operands.count; i++) {
        const Binding *binding = &timing->operands.items[i];
        if (binding->port != NO_ID)
            note_operand(strict, binding, i < operation->input_count,
                         trigger.operation == OPERATION_APC ? 1 : MAX(binding->latency_cycles, 1));
    }
    if ((trigger.operation < BASE_OPERATION_COUNT || operation_is_vector(operation)) &&
        operation->flags & OPERATION_WRITES_MEMORY && !(operation->flags & OPERATION_HAS_SIDE_EFFECTS))
        check_store(strict, unit, timing);
    if (trigger.operation == OPERATION_HWLOOP) {
        strict->loop_trigger_cycle = strict->cycle->number;
        strict->loop_last_cycle =
            strict->cycle->number + machine->delay_slots +
            (input_value(strict, timing, 0) & UINT32_MAX) * (input_value(strict, timing, 1) & UINT32_MAX);
    }
}

static void check_address(Strict *strict)
{
    SpaceId id = machine_code_space(strict->machine);
    const AddressSpace *space = id == NO_ID ? NULL : &strict->machine->spaces.items[id];
    if (space && strict->cycle->address > space->max_address - space->min_address)
        complain(strict, "the instruction lies beyond '%s', which has room for %" PRIu64, space->name,
                 space->max_address - space->min_address + 1);
}

/* Code may read the port after a trigger that its guard stopped, and ignore what it gets. */
static void excuse_squashed_trigger(Strict *strict, Terminal trigger)
{
    const Machine *machine = strict->machine;
    const Unit *unit = &machine->units.items[machine->ports.items[trigger.port].unit];
    ARRAY_EACH (binding, unit_find_operation(unit, trigger.operation)->operands)
        if (binding->port != NO_ID && binding->latency_cycles && !strict->ports[binding->port].excused_cycle)
            strict->ports[binding->port].excused_cycle = strict->cycle->number + binding->latency_cycles;
}

const char *strict_check(Strict *strict, const Simulator *simulator, const Cycle *cycle)
{
    const Instruction *instruction = cycle->instruction;
    strict->simulator = simulator;
    strict->cycle = cycle;
    strict->stores.count = 0;
    land_results(strict);
    check_address(strict);
    for (uint32_t i = 0; i < instruction->moves.count; i++)
        if (cycle->runs[i])
            check_move(strict, i);
    for (uint32_t i = 0; i < instruction->moves.count; i++)
        if (move_started_operation(strict->machine, &instruction->moves.items[i]))
            (cycle->runs[i] ? check_trigger
                            : excuse_squashed_trigger)(strict, instruction->moves.items[i].destination);
    return strict->complaint;
}

void strict_follow(Strict *strict, Transfer transfer)
{
    uint64_t trigger_cycle = transfer.cycle - transfer.stall_cycles - strict->machine->delay_slots - 1;
    if (trigger_cycle > strict->loop_trigger_cycle && trigger_cycle <= strict->loop_last_cycle)
        complain(strict, "the jump at instruction %u was taken within a hardware loop", transfer.from);
}
