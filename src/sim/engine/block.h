/* The decoded form of a program, which both engines run.
 *
 * A block is a run of instructions, decoded for one context: the results, jumps and loop turns that are in
 * flight when it begins. Latencies are thus resolved once, when decoding. Within a block, moves are only
 * renamings of values; what remains are its operations, and one write to each place that it changes. The same
 * instruction may stand in several blocks. (Lazy basic block versioning: Chevalier-Boisvert and Feeley,
 * 2015.) */
#ifndef SIM_ENGINE_BLOCK_H
#define SIM_ENGINE_BLOCK_H
#include "sim/engine/slots.h"

enum { BLOCK_LIMIT_INSTRUCTIONS = 128 };

typedef enum {
#define PURE(NAME, ...) STEP_##NAME,
#define FLOAT PURE
#include "sim/engine/steps.def"
#undef FLOAT
#undef PURE
    STEP_RESULT, /* result = output `index` of the last STEP_HOST or STEP_VECTOR, in words */

    /* From here on steps have effects, and keep their order. Those that have a condition have it in c. */
    STEP_LOAD8, /* result = the little-endian value at address a of space `index`; 0 unless c */
    STEP_LOAD16,
    STEP_LOAD32,
    STEP_LOAD64,
    STEP_STORE8, /* of b */
    STEP_STORE16,
    STEP_STORE32,
    STEP_STORE64,
    STEP_PROBE,         /* faults as an access of b bytes would */
    STEP_PROBE_ALIGNED, /* the same for a vector, which STEP_PEEK or STEP_POKE then moves */
    STEP_PROBE_UNALIGNED,
    STEP_PEEK, /* as STEP_LOAD64 and STEP_STORE64, but unchecked */
    STEP_POKE,
    STEP_ARGUMENT, /* input word `index` of the next STEP_HOST or STEP_VECTOR = a */
    STEP_VECTOR,   /* computes the built-in vector operation of `site` */
    STEP_HOST,     /* runs the operation of `site` in host.c */
    STEP_COMMIT,   /* makes the stores that the STEP_HOST of `site` has queued */
    STEP_FAULT,    /* of FaultKind `index`, with the detail a */
    STEP_COUNT,    /* result += a */

    STEP_GO,       /* to edge 0 */
    STEP_BRANCH,   /* to edge a, which is 0 or 1 */
    STEP_DISPATCH, /* to where `blocks_follow` says */
    STEP_CODE_COUNT,
    STEP_FIRST_EFFECT = STEP_LOAD8,
} StepCode;

typedef enum {
    FAULT_STACK,
    FAULT_STACK_IN_HEAP,
    FAULT_PIPELINE, /* the detail is the earlier site */
    FAULT_JUMP_IN_DELAY_SLOT,
    FAULT_EMPTY_LOOP,
    FAULT_NESTED_LOOP,
} FaultKind;

/* Unused operands, and an unused result, are SLOT_ZERO. */
typedef struct {
    uint8_t code;
    uint8_t offset; /* of its instruction in the block */
    uint16_t index;
    Slot result, a, b, c;
    uint32_t site;
} Step;

typedef enum {
    EVENT_WRITE, /* a value reaches the slot `subject`: a result its port, or a write a delayed guard */
    EVENT_BUSY,  /* until then, an operation of the site `subject` can conflict with another */
    EVENT_JUMP,  /* triggered by the instruction `subject` */
    EVENT_LOOP,  /* a hardware loop of `subject` instructions steps back */
} EventKind;

/* Something in flight. Its value and condition wait in slots, unless they are known. A map key: no padding.
 */
typedef struct {
    uint8_t kind;
    bool is_conditional, has_known_target, unused;
    uint32_t subject;
    uint32_t remaining_cycles; /* 0: it happens at the end of the coming cycle */
    uint32_t known_target;
} Event;

typedef struct {
    const Event *events;
    uint32_t event_count;
} Context;
typedef uint32_t ContextId;

/* What decides the successor. The slots are read after the block's last step. */
typedef struct {
    ContextId context; /* without the loop event below */
    bool ends_run, asks_host;
    Slot jumps, target;
    uint32_t jump_address;
    uint32_t steps_back; /* instructions, by a hardware loop */
    Slot loops;          /* whether a loop event is added, */
    Slot loop_length;    /* of this length, */
    uint32_t loop_delay; /* after so many delay slots */
} Exit;

typedef struct Block Block;
typedef struct Frame Frame;
/* Runs translated blocks from `block`, as `interpret` does. It also returns NULL with `unresolved` set. */
typedef Block *NativeCode(Frame *frame, Block *block);

typedef enum { BLOCK_ORDINARY, BLOCK_END, BLOCK_BAD_JUMP } BlockKind;

struct Block {
    uint64_t count;    /* of its runs */
    uint64_t leave_at; /* the interpreter hands over a block whose count has reached this */
    const Step *steps;
    Block *edges[2]; /* NULL until first taken */
    uint32_t length; /* in instructions; 0 unless BLOCK_ORDINARY */
    uint32_t native_entry;
    NativeCode *native;

    BlockKind kind;
    uint32_t address; /* BLOCK_BAD_JUMP: of the jump */
    ContextId context;
    uint32_t length_limit, step_count;
    Block *next_version;    /* at the same address */
    bool is_claimed;        /* by a translation */
    uint32_t position;      /* in the last region that claimed it */
    ARRAY(Block *) targets; /* some that STEP_DISPATCH has reached, if a jump alone decides it */
    Exit exit;
};

/* What an engine needs to run, and how it reports back. */
struct Frame {
    uint64_t *slots;
    int64_t budget;         /* cycles that it may still run; a block is paid for on entry */
    const Step *fault_step; /* set, with the next two, by a fault */
    Block *fault_block;
    uint64_t fault_detail;
    Block *unresolved; /* set when this block has run, and the caller must follow its exit */
    struct Simulator *simulator;
};
#endif
