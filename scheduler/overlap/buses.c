/* A search with backtracking over sockets and buses; an instruction has few moves. */
#include "scheduler/overlap/buses.h"

enum { TRY_LIMIT = 300 };

typedef struct {
    BusSet buses; /* by its guard, its constant and its width */
    SocketId source_socket, destination_socket;
} Binder;

typedef struct {
    const Target *target;
    ScheduledMoveArray moves;
    Binder binders[MACHINE_BUS_LIMIT + 1];
    uint32_t tries;
} Search;

static const Storage *storage_of(const Target *target, LocationId location)
{
    return target_storage(target, target_storage_of(target, location));
}

/* Those that make the same of any immediate. */
static BusSet buses_like(const Machine *machine, const Bus *model)
{
    BusSet buses = 0;
    for (BusId id = 0; id < machine->buses.count; id++) {
        const Bus *bus = &machine->buses.items[id];
        if (bus->immediate_bits == model->immediate_bits && bus->width_bits == model->width_bits &&
            bus->immediate_sign_extends == model->immediate_sign_extends)
            buses |= buses_only(id);
    }
    return buses;
}

static BusSet buses_for(const Target *target, const ScheduledMove *move)
{
    const Machine *machine = target->machine;
    const Bus *known = move->bus == NO_ID ? NULL : &machine->buses.items[move->bus];
    const Storage *to = storage_of(target, move->destination);
    BusSet buses = to->input_buses;
    if (move->guard != NO_ID)
        buses &= machine->guards.items[move->guard].buses;
    if (move->source != NO_ID) {
        const Storage *from = storage_of(target, move->source);
        uint32_t bits = MIN(from->width_bits, to->width_bits);
        /* A word that serves only as a guard may have lost bits on its bus, and must arrive as it did. */
        BusSet carriers = known && known->width_bits < bits ? target->wide_buses[known->width_bits] &
                                                                  ~target->wide_buses[known->width_bits + 1]
                                                            : target->wide_buses[bits];
        return buses & from->output_buses & carriers;
    }
    BusSet makers = known ? buses_like(machine, known) : 0;
    if (move->constant.kind == CONSTANT_NUMBER)
        makers |= target_short_buses(target, move->constant.number, to->width_bits);
    return buses & makers;
}

/* Moves share a socket if they read the same place, or under opposite guards unless they read two ports. */
static bool sockets_are_free(const Search *search, uint32_t index)
{
    const Target *target = search->target;
    const ScheduledMove *move = &search->moves.items[index];
    const Binder *binder = &search->binders[index];
    for (uint32_t earlier = 0; earlier < index; earlier++) {
        const ScheduledMove *other = &search->moves.items[earlier];
        if (other->form)
            continue;
        bool is_exclusive = guards_are_opposite(target->machine, move->guard, other->guard);
        if (search->binders[earlier].destination_socket == binder->destination_socket && !is_exclusive)
            return false;
        if (move->source != NO_ID && search->binders[earlier].source_socket == binder->source_socket &&
            other->source != move->source &&
            !(is_exclusive &&
              target_storage_of(target, other->source) == target_storage_of(target, move->source)))
            return false;
    }
    return true;
}

static bool bind_from(Search *search, uint32_t index, BusSet used);

static bool bind_destination(Search *search, uint32_t index, BusSet buses, BusSet used)
{
    ScheduledMove *move = &search->moves.items[index];
    ARRAY_EACH (id, storage_of(search->target, move->destination)->input_ports) {
        const Port *port = &search->target->machine->ports.items[*id];
        search->binders[index].destination_socket = port->input_socket;
        if (!sockets_are_free(search, index))
            continue;
        BUSES_EACH (bus, buses & port->input_buses & ~used) {
            move->bus = bus;
            if (search->tries++ < TRY_LIMIT && bind_from(search, index + 1, used | buses_only(bus)))
                return true;
        }
    }
    return false;
}

static bool bind_from(Search *search, uint32_t index, BusSet used)
{
    if (index == search->moves.count)
        return true;
    const ScheduledMove *move = &search->moves.items[index];
    Binder *binder = &search->binders[index];
    if (move->form)
        return bind_from(search, index + 1, used);
    binder->source_socket = NO_ID;
    if (move->source == NO_ID)
        return bind_destination(search, index, binder->buses, used);
    ARRAY_EACH (id, storage_of(search->target, move->source)->output_ports) {
        const Port *port = &search->target->machine->ports.items[*id];
        binder->source_socket = port->output_socket;
        if (bind_destination(search, index, binder->buses & port->output_buses, used))
            return true;
    }
    return false;
}

/* Those with the fewest buses to choose from go first. */
static void sort_by_freedom(Search *search)
{
    ScheduledMove *moves = search->moves.items;
    for (uint32_t index = 1; index < search->moves.count; index++) {
        ScheduledMove move = moves[index];
        Binder binder = search->binders[index];
        uint32_t position = index;
        for (; position && buses_count(search->binders[position - 1].buses) > buses_count(binder.buses);
             position--) {
            moves[position] = moves[position - 1];
            search->binders[position] = search->binders[position - 1];
        }
        moves[position] = move;
        search->binders[position] = binder;
    }
}

bool assign_buses(const Target *target, ScheduledMoveArray moves)
{
    uint32_t bus_count = target->machine->buses.count, long_count = 0;
    if (moves.count > bus_count + 1)
        return false;
    Search search;
    search.target = target;
    search.moves = moves;
    search.tries = 0;
    BusSet blocked = 0;
    for (uint32_t index = 0; index < moves.count; index++) {
        const ScheduledMove *move = &moves.items[index];
        search.binders[index].buses = move->form ? 0 : buses_for(target, move);
        blocked |= move->form ? move->form->buses : 0;
        long_count += move->form != NULL;
    }
    if (long_count > 1 || moves.count - long_count + buses_count(blocked) > bus_count)
        return false;
    sort_by_freedom(&search);
    return bind_from(&search, 0, blocked);
}
