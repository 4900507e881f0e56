/* A loop over a row of work-items, and the plan for running several of its trips at once.
 *
 * The body's blocks are put in one order, and each is run for the lanes that have come to it. Where lanes
 * part, all go to the earliest block, and the others wait. A branch on which they agree stays a branch. After
 * Moll and Hack, "Partial Control-Flow Linearization", 2018. */
#ifndef COMPILE_LOCKSTEP_ROW_H
#define COMPILE_LOCKSTEP_ROW_H
#include "compile/compilation.h"
#include "compile/ir/loops.h"
#include "support/bitset.h"

#define WIDENED_ATTRIBUTE "tta-lockstep"

/* A block of the body. Two kinds have no block: the one after each inner loop, to which its back edge leads,
 * and the last of all. */
typedef struct {
    LLVMBasicBlockRef block;
    uint32_t header;           /* of the loop that this node repeats, or NO_ID */
    uint32_t repeat;           /* the node that repeats this header's loop, or NO_ID */
    uint32_t end;              /* the nodes from this one up to that are entered only through this one */
    uint32_t twin;             /* an earlier node that always has the same lanes, or NO_ID */
    IdArray targets;           /* each once; all come later */
    double frequency, entries; /* for each work-item: of the block, and of the loop that it is in */

    BitSet waiting;    /* the nodes at which lanes may wait while this one runs; if none, all are here */
    bool diverges;     /* its lanes may leave by different edges */
    bool is_deferred;  /* lanes may wait for it */
    bool is_tested;    /* it is passed over, with all up to `end`, if it has no lanes */
    bool may_run_idle; /* with no lanes */
} Node;

/* How a value differs between the lanes that compute it together. */
typedef struct {
    enum { SHAPE_UNKNOWN, SHAPE_STRIDED, SHAPE_VARYING } kind;
    int64_t stride; /* from lane to lane, modulo the type's range; 0 for a uniform value of any type */
} Shape;

typedef struct {
    Compilation *compilation;
    Arena *arena;
    const Ir *ir;
    IrValue function;
    IrValue counter, end; /* the phi that counts work-items, and where it stops */
    IrValue latch;        /* the branch that repeats the loop */
    LLVMBasicBlockRef preheader, exit;
    uint32_t most_items;  /* in a row; 0 if that is not known */
    ValueArray variables; /* the allocas, which are private to a work-item */
    ARRAY(Node) nodes;    /* the first is the header */
    Map node_ids, ids;    /* by block; and by variable or instruction of the body */
    ARRAY(Shape) shapes;  /* by id */
} Row;

/* joins.c. Before the rest. All blocks can be reached. */
void merge_joined_expressions(Compilation *compilation, IrValue function);

/* row.c. The comparison that ends the function's loop over work-items, or NULL. */
IrValue find_row_test(const Ir *ir, IrValue function);
/* The function is in the form of loop-simplify and LCSSA. Returns NULL, or why the loop cannot be widened. */
const char *read_row(Compilation *compilation, IrValue function, Row *row);
/* The node that an edge from that node to the block leads to. */
uint32_t node_target(const Row *row, uint32_t from, LLVMBasicBlockRef to);

/* plan.c. Fills the shapes, and the second half of each node. */
void plan_row(Row *row);
/* What runs next if lanes go from the node to `target`, which may be NO_ID. */
uint32_t next_node(const Row *row, uint32_t from, uint32_t target);

/* shapes.c */
Shape shape_of(const Row *row, IrValue value);
/* From the shapes of the operands, as they are known so far. Not for a phi. */
Shape derive_shape(const Row *row, IrValue instruction);
Shape join_shapes(Shape first, Shape second);
/* Whether it does no harm to run the instruction on any operands. */
bool is_harmless(IrValue instruction);
/* From one lane's copy of a variable to the next. */
uint64_t variable_stride(const Row *row, IrValue variable);
/* The size of the elements that a GEP with one index counts; 0 for any other instruction. */
uint64_t index_scale(const Row *row, IrValue instruction);

static inline bool is_uniform(Shape shape)
{
    return shape.kind == SHAPE_STRIDED && !shape.stride;
}

/* flow.c. Puts a loop that runs `lanes` work-items at a time before the row's own, which gets the rest. A row
 * is guessed to have `row_items`. */
void widen_row(const Row *row, uint32_t lanes, uint32_t row_items);

/* estimate.c. About how many cycles a call takes. The function's vectors have been lowered. */
double guess_call_cycles(Compilation *compilation, IrValue function);

/* pairs.c. Computes on lanes of 64 bits by their halves. */
void split_wide_lanes(Compilation *compilation, IrValue function);
/* pressure.c */
void sink_to_first_uses(Compilation *compilation, IrValue function);
/* fused.c. Replaces an fma of vectors of floats. */
void expand_fused(const Ir *ir, IrValue call);
#endif
