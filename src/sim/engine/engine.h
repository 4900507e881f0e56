/* The inside of a simulator. Only src/sim includes this. */
#ifndef SIM_ENGINE_ENGINE_H
#define SIM_ENGINE_ENGINE_H
#include "machine/words.h"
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

/* A register or port of more than 64 bits has its lowest word in its own slot, and the others elsewhere. */
typedef struct {
    Slot first_upper;
    uint32_t upper_count;
} WideState;

/* Where the machine's state is, among the slots. */
typedef struct {
    Slot *first_register; /* by FileId */
    Slot first_port;      /* and then by PortId */
    Slot loop_turns;      /* that the hardware loop has still to make */
    Slot *guard_terms;    /* by GuardId: whose bit 0 decides it */
    GuardDelay *delays;   /* by slot, up to `loop_turns` */
    WideState *wide;      /* likewise */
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
    Memory *memories;       /* by SpaceId */
    const Symbol *heap_end; /* a word that holds the first address above the heap, or 0; NULL if none does */
    struct Host *host;
    struct Requests *requests;
    uint64_t request_address; /* of the instruction after which one is served, or UINT64_MAX */
    uint64_t arguments[OPERATION_WORD_LIMIT], results[OPERATION_WORD_LIMIT]; /* of STEP_HOST */
    uint64_t **bus_words; /* by BusId: what `simulator_next_cycle` last found there */

    BitSet last_instructions; /* after which the run ends */
    /* By address, once decoded: a counter for each move, then one for a conditional branch that is taken.
     * Moves with the same or opposite guards share the counter of the first, which counts that one's runs. */
    Slot *counters;
    Builder builder;
    Blocks blocks;
    struct Translator *translator; /* NULL for ENGINE_INTERPRET and ENGINE_RTL */
    struct Lockstep *lockstep;     /* of ENGINE_RTL; else NULL */
    struct System *system;         /* NULL unless there is a memory model or a device */
    uint64_t hand_over_count;      /* the `leave_at` of a new block */

    Frame frame;
    uint64_t deadline; /* the cycle at which the frame's budget runs out */
    Block *next;       /* to run */
    Outcome outcome;
};

Layout layout_create(Slots *slots, const Machine *machine);
/* Of a register or port. */
Slot layout_slot(const Layout *layout, Terminal terminal);
/* A word of the register or port at `state`; SLOT_ZERO beyond its last. */
static inline Slot layout_word(const Layout *layout, Slot state, uint32_t word)
{
    WideState wide = layout->wide[state];
    return word == 0 ? state : word <= wide.upper_count ? wide.first_upper + word - 1 : SLOT_ZERO;
}
/* A word of what a move's immediate puts on its bus. */
uint64_t immediate_word(const Bus *bus, uint64_t bits, uint32_t word);

/* Fills the registers, the ports and the open memories from the options' seed. What an image covers is zero.
 */
bool junk_fill(Simulator *simulator, Diagnostics *diagnostics);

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
/* Of a device, once that instruction is complete. */
void outcome_of_refusal(Simulator *simulator, uint32_t address, const char *reason);
/* From the hardware: at that instruction, or with NO_ID, once the run has ended. */
void outcome_of_difference(Simulator *simulator, uint32_t address, const char *difference);
#endif
