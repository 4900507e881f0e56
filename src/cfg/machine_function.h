/* What instruction selection hands to the scheduler: a whole program as plain data.
 *
 * Functions are in SSA form over virtual registers of one class, the machine's word. A float is its bits in
 * the low part of a word; wider values are already split into words, and variadic and by-value arguments
 * already are pointers to objects in a frame. A condition is a word that holds 0 or 1.
 *
 * Every MACHINE_OPERATION is one that a unit has (on the access's space, for a load or store), with one
 * exception: all ten integer comparisons of the word's width may appear, because the scheduler makes them
 * from the machine's by swapping operands and inverting guards. Any input may be a constant of any size. */
#ifndef CFG_MACHINE_FUNCTION_H
#define CFG_MACHINE_FUNCTION_H
#include "machine/machine.h"
#include "support/bitset.h"

typedef enum {
    OPERAND_UNDEFINED, /* any value will do */
    OPERAND_VALUE,     /* virtual register `id` */
    OPERAND_NUMBER,    /* `offset`, sign-extended from the word */
    OPERAND_GLOBAL,    /* the address of the module's global `id`, plus `offset` */
    OPERAND_FRAME,     /* the address of this function's frame object `id`, plus `offset` */
    OPERAND_FUNCTION,  /* the address of the module's function `id` */
    OPERAND_BLOCK,     /* the address of block `offset` of the module's function `id` */
    /* The rest arise only in the scheduler. */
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

typedef struct {
    SpaceId space;
    uint32_t size_bytes;  /* 0 if unknown */
    uint32_t alias_class; /* see MachineFunction.may_alias */
    bool is_volatile;     /* atomic accesses too */
    bool is_invariant;    /* nothing writes this memory */
    bool is_safe;         /* cannot fault, even when moved above every branch of the function */
    bool is_masked;       /* its address is `and` of the real one and a mask that changes no real address */
    bool keeps_to_trip; /* in a loop of one block; meets no other such access in another trip of that loop */
    /* OPERAND_GLOBAL or OPERAND_FRAME if the access is known to lie in that object, else OPERAND_UNDEFINED.
     * Its `offset` is not used. */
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
} InlineAssembly;

typedef enum {
    MACHINE_OPERATION,      /* outputs = operation(inputs) */
    MACHINE_COPY,           /* output = input */
    MACHINE_SELECT,         /* output = inputs[0] ? inputs[1] : inputs[2]; inputs[0] is a condition */
    MACHINE_PHI,            /* output = inputs[i] when control comes from blocks[i]; first in its block */
    MACHINE_ARGUMENTS,      /* outputs = the function's arguments; first in block 0, if there are any */
    MACHINE_CALL,           /* outputs = inputs[0](inputs[1], ...); indirect unless an OPERAND_FUNCTION */
    MACHINE_ASSEMBLY,       /* parallel assembly, placed as written */
    MACHINE_BARRIER,        /* no code; no memory access or side effect crosses it */
    MACHINE_READ_STACK,     /* output = the stack pointer, which addresses the lowest byte in use */
    MACHINE_WRITE_STACK,    /* the stack pointer = input, a multiple of the module's stack alignment */
    MACHINE_ENTRY_STACK,    /* output = the stack pointer as the caller had it at the call */
    MACHINE_RETURN_ADDRESS, /* output = where this function returns to */
    /* The rest transfer control. A block that ends in none of them goes on to its only remaining successor;
     * if it has none, its end is never reached. */
    MACHINE_BRANCH,    /* to blocks[0] if the condition inputs[0] is 1; may be followed by other branches */
    MACHINE_JUMP,      /* to blocks[0] */
    MACHINE_INDIRECT,  /* to the address inputs[0], which is that of one of the block's successors */
    MACHINE_RETURN,    /* with the inputs as results */
    MACHINE_LONG_JUMP, /* the stack pointer = inputs[0]; then returns inputs[2] to the address inputs[1] */
} MachineOpcode;

typedef struct {
    MachineOpcode opcode;
    OperationId operation;
    UnitId unit; /* that must run the operation, or NO_ID */
    ARRAY(Operand) inputs;
    IdArray outputs; /* virtual registers */
    IdArray blocks;
    const MemoryAccess *memory; /* of every operation that reads or writes memory; else NULL */
    const InlineAssembly *assembly;
    bool is_volatile;  /* an operation from `asm volatile`: kept, and in order with other side effects */
    bool is_tail_call; /* a call whose callee reads nothing in this frame, and whose results are returned */
    Place place;
} MachineInstruction;

typedef struct {
    uint32_t block;
    float probability;
} MachineSuccessor;

typedef struct {
    ARRAY(MachineInstruction) instructions;
    ARRAY(MachineSuccessor) successors; /* distinct */
    bool is_address_taken;              /* by any OPERAND_BLOCK, those in jump tables too */
    bool forbids_unrolling;             /* a loop header under `#pragma nounroll` */
    uint32_t trip_count;                /* of the loop that this block heads, if constant; else 0 */
} MachineBlock;

typedef struct {
    uint64_t size_bytes;
    uint32_t alignment_bytes;
} FrameObject;

typedef struct {
    const char *name;
    Place place;
    ARRAY(MachineBlock) blocks; /* block 0 is the entry and has no predecessor; none if undefined */
    uint32_t value_count;
    ARRAY(FrameObject) frame;
    /* may_alias[a] has b if an access of class a can touch a byte that a LATER one of class b touches, at any
     * two times in one call: in different iterations too. It need not be symmetric. Class 0 is any memory. */
    ARRAY(BitSet) may_alias;
    bool returns_twice; /* setjmp */
    bool is_cold;
    bool optimises_for_size;
} MachineFunction;

typedef struct {
    uint64_t offset_bytes;
    uint32_t size_bytes;
    Operand target; /* a global, a function or a block */
} GlobalRelocation;

/* A variable, a constant or a jump table. */
typedef struct {
    const char *name; /* unique in the module */
    SpaceId space;
    uint64_t size_bytes;
    uint32_t alignment_bytes;
    const uint8_t *bytes; /* in memory order; NULL if all zero */
    ARRAY(GlobalRelocation) relocations;
    bool is_constant;
    bool is_heap_start; /* `_end`: placed after everything else in its space */
    bool has_address;   /* placed at `address`, as a guest's image may need */
    uint64_t address;
} Global;

typedef struct {
    ARRAY(MachineFunction) functions;
    ARRAY(Global) globals;
    uint32_t entry; /* the function at address 0. It never returns */
    uint32_t stack_alignment_bytes;
} MachineModule;
#endif
