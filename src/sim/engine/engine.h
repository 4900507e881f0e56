/* The inside of a simulator. Only src/sim includes this. */
#ifndef SIM_ENGINE_ENGINE_H
#define SIM_ENGINE_ENGINE_H
#include "sim/engine/block.h"
#include "sim/engine/builder.h"
#include "sim/engine/memory.h"
#include "sim/engine/sites.h"
#include "sim/simulator.h"
#include "support/bits.h"
#include "support/bitset.h"

/* A guard that sees its register or port late reads a copy of it, which gets each write so much later. */
typedef struct {
    Slot copy;
    uint32_t delay_cycles; /* 0: there is no copy */
} GuardDelay;

/* Where the machine's state is, among the slots. */
typedef struct {
    Slot *first_register; /* by FileId */
    Slot first_port;      /* and then by PortId */
    Slot loop_turns;      /* that the hardware loop has still to make */
    Slot *guard_terms;    /* by GuardId: whose bit 0 decides it */
    GuardDelay *delays;   /* by slot, up to `loop_turns` */
} Layout;

typedef struct {
    Block **versions; /* by address: a list */
    ARRAY(Block *) all;
    ARRAY(Context) contexts;
    Map context_ids, carry_slots;
    Block end;
} Blocks;

struct Simulator {
    Arena *arena, *scratch;
    const Program *program;
    const Machine *machine;
    SimulatorOptions options;

    Slots slots;
    Layout layout;
    Sites sites;
    Memory *memories; /* by SpaceId */
    struct Host *host;
    uint64_t arguments[OPERATION_OPERAND_LIMIT], results[OPERATION_OPERAND_LIMIT]; /* of STEP_HOST */

    BitSet last_instructions; /* after which the run ends */
    /* By address, once decoded: a counter for each move, then one for a conditional branch that is taken.
     * Moves with the same or opposite guards share the counter of the first, which counts that one's runs. */
    Slot *counters;
    Builder builder;
    Blocks blocks;
    struct Translator *translator; /* NULL for ENGINE_INTERPRET */

    Frame frame;
    uint64_t deadline; /* the cycle at which the frame's budget runs out */
    Block *next;       /* to run */
    Outcome outcome;
};

Layout layout_create(Slots *slots, const Machine *machine);
/* Of a register or port. */
Slot layout_slot(const Layout *layout, Terminal terminal);

void blocks_open(Simulator *simulator);
/* The version of at most `length_limit` instructions. It is decoded on first use, which may move the slots.
 */
Block *blocks_find(Simulator *simulator, uint32_t address, ContextId context, uint32_t length_limit);
/* The successor of a block that has just run. */
Block *blocks_follow(Simulator *simulator, Block *block);
/* Whether the block's jumps must pass through `blocks_follow`, each time, to be reported. */
bool block_reports_transfers(const Simulator *simulator, const Block *block);
/* Sorts the events, and returns the one id of that set. */
ContextId blocks_context(Simulator *simulator, Event *events, uint32_t count);

/* Fills in the steps, length and exit of a block that has its address, context and limit. */
void decode_block(Simulator *simulator, Block *block);
/* The move of the instruction whose counter serves move `position`. */
uint32_t decode_counting_move(const Machine *machine, const Instruction *instruction, uint32_t position);

/* Runs blocks from `block`, which must fit the budget. Returns the first that does not fit or is to be handed
 * over; or NULL after a fault. */
Block *interpret(Frame *frame, Block *block);
/* The result of a FLOAT step when it is a NaN, whose bits must not depend on the host's compiler. */
uint64_t interpret_nan(OperationId operation, uint64_t a, uint64_t b);

/* Each sets the outcome. */
void outcome_of_end(Simulator *simulator);
void outcome_of_bad_jump(Simulator *simulator, const Block *block);
void outcome_of_fault(Simulator *simulator);
#endif
