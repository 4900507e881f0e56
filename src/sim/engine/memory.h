/* The memory of one address space. Only the pages that are touched cost anything. */
#ifndef SIM_ENGINE_MEMORY_H
#define SIM_ENGINE_MEMORY_H
#include "machine/machine.h"
#include "support/random.h"

typedef struct {
    uint8_t *cells;   /* of `min_address` and up; NULL for a space that holds no data */
    uint64_t first;   /* `min_address` */
    uint64_t ends[4]; /* an access of 1 << i MAUs is in range if address - first < ends[i] */
    uint32_t mau_bits, cell_bytes;
} Memory;

bool memory_open(Memory *memory, const AddressSpace *space, Diagnostics *diagnostics);
/* Accepts a zeroed memory. */
void memory_close(Memory *memory);

static inline bool memory_holds(const Memory *memory, uint64_t address, uint64_t size_maus)
{
    return size_maus <= memory->ends[0] && address - memory->first <= memory->ends[0] - size_maus;
}

/* A memory like that one which is only `cells`, from `address` on. It does not know its end. */
static inline Memory memory_window(const Memory *memory, uint64_t address, uint8_t *cells)
{
    return (Memory){
        .cells = cells, .first = address, .mau_bits = memory->mau_bits, .cell_bytes = memory->cell_bytes};
}

/* The range must be held. A value of more than 64 bits is cut. */
uint64_t memory_read(const Memory *memory, uint64_t address, uint32_t size_maus, bool is_big_endian);
void memory_write(Memory *memory, uint64_t address, uint32_t size_maus, bool is_big_endian, uint64_t value);
/* Copies MAUs that are laid out as in a DataSection. */
void memory_fill(Memory *memory, uint64_t address, uint64_t size_maus, const uint8_t *bytes);
void memory_clear(Memory *memory, uint64_t address, uint64_t size_maus);
/* Fills it, or the lowest and highest 4 GiB of a larger one. Untouched pages still cost nothing. */
bool memory_fill_with_junk(Memory *memory, Random *random, Diagnostics *diagnostics);
#endif
