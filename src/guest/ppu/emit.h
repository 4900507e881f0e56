/* The meaning of each instruction, as IR.
 *
 * It is written once, on an instruction word that is an IR value. For lifted code the word is a constant, so
 * that its fields fold away and registers are variables. For the interpreter it is not, and registers are
 * in the state record. */
#ifndef GUEST_PPU_EMIT_H
#define GUEST_PPU_EMIT_H
#include "guest/ppu/facts.h"
#include "guest/ppu/halves.h"
#include "llvm_ir/builder.h"

enum { PPU_VARIABLE_COUNT = PPU_SLOT_COUNT * PPU_SLOT_CELLS };

typedef struct {
    const Ir *ir;
    const PpuImage *image;
    /* Whether the program looks at the FPSCR. If not, the machine's own arithmetic will do. */
    bool keeps_fpscr;
    bool keeps_saturation;  /* the program may look at the VSCR */
    bool has_whole_vectors; /* see whole.h */
    /* Whether to call the runtime for an access that may be misaligned, which is smaller than a test. */
    bool is_compact;
    const PpuInstruction *instruction;
    IrValue word, address;
    /* These two are set in lifted code only. A cell's variable is made on first use. */
    IrValue *variables;
    const PpuFacts *facts;
    PpuSlots in_record;  /* the slots that have no variables even so */
    PpuEffects *effects; /* if set, gets what the instruction reads and writes */
} PpuEmitter;

/* Any instruction but a branch. */
void ppu_emit(PpuEmitter *emitter);
/* Whether a branch is taken. Counts CTR down if it says so. */
IrValue ppu_branch_condition(PpuEmitter *emitter);

#define FAMILY(name) void ppu_emit_##name(PpuEmitter *emitter, unsigned variant);
#include "guest/ppu/families.def"
#undef FAMILY

/* Finds the effects of instruction words by emitting each once, into a module of its own. */
typedef struct PpuProbe PpuProbe;
PpuProbe *ppu_probe_open(Arena *arena, const PpuImage *image);
const PpuEffects *ppu_probe(PpuProbe *probe, uint32_t word);
void ppu_probe_close(PpuProbe *probe);

/* Fields of the word, as 32-bit values. */
IrValue ppu_bits(const PpuEmitter *emitter, unsigned low_bit, unsigned width_bits);
/* Whether any bit of the mask is set in the word. */
IrValue ppu_has(const PpuEmitter *emitter, uint32_t mask);
/* The low 16 bits, with their sign, as a 64-bit value. */
IrValue ppu_immediate(const PpuEmitter *emitter);

/* The slots that have variables. */
PpuSlots ppu_local_slots(const PpuEmitter *emitter);
/* It starts at zero, so that a register that was never set gives no undefined behaviour. */
IrValue ppu_new_variable(const Ir *ir, LLVMTypeRef type);
/* Cells and slots go by a number that is constant in lifted code. */
IrValue ppu_state_pointer(const Ir *ir, IrValue cell);
IrValue ppu_cell_pointer(PpuEmitter *emitter, IrValue cell);
/* Whether the slot's four cells are one variable, of this type. */
bool ppu_is_whole(const PpuEmitter *emitter, unsigned slot);
LLVMTypeRef ppu_whole_type(const Ir *ir);
IrValue ppu_cell(PpuEmitter *emitter, IrValue cell);
void ppu_set_cell(PpuEmitter *emitter, IrValue cell, IrValue value);
IrValue ppu_fixed_cell(PpuEmitter *emitter, unsigned cell);
/* Takes a value of any width up to 32 bits. */
void ppu_set_fixed_cell(PpuEmitter *emitter, unsigned cell, IrValue value);
/* The slot that a field names, counted from `first`. */
IrValue ppu_slot(const PpuEmitter *emitter, unsigned first, unsigned field);
IrValue ppu_cell_of(const PpuEmitter *emitter, IrValue slot, unsigned part);
IrValue ppu_read(PpuEmitter *emitter, IrValue slot);
void ppu_write(PpuEmitter *emitter, IrValue slot, IrValue value);
IrValue ppu_gpr(PpuEmitter *emitter, unsigned field);
/* The lower half alone. */
IrValue ppu_gpr_word(PpuEmitter *emitter, unsigned field);
void ppu_set_gpr(PpuEmitter *emitter, unsigned field, IrValue value);
/* The register of field A, or zero for r0. */
IrValue ppu_base(PpuEmitter *emitter);

/* The bits of a floating-point register as a float; NULL unless it is known to hold one. */
IrValue ppu_known_single(PpuEmitter *emitter, unsigned field);
/* Between the bits of a float and those of a double, as loads and stores convert. */
IrValue ppu_widen(const Ir *ir, IrValue single);
IrValue ppu_narrow(const Ir *ir, IrValue bits);
void ppu_set_single(PpuEmitter *emitter, IrValue single);

/* Sets a field of the condition register from four values of one bit or 32 bits. */
void ppu_set_condition(PpuEmitter *emitter, IrValue field, const IrValue bits[4]);
/* The same, from the low four bits of a number. */
void ppu_set_condition_number(PpuEmitter *emitter, IrValue field, IrValue number);
void ppu_set_comparison(PpuEmitter *emitter, IrValue field, IrValue left, IrValue right, bool is_signed);
/* Whether the instruction records its result in the condition register. */
IrValue ppu_records(const PpuEmitter *emitter);
/* Writes a general register and, if the instruction records, CR0. */
void ppu_set_result(PpuEmitter *emitter, unsigned field, IrValue value);
/* OP_AND, OP_OR or OP_XOR, with NOT_SECOND and NOT_RESULT. */
IrValue ppu_logic(const Ir *ir, unsigned variant, IrValue left, IrValue right);

/* Code under a condition, which costs nothing if that is constant:
 *     PpuIf scope;
 *     if (ppu_if(ir, condition, PPU_EVEN, &scope)) { ...; ppu_end_if(ir, &scope); } */
typedef struct {
    LLVMBasicBlockRef before, after; /* NULL if the condition was constant */
} PpuIf;
typedef enum { PPU_EVEN, PPU_RARELY } PpuOdds;
bool ppu_if(const Ir *ir, IrValue condition, PpuOdds odds, PpuIf *scope);
void ppu_end_if(const Ir *ir, const PpuIf *scope);
/* Ends the scope, and gives one value or the other. */
IrValue ppu_end_if_with(const Ir *ir, const PpuIf *scope, IrValue inside, IrValue outside);
void ppu_branch(const Ir *ir, IrValue condition, PpuOdds odds, LLVMBasicBlockRef if_true,
                LLVMBasicBlockRef if_false);

/* Calls a function of the runtime that has an effect, or one whose result alone matters. */
IrValue ppu_call(PpuEmitter *emitter, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count);
IrValue ppu_call_pure(const Ir *ir, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count);
/* Ends the program, and the block. `kind` is a TTA_TRAP number. */
void ppu_trap(const Ir *ir, unsigned kind, IrValue address);
void ppu_trap_if(PpuEmitter *emitter, IrValue condition, unsigned kind, IrValue address);

/* Where guest address 0 would be: a constant. */
IrValue ppu_memory_base(const Ir *ir, const PpuImage *image);
/* To the word at a guest's address. */
IrValue ppu_memory_pointer(const Ir *ir, const PpuImage *image, IrValue address);
/* The 32-bit address of a load or a store. */
IrValue ppu_address(PpuEmitter *emitter);
/* 1, 2 or 4 bytes at an address that is a multiple of that. */
IrValue ppu_load_aligned(const Ir *ir, const PpuImage *image, IrValue address, unsigned size_bytes);
void ppu_store_aligned(PpuEmitter *emitter, IrValue address, IrValue value);
#endif
