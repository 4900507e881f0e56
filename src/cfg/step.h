/* The steps of the machine IR, and their operands.
 *
 * A float is its bits in the low part of a word. Wider values are already split into words, and variadic and
 * by-value arguments already are pointers to objects in a frame. Any input may be a constant of any size. */
#ifndef CFG_STEP_H
#define CFG_STEP_H
#include "machine/machine.h"

typedef enum {
    OPERAND_UNDEFINED, /* any value will do */
    OPERAND_VALUE,     /* the SSA value `id` */
    OPERAND_NUMBER,    /* `offset`, sign-extended from the word */
    OPERAND_GLOBAL,    /* the address of the module's global `id`, plus `offset` */
    OPERAND_FRAME,     /* the address of this function's frame object `id`, plus `offset` */
    OPERAND_FUNCTION,  /* the address of the module's function `id` */
    OPERAND_BLOCK,     /* the address of block `offset` of the module's function `id` */
    /* The rest arise only after selection. */
    OPERAND_NODE,      /* the address of node `id` of this function */
    OPERAND_REGISTER,  /* the target's register `id` */
    OPERAND_SLOT,      /* this function's spill slot `id` */
    OPERAND_TRANSIENT, /* number `id`, handed from step to step with no register */
} OperandClass;

typedef struct {
    OperandClass kind;
    uint32_t id;
    int64_t offset;
} Operand;
typedef ARRAY(Operand) OperandArray;

typedef enum { EXTENDS_ANYHOW, EXTENDS_SIGN, EXTENDS_ZERO } Extension;

typedef struct {
    SpaceId space;
    uint32_t size_bytes;  /* 0 if unknown */
    uint32_t alias_class; /* see MachineFunction.may_alias */
    Extension extension;  /* of a MACHINE_LOAD */
    bool is_volatile;     /* atomic accesses too */
    bool is_invariant;    /* nothing writes this memory */
    bool is_safe;         /* cannot fault, even when moved above every branch of the function */
    bool keeps_to_trip; /* in a loop of one block; meets no other such access in another trip of that loop */
    bool is_private; /* only the compiler knows this word, so only accesses with an equal `object` touch it */
    /* The global or frame object that the access is known to lie in, the slot or the address of a private
     * word, or OPERAND_UNDEFINED. */
    Operand object;
} MemoryAccess;

/* A register that the source names, as "RF.5". */
typedef struct {
    FileId file; /* NO_ID: the compiler chooses */
    uint32_t index;
} NamedRegister;

/* %0 is the first output; the inputs follow. An input that is no OPERAND_VALUE is an "i" operand, unless
 * `in_register` says otherwise. */
typedef struct {
    NamedRegister fixed;
    bool in_register;
    uint32_t tied_output; /* of an input: the output whose register it shares, or NO_ID */
} AssemblyOperand;

typedef struct {
    const char *text; /* with operands as %N, and %= and %% as in C */
    ARRAY(AssemblyOperand) operands;
    ARRAY(NamedRegister) clobbers;
    bool may_call; /* it uses the control unit, so any function whose address is taken may run */
} InlineAssembly;

typedef enum {
    MACHINE_OPERATION, /* outputs = operation(inputs) */
    MACHINE_COPY,      /* output = input */
    MACHINE_SELECT,    /* output = guard ? inputs[0] : inputs[1] */
    MACHINE_LOAD,  /* output = what `memory` describes at the address inputs[0]; until the pass "accesses" */
    MACHINE_STORE, /* the same for a store of inputs[1] */
    MACHINE_ARGUMENTS,      /* outputs = the function's arguments; in the entry node */
    MACHINE_CALL,           /* outputs = inputs[0](inputs[1], ...); indirect unless an OPERAND_FUNCTION */
    MACHINE_ASSEMBLY,       /* parallel assembly, placed as written */
    MACHINE_BARRIER,        /* no code; no memory access or side effect crosses it */
    MACHINE_READ_STACK,     /* output = the stack pointer, which addresses the lowest byte in use */
    MACHINE_WRITE_STACK,    /* the stack pointer = input, a multiple of the module's stack alignment;
                               `is_volatile` if to another stack */
    MACHINE_ENTRY_STACK,    /* output = the stack pointer as the caller had it at the call */
    MACHINE_RETURN_ADDRESS, /* output = where this function returns to */
    MACHINE_BRANCH,         /* to successor 0 if the guard holds, and else to successor 1 */
    MACHINE_INDIRECT,       /* to the address inputs[0], which is that of one of the node's successors */
    MACHINE_RETURN,         /* with the inputs as results */
    MACHINE_LONG_JUMP, /* the stack pointer = inputs[0]; then returns inputs[2] to the address inputs[1] */
} MachineOpcode;

/* An operation with a guard runs only if that holds, else its outputs are undefined. Only an operation's
 * guard is ever inverted. A guard holds 0 or 1; but after the pass "selects", on a machine with guards, only
 * its bit 0 counts. */
typedef struct {
    MachineOpcode opcode;
    OperationId operation;
    UnitId unit;   /* that must run the operation, or NO_ID */
    uint32_t site; /* of a branch, for profiles: see scheduler/module/profile.h; else 0 */
    OperandArray inputs, outputs;
    Operand guard; /* OPERAND_UNDEFINED: none */
    bool is_inverted;
    bool is_volatile;  /* an operation from `asm volatile`: kept, and in order with other side effects */
    bool is_tail_call; /* a call whose callee reads nothing in this frame, and whose results are returned */
    bool
        is_spill; /* a copy into the slot of `spilled_value`, until the allocator settles where to store it */
    uint32_t spilled_value;
    const MemoryAccess *memory; /* of every step that reads or writes memory; else NULL */
    const InlineAssembly *assembly;
    Place place;
} Step;
typedef ARRAY(Step) StepArray;

Step step_copy(Arena *arena, Operand output, Operand input);
/* `output` may be OPERAND_UNDEFINED for none. */
Step step_operation(Arena *arena, OperationId operation, Operand output, const Operand *inputs,
                    uint32_t input_count);
Step step_binary(Arena *arena, OperationId operation, Operand output, Operand first, Operand second);
Step step_select(Arena *arena, Operand output, Operand condition, Operand if_true, Operand if_false);
/* Whether it ends its node: a call, a branch or any kind of return. */
bool step_transfers_control(const Step *step);
/* Whether it is an operation that may be rewritten: on no unit of its own, neither volatile nor guarded. */
bool step_is_plain(const Step *step);
/* Whether it matters even when nothing uses its outputs. */
bool step_has_effects(const Machine *machine, const Step *step);
/* Whether it is harmless on a path that does not need it, whatever its inputs hold. */
bool step_is_speculable(const Machine *machine, const Step *step);

/* Declares `use` as a pointer to each input in turn, and last to the guard. */
#define STEP_EACH_USE(use, step)                                                                             \
    for (__typeof__(&(step)->guard) use = (step)->inputs.count ? (step)->inputs.items : &(step)->guard; use; \
         use = use == &(step)->guard                                   ? NULL                                \
               : use + 1 < (step)->inputs.items + (step)->inputs.count ? use + 1                             \
                                                                       : &(step)->guard)

#define NO_OPERAND ((Operand){OPERAND_UNDEFINED, 0, 0})

static inline Operand operand_number(int64_t number)
{
    return (Operand){OPERAND_NUMBER, 0, number};
}

static inline Operand operand_value(uint32_t id)
{
    return (Operand){OPERAND_VALUE, id, 0};
}

static inline Operand operand_register(uint32_t id)
{
    return (Operand){OPERAND_REGISTER, id, 0};
}

static inline bool operands_equal(Operand first, Operand second)
{
    return first.kind == second.kind && first.id == second.id && first.offset == second.offset;
}

static inline bool operand_is_number(Operand operand, int64_t number)
{
    return operand.kind == OPERAND_NUMBER && operand.offset == number;
}

static inline bool operand_is_constant(Operand operand)
{
    return operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_GLOBAL ||
           operand.kind == OPERAND_FRAME || operand.kind == OPERAND_FUNCTION ||
           operand.kind == OPERAND_BLOCK || operand.kind == OPERAND_NODE;
}
#endif
