/* A piece of a region as a graph of vertices and the values that flow between them. Registers appear only at
 * its borders: values enter in them, and a commit puts a value in the register where an exit expects it. */
#ifndef SCHEDULER_GRAPH_GRAPH_H
#define SCHEDULER_GRAPH_GRAPH_H
#include "scheduler/region/region.h"

typedef uint32_t VertexId, ValueId;
enum { SUM_TERM_LIMIT = 3 };

/* A value as a constant plus multiples of other values, by rising id. */
typedef struct {
    int64_t constant, factors[SUM_TERM_LIMIT];
    ValueId terms[SUM_TERM_LIMIT];
    uint32_t count;
} AffineForm;

typedef enum { VALUE_ENTRY, VALUE_RESULT, VALUE_NUMBER, VALUE_LATE, VALUE_UNDEFINED } ValueKind;

typedef struct {
    ValueKind kind;
    uint32_t bits;     /* that its users need */
    bool is_guard;     /* some user wants it as one */
    VertexId producer; /* VALUE_RESULT */
    RegisterId entry;
    VertexId commit; /* the first of it; of a loop's entry value, the one that replaces it. Or NO_ID */
    IdArray users;   /* once for each use */
    AffineForm sum;
    int32_t earliest;             /* the cycle in which it could be there, by a rough count */
    int64_t number, other_number; /* of a late value: the two extremes */
    BusSet short_buses;
    LateAddress late;
    VertexId jump; /* that a late value belongs to */
} Value;

/* `vertex` comes at least `latency` cycles earlier, in the iteration `distance` back. */
typedef struct {
    VertexId vertex;
    int32_t latency;
    uint32_t distance;
    bool is_flow; /* of a value: routing finds the real latency, of which this is the least */
} Dependence;

typedef enum { VERTEX_OPERATION, VERTEX_SELECT, VERTEX_COMMIT, VERTEX_EXIT } VertexKind;

/* The cycle of an operation is that of its trigger; of a select or commit, that of its last move; and of an
 * exit, the first that the code beyond it owns. Vertices come after those that they depend on. */
typedef struct {
    VertexKind kind;
    const Step *step; /* or NULL */
    OperationId operation;
    ARRAY(const Alternative *) alternatives;
    IdArray inputs, outputs;
    ValueId guard; /* or NO_ID */
    bool is_inverted, is_dead;
    VertexId
        port_select; /* a select, marked dead, that gives an input straight to this vertex's port; or NO_ID */
    IdArray uses; /* the values that it reads, as data or as guards; a port select's stand for its output */
    ARRAY(Dependence) after;
    VertexId needed_by; /* the first exit that must wait for it */
    /* A branch that the vertex may run ahead of, under the guard that leads to it; or NO_ID. In a loop it is
     * that of the previous iteration. */
    VertexId guarding_branch;
    int32_t height; /* the cycles from it to the end, at least */
    uint32_t epoch; /* the barriers before it */

    /* Of a commit. A guarded one, in a loop, leaves the old value otherwise, and has the outcome
     * as output. */
    RegisterId destination;
    VertexId last_exit;     /* that needs it */
    VertexId previous_exit; /* that needs the register for an earlier value, or NO_ID */
    bool is_preset;         /* the value enters in that register */

    /* Of an exit. */
    const RegionStep *item;
    float probability;      /* that a run of the piece leaves here */
    bool overlaps_previous; /* its jump may stand in the delay slots of the previous one */
    IdArray releases;       /* the commits whose last exit it is */
} Vertex;

typedef struct {
    const Function *function;
    const Target *target;
    Arena *arena;
    bool is_loop, has_overlapped_jumps;
    bool has_independent_trips; /* see LoopFacts */
    ARRAY(Vertex) vertices;
    ARRAY(Value) values;
    IdArray exits;
    IdArray *temporaries; /* by file: the registers to use, those that exits need last */
    float *demand;        /* by unit: its share of the operations */
} Graph;

/* In a loop, `x = c ? y : x` can be one guarded move to x's register. If x is live after the loop, that move
 * has to wait until the iteration is known to be real, since it has no guard to spare; SHAPE_EAGER_LOOP
 * leaves such selects as they are. */
typedef enum { SHAPE_STRAIGHT, SHAPE_OVERLAPPED_JUMPS, SHAPE_LOOP, SHAPE_EAGER_LOOP } GraphShape;

/* The last item is an exit that is no branch; or, for one iteration of a loop, the branch that repeats it,
 * and `live_after` says what the loop leaves. */
Graph *graph_build(Arena *arena, const Function *function, const RegionStep *items, uint32_t count,
                   GraphShape shape);
/* Of a loop that repeats until a register, less one in each iteration, is 0: that register. Else NO_ID. */
RegisterId graph_find_counter(const Graph *graph);
/* The cycles from the vertex's own until its output can be moved. */
int32_t vertex_latency(const Vertex *vertex, uint32_t output);

static inline Vertex *graph_vertex(const Graph *graph, VertexId vertex)
{
    return &graph->vertices.items[vertex];
}

/* The buses whose short immediate gives the low `bits` of a number or a late value. */
BusSet value_short_buses(const Target *target, const Value *value, uint32_t bits);

static inline Value *graph_value(const Graph *graph, ValueId value)
{
    return &graph->values.items[value];
}

static inline bool vertex_selects(const Graph *graph, const Vertex *vertex, ValueId input)
{
    return vertex->port_select != NO_ID &&
           graph_vertex(graph, vertex->port_select)->outputs.items[0] == input;
}

/* Else it is a commit or an exit. */
static inline bool vertex_computes(const Vertex *vertex)
{
    return vertex->kind == VERTEX_OPERATION || vertex->kind == VERTEX_SELECT;
}

static inline bool value_is_constant(const Value *value)
{
    return value->kind != VALUE_ENTRY && value->kind != VALUE_RESULT;
}
#endif
