/* malloc and its kin, in a time that does not grow with the number of blocks.
 *
 * A block begins with a word: its size and two flags. A free block also holds its links, and ends with its
 * size, so that it is joined at once to free neighbours on both sides (Knuth's boundary tags). Free blocks
 * are kept in bins, one for each small size and one for each doubling after that, and a word says which bins
 * hold any. Each piece of memory from _sbrk ends with the header of a block that is in use and has no size.
 */
#include "errors.h"
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct __attribute__((may_alias)) Block {
    size_t header;
    struct Block *next, **link; /* only while it is free; `link` is what points to it */
} Block;
typedef size_t __attribute__((may_alias)) Footer;

enum {
    HEADER = sizeof(size_t),
    UNIT = 2 * HEADER, /* of sizes, and the alignment of what is returned */
    SMALLEST = 2 * UNIT,
    IS_FREE = 1,
    FOLLOWS_FREE = 2,
    EXACT_BINS = 16,
    BIN_COUNT = 32,
    SHORT_SEARCH = 8, /* blocks of a bin of mixed sizes that are tried before a larger one is cut */
};

static Block *bins[BIN_COUNT], *last_header;
/* A bit may stay set after its bin has emptied. */
static uint32_t used_bins;

void *_sbrk(ptrdiff_t change);

static size_t size_of(const Block *block)
{
    return block->header & -(size_t)UNIT;
}

static Block *at(void *base, size_t offset)
{
    return (Block *)((char *)base + offset);
}

static Block *block_of(void *memory)
{
    return (Block *)((char *)memory - HEADER);
}

static unsigned bin_of(size_t size)
{
    size_t units = size / UNIT;
    if (units < EXACT_BINS)
        return (unsigned)units;
    unsigned bin = EXACT_BINS;
    while ((units >>= 1) >= EXACT_BINS && bin < BIN_COUNT - 1)
        bin++;
    return bin;
}

static void unlist(Block *block)
{
    if ((*block->link = block->next))
        block->next->link = block->link;
}

/* Of a block that is in use. */
static void release(Block *block)
{
    size_t size = size_of(block);
    Block *next = at(block, size);
    if (next->header & IS_FREE)
        unlist(next), size += size_of(next);
    if (block->header & FOLLOWS_FREE) {
        size_t before = ((Footer *)block)[-1];
        block = (Block *)((char *)block - before);
        unlist(block), size += before;
    }
    next = at(block, size);
    block->header = size | IS_FREE;
    ((Footer *)next)[-1] = size;
    next->header |= FOLLOWS_FREE;
    unsigned bin = bin_of(size);
    block->link = &bins[bin];
    if ((block->next = bins[bin]))
        block->next->link = &block->next;
    bins[bin] = block;
    used_bins |= (uint32_t)1 << bin;
}

/* Takes a free block into use. */
static void claim(Block *block)
{
    unlist(block);
    block->header &= ~(size_t)IS_FREE;
    at(block, size_of(block))->header &= ~(size_t)FOLLOWS_FREE;
}

/* Frees what a block in use has beyond `size`, if that can be a block. Returns the block's memory. */
static void *trim(Block *block, size_t size)
{
    size_t spare = size_of(block) - size;
    if (spare >= SMALLEST) {
        block->header -= spare;
        at(block, size)->header = spare;
        release(at(block, size));
    }
    return at(block, HEADER);
}

static Block *search_bin(size_t size, size_t tries)
{
    for (Block *block = bins[bin_of(size)]; block && tries--; block = block->next)
        if (size_of(block) >= size)
            return block;
    return NULL;
}

static Block *search_larger_bins(size_t size)
{
    unsigned bin = bin_of(size) + 1;
    for (uint32_t bit = (uint32_t)2 << (bin - 1); bit && used_bins >= bit; bit += bit, bin++) {
        if (bins[bin])
            return bins[bin];
        used_bins &= ~bit;
    }
    return NULL;
}

/* Makes `size` more bytes free: after the last block, unless someone else has called _sbrk since. */
static bool grow(size_t size)
{
    char *start = _sbrk(0);
    bool continues = last_header && start == (char *)at(last_header, HEADER);
    size_t lead = continues ? 0 : (HEADER - (uintptr_t)start) % UNIT + HEADER;
    if (_sbrk((ptrdiff_t)(lead + size)) == (void *)-1)
        return false;
    Block *block = continues ? last_header : block_of(start + lead);
    block->header = size | (continues ? block->header : 0);
    last_header = at(block, size);
    last_header->header = 0;
    release(block);
    return true;
}

/* The size of the free block at the heap's end, or 0. */
static size_t free_at_end(void)
{
    return last_header && last_header->header & FOLLOWS_FREE ? ((Footer *)last_header)[-1] : 0;
}

static Block *take_from_end(size_t size)
{
    for (size_t spare; (spare = free_at_end()) < size;)
        if (!grow(size - spare < SMALLEST ? SMALLEST : size - spare))
            return NULL;
    return (Block *)((char *)last_header - free_at_end());
}

/* 0 if no heap could hold so much. */
static size_t block_size(size_t request)
{
    if (request > PTRDIFF_MAX - 2 * SMALLEST)
        return 0;
    size_t size = (request + HEADER + UNIT - 1) & -(size_t)UNIT;
    return size < SMALLEST ? SMALLEST : size;
}

static void *fail(void)
{
    set_error(ENOMEM);
    return NULL;
}

/* A program may replace the allocator under newlib's names too. */
void *malloc(size_t request)
{
    if (TTA_PROGRAM(defines__malloc_r))
        return _malloc_r(_REENT, request);
    size_t size = block_size(request);
    Block *block;
    if (!size || (!(block = search_bin(size, SHORT_SEARCH)) && !(block = search_larger_bins(size)) &&
                  !(block = take_from_end(size)) && !(block = search_bin(size, SIZE_MAX))))
        return fail();
    claim(block);
    return trim(block, size);
}

void free(void *memory)
{
    if (TTA_PROGRAM(defines__free_r))
        _free_r(_REENT, memory);
    else if (memory)
        release(block_of(memory));
}

size_t malloc_usable_size(void *memory)
{
    return memory ? size_of(block_of(memory)) - HEADER : 0;
}

/* Joins to a block in use the free one after it, if that gives it `size`. At the heap's end there can be one.
 */
static bool extend(Block *block, size_t size)
{
    Block *next = at(block, size_of(block));
    size_t lack = size - size_of(block);
    if (last_header == (next->header & IS_FREE ? at(next, size_of(next)) : next))
        take_from_end(lack);
    if (!(next->header & IS_FREE) || size_of(next) < lack)
        return false;
    claim(next);
    block->header += size_of(next);
    return true;
}

void *realloc(void *memory, size_t request)
{
    if (TTA_PROGRAM(defines__realloc_r))
        return _realloc_r(_REENT, memory, request);
    if (!memory)
        return malloc(request);
    if (!request) {
        free(memory);
        return NULL;
    }
    Block *block = block_of(memory);
    size_t size = block_size(request);
    if (size && (size <= size_of(block) || extend(block, size)))
        return trim(block, size);
    void *moved = malloc(request);
    if (moved) {
        memcpy(__builtin_assume_aligned(moved, UNIT), __builtin_assume_aligned(memory, UNIT),
               size_of(block) - HEADER);
        free(memory);
    }
    return moved;
}

void *calloc(size_t count, size_t size)
{
    if (TTA_PROGRAM(defines__calloc_r))
        return _calloc_r(_REENT, count, size);
    if (__builtin_mul_overflow(count, size, &size))
        return fail();
    void *memory = malloc(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *memalign(size_t alignment, size_t request)
{
    if (TTA_PROGRAM(defines__memalign_r))
        return _memalign_r(_REENT, alignment, request);
    if (alignment & (alignment - 1)) {
        set_error(EINVAL);
        return NULL;
    }
    if (alignment <= UNIT)
        return malloc(request);
    size_t size = block_size(request), room;
    char *memory = size && !__builtin_add_overflow(size + SMALLEST, alignment, &room) ? malloc(room) : fail();
    if (!memory)
        return NULL;
    Block *block = block_of(memory);
    if ((uintptr_t)memory & (alignment - 1)) {
        size_t lead = SMALLEST + (-((uintptr_t)memory + SMALLEST) & (alignment - 1));
        Block *aligned = at(block, lead);
        aligned->header = size_of(block) - lead;
        block->header -= aligned->header;
        release(block);
        block = aligned;
    }
    return trim(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *memory = memalign(alignment, size);
    if (!memory)
        return ENOMEM;
    *result = memory;
    return 0;
}
