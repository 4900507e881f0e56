/* A piece of a region as a graph of tasks and the values that flow between them. Registers appear only at its
 * borders: values enter in them, and a commit puts a value in the register where an exit expects it. */
#ifndef SCHEDULER_GRAPH_GRAPH_H
#define SCHEDULER_GRAPH_GRAPH_H
#include "scheduler/region/region.h"

typedef uint32_t TaskId, ValueId;
enum { SUM_TERM_LIMIT = 3, HARDWARE_LOOP_LENGTH_LIMIT = 127 };

/* A value as a constant plus multiples of other values, by rising id. */
typedef struct {
    int64_t constant, factors[SUM_TERM_LIMIT];
    ValueId terms[SUM_TERM_LIMIT];
    uint32_t count;
} Sum;

typedef enum { VALUE_ENTRY, VALUE_RESULT, VALUE_NUMBER, VALUE_LATE, VALUE_UNDEFINED } ValueKind;

typedef struct {
    ValueKind kind;
    uint32_t bits;   /* that its users need */
    bool is_guard;   /* some user wants it as one */
    TaskId producer; /* VALUE_RESULT */
    RegisterId entry;
    TaskId commit; /* the first of it; of a loop's entry value, the one that replaces it. Or NO_ID */
    IdArray users; /* once for each use */
    Sum sum;
    int64_t number, other_number; /* of a late value: the two extremes */
    BusSet short_buses;
    Late late;
    TaskId jump; /* that a late value belongs to */
} Value;

/* `task` comes at least `latency` cycles earlier, in the iteration `distance` back. */
typedef struct {
    TaskId task;
    int32_t latency;
    uint32_t distance;
    bool is_flow; /* of a value: routing finds the real latency, of which this is the least */
} Dependence;

typedef enum { TASK_OPERATION, TASK_SELECT, TASK_COMMIT, TASK_EXIT } TaskKind;

/* The cycle of an operation is that of its trigger; of a select or commit, that of its last move; and of an
 * exit, the first that the code beyond it owns. Tasks come after those that they depend on. */
typedef struct {
    TaskKind kind;
    const Step *step; /* or NULL */
    OperationId operation;
    ARRAY(const Way *) ways;
    IdArray inputs, outputs;
    ValueId guard; /* or NO_ID */
    bool is_inverted, is_dead;
    TaskId choice; /* a select, marked dead, that gives an input straight to this task's port; or NO_ID */
    IdArray uses;  /* the values that it reads, as data or as guards; a choice's stand for its output */
    ARRAY(Dependence) after;
    TaskId needed_by; /* the first exit that must wait for it */
    /* A branch that the task may run ahead of, under the guard that leads to it; or NO_ID. In a loop it is
     * that of the previous iteration. */
    TaskId shadow;
    int32_t height; /* the cycles from it to the end, at least */
    uint32_t epoch; /* the barriers before it */

    /* Of a commit. A guarded one, in a loop, leaves the old value otherwise, and has the outcome
     * as output. */
    RegisterId destination;
    TaskId last_exit;     /* that needs it */
    TaskId previous_exit; /* that needs the register for an earlier value, or NO_ID */
    bool is_preset;       /* the value enters in that register */

    /* Of an exit. */
    const Item *item;
    float probability; /* that a run of the piece leaves here */
    IdArray releases;  /* the commits whose last exit it is */
} Task;

typedef struct {
    const Function *function;
    const Target *target;
    Arena *arena;
    bool is_loop;
    ARRAY(Task) tasks;
    ARRAY(Value) values;
    IdArray exits;
    IdArray *temporaries; /* by file: the registers to use, those that exits need last */
    float *demand;        /* by unit: its share of the operations */
} Graph;

/* In a loop, `x = c ? y : x` can be one guarded move to x's register. If x is live after the loop, that move
 * has to wait until the iteration is known to be real, since it has no guard to spare; SHAPE_EAGER_LOOP
 * leaves such selects as they are. */
typedef enum { SHAPE_STRAIGHT, SHAPE_LOOP, SHAPE_EAGER_LOOP } GraphShape;

/* The last item is an exit that is no branch; or, for one iteration of a loop, the branch that repeats it,
 * and `live_after` says what the loop leaves. */
Graph *graph_build(Arena *arena, const Function *function, const Item *items, uint32_t count,
                   GraphShape shape);
/* The cycles from the task's own until its output can be moved. */
int32_t task_latency(const Task *task, uint32_t output);

static inline Task *graph_task(const Graph *graph, TaskId task)
{
    return &graph->tasks.items[task];
}

static inline Value *graph_value(const Graph *graph, ValueId value)
{
    return &graph->values.items[value];
}

static inline bool task_chooses(const Graph *graph, const Task *task, ValueId input)
{
    return task->choice != NO_ID && graph_task(graph, task->choice)->outputs.items[0] == input;
}

static inline bool value_is_constant(const Value *value)
{
    return value->kind >= VALUE_NUMBER;
}
#endif
