/* For a C file that defines imports of a PS3 program:
 *
 *     int cellGreet(uint32_t text) { for (; ppu_read8(text); text++) putchar(ppu_read8(text)); return 0; }
 *
 * A guest pointer is a uint32_t. Guest memory is not in the machine's byte order, so it is reached through
 * these functions, which take any alignment. */
#ifndef TTAPPU_H
#define TTAPPU_H
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 1, 2 or 4 bytes. */
uint32_t __ppu_load(uint32_t address, uint32_t size_bytes);
void __ppu_store(uint32_t address, uint32_t size_bytes, uint32_t value);

#define ppu_read8(address) ((uint8_t)__ppu_load(address, 1))
#define ppu_read16(address) ((uint16_t)__ppu_load(address, 2))
#define ppu_read32(address) __ppu_load(address, 4)
#define ppu_write8(address, value) __ppu_store(address, 1, value)
#define ppu_write16(address, value) __ppu_store(address, 2, value)
#define ppu_write32(address, value) __ppu_store(address, 4, value)

static inline uint64_t ppu_read64(uint32_t address)
{
    return (uint64_t)ppu_read32(address) << 32 | ppu_read32(address + 4);
}

static inline void ppu_write64(uint32_t address, uint64_t value)
{
    ppu_write32(address, (uint32_t)(value >> 32));
    ppu_write32(address + 4, (uint32_t)value);
}

#ifdef __cplusplus
}
#endif
#endif
