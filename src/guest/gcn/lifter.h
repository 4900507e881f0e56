/* GCN code to IR, in one of two forms.
 *
 * Single lane: each work-item runs as a wave in which no other lane is live. A mask is then one bit, EXEC is
 * a condition, and the optimiser gives back the branches that the kernel's author wrote. Every pair of scalar
 * registers is kept both as data and as this lane's bit; single_lane.h finds out whether that was enough.
 *
 * Whole wave: scalar registers are what the hardware has, and each run of vector instructions is a loop over
 * the lanes. That is always exact, and several times slower. */
#ifndef GUEST_GCN_LIFTER_H
#define GUEST_GCN_LIFTER_H
#include "guest/gcn/formula.h"
#include "guest/gcn/routines.h"
#include "guest/gcn/single_lane.h"

enum { GCN_PAIR_COUNT = GCN_SCALAR_COUNT / 2 };

/* Consecutive vector instructions under one test of EXEC. */
typedef struct {
    bool is_open, has_read, has_written; /* the last two, of memory */
    LLVMBasicBlockRef before, head, skip;
    IrValue lane_bit;              /* whole wave: an i64 */
    IrValue masks[GCN_PAIR_COUNT]; /* variables for those that the run writes */
} Run;

typedef struct {
    Arena *arena;
    const Ir *ir;
    Gpu *gpu;
    const GcnKernel *kernel;
    const GcnRoutines *routines;
    bool is_whole_wave;
    SingleLane single;
    const GcnInstruction *instruction; /* the one being lifted */
    /* Variables, made when first used. */
    IrValue scalars[GCN_SCALAR_COUNT], bits[GCN_PAIR_COUNT], vectors[GCN_VECTOR_COUNT], scc, mode;
    IrValue vcc_is_masked;                       /* single lane: no idle lane has its bit of VCC set */
    IrValue vector_file, lane_counter, lane_bit; /* whole wave */
    unsigned vector_count;                       /* the file has one more, for swizzles */
    IrValue lane;                                /* an i32; for a whole wave, only within a run */
    IrValue image;
    Run run;
    bool holds_quotient[GCN_VECTOR_COUNT]; /* written by v_div_fmas in this block */
} Lifter;

/* registers.c */

IrValue gcn_read_variable(const Lifter *lifter, IrValue *slot, LLVMTypeRef type);
void gcn_write_variable(const Lifter *lifter, IrValue *slot, IrValue value);
/* Whole wave: the address of one lane of a register. Both are i32. */
IrValue gcn_vector_place(const Lifter *lifter, IrValue number, IrValue lane);
IrValue gcn_read_word(Lifter *lifter, GcnOperand operand, unsigned index);
/* Leaves the lane's bit of a scalar pair as it is. */
void gcn_write_word(Lifter *lifter, unsigned code, IrValue word);
IrValue gcn_read_register(Lifter *lifter, unsigned code);
void gcn_write_register(Lifter *lifter, unsigned code, IrValue word);
/* A value of the operand's type, after its modifiers; an i1 for a mask. */
IrValue gcn_read(Lifter *lifter, GcnOperand operand);
/* Takes any integer or float. A mask must be written within a run. */
void gcn_write(Lifter *lifter, GcnOperand operand, IrValue value);
/* This lane's bit of a 64-bit operand. */
IrValue gcn_read_bit(Lifter *lifter, GcnOperand operand);
/* Single lane: makes a pair a mask whose other lanes are not known, but are clear if idle. */
void gcn_write_mask(Lifter *lifter, unsigned code, IrValue bit);
/* Whether any bit of a pair is set. `is_masked` promises that no idle lane's is. */
IrValue gcn_any_bit(Lifter *lifter, unsigned code, bool is_masked);
/* Flushes an f32 unless MODE has the bit, and an f64 unless it has its twin. */
IrValue gcn_flush_unless(Lifter *lifter, IrValue value, uint32_t mode_bit);
/* A formula that may name `old`, `scc`, `vcc` and `lane`. */
FormulaResult gcn_evaluate(Lifter *lifter, const char *formula, IrValue a, IrValue b, IrValue c);
/* Stops the program at this instruction if the i1 holds. `kind` is one of ttaruntime.h. */
void gcn_trap_if(Lifter *lifter, IrValue condition, uint32_t kind);

/* runs.c. What is built between these two happens for each live lane. */
void gcn_open_run(Lifter *lifter);
void gcn_close_run(Lifter *lifter);
/* Opens a run for the instruction, after closing the last if the lanes must all finish that first. */
void gcn_join_run(Lifter *lifter);
void gcn_write_in_run(Lifter *lifter, unsigned code, IrValue bit);

/* entry.c */
void gcn_set_up_registers(Lifter *lifter);
/* An i64: the machine's address of a place in the image, or the guest's own address of a routine. */
IrValue gcn_image_address(Lifter *lifter, uint64_t address, bool is_routine);

/* The instruction, by its family. Branches and calls are left to control.c. */
void gcn_lift_scalar(Lifter *lifter);
void gcn_lift_vector(Lifter *lifter);
void gcn_lift_scalar_load(Lifter *lifter);
void gcn_lift_buffer(Lifter *lifter);
void gcn_lift_flat(Lifter *lifter);
void gcn_lift_shared(Lifter *lifter);

/* access.c. `is_aligned` promises an address that is a multiple of the size or of 4. */
void gcn_load(Lifter *lifter, GcnOperand destination, IrValue pointer, bool is_aligned);
void gcn_store(Lifter *lifter, GcnOperand source, IrValue pointer, bool is_aligned);
/* The instruction's own load, store or atomic. */
void gcn_access(Lifter *lifter, IrValue pointer, bool is_aligned);
/* Without the low bits that the instruction's size makes the hardware ignore. */
IrValue gcn_align(const Lifter *lifter, IrValue address);
/* The formula applied to memory. Returns the old value, an integer as wide as `first`. */
IrValue gcn_update(Lifter *lifter, IrValue pointer, IrValue first, IrValue second);

/* control.c: every block of the kernel and of what it calls. */
void gcn_lift_routines(Lifter *lifter);
#endif
