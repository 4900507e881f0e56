/* 64-bit values as two 32-bit halves.
 *
 * An instruction's meaning is written on whole registers, which are joined from their halves. These functions
 * take the expression apart again, so that the lower half of a sum, say, no longer mentions the upper halves.
 * Upper halves that nothing needs are then plain dead code, even around loops. */
#ifndef GUEST_PPU_HALVES_H
#define GUEST_PPU_HALVES_H
#include "llvm_ir/builder.h"

IrValue ppu_low_half(const Ir *ir, IrValue value);
IrValue ppu_high_half(const Ir *ir, IrValue value);
/* Like ir_binary, but builds nothing where a constant operand decides the result. */
IrValue ppu_fold(const Ir *ir, LLVMOpcode opcode, IrValue left, IrValue right);
#endif
