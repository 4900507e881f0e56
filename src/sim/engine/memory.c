#include "sim/engine/memory.h"

#include "support/bits.h"

#include <string.h>
#include <sys/mman.h>

enum { SIZE_LIMIT_BITS = 44 };

bool memory_open(Memory *memory, const AddressSpace *space, Diagnostics *diagnostics)
{
    uint64_t last = space->max_address - space->min_address;
    if (space->mau_bits > 64)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "address space '%s' has a width of %u bits; data spaces may have at most 64",
                                 space->name, space->mau_bits);
    uint32_t cell_bytes = (space->mau_bits + 7) / 8;
    void *cells = last >> SIZE_LIMIT_BITS ? MAP_FAILED
                                          : mmap(NULL, (last + 1) * cell_bytes, PROT_READ | PROT_WRITE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (cells == MAP_FAILED)
        return diagnostics_error(
            diagnostics, NOWHERE,
            "cannot reserve address space '%s': lower its max-address (the limit is 2^%d "
            "MAUs), or raise the limit on virtual memory",
            space->name, SIZE_LIMIT_BITS);
    *memory = (Memory){
        .cells = cells, .first = space->min_address, .mau_bits = space->mau_bits, .cell_bytes = cell_bytes};
    for (uint32_t i = 0; i < COUNT_OF(memory->ends); i++)
        memory->ends[i] = last + 1 >= 1U << i ? last + 2 - (1U << i) : 0;
    return true;
}

void memory_close(Memory *memory)
{
    if (memory->cells)
        munmap(memory->cells, memory->ends[0] * memory->cell_bytes);
}

static uint8_t *cell_at(const Memory *memory, uint64_t address)
{
    return memory->cells + (address - memory->first) * memory->cell_bytes;
}

static uint64_t read_mau(const uint8_t *cell, uint32_t cell_bytes)
{
    uint64_t mau = 0;
    for (uint32_t i = 0; i < cell_bytes; i++)
        mau = mau << 8 | cell[i];
    return mau;
}

uint64_t memory_read(const Memory *memory, uint64_t address, uint32_t size_maus, bool is_big_endian)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < size_maus && i * memory->mau_bits < 64; i++) {
        const uint8_t *cell = cell_at(memory, address + (is_big_endian ? size_maus - 1 - i : i));
        value |= (read_mau(cell, memory->cell_bytes) & bits_mask(memory->mau_bits)) << i * memory->mau_bits;
    }
    return value;
}

void memory_write(Memory *memory, uint64_t address, uint32_t size_maus, bool is_big_endian, uint64_t value)
{
    for (uint32_t i = 0; i < size_maus; i++) {
        uint8_t *cell = cell_at(memory, address + (is_big_endian ? size_maus - 1 - i : i));
        uint64_t mau = value & bits_mask(memory->mau_bits);
        value = memory->mau_bits < 64 ? value >> memory->mau_bits : 0;
        for (uint32_t byte = memory->cell_bytes; byte-- > 0; mau >>= 8)
            cell[byte] = (uint8_t)mau;
    }
}

void memory_fill(Memory *memory, uint64_t address, uint64_t size_maus, const uint8_t *bytes)
{
    memcpy(cell_at(memory, address), bytes, size_maus * memory->cell_bytes);
}
