/* A recovered program as an LLVM module.
 *
 * A guest function becomes a function whose parameters are its live inputs, and which returns its live
 * outputs and, if it may escape, 0 or the address where the program goes on. Registers beyond the usual
 * arguments and results pass through the state record. So does all that goes through the dispatcher or the
 * interpreter. */
#ifndef GUEST_PPU_LIFT_H
#define GUEST_PPU_LIFT_H
#include "guest/ppu/program.h"

enum { PPU_FIRST_ARGUMENT = 3, PPU_ARGUMENT_COUNT = 8 };
enum { PPU_LARGE_PROGRAM_INSTRUCTIONS = 20000 };
/* No address, since it is odd. */
enum { PPU_NOT_LIFTED = 1 };

/* What all calls lifted so far pass to a function. */
typedef struct {
    bool is_called;
    PpuValue arguments[PPU_ARGUMENT_COUNT];
    uint32_t singles;
} PpuCallers;

typedef struct {
    Arena *arena;
    Ir ir;
    const PpuProgram *program;
    uint64_t instruction_count; /* of all that is lifted */
    bool has_few_targets;       /* so that the dispatcher, and what it calls, may be inlined */
    bool may_have_vectors;
    Map numbers;         /* from a function's address to its place in the program */
    PpuCallers *callers; /* by that place */
    IrValue *imports;    /* for each import the function of the sources that defines it, or NULL */
} PpuLifter;

bool ppu_lift_program(Arena *arena, PpuProgram *program, const GuestTarget *target, LLVMModuleRef module,
                      Place place, Diagnostics *diagnostics);

/* An emitter whose registers are in the state record. */
PpuEmitter ppu_record_emitter(const PpuLifter *lifter);
/* Declares an internal function from 32 bits to 32 bits, or finds it. */
IrValue ppu_address_function(const Ir *ir, const char *name);
void ppu_begin_body(const Ir *ir, IrValue function);

/* Calls (calls.c) */

IrValue ppu_declare(const PpuLifter *lifter, const PpuFunction *function);
/* At a function's start, puts its inputs in the emitter's registers. */
void ppu_receive(PpuEmitter *emitter, const PpuFunction *function, IrValue declaration);
/* Hands over the outputs, and returns. `status` is 0, or where the program goes on. */
void ppu_return(PpuEmitter *emitter, const PpuFunction *function, IrValue status);
/* Returns with no outputs, since a callee has escaped. */
void ppu_return_escaping(const Ir *ir, const PpuFunction *function, IrValue status);
/* Both return the status. Through the dispatcher, `inputs` and `outputs` pass through the record. */
IrValue ppu_call_function(const PpuLifter *lifter, PpuEmitter *emitter, const PpuFunction *callee);
IrValue ppu_call_computed(const PpuLifter *lifter, PpuEmitter *emitter, IrValue target, PpuSlots inputs,
                          PpuSlots outputs);
/* Between an emitter's variables and the record. */
void ppu_store_slots(PpuEmitter *emitter, PpuSlots slots);
void ppu_load_slots(PpuEmitter *emitter, PpuSlots slots);
unsigned ppu_cell_count(unsigned slot);

/* Bodies. Lift callers before their callees. */

void ppu_lift_function(PpuLifter *lifter, const PpuFunction *function);
/* `ppu.interpret` runs from an address until the function there is left, and returns its status. `ppu.lifted`
 * runs the lifted function or the import at an address, or returns PPU_NOT_LIFTED. `ppu.dispatch` is both. */
void ppu_build_interpreter(const PpuLifter *lifter);

/* Imports (import_calls.c) */

/* Fills `imports`, and adds the registers that they read to `inputs`. */
bool ppu_bind_imports(PpuLifter *lifter, LLVMModuleRef sources, PpuSlots *inputs, Place place,
                      Diagnostics *diagnostics);
void ppu_call_import(const PpuLifter *lifter, uint32_t number);
#endif
