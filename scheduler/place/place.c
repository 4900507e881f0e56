/* Placement: putting one vertex of the dependence graph into the reservation table.
 *
 * The problem. On a transport triggered machine an operation is not one slot but several moves: one for each
 * operand, of which one triggers it, and one for each reader of its result. Each move needs a bus and
 * two sockets in its cycle, and between moves each value needs a port or a register to wait in. Which unit is
 * best depends on where the operands are now, and whether a result needs a register at all depends on readers
 * that are not placed yet.
 *
 * A vertex is an operation, a select (two guarded moves), a commit (the move that puts a value in the
 * register where an exit expects it; both in commit.c) or an exit, which is placed as its jump, ahead of it
 * by the delay slots.
 *
 * The method. Vertices are placed one at a time, each after those it depends on, in the order of a plan
 * (plan.h). For each cycle from the earliest on, and for each candidate (a unit, and an order of the
 * operands), the vertex is really placed, its cost is read off, and the table's log takes it back. The cost
 * is that of the new moves and register accesses (transport.c), plus a bias for what the choice denies later
 * vertices, plus the plan's price for each cycle of waiting. Only the first few candidates that fit are tried
 * in a cycle, and cycles only until waiting costs more than it could save. The cheapest is placed again for
 * good. If none fits, the caller passes the vertex over or gives the plan up (follow.c).
 *
 * Placing an operation (operation.c) takes four steps:
 *   1. reserve the unit's resources, and find the guard;
 *   2. route the trigger's value in that very cycle, and the other operands in it or before (route.c);
 *   3. count these uses as served, which frees each value that has no use left;
 *   4. let the result land in its port, and leave it there.
 * Only if that port holds a value that still has uses is that one copied to a register (save.c), in some
 * earlier cycle that has a free bus. So results are bypassed by default, and a value that every reader takes
 * from its port never gets a register.
 *
 * The invariants, between any two vertices:
 *   - no bus, socket, resource, port or register is taken twice in one cycle, modulo the interval in a loop;
 *   - each value with uses left has an open live range, which keeps its location for all later cycles,
 *     unless the plan has bet that its users come next (`is_bypass_only`);
 *   - a placement that fails, or is only tried, leaves the table as it was.
 *
 * An example, on one adder with latency 1: t = a + b; u = t + c; v = t - u, with v wanted in r0.
 *
 *   cycle   after t            after u               after v and its commit
 *   0       a->add, b->in2     a->add, b->in2        a->add, b->in2
 *   1       (t waits in out)   out->add, c->in2      out->add, c->in2, out->r5
 *   2                          (u waits in out)      r5->sub, out->in2
 *   3                                                out->r0
 *
 * The move out->r5 is added when u lands in cycle 2, since t still has a use then. Both u and v go from port
 * to port, or straight to where the exit wants them. */
#include "scheduler/place/place.h"

#include "scheduler/place/route.h"

#include <assert.h>

enum { CANDIDATE_LIMIT = 64, FITS_PER_CYCLE = 3 };

typedef struct {
    const Alternative *alternative; /* NULL for a select */
    uint32_t variant;               /* of an operation: whether its operands are swapped */
    int32_t bias;                   /* what the choice costs later vertices */
    int32_t guess;                  /* the order of trying */
} Candidate;

/* The copies that the result would need on its way to its users. */
static int32_t count_onward_copies(const ReservationTable *table, const Vertex *vertex,
                                   const Alternative *alternative)
{
    const Target *target = table->target;
    int32_t copies = 0;
    if (!target->is_sparse || !vertex->outputs.count)
        return 0;
    StorageId from = target_port_storage(target, alternative->operands[vertex->inputs.count].port);
    ARRAY_EACH (id, graph_value(table->graph, vertex->outputs.items[0])->users) {
        const Vertex *user = graph_vertex(table->graph, *id);
        uint32_t least = user->kind == VERTEX_COMMIT
                             ? target_hops(target, from, target_storage_of(target, user->destination))
                             : (user->alternatives.count ? 3 : 1);
        if (user->guard == vertex->outputs.items[0] && target->guard_registers.count)
            least = target_hops(target, from, target_storage_of(target, target->guard_registers.items[0]));
        else
            ARRAY_EACH (other, user->alternatives)
                for (uint32_t input = 0; input < user->inputs.count; input++)
                    if (user->inputs.items[input] == vertex->outputs.items[0] ||
                        target_operation(target, user->operation)->can_swap)
                        least = MIN(least,
                                    target_hops(target, from,
                                                target_port_storage(target, (*other)->operands[input].port)));
        copies += (int32_t)MIN(least, 3) - 1;
    }
    return MIN(copies, 3);
}

static Candidate assess(const ReservationTable *table, const Vertex *vertex, const Alternative *alternative,
                        bool swaps, int32_t delay_cost)
{
    const Target *target = table->target;
    Candidate candidate = {.alternative = alternative, .variant = swaps};
    float least_demand = table->graph->demand[alternative->unit];
    ARRAY_EACH (other, vertex->alternatives)
        least_demand = MIN(least_demand, table->graph->demand[(*other)->unit]);
    candidate.bias = (int32_t)(6 * (1 - least_demand / table->graph->demand[alternative->unit])) +
                     6 * count_onward_copies(table, vertex, alternative);
    if (vertex->outputs.count) {
        LocationId result = alternative_location(table->target, alternative, vertex->inputs.count);
        candidate.bias += delay_cost * ((int32_t)alternative->operands[vertex->inputs.count].latency_cycles -
                                        vertex_latency(vertex, 0));
        if (graph_value(table->graph, vertex->outputs.items[0])->is_guard &&
            target_location(target, result)->guards[0] != NO_ID)
            candidate.bias -= 12;
        RangeId open = table->open_ranges[result];
        if (open)
            candidate.guess += ids_find(vertex->inputs, table->ranges[open].value) == NO_ID ||
                                       table->values[table->ranges[open].value].uses_left > 1
                                   ? 8
                                   : -1;
    }
    const uint8_t *swapped = target_operation(target, vertex->operation)->swapped;
    for (uint32_t input = 0; input < vertex->inputs.count; input++) {
        uint32_t operand =
            swaps && (input == swapped[0] || input == swapped[1]) ? swapped[0] + swapped[1] - input : input;
        ValueId value = vertex->inputs.items[input];
        RANGES_EACH(range, table, value)
        candidate.guess -=
            table->ranges[range].location == alternative_location(table->target, alternative, operand) ? 4
                                                                                                       : 0;
        if (target->is_sparse)
            candidate.guess +=
                8 * (int32_t)route_distance(table, value,
                                            target_port_storage(target, alternative->operands[operand].port));
        /* What never changes is worth leaving in an operand port. */
        if (operand == alternative->trigger && graph_value(table->graph, value)->kind != VALUE_RESULT &&
            vertex->inputs.count > 1)
            candidate.bias++;
    }
    candidate.guess += candidate.bias;
    return candidate;
}

static uint32_t list_candidates(const ReservationTable *table, const Vertex *vertex, int32_t delay_cost,
                                Candidate *candidates)
{
    uint32_t count = 0;
    for (; vertex->kind == VERTEX_SELECT && count < SELECT_VARIANT_COUNT; count++)
        candidates[count] = (Candidate){.variant = count};
    ARRAY_EACH (alternative, vertex->alternatives)
        for (int swaps = 0;
             swaps <= target_operation(table->target, vertex->operation)->can_swap && count < CANDIDATE_LIMIT;
             swaps++) {
            Candidate candidate = assess(table, vertex, *alternative, swaps, delay_cost);
            uint32_t position = count++;
            for (; position && candidates[position - 1].guess > candidate.guess; position--)
                candidates[position] = candidates[position - 1];
            candidates[position] = candidate;
        }
    return count;
}

static bool try_candidate(ReservationTable *table, VertexId id, const Candidate *candidate, int32_t cycle)
{
    return candidate->alternative
               ? operation_place(table, id, candidate->alternative, candidate->variant, cycle)
               : place_select_at(table, id, cycle, candidate->variant);
}

int32_t place_earliest(const ReservationTable *table, VertexId id)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    int32_t earliest =
        vertex->kind == VERTEX_EXIT && vertex->item->exit != EXIT_FALL ? table->target->delay_slots + 1 : 0;
    ARRAY_EACH (dependence, vertex->after)
        if (table->cycles[dependence->vertex] != UNPLACED && !(dependence->is_flow && dependence->distance))
            earliest = MAX(earliest, table->cycles[dependence->vertex] + dependence->latency -
                                         (int32_t)dependence->distance * table->interval);
    return earliest;
}

static bool place_fall(ReservationTable *table, VertexId id, Request request)
{
    for (int32_t cycle = request.first; cycle < table->horizon; cycle++)
        if (operation_mark_edge(table, graph_vertex(table->graph, id), cycle)) {
            TABLE_SET(table, table->cycles[id], cycle);
            return true;
        }
    return false;
}

static bool find_commit_placement(ReservationTable *table, VertexId id, Request request, Placement *placement)
{
    uint32_t start = table_mark(table);
    int32_t base_cost = table->cost;
    if (!place_commit(table, id, request))
        return false;
    *placement = (Placement){.cycle = table->cycles[id], .cost = table->cost - base_cost};
    table_undo(table, start);
    return true;
}

static int32_t lead_of(const ReservationTable *table, const Vertex *vertex)
{
    return vertex->kind == VERTEX_EXIT ? table->target->delay_slots + 1 : 0;
}

bool place_find_placement(ReservationTable *table, VertexId id, Request request, Placement *placement)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    if (vertex->kind == VERTEX_COMMIT)
        return find_commit_placement(table, id, request, placement);
    assert(table->cycles[id] == UNPLACED);
    Candidate candidates[CANDIDATE_LIMIT];
    uint32_t count = 0, start = table_mark(table);
    int32_t best_score = INT32_MAX, base_cost = table->cost, least_cost = 4 * (int32_t)vertex->inputs.count;
    for (int32_t cycle = request.first; cycle <= MIN(request.last, table->horizon - 1); cycle++) {
        if (least_cost + cycle * request.delay_cost >= best_score)
            break;
        if (!operation_has_free_unit(table, vertex, cycle - lead_of(table, vertex)))
            continue;
        count = count ? count : list_candidates(table, vertex, request.delay_cost, candidates);
        place_reconsider_inputs(table, vertex, cycle - lead_of(table, vertex));
        uint32_t mark = table_mark(table), fits = 0;
        for (const Candidate *candidate = candidates; candidate < candidates + count && fits < FITS_PER_CYCLE;
             candidate++) {
            if (try_candidate(table, id, candidate, cycle)) {
                int32_t cost = table->cost - base_cost + candidate->bias;
                fits += cost <= least_cost ? FITS_PER_CYCLE - 1 : 1;
                if (cost + cycle * request.delay_cost < best_score) {
                    *placement = (Placement){candidate->alternative, candidate->variant, cycle, cost};
                    best_score = cost + cycle * request.delay_cost;
                }
            }
            table_undo(table, mark);
        }
        table_undo(table, start);
    }
    assert(table_mark(table) == start && table->cost == base_cost);
    return best_score != INT32_MAX;
}

bool place_take_placement(ReservationTable *table, VertexId id, Placement placement)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    if (vertex->kind == VERTEX_COMMIT)
        return place_commit(table, id, (Request){placement.cycle, placement.cycle, placement.cycle, 0});
    place_reconsider_inputs(table, vertex, placement.cycle - lead_of(table, vertex));
    return try_candidate(table, id,
                         &(Candidate){.alternative = placement.alternative, .variant = placement.variant},
                         placement.cycle);
}

bool place_vertex(ReservationTable *table, VertexId id, Request request)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    if (vertex->kind == VERTEX_COMMIT)
        return place_commit(table, id, request);
    if (vertex->kind == VERTEX_EXIT && vertex->item->exit == EXIT_FALL)
        return place_fall(table, id, request);
    Placement placement;
    return place_find_placement(table, id, request, &placement) && place_take_placement(table, id, placement);
}

int32_t place_exit_bound(const ReservationTable *table, VertexId id)
{
    int32_t bound = place_earliest(table, id);
    if (id == table->graph->vertices.count - 1)
        for (TransportId each = 1; each < table->transport_count; each++)
            bound =
                table->transports[each].is_removed ? bound : MAX(bound, table->transports[each].cycle + 1);
    return bound;
}

bool place_close_exit(ReservationTable *table, VertexId id)
{
    if (table->cycles[id] < place_exit_bound(table, id))
        return false;
    ARRAY_EACH (commit, graph_vertex(table->graph, id)->releases) {
        RangeId pinned = table->pins[*commit];
        LiveRange *range = &table->ranges[pinned];
        range_read(table, pinned, table->cycles[id], true);
        TABLE_SET(table, range->pins, range->pins - 1);
        if (table->values[range->value].open_range != pinned || !table->values[range->value].uses_left ||
            value_is_constant(graph_value(table->graph, range->value)))
            range_close(table, pinned);
    }
    return true;
}
