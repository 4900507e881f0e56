/* One step of annealing (annealing.c): a few vertices get other cycles or units, such that every dependence
 * still holds, and the uses that this touches get new routes. */
#include "scheduler/place/annealing.h"
#include "scheduler/tuning.h"

#include <math.h>

enum { CHANGE_LIMIT = 10, FOCUS_TRIES = 16, THRESHOLD_COUNT = 64 };

typedef struct {
    VertexId vertex;
    int32_t cycle, choice;
} Shift;

struct Annealer {
    Sketch *sketch;
    Random *random;
    Shift shifts[CHANGE_LIMIT];
    uint32_t shift_count;
    IdArray rerouted;
    uint32_t *stamps, stamp;             /* by use: the last step that listed it */
    int32_t thresholds[THRESHOLD_COUNT]; /* rises in cost, each as likely to be the most that is accepted */
};

static Shift *find_shift(Annealer *annealer, VertexId id)
{
    for (Shift *shift = annealer->shifts; shift < annealer->shifts + annealer->shift_count; shift++)
        if (shift->vertex == id)
            return shift;
    return NULL;
}

static int32_t cycle_of(Annealer *annealer, VertexId id)
{
    const Shift *shift = find_shift(annealer, id);
    return shift ? shift->cycle : annealer->sketch->vertices[id].cycle;
}

/* Returns false if the step would grow too large, or has that vertex already. */
static bool add_shift(Annealer *annealer, VertexId id, int32_t cycle, int32_t choice)
{
    if (annealer->shift_count == CHANGE_LIMIT || cycle < sketch_lead_cycles(annealer->sketch, id) ||
        cycle > annealer->sketch->vertices[id].last_cycle || find_shift(annealer, id))
        return false;
    annealer->shifts[annealer->shift_count++] = (Shift){id, cycle, choice};
    return true;
}

/* `direction` is 1 for a neighbour that comes later, and -1 for an earlier one. One whose value goes straight
 * from port to port may be dragged along. */
static bool push_neighbour(Annealer *annealer, Shift shift, const Dependence *dependence, int32_t direction,
                           bool drags)
{
    const Sketch *sketch = annealer->sketch;
    const SketchVertex *other = &sketch->vertices[dependence->vertex];
    int32_t lag = direction * sketch_lag(sketch, dependence), bound = shift.cycle + lag;
    if (direction * (cycle_of(annealer, dependence->vertex) - bound) < 0)
        return add_shift(annealer, dependence->vertex, bound, other->choice);
    if (drags && dependence->is_flow && other->cycle == sketch->vertices[shift.vertex].cycle + lag &&
        other->cycle != bound && random_below(annealer->random, 2))
        add_shift(annealer, dependence->vertex, bound, other->choice);
    return true;
}

static bool keep_dependences(Annealer *annealer, bool drags)
{
    for (uint32_t index = 0; index < annealer->shift_count; index++) {
        Shift shift = annealer->shifts[index];
        const SketchVertex *vertex = &annealer->sketch->vertices[shift.vertex];
        if (shift.cycle == vertex->cycle)
            continue;
        ARRAY_EACH (dependence, vertex->later)
            if (!push_neighbour(annealer, shift, dependence, 1, drags))
                return false;
        ARRAY_EACH (dependence, vertex->earlier)
            if (!push_neighbour(annealer, shift, dependence, -1, drags))
                return false;
    }
    return true;
}

/* The one vertex that claims the port of that operand in the cycle, or NO_ID. */
static VertexId find_occupant(const Sketch *sketch, const Alternative *alternative, uint32_t operand,
                              int32_t cycle)
{
    const Cell *cell =
        sketch_cell(sketch, sketch->ports + (ResourceId)alternative->operands[operand].port, cycle);
    return cell->claims == 1 ? (VertexId)cell->owners : NO_ID;
}

static int32_t find_choice_on(const Annealer *annealer, VertexId id, UnitId unit)
{
    const SketchVertex *vertex = &annealer->sketch->vertices[id];
    uint32_t start = random_below(annealer->random, vertex->choices.count);
    for (uint32_t turn = 0; turn < vertex->choices.count; turn++) {
        uint32_t index = (start + turn) % vertex->choices.count;
        if (vertex->choices.items[index].alternative->unit == unit)
            return (int32_t)index;
    }
    return vertex->choice;
}

/* A vertex that has the unit in the new cycle takes the old place of the first. */
static void exchange_places(Annealer *annealer)
{
    const Sketch *sketch = annealer->sketch;
    Shift shift = annealer->shifts[0];
    const SketchVertex *vertex = &sketch->vertices[shift.vertex];
    const Alternative *alternative = vertex->choices.items[shift.choice].alternative;
    VertexId other = alternative ? find_occupant(sketch, alternative, alternative->trigger,
                                                 shift.cycle - sketch_lead_cycles(sketch, shift.vertex))
                                 : NO_ID;
    if (other != NO_ID && other != shift.vertex)
        add_shift(annealer, other, sketch->vertices[other].cycle + vertex->cycle - shift.cycle,
                  find_choice_on(annealer, other, sketch_choice(sketch, shift.vertex)->alternative->unit));
}

static void list_use(Annealer *annealer, uint32_t use)
{
    if (annealer->stamps[use] != annealer->stamp)
        annealer->rerouted.items[annealer->rerouted.count++] = use;
    annealer->stamps[use] = annealer->stamp;
}

/* Values that wait in the ports which the vertex needs get the chance to wait elsewhere. */
static void list_displaced_uses(Annealer *annealer, Shift shift)
{
    const Sketch *sketch = annealer->sketch;
    const Vertex *vertex = graph_vertex(sketch->graph, shift.vertex);
    const Alternative *alternative = sketch->vertices[shift.vertex].choices.items[shift.choice].alternative;
    int32_t trigger = shift.cycle - sketch_lead_cycles(sketch, shift.vertex);
    for (uint32_t operand = 0; alternative && operand < vertex->inputs.count + vertex->outputs.count;
         operand++) {
        bool is_result = operand >= vertex->inputs.count;
        VertexId other =
            operand == alternative->trigger
                ? NO_ID
                : find_occupant(sketch, alternative, operand,
                                trigger +
                                    (is_result ? (int32_t)alternative->operands[operand].latency_cycles : 0));
        if (other == NO_ID)
            continue;
        ARRAY_EACH (use, is_result ? sketch->vertices[other].affected : sketch->vertices[other].uses)
            if (!is_result || sketch->uses.items[*use].vertex != other)
                list_use(annealer, *use);
    }
}

static bool is_near_excess(const Sketch *sketch, VertexId id)
{
    int32_t cycle = sketch_trigger_cycle(sketch, id);
    const Vertex *vertex = graph_vertex(sketch->graph, id);
    int32_t row = sketch->rows[cycle];
    HoldingId result = vertex->outputs.count ? sketch->results[vertex->outputs.items[0]] : NOTHING;
    return sketch->row_excess[row] || sketch->row_excess[(row ? row : sketch->interval) - 1] ||
           (result != NOTHING && sketch->row_excess[sketch->rows[sketch->holdings.items[result].first]]);
}

static VertexId draw_vertex(const Annealer *annealer)
{
    const Sketch *sketch = annealer->sketch;
    uint32_t tries = random_below(annealer->random, 100) < FOCUS_PERCENT ? FOCUS_TRIES : 1;
    VertexId id;
    do
        id = sketch->placed.items[random_below(annealer->random, sketch->placed.count)];
    while (--tries && !is_near_excess(sketch, id));
    return id;
}

/* Any cycle that disturbs no dependence, up to an interval away. */
static int32_t draw_free_cycle(const Annealer *annealer, VertexId id)
{
    const Sketch *sketch = annealer->sketch;
    const SketchVertex *vertex = &sketch->vertices[id];
    int32_t reach = MIN(sketch->interval, FARTHEST_SHIFT), first = vertex->cycle - reach,
            last = vertex->cycle + reach;
    ARRAY_EACH (dependence, vertex->earlier)
        if (dependence->vertex != id)
            first = MAX(first, sketch->vertices[dependence->vertex].cycle + sketch_lag(sketch, dependence));
    ARRAY_EACH (dependence, vertex->later)
        if (dependence->vertex != id)
            last = MIN(last, sketch->vertices[dependence->vertex].cycle - sketch_lag(sketch, dependence));
    return first + (int32_t)random_below(annealer->random, (uint32_t)(last - first + 1));
}

/* Whether the shift's unit is idle once the step is made, as far as the shifts before it go. */
static bool finds_unit_idle(Annealer *annealer, const Shift *shift, int32_t choice)
{
    const Sketch *sketch = annealer->sketch;
    const Alternative *alternative = sketch->vertices[shift->vertex].choices.items[choice].alternative;
    if (!alternative)
        return true;
    int32_t cycle = shift->cycle - sketch_lead_cycles(sketch, shift->vertex);
    for (const Shift *other = annealer->shifts; other < shift; other++) {
        const Alternative *taken = sketch->vertices[other->vertex].choices.items[other->choice].alternative;
        if (taken && taken->unit == alternative->unit &&
            sketch->rows[other->cycle] == sketch->rows[shift->cycle])
            return false;
    }
    const Cell *cell = sketch_cell(
        sketch, sketch->ports + (ResourceId)alternative->operands[alternative->trigger].port, cycle);
    return !cell->claims || (cell->claims == 1 && find_shift(annealer, (VertexId)cell->owners));
}

static bool shares_its_unit(const Sketch *sketch, VertexId id)
{
    const Alternative *alternative = sketch_choice(sketch, id)->alternative;
    return alternative &&
           sketch_cell(sketch, sketch->ports + (ResourceId)alternative->operands[alternative->trigger].port,
                       sketch_trigger_cycle(sketch, id))
                   ->claims > 1;
}

/* Gives the shifts idle units where there are any. A step that crowds more units than it relieves is hardly
 * ever kept, so it is not worth routing. */
static bool choose_idle_units(Annealer *annealer)
{
    const Sketch *sketch = annealer->sketch;
    int32_t crowded = 0;
    for (Shift *shift = annealer->shifts; shift < annealer->shifts + annealer->shift_count; shift++) {
        int32_t count = (int32_t)sketch->vertices[shift->vertex].choices.count, turn = 0;
        while (turn < count && !finds_unit_idle(annealer, shift, (shift->choice + turn) % count))
            turn++;
        /* The next choice is often the same unit, with the operands swapped. */
        if (turn && turn < count && count > 2 && random_below(annealer->random, 2) &&
            finds_unit_idle(annealer, shift, (shift->choice + turn + 1) % count))
            turn++;
        shift->choice = (shift->choice + turn) % count;
        crowded += (turn == count) - shares_its_unit(sketch, shift->vertex);
    }
    return crowded <= 0 || (crowded == 1 && random_below(annealer->random, 100) < CROWDING_PERCENT);
}

static bool draw_step(Annealer *annealer)
{
    Random *random = annealer->random;
    VertexId id = draw_vertex(annealer);
    const SketchVertex *vertex = &annealer->sketch->vertices[id];
    static const int32_t nudges[] = {-1, 1, -1, 1, -2, 2, 0, 0};
    int32_t cycle = random_below(random, 100) < FREE_SHIFT_PERCENT
                        ? draw_free_cycle(annealer, id)
                        : vertex->cycle + nudges[random_below(random, COUNT_OF(nudges))];
    int32_t choice = cycle == vertex->cycle || random_below(random, 2)
                         ? (int32_t)random_below(random, vertex->choices.count)
                         : vertex->choice;
    annealer->shift_count = 0;
    if (!add_shift(annealer, id, cycle, choice))
        return false;
    if (random_below(random, 100) < EXCHANGE_PERCENT)
        exchange_places(annealer);
    return keep_dependences(annealer, random_below(random, 100) < DRAG_PERCENT) &&
           choose_idle_units(annealer) &&
           (annealer->shift_count > 1 || cycle != vertex->cycle ||
            annealer->shifts[0].choice != vertex->choice || random_below(random, 100) < REROUTING_PERCENT);
}

static void sort_by_cycle(const Sketch *sketch, IdArray uses)
{
    for (uint32_t index = 1; index < uses.count; index++) {
        uint32_t use = uses.items[index], position = index;
        int32_t cycle = sketch->vertices[sketch->uses.items[use].vertex].cycle;
        for (;
             position && sketch->vertices[sketch->uses.items[uses.items[position - 1]].vertex].cycle > cycle;
             position--)
            uses.items[position] = uses.items[position - 1];
        uses.items[position] = use;
    }
}

static void try_step(Annealer *annealer)
{
    Sketch *sketch = annealer->sketch;
    const Shift *shifts = annealer->shifts, *end = shifts + annealer->shift_count;
    int32_t cost = sketch->cost, excess = sketch->excess;
    int32_t limit = cost + annealer->thresholds[random_below(annealer->random, THRESHOLD_COUNT)];
    sketch->log.count = annealer->rerouted.count = 0;
    annealer->stamp++;
    for (const Shift *shift = shifts; shift < end; shift++) {
        ARRAY_EACH (use, sketch->vertices[shift->vertex].affected)
            list_use(annealer, *use);
        list_displaced_uses(annealer, *shift);
    }
    ARRAY_EACH (use, annealer->rerouted)
        sketch_unroute(sketch, &sketch->uses.items[*use]);
    for (const Shift *shift = shifts; shift < end; shift++) {
        sketch_claim_vertex(sketch, shift->vertex, -1);
        sketch_set(sketch, &sketch->vertices[shift->vertex].cycle, shift->cycle);
        sketch_set(sketch, &sketch->vertices[shift->vertex].choice, shift->choice);
    }
    for (const Shift *shift = shifts; shift < end; shift++)
        sketch_claim_vertex(sketch, shift->vertex, 1);
    sort_by_cycle(sketch, annealer->rerouted);
    for (uint32_t index = 0; index < annealer->rerouted.count && sketch->cost <= limit; index++)
        sketch_route(sketch, &sketch->uses.items[annealer->rerouted.items[index]]);
    if (sketch->cost > limit) {
        for (const SketchChange *change = sketch->log.items + sketch->log.count;
             change-- > sketch->log.items;)
            *change->place = change->old;
        sketch->cost = cost;
        sketch->excess = excess;
    }
}

int64_t annealer_step(Annealer *annealer)
{
    if (!draw_step(annealer))
        return 1;
    try_step(annealer);
    return 2 + 2 * (int64_t)annealer->rerouted.count;
}

Annealer *annealer_create(Sketch *sketch)
{
    Annealer annealer = {.sketch = sketch,
                         .random = sketch->random,
                         .rerouted.items = ARENA_NEW(sketch->arena, uint32_t, sketch->uses.count),
                         .stamps = ARENA_NEW(sketch->arena, uint32_t, sketch->uses.count)};
    for (uint32_t index = 0; index < THRESHOLD_COUNT; index++)
        annealer.thresholds[index] =
            (int32_t)(-ANNEALING_TEMPERATURE * logf(((float)index + 0.5F) / THRESHOLD_COUNT));
    return ARENA_COPY(sketch->arena, &annealer, 1);
}
