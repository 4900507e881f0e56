/* Follows a plan. A vertex that does not fit yet is passed over, and a result that was left unsaved and lost
 * is placed again, saved. A jump is placed after the work that it waits for, and then moved up in front of
 * it. */
#include "scheduler/place/place.h"
#include "scheduler/place/plan.h"

#include <string.h>

/* A commit whose readers are bypassed may come a little after them. */
enum { BYPASS_GRACE = 2, PASS_OVER_LIMIT = 6, REDO_LIMIT = 24, CHOICE_SPAN = 8 };

typedef struct {
    const Planner *planner;
    const Graph *graph;
    const Plan *plan;
    ReservationTable *table;
    VertexId *order;
    uint32_t *marks; /* by position: the table before that vertex */
    uint32_t position, redo_count;
} Walk;

int32_t plan_latest(const Planner *planner, const ReservationTable *table, VertexId id)
{
    int32_t latest = FAR_FUTURE;
    ARRAY_EACH (successor, planner->successors[id])
        if (successor->distance && table->cycles[successor->vertex] != UNPLACED)
            latest = MIN(latest, table->cycles[successor->vertex] - successor->latency +
                                     (int32_t)successor->distance * table->interval +
                                     (successor->is_flow && graph_vertex(planner->graph, id)->guard == NO_ID
                                          ? BYPASS_GRACE
                                          : 0));
    return latest;
}

static Request make_request(const Walk *walk, VertexId id)
{
    const ReservationTable *table = walk->table;
    const Vertex *vertex = graph_vertex(walk->graph, id);
    int32_t latest = table->interval ? plan_latest(walk->planner, table, id) : FAR_FUTURE;
    Request request = {MAX(place_earliest(table, id), walk->plan->releases[id]), 0, latest,
                       walk->plan->delay_cost};
    if (vertex_computes(vertex))
        request.first =
            MAX(request.first, MIN(table->frontier - walk->plan->lookback, latest - table->interval));
    if (!table_optimises(table, OPTIMISE_DELAY_SLOTS))
        ARRAY_EACH (exit, walk->graph->exits)
            request.first = MAX(request.first, table->cycles[*exit]);
    request.last = MAX(request.first, table->frontier) + walk->planner->patience;
    if (vertex->kind == VERTEX_EXIT)
        request.last += table->target->delay_slots + 1;
    if (table->interval)
        request.last = MIN(latest, request.first + table->interval + 3);
    return request;
}

static bool place_at_position(Walk *walk, uint32_t position)
{
    walk->marks[position] = table_mark(walk->table);
    return place_vertex(walk->table, walk->order[position], make_request(walk, walk->order[position]));
}

/* The first position that has to be placed again if the exit is to have that cycle. */
static uint32_t first_in_the_way(const Walk *walk, const Vertex *exit, const int32_t *cycles, int32_t cycle)
{
    uint32_t first = walk->position;
    int32_t jump = cycle - walk->table->target->delay_slots - 1;
    for (uint32_t position = walk->position; position-- && walk->position - position < REDO_LIMIT;) {
        VertexId id = walk->order[position];
        bool is_needed = graph_vertex(walk->graph, id)->kind == VERTEX_EXIT;
        ARRAY_EACH (dependence, exit->after)
            is_needed |= dependence->is_flow && dependence->vertex == id;
        if (is_needed)
            break;
        if (cycles[id] >= jump - 2)
            first = position;
    }
    return first;
}

static bool replay(Walk *walk, uint32_t first)
{
    for (uint32_t position = first; position < walk->position; position++)
        if (!place_at_position(walk, position))
            return false;
    return true;
}

/* Tries the jump before the last vertices, so that they fill its delay slots. The marks of those vertices
 * then lie after the jump, so all of them are set to the one before it. */
static bool advance_jump(Walk *walk, VertexId id, int32_t bound, int32_t plain, const int32_t *cycles)
{
    ReservationTable *table = walk->table;
    uint32_t first = first_in_the_way(walk, graph_vertex(walk->graph, id), cycles, bound);
    if (first == walk->position)
        return false;
    uint32_t mark = walk->marks[first];
    for (int32_t cycle = bound; cycle < plain; cycle++) {
        table_undo(table, mark);
        if (place_vertex(table, id, (Request){cycle, cycle, cycle, 1}) && replay(walk, first) &&
            place_close_exit(table, id))
            return true;
    }
    table_undo(table, mark);
    replay(walk, first);
    return false;
}

static bool place_exit(Walk *walk, VertexId id)
{
    ReservationTable *table = walk->table;
    bool jumps = graph_vertex(walk->graph, id)->item->exit != EXIT_FALL;
    bool fills = table_optimises(table, OPTIMISE_DELAY_SLOTS);
    int32_t bound = place_exit_bound(table, id), delay = table->target->delay_slots;
    Request request = make_request(walk, id);
    request.first = jumps && !fills ? MAX(bound, table->frontier + delay + 1) : bound;
    request.last += delay + request.first - bound;
    request.delay_cost = FAR_FUTURE / 10000;
    uint32_t mark = table_mark(table);
    if (!place_vertex(table, id, request))
        return false;
    int32_t plain = table->cycles[id];
    if (jumps && fills && delay && plain > bound) {
        table_undo(table, mark);
        const int32_t *cycles = ARENA_COPY(walk->planner->arena, table->cycles, walk->graph->vertices.count);
        if (advance_jump(walk, id, MAX(bound, plain - delay - 1), plain, cycles))
            return true;
        mark = table_mark(table);
        if (!place_vertex(table, id, request))
            return false;
    }
    if (place_close_exit(table, id))
        return true;
    table_undo(table, mark);
    return false;
}

static bool is_ready(const Walk *walk, const Vertex *vertex)
{
    ARRAY_EACH (dependence, vertex->after)
        if (!dependence->distance && walk->table->cycles[dependence->vertex] == UNPLACED)
            return false;
    return true;
}

/* Whether a commit would push out a value that vertices before the same exit still need. */
static bool would_displace(const Walk *walk, VertexId id)
{
    const ReservationTable *table = walk->table;
    const Vertex *vertex = graph_vertex(walk->graph, id);
    if (vertex->kind != VERTEX_COMMIT || !walk->plan->defers_commits)
        return false;
    RangeId occupant = table->interval ? carry_find_old(table, vertex->destination)
                                       : table->open_ranges[vertex->destination];
    if (!occupant || table->ranges[occupant].value == vertex->inputs.items[0])
        return false;
    ARRAY_EACH (user, graph_value(walk->graph, table->ranges[occupant].value)->users)
        if (*user != id && table->cycles[*user] == UNPLACED &&
            graph_vertex(walk->graph, *user)->needed_by <= vertex->needed_by)
            return true;
    return false;
}

/* Goes back to the producer of an input that was left unsaved and lost. */
static bool redo_with_save(Walk *walk, const Vertex *vertex)
{
    ReservationTable *table = walk->table;
    uint32_t first = walk->position;
    ARRAY_EACH (use, vertex->uses) {
        ValueId value = *use;
        if (!table->is_bypass_only[value] || table->values[value].open_range)
            continue;
        table->is_bypass_only[value] = false;
        first = MIN(first, ids_find((IdArray){walk->order, walk->position, 0},
                                    graph_value(walk->graph, value)->producer));
    }
    if (first == walk->position || walk->redo_count++ > walk->plan->order.count)
        return false;
    /* Vertices that were placed again behind a jump have marks from after it. */
    for (bool has_jump = true; has_jump;) {
        table_undo(table, first ? walk->marks[first] : 0);
        has_jump = false;
        for (uint32_t position = first; position < walk->position; position++)
            has_jump |= table->cycles[walk->order[position]] != UNPLACED;
        first -= has_jump;
    }
    walk->position = first;
    return true;
}

static void bring_forward(Walk *walk, uint32_t position)
{
    VertexId *first = walk->order + walk->position, id = walk->order[position];
    memmove(first + 1, first, (position - walk->position) * sizeof *first);
    *first = id;
}

/* Of the next few vertices, takes the one that fits earliest and cheapest. Returns false if the first does
 * not fit, or is an exit. */
static bool place_best_placement(Walk *walk)
{
    ReservationTable *table = walk->table;
    const Plan *plan = walk->plan;
    uint32_t best = NO_ID, seen = 0,
             end = MIN(plan->order.count, walk->position + CHOICE_SPAN * plan->choices);
    int32_t best_score = FAR_FUTURE;
    Placement best_placement = {0};
    for (uint32_t position = walk->position; position < end && seen < plan->choices; position++) {
        VertexId id = walk->order[position];
        const Vertex *vertex = graph_vertex(walk->graph, id);
        if (!is_ready(walk, vertex) || would_displace(walk, id))
            continue;
        if (vertex->kind == VERTEX_EXIT)
            break;
        Request request = make_request(walk, id);
        int32_t handicap = (int32_t)seen++ * plan->turn_cost -
                           4 * (int32_t)(vertex->inputs.count + (vertex->port_select != NO_ID)) -
                           (vertex->kind == VERTEX_COMMIT ? 4 : 0);
        request.last = MIN(request.last, (best_score - handicap - 1) / plan->delay_cost);
        Placement placement;
        if (request.last < request.first || !place_find_placement(table, id, request, &placement)) {
            if (best == NO_ID)
                return false;
            continue;
        }
        int32_t score = MAX(placement.cycle, 0) * plan->delay_cost + placement.cost + handicap;
        if (score < best_score) {
            best = position;
            best_score = score;
            best_placement = placement;
        }
    }
    uint32_t mark = table_mark(table);
    if (best == NO_ID || !place_take_placement(table, walk->order[best], best_placement))
        return false;
    bring_forward(walk, best);
    walk->marks[walk->position++] = mark;
    return true;
}

static bool place_next(Walk *walk)
{
    if (walk->plan->choices > 1 && place_best_placement(walk))
        return true;
    ReservationTable *table = walk->table;
    uint32_t failures = 0, count = walk->plan->order.count;
    for (int forces = 0; forces < 2; forces++)
        for (uint32_t position = walk->position; position < count && failures < PASS_OVER_LIMIT; position++) {
            VertexId id = walk->order[position];
            const Vertex *vertex = graph_vertex(walk->graph, id);
            if (!is_ready(walk, vertex) || would_displace(walk, id) != forces ||
                (id + 1 == walk->graph->vertices.count && !table->interval && walk->position + 1 < count))
                continue;
            uint32_t mark = table_mark(table);
            bool is_straight_exit = vertex->kind == VERTEX_EXIT && !table->interval;
            if (is_straight_exit ? place_exit(walk, id) : place_vertex(table, id, make_request(walk, id))) {
                bring_forward(walk, position);
                /* An exit may have placed earlier vertices anew, which leaves no mark of its own to go
                 * back to. */
                walk->marks[walk->position++] = is_straight_exit ? table_mark(table) : mark;
                return true;
            }
            if (redo_with_save(walk, vertex))
                return true;
            if (table->interval) {
                bring_forward(walk, position);
                return false;
            }
            failures++;
        }
    return false;
}

static void choose_bypass_only(Walk *walk)
{
    const Graph *graph = walk->graph;
    uint32_t *positions = ARENA_NEW(walk->planner->arena, uint32_t, graph->vertices.count);
    for (uint32_t position = 0; position < walk->plan->order.count; position++)
        positions[walk->order[position]] = position;
    bool may_bypass = table_optimises(walk->table, OPTIMISE_BYPASSING) &&
                      table_optimises(walk->table, OPTIMISE_DEAD_RESULTS);
    for (ValueId id = 0; id < graph->values.count; id++) {
        const Value *value = graph_value(graph, id);
        bool is_bypass_only = value->kind == VALUE_RESULT;
        /* What the allocator gave no register has to go from port to port, whatever the switches say. */
        const Step *step = is_bypass_only ? graph_vertex(graph, value->producer)->step : NULL;
        is_bypass_only =
            is_bypass_only && (may_bypass || !step || step->outputs.items[0].kind == OPERAND_TRANSIENT);
        ARRAY_EACH (user, value->users)
            if (is_bypass_only && may_bypass)
                is_bypass_only = positions[*user] <= positions[value->producer] + walk->plan->bypass_span;
        walk->table->is_bypass_only[id] = is_bypass_only;
    }
}

VertexId plan_follow(const Planner *planner, ReservationTable *table, const Plan *plan)
{
    Walk walk = {.planner = planner,
                 .graph = planner->graph,
                 .plan = plan,
                 .table = table,
                 .order = ARENA_COPY(planner->arena, plan->order.items, plan->order.count),
                 .marks = ARENA_NEW(planner->arena, uint32_t, plan->order.count)};
    table->effort += 4 * (int64_t)plan->order.count;
    table_undo(table, 0);
    choose_bypass_only(&walk);
    while (walk.position < plan->order.count)
        if (!place_next(&walk))
            return walk.order[walk.position];
    return NO_ID;
}
