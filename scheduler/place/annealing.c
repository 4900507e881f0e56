/* Scheduling by simulated annealing with negotiated congestion (after Mei et al., 2002; McMurchie and
 * Ebeling, 1995).
 *
 * The problem. Placement never takes a vertex back, so the last ones of a busy region find no room, although
 * a few of the others could have made it.
 *
 * The method. A schedule that works is squeezed by a cycle or a few, which leaves some buses, ports and files
 * with too many claims (sketch.h). Each step gives one vertex another cycle or unit, pushes those that depend
 * on it, lets a vertex in its way take its old place, and routes anew the values that all these touch. A step
 * that costs less is kept, and one that costs more with a chance that falls with the difference. Most steps
 * begin near an excess, and the price of an excess rises for as long as it lasts, so that others come to give
 * way. With no excess left the sketch goes into a reservation table.
 *
 * The invariants: between steps every dependence holds, every vertex lies within the length, and the claims
 * are those of the vertices and their routes.
 *
 * An example, with one write port: x and y both land in cycle 4 and must leave their ports at once, so the
 * file has a claim too many there. A step moves the reader of y forward into cycle 4. Then y goes from port
 * to port, its copy has no reader and vanishes, and the excess with it. */
#include "scheduler/place/annealing.h"

#include "scheduler/place/sketch.h"
#include "scheduler/tuning.h"

/* Operands and long immediates may need cycles before the first vertex. */
enum { LEAD_CYCLES = 2, RELAXATION_ROUNDS = 32, TRANSFER_TRIES = 6, ROW_TRIES = 4 };
/* The shares of a budget, as divisors: what an attempt may take of what is left, and at least of the whole;
 * what an easy one takes; and what a failed one is charged at least. */
enum { ATTEMPT_DIVISOR = 2, LEAST_ATTEMPT_DIVISOR = 8, EASY_DIVISOR = 16, FAILURE_DIVISOR = 6 };

/* A price rises while its cell has an excess, and else falls back. */
static void negotiate(const Sketch *sketch)
{
    for (Cell *cell = sketch->cells;
         cell < sketch->cells + (size_t)sketch->resource_count * (size_t)sketch->interval; cell++)
        if (cell->claims > cell->capacity)
            cell->price = MIN(cell->price + PRICE_RISE, MOST_EXCESS_PRICE);
        else if (cell->price > EXCESS_PRICE)
            cell->price--;
}

/* Delays vertices until every dependence holds. Returns false if the interval is too short for that. */
static bool relax(const Sketch *sketch)
{
    for (int round = 0; round < RELAXATION_ROUNDS; round++) {
        bool changed = false;
        ARRAY_EACH (id, sketch->placed) {
            SketchVertex *vertex = &sketch->vertices[*id];
            ARRAY_EACH (dependence, vertex->earlier) {
                int32_t cycle = sketch->vertices[dependence->vertex].cycle + sketch_lag(sketch, dependence);
                changed |= cycle > vertex->cycle;
                vertex->cycle = MAX(vertex->cycle, cycle);
            }
        }
        if (!changed)
            return true;
    }
    return false;
}

static int32_t choice_in(const Sketch *sketch, const Draft *draft, VertexId id)
{
    const SketchVertex *vertex = &sketch->vertices[id];
    const Choice *wanted = &draft->choices[id];
    ARRAY_EACH (choice, vertex->choices)
        if (choice->alternative == wanted->alternative && choice->swaps == wanted->swaps &&
            choice->pool == wanted->pool && choice->is_bypassed == wanted->is_bypassed)
            return (int32_t)(choice - vertex->choices.items);
    return (int32_t)random_below(sketch->random, vertex->choices.count);
}

/* The rows that go are spread evenly from a random one on. */
static bool squeeze_loop(Sketch *sketch, const Draft *draft)
{
    int32_t phase = (int32_t)random_below(sketch->random, (uint32_t)draft->interval), first = FAR_FUTURE;
    ARRAY_EACH (id, sketch->placed)
        sketch->vertices[*id].cycle = (draft->cycles[*id] * sketch->interval + phase) / draft->interval;
    if (!relax(sketch))
        return false;
    ARRAY_EACH (id, sketch->placed)
        first = MIN(first, sketch_trigger_cycle(sketch, *id));
    ARRAY_EACH (id, sketch->placed)
        if ((sketch->vertices[*id].cycle += LEAD_CYCLES - first) > sketch->vertices[*id].last_cycle)
            return false;
    return true;
}

/* Of the rows whose removal brings an exit forward, a light one that much of the flow passes. Or -1. */
static int32_t draw_idle_row(const Sketch *sketch, const Draft *draft)
{
    const Graph *graph = sketch->graph;
    int32_t best = -1;
    float most = 0;
    for (int tries = 0; tries < ROW_TRIES; tries++) {
        int32_t row =
            (int32_t)random_below(sketch->random, (uint32_t)MAX(draft->cycles[ARRAY_LAST(graph->exits)], 1));
        float gain = 0, load = 1;
        ARRAY_EACH (id, graph->exits)
            if (draft->cycles[*id] > MAX(row, sketch->vertices[*id].cycle))
                gain += graph_vertex(graph, *id)->probability;
        ARRAY_EACH (id, sketch->placed)
            load += draft->cycles[*id] == row;
        if (gain >= LEAST_ANNEALED_GAIN && gain / load > most) {
            most = gain / load;
            best = row;
        }
    }
    return best;
}

/* Takes out a row, and makes what is left the exits' deadlines. */
static bool squeeze_piece(Sketch *sketch, const Draft *draft)
{
    const Graph *graph = sketch->graph;
    ARRAY_EACH (id, sketch->placed)
        sketch->vertices[*id].cycle = sketch_lead_cycles(sketch, *id);
    int32_t row = relax(sketch) ? draw_idle_row(sketch, draft) : -1;
    if (row < 0)
        return false;
    ARRAY_EACH (id, sketch->placed) {
        SketchVertex *vertex = &sketch->vertices[*id];
        vertex->cycle = MAX(vertex->cycle, draft->cycles[*id] - (draft->cycles[*id] > row));
        if (graph_vertex(graph, *id)->kind == VERTEX_EXIT)
            vertex->last_cycle = vertex->cycle;
    }
    for (uint32_t index = sketch->placed.count; index--;) {
        SketchVertex *vertex = &sketch->vertices[sketch->placed.items[index]];
        ARRAY_EACH (dependence, vertex->later)
            vertex->cycle =
                MIN(vertex->cycle, sketch->vertices[dependence->vertex].cycle - dependence->latency);
    }
    if (!relax(sketch))
        return false;
    ARRAY_EACH (id, sketch->placed)
        if (sketch->vertices[*id].cycle > sketch->vertices[*id].last_cycle ||
            sketch_trigger_cycle(sketch, *id) < 0)
            return false;
    return true;
}

Draft draft_of_table(Arena *arena, const ReservationTable *table)
{
    uint32_t count = table->graph->vertices.count;
    Draft draft = {.interval = table->interval,
                   .cycles = ARENA_COPY(arena, table->cycles, count),
                   .choices = ARENA_NEW(arena, Choice, count)};
    for (VertexId id = 0; id < count; id++) {
        const Vertex *vertex = graph_vertex(table->graph, id);
        const Transport *move = table->main_moves[id] ? &table->transports[table->main_moves[id]] : NULL;
        if (move && move->alternative)
            draft.choices[id] =
                (Choice){.alternative = move->alternative,
                         .swaps = move->value != vertex->inputs.items[move->alternative->trigger]};
        draft.choices[id].is_bypassed = !move && table->interval && vertex->kind == VERTEX_COMMIT;
    }
    return draft;
}

static void update_draft(const Sketch *sketch, Draft *draft)
{
    draft->interval = sketch->graph->is_loop ? sketch->interval : 0;
    ARRAY_EACH (id, sketch->placed) {
        draft->cycles[*id] = sketch->vertices[*id].cycle;
        draft->choices[*id] = *sketch_choice(sketch, *id);
    }
}

static const ReservationTable *remove_excess(Arena *arena, Sketch *sketch, int64_t *effort)
{
    Annealer *annealer = annealer_create(sketch);
    uint32_t period = sketch->placed.count * NEGOTIATION_SWEEPS, transfers = 0, next_transfer = 0;
    ReservationTable *table = NULL;
    for (uint32_t step = 1; *effort > 0 && transfers < TRANSFER_TRIES; step++) {
        if (!sketch->excess && step >= next_transfer) {
            table = table ? table
                          : table_create(arena, sketch->graph, sketch->graph->is_loop ? sketch->interval : 0);
            table_undo(table, 0);
            if (sketch_transfer(sketch, table))
                return table;
            transfers++;
            next_transfer = step + period;
        }
        *effort -= annealer_step(annealer);
        if (step % period == 0)
            negotiate(sketch);
    }
    return NULL;
}

static void enter_draft(Sketch *sketch, const Draft *draft)
{
    ARRAY_EACH (id, sketch->placed) {
        sketch->vertices[*id].choice = choice_in(sketch, draft, *id);
        sketch_claim_vertex(sketch, *id, 1);
    }
    for (int round = 0; round < FIRST_ROUTING_ROUNDS; round++) {
        ARRAY_EACH (use, sketch->uses) {
            sketch_unroute(sketch, use);
            sketch_route(sketch, use);
        }
        negotiate(sketch);
    }
}

const ReservationTable *anneal(Arena *arena, const Graph *graph, Draft *draft, int32_t interval,
                               int32_t length, AnnealingBudget *budget, Random *random)
{
    int64_t share =
                MAX(budget->left / ATTEMPT_DIVISOR, MIN(budget->left, budget->whole / LEAST_ATTEMPT_DIVISOR)),
            effort = share;
    Arena *scratch = arena_create();
    Sketch *sketch = sketch_create(scratch, graph, interval, LEAD_CYCLES + length, random);
    const ReservationTable *table = NULL;
    if (sketch && (interval ? squeeze_loop : squeeze_piece)(sketch, draft)) {
        enter_draft(sketch, draft);
        effort -= (int64_t)SKETCH_EFFORT * sketch->uses.count;
        table = remove_excess(arena, sketch, &effort);
    }
    if (table)
        update_draft(sketch, draft);
    arena_destroy(scratch);
    budget->was_easy = share - effort < budget->whole / EASY_DIVISOR;
    budget->left -=
        sketch ? 1 + MAX(share - effort, table ? 0 : budget->whole / FAILURE_DIVISOR) : budget->left;
    return table;
}

bool may_anneal(const Function *function)
{
    static const uint32_t needs[] = {OPTIMISE_ANNEALING, OPTIMISE_BYPASSING, OPTIMISE_OPERAND_SHARING,
                                     OPTIMISE_DEAD_RESULTS, OPTIMISE_DELAY_SLOTS};
    for (size_t index = 0; index < COUNT_OF(needs); index++)
        if (!function_optimises(function, needs[index]))
            return false;
    return !function->is_trial && !function->wants_small_code;
}
