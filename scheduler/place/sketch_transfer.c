/* From a sketch to the reservation table, which knows each register, socket and bus. A sketch only counts
 * them, so this can fail. */
#include "scheduler/place/place.h"
#include "scheduler/place/sketch.h"

typedef struct {
    const Sketch *sketch;
    ReservationTable *table;
    IdArray holdings; /* those in use, the longest first */
    RangeId *ranges;  /* by holding */
} Transfer;

static int32_t length_of(const Sketch *sketch, uint32_t id)
{
    return sketch->holdings.items[id].to - sketch->holdings.items[id].first;
}

static void list_holdings(Transfer *transfer)
{
    const Sketch *sketch = transfer->sketch;
    for (ValueId value = 0; value < sketch->graph->values.count; value++)
        for (HoldingId id = sketch->holdings_of[value]; id != NOTHING; id = sketch->holdings.items[id].next) {
            ARRAY_PUSH(sketch->arena, transfer->holdings, (uint32_t)id);
            for (uint32_t *each = &ARRAY_LAST(transfer->holdings);
                 each > transfer->holdings.items && length_of(sketch, each[-1]) < length_of(sketch, each[0]);
                 each--) {
                each[0] = each[-1];
                each[-1] = (uint32_t)id;
            }
        }
}

static RangeId add_range(ReservationTable *table, const Sketch *sketch, const Holding *holding)
{
    ValueId value = (ValueId)holding->value;
    if (holding->pool != NOTHING) {
        ARRAY_EACH (id, sketch->pools.items[holding->pool].registers)
            if (location_is_free(table, *id, holding->first, holding->to))
                return range_add(table, value, *id, RANGE_PLAIN, holding->first, holding->to);
        return 0;
    }
    LocationId location = (LocationId)holding->location;
    if (holding->room == NOTHING)
        return range_add(table, value, location, RANGE_COMMITTED, holding->first, holding->last);
    RangeId id =
        range_add(table, value, location, holding->kind == HOLDING_OPERAND ? RANGE_OPERAND : RANGE_PLAIN,
                  holding->first, holding->to);
    table->ranges[id].bits = graph_value(table->graph, value)->bits;
    return id;
}

static TransportId add_move(const Transfer *transfer, ValueId value, HoldingId source, LocationId destination,
                            int32_t cycle, GuardId guard)
{
    ReservationTable *table = transfer->table;
    TransportId move = transport_move(table, value, source == IMMEDIATE ? 0 : transfer->ranges[source],
                                      destination, cycle, guard);
    const Holding *holding = source == IMMEDIATE ? NULL : &transfer->sketch->holdings.items[source];
    if (!move || !holding || holding->kind != HOLDING_CARRIED || cycle >= holding->first)
        return move;
    return carry_bypass_from(table, move, transfer->ranges[holding->source]) ? move : 0;
}

static bool fill_holding(const Transfer *transfer, uint32_t id, bool is_long)
{
    const Holding *holding = &transfer->sketch->holdings.items[id];
    const Machine *machine = transfer->table->target->machine;
    LocationId location = transfer->table->ranges[transfer->ranges[id]].location;
    bool is_copy = holding->kind == HOLDING_COPY;
    if ((!is_copy && holding->kind != HOLDING_OPERAND) ||
        is_long != (is_copy && machine->files.items[holding->storage].is_immediate_unit))
        return true;
    return is_long ? transport_long_immediate(transfer->table, (ValueId)holding->value, location,
                                              holding->first - 1)
                   : add_move(transfer, (ValueId)holding->value, holding->source, location,
                              holding->first - is_copy, NO_ID);
}

static LocationId destination_of(const Transfer *transfer, const Use *use)
{
    const Sketch *sketch = transfer->sketch;
    const Vertex *vertex = graph_vertex(sketch->graph, use->vertex);
    const Choice *choice = sketch_choice(sketch, use->vertex);
    if (sketch->vertices[use->vertex].committed != NOTHING)
        return (LocationId)sketch->holdings.items[sketch->vertices[use->vertex].committed].location;
    if (vertex->kind == VERTEX_SELECT)
        return transfer->table->ranges[transfer->ranges[sketch->results[vertex->outputs.items[0]]]].location;
    return alternative_location(sketch->target, choice->alternative,
                                choice_operand(sketch->target, choice, use->input));
}

/* `guard` is the use of that guard, or NULL. Returns false if its location has no such guard. */
static bool find_guard(const Transfer *transfer, const Use *guard, bool is_inverted, GuardId *found)
{
    const ReservationTable *table = transfer->table;
    *found = guard ? target_location(table->target, table->ranges[transfer->ranges[guard->source]].location)
                         ->guards[is_inverted]
                   : NO_ID;
    return !guard || *found != NO_ID;
}

static bool add_own_move(const Transfer *transfer, const Use *use, const Use *const *by_kind)
{
    ReservationTable *table = transfer->table;
    const Use *own = by_kind[use->kind == USE_ARM ? USE_ARM_GUARD : USE_GUARD];
    const Use *branch = use->kind == USE_ARM ? NULL : by_kind[USE_BRANCH_GUARD],
              *loop = table->interval ? branch : NULL;
    own = branch && !loop ? branch : own;
    GuardId guard, later_guard;
    if (!find_guard(transfer, own, use->kind == USE_ARM ? use->is_inverted : own && own->is_inverted,
                    &guard) ||
        !find_guard(transfer, loop, loop && loop->is_inverted, &later_guard))
        return false;
    LocationId destination = destination_of(transfer, use);
    TransportId move = add_move(transfer, use->value, use->source, destination, use->cycle, guard);
    if (!move ||
        (loop && !transport_restrict(table, move, table->target->machine->guards.items[later_guard].buses)))
        return false;
    table->transports[move].later_guard = later_guard;
    const Alternative *alternative = sketch_choice(transfer->sketch, use->vertex)->alternative;
    if (alternative &&
        destination == alternative_location(table->target, alternative, alternative->trigger)) {
        table->transports[move].alternative = alternative;
        table->transports[move].vertex = use->vertex;
        TABLE_SET(table, table->main_moves[use->vertex], move);
    }
    return true;
}

static bool add_vertex(const Transfer *transfer, VertexId id)
{
    const Sketch *sketch = transfer->sketch;
    const Use *by_kind[USE_BRANCH_GUARD + 1] = {0};
    TABLE_SET(transfer->table, transfer->table->cycles[id], sketch->vertices[id].cycle);
    ARRAY_EACH (index, sketch->vertices[id].uses) {
        const Use *use = &sketch->uses.items[*index];
        if (use->source == NOTHING)
            continue;
        by_kind[use->kind] = use;
        if (use->bus_classes && !add_own_move(transfer, use, by_kind))
            return false;
    }
    return true;
}

bool sketch_transfer(const Sketch *sketch, ReservationTable *table)
{
    Transfer transfer = {.sketch = sketch,
                         .table = table,
                         .ranges = ARENA_NEW(sketch->arena, RangeId, sketch->holdings.count)};
    list_holdings(&transfer);
    ARRAY_EACH (id, transfer.holdings)
        if (!(transfer.ranges[*id] = add_range(table, sketch, &sketch->holdings.items[*id])))
            return false;
    /* Long immediates have the least choice of buses. */
    for (int is_long = 1; is_long >= 0; is_long--)
        ARRAY_EACH (id, transfer.holdings)
            if (!fill_holding(&transfer, *id, is_long))
                return false;
    ARRAY_EACH (id, sketch->placed)
        if (!add_vertex(&transfer, *id))
            return false;
    return true;
}
