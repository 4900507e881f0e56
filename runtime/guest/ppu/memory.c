/* Guest memory: accesses of any alignment, strings, parts of vectors and the heap. */
#include "state.h"

#include <stddef.h>
#include <stdio.h>

void *_sbrk(ptrdiff_t change);

uint32_t __ppu_state[PPU_CELL_COUNT];
extern char __ppu_memory[];

/* Lifted code reads and writes these words as parts of any size. */
typedef uint32_t __attribute__((may_alias)) Word;
enum { BYTE_SWIZZLE = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0 : 3, VECTOR_BYTES = 16 };

static char *pointer_to(uint32_t address)
{
    uint32_t gap_bytes = address >= __ppu_layout.split ? __ppu_layout.gap_bytes : 0;
    return __ppu_memory + (int32_t)(address - __ppu_layout.base - gap_bytes);
}

static uint8_t *byte_at(uint32_t address)
{
    return (uint8_t *)pointer_to(address ^ BYTE_SWIZZLE);
}

__attribute__((noinline, minsize)) uint32_t __ppu_load(uint32_t address, uint32_t size_bytes)
{
    if (size_bytes == 4 && address % 4 == 0)
        return *(Word *)pointer_to(address);
    uint32_t value = 0;
    while (size_bytes--)
        value = value << 8 | *byte_at(address++);
    return value;
}

__attribute__((noinline, minsize)) void __ppu_store(uint32_t address, uint32_t size_bytes, uint32_t value)
{
    if (size_bytes == 4 && address % 4 == 0) {
        *(Word *)pointer_to(address) = value;
        return;
    }
    for (; size_bytes--; value >>= 8)
        *byte_at(address + size_bytes) = (uint8_t)value;
}

__attribute__((noinline)) uint64_t __ppu_load_double(uint32_t address)
{
    if (address % 4)
        return ppu_read64(address);
    return (uint64_t)*(Word *)pointer_to(address) << 32 | *(Word *)pointer_to(address + 4);
}

__attribute__((noinline)) void __ppu_store_double(uint32_t address, uint32_t high, uint32_t low)
{
    if (address % 4) {
        ppu_write64(address, (uint64_t)high << 32 | low);
        return;
    }
    *(Word *)pointer_to(address) = high;
    *(Word *)pointer_to(address + 4) = low;
}

__attribute__((noinline)) void __ppu_clear(uint32_t address, uint32_t size_bytes)
{
    for (; size_bytes && (address | size_bytes) % 4; size_bytes--)
        *byte_at(address++) = 0;
    for (Word *word = (Word *)pointer_to(address); size_bytes; size_bytes -= 4)
        *word++ = 0;
}

void __ppu_clear_line(uint32_t address)
{
    __ppu_clear(address & -PPU_CACHE_LINE_BYTES, PPU_CACHE_LINE_BYTES);
}

void __ppu_print(uint32_t address, uint32_t size_bytes)
{
    while (size_bytes--)
        (putchar)(*byte_at(address++));
}

__attribute__((noinline, minsize)) void __ppu_put_string(uint32_t address, const char *string)
{
    do
        *byte_at(address++) = (uint8_t)*string;
    while (*string++);
}

/* Byte `index` of a string that starts in general register `first` of a state record. */
static uint8_t *string_byte(uint32_t *record, uint32_t first, uint32_t index)
{
    return (uint8_t *)&record[(first + index / 4) % 32 * PPU_SLOT_CELLS + PPU_LOW] +
           (index % 4 ^ BYTE_SWIZZLE);
}

__attribute__((noinline)) void __ppu_load_string(uint32_t *record, uint32_t first, uint32_t address,
                                                 uint32_t size_bytes)
{
    for (uint32_t i = 0; i < size_bytes; i++) {
        uint32_t *cells = &record[(first + i / 4) % 32 * PPU_SLOT_CELLS];
        if (i % 4 == 0)
            cells[PPU_HIGH] = cells[PPU_LOW] = 0;
        *string_byte(record, first, i) = *byte_at(address + i);
    }
}

__attribute__((noinline)) void __ppu_store_string(uint32_t *record, uint32_t first, uint32_t address,
                                                  uint32_t size_bytes)
{
    for (uint32_t i = 0; i < size_bytes; i++)
        *byte_at(address + i) = *string_byte(record, first, i);
}

/* The left part of a vector is the bytes from the address on to the next multiple of 16. The right part is
 * those before the address, back to the last multiple. */
static bool is_in_part(uint32_t address, uint32_t is_left, uint32_t index)
{
    return (address % VECTOR_BYTES + index < VECTOR_BYTES) == is_left;
}

static uint8_t *scratch_byte(uint32_t index)
{
    return (uint8_t *)&__ppu_state[PPU_SCRATCH] + (index ^ BYTE_SWIZZLE);
}

__attribute__((noinline)) void __ppu_load_part(uint32_t address, uint32_t is_left)
{
    for (uint32_t i = 0; i < VECTOR_BYTES; i++)
        *scratch_byte(i) =
            is_in_part(address, is_left, i) ? *byte_at(address + i - (is_left ? 0 : VECTOR_BYTES)) : 0;
}

__attribute__((noinline)) void __ppu_store_part(uint32_t address, uint32_t is_left)
{
    for (uint32_t i = 0; i < VECTOR_BYTES; i++)
        if (is_in_part(address, is_left, i))
            *byte_at(address + i - (is_left ? 0 : VECTOR_BYTES)) = *scratch_byte(i);
}

/* The machine's heap lies above __ppu_memory, so the same offset makes guest addresses of it. */
__attribute__((noinline)) uint32_t __ppu_allocate(uint32_t size_bytes, uint32_t alignment)
{
    uintptr_t distance = (uintptr_t)_sbrk(0) - (uintptr_t)__ppu_memory;
    if (distance >= PPU_ADDRESS_LIMIT || size_bytes >= PPU_ADDRESS_LIMIT)
        return 0;
    uint32_t top = (uint32_t)distance + __ppu_layout.base + __ppu_layout.gap_bytes;
    uint32_t start = (top + alignment - 1) & -alignment;
    if (start >= PPU_ADDRESS_LIMIT - size_bytes || _sbrk((ptrdiff_t)(start + size_bytes - top)) == (void *)-1)
        return 0;
    __ppu_clear(start, size_bytes);
    return start;
}
