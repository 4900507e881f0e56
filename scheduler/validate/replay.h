/* What the parts of the schedule's validator share. paths.c explains the method. */
#ifndef SCHEDULER_VALIDATE_REPLAY_H
#define SCHEDULER_VALIDATE_REPLAY_H
#include "scheduler/region/region.h"
#include "scheduler/validate/terms.h"

/* The machine's state is an array of cells: the target's registers, then the ports, then the delay lines of
 * guards. */
typedef uint32_t CellId;
/* Within a region: instruction * buses + bus. */
typedef uint32_t MoveId;

typedef struct {
    CellId source, first;
    uint32_t cycles;
} DelayLine;

/* The fix-ups of a region, chained by instruction. */
typedef struct {
    uint32_t *first, *next;
} FixupIndex;

/* What holds for all the regions of a function. */
typedef struct {
    const Function *function;
    const Target *target;
    const Machine *machine;
    const Cfg *cfg;
    Arena *arena;

    uint32_t cell_count;
    IdArray *register_cells; /* by file and index; or NO_ID */
    CellId *guard_cells;     /* by guard: what it shows; or NO_ID */
    ARRAY(DelayLine) delay_lines;
    FixupIndex *fixups; /* by region */
    Map performers;     /* by region and move: the index in `steps` of one that it performs */
    ARRAY(const Step *) steps;
    bool has_barriers;

    RegisterSet *live_on_entry; /* by node */
    uint32_t *region_of;        /* by node: the region that it heads, or NO_ID */
    TermId *transients;
    uint32_t transient_count;
    Map composed_numbers;
    BitSet volatile_operations, safe_loads; /* the operations that some step uses so */
    /* By node: a proof took the region's start for the first trip of its loop; some exit repeats that loop.
     */
    BitSet counted_from_head, resumed_at_head;
    const char *fault;
} Validator;

/* A trigger of an operation that touches memory or state, or may fault. */
typedef struct {
    OperationId operation;
    UnitId unit;
    uint32_t cycle;
    MoveId move;
    TermId guard;
    const TermId *inputs;
    uint32_t first_equal_cycle; /* of a load: it may differ from the same load in any earlier cycle */
    const Step *hint;           /* that the scheduler says it performs, or NULL */
} Event;

typedef struct {
    CellId cell;
    uint32_t cycle; /* the first in which it can be read */
    TermId guard, value;
    MoveId move;
} Flight;

/* A trigger of the control unit whose condition is not yet settled. */
typedef struct {
    OperationId operation;
    TermId condition;
    TermId operands[2]; /* where to; or the count and the length of a hardware loop */
} Transfer;

/* The cells as a backward jump found them. */
typedef struct {
    uint32_t instruction;
    const TermId *cells;
    bool is_proved; /* all later passes repeat earlier ones */
} Visit;

typedef struct {
    TermId condition;
    uint32_t instruction; /* that forked on it, or NO_ID */
} Fact;

typedef struct {
    uint32_t first, end; /* of the body; 0 if no such loop runs */
    TermId count;
    uint64_t passes;
    uint64_t skipped; /* the passes that this path leaves out */
} HardwareLoop;

/* One way through a region's code, up to some cycle. */
typedef struct {
    uint32_t region, instruction, cycle;
    TermId *cells;
    MoveId *writers; /* by cell, for messages */
    ARRAY(Flight) flights;
    ARRAY(Transfer) transfers;
    Transfer jump;       /* that is taken */
    uint32_t jump_cycle; /* in which it arrives, or 0 */
    HardwareLoop loop;
    TermId facts;
    /* Its parts of the stacks in `Replay`. */
    uint32_t event_count, fact_count, visit_count;
} Path;

/* Where a path leaves its region. */
typedef struct {
    TermId destination; /* undefined past the function's last instruction */
    bool calls;
    const Step *assembly;
} Exit;

enum { LOAD_IS_SAFE = 1, LOAD_IS_UNSAFE = 2, LOAD_STRAYS = 4 };

/* Which later loads of an address are taken to give what an earlier one gave: see events.c. */
typedef enum { TWINS_NONE, TWINS_CAUTIOUS, TWINS_ALL } Twinning;

/* The check of one region, from its head or from the end of some inline assembly. */
typedef struct {
    Validator *validator;
    Terms terms;
    Arena *paths; /* released as the search backs up */
    uint32_t region;
    NodeId node;
    uint32_t step, next_assembly;
    const TermId *entry;          /* by register */
    const Path *trunk;            /* the path from which all others fork */
    const struct Run *checkpoint; /* of the IR beside the trunk, or NULL */
    BitSet checkpoint_nodes;      /* that it has entered */
    ARRAY(Event) events;
    ARRAY(Fact) facts;
    ARRAY(Visit) visits;
    uint8_t *loads;          /* by move: how paths have seen it */
    Map gaps;                /* see order.c */
    uint32_t trips_per_pass; /* of its hardware loop, once known */
    uint32_t renamings;
    Twinning twinning; /* the least that has served so far */
} Replay;

/* schedule.c */
/* From the registers that are needed after the step to those before it. */
void validator_step_back(const Validator *validator, const Step *step, RegisterSet *live);
/* The registers that are needed before that step of the node. */
RegisterSet validator_live_before(const Validator *validator, NodeId id, uint32_t step);

/* messages.c */
/* Sets the validator's `fault`. `path` may be NULL. Returns false. */
bool replay_fail(Replay *replay, const Path *path, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
const char *replay_cell_name(const Replay *replay, CellId cell);
const char *replay_move_name(const Replay *replay, MoveId move);
const char *replay_term_name(const Replay *replay, TermId term);
/* Both, and the first parts in which they differ. */
const char *replay_difference(const Replay *replay, TermId expected, TermId actual);

/* execute.c */
void validator_lay_out_cells(Validator *validator);
/* NO_ID for a register that the compiler does not use. */
CellId validator_find_cell(const Validator *validator, Terminal terminal);
/* What the register keeps of the word. */
TermId replay_fit(Replay *replay, RegisterId id, TermId word);
/* All its cells hold `filler`. */
Path path_create(Replay *replay, uint32_t region, TermId filler);
Path path_copy(Replay *replay, const Path *path);
/* Runs one instruction. The triggers of the control unit are left in `transfers`. */
bool path_execute(Replay *replay, Path *path);
/* After a new fact: drops what guarded moves are now known not to have written. */
void path_settle_guards(Replay *replay, Path *path);
/* Goes on to the next cycle, in which results arrive. */
void path_tick(Replay *replay, Path *path);
/* The output of an event that is no function of its inputs. */
TermId event_result(Terms *terms, const Event *event, uint32_t output);
/* Whether an operation's outputs depend on more than its inputs. */
bool operation_has_state(const Operation *operation);

/* order.c */
/* Whether it keeps its order with all others of its kind. */
bool step_is_ordered(const Machine *machine, const Step *step);

/* paths.c */
/* Checks every path from that instruction on. */
bool replay_paths(Replay *replay, uint32_t instruction);
void path_assume(Replay *replay, Path *path, TermId condition, uint32_t instruction);

/* interpret.c */
/* Runs the IR as far as the trunk's facts and events carry it, so that later exits need not start at the
 * head. */
void replay_advance_checkpoint(Replay *replay);
/* Whether the IR does what the path did. */
bool replay_check_exit(Replay *replay, const Path *path, Exit exit);

static inline const Code *path_code(const Replay *replay, const Path *path)
{
    return &replay->validator->function->regions.items[path->region].code;
}

static inline TermId instruction_address(Replay *replay, uint32_t region, uint32_t instruction)
{
    return term_constant(&replay->terms, (Operand){OPERAND_SLOT, region, instruction});
}
#endif
