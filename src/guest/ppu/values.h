/* Arithmetic on the values of facts.h. Each result holds for all operands that the arguments allow. */
#ifndef GUEST_PPU_VALUES_H
#define GUEST_PPU_VALUES_H
#include "guest/ppu/facts.h"

PpuValue ppu_value_range(int64_t least, int64_t most);
PpuValue ppu_value_add(PpuValue left, PpuValue right);
PpuValue ppu_value_negate(PpuValue value);
PpuValue ppu_value_multiply(PpuValue left, PpuValue right);
/* `operation` is OP_AND, OP_OR or OP_XOR. */
PpuValue ppu_value_logic(unsigned operation, PpuValue left, PpuValue right);
/* The low `width_bits`, extended. */
PpuValue ppu_value_extend(PpuValue value, unsigned width_bits, bool is_signed);
PpuValue ppu_value_shift_right(PpuValue value, unsigned count);
/* Rotates the low `width_bits` left, and keeps the bits of `mask`, which lie within them. */
PpuValue ppu_value_rotate(PpuValue value, unsigned width_bits, unsigned count, uint64_t mask);
/* Moves each bound of `value` that is beyond that of `before` out to a fixed one. */
PpuValue ppu_value_widen(PpuValue before, PpuValue value);
#endif
