/* Vector instructions on whole registers, for a machine with 128-bit units. A function that uses vector
 * registers is lifted both ways, and the compiler keeps the one that suits the machine.
 *
 * A register is a vector of its four words, as in memory. So on a little-endian machine the smaller elements
 * within each word stand in reverse, which matters only to what moves them. */
#ifndef GUEST_PPU_WHOLE_H
#define GUEST_PPU_WHOLE_H
#include "guest/ppu/lanes.h"

/* Returns false, with nothing built, if the instruction is left to ppu_emit(). */
bool ppu_emit_whole(PpuEmitter *emitter);

/* The register in a field, in elements of that size. */
IrValue ppu_whole(PpuEmitter *emitter, unsigned field, unsigned size_bytes);
/* Any vector of 128 bits in elements of that size. */
IrValue ppu_as_elements(const Ir *ir, IrValue vector, unsigned size_bytes);
/* Notes in the VSCR whether any lane of the mask is set. */
void ppu_note_saturation(PpuEmitter *emitter, IrValue mask);
/* To the range of elements of that size, but in the same lanes. Notes that too. */
IrValue ppu_clamp(PpuEmitter *emitter, IrValue value, bool is_signed, unsigned size_bytes, bool to_signed);
/* A vector operation of the machine's own with three inputs, and a result like the first. The compiler stands
 * in for one that is lacking. */
IrValue ppu_machine_operation(const Ir *ir, const char *name, IrValue a, IrValue b, IrValue c);

/* Each of these gives the value for the register of field T, or NULL as above. */
IrValue ppu_whole_integers(PpuEmitter *emitter);
IrValue ppu_whole_moves(PpuEmitter *emitter);
IrValue ppu_whole_floats(PpuEmitter *emitter);
/* Of the vector that holds the address. */
IrValue ppu_whole_pointer(PpuEmitter *emitter, IrValue address);
#endif
