/* The cheapest route for one use of a value in a sketch, at the present prices. It reads one of the value's
 * holdings, or adds a few copies to one. Holdings count their readers, so uses share them, and a copy goes
 * when its last reader does. */
#include "scheduler/place/sketch.h"
#include "scheduler/tuning.h"

/* Moves on the way; and the cycles that are tried for one, at the start of its window and at the end. */
enum { HOP_LIMIT = 4, EARLY_TRIES = 3, LATE_TRIES = 2, OPERAND_TRIES = 3, POOL_TRIES = 2 };
enum { LEAST_COPY_COST = 2 * (MOVE_COST + FILE_ACCESS_COST) };

typedef struct {
    int32_t pool, cycle, bus_classes;
} Hop;

/* From `source`, a move into each hop's pool in turn. A last hop with no pool leads to the use. */
typedef struct {
    int32_t cost;
    HoldingId source;
    uint32_t hop_count;
    Hop hops[HOP_LIMIT];
} Route;

static Holding *holding_at(const Sketch *sketch, HoldingId id)
{
    return &sketch->holdings.items[id];
}

static bool is_file(const Sketch *sketch, int32_t storage)
{
    return (uint32_t)storage < sketch->target->machine->files.count;
}

static int32_t price_of(const Sketch *sketch, ResourceId resource, int32_t cycle)
{
    const Cell *cell = sketch_cell(sketch, resource, cycle);
    return cell->claims >= cell->capacity ? cell->price : 0;
}

static int32_t price_of_room(const Sketch *sketch, ResourceId room, int32_t from, int32_t to, int32_t bound)
{
    int32_t price = 0;
    for (int32_t cycle = from; room != NOTHING && cycle <= to && price < bound; cycle++)
        price += price_of(sketch, room, cycle);
    return price;
}

static int32_t classes_of(const Sketch *sketch, BusSet buses)
{
    int32_t classes = 0;
    for (uint32_t index = 0; index < sketch->bus_class_count; index++)
        classes |= !(buses & ~sketch->bus_classes[index]) << index;
    return classes;
}

static int32_t price_of_bus(const Sketch *sketch, int32_t classes, int32_t cycle)
{
    int32_t price = MOVE_COST;
    for (uint32_t left = (uint32_t)classes; left; left &= left - 1)
        price += price_of(sketch, __builtin_ctz(left), cycle);
    return price;
}

static void claim_bus(Sketch *sketch, int32_t classes, int32_t cycle, int32_t sign)
{
    sketch->cost += sign * MOVE_COST;
    for (uint32_t left = (uint32_t)classes; left; left &= left - 1)
        sketch_claim(sketch, __builtin_ctz(left), cycle, sign);
}

static bool is_bypassed(const Holding *holding, int32_t cycle)
{
    return holding->kind == HOLDING_CARRIED && cycle < holding->first && holding->source != NOTHING;
}

static bool covers(const Holding *holding, int32_t cycle)
{
    return cycle >= holding->first && cycle <= holding->last;
}

static int32_t price_of_read(const Sketch *sketch, const Holding *holding, int32_t cycle, bool moves,
                             int32_t bound)
{
    int32_t price = price_of_room(sketch, holding->room, holding->to + 1, cycle, bound);
    if (moves && is_file(sketch, holding->storage) && !holding->movers[sketch->rows[cycle]])
        price += FILE_ACCESS_COST + price_of(sketch, sketch->file_reads + holding->storage, cycle);
    return price;
}

const LongImmediateForm *sketch_long_form(const Sketch *sketch, ValueId id, FileId file)
{
    const Target *target = sketch->target;
    const Value *value = graph_value(sketch->graph, id);
    ARRAY_EACH (form, target->long_forms)
        if (form->file == file && target_long_fits(target, form, value->number, target->word_bits) &&
            target_long_fits(target, form, value->other_number, target->word_bits))
            return form;
    return NULL;
}

static bool is_immediate_unit(const Sketch *sketch, int32_t storage)
{
    return is_file(sketch, storage) && sketch->target->machine->files.items[storage].is_immediate_unit;
}

static BusSet immediate_buses(const Sketch *sketch, const Value *value, const Storage *to)
{
    const Target *target = sketch->target;
    if (value->kind == VALUE_UNDEFINED)
        return target_short_buses(target, 0, 1);
    return to->width_bits >= target->word_bits ? value->short_buses
                                               : target_short_buses(target, value->number, to->width_bits);
}

static BusSet connecting_buses(const Sketch *sketch, const Value *value, int32_t source, const Storage *to)
{
    const Storage *from = target_storage(sketch->target, (StorageId)source);
    uint32_t bits = MIN(value->bits, to->width_bits);
    if (from->width_bits < bits && is_file(sketch, source) && !is_immediate_unit(sketch, source))
        return 0;
    return from->output_buses & to->input_buses & sketch->target->wide_buses[MIN(bits, from->width_bits)];
}

static void consider_move(const Sketch *sketch, Route *best, HoldingId source, BusSet buses, int32_t cycle,
                          int32_t cost)
{
    if (cost + MOVE_COST >= best->cost)
        return;
    int32_t classes = classes_of(sketch, buses);
    cost += price_of_bus(sketch, classes, cycle);
    if (cost < best->cost) {
        best->cost = cost;
        best->source = source;
        best->hop_count = 1;
        best->hops[0] = (Hop){NOTHING, cycle, classes};
    }
}

static Route route_within(int32_t bound)
{
    Route route;
    route.cost = bound;
    route.source = UNROUTED;
    route.hop_count = 0;
    return route;
}

static Route find_direct_move(const Sketch *sketch, ValueId id, const Storage *to, int32_t cycle,
                              int32_t bound)
{
    const Value *value = graph_value(sketch->graph, id);
    Route best = route_within(bound);
    BusSet buses = value_is_constant(value) ? immediate_buses(sketch, value, to) & to->input_buses : 0;
    if (buses)
        consider_move(sketch, &best, IMMEDIATE, buses, cycle, 0);
    for (HoldingId each = sketch->holdings_of[id]; each != NOTHING; each = holding_at(sketch, each)->next) {
        const Holding *holding = holding_at(sketch, each);
        const Holding *port = is_bypassed(holding, cycle) ? holding_at(sketch, holding->source) : NULL;
        if (holding->kind == HOLDING_OPERAND ||
            !(port ? covers(port, cycle + sketch->interval) : covers(holding, cycle)))
            continue;
        buses =
            connecting_buses(sketch, value, holding->storage, to) &
            (port ? target_storage(sketch->target, (StorageId)port->storage)->output_buses : to->input_buses);
        if (buses)
            consider_move(
                sketch, &best, each, buses, cycle,
                price_of_read(sketch, holding, cycle, true, best.cost) +
                    (port ? price_of_read(sketch, port, cycle + sketch->interval, true, best.cost) : 0));
    }
    return best;
}

static Route find_move(const Sketch *sketch, ValueId id, const Storage *to, int32_t cycle, int32_t copies,
                       int32_t bound);

static Route find_long_immediate(const Sketch *sketch, ValueId id, FileId file, int32_t cycle, int32_t bound)
{
    const LongImmediateForm *form = sketch_long_form(sketch, id, file);
    Route route = route_within(bound);
    if (form)
        consider_move(sketch, &route, IMMEDIATE, form->buses, cycle,
                      price_of(sketch, sketch->long_immediates, cycle));
    return route;
}

/* The cycles in which a copy of the value could be written: the first, and the last that needs no relay. */
static void find_source_window(const Sketch *sketch, ValueId id, int32_t *first, int32_t *last)
{
    *first = FAR_FUTURE;
    *last = 0;
    for (HoldingId each = sketch->holdings_of[id]; each != NOTHING; each = holding_at(sketch, each)->next) {
        const Holding *holding = holding_at(sketch, each);
        if (holding->kind == HOLDING_CARRIED && holding->source != NOTHING) {
            *first = MIN(*first, holding_at(sketch, holding->source)->first - sketch->interval);
            *last = MAX(*last, holding_at(sketch, holding->source)->last - sketch->interval);
        }
        if (holding->kind != HOLDING_OPERAND && holding->first < sketch->horizon) {
            *first = MIN(*first, holding->first);
            *last = MAX(*last, holding->last);
        }
    }
}

/* A new copy in the pool, to be read in the cycle `ready`. */
static Route find_copy(const Sketch *sketch, ValueId id, const Pool *pool, int32_t ready, int32_t copies,
                       int32_t bound)
{
    const Value *value = graph_value(sketch->graph, id);
    Route best = route_within(bound);
    bool is_long = is_immediate_unit(sketch, (int32_t)pool->file);
    if (MOVE_COST + (is_long ? 0 : FILE_ACCESS_COST) >= bound)
        return best;
    int32_t first = ready - EARLY_TRIES - 1, last = FAR_FUTURE;
    if (!value_is_constant(value))
        find_source_window(sketch, id, &first, &last);
    first = MAX(MAX(first, ready - sketch->interval), 0);
    bool relays = last < first;
    last = MIN(relays ? first + EARLY_TRIES : last, ready - 1);
    for (int32_t write = last; write >= first; write--) {
        if (write <= last - LATE_TRIES)
            write = MIN(write, first + EARLY_TRIES - 1);
        int32_t cost = is_long ? 0
                               : FILE_ACCESS_COST +
                                     price_of(sketch, sketch->file_writes + (ResourceId)pool->file, write);
        cost += price_of_room(sketch, pool->room, write + 1, ready, best.cost - cost);
        if (cost + MOVE_COST >= best.cost)
            continue;
        bool may_relay = relays || value_is_constant(value) || (pool->holds_guards && write == last);
        Route route = is_long ? find_long_immediate(sketch, id, pool->file, write, best.cost - cost)
                              : find_move(sketch, id, target_storage(sketch->target, pool->file), write,
                                          may_relay ? copies : 0, best.cost - cost);
        if (route.source == UNROUTED)
            continue;
        best = route;
        best.cost += cost;
        best.hops[best.hop_count - 1].pool = (int32_t)(pool - sketch->pools.items);
    }
    return best;
}

static bool can_wait_in(const Sketch *sketch, const Value *value, const Pool *pool)
{
    if (is_immediate_unit(sketch, (int32_t)pool->file))
        return value_is_constant(value);
    if (value_is_constant(value) && !sketch->target->is_sparse)
        return false;
    return pool->holds_guards
               ? value->bits == 1
               : storage_holds(sketch->target, target_storage(sketch->target, pool->file), value->bits);
}

/* By way of so many new copies at most. */
static Route find_move(const Sketch *sketch, ValueId id, const Storage *to, int32_t cycle, int32_t copies,
                       int32_t bound)
{
    const Value *value = graph_value(sketch->graph, id);
    Route best = find_direct_move(sketch, id, to, cycle, bound);
    if (!copies || best.cost <= LEAST_COPY_COST - FILE_ACCESS_COST ||
        (best.source == IMMEDIATE && best.hop_count) || !sketch->pools.count)
        return best;
    uint32_t start = random_below(sketch->random, sketch->pools.count), tries = 0;
    for (uint32_t turn = 0; turn < sketch->pools.count; turn++) {
        const Pool *pool = &sketch->pools.items[(start + turn) % sketch->pools.count];
        BusSet buses =
            can_wait_in(sketch, value, pool) ? connecting_buses(sketch, value, (int32_t)pool->file, to) : 0;
        if (!buses || (!is_immediate_unit(sketch, (int32_t)pool->file) && tries++ >= POOL_TRIES))
            continue;
        int32_t classes = classes_of(sketch, buses);
        int32_t cost = price_of_bus(sketch, classes, cycle) + FILE_ACCESS_COST +
                       price_of(sketch, sketch->file_reads + (ResourceId)pool->file, cycle);
        Route route = find_copy(sketch, id, pool, cycle, copies - 1, best.cost - cost);
        if (route.source == UNROUTED)
            continue;
        best = route;
        best.cost += cost;
        best.hops[best.hop_count++] = (Hop){NOTHING, cycle, classes};
    }
    return best;
}

static void read_holding(Sketch *sketch, HoldingId id, int32_t cycle, bool moves, int32_t sign);

/* The move that fills a copy or an operand. */
static void claim_filling(Sketch *sketch, const Holding *holding, int32_t sign)
{
    int32_t cycle = holding->first - (holding->kind == HOLDING_COPY);
    claim_bus(sketch, holding->bus_classes, cycle, sign);
    if (is_immediate_unit(sketch, holding->storage)) {
        sketch_claim(sketch, sketch->long_immediates, cycle, sign);
    } else if (holding->kind == HOLDING_COPY) {
        sketch_claim(sketch, sketch->file_writes + holding->storage, cycle, sign);
        sketch->cost += sign * FILE_ACCESS_COST;
    }
    if (holding->room != NOTHING)
        sketch_claim_for(sketch, holding->owner, holding->room, holding->first, sign);
    if (holding->source != IMMEDIATE)
        read_holding(sketch, holding->source, cycle, true, sign);
}

static void free_holding(Sketch *sketch, HoldingId id)
{
    Holding *holding = holding_at(sketch, id);
    HoldingId *link = &sketch->holdings_of[holding->value];
    while (*link != id)
        link = &holding_at(sketch, *link)->next;
    sketch_set(sketch, link, holding->next);
    sketch_set(sketch, &holding->next, sketch->free_holdings);
    sketch_set(sketch, &sketch->free_holdings, id);
    claim_filling(sketch, holding, -1);
}

static void read_holding(Sketch *sketch, HoldingId id, int32_t cycle, bool moves, int32_t sign)
{
    Holding *holding = holding_at(sketch, id);
    int32_t row = sketch->rows[cycle];
    if (moves && is_file(sketch, holding->storage)) {
        if (holding->movers[row] == (sign < 0)) {
            sketch_claim(sketch, sketch->file_reads + holding->storage, cycle, sign);
            sketch->cost += sign * FILE_ACCESS_COST;
        }
        sketch_set(sketch, &holding->movers[row], holding->movers[row] + sign);
    }
    if (is_bypassed(holding, cycle))
        read_holding(sketch, holding->source, cycle + sketch->interval, true, sign);
    if (holding->kind == HOLDING_CARRIED ||
        (holding->kind == HOLDING_FIXED && holding->room == NOTHING && holding->pool == NOTHING))
        return;
    sketch_set(sketch, &holding->reads[row], holding->reads[row] + sign);
    int32_t to = holding->to;
    for (; sign > 0 && to < cycle; to++)
        if (holding->room != NOTHING)
            sketch_claim_for(sketch, holding->owner, holding->room, to + 1, 1);
    for (; to > holding->first && !holding->reads[sketch->rows[to]]; to--)
        if (holding->room != NOTHING)
            sketch_claim_for(sketch, holding->owner, holding->room, to, -1);
    if (to != holding->to)
        sketch_set(sketch, &holding->to, to);
    if (holding->kind != HOLDING_FIXED && to == holding->first && !holding->reads[sketch->rows[to]])
        free_holding(sketch, id);
}

/* A copy in the hop's pool, or else an operand in the port. */
static HoldingId add_holding(Sketch *sketch, const Use *use, HoldingId source, Hop hop, LocationId port)
{
    HoldingId id = sketch->free_holdings;
    Holding *holding = holding_at(sketch, id);
    const Pool *pool = hop.pool == NOTHING ? NULL : &sketch->pools.items[hop.pool];
    int32_t first = hop.cycle + (pool != NULL);
    sketch_set(sketch, &sketch->free_holdings, holding->next);
    sketch_set(sketch, &holding->next, sketch->holdings_of[use->value]);
    sketch_set(sketch, &sketch->holdings_of[use->value], id);
    sketch_set(sketch, &holding->kind, pool ? HOLDING_COPY : HOLDING_OPERAND);
    sketch_set(sketch, &holding->value, (int32_t)use->value);
    sketch_set(sketch, &holding->storage,
               (int32_t)(pool ? pool->file : target_storage_of(sketch->target, port)));
    sketch_set(sketch, &holding->location, pool ? NOTHING : (int32_t)port);
    sketch_set(sketch, &holding->pool, hop.pool);
    sketch_set(sketch, &holding->room,
               pool ? pool->room : sketch->ports + (ResourceId)(port - sketch->target->register_count));
    sketch_set(sketch, &holding->first, first);
    sketch_set(sketch, &holding->to, first);
    sketch_set(sketch, &holding->last, first + sketch->interval - 1);
    sketch_set(sketch, &holding->source, source);
    sketch_set(sketch, &holding->bus_classes, hop.bus_classes);
    sketch_set(sketch, &holding->owner, (int32_t)use->vertex);
    claim_filling(sketch, holding, 1);
    return id;
}

static void claim_use(Sketch *sketch, const Use *use, int32_t sign)
{
    if (use->source == UNROUTED)
        sketch_add_excess(sketch, use->cycle, sign, UNROUTED_PRICE);
    if (use->bus_classes)
        claim_bus(sketch, use->bus_classes, use->cycle, sign);
    if (use->source >= 0)
        read_holding(sketch, use->source, use->cycle, use->bus_classes, sign);
}

/* With a port, the route's last hop fills it; else a last hop with no pool is the use's own move. */
static void take_route(Sketch *sketch, Use *use, const Route *route, int32_t cycle, LocationId port)
{
    HoldingId source = route->source;
    int32_t classes = 0;
    for (const Hop *hop = route->hops; hop < route->hops + route->hop_count; hop++)
        if (hop->pool == NOTHING && port == NO_ID)
            classes = hop->bus_classes;
        else
            source = add_holding(sketch, use, source, *hop, port);
    sketch_set(sketch, &use->source, source);
    sketch_set(sketch, &use->cycle, cycle);
    sketch_set(sketch, &use->bus_classes, classes);
    claim_use(sketch, use, 1);
}

static void route_move(Sketch *sketch, Use *use, StorageId to, int32_t cycle)
{
    Route route = find_move(sketch, use->value, target_storage(sketch->target, to), cycle, HOP_LIMIT - 1,
                            UNROUTED_PRICE);
    take_route(sketch, use, &route, cycle, NO_ID);
}

static void consider_holding(const Sketch *sketch, Route *best, HoldingId id, int32_t cycle)
{
    int32_t cost = price_of_read(sketch, holding_at(sketch, id), cycle, false, best->cost);
    if (cost < best->cost) {
        best->cost = cost;
        best->source = id;
    }
}

static void route_operand(Sketch *sketch, Use *use, LocationId port, int32_t trigger, int32_t last)
{
    Route best = route_within(UNROUTED_PRICE);
    for (HoldingId id = sketch->holdings_of[use->value]; id != NOTHING; id = holding_at(sketch, id)->next) {
        const Holding *holding = holding_at(sketch, id);
        if (holding->kind == HOLDING_OPERAND && holding->location == (int32_t)port &&
            holding->first <= trigger && last <= holding->last)
            consider_holding(sketch, &best, id, last);
    }
    ResourceId room = sketch->ports + (ResourceId)(port - sketch->target->register_count);
    const Storage *to = target_storage(sketch->target, target_storage_of(sketch->target, port));
    HoldingId result = sketch->results[use->value];
    int32_t landing = result == NOTHING ? FAR_FUTURE : holding_at(sketch, result)->first;
    int32_t earliest = MAX(last + 1 - sketch->interval, 0),
            cost = price_of_room(sketch, room, trigger + 1, last, FAR_FUTURE);
    /* A result may wait in the port from its landing on. */
    for (int32_t write = trigger; write >= MAX(earliest, MIN(landing, trigger + 1 - OPERAND_TRIES));
         write--) {
        cost += price_of(sketch, room, write);
        if (cost + MOVE_COST >= best.cost)
            break;
        bool is_near = write > trigger - OPERAND_TRIES;
        if (!is_near && write >= landing + EARLY_TRIES)
            continue;
        Route route = find_move(sketch, use->value, to, write,
                                write > trigger - LATE_TRIES ? HOP_LIMIT - 1 : 0, best.cost - cost);
        if (route.source != UNROUTED) {
            best = route;
            best.cost += cost;
        }
    }
    take_route(sketch, use, &best, last, port);
}

static bool serves_as_guard(const Sketch *sketch, const Holding *holding, int32_t *delay)
{
    const Pool *pool = holding->pool == NOTHING ? NULL : &sketch->pools.items[holding->pool];
    const Location *location =
        target_location(sketch->target, pool ? pool->registers.items[0] : (LocationId)holding->location);
    *delay = location->guard_cycles;
    return holding->kind != HOLDING_OPERAND &&
           (pool ? pool->holds_guards : location->guards[0] != NO_ID || location->guards[1] != NO_ID);
}

static void route_guard(Sketch *sketch, Use *use, int32_t cycle)
{
    Route best = route_within(UNROUTED_PRICE);
    int32_t read = cycle, delay = 0;
    for (HoldingId id = sketch->holdings_of[use->value]; id != NOTHING; id = holding_at(sketch, id)->next)
        if (serves_as_guard(sketch, holding_at(sketch, id), &delay) && cycle >= delay &&
            covers(holding_at(sketch, id), cycle - delay)) {
            consider_holding(sketch, &best, id, cycle - delay);
            read = best.source == id ? cycle - delay : read;
        }
    ARRAY_EACH (pool, sketch->pools) {
        if (!pool->holds_guards || best.cost <= MOVE_COST + FILE_ACCESS_COST)
            continue;
        delay = target_location(sketch->target, pool->registers.items[0])->guard_cycles;
        Route route = find_copy(sketch, use->value, pool, cycle - delay, HOP_LIMIT - 1, best.cost);
        if (route.source != UNROUTED) {
            best = route;
            read = cycle - delay;
        }
    }
    take_route(sketch, use, &best, read, NO_ID);
}

void sketch_route(Sketch *sketch, Use *use)
{
    const Target *target = sketch->target;
    const Vertex *vertex = graph_vertex(sketch->graph, use->vertex);
    const Choice *choice = sketch_choice(sketch, use->vertex);
    int32_t cycle = sketch_trigger_cycle(sketch, use->vertex);
    HoldingId committed = sketch->vertices[use->vertex].committed;
    if (choice->is_bypassed)
        return;
    if (use->kind == USE_BRANCH_GUARD) {
        cycle += sketch->graph->is_loop ? sketch->interval : 0;
        if (cycle < sketch->vertices[vertex->guarding_branch].cycle)
            route_guard(sketch, use, cycle);
    } else if (use->kind == USE_GUARD || use->kind == USE_ARM_GUARD) {
        route_guard(sketch, use, cycle);
    } else if (committed != NOTHING) {
        route_move(sketch, use, (StorageId)holding_at(sketch, committed)->storage, cycle);
    } else if (vertex->kind == VERTEX_SELECT) {
        route_move(sketch, use, sketch->pools.items[choice->pool].file, cycle);
    } else {
        uint32_t operand = choice_operand(target, choice, use->input);
        LocationId port = alternative_location(target, choice->alternative, operand);
        if (operand == choice->alternative->trigger || use->kind == USE_ARM)
            route_move(sketch, use, target_storage_of(target, port), cycle);
        else if (graph_value(sketch->graph, use->value)->kind != VALUE_UNDEFINED)
            route_operand(sketch, use, port, cycle,
                          cycle + operand_hold_cycles(&choice->alternative->operands[operand]));
    }
}

void sketch_unroute(Sketch *sketch, Use *use)
{
    if (use->source == NOTHING)
        return;
    claim_use(sketch, use, -1);
    sketch_set(sketch, &use->source, NOTHING);
}
