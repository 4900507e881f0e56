/* Widens a loop: a copy of it runs several trips side by side, one in each lane.
 *
 * This takes what LLVM's vectoriser cannot: a loop with other loops in it, a last vector in place of a scalar
 * remainder, a store on one side of a branch, the place of a minimum, and rows that must be transposed. The
 * old loop stays, for too few trips and for pointers that overlap.
 *
 * A value is *uniform* if all lanes share it, and else *varying*. Uniform instructions and branches are
 * copied. The blocks after a varying branch, up to where its ways meet, are *masked*: all run, and selects
 * choose.
 *
 * What must hold:
 * - The loop is left only at its latch, after a count that is known before it.
 * - Each inner loop runs as often in all lanes, and is not masked.
 * - Nothing has effects but plain stores, and nothing that is masked or varying can trap.
 * - From trip to trip pass only the values of carried.c, whose order does not matter or is restored.
 * - Memory: see streams.c.
 * - If the count is no multiple of the lanes, the last vector reaches back and repeats some trips. Either
 * that changes nothing, or those lanes are masked. */
#ifndef COMPILE_VECTORS_WIDEN_PLAN_H
#define COMPILE_VECTORS_WIDEN_PLAN_H
#include "compile/ir/loops.h"
#include "compile/ir/vectors/lowering.h"
#include "compile/ir/vectors/widen/widen.h"
#include "shim/evolution.h"

/* Constants are below the first, and stretches of memory below the second, so that no sum of them wraps. */
enum { REACH_BYTES = 1 << 24, STRETCH_BYTES = 1 << 28 };

typedef struct {
    IrValue instruction;
    uint32_t block;
    bool is_varying, is_needed; /* needed: as a vector, and not only in addresses and counts */
    uint32_t access, carried;   /* or NO_ID */
} Member;

typedef enum {
    CARRIED_COUNTER,
    CARRIED_LOAD,    /* what an earlier trip loaded, and this one can load again */
    CARRIED_FOLD,    /* a sum, a minimum or the like, of integers */
    CARRIED_PLACE,   /* a counter's value in the trip that gave an extreme */
    CARRIED_EXTREME, /* a minimum or maximum, of which it matters which trip gave it */
} CarriedKind;

/* A phi of the header. */
typedef struct {
    CarriedKind kind;
    IrValue phi, start, next;
    ShimRecurrence counter; /* also of a place */
    IrValue first, step;    /* the same, once it is computed */
    VectorFamily
        family;   /* of a fold or an extreme, which is that of integers or VECTOR_MINF or VECTOR_MAXF */
    IrValue test; /* of an extreme or a place: the comparison */
    bool takes_if, takes_equal;
} Carried;

typedef struct {
    IrValue instruction, model; /* they differ for a CARRIED_LOAD */
    uint32_t block;
    LLVMTypeRef type;
    bool stores, is_masked;
    IrValue cover; /* of a masked store: an access of the same trip to its bytes that has no mask; or NULL */
    bool is_stray; /* it may touch bytes that the source does not, of which alias analysis knows nothing */
    uint32_t stream, group; /* NO_ID for a uniform load at any address */
    int64_t offset_bytes, size_bytes;
    uint32_t alignment_bytes; /* in all lanes, also those that are masked off */
} Access;

/* Accesses at constant distances. */
typedef struct {
    ShimSweep sweep;
    int64_t first_byte, end_byte;
    bool loads, stores, keeps_loads, is_conditional;
    uint64_t object_bytes; /* if it must be shown to stay in its variable */
    IrValue start, step, inner_steps[SHIM_SWEEP_DEPTH];
} Stream;

typedef enum {
    GROUP_UNIFORM,
    GROUP_DENSE,    /* the lanes' elements follow each other in memory */
    GROUP_REVERSED, /* one for each lane, downward */
    GROUP_ROWS,     /* each lane has an access of its own */
} GroupForm;

/* Loads or stores of one block that are made together: for each lane, `width` neighbouring elements. */
typedef struct {
    GroupForm form;
    uint32_t width, used_width; /* up to the last one that is accessed */
    uint32_t unrolling;         /* of the inner loop, that would make its rows fill registers; or 0 */
    int64_t offset_bytes;
    IdArray accesses; /* in order: loads are made at the first, and stores at the last */
} Group;

typedef struct {
    const SimpleLoop *loop;
    ShimExpression last_trip; /* or NULL */
    IrValue last;
    bool has_varying_exit;
} InnerLoop;

typedef struct {
    uint32_t first, second;
} StreamPair;

typedef struct {
    Compilation *compilation;
    const Ir *ir;
    Arena *arena;
    const LoopNest *nest;
    const SimpleLoop *loop;
    ShimEvolution *evolution;
    LLVMBasicBlockRef header, exit;
    ShimExpression last_trip;
    uint64_t most_last_trip;

    IdArray order;     /* its blocks, each before those that it leads to in a trip */
    uint32_t *maskers; /* by block: the one that ends in the varying branch, if it is masked; else NO_ID */
    ARRAY(InnerLoop) inner_loops;
    ARRAY(Member) members;
    Map member_ids;
    ValueArray results; /* what is used after the loop */
    ARRAY(Carried) carried;
    ARRAY(Access) accesses;
    ARRAY(Stream) streams;
    ARRAY(Group) groups;
    ARRAY(StreamPair) tests; /* that must be apart */
    bool can_repeat;         /* a trip may run twice */

    uint32_t lanes;
    double cost, trip_cost; /* of all trips in a call, and of one vector of them */
} Plan;

/* survey.c. Each of the four returns false if the loop cannot be widened. */
bool survey_flow(Plan *plan);
bool survey_values(Plan *plan);
/* NULL for a value from outside. */
Member *member_of(const Plan *plan, IrValue value);
bool is_varying(const Plan *plan, IrValue value);
InnerLoop *inner_loop_at(const Plan *plan, LLVMBasicBlockRef header);
/* The block in whose copy it lies. */
static inline uint32_t carrier_of(const Plan *plan, uint32_t block)
{
    return plan->maskers[block] == NO_ID ? block : plan->maskers[block];
}

/* carried.c */
bool find_carried(Plan *plan);
/* The one whose next value that is, if its last is not simply that of the last lane; else NULL. */
const Carried *carried_giving(const Plan *plan, IrValue result);
const Carried *extreme_of(const Plan *plan, const Carried *place);

/* streams.c */
void add_access(Plan *plan, IrValue instruction, IrValue model, const ShimSweep *sweep);
bool find_streams(Plan *plan);
/* Whether that many trips may run side by side, if the tests pass. */
bool allows_lanes(const Plan *plan, uint32_t lanes);
/* Whether that takes a test of the step of its inner loop. */
bool needs_period_test(const Stream *stream);

/* entry.c. Computes before the loop what its copy needs, and returns whether that may run. */
IrValue prepare_entry(Plan *plan, IrValue *last_trip);

/* gain.c. Sets the lanes and the costs; returns false if no number of lanes will do. */
bool choose_lanes(Plan *plan);
/* Of a block for each run, as it is. */
double scalar_block_cost(const Compilation *compilation, const LoopNest *nest, uint32_t block);

/* copy.c. The plan's evolution is closed. */
void copy_widened(Plan *plan, IrValue may_run, IrValue last_trip);

static inline bool is_innermost(const Plan *plan)
{
    return !plan->inner_loops.count;
}

/* 0 if it is unknown. */
static inline uint32_t trip_count_of(const Plan *plan)
{
    return plan->nest->blocks[plan->loop->header].trip_count;
}

static inline double expected_trips(const Plan *plan)
{
    const ShimBlockFacts *header = &plan->nest->blocks[plan->loop->header];
    return header->trip_count ? header->trip_count : MAX(header->expected_trips, 1);
}

/* Then its terms can become `dot` and `sad`. */
static inline bool is_summed_in_loop(const Plan *plan, const Carried *carried)
{
    return carried->kind == CARRIED_FOLD && carried->family == VECTOR_ADD &&
           describe_vectors(plan->compilation).sums_in_loop;
}

static inline bool is_long_sum(const Plan *plan, const Carried *carried)
{
    return is_summed_in_loop(plan, carried) && ir_width(carried->phi) > plan->compilation->abi.word_bits;
}

static inline uint32_t position_in(const Group *group, const Access *access)
{
    return (uint32_t)((access->offset_bytes - group->offset_bytes) / access->size_bytes);
}

static inline bool has_remainder(const Plan *plan, uint32_t lanes)
{
    const ShimBlockFacts *header = &plan->nest->blocks[plan->loop->header];
    return (header->trip_count ? header->trip_count : header->trip_multiple) % lanes;
}
#endif
