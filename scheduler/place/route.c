/* Routing: getting a value to a port or a register in a given cycle.
 *
 * The problem. A value may be in several places at once, each for a span of cycles (its live ranges): in the
 * port of the unit that made it, in registers, or, if it is a constant, in any immediate field. Buses need
 * not connect these to the destination, or may be taken in that cycle.
 *
 * The method, from cheap to dear. An operand that is already in its port needs no move. Else one move is
 * tried from each live range that covers the cycle or can be prolonged to it, ports before registers; an
 * operand that is no trigger may also move in an earlier cycle, and wait in its port. Else the value is first
 * copied to a register of a file that reaches the destination, which is the same problem one cycle earlier,
 * to the depth that the target's table of hops says is needed. A long immediate is such a copy. In a loop a
 * register holds a value for at most one interval, so a longer life is a relay of copies. A guard is routed
 * like an operand, to a guard register.
 *
 * The invariants: a move reads a live range that covers its cycle and has all the bits that its destination
 * can take; a copy's register is free for the whole of its range; and a route that fails leaves the table as
 * it was.
 *
 * An example. LSU.out holds x in cycles 3 and 4, and MUL needs x in cycle 6. No range covers cycle 6, so a
 * file next to MUL is chosen, and a cycle in which x can reach it, the latest first: 4 has no free bus, 3
 * has. That gives "3: LSU.out -> r7" and "6: r7 -> MUL", and r7 is taken in cycles 4 to 6 only. */
#include "scheduler/place/route.h"

#include "scheduler/place/place.h"
#include "scheduler/place/save.h"

/* How many cycles earlier than needed a move is tried. */
enum { OPERAND_SPAN = 10, FILE_TRIES = 3 };
/* In a loop, the copies that one route may try in all: a relay can be as long as any life. */
enum { RELAY_BUDGET = 12 };

static bool can_read(const ReservationTable *table, const LiveRange *range, LocationId destination)
{
    return range->kind != RANGE_OPERAND &&
           (table_is_register(table, range->location) || table_is_register(table, destination) ||
            table_optimises(table, OPTIMISE_BYPASSING) || table->is_bypass_only[range->value]);
}

/* A short immediate counts as a port: it takes no register. */
static TransportId move_from(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                             GuardId guard, Sources sources)
{
    TransportId move = 0;
    if (sources & FROM_PORTS && value_is_constant(graph_value(table->graph, value)))
        move = transport_move(table, value, 0, destination, cycle, guard);
    for (Sources kind = FROM_PORTS; kind <= FROM_REGISTERS && !move; kind++)
        for (RangeId id = sources & kind ? table->values[value].ranges : 0; id && !move;
             id = table->ranges[id].next) {
            const LiveRange *range = &table->ranges[id];
            if (table_is_register(table, range->location) == (kind == FROM_REGISTERS) &&
                can_read(table, range, destination) && range_covers(table, range, cycle))
                move = transport_move(table, value, id, destination, cycle, guard);
        }
    return move;
}

TransportId route_direct(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                         GuardId guard)
{
    return move_from(table, value, destination, cycle, guard, FROM_ANYWHERE);
}

static bool is_immediate_unit(const ReservationTable *table, StorageId storage)
{
    return storage < table->target->machine->files.count &&
           table->target->machine->files.items[storage].is_immediate_unit;
}

static bool takes_short(const ReservationTable *table, const Value *value, StorageId id)
{
    const Storage *storage = target_storage(table->target, id);
    if (value->kind == VALUE_UNDEFINED)
        return storage->input_buses & target_short_buses(table->target, 0, 1);
    return storage->input_buses & value_short_buses(table->target, value, storage->width_bits);
}

static uint32_t constant_distance(const ReservationTable *table, const Value *value, StorageId storage)
{
    const Target *target = table->target;
    if (takes_short(table, value, storage))
        return 1;
    uint32_t least = UNREACHABLE;
    ARRAY_EACH (form, target->long_forms)
        if (target_long_fits(target, form, value->number, target->word_bits) &&
            target_long_fits(target, form, value->other_number, target->word_bits))
            least = MIN(least, form->file == storage ? 1 : 1 + target_hops(target, form->file, storage));
    for (FileId file = 0; least > 2 && file < target->machine->files.count; file++)
        if (target_storage(target, file)->holds_words && takes_short(table, value, file))
            least = MIN(least, 1 + target_hops(target, file, storage));
    return least;
}

/* From the ranges that have begun by that cycle. */
static uint32_t distance_by(const ReservationTable *table, ValueId id, StorageId storage, int32_t cycle)
{
    const Value *value = graph_value(table->graph, id);
    uint32_t least = value_is_constant(value) ? constant_distance(table, value, storage) : UNREACHABLE;
    RANGES_EACH(range, table, id)
    if (table->ranges[range].kind != RANGE_OPERAND && range_first(table, &table->ranges[range]) <= cycle)
        least =
            MIN(least, target_hops(table->target,
                                   target_storage_of(table->target, table->ranges[range].location), storage));
    return least;
}

uint32_t route_distance(const ReservationTable *table, ValueId id, StorageId storage)
{
    return distance_by(table, id, storage, FAR_FUTURE);
}

/* From a source that is sure to be there. */
static uint32_t sure_distance(const ReservationTable *table, ValueId id, StorageId storage)
{
    const Value *value = graph_value(table->graph, id);
    RangeId open_range = table->values[id].open_range;
    if (value_is_constant(value))
        return constant_distance(table, value, storage);
    return open_range
               ? target_hops(table->target,
                             target_storage_of(table->target, table->ranges[open_range].location), storage)
               : route_distance(table, id, storage);
}

Window route_window(const ReservationTable *table, ValueId id, StorageId storage, int32_t limit,
                    Sources sources)
{
    const Value *value = graph_value(table->graph, id);
    if (value_is_constant(value) && sources & FROM_PORTS &&
        (storage == NO_ID || takes_short(table, value, storage)))
        return (Window){0, limit};
    Window window = {FAR_FUTURE, UNPLACED};
    RANGES_EACH(each, table, id)
    {
        const LiveRange *range = &table->ranges[each];
        int32_t first = range_first(table, range);
        if (range->kind == RANGE_OPERAND || first > limit ||
            !(sources & (table_is_register(table, range->location) ? FROM_REGISTERS : FROM_PORTS)) ||
            (storage != NO_ID &&
             target_hops(table->target, target_storage_of(table->target, range->location), storage) != 1))
            continue;
        window.first = MIN(window.first, first);
        window.last = MAX(window.last, range_last(table, range, limit));
    }
    return window;
}

int32_t route_claim_start(const ReservationTable *table, ValueId id, int32_t cycle)
{
    const Value *value = graph_value(table->graph, id);
    if (!table->target->machine->trigger_invalidates_old_results || value->kind != VALUE_RESULT)
        return cycle + 1;
    RANGES_EACH(range, table, id)
    if (table_is_register(table, table->ranges[range].location) &&
        range_covers(table, &table->ranges[range], cycle))
        return cycle + 1;
    return MIN(table->cycles[value->producer], cycle) + 1;
}

static RegisterId free_register(const ReservationTable *table, IdArray registers, StorageId file,
                                int32_t from, int32_t to)
{
    ARRAY_EACH (id, registers)
        if (target_storage_of(table->target, *id) == file && location_is_free(table, *id, from, to))
            return *id;
    return NO_ID;
}

static TransportId move_by_copy(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                                GuardId guard, uint32_t depth);

RangeId route_copy_at(ReservationTable *table, ValueId value, RegisterId holder, int32_t write, int32_t ready,
                      uint32_t depth)
{
    uint32_t mark = table_mark(table);
    RangeId id = range_add(table, value, holder, RANGE_PLAIN, write + 1, ready);
    TransportId move = 0;
    if (id && is_immediate_unit(table, target_storage_of(table->target, holder)))
        move = transport_long_immediate(table, value, holder, write);
    else if (id)
        move = depth ? move_by_copy(table, value, holder, write, NO_ID, depth)
                     : route_direct(table, value, holder, write, NO_ID);
    if (!move) {
        table_undo(table, mark);
        return 0;
    }
    table->ranges[id].writer = move;
    return id;
}

/* Copies the value, in at most `depth` moves, to one of the registers in the file, to be read in `ready`. */
static RangeId copy_to_file(ReservationTable *table, ValueId value, IdArray registers, StorageId file,
                            int32_t ready, uint32_t depth)
{
    bool is_long = is_immediate_unit(table, file);
    Window window =
        is_long ? (Window){0, ready - 1} : route_window(table, value, file, ready - 1, FROM_ANYWHERE);
    RangeId found = 0;
    /* The sooner a loop's old value is copied, the sooner the next can replace it. */
    const Value *copied = graph_value(table->graph, value);
    bool hurries =
        table->interval && copied->kind == VALUE_ENTRY && copied->commit != NO_ID && window.last < ready - 1;
    if (hurries)
        window.first = MAX(window.first, ready - table->interval);
    for (int32_t step = 0; !found && step <= MIN(window.last - window.first, COPY_SPAN); step++) {
        int32_t write = hurries ? window.first + step : window.last - step;
        if (!is_long && !transport_may_fit(table, NO_ID, file, write))
            continue;
        RegisterId holder =
            free_register(table, registers, file, route_claim_start(table, value, write), ready);
        if (holder == NO_ID && !hurries)
            break;
        found = holder == NO_ID ? 0 : route_copy_at(table, value, holder, write, ready, 0);
    }
    if (found || is_long)
        return found;
    /* In a loop a register lasts for one interval, so a longer life is a relay of copies. */
    bool relays = table->interval > 1 && window.last >= 0 && window.last < ready - table->interval;
    int32_t tries = relays || depth > 1 ? RELAY_SPAN : 0;
    for (int32_t write = relays ? ready - table->interval : ready - 1, step = 0;
         !found && tries && step < COPY_SPAN && write > 0 && write < ready;
         write += relays ? 1 : -1, step++) {
        RegisterId holder = transport_may_fit(table, NO_ID, file, write)
                                ? free_register(table, registers, file, write + 1, ready)
                                : NO_ID;
        if (holder != NO_ID) {
            if (table->interval && table->relay_count++ >= RELAY_BUDGET)
                break;
            found = route_copy_at(table, value, holder, write, ready, MAX(depth - 1, 1));
            tries--;
        }
    }
    return found;
}

/* Through a register of a file that leads straight to the destination, with at most `depth` moves before. */
static TransportId move_by_copy(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                                GuardId guard, uint32_t depth)
{
    const Target *target = table->target;
    StorageId to = target_storage_of(table->target, destination);
    uint32_t file_count = target->machine->files.count, tries = FILE_TRIES;
    bool is_vector = graph_value(table->graph, value)->bits > target->word_bits;
    uint8_t distances[MACHINE_FILE_LIMIT];
    for (FileId file = 0; file < file_count; file++)
        distances[file] =
            table->graph->temporaries[file].count &&
                    target_storage(target, file)->holds_vectors == is_vector &&
                    target_hops(target, file, to) == 1 && transport_may_fit(table, file, to, cycle)
                ? 2 * distance_by(table, value, file, cycle - 1) - is_immediate_unit(table, file)
                : UINT8_MAX;
    for (uint32_t distance = 1; distance <= 2 * depth; distance++)
        for (uint32_t turn = 0; turn < file_count && tries; turn++) {
            FileId file = (turn + value) % file_count;
            if (distances[file] != distance ||
                free_register(table, table->graph->temporaries[file], file, cycle, cycle) == NO_ID)
                continue;
            tries--;
            uint32_t mark = table_mark(table);
            RangeId copy = copy_to_file(table, value, table->graph->temporaries[file], file, cycle,
                                        MIN(sure_distance(table, value, file), depth));
            TransportId move = copy ? transport_move(table, value, copy, destination, cycle, guard) : 0;
            if (move)
                return move;
            table_undo(table, mark);
        }
    return 0;
}

/* A copy helps only if the destination is out of reach, or the value's sources are gone or cannot be read. */
static uint32_t copy_depth(const ReservationTable *table, ValueId value, LocationId destination,
                           int32_t cycle, GuardId guard)
{
    uint32_t distance = sure_distance(table, value, target_storage_of(table->target, destination));
    if (distance >= UNREACHABLE)
        return 0;
    /* A port with no register is filled with the trigger, which may have taken the only long immediate. */
    if (target_location(table->target, destination)->is_unlatched &&
        value_is_constant(graph_value(table->graph, value)))
        return MAX(distance, 2);
    if (distance > 1 || guard != NO_ID || !table_optimises(table, OPTIMISE_BYPASSING))
        return MAX(distance - 1, 1 + (guard != NO_ID && table->target->is_sparse));
    return table->target->is_sparse || value_is_constant(graph_value(table->graph, value)) ||
           route_window(table, value, target_storage_of(table->target, destination), cycle, FROM_ANYWHERE)
                   .last < cycle;
}

TransportId route_move(ReservationTable *table, ValueId value, LocationId destination, int32_t cycle,
                       GuardId guard)
{
    TransportId move = route_direct(table, value, destination, cycle, guard);
    table->relay_count = 0;
    return move ? move
                : move_by_copy(table, value, destination, cycle, guard,
                               copy_depth(table, value, destination, cycle, guard));
}

static bool fill_port(ReservationTable *table, ValueId value, LocationId port, int32_t write, int32_t last,
                      Sources sources)
{
    uint32_t mark = table_mark(table);
    table->relay_count = 0;
    TransportId move = sources ? move_from(table, value, port, write, NO_ID, sources)
                               : move_by_copy(table, value, port, write, NO_ID,
                                              copy_depth(table, value, port, write, NO_ID));
    if (move && range_add(table, value, port, RANGE_OPERAND, write, last))
        return true;
    table_undo(table, mark);
    return false;
}

bool route_operand(ReservationTable *table, ValueId value, LocationId port, int32_t cycle, int32_t last)
{
    bool is_unlatched = target_location(table->target, port)->is_unlatched;
    if (table_optimises(table, OPTIMISE_OPERAND_SHARING) && !is_unlatched)
        RANGES_EACH(id, table, value)
    if (table->ranges[id].location == port && table->ranges[id].kind == RANGE_OPERAND &&
        table->ranges[id].from <= cycle && range_covers(table, &table->ranges[id], last)) {
        range_read(table, id, last, true);
        return true;
    }
    if (!location_is_free(table, port, cycle, last))
        return false;
    int32_t earliest = cycle;
    while (!is_unlatched && earliest > cycle - OPERAND_SPAN &&
           location_is_free(table, port, earliest - 1, last))
        earliest--;
    StorageId storage = target_storage_of(table->target, port);
    for (Sources sources = FROM_PORTS; sources <= FROM_REGISTERS; sources++) {
        Window window = route_window(table, value, storage, cycle, sources);
        for (int32_t write = window.last; write >= MAX(window.first, earliest); write--)
            if (fill_port(table, value, port, write, last, sources))
                return true;
    }
    /* The trigger's constant may hold the only immediate register for as long as its guard is on its way. */
    bool persists =
        !table->interval && table->target->is_sparse && value_is_constant(graph_value(table->graph, value));
    for (int32_t write = cycle, tries = persists ? OPERAND_SPAN : RELAY_SPAN; tries && write >= earliest;
         write--)
        if (transport_may_fit(table, NO_ID, storage, write)) {
            if (fill_port(table, value, port, write, last, 0))
                return true;
            tries--;
        }
    return false;
}

static GuardId read_guard(ReservationTable *table, ValueId value, bool is_inverted, int32_t cycle,
                          BusSet buses)
{
    RANGES_EACH(id, table, value)
    {
        const Location *location = target_location(table->target, table->ranges[id].location);
        GuardId guard = location->guards[is_inverted];
        if (guard != NO_ID && table->ranges[id].kind != RANGE_OPERAND &&
            table->target->machine->guards.items[guard].buses & buses &&
            range_covers(table, &table->ranges[id], cycle - location->guard_cycles)) {
            range_read(table, id, cycle - location->guard_cycles, true);
            return guard;
        }
    }
    return NO_ID;
}

static bool copy_to_guard_register(ReservationTable *table, ValueId value, int32_t cycle)
{
    const Target *target = table->target;
    StorageId tried = NO_ID;
    table->relay_count = 0;
    ARRAY_EACH (id, target->guard_registers) {
        const Location *location = target_location(target, *id);
        if (location->storage != tried && cycle > location->guard_cycles &&
            copy_to_file(table, value, target->guard_registers, location->storage,
                         cycle - location->guard_cycles, sure_distance(table, value, location->storage)))
            return true;
        tried = location->storage;
    }
    return false;
}

/* When every guard register is kept for some later use, one of those values moves out. */
static bool free_guard_register(ReservationTable *table)
{
    RangeId victim = 0;
    ARRAY_EACH (id, table->target->guard_registers) {
        RangeId open = table->open_ranges[*id];
        if (!open)
            return false;
        if (!table->ranges[open].pins && (!victim || table->ranges[open].to < table->ranges[victim].to))
            victim = open;
    }
    if (!victim || !save_value(table, table->ranges[victim].value))
        return false;
    ranges_drop_unread(table, table->ranges[victim].value, FAR_FUTURE);
    return true;
}

GuardId route_guard(ReservationTable *table, ValueId value, bool is_inverted, int32_t cycle, BusSet buses)
{
    GuardId guard = read_guard(table, value, is_inverted, cycle, buses);
    if (guard != NO_ID)
        return guard;
    uint32_t mark = table_mark(table);
    bool is_there = table->target->guard_registers.count
                        ? copy_to_guard_register(table, value, cycle) ||
                              (free_guard_register(table) && copy_to_guard_register(table, value, cycle))
                        : place_guard_test(table, value, is_inverted, cycle);
    guard = is_there ? read_guard(table, value, is_inverted, cycle, buses) : NO_ID;
    if (guard == NO_ID)
        table_undo(table, mark);
    return guard;
}
