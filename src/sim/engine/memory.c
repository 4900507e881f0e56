#include "sim/engine/memory.h"

#include "support/bits.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE_LIMIT_BITS = 44, TILE_BYTES = 1 << 20, TILES_AT_EACH_END = 4096 };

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

void memory_clear(Memory *memory, uint64_t address, uint64_t size_maus)
{
    memset(cell_at(memory, address), 0, size_maus * memory->cell_bytes);
}

static bool write_tile(int file, Random *random)
{
    uint64_t words[512];
    for (size_t written = 0; written < TILE_BYTES; written += sizeof words) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = random_next(random);
        if (write(file, words, sizeof words) != sizeof words)
            return false;
    }
    return true;
}

/* One tile of junk is mapped again and again, to be copied where it is written. */
bool memory_fill_with_junk(Memory *memory, Random *random, Diagnostics *diagnostics)
{
    uint64_t size_bytes = memory->ends[0] * memory->cell_bytes, count = (size_bytes - 1) / TILE_BYTES + 1;
    int file = memfd_create("junk", MFD_CLOEXEC);
    bool is_filled = file >= 0 && write_tile(file, random);
    for (uint64_t tile = 0; is_filled && tile < count; tile++) {
        if (tile == TILES_AT_EACH_END)
            tile = MAX(tile, count - TILES_AT_EACH_END);
        uint64_t offset = tile * TILE_BYTES;
        is_filled = mmap(memory->cells + offset, MIN(size_bytes - offset, TILE_BYTES), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) != MAP_FAILED;
    }
    if (!is_filled)
        diagnostics_error(diagnostics, NOWHERE, "cannot fill the memory with junk: %s", strerror(errno));
    if (file >= 0)
        close(file);
    return is_filled;
}
