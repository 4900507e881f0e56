/* What the files of the PPU runtime share. The lifter declares the functions that it calls from their
 * arguments, so only those that these files call are declared here. */
#ifndef RUNTIME_GUEST_PPU_STATE_H
#define RUNTIME_GUEST_PPU_STATE_H
#include "abi.h"

#include <stdbool.h>
#include <ttappu.h>
#include <ttaruntime.h>

extern uint32_t __ppu_state[PPU_CELL_COUNT];
/* The lifted module defines this. */
extern const PpuLayout __ppu_layout;

static inline uint32_t ppu_register(unsigned number)
{
    return __ppu_state[number * PPU_SLOT_CELLS + PPU_LOW];
}

static inline void ppu_set_register(unsigned number, int64_t value)
{
    __ppu_state[number * PPU_SLOT_CELLS + PPU_HIGH] = (uint32_t)(value >> 32);
    __ppu_state[number * PPU_SLOT_CELLS + PPU_LOW] = (uint32_t)value;
}

/* Returns the guest address of more zeroed memory at the end of the heap, or 0. `alignment` is a power of
 * two. */
uint32_t __ppu_allocate(uint32_t size_bytes, uint32_t alignment);
void __ppu_clear(uint32_t address, uint32_t size_bytes);
void __ppu_print(uint32_t address, uint32_t size_bytes);
/* Copies a string and its NUL into guest memory. */
void __ppu_put_string(uint32_t address, const char *string);
/* Between the bits of a float and those of a double, as lfs and stfs convert. */
uint64_t __ppu_widen(uint32_t single);
uint32_t __ppu_narrow(uint64_t bits);
#endif
