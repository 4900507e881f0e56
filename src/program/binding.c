/* OpenASIP's loader takes the first assignment of sockets that works, trying moves in order and sockets in
 * ADF order. It overlooks that a socket may serve other units too. We first search by the hardware's rules,
 * which gives the same answer whenever the loader's is legal, and only then by the loader's. */
#include "program/binding.h"

#include "support/bits.h"

/* Sockets tried for one group of accesses. Real instructions take a few dozen. */
enum { SEARCH_STEP_LIMIT = 1 << 20 };

uint32_t template_field_bits(const Template *layout, FileId file)
{
    uint32_t width_bits = 0;
    ARRAY_EACH (slot, layout->slots)
        width_bits += slot->file == file ? slot->width_bits : 0;
    return width_bits;
}

/* Whether the low bits of `value` that the unit holds survive a field of that width and its extension. */
static bool long_immediate_fits(const RegisterFile *unit, uint32_t field_bits, uint64_t value)
{
    return ((bits_extend(value, field_bits, unit->sign_extends) ^ value) & bits_mask(unit->width_bits)) == 0;
}

bool short_immediate_fits(const Machine *machine, const Move *move)
{
    const Bus *bus = &machine->buses.items[move->bus];
    uint64_t value = move->source.immediate.bits;
    uint64_t kept = bits_mask(MIN(bus->width_bits, terminal_width_bits(machine, move->destination)));
    return bus->immediate_bits &&
           ((bits_extend(value, bus->immediate_bits, bus->immediate_sign_extends) ^ value) & kept) == 0;
}

static bool template_suits(const Machine *machine, const Template *layout, const Instruction *instruction)
{
    uint32_t unwritten_bits = 0;
    ARRAY_EACH (slot, layout->slots)
        unwritten_bits += slot->width_bits;
    ARRAY_EACH (immediate, instruction->long_immediates) {
        uint32_t field_bits = template_field_bits(layout, immediate->file);
        if (!field_bits ||
            !long_immediate_fits(&machine->files.items[immediate->file], field_bits, immediate->value.bits))
            return false;
        unwritten_bits -= field_bits;
    }
    return unwritten_bits == 0;
}

static TemplateId choose_template(const Machine *machine, const Instruction *instruction)
{
    BusSet used = 0;
    ARRAY_EACH (move, instruction->moves)
        used |= buses_only(move->bus);
    for (TemplateId id = 0; id < machine->templates.count; id++) {
        const Template *layout = &machine->templates.items[id];
        if (!(layout->buses & used) && template_suits(machine, layout, instruction))
            return id;
    }
    return NO_ID;
}

/* One side of an instruction: its sources or its destinations. */
typedef struct {
    const Machine *machine;
    const Instruction *instruction;
    bool is_source;
    bool follows_hardware;
    PortId *ports;
    SocketId sockets[MACHINE_BUS_LIMIT]; /* by move; NO_ID while it has none */
    uint32_t steps;
} Search;

static const Terminal *terminal_of(const Search *search, uint32_t position)
{
    const Move *move = &search->instruction->moves.items[position];
    return search->is_source ? &move->source : &move->destination;
}

static SocketId socket_of(const Search *search, PortId id)
{
    const Port *port = &search->machine->ports.items[id];
    return search->is_source ? port->output_socket : port->input_socket;
}

static bool may_share(const Search *search, uint32_t first, uint32_t second)
{
    const Machine *machine = search->machine;
    const Move *moves = search->instruction->moves.items;
    const Terminal *a = terminal_of(search, first), *b = terminal_of(search, second);
    bool opposite = guards_are_opposite(machine, moves[first].guard, moves[second].guard);
    if (!search->follows_hardware)
        return opposite || a->kind == TERMINAL_PORT || b->kind == TERMINAL_PORT ||
               (search->is_source && a->index == b->index);
    /* Two writes to one port are the checker's to report. */
    if (terminals_coincide(*a, *b) && (search->is_source || a->kind == TERMINAL_PORT))
        return true;
    if (!search->is_source || !opposite)
        return opposite;
    if (a->kind != b->kind)
        return false;
    return a->kind == TERMINAL_PORT ? machine->ports.items[a->port].unit == machine->ports.items[b->port].unit
                                    : a->file == b->file;
}

static bool socket_admits(const Search *search, SocketId socket, uint32_t position, bool *is_unused)
{
    *is_unused = true;
    for (uint32_t other = 0; other < search->instruction->moves.count; other++) {
        if (search->sockets[other] != socket)
            continue;
        *is_unused = false;
        if (!may_share(search, position, other))
            return false;
    }
    return true;
}

/* The port of the move's file whose socket is on its bus and comes first from `least` on. */
static PortId next_port(const Search *search, uint32_t position, SocketId least)
{
    const Machine *machine = search->machine;
    BusSet bus = buses_only(search->instruction->moves.items[position].bus);
    PortId best = NO_ID;
    SocketId best_socket = NO_ID;
    ARRAY_EACH (port, machine->files.items[terminal_of(search, position)->file].ports) {
        SocketId socket = socket_of(search, *port);
        if (socket >= least && socket < best_socket && machine->sockets.items[socket].buses & bus) {
            best = *port;
            best_socket = socket;
        }
    }
    return best;
}

static bool assign_sockets(Search *search, const uint8_t *positions, uint32_t count)
{
    if (count == 0)
        return true;
    uint32_t position = positions[0];
    BusSet failed_wiring = 0; /* another unused socket that is wired the same way would fail too */
    SocketId least = 0;
    for (PortId port;
         (port = next_port(search, position, least)) != NO_ID && ++search->steps < SEARCH_STEP_LIMIT;) {
        SocketId id = socket_of(search, port);
        const Socket *socket = &search->machine->sockets.items[id];
        least = id + 1;
        bool is_unused;
        if (!socket_admits(search, id, position, &is_unused))
            continue;
        bool is_interchangeable = is_unused && socket->ports.count == 1;
        if (is_interchangeable && socket->buses == failed_wiring)
            continue;
        search->sockets[position] = id;
        search->ports[position] = port;
        if (assign_sockets(search, positions + 1, count - 1))
            return true;
        search->sockets[position] = NO_ID;
        if (is_interchangeable)
            failed_wiring = socket->buses;
    }
    return false;
}

/* Files that share no socket are searched one at a time; all the others make the group NO_ID. */
static uint32_t group_of(const Search *search, FileId file)
{
    ARRAY_EACH (port, search->machine->files.items[file].ports) {
        SocketId socket = socket_of(search, *port);
        if (socket != NO_ID && search->machine->sockets.items[socket].ports.count > 1)
            return NO_ID;
    }
    return file;
}

static bool claim_unit_ports(Search *search)
{
    uint32_t count = search->instruction->moves.count;
    for (uint32_t position = 0; position < count; position++)
        search->sockets[position] = search->ports[position] = NO_ID;
    for (uint32_t position = 0; position < count; position++) {
        const Terminal *terminal = terminal_of(search, position);
        if (terminal->kind != TERMINAL_PORT)
            continue;
        SocketId socket = socket_of(search, terminal->port);
        bool is_unused;
        if (socket != NO_ID && !socket_admits(search, socket, position, &is_unused))
            return false;
        search->sockets[position] = socket;
        search->ports[position] = terminal->port;
    }
    return true;
}

static bool search_side(Search *search)
{
    if (!claim_unit_ports(search))
        return false;
    uint32_t count = search->instruction->moves.count;
    for (uint32_t first = 0; first < count; first++) {
        if (terminal_of(search, first)->kind != TERMINAL_REGISTER || search->sockets[first] != NO_ID)
            continue;
        uint32_t group = group_of(search, terminal_of(search, first)->file), member_count = 0;
        uint8_t members[MACHINE_BUS_LIMIT];
        for (uint32_t position = first; position < count; position++) {
            const Terminal *terminal = terminal_of(search, position);
            if (terminal->kind == TERMINAL_REGISTER &&
                group == (group == NO_ID ? group_of(search, terminal->file) : terminal->file))
                members[member_count++] = (uint8_t)position;
        }
        search->steps = 0;
        if (!assign_sockets(search, members, member_count))
            return false;
    }
    return true;
}

static bool bind_side(const Machine *machine, const Instruction *instruction, bool is_source,
                      InstructionBinding *binding)
{
    Search search;
    search.machine = machine;
    search.instruction = instruction;
    search.is_source = is_source;
    search.ports = is_source ? binding->source_ports : binding->destination_ports;
    search.follows_hardware = true;
    if (search_side(&search))
        return true;
    binding->overloads_socket = true;
    search.follows_hardware = false;
    return search_side(&search);
}

const char *instruction_bind(const Machine *machine, const Instruction *instruction,
                             InstructionBinding *binding)
{
    binding->overloads_socket = false;
    binding->template_id = choose_template(machine, instruction);
    if (binding->template_id == NO_ID)
        return instruction->long_immediates.count
                   ? "no template writes these long immediates, is wide enough and leaves the moves' buses "
                     "free"
                   : "the machine has no empty template, so every instruction needs a long immediate";
    if (!bind_side(machine, instruction, true, binding))
        return "the register reads need more read ports than reach their buses";
    if (!bind_side(machine, instruction, false, binding))
        return "the register writes need more write ports than reach their buses";
    return NULL;
}
