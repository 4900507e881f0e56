/* Vector instructions, an element at a time. Elements are numbered from the most significant.
 * Lifted code has a copy of the element's code for each; the interpreter has a loop. */
#ifndef GUEST_PPU_LANES_H
#define GUEST_PPU_LANES_H
#include "guest/ppu/emit.h"

enum { VECTOR_BYTES = 16, VECTOR_WORDS = 4 };

/* An operand, read on first use. */
typedef struct {
    IrValue words[VECTOR_WORDS];
    IrValue pointer; /* to a copy, once an element has been chosen at run time */
} PpuVector;

typedef struct {
    PpuEmitter *emitter;
    const Ir *ir;
    unsigned variant, size_bytes; /* the size in the variant */
    IrValue index;                /* of the element of the result */
    IrValue address;              /* of a load or a store */
    PpuVector operands[4];        /* of the fields T, A, B and C */
} PpuLanes;

/* Gives one element of the result, in the low bits of a value of any width. */
typedef IrValue (*PpuLaneFunction)(PpuLanes *lanes);

PpuLanes ppu_lanes(PpuEmitter *emitter, unsigned variant);
/* An element of the register in a field, as an integer of that size. The index wraps. */
IrValue ppu_element(PpuLanes *lanes, unsigned field, unsigned size_bytes, IrValue index);
/* Byte `index`, of 32, of the registers A and B side by side. */
IrValue ppu_byte_of_pair(PpuLanes *lanes, IrValue index);
/* Sets the register of field T, in elements of that size. */
void ppu_lanes_set(PpuLanes *lanes, unsigned size_bytes, PpuLaneFunction element);
/* A comparison that records says in CR6 whether it held for all elements, or for none. It gives the AND and
 * the OR of its words. */
void ppu_record_vector(PpuEmitter *emitter, IrValue all, IrValue any);
/* Clamps a signed value to the range of an element, and notes in the VSCR if it had to. */
IrValue ppu_saturate(PpuLanes *lanes, IrValue value, unsigned size_bytes, bool is_signed);
#endif
