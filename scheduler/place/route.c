#include "scheduler/place/route.h"

#include "scheduler/place/place.h"
#include "scheduler/place/save.h"

/* How many cycles earlier than needed a move is tried. */
enum { OPERAND_SPAN = 10, FILE_TRIES = 3 };
/* In a loop, the copies that one route may try in all: a relay can be as long as any life. */
enum { RELAY_BUDGET = 12 };

static bool can_read(const Board *board, const Stay *stay, LocationId destination)
{
    return stay->kind != STAY_OPERAND &&
           (board_is_register(board, stay->location) || board_is_register(board, destination) ||
            board_optimises(board, OPTIMISE_BYPASSING) || board->is_risked[stay->value]);
}

/* A short immediate counts as a port: it takes no register. */
static TransportId move_from(Board *board, ValueId value, LocationId destination, int32_t cycle,
                             GuardId guard, Sources sources)
{
    TransportId move = 0;
    if (sources & FROM_PORTS && value_is_constant(graph_value(board->graph, value)))
        move = transport_move(board, value, 0, destination, cycle, guard);
    for (Sources kind = FROM_PORTS; kind <= FROM_REGISTERS && !move; kind++)
        for (StayId id = sources & kind ? board->values[value].stays : 0; id && !move;
             id = board->stays[id].next) {
            const Stay *stay = &board->stays[id];
            if (board_is_register(board, stay->location) == (kind == FROM_REGISTERS) &&
                can_read(board, stay, destination) && stay_covers(board, stay, cycle))
                move = transport_move(board, value, id, destination, cycle, guard);
        }
    return move;
}

TransportId route_direct(Board *board, ValueId value, LocationId destination, int32_t cycle, GuardId guard)
{
    return move_from(board, value, destination, cycle, guard, FROM_ANYWHERE);
}

static bool is_immediate_unit(const Board *board, StationId station)
{
    return station < board->target->machine->files.count &&
           board->target->machine->files.items[station].is_immediate_unit;
}

static bool takes_short(const Board *board, const Value *value, StationId id)
{
    const Station *station = target_station(board->target, id);
    if (value->kind == VALUE_UNDEFINED)
        return station->input_buses & target_short_buses(board->target, 0, 1);
    return station->input_buses &
           (station->width_bits == board->target->word_bits
                ? value->short_buses
                : target_short_buses(board->target, value->number, station->width_bits));
}

static uint32_t constant_distance(const Board *board, const Value *value, StationId station)
{
    const Target *target = board->target;
    if (takes_short(board, value, station))
        return 1;
    uint32_t least = UNREACHABLE;
    ARRAY_EACH (form, target->long_forms)
        if (target_long_fits(target, form, value->number, target->word_bits) &&
            target_long_fits(target, form, value->other_number, target->word_bits))
            least = MIN(least, form->file == station ? 1 : 1 + target_hops(target, form->file, station));
    for (FileId file = 0; least > 2 && file < target->machine->files.count; file++)
        if (target_station(target, file)->holds_words && takes_short(board, value, file))
            least = MIN(least, 1 + target_hops(target, file, station));
    return least;
}

/* From the stays that have begun by that cycle. */
static uint32_t distance_by(const Board *board, ValueId id, StationId station, int32_t cycle)
{
    const Value *value = graph_value(board->graph, id);
    uint32_t least = value_is_constant(value) ? constant_distance(board, value, station) : UNREACHABLE;
    STAYS_EACH (stay, board, id)
        if (board->stays[stay].kind != STAY_OPERAND && stay_first(board, &board->stays[stay]) <= cycle)
            least = MIN(least,
                        target_hops(board->target,
                                    target_station_of(board->target, board->stays[stay].location), station));
    return least;
}

uint32_t route_distance(const Board *board, ValueId id, StationId station)
{
    return distance_by(board, id, station, FAR_FUTURE);
}

/* From a source that is sure to be there. */
static uint32_t sure_distance(const Board *board, ValueId id, StationId station)
{
    const Value *value = graph_value(board->graph, id);
    StayId keeper = board->values[id].keeper;
    if (value_is_constant(value))
        return constant_distance(board, value, station);
    return keeper ? target_hops(board->target,
                                target_station_of(board->target, board->stays[keeper].location), station)
                  : route_distance(board, id, station);
}

Window route_window(const Board *board, ValueId id, StationId station, int32_t limit, Sources sources)
{
    const Value *value = graph_value(board->graph, id);
    if (value_is_constant(value) && sources & FROM_PORTS &&
        (station == NO_ID || takes_short(board, value, station)))
        return (Window){0, limit};
    Window window = {FAR_FUTURE, UNPLACED};
    STAYS_EACH (each, board, id) {
        const Stay *stay = &board->stays[each];
        int32_t first = stay_first(board, stay);
        if (stay->kind == STAY_OPERAND || first > limit ||
            !(sources & (board_is_register(board, stay->location) ? FROM_REGISTERS : FROM_PORTS)) ||
            (station != NO_ID &&
             target_hops(board->target, target_station_of(board->target, stay->location), station) != 1))
            continue;
        window.first = MIN(window.first, first);
        window.last = MAX(window.last, stay_last(board, stay, limit));
    }
    return window;
}

int32_t route_claim_start(const Board *board, ValueId id, int32_t cycle)
{
    const Value *value = graph_value(board->graph, id);
    if (!board->target->machine->trigger_invalidates_old_results || value->kind != VALUE_RESULT)
        return cycle + 1;
    STAYS_EACH (stay, board, id)
        if (board_is_register(board, board->stays[stay].location) &&
            stay_covers(board, &board->stays[stay], cycle))
            return cycle + 1;
    return MIN(board->cycles[value->producer], cycle) + 1;
}

static RegisterId free_register(const Board *board, IdArray registers, StationId file, int32_t from,
                                int32_t to)
{
    ARRAY_EACH (id, registers)
        if (target_station_of(board->target, *id) == file && location_is_free(board, *id, from, to))
            return *id;
    return NO_ID;
}

static TransportId move_by_copy(Board *board, ValueId value, LocationId destination, int32_t cycle,
                                GuardId guard, uint32_t depth);

StayId route_copy_at(Board *board, ValueId value, RegisterId holder, int32_t write, int32_t ready,
                     uint32_t depth)
{
    uint32_t mark = board_mark(board);
    StayId id = stay_add(board, value, holder, STAY_PLAIN, write + 1, ready);
    TransportId move = 0;
    if (id && is_immediate_unit(board, target_station_of(board->target, holder)))
        move = transport_long_immediate(board, value, holder, write);
    else if (id)
        move = depth ? move_by_copy(board, value, holder, write, NO_ID, depth)
                     : route_direct(board, value, holder, write, NO_ID);
    if (!move) {
        board_undo(board, mark);
        return 0;
    }
    board->stays[id].writer = move;
    return id;
}

/* Copies the value, in at most `depth` moves, to one of the registers in the file, to be read in `ready`. */
static StayId copy_to_file(Board *board, ValueId value, IdArray registers, StationId file, int32_t ready,
                           uint32_t depth)
{
    bool is_long = is_immediate_unit(board, file);
    Window window =
        is_long ? (Window){0, ready - 1} : route_window(board, value, file, ready - 1, FROM_ANYWHERE);
    StayId found = 0;
    /* The sooner a loop's old value is copied, the sooner the next can replace it. */
    const Value *copied = graph_value(board->graph, value);
    bool hurries =
        board->interval && copied->kind == VALUE_ENTRY && copied->commit != NO_ID && window.last < ready - 1;
    if (hurries)
        window.first = MAX(window.first, ready - board->interval);
    for (int32_t step = 0; !found && step <= MIN(window.last - window.first, COPY_SPAN); step++) {
        int32_t write = hurries ? window.first + step : window.last - step;
        if (!is_long && !transport_may_fit(board, NO_ID, file, write))
            continue;
        RegisterId holder =
            free_register(board, registers, file, route_claim_start(board, value, write), ready);
        if (holder == NO_ID && !hurries)
            break;
        found = holder == NO_ID ? 0 : route_copy_at(board, value, holder, write, ready, 0);
    }
    if (found || is_long)
        return found;
    /* In a loop a register lasts for one interval, so a longer life is a relay of copies. */
    bool relays = board->interval > 1 && window.last >= 0 && window.last < ready - board->interval;
    int32_t tries = relays || depth > 1 ? RELAY_SPAN : 0;
    for (int32_t write = relays ? ready - board->interval : ready - 1, step = 0;
         !found && tries && step < COPY_SPAN && write > 0 && write < ready;
         write += relays ? 1 : -1, step++) {
        RegisterId holder = transport_may_fit(board, NO_ID, file, write)
                                ? free_register(board, registers, file, write + 1, ready)
                                : NO_ID;
        if (holder != NO_ID) {
            if (board->interval && board->relay_count++ >= RELAY_BUDGET)
                break;
            found = route_copy_at(board, value, holder, write, ready, MAX(depth - 1, 1));
            tries -= relays ? 2 - (tries & 1) : 1;
        }
    }
    return found;
}

/* Through a register of a file that leads straight to the destination, with at most `depth` moves before. */
static TransportId move_by_copy(Board *board, ValueId value, LocationId destination, int32_t cycle,
                                GuardId guard, uint32_t depth)
{
    const Target *target = board->target;
    StationId to = target_station_of(board->target, destination);
    uint32_t file_count = target->machine->files.count, tries = FILE_TRIES;
    uint8_t distances[MACHINE_FILE_LIMIT];
    for (FileId file = 0; file < file_count; file++)
        distances[file] =
            board->graph->temporaries[file].count && target_hops(target, file, to) == 1 &&
                    transport_may_fit(board, file, to, cycle)
                ? 2 * distance_by(board, value, file, cycle - 1) - is_immediate_unit(board, file)
                : UINT8_MAX;
    for (uint32_t distance = 1; distance <= 2 * depth; distance++)
        for (uint32_t turn = 0; turn < file_count && tries; turn++) {
            FileId file = (turn + value) % file_count;
            if (distances[file] != distance ||
                free_register(board, board->graph->temporaries[file], file, cycle, cycle) == NO_ID)
                continue;
            tries--;
            uint32_t mark = board_mark(board);
            StayId copy = copy_to_file(board, value, board->graph->temporaries[file], file, cycle,
                                       MIN(sure_distance(board, value, file), depth));
            TransportId move = copy ? transport_move(board, value, copy, destination, cycle, guard) : 0;
            if (move)
                return move;
            board_undo(board, mark);
        }
    return 0;
}

/* A copy helps only if the destination is out of reach, or the value's sources are gone or cannot be read. */
static uint32_t copy_depth(const Board *board, ValueId value, LocationId destination, int32_t cycle,
                           GuardId guard)
{
    uint32_t distance = sure_distance(board, value, target_station_of(board->target, destination));
    if (distance >= UNREACHABLE)
        return 0;
    /* A port with no register is filled with the trigger, which may have taken the only long immediate. */
    if (target_location(board->target, destination)->is_fleeting &&
        value_is_constant(graph_value(board->graph, value)))
        return MAX(distance, 2);
    if (distance > 1 || guard != NO_ID || !board_optimises(board, OPTIMISE_BYPASSING))
        return MAX(distance - 1, 1 + (guard != NO_ID && board->target->is_sparse));
    return board->target->is_sparse || value_is_constant(graph_value(board->graph, value)) ||
           route_window(board, value, target_station_of(board->target, destination), cycle, FROM_ANYWHERE)
                   .last < cycle;
}

TransportId route_move(Board *board, ValueId value, LocationId destination, int32_t cycle, GuardId guard)
{
    TransportId move = route_direct(board, value, destination, cycle, guard);
    board->relay_count = 0;
    return move ? move
                : move_by_copy(board, value, destination, cycle, guard,
                               copy_depth(board, value, destination, cycle, guard));
}

static bool fill_port(Board *board, ValueId value, LocationId port, int32_t write, int32_t last,
                      Sources sources)
{
    uint32_t mark = board_mark(board);
    board->relay_count = 0;
    TransportId move = sources ? move_from(board, value, port, write, NO_ID, sources)
                               : move_by_copy(board, value, port, write, NO_ID,
                                              copy_depth(board, value, port, write, NO_ID));
    if (move && stay_add(board, value, port, STAY_OPERAND, write, last))
        return true;
    board_undo(board, mark);
    return false;
}

bool route_operand(Board *board, ValueId value, LocationId port, int32_t cycle, int32_t last)
{
    bool is_fleeting = target_location(board->target, port)->is_fleeting;
    if (board_optimises(board, OPTIMISE_OPERAND_SHARING) && !is_fleeting)
        STAYS_EACH (id, board, value)
            if (board->stays[id].location == port && board->stays[id].kind == STAY_OPERAND &&
                board->stays[id].from <= cycle && stay_covers(board, &board->stays[id], last)) {
                stay_read(board, id, last, true);
                return true;
            }
    if (!location_is_free(board, port, cycle, last))
        return false;
    int32_t earliest = cycle;
    while (!is_fleeting && earliest > cycle - OPERAND_SPAN &&
           location_is_free(board, port, earliest - 1, last))
        earliest--;
    StationId station = target_station_of(board->target, port);
    for (Sources sources = FROM_PORTS; sources <= FROM_REGISTERS; sources++) {
        Window window = route_window(board, value, station, cycle, sources);
        for (int32_t write = window.last; write >= MAX(window.first, earliest); write--)
            if (fill_port(board, value, port, write, last, sources))
                return true;
    }
    /* The trigger's constant may hold the only immediate register for as long as its guard is on its way. */
    bool persists =
        !board->interval && board->target->is_sparse && value_is_constant(graph_value(board->graph, value));
    for (int32_t write = cycle, tries = persists ? OPERAND_SPAN : RELAY_SPAN; tries && write >= earliest;
         write--)
        if (transport_may_fit(board, NO_ID, station, write)) {
            if (fill_port(board, value, port, write, last, 0))
                return true;
            tries--;
        }
    return false;
}

static GuardId read_guard(Board *board, ValueId value, bool is_inverted, int32_t cycle, BusSet buses)
{
    STAYS_EACH (id, board, value) {
        const Location *location = target_location(board->target, board->stays[id].location);
        GuardId guard = location->guards[is_inverted];
        if (guard != NO_ID && board->stays[id].kind != STAY_OPERAND &&
            board->target->machine->guards.items[guard].buses & buses &&
            stay_covers(board, &board->stays[id], cycle - location->guard_cycles)) {
            stay_read(board, id, cycle - location->guard_cycles, true);
            return guard;
        }
    }
    return NO_ID;
}

static bool copy_to_guard_register(Board *board, ValueId value, int32_t cycle)
{
    const Target *target = board->target;
    StationId tried = NO_ID;
    board->relay_count = 0;
    ARRAY_EACH (id, target->guard_registers) {
        const Location *location = target_location(target, *id);
        if (location->station != tried && cycle > location->guard_cycles &&
            copy_to_file(board, value, target->guard_registers, location->station,
                         cycle - location->guard_cycles, sure_distance(board, value, location->station)))
            return true;
        tried = location->station;
    }
    return false;
}

/* When every guard register is kept for some later use, one of those values moves out. */
static bool free_guard_register(Board *board)
{
    StayId victim = 0;
    ARRAY_EACH (id, board->target->guard_registers) {
        StayId open = board->open_stays[*id];
        if (!open)
            return false;
        if (!board->stays[open].pins && (!victim || board->stays[open].to < board->stays[victim].to))
            victim = open;
    }
    if (!victim || !save_value(board, board->stays[victim].value))
        return false;
    stays_drop_unread(board, board->stays[victim].value, FAR_FUTURE);
    return true;
}

GuardId route_guard(Board *board, ValueId value, bool is_inverted, int32_t cycle, BusSet buses)
{
    GuardId guard = read_guard(board, value, is_inverted, cycle, buses);
    if (guard != NO_ID)
        return guard;
    uint32_t mark = board_mark(board);
    bool is_there = board->target->guard_registers.count
                        ? copy_to_guard_register(board, value, cycle) ||
                              (free_guard_register(board) && copy_to_guard_register(board, value, cycle))
                        : place_guard_test(board, value, is_inverted, cycle);
    guard = is_there ? read_guard(board, value, is_inverted, cycle, buses) : NO_ID;
    if (guard == NO_ID)
        board_undo(board, mark);
    return guard;
}
