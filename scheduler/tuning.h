/* The numbers that steer the back end's choices. None of them bears on whether a program is right. They were
 * chosen on the programs of bench/, on the machines of machine-defs/. */
#ifndef SCHEDULER_TUNING_H
#define SCHEDULER_TUNING_H

/* Throughput: what an average operation takes of buses, adders and read ports, after bypassing. */
#define MOVES_PER_OPERATION 2.4F
#define SHARE_OF_ADDER_WORK 0.7F
#define READS_PER_OPERATION 0.8F
enum { MOVES_FOR_A_UNIT = 3 }; /* that keep it busy: two operands and a result */

/* Selection */
#define EXPOSED_LATENCY_SHARE 0.5F /* of a longer latency, which other work does not hide */
enum {
    SHARING_REACH_STEPS = 40, /* an older result would hold a register for longer than sharing it is worth */
    NARROW_MACHINE_MOVES = 3, /* up to this width, a chain from port to port beats independent operations */
    BALANCING_MACHINE_MOVES = 6, /* from this width on, a machine waits for results rather than for buses */
    LEAST_REGISTERS_FOR_TERMS = 16, /* that go round a loop beside their sum */
    MAC_CHAIN_LENGTH = 4,
    LEAST_CHAINED_IN_LOOP = 3, /* products of one sum, for chains of `mac` */
    LEAST_CHAINED = 8,
    MAC_WAIT_MOVES = 8, /* that may idle while a sum waits for `mac` rather than for `add` */
    SHIFT_IN_MEMORY_MOVES = 5,
    TYPICAL_ADDRESS = 1 << 14,
};

/* Hoisting of constants. A cost is the share of an instruction that a use takes; a gain must exceed the
 * loop's entries by a factor, and by more if it pushes another value out of its register. */
#define LEAST_HOISTED_COST 0.2F
#define HOISTING_GAIN 1.5F
#define DISPLACING_GAIN 4.0F
enum { UNHOISTED_REGISTER_SHARE = 8 }; /* one in so many stays free for the scheduler */

/* Work for a spare multiplier, chosen on Embench and the programs of bench/. */
#define FEWEST_MOVES_PER_OPERATION 1.7F /* where most operands are bypassed or shared */
#define OVERLAPPED_CHAIN_FACTOR 1.5F    /* over its busiest unit: a node's chain overlaps its neighbours */

/* Calls and frames */
#define RECURSION_FACTOR 20.0F /* calls of a recursive function, for each from outside */
enum {
    MOST_ARGUMENT_REGISTERS = 8,
    LARGE_FRAME_BYTES = 1024,      /* a larger frame goes on the stack */
    LARGE_FRAME_SPACE_SHARE = 256, /* and so does one of more than this part of the data memory */
};

/* A guess at the instructions that a node becomes: the rate of operations, and the growth by copying. */
#define MOST_GUESSED_RATE 1.5F
#define GUESSED_GROWTH 1.5F
#define GUESSED_SEQUENTIAL_GROWTH 4.0F

enum {
    MOST_SCRATCH_REGISTERS = 3,   /* of each file, that are kept back when routes need them */
    TEMPORARY_REGISTER_SHARE = 5, /* one in so many is free at the head of an innermost loop */
    BATCH_STEPS = 4000,           /* of the functions whose working state is in memory at once */
};

/* Estimates for if-conversion, chosen on Embench and CoreMark. */
enum { ESTIMATED_STEP_LIMIT = 32 }; /* on each side of the branch */
#define SHARE_OF_LESSER_BOUND 0.3F  /* code that is near both its bounds reaches neither */
#define SELECT_CYCLES 0.7F          /* none into a port, and one into a register */
#define GUARDED_SELECT_OPERATIONS 1.0F
#define MASKED_SELECT_OPERATIONS 3.5F
#define JUMP_OPERATIONS 0.7F        /* the moves of its guard and its address */
#define SHARE_OF_JUMP_HIDDEN 0.4F   /* by the overlap with its destination */
#define WAITING_CHAIN_FACTOR 1.5F   /* over its work, from which a node has units to spare */
#define EAGER_CONVERSION_JUMPS 1.0F /* that CONVERT_EAGERLY adds to the cost of each branch */

/* Trials, chosen on Embench and CoreMark. */
#define LEAST_TRIED_RUNS 4.0F
#define PROGRAM_TRIAL_STEPS 12000.0F
#define OVERLAPPED_JUMPS_GAIN 0.2F /* in cycles, that they must save */
#define TRIAL_EFFORT_SHARE 0.25F
#define TRIAL_SIZE_EXPONENT 0.03F /* twice the code must save 2% of the cycles */
#define TRIAL_MARGIN 1.01F        /* by which an unusual strategy must win */

/* Hardware loops with a count that is known only at run time. */
#define LEAST_COUNTED_LOAD 0.7F /* of the jump and its delay slots, that the loop's work must fill */
#define UNCOUNTED_PROBABILITY 0.1F
enum { MOST_COUNTED_OPERATIONS = 32, MOST_COUNTED_STEP = 1024, MOST_COUNT_BITS = 20, SPARE_STAGES = 3 };

/* Superblocks. A copy may have so many steps, by how often it would run in the whole program. */
#define LEAST_TRACE_PROBABILITY 0.3F /* of an edge that a region goes on by */
#define LEAST_COPY_CHANCE 0.2F       /* that a run of the region reaches the copy */
#define LEAST_UNROLLING_CHANCE 0.5F
#define LINK_SHARE_OF_LIKELIER 0.1F /* breaks ties between the edges of a branch */
enum {
    WARM_RUNS = 2,
    HOT_RUNS = 30,
    HOTTEST_RUNS = 300,
    COLD_COPY_STEPS = 2,
    WARM_COPY_STEPS = 12,
    HOT_COPY_STEPS = 60,
    HOTTEST_COPY_STEPS = 100,
    DISPATCH_RUNS = 10, /* of an indirect jump that ends a loop */
    DISPATCH_COPY_STEPS = 20,
    REGION_STEP_LIMIT = 160,
    REGION_COPY_LIMIT = 8,
    UNROLLED_STEP_LIMIT = 40,
};

enum { MOVE_COST = 4 }; /* the unit of the costs of routes */

/* Annealing, chosen on Embench, CoreMark and the programs of bench/. Prices are in the units of MOVE_COST. */
#define ANNEALING_TEMPERATURE 2.5F
enum {
    FILE_ACCESS_COST = 4,
    EXCESS_PRICE = 16,
    PRICE_RISE = 2,
    MOST_EXCESS_PRICE = 60,
    UNROUTED_PRICE = 120,
    NEGOTIATION_SWEEPS = 2,      /* steps for each vertex between two rises */
    FIRST_ROUTING_ROUNDS = 3,    /* before any vertex moves */
    FARTHEST_SHIFT = 24,         /* in cycles */
    VERTICES_FOR_A_REGISTER = 3, /* with more registers than that, they are not counted */
    SPARE_REGISTER_SHARE = 8,
};
/* Of the steps, those that begin near an excess; go to any free cycle; exchange two vertices; drag neighbours
 * along; are tried although they crowd a unit; and although they move nothing. */
enum {
    FOCUS_PERCENT = 85,
    FREE_SHIFT_PERCENT = 50,
    EXCHANGE_PERCENT = 85,
    DRAG_PERCENT = 80,
    CROWDING_PERCENT = 2,
    REROUTING_PERCENT = 25
};
/* Where annealing follows, the factors on a region's effort for placement and for annealing. A route costs 2.
 */
#define LOOP_PLACEMENT_EFFORT 0.3F
#define LOOP_ANNEALING_EFFORT 4.0F
#define PIECE_PLACEMENT_EFFORT 0.5F
#define PIECE_ANNEALING_EFFORT 3.0F
#define LEAST_ANNEALED_GAIN 0.25F /* in expected cycles of a piece */
enum {
    SKETCH_EFFORT = 12, /* for each use, to set a sketch up */
    LEAST_ANNEALED_VERTICES = 12,
    LEAST_ANNEALED_EFFORT = 200, /* for each vertex of a piece */
    ANNEALED_SLACK_CYCLES = 4,   /* by which an iteration may grow */
};

/* Placement takes time in proportion to a piece's size, but memory dependences take its square. */
enum { PIECE_STEP_LIMIT = 240, LOOP_STEP_LIMIT = 200 };
/* Unless a profile says so, a loop is not trusted to run long enough to repay a deep pipeline. */
enum { GUESSED_ITERATIONS = 12, MOST_PROFILED_ITERATIONS = 1000 };
/* In moves tried: what the searches of a whole program may take together, for each of its steps and in all;
 * and what a region may for each step, at least and at most. */
#define PROGRAM_STEP_EFFORT 600.0F
#define LEAST_PROGRAM_EFFORT 320000.0F
#define MOST_PROGRAM_EFFORT 2500000.0F
enum { LOOP_EFFORT_FACTOR = 2, STEP_EFFORT = 60, MOST_STEP_EFFORT = 24000 };
#define SMALL_CODE_STAKE 0.2F /* beside code for speed, which is pipelined and annealed too */
#endif
