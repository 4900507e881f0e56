/* The numbers that steer the passes on IR. None of them bears on what a program computes.
 *
 * Sizes and work are in simple operations: see target_instruction_size(). They were chosen by cycles and code
 * size on the programs of bench/programs. Those for profiles, state machines, rewarding loops and the share
 * of an inlined call are estimates that were checked on Embench and CoreMark on dsp6; those for accumulators,
 * on dot products with latencies from 1 to 6. */
#ifndef COMPILE_IR_TUNING_H
#define COMPILE_IR_TUNING_H

/* The code that a pass may add at -O3: a fixed amount, and a share of the program up to a limit. */
typedef struct {
    double least_size, share, program_size_limit;
} Budget;

/* The share of each budget that -O2 has. */
static const double O2_GROWTH = 0.3;

/* Machines, by the moves that they can make in a cycle and by their registers. */
enum { NARROW_MOVES = 4, VERY_WIDE_MOVES = 12, FEW_REGISTERS = 8, SOME_REGISTERS = 16 };

/* heat.c */
enum {
    RECURSION_FACTOR = 8, /* how often a function that calls itself is taken to do so */
    INDIRECT_CALLS = 100, /* how often one that is called through a pointer is taken to run */
};
/* An operation more in the code must save this share of the run's work, or else so much work. */
static const double CODE_PRICE_SHARE = 2e-5, CODE_PRICE_LIMIT = 50;

/* With a profile the price is the share alone, and what pays it may take more room. */
static const double MEASURED_CODE_PRICE_SHARE = 1e-5, MEASURED_BUDGET_FACTOR = 1.5;

/* size_by_heat.c: the share of a profiled run that functions compiled for size may take */
static const double MEASURED_COLD_SHARE = 2e-4;

/* state_machines.c */
static const Budget STATE_MACHINE_BUDGET = {.least_size = 800, .share = 0.2, .program_size_limit = 8000};
enum { STATE_MACHINE_SIZE = 1500, DISPATCH_CYCLES = 10 };

/* accumulators.c */
enum {
    ACCUMULATOR_LIMIT = 8,
    ACCUMULATOR_REGISTER_DIVISOR = 4, /* the sums take at most that share of the registers */
    ACCUMULATOR_LEAST_STEPS = 3,      /* for each sum, outside a loop */
};
/* The share of a block's work that is left after strength reduction and unrolling, at best. */
static const double ACCUMULATOR_WORK_SHARE = 0.5;

/* odds.c */
enum { SEARCH_SIZE = 32, SEARCH_TRIPS = 6, UNEQUAL_ODDS = 4 };

/* specialise.c */
enum {
    SPECIALISE_BUDGET = 1000,
    SPECIALISE_CALLEE_LIMIT = 4,
    SPECIALISE_CALLEE_SIZE = 60,
    INDIRECT_CALL_WORK = 6
};

/* inline.c */
static const Budget INLINE_BUDGET = {.least_size = 800, .share = 1, .program_size_limit = 4000};
enum {
    LLVM_INLINE_THRESHOLD = 200,
    INLINE_ROUNDS = 4,
    /* A larger function takes too long to schedule, and has more live values than any machine has registers.
     */
    INLINE_CALLER_SIZE = 3000,
    INLINE_FRAME_BYTES = 512,
    INLINE_RECURSIVE_FRAME_BYTES = 32, /* which every level of the recursion keeps */
    CALL_WORK = 4,
};
/* Each operation in a callee that is copied must save this share of the time that the call takes. */
static const double INLINE_SHARE_FOR_AN_OPERATION = 1e-4;
/* The share of a callee's work that each known argument saves. */
static const double KNOWN_NUMBER_GAIN = 0.05, KNOWN_ADDRESS_GAIN = 0.01;

/* unroll.c */
static const Budget UNROLL_WHOLE_BUDGET = {.least_size = 800, .share = 0.4, .program_size_limit = 8000},
                    UNROLL_PART_BUDGET = {.least_size = 600, .share = 0.3, .program_size_limit = 8000};
enum {
    LOOP_EDGE_CYCLES = 8, /* to enter a loop and to leave it */
    BRANCH_CYCLES = 2,    /* besides its delay slots */
    UNROLL_TRIP_LIMIT = 64,
    UNROLL_NEST_LIMIT = 3,
    UNROLL_WHOLE_SIZE = 300,
    UNROLL_REWARDING_SIZE =
        1000, /* if unrolling gives constants to what is emulated, or saves most of a trip */
    UNROLL_PART_SIZE = 100,
    UNROLL_FACTOR_LIMIT = 8,
    UNROLL_REMAINDER_FACTOR_LIMIT = 4,
    UNROLL_LEAST_PASSES = 3, /* through the unrolled body */
};
/* In each trip. */
static const double LOOP_CONTROL_WORK = 3, UNROLL_REMAINDER_WORK = 0.75;
/* The shares of a trip that unrolling must save. */
static const double UNROLL_WHOLE_GAIN = 0.15, UNROLL_REWARDING_GAIN = 0.5, UNROLL_PART_GAIN = 0.06;
/* The share of its size that the budget pays for a rewarding loop. */
static const double UNROLL_REWARDING_COST = 0.25;

/* vectors/ */
enum {
    VECTORISE_LEAST_TRIPS = 16,        /* of a loop that is vectorised before it can be unrolled */
    VECTORISE_WIDEST_STRIDE = 4,       /* in elements, of accesses that shuffles can still sort cheaply */
    VECTORISE_GUARDED_STORE_SIZE = 16, /* of a trip, for each store that LLVM would make lane by lane */
    VECTOR_OPERATION_COST = 2,         /* a machine has fewer vector units than scalar ones */
    VECTOR_ACCESS_COST = 1,
    VECTOR_LANE_COST = 4, /* to insert or extract one: the lanes of a register wait for each other */
    VECTOR_LANE_IN_MEMORY_COST = 6,
    VECTOR_SCALARISED_COST = 16, /* of each lane: out of two registers, the operation, and back */
};
/* The share of a loop's work that vectors are taken to save. */
static const double VECTORISE_GAIN = 0.75;

/* lockstep/. Set by the kernels of tests/gpu/programs, on simd128 and simd512. */
enum {
    LOCKSTEP_ROW_ITEMS = 128,      /* a guess, unless the kernel demands fewer */
    LOCKSTEP_SIZE_LIMIT = 4000,    /* instructions of the body, times the registers that a value takes */
    LOCKSTEP_PRIVATE_BYTES = 1024, /* of stack, for all lanes */
    LOCKSTEP_SKIPPED_WORK = 24,    /* that is worth a test for whether any lane wants it */
    LOCKSTEP_ACCESS_WORK = 6,
    LOCKSTEP_ROUTINE_WORK = 100,
    LOCKSTEP_WIDE_PRODUCT_WORK = 12,
    LOCKSTEP_FULL_ODDS = 3,        /* that all lanes make an access which some might not */
    LOCKSTEP_IN_RANGE_ODDS = 1000, /* that an fma needs no routine */
};
/* Operations in a cycle. */
static const double LOCKSTEP_SCALAR_RATE = 1.5, LOCKSTEP_VECTOR_RATE = 1.0;
/* What lanes must promise over scalars, and more lanes over fewer. */
static const double LOCKSTEP_LEAST_GAIN = 1.25, LOCKSTEP_DOUBLING_GAIN = 1.15;
static const double LOCKSTEP_REMAINDER_CHANCE = 0.125;

/* vectors/widen/, by bench/kernels and tests/compile/programs/widened_loops.c on simd128 */
enum {
    WIDEN_INSTRUCTION_LIMIT = 1000,
    WIDEN_ACCESS_LIMIT = 128,
    WIDEN_TEST_LIMIT = 8,
    WIDEN_LOOP_LIMIT = 32, /* in one function */
    WIDEN_LANE_LIMIT = 128,
    WIDEN_GROUP_LIMIT = 1024, /* in elements */
    WIDEN_REGISTER_LIMIT = 4, /* for each of the narrowest values */
    WIDEN_WIDEST_STRIDE = 8,  /* in elements, of accesses that are made whole and shuffled */
    WIDEN_UNROLLED_TRIPS = 4,
    WIDEN_TEST_COST = 8,
    WIDEN_LONG_SUM_COST = 16,  /* of adding a vector of trips to a sum of two words */
    WIDEN_HELD_BACK_COST = 24, /* of a trip that hides the arithmetic on its start */
    WIDEN_ODDS = 100,          /* against the old loop */
    WIDEN_IN_PLACE_ODDS = 3,
};
/* Of the cost without widening, at most; of a uniform instruction, which runs beside the vectors; and of the
 * registers, for what goes round an inner loop. */
static const double WIDEN_COST_SHARE = 0.8, WIDEN_UNIFORM_SHARE = 0.5, WIDEN_HELD_SHARE = 0.5;
/* What more lanes must save. */
static const double WIDEN_LANE_GAIN = 0.08;

/* tables.c, data_memory.c */
enum {
    TABLE_MEMORY_DIVISOR = 8, /* of the free memory; the rest is for spills and alignment */
    TABLE_BYTES_LIMIT = 16384,
    TABLE_BYTES_FOR_AN_OPERATION = 32,
    TABLE_LOOKUP_WORK = 3,
    TABLE_WIDE_LOOKUP_WORK = 5,
    TABLE_SLOW_SHIFT_WORK = 4,
};

/* overlap.c */
static const Budget OVERLAP_BUDGET = {.least_size = 300, .share = 0.2, .program_size_limit = 8000};
enum {
    OVERLAP_LOOP_SIZE = 120,
    OVERLAP_LEAST_TRIPS = 8,
    OVERLAP_LEAST_MOVES = 3,
    OVERLAP_TEST_LIMIT = 6,
    OVERLAP_TEST_SIZE = 4,
    OVERLAP_SAVED_CYCLES = 4, /* in each trip */
};

/* strength_reduction.c, in operations a trip */
static const double INDUCTION_VARIABLE_COST = 1.2, LONG_CONSTANT_COST = 0.3;
static const double SCARCE_REGISTER_COST = 0.6, REGISTER_COST = 0.15, PLENTIFUL_REGISTER_COST = 0.05;
/* What an outer loop keeps, its inner loops cannot use. */
static const double OUTER_REGISTER_FACTOR = 4;
#endif
