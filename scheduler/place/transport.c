/* Buses, sockets and instruction templates. A move is not tied to its bus: the moves of a cycle are matched
 * to buses anew whenever that makes room for another. */
#include "scheduler/place/reservation_table.h"
#include "scheduler/tuning.h"

static bool match_bus(ReservationTable *table, uint32_t slot_index, TransportId id, BusSet *visited)
{
    Slot *slot = &table->slots[slot_index];
    TransportId *bus_moves = table->bus_moves + (size_t)slot_index * table->bus_count;
    BusSet allowed = table->transports[id].buses & ~slot->blocked;
    BusId chosen = buses_first(allowed & ~slot->used);
    if (chosen != NO_ID)
        TABLE_SET(table, slot->used, slot->used | buses_only(chosen));
    while (chosen == NO_ID) {
        BusId bus = buses_first(allowed & ~*visited);
        if (bus == NO_ID)
            return false;
        *visited |= buses_only(bus);
        chosen = match_bus(table, slot_index, bus_moves[bus], visited) ? bus : NO_ID;
    }
    TABLE_SET(table, bus_moves[chosen], id);
    TABLE_SET(table, table->transports[id].bus, chosen);
    return true;
}

static bool socket_is_idle(const ReservationTable *table, SocketId socket, uint32_t slot)
{
    return !row_has_slot(table, table->socket_rows + socket, slot);
}

static bool is_full(const ReservationTable *table, uint32_t slot)
{
    return (table->slots[slot].used | table->slots[slot].blocked) == table->all_buses;
}

/* Moves share a socket if they read the same place, or write under opposite guards. */
static bool can_share(const ReservationTable *table, const Transport *move, SocketId socket, uint32_t slot)
{
    const TransportId *bus_moves = table->bus_moves + (size_t)slot * table->bus_count;
    BUSES_EACH (bus, table->slots[slot].used) {
        const Transport *other = &table->transports[bus_moves[bus]];
        if (other->source_socket == socket &&
            table->ranges[other->source].location != table->ranges[move->source].location)
            return false;
        if (other->destination_socket == socket &&
            (other->cycle != move->cycle ||
             !guards_are_opposite(table->target->machine, move->guard, other->guard)))
            return false;
    }
    return true;
}

static int32_t cost_of(const ReservationTable *table, const Transport *move)
{
    uint32_t registers = table->target->register_count;
    if (move->form)
        return MOVE_COST * (int32_t)MAX(buses_count(move->form->buses), 1);
    bool reads = move->source && table->ranges[move->source].location < registers &&
                 !value_is_constant(graph_value(table->graph, move->value));
    /* Register ports are scarcer than buses, except where few buses reach each port. */
    int32_t access_cost = table->target->is_sparse ? MOVE_COST : 2 * MOVE_COST;
    return MOVE_COST + access_cost * (reads + (move->destination < registers));
}

static TransportId record(ReservationTable *table)
{
    TransportId id = table->transport_count;
    const Transport *move = &table->transports[id];
    TABLE_SET(table, table->transport_count, id + 1);
    TABLE_SET(table, table->values[move->value].transports, id);
    TABLE_SET(table, table->cost, table->cost + cost_of(table, move));
    if (move->cycle >= table->frontier)
        TABLE_SET(table, table->frontier, move->cycle + 1);
    return id;
}

static Transport *draft(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle)
{
    table->effort++;
    if (cycle < 0 || cycle >= table->horizon || table->transport_count == table->capacity)
        return NULL;
    Transport *move = &table->transports[table->transport_count];
    *move = (Transport){.value = value,
                        .destination = destination,
                        .source_socket = NO_ID,
                        .destination_socket = NO_ID,
                        .guard = NO_ID,
                        .later_guard = NO_ID,
                        .cycle = cycle,
                        .bus = NO_ID,
                        .vertex = NO_ID,
                        .next = table->values[value].transports};
    return move;
}

static bool enter_destination(ReservationTable *table, Transport *move, const Storage *to, BusSet buses,
                              uint32_t slot)
{
    ARRAY_EACH (id, to->input_ports) {
        const Port *port = &table->target->machine->ports.items[*id];
        BusSet visited = 0;
        move->buses = buses & port->input_buses;
        move->destination_socket = port->input_socket;
        if (move->buses &&
            (socket_is_idle(table, port->input_socket, slot) ||
             (move->guard != NO_ID && can_share(table, move, port->input_socket, slot))) &&
            match_bus(table, slot, table->transport_count, &visited)) {
            row_set(table, table->socket_rows + port->input_socket, move->cycle, move->cycle, true);
            return true;
        }
    }
    return false;
}

/* A socket that already reads the same register comes first, since it costs none. */
static bool leave_source(ReservationTable *table, Transport *move, const Storage *from, const Storage *to,
                         BusSet buses, uint32_t slot)
{
    for (int is_idle = 0; is_idle < 2; is_idle++)
        ARRAY_EACH (id, from->output_ports) {
            const Port *port = &table->target->machine->ports.items[*id];
            if (!(buses & port->output_buses) ||
                socket_is_idle(table, port->output_socket, slot) != is_idle ||
                (!is_idle && !can_share(table, move, port->output_socket, slot)))
                continue;
            move->source_socket = port->output_socket;
            if (enter_destination(table, move, to, buses & port->output_buses, slot)) {
                row_set(table, table->socket_rows + port->output_socket, move->cycle, move->cycle, true);
                return true;
            }
        }
    return false;
}

/* Under <trigger-invalidates-old-results/>, a result's register is lost from its trigger on. Returns the
 * first cycle that the move takes from its destination for that, or one after its own. */
static int32_t invalidation_start(const ReservationTable *table, const Transport *move)
{
    const Target *target = table->target;
    bool invalidates = target->machine->trigger_invalidates_old_results && move->source &&
                       !table_is_register(table, table->ranges[move->source].location) &&
                       target_location(target, move->destination)->terminal.kind == TERMINAL_REGISTER;
    return (invalidates ? table->ranges[move->source].trigger : move->cycle) + 1;
}

TransportId transport_move(ReservationTable *table, ValueId value_id, RangeId source, LocationId destination,
                           int32_t cycle, GuardId guard)
{
    const Target *target = table->target;
    const Value *value = graph_value(table->graph, value_id);
    const Storage *to = target_storage(target, target_storage_of(target, destination));
    const Storage *from =
        source ? target_storage(target, target_storage_of(target, table->ranges[source].location)) : NULL;
    uint32_t bits = MIN(value->bits, to->width_bits);
    BusSet buses = to->input_buses;
    if (guard != NO_ID)
        buses &= target->machine->guards.items[guard].buses;
    if (from)
        buses &= table->ranges[source].bits >= bits
                     ? from->output_buses & target->wide_buses[MIN(bits, from->width_bits)]
                     : 0;
    else if (value->kind != VALUE_UNDEFINED)
        buses &= value_short_buses(target, value, bits);
    else
        buses &= target_short_buses(target, 0, bits);
    Transport *move = buses ? draft(table, value_id, destination, cycle) : NULL;
    if (!move || is_full(table, table_slot(table, cycle)))
        return 0;
    move->source = source;
    move->guard = guard;
    int32_t lost = invalidation_start(table, move);
    if (lost <= cycle && !location_is_free(table, destination, lost, cycle))
        return 0;
    uint32_t slot = table_slot(table, cycle);
    if (!(from ? leave_source(table, move, from, to, buses, slot)
               : enter_destination(table, move, to, buses, slot)))
        return 0;
    row_set(table, destination, lost, cycle, true);
    if (source)
        range_read(table, source, cycle, false);
    return record(table);
}

TransportId transport_long_immediate(ReservationTable *table, ValueId value_id, LocationId destination,
                                     int32_t cycle)
{
    const Target *target = table->target;
    const Value *value = graph_value(table->graph, value_id);
    Transport *move = draft(table, value_id, destination, cycle);
    Slot *slot = move ? &table->slots[table_slot(table, cycle)] : NULL;
    if (!slot || slot->long_immediate)
        return 0;
    ARRAY_EACH (form, target->long_forms) {
        if (form->file != target_storage_of(target, destination) ||
            buses_count(slot->used) + buses_count(form->buses) > table->bus_count ||
            !target_long_fits(target, form, value->number, target->word_bits) ||
            !target_long_fits(target, form, value->other_number, target->word_bits))
            continue;
        uint32_t mark = table_mark(table);
        BusSet displaced = slot->used & form->buses;
        TABLE_SET(table, slot->blocked, form->buses);
        TABLE_SET(table, slot->used, slot->used & ~displaced);
        bool fits = true;
        BUSES_EACH (bus, displaced) {
            BusSet visited = 0;
            uint32_t index = table_slot(table, cycle);
            fits = fits && match_bus(table, index, table->bus_moves[(size_t)index * table->bus_count + bus],
                                     &visited);
        }
        if (fits) {
            move->form = form;
            TABLE_SET(table, slot->long_immediate, table->transport_count);
            return record(table);
        }
        table_undo(table, mark);
    }
    return 0;
}

static bool has_idle_socket(const ReservationTable *table, IdArray ports, bool is_input, uint32_t slot)
{
    ARRAY_EACH (id, ports) {
        const Port *port = &table->target->machine->ports.items[*id];
        if (socket_is_idle(table, is_input ? port->input_socket : port->output_socket, slot))
            return true;
    }
    return false;
}

bool transport_may_fit(const ReservationTable *table, StorageId from, StorageId to, int32_t cycle)
{
    if (cycle < 0 || cycle >= table->horizon)
        return false;
    uint32_t slot = table_slot(table, cycle);
    const Storage *destination = target_storage(table->target, to);
    return destination->input_buses & ~table->slots[slot].blocked && !is_full(table, slot) &&
           has_idle_socket(table, destination->input_ports, true, slot) &&
           (from == NO_ID ||
            has_idle_socket(table, target_storage(table->target, from)->output_ports, false, slot));
}

bool transport_restrict(ReservationTable *table, TransportId id, BusSet buses)
{
    Transport *move = &table->transports[id];
    uint32_t mark = table_mark(table), slot = table_slot(table, move->cycle);
    BusSet visited = 0;
    TABLE_SET(table, move->buses, move->buses & buses);
    if (buses & buses_only(move->bus))
        return true;
    TABLE_SET(table, table->slots[slot].used, table->slots[slot].used & ~buses_only(move->bus));
    if (match_bus(table, slot, id, &visited))
        return true;
    table_undo(table, mark);
    return false;
}

void transport_remove(ReservationTable *table, TransportId id)
{
    Transport *move = &table->transports[id];
    uint32_t index = table_slot(table, move->cycle);
    Slot *slot = &table->slots[index];
    TABLE_SET(table, move->is_removed, true);
    TABLE_SET(table, slot->used, slot->used & ~buses_only(move->bus));
    TABLE_SET(table, table->cost, table->cost - cost_of(table, move));
    row_set(table, move->destination, invalidation_start(table, move), move->cycle, false);
    bool is_shared = false;
    BUSES_EACH (bus, slot->used)
        is_shared |=
            table->transports[table->bus_moves[(size_t)index * table->bus_count + bus]].source_socket ==
            move->source_socket;
    if (!is_shared)
        row_set(table, table->socket_rows + move->source_socket, move->cycle, move->cycle, false);
    row_set(table, table->socket_rows + move->destination_socket, move->cycle, move->cycle, false);
}
