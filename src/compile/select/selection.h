/* From IR to a MachineModule. LLVM selects generic operations; the files here fit them to the machine. */
#ifndef COMPILE_SELECT_SELECTION_H
#define COMPILE_SELECT_SELECTION_H
#include "compile/compilation.h"

/* Takes the compilation's module, and any routines that it turns out to need. */
bool select_program(Compilation *compilation, MachineModule *module);

/* The rest is for the files of this folder. */

typedef ARRAY(MachineInstruction) InstructionList;

/* Hands the items to an array of another declared type, and leaves `from` empty. */
#define ARRAY_MOVE(to, from)                                                                                 \
    ((to).items = (from).items, (to).count = (from).count, (to).capacity = (from).capacity,                  \
     (from) = (InstructionList){0})

enum { SCRATCH_COUNT = 5 };

typedef struct {
    Compilation *compilation;
    const Target *target;
    MachineModule *module;
    Map shared;            /* symbols by name: a function's id twice, or a global's id twice and one */
    Map locals;            /* the same for the current IR module, by address */
    Map names;             /* that are taken */
    StringArray routines;  /* that selection has asked for, and nothing defines yet */
    ARRAY(Operand) labels; /* until its IR module is selected, an OPERAND_BLOCK may be an index here */
    Map label_ids;         /* by IR block */
    bool may_have_devices; /* whose registers lie in memory, where reading them has effects */
    uint32_t scratch[SCRATCH_COUNT]; /* globals for shifts through memory, or NO_ID */
} Selection;

/* symbols.c */
Operand select_symbol(Selection *selection, IrValue global);
Operand select_routine(Selection *selection, const char *name);
uint32_t select_label(Selection *selection, LLVMBasicBlockRef block);
/* An operand for the label with that index, which resolve_labels() will replace. */
Operand pending_label(uint32_t label);
void resolve_labels(Selection *selection);
Operand add_global(Selection *selection, Global global);
void select_variables(Selection *selection);

/* receive.c. Selects every function that the IR module defines. */
void select_functions(Selection *selection);

/* Appends instructions that the machine has to a list. */
typedef struct {
    Selection *selection;
    const Target *target;
    Arena *arena;
    MachineFunction *function;
    uint32_t scratch_class; /* the alias class of the globals for shifts */
    InstructionList *list;
    Place place;
    /* While a block is expanded: */
    Map *known;      /* the value of each operation that was emitted for it */
    Operand stashed; /* what the global for right shifts holds */
} Emitter;

static inline Operand number_operand(int64_t number)
{
    return (Operand){OPERAND_NUMBER, 0, number};
}

static inline Operand value_operand(uint32_t value)
{
    return (Operand){OPERAND_VALUE, value, 0};
}

#define OPERANDS(...) (Operand[]){__VA_ARGS__}, sizeof((Operand[]){__VA_ARGS__}) / sizeof(Operand)

/* expand.c. The instruction has one new output if `has_output`. It is valid until the next is emitted. */
MachineInstruction *emit_instruction(Emitter *emitter, MachineOpcode opcode, bool has_output,
                                     const Operand *inputs, size_t input_count);
/* An operation by its generic name, or what the machine has in its place. */
Operand emit(Emitter *emitter, OperationId generic, const Operand *inputs, size_t input_count);
void emit_copy(Emitter *emitter, uint32_t output, Operand input);
Operand emit_routine(Emitter *emitter, OperationId generic, const char *stem, const Operand *inputs,
                     size_t input_count);
/* Replaces each operation that the machine lacks. */
void expand_function(Emitter *emitter);

/* shift.c. `generic` is shl, shr or shru. A cost is in moves. */
Operand emit_shift(Emitter *emitter, OperationId generic, Operand value, Operand count, uint64_t wanted_bits);
uint32_t left_shift_cost(const Target *target, unsigned count);

/* multiply.c */
bool prefers_shifts(const Emitter *emitter, int64_t factor);
Operand emit_constant_product(Emitter *emitter, Operand value, int64_t factor);

/* access.c. Accesses of any size, from those that the machine has. */
Operand emit_load(Emitter *emitter, Operand address, MemoryAccess access, ShimExtension extension);
void emit_store(Emitter *emitter, Operand address, Operand value, MemoryAccess access);

/* propagate.c. Moves constants and copies into the operands that use them, and removes what is dead. */
void propagate_operands(Emitter *emitter);
/* addresses.c */
void share_scaled_indices(Emitter *emitter);
void choose_short_constants(Emitter *emitter);
/* bits.c. For each value, the bits that anything depends on. */
uint64_t *find_wanted_bits(Emitter *emitter);
void drop_idle_masks(Emitter *emitter);
void test_sign_bits(Emitter *emitter);
/* ranges.c */
void drop_needless_extensions(Emitter *emitter);
/* chains.c */
void balance_chains(Emitter *emitter);
/* fuse.c. Makes one operation of two where the machine has such a one. */
void fuse_operations(Emitter *emitter);
/* custom.c. Makes one custom operation of each chain that is the same as its DAG. */
void match_custom_operations(Emitter *emitter);
/* safety.c. Sets `is_safe` where an address is known to lie within its object. */
void mark_safe_accesses(Emitter *emitter);
/* speculate.c. Makes more loads safe, by masks. */
void free_waiting_loads(Emitter *emitter);
#endif
