/* Buses, sockets and instruction templates. A move is not tied to its bus: the moves of a cycle are matched
 * to buses anew whenever that makes room for another. */
#include "scheduler/place/board.h"

enum { MOVE_COST = 4 };

static bool seat(Board *board, uint32_t slot_index, TransportId id, BusSet *visited)
{
    Slot *slot = &board->slots[slot_index];
    TransportId *riders = board->riders + (size_t)slot_index * board->bus_count;
    BusSet allowed = board->transports[id].buses & ~slot->blocked;
    BusId chosen = buses_first(allowed & ~slot->used);
    if (chosen != NO_ID)
        BOARD_SET(board, slot->used, slot->used | buses_only(chosen));
    while (chosen == NO_ID) {
        BusId bus = buses_first(allowed & ~*visited);
        if (bus == NO_ID)
            return false;
        *visited |= buses_only(bus);
        chosen = seat(board, slot_index, riders[bus], visited) ? bus : NO_ID;
    }
    BOARD_SET(board, riders[chosen], id);
    BOARD_SET(board, board->transports[id].bus, chosen);
    return true;
}

static bool socket_is_idle(const Board *board, SocketId socket, uint32_t slot)
{
    return !row_has_slot(board, board->socket_rows + socket, slot);
}

static bool is_full(const Board *board, uint32_t slot)
{
    return (board->slots[slot].used | board->slots[slot].blocked) == board->all_buses;
}

/* Moves share a socket if they read the same place, or write under opposite guards. */
static bool can_share(const Board *board, const Transport *move, SocketId socket, uint32_t slot)
{
    const TransportId *riders = board->riders + (size_t)slot * board->bus_count;
    BUSES_EACH (bus, board->slots[slot].used) {
        const Transport *other = &board->transports[riders[bus]];
        if (other->source_socket == socket &&
            board->stays[other->source].location != board->stays[move->source].location)
            return false;
        if (other->destination_socket == socket &&
            (other->cycle != move->cycle ||
             !guards_are_opposite(board->target->machine, move->guard, other->guard)))
            return false;
    }
    return true;
}

static int32_t cost_of(const Board *board, const Transport *move)
{
    uint32_t registers = board->target->register_count;
    if (move->form)
        return MOVE_COST * (int32_t)MAX(buses_count(move->form->buses), 1);
    bool reads = move->source && board->stays[move->source].location < registers &&
                 !value_is_constant(graph_value(board->graph, move->value));
    /* Register ports are scarcer than buses, except where few buses reach each port. */
    int32_t access_cost = board->target->is_sparse ? MOVE_COST : 2 * MOVE_COST;
    return MOVE_COST + access_cost * (reads + (move->destination < registers));
}

static TransportId record(Board *board)
{
    TransportId id = board->transport_count;
    const Transport *move = &board->transports[id];
    BOARD_SET(board, board->transport_count, id + 1);
    BOARD_SET(board, board->values[move->value].transports, id);
    BOARD_SET(board, board->cost, board->cost + cost_of(board, move));
    if (move->cycle >= board->frontier)
        BOARD_SET(board, board->frontier, move->cycle + 1);
    return id;
}

static Transport *draft(Board *board, ValueId value, LocationId destination, int32_t cycle)
{
    board->effort++;
    if (cycle < 0 || cycle >= board->horizon || board->transport_count == board->capacity)
        return NULL;
    Transport *move = &board->transports[board->transport_count];
    *move = (Transport){.value = value,
                        .destination = destination,
                        .source_socket = NO_ID,
                        .destination_socket = NO_ID,
                        .guard = NO_ID,
                        .later_guard = NO_ID,
                        .cycle = cycle,
                        .bus = NO_ID,
                        .task = NO_ID,
                        .next = board->values[value].transports};
    return move;
}

static bool enter_destination(Board *board, Transport *move, const Station *to, BusSet buses, uint32_t slot)
{
    ARRAY_EACH (id, to->input_ports) {
        const Port *port = &board->target->machine->ports.items[*id];
        BusSet visited = 0;
        move->buses = buses & port->input_buses;
        move->destination_socket = port->input_socket;
        if (move->buses &&
            (socket_is_idle(board, port->input_socket, slot) ||
             (move->guard != NO_ID && can_share(board, move, port->input_socket, slot))) &&
            seat(board, slot, board->transport_count, &visited)) {
            row_set(board, board->socket_rows + port->input_socket, move->cycle, move->cycle, true);
            return true;
        }
    }
    return false;
}

/* A socket that already reads the same register comes first, since it costs none. */
static bool leave_source(Board *board, Transport *move, const Station *from, const Station *to, BusSet buses,
                         uint32_t slot)
{
    for (int is_idle = 0; is_idle < 2; is_idle++)
        ARRAY_EACH (id, from->output_ports) {
            const Port *port = &board->target->machine->ports.items[*id];
            if (!(buses & port->output_buses) ||
                socket_is_idle(board, port->output_socket, slot) != is_idle ||
                (!is_idle && !can_share(board, move, port->output_socket, slot)))
                continue;
            move->source_socket = port->output_socket;
            if (enter_destination(board, move, to, buses & port->output_buses, slot)) {
                row_set(board, board->socket_rows + port->output_socket, move->cycle, move->cycle, true);
                return true;
            }
        }
    return false;
}

TransportId transport_move(Board *board, ValueId value_id, StayId source, LocationId destination,
                           int32_t cycle, GuardId guard)
{
    const Target *target = board->target;
    const Value *value = graph_value(board->graph, value_id);
    const Station *to = target_station(target, target_station_of(target, destination));
    const Station *from =
        source ? target_station(target, target_station_of(target, board->stays[source].location)) : NULL;
    uint32_t bits = MIN(value->bits, to->width_bits);
    BusSet buses = to->input_buses;
    if (guard != NO_ID)
        buses &= target->machine->guards.items[guard].buses;
    if (from)
        buses &= board->stays[source].bits >= bits
                     ? from->output_buses & target->wide_buses[MIN(bits, from->width_bits)]
                     : 0;
    else if (value->kind != VALUE_UNDEFINED)
        buses &= bits == target->word_bits ? value->short_buses
                                           : target_short_buses(target, value->number, bits) &
                                                 target_short_buses(target, value->other_number, bits);
    else
        buses &= target_short_buses(target, 0, bits);
    Transport *move = buses ? draft(board, value_id, destination, cycle) : NULL;
    if (!move || is_full(board, board_slot(board, cycle)))
        return 0;
    move->source = source;
    move->guard = guard;
    uint32_t slot = board_slot(board, cycle);
    if (!(from ? leave_source(board, move, from, to, buses, slot)
               : enter_destination(board, move, to, buses, slot)))
        return 0;
    if (source)
        stay_read(board, source, cycle, false);
    return record(board);
}

TransportId transport_long_immediate(Board *board, ValueId value_id, LocationId destination, int32_t cycle)
{
    const Target *target = board->target;
    const Value *value = graph_value(board->graph, value_id);
    Transport *move = draft(board, value_id, destination, cycle);
    Slot *slot = move ? &board->slots[board_slot(board, cycle)] : NULL;
    if (!slot || slot->long_immediate)
        return 0;
    ARRAY_EACH (form, target->long_forms) {
        if (form->file != target_station_of(target, destination) ||
            buses_count(slot->used) + buses_count(form->buses) > board->bus_count ||
            !target_long_fits(target, form, value->number, target->word_bits) ||
            !target_long_fits(target, form, value->other_number, target->word_bits))
            continue;
        uint32_t mark = board_mark(board);
        BusSet displaced = slot->used & form->buses;
        BOARD_SET(board, slot->blocked, form->buses);
        BOARD_SET(board, slot->used, slot->used & ~displaced);
        bool fits = true;
        BUSES_EACH (bus, displaced) {
            BusSet visited = 0;
            uint32_t index = board_slot(board, cycle);
            fits =
                fits && seat(board, index, board->riders[(size_t)index * board->bus_count + bus], &visited);
        }
        if (fits) {
            move->form = form;
            BOARD_SET(board, slot->long_immediate, board->transport_count);
            return record(board);
        }
        board_undo(board, mark);
    }
    return 0;
}

static bool has_idle_socket(const Board *board, IdArray ports, bool is_input, uint32_t slot)
{
    ARRAY_EACH (id, ports) {
        const Port *port = &board->target->machine->ports.items[*id];
        if (socket_is_idle(board, is_input ? port->input_socket : port->output_socket, slot))
            return true;
    }
    return false;
}

bool transport_may_fit(const Board *board, StationId from, StationId to, int32_t cycle)
{
    if (cycle < 0 || cycle >= board->horizon)
        return false;
    uint32_t slot = board_slot(board, cycle);
    const Station *destination = target_station(board->target, to);
    return destination->input_buses & ~board->slots[slot].blocked && !is_full(board, slot) &&
           has_idle_socket(board, destination->input_ports, true, slot) &&
           (from == NO_ID ||
            has_idle_socket(board, target_station(board->target, from)->output_ports, false, slot));
}

bool transport_restrict(Board *board, TransportId id, BusSet buses)
{
    Transport *move = &board->transports[id];
    uint32_t mark = board_mark(board), slot = board_slot(board, move->cycle);
    BusSet visited = 0;
    BOARD_SET(board, move->buses, move->buses & buses);
    if (buses & buses_only(move->bus))
        return true;
    BOARD_SET(board, board->slots[slot].used, board->slots[slot].used & ~buses_only(move->bus));
    if (seat(board, slot, id, &visited))
        return true;
    board_undo(board, mark);
    return false;
}

void transport_remove(Board *board, TransportId id)
{
    Transport *move = &board->transports[id];
    uint32_t index = board_slot(board, move->cycle);
    Slot *slot = &board->slots[index];
    BOARD_SET(board, move->is_removed, true);
    BOARD_SET(board, slot->used, slot->used & ~buses_only(move->bus));
    BOARD_SET(board, board->cost, board->cost - cost_of(board, move));
    bool is_shared = false;
    BUSES_EACH (bus, slot->used)
        is_shared |= board->transports[board->riders[(size_t)index * board->bus_count + bus]].source_socket ==
                     move->source_socket;
    if (!is_shared)
        row_set(board, board->socket_rows + move->source_socket, move->cycle, move->cycle, false);
    row_set(board, board->socket_rows + move->destination_socket, move->cycle, move->cycle, false);
}
