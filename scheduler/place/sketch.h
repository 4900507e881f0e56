/* A schedule that may ask too much of the machine. Every vertex has a cycle and a unit, and every use of
 * a value has a route, but a bus, a port or a file may have more claims in a cycle than it can serve. Each
 * claim too many has a price. So any vertex can be moved at any time, and the cost tells whether that helped.
 * Every change is logged and can be taken back. */
#ifndef SCHEDULER_PLACE_SKETCH_H
#define SCHEDULER_PLACE_SKETCH_H
#include "scheduler/place/reservation_table.h"
#include "support/random.h"

/* All that is logged is an int32_t, so these ids are signed. */
typedef int32_t HoldingId, ResourceId;
enum { NOTHING = -1, IMMEDIATE = -2, UNROUTED = -3, BUS_CLASS_LIMIT = 8 };

/* Registers of one file that can stand for each other. */
typedef struct {
    FileId file;
    IdArray registers;
    ResourceId room; /* NOTHING if there are plenty */
    bool holds_guards;
} Pool;

typedef enum {
    HOLDING_FIXED, /* where an operation, a select or a commit leaves the value, or where it never changes */
    HOLDING_CARRIED, /* from the previous iteration */
    HOLDING_COPY,
    HOLDING_OPERAND,
} HoldingKind;

/* A value in one place. */
typedef struct {
    int32_t kind, value, storage;
    int32_t location, pool; /* one of them is NOTHING */
    ResourceId room;        /* that it claims from `first` to `to`, or NOTHING */
    int32_t first, last;    /* the cycles in which it could be read */
    int32_t to;
    /* Of a copy or an operand: what its move reads, or IMMEDIATE. Of a carried value: the port in which the
     * previous iteration leaves it, or NOTHING. */
    HoldingId source;
    int32_t bus_classes; /* of that move */
    int32_t owner;       /* the vertex to disturb if the place is wanted for something else */
    int32_t readers;
    HoldingId next;  /* of the same value, or the next free one */
    int32_t *reads;  /* by row: all readers */
    int32_t *movers; /* by row: those that are moves */
} Holding;

typedef enum {
    USE_INPUT,
    USE_ARM,          /* of a select, or of the vertex's port select */
    USE_ARM_GUARD,    /* likewise */
    USE_GUARD,        /* the vertex's own */
    USE_BRANCH_GUARD, /* the condition of the guarding branch, for work that runs before that is over */
} UseKind;

typedef struct {
    UseKind kind;
    ValueId value;
    VertexId vertex;
    uint32_t input;
    bool is_inverted;
    HoldingId source; /* or NOTHING if it needs none, IMMEDIATE or UNROUTED */
    int32_t cycle;
    int32_t bus_classes; /* 0 if it is no move */
} Use;

typedef struct {
    const Alternative *alternative;
    bool swaps;
    int32_t pool; /* of a select's result */
    /* A commit with no move: all readers take the value from its port, or a select writes the register. */
    bool is_bypassed;
} Choice;

typedef struct {
    ARRAY(Choice) choices; /* none if the vertex needs no placing */
    int32_t choice, cycle, last_cycle;
    IdArray uses;     /* its own */
    IdArray affected; /* the uses whose routes depend on where it is */
    ARRAY(Dependence) earlier, later;
    /* Of a commit, or of a select that does a commit's work: what it puts in that register, and what that
     * replaces. Else NOTHING. */
    HoldingId committed, replaced;
} SketchVertex;

typedef struct {
    int32_t claims, capacity, price;
    int32_t owners; /* the exclusive or of the vertices that claim a port */
} Cell;

typedef struct {
    int32_t *place, old;
} SketchChange;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const Target *target;
    int32_t interval, horizon; /* equal outside a loop */
    int32_t *rows;             /* by cycle */
    SketchVertex *vertices;
    IdArray placed; /* the vertices that have choices */
    ARRAY(Use) uses;
    ARRAY(Pool) pools;
    ARRAY(Holding) holdings;
    HoldingId *holdings_of, *results; /* by value: the first; the one that its producer fills */
    HoldingId free_holdings;
    /* Sets of buses. No more moves may be confined to one in a cycle than it has buses. */
    BusSet bus_classes[BUS_CLASS_LIMIT];
    uint32_t bus_class_count;
    /* The first resources are the classes of buses. */
    ResourceId long_immediates, ports, file_reads, file_writes, unit_resources, flights, resource_count;
    Cell *cells;         /* by resource and row */
    int32_t *row_excess; /* claims too many, and uses with no route */
    int32_t excess, cost;
    ARRAY(SketchChange) log;
    Random *random;
} Sketch;

/* With no vertex placed. Returns NULL if the machine or the graph has what a sketch cannot express. The
 * interval is 0 outside a loop. */
Sketch *sketch_create(Arena *arena, const Graph *graph, int32_t interval, int32_t last_cycle, Random *random);
/* With +1, claims what the vertex needs in its cycle and with its choice; with -1, gives that back. None of
 * its affected uses may have a route. */
void sketch_claim_vertex(Sketch *sketch, VertexId id, int32_t sign);

/* In place/sketch_routes.c. */
void sketch_route(Sketch *sketch, Use *use);
void sketch_unroute(Sketch *sketch, Use *use);
/* The first form that can put the constant in the file, or NULL. */
const LongImmediateForm *sketch_long_form(const Sketch *sketch, ValueId id, FileId file);

/* In place/sketch_transfer.c. Enters a sketch that has no excess in an empty table. Returns false if the
 * registers or the sockets do not work out after all. */
bool sketch_transfer(const Sketch *sketch, ReservationTable *table);

static inline void sketch_set(Sketch *sketch, int32_t *place, int32_t value)
{
    ARRAY_PUSH(sketch->arena, sketch->log, (SketchChange){place, *place});
    *place = value;
}

static inline Cell *sketch_cell(const Sketch *sketch, ResourceId resource, int32_t cycle)
{
    return &sketch->cells[resource * sketch->interval + sketch->rows[cycle]];
}

static inline void sketch_add_excess(Sketch *sketch, int32_t cycle, int32_t sign, int32_t price)
{
    int32_t *excess = &sketch->row_excess[sketch->rows[cycle]];
    sketch_set(sketch, excess, *excess + sign);
    sketch->excess += sign;
    sketch->cost += sign * price;
}

static inline void sketch_claim(Sketch *sketch, ResourceId resource, int32_t cycle, int32_t sign)
{
    Cell *cell = sketch_cell(sketch, resource, cycle);
    if (cell->claims + (sign > 0) > cell->capacity)
        sketch_add_excess(sketch, cycle, sign, cell->price);
    sketch_set(sketch, &cell->claims, cell->claims + sign);
}

static inline void sketch_claim_for(Sketch *sketch, int32_t owner, ResourceId resource, int32_t cycle,
                                    int32_t sign)
{
    Cell *cell = sketch_cell(sketch, resource, cycle);
    sketch_claim(sketch, resource, cycle, sign);
    sketch_set(sketch, &cell->owners, cell->owners ^ owner);
}

static inline const Choice *sketch_choice(const Sketch *sketch, VertexId id)
{
    return &sketch->vertices[id].choices.items[sketch->vertices[id].choice];
}

/* The cycles by which the vertex's last move comes before its own. */
static inline int32_t sketch_lead_cycles(const Sketch *sketch, VertexId id)
{
    const Vertex *vertex = graph_vertex(sketch->graph, id);
    return vertex->kind == VERTEX_EXIT && vertex->alternatives.count ? sketch->target->delay_slots + 1 : 0;
}

static inline int32_t sketch_trigger_cycle(const Sketch *sketch, VertexId id)
{
    return sketch->vertices[id].cycle - sketch_lead_cycles(sketch, id);
}

/* The least distance between the cycles of the two vertices. */
static inline int32_t sketch_lag(const Sketch *sketch, const Dependence *dependence)
{
    return dependence->latency - (int32_t)dependence->distance * sketch->interval;
}

/* The operand that takes the vertex's input under that choice. */
static inline uint32_t choice_operand(const Target *target, const Choice *choice, uint32_t input)
{
    const uint8_t *swapped = target_operation(target, choice->alternative->operation)->swapped;
    return choice->swaps && (input == swapped[0] || input == swapped[1]) ? swapped[0] + swapped[1] - input
                                                                         : input;
}

/* The cycles after the trigger's in which the operand must stay in its port. */
static inline int32_t operand_hold_cycles(const Binding *operand)
{
    return operand->cycles ? (int32_t)(operand->start_cycle + operand->cycles) - 1 : 0;
}
#endif
